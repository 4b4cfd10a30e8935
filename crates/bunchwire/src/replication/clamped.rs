//! Telling a game that a number did not fit its range: once for each property or RPC, however many
//! actors share the mistake.

use rustc_hash::FxHashSet;

use crate::schema::{ActorId, Schema};

/// What held the number, by its index in its class.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Member {
    Property(usize),
    Rpc(usize),
}

#[derive(Default)]
pub(super) struct Clamped(FxHashSet<(usize, Member)>);

impl Clamped {
    /// The warning, unless it has been given.
    pub fn warning(
        &mut self,
        schema: &Schema,
        (class, actor): (usize, ActorId),
        member: Member,
    ) -> Option<String> {
        self.0.insert((class, member)).then(|| {
            let class = &schema.classes()[class];
            let what = match member {
                Member::Property(index) => class.properties[index].name.clone(),
                Member::Rpc(index) => format!("an argument of {}", class.rpcs[index].name),
            };
            format!(
                "{what} of {} {actor} is out of its range or NaN, and is sent as the nearest value \
                 or zero; further cases are not reported",
                class.name
            )
        })
    }
}

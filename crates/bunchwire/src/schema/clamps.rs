//! Noticing that a number did not fit its range.
//!
//! [`Net::write`](super::Net::write) returns nothing, and games implement it too, so the rare clamp
//! leaves a mark on its thread. That costs a value that fits nothing.

use std::cell::Cell;

use rustc_hash::FxHashSet;

use super::{ActorId, Schema};

thread_local! {
    static HAS_CLAMPED: Cell<bool> = const { Cell::new(false) };
}

#[cold]
pub(super) fn note() {
    HAS_CLAMPED.set(true);
}

/// Runs `write`, and says whether it clamped a number or took NaN for zero.
#[inline(always)]
pub(crate) fn watch_clamps<T>(write: impl FnOnce() -> T) -> (T, bool) {
    HAS_CLAMPED.set(false);
    let written = write();
    (written, HAS_CLAMPED.get())
}

/// What held the number, by its index in its class.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Clamped {
    Property(usize),
    Rpc(usize),
}

/// Warns once for each property or RPC, however many actors share the mistake.
#[derive(Default)]
pub(crate) struct ClampWarnings(FxHashSet<(usize, Clamped)>);

impl ClampWarnings {
    /// The warning, unless it has been given.
    pub fn warning(
        &mut self,
        schema: &Schema,
        class: usize,
        actor: ActorId,
        clamped: Clamped,
    ) -> Option<String> {
        self.0.insert((class, clamped)).then(|| {
            let class = &schema.classes()[class];
            let what = match clamped {
                Clamped::Property(index) => class.properties[index].name.clone(),
                Clamped::Rpc(index) => format!("an argument of {}", class.rpcs[index].name),
            };
            format!(
                "{what} of {} {actor} is out of its range or NaN, and is sent as the nearest value \
                 or zero; further cases are not reported",
                class.name
            )
        })
    }
}

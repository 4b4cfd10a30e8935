//! The headings of pawns that have just boarded or left a base that turns.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Duration;

use bunchwire::ActorId;

use crate::stage::{ActorNode, Base, NodeTable};

/// Enough for the glide on any link that can be played on.
const GLIDE: Duration = Duration::from_secs(2);

/// As in Godot, a pawn does not turn with its floor. The library takes it to, and so its glide to a new carrier
/// would draw a spin.
#[derive(Default)]
pub struct Headings(RefCell<BTreeMap<ActorId, Boarding>>);

#[derive(Default)]
struct Boarding {
    base: Option<ActorId>,
    glides_until: Option<Duration>,
}

impl Headings {
    pub fn update(&self, nodes: &NodeTable, now: Duration) {
        let mut last = self.0.take();
        let next = |node: &ActorNode| {
            let old = last.remove(&node.id()).unwrap_or_default();
            let base = node.properties().base().filter(Base::turns).map(|it| it.actor());
            let until = if base == old.base { old.glides_until } else { Some(now + GLIDE) };
            (node.id(), Boarding { base, glides_until: until.filter(|&it| now < it) })
        };
        self.0.replace(nodes.driven().iter().map(|it| &**it).map(next).collect());
    }

    pub fn is_gliding(&self, actor: ActorId) -> bool {
        self.0.borrow().get(&actor).is_some_and(|it| it.glides_until.is_some())
    }
}

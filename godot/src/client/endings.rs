//! Actors that have despawned, and still have their nodes.

use std::cell::RefCell;
use std::collections::BTreeMap;

use bunchwire::{ActorId, DespawnReason};

use super::ClientWorld;
use crate::stage::{Actors, Stage, Values};

/// Others are drawn a little late, so each keeps its node until then.
#[derive(Default)]
pub struct Endings(RefCell<BTreeMap<ActorId, Ending>>);

struct Ending {
    reason: DespawnReason,
    /// What its picture has been heading for.
    last: Values,
}

impl Endings {
    pub fn note(&self, actor: ActorId, reason: DespawnReason) {
        self.0.borrow_mut().insert(actor, Ending { reason, last: Values::new() });
    }

    /// A server tears off what it frees. The library would keep those copies for ever.
    pub fn take_last_values(&self, world: &ClientWorld, stage: &Stage) {
        let mut endings = self.0.borrow_mut();
        for (&actor, ending) in
            endings.iter_mut().filter(|it| it.1.reason == DespawnReason::TearOff)
        {
            ending.reason = DespawnReason::Destroyed;
            if let Some(node) = stage.nodes().get(actor) {
                let masks = node.class().masks;
                ending.last = world.values(&node, masks.interpolated | masks.stepped);
            }
            _ = world.client_mut().destroy(actor);
        }
    }

    /// Frees the nodes that are due. An actor that is back keeps its node.
    pub fn despawn(
        &self,
        world: &ClientWorld,
        stage: &Stage,
        is_due: impl Fn(ActorId, DespawnReason) -> bool,
    ) {
        let is_back = |actor, it: &Ending| {
            it.reason != DespawnReason::TearOff && world.client().contains(actor)
        };
        let due = Vec::from_iter(
            self.0
                .borrow_mut()
                .extract_if(.., |&actor, it| is_due(actor, it.reason) || is_back(actor, it)),
        );
        let mut ended = Vec::new();
        for (actor, Ending { reason, last }) in due {
            let node = stage.nodes().get(actor).filter(|_| !world.client().contains(actor));
            let Some(node) = node else { continue };
            node.set_values(&last);
            node.announce_changes(last.iter().fold(0, |all, (index, _)| all | 1 << index));
            ended.push((node, reason.name()));
        }
        stage.despawn(&ended);
    }
}

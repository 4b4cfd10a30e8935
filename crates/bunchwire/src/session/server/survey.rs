//! What only the dashboard asks: the world a part at a time for its map, silences and a drain.

use std::ops::Range;
use std::time::Duration;

use super::Server;
use crate::delivery::Holding;
use crate::schema::ActorId;
use crate::world::hierarchy::committed_position;
use crate::world::{PlayerId, Slot};

/// One actor, as of the last flush.
pub(crate) struct Sighting {
    pub id: ActorId,
    pub class: usize,
    /// `None` if its class has no position.
    pub position: Option<[f32; 3]>,
    /// How the chosen player has it, unless that neither has it nor is about to.
    pub standing: Option<&'static str>,
}

impl Server {
    /// How long nothing has come from a connected player.
    pub(crate) fn silence(&self, player: PlayerId) -> Option<Duration> {
        Some(self.peer_of(player)?.connection.silence(self.now))
    }

    /// The longest that a drain can still take.
    pub(crate) fn drain_left(&self) -> Option<Duration> {
        Some(self.gate.admission.drains_until()?.saturating_sub(self.clock.time()))
    }

    /// The actors in a `part` of the world's records.
    pub(crate) fn survey(
        &self,
        part: Range<usize>,
        player: Option<PlayerId>,
    ) -> impl Iterator<Item = Sighting> {
        let (store, viewers) = (self.world.store(), &self.delivery.viewers);
        let viewer = player.and_then(|player| viewers.seat_of(player));
        let records = store.records().iter().take(part.end).skip(part.start);
        records.filter(|record| record.is_present()).map(move |record| {
            let slot = Slot::of(record.id);
            Sighting {
                id: record.id,
                class: record.class(),
                position: store.class(slot).position.map(|_| committed_position(store, slot)),
                standing: viewer
                    .and_then(|(viewer, _)| standing(viewers.holding(store, slot, viewer))),
            }
        })
    }
}

fn standing(holding: Holding) -> Option<&'static str> {
    Some(match holding {
        Holding::Nothing | Holding::AsPlaced => return None,
        Holding::Queued { .. } => "waiting",
        Holding::Opening(_) => "opening",
        Holding::Open(_) | Holding::GoingDormant(_) => "open",
        Holding::Lingering(_) => "lingering",
        Holding::Dormant { .. } => "dormant",
        Holding::Closing(_) => "closing",
    })
}

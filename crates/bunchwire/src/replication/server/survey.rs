//! Looking over the world a part at a time, for the dashboard's map.

use std::ops::Range;

use serde::Serialize;

use super::World;
use super::record::{Kept, Link, Record};
use super::store::Slot;
use crate::replication::PlayerId;
use crate::schema::ActorId;

/// One actor, as of the last flush.
pub(crate) struct Sighting {
    pub id: ActorId,
    pub class: usize,
    /// `None` if its class has no position.
    pub position: Option<[f32; 3]>,
    /// `None` if the chosen player neither has it nor is about to.
    pub standing: Option<Standing>,
}

/// How a player has an actor.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Standing {
    Waiting,
    Opening,
    Open,
    /// Out of view, and replicated until `RelevantTimeout` runs out.
    Lingering,
    Dormant,
    Closing,
}

impl World {
    /// How many actors there are, counting destroyed ones whose channels are still closing.
    pub(crate) fn population(&self) -> usize {
        self.store.len()
    }

    /// The end of the range that [`Self::survey`] takes parts of.
    pub(crate) fn survey_end(&self) -> usize {
        self.store.records.len()
    }

    pub(crate) fn survey(
        &self,
        part: Range<usize>,
        player: Option<PlayerId>,
    ) -> impl Iterator<Item = Sighting> {
        let viewer = player.and_then(|player| self.viewer_of(player));
        let slots = (part.start..part.end.min(self.survey_end())).map(|slot| slot as Slot);
        slots.filter(|&slot| self.store[slot].is_present()).map(move |slot| Sighting {
            id: self.store[slot].id,
            class: self.store[slot].class.into(),
            position: self.store.class(slot).position.map(|_| self.committed_position(slot)),
            standing: viewer.and_then(|viewer| self.standing(&self.store[slot], viewer)),
        })
    }

    fn standing(&self, record: &Record, viewer: u16) -> Option<Standing> {
        let subscriber = record.subscribers[record.find(viewer).ok()?];
        Some(match subscriber.link {
            Link::Queued => Standing::Waiting,
            Link::Live(index) if self.viewers[viewer].opening.contains(index) => Standing::Opening,
            Link::Live(_) if subscriber.grace.is_some() => Standing::Lingering,
            Link::Live(_) | Link::Drowsy(_) => Standing::Open,
            Link::Closing(_) => Standing::Closing,
            Link::None if subscriber.kept == Kept::Nothing => return None,
            Link::None => Standing::Dormant,
        })
    }

    /// The player with this [number](PlayerId::number), and where it looks from.
    pub(crate) fn view_numbered(&self, number: u32) -> Option<(PlayerId, [f32; 3])> {
        let (_, view) = self.views.iter().find(|(_, view)| view.player.number() == number)?;
        Some((view.player, view.position))
    }
}

//! What happened in one tick.

use super::{PlayerId, Slot};
use crate::buffers;
use crate::codec::OutgoingCall;
use crate::schema::ActorId;

/// The actors that spawned, changed and were destroyed in one tick, whoever did it: the game, a
/// travel or a player's departure. An engine follows the world by it, with no need to look at every actor.
///
/// ```
/// # use bunchwire::*;
/// # #[derive(Actor, Default)]
/// # struct Door { open: bool }
/// # let mut bed = testkit::Testbed::new(Setup::new(Schema::builder().actor::<Door>().build()?), 0)?;
/// let door = bed.server.spawn(Door::default())?;
/// bed.step();
/// assert_eq!(bed.server.journal().spawned(), [door]);
///
/// bed.server[door].open = true;
/// bed.step();
/// assert!(bed.server.journal().changed().eq([(door.id(), 1 << Door::OPEN.index())]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
// A slot in it stays its actor's until the tick's flush is over.
#[derive(Default)]
pub struct Journal {
    tick: u64,
    pub(crate) spawned: Vec<ActorId>,
    pub(crate) changes: Vec<PropertyChange>,
    pub(crate) destroyed: Vec<ActorId>,
    /// Actors that are new, or of which something other than a property has changed.
    pub(crate) forced: Vec<Slot>,
    /// Actors with a new rule that no connection needs to hear of, but a checkpoint does.
    pub(crate) retuned: Vec<ActorId>,
    /// Other actors whose position has changed.
    pub(crate) moved: Vec<ActorId>,
    /// Actors that are replicated no more, being destroyed or torn off.
    pub(crate) retired: Vec<Slot>,
    /// The level actors of a map that was left, destroyed earlier or not.
    pub(crate) unloaded: Vec<Slot>,
    /// Actors of which a player, or else everybody, may see a further property.
    pub(crate) revealed: Vec<(Slot, Option<PlayerId>)>,
    /// Calls to a player, or else multicasts.
    pub(crate) calls: Vec<(Option<PlayerId>, OutgoingCall)>,
    /// Players that have connected or changed groups.
    pub(crate) changed_views: Vec<PlayerId>,
    /// Players that have lost their connection.
    pub(crate) removed_views: Vec<PlayerId>,
}

#[derive(Clone, Copy)]
pub(crate) struct PropertyChange {
    pub actor: ActorId,
    pub properties: u64,
    /// The tick of the last change before this, of any fixed-size property.
    pub follows: u64,
}

impl Journal {
    pub(super) fn of_tick(tick: u64) -> Self {
        Self { tick, ..Self::default() }
    }

    /// Its [tick](crate::World::tick_number), or 0 before the first flush.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// The new actors, in order. Some may be destroyed again.
    pub fn spawned(&self) -> &[ActorId] {
        &self.spawned
    }

    /// Each actor whose quantised properties differ from before, with bit `i` for property `i`.
    pub fn changed(&self) -> impl Iterator<Item = (ActorId, u64)> {
        self.changes.iter().map(|change| (change.actor, change.properties))
    }

    /// The actors that are gone, in order. Sub-objects come before their actor.
    pub fn destroyed(&self) -> &[ActorId] {
        &self.destroyed
    }

    /// Whether it gives a flush no work, other than for actors that are dirty too.
    pub(super) fn is_empty(&self) -> bool {
        let actors = self.destroyed.len() + self.retired.len() + self.unloaded.len();
        actors + self.calls.len() + self.changed_views.len() == 0
    }

    /// Empties it, and keeps its memory.
    pub(super) fn reuse_for(&mut self, tick: u64) {
        self.tick = tick;
        for actors in [&mut self.spawned, &mut self.destroyed, &mut self.moved, &mut self.retuned] {
            buffers::truncate(actors, 0);
        }
        for slots in [&mut self.forced, &mut self.retired, &mut self.unloaded] {
            buffers::truncate(slots, 0);
        }
        buffers::truncate(&mut self.changes, 0);
        self.revealed.clear();
        self.calls.clear();
        self.changed_views.clear();
        self.removed_views.clear();
    }
}

//! What a replication driver sees of the world, and how it changes views.

use super::Reason;
use crate::replication::server::{Seat, Slot};
use crate::replication::{PlayerId, World};
use crate::schema::{ActorId, Relevancy};

/// The world during a flush, with the positions that it has committed.
pub struct Scene<'a> {
    world: &'a mut World,
}

impl<'a> Scene<'a> {
    pub(in crate::replication) fn new(world: &'a mut World) -> Self {
        Self { world }
    }

    /// The game's actors, to read.
    pub fn world(&self) -> &World {
        self.world
    }

    /// The actors to be replicated.
    pub fn actors(&self) -> impl Iterator<Item = ActorId> {
        self.world.store.iter().filter(|record| record.is_in_scene()).map(|record| record.id)
    }

    /// The connected players.
    pub fn players(&self) -> impl Iterator<Item = PlayerId> {
        self.world.views.iter().filter(|(_, view)| view.seat.is_some()).map(|(_, view)| view.player)
    }

    /// Where a player looks from.
    #[inline]
    pub fn viewpoint(&self, player: PlayerId) -> Option<[f32; 3]> {
        self.world.view(player).ok().map(|view| view.position)
    }

    /// The groups that a player is in.
    pub fn groups(&self, player: PlayerId) -> &[u32] {
        self.world.view(player).map_or(&[], |view| &view.groups)
    }

    /// An actor's own position: the origin if it has none.
    #[inline]
    pub fn position(&self, actor: ActorId) -> Option<[f32; 3]> {
        self.slot(actor).map(|slot| self.world.store[slot].position)
    }

    /// An actor's rule. For one that follows another in any way, it is [`Relevancy::With`] that one.
    pub fn rule(&self, actor: ActorId) -> Option<Relevancy> {
        let record = &self.world.store[self.slot(actor)?];
        Some(match (record.relevancy, record.leader()) {
            (Relevancy::OwnerOnly | Relevancy::Group(_), _) | (_, None) => record.relevancy,
            (_, Some(leader)) => Relevancy::With(leader),
        })
    }

    /// Whether an actor's relevancy can change in any flush, with nothing in [`Changes`](super::Changes)
    /// to say so: the game's test applies to it, or it follows an actor that is torn off.
    pub fn is_tested(&self, actor: ActorId) -> bool {
        let store = &self.world.store;
        self.slot(actor).is_some_and(|slot| {
            store[slot].extras().tested
                || self.world.leader_of(slot).is_some_and(|leader| store[leader].is_torn_off())
        })
    }

    /// What the rules say of a pair.
    pub fn judge(&self, player: PlayerId, actor: ActorId) -> Option<Reason> {
        Some(self.world.judge(self.world.view(player).ok()?, self.slot(actor)?))
    }

    /// Puts an actor in or out of a player's view as the rules say.
    #[inline]
    pub fn refresh(&mut self, player: PlayerId, actor: ActorId) {
        if let (Some(slot), Ok(view)) = (self.slot(actor), self.world.view(player)) {
            self.set_slot(player, view.seat, slot, self.world.judge(view, slot).is_relevant());
        }
    }

    /// Does that for every player.
    pub fn refresh_for_all(&mut self, actor: ActorId) {
        let Some(slot) = self.slot(actor) else { return };
        for key in 0..self.world.views.capacity() {
            if let Some(view) = self.world.views.get(key) {
                let relevant = self.world.judge(view, slot).is_relevant();
                self.set_slot(view.player, view.seat, slot, relevant);
            }
        }
    }

    /// Puts an actor in or out of a player's view, with the actors that follow it. Repeating this
    /// changes nothing, and a player's own actors stay in. One that goes out lingers only if distance
    /// alone is against it by the rules too.
    pub fn set(&mut self, player: PlayerId, actor: ActorId, relevant: bool) {
        if let (Some(slot), Ok(view)) = (self.slot(actor), self.world.view(player)) {
            let is_owned = self.world.store[slot].player == Some(player);
            self.set_slot(player, view.seat, slot, relevant || is_owned);
        }
    }

    #[inline(always)]
    fn set_slot(&mut self, player: PlayerId, seat: Option<Seat>, slot: Slot, relevant: bool) {
        if seat.is_some_and(|seat| self.world.set_seen(slot, seat, relevant))
            && !self.world.store[slot].extras().dependents.is_empty()
        {
            self.set_followers(player, slot, relevant);
        }
    }

    fn set_followers(&mut self, player: PlayerId, slot: Slot, relevant: bool) {
        let mut last = 0;
        while let Some((guid, follower)) =
            self.world.store[slot].extras().dependents.follower_after(last)
        {
            let dependent = self.world.store[follower].id;
            last = guid;
            if self.world.leader_of(follower) == Some(slot) {
                let reason = self.judge(player, dependent);
                let is_barred = matches!(
                    reason,
                    Some(Reason::NotOwner | Reason::NotInGroup(_) | Reason::FailedTest)
                );
                self.set(
                    player,
                    dependent,
                    (relevant && !is_barred) || reason == Some(Reason::ViewTarget),
                );
            }
        }
    }

    #[inline]
    fn slot(&self, actor: ActorId) -> Option<Slot> {
        self.world.store.find(actor).filter(|&slot| self.world.store[slot].is_in_scene())
    }
}

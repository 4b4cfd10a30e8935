//! What a replication driver sees of the world, and how it changes views.

use super::Reason;
use crate::cache::{self, LEAD};
use crate::delivery::Views;
use crate::schema::{ActorId, Relevancy};
use crate::world::hierarchy::leader_of;
use crate::world::{ActorState, PlayerId, PlayerRecord, Slot, Store, World};

/// The world during a flush, with the positions that it has committed.
pub struct Scene<'a> {
    world: &'a World,
    store: &'a Store,
    views: Views<'a>,
    has_views: bool,
}

impl<'a> Scene<'a> {
    pub(super) fn new(world: &'a World, views: Views<'a>) -> Self {
        Self {
            world,
            store: world.store(),
            views,
            has_views: world.players().iter().any(|it| it.party.is_some()),
        }
    }

    /// The game's actors, to read.
    pub fn world(&self) -> &World {
        self.world
    }

    /// The actors to be replicated.
    pub fn actors(&self) -> impl Iterator<Item = ActorId> {
        self.store.records().iter().filter(|record| record.is_in_scene()).map(|record| record.id)
    }

    /// The connected players and spectators.
    pub fn players(&self) -> impl Iterator<Item = PlayerId> {
        self.world.players().iter().filter(|player| player.party.is_some()).map(|player| player.id)
    }

    /// Where a player looks from.
    #[inline]
    pub fn viewpoint(&self, player: PlayerId) -> Option<[f32; 3]> {
        self.player(player).map(|player| player.position)
    }

    /// The groups that a player is in.
    pub fn groups(&self, player: PlayerId) -> &[u32] {
        self.player(player).map_or(&[], |player| &player.groups)
    }

    /// An actor's own position: the origin if it has none.
    #[inline]
    pub fn position(&self, actor: ActorId) -> Option<[f32; 3]> {
        self.slot(actor).map(|slot| self.store[slot].position)
    }

    /// An actor's rule. For one that follows another in any way, it is [`Relevancy::With`] that one.
    pub fn rule(&self, actor: ActorId) -> Option<Relevancy> {
        let record = &self.store[self.slot(actor)?];
        Some(match (record.relevancy, record.leader()) {
            (Relevancy::OwnerOnly | Relevancy::Group(_), _) | (_, None) => record.relevancy,
            (_, Some(leader)) => Relevancy::With(leader),
        })
    }

    /// Whether an actor's relevancy can change in any flush, with nothing in [`Changes`](super::Changes)
    /// to say so: the game's test applies to it, or it follows an actor that is torn off.
    pub fn is_tested(&self, actor: ActorId) -> bool {
        let store = self.store;
        self.slot(actor).is_some_and(|slot| {
            store[slot].extras().is_tested
                || leader_of(store, slot).is_some_and(|it| store[it].state == ActorState::TornOff)
        })
    }

    /// What the rules say of a pair.
    pub fn judge(&self, player: PlayerId, actor: ActorId) -> Option<Reason> {
        Some(self.views.judge(self.player(player)?, self.slot(actor)?))
    }

    /// Puts an actor in or out of a player's view as the rules say.
    #[inline]
    pub fn refresh(&mut self, player: PlayerId, actor: ActorId) {
        if let (Some(slot), Some(player)) = (self.slot(actor), self.player(player)) {
            self.set_slot(player, slot, self.views.judge(player, slot).is_relevant());
        }
    }

    /// Does that for pairs of a player and an actor's slot, with their cache misses overlapping.
    pub(super) fn refresh_slots(&mut self, pairs: &[(PlayerId, u32)]) {
        let records = self.store.records();
        // Each stage finds the addresses for the next, which comes to a pair some turns later.
        let pair = |at: usize, lag: usize| {
            pairs.get(at.wrapping_sub(lag * LEAD)).map(|&(player, slot)| (player, slot as usize))
        };
        for at in 0..pairs.len() + 3 * LEAD {
            if let Some((_, slot)) = pair(at, 0) {
                cache::prefetch_at(records, slot);
                self.views.prefetch_list(slot);
            }
            if let Some((_, slot)) = pair(at, 1) {
                self.views.prefetch_subscribers(Slot::of(records[slot].id));
            }
            if let Some((player, slot)) = pair(at, 2) {
                self.views.prefetch_subscription(player, Slot::of(records[slot].id));
            }
            if let Some((player, slot)) = pair(at, 3) {
                self.refresh(player, records[slot].id);
            }
        }
    }

    /// Does that for every player.
    pub fn refresh_for_all(&mut self, actor: ActorId) {
        // A restored world has all its actors to refresh, and all its players away.
        let Some(slot) = self.slot(actor).filter(|_| self.has_views) else { return };
        for player in self.world.players().iter().filter(|player| player.party.is_some()) {
            self.set_slot(player, slot, self.views.judge(player, slot).is_relevant());
        }
    }

    /// Puts an actor in or out of a player's view, with the actors that follow it. Repeating this
    /// changes nothing, and a player's own actors stay in. One that goes out lingers only if distance
    /// alone is against it by the rules too.
    pub fn set(&mut self, player: PlayerId, actor: ActorId, relevant: bool) {
        if let (Some(slot), Some(player)) = (self.slot(actor), self.player(player)) {
            self.set_slot(player, slot, relevant || player.has_stake_in(self.store[slot].player));
        }
    }

    #[inline(always)]
    fn set_slot(&mut self, player: &PlayerRecord, slot: Slot, relevant: bool) {
        if self.views.set_seen(player, slot, relevant)
            && !self.store[slot].extras().dependents.is_empty()
        {
            self.set_followers(player.id, slot, relevant);
        }
    }

    fn set_followers(&mut self, player: PlayerId, slot: Slot, relevant: bool) {
        let store = self.store;
        let followers = store[slot].extras().dependents.followers();
        for follower in
            followers.filter(|&it| leader_of(store, it) == Some(slot)).map(|it| store[it].id)
        {
            let reason = self.judge(player, follower);
            let is_barred = matches!(
                reason,
                Some(Reason::NotOwner | Reason::NotInGroup(_) | Reason::FailedTest)
            );
            self.set(
                player,
                follower,
                (relevant && !is_barred) || reason == Some(Reason::ViewTarget),
            );
        }
    }

    #[inline]
    fn player(&self, player: PlayerId) -> Option<&'a PlayerRecord> {
        self.world.players().get(player)
    }

    #[inline]
    fn slot(&self, actor: ActorId) -> Option<Slot> {
        self.store.find(actor).filter(|&slot| self.store[slot].is_in_scene())
    }
}

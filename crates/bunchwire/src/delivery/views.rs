//! What enters and leaves each player's view.

use std::time::Duration;

use super::{ViewerId, Viewers};
use crate::world::hierarchy::leader_of;
use crate::world::rules::{self, Reason};
use crate::world::{PlayerId, PlayerRecord, Seat, Slot, World};

/// The subscriptions as a replication driver changes them.
pub(crate) struct Views<'a> {
    world: &'a World,
    viewers: &'a mut Viewers,
    relevant_timeout: Duration,
}

impl<'a> Views<'a> {
    pub(super) fn new(
        world: &'a World,
        viewers: &'a mut Viewers,
        relevant_timeout: Duration,
    ) -> Self {
        Self { world, viewers, relevant_timeout }
    }

    #[inline(always)]
    pub fn judge(&self, player: &PlayerRecord, slot: Slot) -> Reason {
        self.viewers.judge(self.world, player, slot)
    }

    /// These three start to fetch, one after the other, what [`Self::set_seen`] needs.
    #[inline]
    pub fn prefetch_list(&self, slot: usize) {
        self.viewers.subscribers.prefetch_list(slot);
    }

    #[inline]
    pub fn prefetch_subscribers(&self, slot: Slot) {
        self.viewers.subscribers.prefetch_subscribers(slot);
    }

    #[inline]
    pub fn prefetch_subscription(&self, player: PlayerId, slot: Slot) {
        if let Some((viewer, _)) = self.viewers.seat_of(player) {
            self.viewers[viewer].prefetch_subscription(self.viewers.subscribers.find(slot, viewer));
        }
    }

    /// Records whether an actor is relevant to a player, and says whether that is news.
    #[inline(always)]
    pub fn set_seen(&mut self, player: &PlayerRecord, slot: Slot, is_seen: bool) -> bool {
        let Some((viewer, seat)) = self.viewers.seat_of(player.id) else { return false };
        let (record, key) =
            (&self.world.store()[slot], self.viewers.subscribers.find(slot, viewer));
        let was_seen =
            key.is_some_and(|key| self.viewers[viewer].subscription(key).is_seen_from(seat));
        match (was_seen, is_seen) {
            (true, true) => {}
            (false, false) if key.is_none() && record.extras().dependents.is_empty() => {}
            (false, false) => self.review_graces(player, slot, viewer, seat),
            (false, true) if key.is_none() && !record.is_level_actor() => {
                let key = self.viewers[viewer].subscribe_and_queue(record, seat);
                self.viewers.subscribers.insert(slot, viewer, key);
            }
            _ => self.flip(player, slot, viewer, seat, is_seen),
        }
        was_seen != is_seen
    }

    fn flip(
        &mut self,
        player: &PlayerRecord,
        slot: Slot,
        viewer: ViewerId,
        seat: Seat,
        is_seen: bool,
    ) {
        let key = self.viewers.subscribe(self.world.store(), slot, viewer);
        if is_seen {
            return self.viewers[viewer].on_entered_view(key, seat);
        }
        let may_linger = !self.relevant_timeout.is_zero() && self.is_only_too_far(player, slot);
        let until = may_linger.then(|| self.world.committed_at() + self.relevant_timeout);
        self.viewers[viewer].on_left_view(key, seat, self.world.tick_number(), until);
    }

    /// A grace spares the bytes of an actor that crosses the rim to and fro. Whatever else takes an
    /// actor out of a view is the game keeping a secret.
    fn is_only_too_far(&self, player: &PlayerRecord, slot: Slot) -> bool {
        let store = self.world.store();
        let mut chain = std::iter::successors(Some(slot), |&slot| leader_of(store, slot));
        rules::is_too_far(store, player, slot)
            && chain.all(|slot| self.viewers.passes_test(self.world, player.id, slot))
    }

    /// Ends the grace of an actor, and of its followers, that more than distance is now against.
    fn review_graces(&mut self, player: &PlayerRecord, slot: Slot, viewer: ViewerId, seat: Seat) {
        if !self.viewers[viewer].has_graces() {
            return;
        }
        if let Some(key) = self.viewers.subscribers.find(slot, viewer)
            && self.viewers[viewer].subscription(key).lingers_for(seat)
            && !self.is_only_too_far(player, slot)
        {
            self.viewers[viewer].end_grace(key);
        }
        for follower in self.world.store()[slot].extras().dependents.followers() {
            self.review_graces(player, follower, viewer, seat);
        }
    }
}

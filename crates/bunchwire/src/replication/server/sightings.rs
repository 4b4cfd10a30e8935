//! What enters and leaves a connection's view, and the grace of what leaves it by distance.

use std::collections::VecDeque;
use std::num::NonZeroU32;
use std::time::Duration;

use super::World;
use super::players::Seat;
use super::reconcile::Goal;
use super::record::{Kept, Link, Subscriber};
use super::store::Slot;
use crate::schema::ActorId;

/// One connection's timers, in order of their ends. One whose subscription has another number, or
/// none, is void.
#[derive(Default)]
pub(super) struct Graces {
    timers: VecDeque<(Duration, ActorId, NonZeroU32)>,
    last_number: u32,
}

impl Graces {
    pub fn is_empty(&self) -> bool {
        self.timers.is_empty()
    }

    #[inline]
    pub fn is_due(&self, now: Duration) -> bool {
        self.timers.front().is_some_and(|&(ends, ..)| ends <= now)
    }

    fn start(&mut self, actor: ActorId, ends: Duration) -> NonZeroU32 {
        self.last_number = self.last_number.wrapping_add(1);
        let number = NonZeroU32::new(self.last_number).unwrap_or(NonZeroU32::MIN);
        self.timers.push_back((ends, actor, number));
        number
    }

    fn pop_ended(&mut self, now: Duration) -> Option<(ActorId, NonZeroU32)> {
        self.timers
            .pop_front_if(|(ends, ..)| *ends <= now)
            .map(|(_, actor, number)| (actor, number))
    }
}

impl World {
    /// Records whether an actor is relevant to one seat, and says whether that is news.
    #[inline(always)]
    pub(in crate::replication) fn set_seen(
        &mut self,
        slot: Slot,
        seat: Seat,
        is_seen: bool,
    ) -> bool {
        match self.store[slot].find(seat.viewer) {
            Err(_) if !is_seen && self.store[slot].extras().dependents.is_empty() => false,
            // Opening looks at the subscription again, so a newcomer need not be reconciled first.
            Err(at) if is_seen && !self.store[slot].is_level_actor() => {
                let newcomer = Subscriber { seen_by: seat.bit, ..Subscriber::new(seat.viewer) };
                self.store[slot].insert_subscriber(at, newcomer);
                self.queue_open(slot, at, Goal::Awake);
                true
            }
            found => {
                let subscribers = &self.store[slot].subscribers;
                let was_seen = found.is_ok_and(|at| subscribers[at].seen_by & seat.bit != 0);
                match (was_seen, is_seen) {
                    (true, true) => {}
                    (false, false) => self.review_graces(slot, seat),
                    _ => self.flip(slot, seat, is_seen),
                }
                was_seen != is_seen
            }
        }
    }

    fn flip(&mut self, slot: Slot, seat: Seat, is_seen: bool) {
        let at = self.subscribe(slot, seat.viewer);
        let may_linger =
            !is_seen && !self.relevant_timeout.is_zero() && self.may_linger(slot, seat);
        let (record, viewer) = (&mut self.store[slot], &mut self.viewers[seat.viewer]);
        let subscriber = &mut record.subscribers[at];
        subscriber.seen_by ^= seat.bit;
        if is_seen && subscriber.kept == Kept::Stale {
            subscriber.kept = Kept::Due;
        }
        let has_channel = matches!(subscriber.link, Link::Live(_) | Link::Drowsy(_));
        subscriber.grace = (may_linger && has_channel && subscriber.seen_by == 0)
            .then(|| viewer.graces.start(record.id, self.now + self.relevant_timeout));
        subscriber.grace_bit = seat.bit;
        viewer.touch(slot, subscriber);
    }

    /// A grace spares the bytes of an actor that crosses the rim to and fro. Whatever else takes an
    /// actor out of a view is the game keeping a secret.
    fn may_linger(&self, slot: Slot, seat: Seat) -> bool {
        let player = self.viewers[seat.viewer].players[seat.bit.trailing_zeros() as usize];
        player
            .and_then(|it| self.view(it).ok())
            .is_some_and(|view| self.is_only_too_far(view, slot))
    }

    /// Ends the grace of an actor, and of its followers, that more than distance is now against.
    fn review_graces(&mut self, slot: Slot, seat: Seat) {
        if self.viewers[seat.viewer].graces.is_empty() {
            return;
        }
        if let Ok(at) = self.store[slot].find(seat.viewer)
            && self.store[slot].subscribers[at].lingers_for(seat.bit)
            && !self.may_linger(slot, seat)
        {
            let subscriber = &mut self.store[slot].subscribers[at];
            subscriber.grace = None;
            self.viewers[seat.viewer].touch(slot, subscriber);
        }
        let mut last = 0;
        while let Some((guid, follower)) = self.store[slot].extras().dependents.follower_after(last)
        {
            self.review_graces(follower, seat);
            last = guid;
        }
    }

    pub(super) fn end_graces(&mut self, viewer: u16) {
        while let Some((actor, number)) = self.viewers[viewer].graces.pop_ended(self.now) {
            if let Some(slot) = self.store.find(actor)
                && let Some(subscriber) = self.store[slot].subscriber(viewer)
                && subscriber.grace.take_if(|own| *own == number).is_some()
            {
                self.viewers[viewer].touch(slot, subscriber);
            }
        }
    }
}

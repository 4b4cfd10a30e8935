//! One viewer's relation to each actor that it has, or should have.

use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

use crate::channel::ChannelIndex;
use crate::slots::Slots;
use crate::world::{Seat, Slot};

/// A subscription among its viewer's. It is used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::delivery) struct SubscriptionKey(NonZeroU32);

impl SubscriptionKey {
    #[inline]
    pub fn new(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    #[inline]
    fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// An actor has at most one channel on a connection, so a new open cannot overtake a close.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SubscriptionState {
    /// It has no channel and wants none.
    Idle,
    /// It waits for the bandwidth or the index to open one.
    Queued,
    Open(ChannelIndex),
    Closing(ChannelIndex),
}

/// The copy that a client keeps without a channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DormantCopy {
    Current,
    /// Behind the server, and left so until `flush_dormancy`, a wake or a return into view.
    Stale,
    /// Behind the server, and to be put right.
    Due,
}

/// The time for which an actor stays after only distance has taken it out of the view.
#[derive(Clone, Copy, Debug)]
pub(super) struct Grace {
    /// The low bits of the tick that it began in, which tell it from earlier ones.
    pub since: u16,
    /// Who was last to see the actor.
    pub seat: Seat,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::delivery) struct Subscription {
    pub slot: Slot,
    pub(super) state: SubscriptionState,
    /// With an open channel, the copy that will be left once its last state is acknowledged.
    pub(super) copy: Option<DormantCopy>,
    /// The bit of each seat to which the actor is relevant.
    pub(super) seen_by: u8,
    pub(super) grace: Option<Grace>,
    /// The client made its copy from the level, and has yet to get the initial-only properties.
    pub(super) is_as_placed: bool,
    is_to_review: bool,
}

impl Subscription {
    #[inline]
    pub(super) fn new(slot: Slot) -> Self {
        let state = SubscriptionState::Idle;
        Self {
            slot,
            state,
            copy: None,
            seen_by: 0,
            grace: None,
            is_as_placed: false,
            is_to_review: false,
        }
    }

    #[inline]
    pub fn is_seen_from(&self, seat: Seat) -> bool {
        self.seen_by & seat.bit() != 0
    }

    pub fn lingers_for(&self, seat: Seat) -> bool {
        self.grace.is_some_and(|grace| grace.seat == seat)
    }

    #[inline]
    pub fn is_in_view(&self) -> bool {
        self.seen_by != 0 || self.grace.is_some()
    }

    /// Its channel, if that is open and not about to close for dormancy.
    #[inline]
    pub(super) fn awake_channel(&self) -> Option<ChannelIndex> {
        match (self.state, self.copy) {
            (SubscriptionState::Open(index), None) => Some(index),
            _ => None,
        }
    }
}

/// Whatever could change what a subscription should be only lists it for review, and the flush decides.
#[derive(Default)]
pub(super) struct Subscriptions {
    all: Slots<Subscription>,
    /// In the order in which they were listed. Some may have been removed since.
    to_review: Vec<SubscriptionKey>,
}

impl Subscriptions {
    #[inline]
    pub fn insert(&mut self, subscription: Subscription) -> SubscriptionKey {
        SubscriptionKey::new(self.all.insert(subscription))
    }

    #[inline]
    pub fn remove(&mut self, key: SubscriptionKey) -> Subscription {
        self.all.remove(key.index())
    }

    #[inline]
    pub fn get(&self, key: SubscriptionKey) -> Option<&Subscription> {
        self.all.get(key.index())
    }

    /// Whether this key still belongs to a subscription to this actor, and that waits for a channel.
    #[inline]
    pub fn is_queued(&self, slot: Slot, key: SubscriptionKey) -> bool {
        self.get(key).is_some_and(|it| it.slot == slot && it.state == SubscriptionState::Queued)
    }

    pub fn iter(&self) -> impl Iterator<Item = (SubscriptionKey, &Subscription)> {
        self.all.iter().map(|(index, subscription)| (SubscriptionKey::new(index), subscription))
    }

    #[inline]
    pub fn review(&mut self, key: SubscriptionKey) {
        if !std::mem::replace(&mut self[key].is_to_review, true) {
            self.to_review.push(key);
        }
    }

    /// Starts to fetch one, or else for where the next goes.
    #[inline]
    pub fn prefetch(&self, key: Option<SubscriptionKey>) {
        self.all.prefetch(key.map_or_else(|| self.all.vacant_key(), SubscriptionKey::index));
    }

    /// How long the list is. Those listed from now on wait for the next round.
    #[inline]
    pub fn reviews(&self) -> usize {
        self.to_review.len()
    }

    pub fn listed(&self) -> impl Iterator<Item = SubscriptionKey> {
        self.to_review.iter().copied()
    }

    /// The channels of those that are listed.
    #[inline]
    pub fn channels_to_review(&self) -> impl Iterator<Item = ChannelIndex> {
        self.to_review.iter().filter_map(|&key| self.get(key)?.awake_channel())
    }

    /// The subscription at this place in the list, if it is still to be reviewed.
    #[inline]
    pub fn take_review(&mut self, at: usize) -> Option<SubscriptionKey> {
        let key = self.to_review[at];
        std::mem::take(&mut self.all.get_mut(key.index())?.is_to_review).then_some(key)
    }

    #[inline]
    pub fn end_round(&mut self, reviews: usize) {
        self.to_review.drain(..reviews);
    }

    #[cfg(feature = "testkit")]
    pub fn check_invariants(&self) {
        let listed = rustc_hash::FxHashSet::from_iter(self.to_review.iter().map(|key| key.index()));
        for (index, subscription) in self.all.iter() {
            assert!(
                !subscription.is_to_review || listed.contains(&index),
                "{subscription:?} is listed"
            );
            assert!(subscription.grace.is_none() || subscription.seen_by == 0, "{subscription:?}");
        }
    }
}

impl Index<SubscriptionKey> for Subscriptions {
    type Output = Subscription;

    #[inline]
    fn index(&self, key: SubscriptionKey) -> &Subscription {
        &self.all[key.index()]
    }
}

impl IndexMut<SubscriptionKey> for Subscriptions {
    #[inline]
    fn index_mut(&mut self, key: SubscriptionKey) -> &mut Subscription {
        &mut self.all[key.index()]
    }
}

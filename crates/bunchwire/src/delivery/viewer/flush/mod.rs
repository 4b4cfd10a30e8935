//! One viewer's part of a flush: comparing what it has of an actor with its [`Goal`], and taking the
//! one next step.

mod calls;
mod opening;

use super::goal::Goal;
use super::open_queue::SpawnSize;
use super::subscriptions::{DormantCopy, SubscriptionState};
use super::{SubscriptionKey, Viewer};
use crate::channel::{ChannelIndex, Channels};
use crate::delivery::channels::Output;
use crate::delivery::workers::Workspace;
use crate::delivery::{Frame, Trouble, ViewerId};
use crate::wire::CloseReason;
use crate::world::hierarchy::root_of;
use crate::world::{ActorState, Slot, Store};

pub(super) struct ViewerFlush<'a> {
    viewer: &'a mut Viewer,
    store: &'a Store,
    out: Output<'a>,
    unsubscribed: &'a mut Vec<(Slot, ViewerId)>,
    troubles: &'a mut Vec<Trouble>,
}

impl<'a> ViewerFlush<'a> {
    pub fn new(
        viewer: &'a mut Viewer,
        frame: &'a Frame<'a>,
        Workspace { encoder, unsubscribed, troubles }: &'a mut Workspace,
        channels: &'a mut Channels,
    ) -> Self {
        let out = Output { frame, encoder, channels };
        Self { viewer, store: frame.store, out, unsubscribed, troubles }
    }

    /// The first part: closes, and the messages that take turns. The flush may send `allowance` in all.
    #[inline(never)]
    pub fn queue_messages(&mut self, allowance: usize) {
        self.pool_freed();
        self.retire_calls();
        let shed = self.viewer.calls.shed_stale(self.out.frame.now);
        self.out.channels.count_shed(shed);
        self.admit_calls(allowance);
        self.review_listed();
        self.open_queued(SpawnSize::Large, allowance / 4, allowance);
        self.send_calls();
        self.viewer.channels.send_patches(&mut self.out, allowance);
    }

    /// The second part: spawns of so many `bytes`, and what has waited for them.
    #[inline(never)]
    pub fn open_small(&mut self, bytes: usize) {
        let waiting = self.viewer.to_open.len();
        self.open_queued(SpawnSize::Small, bytes, bytes);
        if self.viewer.to_open.len() < waiting {
            self.send_calls();
        }
        self.sweep_queues();
        let warning = self.lack_of_channels();
        self.troubles.extend(warning.map(Trouble::Warning));
        self.close_dormant();
    }

    /// The viewer's subscription to an actor. The frame still lists those that this flush has removed.
    #[inline]
    fn find(&self, slot: Slot) -> Option<SubscriptionKey> {
        let key = self.out.frame.subscribers.find(slot, self.viewer.id)?;
        self.viewer.subscriptions.get(key).map(|_| key)
    }

    #[inline]
    fn goal(&self, key: SubscriptionKey) -> Goal {
        Goal::of(self.out.frame, &self.viewer.party, &self.viewer.subscriptions[key])
    }

    fn pool_freed(&mut self) {
        let (Viewer { channels, subscriptions, recent, .. }, frame) =
            (&mut *self.viewer, self.out.frame);
        channels.pool_freed(self.out.channels, |key| {
            let (record, subscription) =
                (&frame.store[subscriptions[key].slot], &mut subscriptions[key]);
            if record.is_present() && subscription.copy.is_none() {
                recent.insert(record.id, frame.now);
            }
            subscription.state = SubscriptionState::Idle;
            subscriptions.review(key);
        });
    }

    fn review_listed(&mut self) {
        let reviews = self.viewer.subscriptions.reviews();
        self.out.channels.warm(self.viewer.subscriptions.channels_to_review());
        for at in 0..reviews {
            let Some(key) = self.viewer.subscriptions.take_review(at) else { continue };
            let subscription = &self.viewer.subscriptions[key];
            let record = &self.store[subscription.slot];
            // What `reconcile` would do for an ordinary actor, at a fraction of the cost when many end at once.
            if let Some(index) = subscription.awake_channel()
                && record.state == ActorState::Ended(CloseReason::Destroyed)
                && record.is_ordinary()
                && self.viewer.calls.is_empty()
            {
                let calls_heard = self.viewer.tally.on_closing(index);
                self.viewer.channels.close(
                    &mut self.out,
                    index,
                    CloseReason::Destroyed,
                    calls_heard,
                );
                self.viewer.channels.on_unsubscribed(index);
                self.unsubscribe(key);
            } else {
                self.reconcile(key);
            }
        }
        self.viewer.subscriptions.end_round(reviews);
    }

    fn reconcile(&mut self, key: SubscriptionKey) {
        use SubscriptionState::{Closing, Idle, Open, Queued};
        let (goal, state) = (self.goal(key), self.viewer.subscriptions[key].state);
        let ends_sleep = matches!(goal, Goal::Awake | Goal::Gone(CloseReason::Relevancy));
        if ends_sleep && !matches!(state, Open(_)) {
            // Its present values are owed, even if the actor sleeps or is shown again before it has a channel.
            self.viewer.on_copy_outdated(key);
        }
        if self.is_held_for_calls(key) {
            return self.hold_for_calls(key);
        }
        let subscription = &self.viewer.subscriptions[key];
        let record = &self.store[subscription.slot];
        match (state, goal) {
            (Closing(_), _) => {}
            (Open(index), Goal::Awake | Goal::Dormant) => self.keep_open(key, index, goal),
            (Open(index), Goal::OutOfRange) => self.close(key, index, CloseReason::Dormancy),
            (Open(index), Goal::Gone(reason)) => self.close(key, index, reason),
            (Queued, _) if self.is_called(key) => {}
            (Idle | Queued, _) if !goal.needs_channel(record, subscription) => self.rest(key),
            (Queued, Goal::Awake | Goal::Dormant) => {}
            (Idle | Queued, _) => {
                match goal {
                    Goal::Gone(_) => self
                        .viewer
                        .to_open
                        .of(SpawnSize::Small)
                        .push((subscription.slot, key), true),
                    _ => self.viewer.to_open.push(record, key, self.viewer.party.owns(record)),
                }
                self.viewer.subscriptions[key].state = Queued;
            }
        }
    }

    /// Leaves a subscription without a channel, and drops it if there is nothing to remember.
    fn rest(&mut self, key: SubscriptionKey) {
        let subscription = &mut self.viewer.subscriptions[key];
        let record = &self.store[subscription.slot];
        let has_use =
            record.is_replicated() && (subscription.seen_by != 0 || subscription.copy.is_some());
        subscription.state = SubscriptionState::Idle;
        // No subscription to a level actor would mean "as placed".
        if !has_use && !record.is_placed() {
            self.unsubscribe(key);
        }
    }

    #[inline]
    fn unsubscribe(&mut self, key: SubscriptionKey) {
        self.unsubscribed.push((self.viewer.subscriptions.remove(key).slot, self.viewer.id));
    }

    fn keep_open(&mut self, key: SubscriptionKey, index: ChannelIndex, goal: Goal) {
        self.refresh_visibility(key, index);
        let Viewer { subscriptions, channels, to_close, .. } = self.viewer;
        let (copy, is_awake) = (&mut subscriptions[key].copy, goal == Goal::Awake);
        if *copy == Some(DormantCopy::Due) || (*copy == Some(DormantCopy::Stale) && is_awake) {
            channels.mark_all(index);
        }
        *copy = match *copy {
            _ if is_awake => None,
            Some(DormantCopy::Stale) => Some(DormantCopy::Stale),
            _ => Some(DormantCopy::Current),
        };
        if is_awake { to_close.remove(index) } else { to_close.insert(index) }
    }

    fn refresh_visibility(&mut self, key: SubscriptionKey, index: ChannelIndex) {
        let visibility =
            self.viewer.party.visibility(self.store, self.viewer.subscriptions[key].slot);
        self.viewer.channels.set_visibility(self.out.frame, index, visibility);
    }

    /// Closes the dormant actors' channels whose last state is acknowledged. A value that is still being
    /// sent keeps its channel open, so that hiding can abandon it.
    fn close_dormant(&mut self) {
        let Viewer { to_close, channels, .. } = &*self.viewer;
        for index in Vec::from_iter(to_close.iter().filter(|&index| channels.is_up_to_date(index)))
        {
            let bindings = self.viewer.channels.bindings();
            if let Some(key) = bindings.subscription(index)
                && !self.out.channels.holds_value(index)
                && !self.viewer.calls.waits_for(root_of(self.store, bindings.slot(index)))
            {
                self.close(key, index, CloseReason::Dormancy);
            }
        }
    }

    #[inline]
    fn close(&mut self, key: SubscriptionKey, index: ChannelIndex, reason: CloseReason) {
        if reason == CloseReason::TearOff {
            self.refresh_visibility(key, index);
            let subscription = &mut self.viewer.subscriptions[key];
            (subscription.seen_by, subscription.grace) = (0, None);
        }
        let copy = (reason == CloseReason::Dormancy).then(|| self.copy_left_by(key, index));
        let calls_heard = self.viewer.tally.on_closing(index);
        self.viewer.channels.close(&mut self.out, index, reason, calls_heard);
        self.viewer.to_close.remove(index);
        self.on_closing(key, index, reason, copy);
    }

    /// How good a copy the client would have if its channel closed now.
    fn copy_left_by(&self, key: SubscriptionKey, index: ChannelIndex) -> DormantCopy {
        let Viewer { subscriptions, channels, party, .. } = &*self.viewer;
        let visibility = party.visibility(self.store, subscriptions[key].slot);
        let is_current =
            channels.is_up_to_date(index) && channels.is_sent_as(self.store, index, visibility);
        match subscriptions[key].copy {
            None | Some(DormantCopy::Current) if is_current => DormantCopy::Current,
            Some(DormantCopy::Due) => DormantCopy::Due,
            _ => DormantCopy::Stale,
        }
    }

    #[inline]
    fn on_closing(
        &mut self,
        key: SubscriptionKey,
        index: ChannelIndex,
        reason: CloseReason,
        copy: Option<DormantCopy>,
    ) {
        let subscription = &mut self.viewer.subscriptions[key];
        (subscription.state, subscription.copy) = (SubscriptionState::Closing(index), copy);
        let record = &self.store[subscription.slot];
        if reason == CloseReason::Relevancy {
            self.review_ended(self.viewer.calls_in_flight.carried_by(index).collect());
        }
        // An actor that can never have another channel need not outlast this one's close.
        let is_over = matches!(
            record.state,
            ActorState::Ended(CloseReason::Destroyed | CloseReason::LevelUnloaded)
        );
        if is_over && copy.is_none() && !record.is_placed() && !record.extras().may_return {
            self.viewer.channels.on_unsubscribed(index);
            self.unsubscribe(key);
        }
    }
}

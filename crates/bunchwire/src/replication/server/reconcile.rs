//! Reconciling: comparing what a connection has of an actor with what it should have, and taking the
//! one next step. Anything that could change the answer only marks the subscription as touched.

use super::World;
use super::record::{Kept, Life, Link, Subscriber};
use super::store::Slot;
use crate::channel::Channels;
use crate::replication::message::begin_close;
use crate::replication::relevancy::Reason;
use crate::replication::{ChannelStep, ChannelTrace};
use crate::wire::CloseReason;

/// What a connection should have of an actor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Goal {
    /// A copy and a channel.
    Awake,
    /// A copy that is as of the last dormancy flush, and no channel.
    Asleep,
    /// Whatever copy it has, however old, and no channel.
    Shelved,
    Gone(CloseReason),
}

impl World {
    #[inline]
    pub(super) fn goal(&self, slot: Slot, subscriber: &Subscriber) -> Goal {
        let (record, viewer) = (&self.store[slot], subscriber.viewer);
        match record.life {
            Life::Ended(CloseReason::LevelUnloaded) => Goal::Gone(CloseReason::LevelUnloaded),
            _ if self.is_hidden(slot, viewer) => Goal::Gone(CloseReason::Relevancy),
            Life::TornOff | Life::Ended(CloseReason::TearOff) if !subscriber.is_in_view() => {
                Goal::Gone(CloseReason::Relevancy)
            }
            Life::TornOff => Goal::Gone(CloseReason::TearOff),
            Life::Ended(reason) => Goal::Gone(reason),
            _ if subscriber.is_in_view() && self.is_dormant(slot, viewer) => Goal::Asleep,
            _ if subscriber.is_in_view() => Goal::Awake,
            _ if record.is_level_actor() || self.may_stay_out_of_range(slot, subscriber) => {
                Goal::Shelved
            }
            _ => Goal::Gone(CloseReason::Relevancy),
        }
    }

    /// A dormant copy stays when only distance is against it, unless a flush has shown it to be wrong.
    fn may_stay_out_of_range(&self, slot: Slot, subscriber: &Subscriber) -> bool {
        let is_far = |player| {
            self.view(player)
                .is_ok_and(|view| matches!(self.judge(view, slot), Reason::TooFar { .. }))
        };
        matches!(subscriber.kept, Kept::Current | Kept::Stale)
            && self.is_dormant(slot, subscriber.viewer)
            && self.viewers[subscriber.viewer].players().any(is_far)
    }

    pub(super) fn reconcile_touched(&mut self, viewer: u16, channels: &mut Channels) {
        let mut touched = std::mem::take(&mut self.viewers[viewer].touched);
        for slot in touched.drain(..) {
            if let Ok(at) = self.store[slot].find(viewer) {
                self.store[slot].subscribers[at].touched = false;
                self.reconcile(slot, at, channels);
            }
        }
        touched.append(&mut self.viewers[viewer].touched);
        self.viewers[viewer].touched = touched;
    }

    #[inline]
    pub(super) fn reconcile(&mut self, slot: Slot, at: usize, channels: &mut Channels) {
        let subscriber = self.store[slot].subscribers[at];
        let (viewer, goal) = (subscriber.viewer, self.goal(slot, &subscriber));
        let is_waking = matches!(subscriber.link, Link::None | Link::Queued | Link::Closing(_));
        if goal == Goal::Awake && is_waking && subscriber.kept != Kept::Nothing {
            // What changes from now on is owed, even if the actor sleeps again before its channel opens.
            self.store[slot].subscribers[at].kept = Kept::Due;
        }
        if self.is_held_for_calls(slot, &subscriber) {
            // Only the end waits. What it may see must be current before the calls go.
            if let Link::Live(index) | Link::Drowsy(index) = subscriber.link {
                self.refresh_sight(viewer, index);
            }
            // Calls in flight say when they have arrived, and those that wait for a channel do not.
            if self.viewers[viewer].waiting.contains_key(&self.root_of(slot)) {
                self.viewers[viewer].touch(slot, &mut self.store[slot].subscribers[at]);
            } else if subscriber.link == Link::None {
                self.viewers[viewer].parked.insert(slot);
            }
            return;
        }
        match (subscriber.link, goal) {
            (Link::Closing(_), _) => {}
            (Link::Live(index) | Link::Drowsy(index), Goal::Awake | Goal::Asleep) => {
                self.keep_open(slot, at, index, goal)
            }
            (Link::Live(index) | Link::Drowsy(index), Goal::Shelved) => {
                self.close(slot, at, index, CloseReason::Dormancy, channels)
            }
            (Link::Live(index) | Link::Drowsy(index), Goal::Gone(reason)) => {
                self.close(slot, at, index, reason, channels)
            }
            (Link::Queued, Goal::Awake | Goal::Asleep)
                if self.needs_channel(slot, &subscriber, goal) => {}
            (_, _) if self.needs_channel(slot, &subscriber, goal) => {
                self.queue_open(slot, at, goal)
            }
            (_, _) => self.park_or_unsubscribe(slot, at),
        }
    }

    pub(super) fn needs_channel(&self, slot: Slot, subscriber: &Subscriber, goal: Goal) -> bool {
        match (goal, subscriber.kept) {
            (Goal::Awake | Goal::Asleep | Goal::Gone(CloseReason::TearOff), Kept::Nothing) => {
                subscriber.seen_by != 0
            }
            (Goal::Awake, _) | (Goal::Asleep, Kept::Due) => true,
            (Goal::Asleep | Goal::Shelved, _) | (Goal::Gone(_), Kept::Nothing) => false,
            // A client drops its level actors itself when it travels.
            (Goal::Gone(reason), _) => {
                reason != CloseReason::LevelUnloaded || !self.store[slot].is_level_actor()
            }
        }
    }

    fn park_or_unsubscribe(&mut self, slot: Slot, at: usize) {
        let record = &mut self.store[slot];
        let is_placed =
            record.is_level_actor() && record.life != Life::Ended(CloseReason::LevelUnloaded);
        let subscriber = &mut record.subscribers[at];
        let viewer = &mut self.viewers[subscriber.viewer];
        subscriber.link = Link::None;
        // No subscription to a level actor would mean "as placed".
        if is_placed
            || (record.life == Life::Replicated
                && (subscriber.seen_by != 0 || subscriber.kept != Kept::Nothing))
        {
            viewer.parked.insert(slot);
        } else {
            if !viewer.parked.is_empty() {
                viewer.parked.remove(&slot);
            }
            record.subscribers.remove(at);
            self.store.release_if_done(slot);
        }
    }

    fn keep_open(&mut self, slot: Slot, at: usize, index: u16, goal: Goal) {
        let viewer = self.store[slot].subscribers[at].viewer;
        self.refresh_sight(viewer, index);
        let (subscriber, viewer) =
            (&mut self.store[slot].subscribers[at], &mut self.viewers[viewer]);
        if subscriber.kept == Kept::Due || (subscriber.kept == Kept::Stale && goal == Goal::Awake) {
            viewer.pending.insert(index);
            viewer.pending_contents.insert(index);
        }
        if goal == Goal::Awake {
            (subscriber.link, subscriber.kept) = (Link::Live(index), Kept::Nothing);
            viewer.drowsy.remove(index);
        } else {
            let kept = if subscriber.kept == Kept::Stale { Kept::Stale } else { Kept::Current };
            (subscriber.link, subscriber.kept) = (Link::Drowsy(index), kept);
            viewer.drowsy.insert(index);
        }
    }

    /// When what a connection may see changes, its channel forgets what the client had.
    fn refresh_sight(&mut self, viewer: u16, index: u16) {
        let Some(slot) = self.viewers[viewer].streams.slot(index) else { return };
        let (sight, viewer) = (self.sight(slot, viewer), &mut self.viewers[viewer]);
        let is_reattached = self.store[slot].extras().reattached_at > viewer.streams.floor(index);
        if viewer.streams.sight(index) != sight || is_reattached {
            viewer.streams.start_over(index, sight, self.frame);
            viewer.pending.insert(index);
            viewer.pending_contents.insert(index);
        }
    }

    /// Closes the dormant channels whose last state is acknowledged.
    pub(super) fn close_drowsy(&mut self, viewer: u16, channels: &mut Channels) {
        let state = &self.viewers[viewer];
        if state.drowsy.is_empty() {
            return;
        }
        for index in
            state.drowsy.iter().filter(|&index| state.is_settled(index)).collect::<Vec<_>>()
        {
            if let Some(slot) = self.viewers[viewer].streams.slot(index)
                && let Ok(at) = self.store[slot].find(viewer)
                && !self.viewers[viewer].waiting.contains_key(&self.root_of(slot))
            {
                self.close(slot, at, index, CloseReason::Dormancy, channels);
            }
        }
    }

    pub(super) fn close(
        &mut self,
        slot: Slot,
        at: usize,
        index: u16,
        reason: CloseReason,
        channels: &mut Channels,
    ) {
        let viewer = self.store[slot].subscribers[at].viewer;
        let mut close = begin_close(self.viewers[viewer].tally.on_closing(index));
        if reason == CloseReason::TearOff {
            self.refresh_sight(viewer, index);
            self.send_contents(viewer, index, channels);
            let sight = self.viewers[viewer].streams.sight(index);
            let entry = self.encoder.whole_entry(&self.store, self.frame, slot, sight);
            self.encoder.write_update(self.frame, entry);
            close.append(self.encoder.message.reader());
        }
        channels.close(index, reason, close.reader());
        let is_current = reason == CloseReason::Dormancy
            && self.viewers[viewer].is_settled(index)
            && self.viewers[viewer].streams.sight(index) == self.sight(slot, viewer)
            && self.viewers[viewer].streams.floor(index) >= self.store[slot].extras().reattached_at;
        let subscriber = &mut self.store[slot].subscribers[at];
        subscriber.kept = match subscriber.kept {
            _ if reason != CloseReason::Dormancy => Kept::Nothing,
            Kept::Nothing | Kept::Current if is_current => Kept::Current,
            Kept::Due => Kept::Due,
            _ => Kept::Stale,
        };
        if reason == CloseReason::TearOff {
            (subscriber.seen_by, subscriber.grace) = (0, None);
        }
        self.on_closing(slot, at, index, reason);
    }

    /// Nothing more is sent on the channel, other than resends.
    pub(super) fn on_closing(&mut self, slot: Slot, at: usize, index: u16, reason: CloseReason) {
        let subscriber = &mut self.store[slot].subscribers[at];
        subscriber.link = Link::Closing(index);
        let key = subscriber.viewer;
        self.viewers[key].silence(index);
        if reason == CloseReason::Relevancy {
            self.touch_ended(key, self.viewers[key].calls_in_flight.carried_by(index).collect());
        }
        self.trace(key, index, ChannelStep::Closing(reason));
    }

    #[inline]
    pub(super) fn trace(&mut self, viewer: u16, index: u16, step: ChannelStep) {
        if self.traces.is_some() {
            let trace = ChannelTrace { index, actor: self.actor_on(viewer, index), step };
            self.traces.get_or_insert_default().push((viewer, trace));
        }
    }
}

//! Sending the server's calls, and keeping an actor's end behind those that were made before it.

use super::ViewerFlush;
use crate::channel::{ChannelIndex, ChannelState};
use crate::codec::OutgoingCall;
use crate::delivery::viewer::SubscriptionKey;
use crate::delivery::viewer::goal::Goal;
use crate::delivery::viewer::in_flight::End;
use crate::delivery::viewer::subscriptions::SubscriptionState;
use crate::wire::CloseReason;
use crate::world::Slot;
use crate::world::hierarchy::root_of;

/// Why a call is not sent.
enum Obstacle {
    NoChannelYet,
    /// The viewer may no longer see the actor.
    OutOfView,
}

impl ViewerFlush<'_> {
    /// Sends this tick's unreliable calls at once if nothing is in their way. The others join those that wait.
    pub(super) fn admit_calls(&mut self, allowance: usize) {
        if self.viewer.calls.is_empty() {
            return;
        }
        let mut fresh = self.viewer.calls.take_fresh();
        for (root, call) in fresh.drain(..) {
            if !self.try_at_once(root, &call, allowance) {
                self.viewer.calls.push_waiting(root, call, self.out.frame.now);
            }
        }
        self.viewer.calls.reuse(fresh);
    }

    fn try_at_once(&mut self, root: Slot, call: &OutgoingCall, allowance: usize) -> bool {
        let (record, bits) = (&self.store[root], call.message.len());
        let is_free = !call.reliable
            && call.target == record.id
            && !self.viewer.calls.waits_for(root)
            && self.out.channels.has_turn_for_call(bits, allowance);
        let key = is_free.then(|| self.find(root)).flatten().filter(|&key| self.may_hear(key));
        let Some(SubscriptionState::Open(index)) =
            key.map(|key| self.viewer.subscriptions[key].state)
        else {
            return false;
        };
        self.out.channels.send_now(index, call.message.reader());
        self.out.encoder.count(record.class(), bits);
        true
    }

    /// Hands over the calls whose channels are ready, and has channels opened for the others.
    pub(super) fn send_calls(&mut self) {
        if self.viewer.calls.is_empty() {
            return;
        }
        let mut calls = std::mem::take(&mut self.viewer.calls);
        calls.offer(|call| match self.send_call(call) {
            Err(Obstacle::NoChannelYet) => false,
            sent => {
                self.viewer.calls_dropped += u64::from(sent.is_err());
                true
            }
        });
        self.viewer.calls = calls;
        self.review_listed();
    }

    fn send_call(&mut self, call: &OutgoingCall) -> Result<(), Obstacle> {
        let slot = self.store.find(call.target).ok_or(Obstacle::OutOfView)?;
        let root = root_of(self.store, slot);
        let index = self.channel_for_call(root)?;
        if slot != root {
            // A client drops calls on sub-objects that it lacks, so wait for this one's spawn to arrive.
            let own = self.channel_for_call(slot)?;
            if self.out.channels.state(own) != Some(ChannelState::Open) {
                return Err(Obstacle::NoChannelYet);
            }
        }
        let is_own = self.viewer.party.owns(&self.store[root]);
        self.out.channels.send_call(index, call.message.clone(), call.reliable, is_own);
        self.out.encoder.count(self.store[slot].class(), call.message.len());
        let ends = [
            (slot != root).then_some(End::SubObject(call.target)),
            self.store[root].is_level_actor().then_some(End::Map),
        ];
        for end in ends.into_iter().flatten().filter(|_| call.reliable) {
            self.viewer.calls_in_flight.on_sent(end, index, self.out.channels);
        }
        Ok(())
    }

    fn channel_for_call(&mut self, slot: Slot) -> Result<ChannelIndex, Obstacle> {
        let key = self.find(slot).filter(|&key| self.may_hear(key)).ok_or(Obstacle::OutOfView)?;
        let (viewer, record) = (&mut *self.viewer, &self.store[slot]);
        // While a map loads, only urgent actors open. Those of that map must not.
        let is_urgent = viewer.is_loading() && !record.is_placed();
        match viewer.subscriptions[key].state {
            SubscriptionState::Open(index) => return Ok(index),
            SubscriptionState::Closing(_) => {}
            SubscriptionState::Queued if !is_urgent => {}
            SubscriptionState::Idle | SubscriptionState::Queued => {
                viewer.to_open.push(record, key, is_urgent || viewer.party.owns(record));
                viewer.subscriptions[key].state = SubscriptionState::Queued;
            }
        }
        Err(Obstacle::NoChannelYet)
    }

    /// Whether calls may be waiting for an actor to have a channel.
    #[inline]
    pub(super) fn is_called(&self, key: SubscriptionKey) -> bool {
        let calls = &self.viewer.calls;
        !calls.is_empty()
            && calls.waits_for(root_of(self.store, self.viewer.subscriptions[key].slot))
            && self.may_hear(key)
    }

    fn may_hear(&self, key: SubscriptionKey) -> bool {
        let subscription = &self.viewer.subscriptions[key];
        let record = &self.store[subscription.slot];
        subscription.is_in_view()
            && (record.is_placed() == record.is_level_actor() || self.viewer.map.is_leaving(record))
            && !self.viewer.party.is_hidden(self.store, subscription.slot)
            && self.goal(key) != Goal::Gone(CloseReason::Relevancy)
    }

    /// Whether an actor's end has to wait for calls.
    #[inline]
    pub(super) fn is_held_for_calls(&self, key: SubscriptionKey) -> bool {
        let (viewer, slot) = (&*self.viewer, self.viewer.subscriptions[key].slot);
        !self.store[slot].is_replicated()
            && (viewer.calls.waits_for(root_of(self.store, slot))
                || viewer.calls_in_flight.holds_back(End::SubObject(self.store[slot].id)))
            && self.may_hear(key)
    }

    pub(super) fn hold_for_calls(&mut self, key: SubscriptionKey) {
        // Only the end waits. What the client may see must be current before the calls go.
        if let SubscriptionState::Open(index) = self.viewer.subscriptions[key].state {
            self.refresh_visibility(key, index);
        }
        // Calls in flight say when they have arrived, and those that wait for a channel do not.
        if self.viewer.calls.waits_for(root_of(self.store, self.viewer.subscriptions[key].slot)) {
            self.viewer.review(key);
        }
    }

    pub(super) fn retire_calls(&mut self) {
        if !self.viewer.calls_in_flight.is_empty() {
            let done = self.viewer.calls_in_flight.retire(self.out.channels);
            self.review_ended(done);
        }
    }

    /// Has the sub-objects whose ends these are looked at again, if they have ended.
    pub(super) fn review_ended(&mut self, ends: Vec<End>) {
        let store = self.store;
        for slot in ends.into_iter().filter_map(|end| store.find(end.sub_object()?)) {
            if let Some(key) = self.find(slot).filter(|_| !store[slot].is_replicated()) {
                self.viewer.review(key);
            }
        }
    }
}

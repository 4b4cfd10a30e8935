//! Opening channels, as fast as a connection's budget allows.

use super::ViewerFlush;
use crate::channel::ChannelIndex;
use crate::delivery::viewer::goal::Goal;
use crate::delivery::viewer::open_queue::sort_by_importance;
use crate::delivery::viewer::subscriptions::SubscriptionState;
use crate::delivery::viewer::{SubscriptionKey, Viewer};
use crate::wire::CloseReason;
use crate::world::hierarchy::root_of;
use crate::world::{ActorState, Slot};
use crate::{cache, limits};

impl ViewerFlush<'_> {
    pub(super) fn open_queued(&mut self, allowance: usize) {
        // Each entry gets one try, so that those put back wait for the next flush.
        for _ in 0..self.viewer.to_open.len() {
            let channels = &*self.out.channels;
            if channels.unsent().0 >= allowance
                || !channels.has_free_index()
                || !self.out.has_capacity(0)
            {
                break;
            }
            let Some(slot) = self.next_to_open(allowance) else { break };
            let (Some(key), record) = (self.find_queued(slot), &self.store[slot]) else { continue };
            // A shortcut for `churn`: nothing that `try_open` asks can hold back an ordinary actor that is in view.
            let is_plain =
                record.is_ordinary() && record.is_replicated() && record.contents.is_none();
            if is_plain && self.viewer.subscriptions[key].seen_by != 0 {
                self.open(key);
            } else {
                self.try_open(key);
            }
        }
        if !self.viewer.to_open.is_empty() {
            let mut queue = std::mem::take(&mut self.viewer.to_open);
            queue.sweep(|slot| self.find_queued(slot).is_some());
            self.viewer.to_open = queue;
        }
    }

    #[inline]
    fn find_queued(&self, slot: Slot) -> Option<SubscriptionKey> {
        self.find(slot)
            .filter(|&key| self.viewer.subscriptions[key].state == SubscriptionState::Queued)
    }

    #[inline]
    fn next_to_open(&mut self, allowance: usize) -> Option<Slot> {
        let (Viewer { id, to_open, is_loading, party, channels, .. }, frame) =
            (&mut *self.viewer, self.out.frame);
        if let urgent @ Some(_) = to_open.pop_urgent() {
            return urgent;
        }
        if *is_loading {
            return None;
        }
        to_open.pop(|batch| {
            // The order matters only if some will have to wait.
            if batch.len() * (channels.most_entry_bits() / 8 + 64) > allowance {
                let player = party.players().find_map(|player| frame.players.get(player));
                sort_by_importance(batch, frame.store, player.map_or([0.0; 3], |it| it.position));
            }
            cache::warm(batch.iter().map(|&slot| frame.subscribers.find(slot, *id).is_some()));
        })
    }

    fn try_open(&mut self, key: SubscriptionKey) {
        let (goal, subscription) = (self.goal(key), &self.viewer.subscriptions[key]);
        let (slot, record) = (subscription.slot, &self.store[subscription.slot]);
        let must_wait = (self.viewer.is_loading && record.is_level_actor())
            || self.is_held_for_calls(key)
            || self.awaits_torn_off_parent(slot)
            || record
                .contents
                .as_ref()
                .is_some_and(|contents| !self.out.has_capacity(contents.bits()));
        match goal {
            _ if must_wait => self.viewer.to_open.push(slot, false),
            _ if !goal.needs_channel(record, subscription) => self.reconcile(key),
            Goal::Gone(reason) if reason != CloseReason::TearOff => {
                if let Some(index) =
                    self.viewer.channels.remove_copy(&mut self.out, record.id, key, reason)
                {
                    self.on_closing(key, index, reason, None);
                }
            }
            _ => {
                self.open(key);
                if goal != Goal::Awake {
                    self.reconcile(key);
                }
            }
        }
    }

    /// Whether a sub-object would spawn and be torn off before the client has its actor, and so never show.
    #[inline]
    fn awaits_torn_off_parent(&self, slot: Slot) -> bool {
        let root = root_of(self.store, slot);
        let state = || Some(self.viewer.subscriptions[self.find(root)?].state);
        root != slot
            && matches!(
                self.store[root].state,
                ActorState::TornOff | ActorState::Ended(CloseReason::TearOff)
            )
            && matches!(state(), Some(SubscriptionState::Queued | SubscriptionState::Closing(_)))
    }

    /// Opens a channel and writes the spawn, unless every index is taken.
    pub(super) fn open(&mut self, key: SubscriptionKey) -> Option<ChannelIndex> {
        let Viewer { subscriptions, channels, party, .. } = self.viewer;
        let subscription = &mut subscriptions[key];
        let (slot, is_first_copy) =
            (subscription.slot, subscription.copy.is_none() || subscription.is_as_placed);
        let index = channels.open(
            &mut self.out,
            slot,
            key,
            party.visibility(self.store, slot),
            is_first_copy,
        )?;
        (subscription.state, subscription.copy) = (SubscriptionState::Open(index), None);
        subscription.is_as_placed = false;
        Some(index)
    }

    /// The warning for the first time that actors wait for an index.
    pub(super) fn lack_of_channels(&mut self) -> Option<String> {
        let is_lacking = !self.viewer.to_open.is_empty() && !self.out.channels.has_free_index();
        (is_lacking && !std::mem::replace(&mut self.viewer.has_run_out, true)).then(|| {
            format!(
                "all {} channels of {:?} are taken, so further actors and their calls wait; \
                 make fewer actors relevant, or some dormant",
                limits::CHANNELS,
                Vec::from_iter(self.viewer.party.players()),
            )
        })
    }
}

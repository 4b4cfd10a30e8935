//! Opening channels, as their turns come.

use super::ViewerFlush;
use crate::channel::{ChannelIndex, Reliability};
use crate::delivery::outlook::Outlook;
use crate::delivery::viewer::goal::Goal;
use crate::delivery::viewer::open_queue::{Entry, SpawnSize};
use crate::delivery::viewer::subscriptions::SubscriptionState;
use crate::delivery::viewer::{SubscriptionKey, Viewer};
use crate::wire::CloseReason;
use crate::world::hierarchy::root_of;
use crate::world::{ActorState, Slot};
use crate::{cache, limits};

impl ViewerFlush<'_> {
    /// Opens queued actors of one size, until what goes at once has taken `bytes`. A large spawn only
    /// joins the channels' messages, of which `allowance` could go in this flush.
    pub(super) fn open_queued(&mut self, size: SpawnSize, bytes: usize, allowance: usize) {
        if self.viewer.to_open.of(size).len() == 0 {
            return;
        }
        self.start_batch(size, bytes);
        let enough = self.out.channels.encoded_bytes() + bytes;
        // Those that are put back are newcomers again, and wait for the next flush.
        while let Some(((slot, key), is_urgent)) = self.viewer.to_open.of(size).peek() {
            let (record, channels) = (&self.store[slot], &*self.out.channels);
            let key = self.viewer.subscriptions.is_queued(slot, key).then_some(key);
            let bits = if size == SpawnSize::Large { record.content_bits() } else { 0 };
            let has_turn = channels.encoded_bytes() < enough
                && (is_urgent || !self.viewer.is_loading())
                && channels.has_free_index()
                && channels.has_turn_for(
                    Reliability::Opening,
                    bits,
                    if is_urgent { usize::MAX } else { allowance },
                );
            if key.is_some() && !has_turn {
                break;
            }
            self.viewer.to_open.of(size).advance();
            let Some(key) = key else { continue };
            // A shortcut for mass spawns: nothing that `try_open` asks can hold back an ordinary actor that is in view.
            let is_plain = record.is_ordinary()
                && record.is_replicated()
                && record.contents.is_none()
                && !record.may_have_slept();
            if is_plain && self.viewer.subscriptions[key].seen_by != 0 {
                self.open(key);
            } else {
                self.try_open(key, size);
            }
        }
    }

    fn start_batch(&mut self, size: SpawnSize, bytes: usize) {
        if self.viewer.is_loading() {
            return;
        }
        let (Viewer { to_open, subscriptions, party, channels, .. }, frame) =
            (&mut *self.viewer, self.out.frame);
        to_open.of(size).start_batch(|batch| {
            // The order matters only if some will have to wait.
            let has_contents = |&(slot, _): &Entry| frame.store[slot].contents.is_some();
            if batch.len() * (channels.most_entry_bits() / 8 + 64) > bytes
                || (batch.len() * limits::PACKET_BYTES > bytes || size == SpawnSize::Large)
                    && batch.iter().any(has_contents)
            {
                let outlook = Outlook::new(frame, party);
                batch.sort_by_cached_key(|&(slot, _)| outlook.rank(slot));
            }
            cache::warm(batch.iter().map(|&(_, key)| subscriptions.get(key).is_some()));
        });
    }

    pub(super) fn sweep_queues(&mut self) {
        let Viewer { to_open, subscriptions, .. } = self.viewer;
        to_open.sweep(|(slot, key)| subscriptions.is_queued(slot, key));
    }

    fn try_open(&mut self, key: SubscriptionKey, size: SpawnSize) {
        let (goal, subscription) = (self.goal(key), &self.viewer.subscriptions[key]);
        let (slot, record, is_called) =
            (subscription.slot, &self.store[subscription.slot], self.is_called(key));
        let must_wait = (self.viewer.is_loading() && record.is_placed())
            || (!is_called && (self.is_held_for_calls(key) || self.awaits_torn_off_parent(slot)));
        match goal {
            _ if must_wait => self.viewer.to_open.push(record, key, false),
            _ if !is_called && !goal.needs_channel(record, subscription) => self.reconcile(key),
            Goal::Gone(reason) if !is_called && reason != CloseReason::TearOff => {
                if let Some(index) =
                    self.viewer.channels.remove_copy(&mut self.out, record.id, key, reason)
                {
                    self.on_closing(key, index, reason, None);
                }
            }
            // It has grown since it was queued.
            _ if size == SpawnSize::Small && SpawnSize::of(record) == SpawnSize::Large => {
                self.viewer.to_open.push(record, key, self.viewer.party.owns(record))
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
    fn open(&mut self, key: SubscriptionKey) -> Option<ChannelIndex> {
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
        let is_lacking = self.viewer.to_open.len() > 0 && !self.out.channels.has_free_index();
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

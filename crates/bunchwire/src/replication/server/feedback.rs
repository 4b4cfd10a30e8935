//! What acknowledgements and losses tell the server about each channel.

use super::World;
use super::contents::Held;
use super::record::Link;
use super::viewer::Viewer;
use crate::channel::{Channels, DropReason};
use crate::replication::ChannelStep;

impl Viewer {
    /// Moves baselines on, and marks again what was lost. This waits for the flush, which is about to
    /// use the same streams, and may be on another thread.
    pub(super) fn apply_verdicts(&mut self) {
        for sent in self.sent.drain(..std::mem::take(&mut self.judged)) {
            for indices in self.sent_indices.drain(..sent.count) {
                for index in indices.iter() {
                    let stream = &mut self.streams[usize::from(index)];
                    if sent.delivered && sent.frame >= stream.floor {
                        stream.baseline = sent.frame;
                    } else if !sent.delivered && stream.last_sent == sent.frame {
                        // Had a later packet carried the channel, it would have carried these changes too.
                        self.pending.insert(index);
                    }
                }
            }
        }
    }
}

impl World {
    pub(crate) fn on_verdict(&mut self, viewer: u16, packet: u64, delivered: bool) {
        let viewer = &mut self.viewers[viewer];
        if let Some(sent) = viewer.sent.get_mut(viewer.judged).filter(|sent| sent.packet == packet)
        {
            sent.delivered = delivered;
            viewer.judged += 1;
        }
    }

    pub(crate) fn on_acknowledged(&mut self, viewer: u16, index: u16) {
        let state = &mut self.viewers[viewer];
        let Some((stream, slot)) =
            state.streams.get(usize::from(index)).and_then(|stream| Some((stream, stream.slot?)))
        else {
            return;
        };
        state.opening.remove(index);
        state.exported[usize::from(self.store[slot].class)] = true;
        // The pre-open history: updates since the spawn may have been acknowledged and yet dropped.
        let has_history = stream.last_sent != stream.baseline;
        self.trace(viewer, index, ChannelStep::Acknowledged);
        if has_history {
            self.viewers[viewer].pending.insert(index);
            self.trace(viewer, index, ChannelStep::HistoryResent);
        }
    }

    pub(crate) fn on_receipt(&mut self, viewer: u16, index: u16) {
        self.viewers[viewer].contents_in_flight.remove(index);
    }

    pub(crate) fn on_freed(&mut self, viewer: u16, index: u16) {
        let viewer = &mut self.viewers[viewer];
        viewer.freed.extend((usize::from(index) < viewer.streams.len()).then_some(index));
    }

    /// Lets go of the freed channels' actors, just before the flush uses the same indices again.
    pub(super) fn pool_freed(&mut self, viewer: u16, channels: &Channels) {
        let mut freed = std::mem::take(&mut self.viewers[viewer].freed);
        channels.warm(freed.iter().copied());
        self.viewers[viewer].warm(freed.iter().copied());
        freed.drain(..).for_each(|index| self.pool(viewer, index));
        self.viewers[viewer].freed = freed;
    }

    fn pool(&mut self, viewer: u16, index: u16) {
        if self.viewers[viewer].streams[usize::from(index)].slot.is_none() {
            return;
        }
        self.trace(viewer, index, ChannelStep::Pooled);
        let state = &mut self.viewers[viewer];
        if let Some(held) = state.held.get_mut(usize::from(index)) {
            *held = Held::default();
        }
        let Some(slot) = state.streams[usize::from(index)].slot.take() else { return };
        let Some(subscriber) = self.store[slot].subscriber(viewer) else {
            return self.on_detached_channel_gone(slot);
        };
        // Only now may the actor have another channel, so a new open cannot overtake the close.
        subscriber.link = Link::None;
        state.touch(slot, subscriber);
    }

    pub(crate) fn on_dropped(&mut self, viewer: u16, index: u16, reason: DropReason) {
        self.calls_dropped +=
            u64::from(reason == DropReason::Closing && self.actor_on(viewer, index).is_some());
        self.trace(viewer, index, ChannelStep::Dropped(reason));
    }
}

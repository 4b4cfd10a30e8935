//! The short way out for an ordinary actor that is destroyed: one pass over its subscribers, where
//! reconciling would come back to it twice for each connection.

use super::World;
use super::record::{Life, Link};
use super::store::Slot;
use crate::channel::Channels;
use crate::replication::ChannelStep;
use crate::replication::message::begin_close;
use crate::wire::CloseReason;

impl World {
    /// Turns the subscriptions that only need a close into a count on the record. The others stay.
    #[inline]
    pub(super) fn detach_subscribers(&mut self, slot: Slot) {
        let record = &mut self.store[slot];
        if record.life != Life::Ended(CloseReason::Destroyed)
            || record.extras.is_some()
            || record.is_level_actor()
        {
            return;
        }
        record.subscribers.retain(|subscriber| {
            let viewer = &mut self.viewers[subscriber.viewer];
            let (Link::Live(index), true) = (subscriber.link, viewer.waiting.is_empty()) else {
                return true;
            };
            viewer.detached.push(index);
            record.detached_channels += 1;
            false
        });
    }

    pub(super) fn close_detached(&mut self, viewer: u16, channels: &mut Channels) {
        let mut detached = std::mem::take(&mut self.viewers[viewer].detached);
        channels.warm(detached.iter().copied());
        for index in detached.drain(..) {
            let close = begin_close(self.viewers[viewer].tally.on_closing(index));
            channels.close(index, CloseReason::Destroyed, close.reader());
            self.viewers[viewer].silence(index);
            self.trace(viewer, index, ChannelStep::Closing(CloseReason::Destroyed));
        }
        self.viewers[viewer].detached = detached;
    }

    /// A channel of this actor that had no subscription is gone.
    #[inline]
    pub(super) fn on_detached_channel_gone(&mut self, slot: Slot) {
        self.store[slot].detached_channels -= 1;
        self.store.release_if_done(slot);
    }
}

//! Sending the changes of text, bytes, lists and maps, one at a time on each channel.

use super::World;
use super::contents::Held;
use super::opening::has_capacity;
use crate::channel::{Channels, Delivery};
use crate::replication::message::Tag;

impl World {
    /// Sends changed contents on the channels whose last change has arrived, in turns.
    pub(super) fn send_pending_contents(
        &mut self,
        viewer: u16,
        channels: &mut Channels,
        allowance: usize,
    ) {
        let state = &self.viewers[viewer];
        if state.pending_contents.is_empty() {
            return;
        }
        let mut ready = std::mem::take(&mut self.encoder.indices);
        ready.extend(
            state
                .pending_contents
                .iter()
                .filter(|&index| !state.contents_in_flight.contains(index)),
        );
        let resume = ready.partition_point(|&index| index <= state.last_contents);
        ready.rotate_left(resume);
        // Opens may have used the whole allowance, and must not starve changes.
        let enough = (channels.unsent().0 + allowance / 4).clamp(allowance, 2 * allowance);
        for index in ready.drain(..) {
            let slot = self.viewers[viewer].streams.slot(index);
            let bits = slot
                .and_then(|slot| self.store[slot].contents.as_ref())
                .map_or(0, |contents| contents.bits());
            if channels.unsent().0 < enough && has_capacity(channels, bits) {
                self.send_contents(viewer, index, channels);
            }
        }
        self.encoder.indices = ready;
    }

    pub(super) fn send_contents(&mut self, viewer: u16, index: u16, channels: &mut Channels) {
        let state = &mut self.viewers[viewer];
        state.pending_contents.remove(index);
        let visible = state.streams.sight(index).visible;
        let Some((slot, contents)) = state
            .streams
            .slot(index)
            .and_then(|slot| Some((slot, self.store[slot].contents.as_ref()?)))
        else {
            return;
        };
        let (held, out) = (&mut state.held[usize::from(index)], &mut self.encoder.message);
        Tag::Contents.begin(out);
        if contents.write(self.store.class(slot), self.store.layout(slot), visible, held, out) {
            channels.send(index, Delivery::Receipt, out.reader());
            self.encoder.bits_by_class[usize::from(self.store[slot].class)] += out.len() as u64;
            state.contents_in_flight.insert(index);
            state.last_contents = index;
        }
        *held = Held::new(contents, visible);
    }
}

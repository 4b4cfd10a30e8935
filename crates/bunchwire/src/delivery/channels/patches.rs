//! Sending the changes of text, bytes, lists and maps, one at a time on each channel.

use super::{Bindings, Output};
use crate::channel::{ChannelIndex, ChannelSet, Reliability};
use crate::codec::{KnownContents, write};

#[derive(Default)]
pub(super) struct Patches {
    pub pending: ChannelSet,
    /// A change is on its way, and the next one waits for it.
    in_flight: ChannelSet,
    /// By channel, and only as long as needed, since many classes have no contents.
    known: Vec<KnownContents>,
    /// The channel that sent last. The next turn goes to those after it.
    last: ChannelIndex,
}

impl Patches {
    pub fn set_known(&mut self, index: ChannelIndex, known: KnownContents) {
        let at = usize::from(index);
        self.known.resize_with(self.known.len().max(at + 1), KnownContents::default);
        self.known[at] = known;
    }

    #[inline]
    pub fn forget(&mut self, index: ChannelIndex) {
        // An abandoned change has no receipt.
        self.in_flight.remove(index);
        if let Some(known) = self.known.get_mut(usize::from(index)) {
            *known = KnownContents::default();
        }
    }

    pub fn on_receipt(&mut self, index: ChannelIndex) {
        self.in_flight.remove(index);
    }

    /// Sends on the channels whose last change has arrived, in turns.
    pub fn send_pending(&mut self, out: &mut Output<'_>, bindings: &Bindings, allowance: usize) {
        if self.pending.is_empty() {
            return;
        }
        let mut ready = std::mem::take(&mut out.encoder.indices);
        ready.extend(self.pending.iter().filter(|&index| !self.in_flight.contains(index)));
        let resume = ready.partition_point(|&index| index <= self.last);
        ready.rotate_left(resume);
        for index in ready.drain(..) {
            let bits = out.frame.store[bindings.slot(index)].content_bits();
            if out.channels.has_turn_for(Reliability::Receipt, bits, allowance) {
                self.send(out, bindings, index);
            }
        }
        out.encoder.indices = ready;
    }

    pub fn send(&mut self, out: &mut Output<'_>, bindings: &Bindings, index: ChannelIndex) {
        self.pending.remove(index);
        let (store, slot) = (out.frame.store, bindings.slot(index));
        let Some(contents) = &store[slot].contents else { return };
        let visible = bindings.visibility(index).properties;
        let (known, message) = (&mut self.known[usize::from(index)], &mut out.encoder.message);
        message.clear();
        write::contents(message);
        if contents.write(store.class(slot), store.layout(slot), visible, known, message) {
            out.channels.send(index, Reliability::Receipt, message.reader());
            out.encoder.count(store[slot].class(), out.encoder.message.len());
            self.in_flight.insert(index);
            self.last = index;
        }
        *known = KnownContents::new(contents, visible);
    }
}

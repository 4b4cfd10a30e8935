//! Making a bunch: its place in its channel's order, and its header.

use super::bunches::{Label, Lost};
use super::life::{Channel, Purpose};
use super::queue::{Queue, Start};
use super::{ChannelIndex, ChannelKinds};
use crate::wire::{BitReader, BunchHeader, WireLayout};

pub(super) struct Framer<'a> {
    pub table: &'a mut [Channel],
    pub kinds: &'a ChannelKinds,
    pub layout: WireLayout,
    pub queue: &'a mut Queue,
}

impl Framer<'_> {
    #[inline]
    pub fn channel(&mut self, index: ChannelIndex) -> &mut Channel {
        &mut self.table[usize::from(index)]
    }

    /// Encodes a bunch with these flags, and returns its bytes. A reliable one needs room in the window.
    #[inline(always)]
    pub fn push(
        &mut self,
        start: Start,
        flags: BunchHeader,
        purpose: Purpose,
        payload: BitReader<'_>,
    ) -> usize {
        let index = ChannelIndex(flags.channel as u16);
        let channel = &mut self.table[usize::from(index)];
        let sequence = (purpose != Purpose::Unreliable).then(|| channel.next_sequence());
        let (number, if_lost) = (sequence.unwrap_or(0), Lost::line_of(&flags, purpose));
        let label = Label { index, sequence: number, purpose, if_lost, packet: 0, bits: 0 };
        let (layout, name) = (self.layout, self.kinds.wire_name(channel.kind));
        self.queue.push(
            start,
            label,
            #[inline(always)]
            |out| {
                BunchHeader { sequence, ..flags }.write(layout, name, payload.len(), out);
                out.append(payload);
            },
        )
    }
}

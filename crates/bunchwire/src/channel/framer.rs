//! Making a bunch: its place in its channel's order, and its header.

use super::bunches::{Framing, Label, Lost};
use super::life::{Channel, Purpose};
use super::queue::{Queue, Start};
use super::{ChannelIndex, ChannelKind, ChannelKinds};
use crate::wire::{BitReader, BunchHeader, Side, WireLayout};

pub(super) struct Framer<'a> {
    pub table: &'a mut [Channel],
    pub kinds: &'a ChannelKinds,
    pub layout: WireLayout,
    pub side: Side,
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
        let sequence = purpose.is_reliable().then(|| channel.next_sequence());
        let (number, if_lost) = (sequence.unwrap_or(0), Lost::line_of(&flags, purpose));
        let label = Label {
            index,
            sequence: number,
            purpose,
            if_lost,
            packet: 0,
            bits: 0,
            framing: Framing::Full,
        };
        let (header, kind) = (BunchHeader { sequence, ..flags }, channel.kind);
        // A client's packet seldom has enough to pay for a train's own header.
        let is_car = self.side == Side::Server && kind == ChannelKind::ACTOR && header.fits_train();
        self.queue.push(
            start,
            label,
            #[inline(always)]
            |before, out| {
                let framing = if is_car {
                    Framing::Car(header.write_car(before, payload.len(), out))
                } else {
                    header.write(self.layout, self.kinds.wire_name(kind), payload.len(), out);
                    Framing::Full
                };
                out.append(payload);
                framing
            },
        )
    }
}

//! One direction of one channel: reliable order, and fragments.
//!
//! A connection's own receiver may insist on every bunch. This one goes on without what a capture lacks.

use bunchwire::internals::guards::RELIABLE_WINDOW;
use bunchwire::internals::wire::{BitReader, BunchHeader};
use bunchwire::internals::{Carrier, Piece, Reassembler, sequence_lead};
use bunchwire::limits::CONTENT_BYTES;

const MESSAGE_BITS: usize = 8 * 2 * CONTENT_BYTES;

/// Where a reliable bunch stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    Repeated,
    Next,
    Early,
}

#[derive(Default)]
pub(super) struct Stream {
    /// The last reliable bunch that was passed on.
    last: Option<u16>,
    /// The packet that brought it.
    last_packet: u64,
    waiting: Reassembler,
}

impl Stream {
    /// `origin` is the number before the first bunch's, if that is known.
    pub fn new(origin: Option<u16>) -> Self {
        Self { last: origin, ..Self::default() }
    }

    pub fn footprint(&self) -> usize {
        self.waiting.cost() + self.waiting.held() * size_of::<Piece>()
    }

    pub fn is_holding(&self) -> bool {
        self.waiting.held() > 0
    }

    /// How far a bunch is ahead of the last, and its whole number.
    fn place(&self, sequence: u16) -> (i32, u16) {
        let Some(last) = self.last else { return (1, sequence) };
        let lead = sequence_lead(last, sequence);
        (lead, last.wrapping_add(lead as u16))
    }

    pub fn order(&self, sequence: u16) -> Order {
        match self.place(sequence) {
            (lead, number) if lead <= 0 || self.waiting.holds(number) => Order::Repeated,
            (1, _) => Order::Next,
            _ => Order::Early,
        }
    }

    /// Takes note that the next bunch was passed on.
    pub fn advance(&mut self, sequence: u16, packet: u64) {
        (self.last, self.last_packet) = (Some(self.place(sequence).1), packet);
    }

    pub fn hold(
        &mut self,
        sequence: u16,
        header: BunchHeader,
        payload: BitReader<'_>,
        packet: u64,
    ) {
        self.waiting.hold(self.place(sequence).1, header, payload, packet);
    }

    /// The held bunch whose turn it is. What is missing before it is given up if it may have been in
    /// the packet `last_hole`, or if no sender would have gone on so long without it.
    pub fn release(&mut self, last_hole: u64, discarded: &mut u64) -> Option<Piece> {
        let (last, is_hopeless) =
            (self.last?, last_hole > self.last_packet || self.waiting.held() > RELIABLE_WINDOW);
        let first = self.waiting.first_after(last)?;
        if first != last.wrapping_add(1) {
            *discarded += is_hopeless.then(|| self.abandon(true))?;
        }
        let piece = self.waiting.release(first)?;
        (self.last, self.last_packet) = (Some(first), piece.packet);
        Some(piece)
    }

    /// Adds a fragment, and returns its message if that is now whole.
    pub fn join(
        &mut self,
        header: BunchHeader,
        payload: BitReader<'_>,
        carrier: Carrier,
        discarded: &mut u64,
    ) -> Option<Piece> {
        let joined = self.waiting.join(header, payload, carrier, MESSAGE_BITS);
        *discarded += joined.loss.map_or(0, |(_, bits)| bits as u64);
        joined.whole
    }

    /// Forgets the message that is being joined, and returns its bits.
    pub fn abandon(&mut self, reliable: bool) -> u64 {
        self.waiting.abandon(reliable).map_or(0, |message| message.bits.len() as u64)
    }

    /// The bits that it holds and has not passed on.
    pub fn unfinished_bits(&self) -> u64 {
        self.waiting.bits() as u64
    }
}

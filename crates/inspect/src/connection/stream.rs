//! One direction of one channel: reliable order, and fragments.
//!
//! A connection's own receiver may insist on every bunch. This one goes on without what a capture lacks.

use std::collections::BTreeMap;

use bunchwire::internals::guards::RELIABLE_WINDOW;
use bunchwire::internals::wire::{BitReader, BitWriter, BunchHeader, expand};
use bunchwire::limits::CONTENT_BYTES;

/// Added to the first sequence number, so that none before it is negative.
const ORIGIN: u64 = 1 << 32;
const MESSAGE_BITS: usize = 8 * 2 * CONTENT_BYTES;

/// A bunch that has to wait, or a message that is being joined.
pub(super) struct Piece {
    pub header: BunchHeader,
    pub bits: BitWriter,
    pub packet: u64,
}

impl Piece {
    pub fn new(header: BunchHeader, payload: BitReader<'_>, packet: u64) -> Self {
        let mut bits = BitWriter::new();
        bits.append(payload);
        Self { header, bits, packet }
    }

    fn footprint(&self) -> usize {
        2 * size_of::<Self>() + self.bits.len() / 8
    }
}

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
    last: Option<u64>,
    /// The packet that brought it.
    last_packet: u64,
    held: BTreeMap<u64, Piece>,
    held_footprint: usize,
    /// By reliability, since an unreliable message can overtake a reliable one.
    joining: [Option<Box<Piece>>; 2],
}

impl Stream {
    /// `origin` is the number before the first bunch's, if that is known.
    pub fn new(origin: Option<u16>) -> Self {
        Self { last: origin.map(|origin| ORIGIN + u64::from(origin)), ..Self::default() }
    }

    pub fn footprint(&self) -> usize {
        self.held_footprint + self.joining.iter().flatten().map(|it| it.footprint()).sum::<usize>()
    }

    pub fn is_holding(&self) -> bool {
        !self.held.is_empty()
    }

    fn expand(&self, sequence: u16) -> u64 {
        let near = self.last.unwrap_or(ORIGIN + u64::from(sequence));
        expand(sequence.into(), BunchHeader::SEQUENCE_BITS, near)
    }

    pub fn order(&self, sequence: u16) -> Order {
        let number = self.expand(sequence);
        match self.last {
            Some(last) if number <= last || self.held.contains_key(&number) => Order::Repeated,
            Some(last) if number > last + 1 => Order::Early,
            _ => Order::Next,
        }
    }

    /// Takes note that the next bunch was passed on.
    pub fn advance(&mut self, sequence: u16, packet: u64) {
        (self.last, self.last_packet) = (Some(self.expand(sequence)), packet);
    }

    pub fn hold(&mut self, sequence: u16, piece: Piece) {
        self.held_footprint += piece.footprint();
        self.held.insert(self.expand(sequence), piece);
    }

    /// The held bunch whose turn it is. What is missing before it is given up if it may have been in
    /// the packet `last_hole`, or if no sender would have gone on so long without it.
    pub fn release(&mut self, last_hole: u64, discarded: &mut u64) -> Option<Piece> {
        let is_hopeless = last_hole > self.last_packet || self.held.len() > RELIABLE_WINDOW;
        let first = self.held.first_entry()?;
        let is_next = self.last.is_some_and(|last| *first.key() == last + 1);
        let (number, piece) = (is_next || is_hopeless).then(|| first.remove_entry())?;
        if !is_next {
            self.discard_joining(true, discarded);
        }
        self.held_footprint -= piece.footprint();
        (self.last, self.last_packet) = (Some(number), piece.packet);
        Some(piece)
    }

    /// Adds a fragment, and returns its message if that is now whole.
    pub fn join(
        &mut self,
        header: BunchHeader,
        payload: BitReader<'_>,
        packet: u64,
        discarded: &mut u64,
    ) -> Option<Piece> {
        let (fragment, is_reliable) = (header.fragment?, header.is_reliable());
        let slot = usize::from(is_reliable);
        let fits = |message: &Piece| {
            (is_reliable || packet <= message.packet + 1) && message.bits.len() < MESSAGE_BITS
        };
        if fragment.first || !self.joining[slot].as_deref().is_some_and(fits) {
            self.discard_joining(is_reliable, discarded);
        }
        if fragment.first {
            self.joining[slot] = Some(Box::new(Piece::new(header, BitReader::default(), packet)));
        }
        let Some(message) = &mut self.joining[slot] else {
            *discarded += payload.len() as u64;
            return None;
        };
        message.bits.append(payload);
        message.packet = packet;
        message.header.close = header.close;
        message.header.required_guids |= header.required_guids;
        self.joining[slot].take_if(|_| fragment.last).map(|message| *message)
    }

    fn discard_joining(&mut self, is_reliable: bool, discarded: &mut u64) {
        let message = self.joining[usize::from(is_reliable)].take();
        *discarded += message.map_or(0, |message| message.bits.len() as u64);
    }

    /// The bits that it holds and has not passed on.
    pub fn unfinished_bits(&self) -> u64 {
        let pieces = self.held.values().chain(self.joining.iter().flatten().map(|it| &**it));
        pieces.map(|piece| piece.bits.len() as u64).sum()
    }
}

//! Putting one direction of one channel back together: reliable order, and fragments.
//!
//! It only says what fits and what is lost. A connection ends at a loss that no honest peer causes,
//! and the inspector goes on without what its capture lacks.

use std::collections::BTreeMap;

use crate::wire::{BitReader, BitWriter, BunchHeader, expand};

/// A bunch that has to wait, or a message that is being joined.
pub struct Piece {
    /// Of a message, the open and the sequence are its first fragment's, and the close its last's.
    pub header: BunchHeader,
    /// Its payload.
    pub bits: BitWriter,
    /// The packet that brought it, or its latest fragment.
    pub packet: u64,
}

impl Piece {
    /// What it counts against a cap. An empty one is not free.
    fn cost(&self) -> usize {
        self.bits.len() / 8 + 64
    }
}

/// The packet that brings a fragment.
#[derive(Clone, Copy, Debug)]
pub struct Carrier {
    /// Its number.
    pub number: u64,
    /// No packet from this one on is missing.
    pub unbroken_since: u64,
}

/// Why fragments will never make a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Break {
    /// Another message began before theirs had ended.
    Interrupted,
    /// One before them is missing.
    Gap,
    /// Their message is too large.
    TooLarge,
}

/// What a fragment has led to.
#[derive(Default)]
pub struct Joined {
    /// The message that it completes.
    pub whole: Option<Piece>,
    /// Why it, or what came before it, is given up on, and how many bits that is.
    pub loss: Option<(Break, usize)>,
}

/// How far a reliable bunch with these `low` sequence bits is ahead of the `last` that was passed on.
#[inline]
pub fn sequence_lead(last: u16, low: u16) -> i32 {
    let last = u64::from(last) + (1 << 16);
    expand(low.into(), BunchHeader::SEQUENCE_BITS, last) as i32 - last as i32
}

/// What has arrived and cannot be passed on yet.
#[derive(Default)]
pub struct Reassembler {
    /// Reliable bunches ahead of a gap, by sequence number.
    held: BTreeMap<u16, Piece>,
    /// By reliability, since an unreliable message can overtake a reliable one.
    joining: [Option<Box<Piece>>; 2],
    cost: usize,
}

impl Reassembler {
    /// Roughly the bytes that it holds, and zero only if there is nothing.
    pub fn cost(&self) -> usize {
        self.cost
    }

    /// The bits of all that it holds.
    pub fn bits(&self) -> usize {
        let pieces = self.held.values().chain(self.joining.iter().flatten().map(Box::as_ref));
        pieces.map(|piece| piece.bits.len()).sum()
    }

    /// How many bunches wait for an earlier one.
    pub fn held(&self) -> usize {
        self.held.len()
    }

    /// Whether this is one of them.
    pub fn holds(&self, sequence: u16) -> bool {
        self.held.contains_key(&sequence)
    }

    /// Keeps a bunch that is early, unless it has that already.
    pub fn hold(
        &mut self,
        sequence: u16,
        header: BunchHeader,
        payload: BitReader<'_>,
        packet: u64,
    ) {
        self.held.entry(sequence).or_insert_with(|| {
            let piece = Piece { header, bits: payload.into(), packet };
            self.cost += piece.cost();
            piece
        });
    }

    /// Gives it back.
    pub fn release(&mut self, sequence: u16) -> Option<Piece> {
        self.held.remove(&sequence).inspect(|piece| self.cost -= piece.cost())
    }

    /// The first held sequence number after `last`.
    pub fn first_after(&self, last: u16) -> Option<u16> {
        self.held.range(last..).chain(&self.held).map(|(&sequence, _)| sequence).next()
    }

    /// Adds a fragment to its message, which may have `most_bits`.
    pub fn join(
        &mut self,
        header: BunchHeader,
        payload: BitReader<'_>,
        Carrier { number: packet, unbroken_since }: Carrier,
        most_bits: usize,
    ) -> Joined {
        let (first, last) = header.fragment.map_or((true, true), |it| (it.first, it.last));
        let reliable = header.is_reliable();
        let (mut message, mut loss) = match self.abandon(reliable) {
            old if first => {
                let (header, bits) = (BunchHeader { fragment: None, ..header }, BitWriter::new());
                let loss = old.map(|old| (Break::Interrupted, old.bits.len()));
                (Box::new(Piece { header, bits, packet }), loss)
            }
            // Unreliable fragments have no numbers, so any packet that is missing may have had one.
            Some(message) if reliable || message.packet >= unbroken_since => (message, None),
            old => {
                let bits = old.map_or(0, |old| old.bits.len()) + payload.len();
                return Joined { whole: None, loss: Some((Break::Gap, bits)) };
            }
        };
        message.bits.append(payload);
        (message.packet, message.header.close) = (packet, header.close);
        message.header.required_guids |= header.required_guids;
        if message.bits.len() > most_bits {
            loss = Some((Break::TooLarge, message.bits.len()));
        } else if last {
            return Joined { whole: Some(*message), loss };
        } else {
            self.cost += message.cost();
            self.joining[usize::from(reliable)] = Some(message);
        }
        Joined { whole: None, loss }
    }

    /// Takes out the reliable or unreliable message that is being joined.
    pub fn abandon(&mut self, reliable: bool) -> Option<Box<Piece>> {
        self.joining[usize::from(reliable)].take().inspect(|piece| self.cost -= piece.cost())
    }
}

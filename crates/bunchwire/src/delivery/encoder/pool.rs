//! Entries that are kept encoded, to be copied into many packets.

use smallvec::SmallVec;

use crate::codec::motion::Baseline;
use crate::wire::{BitWriter, Burst, Packer, low_mask};
use crate::world::{Slot, Store};

#[derive(Clone, Copy)]
pub(in crate::delivery) struct EncodedEntry {
    /// The first piece, which is all of most entries.
    pub first: u64,
    /// Where its pool has the others.
    rest: u32,
    pub len: u16,
    pub class: u16,
}

impl EncodedEntry {
    /// Stands for none. It is too long for any packet.
    pub const BLANK: Self = Self { first: 0, rest: 0, len: u16::MAX, class: 0 };
}

/// Cuts entries into pieces of the most that a [`Burst`] writes at once.
#[derive(Default)]
pub(in crate::delivery) struct EntryPool {
    pieces: Vec<u64>,
    scratch: BitWriter,
    scratches: Vec<BitWriter>,
}

impl EntryPool {
    pub fn clear(&mut self) {
        self.pieces.clear();
    }

    /// The `visible` properties of an actor that have changed since `baseline`.
    #[inline(never)]
    pub fn encode_changes(&mut self, store: &Store, slot: Slot, visible: u64, baseline: Baseline) -> EncodedEntry {
        self.encode(store[slot].class(), |out| store.committed(slot).write_changes(visible, &mut [(baseline, Packer::new(out))]))
    }

    #[inline(always)]
    pub fn encode(&mut self, class: usize, write: impl FnOnce(&mut BitWriter)) -> EncodedEntry {
        self.scratch.clear();
        write(&mut self.scratch);
        keep(&mut self.pieces, class, &self.scratch)
    }

    /// Encodes an actor's usual changes for several baselines, the newest first.
    #[inline(always)]
    pub fn encode_for_each<'a>(
        &mut self,
        store: &Store,
        slot: Slot,
        baselines: &[Baseline],
        entries: impl Iterator<Item = &'a mut EncodedEntry>,
    ) {
        self.scratches.resize_with(self.scratches.len().max(baselines.len()), BitWriter::new);
        let (committed, mut outs) = (store.committed(slot), SmallVec::<[_; 16]>::new());
        for (&baseline, out) in baselines.iter().zip(&mut self.scratches) {
            out.clear();
            outs.push((baseline, Packer::new(out)));
        }
        committed.write_changes(committed.layout.usual, &mut outs);
        for (entry, (_, out)) in entries.zip(&mut outs) {
            *entry = keep(&mut self.pieces, store[slot].class(), out.writer());
        }
    }

    /// Hands `write` each piece of an entry, with its length.
    #[inline(always)]
    pub fn copy(&self, entry: &EncodedEntry, mut write: impl FnMut(u64, u32)) {
        let (mut piece, mut left, mut next) = (entry.first, u32::from(entry.len), entry.rest as usize);
        while left > Burst::BITS {
            write(piece, Burst::BITS);
            (piece, left, next) = (self.pieces[next], left - Burst::BITS, next + 1);
        }
        write(piece, left);
    }
}

#[inline(always)]
fn keep(pieces: &mut Vec<u64>, class: usize, entry: &BitWriter) -> EncodedEntry {
    let (rest, mut start) = (pieces.len() as u32, Burst::BITS as usize);
    while start < entry.len() {
        let mut piece = entry.reader().slice(start, Burst::BITS as usize);
        pieces.extend(piece.read(piece.len() as u32));
        start += Burst::BITS as usize;
    }
    let first = entry.first_word() & low_mask(Burst::BITS);
    EncodedEntry { first, rest, len: entry.len() as u16, class: class as u16 }
}

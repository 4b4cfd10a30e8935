//! Entries that are kept encoded, to be copied into many packets.

use crate::codec::Draft;
use crate::wire::Burst;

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
}

impl EntryPool {
    pub fn clear(&mut self) {
        self.pieces.clear();
    }

    /// Takes what is written in a draft, and leaves that empty.
    #[inline(always)]
    pub fn keep(&mut self, class: usize, draft: &mut Draft) -> EncodedEntry {
        match draft.take_short(Burst::BITS) {
            Some((first, len)) => {
                EncodedEntry { first, rest: 0, len: len as u16, class: class as u16 }
            }
            None => self.keep_long(class, draft),
        }
    }

    #[inline(never)]
    fn keep_long(&mut self, class: usize, draft: &mut Draft) -> EncodedEntry {
        let (entry, rest) = (draft.writer(), self.pieces.len() as u32);
        let (mut bits, len) = (entry.reader(), entry.len() as u16);
        let mut pieces = std::iter::from_fn(|| {
            (!bits.is_empty()).then(|| bits.read(Burst::BITS.min(bits.len() as u32)).ok())?
        });
        let first = pieces.next().unwrap_or(0);
        self.pieces.extend(pieces);
        entry.clear();
        EncodedEntry { first, rest, len, class: class as u16 }
    }

    /// Hands `write` each piece of an entry, with its length.
    #[inline(always)]
    pub fn copy(&self, entry: &EncodedEntry, mut write: impl FnMut(u64, u32)) {
        let (mut piece, mut left, mut next) =
            (entry.first, u32::from(entry.len), entry.rest as usize);
        while left > Burst::BITS {
            write(piece, Burst::BITS);
            (piece, left, next) = (self.pieces[next], left - Burst::BITS, next + 1);
        }
        write(piece, left);
    }
}

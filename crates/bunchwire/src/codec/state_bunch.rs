//! The state bunch: all of a packet's updates under one header.
//!
//! ```text
//! state bunch:  tick packed · [entry bits u13 · entries · blocks]
//! block:        blocks skipped gamma · runs gamma · for each run: skipped gamma · length - 1 gamma
//!               or, with no runs, a bit for each of its 64 channels
//! ```
//!
//! The channels come last so that the server can stop at whichever entry fills the packet. A client
//! still knows a block's before it reads their entries.

use crate::wire::{BitReader, BitWriter, BunchHeader, Malformed, Packer, Result};

/// A block with more runs than this takes a bit for each channel.
const MOST_RUNS: u32 = 6;

/// The codes of the numbers within a block, with their lengths.
const GAMMAS: [(u16, u16); 64] = {
    let (mut codes, mut number) = ([(0, 0); 64], 0);
    while number < 64 {
        let (code, len) = BitWriter::short_gamma(number);
        codes[number as usize] = (code as u16, len as u16);
        number += 1;
    }
    codes
};

/// A state bunch, to be read entry by entry.
pub(crate) struct StateBunch<'a> {
    /// The server's tick.
    pub tick: u64,
    /// The entries that have not been read.
    pub bits: BitReader<'a>,
    /// Whose they are.
    pub blocks: BlockReader<'a>,
}

impl<'a> StateBunch<'a> {
    /// Reads all but the entries.
    #[inline]
    pub fn read(mut bits: BitReader<'a>) -> Result<Self> {
        let tick = bits.read_packed()?;
        let len = if bits.is_empty() { 0 } else { bits.read(BunchHeader::LENGTH_BITS)? };
        let entries = bits.take(len as usize)?;
        Ok(Self { tick, bits: entries, blocks: BlockReader { bits, next: 0 } })
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct BlockReader<'a> {
    bits: BitReader<'a>,
    next: u32,
}

impl BlockReader<'_> {
    /// The first channel of the next block, and a bit for each of its channels that has an entry.
    #[inline]
    pub fn next_block(&mut self) -> Result<Option<(u32, u64)>> {
        if self.bits.is_empty() {
            return Ok(None);
        }
        let block = self.next.saturating_add(self.bits.read_gamma()?);
        let first = block.checked_mul(64).ok_or(Malformed("channel index too large"))?;
        self.next = block + 1;
        let runs = self.bits.read_gamma()?;
        let (mut mask, mut next) = (if runs == 0 { self.bits.read(64)? } else { 0 }, 0u32);
        for _ in 0..runs {
            let start = next.saturating_add(self.bits.read_gamma()?);
            let last = start.saturating_add(self.bits.read_gamma()?);
            if last >= 64 {
                return Err(Malformed("a run of channels leaves its block"));
            }
            (mask, next) = (mask | u64::MAX << start & u64::MAX >> (63 - last), last + 1);
        }
        Ok(Some((first, mask)))
    }
}

#[derive(Default)]
pub(crate) struct BlockWriter {
    bits: BitWriter,
    next: u32,
}

impl BlockWriter {
    /// The most that pushing `mask` would add, or any of its lower bits alone.
    #[inline]
    pub fn most_bits(&self, block: u32, mask: u64) -> usize {
        let runs = (mask & !(mask << 1)).count_ones().min(MOST_RUNS);
        // The numbers of a block add up to less than 64, so the more there are, the shorter they are.
        (BitWriter::short_gamma(block - self.next).1 + 13 + 14 * runs) as usize
    }

    pub fn clear(&mut self) {
        self.bits.clear();
        self.next = 0;
    }

    #[inline]
    pub fn bits(&self) -> BitReader<'_> {
        self.bits.reader()
    }

    /// Adds some channels of a later block than the last.
    #[inline]
    pub fn push(&mut self, block: u32, mask: u64) {
        let (mut starts, mut lasts, mut next) = (mask & !(mask << 1), mask & !(mask >> 1), 0);
        let (runs, mut out) = (starts.count_ones(), Packer::new(&mut self.bits));
        out.push_gamma(block - std::mem::replace(&mut self.next, block + 1));
        if runs > MOST_RUNS {
            out.push_gamma(0);
            return out.writer().write(mask, 64);
        }
        out.push_gamma(runs);
        while starts != 0 {
            let (start, last) = (starts.trailing_zeros(), lasts.trailing_zeros());
            let [(skipped, skipped_len), (length, length_len)] =
                [start - next, last - start].map(|it| GAMMAS[it as usize % 64]);
            out.push(
                u64::from(skipped) | u64::from(length) << skipped_len,
                (skipped_len + length_len).into(),
            );
            (starts, lasts, next) = (starts & (starts - 1), lasts & (lasts - 1), last + 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn blocks_read_back_and_stay_within_their_bound(
            blocks in proptest::collection::btree_map(0..512u32, proptest::collection::vec(0..64u32, 1..20), 1..5),
        ) {
            let mut out = BlockWriter::default();
            let mask = |edges: &[u32]| edges.iter().fold(0, |mask, edge| mask ^ u64::MAX << edge).max(1);
            for (&block, edges) in &blocks {
                let most = out.bits().len() + out.most_bits(block, mask(edges));
                for kept in (0..64).map(|cut| mask(edges) & u64::MAX >> cut).filter(|&it| it != 0) {
                    let mut other = BlockWriter { bits: out.bits.clone(), ..out };
                    other.push(block, kept);
                    prop_assert!(other.bits().len() <= most);
                }
                out.push(block, mask(edges));
            }
            let mut reader = BlockReader { bits: out.bits(), next: 0 };
            for (&block, edges) in &blocks {
                prop_assert_eq!(reader.next_block()?, Some((block * 64, mask(edges))));
            }
            prop_assert_eq!(reader.next_block()?, None);
        }
    }
}

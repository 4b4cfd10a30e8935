//! The state bunch: all of a packet's updates under one header.
//!
//! ```text
//! tick packed · [entry bits u13 · entries · for each run of channels: skipped gamma · length - 1 gamma]
//! ```
//!
//! The channels come last so that the server can stop at whichever entry fills the packet. A client
//! still knows them all before it reads the first entry.

use crate::wire::{BitReader, BitWriter, BunchHeader, Result};

/// A state bunch, to be read entry by entry.
pub(crate) struct StateBunch<'a> {
    /// The server's tick.
    pub tick: u64,
    /// The entries that have not been read.
    pub bits: BitReader<'a>,
    /// Whose they are.
    pub channels: ChannelRuns<'a>,
}

/// The channels of a state bunch, ascending.
#[derive(Clone, Copy, Default)]
pub(crate) struct ChannelRuns<'a> {
    bits: BitReader<'a>,
    next: u32,
    /// The rest of the present run.
    left: u32,
}

impl<'a> StateBunch<'a> {
    /// Reads all but the entries.
    #[inline]
    pub fn read(mut bits: BitReader<'a>) -> Result<Self> {
        let tick = bits.read_packed()?;
        let len = if bits.is_empty() { 0 } else { bits.read(BunchHeader::LENGTH_BITS)? };
        let entries = bits.take(len as usize)?;
        Ok(Self { tick, bits: entries, channels: ChannelRuns { bits, next: 0, left: 0 } })
    }
}

impl ChannelRuns<'_> {
    /// The channel of the next entry.
    #[inline(always)]
    pub fn next_channel(&mut self) -> Result<Option<u32>> {
        if self.left == 0 {
            if self.bits.is_empty() {
                return Ok(None);
            }
            self.next = self.next.saturating_add(self.bits.read_gamma()?);
            self.left = self.bits.read_gamma()?.saturating_add(1);
        }
        let index = self.next;
        (self.next, self.left) = (index.saturating_add(1), self.left - 1);
        Ok(Some(index))
    }
}

/// Makes the list of a state bunch's channels.
#[derive(Default)]
pub(crate) struct RunWriter {
    bits: BitWriter,
    /// The index after the last run.
    next: u32,
}

impl RunWriter {
    /// Where the list is, for going back to.
    #[inline]
    pub fn place(&self) -> (usize, u32) {
        (self.bits.len(), self.next)
    }

    #[inline]
    pub fn go_back(&mut self, (len, next): (usize, u32)) {
        self.bits.truncate(len);
        self.next = next;
    }

    #[inline]
    pub fn bits(&self) -> BitReader<'_> {
        self.bits.reader()
    }

    /// Adds the channels in `mask`, whose lowest bit stands for `first`. Leaving off some at the end
    /// never makes that longer.
    #[inline]
    pub fn push(&mut self, first: u32, mask: u64) {
        let (mut starts, mut lasts) = (mask & !(mask << 1), mask & !(mask >> 1));
        while starts != 0 {
            let (start, last) = (starts.trailing_zeros(), lasts.trailing_zeros());
            let (skipped, skipped_len) = BitWriter::short_gamma(first + start - self.next);
            let (length, length_len) = BitWriter::short_gamma(last - start);
            self.bits.write_exact(skipped | length << skipped_len, skipped_len + length_len);
            (starts, lasts, self.next) = (starts & (starts - 1), lasts & (lasts - 1), first + last + 1);
        }
    }
}

//! An entry while it is being written.

use super::motion::Baseline;
use crate::wire::BitWriter;

/// Most entries are shorter than a word, and never touch the writer.
pub(crate) struct Draft {
    pub baseline: Baseline,
    /// What comes after the writer's bits.
    word: u64,
    len: u32,
    writer: BitWriter,
}

impl Default for Draft {
    fn default() -> Self {
        Self { baseline: Baseline::NONE, word: 0, len: 0, writer: BitWriter::new() }
    }
}

impl Draft {
    /// Adds a field of less than 64 bits, which has none set beyond `count`.
    #[inline(always)]
    pub(super) fn push(&mut self, field: u64, count: u32) {
        if self.len + count >= 64 {
            self.writer();
        }
        (self.word, self.len) = (self.word | field << self.len, self.len + count);
    }

    /// The writer, with all so far written.
    #[inline(never)]
    pub fn writer(&mut self) -> &mut BitWriter {
        self.writer.write_exact(std::mem::take(&mut self.word), std::mem::take(&mut self.len));
        &mut self.writer
    }

    /// Takes the whole entry and its length, if it has at most so many `bits`, and is all in the word.
    #[inline(always)]
    pub fn take_short(&mut self, bits: u32) -> Option<(u64, u32)> {
        (self.writer.is_empty() && self.len <= bits)
            .then(|| (std::mem::take(&mut self.word), std::mem::take(&mut self.len)))
    }
}

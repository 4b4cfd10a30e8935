//! Writing bits.

use super::{BitReader, Packer, low_mask, width_of};

/// A growing stream of bits.
#[derive(Clone, Debug, Default)]
pub struct BitWriter {
    /// Little-endian, with room to spare. The word that `len` falls in is zero from there on.
    pub(super) words: Vec<u64>,
    /// That word again, so that a write needs no load.
    pub(super) tail: u64,
    pub(super) len: usize,
}

impl PartialEq for BitWriter {
    fn eq(&self, other: &Self) -> bool {
        self.len == other.len && self.bytes() == other.bytes()
    }
}

impl Eq for BitWriter {}

impl From<BitReader<'_>> for BitWriter {
    fn from(bits: BitReader<'_>) -> Self {
        let mut copy = Self::new();
        copy.append(bits);
        copy
    }
}

impl BitWriter {
    /// An empty stream.
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of bits written.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether nothing is written.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Forgets all bits and keeps the memory.
    #[inline]
    pub fn clear(&mut self) {
        (self.tail, self.len) = (0, 0);
    }

    /// Forgets the bits from `len` on.
    #[inline]
    pub fn truncate(&mut self, len: usize) {
        if len < self.len {
            self.end_at(len);
        }
    }

    #[inline]
    pub(super) fn end_at(&mut self, len: usize) {
        self.words[len / 64] &= low_mask(len as u32 % 64).to_le();
        (self.tail, self.len) = (u64::from_le(self.words[len / 64]), len);
    }

    /// Forgets the whole words among the first `most` bits, and returns how many bits those were.
    pub(crate) fn drop_front(&mut self, most: usize) -> usize {
        let (words, bits) = (most / 64, most / 64 * 64);
        self.words.copy_within(words..self.len.div_ceil(64), 0);
        self.len -= bits;
        bits
    }

    /// Frees its room, if that is far more than it holds and than `kept` bits.
    pub(crate) fn trim(&mut self, kept: usize) {
        if self.words.capacity() * 64 > kept + 4 * self.len {
            self.words.truncate(self.len / 64 + 2);
            self.words.shrink_to_fit();
        }
    }

    /// The stream, with zeros up to a whole byte.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.len.div_ceil(8)]
    }

    /// Reads what is written.
    #[inline]
    pub fn reader(&self) -> BitReader<'_> {
        BitReader { bytes: bytemuck::cast_slice(&self.words), at: 0, end: self.len }
    }

    /// Writes the low `count` bits of `value`, up to 64.
    #[inline]
    pub fn write(&mut self, value: u64, count: u32) {
        self.write_exact(value & low_mask(count), count);
    }

    /// Writes a value that has no bits set beyond `count`. It does not branch on whether a word
    /// fills up, which no processor could predict.
    #[inline(always)]
    pub(crate) fn write_exact(&mut self, value: u64, count: u32) {
        let (len, used) = (self.len, self.len as u32 % 64);
        let (low, high) = (self.tail | value << used, value >> 1 >> (63 - used));
        self.tail = std::hint::select_unpredictable(used + count >= 64, high, low);
        self.len += count as usize;
        match self.words.get_mut(len / 64..len / 64 + 2) {
            Some(words) => words.copy_from_slice(&[low.to_le(), high.to_le()]),
            None => self.grow_for(len, [low, high]),
        }
    }

    #[cold]
    fn grow_for(&mut self, at: usize, words: [u64; 2]) {
        self.reserve(at);
        self.words[at / 64..][..2].copy_from_slice(&words.map(u64::to_le));
    }

    /// Makes room for a write at bit `at`.
    #[inline]
    pub(super) fn reserve(&mut self, at: usize) {
        if self.words.len() < at / 64 + 2 {
            self.words.resize(at / 64 + 2 + at / 256, 0);
        }
    }

    /// Fills in `count` bits at `at` that were written as zeros: a length known only afterwards.
    pub fn fill_in(&mut self, at: usize, value: u64, count: u32) {
        let spread = u128::from(value & low_mask(count)) << (at % 64);
        for (word, part) in
            self.words[at / 64..].iter_mut().zip([spread as u64, (spread >> 64) as u64])
        {
            *word |= part.to_le();
        }
        self.tail = u64::from_le(self.words[self.len / 64]);
    }

    /// Writes one bit.
    #[inline]
    pub fn write_bit(&mut self, bit: bool) {
        self.write_exact(bit.into(), 1);
    }

    /// Writes whole bytes, unaligned.
    pub fn write_bytes(&mut self, bytes: &[u8]) {
        self.append(BitReader::new(bytes));
    }

    /// Writes all that `bits` has left.
    #[inline(always)]
    pub fn append(&mut self, bits: BitReader<'_>) {
        if !bits.is_empty() {
            self.append_some(bits);
        }
    }

    /// Goes by whole words of the source, which are cheap to load even if they were just stored.
    fn append_some(&mut self, mut bits: BitReader<'_>) {
        let lead = (bits.at.wrapping_neg() % 64).min(bits.len()) as u32;
        if lead > 0 {
            self.write_exact(bits.read(lead).unwrap_or_default(), lead);
        }
        self.reserve(self.len + bits.len());
        let (source, whole) = (bits.bytes[bits.at / 8..].as_chunks().0, bits.len() / 64);
        let (used, mut tail) = (self.len % 64, self.tail);
        for (to, from) in self.words[self.len / 64..].iter_mut().zip(&source[..whole]) {
            let word = u64::from_le_bytes(*from);
            (*to, tail) = ((tail | word << used).to_le(), word >> 1 >> (63 - used));
        }
        (self.tail, self.len, bits.at) = (tail, self.len + whole * 64, bits.at + whole * 64);
        let rest = bits.len() as u32;
        match source.get(whole) {
            Some(word) => self.write(u64::from_le_bytes(*word), rest),
            None => self.write_exact(bits.read(rest).unwrap_or_default(), rest),
        }
    }

    /// Writes groups of seven bits, each after a bit that says whether another follows.
    #[inline]
    pub fn write_packed(&mut self, value: u64) {
        Packer::new(self).push_packed(value);
    }

    /// Writes a value below `bound`, leaving out the high bits that could not be set.
    #[inline]
    pub fn write_bounded(&mut self, value: u32, bound: u32) {
        self.write(value.into(), Self::bounded_bits(value, bound));
    }

    /// The length of what [`Self::write_bounded`] writes.
    #[inline]
    pub(crate) fn bounded_bits(value: u32, bound: u32) -> u32 {
        // Only the highest bit can be left out.
        let top = width_of(bound.saturating_sub(1).into()).saturating_sub(1);
        top + u32::from((u64::from(value) & low_mask(top)) + (1 << top) < bound.into())
    }

    /// Writes an Elias gamma code of `value + 1`: one bit for 0, three for 1 and 2, five up to 6.
    #[inline]
    pub fn write_gamma(&mut self, value: u32) {
        if value < u32::MAX {
            let (code, len) = Self::short_gamma(value);
            self.write_exact(code, len);
        } else {
            self.write_exact(1 << 32, 33);
            self.write_exact(0, 32);
        }
    }

    /// What [`Self::write_gamma`] writes, and its length, for any value but the greatest.
    #[inline]
    pub(crate) const fn short_gamma(value: u32) -> (u64, u32) {
        let number = value as u64 + 1;
        let zeros = number.ilog2();
        (((number ^ 1 << zeros) << 1 | 1) << zeros, 2 * zeros + 1)
    }

    /// Writes a counted string with a final zero: bytes if ASCII, and otherwise UTF-16.
    pub fn write_string(&mut self, text: &str) {
        if text.is_empty() {
            return self.write(0, 32);
        }
        let units = text.encode_utf16().count() as i64 + 1;
        let (count, width) = if text.is_ascii() { (units, 8) } else { (-units, 16) };
        self.write(count as u64, 32);
        for unit in text.encode_utf16().chain([0]) {
            self.write(unit.into(), width);
        }
    }
}

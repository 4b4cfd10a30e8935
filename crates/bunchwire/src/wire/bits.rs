//! Bit streams. Bit `i` is bit `i % 8` of byte `i / 8`, and a field's low bit goes first.

use super::{Malformed, Result};
use crate::limits;

/// The low `count` bits set, for `count` up to 64.
#[inline]
pub(crate) fn low_mask(count: u32) -> u64 {
    u64::MAX.checked_shr(64 - count).unwrap_or(0)
}

/// The bits needed to write `value`: none for 0.
#[inline]
pub(crate) fn width_of(value: u64) -> u32 {
    64 - value.leading_zeros()
}

/// A growing stream of bits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BitWriter {
    /// Little-endian, and always `len / 64 + 1` long, with zeros beyond `len`.
    words: Vec<u64>,
    len: usize,
}

impl Default for BitWriter {
    fn default() -> Self {
        Self { words: vec![0], len: 0 }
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
        self.truncate(0);
    }

    /// Forgets the bits from `len` on.
    #[inline]
    pub fn truncate(&mut self, len: usize) {
        if len < self.len {
            self.words.truncate(len / 64 + 1);
            self.words[len / 64] &= low_mask(len as u32 % 64).to_le();
            self.len = len;
        }
    }

    /// The stream, with zeros up to a whole byte.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.len.div_ceil(8)]
    }

    /// The whole stream as one field, if it has at most 64 bits.
    #[inline]
    pub(crate) fn as_word(&self) -> Option<u64> {
        (self.len <= 64).then(|| u64::from_le(self.words[0]))
    }

    /// Reads what is written.
    #[inline]
    pub fn reader(&self) -> BitReader<'_> {
        BitReader { bytes: bytemuck::cast_slice(&self.words), at: 0, end: self.len }
    }

    /// Writes the low `count` bits of `value`, up to 64.
    #[inline]
    pub fn write(&mut self, value: u64, count: u32) {
        let value = value & low_mask(count);
        let used = self.len as u32 % 64;
        self.words[self.len / 64] |= (value << used).to_le();
        if used + count >= 64 {
            self.words.push((value >> 1 >> (63 - used)).to_le());
        }
        self.len += count as usize;
    }

    /// Fills in `count` bits at `at` that were written as zeros: a length known only afterwards.
    pub fn fill_in(&mut self, at: usize, value: u64, count: u32) {
        let spread = u128::from(value & low_mask(count)) << (at % 64);
        for (word, part) in
            self.words[at / 64..].iter_mut().zip([spread as u64, (spread >> 64) as u64])
        {
            *word |= part.to_le();
        }
    }

    /// Writes one bit.
    #[inline]
    pub fn write_bit(&mut self, bit: bool) {
        self.write(bit.into(), 1);
    }

    /// Writes whole bytes, unaligned.
    pub fn write_bytes(&mut self, bytes: &[u8]) {
        self.append(BitReader::new(bytes));
    }

    /// Writes all that `bits` has left.
    #[inline]
    pub fn append(&mut self, mut bits: BitReader<'_>) {
        if bits.at.is_multiple_of(8) {
            for chunk in bits.bytes[bits.at / 8..].as_chunks().0 {
                let count = bits.len().min(64);
                self.write(u64::from_le_bytes(*chunk), count as u32);
                bits.at += count;
                if bits.is_empty() {
                    return;
                }
            }
        }
        while !bits.is_empty() {
            let count = bits.len().min(BitReader::PEEK_BITS as usize) as u32;
            self.write(bits.peek(), count);
            bits.at += count as usize;
        }
    }

    /// Writes groups of seven bits, each after a bit that says whether another follows.
    #[inline]
    pub fn write_packed(&mut self, mut value: u64) {
        let (mut groups, mut len) = (0, 0);
        while value > 0x7f {
            if len == 56 {
                self.write(groups, len);
                (groups, len) = (0, 0);
            }
            groups |= ((value & 0x7f) << 1 | 1) << len;
            (value, len) = (value >> 7, len + 8);
        }
        self.write(groups | value << 1 << len, len + 8);
    }

    /// Writes a value below `bound`, leaving out the high bits that could not be set.
    #[inline]
    pub fn write_bounded(&mut self, value: u32, bound: u32) {
        let (value, mut count) = (u64::from(value), 0);
        while (value & low_mask(count)) + (1 << count) < bound.into() {
            count += 1;
        }
        self.write(value, count);
    }

    /// Writes an Elias gamma code of `value + 1`: one bit for 0, three for 1 and 2, five up to 6.
    #[inline]
    pub fn write_gamma(&mut self, value: u32) {
        let number = u64::from(value) + 1;
        let zeros = number.ilog2();
        if zeros < 32 {
            self.write((number << 1 | 1) << zeros, 2 * zeros + 1);
        } else {
            self.write(1 << zeros, zeros + 1);
            self.write(number, zeros);
        }
    }

    /// The length of what [`Self::write_gamma`] writes.
    #[inline]
    pub(crate) fn gamma_bits(value: u32) -> usize {
        2 * (u64::from(value) + 1).ilog2() as usize + 1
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

/// A range of bits, consumed from the front. Reading past its end is an error.
#[derive(Clone, Copy, Debug, Default)]
pub struct BitReader<'a> {
    bytes: &'a [u8],
    at: usize,
    end: usize,
}

impl<'a> BitReader<'a> {
    /// What one unaligned load is sure to hold.
    const PEEK_BITS: u32 = 56;

    /// Reads all of `bytes`.
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0, end: bytes.len() * 8 }
    }

    /// The number of bits left.
    #[inline]
    pub fn len(&self) -> usize {
        self.end - self.at
    }

    /// Whether no bit is left.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.at == self.end
    }

    /// The part of what is left that starts `skip` bits in and has `len` bits, or as much as there is.
    #[inline]
    pub fn slice(&self, skip: usize, len: usize) -> Self {
        let at = self.at + skip.min(self.len());
        Self { bytes: self.bytes, at, end: at + len.min(self.end - at) }
    }

    /// Splits off the next `len` bits.
    #[inline]
    pub fn take(&mut self, len: usize) -> Result<Self> {
        if len > self.len() {
            return Err(Malformed::TRUNCATED);
        }
        let taken = Self { end: self.at + len, ..*self };
        self.at += len;
        Ok(taken)
    }

    /// Removes the last bit, which must be a set stop bit.
    pub fn strip_stop_bit(&mut self) -> Result<()> {
        if self.is_empty() || !self.slice(self.len() - 1, 1).read_bit()? {
            return Err(Malformed("no stop bit"));
        }
        self.end -= 1;
        Ok(())
    }

    /// Fails unless everything has been read.
    pub fn finish(&self) -> Result<()> {
        if self.is_empty() { Ok(()) } else { Err(Malformed("bits left over")) }
    }

    #[inline(always)]
    fn peek(&self) -> u64 {
        #[cold]
        fn tail(bytes: &[u8]) -> u64 {
            bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))
        }
        let rest = &self.bytes[self.at / 8..];
        rest.first_chunk().map_or_else(|| tail(rest), |chunk| u64::from_le_bytes(*chunk))
            >> (self.at % 8)
    }

    /// Reads `count` bits, up to 64.
    #[inline(always)]
    pub fn read(&mut self, count: u32) -> Result<u64> {
        let field = self.take(count as usize)?;
        Ok(if count > Self::PEEK_BITS {
            field.peek_wide()
        } else {
            field.peek() & ((1 << count) - 1)
        })
    }

    fn peek_wide(self) -> u64 {
        (self.peek() & low_mask(32) | self.slice(32, 32).peek() << 32) & low_mask(self.len() as u32)
    }

    /// Reads 64 bits, or as many as are left.
    #[inline]
    pub(crate) fn read_word(&mut self) -> u64 {
        let field = self.slice(0, 64);
        self.at = field.end;
        match field.bytes[field.at / 8..].first_chunk() {
            Some(chunk) if field.at.is_multiple_of(8) => {
                u64::from_le_bytes(*chunk) & low_mask(field.len() as u32)
            }
            _ => field.peek_wide(),
        }
    }

    /// Reads one bit.
    #[inline(always)]
    pub fn read_bit(&mut self) -> Result<bool> {
        let at = self.take(1)?.at;
        Ok(self.bytes[at / 8] >> (at % 8) & 1 == 1)
    }

    /// Reads `N` bytes.
    pub fn read_array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        for byte in &mut bytes {
            *byte = self.read(8)? as u8;
        }
        Ok(bytes)
    }

    /// What is left, with zeros up to a whole byte.
    pub fn to_vec(self) -> Vec<u8> {
        let mut copy = BitWriter::new();
        copy.append(self);
        copy.bytes().to_vec()
    }

    /// Reads what [`BitWriter::write_packed`] writes.
    #[inline]
    pub fn read_packed(&mut self) -> Result<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let group = self.read(8)?;
            if width_of(group >> 1) + shift > 64 {
                break;
            }
            value |= group >> 1 << shift;
            if group & 1 == 0 {
                return Ok(value);
            }
        }
        Err(Malformed("packed number over 64 bits"))
    }

    /// Reads what [`BitWriter::write_bounded`] writes.
    pub fn read_bounded(&mut self, bound: u32) -> Result<u32> {
        let (mut total, mut weight) = (0, 1u64);
        while total + weight < bound.into() {
            total += self.read(1)? * weight;
            weight *= 2;
        }
        Ok(total as u32)
    }

    /// Reads what [`BitWriter::write_gamma`] writes.
    #[inline]
    pub fn read_gamma(&mut self) -> Result<u32> {
        const TOO_LONG: Malformed = Malformed("gamma code over 32 bits");
        let zeros = self.peek().trailing_zeros();
        if zeros > 32 {
            return Err(TOO_LONG);
        }
        self.take(zeros as usize + 1)?;
        u32::try_from((1 << zeros | self.read(zeros)?) - 1).map_err(|_| TOO_LONG)
    }

    /// Reads a counted string of Latin-1 or UTF-16. Some peers leave out the final zero.
    pub fn read_string(&mut self) -> Result<String> {
        let count = self.read(32)? as i32;
        if count.unsigned_abs() as usize > limits::STRING_UNITS + 1 {
            return Err(Malformed("string too long"));
        }
        let width = if count < 0 { 16 } else { 8 };
        let units = (0..count.unsigned_abs()).map(|_| Ok(self.read(width)? as u16));
        let units = units.collect::<Result<Vec<_>>>()?;
        Ok(String::from_utf16_lossy(units.strip_suffix(&[0]).unwrap_or(&units)))
    }
}

//! Reading bits.

use super::{BitWriter, low_mask, width_of};
use crate::limits;
use crate::wire::{Malformed, Result};

/// A range of bits, consumed from the front. Reading past its end is an error.
#[derive(Clone, Copy, Debug, Default)]
pub struct BitReader<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) at: usize,
    pub(super) end: usize,
}

impl<'a> BitReader<'a> {
    /// What one unaligned load is sure to hold.
    pub(super) const PEEK_BITS: u32 = 56;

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
    pub(super) fn peek(&self) -> u64 {
        #[cold]
        fn tail(bytes: &[u8]) -> u64 {
            bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))
        }
        let word = match self.bytes.get(self.at / 8..self.at / 8 + 8) {
            Some(chunk) => u64::from_le_bytes(chunk.try_into().unwrap_or_default()),
            None => tail(&self.bytes[self.at / 8..]),
        };
        word >> (self.at % 8)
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
        BitWriter::from(self).bytes().to_vec()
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
    #[inline(always)]
    pub fn read_gamma(&mut self) -> Result<u32> {
        const TOO_LONG: Malformed = Malformed("gamma code over 32 bits");
        let zeros = self.peek().trailing_zeros();
        if zeros < Self::PEEK_BITS / 2 {
            let number = self.window(|code| code.take(zeros + 1) | code.take(zeros))?;
            return Ok(number as u32 - 1);
        }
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

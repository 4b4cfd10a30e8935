//! Ways to read and write several fields in registers, for the loops that run for every update.

use super::{BitReader, BitWriter};
use crate::wire::Result;

/// Joins short fields, so that they cost the writer one write. Dropping it writes what it holds.
pub(crate) struct Packer<'a> {
    out: &'a mut BitWriter,
    bits: u64,
    len: u32,
}

impl<'a> Packer<'a> {
    #[inline(always)]
    pub fn new(out: &'a mut BitWriter) -> Self {
        Self { out, bits: 0, len: 0 }
    }

    /// Adds a value of less than 64 bits, which has none set beyond `count`.
    #[inline(always)]
    pub fn push(&mut self, value: u64, count: u32) {
        if self.len + count >= 64 {
            self.writer();
        }
        self.bits |= value << self.len;
        self.len += count;
    }

    #[inline(always)]
    pub fn push_bit(&mut self, bit: bool) {
        self.push(bit.into(), 1);
    }

    /// Adds what [`BitWriter::write_packed`] writes.
    #[inline(always)]
    pub fn push_packed(&mut self, mut value: u64) {
        while value > 0x7f {
            self.push((value & 0x7f) << 1 | 1, 8);
            value >>= 7;
        }
        self.push(value << 1, 8);
    }

    /// Adds what [`BitWriter::write_gamma`] writes, for any value but the greatest.
    #[inline(always)]
    pub fn push_gamma(&mut self, value: u32) {
        let (code, len) = BitWriter::short_gamma(value);
        self.push(code, len);
    }

    /// The writer, with all so far written.
    #[inline(always)]
    pub fn writer(&mut self) -> &mut BitWriter {
        self.out.write_exact(std::mem::take(&mut self.bits), std::mem::take(&mut self.len));
        self.out
    }
}

impl Drop for Packer<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.writer();
    }
}

/// The end of a writer, for a long run of fields whose lengths follow no pattern: it never branches on them.
pub(crate) struct Burst<'a> {
    bytes: &'a mut [u8],
    /// The byte that `len` falls in.
    tail: u64,
    len: usize,
}

impl Burst<'_> {
    /// The longest field.
    pub const BITS: u32 = 56;

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Has `write` work on a copy that is the caller's own, so that no store could change it.
    #[inline(always)]
    pub fn in_registers(&mut self, write: impl FnOnce(&mut Burst<'_>)) {
        let mut own = Burst { bytes: self.bytes, tail: self.tail, len: self.len };
        write(&mut own);
        (self.tail, self.len) = (own.tail, own.len);
    }

    /// Writes a value that has no bits set beyond `count`.
    #[inline(always)]
    pub fn write(&mut self, value: u64, count: u32) {
        let used = self.len as u32 % 8;
        let bits = self.tail | value << used;
        self.bytes[self.len / 8..self.len / 8 + 8].copy_from_slice(&bits.to_le_bytes());
        self.tail = bits >> ((used + count) & !7);
        self.len += count as usize;
    }
}

impl BitWriter {
    /// Has `write` add fields, none of which may pass bit `end`.
    #[inline(always)]
    pub(crate) fn burst<T>(&mut self, end: usize, write: impl FnOnce(&mut Burst<'_>) -> T) -> T {
        self.reserve(end.max(self.len));
        let tail = self.tail >> (self.len % 64 / 8 * 8);
        let mut burst =
            Burst { bytes: bytemuck::cast_slice_mut(&mut self.words), tail, len: self.len };
        let outcome = write(&mut burst);
        let len = burst.len;
        self.end_at(len);
        outcome
    }
}

/// The next 56 bits of a reader, to take fields from before it is known that they are there.
pub(crate) struct Window {
    bits: u64,
    used: u32,
}

impl Window {
    /// Takes zeros up to a one, or else `most` of them, and says how many.
    #[inline(always)]
    pub fn take_unary(&mut self, most: u32) -> u32 {
        let zeros = (self.bits | 1 << most).trailing_zeros();
        self.take(zeros + u32::from(zeros < most));
        zeros
    }

    /// Takes a field. All together have at most 56 bits.
    #[inline(always)]
    pub fn take(&mut self, count: u32) -> u64 {
        let field = self.bits & ((1 << count) - 1);
        (self.bits, self.used) = (self.bits >> count, self.used + count);
        field
    }
}

impl BitReader<'_> {
    /// Has `read` take fields from the front, and fails if it took more than there is.
    #[inline(always)]
    pub(crate) fn window<T>(&mut self, read: impl FnOnce(&mut Window) -> T) -> Result<T> {
        let mut window = Window { bits: self.peek(), used: 0 };
        let fields = read(&mut window);
        self.take(window.used as usize).map(|_| fields)
    }
}

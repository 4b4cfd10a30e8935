//! Bit streams. Bit `i` is bit `i % 8` of byte `i / 8`, and a field's low bit goes first.

mod cursors;
mod reader;
mod writer;

pub(crate) use cursors::{Burst, Packer, Window};
pub use reader::BitReader;
pub use writer::BitWriter;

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

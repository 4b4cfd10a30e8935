//! Unreal's datagram formats, as plain encode and decode. Nothing here keeps state.

mod bits;

pub use bits::{BitReader, BitWriter};
pub(crate) use bits::{low_mask, width_of};

/// Bits that break the format, with what is wrong about them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(pub &'static str);

impl Malformed {
    const TRUNCATED: Self = Self("ends in the middle of a field");
}

/// The outcome of decoding.
pub type Result<T> = std::result::Result<T, Malformed>;

/// The Unreal release whose packet layout is used. No datagram announces it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layout {
    /// Unreal 4.26 to 5.0.
    Legacy,
    /// Unreal 5.1.
    V5_1,
    /// Unreal 5.7.
    #[default]
    V5_7,
}

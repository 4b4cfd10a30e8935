//! Unreal's datagram formats, as plain encode and decode. Nothing here keeps state.

mod bits;
mod bunch;
mod control;
mod datagram;
mod exports;
mod handshake;
mod packet;
mod train;

use std::fmt;
use std::str::FromStr;

pub use bits::{BitReader, BitWriter};
pub(crate) use bits::{Burst, Packer, Window, low_mask, width_of};
pub use bunch::{Bunch, BunchHeader, ChannelName, CloseReason, Fragment};
pub use control::{ControlMessage, OnlineId};
pub use datagram::{Datagram, Framing, Prefix};
pub use exports::{Export, ExportPath};
pub use handshake::{Cookie, Handshake, HandshakeStep, Voucher};
pub use packet::{AckHistory, FrameTime, Packet, PacketHeader, Timing};
pub(crate) use train::{Coupling, Train};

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
pub enum WireLayout {
    /// Unreal 4.26 to 5.0.
    Legacy,
    /// Unreal 5.1.
    V5_1,
    /// Unreal 5.7.
    #[default]
    V5_7,
}

impl WireLayout {
    /// All layouts, the newest first.
    #[doc(hidden)]
    pub const ALL: &[Self] = &[Self::V5_7, Self::V5_1, Self::Legacy];
}

impl fmt::Display for WireLayout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Legacy => "legacy",
            Self::V5_1 => "5.1",
            Self::V5_7 => "5.7",
        })
    }
}

#[doc(hidden)]
impl FromStr for WireLayout {
    type Err = Malformed;

    fn from_str(name: &str) -> Result<Self> {
        let named = Self::ALL.iter().find(|layout| layout.to_string().eq_ignore_ascii_case(name));
        named.copied().ok_or(Malformed("the layouts are 5.7, 5.1 and legacy"))
    }
}

/// One end of a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The end that connects.
    Client,
    /// The end that listens.
    Server,
}

impl Side {
    /// The other end.
    pub fn peer(self) -> Self {
        match self {
            Self::Client => Self::Server,
            Self::Server => Self::Client,
        }
    }
}

/// The full number nearest to `near` whose low `bits`, 1 to 64 of them, are `low`.
#[inline]
pub fn expand(low: u64, bits: u32, near: u64) -> u64 {
    let spare = 64 - bits;
    near.wrapping_add_signed((low.wrapping_sub(near) << spare) as i64 >> spare)
}

#[cfg(test)]
mod tests;

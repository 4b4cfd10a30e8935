//! What a sealed datagram shows to someone who has no keys.

use super::seal::{PATH_FRAME, Sealed};
use crate::wire::Cookie;

/// The readable part of a datagram of the sealed envelope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SealedDatagram {
    /// The client returns this cookie, and starts the key exchange.
    Offer(Cookie),
    /// The server's half of the key exchange.
    Answer,
    /// The client completes it, for the connection with this id.
    Finish(u32),
    /// The server speaks this other version of the envelope: 0 if it is plain.
    Refusal(u8),
    /// The check of a new address, on the connection with this id.
    PathFrame(u32),
    /// A packet of the connection with this id.
    Packet(u32),
    /// The server does not know the connection with this id: 0 if it is plain.
    Reset(u32),
}

impl SealedDatagram {
    /// `None` for each of Unreal's datagrams. Other protocols' may pass for sealed.
    pub fn read(datagram: &[u8]) -> Option<Self> {
        Some(match Sealed::read(datagram)? {
            Sealed::Offer { voucher, .. } => Self::Offer(voucher.cookie),
            Sealed::Answer { .. } => Self::Answer,
            Sealed::Finish { id, .. } => Self::Finish(id),
            Sealed::Refusal { version, .. } => Self::Refusal(version),
            Sealed::Reset { id, .. } => Self::Reset(id),
            Sealed::Data { id } => {
                let counter = u64::from_le_bytes(*datagram[size_of_val(&id)..].first_chunk()?);
                if counter & PATH_FRAME == 0 { Self::Packet(id) } else { Self::PathFrame(id) }
            }
        })
    }
}

//! Packets between two ends: proving an address, sealing, numbering, and one notification for each.

mod acks;
mod budget;
mod congestion;
mod cookie;
mod dialer;
mod emulator;
mod listener;
mod mismatch;
mod noise;
mod outbox;
#[cfg(feature = "internals")]
mod outside;
mod path;
mod patience;
mod quota;
mod race;
mod reorder;
mod reset;
mod restart;
mod seal;
mod size_check;
mod suspicion;
mod tap;
mod timing;

pub(crate) use acks::{Acks, Notification, Standing};
pub(crate) use budget::Budget;
pub(crate) use congestion::Congestion;
pub use congestion::RateLimit;
pub(crate) use dialer::{DialError, Dialer};
pub(crate) use emulator::Emulator;
pub(crate) use listener::{Arrival, Listener};
pub(crate) use mismatch::Mismatch;
pub use noise::{ParseKeyError, PublicKey, SecretKey};
pub(crate) use outbox::Outbox;
pub use outbox::Transmit;
#[cfg(feature = "internals")]
pub use outside::SealedDatagram;
pub(crate) use path::Path;
pub(crate) use quota::{Quota, host_of};
pub(crate) use race::Race;
pub(crate) use reorder::{EarlyPacket, Reorder};
pub(crate) use restart::Restart;
pub use seal::PROTOCOL_VERSION;
pub(crate) use size_check::SizeCheck;
pub(crate) use suspicion::{SoftError, Suspicion};
pub(crate) use tap::Tap;
#[cfg(feature = "host")]
pub(crate) use tap::{Recorder, Tapped};
pub(crate) use timing::{DelaySample, PathClock};

/// The source of all randomness in the core, seeded by the caller.
pub(crate) type Random = rand::rngs::ChaCha20Rng;

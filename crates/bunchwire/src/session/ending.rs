//! How a connection ends.

use std::fmt;
use std::time::Duration;

use crate::channel::Fault;
use crate::limits;

/// Why a connection ended. Both ends report the same reason, if the goodbye gets through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EndReason {
    /// The client left.
    Disconnect,
    /// One end heard nothing for too long.
    Timeout,
    /// The server removed the player.
    Kicked,
    /// The server shut down.
    Shutdown,
    /// The handshake or login was turned down.
    Refused,
    /// The same player, or the same address, connected again.
    Replaced,
    /// Nothing listens at the peer's port.
    Unreachable,
    /// One end had too much to buffer, or sent too fast.
    Overflow,
    /// One end broke the protocol.
    Protocol,
}

impl EndReason {
    const NAMES: [(Self, &str); 9] = [
        (Self::Disconnect, "disconnect"),
        (Self::Timeout, "timeout"),
        (Self::Kicked, "kicked"),
        (Self::Shutdown, "shutdown"),
        (Self::Refused, "refused"),
        (Self::Replaced, "replaced"),
        (Self::Unreachable, "unreachable"),
        (Self::Overflow, "overflow"),
        (Self::Protocol, "protocol"),
    ];

    /// The reason as one lower-case word.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }

    /// How long reliable data may hold up the goodbye: only an orderly end waits for it.
    pub(super) fn patience(self) -> Duration {
        if matches!(self, Self::Disconnect | Self::Kicked | Self::Shutdown) {
            limits::CLOSE_FLUSH
        } else {
            Duration::ZERO
        }
    }
}

/// The end of a connection, or of one player's part in it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ending {
    /// The reason.
    pub reason: EndReason,
    /// A kick's or refusal's exact text, or else a sentence about the cause. It may come from the peer.
    pub detail: String,
}

impl Ending {
    pub(super) fn new(reason: EndReason, detail: impl Into<String>) -> Self {
        Self { reason, detail: detail.into() }
    }

    /// The detail, cut to what one packet carries.
    pub(super) fn short_detail(&self) -> &str {
        &self.detail[..self.detail.floor_char_boundary(limits::CLOSE_TEXT_BYTES)]
    }

    /// `reason:detail`, as it goes on the wire.
    pub(super) fn encode(&self) -> String {
        format!("{}:{}", self.reason.name(), self.short_detail())
    }

    /// A reason that we do not know, such as Unreal's own, is a disconnect with that as its detail.
    pub(crate) fn decode(text: &str) -> Self {
        let known = text.split_once(':').and_then(|(name, detail)| {
            EndReason::NAMES
                .iter()
                .find(|(_, known)| *known == name)
                .map(|&(reason, _)| Self::new(reason, detail))
        });
        known.unwrap_or_else(|| Self::new(EndReason::Disconnect, text))
    }
}

impl From<Fault> for Ending {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Protocol(detail) => Self::new(EndReason::Protocol, detail),
            Fault::Overflow(detail) => Self::new(EndReason::Overflow, detail),
        }
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.reason.name())?;
        if self.detail.is_empty() {
            Ok(())
        } else {
            write!(f, ": {}", crate::wording::escape(&self.detail))
        }
    }
}

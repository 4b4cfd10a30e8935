//! How a connection ends.

use std::fmt;

use super::Fault;
use crate::limits;
use crate::link::Mismatch;

/// Why a connection ended. Both ends report the same reason, if the goodbye gets through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EndReason {
    /// The client left.
    Disconnect,
    /// One end heard nothing for too long, the server forgot the connection, or the path drops large datagrams.
    ///
    /// Timeouts are judged after the waiting datagrams are read, so an end that stalls does not blame its peers.
    /// Even with `bNoTimeouts`, a connection ends at
    /// [`UNACKNOWLEDGED_PACKETS`](crate::limits::UNACKNOWLEDGED_PACKETS), which by default takes 25 to 32 minutes
    /// of silence.
    ///
    /// After a reset from a server, a client waits 0.5 s and two round trips for an answer, or 3 s if the server
    /// has a new key.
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
    ///
    /// After "port unreachable", an end asks its peer for an answer every 50 ms. It gives up after 0.8 s or twice
    /// `KeepAliveTime`, plus two round trips. With `AllowPlayerPortUnreach`, a joined player's connection stays.
    Unreachable,
    /// One end had too much to buffer, or sent too fast.
    Overflow,
    /// One end broke the protocol.
    Protocol,
    /// The server handed its match over. The client follows to the URL in the detail.
    Handover,
}

impl EndReason {
    const NAMES: [(Self, &str); 10] = [
        (Self::Disconnect, "disconnect"),
        (Self::Timeout, "timeout"),
        (Self::Kicked, "kicked"),
        (Self::Shutdown, "shutdown"),
        (Self::Refused, "refused"),
        (Self::Replaced, "replaced"),
        (Self::Unreachable, "unreachable"),
        (Self::Overflow, "overflow"),
        (Self::Protocol, "protocol"),
        (Self::Handover, "handover"),
    ];

    /// The reason as one lower-case word.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }

    /// Whether neither end chose it, so that trying again may help.
    pub(crate) fn is_network(self) -> bool {
        matches!(self, Self::Timeout | Self::Unreachable)
    }

    /// Whether reliable data may hold up the goodbye.
    pub(crate) fn is_orderly(self) -> bool {
        matches!(self, Self::Disconnect | Self::Kicked | Self::Shutdown | Self::Handover)
    }
}

/// The end of a connection, or of one player's part in it.
///
/// The end that closes repeats a goodbye every 50 ms until it is acknowledged, for up to
/// [`CLOSE_LINGER`](crate::limits::CLOSE_LINGER). If every copy is lost, the peer ends with a timeout instead.
///
/// A disconnect, kick, shutdown or handover first waits for earlier reliable data. It gives up when none has
/// arrived for [`CLOSE_FLUSH`](crate::limits::CLOSE_FLUSH), or after
/// [`CLOSE_FLUSH_TOTAL`](crate::limits::CLOSE_FLUSH_TOTAL). If a client gives up, both endings say so. If a server
/// does, the client's ending says so and the server warns, because it has already raised `Left`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ending {
    /// The reason.
    pub reason: EndReason,
    /// A kick's or refusal's exact text, or else a sentence about the cause. It may come from the peer.
    pub detail: String,
    /// Bytes of reliable data, sent before a disconnect, kick, shutdown or handover, that the closing end gave up
    /// on. They were not acknowledged, so some of its last calls may not have run.
    pub undelivered_bytes: usize,
}

impl Ending {
    pub(crate) fn new(reason: EndReason, detail: impl Into<String>) -> Self {
        Self { reason, detail: detail.into(), undelivered_bytes: 0 }
    }

    /// The detail, cut to what one packet carries.
    pub(crate) fn short_detail(&self) -> &str {
        &self.detail[..self.detail.floor_char_boundary(limits::CLOSE_TEXT_BYTES)]
    }

    /// The same, for a close that gave up on `bytes`. A disconnect has no text of the game's, so its detail says so.
    pub(crate) fn without(mut self, bytes: usize) -> Self {
        self.undelivered_bytes = self.undelivered_bytes.max(bytes);
        if self.reason == EndReason::Disconnect && bytes > 0 {
            self.detail = undelivered(bytes);
        }
        self
    }

    /// `reason:detail`, or `reason-undelivered bytes:detail`, as it goes on the wire.
    pub(crate) fn encode(&self) -> String {
        let (reason, detail) = (self.reason.name(), self.short_detail());
        match self.undelivered_bytes {
            0 => format!("{reason}:{detail}"),
            bytes => format!("{reason}-{bytes}:{detail}"),
        }
    }

    /// A reason that we do not know, such as Unreal's own, is a disconnect with that as its detail.
    pub(crate) fn decode(text: &str) -> Self {
        let known = text.split_once(':').and_then(|(head, detail)| {
            let (name, bytes) = head.split_once('-').unwrap_or((head, "0"));
            let &(reason, _) = EndReason::NAMES.iter().find(|(_, known)| *known == name)?;
            Some(Self { undelivered_bytes: bytes.parse().ok()?, ..Self::new(reason, detail) })
        });
        known.unwrap_or_else(|| Self::new(EndReason::Disconnect, text))
    }
}

pub(crate) fn undelivered(bytes: usize) -> String {
    format!("{bytes} bytes of reliable data may not have arrived")
}

impl From<Mismatch> for Ending {
    fn from(mismatch: Mismatch) -> Self {
        let detail = match mismatch {
            Mismatch::Network { server, client } => format!(
                "network version mismatch: the server has {server} and the client {client}; \
                 use the same schema, or the same NetworkVersion, on both"
            ),
            Mismatch::Handshake { server, client } => format!(
                "handshake version mismatch: the server has {server} and the client {client}; \
                 use the same WireLayout on both ends"
            ),
            Mismatch::Envelope { server: 0, .. } => {
                "the server is plain and the client is sealed; \
                use --plain (Envelope=Plain) on both ends or on neither"
                    .into()
            }
            Mismatch::Envelope { server, client } => format!(
                "protocol version mismatch: the server has {server} and the client {client}; \
                 use the same release on both ends"
            ),
        };
        Self::new(EndReason::Refused, detail)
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
        if !self.detail.is_empty() {
            write!(f, ": {}", crate::wording::escape(&self.detail))?;
        }
        if self.undelivered_bytes > 0 && self.reason != EndReason::Disconnect {
            write!(f, " ({})", undelivered(self.undelivered_bytes))?;
        }
        Ok(())
    }
}

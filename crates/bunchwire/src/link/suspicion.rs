//! Signs that the peer is gone.
//!
//! None is believed at once. A NAT's old port is unreachable while its client lives on at a new one,
//! and a sign can be forged, or be about another server. A sign only has the peer asked for an answer,
//! and the connection ends if none comes.
//!
//! A client that has heard nothing for 0.4 s sends every 50 ms for a second, so that the server sees a new address
//! in time.

use std::time::Duration;

/// A sign, from the weakest to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum SoftError {
    /// A reset with the connection's id and the wrong token, as a server with a new key sends.
    StrangeReset,
    /// The system's "port unreachable".
    Unreachable,
    /// A reset with the right token.
    Reset,
}

const STRANGE_RESET_WAIT: Duration = Duration::from_secs(3);
/// Time for a quiet client to notice that it hears nothing, and to show up at its new address.
const UNREACHABLE_WAIT: Duration = Duration::from_millis(800);
const RESET_WAIT: Duration = Duration::from_millis(500);
/// A round trip that a stall has inflated counts as this much.
const LONGEST_ROUND_TRIP: Duration = Duration::from_secs(2);

pub(crate) struct Suspicion {
    error: SoftError,
    first_seen: Duration,
    last_seen: Duration,
    /// The first packet sent after the error. Only a report on it shows that the peer outlived that.
    pub packet: u64,
}

impl Suspicion {
    /// Raises `suspicion` with `error`, unless it already has a stronger one.
    pub fn raise(suspicion: &mut Option<Self>, now: Duration, error: SoftError, packet: u64) {
        match suspicion {
            Some(suspicion) if suspicion.error > error => {}
            Some(suspicion) if suspicion.error == error => suspicion.last_seen = now,
            _ => *suspicion = Some(Self { error, first_seen: now, last_seen: now, packet }),
        }
    }

    /// Whether the peer should still be asked for an answer.
    pub fn is_fresh(&self, now: Duration) -> bool {
        now < self.last_seen + STRANGE_RESET_WAIT
    }

    /// The error, if the peer has been silent for long enough since.
    pub fn confirmed(
        &self,
        now: Duration,
        last_heard: Duration,
        round_trip: Duration,
        keep_alive: Duration,
    ) -> Option<SoftError> {
        let (until, wait) = match self.error {
            // Anyone who sees a packet can make one of these, so they have to keep coming.
            SoftError::StrangeReset => (self.last_seen, STRANGE_RESET_WAIT),
            SoftError::Unreachable => (now, UNREACHABLE_WAIT.max(keep_alive.saturating_mul(2))),
            SoftError::Reset => (now, RESET_WAIT),
        };
        let silence = until.saturating_sub(self.first_seen.max(last_heard));
        (silence >= wait.saturating_add(2 * round_trip.min(LONGEST_ROUND_TRIP)))
            .then_some(self.error)
    }
}

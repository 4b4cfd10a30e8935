//! What a simulated link does to the datagrams on it.

use std::time::Duration;

/// The faults of one direction of one client's link.
///
/// ```
/// # use std::time::Duration;
/// # use bunchwire::testkit::Conditions;
/// let mobile = Conditions::CLEAN.with_loss(0.05).with_lag(Duration::from_millis(75));
/// assert_eq!((mobile.loss, mobile.bandwidth), (0.05, None));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct Conditions {
    /// The chance that a datagram is lost, from 0 to 1.
    pub loss: f64,
    /// Above 1, losses come in bursts of this many datagrams on average, and make up the same share.
    pub burst: f64,
    /// The chance that it arrives twice.
    pub duplication: f64,
    /// The one-way delay.
    pub lag: Duration,
    /// Up to this much further delay, which reorders datagrams.
    pub jitter: Duration,
    /// Bytes a second that the link carries. What exceeds it queues.
    pub bandwidth: Option<u32>,
    /// How long that queue may be. A datagram that would wait longer is lost. It starts as a second.
    pub buffer: Duration,
    /// Bytes of the largest datagram that the link carries. Larger ones are lost.
    pub largest_datagram: Option<usize>,
}

impl Conditions {
    /// Everything gets through at once.
    pub const CLEAN: Self = Self {
        loss: 0.0,
        burst: 1.0,
        duplication: 0.0,
        lag: Duration::ZERO,
        jitter: Duration::ZERO,
        bandwidth: None,
        buffer: Duration::from_secs(1),
        largest_datagram: None,
    };

    /// Nothing gets through.
    pub const OUTAGE: Self = Self::CLEAN.with_loss(1.0);

    /// The same with this [`loss`](Self::loss).
    pub const fn with_loss(self, loss: f64) -> Self {
        Self { loss, ..self }
    }

    /// The same with this [`burst`](Self::burst).
    pub const fn with_burst(self, burst: f64) -> Self {
        Self { burst, ..self }
    }

    /// The same with this [`duplication`](Self::duplication).
    pub const fn with_duplication(self, duplication: f64) -> Self {
        Self { duplication, ..self }
    }

    /// The same with this [`lag`](Self::lag).
    pub const fn with_lag(self, lag: Duration) -> Self {
        Self { lag, ..self }
    }

    /// The same with this [`jitter`](Self::jitter).
    pub const fn with_jitter(self, jitter: Duration) -> Self {
        Self { jitter, ..self }
    }

    /// The same with this [`bandwidth`](Self::bandwidth).
    pub const fn with_bandwidth(self, bandwidth: u32) -> Self {
        Self { bandwidth: Some(bandwidth), ..self }
    }

    /// The same with this [`buffer`](Self::buffer).
    pub const fn with_buffer(self, buffer: Duration) -> Self {
        Self { buffer, ..self }
    }

    /// The same with this [`largest_datagram`](Self::largest_datagram).
    pub const fn with_largest_datagram(self, bytes: usize) -> Self {
        Self { largest_datagram: Some(bytes), ..self }
    }

    /// The chance of losing a datagram, given the fate of the one before (Gilbert's model).
    pub(super) fn chance_of_loss(&self, follows_loss: bool) -> f64 {
        match follows_loss {
            _ if self.burst <= 1.0 || self.loss <= 0.0 || self.loss >= 1.0 => self.loss,
            true => (1.0 - 1.0 / self.burst).max(2.0 - 1.0 / self.loss),
            false => self.loss / (self.burst * (1.0 - self.loss)),
        }
    }
}

impl Default for Conditions {
    fn default() -> Self {
        Self::CLEAN
    }
}

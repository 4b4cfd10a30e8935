//! How much a connection may send in one flush: a token bucket.

use std::time::Duration;

use super::Congestion;

/// Unused allowance is kept for this many seconds, or for one flush if those are rarer.
const BURST: f64 = 0.05;
/// A longer pause earns no more.
const LONGEST_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Debug, Default)]
pub(crate) struct Budget {
    /// Headers and a last large bunch take it below zero, which the next flush pays back.
    tokens: f64,
    refilled: Duration,
}

impl Budget {
    /// Starts a flush.
    #[inline]
    pub fn refill(&mut self, now: Duration, congestion: &mut Congestion) {
        let elapsed = now.saturating_sub(std::mem::replace(&mut self.refilled, now));
        let interval = elapsed.min(LONGEST_INTERVAL).as_secs_f64();
        congestion.on_flush(now, interval, self.tokens < congestion.rate() * interval / 4.0);
        let rate = congestion.rate();
        self.tokens = (self.tokens + rate * interval).min(rate * interval.max(BURST));
    }

    /// Bytes that may go out now.
    #[inline]
    pub fn available(&self) -> usize {
        self.tokens as usize
    }

    #[inline]
    pub fn spend(&mut self, bytes: usize) {
        self.tokens -= bytes as f64;
    }
}

//! How much a connection may send: a rate cap that backs off while the path is congested.

use std::time::Duration;

use crate::limits;

/// The least round trip is forgotten after one to two of these, in case the route has changed.
const BASELINE_PERIOD: Duration = Duration::from_secs(10);
/// Delay above the least round trip that means a queue. It allows for both ends' tick intervals.
const QUEUE_DELAY: Duration = Duration::from_millis(120);
/// Radio links lose packets without being full, so only heavier loss counts as congestion.
const CONGESTED_LOSS: f64 = 0.35;
/// Bytes a second below which backing off would only stall the game.
const LEAST_RATE: f64 = 4000.0;
/// The climb of one round trip. Steps that were a share of the cap would swamp a link far below it.
const GROWTH: f64 = 1.04;
/// Unused allowance is kept for this long, or for one flush if those are rarer.
const BURST: Duration = Duration::from_millis(50);

/// Smoothed round trip and loss.
#[derive(Debug, Default)]
pub(crate) struct RoundTrip {
    pub smoothed: Option<Duration>,
    /// The recent share of packets lost, from 0 to 1.
    pub loss: f64,
    /// The least samples of the previous period and of this one.
    least: [Duration; 2],
    period_end: Duration,
}

impl RoundTrip {
    pub fn on_notification(&mut self, now: Duration, delivered: bool, sample: Option<Duration>) {
        self.loss += (f64::from(u8::from(!delivered)) - self.loss) / 64.0;
        let Some(sample) = sample else { return };
        if self.smoothed.is_none() || now >= self.period_end {
            self.least = [self.smoothed.map_or(sample, |_| self.least[1]), sample];
            self.period_end = now + BASELINE_PERIOD;
        }
        self.least[1] = self.least[1].min(sample);
        self.smoothed = Some(self.smoothed.map_or(sample, |smoothed| (smoothed * 7 + sample) / 8));
    }

    /// How long to wait for a notification before prompting the peer for one.
    pub fn probe_after(&self) -> Duration {
        self.smoothed.map_or(Duration::from_millis(100), |smoothed| {
            smoothed + smoothed / 2 + Duration::from_millis(10)
        })
    }

    fn is_congested(&self) -> bool {
        let queued =
            self.smoothed.unwrap_or_default().saturating_sub(self.least[0].min(self.least[1]));
        queued > QUEUE_DELAY || self.loss > CONGESTED_LOSS
    }
}

/// A token bucket, whose rate falls by a quarter each congested round trip and climbs back in steps.
#[derive(Debug, Default)]
pub(crate) struct Budget {
    /// Bytes a second; `None` for no limit.
    cap: Option<f64>,
    rate: f64,
    /// Headers and a last large bunch take it below zero, which the next flush pays back.
    tokens: f64,
    refilled: Duration,
    adjusted: Duration,
}

impl Budget {
    /// Sets the cap in bytes a second, where 0 means none.
    pub fn set_cap(&mut self, cap: u32) {
        self.cap = (cap > 0).then_some(cap.into());
        self.rate = cap.into();
    }

    /// The rate in force, in bytes a second.
    pub fn rate(&self) -> Option<u32> {
        self.cap.map(|_| self.rate as u32)
    }

    /// Only the first call for each `now` does anything.
    #[inline]
    pub fn refill(&mut self, now: Duration, path: &RoundTrip) {
        if let Some(cap) = self.cap.filter(|_| now != self.refilled) {
            self.refill_to(cap, now, path);
        }
    }

    fn refill_to(&mut self, cap: f64, now: Duration, path: &RoundTrip) {
        if now >= self.adjusted + path.probe_after().max(Duration::from_millis(100)) {
            let rate = if path.is_congested() { self.rate * 0.75 } else { self.rate * GROWTH };
            self.rate = rate.max(LEAST_RATE).min(cap);
            self.adjusted = now;
        }
        let elapsed = now.saturating_sub(self.refilled).min(Duration::from_millis(250));
        let most = self.rate * elapsed.max(BURST).as_secs_f64();
        self.tokens = (self.tokens + self.rate * elapsed.as_secs_f64()).min(most);
        self.refilled = now;
    }

    /// Bytes that may go out now.
    pub fn available(&self) -> usize {
        self.cap.map_or(limits::PACKET_WINDOW * limits::PACKET_BYTES, |_| self.tokens as usize)
    }

    pub fn spend(&mut self, bytes: usize) {
        if self.cap.is_some() {
            self.tokens -= bytes as f64;
        }
    }
}

//! Rate limits.

use std::time::Duration;

/// Lets through at most `MaxNetTickRate` flushes a second.
pub(super) struct Pace {
    period: Duration,
    next: Duration,
}

impl Pace {
    pub fn new(rate: u32) -> Self {
        Self { period: Duration::from_secs(1) / rate.max(1), next: Duration::ZERO }
    }

    /// Half a period early is on time, so that ticks at just this rate all pass despite jitter.
    pub fn is_due(&mut self, now: Duration) -> bool {
        let is_due = now + self.period / 2 >= self.next;
        if is_due {
            self.next = self.next.max(now.saturating_sub(self.period / 2)) + self.period;
        }
        is_due
    }
}

/// A token bucket that holds two seconds' worth, for the burst that follows an outage.
#[derive(Default)]
pub(super) struct Quota {
    used: f64,
    updated: Duration,
}

impl Quota {
    /// Takes `amount` if the rate allows it. A rate of 0 allows everything.
    pub fn take(&mut self, now: Duration, per_second: u32, amount: usize) -> bool {
        let rate = f64::from(per_second);
        self.used = (self.used - rate * now.saturating_sub(self.updated).as_secs_f64()).max(0.0);
        self.updated = now;
        let is_allowed = per_second == 0 || self.used + amount as f64 <= 2.0 * rate;
        if is_allowed && per_second > 0 {
            self.used += amount as f64;
        }
        is_allowed
    }
}

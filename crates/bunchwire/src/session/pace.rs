//! The limit on flushes.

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

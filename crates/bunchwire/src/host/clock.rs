//! The time, and the pace of a tick loop.

use std::time::{Duration, Instant, SystemTime};

const NANOS_PER_SECOND: u128 = 1_000_000_000;

/// Unix time that never jumps: it reads the wall clock once, and a monotonic one from then on.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    started: Instant,
    unix_time_at_start: Duration,
}

impl Clock {
    /// A clock that starts at the present Unix time.
    pub fn new() -> Self {
        let unix_time_at_start = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Self { started: Instant::now(), unix_time_at_start }
    }

    /// The time since the Unix epoch.
    pub fn now(&self) -> Duration {
        self.unix_time_at_start + self.started.elapsed()
    }
}

impl Default for Clock {
    fn default() -> Self {
        Self::new()
    }
}

/// Paces a loop. Ticks lie on a fixed grid, so late wake-ups do not add up.
#[derive(Clone, Debug)]
pub struct Ticker {
    started: Instant,
    rate: u128,
    tick: u128,
}

impl Ticker {
    /// Ticks `rate` times a second, and at least once, counting from now.
    pub fn new(rate: u32) -> Self {
        Self { started: Instant::now(), rate: rate.max(1).into(), tick: 0 }
    }

    /// Sleeps until the next tick. After a stall it returns at once, and skips the ticks it missed.
    pub fn wait(&mut self) {
        std::thread::sleep(self.advance(self.started.elapsed()));
    }

    /// Moves on to the next tick, and returns how far off it is.
    fn advance(&mut self, elapsed: Duration) -> Duration {
        let latest_due = elapsed.as_nanos() * self.rate / NANOS_PER_SECOND;
        self.tick = latest_due.max(self.tick + 1);
        let due = (self.tick * NANOS_PER_SECOND).div_ceil(self.rate);
        Duration::from_nanos_u128(due).saturating_sub(elapsed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: Duration = Duration::from_millis(1);

    #[test]
    fn neither_rounding_nor_work_makes_ticks_drift() {
        let (mut ticker, mut now) = (Ticker::new(30), Duration::ZERO);
        for _ in 0..30 * 3600 {
            now += 7 * MS;
            now += ticker.advance(now);
        }
        assert_eq!(now, Duration::from_secs(3600));
    }

    #[test]
    fn a_stall_is_followed_by_one_tick_and_then_the_grid() {
        let mut ticker = Ticker::new(10);
        assert_eq!(ticker.advance(5030 * MS), Duration::ZERO);
        assert_eq!(ticker.advance(5040 * MS), 60 * MS);
    }

    #[test]
    fn a_rate_of_zero_ticks_once_a_second() {
        assert_eq!(Ticker::new(0).advance(Duration::ZERO), 1000 * MS);
    }
}

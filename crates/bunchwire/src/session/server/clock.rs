//! The times that a server has besides `now`.

use std::time::{Duration, SystemTime};

pub(super) struct MatchClock {
    /// It runs with `now`, and stands still while the match has no server. Absences and drains go by it.
    time: Duration,
    /// The `now` that it was, unless the match has just been restored.
    last: Option<Duration>,
    /// A `now`, and the Unix time that it was.
    wall: (Duration, Duration),
}

impl MatchClock {
    pub fn new() -> Self {
        Self { time: Duration::ZERO, last: Some(Duration::ZERO), wall: Default::default() }
    }

    pub fn time(&self) -> Duration {
        self.time
    }

    #[inline]
    pub fn advance(&mut self, now: Duration) {
        let passed = now.saturating_sub(self.last.replace(now).unwrap_or(now));
        self.time = self.time.saturating_add(passed);
    }

    pub fn go_on_from(&mut self, time: Duration) {
        (self.time, self.last) = (time, None);
    }

    pub fn set_wall(&mut self, now: Duration, time: SystemTime) {
        self.wall = (now, time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default());
    }

    pub fn unix_time(&self, now: Duration) -> Duration {
        let (then, unix_time) = self.wall;
        unix_time + now.saturating_sub(then)
    }
}

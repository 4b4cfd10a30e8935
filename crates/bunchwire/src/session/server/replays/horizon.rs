//! How much of a replay may be shown.

use std::time::Duration;

use crate::recording::Replay;

/// How often a file that is still being written is looked at.
const REFRESH_INTERVAL: Duration = Duration::from_millis(100);

pub(super) struct Horizon {
    /// What is still to pass before the file's last tick may be shown.
    wait: Duration,
    delay: Duration,
    /// The file's duration when it was last looked at.
    duration: Duration,
    looked_at: Option<Duration>,
}

impl Horizon {
    /// A finished file needs no `delay`.
    pub fn new(replay: &Replay, delay: Duration) -> Self {
        let delay = if replay.is_finished() { Duration::ZERO } else { delay };
        Self { wait: delay, delay, duration: replay.duration(), looked_at: None }
    }

    /// The latest time that may be shown. There is none before the delay has first passed.
    pub fn time(&self) -> Option<Duration> {
        self.duration.checked_sub(self.wait)
    }

    /// Has `look` find the file's duration now and then, and says whether it did. The last seconds of a
    /// file that has stopped growing come out as time passes.
    pub fn advance(&mut self, now: Duration, look: impl FnOnce() -> Duration) -> bool {
        let passed = now.saturating_sub(*self.looked_at.get_or_insert(now));
        if passed < REFRESH_INTERVAL {
            return false;
        }
        let duration = look();
        self.wait =
            if duration > self.duration { self.delay } else { self.wait.saturating_sub(passed) };
        (self.duration, self.looked_at) = (duration, Some(now));
        true
    }
}

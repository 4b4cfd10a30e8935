//! How much time a write may claim to cover, and how fast its writer has been.

use std::time::Duration;

use crate::limits;

/// The most time that a writer can have in hand, for writes that come sooner than the last.
const SPARE: Duration = Duration::from_millis(250);
/// The seconds over which a speed is averaged. One write alone is too short for its rounding.
const MEMORY: f64 = 0.25;

/// A writer's own clock is exact, so a speed check by it passes every honest move. It is believed as long as
/// all its claims together are not ahead of the server's clock.
#[derive(Clone, Copy)]
pub(super) struct WriterClock {
    since: Duration,
    saved: Duration,
    /// The writer's seconds at the last write of this term.
    written: Option<f64>,
}

impl WriterClock {
    /// For a new term. One that follows `earlier` saves no more, or a cheat would provoke corrections.
    pub fn new(now: Duration, earlier: Option<Self>) -> Self {
        Self { since: now, saved: earlier.map_or(SPARE, |it| it.saved), written: None }
    }

    /// The time that a write covers, given its writer's clock.
    pub fn spend(&mut self, now: Duration, written: f64) -> Duration {
        let passed = now.saturating_sub(std::mem::replace(&mut self.since, now));
        let last = self.written.replace(written);
        let claimed =
            last.map_or(passed, |last| Duration::from_secs_f64((written - last).max(0.0)));
        let granted = claimed.min(passed + self.saved);
        self.saved = (passed + self.saved - granted).min(SPARE);
        granted
    }
}

/// The distance and the time of recent writes, in which older ones count for less.
#[derive(Clone, Copy, Default)]
pub(super) struct Odometer {
    distance: f64,
    seconds: f64,
}

impl Odometer {
    /// The same after one more write. A long rest buys no teleport: no honest gap is longer than a silence.
    #[must_use]
    pub fn after(self, distance: f64, elapsed: Duration) -> Self {
        let seconds = elapsed.min(limits::WRITER_SILENCE + SPARE).as_secs_f64();
        let kept = (-seconds / MEMORY).exp();
        Self { distance: self.distance * kept + distance, seconds: self.seconds * kept + seconds }
    }

    pub fn speed(self) -> f32 {
        if self.distance == 0.0 { 0.0 } else { (self.distance / self.seconds) as f32 }
    }
}

//! When a replay's next tick is due.
//!
//! Each flush is a *beat*. A beat plays a whole number of recorded ticks, or a tick lasts a whole number of
//! beats. So clients get the recorded values, evenly spaced, at any speed.

use std::ops::RangeInclusive;
use std::time::Duration;

use crate::recording::Replay;

/// A recording's ticks are taken to be this far apart until it has two,
const USUAL_INTERVAL: Duration = Duration::from_nanos(1_000_000_000 / 30);
/// and then as measured, within this.
const INTERVALS: RangeInclusive<Duration> = Duration::from_millis(1)..=Duration::from_secs(1);
/// Beats come faster with the speed, up to what a server at 120 frames a second can flush.
const SHORTEST_BEAT: Duration = Duration::from_micros(8300);
/// A stall of the recording server is cut to this many intervals.
const LONGEST_GAP: u32 = 4;
/// A stall of this one is made up by at most this much.
const LONGEST_DEBT: Duration = Duration::from_millis(500);

pub(super) struct Transport {
    speed: f32,
    /// Between two recorded ticks.
    interval: Duration,
    due: Option<Duration>,
    /// Until the next recorded tick.
    idle_beats: u32,
    beat: Duration,
}

impl Transport {
    pub fn new(replay: &Replay) -> Self {
        let interval = USUAL_INTERVAL;
        let mut transport = Self { speed: 1.0, interval, due: None, idle_beats: 0, beat: interval };
        transport.measure(replay);
        transport
    }

    pub fn measure(&mut self, replay: &Replay) {
        if let ticks @ 1.. = replay.ticks().end() - replay.ticks().start() {
            let interval = replay.duration().div_f64(ticks as f64);
            self.interval = interval.clamp(*INTERVALS.start(), *INTERVALS.end());
        }
    }

    pub fn speed(&self) -> f32 {
        self.speed
    }

    pub fn set_speed(&mut self, speed: f32) {
        (self.speed, self.idle_beats) = (speed, 0);
    }

    /// Beats in each recorded tick, or 1.
    pub fn stretch(&self) -> u32 {
        (self.speed.recip().round() as u32).max(1)
    }

    /// Recorded ticks in each beat, or 1.
    fn stride(&self) -> u32 {
        (SHORTEST_BEAT.mul_f32(self.speed).div_duration_f32(self.interval).ceil() as u32).max(1)
    }

    /// The time between beats, if the recording's ticks are regular.
    pub fn period(&self) -> Duration {
        self.beat_for(self.interval * self.stride())
    }

    fn beat_for(&self, played: Duration) -> Duration {
        played.div_f64(f64::from(self.speed) * f64::from(self.stretch()))
    }

    /// Whether a flush at `now` has another beat. Its first may be a little early and its others must be
    /// late, so that frames at just the rate of the beats each get one, despite jitter.
    pub fn is_due(&mut self, now: Duration, is_first: bool) -> bool {
        let (period, due) = (self.period(), self.due.get_or_insert(now));
        *due = now.saturating_sub(LONGEST_DEBT).max(*due);
        if is_first { *due <= now + period / 4 } else { *due + period <= now }
    }

    /// How many recorded ticks this beat plays, unless it only draws out the last.
    pub fn ticks_to_play(&self) -> Option<u32> {
        (self.idle_beats == 0).then(|| self.stride())
    }

    /// Ends a beat, which has `played` so much of the recording.
    pub fn end_beat(&mut self, played: Option<Duration>) {
        if self.idle_beats > 0 {
            self.idle_beats -= 1;
        } else if let Some(played) = played {
            let usual = self.interval * self.stride();
            self.beat = self.beat_for(played.clamp(usual / LONGEST_GAP, usual * LONGEST_GAP));
            self.idle_beats = self.stretch() - 1;
        } else {
            self.beat = self.period();
        }
        self.due.iter_mut().for_each(|due| *due += self.beat);
    }
}

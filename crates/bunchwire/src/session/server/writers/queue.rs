//! A jitter buffer for one actor's writes, so that others see it move as evenly as its writer did.
//!
//! A writer's frames are not the server's ticks. So the buffer plays the writer's clock back a little
//! late, and each tick finds its place between two writes.

use std::collections::VecDeque;
use std::time::Duration;

use crate::limits;

/// The seconds for which every write is held: until the next has come, even if one is lost.
const LEAST_WAIT: f64 = 0.035;
/// The most that jitter makes of that.
const LONGEST_WAIT: f64 = 0.135;
/// The share of time by which the wait shrinks while no write needs it.
const SHRINKING: f64 = 0.02;
/// Writes that are more seconds apart are separate moves.
const LONGEST_GAP: f64 = 0.11;

/// Its times are the writer's seconds since the first write.
pub(super) struct WriteQueue<W> {
    writes: VecDeque<(f64, W)>,
    newest: Option<Arrival>,
    /// The time of the last sample.
    played: Option<f64>,
}

#[derive(Clone, Copy)]
struct Arrival {
    /// The milliseconds that its writer has put on it.
    stamp: u32,
    time: f64,
    arrived: Duration,
    wait: f64,
}

/// The writer's state at one time, which is `share` of the way from one write to another.
pub(super) struct Sample<'a, W> {
    pub time: f64,
    pub from: &'a W,
    pub to: &'a W,
    pub share: f64,
}

impl<W> WriteQueue<W> {
    pub fn new() -> Self {
        Self { writes: VecDeque::new(), newest: None, played: None }
    }

    /// That of the newest write that has come.
    pub fn newest_stamp(&self) -> Option<u32> {
        self.newest.map(|it| it.stamp)
    }

    /// Takes a write, unless it is no newer than the last. One that came quicker than that waits longer.
    pub fn push(&mut self, now: Duration, stamp: u32, write: W) -> bool {
        let (mut time, mut wait) = (0.0, LEAST_WAIT);
        if let Some(last) = self.newest {
            let millis @ 1.. = stamp.wrapping_sub(last.stamp).cast_signed() else { return false };
            let (apart, passed) = (f64::from(millis) / 1000.0, now.saturating_sub(last.arrived));
            time = last.time + apart;
            wait = last.wait + apart - passed.as_secs_f64() * (1.0 + SHRINKING);
        }
        self.newest =
            Some(Arrival { stamp, time, arrived: now, wait: wait.clamp(LEAST_WAIT, LONGEST_WAIT) });
        if self.writes.len() == limits::PENDING_WRITES {
            self.writes.pop_front();
        }
        self.writes.push_back((time, write));
        true
    }

    /// The seconds until the newest write is due.
    pub fn waiting(&self, now: Duration) -> f64 {
        self.newest
            .map_or(0.0, |it| (it.wait - now.saturating_sub(it.arrived).as_secs_f64()).max(0.0))
    }

    /// The state that is due, if that is later than the last.
    pub fn sample(&mut self, now: Duration) -> Option<Sample<'_, W>> {
        let time = self.newest?.time - self.waiting(now);
        while self.writes.get(1).is_some_and(|&(next, _)| next <= time) {
            self.writes.pop_front();
        }
        let (start, from) = self.writes.front().filter(|&&(start, _)| start <= time)?;
        if self.played.is_some_and(|played| played >= time) {
            return None;
        }
        self.played = Some(time);
        Some(match self.writes.get(1).filter(|(end, _)| end - start <= LONGEST_GAP) {
            Some((end, to)) => Sample { time, from, to, share: (time - start) / (end - start) },
            None => Sample { time: *start, from, to: from, share: 0.0 },
        })
    }
}

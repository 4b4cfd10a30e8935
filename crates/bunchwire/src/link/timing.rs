//! Unreal's timing block, which tells a sender how long its packets took, and the smoothed round trip.
//!
//! A report has its writer's clock, and for how long that end has held the packet that it acknowledges.
//! So the sender can take the way back out of a round trip, and with it both its own slow frames and any
//! queue that it does not cause.
//!
//! A packet that acknowledges bunches has a report, and otherwise one packet in every 150 ms has. The clock is
//! in milliseconds. The hold is 2 to 255 ms, and goes in Unreal's field for the frame time. Unreal's client
//! sends no frame time, so `bunchwire probe` sends no report.

use std::time::Duration;

use crate::wire::{FrameTime, Timing};

const CLOCK_MILLIS: i64 = 1024;
/// How far the way back can shorten at once, and not be taken for a longer one that has wrapped the clock.
const LARGEST_FALL_MILLIS: i64 = 384;
/// A shorter hold is not worth its byte.
const LEAST_HOLD_MILLIS: u128 = 2;
/// Packets that ask for no answer are timed this often: a little more than keep-alives are sent.
const IDLE_INTERVAL: Duration = Duration::from_millis(150);
/// A sample that is this much later than the last counts as much as all before it.
const SMOOTHING: Duration = Duration::from_millis(250);

/// What a report says of the way that one packet took.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DelaySample {
    pub sent: Duration,
    /// Seconds on the way there, plus the unknown difference between the two clocks.
    pub delay: f64,
}

#[derive(Debug, Default)]
pub(crate) struct PathClock {
    is_withheld: bool,
    last_report: Option<Duration>,
    /// Milliseconds that the way back usually takes, less the difference between the clocks.
    way_back: Option<i64>,
    /// The smoothed round trip, and when it was last measured.
    round_trip: Option<(Duration, Duration)>,
}

impl PathClock {
    /// Ends all reports.
    #[cfg(feature = "host")]
    pub fn withhold(&mut self) {
        self.is_withheld = true;
    }

    /// The block for a packet that acknowledges one from the time `arrived`, if it should have one.
    #[inline]
    pub fn report(&mut self, now: Duration, arrived: Duration, is_owed: bool) -> Option<Timing> {
        let is_due = is_owed || self.last_report.is_none_or(|last| now >= last + IDLE_INTERVAL);
        if !is_due || self.is_withheld {
            return None;
        }
        let frame_time = match now.saturating_sub(arrived).as_millis() {
            ..LEAST_HOLD_MILLIS => FrameTime::Absent,
            256.. if !is_owed => return None,
            held => FrameTime::Millis(held.min(255) as u8),
        };
        self.last_report = Some(now);
        Some(Timing { clock: (millis(now) % CLOCK_MILLIS) as u16, frame_time })
    }

    /// Takes in the peer's block about the packet from the time `sent`.
    pub fn read(&mut self, now: Duration, sent: Duration, timing: Timing) -> DelaySample {
        let held = if let FrameTime::Millis(held) = timing.frame_time { held } else { 0 };
        let round_trip = now.saturating_sub(sent + Duration::from_millis(held.into()));
        self.smooth(now, round_trip);

        let wrapped = millis(now) - i64::from(timing.clock);
        let usual = self.way_back.get_or_insert(wrapped % CLOCK_MILLIS);
        let least = *usual - LARGEST_FALL_MILLIS;
        let way_back = least + (wrapped - least).rem_euclid(CLOCK_MILLIS);
        *usual += (way_back - *usual) / 2;
        DelaySample { sent, delay: round_trip.as_secs_f64() - way_back as f64 / 1000.0 }
    }

    /// By time and not only by count, so that the few samples of an idle connection keep it right.
    fn smooth(&mut self, now: Duration, sample: Duration) {
        let (old, then) = self.round_trip.unwrap_or((sample, now));
        let age = now.saturating_sub(then);
        let gain = age.div_duration_f64(age + SMOOTHING).max(0.125);
        self.round_trip = Some((old.mul_f64(1.0 - gain) + sample.mul_f64(gain), now));
    }

    #[inline]
    pub fn round_trip(&self) -> Option<Duration> {
        self.round_trip.map(|(smoothed, _)| smoothed)
    }

    /// How long to wait for a notification before prompting the peer for one.
    pub fn probe_after(&self) -> Duration {
        self.round_trip().map_or(Duration::from_millis(100), |smoothed| {
            smoothed + smoothed / 2 + Duration::from_millis(10)
        })
    }
}

#[inline]
fn millis(time: Duration) -> i64 {
    time.as_millis() as i64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_delay_follows_the_way_there_alone_whatever_the_clocks_say() {
        let ms = Duration::from_millis;
        for offset in [0, 511, 1023, 86_400_777] {
            let (mut sender, mut receiver) = (PathClock::default(), PathClock::default());
            // The way there, the hold and the way back.
            let trips = [(20, 0, 20), (20, 200, 20), (20, 0, 600), (1500, 9, 20), (20, 0, 1)];
            let delays = (1..).zip(trips).map(|(number, (there, held, back))| {
                let (sent, arrived) = (5000 * number, 5000 * number + there + offset);
                let timing = receiver.report(ms(arrived + held), ms(arrived), true).unwrap();
                sender.read(ms(sent + there + held + back), ms(sent), timing).delay
            });
            let delays = Vec::from_iter(delays);
            let above_first = delays.iter().map(|it| ((it - delays[0]) * 1000.0).round());
            assert_eq!(Vec::from_iter(above_first), [0.0, 0.0, 0.0, 1480.0, 0.0]);
        }
    }
}

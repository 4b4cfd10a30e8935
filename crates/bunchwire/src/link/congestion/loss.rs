//! Watching the loss for a link that drops what is beyond its rate, with too small a buffer to show in the delay.
//!
//! Such loss is steady, where a radio's comes in bursts. So packets are judged in *slices*, and only an
//! unbroken *streak* of lossy slices is suspected.

use std::time::Duration;

use super::{Finding, LEAST_RATE, Tally};

const SLICE_PACKETS: u64 = 12;
/// A slice is lossy if this much more of it is lost than usual.
const MARGIN: f64 = 0.05;
const WARY_SLICES: u32 = 3;
const SUSPECTED_SLICES: u32 = 8;
const TRIAL_PACKETS: u64 = 36;
/// One that seems to help a little goes on, since a burst may hide the rest.
const UNCLEAR_TRIAL_PACKETS: u64 = 108;
/// A trial must end two thirds of the excess loss, or else this share of all packets.
const CLEAR_FALL: f64 = 0.3;
/// The packets over which the usual loss is averaged.
const MEMORY_PACKETS: f64 = 200.0;
const MOST_USUAL_LOSS: f64 = 0.8;
/// Usual loss above this is tried again, at doubling intervals: two connections that flood one link each
/// find that sending less does not help. The times are round ones, so that a server's try together.
const DOUBTFUL_LOSS: f64 = 0.12;
const FIRST_RETRIAL_SECONDS: u64 = 8;
const LAST_RETRIAL_SECONDS: u64 = 128;

#[derive(Clone, Copy, Debug, Default)]
struct Streak {
    slices: u32,
    packets: Tally,
    sent_over: Duration,
}

impl Streak {
    fn and(self, other: Self) -> Self {
        let (slices, packets) = (self.slices + other.slices, self.packets + other.packets);
        Self { slices, packets, sent_over: self.sent_over + other.sent_over }
    }

    fn capacity(&self, usual_loss: f64) -> f64 {
        self.packets.passed_bytes(usual_loss) / self.sent_over.as_secs_f64()
    }
}

#[derive(Debug, Default)]
pub(super) struct LossWatch {
    /// The share of packets that is lost however little is sent.
    usual: f64,
    /// When the packet before the present slice was sent, and the count up to it.
    slice_start: Option<(Duration, Tally)>,
    streak: Streak,
    /// When the trial of that streak began.
    trial: Option<Duration>,
    /// The interval to the next retrial in seconds, and its time.
    retrial: Option<(u64, Duration)>,
    /// The last few slices, lossy or not.
    recent: [Streak; 2],
}

impl LossWatch {
    pub fn usual(&self) -> f64 {
        self.usual
    }

    pub fn restart(&mut self) {
        (self.slice_start, self.streak, self.trial) = Default::default();
    }

    /// Whether the loss is up, so that the rate should not grow.
    pub fn is_wary(&self) -> bool {
        self.streak.slices >= WARY_SLICES
    }

    /// `total` counts up to the packet from the time `sent`.
    #[inline]
    pub fn on_notification(
        &mut self,
        now: Duration,
        sent: Duration,
        total: Tally,
    ) -> Option<Finding> {
        let start = self.slice_start.filter(|_| self.trial.is_none_or(|began| sent >= began));
        let (started, before) = *self.slice_start.insert(start.unwrap_or((sent, total)));
        match (total.packets - before.packets, self.trial) {
            (TRIAL_PACKETS.., Some(_)) => self.judge_trial(total - before),
            (SLICE_PACKETS.., None) => {
                self.slice_start = Some((sent, total));
                self.judge_slice(now, total - before, sent - started)
            }
            _ => None,
        }
    }

    fn judge_slice(&mut self, now: Duration, slice: Tally, sent_over: Duration) -> Option<Finding> {
        // An outage says nothing either way.
        if slice.lost == slice.packets {
            return None;
        }
        let slice_streak = Streak { slices: 1, packets: slice, sent_over };
        if self.recent[1].slices == SUSPECTED_SLICES / 2 {
            self.recent = [self.recent[1], Streak::default()];
        }
        (self.streak, self.recent[1]) =
            (self.streak.and(slice_streak), self.recent[1].and(slice_streak));
        if self.is_retrial_due(now) {
            (self.streak, self.usual, self.trial) =
                (self.recent[0].and(self.recent[1]), 0.0, Some(now));
            return Some(Finding::Suspected(self.streak.capacity(0.0)));
        }
        let streak = &mut self.streak;
        let is_slow = slice.bytes() <= LEAST_RATE * sent_over.as_secs_f64();
        if is_slow || slice.loss() <= self.usual + MARGIN {
            let packets = std::mem::take(streak).packets;
            let gain = packets.packets as f64 / (packets.packets as f64 + MEMORY_PACKETS);
            self.set_usual(self.usual + gain * (packets.loss() - self.usual));
            return None;
        }
        if streak.slices < SUSPECTED_SLICES || streak.sent_over.is_zero() {
            return None;
        }
        self.trial = Some(now);
        Some(Finding::Suspected(streak.capacity(self.usual)))
    }

    fn is_retrial_due(&mut self, now: Duration) -> bool {
        let is_due = self.retrial.is_some_and(|(_, time)| now >= time);
        let interval = match self.retrial {
            _ if self.usual < DOUBTFUL_LOSS => None,
            None => Some(FIRST_RETRIAL_SECONDS),
            Some((interval, _)) if is_due => Some((2 * interval).min(LAST_RETRIAL_SECONDS)),
            Some(_) => return false,
        };
        let time_after = |seconds: u64| {
            Duration::from_secs((now.as_secs() + seconds / 2).next_multiple_of(seconds))
        };
        self.retrial = interval.map(|seconds| (seconds, time_after(seconds)));
        let recent = self.recent[0].and(self.recent[1]);
        is_due && recent.packets.loss() >= DOUBTFUL_LOSS && recent.capacity(0.0) > LEAST_RATE
    }

    fn judge_trial(&mut self, trial: Tally) -> Option<Finding> {
        let suspected = self.streak.packets.loss();
        let needed = ((suspected - self.usual) * 2.0 / 3.0).min(CLEAR_FALL);
        let fall = suspected - trial.loss();
        if (needed / 3.0..needed).contains(&fall) && trial.packets < UNCLEAR_TRIAL_PACKETS {
            return None;
        }
        if fall < needed {
            self.set_usual((self.streak.packets + trial).loss());
            return Some(Finding::Refuted);
        }
        self.set_usual(trial.loss());
        Some(Finding::Confirmed(self.streak.capacity(self.usual)))
    }

    fn set_usual(&mut self, loss: f64) {
        self.usual = loss.min(MOST_USUAL_LOSS);
    }
}

//! Watching the delay for a queue that we have built. Times are seconds.
//!
//! Such a queue grows for as long as we send too much, or else overflows. So a delay that goes up and then
//! stays, with no loss, is the path's own, and needs no trial.

use std::time::Duration;

use super::delay::UsualDelay;
use super::{Finding, LEAST_RATE, TRIAL_SHARE, Tally};
use crate::link::DelaySample;

/// A queue is tolerated up to this long, and these bytes of ours. Counting bytes has the faster of two
/// connections on one link give way first.
const TOLERATED: f64 = 0.003;
const TOLERATED_BYTES: f64 = 400.0;
/// A *rise* is a run of samples that are all too high. It is judged once it has this many and is this long.
const RISE_SAMPLES: u32 = 3;
const RISE_SPAN: f64 = 0.06;
/// One that has not grown in this time is no queue.
const FLAT_SPAN: f64 = 1.5;
/// A trial looks this long for each further fall of the delay.
const TRIAL_STEP: f64 = 0.3;
/// The delay must be back to normal for so many samples, unless a queue was expected: jitter dips too.
const CLEAR_SAMPLES: u32 = 5;
/// A queue that is this long and has begun to drain is drained faster.
const DEEP: f64 = 0.3;
/// So many steps that do not help are each followed by one with less still: the path may carry less than it
/// seemed to, or another connection may keep the queue full until its own trial begins.
const VAIN_STEPS: u32 = 3;
/// They end early if the delay has neither grown nor brought this much more loss: at once, if it began with a jump.
const NEW_PATH_LOSS: f64 = 0.12;

/// What the connection was doing when a sample came.
#[derive(Clone, Copy)]
pub(super) struct Sending {
    pub total: Tally,
    /// The time between two flushes.
    pub interval: f64,
    pub usual_loss: f64,
    /// A known bottleneck that the rate is about at, so that a queue is to be expected.
    pub bottleneck: Option<f64>,
}

#[derive(Clone, Copy, Debug)]
struct Point {
    sent: f64,
    delay: f64,
    total: Tally,
}

#[derive(Clone, Copy, Debug)]
struct Rise {
    /// It began with more of a step than a creeping rate causes.
    is_jump: bool,
    first: Point,
    least: f64,
    highest: f64,
    samples: u32,
    /// More has been lost since it began than is usual. With the delay, that is a full buffer.
    is_overflowing: bool,
}

impl Rise {
    fn with(self, Point { delay, total, .. }: Point, usual_loss: f64) -> Self {
        Self {
            least: self.least.min(delay),
            highest: self.highest.max(delay),
            samples: self.samples + 1,
            is_overflowing: (total - self.first.total).is_overflowing(usual_loss),
            ..self
        }
    }

    /// Whether the delay has gone down by itself, so that it is jitter or needs nothing from us.
    fn has_passed(&self, delay: f64, level: f64, noise: f64) -> bool {
        let halfway = self.highest - noise.max((self.highest - level) / 2.0);
        !self.is_overflowing && delay < halfway.max(level + noise)
    }
}

/// A trial, one step at a time.
#[derive(Clone, Copy, Debug)]
struct Drain {
    rise: Rise,
    capacity: f64,
    /// The last sample from before this step, and when the step began.
    before: Point,
    step_began: f64,
    delay_before: f64,
    least: f64,
    has_helped: bool,
    vain_steps: u32,
    /// The latest samples that were all back to normal.
    clear_samples: u32,
}

impl Drain {
    /// Whether the delay has fallen by a good part of what the bytes held back would explain.
    fn has_step_helped(&self, point: Point, jitter: f64) -> bool {
        let expected = (1.0 - TRIAL_SHARE) * (point.sent - self.step_began);
        self.delay_before - self.least >= 0.4 * expected + 2.0 * jitter
    }

    /// The most that the path can have carried in a second of this step, if its queue has not run empty.
    fn step_capacity(&self, point: Point, jitter: f64) -> f64 {
        let span = point.sent - self.before.sent - (self.delay_before - self.least) - jitter;
        (point.total - self.before.total).bytes() / span.max(TOLERATED)
    }

    fn next(self, step_began: f64, before: Point) -> Self {
        Self { before, step_began, delay_before: self.least, least: f64::MAX, ..self }
    }
}

#[derive(Clone, Copy, Debug, Default)]
enum QueueState {
    #[default]
    Clear,
    Rising(Rise),
    /// A trial began at this time, and the samples are still of packets from before.
    Awaiting(Rise, f64),
    Draining(Drain),
}

#[derive(Debug, Default)]
pub(super) struct QueueWatch {
    state: QueueState,
    last: Option<Point>,
    usual: UsualDelay,
    /// While the delay is high, whether that began with a jump.
    has_jumped: Option<bool>,
    /// Smoothed, in bytes a second. A trial does not count, or it would pass by raising what is tolerated.
    send_rate: f64,
}

impl QueueWatch {
    pub fn restart(&mut self) {
        self.state = QueueState::Clear;
    }

    /// The queue is empty, which is a good time to take the path's measure.
    pub fn on_drained(&mut self) {
        self.usual.begin_window();
    }

    /// The queue was ours after all.
    pub fn excuse_nothing(&mut self) {
        self.usual.withdraw_excuse();
    }

    /// Whether the delay is up, so that the rate should do no more than creep.
    pub fn is_wary(&self) -> bool {
        matches!(self.state, QueueState::Rising(_))
    }

    pub fn on_sample(
        &mut self,
        now: Duration,
        sample: DelaySample,
        sending: Sending,
    ) -> Option<Finding> {
        const SEND_RATE_MEMORY: f64 = 0.25;
        let point =
            Point { sent: sample.sent.as_secs_f64(), delay: sample.delay, total: sending.total };
        let last = self.last.replace(point).unwrap_or(point);
        let (passed, bytes) = (point.sent - last.sent, (point.total - last.total).bytes());
        if matches!(self.state, QueueState::Clear | QueueState::Rising(_)) {
            self.send_rate =
                (self.send_rate * SEND_RATE_MEMORY + bytes) / (SEND_RATE_MEMORY + passed);
        }
        self.usual.learn(point.delay, point.delay - last.delay, passed, sending.interval);

        let (level, noise) = (self.usual.level(), self.noise(sending.interval));
        let is_high =
            point.delay > level + noise + TOLERATED_BYTES / self.send_rate.max(LEAST_RATE);
        self.has_jumped =
            is_high.then(|| self.has_jumped.unwrap_or(point.delay - last.delay > noise));
        match std::mem::take(&mut self.state) {
            QueueState::Clear | QueueState::Rising(_) if !is_high => None,
            QueueState::Rising(rise) if !rise.has_passed(point.delay, level, noise) => {
                self.judge_rise(now, rise.with(point, sending.usual_loss), point, sending)
            }
            QueueState::Clear | QueueState::Rising(_) => {
                let rise = Rise {
                    is_jump: self.has_jumped == Some(true),
                    first: point,
                    least: point.delay,
                    highest: point.delay,
                    samples: 1,
                    is_overflowing: false,
                };
                self.state = QueueState::Rising(rise);
                None
            }
            QueueState::Awaiting(rise, began) if point.sent < began => {
                if rise.has_passed(point.delay, level, noise) {
                    return Some(Finding::Refuted);
                }
                self.state = QueueState::Awaiting(rise.with(point, sending.usual_loss), began);
                Some(Finding::Suspected(self.capacity(rise.first, point, sending)))
            }
            QueueState::Awaiting(rise, step_began) => {
                let (capacity, delay_before) =
                    (self.capacity(rise.first, last, sending), last.delay.max(point.delay));
                let drain = Drain {
                    rise,
                    capacity,
                    before: last,
                    step_began,
                    delay_before,
                    least: f64::MAX,
                    has_helped: false,
                    vain_steps: 0,
                    clear_samples: 0,
                };
                self.judge_drain(now, drain, point, is_high, sending)
            }
            QueueState::Draining(drain) if is_high && point.sent < drain.step_began => {
                let delay_before = last.delay.max(point.delay);
                self.state = QueueState::Draining(Drain { before: point, delay_before, ..drain });
                None
            }
            QueueState::Draining(drain) => self.judge_drain(now, drain, point, is_high, sending),
        }
    }

    /// A flush leaves as one burst, whose last packet may wait for a whole interval with no queue standing.
    fn noise(&self, interval: f64) -> f64 {
        interval + 1.5 * self.usual.jitter() + TOLERATED
    }

    /// The bytes a second that the path carried between two samples. With a queue standing, that is all it can.
    fn capacity(&self, first: Point, last: Point, sending: Sending) -> f64 {
        let grown = (last.delay - first.delay - self.usual.jitter()).max(0.0);
        let packets = last.total - first.total;
        let passed = packets.passed_bytes(sending.usual_loss) / (last.sent - first.sent + grown);
        // A queue that has neither grown nor overflowed is no news of a narrower path.
        let is_news = grown >= TOLERATED || packets.is_overflowing(sending.usual_loss);
        sending.bottleneck.filter(|_| !is_news).map_or(passed, |known| known.max(passed))
    }

    fn judge_rise(
        &mut self,
        now: Duration,
        rise: Rise,
        point: Point,
        sending: Sending,
    ) -> Option<Finding> {
        let (first, jitter, span) = (rise.first, self.usual.jitter(), point.sent - rise.first.sent);
        let is_lasting = rise.samples >= RISE_SAMPLES && span >= RISE_SPAN + 2.0 * jitter;
        let is_queue = point.delay - first.delay > self.noise(sending.interval) / 2.0 + jitter
            || rise.is_overflowing
            || (sending.bottleneck.is_some() && !rise.is_jump);
        if is_lasting && is_queue && self.send_rate > LEAST_RATE / 2.0 {
            self.state = QueueState::Awaiting(rise, now.as_secs_f64());
            return Some(Finding::Suspected(self.capacity(first, point, sending)));
        }
        match span < FLAT_SPAN {
            true => self.state = QueueState::Rising(rise),
            false => self.usual.rebase(rise.least - sending.interval),
        }
        None
    }

    fn judge_drain(
        &mut self,
        now: Duration,
        mut drain: Drain,
        point: Point,
        is_high: bool,
        sending: Sending,
    ) -> Option<Finding> {
        drain.least = drain.least.min(point.delay);
        // A delay that comes back while we send less had gone down by chance.
        drain.has_helped &= point.delay < drain.rise.highest - self.noise(sending.interval);
        drain.clear_samples = if is_high { 0 } else { drain.clear_samples + 1 };
        if !is_high {
            return self.judge_return(drain, point, sending);
        }
        if point.sent - drain.step_began < TRIAL_STEP + 6.0 * self.usual.jitter() {
            self.state = QueueState::Draining(drain);
            return None;
        }
        if !drain.has_step_helped(point, self.usual.jitter()) {
            return self.judge_vain_step(now, drain, point, sending);
        }
        let is_deep = drain.least - self.usual.level() > DEEP;
        if is_deep && !drain.has_helped {
            // The first measure may be partly of a wider path.
            drain.capacity = drain.capacity.min(drain.step_capacity(point, self.usual.jitter()));
        }
        self.state =
            QueueState::Draining(Drain { has_helped: true, ..drain.next(point.sent, point) });
        (is_deep && drain.vain_steps == 0)
            .then_some(Finding::Suspected(TRIAL_SHARE * TRIAL_SHARE * drain.capacity))
    }

    /// The delay is back to normal, but that may have been chance.
    fn judge_return(&mut self, drain: Drain, point: Point, sending: Sending) -> Option<Finding> {
        let (step, fall) = (point.sent - drain.step_began, drain.delay_before - drain.least);
        let has_fallen = point.delay < drain.rise.least || fall > self.noise(sending.interval);
        // No queue of ours drains faster than time passes.
        let has_drained =
            has_fallen && fall <= step + sending.interval + TOLERATED + self.usual.jitter();
        if !(drain.has_helped || has_drained) {
            return Some(Finding::Refuted);
        }
        if drain.clear_samples < CLEAR_SAMPLES && sending.bottleneck.is_none() {
            self.state = QueueState::Draining(drain);
            return None;
        }
        if self.usual.withdraw_excuse() {
            // What is left of the delay may be ours too.
            self.state = QueueState::Draining(Drain { has_helped: true, ..drain });
            return None;
        }
        Some(Finding::Confirmed(drain.capacity))
    }

    /// Tries with less still, or else takes what is left of the delay for the path's own.
    fn judge_vain_step(
        &mut self,
        now: Duration,
        mut drain: Drain,
        point: Point,
        sending: Sending,
    ) -> Option<Finding> {
        let Drain { rise, has_helped, vain_steps, .. } = drain;
        let margin = self.noise(sending.interval) + 2.0 * self.usual.jitter();
        // A queue that grows all the same shows that the path has narrowed further.
        if point.delay > drain.delay_before.max(rise.highest) + margin {
            drain.capacity = drain.capacity.min(self.capacity(drain.before, point, sending));
        }
        let still_overflows = (point.total - drain.before.total).is_overflowing(sending.usual_loss);
        let is_new_path = (rise.is_jump || vain_steps > 0)
            && !has_helped
            && sending.bottleneck.is_none()
            && point.delay.max(rise.highest) - rise.first.delay < margin
            && (point.total - rise.first.total).loss() < sending.usual_loss + NEW_PATH_LOSS;
        let is_drained = has_helped && !still_overflows && vain_steps > 0;
        if vain_steps == VAIN_STEPS || is_new_path || is_drained {
            self.usual.excuse(drain.least);
            return Some(if has_helped {
                Finding::Confirmed(drain.capacity)
            } else {
                Finding::Refuted
            });
        }
        let mut less =
            drain.capacity * if vain_steps == 0 { TRIAL_SHARE } else { TRIAL_SHARE * TRIAL_SHARE };
        // An overflow that outlasts a step was measured too kindly. Loss after the queue has fallen says
        // nothing of that.
        if still_overflows && vain_steps == 0 && !has_helped {
            less = less.min(self.capacity(drain.before, point, sending));
            drain.capacity = if rise.is_overflowing { less } else { drain.capacity };
        }
        let next = drain.next(now.as_secs_f64(), point);
        self.state = QueueState::Draining(Drain { vain_steps: vain_steps + 1, ..next });
        Some(Finding::Suspected(less))
    }
}

//! The rate of a connection, which falls only once sending less has been seen to help.
//!
//! Delay and loss have many causes that are not ours: a longer route, jitter, a radio. So either one only
//! raises a suspicion, and a *trial* settles it: for a moment the connection sends less than the path has
//! been delivering. If the symptom goes, the path has a *bottleneck*. The rate then starts just below
//! that, creeps up until the symptom is back, and climbs fast if it is not. If the symptom stays, it is
//! the path's new normal, and the rate is as before.

mod delay;
mod loss;
mod queue;
mod tally;

use std::ops::Range;
use std::time::Duration;

use self::loss::LossWatch;
use self::queue::QueueWatch;
use self::tally::Tally;
use super::DelaySample;

/// Bytes a second below which backing off would only stall the game.
const LEAST_RATE: f64 = 4000.0;
/// Stands for no cap. The packet window allows less.
const UNCAPPED: f64 = 1e9;
/// The share of the delivered rate that a trial sends.
const TRIAL_SHARE: f64 = 0.75;
/// A trial that hears nothing for this long is in an outage, and proves nothing.
const TRIAL_SILENCE: Duration = Duration::from_secs(2);
/// Nor does an outage show that a bottleneck has gone.
const GROWTH_SILENCE: Duration = Duration::from_millis(300);
/// The share of a bottleneck that the rate starts from.
const RESTART_SHARE: f64 = 0.82;
/// At these shares a queue is no surprise. Far beyond them the bottleneck is forgotten.
const NEAR_SHARES: Range<f64> = 0.93..1.15;
const FORGOTTEN_SHARE: f64 = 1.5;
/// It then gains this share of it in a second: slowly, since a queue grows until word of it comes back.
const CREEP: f64 = 0.022;
/// It also gains these bytes a second, which favours the smaller of two connections on one link.
const CREEP_BYTES: f64 = 100.0;
/// Beyond this share the bottleneck has gone, and the excess grows by itself in each `CLIMB_SECONDS`.
const KNEE: f64 = 1.04;
const CLIMB_SECONDS: f64 = 0.4;
/// A bottleneck is doubted until it is found twice within this ratio: the symptom may have gone by
/// chance, and a first measure is rough. Meanwhile the rate creeps so many times as fast.
const AGREEMENT: Range<f64> = 0.85..1.2;
const HASTE: f64 = 5.0;
/// A rate that is not used up learns nothing, and grows at this share of the speed.
const IDLE_GROWTH: f64 = 0.25;

/// What sets the rate of a connection.
///
/// A trial sends three quarters of what the path has been delivering. If that helps, the rate restarts at 82% of
/// the path's, and never falls below 3,000 bytes a second. Slow frames do not count as delay, and `MaxClientRate=0`
/// lifts only the cap.
///
/// - A link that widens takes up to about 10 s to be used in full.
/// - Two connections behind one bottleneck share it about evenly, with a queue of up to about 150 ms. With four, or
///   with a buffer of a few packets, one may get much less than another.
/// - Under 100 ms of jitter, a steady sender is on trial 3% of the time, or 8% with 10% loss as well. Now and then
///   such jitter passes for a queue, and lowers the rate by a fifth or more for some seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum RateLimit {
    /// The settings, such as `MaxClientRate`.
    #[default]
    Cap,
    /// The path, which has been shown to carry less.
    Path,
    /// Delay or loss has risen, and the connection sends less for a moment to see whether that helps.
    Trial,
}

impl RateLimit {
    /// The limit as one lower-case word.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cap => "cap",
            Self::Path => "path",
            Self::Trial => "trial",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Symptom {
    Queue,
    Loss,
}

/// What a watch makes of the latest news.
#[derive(Clone, Copy, Debug)]
enum Finding {
    /// It has begun a trial, or a further step of one. The path seems to carry this many bytes a second.
    Suspected(f64),
    /// Sending less has helped, and the path carries this many.
    Confirmed(f64),
    Refuted,
}

#[derive(Clone, Copy, Debug)]
struct Bottleneck {
    rate: f64,
    /// The one before was about the same.
    is_certain: bool,
}

#[derive(Debug)]
struct Trial {
    symptom: Symptom,
    rate: f64,
}

#[derive(Debug)]
pub(crate) struct Congestion {
    cap: f64,
    /// What the path is thought to carry. It may be above the cap.
    rate: f64,
    bottleneck: Option<Bottleneck>,
    trial: Option<Trial>,
    queue: QueueWatch,
    loss: LossWatch,
    /// All packets that have their notification.
    total: Tally,
    /// Seconds between the last two flushes.
    interval: f64,
    round_trip: f64,
    /// When the last notification came.
    last_news: Duration,
}

impl Default for Congestion {
    fn default() -> Self {
        let (queue, loss, total, last_news) = Default::default();
        let (cap, rate, interval, round_trip) = (UNCAPPED, UNCAPPED, 0.0, 0.0);
        Self {
            cap,
            rate,
            bottleneck: None,
            trial: None,
            queue,
            loss,
            total,
            interval,
            round_trip,
            last_news,
        }
    }
}

impl Congestion {
    /// Sets the cap in bytes a second, where 0 means none.
    pub fn set_cap(&mut self, cap: u32) {
        self.cap = if cap == 0 { UNCAPPED } else { cap.into() };
    }

    /// The rate in force, in bytes a second.
    #[inline]
    pub fn rate(&self) -> f64 {
        self.trial.as_ref().map_or(UNCAPPED, |trial| trial.rate).min(self.rate).min(self.cap)
    }

    /// The same for people, unless there is none, and what sets it.
    pub fn limit(&self) -> (Option<u32>, RateLimit) {
        let limit = match self.trial {
            _ if self.rate() == self.cap => RateLimit::Cap,
            Some(_) => RateLimit::Trial,
            None => RateLimit::Path,
        };
        ((self.rate() != UNCAPPED).then_some(self.rate() as u32), limit)
    }

    /// Lets `interval` seconds pass. The last flush `was_full` if it used all its allowance.
    #[inline]
    pub fn on_flush(&mut self, now: Duration, interval: f64, was_full: bool) {
        self.interval = interval;
        let silence = now.saturating_sub(self.last_news);
        if self.trial.take_if(|_| silence >= TRIAL_SILENCE).is_some() {
            self.start_watching();
        }
        if let (Some(bottleneck), None) = (self.bottleneck, &self.trial)
            && silence < GROWTH_SILENCE
        {
            self.grow(bottleneck, if was_full { interval } else { interval * IDLE_GROWTH });
        }
    }

    fn grow(&mut self, Bottleneck { rate: bottleneck, is_certain }: Bottleneck, seconds: f64) {
        if self.loss.is_wary() {
            return;
        }
        // A climb that kept doubling would be far past the next bottleneck before word of that came back.
        // A doubted one may be a low measure of one that is still there.
        let steepest = (bottleneck / 2.0).max(if is_certain { self.rate / 4.0 } else { 0.0 });
        let excess = (self.rate - KNEE * bottleneck).clamp(0.0, steepest);
        let climb = excess / CLIMB_SECONDS.max(2.0 * self.round_trip);
        let haste = if is_certain { 1.0 } else { HASTE };
        let creep = CREEP * bottleneck + CREEP_BYTES;
        self.rate += seconds * if self.queue.is_wary() { creep } else { haste * creep + climb };
        if self.rate >= self.cap.max(FORGOTTEN_SHARE * bottleneck) {
            (self.rate, self.bottleneck) = (UNCAPPED, None);
        }
    }

    /// Takes the notification of every packet, in order.
    #[inline]
    pub fn on_notification(
        &mut self,
        now: Duration,
        sent: Duration,
        bytes: usize,
        delivered: bool,
    ) {
        self.total.count(bytes, delivered);
        self.last_news = now;
        if self.may_watch(Symptom::Loss) {
            let finding = self.loss.on_notification(now, sent, self.total);
            finding.into_iter().for_each(|finding| self.act(Symptom::Loss, finding));
        }
    }

    /// Takes a sample of the newest packet that has its notification.
    pub fn on_delay(&mut self, now: Duration, sample: DelaySample, round_trip: Duration) {
        self.round_trip = round_trip.as_secs_f64();
        if self.may_watch(Symptom::Queue) {
            let sending = queue::Sending {
                total: self.total,
                interval: self.interval,
                usual_loss: self.loss.usual(),
                bottleneck: self
                    .bottleneck
                    .filter(|it| it.is_certain && NEAR_SHARES.contains(&(self.rate / it.rate)))
                    .map(|it| it.rate),
            };
            let finding = self.queue.on_sample(now, sample, sending);
            finding.into_iter().for_each(|finding| self.act(Symptom::Queue, finding));
        }
    }

    /// One symptom is on trial at a time.
    #[inline]
    fn may_watch(&self, symptom: Symptom) -> bool {
        self.trial.as_ref().is_none_or(|trial| trial.symptom == symptom)
    }

    #[cold]
    fn act(&mut self, symptom: Symptom, finding: Finding) {
        match finding {
            Finding::Suspected(capacity) => {
                let rate = (TRIAL_SHARE * capacity).max(TRIAL_SHARE * LEAST_RATE);
                self.trial = Some(Trial { symptom, rate });
                return;
            }
            Finding::Confirmed(capacity) => self.back_off(symptom, capacity.max(LEAST_RATE)),
            Finding::Refuted => {}
        }
        self.start_watching();
    }

    fn back_off(&mut self, symptom: Symptom, rate: f64) {
        let is_certain = self.bottleneck.is_some_and(|old| AGREEMENT.contains(&(rate / old.rate)));
        if symptom == Symptom::Loss {
            self.queue.excuse_nothing();
        }
        self.queue.on_drained();
        self.bottleneck = Some(Bottleneck { rate, is_certain });
        self.rate = self.rate.min(RESTART_SHARE * rate);
    }

    fn start_watching(&mut self) {
        self.trial = None;
        self.queue.restart();
        self.loss.restart();
    }
}

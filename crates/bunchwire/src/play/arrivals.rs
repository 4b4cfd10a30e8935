//! When the server's ticks reached a client, and the tick rate that this shows.

use std::collections::VecDeque;

/// How many arrivals the tick rate is measured over.
const CAPACITY: usize = 256;
/// Seconds between two arrivals that make one measurement of it.
const BASELINE: f64 = 0.5;
/// The rate has changed when all measurements of this many seconds,
const TREND: f64 = 0.9;
/// each over this many, so that a single stall is not in them all,
const TREND_BASELINE: f64 = 0.3;
/// are off in one direction by this share.
const TREND_MARGIN: f64 = 0.04;

/// A frame in which a newer tick came. Times are seconds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Arrival {
    pub time: f64,
    pub tick: f64,
    /// The tick that the client had to make do with until then.
    pub before: f64,
}

/// The latest arrivals since the server last changed its pace.
#[derive(Clone, Debug, Default)]
pub(super) struct Arrivals {
    samples: VecDeque<Arrival>,
    rate: f64,
}

impl Arrivals {
    /// `rate` holds until there is a measurement.
    pub fn new(rate: f64) -> Self {
        Self { samples: VecDeque::new(), rate }
    }

    /// The server has said that it goes on at this `rate`.
    pub fn expect(&mut self, rate: f64) {
        self.samples.drain(..self.samples.len().saturating_sub(1));
        self.rate = rate;
    }

    /// Says whether this arrival shows that the rate has changed.
    pub fn note(&mut self, arrival: Arrival) -> bool {
        if self.samples.len() == CAPACITY {
            self.samples.pop_front();
        }
        self.samples.push_back(arrival);
        let has_changed = self.has_changed(arrival.time);
        if has_changed {
            // The first measurements can straddle the change.
            self.samples.drain(..self.index_at(arrival.time - TREND / 2.0));
        }
        let span = arrival.time - self.samples[0].time;
        let is_brief = has_changed || self.samples.len() == CAPACITY;
        let baseline = if is_brief { BASELINE.min(span / 2.0) } else { BASELINE };
        // A stall or a burst does not move the median.
        self.rate = median(self.slopes(0, baseline)).unwrap_or(self.rate);
        has_changed
    }

    /// Ticks a second.
    pub fn rate(&self) -> f64 {
        self.rate
    }

    pub fn newest_tick(&self) -> f64 {
        self.samples.back().map_or(0.0, |arrival| arrival.tick)
    }

    pub fn since(&self, time: f64) -> impl Iterator<Item = &Arrival> + Clone {
        self.samples.range(self.index_at(time)..)
    }

    fn has_changed(&self, now: f64) -> bool {
        let Some(first) = self.index_at(now - TREND).checked_sub(1) else { return false };
        let errors = self.slopes(first, TREND_BASELINE).map(|slope| slope / self.rate - 1.0);
        let (count, least, most) = errors
            .fold((0, f64::MAX, f64::MIN), |(count, least, most), it| {
                (count + 1, least.min(it), most.max(it))
            });
        count > 2 && (least > TREND_MARGIN || most < -TREND_MARGIN)
    }

    fn index_at(&self, time: f64) -> usize {
        self.samples.partition_point(|arrival| arrival.time < time)
    }

    /// The rate from each arrival, starting at `first`, to the next one that is over `baseline` later.
    fn slopes(&self, first: usize, baseline: f64) -> impl Iterator<Item = f64> {
        let mut later = self.samples.range(first..).peekable();
        self.samples.range(first..).map_while(move |a| {
            while later.next_if(|b| b.time <= a.time + baseline).is_some() {}
            let b = later.peek()?;
            Some((b.tick - a.tick) / (b.time - a.time))
        })
    }
}

pub(super) fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.collect();
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable_by(middle, f64::total_cmp).1)
}

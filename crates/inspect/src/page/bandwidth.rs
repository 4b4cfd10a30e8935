//! Bits over time, for each connection and class, in buckets that widen as the capture grows.

use std::collections::BTreeMap;

use bunchwire::internals::wire::Side;
use serde::Serialize;

use crate::summary::UNKNOWN_CLASS;
use crate::{BothWays, Event, EventKind};

const FIRST_STEP_SECONDS: f64 = 0.1;
const BUCKETS: usize = 2048;
/// The buckets of all series together, beyond which they widen too.
const ALL_BUCKETS: usize = 1 << 20;
const CLASSES: usize = 32;
const SERIES: usize = 1 << 16;

/// Bits by bucket, from the first that has any.
#[derive(Default, Serialize)]
struct Series {
    first: usize,
    /// To the client, and to the server.
    bits: Vec<[u64; 2]>,
}

#[derive(Default, Serialize)]
pub(super) struct Chart {
    all: Series,
    classes: BTreeMap<String, Series>,
}

pub(super) struct Bandwidth {
    charts: BTreeMap<usize, Chart>,
    /// The seconds in a bucket.
    pub step: f64,
    series: usize,
    buckets: usize,
}

impl Default for Bandwidth {
    fn default() -> Self {
        Self { charts: BTreeMap::new(), step: FIRST_STEP_SECONDS, series: 0, buckets: 0 }
    }
}

impl Series {
    /// Adds to a bucket, and returns how many are new.
    fn add(&mut self, bucket: usize, [to_client, to_server]: [u64; 2]) -> usize {
        let before = self.bits.len();
        if before == 0 {
            self.first = bucket;
        }
        let at = bucket.saturating_sub(self.first);
        self.bits.resize(before.max(at + 1), [0; 2]);
        self.bits[at][0] += to_client;
        self.bits[at][1] += to_server;
        self.bits.len() - before
    }

    /// Joins the buckets in pairs, and returns how many are left.
    fn halve(&mut self) -> usize {
        let old = std::mem::take(self);
        (old.first..).zip(old.bits).map(|(bucket, bits)| self.add(bucket / 2, bits)).sum()
    }
}

impl Bandwidth {
    pub fn of(&self, connection: usize) -> Option<&Chart> {
        self.charts.get(&connection)
    }

    pub fn add_datagram(&mut self, time: f64, connection: usize, from: Side, bytes: usize) {
        let bucket = self.bucket(time);
        if self.series < SERIES && !self.charts.contains_key(&connection) {
            self.charts.insert(connection, Chart::default());
            self.series += 1;
        }
        if let Some(chart) = self.charts.get_mut(&connection) {
            self.buckets += chart.all.add(bucket, sent(from, 8 * bytes));
        }
    }

    pub fn add_event(&mut self, event: &Event<'_>) {
        use EventKind::{Call, Spawn, Update};
        let Some(life) = event.life.filter(|_| matches!(event.kind, Spawn | Update | Call)) else {
            return;
        };
        let (bucket, class) =
            (self.bucket(event.time), life.class.as_deref().unwrap_or(UNKNOWN_CLASS));
        let Some(Chart { classes, .. }) = self.charts.get_mut(&event.connection) else { return };
        let bits = sent(event.from, event.bits);
        if let Some(series) = classes.get_mut(class) {
            self.buckets += series.add(bucket, bits);
        } else if self.series < SERIES && classes.len() < CLASSES {
            self.buckets += classes.entry(class.into()).or_default().add(bucket, bits);
            self.series += 1;
        }
    }

    fn bucket(&mut self, time: f64) -> usize {
        while time / self.step >= BUCKETS as f64 || self.buckets > ALL_BUCKETS {
            let charts = self.charts.values_mut();
            let all = charts.flat_map(|chart| chart.classes.values_mut().chain([&mut chart.all]));
            self.buckets = all.map(Series::halve).sum();
            self.step *= 2.0;
        }
        (time / self.step) as usize
    }
}

fn sent(from: Side, bits: usize) -> [u64; 2] {
    let mut ways = BothWays::default();
    ways[from] = bits as u64;
    [ways.to_client, ways.to_server]
}

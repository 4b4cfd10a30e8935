//! Traffic among the debugger's monitors.

use std::time::{Duration, Instant};

use bunchwire::Traffic;
use godot::classes::Performance;
use godot::prelude::*;

/// A rate is taken over at least this long.
const WINDOW: Duration = Duration::from_millis(500);

/// A session's connections together.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub actors: f64,
    pub corrections: f64,
    bytes_sent: f64,
    bytes_received: f64,
    /// That of the worst connection, as is the loss.
    round_trip_ms: f64,
    loss_percent: f64,
    waiting_updates: f64,
}

struct Figure {
    key: &'static str,
    /// The debugger capitalises each word, which spoils a unit's symbol, and shows no fractions.
    monitor: &'static str,
    is_rate: bool,
    read: fn(&Totals) -> f64,
}

const fn figure(key: &'static str, monitor: &'static str, read: fn(&Totals) -> f64) -> Figure {
    Figure { key, monitor, is_rate: false, read }
}

const FIGURES: [Figure; 7] = [
    Figure { is_rate: true, ..figure("bytes_sent", "Bytes Out Per Second", |it| it.bytes_sent) },
    Figure {
        is_rate: true,
        ..figure("bytes_received", "Bytes In Per Second", |it| it.bytes_received)
    },
    figure("round_trip_ms", "Round Trip Milliseconds", |it| it.round_trip_ms),
    figure("loss_percent", "Percent Lost", |it| it.loss_percent),
    figure("waiting_updates", "Waiting Updates", |it| it.waiting_updates),
    figure("actors", "Actors", |it| it.actors),
    figure("corrections", "Corrections", |it| it.corrections),
];

impl Totals {
    pub fn with(self, traffic: &Traffic) -> Self {
        Self {
            bytes_sent: self.bytes_sent + traffic.bytes_sent as f64,
            bytes_received: self.bytes_received + traffic.bytes_received as f64,
            round_trip_ms: self.round_trip_ms.max(traffic.round_trip_ms.unwrap_or(0.0)),
            loss_percent: self.loss_percent.max(100.0 * traffic.loss),
            waiting_updates: self.waiting_updates + traffic.waiting_updates as f64,
            ..self
        }
    }

    pub fn to_dictionary(self) -> VarDictionary {
        let mut all = VarDictionary::new();
        FIGURES.iter().for_each(|it| all.set(it.key, (it.read)(&self)));
        all
    }
}

/// They are shown for as long as this lives.
pub struct Monitors(());

impl Monitors {
    /// None if another session has them.
    pub fn show(totals: impl Fn() -> Totals + Clone + 'static) -> Option<Self> {
        let mut performance = Performance::singleton();
        if performance.has_custom_monitor(&FIGURES[0].id()) {
            return None;
        }
        for it @ &Figure { is_rate, read, .. } in &FIGURES {
            let (totals, mut rate) = (totals.clone(), Rate::new());
            let sample = move |_: &[&Variant]| match read(&totals()) {
                total if is_rate => rate.after(total),
                value => value,
            };
            performance.add_custom_monitor(&it.id(), &Callable::from_fn(it.key, sample));
        }
        Some(Self(()))
    }
}

impl Drop for Monitors {
    fn drop(&mut self) {
        FIGURES.iter().for_each(|it| Performance::singleton().remove_custom_monitor(&it.id()));
    }
}

impl Figure {
    fn id(&self) -> String {
        format!("Bunchwire/{}", self.monitor)
    }
}

struct Rate {
    since: Instant,
    total: f64,
    rate: f64,
}

impl Rate {
    fn new() -> Self {
        Self { since: Instant::now(), total: 0.0, rate: 0.0 }
    }

    /// A total falls when a connection ends.
    fn after(&mut self, total: f64) -> f64 {
        let elapsed = self.since.elapsed();
        if elapsed >= WINDOW {
            let rate = (total - self.total).max(0.0) / elapsed.as_secs_f64();
            *self = Self { since: Instant::now(), total, rate };
        }
        self.rate
    }
}

//! What a load test has measured.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde::Serialize;

use super::runner::Record;
use crate::wording::escape;

/// What the bots of a [`LoadTest`](super::LoadTest) saw. It prints as a table. Times include the wait for a tick.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LoadReport {
    /// How many were asked for.
    pub bots: usize,
    /// How many of them got a player.
    pub joined: usize,
    /// How long it played.
    pub seconds: f64,
    /// The frames that each bot got. Below the test's rate, this machine could not keep up.
    pub ticks_per_second: f64,
    /// From opening the URL to having a player.
    pub join_ms: Option<Spread>,
    /// At the end of each connection.
    pub round_trip_ms: Option<Spread>,
    /// By all bots together.
    pub bytes_sent: u64,
    /// Likewise.
    pub bytes_received: u64,
    /// What went wrong.
    pub errors: Vec<BotErrors>,
}

/// Of one figure for each bot.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Spread {
    /// The middle one.
    pub median: f64,
    /// The worst.
    pub max: f64,
}

/// Errors that are alike.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BotErrors {
    /// The [name](crate::EndReason::name) of a connection's end, or `warning`, `call` or `unfinished`.
    pub reason: &'static str,
    /// In words.
    pub detail: String,
    /// How many there were. A call that keeps failing counts once for each bot.
    pub count: usize,
}

impl Spread {
    fn of(values: impl Iterator<Item = f64>) -> Option<Self> {
        let mut values: Vec<_> = values.collect();
        values.sort_by(f64::total_cmp);
        Some(Self { max: *values.last()?, median: values[values.len() / 2] })
    }
}

impl LoadReport {
    pub(super) fn of(bots: usize, played: Duration, ticks: u64, records: &[Record]) -> Self {
        let join_times = records.iter().filter_map(|it| it.join_time);
        let traffic = records.iter().flat_map(|it| &it.traffic);
        let mut counts = BTreeMap::new();
        for (error, count) in records.iter().flat_map(|it| &it.errors) {
            *counts.entry(error.clone()).or_default() += count;
        }
        Self {
            bots,
            joined: join_times.clone().count(),
            seconds: played.as_secs_f64(),
            ticks_per_second: ticks as f64 / played.as_secs_f64(),
            join_ms: Spread::of(join_times.map(|time| time.as_secs_f64() * 1000.0)),
            round_trip_ms: Spread::of(traffic.clone().filter_map(|it| it.round_trip_ms)),
            bytes_sent: traffic.clone().map(|it| it.bytes_sent).sum(),
            bytes_received: traffic.map(|it| it.bytes_received).sum(),
            errors: (counts.into_iter())
                .map(|((reason, detail), count)| BotErrors { reason, detail, count })
                .collect(),
        }
    }
}

impl fmt::Display for LoadReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let times = |spread: Option<Spread>| match spread {
            Some(Spread { median, max }) => format!("median {median:.1} ms, worst {max:.1} ms"),
            None => "-".into(),
        };
        let bytes = |total: u64| match self.joined {
            0 => format!("{total} bytes"),
            joined => {
                let rate = total as f64 / joined as f64 / self.seconds;
                format!("{total} bytes, {rate:.0} a second for each bot")
            }
        };
        let Self { joined, bots, seconds, .. } = self;
        writeln!(f, "joined      {joined} of {bots}, in a run of {seconds:.1} s")?;
        writeln!(f, "bots' ticks {:.1} a second", self.ticks_per_second)?;
        writeln!(f, "join time   {}", times(self.join_ms))?;
        writeln!(f, "round trip  {}", times(self.round_trip_ms))?;
        writeln!(f, "sent        {}", bytes(self.bytes_sent))?;
        writeln!(f, "received    {}", bytes(self.bytes_received))?;
        write!(f, "errors      {}", self.errors.iter().map(|it| it.count).sum::<usize>())?;
        self.errors.iter().try_for_each(|BotErrors { reason, detail, count }| {
            write!(f, "\n{count:>10}  {reason}: {}", escape(detail))
        })
    }
}

//! What `bots` prints at its end.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::ensure;
use bunchwire::internals::console::escape;
use serde::Serialize;

use super::Runner;

#[derive(Serialize)]
pub struct Report {
    bots: u16,
    joined: usize,
    seconds: f64,
    join_ms: Option<Spread>,
    round_trip_ms: Option<Spread>,
    bytes_sent: u64,
    bytes_received: u64,
    errors: Vec<Failure>,
}

/// Of one figure for each bot.
#[derive(Serialize)]
struct Spread {
    median: f64,
    max: f64,
}

#[derive(Serialize)]
struct Failure {
    reason: &'static str,
    detail: String,
    count: usize,
}

impl Spread {
    fn of(values: impl Iterator<Item = f64>) -> Option<Self> {
        let mut values: Vec<_> = values.collect();
        values.sort_by(f64::total_cmp);
        Some(Self { max: *values.last()?, median: values[values.len() / 2] })
    }
}

impl Report {
    pub(super) fn of(bots: u16, played: Duration, runners: &[Runner]) -> Self {
        let join_times = runners.iter().filter_map(|runner| runner.join_time);
        let traffic = runners.iter().flat_map(|runner| &runner.past_traffic);
        let mut counts = BTreeMap::new();
        for error in runners.iter().flat_map(|runner| &runner.errors) {
            *counts.entry(error.clone()).or_default() += 1;
        }
        Self {
            bots,
            joined: join_times.clone().count(),
            seconds: played.as_secs_f64(),
            join_ms: Spread::of(join_times.map(|time| time.as_secs_f64() * 1000.0)),
            round_trip_ms: Spread::of(traffic.clone().filter_map(|it| it.round_trip_ms)),
            bytes_sent: traffic.clone().map(|it| it.bytes_sent).sum(),
            bytes_received: traffic.map(|it| it.bytes_received).sum(),
            errors: (counts.into_iter())
                .map(|((reason, detail), count)| Failure { reason, detail, count })
                .collect(),
        }
    }

    /// A run fails only if nobody joined.
    pub fn verdict(&self) -> anyhow::Result<()> {
        let cause = self.errors.first().map_or("there was no time to", |error| &error.detail);
        ensure!(self.joined > 0, "no bot joined: {}", escape(cause));
        Ok(())
    }

    pub fn to_text(&self) -> String {
        let times = |spread: &Option<Spread>| match spread {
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
        let mut lines = vec![
            format!(
                "joined      {} of {}, in a run of {:.1} s",
                self.joined, self.bots, self.seconds
            ),
            format!("join time   {}", times(&self.join_ms)),
            format!("round trip  {}", times(&self.round_trip_ms)),
            format!("sent        {}", bytes(self.bytes_sent)),
            format!("received    {}", bytes(self.bytes_received)),
            format!("errors      {}", self.errors.iter().map(|it| it.count).sum::<usize>()),
        ];
        for Failure { reason, detail, count } in &self.errors {
            lines.push(format!("{count:>10}  {reason}: {}", escape(detail)));
        }
        lines.join("\n")
    }
}

//! One library on one workload, run in a process of its own.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use bunchwire_bench::{Genre, Options, Workload};
use serde::{Deserialize, Serialize};

use crate::measure::measure;
use crate::naia::{Naia, NaiaShooter, PlainUnit, QuantisedUnit};
use crate::pose::{Plain, Quantised};
use crate::replicon::{Replicon, RepliconShooter};
use crate::shooter;

/// A library, and how its game holds values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Entrant {
    Bunchwire,
    Replicon,
    RepliconQuantised,
    Naia,
    NaiaQuantised,
}

impl Entrant {
    pub fn label(self) -> &'static str {
        match self {
            Self::Bunchwire => "Bunchwire",
            Self::Replicon => "bevy_replicon",
            Self::RepliconQuantised => "bevy_replicon, quantised",
            Self::Naia => "naia",
            Self::NaiaQuantised => "naia, quantised",
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Figures {
    /// How many were measured.
    pub ticks: usize,
    pub server_ms_median: f64,
    pub server_ms_p99: f64,
    pub bytes_per_client_tick: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// Every client ended with the right values of all that it may see, and nothing else.
    Converged,
    Diverged,
    /// It did not get as far as the check, for this reason.
    Unfinished(String),
}

impl Outcome {
    pub fn of_check(passed: bool) -> Self {
        if passed { Self::Converged } else { Self::Diverged }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub workload: &'static str,
    pub library: Entrant,
    #[serde(flatten)]
    pub figures: Option<Figures>,
    pub outcome: Outcome,
}

/// A line from a row's process.
#[derive(Serialize, Deserialize)]
enum News {
    SoFar(Figures),
    Ended(Outcome),
}

impl News {
    fn tell(self) {
        println!("{}", serde_json::to_string(&self).expect("news is plain data"));
    }
}

/// Runs a row in this process, for a parent that is in [`watch`].
pub fn run(library: Entrant, workload: Workload, ticks: usize, budget: Duration) {
    std::panic::set_hook(Box::new(|panic| {
        let message = panic.payload_as_str().unwrap_or("no message");
        News::Ended(Outcome::Unfinished(format!("panicked: {message}"))).tell();
    }));
    let report = |figures| News::SoFar(figures).tell();
    let outcome = match library {
        Entrant::Bunchwire => {
            let options = Options { ticks, ..Options::default() };
            bunchwire_bench::run(workload, options, |_| {}).map(|run| {
                report(Figures {
                    ticks,
                    server_ms_median: run.server_ms_median,
                    server_ms_p99: run.server_ms_p99,
                    bytes_per_client_tick: run.bytes_per_client_tick,
                });
                Outcome::of_check(run.converged)
            })
        }
        Entrant::Replicon | Entrant::RepliconQuantised if workload.genre == Genre::Shooter => {
            shooter::measure::<RepliconShooter>(
                workload,
                library != Entrant::Replicon,
                (ticks, budget),
                report,
            )
        }
        Entrant::Naia | Entrant::NaiaQuantised if workload.genre == Genre::Shooter => {
            shooter::measure::<NaiaShooter>(
                workload,
                library != Entrant::Naia,
                (ticks, budget),
                report,
            )
        }
        Entrant::Replicon => measure::<Replicon<Plain>>(workload, ticks, budget, report),
        Entrant::RepliconQuantised => {
            measure::<Replicon<Quantised>>(workload, ticks, budget, report)
        }
        Entrant::Naia => measure::<Naia<PlainUnit>>(workload, ticks, budget, report),
        Entrant::NaiaQuantised => measure::<Naia<QuantisedUnit>>(workload, ticks, budget, report),
    };
    News::Ended(outcome.unwrap_or_else(|error| Outcome::Unfinished(format!("{error:#}")))).tell();
}

/// Starts a row's process, ends it within `limit`, and returns the last that it told.
pub fn watch(command: &mut Command, limit: Duration) -> Result<(Option<Figures>, Outcome)> {
    let mut child = command.stdout(Stdio::piped()).spawn().context("cannot start a row")?;
    let output = BufReader::new(child.stdout.take().expect("it is piped"));
    let (sender, lines) = mpsc::channel();
    std::thread::spawn(move || {
        output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
    });
    let (start, mut figures) = (Instant::now(), None);
    let outcome = loop {
        let line = lines.recv_timeout(limit.saturating_sub(start.elapsed()));
        match line.map(|line| serde_json::from_str(&line)) {
            Ok(Ok(News::SoFar(latest))) => figures = Some(latest),
            Ok(Ok(News::Ended(outcome))) => break outcome,
            // A library's own printing.
            Ok(Err(_)) => {}
            Err(RecvTimeoutError::Timeout) => {
                break Outcome::Unfinished(format!("stopped after {} s", limit.as_secs()));
            }
            Err(RecvTimeoutError::Disconnected) => {
                break Outcome::Unfinished(format!("ended with {}", child.wait()?));
            }
        }
    };
    child.kill()?;
    child.wait()?;
    Ok((figures, outcome))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_row_that_hangs_or_dies_keeps_the_ticks_that_it_ran() {
        let news = r#"{"SoFar":{"ticks":7,"server_ms_median":1,"server_ms_p99":2,"bytes_per_client_tick":3}}"#;
        for (end, why) in
            [("exec sleep 60", "stopped after 2 s"), ("exit 3", "ended with exit status: 3")]
        {
            let mut command = Command::new("sh");
            command.args(["-c", &format!("echo '{news}'; {end}")]);
            let (figures, outcome) = watch(&mut command, Duration::from_secs(2)).unwrap();
            assert_eq!((figures.unwrap().ticks, outcome), (7, Outcome::Unfinished(why.into())));
        }
    }
}

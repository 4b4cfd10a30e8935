//! `bunchwire sim`: seeded matches of random play and faults, checked against the promises.

use std::io::Write;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use bunchwire_sim::Tally;
use clap::value_parser;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use crate::output::print;

#[derive(clap::Args)]
pub struct Args {
    /// How many matches to play
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = value_parser!(u64).range(1..))]
    seeds: u64,
    /// The seed of the first match; the others count up from it
    #[arg(long, value_name = "FIRST", default_value_t = 0)]
    seed: u64,
    /// Tell every action and event, on standard error
    #[arg(long)]
    narrate: bool,
    /// Print how often each action, fault and event occurred
    #[arg(long)]
    tally: bool,
}

pub fn run(args: &Args, json: bool) -> Result<()> {
    let last = args.seed.checked_add(args.seeds - 1);
    let last = last.context("the last seed would not fit in 64 bits; lower --seed or --seeds")?;
    let bar = if args.narrate { ProgressBar::hidden() } else { ProgressBar::new(args.seeds) };
    bar.set_style(ProgressStyle::with_template("{bar:40} {pos}/{len} seeds, {eta} left")?);
    let start = Instant::now();
    let (mut tally, mut failures) = (Tally::default(), Vec::new());
    for seed in args.seed..=last {
        let outcome = if args.narrate {
            bunchwire_sim::run_narrated(seed, |line| _ = writeln!(std::io::stderr(), "{line}"))
        } else {
            bunchwire_sim::run(seed)
        };
        if let Some(failure) = outcome.failure.as_ref().filter(|_| !json) {
            bar.suspend(|| print(failure));
        }
        tally += &outcome.tally;
        failures.extend(outcome.failure);
        bar.inc(1);
    }
    bar.finish_and_clear();

    if json {
        let tally = args.tally.then_some(tally);
        print(json!({ "seeds": args.seeds, "failures": failures, "tally": tally }));
    } else {
        for (name, count) in tally.iter().filter(|_| args.tally) {
            print(format!("{count:>12}  {name}"));
        }
        let (passed, seconds) = (args.seeds - failures.len() as u64, start.elapsed().as_secs_f64());
        print(format!("{passed} of {} seeds kept every promise, in {seconds:.1} s", args.seeds));
    }
    ensure!(
        failures.is_empty(),
        "a promise broke; replay it with: bunchwire sim --seeds 1 --seed {} --narrate",
        failures[0].seed
    );
    Ok(())
}

//! `bunchwire bench`: measures one workload, how every operation grows, play on bad links, prediction,
//! or replays.

mod replays;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bunchwire_bench::growth::{self, Costs};
use bunchwire_bench::links::{self, Leg};
use bunchwire_bench::rollback::{self, RollbackReport};
use bunchwire_bench::{Options, Progress, Report, SHOOTER, WORKLOADS, Workload};
use clap::builder::PossibleValuesParser;
use clap::value_parser;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use crate::output::print;

const GROWTH: &str = "growth";
const LINKS: &str = "links";
const ROLLBACK: &str = "rollback";
const SEEK: &str = "seek";
/// How many frames `rollback` measures.
const ROLLBACK_FRAMES: u32 = 3000;
/// How long `links` stays on each link.
const LEG_TICKS: u32 = 300;

#[derive(clap::Args)]
pub struct Args {
    /// The workload. `growth` times every operation at two sizes, and takes no options. `links` measures
    /// the age of a client's view on seven links, and takes --ticks, --udp and --chart. `rollback` times a
    /// client's prediction, and takes --ticks. `seek` times seeks in a --replay
    #[arg(value_parser = PossibleValuesParser::new(WORKLOADS.iter().map(|it| it.name).chain([GROWTH, LINKS, ROLLBACK, SEEK])))]
    workload: String,
    /// Add this round trip to the link
    #[arg(long, value_name = "MS", default_value_t = 0, value_parser = value_parser!(u64).range(..=2000))]
    rtt: u64,
    /// Lose this share of datagrams, each way
    #[arg(long, value_name = "PERCENT", default_value_t = 0.0, value_parser = percent)]
    loss: f64,
    /// Use loopback sockets, and count their system calls
    #[arg(long)]
    udp: bool,
    /// Keep a checkpoint, and time that and a restore from it
    #[arg(long)]
    checkpoint: bool,
    /// Measure what recording adds to `shooter`. With a file, keep the replay there
    #[arg(long, value_name = "FILE", conflicts_with_all = ["checkpoint", "threads", "killcams"])]
    record: Option<Option<PathBuf>>,
    /// Measure what killcams add to `shooter`
    #[arg(long, conflicts_with_all = ["checkpoint", "threads"])]
    killcams: bool,
    /// The file for `seek`, from `bench shooter --record`
    #[arg(long, value_name = "FILE", required_if_eq("workload", SEEK))]
    replay: Option<PathBuf>,
    /// Spread connections over threads, and measure by the wall clock
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=256))]
    threads: Option<u32>,
    /// Ticks to measure [default: 600 of `shooter`, and 300 of the others]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1_000_000))]
    ticks: Option<u32>,
    /// Change the number of clients
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=20_000))]
    clients: Option<u32>,
    /// Change the number of actors
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=10_000_000))]
    actors: Option<u32>,
    /// Change how many of them move
    #[arg(long, value_name = "N")]
    moving: Option<u32>,
    /// Change the side of the world
    #[arg(long, value_name = "METRES", value_parser = value_parser!(u16).range(1..=12_000))]
    side: Option<u16>,
    /// Draw the result of `links` in this SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|percent| (0.0..=90.0).contains(percent))
        .ok_or("give a number from 0 to 90")
}

pub fn run(args: &Args, json: bool) -> Result<()> {
    ensure!(
        args.workload == SHOOTER.name || (args.record.is_none() && !args.killcams),
        "only `bench shooter` records or keeps killcams"
    );
    if let Some(path) = &args.replay {
        ensure!(args.workload == SEEK, "only `bench seek` takes a replay");
        return replays::measure_seeks(path, json);
    }
    if args.workload == LINKS {
        return measure_links(args, json);
    }
    ensure!(args.chart.is_none(), "only `bench links` draws a chart");
    if args.workload == ROLLBACK {
        return measure_rollback(args, json);
    }
    let Some(named) = WORKLOADS.into_iter().find(|workload| workload.name == args.workload) else {
        return measure_growth(json);
    };
    let or = |given: Option<u32>, default| given.map_or(default, |given| given as usize);
    let actors = or(args.actors, named.actors);
    let workload = Workload {
        clients: or(args.clients, named.clients),
        actors,
        moving: or(args.moving, named.moving.min(actors)),
        side: args.side.map_or(named.side, f32::from),
        ..named
    };
    let options = Options {
        round_trip: Duration::from_millis(args.rtt),
        loss: args.loss,
        udp: args.udp,
        checkpoint: args.checkpoint,
        threads: args.threads.unwrap_or(1),
        wall_clock: args.threads.is_some(),
        ticks: or(args.ticks, named.ticks()),
    };

    if let Some(path) = &args.record {
        return replays::measure_recording(workload, options, path.as_deref(), json);
    }
    if args.killcams {
        return replays::measure_killcams(workload, options, json);
    }
    let report = with_bar(options, |progress| bunchwire_bench::run(workload, options, progress))?;
    if json {
        print(serde_json::to_string(&report)?);
    } else {
        describe(workload, options, &report);
    }
    ensure!(report.converged, "a client did not end equal to the server");
    Ok(())
}

fn with_bar<T>(options: Options, run: impl FnOnce(&dyn Fn(Progress)) -> Result<T>) -> Result<T> {
    let bar = ProgressBar::new(options.ticks as u64)
        .with_style(ProgressStyle::with_template("{msg:10} {bar:40} {pos}/{len}")?);
    let outcome = run(&|progress| match progress {
        Progress::Joining => bar.set_message("joining"),
        Progress::Measuring(0) => bar.set_message("measuring"),
        Progress::Measuring(done) => bar.set_position(done as u64),
        Progress::Checking => bar.set_message("checking"),
    });
    bar.finish_and_clear();
    outcome
}

fn print_row(label: &str, value: f64, digits: usize, unit: &str) {
    print(format!("  {label:30}{value:>10.digits$} {unit}").trim_end());
}

fn measure_growth(json: bool) -> Result<()> {
    let side = |Costs { usual, larger, excess }| {
        let excess = excess.map_or_else(String::new, |excess| format!("{excess:.1}"));
        format!("{usual:9.2}{larger:9.1}{excess:>7}")
    };
    if !json {
        let times = format!("{:>9}{:>9}{:>7}", "ms", format!("at {}x", growth::FACTOR), "excess");
        print(format!("{:42}{:>25}{:>25}", "", "server", "clients"));
        print(format!("{:36}{:>6}{times}{times}", "operation", "size"));
    }
    for operation in growth::operations() {
        let it = operation.measure(operation.size);
        if json {
            print(serde_json::to_string(&it)?);
        } else {
            let (server, clients) = (side(it.server), side(it.clients));
            let mark = if it.is_steep() { "  STEEP" } else { "" };
            print(format!("{:36}{:6}{server}{clients}{mark}", it.operation, it.size));
        }
    }
    Ok(())
}

fn measure_rollback(args: &Args, json: bool) -> Result<()> {
    let report = rollback::run(args.ticks.unwrap_or(ROLLBACK_FRAMES) as usize)?;
    let RollbackReport { actors, steps, ms_median, ms_p99 } = report;
    let text = format!(
        "a frame that replays {actors} actors over {steps:.1} steps: \
         median {ms_median:.3} ms, 99th percentile {ms_p99:.3} ms"
    );
    print(if json { json!(report).to_string() } else { text });
    Ok(())
}

fn measure_links(args: &Args, json: bool) -> Result<()> {
    if !json {
        let columns = ["bytes/s", "near ms", "mean ms", "oldest ms"].map(|it| format!("{it:>11}"));
        print(format!("{:22}{}", "link", columns.concat()));
    }
    let legs = links::run(args.ticks.unwrap_or(LEG_TICKS) as usize, args.udp, |leg| {
        let Leg { link, bytes_per_second, near_ms, mean_ms, oldest_ms, .. } = leg;
        let columns =
            [bytes_per_second, near_ms, mean_ms, oldest_ms].map(|it| format!("{it:11.0}"));
        print(if json { json!(leg).to_string() } else { format!("{link:22}{}", columns.concat()) });
    })?;
    let Some(path) = &args.chart else { return Ok(()) };
    std::fs::write(path, links::chart(&legs)).with_context(|| format!("cannot write {path:?}"))
}

fn describe(workload: Workload, options: Options, report: &Report) {
    let Workload { name, clients, actors, moving, .. } = workload;
    let link = if options.udp { "loopback UDP" } else { "in memory" };
    print(format!("{name}: {clients} clients, {actors} actors, {moving} moving"));
    print(format!(
        "sealed, {link}, {} ms added round trip, {}% added loss, {} ticks\n",
        options.round_trip.as_millis(),
        options.loss,
        options.ticks
    ));
    let saving = report.checkpoint.as_ref();
    let rows = [
        ("server tick, median", Some(report.server_ms_median), 3, "ms"),
        ("server tick, 99th percentile", Some(report.server_ms_p99), 3, "ms"),
        ("longest tick while joining", Some(report.server_ms_joining), 3, "ms"),
        ("sent to a client in a tick", Some(report.bytes_per_client_tick), 1, "bytes"),
        ("an update, on the server", report.server_ns_per_update, 1, "ns"),
        ("an update, on the wire", report.bytes_per_update, 2, "bytes"),
        ("an update, on the client", report.client_ns_per_update, 1, "ns"),
        ("saving a tick, median", saving.map(|it| it.ms_median), 3, "ms"),
        ("saving a tick, longest", saving.map(|it| it.ms_longest), 3, "ms"),
        ("saving the whole world", saving.map(|it| it.ms_first), 3, "ms"),
        ("the checkpoint's file", saving.map(|it| it.bytes as f64), 0, "bytes"),
        ("restoring it", saving.map(|it| it.restore_ms), 0, "ms"),
    ];
    for (label, value, digits, unit) in rows {
        if let Some(value) = value {
            print_row(label, value, digits, unit);
        }
    }
    print(format!(
        "  {:30}{:>10}",
        "clients equal the server",
        if report.converged { "yes" } else { "NO" }
    ));
    if cfg!(debug_assertions) {
        print("\nThis is a debug build. Use --release for figures that mean something.");
    }
}

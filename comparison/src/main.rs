//! Runs Bunchwire, bevy_replicon and naia on the same workloads, and sets their costs side by side.

mod chart;
mod grid;
mod measure;
mod naia;
mod pose;
mod replicon;
mod row;
mod shooter;
mod table;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use bunchwire_bench::{WORKLOADS, Workload};
use clap::{Parser, ValueEnum};

use crate::row::{Entrant, Outcome, Row};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const COMPARED: [&str; 5] = ["shooter", "arena", "royale", "idle", "churn"];

/// Runs Bunchwire, bevy_replicon and naia on the same workloads, and checks every client.
#[derive(Parser)]
struct Arguments {
    /// The workloads to run
    #[arg(value_name = "WORKLOAD", value_parser = COMPARED, default_values = COMPARED)]
    workloads: Vec<String>,
    /// Ticks to measure [default: 600 of `shooter`, and 300 of the others]
    #[arg(long, value_name = "N")]
    ticks: Option<NonZeroUsize>,
    /// How long a peer's measured ticks may take, clients included; a slow row measures fewer
    #[arg(long, value_name = "SECONDS", default_value_t = 20)]
    budget: u32,
    /// How much longer than the budget a row may take in all, before it is stopped
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    grace: u32,
    /// Run only these rows
    #[arg(long, value_name = "LIBRARY,...", value_delimiter = ',')]
    only: Vec<Entrant>,
    /// Print JSON in place of the table
    #[arg(long)]
    json: bool,
    /// Also write an SVG chart
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Be the process of one row
    #[arg(long, hide = true)]
    row: Option<Entrant>,
}

impl Arguments {
    fn ticks_of(&self, workload: Workload) -> usize {
        self.ticks.map_or(workload.ticks(), NonZeroUsize::get)
    }
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let workloads =
        WORKLOADS.into_iter().filter(|of| arguments.workloads.iter().any(|name| name == of.name));
    if let Some(library) = arguments.row {
        let budget = Duration::from_secs(arguments.budget.into());
        workloads
            .for_each(|workload| row::run(library, workload, arguments.ticks_of(workload), budget));
        return Ok(());
    }

    let mut rows = Vec::new();
    for workload in workloads {
        for &library in Entrant::value_variants() {
            if arguments.only.is_empty() || arguments.only.contains(&library) {
                rows.push(run_apart(library, workload, &arguments)?);
            }
        }
    }
    if arguments.json {
        let report = serde_json::json!({
            "peers": table::VERSIONS,
            "note": table::ENCRYPTION,
            "rows": table::rank(&rows),
        });
        println!("{report:#}");
    } else {
        print!("{}", table::table(&rows));
    }
    if let Some(path) = &arguments.chart {
        std::fs::write(path, chart::chart(&rows))
            .with_context(|| format!("cannot write the chart to {path:?}"))?;
    }
    let failed = |row: &Row| row.library == Entrant::Bunchwire && row.outcome != Outcome::Converged;
    ensure!(!rows.iter().any(failed), "Bunchwire failed a workload");
    Ok(())
}

fn run_apart(library: Entrant, workload: Workload, arguments: &Arguments) -> Result<Row> {
    eprint!("{}: {} ... ", workload.name, library.label());
    let (Arguments { budget, grace, .. }, ticks) = (arguments, arguments.ticks_of(workload));
    let name = library.to_possible_value().expect("none is skipped");
    let mut command = Command::new(std::env::current_exe()?);
    command.args([workload.name, "--row", name.get_name()]);
    command.args([format!("--ticks={ticks}"), format!("--budget={budget}")]);
    let (start, limit) = (Instant::now(), u64::from(*budget) + u64::from(*grace));
    let (figures, outcome) = row::watch(&mut command, Duration::from_secs(limit))?;
    eprintln!("{:.1} s", start.elapsed().as_secs_f64());
    Ok(Row { workload: workload.name, library, figures, outcome })
}

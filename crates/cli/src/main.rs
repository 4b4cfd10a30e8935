//! The `bunchwire` command. Each subcommand is a module with its `Args` and a `run`.

mod bench;
mod config;
mod options;

use std::io::Write;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Unreal-style game networking for any engine.
#[derive(Parser)]
#[command(name = "bunchwire", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print JSON, one object a line
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Print the settings in force and where each came from
    Config(config::Args),
    /// Measure the server's tick and bytes on a workload
    Bench(bench::Args),
}

fn main() -> ExitCode {
    let Cli { command, json } = Cli::parse();
    let outcome = match command {
        Command::Config(args) => config::run(&args, json),
        Command::Bench(args) => bench::run(&args, json),
    };
    outcome.map_or_else(fail, |()| ExitCode::SUCCESS)
}

fn fail(error: anyhow::Error) -> ExitCode {
    _ = writeln!(std::io::stderr(), "error: {error}");
    ExitCode::FAILURE
}

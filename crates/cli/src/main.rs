//! The `bunchwire` command. Each subcommand is a module with its `Args` and a `run`.

mod bench;
mod bot;
mod bots;
mod client;
mod completions;
mod config;
mod convergence;
mod demo;
mod inspect;
mod interrupt;
mod log;
mod options;
mod output;
mod probe;
mod referee;
mod replay;
mod schema;
mod server;
mod serving;
mod sim;
mod soak;
mod stdout;
mod terminal;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

// It asks for huge pages, which spares a large world most of its TLB misses.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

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
    /// Watch a server and its bots go through the life of channels and connections
    Demo(options::Capture),
    /// Run the sample game's dedicated server, with a console
    Server(server::Args),
    /// Serve a replay of any game to spectators, with a console
    Replay(replay::Args),
    /// Run a headless client, with a console
    Client(client::Args),
    /// Load a server with moving players
    Bots(bots::Args),
    /// Print the settings in force and where each came from
    Config(config::Args),
    /// Print the sample game's schema file, or check another
    Schema(schema::Args),
    /// Decode a pcap or pcapng capture of Bunchwire's or Unreal's traffic
    Inspect(inspect::Args),
    /// Handshake with a server, Unreal's or ours, and say how far it got and how fast
    Probe(probe::Args),
    /// Measure the server's tick and bytes on a workload
    Bench(bench::Args),
    /// Play seeded matches of random actions and faults, and check the promises
    Sim(sim::Args),
    /// Play a long match with loss, kills, resumes and kicks, and check memory, players and values
    Soak(soak::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
}

fn main() -> ExitCode {
    let args = options::with_unreal_switches(std::env::args_os().collect());
    let Cli { command, json } = match Cli::try_parse_from(args) {
        Ok(cli) => cli,
        Err(mistake) if mistake.use_stderr() => mistake.exit(),
        // Clap's own exit would hide a failure to write the help.
        Err(help) => {
            output::is_heard(help.print());
            return ExitCode::SUCCESS;
        }
    };
    let log = log::start().inspect_err(|error| output::warn(&error.to_string()));
    let outcome = match command {
        Command::Demo(capture) => demo::run(&capture, json),
        Command::Server(args) => server::run(&args, json),
        Command::Replay(args) => replay::run(&args, json),
        Command::Client(args) => client::run(&args, json),
        Command::Bots(args) => bots::run(&args, json),
        Command::Config(args) => config::run(&args, json),
        Command::Schema(args) => schema::run(&args, json),
        Command::Inspect(args) => inspect::run(&args, json),
        Command::Probe(args) => probe::run(&args, json),
        Command::Bench(args) => bench::run(&args, json),
        Command::Sim(args) => sim::run(&args, json),
        Command::Soak(args) => soak::run(&args, json),
        Command::Completions(args) => completions::run(&args),
    };
    drop(log);
    outcome.map_or_else(fail, |()| ExitCode::SUCCESS)
}

fn fail(error: anyhow::Error) -> ExitCode {
    output::error(&error.to_string());
    ExitCode::FAILURE
}

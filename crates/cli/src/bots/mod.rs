//! `bunchwire bots`: load for a server, from players that wander about.

mod stroll;
mod tickets;

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{bail, ensure};
use bunchwire::host::{Bot, LoadProgress, LoadTest};
use bunchwire::internals::console::{self, Command, escape};
use bunchwire::schema::Target;
use bunchwire::{CallError, Client, Schema, Url};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::Value;

use self::stroll::Stroller;
use crate::bot::Walker;
use crate::interrupt::Interrupt;
use crate::options::{Endpoint, Game, Loaded, seconds};
use crate::output;

const DEFAULT_COUNT: usize = 8;

#[derive(clap::Args)]
pub struct Args {
    /// The server, such as 127.0.0.1:7777. A PlayerName is the start of each bot's name
    url: Url,
    /// How many players [default: 8, or one for each ticket]
    #[arg(long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    count: Option<u16>,
    /// A ticket for each bot: one on each line, alone or in the URL that the matchmaker gave
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    tickets: Option<PathBuf>,
    /// The steps a second of the pawns of a --schema, which is their RATE
    #[arg(long, value_name = "N", default_value_t = 30, requires = "schema")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1000))]
    rate: u32,
    /// How long to play
    #[arg(long, value_name = "S", default_value = "10", value_parser = seconds)]
    seconds: Duration,
    /// An RPC to call on the pawn in every tick, as in "Jump 2.5"
    #[arg(long = "call", value_name = "NAME [VALUE...]", value_parser = Input::parse)]
    inputs: Vec<Input>,
    #[command(flatten)]
    game: Game,
    #[command(flatten)]
    endpoint: Endpoint,
}

/// A call that stands in for a player's input.
#[derive(Clone)]
struct Input {
    name: String,
    args: Vec<Value>,
}

impl Input {
    fn parse(text: &str) -> anyhow::Result<Self> {
        match console::parse(format!("rpc 1 {text}")) {
            Ok(Some(Command::Rpc { name, args, .. })) => Ok(Self { name, args }),
            _ => bail!("write an RPC's name and then its arguments as JSON, as in \"Jump 2.5\""),
        }
    }

    /// Which class the pawn has is not known yet, so any will do.
    fn check(&self, schema: &Schema) -> anyhow::Result<()> {
        let mut fault = format!("no class has a server RPC called {}", self.name);
        for class in schema.classes() {
            let function = class.rpc(&self.name).map(|index| &class.rpcs[index]);
            let function = function.filter(|function| function.target == Target::Server);
            match function.map(|function| function.check_args(&self.args)) {
                Some(Ok(())) => return Ok(()),
                Some(Err(error)) => fault = error.to_string(),
                None => {}
            }
        }
        bail!("--call: {fault}")
    }
}

enum Legs {
    Sample(Box<Walker>),
    Unknown(Box<Stroller>),
}

struct Player<'a> {
    legs: Legs,
    inputs: &'a [Input],
}

impl Bot for Player<'_> {
    fn play(&mut self, client: &mut Client) -> Result<(), CallError> {
        match &mut self.legs {
            Legs::Sample(walker) => walker.walk(client, true),
            Legs::Unknown(stroller) => stroller.walk(client),
        }
        let (Some(pawn), mut outcome) = (client.pawn(), Ok(())) else { return Ok(()) };
        for Input { name, args } in self.inputs {
            // Other failures pass, as when a pawn is being replaced, and the next tick has another call.
            if let fault @ Err(CallError::NoSuchRpc(_) | CallError::Arguments(_)) =
                client.call_named(pawn, name, args)
            {
                outcome = outcome.and(fault);
            }
        }
        outcome
    }
}

impl Args {
    /// One for each bot.
    fn urls(&self) -> anyhow::Result<Vec<Url>> {
        let count = self.count.map(usize::from);
        let mut urls = match &self.tickets {
            Some(file) => tickets::read(file, &self.url)?,
            None => vec![self.url.clone(); count.unwrap_or(DEFAULT_COUNT)],
        };
        let (tickets, count) = (urls.len(), count.unwrap_or(urls.len()));
        ensure!(count <= tickets, "{count} bots need a ticket each, and --tickets has {tickets}");
        ensure!(
            count == 1 || self.tickets.is_some() || self.url.option("Ticket").is_none(),
            "a ticket is for one player: give each bot its own with --tickets FILE, or use --count 1"
        );
        urls.truncate(count);
        // Each name has its own key, and a server puts the ticket's name in its place.
        let prefix = self.url.player_name().unwrap_or("Bot");
        for (number, url) in (1..).zip(&mut urls) {
            url.set_option("PlayerName", &format!("{prefix}{number:03}"))?;
        }
        Ok(urls)
    }
}

pub fn run(args: &Args, json: bool) -> anyhow::Result<()> {
    let (Loaded { setup, keys, warnings }, urls) = (args.game.load(&args.endpoint)?, args.urls()?);
    args.inputs.iter().try_for_each(|input| input.check(&setup.schema))?;
    let (pawns, unmoved) = stroll::pawns_of(&setup.schema, args.rate);
    warnings.iter().chain(&unmoved).for_each(|warning| output::warn(warning));

    let interrupt = Interrupt::catch(Interrupt::BOTH)?;
    let bar = if json { ProgressBar::hidden() } else { ProgressBar::new(1000) };
    bar.set_style(ProgressStyle::with_template("{bar:30} {elapsed} {msg}")?);
    let show = |LoadProgress { elapsed, playing, .. }| {
        bar.set_position((elapsed.div_duration_f64(args.seconds) * 1000.0) as u64);
        bar.set_message(format!("{playing} of {} playing", urls.len()));
        if interrupt.is_raised() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let test = LoadTest::new(&setup, urls.len()).duration(args.seconds).rate(args.rate);
    let report = test.keys(keys).on_tick(show).run(
        |number| anyhow::Ok(urls[number - 1].clone()),
        |number| Player {
            legs: match args.game.is_sample() {
                true => Legs::Sample(Walker::new(number as u64).into()),
                false => Legs::Unknown(Stroller::new(pawns.clone(), number as u64).into()),
            },
            inputs: &args.inputs,
        },
    );
    bar.finish_and_clear();

    let report = report?;
    output::print(if json { serde_json::to_string(&report)? } else { report.to_string() });
    let cause = report.errors.first().map_or("there was no time to", |error| &error.detail);
    ensure!(report.joined > 0, "no bot joined: {}", escape(cause));
    Ok(())
}

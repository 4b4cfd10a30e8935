//! `bunchwire bots`: load for a server, from players that wander about.

mod report;

use std::time::Duration;

use anyhow::bail;
use bunchwire::host::{Clock, Ticker};
use bunchwire::internals::console::{self, Command};
use bunchwire::schema::Target;
use bunchwire::{CallError, ClientEvent, ClientState, EndReason, Schema, Traffic, Url};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::Value;

use self::report::Report;
use crate::bot::Bot;
use crate::interrupt::Interrupt;
use crate::options::{Endpoint, Game, Loaded, seconds};
use crate::output;

const TICK_RATE: u32 = 30;
/// Spreads the handshakes out, so that those who have joined are not kept waiting.
const JOINS_PER_TICK: usize = 16;

#[derive(clap::Args)]
pub struct Args {
    /// The server, such as 127.0.0.1:7777. A PlayerName is the start of each bot's name
    url: Url,
    /// How many players
    #[arg(long, value_name = "N", default_value_t = 8)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    count: u16,
    /// How long to play
    #[arg(long, value_name = "S", default_value = "10", value_parser = seconds)]
    seconds: Duration,
    /// An RPC to call on the pawn in every tick, as in "Jump 2.5". Bots of a --schema do nothing else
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

/// A bot, and what is measured of it.
struct Runner {
    bot: Bot,
    opened: Duration,
    join_time: Option<Duration>,
    /// Of its present connection, and of those that have ended.
    traffic: Option<Traffic>,
    past_traffic: Vec<Traffic>,
    errors: Vec<(&'static str, String)>,
}

impl Runner {
    /// A bot plays while there are `inputs`, even if they are none.
    fn frame(&mut self, now: Duration, inputs: Option<&[Input]>) {
        let is_playing = inputs.is_some();
        self.bot.client.begin_frame(now);
        while let Some(event) = self.bot.client.poll_event() {
            match event {
                ClientEvent::Joined { .. } => _ = self.join_time.get_or_insert(now - self.opened),
                ClientEvent::Closed(ending) => {
                    self.past_traffic.extend(self.traffic.take());
                    if is_playing || ending.reason != EndReason::Disconnect {
                        self.errors.push((ending.reason.name(), ending.detail));
                    }
                }
                ClientEvent::Warning(message) => self.errors.push(("warning", message)),
                _ => {}
            }
        }
        inputs.into_iter().flatten().for_each(|input| self.call(input));
        self.bot.send(now, is_playing);
        self.traffic = self.bot.client.connection().map(|connection| connection.traffic);
    }

    fn call(&mut self, Input { name, args }: &Input) {
        let Some(pawn) = self.bot.client.pawn() else { return };
        // Other failures pass, as when a pawn is being replaced, and the next tick has another call.
        if let Err(why @ (CallError::NoSuchRpc(_) | CallError::Arguments(_))) =
            self.bot.client.call_named(pawn, name, args)
        {
            let error = ("call", why.to_string());
            if !self.errors.contains(&error) {
                self.errors.push(error);
            }
        }
    }

    fn leave(&mut self) {
        if self.join_time.is_none() && self.errors.is_empty() {
            self.errors.push(("unfinished", "still connecting when the time was up".into()));
        }
        self.bot.client.disconnect();
    }
}

pub fn run(args: &Args, json: bool) -> anyhow::Result<()> {
    let loaded = args.game.load(&args.endpoint)?;
    args.inputs.iter().try_for_each(|input| input.check(&loaded.setup.schema))?;
    loaded.warnings.iter().for_each(|warning| output::warn(warning));
    let (clock, mut ticker, mut runners) = (Clock::new(), Ticker::new(TICK_RATE), Vec::new());
    let started = clock.now();
    let outcome = play(args, &loaded, &clock, &mut runners, json);
    let played = clock.now() - started;

    runners.iter_mut().for_each(Runner::leave);
    while !runners.iter().all(|runner| runner.bot.client.is_settled()) {
        ticker.wait();
        runners.iter_mut().for_each(|runner| runner.frame(clock.now(), None));
    }
    outcome?;

    let report = Report::of(args.count, played, &runners);
    output::print(if json { serde_json::to_string(&report)? } else { report.to_text() });
    report.verdict()
}

/// Runs until the time is up, every bot has been closed, or the process is interrupted.
fn play(
    args: &Args,
    Loaded { setup, keys, .. }: &Loaded,
    clock: &Clock,
    runners: &mut Vec<Runner>,
    json: bool,
) -> anyhow::Result<()> {
    let (interrupt, mut ticker, started) =
        (Interrupt::catch(Interrupt::BOTH)?, Ticker::new(TICK_RATE), clock.now());
    let bar = if json { ProgressBar::hidden() } else { ProgressBar::new(1000) };
    bar.set_style(ProgressStyle::with_template("{bar:30} {elapsed} {msg}")?);
    let prefix = args.url.player_name().unwrap_or("Bot");
    while clock.now() - started < args.seconds && !interrupt.is_raised() {
        for number in (runners.len() + 1..=args.count.into()).take(JOINS_PER_TICK) {
            let name = format!("{prefix}{number:03}");
            runners.push(Runner {
                bot: Bot::join(setup, keys.clone(), &args.url, &name, number as u64)?,
                opened: clock.now(),
                join_time: None,
                traffic: None,
                past_traffic: Vec::new(),
                errors: Vec::new(),
            });
        }
        runners.iter_mut().for_each(|runner| runner.frame(clock.now(), Some(&args.inputs)));
        let count = |state| runners.iter().filter(|it| it.bot.client.state() == state).count();
        if count(ClientState::Idle) == usize::from(args.count) {
            break;
        }
        bar.set_position(((clock.now() - started).div_duration_f64(args.seconds) * 1000.0) as u64);
        bar.set_message(format!("{} of {} playing", count(ClientState::Joined), args.count));
        ticker.wait();
    }
    bar.finish_and_clear();
    Ok(())
}

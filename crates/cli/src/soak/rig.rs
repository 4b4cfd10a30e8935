//! The course of a soak: rounds of storm and calm, each ending in a check.

use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use bunchwire::host::Ticker;
use indicatif::{ProgressBar, ProgressStyle};
use tempfile::TempDir;

use super::crowd::Crowd;
use super::memory::{Gauge, MIB};
use super::protocol::{Frame, Request, ServerProcess, Survey, Weather};
use super::report::Report;
use super::script::PATIENCE;
use super::{Args, TICK_RATE, audit};
use crate::convergence::Snapshot;
use crate::interrupt::Interrupt;
use crate::output;

const STORM: Duration = Duration::from_secs(50);
const INCIDENT_INTERVAL: Duration = Duration::from_millis(500);
/// Longer than `RelevantTimeout`, and than a goodbye is repeated.
const LEAST_CALM: Duration = Duration::from_secs(2);
/// The most that one tick adds to the clock, however late it is.
const LONGEST_TICK: Duration = Duration::from_millis(100);
/// Longer than a server remembers a handshake.
const LONG_AFTER: Duration = Duration::from_secs(600);
/// For the last join to reach the checkpoint, even on a busy machine.
const TIME_TO_SAVE: Duration = Duration::from_secs(2);
const SAMPLE_INTERVAL: Duration = Duration::from_secs(1);
const FAULTS_SHOWN: usize = 10;

pub struct Rig<'a> {
    args: &'a Args,
    server: ServerProcess,
    /// It has the server's key and checkpoint.
    folder: TempDir,
    port: u16,
    server_tick: u64,
    crowd: Crowd,
    /// The world before anybody joined.
    empty: Snapshot,
    weather: Weather,
    is_settled: bool,
    ticker: Ticker,
    last_tick: Instant,
    now: Duration,
    next_sample: Duration,
    server_memory: Gauge,
    bots_memory: Gauge,
    bar: ProgressBar,
    json: bool,
    interrupt: Interrupt,
}

impl<'a> Rig<'a> {
    pub fn start(args: &'a Args, json: bool) -> anyhow::Result<Self> {
        let folder = TempDir::new().context("cannot make a folder for the checkpoint")?;
        let (mut server, addr) = ServerProcess::start(args, folder.path(), 0)?;
        let bar =
            if json { ProgressBar::hidden() } else { ProgressBar::new(args.seconds.as_secs()) };
        bar.set_style(ProgressStyle::with_template("{bar:20} {pos}/{len} s  {msg}")?);
        Ok(Self {
            args,
            crowd: Crowd::new(args, addr)?,
            empty: server.ask::<Survey>(&Request::Survey)?.snapshot,
            weather: Weather::Storm,
            is_settled: false,
            ticker: Ticker::new(TICK_RATE),
            last_tick: Instant::now(),
            now: Duration::ZERO,
            next_sample: Duration::ZERO,
            server_memory: Gauge::new(server.id())?,
            bots_memory: Gauge::new(std::process::id())?,
            server,
            folder,
            port: addr.port(),
            server_tick: 0,
            bar,
            json,
            interrupt: Interrupt::catch(Interrupt::BOTH)?,
        })
    }

    /// Plays to the end, or to the first fault.
    pub fn play(&mut self) -> anyhow::Result<()> {
        self.finish_scripts()?;
        let end = self.now.saturating_add(self.args.seconds);
        // A new process would hide what the last has piled up, so none starts once memory counts.
        let last_kill = self.now + self.args.seconds / 5;
        while self.now < end {
            let is_deadly = self.now <= last_kill;
            self.storm(end.min(self.now + STORM))?;
            if is_deadly {
                self.kill_server()?;
            }
            self.calm()?;
            self.check()?;
        }
        self.crowd.leave(self.now);
        self.finish_scripts()?;
        self.calm()?;
        self.check_nothing_is_left()
    }

    fn storm(&mut self, end: Duration) -> anyhow::Result<()> {
        self.weather = Weather::Storm;
        while self.now < end {
            self.crowd.provoke(self.now);
            self.run(INCIDENT_INTERVAL)?;
        }
        self.finish_scripts()
    }

    /// Kills it in the midst of play, and has everybody return to the next.
    fn kill_server(&mut self) -> anyhow::Result<()> {
        self.run(TIME_TO_SAVE)?;
        self.server.kill();
        (self.server, _) = ServerProcess::start(self.args, self.folder.path(), self.port)?;
        self.server_memory.follow(self.server.id());
        self.crowd.outlive_server(self.now);
        let next_tick = self.server_tick + 1;
        self.step()?;
        let lost = next_tick
            .checked_sub(self.server_tick)
            .context("a tick from the future is restored")?;
        self.crowd.tally.most_ticks_lost = self.crowd.tally.most_ticks_lost.max(lost);
        self.finish_scripts()
    }

    /// A server that never settles is checked all the same, since the differences may tell why.
    fn calm(&mut self) -> anyhow::Result<()> {
        self.weather = Weather::Calm;
        self.run(LEAST_CALM)?;
        let deadline = self.now + PATIENCE;
        while !self.is_settled && self.now < deadline {
            self.step()?;
        }
        Ok(())
    }

    fn check(&mut self) -> anyhow::Result<()> {
        let survey: Survey = self.server.ask(&Request::Survey)?;
        let snapshot = &survey.snapshot;
        judge("players are lost", audit::players(snapshot, &self.empty, &self.crowd.roster()))?;
        let differences = self.crowd.clients().flat_map(|(name, client)| {
            snapshot.differences(name, client).into_iter().map(move |it| format!("{name} {it}"))
        });
        judge("the clients differ from the server", differences.collect())?;
        ensure!(self.is_settled, "the server has not settled in {PATIENCE:?} on a clean link");
        let copies = self.crowd.clients().map(|(_, client)| client.actors().count()).sum();
        judge("the server's tables leak", audit::tables(&survey, copies))?;
        self.crowd.tally.checks += 1;
        self.crowd.tally.copies_compared += copies as u64;
        if !self.json {
            let (seconds, actors) = (self.now.as_secs(), snapshot.actors.len());
            let line = format!("{seconds:>6} s  all {copies} copies of {actors} actors are right");
            let memory = self.bar.message();
            self.bar.suspend(|| output::print(format_args!("{line}; {memory}")));
        }
        Ok(())
    }

    fn check_nothing_is_left(&mut self) -> anyhow::Result<()> {
        let now = self.now + LONG_AFTER;
        self.server.ask::<Frame>(&Request::Tick { now, weather: Weather::Calm, orders: vec![] })?;
        let survey: Survey = self.server.ask(&Request::Survey)?;
        let mut faults = audit::players(&survey.snapshot, &self.empty, &[].into());
        faults.extend(audit::tables(&survey, 0));
        let holders = self.crowd.clients().filter(|(_, client)| client.table_entries() > 0);
        faults.extend(holders.map(|(name, _)| format!("{name} still holds copies")));
        judge("everybody has gone, but something is left over", faults)
    }

    /// A script that is stuck fails by itself.
    fn finish_scripts(&mut self) -> anyhow::Result<()> {
        while self.crowd.busy() > 0 {
            self.step()?;
        }
        Ok(())
    }

    fn run(&mut self, time: Duration) -> anyhow::Result<()> {
        let end = self.now + time;
        while self.now < end {
            self.step()?;
        }
        Ok(())
    }

    /// A frame of the server, and then one of each bot.
    fn step(&mut self) -> anyhow::Result<()> {
        self.ticker.wait();
        let last_tick = std::mem::replace(&mut self.last_tick, Instant::now());
        self.now += (self.last_tick - last_tick).min(LONGEST_TICK);
        self.crowd.tally.ticks += 1;

        let (now, weather) = (self.now, self.weather);
        let frame = self.server.ask(&Request::Tick { now, weather, orders: self.crowd.act(now)? });
        // Ctrl-C ends the server's process too, which is then not the cause.
        ensure!(!self.interrupt.is_raised(), "interrupted before the end");
        let Frame { mut facts, is_settled, tick } = frame?;
        (self.is_settled, self.server_tick) = (is_settled, tick);
        facts.extend(self.crowd.frame(now, weather)?);
        facts.iter().try_for_each(|(name, fact)| self.crowd.note(now, name, fact))?;
        if now >= self.next_sample {
            self.next_sample += SAMPLE_INTERVAL;
            self.sample()?;
        }
        Ok(())
    }

    fn sample(&mut self) -> anyhow::Result<()> {
        let (server, bots) = (self.server_memory.sample()? / MIB, self.bots_memory.sample()? / MIB);
        self.bar.set_position(self.now.as_secs().min(self.args.seconds.as_secs()));
        self.bar.set_message(format!("server {server} MiB, bots {bots} MiB"));
        Ok(())
    }

    /// The report, with the `fault` that ended the play, or else with the verdict on memory.
    pub fn finish(self, fault: Option<anyhow::Error>) -> Report {
        self.bar.finish_and_clear();
        let mut report = Report {
            bots: self.args.count,
            seed: self.args.seed,
            seconds: self.now.as_secs_f64(),
            tally: self.crowd.tally,
            server_memory: self.server_memory.trend(),
            bots_memory: self.bots_memory.trend(),
            failure: None,
        };
        let grown = report.trends().find(|(_, trend)| trend.flat == Some(false));
        let growth =
            grown.map(|(owner, trend)| format!("the memory of the {owner} grows: {trend}"));
        report.failure =
            fault.map(|fault| format!("at {} s, {fault}", self.now.as_secs())).or(growth);
        report
    }
}

/// Fails if there are any `faults`, and lists the first few.
fn judge(verdict: &str, mut faults: Vec<String>) -> anyhow::Result<()> {
    if faults.is_empty() {
        return Ok(());
    }
    if faults.len() > FAULTS_SHOWN {
        let others = faults.drain(FAULTS_SHOWN..).count();
        faults.push(format!("and {others} more"));
    }
    bail!("{verdict}:\n  {}", faults.join("\n  "))
}

//! The bots, each following its script.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use bunchwire::host::KeyStore;
use bunchwire::{Client, ClientEvent, EndReason, Setup, Url};
use rand::rngs::ChaCha8Rng;
use rand::seq::IteratorRandom;
use rand::{RngExt, SeedableRng};
use tempfile::TempDir;

use super::Args;
use super::protocol::{Order, Weather};
use super::report::Tally;
use super::script::{Action, Actors, Fact, Incident, Script};
use crate::bot::Bot;

/// They take turns, so that a short run has them all.
const INCIDENTS: [Incident; 4] =
    [Incident::EarlyResume, Incident::LateResume, Incident::Kick, Incident::Expiry];
/// The most that a bot dawdles before it returns.
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// Keeps the first handshakes within what a server takes from one host.
const JOIN_INTERVAL: Duration = Duration::from_millis(10);
/// Longer than the server goes on sending to a client that has vanished.
const GRAVE_TIME: Duration = Duration::from_secs(7);

struct Member {
    script: Script,
    bot: Option<Bot>,
}

pub struct Crowd {
    members: BTreeMap<String, Member>,
    /// Killed bots, and when they died. Their sockets stay open and unread: a closed one would answer
    /// "port unreachable", and the server would have no need to time them out.
    graves: Vec<(Duration, Bot)>,
    setup: Setup,
    server: Url,
    keys: TempDir,
    random: ChaCha8Rng,
    incidents: usize,
    pub tally: Tally,
}

impl Crowd {
    /// Bots that are about to join.
    pub fn new(args: &Args, server: SocketAddr) -> anyhow::Result<Self> {
        let members = (1..=args.count).map(|number| {
            let mut script = Script::default();
            script.join(Duration::ZERO, JOIN_INTERVAL * number.into());
            (format!("Bot{number:03}"), Member { script, bot: None })
        });
        Ok(Self {
            members: members.collect(),
            graves: Vec::new(),
            setup: args.setup(),
            server: server.to_string().parse()?,
            keys: tempfile::tempdir()
                .map_err(|error| anyhow!("cannot make a folder for the bots' keys: {error}"))?,
            random: ChaCha8Rng::seed_from_u64(args.seed),
            incidents: 0,
            tally: Tally::default(),
        })
    }

    /// How many are in the middle of a script.
    pub fn busy(&self) -> usize {
        self.members.values().filter(|member| !member.script.is_done()).count()
    }

    pub fn roster(&self) -> BTreeMap<&str, Actors> {
        self.members.iter().map(|(name, member)| (name.as_str(), member.script.actors)).collect()
    }

    pub fn clients(&self) -> impl Iterator<Item = (&str, &Client)> {
        let bots = self.members.values().filter_map(|member| member.bot.as_ref());
        bots.map(|bot| (bot.name.as_str(), &*bot.client))
    }

    /// Picks on a bot that is playing. The first quarter are spared, since a new connection would
    /// hide what an old one has piled up.
    pub fn provoke(&mut self, now: Duration) {
        let spared = self.members.len() / 4;
        let scripts = self.members.values_mut().skip(spared).map(|member| &mut member.script);
        if let Some(script) = scripts.filter(|script| script.is_done()).choose(&mut self.random) {
            let pause = LONGEST_PAUSE.mul_f64(self.random.random());
            script.suffer(now, INCIDENTS[self.incidents % INCIDENTS.len()], pause);
            self.incidents += 1;
        }
    }

    pub fn outlive_server(&mut self, now: Duration) {
        for (number, member) in (0..).zip(self.members.values_mut()) {
            member.script.outlive_server(now, JOIN_INTERVAL * number);
        }
        self.tally.server_kills += 1;
    }

    pub fn leave(&mut self, now: Duration) {
        self.members.values_mut().for_each(|member| member.script.leave(now));
    }

    /// Does what the scripts ask, and returns what they ask of the server.
    pub fn act(&mut self, now: Duration) -> anyhow::Result<Vec<(String, Order)>> {
        self.graves.retain(|&(died, _)| now < died + GRAVE_TIME);
        let mut orders = Vec::new();
        for (name, Member { script, bot }) in &mut self.members {
            while let Some(action) = script.poll(now).map_err(|error| lost(name, &error))? {
                match action {
                    Action::Start => {
                        let keys = Some(KeyStore::open(Some(self.keys.path()))?);
                        let seed = self.random.random();
                        *bot = Some(Bot::join(&self.setup, keys, &self.server, name, seed)?);
                    }
                    Action::Kill => {
                        self.graves.extend(bot.take().map(|bot| (now, bot)));
                        self.tally.kills += 1;
                    }
                    Action::Reconnect => bot.iter_mut().try_for_each(|it| it.client.reconnect())?,
                    Action::Disconnect => bot.iter_mut().for_each(|it| it.client.disconnect()),
                    Action::Order(order) => orders.push((name.clone(), order)),
                }
            }
        }
        Ok(orders)
    }

    /// Has the player's script judge a fact.
    pub fn note(&mut self, now: Duration, name: &str, fact: &Fact) -> anyhow::Result<()> {
        let member = self.members.get_mut(name).with_context(|| format!("{name} is no bot"))?;
        member.script.note(now, fact).map_err(|error| lost(name, &error))?;
        match fact {
            Fact::Admitted { resumed: true, .. } => self.tally.resumes += 1,
            // Those who leave at the end expire too, but were not killed.
            Fact::Expired if member.bot.is_none() => self.tally.expiries += 1,
            Fact::Left { ending, .. } if ending.is(EndReason::Replaced) => {
                self.tally.resumes_before_timeout += 1;
            }
            Fact::Left { ending, .. } if ending.is(EndReason::Kicked) => self.tally.kicks += 1,
            _ => {}
        }
        Ok(())
    }

    /// Runs a frame of every bot, and returns what they report.
    pub fn frame(
        &mut self,
        now: Duration,
        weather: Weather,
    ) -> anyhow::Result<Vec<(String, Fact)>> {
        let mut facts = Vec::new();
        for bot in self.members.values_mut().filter_map(|member| member.bot.as_mut()) {
            bot.client.begin_frame(now);
            while let Some(event) = bot.client.poll_event() {
                match event {
                    ClientEvent::Joined { controller, pawn, resumed, .. } => {
                        let actors = Actors::new(controller.id(), pawn);
                        facts.push((bot.name.clone(), Fact::Joined { resumed, actors }));
                    }
                    ClientEvent::Closed(ending) => {
                        facts.push((bot.name.clone(), Fact::Closed(ending.into())));
                    }
                    ClientEvent::Spawned(_) => self.tally.spawns += 1,
                    ClientEvent::Changed(_) => self.tally.changes += 1,
                    ClientEvent::Warning(warning) => bail!("{} warns: {warning}", bot.name),
                    _ => {}
                }
            }
            bot.send(now, weather == Weather::Storm);
        }
        Ok(facts)
    }
}

fn lost(name: &str, cause: &anyhow::Error) -> anyhow::Error {
    anyhow!("{name} is lost: {cause}")
}

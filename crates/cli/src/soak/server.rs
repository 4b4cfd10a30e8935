//! The server's process: the sample's match, ticked when the bots' process says so.

use std::io::stdin;
use std::net::Ipv4Addr;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, bail};
use bunchwire::host::{KeyStore, ServerHost};
use bunchwire::{Emulation, Keep, ServerEvent};
use bunchwire_sample::Game;

use super::Args;
use super::crates::Crates;
use super::protocol::{Frame, Order, Request, Survey, Weather, answer};
use super::script::{Actors, Fact, KICK_TEXT};
use crate::convergence::Snapshot;

/// Percent of datagrams dropped in each direction.
pub const LOSS: f64 = 5.0;
const BRIEF_KEEP: Duration = Duration::from_secs(1);

/// Serves until its input ends.
pub fn serve(args: &Args, folder: &Path) -> anyhow::Result<()> {
    let (addr, keys) = ((Ipv4Addr::LOCALHOST, args.port).into(), KeyStore::open(Some(folder))?);
    let mut server = ServerHost::bind(&args.setup(), addr, Some(keys))?;
    let is_restored = server.checkpoint(folder.join("match"))?;
    let mut game = Game::new(&mut server, args.seed)?;
    if is_restored {
        game.resume_match(&mut server)?;
    } else {
        game.start_match(&mut server)?;
    }
    answer(Ok(server.local_addr()))?;
    let mut world = Match { crates: Crates::new(&server, args.seed)?, server, game };
    for line in stdin().lines() {
        match serde_json::from_str(&line?)? {
            Request::Tick { now, weather, orders } => answer(world.tick(now, weather, &orders))?,
            Request::Survey => answer(Ok(world.survey()))?,
        }
    }
    Ok(())
}

fn emulation(weather: Weather) -> Emulation {
    if weather == Weather::Calm {
        return Emulation::default();
    }
    let (mut faults, jitter) = (Emulation::lossy(LOSS), Duration::from_millis(50));
    (faults.duplication_percent, faults.incoming_duplication_percent) = (1.0, 1.0);
    (faults.jitter, faults.incoming_jitter) = (jitter, jitter);
    faults
}

struct Match {
    server: ServerHost,
    game: Game,
    crates: Crates,
}

impl Match {
    fn tick(
        &mut self,
        now: Duration,
        weather: Weather,
        orders: &[(String, Order)],
    ) -> anyhow::Result<Frame> {
        self.server.set_emulation(emulation(weather));
        self.server.begin_frame(now);
        orders.iter().try_for_each(|(name, order)| self.obey(name, *order))?;
        let mut facts = Vec::new();
        while let Some(event) = self.server.poll_event() {
            self.game.on_event(&mut self.server, &event)?;
            facts.extend(self.fact_of(event)?);
        }
        if weather == Weather::Storm {
            self.game.tick(&mut self.server)?;
            self.crates.churn(&mut self.server)?;
        }
        self.server.end_frame(now);
        let is_settled = weather == Weather::Calm && self.server.is_settled();
        Ok(Frame { facts, is_settled, tick: self.server.journal().tick() })
    }

    fn obey(&mut self, name: &str, order: Order) -> anyhow::Result<()> {
        let player = self.server.players().find(|player| player.name == name);
        let player = player.with_context(|| format!("the server has lost {name}"))?.id;
        match order {
            Order::Kick => self.server.kick(player, KICK_TEXT)?,
            Order::KeepBriefly => self.server.set_keep(player, Keep::Everything(BRIEF_KEEP))?,
        }
        Ok(())
    }

    fn fact_of(&self, event: ServerEvent) -> anyhow::Result<Option<(String, Fact)>> {
        Ok(Some(match event {
            ServerEvent::Joined { player, name, controller, resumed, .. } => {
                let actors = Actors::new(controller.id(), self.server.pawn(player));
                (name, Fact::Admitted { resumed, actors })
            }
            ServerEvent::Left { name, ending, kept, .. } => {
                (name, Fact::Left { ending: ending.into(), kept })
            }
            ServerEvent::Expired { name, .. } => (name, Fact::Expired),
            ServerEvent::NotJoined { ending, .. } => bail!("a bot failed to join ({ending})"),
            ServerEvent::Warning(warning) => bail!("the server warns: {warning}"),
            _ => return Ok(None),
        }))
    }

    fn survey(&self) -> Survey {
        Survey { snapshot: Snapshot::of(&self.server), tables: self.server.table_sizes() }
    }
}

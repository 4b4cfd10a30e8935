//! The sample game on a server, with its own console commands and metrics.

use std::sync::Arc;

use bunchwire::host::HostError;
use bunchwire::host::prometheus_client::metrics::counter::Counter;
use bunchwire::host::prometheus_client::metrics::family::Family;
use bunchwire::host::prometheus_client::metrics::gauge::Gauge;
use bunchwire::host::prometheus_client::registry::Registry;
use bunchwire::{ConsoleCommand, Server, ServerEvent, WorldError};
use bunchwire_sample::{Game, Weapon};

const MOST_BOTS: usize = 64;

pub struct Metrics {
    pub registry: Arc<Registry>,
    bots: Gauge,
    shots: Family<[(&'static str, &'static str); 1], Counter>,
}

impl Metrics {
    pub fn new() -> Self {
        let (mut registry, bots, shots) =
            (Registry::with_prefix("arena"), Gauge::default(), Family::default());
        registry.register("bots", "Characters that the server plays", bots.clone());
        registry.register("shots", "Shots fired", shots.clone());
        Self { registry: registry.into(), bots, shots }
    }
}

pub struct Referee {
    game: Game,
    metrics: Metrics,
}

impl Referee {
    pub fn new(server: &mut Server, game: Game, metrics: Metrics) -> Result<Self, HostError> {
        server.add_command("bots COUNT", "set how many characters the server plays")?;
        server.add_command("award PLAYER POINTS", "add to a player's score")?;
        Ok(Self { game, metrics })
    }

    pub fn on_event(&mut self, server: &mut Server, event: &ServerEvent) -> Result<(), WorldError> {
        if let ServerEvent::Command(command) = event {
            self.on_command(server, command);
        }
        self.game.on_event(server, event)
    }

    fn on_command(&mut self, server: &mut Server, command: &ConsoleCommand) {
        match command.name() {
            "bots" => command.answer(|| match command.arg(0)? {
                count @ ..=MOST_BOTS => Ok(self.game.set_bots(server, count)?),
                _ => Err(format!("the arena takes at most {MOST_BOTS} bots").into()),
            }),
            "award" => command.answer(|| {
                let score = self.game.award(server, command.player(0)?, command.arg(1)?);
                Ok(score.ok_or("that player has no character")?)
            }),
            _ => {}
        }
    }

    pub fn tick(&mut self, server: &mut Server) -> Result<(), WorldError> {
        self.game.tick(server)?;
        self.metrics.bots.set(self.game.bots() as i64);
        for (weapon, name) in [(Weapon::Beam, "beam"), (Weapon::Rocket, "rocket")] {
            let counter = self.metrics.shots.get_or_create(&[("weapon", name)]);
            counter.inc_by(self.game.shots(weapon) - counter.get());
        }
        Ok(())
    }
}

//! The workloads that have one public class.

use std::ops::Range;
use std::time::Duration;

use anyhow::Result;
use bunchwire::{Actor, Client, Handle, Relevancy, Schema, Server, ServerEvent, Setup};

use super::{Census, Game};
use crate::{Body, CULL_DISTANCE, Model, Workload};

/// The class of their actors.
#[derive(Actor, Default)]
#[net(cull_distance = CULL_DISTANCE)]
pub struct Unit {
    /// In metres.
    #[net(position, step = 0.01, range = -6000.0..=6000.0)]
    pub position: [f32; 3],
    /// In radians.
    #[net(angle, bits = 10)]
    pub yaw: f32,
    /// It never changes.
    pub health: u16,
}

impl From<&Body> for Unit {
    fn from(&Body { position, yaw, health, .. }: &Body) -> Self {
        Self { position, yaw, health }
    }
}

pub(crate) struct Units {
    model: Model,
    /// In the model's order.
    units: Vec<Handle<Unit>>,
    moving: usize,
    /// The places that the model has replaced, if it has advanced since the last tick.
    replaced: Option<Range<usize>>,
}

impl Game for Units {
    fn setup() -> Result<Setup> {
        let mut setup = Setup::new(Schema::builder().actor::<Unit>().build()?);
        // A client sees exactly what is in range, as it does with other libraries.
        (setup.settings.max_client_rate, setup.settings.relevant_timeout) = (0, Duration::ZERO);
        Ok(setup)
    }

    fn start(workload: Workload, server: &mut Server) -> Result<Self> {
        let model = Model::new(workload);
        let units = model.bodies.iter().map(|body| server.spawn(Unit::from(body)));
        let units = units.collect::<Result<_, _>>()?;
        Ok(Self { model, units, moving: workload.moving, replaced: None })
    }

    fn advance(&mut self) {
        self.replaced = Some(self.model.advance());
    }

    fn serve(&mut self, server: &mut Server) {
        while let Some(event) = server.poll_event() {
            let ServerEvent::Joined { player, name, .. } = event else { continue };
            // These workloads have no scoreboard.
            let state = server.player_state(player).expect("a player that has joined has a state");
            server.set_relevancy(state, Relevancy::OwnerOnly).expect("the state exists");
            if let Some(number) = name.parse().ok().filter(|&number: &usize| number < self.moving) {
                server.possess(player, self.units[number]).expect("both exist");
            }
        }
        let Some(replaced) = self.replaced.take() else { return };
        for (&unit, body) in self.units.iter().zip(&self.model.bodies[..self.moving]) {
            let unit = &mut server[unit];
            (unit.position, unit.yaw) = (body.position, body.yaw);
        }
        for at in replaced {
            server.destroy(self.units[at]);
            self.units[at] =
                server.spawn(Unit::from(&self.model.bodies[at])).expect("the schema has units");
        }
    }

    fn is_converged(&self, server: &Server, clients: &[Client]) -> bool {
        let units = Census::<Unit>::new(server);
        clients.iter().all(|client| units.is_matched(server, client, CULL_DISTANCE))
    }
}

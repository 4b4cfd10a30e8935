//! `shooter`: predicted players, owner-only properties, rockets, walkers and dormant pickups.

use std::collections::VecDeque;

use anyhow::Result;
use bunchwire::play::{Authority, Blend, InputNumber, Inputs, Pawn, Prediction, Timeline};
use bunchwire::{Actor, Client, Dormancy, Handle, Net, Rpc, Schema, Server, ServerEvent, Setup};

use super::{Census, Game};
use crate::players::{Controls, Hands, ITEMS, ROCKET_TICKS, use_ammunition};
use crate::{Body, Model, Workload};

#[derive(Actor, Clone, Default)]
#[net(rpcs(Inputs<Stick>, Shot))]
struct Soldier {
    #[net(position, step = 0.01)]
    position: [f32; 3],
    #[net(angle, bits = 12)]
    yaw: f32,
    #[net(angle, bits = 10)]
    pitch: f32,
    health: u16,
    #[net(owner_only)]
    ammunition: u16,
    #[net(owner_only)]
    last_input: InputNumber,
    #[net(owner_only, max_len = ITEMS)]
    items: Vec<u16>,
}

#[derive(Net, Clone, Default, PartialEq)]
struct Stick {
    /// The default is hands off the controls.
    is_held: bool,
    #[net(angle, bits = 12)]
    yaw: f32,
    #[net(angle, bits = 10)]
    pitch: f32,
    #[net(range = 0..=7)]
    keys: u8,
    fires: bool,
}

#[derive(Rpc)]
#[net(multicast)]
struct Shot {
    #[net(step = 0.01, range = -6000.0..=6000.0)]
    from: [f32; 3],
}

#[derive(Actor, Default)]
struct Rocket {
    #[net(position, step = 0.01)]
    position: [f32; 3],
}

#[derive(Actor, Default)]
struct Walker {
    #[net(position, step = 0.01)]
    position: [f32; 3],
    #[net(angle, bits = 10)]
    yaw: f32,
    health: u16,
}

#[derive(Actor, Default)]
struct Pickup {
    #[net(position, step = 0.01)]
    position: [f32; 3],
    amount: u16,
}

impl Blend for Soldier {
    fn blend(&self, to: &Self, share: f32) -> Self {
        Self { position: self.position.blend(&to.position, share), ..to.clone() }
    }
}

impl Pawn for Soldier {
    type Input = Stick;

    fn last_input(&mut self) -> &mut InputNumber {
        &mut self.last_input
    }
}

/// Both ends run this. A shot gives its rocket's stride.
fn step(soldier: &mut Soldier, stick: &Stick, side: f32) -> Option<[f32; 3]> {
    let &Stick { is_held: true, yaw, pitch, keys, fires } = stick else { return None };
    let controls = Controls { yaw, pitch, keys, fires };
    soldier.position = controls.walk(soldier.position, side);
    (soldier.yaw, soldier.pitch) = (yaw, pitch);
    if fires && let Some(item) = use_ammunition(&mut soldier.ammunition) {
        soldier.items[item] += 1;
    }
    fires.then(|| controls.rocket_stride())
}

struct Player {
    hands: Hands,
    /// What they do in this tick.
    stick: Option<Stick>,
    prediction: Prediction<Soldier>,
    timeline: Timeline,
}

struct Flight {
    rocket: Handle<Rocket>,
    stride: [f32; 3],
    ends: u64,
}

pub(crate) struct Shooter {
    workload: Workload,
    model: Model,
    has_advanced: bool,
    players: Vec<Player>,
    authority: Authority<Soldier>,
    walkers: Vec<Handle<Walker>>,
    /// The next to change is the first.
    pickups: VecDeque<Handle<Pickup>>,
    /// The oldest is the first.
    flights: VecDeque<Flight>,
}

impl Shooter {
    fn seat_players(&mut self, server: &mut Server) -> Result<()> {
        while let Some(event) = server.poll_event() {
            self.authority.on_event(server, &event);
            if let ServerEvent::Joined { player, name, .. } = event {
                let position = self.players[name.parse::<usize>()?].hands.start;
                let soldier =
                    Soldier { position, health: 100, items: vec![0; ITEMS], ..Soldier::default() };
                let soldier = server.spawn(soldier)?;
                server.possess(player, soldier)?;
            }
        }
        Ok(())
    }

    fn move_players(&mut self, server: &mut Server) -> Result<()> {
        let side = self.workload.side;
        for shot in self.authority.apply(server, |soldier, stick| step(soldier, stick, side)) {
            let position = server[shot.pawn].position;
            server.call(shot.pawn, Shot { from: position })?;
            let rocket = server.spawn(Rocket { position })?;
            server.set_owner(rocket, Some(shot.pawn.id()))?;
            let ends = server.tick_number() + u64::from(ROCKET_TICKS);
            self.flights.push_back(Flight { rocket, stride: shot.what, ends });
        }
        Ok(())
    }

    fn move_rockets(&mut self, server: &mut Server) {
        while let Some(flight) = self.flights.pop_front_if(|it| it.ends <= server.tick_number()) {
            server.destroy(flight.rocket);
        }
        for &Flight { rocket, stride, .. } in &self.flights {
            let position = &mut server[rocket].position;
            *position = [0, 1, 2].map(|axis| position[axis] + stride[axis]);
        }
    }

    fn move_the_others(&mut self, server: &mut Server) -> Result<()> {
        for (&walker, body) in self.walkers.iter().zip(&self.model.bodies) {
            let walker = &mut server[walker];
            (walker.position, walker.yaw) = (body.position, body.yaw);
        }
        if let Some(pickup) = self.pickups.pop_front() {
            server[pickup].amount ^= 1;
            server.flush_dormancy(pickup)?;
            self.pickups.push_back(pickup);
        }
        Ok(())
    }
}

impl Game for Shooter {
    fn setup() -> Result<Setup> {
        let schema = Schema::builder().actor::<Soldier>().actor::<Rocket>();
        Ok(Setup::new(schema.actor::<Walker>().actor::<Pickup>().build()?))
    }

    fn start(workload: Workload, server: &mut Server) -> Result<Self> {
        let player = |number| Player {
            hands: Hands::new(number, workload.side),
            stick: None,
            prediction: Prediction::new(),
            timeline: Timeline::new(),
        };
        let (model, mut walkers, mut pickups) = (Model::new(workload), Vec::new(), VecDeque::new());
        for &Body { position, yaw, health, .. } in &model.bodies[..workload.moving] {
            walkers.push(server.spawn(Walker { position, yaw, health })?);
        }
        for &Body { position, health: amount, .. } in &model.bodies[workload.moving..] {
            let pickup = server.spawn(Pickup { position, amount })?;
            server.set_dormancy(pickup, Dormancy::All)?;
            pickups.push_back(pickup);
        }
        Ok(Self {
            workload,
            model,
            has_advanced: false,
            players: (0..workload.clients).map(player).collect(),
            authority: Authority::new(),
            walkers,
            pickups,
            flights: VecDeque::new(),
        })
    }

    fn advance(&mut self) {
        self.model.advance();
        self.has_advanced = true;
        for player in &mut self.players {
            let Controls { yaw, pitch, keys, fires } = player.hands.advance();
            player.stick = Some(Stick { is_held: true, yaw, pitch, keys, fires });
        }
    }

    fn serve(&mut self, server: &mut Server) {
        self.seat_players(server).expect("a player's name is its number");
        self.move_rockets(server);
        self.move_players(server).expect("a player that shoots has a pawn");
        if std::mem::take(&mut self.has_advanced) {
            self.move_the_others(server).expect("no pickup is destroyed");
        }
    }

    fn play(&mut self, number: usize, client: &mut Client) {
        let (Player { stick, prediction, timeline, .. }, side) =
            (&mut self.players[number], self.workload.side);
        if let Some(stick) = stick.take() {
            prediction
                .update(client, timeline, &stick, |soldier, stick| step(soldier, stick, side));
        }
        timeline.update(client);
    }

    fn is_at_rest(&self) -> bool {
        self.flights.is_empty()
    }

    fn is_converged(&self, server: &Server, clients: &[Client]) -> bool {
        let reach = self.workload.cull_distance();
        let (soldiers, walkers) = (Census::<Soldier>::new(server), Census::<Walker>::new(server));
        let (pickups, rockets) = (Census::<Pickup>::new(server), Census::<Rocket>::new(server));
        let public = |it: &Soldier| (it.position, it.yaw, it.pitch, it.health);
        clients.iter().all(|client| {
            let is_equal = |actor| client.properties(actor) == server.properties(actor);
            let near = Vec::from_iter(soldiers.near(server, client, reach));
            client.iter::<Soldier>().count() == near.len()
                && near.iter().all(|&it| client.get(it).map(public) == Some(public(&server[it])))
                && client.pawn().is_some_and(is_equal)
                && walkers.is_matched(server, client, reach)
                && rockets.is_matched(server, client, reach)
                // A dormant copy stays when it is out of range.
                && pickups.near(server, client, reach).all(|it| is_equal(it.id()))
        })
    }
}

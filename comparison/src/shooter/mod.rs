//! `shooter`, as a game on a peer: the server's rules, with the peer under them.

pub mod links;
pub mod pose;

use std::collections::VecDeque;
use std::time::Duration;

use anyhow::{Result, ensure};
use bunchwire_bench::players::{Controls, Hands, ITEMS, ROCKET_TICKS, use_ammunition};
use bunchwire_bench::{Model, Workload, thread_time};

use self::pose::Pose;
use crate::grid::{Crossing, Grid, Point, is_in_view};
use crate::measure::{PATIENCE, sample};
use crate::row::{Figures, Outcome};

/// What only a player's own client gets.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Private {
    pub ammunition: u16,
    pub last_input: u16,
    pub items: [u16; ITEMS],
}

/// What an actor is, as far as that decides its components.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// That of the client with its number.
    Player,
    Walker,
    Rocket,
    Pickup,
}

/// A library's server and its clients, joined by [`links::Links`]. Actors go by numbers, which are used again.
pub trait ShooterPeer: Sized {
    /// Connects the clients.
    fn start(workload: Workload) -> Result<Self>;

    /// Reads what has arrived, and returns the inputs with their clients.
    fn receive(&mut self) -> Vec<(usize, Controls)>;

    fn spawn(
        &mut self,
        actor: usize,
        kind: Kind,
        pose: Pose,
        health: u16,
        sees: impl Fn(usize) -> bool,
    );
    fn despawn(&mut self, actor: usize);
    fn set_pose(&mut self, actor: usize, pose: Pose);
    /// The health of a pickup.
    fn set_amount(&mut self, actor: usize, amount: u16);
    fn set_private(&mut self, client: usize, private: &Private, has_new_items: bool);
    fn set_visible(&mut self, crossing: Crossing);

    /// Tells a client, unreliably, of a shot from here.
    fn tell_shot(&mut self, client: usize, from: Pose);

    /// The rest of the server's tick.
    fn send(&mut self);

    /// Runs the clients, which send these `inputs`, and returns the size in bytes of what the server has sent.
    fn deliver(&mut self, inputs: &[Controls]) -> usize;

    /// The pose and health of every actor that a client has, and all that it has of anybody's private values.
    fn view(&mut self, client: usize) -> (Vec<(Vec<u8>, u16)>, Vec<Private>);
}

#[derive(Clone, Copy)]
struct Actor {
    position: Point,
    pose: Pose,
    health: u16,
}

struct Flight {
    rocket: usize,
    stride: Point,
    ends: u64,
}

/// The actors are the players, then the model's, and then the rockets.
struct Game<P> {
    peer: P,
    workload: Workload,
    is_quantised: bool,
    grid: Grid,
    actors: Vec<Option<Actor>>,
    vacant: Vec<usize>,
    privates: Vec<Private>,
    flights: VecDeque<Flight>,
    tick: u64,
}

impl<P: ShooterPeer> Game<P> {
    fn start(
        workload: Workload,
        is_quantised: bool,
        hands: &[Hands],
        model: &Model,
    ) -> Result<Self> {
        let mut game = Self {
            peer: P::start(workload)?,
            workload,
            is_quantised,
            grid: Grid::new(workload, hands.iter().map(|it| it.start).collect()),
            actors: Vec::new(),
            vacant: Vec::new(),
            privates: vec![Private::default(); workload.clients],
            flights: VecDeque::new(),
            tick: 0,
        };
        for hands in hands {
            game.spawn(Kind::Player, hands.start, &[(0.0, 12), (0.0, 10)], 100);
        }
        for (at, body) in model.bodies.iter().enumerate() {
            match at < workload.moving {
                true => game.spawn(Kind::Walker, body.position, &[(body.yaw, 10)], body.health),
                false => game.spawn(Kind::Pickup, body.position, &[], body.health),
            };
        }
        Ok(game)
    }

    fn actor(&mut self, actor: usize) -> &mut Actor {
        self.actors[actor].as_mut().expect("it has not despawned")
    }

    fn spawn(&mut self, kind: Kind, position: Point, angles: &[(f32, u32)], health: u16) -> usize {
        let actor = self.vacant.pop().unwrap_or(self.actors.len());
        let pose = Pose::new(position, angles, self.is_quantised);
        self.actors.resize(self.actors.len().max(actor + 1), None);
        self.actors[actor] = Some(Actor { position, pose, health });
        self.grid.insert(actor, position);
        self.peer.spawn(actor, kind, pose, health, |client| self.grid.sees(client, actor));
        actor
    }

    fn place(&mut self, actor: usize, position: Point, angles: &[(f32, u32)]) {
        let pose = Pose::new(position, angles, self.is_quantised);
        (self.actor(actor).position, self.actor(actor).pose) = (position, pose);
        self.grid.move_actor(actor, position);
        self.peer.set_pose(actor, pose);
    }

    /// All that the server does in a tick. The walkers and pickups rest unless there is a `model`.
    fn serve(&mut self, model: Option<&Model>) {
        let inputs = self.peer.receive();
        self.move_rockets();
        inputs.into_iter().for_each(|(client, controls)| self.move_player(client, controls));
        model.into_iter().for_each(|model| self.move_the_others(model));
        let eye = |client: usize| self.actors[client].expect("players stay").position;
        self.grid.update(eye).iter().for_each(|&crossing| self.peer.set_visible(crossing));
        self.peer.send();
        self.tick += 1;
    }

    fn move_rockets(&mut self) {
        while let Some(Flight { rocket, .. }) = self.flights.pop_front_if(|it| it.ends <= self.tick)
        {
            self.actors[rocket] = None;
            self.vacant.push(rocket);
            self.grid.remove(rocket);
            self.peer.despawn(rocket);
        }
        for at in 0..self.flights.len() {
            let Flight { rocket, stride, .. } = self.flights[at];
            let position = self.actor(rocket).position;
            self.place(rocket, [0, 1, 2].map(|axis| position[axis] + stride[axis]), &[]);
        }
    }

    fn move_player(&mut self, client: usize, controls: Controls) {
        let position = controls.walk(self.actor(client).position, self.workload.side);
        self.place(client, position, &[(controls.yaw, 12), (controls.pitch, 10)]);
        let private = &mut self.privates[client];
        private.last_input = private.last_input.wrapping_add(1);
        let item = controls.fires.then(|| use_ammunition(&mut private.ammunition)).flatten();
        item.into_iter().for_each(|item| private.items[item] += 1);
        self.peer.set_private(client, private, item.is_some());
        if controls.fires {
            let from = Pose::new(position, &[], self.is_quantised);
            for hearer in (0..self.workload.clients).filter(|&it| self.grid.sees(it, client)) {
                self.peer.tell_shot(hearer, from);
            }
            let (rocket, ends) =
                (self.spawn(Kind::Rocket, position, &[], 0), self.tick + u64::from(ROCKET_TICKS));
            self.flights.push_back(Flight { rocket, stride: controls.rocket_stride(), ends });
        }
    }

    fn move_the_others(&mut self, model: &Model) {
        let Workload { clients, actors, moving, .. } = self.workload;
        for (at, body) in model.bodies[..moving].iter().enumerate() {
            self.place(clients + at, body.position, &[(body.yaw, 10)]);
        }
        let pickup = clients + moving + self.tick as usize % (actors - moving);
        self.actor(pickup).health ^= 1;
        let amount = self.actor(pickup).health;
        self.peer.set_amount(pickup, amount);
    }

    /// Runs quiet ticks until every client equals the server, and says whether that happened.
    fn settle(&mut self) -> bool {
        (0..PATIENCE).any(|tick| {
            self.serve(None);
            self.peer.deliver(&[]);
            tick % 10 == 9
                && self.flights.is_empty()
                && (0..self.workload.clients).all(|client| self.is_matched(client))
        })
    }

    fn is_matched(&mut self, client: usize) -> bool {
        let (eye, reach) = (self.actor(client).position, self.workload.cull_distance());
        let near = self.actors.iter().flatten().filter(|it| is_in_view(eye, it.position, reach));
        let mut wanted = Vec::from_iter(near.map(|it| (it.pose.bytes().to_vec(), it.health)));
        let (mut actors, privates) = self.peer.view(client);
        wanted.sort_unstable();
        actors.sort_unstable();
        actors == wanted && privates == [self.privates[client]]
    }
}

/// As [`crate::measure::measure`].
pub fn measure<P: ShooterPeer>(
    workload: Workload,
    is_quantised: bool,
    (ticks, budget): (usize, Duration),
    report: impl FnMut(Figures),
) -> Result<Outcome> {
    let mut hands = Vec::from_iter((0..workload.clients).map(|it| Hands::new(it, workload.side)));
    let mut model = Model::new(workload);
    let mut game = Game::<P>::start(workload, is_quantised, &hands, &model)?;
    ensure!(game.settle(), "the clients did not get their first view");
    sample(workload, (ticks, budget), report, || {
        model.advance();
        let start = thread_time();
        game.serve(Some(&model));
        (
            thread_time() - start,
            game.peer.deliver(&Vec::from_iter(hands.iter_mut().map(Hands::advance))),
        )
    });
    Ok(Outcome::of_check(game.settle()))
}

#[cfg(test)]
mod tests {
    use bunchwire_bench::SHOOTER;

    use super::*;
    use crate::naia::NaiaShooter;
    use crate::replicon::RepliconShooter;

    fn plays_and_is_checked<P: ShooterPeer>(is_quantised: bool) {
        let workload = Workload { clients: 3, actors: 200, moving: 20, ..SHOOTER };
        let mut hands = Vec::from_iter((0..3).map(|it| Hands::new(it, workload.side)));
        let mut game =
            Game::<P>::start(workload, is_quantised, &hands, &Model::new(workload)).unwrap();
        assert!(game.settle());
        for _ in 0..60 {
            game.serve(None);
            game.peer.deliver(&Vec::from_iter(hands.iter_mut().map(Hands::advance)));
        }
        assert!(!game.flights.is_empty() && game.settle());
        game.privates[0].ammunition ^= 1;
        assert!(!game.settle());
    }

    #[test]
    fn inputs_reach_the_server_and_a_client_that_differs_fails_the_check() {
        plays_and_is_checked::<RepliconShooter>(false);
        plays_and_is_checked::<NaiaShooter>(true);
    }
}

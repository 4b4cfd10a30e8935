//! A game in which things touch: heroes who bump into each other, a car with two seats, and a ball.

use std::collections::BTreeMap;

use bunchwire::play::*;
use bunchwire::testkit::{Conditions, Peer};
use bunchwire::{
    Actor, ActorId, Client, Handle, Schema, Server, ServerEvent, Setup, Transform, Write,
};

// In a car, the stick is the throttle and the wheel.
pub use crate::game::{IDLE, RIGHT, Stick};
pub use crate::rig::*;

pub const RUN: f32 = 10.0;
pub const DRIVE: f32 = 20.0;
pub const STEP: f32 = 1.0 / 30.0;
/// Between the centres of two things that touch.
pub const TOUCH: f32 = 1.0;
pub const DRIVERS_SEAT: [f32; 2] = [0.0, 0.5];
pub const BACK_SEAT: [f32; 2] = [-2.0, -0.5];

#[derive(Actor, Blend, Clone, Debug, Default, PartialEq)]
#[net(always_relevant, rpcs(Inputs<Stick>))]
pub struct Hero {
    #[net(position)]
    pub position: [f32; 2],
    #[net(step = 0.1, range = -1.0..=1.0)]
    pub push: [f32; 2],
    pub is_disarmed: bool,
    #[net(teleports)]
    pub teleports: u8,
    #[net(owner_only)]
    pub last_input: InputNumber,
}

impl Pawn for Hero {
    type Input = Stick;

    fn last_input(&mut self) -> &mut InputNumber {
        &mut self.last_input
    }

    fn likely_input(&self) -> Stick {
        Stick { push: self.push, fire: false }
    }
}

#[derive(Actor, Blend, Clone, Debug, Default, PartialEq)]
#[net(always_relevant)]
pub struct Car {
    #[net(position)]
    pub position: [f32; 2],
    #[net(angle, orientation)]
    pub heading: f32,
    #[net(step = 0.01, range = 0.0..=50.0)]
    pub speed: f32,
    #[net(step = 0.1, range = -1.0..=1.0)]
    pub controls: [f32; 2],
}

#[derive(Actor, Blend, Clone, Debug, Default, PartialEq)]
#[net(always_relevant)]
pub struct Ball {
    #[net(position)]
    pub position: [f32; 2],
    #[net(step = 0.01, range = -50.0..=50.0)]
    pub velocity: [f32; 2],
}

/// What the server moves by itself, and no step sees.
#[derive(Actor, Blend, Clone, Debug, Default, PartialEq)]
#[net(always_relevant)]
pub struct Drone {
    #[net(position)]
    pub position: [f32; 2],
}

/// What its owner's client moves.
#[derive(Actor, Blend, Clone, Debug, PartialEq)]
#[net(always_relevant)]
pub struct Kite {
    #[net(position, owner_writes)]
    pub position: [f32; 2],
    #[net(rotation, orientation, owner_writes)]
    pub rotation: [f32; 4],
}

pub struct Shot;

pub fn flat(place: Transform) -> [f32; 2] {
    [place.position()[0], place.position()[1]]
}

/// The unit vector from `from` to `to`, if the two touch.
fn contact(from: [f32; 2], to: [f32; 2]) -> Option<[f32; 2]> {
    let way = distance(from, to);
    (way < TOUCH && way > 0.0).then(|| [0, 1].map(|axis| (to[axis] - from[axis]) / way))
}

/// Says which actors a client predicts.
pub struct Physics {
    pub predicts: fn(&Client, &Candidate) -> bool,
    pub predicts_pawns: bool,
    /// The tick of each step of a pawn that was no replay.
    pub steps: Vec<(ActorId, u64)>,
}

impl Default for Physics {
    fn default() -> Self {
        Self { predicts: |_, it| !it.is_pawn, predicts_pawns: true, steps: Vec::new() }
    }
}

impl Simulation for Physics {
    type Action = Shot;

    fn step_pawn(&mut self, step: &mut Step<'_>) -> Option<Shot> {
        let pawn = step.pawn()?;
        step.with_pawn(|hero: &mut Hero, stick, others| {
            if !others.is_replay() && stick.fire {
                self.steps.push((pawn, others.tick()));
            }
            hero.push = stick.push;
            match others.attached_to(pawn) {
                Some(car) if hero.position == DRIVERS_SEAT => {
                    others.get_mut::<Car>(car).into_iter().for_each(|it| it.controls = stick.push);
                }
                Some(_) => {}
                None => run(hero, others),
            }
            (stick.fire && !hero.is_disarmed).then_some(Shot)
        })
    }

    fn step_world(&mut self, step: &mut Step<'_>) {
        for (_, car) in step.iter_mut::<Car>() {
            car.speed += (car.controls[0] * DRIVE - car.speed).clamp(-0.1, 1.0);
            car.heading += car.controls[1] * car.speed * STEP / 12.0;
            let (sin, cos) = car.heading.sin_cos();
            car.position = [
                car.position[0] + cos * car.speed * STEP,
                car.position[1] + sin * car.speed * STEP,
            ];
        }
        for (_, ball) in step.iter_mut::<Ball>() {
            let speed = distance([0.0; 2], ball.velocity);
            ball.velocity = ball.velocity.map(|it| it * (speed - 0.3).max(0.0) / speed.max(0.01));
            ball.position = [0, 1].map(|axis| ball.position[axis] + ball.velocity[axis] * STEP);
        }
    }

    fn predicts(&mut self, client: &Client, candidate: &Candidate) -> bool {
        (self.predicts)(client, candidate)
    }

    fn predicts_pawns(&self) -> bool {
        self.predicts_pawns
    }
}

fn run(hero: &mut Hero, others: &mut Step<'_>) {
    hero.position = [0, 1].map(|axis| hero.position[axis] + hero.push[axis] * RUN * STEP);
    for (_, other) in others.iter::<Hero>().filter(|&(it, _)| others.attached_to(it).is_none()) {
        if let Some(away) = contact(other.position, hero.position) {
            hero.position = [0, 1].map(|axis| other.position[axis] + away[axis] * TOUCH);
        }
    }
    for (_, ball) in others.iter_mut::<Ball>() {
        if let Some(away) = contact(hero.position, ball.position) {
            ball.velocity = away.map(|it| it * 1.2 * RUN);
        }
    }
}

fn classes() -> Classes {
    let stepped = Classes::new().pawn::<Hero>().predicted::<Car>().predicted::<Ball>();
    stepped.interpolated::<Drone>().interpolated::<Kite>()
}

type Picture = BTreeMap<ActorId, Transform>;

pub struct Yard {
    pub play: ServerPlay,
    pub physics: Physics,
    /// Each with the actors as rewound.
    pub shots: Vec<(PawnAction<Shot>, Picture)>,
    pub overrules: bool,
    pub check: fn(&mut Write<'_>),
    pub setup: Setup,
}

pub struct Screen {
    pub play: ClientPlay,
    pub physics: Physics,
    pub stick: Stick,
    /// Each with the actors as they were drawn when it was fired.
    pub shots: Vec<(InputNumber, Picture)>,
    pub overruled: Vec<InputNumber>,
}

impl Yard {
    pub fn new() -> Self {
        let schema =
            Schema::builder().actor::<Hero>().actor::<Car>().actor::<Ball>().actor::<Drone>();
        let schema = schema.actor::<Kite>().build().unwrap();
        let (play, setup) = (ServerPlay::new(classes()), Setup::new(schema));
        Self {
            play,
            physics: Physics::default(),
            shots: Vec::new(),
            overrules: false,
            check: |_| {},
            setup,
        }
    }

    pub fn start(link: Conditions, seed: u64) -> Match<Self> {
        Match::of(Self::new(), link, seed, 30, 60)
    }
}

impl Game for Yard {
    type Screen = Screen;

    fn setup(&self) -> Setup {
        self.setup.clone()
    }

    fn screen(&self) -> Screen {
        let (physics, shots, overruled) = Default::default();
        Screen { play: ClientPlay::new(classes()), physics, stick: IDLE, shots, overruled }
    }

    fn tick(&mut self, server: &mut Server) {
        while let Some(event) = server.poll_event() {
            self.play.on_event(server, &event);
            if let ServerEvent::Joined { player, resumed: false, .. } = event {
                let position = [0.0, 100.0 * server.players().count() as f32];
                let hero = server.spawn(Hero { position, ..Hero::default() }).unwrap();
                server.possess(player, hero).unwrap();
            }
        }
        server.apply_writes(self.check);
        for shot in self.play.update(server, &mut self.physics) {
            if self.overrules {
                shot.overrule(server);
                continue;
            }
            let past = self.play.rewind(&shot.sight);
            let picture = past.actors().filter_map(|it| Some((it, past.transform(it)?))).collect();
            self.shots.push((shot, picture));
        }
    }

    fn frame(screen: &mut Screen, client: &mut Client) {
        while client.poll_event().is_some() {}
        let Screen { play, stick, .. } = screen;
        let drawn = play.states().filter(|_| stick.fire);
        let picture =
            Picture::from_iter(drawn.filter_map(|(it, _)| Some((it, play.transform(it)?))));
        play.set_input::<Hero>(stick);
        let shots = play.update(client, &mut screen.physics);
        screen.shots.extend(shots.iter().map(|shot| (shot.input, picture.clone())));
        screen.overruled.extend(play.overruled().iter().map(|it| it.input));
    }

    fn is_ready(screen: &Screen, _: &Client) -> bool {
        screen.play.pawn().is_some()
    }
}

impl Match<Yard> {
    pub fn hero(&self, peer: Peer) -> Handle<Hero> {
        self.bed.server.handle(self.bed.server.pawn(self.bed.player(peer)).unwrap()).unwrap()
    }

    /// Joins a player, and teleports its hero.
    pub fn join_at(&mut self, name: &str, position: [f32; 2]) -> Peer {
        let peer = self.join(name);
        let hero = self.hero(peer);
        (self.bed.server[hero].position, self.bed.server[hero].teleports) = (position, 1);
        self.run(1.0);
        peer
    }

    pub fn seat(&mut self, peer: Peer, car: Handle<Car>, seat: [f32; 2]) {
        let hero = self.hero(peer);
        self.bed.server.attach(hero, Some(car.id())).unwrap();
        self.bed.server[hero].position = seat;
    }

    /// Where a player draws an actor.
    #[track_caller]
    pub fn drawn(&self, peer: Peer, actor: impl Into<ActorId>) -> [f32; 2] {
        flat(self.screens[&peer].play.transform(actor).unwrap())
    }

    /// For each of a player's shots, how far from where it drew `target` the server has it, shortest first.
    pub fn misses(&mut self, peer: Peer, target: ActorId) -> Vec<f32> {
        self.misses_of_part(peer, target, [0.0; 3])
    }

    /// The same for a point that turns with the target.
    pub fn misses_of_part(&mut self, peer: Peer, target: ActorId, part: [f64; 3]) -> Vec<f32> {
        let at = |picture: &Picture| flat(picture[&target] * Transform::at(part));
        self.screen(peer).stick = IDLE;
        self.run(2.0);
        let judged = self.rules.shots.iter().filter(|(shot, _)| shot.pawn == self.hero(peer));
        assert_eq!(judged.clone().count(), self.screens[&peer].shots.len());
        let pairs = self.screens[&peer].shots.iter().zip(judged);
        let mut misses =
            Vec::from_iter(pairs.map(|((_, seen), (_, found))| distance(at(seen), at(found))));
        misses.sort_by(f32::total_cmp);
        misses
    }
}

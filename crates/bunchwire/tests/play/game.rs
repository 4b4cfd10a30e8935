//! A small game with momentum, so that any step that one end takes alone shows.

use std::collections::BTreeMap;
use std::time::Duration;

use bunchwire::play::{
    Action, Authority, Blend, History, InputNumber, Inputs, Interpolation, Pawn, Prediction,
    Spawns, Timeline,
};
use bunchwire::testkit::{Conditions, Peer};
use bunchwire::{Actor, Client, Handle, Level, Net, Schema, Server, ServerEvent, Setup};

pub use crate::rig::*;

pub const SPEED: f32 = 10.0;
/// Metres in a step at full speed.
pub const STRIDE: f32 = SPEED / 30.0;
pub const REACH: Duration = Duration::from_millis(600);
pub const RIGHT: Stick = Stick { push: [1.0, 0.0], fire: false };
pub const IDLE: Stick = Stick { push: [0.0; 2], fire: false };

#[derive(Actor, Clone, Debug, Default, PartialEq)]
#[net(always_relevant, rpcs(Inputs<Stick>))]
pub struct Runner {
    #[net(position)]
    pub position: [f32; 2],
    #[net(step = 0.25, range = -50.0..=50.0)]
    pub velocity: [f32; 2],
    pub teleports: u8,
    /// Counts the inputs that fired.
    pub shots: u32,
    /// No step changes it.
    pub health: u8,
    #[net(owner_only)]
    pub last_input: InputNumber,
}

#[derive(Net, Clone, Copy, Debug, Default, PartialEq)]
pub struct Stick {
    #[net(step = 0.1, range = -1.0..=1.0)]
    pub push: [f32; 2],
    pub fire: bool,
}

#[derive(Actor, Clone, Debug, PartialEq)]
#[net(always_relevant)]
pub struct Dart {
    #[net(owner_only)]
    pub input: InputNumber,
}

pub struct Shot;

type Runners = BTreeMap<Handle<Runner>, Runner>;

impl Blend for Runner {
    fn blend(&self, to: &Self, share: f32) -> Self {
        Self { position: self.position.blend(&to.position, share), ..*to }
    }

    fn jumps_to(&self, to: &Self) -> bool {
        self.teleports != to.teleports
    }
}

impl Pawn for Runner {
    type Input = Stick;

    fn last_input(&mut self) -> &mut InputNumber {
        &mut self.last_input
    }
}

pub fn step(runner: &mut Runner, stick: &Stick) -> Option<Shot> {
    for axis in 0..2 {
        let velocity = &mut runner.velocity[axis];
        *velocity += (stick.push[axis] * SPEED - *velocity).clamp(-4.0, 4.0);
        runner.position[axis] += *velocity / 30.0;
    }
    runner.shots += u32::from(stick.fire);
    stick.fire.then_some(Shot)
}

pub fn setup() -> Setup {
    let schema = Schema::builder().actor::<Runner>().actor::<Dart>();
    Setup::new(schema.level(Level::new("Field")).level(Level::new("Cave")).build().unwrap())
}

/// Runs in circles, with values that lie between the steps of the wire.
pub fn circling(now: Duration) -> Stick {
    let (y, x) = (now.as_secs_f64() * 1.3).sin_cos();
    Stick { push: [x as f32, y as f32], fire: false }
}

/// The server's side.
pub struct Rules {
    authority: Authority<Runner>,
    pub history: History<Runner>,
    /// Each with the runners as the history had them at its view.
    pub shots: Vec<(Action<Runner, Shot>, Runners)>,
    pub spawns_darts: bool,
    /// Otherwise it goes by a shot's bare view.
    pub rewinds_to_sight: bool,
}

impl Rules {
    pub fn new() -> Self {
        let history = History::new(REACH);
        Self {
            authority: Authority::new(),
            history,
            shots: Vec::new(),
            spawns_darts: false,
            rewinds_to_sight: false,
        }
    }

    pub fn frame(&mut self, server: &mut Server) {
        while let Some(event) = server.poll_event() {
            self.authority.on_event(server, &event);
            if let ServerEvent::Joined { player, resumed: false, .. } = event {
                let pawn = server.spawn(Runner::default()).unwrap();
                server.possess(player, pawn).unwrap();
            }
        }
        for shot in self.authority.apply(server, step) {
            if self.spawns_darts {
                let dart = server.spawn(Dart { input: shot.input }).unwrap();
                server.set_owner(dart, Some(shot.pawn.id())).unwrap();
            }
            let seen = match self.rewinds_to_sight {
                true => self.history.rewind(&shot.sight).iter().collect(),
                false => self.history.at(shot.view).collect(),
            };
            self.shots.push((shot, seen));
        }
        self.history.record(server);
    }
}

/// A client's side.
#[derive(Default)]
pub struct Screen {
    pub stick: Stick,
    pub timeline: Timeline,
    pub me: Prediction<Runner>,
    pub others: Interpolation<Runner>,
    pub darts: Spawns<Dart>,
    /// Each with the others as they were drawn when it was fired.
    pub shots: Vec<(InputNumber, Runners)>,
}

impl Screen {
    pub fn frame(&mut self, client: &mut Client) {
        while client.poll_event().is_some() {}
        for shot in self.me.update(client, &self.timeline, &self.stick, step) {
            self.darts.add(client, Dart { input: shot.input });
            self.shots.push((shot.input, self.others.iter().collect()));
        }
        self.darts.update(client, |dart| dart.input);
        self.timeline.update(client);
        self.others.update(client, &self.timeline);
    }

    pub fn shown(&self) -> [f32; 2] {
        self.me.shown().unwrap().position
    }
}

impl Game for Rules {
    type Screen = Screen;

    fn setup(&self) -> Setup {
        setup()
    }

    fn screen(&self) -> Screen {
        Screen::default()
    }

    fn tick(&mut self, server: &mut Server) {
        self.frame(server);
    }

    fn frame(screen: &mut Screen, client: &mut Client) {
        screen.frame(client);
    }

    fn is_ready(screen: &Screen, _: &Client) -> bool {
        screen.me.pawn().is_some()
    }
}

impl Match {
    pub fn new(link: Conditions, seed: u64) -> Self {
        Self::with_rates(link, seed, 30, 60)
    }

    pub fn with_rates(link: Conditions, seed: u64, ticks: u32, frames: u32) -> Self {
        Self::of(Rules::new(), link, seed, ticks, frames)
    }

    pub fn pawn(&self, peer: Peer) -> Handle<Runner> {
        self.screens[&peer].me.pawn().unwrap()
    }

    /// Lets go of the stick, and checks that both ends come to the same state.
    #[track_caller]
    pub fn assert_agreement(&mut self, peer: Peer) {
        self.screen(peer).stick = IDLE;
        self.run(3.0);
        let (truth, screen) = (&self.bed.server[self.pawn(peer)], &self.screens[&peer]);
        assert_eq!(screen.me.predicted(), Some(truth));
        assert!(distance(screen.shown(), truth.position) < 0.001);
    }
}

//! A small game with momentum, so that any step that one end takes alone shows.

use std::collections::BTreeMap;
use std::time::Duration;

use bunchwire::play::{
    Action, Authority, Blend, History, InputNumber, Inputs, Interpolation, Pawn, Prediction,
    Spawns, Timeline,
};
use bunchwire::testkit::{Conditions, Peer, Testbed};
use bunchwire::{Actor, Client, Handle, Level, Net, Schema, Server, ServerEvent, Setup};

pub const SPEED: f32 = 10.0;
/// Metres in a step at full speed.
pub const STRIDE: f32 = SPEED / 30.0;
pub const REACH: Duration = Duration::from_millis(600);
pub const MS: Duration = Duration::from_millis(1);
pub const RIGHT: Stick = Stick { push: [1.0, 0.0], fire: false };
pub const IDLE: Stick = Stick { push: [0.0; 2], fire: false };

/// 150 ms there and back, and 5% loss each way.
pub const BAD_LINK: Conditions = SLOW_LINK.with_loss(0.05);
/// The same with jitter.
pub const ROUGH_LINK: Conditions = BAD_LINK.with_jitter(Duration::from_millis(20));
pub const SLOW_LINK: Conditions = Conditions::CLEAN.with_lag(Duration::from_millis(75));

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

pub fn distance(a: [f32; 2], b: [f32; 2]) -> f32 {
    (a[0] - b[0]).hypot(a[1] - b[1])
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
}

impl Rules {
    pub fn new() -> Self {
        let history = History::new(REACH);
        Self { authority: Authority::new(), history, shots: Vec::new(), spawns_darts: false }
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
            let seen = self.history.at(shot.view).collect();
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

/// A server and clients, whose frames need not be the server's ticks.
pub struct Match {
    pub bed: Testbed,
    pub rules: Rules,
    pub screens: BTreeMap<Peer, Screen>,
    pub is_server_stalled: bool,
    /// Steps of the bed in one of the server's ticks, and in one of the clients' frames.
    periods: (u32, u32),
    count: u32,
}

impl Match {
    pub fn new(link: Conditions, seed: u64) -> Self {
        Self::with_rates(link, seed, 30, 60)
    }

    pub fn with_rates(link: Conditions, seed: u64, ticks: u32, frames: u32) -> Self {
        let mut bed = Testbed::new(setup(), seed).unwrap();
        let common = (1..).map(|it| it * ticks).find(|it| it % frames == 0).unwrap();
        bed.tick = Duration::from_secs(1) / common;
        bed.network.set_all(link);
        let (rules, periods) = (Rules::new(), (common / ticks, common / frames));
        Self { bed, rules, screens: BTreeMap::new(), is_server_stalled: false, periods, count: 0 }
    }

    /// Each must divide the steps that the bed takes in a second.
    pub fn set_rates(&mut self, ticks: u32, frames: u32) {
        let steps = self.bed.tick.as_secs_f64().recip().round() as u32;
        self.periods = (steps / ticks, steps / frames);
    }

    pub fn join(&mut self, name: &str) -> Peer {
        let peer = self.bed.add_client(name);
        self.bed.open(peer, &format!("?PlayerName={name}"));
        self.screens.insert(peer, Screen::default());
        self.run_until(|game| game.screens[&peer].me.pawn().is_some());
        peer
    }

    pub fn screen(&mut self, peer: Peer) -> &mut Screen {
        self.screens.get_mut(&peer).unwrap()
    }

    pub fn pawn(&self, peer: Peer) -> Handle<Runner> {
        self.screens[&peer].me.pawn().unwrap()
    }

    /// Runs up to and including the clients' next frame.
    pub fn frame(&mut self) {
        self.frame_without(None, |_| {});
    }

    /// The same while one client is stalled, and with more to do in each of the server's ticks.
    pub fn frame_without(&mut self, stalled: Option<Peer>, mut more: impl FnMut(&mut Server)) {
        for left in (0..self.periods.1).rev() {
            self.count += 1;
            self.bed.is_server_paused =
                self.is_server_stalled || !self.count.is_multiple_of(self.periods.0);
            for &peer in self.screens.keys() {
                self.bed.set_paused(peer, left > 0 || Some(peer) == stalled);
            }
            self.bed.play(
                |server| {
                    more(server);
                    self.rules.frame(server);
                },
                |peer, client| self.screens.get_mut(&peer).unwrap().frame(client),
            );
        }
    }

    pub fn run(&mut self, seconds: f64) {
        self.run_with(seconds, |_| {});
    }

    /// Calls `each` before every frame.
    pub fn run_with(&mut self, seconds: f64, mut each: impl FnMut(&mut Self)) {
        let end = self.bed.now() + Duration::from_secs_f64(seconds);
        while self.bed.now() + MS < end {
            each(self);
            self.frame();
        }
    }

    #[track_caller]
    pub fn run_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        let end = self.bed.now() + Duration::from_secs(30);
        while !is_done(self) {
            assert!(self.bed.now() < end, "it never happened");
            self.frame();
        }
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

    pub fn packets_lost(&self, peer: Peer) -> u64 {
        let up = self.bed[peer].connection().unwrap().traffic.packets_lost;
        up.min(self.bed.server.connection(self.bed.player(peer)).unwrap().traffic.packets_lost)
    }
}

/// The moves of something from each frame to the next.
#[derive(Default)]
pub struct Strides {
    last: Option<[f32; 2]>,
    pub all: Vec<f32>,
}

impl Strides {
    pub fn note(&mut self, position: [f32; 2]) {
        self.all.extend(self.last.replace(position).map(|last| distance(last, position)));
    }

    pub fn longest(&self) -> f32 {
        self.all.iter().copied().fold(0.0, f32::max)
    }

    /// The share of frames whose move is within a quarter of `usual`.
    pub fn share_near(&self, usual: f32) -> f32 {
        let near = self.all.iter().filter(|&&it| (it - usual).abs() <= usual / 4.0);
        near.count() as f32 / self.all.len() as f32
    }
}

//! Running any game's server and clients, each at its own rate.

use std::collections::BTreeMap;
use std::time::Duration;

use bunchwire::testkit::{Conditions, Peer, Testbed};
use bunchwire::{Client, Server, Setup};

pub const MS: Duration = Duration::from_millis(1);

/// 150 ms there and back, and 5% loss each way.
pub const BAD_LINK: Conditions = SLOW_LINK.with_loss(0.05);
/// The same with jitter.
pub const ROUGH_LINK: Conditions = BAD_LINK.with_jitter(Duration::from_millis(20));
pub const SLOW_LINK: Conditions = Conditions::CLEAN.with_lag(Duration::from_millis(75));

pub fn distance(a: [f32; 2], b: [f32; 2]) -> f32 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

/// A game's server side, and what makes and runs its clients' side.
pub trait Game {
    type Screen;

    fn setup(&self) -> Setup;
    fn screen(&self) -> Self::Screen;
    fn tick(&mut self, server: &mut Server);
    fn frame(screen: &mut Self::Screen, client: &mut Client);
    /// Whether a client that has just joined can play.
    fn is_ready(screen: &Self::Screen, client: &Client) -> bool;
}

/// A server and clients, whose frames need not be the server's ticks.
pub struct Match<G: Game = crate::game::Rules> {
    pub bed: Testbed,
    pub rules: G,
    pub screens: BTreeMap<Peer, G::Screen>,
    pub is_server_stalled: bool,
    /// Steps of the bed in one of the server's ticks, and in one of the clients' frames.
    periods: (u32, u32),
    count: u32,
}

impl<G: Game> Match<G> {
    pub fn of(rules: G, link: Conditions, seed: u64, ticks: u32, frames: u32) -> Self {
        let mut bed = Testbed::new(rules.setup(), seed).unwrap();
        let common = (1..).map(|it| it * ticks).find(|it| it % frames == 0).unwrap();
        bed.tick = Duration::from_secs(1) / common;
        bed.network.set_all(link);
        let periods = (common / ticks, common / frames);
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
        self.screens.insert(peer, self.rules.screen());
        self.run_until(|game| G::is_ready(&game.screens[&peer], &game.bed[peer]));
        peer
    }

    pub fn screen(&mut self, peer: Peer) -> &mut G::Screen {
        self.screens.get_mut(&peer).unwrap()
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
                    self.rules.tick(server);
                },
                |peer, client| G::frame(self.screens.get_mut(&peer).unwrap(), client),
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
    pub moves: Vec<[f32; 2]>,
}

impl Strides {
    pub fn note(&mut self, position: [f32; 2]) {
        if let Some(last) = self.last.replace(position) {
            self.all.push(distance(last, position));
            self.moves.push([position[0] - last[0], position[1] - last[1]]);
        }
    }

    pub fn longest(&self) -> f32 {
        self.all.iter().copied().fold(0.0, f32::max)
    }

    /// The most by which one move differs from the one before.
    pub fn sharpest_change(&self) -> f32 {
        self.moves.windows(2).map(|it| distance(it[0], it[1])).fold(0.0, f32::max)
    }

    /// The share of frames whose move is within a quarter of `usual`.
    pub fn share_near(&self, usual: f32) -> f32 {
        let near = self.all.iter().filter(|&&it| (it - usual).abs() <= usual / 4.0);
        near.count() as f32 / self.all.len() as f32
    }
}

//! A world of actors that move in every tick, spread out to the cull distance, and ways to measure it.

use std::f32::consts::TAU;
pub use std::time::Duration;

pub use bunchwire::testkit::Direction::{ToClient, ToServer};
pub use bunchwire::testkit::{Conditions, Fate, Peer, Testbed};
pub use bunchwire::*;

pub use crate::common::{
    Crate, Download, Life, Pawn, Poke, Shout, Tell, Upload, client_calls, join, life_of,
    owned_crate, seconds, server_calls,
};

pub const TICK_RATE: usize = 30;
/// 256 kbit/s.
pub const NARROW: u32 = 32_000;

#[derive(Actor, Clone, Default)]
#[net(rpcs(Voice))]
pub struct Walker {
    #[net(position, step = 0.01, range = -4000.0..=4000.0)]
    pub position: [f32; 3],
    #[net(angle, bits = 10)]
    pub yaw: f32,
}

#[derive(Actor, Clone, Default)]
#[net(full_rate_distance = 20.0)]
pub struct Bird {
    #[net(position, step = 0.01)]
    pub position: [f32; 3],
    pub flaps: u32,
}

#[derive(Actor, Clone, Default)]
#[net(rpcs(Voice, Shout))]
pub struct Mural {
    #[net(position, step = 0.01)]
    pub position: [f32; 3],
    pub pixels: Vec<u8>,
}

#[derive(Actor, Clone, Default)]
#[net(rpcs(Voice, Speak, Download))]
pub struct Radio {}

#[derive(Rpc, Debug, PartialEq)]
#[net(multicast)]
pub struct Voice(pub Vec<u8>);

#[derive(Rpc, Debug, PartialEq)]
#[net(server)]
pub struct Speak(pub Vec<u8>);

pub fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub fn round_trip(millis: u64) -> Conditions {
    Conditions::CLEAN.with_lag(ms(millis) / 2)
}

pub fn narrow(millis: u64) -> Conditions {
    round_trip(millis).with_bandwidth(NARROW).with_buffer(ms(300))
}

/// A link on which a good half of the walkers' updates have to wait.
pub fn crowded() -> Conditions {
    narrow(60).with_bandwidth(NARROW * 2 / 3)
}

/// Bytes with no runs that a patch could shorten.
pub fn noise(len: usize, seed: u32) -> Vec<u8> {
    let next = |state: &u32| Some(state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223));
    std::iter::successors(Some(seed), next).skip(1).take(len).map(|it| (it >> 24) as u8).collect()
}

/// The place of one of `count` actors, which go evenly from 1 m to 145 m and all round the origin.
pub fn home(number: usize, count: usize) -> [f32; 3] {
    let (distance, bearing) = (1.0 + 144.0 * number as f32 / count as f32, number as f32 * 2.4);
    [distance * bearing.cos(), distance * bearing.sin(), 0.0]
}

pub struct Field {
    pub bed: Testbed,
    pub ann: Peer,
    /// The nearest first.
    pub walkers: Vec<Handle<Walker>>,
}

/// What one client got in one second.
#[derive(Clone, Debug)]
pub struct Second {
    pub bytes: u64,
    /// By walker, the frames in which it changed.
    pub updates: Vec<u32>,
    /// By walker, the frames in which the client had a tick that brought no news of it.
    pub skipped: Vec<u32>,
    /// The most ticks that any walker went without one.
    pub longest_wait: u64,
    /// After each of the server's flushes.
    pub queue_delays: Vec<Duration>,
    pub least_rate: u32,
    /// The updates that the server had no room for.
    pub put_off: usize,
}

impl Second {
    pub fn hertz(&self) -> f64 {
        f64::from(self.updates.iter().sum::<u32>()) / self.updates.len() as f64
    }
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let values = Vec::from_iter(values);
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn mean_bytes(seconds: &[Second]) -> f64 {
    mean(seconds.iter().map(|it| it.bytes as f64))
}

/// The queue's delay that 95% of ticks are within.
pub fn usual_queue(seconds: &[Second]) -> Duration {
    let mut delays = Vec::from_iter(seconds.iter().flat_map(|it| it.queue_delays.clone()));
    delays.sort();
    delays[delays.len() * 95 / 100]
}

impl Field {
    /// Ann has joined, and her pawn is at the origin.
    pub fn empty(seed: u64) -> Self {
        let schema = Schema::builder().actor::<Pawn>().actor::<Crate>().actor::<Walker>();
        let schema = schema.actor::<Bird>().actor::<Mural>().actor::<Radio>().build().unwrap();
        let mut bed = Testbed::new(Setup::new(schema), seed).unwrap();
        bed.on_server_event(crate::common::give_pawns);
        let ann = join(&mut bed, "Ann");
        Self { bed, ann, walkers: Vec::new() }
    }

    /// The same with 300 walkers, which she has had on this link for three seconds.
    pub fn new(seed: u64, link: Conditions) -> Self {
        let mut field = Self::empty(seed);
        let walker = |number| Walker { position: home(number, 300), yaw: 0.0 };
        field.walkers = (0..300).map(|it| field.bed.server.spawn(walker(it)).unwrap()).collect();
        field.bed.settle();
        field.bed.network.set_all(link);
        field.play(3);
        field
    }

    /// One tick, in which each walker goes round its home at 6 m/s.
    pub fn step(&mut self) {
        let tick = self.bed.server.tick_number() as f32;
        for (number, &walker) in self.walkers.iter().enumerate() {
            let (yaw, [x, y, z]) = ((tick / 5.0 + number as f32) % TAU, home(number, 300));
            self.bed.server[walker] = Walker { position: [x + yaw.cos(), y + yaw.sin(), z], yaw };
        }
        self.bed.step();
    }

    pub fn steps(&mut self, count: usize) {
        (0..count).for_each(|_| self.step());
    }

    /// Steps until `is_done`, and returns how long that took.
    #[track_caller]
    pub fn until(&mut self, mut is_done: impl FnMut(&mut Testbed) -> bool) -> Duration {
        let start = self.bed.now();
        while !is_done(&mut self.bed) {
            assert!(self.bed.now() - start < seconds(600.0), "it never happened");
            self.step();
        }
        self.bed.now() - start
    }

    pub fn play(&mut self, seconds: usize) -> Vec<Second> {
        let keeps_events = std::mem::replace(&mut self.bed.keeps_events, false);
        let mut last_changes = vec![self.bed.server.tick_number(); self.walkers.len()];
        let all = (0..seconds).map(|_| self.play_second(&mut last_changes)).collect();
        self.bed.keeps_events = keeps_events;
        all
    }

    fn play_second(&mut self, last_changes: &mut [u64]) -> Second {
        let (ann, start) = (self.ann, self.bed.now());
        let before = self.bed.network.bytes_delivered(ann, ToClient);
        let (updates, queue_delays) = (vec![0; self.walkers.len()], Vec::new());
        let mut second = Second {
            bytes: 0,
            skipped: updates.clone(),
            updates,
            longest_wait: 0,
            queue_delays,
            least_rate: u32::MAX,
            put_off: 0,
        };
        while self.bed.now() - start + self.bed.tick / 2 < seconds(1.0) {
            let ticks = Vec::from_iter(self.walkers.iter().map(|&it| self.bed[ann].tick_of(it)));
            self.step();
            let now = self.bed.server.tick_number();
            for (number, (&walker, old)) in self.walkers.iter().zip(ticks).enumerate() {
                second.longest_wait = second.longest_wait.max(now - last_changes[number]);
                second.skipped[number] +=
                    u32::from(self.bed[ann].tick_of(walker) != Some(self.bed[ann].newest_tick()));
                if self.bed[ann].tick_of(walker) != old {
                    (second.updates[number], last_changes[number]) =
                        (second.updates[number] + 1, now);
                }
            }
            second.queue_delays.push(self.bed.network.queue_delay(ann, ToClient));
            second.least_rate = second.least_rate.min(self.traffic().rate.unwrap());
            second.put_off += self.traffic().waiting_updates;
        }
        second.bytes = self.bed.network.bytes_delivered(ann, ToClient) - before;
        second
    }

    /// The server's figures of Ann's connection.
    pub fn traffic(&self) -> Traffic {
        self.bed.server.connection(self.player()).expect("she is still connected").traffic
    }

    pub fn player(&self) -> PlayerId {
        self.bed.player(self.ann)
    }

    /// A radio that Ann owns and has.
    pub fn radio(&mut self) -> Handle<Radio> {
        let (radio, ann) = (self.bed.server.spawn(Radio {}).unwrap(), self.ann);
        let controller = self.bed[ann].players()[0].controller.id();
        self.bed.server.set_owner(radio, Some(controller)).unwrap();
        self.until(|bed| bed[ann].owns(radio));
        radio
    }
}

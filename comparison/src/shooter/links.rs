//! The clients' links, as Bunchwire's clients emulate them: loss each way, and all the lag on the way up.

use std::collections::VecDeque;

use bunchwire_bench::{TICK_RATE, Workload};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

pub struct Links<T> {
    workload: Workload,
    /// By client, what is on its way to the server, with the tick in which it arrives.
    on_the_way: Vec<VecDeque<(u64, T)>>,
    tick: u64,
    random: Xoshiro256PlusPlus,
}

impl<T> Links<T> {
    pub fn new(workload: Workload) -> Self {
        let on_the_way = (0..workload.clients).map(|_| VecDeque::new()).collect();
        Self { workload, on_the_way, tick: 0, random: Xoshiro256PlusPlus::seed_from_u64(1) }
    }

    /// Whether the next packet to or from a client is lost.
    pub fn loses(&mut self, client: usize) -> bool {
        self.random.random_bool(self.workload.link(client).1 / 100.0)
    }

    pub fn send_up(&mut self, client: usize, packet: T) {
        let ticks = self.workload.link(client).0.as_secs_f64() * f64::from(TICK_RATE);
        self.on_the_way[client].push_back((self.tick + ticks.ceil() as u64, packet));
    }

    /// Ends a tick, and hands `arrive` what the server is to read in the next.
    pub fn advance(&mut self, mut arrive: impl FnMut(usize, T)) {
        for (client, line) in self.on_the_way.iter_mut().enumerate() {
            while let Some((_, packet)) = line.pop_front_if(|(due, _)| *due <= self.tick) {
                arrive(client, packet);
            }
        }
        self.tick += 1;
    }
}

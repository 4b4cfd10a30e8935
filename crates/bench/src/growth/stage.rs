//! The game that operations are tried on, and the clock that they are timed by.

use std::collections::BTreeMap;
use std::time::Duration;

use bunchwire::testkit::{Peer, Testbed};
use bunchwire::{Actor, ActorId, Client, ClientState, Handle, Level, Rpc, Schema, Server, Setup};

use crate::thread_time;

#[derive(Actor, Clone, Default)]
#[net(rpcs(Ask, Shout))]
pub struct Thing {
    #[net(position)]
    pub position: [f32; 3],
    pub health: u8,
    #[net(custom)]
    pub glow: u8,
    #[net(per_player)]
    pub loot: u8,
}

#[derive(Actor, Default)]
pub struct Ledger {
    pub list: Vec<u32>,
    pub map: BTreeMap<u32, u32>,
    pub links: Vec<Option<ActorId>>,
}

#[derive(Rpc)]
#[net(server, reliable)]
pub struct Ask(pub Option<ActorId>);

#[derive(Rpc)]
#[net(multicast, reliable)]
pub struct Shout;

/// Beyond the cull distance of a player, who looks from the origin.
pub const FAR: [f32; 3] = [1000.0, 0.0, 0.0];

pub struct Stage {
    pub bed: Testbed,
    pub peers: Vec<Peer>,
    /// On the server, and on the clients.
    spent: [Duration; 2],
}

impl Stage {
    /// A server with no limit on rates. Its first map has `placed` things, named by their numbers.
    pub fn new(seats: usize, placed: usize) -> Self {
        let yard = (0..placed).fold(Level::new("Yard"), |yard, it| {
            yard.place_dormant(it.to_string(), Thing::default())
        });
        let schema = Schema::builder().actor::<Thing>().actor::<Ledger>();
        let schema = schema.level(yard).level(Level::new("Cave")).build();
        let mut setup = Setup::new(schema.expect("the schema is sound"));
        let settings = &mut setup.settings;
        (settings.max_players, settings.max_client_rate) = (seats as u32, 0);
        (settings.configured_internet_speed, settings.max_buffered_bytes) = (0, 1 << 30);
        (settings.max_rpcs_per_second, settings.max_rpc_bytes_per_second) = (u32::MAX, u32::MAX);
        settings.relevant_timeout = Duration::ZERO;
        let mut bed = Testbed::new(setup, 0).expect("the settings are sound");
        bed.keeps_events = false;
        Self { bed, peers: Vec::new(), spent: Default::default() }
    }

    /// A stage that `count` players have joined.
    pub fn with_players(count: usize) -> Self {
        let mut stage = Self::new(count, 0);
        stage.open(0..count);
        stage.prepare(|_| {});
        stage
    }

    /// Starts clients for these players.
    pub fn open(&mut self, numbers: impl Iterator<Item = usize>) {
        for number in numbers {
            let peer = self.bed.add_client(&number.to_string());
            self.bed.open(peer, "");
            self.peers.push(peer);
        }
    }

    pub fn client(&self) -> &Client {
        &self.bed[self.peers[0]]
    }

    pub fn joined(&self) -> usize {
        self.peers.iter().filter(|&&peer| self.bed[peer].state() == ClientState::Joined).count()
    }

    pub fn spent(&self) -> [Duration; 2] {
        self.spent
    }

    /// Does something to the server and lets all settle, off the clock.
    pub fn prepare<T>(&mut self, operation: impl FnOnce(&mut Server) -> T) -> T {
        let outcome = operation(&mut self.bed.server);
        self.bed.settle();
        outcome
    }

    /// The same on the clock.
    pub fn measure<T>(&mut self, operation: impl FnOnce(&mut Server) -> T) -> T {
        let start = thread_time();
        let outcome = operation(&mut self.bed.server);
        self.spent[0] += thread_time() - start;
        self.settle();
        outcome
    }

    /// Does something to the first client and lets all settle, on the clock.
    pub fn measure_client<T>(&mut self, operation: impl FnOnce(&mut Client) -> T) -> T {
        let start = thread_time();
        let outcome = operation(&mut self.bed[self.peers[0]]);
        self.spent[1] += thread_time() - start;
        self.settle();
        outcome
    }

    fn settle(&mut self) {
        // One end may be settled just before it hears of the other's next step.
        let mut quiet_steps = 0;
        while quiet_steps < 3 {
            let [server, clients] = self.bed.step_timed(|_| {}, thread_time);
            self.spent = [self.spent[0] + server, self.spent[1] + clients];
            let is_quiet = self.bed.server.is_settled()
                && self.peers.iter().all(|&peer| self.bed[peer].is_settled());
            quiet_steps = if is_quiet { quiet_steps + 1 } else { 0 };
        }
    }
}

pub fn spawn(server: &mut Server, count: usize, position: [f32; 3]) -> Vec<Handle<Thing>> {
    let thing = Thing { position, ..Thing::default() };
    (0..count).map(|_| server.spawn(thing.clone()).expect("it is in the schema")).collect()
}

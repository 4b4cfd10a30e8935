//! The testbed: a server, its clients and their frames.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::ops::{Index, IndexMut};
use std::time::Duration;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::network::InFlight;
use super::{Direction, Network};
use crate::{
    Checkpoint, CheckpointError, Client, ClientEvent, ClientState, PlayerId, SecretKey, Server,
    ServerEvent, Setup, SetupError, Url,
};

/// How much virtual time a wait may take before it is a failure.
const PATIENCE: Duration = Duration::from_secs(600);
const START: Duration = Duration::from_secs(1000);

/// One of a testbed's clients. Index the testbed with it to get the [`Client`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Peer(pub(super) usize);

type ServerHandler = Box<dyn FnMut(&mut Server, &ServerEvent)>;
type ClientHandler = Box<dyn FnMut(Peer, &mut Client, &ClientEvent)>;

struct Machine {
    client: Client,
    addr: SocketAddr,
    is_paused: bool,
    events: Vec<ClientEvent>,
}

/// A server and its clients. The same seed and the same calls give the same run, byte for byte.
///
/// Each step advances the clock by one tick and runs a frame of the server and then of each client.
/// Waits panic after ten virtual minutes, as a failed assertion would. The [module](super) has an example.
pub struct Testbed {
    /// The server.
    pub server: Server,
    /// The links.
    pub network: Network,
    /// The time of one step. It starts as the server's tick.
    pub tick: Duration,
    /// While set, the server runs no frames and its datagrams wait, as under a debugger.
    pub is_server_paused: bool,
    /// Whether events are kept for [`Self::server_events`] and [`Self::events`]. Long runs turn it off.
    pub keeps_events: bool,
    setup: Setup,
    server_key: SecretKey,
    checkpoint: Option<Checkpoint>,
    machines: BTreeMap<Peer, Machine>,
    by_addr: BTreeMap<SocketAddr, Peer>,
    keys: BTreeMap<String, SecretKey>,
    server_events: Vec<ServerEvent>,
    on_server_event: Option<ServerHandler>,
    on_client_event: Option<ClientHandler>,
    arrived: Vec<InFlight>,
    now: Duration,
    last_number: u32,
    random: Xoshiro256PlusPlus,
}

impl Testbed {
    /// Where the server seems to be.
    pub const SERVER_ADDR: SocketAddr =
        SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 7777);

    /// A server with no clients, on a clean network.
    pub fn new(setup: Setup, seed: u64) -> Result<Self, SetupError> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let server_key = SecretKey::from_bytes(random.random());
        Ok(Self {
            server: Server::new(&setup, server_key.clone(), random.random())?,
            network: Network::new(setup.settings.wire_layout, START, random.random()),
            tick: Duration::from_secs(1) / setup.settings.net_server_max_tick_rate,
            is_server_paused: false,
            keeps_events: true,
            setup,
            server_key,
            checkpoint: None,
            machines: BTreeMap::new(),
            by_addr: BTreeMap::new(),
            keys: BTreeMap::new(),
            server_events: Vec::new(),
            on_server_event: None,
            on_client_event: None,
            arrived: Vec::new(),
            now: START,
            last_number: 0,
            random,
        })
    }

    /// The virtual time.
    pub fn now(&self) -> Duration {
        self.now
    }

    /// Runs the game's handler for each of the server's events, between dispatch and flush.
    pub fn on_server_event(&mut self, handler: impl FnMut(&mut Server, &ServerEvent) + 'static) {
        self.on_server_event = Some(Box::new(handler));
    }

    /// The same for the clients' events.
    pub fn on_client_event(
        &mut self,
        handler: impl FnMut(Peer, &mut Client, &ClientEvent) + 'static,
    ) {
        self.on_client_event = Some(Box::new(handler));
    }

    /// Takes the server's events so far.
    pub fn server_events(&mut self) -> Vec<ServerEvent> {
        std::mem::take(&mut self.server_events)
    }

    /// Takes a client's events so far.
    pub fn events(&mut self, peer: Peer) -> Vec<ClientEvent> {
        std::mem::take(&mut self.machine(peer).events)
    }

    /// Adds an idle client at a new address. Clients of the same `owner` have the same key, like
    /// processes on one player's computer.
    pub fn add_client(&mut self, owner: &str) -> Peer {
        self.add_client_with(owner, &self.setup.clone())
            .expect("the server was made from the same setup")
    }

    /// The same with a schema or settings of its own.
    pub fn add_client_with(&mut self, owner: &str, setup: &Setup) -> Result<Peer, SetupError> {
        let key = self
            .keys
            .entry(owner.into())
            .or_insert_with(|| SecretKey::from_bytes(self.random.random()))
            .clone();
        let (client, addr) = (Client::new(setup, key, self.random.random())?, self.new_addr());
        let peer = Peer(self.last_number as usize);
        self.machines.insert(peer, Machine { client, addr, is_paused: false, events: Vec::new() });
        self.by_addr.insert(addr, peer);
        Ok(peer)
    }

    /// Has a client open the server with `options`, such as `?PlayerName=Ann`.
    #[track_caller]
    pub fn open(&mut self, peer: Peer, options: &str) {
        let url: Url = format!("{}{options}", Self::SERVER_ADDR)
            .parse()
            .expect("the options are those of a URL");
        self[peer].open(&url).expect("the URL can be opened");
    }

    /// Adds a client for the player `name`, and runs until it has joined.
    #[track_caller]
    pub fn join(&mut self, name: &str) -> Peer {
        let peer = self.add_client(name);
        let url = Url::default().with_option("PlayerName", name).expect("the name fits a URL");
        self.open(peer, &url.to_string());
        self.run_until(|bed| matches!(bed[peer].state(), ClientState::Joined | ClientState::Idle));
        assert_eq!(
            self[peer].state(),
            ClientState::Joined,
            "{name} could not join: {:?}",
            self.events(peer).last()
        );
        peer
    }

    /// The server's id for a joined client's first player.
    #[track_caller]
    pub fn player(&self, peer: Peer) -> PlayerId {
        let controller = self[peer].players().first().expect("the client has joined").controller;
        self.server.owning_player(controller).expect("the server has the client's controller")
    }

    /// Removes a client without a goodbye, as a crash would.
    pub fn kill(&mut self, peer: Peer) {
        if let Some(machine) = self.machines.remove(&peer) {
            self.by_addr.remove(&machine.addr);
            self.network.forget(peer);
        }
    }

    /// Replaces the server with a new one that has the same key, as after a crash. No client is told.
    /// The testbed's handlers stay, and what was set on the old server, such as a login hook, does not.
    pub fn restart_server(&mut self) {
        self.server = Server::new(&self.setup, self.server_key.clone(), self.random.random())
            .expect("the first server was made from the same setup");
    }

    /// The same with a new key, as for a server that keeps none.
    pub fn restart_server_with_new_key(&mut self) {
        self.server_key = SecretKey::from_bytes(self.random.random());
        self.restart_server();
    }

    /// Has the servers that it starts from now on be of another build. Clients that are added keep to it too.
    pub fn set_setup(&mut self, setup: Setup) -> Result<(), SetupError> {
        setup.check().map(|()| self.setup = setup)
    }

    /// Saves each tick from now on in memory, as a host does in a file.
    pub fn keep_checkpoint(&mut self) {
        self.server.track_changes();
        self.checkpoint = Some(Checkpoint::default());
    }

    /// What it [keeps](Self::keep_checkpoint).
    #[track_caller]
    pub fn checkpoint(&self) -> &Checkpoint {
        self.checkpoint.as_ref().expect("the testbed keeps a checkpoint")
    }

    /// [Restarts](Self::restart_server) the server from that checkpoint, which it goes on keeping.
    #[track_caller]
    pub fn restore_server(&mut self) -> Result<(), CheckpointError> {
        let checkpoint = Checkpoint::from_bytes(&self.checkpoint().to_bytes())?;
        self.restart_server();
        self.server.track_changes();
        self.server.dispatch(self.now);
        self.server.restore(&checkpoint)
    }

    /// Stops or resumes a client's frames. Its datagrams wait meanwhile.
    pub fn set_paused(&mut self, peer: Peer, paused: bool) {
        self.machine(peer).is_paused = paused;
    }

    /// The address that the server sees a client at.
    pub fn addr(&self, peer: Peer) -> SocketAddr {
        self.machines[&peer].addr
    }

    /// Gives a client a new address, as a NAT may. Datagrams for the old one are lost.
    pub fn rebind(&mut self, peer: Peer) {
        let addr = self.new_addr();
        self.move_to(peer, addr);
    }

    /// Gives a client a chosen address, such as that of one that was killed.
    pub fn move_to(&mut self, peer: Peer, addr: SocketAddr) {
        let old = std::mem::replace(&mut self.machine(peer).addr, addr);
        self.by_addr.remove(&old);
        self.by_addr.insert(addr, peer);
    }

    fn new_addr(&mut self) -> SocketAddr {
        self.last_number += 1;
        (
            Ipv4Addr::from_bits(0x7f01_0000 + (self.last_number >> 8)),
            40_000 + self.last_number as u16 % 256,
        )
            .into()
    }

    #[track_caller]
    fn machine(&mut self, peer: Peer) -> &mut Machine {
        self.machines.get_mut(&peer).expect("the client has not been killed")
    }

    /// Runs one tick.
    pub fn step(&mut self) {
        self.step_with(|_| {});
    }

    /// Runs one tick, with `game` between the server's events and its flush.
    pub fn step_with(&mut self, game: impl FnOnce(&mut Server)) {
        self.step_timed(game, || Duration::ZERO);
    }

    /// The same, and returns how far `clock` moved while the server worked, and while the clients did.
    /// Neither includes the simulated network.
    #[doc(hidden)]
    pub fn step_timed(
        &mut self,
        game: impl FnOnce(&mut Server),
        clock: impl Fn() -> Duration,
    ) -> [Duration; 2] {
        self.now += self.tick;
        self.network.advance_to(self.now);
        let mut server_events = std::mem::take(&mut self.server_events);
        let (mut on_server, mut on_client) =
            (self.on_server_event.take(), self.on_client_event.take());
        let keeps_events = self.keeps_events;
        let server = self.run_server(&clock, |server| {
            while let Some(event) = server.poll_event() {
                on_server.iter_mut().for_each(|handler| handler(server, &event));
                server_events.extend(keeps_events.then_some(event));
            }
            game(server);
        });
        let clients = self.run_clients(&clock, |peer, client, events| {
            while let Some(event) = client.poll_event() {
                on_client.iter_mut().for_each(|handler| handler(peer, client, &event));
                if keeps_events {
                    events.push(event);
                }
            }
        });
        (self.server_events, self.on_server_event, self.on_client_event) =
            (server_events, on_server, on_client);
        [server, clients]
    }

    /// Runs one tick with a game's own frames, each between its end's dispatch and flush. They poll
    /// the events themselves, as they would on a socket.
    pub fn play(
        &mut self,
        server_frame: impl FnOnce(&mut Server),
        mut client_frame: impl FnMut(Peer, &mut Client),
    ) {
        self.now += self.tick;
        self.network.advance_to(self.now);
        self.run_server(&Duration::default, server_frame);
        self.run_clients(&Duration::default, |peer, client, _| client_frame(peer, client));
    }

    fn run_server(
        &mut self,
        clock: &impl Fn() -> Duration,
        frame: impl FnOnce(&mut Server),
    ) -> Duration {
        if self.is_server_paused {
            return Duration::ZERO;
        }
        let (now, server) = (self.now, &mut self.server);
        server.keep_unsealed(self.network.has_filter());
        self.network.take_arrived(now, None, &mut self.arrived);
        let start = clock();
        self.arrived
            .iter()
            .for_each(|datagram| server.receive(now, datagram.client_addr, &datagram.bytes));
        server.dispatch(now);
        frame(server);
        server.flush(now);
        let spent = clock() - start;
        self.arrived.clear();
        if let Some(checkpoint) = &mut self.checkpoint {
            std::iter::from_fn(|| server.take_delta()).for_each(|it| checkpoint.fold(&it, drop));
        }
        for transmit in server.transmits() {
            if let Some(&peer) = self.by_addr.get(&transmit.to) {
                self.network.send(now, peer, Direction::ToClient, transmit.to, transmit);
            }
        }
        spent
    }

    fn run_clients(
        &mut self,
        clock: &impl Fn() -> Duration,
        mut frame: impl FnMut(Peer, &mut Client, &mut Vec<ClientEvent>),
    ) -> Duration {
        let (now, mut spent) = (self.now, Duration::ZERO);
        for (&peer, Machine { client, addr, events, .. }) in
            self.machines.iter_mut().filter(|(_, machine)| !machine.is_paused)
        {
            client.keep_unsealed(self.network.has_filter());
            self.network.take_arrived(now, Some(peer), &mut self.arrived);
            let start = clock();
            for datagram in self.arrived.iter().filter(|datagram| datagram.client_addr == *addr) {
                client.receive(now, Self::SERVER_ADDR, &datagram.bytes);
            }
            client.dispatch(now);
            frame(peer, client, events);
            client.flush(now);
            spent += clock() - start;
            self.arrived.clear();
            for transmit in client.transmits().filter(|transmit| transmit.to == Self::SERVER_ADDR) {
                self.network.send(now, peer, Direction::ToServer, *addr, transmit);
            }
        }
        spent
    }

    /// Runs `count` ticks.
    pub fn steps(&mut self, count: usize) {
        (0..count).for_each(|_| self.step());
    }

    /// Runs for at least `time`.
    pub fn run(&mut self, time: Duration) {
        let end = self.now + time;
        while self.now < end {
            self.step();
        }
    }

    /// Runs until `is_done`, and returns how long that took.
    #[track_caller]
    pub fn run_until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) -> Duration {
        let start = self.now;
        while !is_done(self) {
            assert!(
                self.now < start + PATIENCE,
                "still waiting after {PATIENCE:?} of virtual time"
            );
            self.step();
        }
        self.now - start
    }

    /// Heals the network, and runs until nothing is in flight or under way on any end.
    #[track_caller]
    pub fn settle(&mut self) {
        self.network.heal();
        // One end may be settled just before it hears of the other's next step.
        let mut quiet_steps = 0;
        self.run_until(|bed| {
            let is_quiet = bed.server.is_settled()
                && bed.machines.values().all(|machine| machine.client.is_settled());
            quiet_steps = if is_quiet { quiet_steps + 1 } else { 0 };
            quiet_steps > 2
        });
        self.check_invariants();
    }

    /// Panics if the tables of any end contradict each other, which is a fault of this library's.
    pub fn check_invariants(&self) {
        self.server.check_invariants();
        self.machines.values().for_each(|machine| machine.client.check_invariants());
    }
}

impl Index<Peer> for Testbed {
    type Output = Client;

    #[track_caller]
    fn index(&self, peer: Peer) -> &Client {
        &self.machines.get(&peer).expect("the client has not been killed").client
    }
}

impl IndexMut<Peer> for Testbed {
    #[track_caller]
    fn index_mut(&mut self, peer: Peer) -> &mut Client {
        &mut self.machine(peer).client
    }
}

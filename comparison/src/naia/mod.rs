//! naia: its core server and clients, on its own virtual clock.

mod transport;
mod unit;
mod world;

use std::marker::PhantomData;
use std::time::Duration;

use anyhow::{Result, ensure};
use bunchwire_bench::{Body, Model, TICK_RATE, Workload};
use naia_client::{Client, ClientConfig, JitterBufferType};
use naia_server::{ConnectEvent, RoomKey, Server, ServerConfig, UserKey};
use naia_shared::{ConnectionConfig, Instant, Protocol, TestClock};

use self::transport::{ClientSocket, Queue, ServerSocket};
use self::unit::Unit;
pub use self::unit::{PlainUnit, QuantisedUnit};
use self::world::{Entity, World};
use crate::grid::Crossing;
use crate::measure::{Changes, Peer};

/// The virtual clock counts whole milliseconds.
const TICK_MS: u64 = 1000 / TICK_RATE as u64;
/// An acknowledgement covers only the last 33 packets, and the server resends what it misses.
const PACKETS_PER_ACK: usize = 32;
/// Ticks that the handshakes may take.
const PATIENCE: usize = 600;

struct Player {
    client: Client<Entity>,
    world: World,
    socket: ClientSocket,
}

impl Player {
    fn frame(&mut self) {
        let now = Instant::now();
        self.client.receive_all_packets();
        self.client.take_tick_events(&now);
        self.client.process_all_packets(&mut self.world, &now);
        self.client.take_world_events();
        self.client.send_all_packets(&self.world);
    }
}

pub struct Naia<U> {
    server: Server<Entity>,
    world: World,
    /// It holds every actor and no user, and scopes are set one by one. With users in the room,
    /// each despawn would scan a list of all pairs of a user and an actor.
    room: RoomKey,
    /// In the order of `players`.
    users: Vec<UserKey>,
    actors: Vec<Entity>,
    sent: Queue,
    players: Vec<Player>,
    unit: PhantomData<U>,
}

fn protocol<U: Unit>() -> Protocol {
    Protocol::builder().tick_interval(Duration::from_millis(TICK_MS)).add_component::<U>().build()
}

impl<U: Unit> Naia<U> {
    fn spawn(&mut self, body: &Body) -> Entity {
        let mut entity = self.server.spawn_entity(&mut self.world);
        entity.insert_component(U::of(body)).enter_room(&self.room).id()
    }
}

impl<U: Unit> Peer for Naia<U> {
    type Pose = U::Pose;

    fn start(
        workload: Workload,
        model: &Model,
        sees: impl Fn(usize, usize) -> bool,
    ) -> Result<Self> {
        TestClock::init(0);
        let mut connection = ConnectionConfig::default();
        connection.bandwidth.target_bytes_per_sec = u32::MAX;
        let client_config = ClientConfig {
            connection: connection.clone(),
            jitter_buffer: JitterBufferType::Bypass,
            ..ClientConfig::default()
        };
        let config = ServerConfig { require_auth: false, connection, ..ServerConfig::default() };
        let (mut server, socket) = (Server::new(config, protocol::<U>()), ServerSocket::default());
        let players = Vec::from_iter((0..workload.clients).map(|number| {
            let (mut client, socket) =
                (Client::new(client_config.clone(), protocol::<U>()), socket.client(number));
            client.connect(Box::new(socket.clone()) as Box<dyn naia_client::transport::Socket>);
            Player { client, world: World::default(), socket }
        }));
        let sent = socket.sent.clone();
        server.listen(Box::new(socket) as Box<dyn naia_server::transport::Socket>);
        let mut naia = Self {
            room: server.create_room().key(),
            server,
            world: World::default(),
            users: Vec::new(),
            actors: Vec::new(),
            sent,
            players,
            unit: PhantomData,
        };

        let joined = (0..PATIENCE).any(|_| {
            naia.serve(model, Changes::default());
            naia.deliver();
            naia.users.len() == workload.clients
                && naia
                    .players
                    .iter()
                    .all(|player| player.client.connection_status().is_connected())
        });
        ensure!(joined, "the clients did not connect");
        naia.users.sort_by_key(|user| naia.server.user(user).address().port());
        naia.actors = model.bodies.iter().map(|body| naia.spawn(body)).collect();
        for (client, user) in naia.users.iter().enumerate() {
            let mut scope = naia.server.user_scope_mut(user);
            for (_, actor) in naia.actors.iter().enumerate().filter(|&(at, _)| sees(client, at)) {
                scope.include(actor);
            }
        }
        Ok(naia)
    }

    fn serve(&mut self, model: &Model, changes: Changes) {
        TestClock::advance(TICK_MS);
        let now = Instant::now();
        self.server.receive_all_packets();
        self.server.process_all_packets(&mut self.world, &now);
        self.users.extend(self.server.take_world_events().read::<ConnectEvent>());
        self.server.take_tick_events(&now);
        for at in changes.moved {
            self.world.get_mut::<U>(self.actors[at]).expect("it exists").follow(&model.bodies[at]);
        }
        for at in changes.replaced {
            self.server.entity_mut(&mut self.world, &self.actors[at]).despawn();
            self.actors[at] = self.spawn(&model.bodies[at]);
            for user in &self.users {
                self.server.user_scope_mut(user).include(&self.actors[at]);
            }
        }
        for &Crossing { client, actor, visible } in changes.crossings {
            let mut scope = self.server.user_scope_mut(&self.users[client]);
            let actor = &self.actors[actor];
            if visible {
                scope.include(actor)
            } else {
                scope.exclude(actor)
            };
        }
        self.server.send_all_packets(&self.world);
    }

    fn deliver(&mut self) -> usize {
        let mut bytes = 0;
        while let Some((to, packet)) = self.sent.pop() {
            bytes += packet.len();
            let player = &mut self.players[usize::from(to.port())];
            if player.socket.arrive(packet) == PACKETS_PER_ACK {
                player.frame();
            }
        }
        self.players.iter_mut().for_each(Player::frame);
        bytes
    }

    fn view(&mut self, client: usize) -> Vec<(U::Pose, u16)> {
        self.players[client].world.all::<U>().map(U::state).collect()
    }
}

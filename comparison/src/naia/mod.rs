//! naia: its core server and clients, on its own virtual clock.

mod shooter;
mod transport;
mod unit;
mod world;

use std::marker::PhantomData;
use std::time::Duration;

use anyhow::{Result, ensure};
use bunchwire_bench::{Model, TICK_RATE, Workload};
use naia_client::{Client, ClientConfig, JitterBufferType};
use naia_server::{ConnectEvent, Events, RoomKey, Server, ServerConfig, UserKey};
use naia_shared::{ConnectionConfig, Instant, Protocol, ReplicatedComponent, TestClock};

pub use self::shooter::NaiaShooter;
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

/// A server and its clients.
struct Ends {
    server: Server<Entity>,
    world: World,
    /// It holds every actor and no user, and scopes are set one by one. With users in the room,
    /// each despawn would scan a list of all pairs of a user and an actor.
    room: RoomKey,
    /// In the order of `players`.
    users: Vec<UserKey>,
    sent: Queue,
    received: Queue,
    players: Vec<Player>,
}

impl Ends {
    /// `describe` adds what both ends must agree on.
    fn connect(clients: usize, describe: impl Fn(&mut Protocol)) -> Result<Self> {
        TestClock::init(0);
        let protocol = || {
            let mut protocol = Protocol::builder();
            describe(protocol.tick_interval(Duration::from_millis(TICK_MS)));
            protocol.build()
        };
        let mut connection = ConnectionConfig::default();
        connection.bandwidth.target_bytes_per_sec = u32::MAX;
        let client_config = ClientConfig {
            connection: connection.clone(),
            jitter_buffer: JitterBufferType::Bypass,
            ..ClientConfig::default()
        };
        let config = ServerConfig { require_auth: false, connection, ..ServerConfig::default() };
        let (mut server, socket) = (Server::new(config, protocol()), ServerSocket::default());
        let players = Vec::from_iter((0..clients).map(|number| {
            let (mut client, socket) =
                (Client::new(client_config.clone(), protocol()), socket.client(number));
            client.connect(Box::new(socket.clone()) as Box<dyn naia_client::transport::Socket>);
            Player { client, world: World::default(), socket }
        }));
        let (sent, received) = (socket.sent.clone(), socket.received.clone());
        server.listen(Box::new(socket) as Box<dyn naia_server::transport::Socket>);
        let (room, world) = (server.create_room().key(), World::default());
        let mut ends = Self { server, world, room, users: Vec::new(), sent, received, players };

        let joined = (0..PATIENCE).any(|_| {
            let users = ends.receive().read::<ConnectEvent>();
            ends.users.extend(users);
            ends.send();
            ends.deliver(|_| false);
            ends.users.len() == clients
                && ends.players.iter().all(|it| it.client.connection_status().is_connected())
        });
        ensure!(joined, "the clients did not connect");
        ends.users.sort_by_key(|user| ends.server.user(user).address().port());
        Ok(ends)
    }

    /// Begins the server's tick.
    fn receive(&mut self) -> Events<Entity> {
        TestClock::advance(TICK_MS);
        let now = Instant::now();
        self.server.receive_all_packets();
        self.server.process_all_packets(&mut self.world, &now);
        let events = self.server.take_world_events();
        self.server.take_tick_events(&now);
        events
    }

    fn spawn(&mut self, component: impl ReplicatedComponent) -> Entity {
        let mut entity = self.server.spawn_entity(&mut self.world);
        entity.insert_component(component).enter_room(&self.room).id()
    }

    fn despawn(&mut self, entity: Entity) {
        self.server.entity_mut(&mut self.world, &entity).despawn();
    }

    fn set_visible(&mut self, client: usize, entity: Entity, visible: bool) {
        let mut scope = self.server.user_scope_mut(&self.users[client]);
        _ = if visible { scope.include(&entity) } else { scope.exclude(&entity) };
    }

    fn send(&mut self) {
        self.server.send_all_packets(&self.world);
    }

    /// Runs the clients on the packets that their links do not lose, and returns the size of all.
    fn deliver(&mut self, mut loses: impl FnMut(usize) -> bool) -> usize {
        let mut bytes = 0;
        while let Some((to, packet)) = self.sent.pop() {
            bytes += packet.len();
            let player = &mut self.players[usize::from(to.port())];
            if !loses(to.port().into()) && player.socket.arrive(packet) == PACKETS_PER_ACK {
                player.frame();
            }
        }
        self.players.iter_mut().for_each(Player::frame);
        bytes
    }
}

pub struct Naia<U> {
    ends: Ends,
    actors: Vec<Entity>,
    unit: PhantomData<U>,
}

impl<U: Unit> Peer for Naia<U> {
    type Pose = U::Pose;

    fn start(
        workload: Workload,
        model: &Model,
        sees: impl Fn(usize, usize) -> bool,
    ) -> Result<Self> {
        let mut ends =
            Ends::connect(workload.clients, |protocol| _ = protocol.add_component::<U>())?;
        let actors = Vec::from_iter(model.bodies.iter().map(|body| ends.spawn(U::of(body))));
        for client in 0..workload.clients {
            for (_, &actor) in actors.iter().enumerate().filter(|&(at, _)| sees(client, at)) {
                ends.set_visible(client, actor, true);
            }
        }
        Ok(Self { ends, actors, unit: PhantomData })
    }

    fn serve(&mut self, model: &Model, changes: Changes) {
        let Self { ends, actors, .. } = self;
        ends.receive();
        for at in changes.moved {
            ends.world.get_mut::<U>(actors[at]).expect("it exists").follow(&model.bodies[at]);
        }
        for at in changes.replaced {
            ends.despawn(actors[at]);
            actors[at] = ends.spawn(U::of(&model.bodies[at]));
            (0..ends.users.len()).for_each(|client| ends.set_visible(client, actors[at], true));
        }
        for &Crossing { client, actor, visible } in changes.crossings {
            ends.set_visible(client, actors[actor], visible);
        }
        ends.send();
    }

    fn deliver(&mut self) -> usize {
        self.ends.deliver(|_| false)
    }

    fn view(&mut self, client: usize) -> Vec<(U::Pose, u16)> {
        self.ends.players[client].world.all::<U>().map(U::state).collect()
    }
}

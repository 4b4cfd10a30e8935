//! A small schema, and apps that run it on a transport of their own.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

pub use bevy_app::prelude::*;
pub use bevy_ecs::prelude::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bunchwire::play::Blend;
use bunchwire::{Actor, Client, Level, Net, Rpc, SecretKey, Server, Setup};
pub use bunchwire_bevy::*;

#[derive(Component, Actor, Clone, Debug, Default, PartialEq)]
#[net(cull_distance = 50.0, rpcs(Order, Burst))]
pub struct Ship {
    #[net(position)]
    pub position: [f32; 2],
    pub hull: u8,
    pub escorts: Vec<Escort>,
    #[net(skip)]
    pub local: u8,
}

#[derive(Net, Clone, Debug, PartialEq)]
pub struct Escort(pub NetEntity);

#[derive(Component, Actor, Clone, Debug, PartialEq)]
#[net(rpcs(Tally))]
pub struct Cargo(pub u8);

#[derive(Rpc, Clone, Debug, PartialEq)]
#[net(server, reliable)]
pub struct Order(pub NetEntity);

#[derive(Rpc, Clone, Debug, PartialEq)]
#[net(multicast, reliable)]
pub struct Burst(pub u8);

#[derive(Rpc, Clone, Debug, PartialEq)]
#[net(multicast, reliable)]
pub struct Tally(pub u8);

#[derive(Component, Actor, Clone, Debug, PartialEq)]
pub struct Rocket(pub f32);

impl Blend for Rocket {
    fn blend(&self, to: &Self, share: f32) -> Self {
        Self(self.0.blend(&to.0, share))
    }
}

pub fn schema() -> NetSchema {
    let classes = NetSchema::new().actor::<Ship>().actor::<Cargo>().interpolated::<Rocket>();
    let levels = classes.level(Level::new("Sea")).level(Level::new("Port").place("Pile", Cargo(9)));
    levels.rpc::<Order>().rpc::<Burst>().rpc::<Tally>()
}

pub fn setup() -> Setup {
    setup_of(&schema())
}

fn setup_of(schema: &NetSchema) -> Setup {
    let mut setup = schema.setup().unwrap();
    setup.settings.relevant_timeout = Duration::ZERO;
    setup
}

pub fn new_server() -> NetServer {
    server_of(&schema())
}

fn server_of(schema: &NetSchema) -> NetServer {
    Server::new(&setup_of(schema), SecretKey::from_bytes([0; 32]), [0; 32]).unwrap().into()
}

pub fn ship_at(x: f32) -> Ship {
    Ship { position: [x, 0.0], ..Ship::default() }
}

/// What an app's observers and systems have noted.
#[derive(Resource)]
pub struct Log<T>(pub Vec<T>);

pub fn record<M: Message + Clone>(app: &mut App) {
    let record = |mut messages: MessageReader<M>, mut log: ResMut<Log<M>>| {
        log.0.extend(messages.read().cloned())
    };
    app.insert_resource(Log::<M>(Vec::new())).add_systems(Last, record);
}

pub fn take<T: Send + Sync + 'static>(app: &mut App) -> Vec<T> {
    std::mem::take(&mut app.world_mut().resource_mut::<Log<T>>().0)
}

pub fn all<T: Component + Clone>(app: &mut App) -> Vec<(Entity, T)> {
    let mut query = app.world_mut().query::<(Entity, &T)>();
    query.iter(app.world()).map(|(entity, value)| (entity, value.clone())).collect()
}

fn new_app() -> App {
    let mut app = App::new();
    let frame = TimeUpdateStrategy::ManualDuration(Duration::from_millis(33));
    app.add_plugins(TimePlugin).insert_resource(frame);
    app
}

/// The server has port 1, and the client in each app has 2 more than that app's index.
fn addr(port: usize) -> SocketAddr {
    (Ipv4Addr::new(192, 0, 2, 1), port as u16).into()
}

/// The first app is the server's.
pub struct Game(pub Vec<App>, fn() -> NetSchema);

pub const SERVER: usize = 0;

impl Game {
    pub fn new() -> Self {
        Self::of(schema)
    }

    pub fn of(schema: fn() -> NetSchema) -> Self {
        let mut app = new_app();
        app.add_plugins(ServerPlugin::new(schema())).insert_non_send(server_of(&schema()));
        record::<PlayerJoined>(&mut app);
        record::<NeedsPawn>(&mut app);
        record::<PlayerLeft>(&mut app);
        record::<PlayerExpired>(&mut app);
        record::<CallFailed>(&mut app);
        Self(vec![app], schema)
    }

    /// The new client's app, and its player on the server.
    pub fn join(&mut self, name: &str) -> (usize, Entity) {
        let mut app = new_app();
        app.add_plugins(ClientPlugin::new(self.1()));
        record::<Joined>(&mut app);
        record::<Closed>(&mut app);
        record::<CallFailed>(&mut app);
        self.0.push(app);
        let index = self.0.len() - 1;
        (index, self.connect(index, name).player)
    }

    /// Gives an app a new client, whose key comes from the first letter of its name.
    pub fn connect(&mut self, app: usize, name: &str) -> PlayerJoined {
        let key = SecretKey::from_bytes([name.as_bytes()[0]; 32]);
        let client = Client::new(&setup_of(&self.1()), key, bunchwire::host::system_seed());
        let mut client = NetClient::from(client.unwrap());
        client.open(&format!("{}?PlayerName={name}", addr(1)).parse().unwrap()).unwrap();
        self.0[app].insert_non_send(client);
        self.run(20);
        take(&mut self.0[SERVER]).pop().expect("the player has joined")
    }

    pub fn run(&mut self, frames: usize) {
        for index in (0..frames).flat_map(|_| 0..self.0.len()).collect::<Vec<_>>() {
            self.0[index].update();
            let (world, mut sent) = (self.0[index].world_mut(), Vec::new());
            if let Some(mut server) = world.get_non_send_mut::<NetServer>() {
                sent.extend(server.transmits().map(|it| (addr(1), it.to, it.bytes.to_vec())));
            }
            if let Some(mut client) = world.get_non_send_mut::<NetClient>() {
                sent.extend(
                    client.live().transmits().map(|it| (addr(index + 2), it.to, it.bytes.to_vec())),
                );
            }
            for (from, to, datagram) in sent {
                if to == addr(1) {
                    let server = self.world(SERVER).get_non_send_mut::<NetServer>();
                    server.into_iter().for_each(|mut it| it.push_datagram(from, datagram.clone()));
                } else if let Some(mut client) =
                    self.world(usize::from(to.port()) - 2).get_non_send_mut::<NetClient>()
                {
                    client.push_datagram(from, datagram);
                }
            }
        }
    }

    pub fn world(&mut self, app: usize) -> &mut World {
        self.0[app].world_mut()
    }

    pub fn server(&mut self) -> Mut<'_, NetServer> {
        self.world(SERVER).non_send_mut()
    }

    pub fn client(&mut self, app: usize) -> Mut<'_, NetClient> {
        self.world(app).non_send_mut()
    }

    /// Spawns on the server, and runs until the clients have heard.
    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        let entity = self.world(SERVER).spawn(bundle).id();
        self.run(5);
        entity
    }

    /// Changes one of the server's entities likewise.
    pub fn change<T>(&mut self, entity: Entity, change: impl FnOnce(EntityWorldMut) -> T) {
        change(self.world(SERVER).entity_mut(entity));
        self.run(5);
    }

    /// A client's entity for one of the server's.
    pub fn copy(&mut self, app: usize, entity: Entity) -> Option<Entity> {
        let actor = self.server().actor(entity)?;
        self.client(app).entity(actor)
    }

    /// A component of that copy.
    pub fn seen<T: Component + Clone>(&mut self, app: usize, entity: Entity) -> Option<T> {
        let copy = self.copy(app, entity)?;
        self.world(app).get(copy).cloned()
    }
}

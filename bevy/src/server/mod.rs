//! The server's plugin.

mod actors;
mod attachments;
mod owners;
mod players;
mod restored;

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::ops::{Deref, DerefMut};
use std::time::SystemTime;

pub(crate) use actors::{Hooks, add_class, add_stepped};
pub use attachments::{AttachedTo, Carries};
use bevy_app::prelude::*;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bunchwire::host::ServerHost;
use bunchwire::{ActorId, PlayerId, Server, ServerEvent, Transmit};
pub use owners::{OwnedBy, Owns};
pub use players::{NeedsPawn, PlayerExpired, PlayerJoined, PlayerLeft, PossessedBy, Possesses};

use crate::calls::{CallFailed, Caller, Outbox};
use crate::ends::{Inbox, Now, has_changed};
use crate::map::ActorMap;
use crate::{NetSchema, NetSystems};

/// Replicates the entities that have a [`NetSchema`]'s components, while the app has a [`NetServer`].
/// It needs Bevy's `TimePlugin`. Each frame of the app is a tick, up to `MaxNetTickRate`.
///
/// It looks only at components that Bevy reports as changed. `Disabled` does not end an actor, and only puts off a
/// new entity's spawn. Replicated components on a [`Player`](crate::Player) reach every client. The network runs on
/// `Time<Real>`, so pausing the game does not stop it.
pub struct ServerPlugin(NetSchema);

impl ServerPlugin {
    /// The plugin for a game's schema.
    pub fn new(schema: NetSchema) -> Self {
        Self(schema)
    }
}

/// A running server, as non-send data: `app.insert_non_send(NetServer::from(host))`.
///
/// It dereferences to its [`Server`], for kicks, travel, relevancy and the rest. Actors that appear or
/// end there gain or lose their entities. Change an actor's properties through its component only.
///
/// Removing or replacing it despawns its players and level actors, and leaves the entities that the
/// game spawned for the next server. It cannot be put back in a later frame.
///
/// To leave cleanly, call `shut_down` or `hand_over`, and keep the app running until `is_shut_down`. To save an
/// entity in a checkpoint, save its [`actor`](Self::actor). Spectators have no entities. For a transport of your
/// own, make this from a plain [`Server`], and use [`Self::push_datagram`] and [`Self::transmits`].
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bunchwire_bevy::*;
/// # #[derive(Component)]
/// # struct Idle;
/// fn kick(mut server: NonSendMut<NetServer>, idlers: Query<Entity, Added<Idle>>) -> Result {
///     for idler in idlers {
///         let player = server.player_id(idler).ok_or("not a player")?;
///         server.kick(player, "idle for too long")?;
///     }
///     Ok(())
/// }
/// ```
pub struct NetServer {
    transport: Transport,
    pub(crate) map: ActorMap,
    players: BTreeMap<PlayerId, Entity>,
    /// The entities that have become actors in this frame.
    spawned: Vec<Entity>,
    /// This frame's, for those that apply inputs.
    pub(crate) events: Vec<ServerEvent>,
    /// The first tick whose journal the entities have not followed to its end.
    next_tick: u64,
    is_new: bool,
    has_followed_restore: bool,
}

enum Transport {
    Udp(Box<ServerHost>),
    Own(Box<Server>, Inbox),
}

/// An event of the server that has no message or observer of its own, such as a console command.
/// One that gains a message in a later version is still written here too.
#[derive(Message, Clone, Debug)]
pub struct OtherServerEvent(pub ServerEvent);

/// A server on its own UDP socket.
impl From<ServerHost> for NetServer {
    fn from(host: ServerHost) -> Self {
        Self::new(Transport::Udp(host.into()))
    }
}

/// A server on the game's own transport: see [`NetServer::push_datagram`] and [`NetServer::transmits`].
impl From<Server> for NetServer {
    fn from(server: Server) -> Self {
        Self::new(Transport::Own(server.into(), Inbox::new()))
    }
}

impl NetServer {
    fn new(transport: Transport) -> Self {
        Self {
            transport,
            map: ActorMap::default(),
            players: BTreeMap::new(),
            spawned: Vec::new(),
            events: Vec::new(),
            next_tick: 1,
            is_new: true,
            has_followed_restore: false,
        }
    }

    /// The actor that an entity is, from the [`NetSystems::Sync`] after its spawn.
    pub fn actor(&self, entity: Entity) -> Option<ActorId> {
        self.map.actor(entity)
    }

    /// The entity that an actor or sub-object is.
    pub fn entity(&self, actor: impl Into<ActorId>) -> Option<Entity> {
        self.map.entity(actor.into())
    }

    /// The server's name for a [`Player`](crate::Player).
    pub fn player_id(&self, player: Entity) -> Option<PlayerId> {
        self.players.iter().find(|(_, entity)| **entity == player).map(|(&id, _)| id)
    }

    /// Its host, if it is on UDP.
    pub fn host(&self) -> Option<&ServerHost> {
        if let Transport::Udp(host) = &self.transport { Some(host) } else { None }
    }

    /// Queues a datagram of the game's own transport for the next [`NetSystems::Receive`].
    ///
    /// # Panics
    ///
    /// If the server is on UDP.
    pub fn push_datagram(&mut self, from: SocketAddr, datagram: Vec<u8>) {
        let Transport::Own(_, inbox) = &mut self.transport else { panic!("this server is on UDP") };
        inbox.push((from, datagram));
    }

    /// Takes the datagrams for the game's own transport, after [`NetSystems::Send`].
    pub fn transmits(&mut self) -> impl Iterator<Item = Transmit<'_>> {
        self.split().0.transmits()
    }

    pub(crate) fn split(&mut self) -> (&mut Server, &mut ActorMap) {
        match &mut self.transport {
            Transport::Udp(host) => (host, &mut self.map),
            Transport::Own(server, _) => (server, &mut self.map),
        }
    }
}

impl Deref for NetServer {
    type Target = Server;

    fn deref(&self) -> &Server {
        match &self.transport {
            Transport::Udp(host) => host,
            Transport::Own(server, _) => server,
        }
    }
}

impl DerefMut for NetServer {
    fn deref_mut(&mut self) -> &mut Server {
        self.split().0
    }
}

/// Marks the entities that the server brought and the game did not: players and level actors, say.
#[derive(Component)]
#[component(clone_behavior = Ignore)]
struct ServerSpawned;

/// The parts of the server's share of [`NetSystems`].
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Phase {
    Events,
    /// From the components to their actors, which inputs and writes then change, and back.
    Push,
    Step,
    Pull,
    Spawn,
    Write,
    Relate,
}

/// Triggered when the app gains, loses or replaces its server.
#[derive(Event)]
pub(crate) struct ServerReplaced;

impl Plugin for ServerPlugin {
    fn build(&self, app: &mut App) {
        self.0.install(app);
        let events = (
            follow_server,
            restored::add_players,
            actors::settle,
            restored::add_relationships,
            players::settle,
            attachments::detach,
            receive,
        )
            .chain();
        let relations =
            (attachments::detach, attachments::attach, players::sync_pawns, owners::sync_owners)
                .chain();
        app.add_message::<PlayerJoined>()
            .add_message::<NeedsPawn>()
            .add_message::<PlayerLeft>()
            .add_message::<PlayerExpired>()
            .add_message::<OtherServerEvent>()
            .init_resource::<actors::Doomed>()
            .configure_sets(
                PreUpdate,
                (Phase::Events, Phase::Push, Phase::Step, Phase::Pull)
                    .chain()
                    .in_set(NetSystems::Receive),
            )
            .configure_sets(
                PostUpdate,
                (Phase::Spawn, Phase::Write, Phase::Relate).chain().in_set(NetSystems::Sync),
            )
            .add_systems(PreUpdate, events.in_set(Phase::Events))
            .add_systems(PostUpdate, follow_server.before(NetSystems::Sync))
            .add_systems(PostUpdate, relations.in_set(Phase::Relate))
            .add_systems(
                PostUpdate,
                (call, actors::destroy, send).chain().in_set(NetSystems::Send),
            );
        self.0.add_to_server(app);
    }
}

/// When a server is removed or replaced, what it spawned goes, and the game's entities are left for the next.
fn follow_server(world: &mut World) {
    let server = world.get_non_send_mut::<NetServer>();
    let is_new = server.map(|mut server| std::mem::take(&mut server.is_new));
    if !has_changed(is_new, world.resource::<Outbox>().of_server.is_some()) {
        return;
    }
    let schema = world.resource::<NetSchema>().clone();
    world.get_non_send::<NetServer>().inspect(|server| schema.assert_made(server.schema()));
    schema.classes().iter().for_each(|class| (class.server.unlink_all)(world));
    let mut own = world.query_filtered::<Entity, (With<ServerSpawned>, Allow<Disabled>)>();
    Vec::from_iter(own.iter(world)).into_iter().for_each(|entity| _ = world.try_despawn(entity));
    world.insert_resource(actors::Doomed::default());
    world.resource_mut::<Outbox>().of_server = is_new.map(|_| Vec::new());
    world.trigger(ServerReplaced);
}

fn receive(
    server: If<NonSendMut<NetServer>>,
    schema: Res<NetSchema>,
    now: Now,
    mut commands: Commands,
) {
    let (server, now) = (server.0.into_inner(), now.get());
    match &mut server.transport {
        Transport::Udp(host) => host.begin_frame(now),
        Transport::Own(server, inbox) => {
            server.set_wall_clock(now, SystemTime::now());
            inbox.drain(..).for_each(|(from, datagram)| server.receive(now, from, &datagram));
            server.dispatch(now);
        }
    }
    server.events.clear();
    while let Some(event) = server.poll_event() {
        match &event {
            ServerEvent::Rpc { player, call, .. } => {
                if let Some((deliver, entity)) =
                    schema.deliverer(call).zip(server.entity(call.actor()))
                {
                    let (player, call) = (server.players.get(player).copied(), call.clone());
                    commands.queue(move |world: &mut World| {
                        if let Some(map) =
                            world.get_non_send::<NetServer>().map(|it| it.map.clone())
                        {
                            deliver(world, &call, map, entity, player);
                        }
                    });
                }
            }
            ServerEvent::Warning(text) => log::warn!("{text}"),
            _ if players::on_event(server, &event, &mut commands) => {}
            _ => _ = commands.write_message(OtherServerEvent(event.clone())),
        }
        server.events.push(event);
    }
}

fn call(
    server: If<NonSendMut<NetServer>>,
    mut outbox: ResMut<Outbox>,
    mut failures: MessageWriter<CallFailed>,
) {
    let (server, map) = server.0.into_inner().split();
    let calls = outbox.of_server.iter_mut().flat_map(|calls| calls.drain(..));
    failures.write_batch(calls.filter_map(|call| call.send(map, Caller::Server(server))));
}

fn send(mut server: If<NonSendMut<NetServer>>, now: Now) {
    match &mut server.transport {
        Transport::Udp(host) => host.end_frame(now.get()),
        Transport::Own(server, _) => server.flush(now.get()),
    }
}

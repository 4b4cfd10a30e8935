//! The client's plugin.

mod copies;
mod leaving;
mod source;

use std::net::SocketAddr;
use std::ops::{Deref, DerefMut};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bunchwire::host::{ClientHost, HostError};
use bunchwire::replay::Playback;
use bunchwire::{ActorId, Client, ClientEvent, Ending, Url};
pub(crate) use copies::Hooks;
pub use copies::{Owned, Possessed, Remote};
pub use leaving::Despawning;
pub(crate) use leaving::Leaving;

use self::source::{Source, Transport};
use crate::calls::{CallFailed, Caller, Outbox};
use crate::ends::{Inbox, Now, has_changed};
use crate::map::ActorMap;
use crate::{NetSchema, NetSystems};

/// Keeps an entity for each actor that the server sends, while the app has a [`NetClient`]. It needs
/// Bevy's `TimePlugin`.
///
/// A component is marked as changed only when the server has sent a change. Only the changed fields are written, so
/// `#[net(skip)]` fields are the client's own. After a reconnect, the client has new entities.
pub struct ClientPlugin(NetSchema);

impl ClientPlugin {
    /// The plugin for a game's schema.
    pub fn new(schema: NetSchema) -> Self {
        Self(schema)
    }
}

/// A client, as non-send data: `app.insert_non_send(NetClient::from(host))`. It dereferences to its
/// [`Client`].
///
/// Make it from a client that has not joined yet. Removing or replacing it despawns its entities, and
/// it cannot be put back in a later frame.
///
/// To leave cleanly, call `disconnect`, and keep the app running until `is_settled`.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bunchwire::host::{ClientHost, KeyStore};
/// # use bunchwire_bevy::*;
/// fn join(world: &mut World) -> Result {
///     let setup = world.resource::<NetSchema>().setup()?;
///     let mut client = NetClient::from(ClientHost::new(&setup, Some(KeyStore::open(None)?))?);
///     client.open(&"127.0.0.1:7777?PlayerName=Ann".parse()?)?;
///     world.insert_non_send(client);
///     Ok(())
/// }
/// ```
pub struct NetClient {
    source: Source,
    pub(crate) map: ActorMap,
    is_new: bool,
    /// The actor that was the player's pawn in the last frame.
    pawn: Option<ActorId>,
}

/// A local player is in the game, and its entities are there.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct Joined {
    /// Its entity, which has a [`Player`](crate::Player).
    pub player: Option<Entity>,
    /// Its pawn.
    pub pawn: Option<Entity>,
    /// Whether it has come back to what the server kept.
    pub resumed: bool,
}

/// The connection, or the attempt at one, has ended. All that it replicated has been despawned.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct Closed {
    /// Why.
    pub ending: Ending,
}

/// An event of the client that has no message or observer of its own, such as a new map. One that
/// gains a message in a later version is still written here too.
#[derive(Message, Clone, Debug)]
pub struct OtherClientEvent(pub ClientEvent);

/// A client on its own UDP sockets.
impl From<ClientHost> for NetClient {
    fn from(host: ClientHost) -> Self {
        Self::new(Source::live(Transport::Udp(host.into())))
    }
}

/// A client on the game's own transport: see [`NetClient::push_datagram`] and [`Client::transmits`].
impl From<Client> for NetClient {
    fn from(client: Client) -> Self {
        Self::new(Source::live(Transport::Own(client.into(), Inbox::new())))
    }
}

/// A client that watches a replay.
impl From<Playback> for NetClient {
    fn from(playback: Playback) -> Self {
        Self::new(Source::live(Transport::Replay(playback.into())))
    }
}

impl NetClient {
    fn new(source: Source) -> Self {
        Self { source, map: ActorMap::default(), is_new: true, pawn: None }
    }

    /// Travels to a server, as [`ClientHost::open`] or [`Client::open`] does.
    pub fn open(&mut self, url: &Url) -> Result<(), HostError> {
        match self.source.transport() {
            Transport::Udp(host) => host.open(url),
            other => Ok(other.open(url)?),
        }
    }

    /// Opens the last URL again.
    pub fn reconnect(&mut self) -> Result<(), HostError> {
        match self.source.transport() {
            Transport::Udp(host) => host.reconnect(),
            other => Ok(other.reconnect()?),
        }
    }

    /// Has the entities be those of a killcam or a replay, or with `None` those of the match again.
    ///
    /// Meanwhile this dereferences to that playback, and the connection goes on unseen. Its reliable calls
    /// wait until it is shown again, and its session's events come as usual.
    ///
    /// ```
    /// # use bevy_ecs::prelude::*;
    /// # use bunchwire::ClientEvent;
    /// # use bunchwire::replay::Playback;
    /// # use bunchwire_bevy::*;
    /// fn killcam(
    ///     mut client: NonSendMut<NetClient>,
    ///     schema: Res<NetSchema>,
    ///     mut events: MessageReader<OtherClientEvent>,
    /// ) -> Result {
    ///     for OtherClientEvent(event) in events.read() {
    ///         if let ClientEvent::Killcam(clip) = event {
    ///             client.show(Some(Playback::new(&schema.setup()?, clip.open()?)?));
    ///         }
    ///     }
    ///     if client.playhead().is_some_and(|it| it.is_at_end) {
    ///         client.show(None);
    ///     }
    ///     Ok(())
    /// }
    /// ```
    pub fn show(&mut self, playback: Option<Playback>) {
        if self.source.show(playback) {
            (self.map, self.is_new, self.pawn) = (ActorMap::default(), true, None);
        }
    }

    /// The playback that the entities are of, if any.
    pub fn playback(&mut self) -> Option<&mut Playback> {
        self.source.playback()
    }

    /// The client that it was made from, whatever is [shown](Self::show).
    pub fn live(&mut self) -> &mut Client {
        self.source.transport()
    }

    /// The actor that an entity is.
    pub fn actor(&self, entity: Entity) -> Option<ActorId> {
        self.map.actor(entity)
    }

    /// The entity that an actor or sub-object is.
    pub fn entity(&self, actor: impl Into<ActorId>) -> Option<Entity> {
        self.map.entity(actor.into())
    }

    /// Queues a datagram of the game's own transport for the next [`NetSystems::Receive`]. A client that was
    /// made from a playback drops it, since the last match's may still be arriving.
    ///
    /// # Panics
    ///
    /// If the client has a socket.
    pub fn push_datagram(&mut self, from: SocketAddr, datagram: Vec<u8>) {
        match self.source.transport() {
            Transport::Udp(_) => panic!("this client has a socket of its own"),
            Transport::Own(_, inbox) => inbox.push((from, datagram)),
            Transport::Replay(_) => {}
        }
    }
}

impl Deref for NetClient {
    type Target = Client;

    fn deref(&self) -> &Client {
        self.source.shown()
    }
}

impl DerefMut for NetClient {
    fn deref_mut(&mut self) -> &mut Client {
        self.source.shown_mut()
    }
}

/// The part of [`NetSystems::Receive`] that turns the client's events into entities and messages.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Events;

/// Triggered when the app gains, loses or replaces its client.
#[derive(Event)]
pub(crate) struct ClientReplaced;

impl Plugin for ClientPlugin {
    fn build(&self, app: &mut App) {
        self.0.install(app);
        let events = (follow_client, receive, leaving::end_unseen).chain();
        app.add_message::<Joined>()
            .add_message::<Closed>()
            .add_message::<OtherClientEvent>()
            .add_systems(PreUpdate, events.in_set(Events).in_set(NetSystems::Receive))
            .add_systems(PostUpdate, follow_client.before(NetSystems::Sync))
            .add_systems(PostUpdate, send.in_set(NetSystems::Send));
        self.0.add_to_client(app);
    }
}

/// When a client is removed or replaced, its entities go.
fn follow_client(world: &mut World) {
    let client = world.get_non_send_mut::<NetClient>();
    let is_new = client.map(|mut client| std::mem::take(&mut client.is_new));
    if !has_changed(is_new, world.resource::<Outbox>().of_client.is_some()) {
        return;
    }
    let schema = world.resource::<NetSchema>();
    world.get_non_send::<NetClient>().inspect(|client| schema.assert_made(client.schema()));
    leaving::end_all(world);
    world.resource_mut::<Outbox>().of_client = is_new.map(|_| Vec::new());
    world.trigger(ClientReplaced);
}

/// Turns each event into a command. They run once all of the frame's actors have entities, so a
/// reference finds a target that spawned after it.
fn receive(
    client: If<NonSendMut<NetClient>>,
    schema: Res<NetSchema>,
    now: Now,
    mut commands: Commands,
) {
    let (client, now) = (client.0.into_inner(), now.get());
    client.source.begin_frame(now);
    while let Some(event) = client.source.poll_event() {
        match event {
            ClientEvent::Spawned(actor) => copies::spawn(client, actor, &schema, &mut commands),
            ClientEvent::Changed(change) => copies::change(client, change, &schema, &mut commands),
            ClientEvent::Despawned { actor, reason, .. } => {
                copies::despawn(client, actor, reason, &schema, &mut commands);
            }
            ClientEvent::Rpc(call) => {
                if let Some((deliver, entity)) =
                    schema.deliverer(&call).zip(client.entity(call.actor()))
                {
                    commands.queue(move |world: &mut World| {
                        if let Some(map) =
                            world.get_non_send::<NetClient>().map(|it| it.map.clone())
                        {
                            deliver(world, &call, map, entity, None);
                        }
                    });
                }
            }
            ClientEvent::Joined { controller, pawn, resumed, .. } => {
                let player = client.get(controller).and_then(|it| client.entity(it.player_state?));
                let pawn = pawn.and_then(|pawn| client.entity(pawn));
                commands.write_message(Joined { player, pawn, resumed });
            }
            ClientEvent::Closed(ending) => _ = commands.write_message(Closed { ending }),
            ClientEvent::Warning(text) => log::warn!("{text}"),
            other => _ = commands.write_message(OtherClientEvent(other)),
        }
    }
    // A spectator's pawn changes with no change to either actor.
    let pawns = [client.pawn, client.pawn()];
    if pawns[0] != pawns[1] {
        client.pawn = pawns[1];
        pawns.into_iter().flatten().for_each(|pawn| copies::remark(client, pawn, &mut commands));
    }
}

fn send(
    client: If<NonSendMut<NetClient>>,
    mut outbox: ResMut<Outbox>,
    mut failures: MessageWriter<CallFailed>,
    now: Now,
) {
    let client = client.0.into_inner();
    let map = client.map.clone();
    let calls = outbox.of_client.iter_mut().flat_map(|calls| calls.drain(..));
    failures.write_batch(calls.filter_map(|call| call.send(&map, Caller::Client(client))));
    client.source.end_frame(now.get());
}

//! The client: one connection at a time, and the frame that drives it.

mod dispatch;
mod event;
mod session;
mod travel;
#[cfg(feature = "internals")]
mod untyped;

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::time::Duration;

use rand::{RngExt, SeedableRng};
use serde_json::Value;

pub use event::ClientEvent;
pub use session::LocalPlayer;

use self::session::{Session, Stage};
use self::travel::{Destination, Retry, Travel};
use super::control::{self, Notice};
use super::pace::Pace;
use super::setup::Factory;
use super::{
    ChannelError, ChannelId, ChannelInfo, ConnectionInfo, ConnectionType, Counters, Setup,
    SetupError, Url,
};
use crate::channel::{Channels, Connection, Inbox, Kinds, NoFiller, Port};
use crate::config::{Emulation, Settings};
use crate::limits;
use crate::link::{Dialer, Emulator, Random, SecretKey, Transmit};
use crate::replication::{CallError, Replica, ReplicaEvent, Request};
use crate::schema::{Actor, ActorId, Handle, Has, PlayerController, Rpc};
use crate::wire::ControlMessage;

/// Why a client cannot do what it was asked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ClientError {
    /// The URL cannot be opened.
    #[error("{0}")]
    BadUrl(String),
    /// It needs a player in the game.
    #[error("not connected; use open first")]
    NotJoined,
    /// `reconnect` came before any `open`.
    #[error("there is no server to reconnect to; use open first")]
    NeverOpened,
    /// The controller is not that of a child player.
    #[error("that is not a child player; disconnect to remove the first")]
    NotAChild,
    /// The command is too long for a control message.
    #[error("the command is too long")]
    TooLong,
}

/// Where a client stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClientState {
    /// It has no connection and wants none.
    Idle,
    /// It will reconnect by itself.
    Waiting,
    /// It is in the handshake or the login.
    Connecting,
    /// It is loading a map.
    Loading,
    /// It is in the game.
    Joined,
}

enum Link {
    None,
    Dialing { dialer: Box<Dialer>, addr: SocketAddr, started: Duration },
    Up(Box<Session>),
}

/// A game's client. It does no I/O: hand it datagrams and the time, and send what it gives back.
///
/// It dereferences to its [`Replica`], which has the actors. [`host::ClientHost`](crate::host) runs one on
/// a UDP socket, and a [`Testbed`](crate::testkit::Testbed) runs any number in memory.
pub struct Client {
    replica: Replica,
    settings: Settings,
    network_version: u32,
    kinds: Arc<Kinds>,
    new_connection_type: Factory<dyn ConnectionType>,
    key: SecretKey,
    link: Link,
    /// Connections that have ended and are still saying goodbye.
    partings: Vec<Connection>,
    /// Carried out by the next dispatch.
    travel: Option<Travel>,
    destination: Option<Destination>,
    retry: Option<Retry>,
    loads_manually: bool,
    /// The session's own events. The replica's queue marks the place of each.
    events: VecDeque<ClientEvent>,
    unreachable: Vec<SocketAddr>,
    emulator: Emulator,
    port: Port,
    /// Lent out while its events are handled.
    inbox: Option<Inbox>,
    now: Duration,
    pace: Pace,
    counters: Counters,
    last_connection: u64,
    random: Random,
}

impl Client {
    /// Makes a client. `key` is the player's identity: keep it, and the player can resume from a new
    /// process. `seed` must be secret, and new for each client.
    pub fn new(setup: &Setup, key: SecretKey, seed: [u8; 32]) -> Result<Self, SetupError> {
        let (parts, settings, mut random) =
            (setup.parts()?, setup.settings.clone(), Random::from_seed(seed));
        Ok(Self {
            replica: Replica::new(setup.schema.clone()),
            network_version: setup.network_version(),
            kinds: parts.kinds,
            new_connection_type: parts.new_connection_type,
            key,
            link: Link::None,
            partings: Vec::new(),
            travel: None,
            destination: None,
            retry: None,
            loads_manually: false,
            events: VecDeque::new(),
            unreachable: Vec::new(),
            emulator: Emulator::new(settings.emulation, random.random()),
            port: Port::default(),
            inbox: None,
            now: Duration::ZERO,
            pace: Pace::new(settings.max_net_tick_rate),
            counters: Counters::default(),
            last_connection: 0,
            random,
            settings,
        })
    }

    /// The settings that it runs with.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The time of the last call that was given one.
    pub fn now(&self) -> Duration {
        self.now
    }

    /// Changes the identity for later calls of `open`.
    pub fn set_key(&mut self, key: SecretKey) {
        self.key = key;
    }

    /// The next event. Poll until there is none after each dispatch.
    #[inline]
    pub fn poll_event(&mut self) -> Option<ClientEvent> {
        match self.replica.next_event()? {
            ReplicaEvent::Spawned(actor) => Some(ClientEvent::Spawned(actor)),
            ReplicaEvent::Changed(change) => Some(ClientEvent::Changed(change)),
            ReplicaEvent::Despawned(actor, reason) => {
                Some(ClientEvent::Despawned { actor, reason })
            }
            ReplicaEvent::Rpc(call) => Some(ClientEvent::Rpc(call)),
            ReplicaEvent::Warning(text) => Some(ClientEvent::Warning(text)),
            ReplicaEvent::Trace(trace) => Some(ClientEvent::Trace(*trace)),
            ReplicaEvent::Session => self.events.pop_front(),
        }
    }

    fn emit(&mut self, event: ClientEvent) {
        self.events.push_back(event);
        self.replica.events.push_back(ReplicaEvent::Session);
    }

    /// The second half of a frame: prepares the datagrams for [`Self::transmits`]. Calls beyond `MaxNetTickRate` do nothing.
    pub fn flush(&mut self, now: Duration) {
        self.now = now;
        if !self.pace.is_due(now) {
            return;
        }
        self.partings
            .iter_mut()
            .for_each(|connection| connection.flush(now, &mut self.port, &mut NoFiller));
        self.partings.retain(|connection| !connection.is_done());
        match &mut self.link {
            Link::None => {}
            Link::Dialing { dialer, .. } => dialer.flush(now, &mut self.port.outbox),
            Link::Up(session) => session.connection.flush(now, &mut self.port, &mut NoFiller),
        }
    }

    /// Takes the datagrams to send.
    pub fn transmits(&mut self) -> impl Iterator<Item = Transmit<'_>> {
        if let Some(warning) = self.port.tap.end_frame(self.now, &self.port.outbox) {
            self.emit(ClientEvent::Warning(warning));
        }
        self.emulator.transmits(self.now, &mut self.port.outbox)
    }

    #[cfg(feature = "host")]
    pub(crate) fn port(&mut self) -> &mut Port {
        &mut self.port
    }

    /// Has each [`Transmit`] also carry its packet unsealed, for a filter to read.
    #[cfg(feature = "testkit")]
    pub(crate) fn keep_unsealed(&mut self, keep: bool) {
        self.port.outbox.keep_unsealed = keep || self.port.tap.recorder.is_some();
    }

    /// Turns on or off the events that tell each step of channels' lives.
    pub fn set_tracing(&mut self, on: bool) {
        self.replica.is_traced = on;
    }

    /// Emulates faults on this end's datagrams.
    pub fn set_emulation(&mut self, emulation: Emulation) {
        self.emulator.for_all = emulation;
    }

    /// The emulation in force.
    pub fn emulation(&self) -> Emulation {
        self.emulator.for_all
    }

    /// Has the client wait for [`Self::finish_loading`] after each [`ClientEvent::LoadMap`].
    pub fn set_manual_loading(&mut self, manual: bool) {
        self.loads_manually = manual;
    }

    /// Calls a server RPC on an actor that this client owns.
    pub fn call<T: Has<R>, R: Rpc>(&mut self, actor: Handle<T>, rpc: R) -> Result<(), CallError> {
        self.replica.send_call(actor.id(), self.link.channels(), |rpcs| {
            Request::typed(rpcs, T::INDEX, &rpc)
        })
    }

    /// The same by name, with arguments as JSON.
    pub fn call_named(
        &mut self,
        actor: impl Into<ActorId>,
        name: &str,
        args: &[Value],
    ) -> Result<(), CallError> {
        self.replica
            .send_call(actor.into(), self.link.channels(), |rpcs| Request::named(rpcs, name, args))
    }

    /// Asks the server to run a console command. It does so only with `bAllowServerCmd`.
    pub fn server_cmd(&mut self, line: &str) -> Result<(), ClientError> {
        let message = Notice::Command(line.into()).into();
        if matches!(&message, ControlMessage::GameSpecific { text, .. } if text.len() > limits::STRING_UNITS)
        {
            return Err(ClientError::TooLong);
        }
        self.send_control(message)
    }

    /// Asks for a child player on this connection, with the name and options in `url`.
    pub fn add_child(&mut self, url: &Url) -> Result<(), ClientError> {
        self.send_control(control::join_split(url))?;
        if let (Some(destination), None) = (&mut self.destination, &self.travel) {
            destination.children.push(url.clone());
        }
        Ok(())
    }

    /// Has a child player leave.
    pub fn remove_child(
        &mut self,
        controller: Handle<PlayerController>,
    ) -> Result<(), ClientError> {
        if !self.players().iter().skip(1).any(|player| player.controller == controller) {
            return Err(ClientError::NotAChild);
        }
        self.send_control(Notice::Leave { controller: controller.id().guid() }.into())
    }

    fn send_control(&mut self, message: ControlMessage) -> Result<(), ClientError> {
        control::send(&mut self.link.joined().ok_or(ClientError::NotJoined)?.connection, message);
        Ok(())
    }

    /// Opens a channel of one of the game's kinds, or finds the one of a kind with a fixed index.
    pub fn open_channel(&mut self, kind: &str) -> Result<ChannelId, ChannelError> {
        let session = self.link.joined().ok_or(ChannelError::NotConnected)?;
        session.own_channels.open(&mut session.connection.channels, kind)
    }

    /// Sends a message on such a channel.
    pub fn send_on(
        &mut self,
        channel: ChannelId,
        bytes: &[u8],
        reliable: bool,
    ) -> Result<(), ChannelError> {
        let session = self.link.session_mut().ok_or(ChannelError::Closed)?;
        session.own_channels.send(&mut session.connection.channels, channel, bytes, reliable)
    }

    /// Closes such a channel, after what was sent on it.
    pub fn close_channel(&mut self, channel: ChannelId) -> Result<(), ChannelError> {
        let session = self.link.session_mut().ok_or(ChannelError::Closed)?;
        session.own_channels.close(&mut session.connection.channels, channel)
    }

    /// Where the client stands.
    pub fn state(&self) -> ClientState {
        match &self.link {
            Link::None if matches!(self.travel, Some(Travel::Open)) => ClientState::Connecting,
            Link::None if self.retry.is_some() => ClientState::Waiting,
            Link::None => ClientState::Idle,
            Link::Up(session) if session.is_loading() => ClientState::Loading,
            Link::Up(session) if !session.players.is_empty() => ClientState::Joined,
            Link::Dialing { .. } | Link::Up(_) => ClientState::Connecting,
        }
    }

    /// The local players that have joined, the first being the one who connected.
    pub fn players(&self) -> &[LocalPlayer] {
        self.link.session().map_or(&[], |session| &session.players)
    }

    /// The first player's pawn.
    pub fn pawn(&self) -> Option<ActorId> {
        self.replica.get(self.players().first()?.controller)?.pawn
    }

    /// The map that the server is on.
    pub fn map(&self) -> Option<&str> {
        self.link.session()?.map.as_ref().map(|map| map.name.as_str())
    }

    /// The level actor with this name, if the client has it and it is a `T`.
    pub fn placed<T: Actor>(&self, name: &str) -> Option<Handle<T>> {
        self.replica.handle(self.placed_id(name)?)
    }

    /// The same for any class.
    pub fn placed_id(&self, name: &str) -> Option<ActorId> {
        self.replica.placed_id(self.map()?, name)
    }

    /// The connection, once the handshake is complete.
    pub fn connection(&self) -> Option<ConnectionInfo> {
        self.link.session().map(Session::info)
    }

    /// Its channels.
    pub fn channels(&self) -> Vec<ChannelInfo> {
        let of = |session: &Session| {
            ChannelInfo::of_all(&session.connection, |index| self.replica.actor_on(index))
        };
        self.link.session().map(of).unwrap_or_default()
    }

    /// What has been dropped.
    pub fn counters(&self) -> Counters {
        self.counters
    }

    /// How many entries the client's tables hold about actors, for watching that nothing leaks.
    pub fn table_entries(&self) -> usize {
        self.replica.table_entries()
    }

    /// Whether nothing is under way: no travel, login or goodbye, and all that was sent is acknowledged.
    /// An idle client that is settled can be dropped.
    pub fn is_settled(&self) -> bool {
        let is_quiet = match &self.link {
            Link::None => self.retry.is_none() && !self.emulator.is_holding(),
            Link::Dialing { .. } => false,
            Link::Up(session) => session.connection.is_settled() && session.arrivals.is_empty(),
        };
        is_quiet && self.travel.is_none() && self.partings.is_empty()
    }
}

impl Link {
    fn session(&self) -> Option<&Session> {
        if let Self::Up(session) = self { Some(session) } else { None }
    }

    fn session_mut(&mut self) -> Option<&mut Session> {
        if let Self::Up(session) = self { Some(session) } else { None }
    }

    fn joined(&mut self) -> Option<&mut Session> {
        self.session_mut().filter(|session| session.stage == Stage::Joined)
    }

    fn channels(&mut self) -> Option<&mut Channels> {
        self.session_mut().map(|session| &mut session.connection.channels)
    }
}

impl Deref for Client {
    type Target = Replica;

    fn deref(&self) -> &Replica {
        &self.replica
    }
}

impl DerefMut for Client {
    fn deref_mut(&mut self) -> &mut Replica {
        &mut self.replica
    }
}

//! The client: one connection at a time, and the frame that drives it.

mod destination;
mod dispatch;
#[cfg(any(feature = "host", feature = "browser"))]
mod hosted;
#[cfg(feature = "tracing")]
mod log;
mod queries;
mod requests;
mod session;
mod travel;
mod watching;

use std::net::SocketAddr;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::time::Duration;

use rand::{RngExt, SeedableRng};

#[cfg(any(feature = "host", feature = "browser"))]
pub(crate) use hosted::Clearance;
pub use queries::ClientState;
pub use session::LocalPlayer;

use self::destination::Destination;
use self::session::{LoginStage, Session};
use self::travel::{Leaving, Retry, Travel};
use super::pace::Pace;
use super::setup::Factory;
use super::{ConnectionType, Counters, Setup, SetupError};
use crate::channel::{ChannelKinds, Channels, Connection, Inbox, NoActors, Port};
use crate::config::{Emulation, Settings};
use crate::link::{Emulator, Race, Random, SecretKey, Transmit};
use crate::replica::{ClientEvent, Replica};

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
    /// A place is not finite, or a speed is not among [`Cue::SPEEDS`](crate::replay::Cue::SPEEDS).
    #[error("a place must be finite, and a replay's speed from 0.01 to 100")]
    OutOfRange,
}

enum Link {
    None,
    /// There is no race until the host has cleared the destination.
    Dialing {
        race: Option<Race>,
        started: Duration,
    },
    Up(Box<Session>),
    Leaving(Box<Leaving>),
}

/// A game's client. It does no I/O: hand it datagrams and the time, and send what it gives back.
///
/// It dereferences to its [`Replica`], which has the actors. [`host::ClientHost`](crate::host) runs one on
/// a UDP socket, and a [`Testbed`](crate::testkit::Testbed) runs any number in memory.
///
/// ```
/// # use bunchwire::*;
/// # use std::net::SocketAddr;
/// # use std::time::Duration;
/// # fn send(_: SocketAddr, _: &[u8]) {}
/// # let setup = Setup::new(Schema::builder().build()?);
/// # let (key, seed, now) = (SecretKey::from_bytes([1; 32]), [2; 32], Duration::ZERO);
/// # let waiting: Vec<(SocketAddr, Vec<u8>)> = Vec::new();
/// let mut client = Client::new(&setup, key, seed)?;
/// client.open(&"127.0.0.1:7777?PlayerName=Ann".parse()?)?;
///
/// // Each frame:
/// for (from, datagram) in waiting {
///     client.receive(now, from, &datagram);
/// }
/// client.dispatch(now);
/// while let Some(event) = client.poll_event() {
///     if let ClientEvent::Closed(ending) = event {
///         println!("{ending}");
///     }
/// }
/// client.flush(now);
/// for transmit in client.transmits() {
///     send(transmit.to, transmit.bytes);
/// }
/// assert_eq!(client.state(), ClientState::Connecting);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Client {
    replica: Replica,
    settings: Settings,
    network_version: u32,
    kinds: Arc<ChannelKinds>,
    new_connection_type: Factory<dyn ConnectionType>,
    key: SecretKey,
    /// The game has set the key, so a host's is not used.
    is_key_chosen: bool,
    /// A host has to clear each destination before it is dialed.
    is_hosted: bool,
    link: Link,
    /// Connections that have ended and are still saying goodbye.
    partings: Vec<Connection>,
    /// Carried out by the next dispatch.
    travel: Option<Travel>,
    destination: Option<Destination>,
    retry: Option<Retry>,
    loads_manually: bool,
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
    #[cfg(feature = "tracing")]
    log: log::Log,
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
            is_key_chosen: false,
            is_hosted: false,
            link: Link::None,
            partings: Vec::new(),
            travel: None,
            destination: None,
            retry: None,
            loads_manually: false,
            unreachable: Vec::new(),
            emulator: Emulator::new(settings.emulation, random.random()),
            port: Port::default(),
            inbox: None,
            now: Duration::ZERO,
            pace: Pace::new(settings.max_net_tick_rate),
            counters: Counters::default(),
            last_connection: 0,
            random,
            #[cfg(feature = "tracing")]
            log: log::Log::default(),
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

    /// Changes the identity for later calls of `open`, in place of any that a host keeps.
    pub fn set_key(&mut self, key: SecretKey) {
        (self.key, self.is_key_chosen) = (key, true);
    }

    /// The next event. Poll until there is none after each dispatch.
    #[inline]
    pub fn poll_event(&mut self) -> Option<ClientEvent> {
        let event = self.replica.poll_event()?;
        #[cfg(feature = "tracing")]
        self.log.on_event(self.now, &event);
        Some(event)
    }

    /// The second half of a frame: prepares the datagrams for [`Self::transmits`]. Calls beyond `MaxNetTickRate` do nothing.
    pub fn flush(&mut self, now: Duration) {
        self.now = now;
        if !self.pace.is_due(now) {
            return;
        }
        self.partings
            .iter_mut()
            .for_each(|connection| connection.flush(now, &mut self.port, &mut NoActors));
        if !matches!(self.link, Link::Leaving(_)) {
            self.partings.retain(|connection| !connection.is_done());
        }
        match &mut self.link {
            Link::None | Link::Leaving(_) | Link::Dialing { race: None, .. } => {}
            Link::Dialing { race: Some(race), .. } => race.flush(now, &mut self.port.outbox),
            Link::Up(session) => {
                session.advance_handover();
                self.replica.send_writes(now, &mut session.connection.channels);
                session.connection.flush(now, &mut self.port, &mut NoActors);
                let shed = session.connection.channels.shed();
                self.counters.calls_dropped +=
                    shed - std::mem::replace(&mut session.messages_shed, shed);
            }
        }
    }

    /// Takes the datagrams to send.
    pub fn transmits(&mut self) -> impl Iterator<Item = Transmit<'_>> {
        if let Some(warning) = self.port.tap.end_frame(self.now, &self.port.outbox) {
            self.replica.emit(ClientEvent::Warning(warning));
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
}

impl Link {
    fn session(&self) -> Option<&Session> {
        if let Self::Up(session) = self { Some(session) } else { None }
    }

    fn session_mut(&mut self) -> Option<&mut Session> {
        if let Self::Up(session) = self { Some(session) } else { None }
    }

    /// A session that takes the game's requests.
    fn joined(&mut self) -> Option<&mut Session> {
        self.session_mut().filter(|it| it.stage == LoginStage::Joined && it.handover.is_none())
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

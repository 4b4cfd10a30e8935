//! The server: connections, their players, and the frame that drives them.

mod builds;
mod clock;
mod closing;
#[cfg(feature = "host")]
mod command;
mod dispatch;
mod emulation;
mod event;
mod flush;
mod handover;
#[cfg(feature = "tracing")]
mod log;
mod login;
mod messages;
mod peer;
mod player;
mod players;
mod queries;
mod queue;
mod replays;
mod requests;
mod saving;
mod seats;
mod spectators;
#[cfg(feature = "web")]
mod survey;
mod writers;

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::time::Duration;

use rand::{RngExt, SeedableRng};
use slab::Slab;

#[cfg(feature = "host")]
pub(crate) use command::Respond;
#[cfg(feature = "host")]
pub use command::{ArgError, ConsoleCommand};
pub use event::{CleanUpStep, ServerEvent};
pub use handover::HandoverError;
#[cfg(feature = "tracing")]
pub(crate) use log::TARGET as SERVER_LOG;
pub use login::{Answer, Login, LoginId};
pub use player::Keep;
pub use players::PlayerInfo;
pub use queries::TableSizes;
pub use replays::Killcam;
pub(crate) use replays::{Offer, Sink};
pub use writers::Write;

use self::builds::OwnBuild;
use self::clock::MatchClock;
use self::handover::Handover;
use self::login::Gate;
use self::peer::{PeerStage, RemotePeer};
use self::player::Player;
use self::queue::Events;
use self::replays::{Recorder, Theatre};
use self::saving::Tracker;
use self::writers::Writers;
use super::control::{self, Notice};
use super::local::Mailbox;
use super::pace::Pace;
use super::setup::Factory;
use super::{ConnectionType, Counters, Setup, SetupError};
use crate::channel::{ChannelKinds, Inbox, Port};
use crate::config::{Envelope, Settings};
use crate::delivery::{Delivery, ViewerId};
use crate::link::{Emulator, Listener, PROTOCOL_VERSION, PublicKey, Random, SecretKey, Transmit};
use crate::relevancy::{Interest, ReplicationDriver};
use crate::schema::{ActorId, Epoch};
use crate::world::{GameValues, PlayerId, Watch, World, WorldError};

/// A game's server. It does no I/O: hand it datagrams and the time, and send what it gives back.
///
/// It dereferences to its [`World`], which has the actors. [`host::ServerHost`](crate::host) runs one on
/// a UDP socket, and a [`Testbed`](crate::testkit::Testbed) runs one in memory.
///
/// `now` never goes back, and its origin is free. Tickets need [the wall clock](Self::set_wall_clock) too.
///
/// ```
/// # use bunchwire::*;
/// # use std::net::SocketAddr;
/// # use std::time::Duration;
/// # fn send(_: SocketAddr, _: &[u8]) {}
/// # let setup = Setup::new(Schema::builder().build()?);
/// # let (key, seed, now) = (SecretKey::from_bytes([1; 32]), [2; 32], Duration::ZERO);
/// # let waiting: Vec<(SocketAddr, Vec<u8>)> = Vec::new();
/// let mut server = Server::new(&setup, key, seed)?;
///
/// // Each frame:
/// for (from, datagram) in waiting {
///     server.receive(now, from, &datagram);
/// }
/// server.dispatch(now);
/// while let Some(event) = server.poll_event() {
///     if let ServerEvent::Joined { name, resumed, .. } = event {
///         println!("{name} is {}", if resumed { "back" } else { "here" });
///     }
/// }
/// server.flush(now);
/// for transmit in server.transmits() {
///     send(transmit.to, transmit.bytes);
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Server {
    world: World,
    interest: Interest,
    delivery: Delivery,
    settings: Settings,
    kinds: Arc<ChannelKinds>,
    new_driver: Factory<dyn ReplicationDriver>,
    new_connection_type: Factory<dyn ConnectionType>,
    listener: Listener,
    gate: Gate,
    build: OwnBuild,
    /// What the game has added to its checkpoint.
    saved: GameValues,
    tracker: Option<Tracker>,
    recorder: Recorder,
    /// While it plays a replay.
    theatre: Option<Box<Theatre>>,
    handover: Option<Handover>,
    is_restored: bool,
    emulator: Emulator,
    port: Port,
    pub(super) local: Mailbox,
    /// Lent out while its events are handled.
    inbox: Option<Inbox>,
    /// A peer's key is also the index of its viewer.
    peers: Slab<RemotePeer>,
    players: BTreeMap<PlayerId, Player>,
    /// Of each spectator that is connected.
    watches: BTreeMap<PlayerId, Watch>,
    writers: Writers,
    events: Events,
    /// The usage and help of each of the game's console commands.
    #[cfg(feature = "host")]
    pub(crate) commands: Vec<(String, String)>,
    /// Nobody has looked for players without a pawn since the last flush, join or load.
    may_lack_pawns: bool,
    unreachable: Vec<SocketAddr>,
    now: Duration,
    clock: MatchClock,
    pace: Pace,
    counters: Counters,
    last_connection: u64,
    random: Random,
}

impl Server {
    /// Makes a server with the long-term `key` that clients pin. `seed` must be secret, and new for each server.
    pub fn new(setup: &Setup, key: SecretKey, seed: [u8; 32]) -> Result<Self, SetupError> {
        let (parts, settings, mut random) =
            (setup.parts()?, setup.settings.clone(), Random::from_seed(seed));
        let epoch = Epoch::from_random(random.random());
        let mut world = World::new(setup.schema.clone(), epoch);
        if let Some(level) = setup.schema.levels().first() {
            world.load_map(level.name(), &[]).expect("the schema has this level");
        }
        let gate = Gate::new(setup.network_version(), key.public());
        let key = (settings.envelope == Envelope::Sealed).then_some(key);
        Ok(Self {
            world,
            interest: Interest::new((parts.new_driver)()),
            delivery: Delivery::new(&settings),
            kinds: parts.kinds,
            new_driver: parts.new_driver,
            new_connection_type: parts.new_connection_type,
            listener: Listener::new(
                settings.wire_layout.into(),
                setup.network_version(),
                key,
                Random::from_seed(random.random()),
            ),
            gate,
            build: OwnBuild::new(setup),
            saved: GameValues::default(),
            tracker: None,
            recorder: Recorder::default(),
            theatre: None,
            handover: None,
            is_restored: false,
            emulator: Emulator::new(settings.emulation, random.random()),
            port: Port::default(),
            local: Mailbox::default(),
            inbox: None,
            peers: Slab::new(),
            players: BTreeMap::new(),
            watches: BTreeMap::new(),
            writers: Writers::default(),
            events: Events::default(),
            #[cfg(feature = "host")]
            commands: Vec::new(),
            may_lack_pawns: false,
            unreachable: Vec::new(),
            now: Duration::ZERO,
            clock: MatchClock::new(),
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

    /// The key that clients see, to give them with the address.
    pub fn public_key(&self) -> PublicKey {
        self.gate.server_key
    }

    /// The time of the last call that was given one.
    pub fn now(&self) -> Duration {
        self.now
    }

    #[inline]
    fn set_now(&mut self, now: Duration) {
        self.now = now;
        self.clock.advance(now);
        #[cfg(feature = "tracing")]
        self.events.log.set_now(now);
        self.depart_if_saved();
    }

    /// Its public key, unless it is plain.
    fn sealing_key(&self) -> Option<PublicKey> {
        (self.settings.envelope == Envelope::Sealed).then_some(self.gate.server_key)
    }

    /// The next event. Poll until there is none between each dispatch and flush: a departed
    /// player's actors are destroyed only after the game has had the event.
    pub fn poll_event(&mut self) -> Option<ServerEvent> {
        loop {
            // Last of all, since the game may answer any other event with a pawn.
            if self.events.is_empty() && std::mem::take(&mut self.may_lack_pawns) {
                let players = self.world.players().iter().map(|player| player.id);
                let players = Vec::from_iter(players.filter(|&player| self.needs_pawn(player)));
                self.events
                    .extend(players.into_iter().map(|player| ServerEvent::NeedsPawn { player }));
            }
            let mut event = self.events.pop_front()?;
            let still_holds = match &mut event {
                // The next server tells of these.
                ServerEvent::Left { .. }
                | ServerEvent::SpectatorLeft { .. }
                | ServerEvent::Expired { .. }
                | ServerEvent::NeedsPawn { .. }
                    if self.has_handed_over() =>
                {
                    false
                }
                ServerEvent::Rpc { player, call } => self.admit_call(*player, call),
                ServerEvent::NeedsPawn { player } if !self.needs_pawn(*player) => false,
                ServerEvent::NeedsPawn { player } => {
                    self.world.on_need_of_pawn_told(*player);
                    true
                }
                ServerEvent::Left { player, .. }
                | ServerEvent::SpectatorLeft { spectator: player, .. } => {
                    self.players.get_mut(player).into_iter().for_each(Player::on_announced);
                    true
                }
                // A spectator is kept only across a restore, and the game has heard that it left.
                ServerEvent::Expired { player, .. } => {
                    self.players.get_mut(player).is_none_or(|it| {
                        it.on_announced();
                        !it.login.is_spectator
                    })
                }
                ServerEvent::WantsToWatch { spectator, .. } => self.watches.contains_key(spectator),
                _ => true,
            };
            if still_holds {
                return Some(event);
            }
        }
    }

    /// A player who is loading a map could not be shown a pawn yet.
    fn needs_pawn(&self, player: PlayerId) -> bool {
        let viewers = &self.delivery.viewers;
        self.world.needs_pawn(player)
            && viewers.seat_of(player).is_some_and(|(it, _)| !viewers[it].is_loading())
    }

    /// Adds an event of the host's.
    #[cfg(feature = "host")]
    pub(crate) fn raise(&mut self, event: ServerEvent) {
        self.events.push_back(event);
    }

    /// Takes the datagrams to send.
    pub fn transmits(&mut self) -> impl Iterator<Item = Transmit<'_>> {
        if let Some(warning) = self.port.tap.end_frame(self.now, &self.port.outbox) {
            self.events.push_back(ServerEvent::Warning(warning));
        }
        self.emulator.transmits(self.now, &mut self.port.outbox).filter(|it| !self.local.takes(it))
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

    /// Turns on or off the events that tell each step of channels' lives and of cleaning up.
    pub fn set_tracing(&mut self, on: bool) {
        self.delivery.viewers.set_tracing(on);
    }

    fn collect_traces(&mut self, key: usize) {
        if self.delivery.viewers.is_traced()
            && let Some(viewer) = self.delivery.viewers.get_mut(ViewerId::new(key))
            && let Some(&player) = self.peers[key].players.first()
        {
            self.events
                .extend(viewer.drain_traces().map(|trace| ServerEvent::Trace { player, trace }));
        }
    }

    /// Moves to another of the schema's levels, keeping every connection. Controllers, player states and
    /// the spawned actors in `keep` stay, and all others end. Pawns stay only if they are in `keep`.
    ///
    /// A kept actor's sub-objects stay too. A client hears of the new map once the reliable calls on the old level's
    /// actors have reached it, and has `InitialConnectTimeout` to finish loading. Meanwhile the kept actors go on
    /// replicating to it, and reliable calls on the new level's actors wait. A further travel takes the place of
    /// one that a client has not finished, so that client never has the level in between, or its calls.
    pub fn travel(&mut self, map: &str, keep: &[ActorId]) -> Result<(), WorldError> {
        self.world.load_map(map, keep)?;
        #[cfg(feature = "tracing")]
        tracing::info!(target: SERVER_LOG, map = crate::log::clean(map), "travelling");
        let first_guid = self.world.level_guids().first;
        for key in
            self.keys_where(|peer| matches!(peer.stage, PeerStage::Welcomed(_) | PeerStage::Joined))
        {
            let peer = &mut self.peers[key];
            peer.watchdog.on_travel(self.now);
            peer.awaited_map = Some(first_guid);
            match self.delivery.viewers.get_mut(ViewerId::new(key)) {
                Some(viewer) => viewer.on_travel(first_guid),
                None => self.announce_map(key),
            }
        }
        Ok(())
    }

    fn announce_map(&mut self, key: usize) {
        let notice = Notice::Map {
            name: self.world.map().into(),
            epoch: self.world.store().epoch(),
            guids: self.world.level_guids().clone(),
            state_channel: self.kinds.state_index().number(),
            schema: self.world.schema().hash(),
            protocol: PROTOCOL_VERSION,
        };
        control::send(&mut self.peers[key].connection, notice);
    }

    fn on_map_loaded(&mut self, key: usize, first_guid: u64) {
        let peer = &mut self.peers[key];
        // The server may have travelled again since.
        if peer.awaited_map.take_if(|it| *it == first_guid).is_some() && peer.has_joined() {
            self.delivery.viewers[ViewerId::new(key)].on_map_loaded();
            let loaded = |&player| ServerEvent::MapLoaded { player, map: self.world.map().into() };
            self.events.extend(peer.players.iter().map(loaded));
            self.may_lack_pawns = true;
        }
    }

    fn peer_of(&self, player: PlayerId) -> Option<&RemotePeer> {
        self.peers.get(self.players.get(&player)?.peer()?)
    }

    fn peer_of_mut(&mut self, player: PlayerId) -> Option<&mut RemotePeer> {
        self.peers.get_mut(self.players.get(&player)?.peer()?).filter(|peer| peer.has_joined())
    }

    fn keys_where(&self, is_wanted: impl Fn(&RemotePeer) -> bool) -> Vec<usize> {
        self.peers.iter().filter(|(_, peer)| is_wanted(peer)).map(|(key, _)| key).collect()
    }
}

impl Deref for Server {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl DerefMut for Server {
    fn deref_mut(&mut self) -> &mut World {
        &mut self.world
    }
}

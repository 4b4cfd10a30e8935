//! A server or a client, on our sockets or on the caller's datagrams.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use bunchwire::host::{ClientHost, ServerHost, Ticker};
use bunchwire::replay::Playback;
use bunchwire::{ActorId, Call, ChannelId, Client, PlayerId, Schema, Server, Transmit, Url};

use crate::bw_status::*;
use crate::error::{Error, Result};
use crate::ids::ActorHints;
use crate::lent::{Lent, LentBytes};
use crate::logins::Logins;
use crate::numbered::Numbered;
use crate::play::Play;
use crate::saving::Saving;
use crate::{bw_actor, bw_datagram, bw_player};

pub enum Side {
    Server(Box<Server>),
    UdpServer(Box<ServerHost>),
    Client(Box<Client>),
    UdpClient(Box<ClientHost>),
    Playback(Box<Playback>),
}

/// A [`Side`], whatever its transport.
pub enum End<'a> {
    Server(&'a mut Server),
    Client(&'a mut Client),
}

pub struct Endpoint {
    pub side: Side,
    /// A second reference, so that descriptions can be held while the world is changed.
    pub schema: Schema,
    now: Duration,
    /// Has a lock of its own, so that a thread can sleep without holding the endpoint's.
    pub ticker: Arc<Mutex<Ticker>>,
    /// From the settings, for the first events.
    pub warnings: VecDeque<String>,
    /// That of the last event, if it was one.
    pub call: Option<Call>,
    pub event_text: Lent,
    pub event_data: LentBytes,
    /// Each kind of description has its own, so that asking about a player's pawn keeps its name.
    pub endpoint_text: Lent,
    pub player_text: Lent,
    pub mark_text: Lent,
    pub class_names: Vec<Lent>,
    pub datagrams: Vec<bw_datagram>,
    pub hints: ActorHints,
    pub play: Play,
    pub saving: Saving,
    pub channels: Numbered<ChannelId>,
    pub logins: Logins,
    /// A server on the caller's transport reads it only for what needs the date.
    pub needs_wall_clock: bool,
    /// A value on its way out.
    pub bytes: Vec<u8>,
}

impl Endpoint {
    pub fn new(side: Side, schema: Schema, tick_rate: u32, warnings: Vec<String>) -> Self {
        Self {
            side,
            class_names: schema.classes().iter().map(|class| Lent::of(&class.name)).collect(),
            schema,
            now: Duration::ZERO,
            ticker: Arc::new(Ticker::new(tick_rate).into()),
            warnings: warnings.into(),
            call: None,
            event_text: Lent::default(),
            event_data: LentBytes::default(),
            play: Play::default(),
            saving: Saving::default(),
            channels: Numbered::default(),
            logins: Logins::default(),
            needs_wall_clock: false,
            endpoint_text: Lent::default(),
            player_text: Lent::default(),
            mark_text: Lent::default(),
            datagrams: Vec::new(),
            hints: ActorHints::default(),
            bytes: Vec::new(),
        }
    }

    fn advance_to(&mut self, microseconds: u64) -> Result<Duration> {
        let (now, before) = (Duration::from_micros(microseconds), self.now.as_micros());
        if now < self.now {
            let problem = format!("the time has gone back from {before} to {microseconds}");
            return Err(BW_ERROR_INVALID.because(problem));
        }
        self.now = now;
        if let (Side::Server(server), true) = (&mut self.side, self.needs_wall_clock) {
            server.set_wall_clock(now, SystemTime::now());
        }
        Ok(now)
    }

    pub fn receive(&mut self, now: u64, from: SocketAddr, datagram: &[u8]) -> Result {
        let now = self.advance_to(now)?;
        match &mut self.side {
            Side::Server(server) => server.receive(now, from, datagram),
            Side::Client(client) => client.receive(now, from, datagram),
            Side::Playback(_) => return Err(only_watches()),
            _ => return Err(has_own_socket()),
        }
        Ok(())
    }

    pub fn begin_frame(&mut self, now: u64) -> Result {
        let now = self.advance_to(now)?;
        match &mut self.side {
            Side::Server(server) => server.dispatch(now),
            Side::UdpServer(host) => host.begin_frame(now),
            Side::Client(client) => client.dispatch(now),
            Side::UdpClient(host) => host.begin_frame(now),
            Side::Playback(playback) => playback.update(now),
        }
        self.save_with(Saving::after_dispatch);
        Ok(())
    }

    pub fn end_frame(&mut self, now: u64) -> Result {
        let now = self.advance_to(now)?;
        self.logins.sweep(&self.side.end());
        self.channels.sweep(&self.side.end());
        self.save_with(Saving::before_flush);
        match &mut self.side {
            Side::Server(server) => server.flush(now),
            Side::UdpServer(host) => host.end_frame(now),
            Side::Client(client) => client.flush(now),
            Side::UdpClient(host) => host.end_frame(now),
            Side::Playback(_) => {}
        }
        self.save_with(Saving::after_flush);
        Ok(())
    }

    fn save_with(&mut self, part: fn(&mut Saving, &mut Server)) {
        if let End::Server(server) = self.side.end() {
            part(&mut self.saving, server);
        }
    }

    /// They point into the core's own buffer, which the next call on this endpoint may reuse.
    pub fn take_datagrams(&mut self) -> Result<&[bw_datagram]> {
        let lend = |Transmit { to, bytes, .. }: Transmit<'_>| bw_datagram {
            to: to.into(),
            data: bytes.as_ptr(),
            size: bytes.len(),
        };
        self.datagrams.clear();
        match &mut self.side {
            Side::Server(server) => self.datagrams.extend(server.transmits().map(lend)),
            Side::Client(client) => self.datagrams.extend(client.transmits().map(lend)),
            Side::Playback(_) => return Err(only_watches()),
            _ => return Err(has_own_socket()),
        }
        Ok(&self.datagrams)
    }

    pub fn open(&mut self, url: &Url) -> Result {
        match &mut self.side {
            Side::UdpClient(host) => Ok(host.open(url)?),
            side => Ok(side.client()?.open(url)?),
        }
    }
}

impl Side {
    #[inline]
    pub fn end(&mut self) -> End<'_> {
        match self {
            Self::Server(server) => End::Server(server),
            Self::UdpServer(host) => End::Server(host),
            Self::Client(client) => End::Client(client),
            Self::UdpClient(host) => End::Client(host),
            Self::Playback(playback) => End::Client(playback),
        }
    }

    pub fn server(&mut self) -> Result<&mut Server> {
        match self.end() {
            End::Server(server) => Ok(server),
            End::Client(_) => Err(BW_ERROR_UNSUPPORTED.because("only a server can do that")),
        }
    }

    /// One with a connection of the game's own.
    pub fn client(&mut self) -> Result<&mut Client> {
        if let Self::Playback(_) = self {
            return Err(only_watches());
        }
        match self.end() {
            End::Client(client) => Ok(client),
            End::Server(_) => Err(BW_ERROR_UNSUPPORTED.because("only a client can do that")),
        }
    }
}

impl End<'_> {
    /// An actor and the index of its class.
    #[inline]
    pub fn locate(&self, actor: bw_actor) -> Option<(ActorId, usize)> {
        let actor = ActorId::from_guid(actor)?;
        match self {
            Self::Server(server) => server.locate(actor),
            Self::Client(client) => client.locate(actor),
        }
    }
}

pub fn player_id(server: &Server, player: bw_player) -> Result<PlayerId> {
    let missing = || BW_ERROR_NO_PLAYER.because(format_args!("there is no player {player}"));
    server.player_numbered(player).ok_or_else(missing)
}

fn only_watches() -> Error {
    BW_ERROR_UNSUPPORTED.because("a playback has no connection")
}

fn has_own_socket() -> Error {
    BW_ERROR_UNSUPPORTED.because("this endpoint has its own socket: see BW_TRANSPORT_CALLER")
}

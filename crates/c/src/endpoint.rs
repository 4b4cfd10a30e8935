//! A server or a client, on our sockets or on the caller's datagrams.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bunchwire::config::Config;
use bunchwire::host::{ClientHost, KeyStore, ServerHost, Ticker, system_seed};
use bunchwire::{ActorId, Call, Client, PlayerId, Schema, SecretKey, Server, Setup, Transmit, Url};

use crate::bw_status::*;
use crate::error::{Error, Result};
use crate::ids::Hints;
use crate::lent::Lent;
use crate::{bw_actor, bw_datagram, bw_player};

/// What `bw_options` says, once its pointers have been followed.
pub struct Options<'a> {
    pub ini_files: Vec<&'a str>,
    pub settings: Vec<&'a str>,
    pub transport: Transport<'a>,
}

pub enum Transport<'a> {
    Udp { listen: Option<&'a str>, state_dir: Option<&'a str> },
    Caller { key: Option<[u8; 32]>, seed: Option<[u8; 32]> },
}

pub enum Side {
    Server(Box<Server>),
    UdpServer(Box<ServerHost>),
    Client(Box<Client>),
    UdpClient(Box<ClientHost>),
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
    pub info_text: Lent,
    pub datagrams: Vec<bw_datagram>,
    pub hints: Hints,
    /// Values on their way, kept so that no read or write allocates.
    pub words: Vec<u64>,
    pub bytes: Vec<u8>,
    pub floats: Vec<f32>,
}

impl Endpoint {
    pub fn server(schema: Schema, options: Options<'_>) -> Result<Self> {
        let (setup, warnings) = options.setup(schema)?;
        let side = match options.transport {
            Transport::Udp { listen, state_dir } => {
                let keys = key_store(state_dir)?;
                Side::UdpServer(Box::new(match listen {
                    Some(listen) => ServerHost::bind(&setup, listen_addr(listen)?, keys)?,
                    None => ServerHost::listen(&setup, keys)?,
                }))
            }
            Transport::Caller { key, seed } => {
                Side::Server(Box::new(Server::new(&setup, secret(key), or_random(seed))?))
            }
        };
        Ok(Self::new(side, setup.schema, setup.settings.net_server_max_tick_rate, warnings))
    }

    pub fn client(schema: Schema, options: Options<'_>) -> Result<Self> {
        let (setup, warnings) = options.setup(schema)?;
        let side = match options.transport {
            Transport::Udp { listen: Some(_), .. } => {
                return Err(BW_ERROR_INVALID.because("`listen` is for a server"));
            }
            Transport::Udp { state_dir, .. } => {
                Side::UdpClient(Box::new(ClientHost::new(&setup, key_store(state_dir)?)?))
            }
            Transport::Caller { key, seed } => {
                Side::Client(Box::new(Client::new(&setup, secret(key), or_random(seed))?))
            }
        };
        Ok(Self::new(side, setup.schema, setup.settings.max_net_tick_rate, warnings))
    }

    fn new(side: Side, schema: Schema, tick_rate: u32, warnings: Vec<String>) -> Self {
        Self {
            side,
            schema,
            now: Duration::ZERO,
            ticker: Arc::new(Ticker::new(tick_rate).into()),
            warnings: warnings.into(),
            call: None,
            event_text: Lent::default(),
            info_text: Lent::default(),
            datagrams: Vec::new(),
            hints: Hints::default(),
            floats: Vec::new(),
            words: Vec::new(),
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
        Ok(now)
    }

    pub fn receive(&mut self, now: u64, from: SocketAddr, datagram: &[u8]) -> Result {
        let now = self.advance_to(now)?;
        match &mut self.side {
            Side::Server(server) => server.receive(now, from, datagram),
            Side::Client(client) => client.receive(now, from, datagram),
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
        }
        Ok(())
    }

    pub fn end_frame(&mut self, now: u64) -> Result {
        let now = self.advance_to(now)?;
        match &mut self.side {
            Side::Server(server) => server.flush(now),
            Side::UdpServer(host) => host.end_frame(now),
            Side::Client(client) => client.flush(now),
            Side::UdpClient(host) => host.end_frame(now),
        }
        Ok(())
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

    pub fn reconnect(&mut self) -> Result {
        match &mut self.side {
            Side::UdpClient(host) => Ok(host.reconnect()?),
            side => Ok(side.client()?.reconnect()?),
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
        }
    }

    pub fn server(&mut self) -> Result<&mut Server> {
        match self.end() {
            End::Server(server) => Ok(server),
            End::Client(_) => Err(BW_ERROR_UNSUPPORTED.because("only a server can do that")),
        }
    }

    pub fn client(&mut self) -> Result<&mut Client> {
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

    #[inline]
    pub fn words(&self, actor: ActorId, property: usize, out: &mut Vec<u64>) {
        match self {
            Self::Server(server) => server.words(actor, property, out),
            Self::Client(client) => client.words(actor, property, out),
        }
    }
}

pub fn player_id(server: &Server, player: bw_player) -> Result<PlayerId> {
    let missing = || BW_ERROR_NO_PLAYER.because(format_args!("there is no player {player}"));
    server.player_numbered(player).ok_or_else(missing)
}

impl Options<'_> {
    fn setup(&self, schema: Schema) -> Result<(Setup, Vec<String>)> {
        let (mut config, mut setup) = (Config::default(), Setup::new(schema));
        self.ini_files.iter().try_for_each(|path| config.read_file(Path::new(path)))?;
        self.settings.iter().try_for_each(|assignment| config.set(assignment))?;
        setup.settings = config.settings()?;
        Ok((setup, config.warnings()))
    }
}

fn key_store(state_dir: Option<&str>) -> Result<Option<KeyStore>> {
    let open = |dir: &str| KeyStore::open((!dir.is_empty()).then(|| Path::new(dir)));
    Ok(state_dir.map(open).transpose()?)
}

fn listen_addr(text: &str) -> Result<SocketAddr> {
    text.parse().map_err(|_| {
        let fix = "write an IP address and a port, as in 0.0.0.0:7777 or [::1]:0";
        BW_ERROR_INVALID.because(format_args!("cannot listen at {text:?}: {fix}"))
    })
}

fn or_random(bytes: Option<[u8; 32]>) -> [u8; 32] {
    bytes.unwrap_or_else(system_seed)
}

fn secret(key: Option<[u8; 32]>) -> SecretKey {
    SecretKey::from_bytes(or_random(key))
}

fn has_own_socket() -> Error {
    BW_ERROR_UNSUPPORTED.because("this endpoint has its own socket: see BW_TRANSPORT_CALLER")
}

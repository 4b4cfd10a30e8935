//! A client on UDP sockets, with its keys.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::net::{SocketAddr, ToSocketAddrs};
use std::ops::{Deref, DerefMut};
use std::time::Duration;

use super::{Clock, HostError, KeyStore, Socket, Ticker, system_seed};
use crate::{Client, ClientEvent, Envelope, SecretKey, Setup, Url};

/// A [`Client`], which it dereferences to, with sockets, a clock and the players' keys.
///
/// Either call [`tick`](Self::tick) in a loop, or call [`begin_frame`](Self::begin_frame) and
/// [`end_frame`](Self::end_frame) from a loop that has its own clock.
///
/// ```no_run
/// # use bunchwire::host::{ClientHost, KeyStore};
/// # use bunchwire::{ClientEvent, Setup};
/// # fn play(setup: &Setup) -> Result<(), Box<dyn std::error::Error>> {
/// let mut client = ClientHost::new(setup, Some(KeyStore::open(None)?))?;
/// client.open(&"127.0.0.1:7777?PlayerName=Ann".parse()?)?;
/// while client.tick() {
///     while let Some(event) = client.poll_event() {
///         if let ClientEvent::Closed(_) = event {
///             client.quit();
///         }
///     }
/// }
/// # Ok(()) }
/// ```
pub struct ClientHost {
    client: Client,
    sockets: Sockets,
    keys: Option<KeyStore>,
    /// The players' keys when there is no store.
    passing_keys: HashMap<String, SecretKey>,
    last_url: Option<Url>,
    /// The `host:port` to pin a key for, once the handshake shows it.
    unpinned: Option<String>,
    warning: Option<String>,
    clock: Clock,
    ticker: Ticker,
    life: Life,
}

/// A socket stays open after a travel, since the goodbye must come from the address that the server knows.
#[derive(Default)]
struct Sockets(Vec<(Reach, Socket)>);

/// The servers that one socket serves.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Reach {
    is_ipv4: bool,
    is_loopback: bool,
}

impl Sockets {
    fn reaching(&mut self, server: SocketAddr) -> io::Result<&mut Socket> {
        let reach = Reach { is_ipv4: server.is_ipv4(), is_loopback: server.ip().is_loopback() };
        let at = self.0.iter().position(|(known, _)| *known == reach).unwrap_or(self.0.len());
        if at == self.0.len() {
            self.0.push((reach, Socket::for_peer(server)?));
        }
        Ok(&mut self.0[at].1)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Life {
    Running,
    Quitting,
    /// The game has been given the frame in which the goodbye completed.
    Done,
}

impl ClientHost {
    /// A client that has yet to open a URL. Without `keys`, its players' identities last as long as
    /// it does and it pins nothing. A plain client never touches them.
    pub fn new(setup: &Setup, keys: Option<KeyStore>) -> Result<Self, HostError> {
        Ok(Self {
            client: Client::new(setup, SecretKey::from_bytes(system_seed()), system_seed())?,
            sockets: Sockets::default(),
            keys: keys.filter(|_| setup.settings.envelope == Envelope::Sealed),
            passing_keys: HashMap::new(),
            last_url: None,
            unpinned: None,
            warning: None,
            clock: Clock::new(),
            ticker: Ticker::new(setup.settings.max_net_tick_rate),
            life: Life::Running,
        })
    }

    /// Travels to a server, with the key kept for the URL's player name. It blocks to look up a host name.
    ///
    /// The server's key is pinned on first use, and required from then on. A `?ServerKey=` in the
    /// URL is required instead, and is not pinned.
    pub fn open(&mut self, url: &Url) -> Result<(), HostError> {
        let Some(host) = url.host() else { return Ok(self.client.open(url)?) };
        let port = url.port().unwrap_or(self.client.settings().port);
        let mut addr = url.socket_addr(port).map_or_else(|| resolve(host, port), Ok)?;
        addr.set_ip(addr.ip().to_canonical());
        self.client.port().tap.local = self.sockets.reaching(addr)?.local_addr();
        let key = self.player_key(url.player_name().unwrap_or("Player"))?;
        self.client.set_key(key);
        self.open_pinned(addr, url, format!("{host}:{port}"))?;
        self.last_url = Some(url.clone());
        Ok(())
    }

    fn player_key(&mut self, name: &str) -> Result<SecretKey, HostError> {
        let fresh = || SecretKey::from_bytes(system_seed());
        Ok(match &self.keys {
            Some(keys) => keys.player_secret(name)?,
            None => self.passing_keys.entry(name.into()).or_insert_with(fresh).clone(),
        })
    }

    fn open_pinned(
        &mut self,
        addr: SocketAddr,
        url: &Url,
        server: String,
    ) -> Result<(), HostError> {
        let keys = self.keys.as_ref().filter(|_| url.option("ServerKey").is_none());
        let pin = keys.map(|keys| keys.pinned(&server)).transpose()?.flatten();
        let Some((keys, pin)) = keys.zip(pin) else {
            self.client.open_at(addr, url)?;
            self.unpinned = keys.map(|_| server);
            return Ok(());
        };
        let mut url = url.clone();
        url.set_option("ServerKey", &pin.to_string())?;
        self.client.open_at(addr, &url)?;
        let file = keys.pin_path(&server);
        let advice = format!("if you trust the new key, delete {} and try again", file.display());
        self.client.set_key_advice(advice);
        self.unpinned = None;
        Ok(())
    }

    /// Opens the last URL again, with the pin as it now is on disk.
    pub fn reconnect(&mut self) -> Result<(), HostError> {
        match self.last_url.clone().filter(|_| self.keys.is_some()) {
            Some(url) => self.open(&url),
            None => Ok(self.client.reconnect()?),
        }
    }

    /// Disconnects, and has [`tick`](Self::tick) return false once the goodbye is done.
    pub fn quit(&mut self) {
        if self.life == Life::Running {
            self.client.disconnect();
            self.life = Life::Quitting;
        }
    }

    /// The client's next event, or a warning that a key could not be pinned.
    pub fn poll_event(&mut self) -> Option<ClientEvent> {
        self.client.poll_event().or_else(|| self.warning.take().map(ClientEvent::Warning))
    }

    /// Sends the last frame, waits for the next tick of `MaxNetTickRate`, and receives.
    pub fn tick(&mut self) -> bool {
        self.end_frame(self.clock.now());
        if self.life == Life::Done {
            return false;
        }
        self.ticker.wait();
        self.begin_frame(self.clock.now());
        if self.life == Life::Quitting && self.client.is_settled() {
            self.life = Life::Done;
        }
        true
    }

    /// The first half of a frame: reads all that is waiting, and only then dispatches.
    pub fn begin_frame(&mut self, now: Duration) {
        for (_, socket) in &mut self.sockets.0 {
            socket.receive(|from, datagram| self.client.receive(now, from, datagram));
            socket.unreachable().for_each(|addr| self.client.port_unreachable(addr));
        }
        self.client.dispatch(now);
        self.pin_on_first_use();
    }

    /// A `Connected` event may be of a server that was just left. After a dispatch, the connection cannot be.
    fn pin_on_first_use(&mut self) {
        let (Some(keys), Some(server)) = (&self.keys, &self.unpinned) else { return };
        if let Some(key) = self.client.connection().and_then(|connection| connection.peer_key) {
            let failure = keys.pin(server, key).err();
            self.warning = failure.map(|error| format!("the server's key is not pinned: {error}"));
            self.unpinned = None;
        }
    }

    /// The second half of a frame: flushes and sends.
    pub fn end_frame(&mut self, now: Duration) {
        self.client.flush(now);
        let mut datagrams = self.client.transmits().map(|it| (it.to, it.bytes)).peekable();
        while let Some(&(server, _)) = datagrams.peek() {
            let run = std::iter::from_fn(|| datagrams.next_if(|&(to, _)| to == server));
            match self.sockets.reaching(server) {
                Ok(socket) => socket.send(run),
                Err(_) => run.for_each(drop),
            }
        }
    }
}

/// Prefers IPv4, which a server on either kind of wildcard address serves.
fn resolve(host: &str, port: u16) -> Result<SocketAddr, HostError> {
    (host, port)
        .to_socket_addrs()
        .and_then(|found| found.min_by_key(SocketAddr::is_ipv6).ok_or(ErrorKind::NotFound.into()))
        .map_err(|cause| HostError::Resolve { host: host.into(), cause })
}

impl Deref for ClientHost {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl DerefMut for ClientHost {
    fn deref_mut(&mut self) -> &mut Client {
        &mut self.client
    }
}

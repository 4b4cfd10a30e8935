//! A client on UDP sockets, with its keys.

use std::io;
use std::net::SocketAddr;
use std::ops::{Deref, DerefMut};
use std::time::Duration;

use super::keyring::Keyring;
use super::lookup::{Lookup, canonical};
use super::{Clock, HostError, KeyStore, Socket, Ticker, system_seed};
use crate::session::Clearance;
use crate::{Client, ClientEvent, EndReason, Envelope, SecretKey, Setup, Url};

/// A [`Client`], which it dereferences to, with sockets, a clock and the players' keys.
///
/// However the client is told to open or reconnect, it comes with the key kept for the URL's player name.
/// The server's key is pinned on first use, and required from then on. A `?ServerKey=` in the URL is
/// required instead, and is not pinned.
///
/// Either call [`tick`](Self::tick) in a loop, or call [`begin_frame`](Self::begin_frame) and
/// [`end_frame`](Self::end_frame) from a loop that has its own clock.
///
/// ```no_run
/// # use bunchwire::host::{ClientHost, KeyStore};
/// # use bunchwire::{ClientEvent, ClientState, Setup};
/// # fn play(setup: &Setup) -> Result<(), Box<dyn std::error::Error>> {
/// let mut client = ClientHost::new(setup, Some(KeyStore::open(None)?))?;
/// client.open(&"127.0.0.1:7777?PlayerName=Ann".parse()?)?;
/// while client.tick() {
///     while let Some(event) = client.poll_event() {
///         if let ClientEvent::Closed(ending) = event {
///             println!("{ending}");
///         }
///     }
///     if client.state() == ClientState::Idle {
///         client.quit();
///     }
/// }
/// # Ok(()) }
/// ```
pub struct ClientHost {
    client: Client,
    sockets: UdpSockets,
    keyring: Keyring,
    lookup: Lookup,
    /// The `host:port` to pin a key for, once the handshake shows it.
    unpinned: Option<String>,
    clock: Clock,
    ticker: Ticker,
    state: RunState,
}

/// A socket stays open after a travel, since the goodbye must come from the address that the server knows.
#[derive(Default)]
struct UdpSockets(Vec<(Reach, Socket)>);

/// The servers that one socket serves.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Reach {
    is_ipv4: bool,
    is_loopback: bool,
}

impl UdpSockets {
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
enum RunState {
    Running,
    Quitting,
    /// The game has been given the frame in which the goodbye completed.
    Done,
}

impl ClientHost {
    /// A client that has yet to open a URL. Without `keys`, its players' identities last as long as
    /// it does and it pins nothing. A plain client never touches them.
    pub fn new(setup: &Setup, keys: Option<KeyStore>) -> Result<Self, HostError> {
        let mut client = Client::new(setup, SecretKey::from_bytes(system_seed()), system_seed())?;
        client.set_hosted();
        Ok(Self {
            client,
            sockets: UdpSockets::default(),
            keyring: Keyring::new(keys.filter(|_| setup.settings.envelope == Envelope::Sealed)),
            lookup: Lookup::default(),
            unpinned: None,
            clock: Clock::new(),
            ticker: Ticker::new(setup.settings.max_net_tick_rate),
            state: RunState::Running,
        })
    }

    /// Travels to a server, as [`Client::open`] does, but fails at once if a key or a socket cannot be had.
    ///
    /// A name is looked up in the background, and each of its addresses is tried. If it has none, the
    /// attempt ends as [`Unreachable`](EndReason::Unreachable).
    ///
    /// The addresses are dialled 250 ms apart, IPv4 and IPv6 in turn, until one answers.
    pub fn open(&mut self, url: &Url) -> Result<(), HostError> {
        if let Some(host) = url.host() {
            let port = url.port().unwrap_or(self.client.settings().port);
            url.socket_addr(port).map(|addr| self.sockets.reaching(canonical(addr))).transpose()?;
            self.keyring.pin_of(url, format!("{host}:{port}"))?;
            self.keyring.player_key(url)?;
        }
        Ok(self.client.open(url)?)
    }

    /// Opens the last URL again, with the pin as it now is on disk.
    pub fn reconnect(&mut self) -> Result<(), HostError> {
        Ok(self.client.reconnect()?)
    }

    /// Disconnects, and has [`tick`](Self::tick) return false once the goodbye is done.
    pub fn quit(&mut self) {
        if self.state == RunState::Running {
            self.client.disconnect();
            self.state = RunState::Quitting;
        }
    }

    /// Sends the last frame, waits for the next tick of `MaxNetTickRate`, and receives.
    pub fn tick(&mut self) -> bool {
        self.end_frame(self.clock.now());
        if self.state == RunState::Done {
            return false;
        }
        self.ticker.wait();
        self.begin_frame(self.clock.now());
        if self.state == RunState::Quitting && self.client.is_settled() {
            self.state = RunState::Done;
        }
        true
    }

    /// The first half of a frame: reads all that is waiting, and only then dispatches.
    pub fn begin_frame(&mut self, now: Duration) {
        self.client.set_hosted();
        for (_, socket) in &mut self.sockets.0 {
            socket.receive(|from, datagram| self.client.receive(now, from, datagram));
            socket.unreachable().for_each(|addr| self.client.port_unreachable(addr));
        }
        self.client.dispatch(now);
        self.pin_on_first_use();
        self.clear_destination();
    }

    fn clear_destination(&mut self) {
        let Some((url, given)) = self.client.uncleared() else { return self.lookup.abandon() };
        let (url, port) = (url.clone(), self.client.settings().port);
        let addrs = match given {
            Some(addr) => Some(Ok(vec![canonical(addr)])),
            None => self.lookup.poll(&url, port),
        };
        let Some(addrs) = addrs else { return };
        let clearance = addrs.and_then(|addrs| self.clearance(&url, addrs)).map_err(|error| {
            let is_key = matches!(error, HostError::Key(_));
            (if is_key { EndReason::Refused } else { EndReason::Unreachable }, error.to_string())
        });
        self.client.clear(clearance);
    }

    fn clearance(&mut self, url: &Url, mut addrs: Vec<SocketAddr>) -> Result<Clearance, HostError> {
        // A system may lack one of the families.
        while addrs.len() > 1 && self.sockets.reaching(addrs[0]).is_err() {
            addrs.remove(0);
        }
        let tap = &mut self.client.port().tap;
        tap.local = self.sockets.reaching(addrs[0])?.local_addr();
        let other =
            addrs.iter().find(|it| it.is_ipv4() != addrs[0].is_ipv4() && tap.recorder.is_some());
        tap.other_local = other.and_then(|&it| Some(self.sockets.reaching(it).ok()?.local_addr()));
        let host = url.host().map_or_else(|| addrs[0].ip().to_string(), String::from);
        let pin = self
            .keyring
            .pin_of(url, format!("{host}:{}", url.port().unwrap_or(addrs[0].port())))?;
        let key = self.keyring.player_key(url)?;
        self.unpinned = pin.as_ref().filter(|pin| pin.key.is_none()).map(|pin| pin.server.clone());
        Ok(Clearance { addrs, key, pin: pin.map(|pin| (pin.key, pin.advice)) })
    }

    /// A `Connected` event may be of a server that was just left. After a dispatch, the connection cannot be.
    fn pin_on_first_use(&mut self) {
        if self.unpinned.is_some()
            && let Some(key) = self.client.connection().and_then(|connection| connection.peer_key)
            && let Some(server) = self.unpinned.take()
            && let Err(error) = self.keyring.pin(server, key)
        {
            self.client
                .emit(ClientEvent::Warning(format!("the server's key is not pinned: {error}")));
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

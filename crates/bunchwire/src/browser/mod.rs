//! A client in a web page: WebAssembly, a WebSocket, and an identity that the browser keeps.
//!
//! Build for `wasm32-unknown-unknown`, with the feature `browser` and without the default ones.
//!
//! ```no_run
//! # use bunchwire::{Setup, browser::BrowserHost};
//! # fn play(setup: &Setup) -> Result<(), Box<dyn std::error::Error>> {
//! let url = "?PlayerName=Ann".parse()?;
//! let mut client = BrowserHost::open(setup, "wss://game.example/socket", &url)?;
//!
//! // In each of the page's frames:
//! let now = client.now();
//! client.begin_frame(now);
//! while let Some(event) = client.poll_event() { /* the game */ }
//! client.end_frame(now);
//! # Ok(()) }
//! ```

mod identity;
mod socket;

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::ops::{Deref, DerefMut};
use std::time::Duration;

use ring::rand::{SystemRandom, generate};
use web_sys::wasm_bindgen::{JsCast, JsValue};
use web_sys::{Performance, js_sys};

use self::socket::PageSocket;
use crate::session::Clearance;
use crate::{
    Client, ClientError, ClientEvent, EndReason, Envelope, SecretKey, Setup, SetupError, Url,
};

/// What the client calls its one server, whose real address a page cannot learn.
const SERVER: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::UNSPECIFIED), 0);

/// The least time between two attempts to open a socket.
const REOPEN_INTERVAL: Duration = Duration::from_millis(100);

/// Why a page cannot start its client. Each message names the cause and the fix.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BrowserError {
    /// The settings do not fit the game.
    #[error(transparent)]
    Setup(#[from] SetupError),
    /// The client refuses the URL.
    #[error(transparent)]
    Client(#[from] ClientError),
    /// The code does not run in a page's own thread.
    #[error("there is no window: start the client in the page, and not in a worker")]
    NoWindow,
    /// The browser refuses the WebSocket's address, for this reason.
    #[error("cannot open the WebSocket: {0}")]
    Socket(String),
    /// This item of local storage holds no key. It is left as it is.
    #[error("the identity {0:?} in local storage is damaged: remove it to start as a new player")]
    DamagedIdentity(String),
    /// This item of local storage has a format from the future. It is left as it is.
    #[error("the identity {0:?} in local storage has a newer format: load a newer page")]
    NewerIdentity(String),
}

/// A [`Client`], which it dereferences to, with a WebSocket to one server.
///
/// If the socket closes, the connection moves to a new one. If the server does not answer there within
/// about a second, it ends as `unreachable`.
pub struct BrowserHost {
    client: Client,
    address: String,
    socket: Option<PageSocket>,
    next_opening: Duration,
    /// Each name's key, which lasts this long even where the browser keeps nothing.
    keys: HashMap<String, SecretKey>,
    is_guest: bool,
    clock: Performance,
}

impl BrowserHost {
    /// Joins the server at the WebSocket `address`, with the options in `url`.
    ///
    /// Local storage keeps a key for each player name, so that a reloaded page resumes. Where the
    /// browser denies that, the key lasts as long as the page, and a warning says so.
    pub fn open(setup: &Setup, address: &str, url: &Url) -> Result<Self, BrowserError> {
        Self::start(setup, address, url, false)
    }

    /// Like [`Self::open`], with a new key that is not stored. That suits a spectator, of whom a server
    /// keeps nothing: two tabs with one name do not replace each other.
    pub fn open_as_guest(setup: &Setup, address: &str, url: &Url) -> Result<Self, BrowserError> {
        Self::start(setup, address, url, true)
    }

    fn start(
        setup: &Setup,
        address: &str,
        url: &Url,
        is_guest: bool,
    ) -> Result<Self, BrowserError> {
        let window = web_sys::window().ok_or(BrowserError::NoWindow)?;
        let clock = window.performance().ok_or(BrowserError::NoWindow)?;
        let client = Client::new(setup, SecretKey::from_bytes(random_bytes()), random_bytes())?;
        let mut host = Self {
            client,
            address: address.into(),
            socket: None,
            next_opening: Duration::ZERO,
            keys: HashMap::new(),
            is_guest,
            clock,
        };
        host.client.set_hosted();
        host.key_for(url)?;
        host.client.open_at(SERVER, url)?;
        host.socket =
            Some(PageSocket::open(address).map_err(|error| BrowserError::Socket(text(&error)))?);
        Ok(host)
    }

    fn key_for(&mut self, url: &Url) -> Result<SecretKey, BrowserError> {
        let name = url.player_name().unwrap_or("Player");
        if let Some(key) = self.keys.get(name) {
            return Ok(key.clone());
        }
        let (secret, warning) = match self.client.settings().envelope {
            Envelope::Sealed if !self.is_guest => {
                identity::of(name, &web_sys::window().ok_or(BrowserError::NoWindow)?)?
            }
            Envelope::Sealed | Envelope::Plain => (random_bytes(), None),
        };
        warning.into_iter().for_each(|text| self.client.emit(ClientEvent::Warning(text)));
        Ok(self.keys.entry(name.into()).or_insert(SecretKey::from_bytes(secret)).clone())
    }

    /// The time since the page began to load.
    pub fn now(&self) -> Duration {
        Duration::from_secs_f64(self.clock.now() / 1000.0)
    }

    /// The first half of a frame: reads all that is waiting, and only then dispatches.
    pub fn begin_frame(&mut self, now: Duration) {
        self.client.set_hosted();
        for datagram in self.socket.iter().flat_map(PageSocket::take_arrived) {
            self.client.receive(now, SERVER, &datagram);
        }
        if self.socket.take_if(|socket| socket.is_closed()).is_some() {
            self.client.port_unreachable(SERVER);
        }
        self.client.dispatch(now);
        if let Some(url) = self.client.uncleared().map(|(url, _)| url.clone()) {
            let key = self.key_for(&url).map_err(|error| (EndReason::Refused, error.to_string()));
            self.client.clear(key.map(|key| Clearance { addrs: vec![SERVER], key, pin: None }));
        }
    }

    /// The second half of a frame: flushes and sends.
    pub fn end_frame(&mut self, now: Duration) {
        self.client.flush(now);
        for transmit in self.client.transmits() {
            if self.socket.is_none() && now >= self.next_opening {
                self.next_opening = now + REOPEN_INTERVAL;
                self.socket = PageSocket::open(&self.address).ok();
            }
            self.socket.iter().for_each(|socket| socket.send(transmit.bytes));
        }
    }
}

fn random_bytes() -> [u8; 32] {
    generate(&SystemRandom::new()).expect("every browser has getRandomValues").expose()
}

/// What the browser says of an exception.
fn text(exception: &JsValue) -> String {
    exception.unchecked_ref::<js_sys::Object>().to_string().into()
}

impl Deref for BrowserHost {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl DerefMut for BrowserHost {
    fn deref_mut(&mut self) -> &mut Client {
        &mut self.client
    }
}

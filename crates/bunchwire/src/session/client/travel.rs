//! Opening, leaving and returning to servers.

use std::net::SocketAddr;
use std::time::Duration;

use rand::{RngExt, SeedableRng};

use super::{Client, ClientError, ClientEvent, Link};
use crate::config::Envelope;
use crate::link::{Dialer, PublicKey, Random, SecretKey};
use crate::session::{EndReason, Ending, LoginState, Url, control};

const FIRST_RETRY_DELAY: Duration = Duration::from_millis(250);
const LONGEST_RETRY_DELAY: Duration = Duration::from_secs(8);
/// Old connections that still say goodbye. Opening in a loop pushes out the oldest.
const PARTINGS: usize = 4;

/// Either one first leaves the current server.
pub(super) enum Travel {
    Open,
    Closed,
}

pub(super) struct Destination {
    addr: SocketAddr,
    /// The URL as Login carries it.
    pub options: String,
    key: SecretKey,
    /// Given, or else the one that it had last time.
    pub server_key: Option<PublicKey>,
    /// What to tell the player if the server has another.
    pub key_advice: Option<String>,
    /// The child players that have been asked for and have not left. Reconnecting asks again.
    pub children: Vec<Url>,
}

/// The client is getting back a connection that it lost.
pub(super) struct Retry {
    attempts: u32,
    next: Duration,
    give_up: Duration,
}

impl Client {
    /// Travels to a server at the next dispatch, leaving the current one first. `?closed` only leaves.
    ///
    /// The host must be an IP address or `localhost`; see [`Self::open_at`] for names. With
    /// `?ServerKey=`, a server that has another key is refused before it learns who the player is.
    pub fn open(&mut self, url: &Url) -> Result<(), ClientError> {
        match (url.socket_addr(self.settings.port), url.host()) {
            (Some(addr), _) => self.open_at(addr, url),
            (None, None) if url.option("closed").is_some() => {
                self.disconnect();
                Ok(())
            }
            (None, None) => Err(ClientError::BadUrl(
                "the URL names no server; write it as 127.0.0.1:7777?PlayerName=Ann".into(),
            )),
            (None, Some(host)) => Err(ClientError::BadUrl(format!(
                "{host:?} is not an IP address; resolve it and use open_at"
            ))),
        }
    }

    /// Like [`Self::open`], with an address that the caller has resolved.
    pub fn open_at(&mut self, addr: SocketAddr, url: &Url) -> Result<(), ClientError> {
        let server_key = url.option("ServerKey").map(str::parse).transpose();
        let server_key =
            server_key.map_err(|error| ClientError::BadUrl(format!("ServerKey: {error}")))?;
        if server_key.is_some() && self.settings.envelope == Envelope::Plain {
            return Err(ClientError::BadUrl("a plain connection cannot check ServerKey".into()));
        }
        let mut options = url.without_address();
        options.remove_option("ServerKey");
        let key = self.key.clone();
        self.destination = Some(Destination {
            addr,
            options: options.to_string(),
            key,
            server_key,
            key_advice: None,
            children: Vec::new(),
        });
        self.travel = Some(Travel::Open);
        Ok(())
    }

    /// Says where the key of the server just opened was pinned, for the message if it has changed.
    #[cfg(feature = "host")]
    pub(crate) fn set_key_advice(&mut self, advice: String) {
        if let Some(destination) = &mut self.destination {
            destination.key_advice = Some(advice);
        }
    }

    /// Opens the last URL again, and asks again for the child players.
    pub fn reconnect(&mut self) -> Result<(), ClientError> {
        self.destination.as_ref().ok_or(ClientError::NeverOpened)?;
        self.travel = Some(Travel::Open);
        Ok(())
    }

    /// Leaves the server at the next dispatch. Reliable calls made before still arrive. Keep running
    /// frames until [`Self::is_settled`], so that the goodbye survives loss.
    pub fn disconnect(&mut self) {
        self.travel = Some(Travel::Closed);
    }

    pub(super) fn carry_out_travel(&mut self) {
        let travel = self.travel.take();
        if travel.is_some() {
            let ending = Ending::new(EndReason::Disconnect, "");
            // Reconnecting always ends in `Joined` or `Closed`, even between two attempts.
            if self.retry.take().is_some() && matches!(self.link, Link::None) {
                self.emit(ClientEvent::Closed(ending));
            } else {
                self.end(ending);
            }
        }
        let is_retry_due = matches!(self.link, Link::None)
            && self.retry.as_ref().is_some_and(|retry| self.now >= retry.next);
        if let Some(destination) = self
            .destination
            .as_ref()
            .filter(|_| is_retry_due || matches!(travel, Some(Travel::Open)))
        {
            let keys = (self.settings.envelope == Envelope::Sealed)
                .then(|| (destination.key.clone(), destination.server_key));
            let (addr, random) = (destination.addr, Random::from_seed(self.random.random()));
            let dialer = Box::new(Dialer::new(
                addr,
                self.settings.wire_layout.into(),
                self.network_version,
                keys,
                random,
            ));
            self.link = Link::Dialing { dialer, addr, started: self.now };
        }
    }

    /// Lets go of the actors, closes the connection, and tells the game once.
    pub(super) fn end(&mut self, ending: Ending) {
        let had_joined = match std::mem::replace(&mut self.link, Link::None) {
            Link::None => return,
            Link::Dialing { .. } => false,
            Link::Up(mut session) => {
                self.replica.clear();
                control::say_goodbye(self.now, &mut session.connection, &ending);
                let info = crate::session::ConnectionInfo {
                    state: LoginState::CleanedUp,
                    ..session.info()
                };
                session.watchdog.connection_type.cleaned_up(&info, &ending);
                if self.partings.len() == PARTINGS {
                    self.partings.remove(0);
                }
                self.partings.push(session.connection);
                !session.players.is_empty()
            }
        };
        let is_network = matches!(ending.reason, EndReason::Timeout | EndReason::Unreachable);
        let is_attempt = self.retry.is_some();
        if had_joined && self.settings.auto_reconnect && self.travel.is_none() {
            self.retry = Some(Retry {
                attempts: 0,
                next: self.now,
                give_up: self.now.saturating_add(self.settings.reconnect_window),
            });
        }
        self.retry.take_if(|retry| !is_network || (is_attempt && self.now >= retry.give_up));
        if !is_attempt || self.retry.is_none() {
            self.emit(ClientEvent::Closed(ending));
        }
        if let Some(retry) = &mut self.retry {
            // Spread out, so that a whole match's players do not come back in the same instant.
            let longest = FIRST_RETRY_DELAY
                .saturating_mul(1 << retry.attempts.min(16))
                .min(LONGEST_RETRY_DELAY);
            let delay = self.random.random_range(longest / 2..=longest);
            (retry.attempts, retry.next) = (retry.attempts + 1, self.now + delay);
            let attempt = retry.attempts;
            self.emit(ClientEvent::Reconnecting { attempt, delay });
        }
    }
}

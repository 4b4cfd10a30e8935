//! Opening, leaving and returning to servers.

use std::net::SocketAddr;
use std::time::Duration;

use rand::RngExt;

use super::destination::{Destination, unresolved};
use super::{Client, ClientError, ClientEvent, Link};
use crate::channel::Connection;
use crate::limits;
use crate::session::{ConnectionInfo, ConnectionType, EndReason, Ending, LoginState, Url, control};

const FIRST_RETRY_DELAY: Duration = Duration::from_millis(250);
/// Short, so that players are back soon after a server is, however long it was away.
const LONGEST_RETRY_DELAY: Duration = Duration::from_secs(1);
/// Old connections that still say goodbye. Opening in a loop pushes out the oldest.
const PARTINGS: usize = 4;

/// Either one first leaves the current server.
pub(super) enum Travel {
    Open,
    Closed,
}

/// A connection that has let go of its actors. Its ending waits to say whether all its data has arrived.
/// It is the last of the partings.
pub(super) struct Leaving {
    ending: Ending,
    info: ConnectionInfo,
    connection_type: Box<dyn ConnectionType>,
    had_joined: bool,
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
    /// The URL needs an IP address or `localhost`, unless a [`ClientHost`](crate::host) looks up names; see
    /// also [`Self::open_at`]. With `?ServerKey=`, a server that has another key is refused before it
    /// learns who the player is.
    pub fn open(&mut self, url: &Url) -> Result<(), ClientError> {
        match (url.socket_addr(self.settings.port), url.host()) {
            (_, Some(_)) if self.is_hosted => self.travel_to(None, url),
            (Some(addr), _) => self.open_at(addr, url),
            (None, None) if url.option("closed").is_some() => {
                self.disconnect();
                Ok(())
            }
            (None, None) => Err(ClientError::BadUrl(
                "the URL names no server; write it as 127.0.0.1:7777?PlayerName=Ann".into(),
            )),
            (None, Some(host)) => Err(unresolved(host)),
        }
    }

    /// Like [`Self::open`], with an address that the caller has resolved.
    pub fn open_at(&mut self, addr: SocketAddr, url: &Url) -> Result<(), ClientError> {
        self.travel_to(Some(addr), url)
    }

    fn travel_to(&mut self, addr: Option<SocketAddr>, url: &Url) -> Result<(), ClientError> {
        self.destination =
            Some(Destination::new(addr, url, self.key.clone(), self.settings.envelope)?);
        #[cfg(feature = "tracing")]
        self.log.on_open(url);
        self.travel = Some(Travel::Open);
        Ok(())
    }

    /// Opens the last URL again, and asks again for the child players.
    ///
    /// It expects the same server key. With `bAutoReconnect` the wait before an attempt starts at 0.25 s and
    /// doubles up to 1 s, less a random part of up to half. Each attempt dials for 3 s. The attempts end in
    /// `Joined`, or in a second `Closed` after a refusal, a `disconnect` or this client's `ReconnectWindow`.
    pub fn reconnect(&mut self) -> Result<(), ClientError> {
        self.destination.as_mut().ok_or(ClientError::NeverOpened)?.is_cleared = false;
        self.travel = Some(Travel::Open);
        Ok(())
    }

    /// Leaves the server at the next dispatch. If reliable calls are on their way, `Closed` waits until
    /// they have arrived or have stopped arriving. Keep running frames until [`Self::is_settled`], so
    /// that the goodbye survives loss.
    pub fn disconnect(&mut self) {
        self.travel = Some(Travel::Closed);
    }

    pub(super) fn carry_out_travel(&mut self) {
        if self.travel.is_some() {
            let ending = Ending::new(EndReason::Disconnect, "");
            // Reconnecting always ends in `Joined` or `Closed`, even between two attempts.
            if self.retry.take().is_some() && matches!(self.link, Link::None) {
                self.replica.emit(ClientEvent::Closed(ending));
            } else {
                self.end(ending);
            }
        }
        self.finish_leaving();
        // A new connection to the same server would replace one whose calls are still on their way.
        if !matches!(self.link, Link::None) {
            return;
        }
        let opens = matches!(self.travel.take(), Some(Travel::Open));
        let is_retry_due = self.retry.as_ref().is_some_and(|retry| self.now >= retry.next);
        if let Some(destination) = self.destination.as_ref().filter(|_| opens || is_retry_due) {
            let race = (destination.is_cleared || !self.is_hosted)
                .then(|| destination.dial(&self.settings, self.network_version, &mut self.random));
            self.link = Link::Dialing { race, started: self.now };
        }
    }

    /// Lets go of the actors, closes the connection, and tells the game once.
    pub(super) fn end(&mut self, ending: Ending) {
        match std::mem::replace(&mut self.link, Link::None) {
            link @ (Link::None | Link::Leaving(_)) => self.link = link,
            Link::Dialing { .. } => self.report(ending, false),
            Link::Up(mut session) => {
                let ending = session.amend(ending);
                self.replica.clear();
                control::say_goodbye(self.now, &mut session.connection, &ending);
                self.link = Link::Leaving(Box::new(Leaving {
                    ending,
                    info: ConnectionInfo { state: LoginState::CleanedUp, ..session.info() },
                    connection_type: session.watchdog.connection_type,
                    had_joined: !session.players.is_empty(),
                }));
                if self.partings.len() == PARTINGS {
                    self.partings.remove(0);
                }
                self.partings.push(session.connection);
                self.finish_leaving();
            }
        }
    }

    fn finish_leaving(&mut self) {
        if matches!(self.link, Link::Leaving(_))
            && let Some(bytes) = self.partings.last().and_then(Connection::undelivered_bytes)
            && let Link::Leaving(leaving) = std::mem::replace(&mut self.link, Link::None)
        {
            let Leaving { ending, info, mut connection_type, had_joined } = *leaving;
            let ending = ending.without(bytes);
            connection_type.cleaned_up(&info, &ending);
            self.report(ending, had_joined);
        }
    }

    /// Tells the game of an ending, and plans the next attempt if there is to be one.
    fn report(&mut self, ending: Ending, had_joined: bool) {
        let follows = ending.reason == EndReason::Handover && self.follow(&ending.detail);
        let (is_attempt, window) = (self.retry.is_some(), self.settings.reconnect_window);
        let patience = match follows {
            true => (!is_attempt).then_some(window.max(limits::RETURN_WINDOW)),
            false => (had_joined && self.settings.auto_reconnect).then_some(window),
        };
        if let Some(patience) = patience.filter(|_| self.travel.is_none()) {
            let give_up = self.now.saturating_add(patience);
            self.retry = Some(Retry { attempts: 0, next: self.now, give_up });
        }
        let may_mend = follows || ending.reason.is_network();
        self.retry.take_if(|retry| !may_mend || (is_attempt && self.now >= retry.give_up));
        if !is_attempt || self.retry.is_none() {
            self.replica.emit(ClientEvent::Closed(ending));
        }
        if let Some(retry) = &mut self.retry {
            // Spread out, so that a whole match's players do not come back in the same instant.
            let longest = FIRST_RETRY_DELAY
                .saturating_mul(1 << retry.attempts.min(16))
                .min(LONGEST_RETRY_DELAY);
            let delay = self.random.random_range(longest / 2..=longest);
            (retry.attempts, retry.next) = (retry.attempts + 1, self.now + delay);
            let attempt = retry.attempts;
            self.replica.emit(ClientEvent::Reconnecting { attempt, delay });
        }
    }

    /// Takes a handover's destination, unless the game has chosen another, and says whether it has.
    fn follow(&mut self, to: &str) -> bool {
        let Some(destination) = self.destination.as_mut().filter(|_| self.travel.is_none()) else {
            return false;
        };
        let outcome = destination.follow(to, &self.settings, self.is_hosted);
        let warning = |error| ClientEvent::Warning(format!("cannot follow the handover: {error}"));
        outcome.map_err(|error| self.replica.emit(warning(error))).is_ok()
    }
}

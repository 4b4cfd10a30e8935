//! A server's log. Most of it is its events, as they are raised.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use tracing::{Level, Span};

use super::{Server, ServerEvent};
use crate::log::{Kind, Options, REPORT_GAP, Throttle, clean, event_if};
use crate::session::{Counters, EndReason, Ending, Url};
use crate::world::PlayerId;

pub(crate) const TARGET: &str = "bunchwire::server";

/// How long a connection is full before that is worth a line. A join fills it for a moment.
const LONG_WAIT_MS: f64 = 5000.0;

/// What the log knows of a connection.
struct Entry {
    span: Span,
    addr: SocketAddr,
    options: Options,
    /// Of its newest player, if a ticket or the login hook has named one.
    account: Option<String>,
    /// Why it has no player has been told.
    is_explained: bool,
    is_full: bool,
}

pub(super) struct Log {
    now: Duration,
    /// By the peer's key.
    entries: BTreeMap<usize, Entry>,
    seats: BTreeMap<PlayerId, usize>,
    /// By [`Kind`].
    throttles: [Throttle; 4],
    next_report: Duration,
    /// The counters, and the handshakes put off, at the last report.
    reported: (Counters, u64),
}

impl Default for Log {
    fn default() -> Self {
        Self {
            now: Duration::ZERO,
            entries: BTreeMap::new(),
            seats: BTreeMap::new(),
            throttles: [Kind::Strangers, Kind::Players, Kind::Details, Kind::Warnings]
                .map(Throttle::new),
            next_report: Duration::ZERO,
            reported: Default::default(),
        }
    }
}

/// A line in the span of the connection with this key, which counts against its host.
macro_rules! about {
    ($log:ident, $key:expr, $kind:ident, $level:ident, $($fields:tt)+) => {{
        let entry = Option::<usize>::from($key).and_then(|key| $log.entries.get(&key));
        event_if!(
            $log.throttles[Kind::$kind as usize].admits($log.now, entry.map(|it| it.addr.ip())),
            $level, TARGET, entry.and_then(|it| it.span.id()), $($fields)+
        )
    }};
}

impl Log {
    #[inline]
    pub fn set_now(&mut self, now: Duration) {
        self.now = now;
    }

    pub fn on_opened(&mut self, key: usize, id: u64, addr: SocketAddr) {
        // At the highest level of any line in it, so that none is without its address.
        let span = tracing::warn_span!(target: TARGET, parent: None, "connection", id, %addr);
        let options = Options::default();
        self.entries.insert(
            key,
            Entry { span, addr, options, account: None, is_explained: false, is_full: false },
        );
        about!(self, key, Details, DEBUG, "connected");
    }

    pub fn on_forgotten(&mut self, key: usize) {
        self.entries.remove(&key);
    }

    pub fn span(&self, key: usize) -> Span {
        self.entries.get(&key).map_or_else(Span::none, |it| it.span.clone())
    }

    pub fn on_moved(&mut self, key: usize, to: SocketAddr) {
        about!(self, key, Details, INFO, %to, "moved");
    }

    pub fn on_login(&mut self, key: usize, url: &Url) {
        self.entries.entry(key).and_modify(|it| it.options.remember(url));
    }

    pub fn on_refused(&mut self, key: usize, name: &str, text: &str) {
        about!(
            self,
            key,
            Strangers,
            INFO,
            name = (!name.is_empty()).then(|| clean(name)),
            detail = self.text(key, text),
            "refused"
        );
        self.entries.entry(key).and_modify(|it| it.is_explained = true);
    }

    /// One that had no connection yet.
    pub fn on_turned_away(&mut self, addr: SocketAddr, text: &str) {
        let throttle = &mut self.throttles[Kind::Strangers as usize];
        event_if!(
            throttle.admits(self.now, Some(addr.ip())),
            INFO, TARGET, None, %addr, detail = clean(text), "refused"
        );
    }

    pub fn on_not_joined(&mut self, key: usize, ending: &Ending) {
        match ending.reason {
            _ if self.entries.get(&key).is_some_and(|it| it.is_explained) => {}
            EndReason::Refused => self.on_refused(key, "", &ending.detail),
            reason => about!(
                self,
                key,
                Strangers,
                INFO,
                reason = reason.name(),
                detail = self.text(key, &ending.detail),
                "not joined"
            ),
        }
    }

    pub fn on_calls_over_limit(&mut self, key: usize, count: u64) {
        if count > 0 {
            about!(self, key, Details, WARN, count, "calls over the rate limit");
        }
    }

    pub fn on_seated(&mut self, key: usize, player: PlayerId, unique_id: Option<&str>) {
        self.seats.insert(player, key);
        let account = unique_id.filter(|it| !it.starts_with("key:"));
        self.entries.entry(key).and_modify(|it| it.account = account.map(String::from));
    }

    pub fn on_event(&mut self, event: &ServerEvent) {
        match event {
            ServerEvent::Joined { player, name, resumed, .. } => about!(
                self,
                self.key_of(player),
                Players,
                INFO,
                player = player.number(),
                name = clean(name),
                account = self.account_of(player),
                "{}",
                if *resumed { "resumed" } else { "joined" }
            ),
            ServerEvent::SpectatorJoined { spectator, name, .. } => about!(
                self,
                self.key_of(spectator),
                Players,
                INFO,
                player = spectator.number(),
                name = clean(name),
                account = self.account_of(spectator),
                spectator = true,
                "joined"
            ),
            ServerEvent::Left { player, name, ending, kept, .. } => {
                self.on_left(*player, name, ending, *kept)
            }
            ServerEvent::SpectatorLeft { spectator, name, ending, .. } => {
                self.on_left(*spectator, name, ending, false)
            }
            ServerEvent::Expired { player, name } => about!(
                self,
                None,
                Players,
                INFO,
                player = player.number(),
                name = clean(name),
                "expired"
            ),
            ServerEvent::MapLoaded { player, map } => about!(
                self,
                self.key_of(player),
                Details,
                DEBUG,
                player = player.number(),
                map = clean(map),
                "loaded"
            ),
            // The line itself could hold anything.
            ServerEvent::ServerCmd { player, .. } => about!(
                self,
                self.key_of(player),
                Details,
                INFO,
                player = player.number(),
                "sent a command"
            ),
            ServerEvent::Warning(text) => {
                about!(self, None, Warnings, WARN, detail = clean(text), "warning")
            }
            ServerEvent::Draining { timeout } => {
                tracing::info!(target: TARGET, seconds = timeout.as_secs_f64(), "draining");
            }
            ServerEvent::Restored { tick, was_handed_over } => {
                tracing::info!(target: TARGET, tick, was_handed_over, "restored");
            }
            ServerEvent::HandedOver { tick } => tracing::info!(target: TARGET, tick, "handed over"),
            // Its annotations are where a matchmaker would put a secret.
            ServerEvent::Allocated { name, .. } => {
                tracing::info!(target: TARGET, name = clean(name), "allocated");
            }
            _ => {}
        }
    }

    fn on_left(&mut self, player: PlayerId, name: &str, ending: &Ending, kept: bool) {
        let key = self.seats.remove(&player);
        about!(
            self,
            key,
            Players,
            INFO,
            player = player.number(),
            name = clean(name),
            reason = ending.reason.name(),
            detail = self.text(key, &ending.detail),
            kept,
            "left"
        );
    }

    fn account_of(&self, player: &PlayerId) -> Option<String> {
        let entry = self.entries.get(&self.key_of(player)?)?;
        let account = entry.account.as_ref()?;
        // A hook may pass on an option. A ticket's is signed, and must not be hidden by a player who repeats it in one.
        Some(if account.starts_with("ticket:") {
            clean(account)
        } else {
            entry.options.clean(account)
        })
    }

    fn key_of(&self, player: &PlayerId) -> Option<usize> {
        self.seats.get(player).copied()
    }

    fn text(&self, key: impl Into<Option<usize>>, text: &str) -> String {
        let entry = key.into().and_then(|key| self.entries.get(&key));
        entry.map_or_else(|| clean(text), |it| it.options.clean(text))
    }
}

impl Server {
    /// Sums up what happens too often for a line each.
    pub(super) fn log_report(&mut self) {
        let log = &mut self.events.log;
        if self.now < log.next_report || !tracing::event_enabled!(target: TARGET, Level::WARN) {
            return;
        }
        log.next_report = self.now.saturating_add(REPORT_GAP);
        log.throttles.iter_mut().for_each(|it| it.tidy(self.now));
        self.log_drops();
        self.log_full_connections();
    }

    fn log_drops(&mut self) {
        let (new, put_off) = (self.counters(), self.listener.exchanges_put_off());
        let (old, was_put_off) = std::mem::replace(&mut self.events.log.reported, (new, put_off));
        if let count @ 1.. = put_off - was_put_off {
            tracing::warn!(target: TARGET, count, "handshakes over the rate limit");
        }
        let datagrams = new.datagrams_dropped.saturating_sub(old.datagrams_dropped);
        let bunches = new.bunches_dropped.saturating_sub(old.bunches_dropped);
        let calls = new.calls_dropped.saturating_sub(old.calls_dropped);
        if datagrams + bunches + calls > 0 {
            tracing::info!(target: TARGET, datagrams, bunches, calls, "dropped");
        }
    }

    fn log_full_connections(&mut self) {
        let log = &mut self.events.log;
        for (key, peer) in self.peers.iter_mut().filter(|(_, peer)| peer.has_joined()) {
            log.on_calls_over_limit(key, std::mem::take(&mut peer.calls_over_limit));
            let (traffic, Some(entry)) = (peer.connection.traffic(), log.entries.get_mut(&key))
            else {
                continue;
            };
            let is_full = traffic.full_for_ms >= Some(LONG_WAIT_MS);
            match (std::mem::replace(&mut entry.is_full, is_full), is_full) {
                (false, true) => {
                    about!(log, key, Details, WARN, detail = traffic.describe_wait(), "saturated")
                }
                (true, false) => about!(log, key, Details, INFO, "no longer saturated"),
                _ => {}
            }
        }
    }
}

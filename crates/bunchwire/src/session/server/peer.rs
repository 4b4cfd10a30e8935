//! One connection, as the server's session keeps it.

use std::time::Duration;

use super::login::Login;
use super::replays::ClipOutbox;
use crate::channel::Connection;
use crate::channel::OwnChannels;
use crate::config::Settings;
use crate::link::Quota;
use crate::session::control::PartSet;
use crate::session::watchdog::{Awaited, Watchdog};
use crate::session::{ConnectionId, ConnectionInfo, ConnectionType, Ending, LoginState};
use crate::world::PlayerId;

/// A connection's id has its key in the low bits, and a count above them.
const KEY_BITS: u32 = 16;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum PeerStage {
    AwaitingHello,
    AwaitingLogin,
    /// The game's hook will answer later.
    InReview,
    Welcomed(Box<Login>),
    Joined,
    Closed(Ending),
    CleanedUp,
}

pub(super) struct RemotePeer {
    pub id: ConnectionId,
    pub connection: Connection,
    pub stage: PeerStage,
    /// The game has ended it, and a flush closes it once the calls made before have their channels.
    pub closes_with: Option<Ending>,
    /// When that flush stops waiting.
    pub closes_by: Duration,
    /// The one who connected, and then the child players.
    pub players: Vec<PlayerId>,
    /// Logins that the game's hook has yet to answer.
    pub in_review: Vec<Login>,
    /// The map of a travel that the client has yet to load, by its first level actor's NetGUID.
    pub awaited_map: Option<u64>,
    /// How many players it has asked for.
    pub logins: u64,
    /// Its client has another schema, and would map the server's.
    pub is_other_build: bool,
    /// What it lacks of the server's.
    pub lacks: PartSet,
    /// The tick of the handover before which all its reliable data has arrived.
    pub answered_handover: u64,
    /// It missed a handover's last tick. Nothing more is acknowledged, so its client knows which calls are lost.
    pub is_too_late: bool,
    pub watchdog: Watchdog,
    pub own_channels: OwnChannels,
    pub clips: ClipOutbox,
    pub calls: Quota,
    pub call_bytes: Quota,
    /// Unreliable ones, since the log last told of them.
    #[cfg(feature = "tracing")]
    pub calls_over_limit: u64,
}

pub(super) fn key_of(id: ConnectionId) -> usize {
    (id.0 & ((1 << KEY_BITS) - 1)) as usize
}

impl RemotePeer {
    pub fn new(
        now: Duration,
        key: usize,
        count: u64,
        connection: Connection,
        connection_type: Box<dyn ConnectionType>,
    ) -> Self {
        let id = ConnectionId(count << KEY_BITS | key as u64);
        Self {
            id,
            connection,
            stage: PeerStage::AwaitingHello,
            closes_with: None,
            closes_by: Duration::ZERO,
            players: Vec::new(),
            in_review: Vec::new(),
            awaited_map: None,
            logins: 0,
            is_other_build: false,
            lacks: PartSet::default(),
            answered_handover: 0,
            is_too_late: false,
            watchdog: Watchdog::new(now, connection_type),
            own_channels: OwnChannels::new(id),
            clips: ClipOutbox::default(),
            calls: Quota::default(),
            call_bytes: Quota::default(),
            #[cfg(feature = "tracing")]
            calls_over_limit: 0,
        }
    }

    pub fn info(&self) -> ConnectionInfo {
        ConnectionInfo::new(self.id, &self.connection, self.login_state(), &self.players)
    }

    fn login_state(&self) -> LoginState {
        match self.stage {
            PeerStage::AwaitingHello | PeerStage::AwaitingLogin | PeerStage::InReview => {
                LoginState::LoggingIn
            }
            PeerStage::Joined if !self.is_loading() => LoginState::Joined,
            PeerStage::Welcomed(_) | PeerStage::Joined => LoginState::Welcomed,
            PeerStage::Closed(_) => LoginState::Closed,
            PeerStage::CleanedUp => LoginState::CleanedUp,
        }
    }

    /// Whether it has yet to load the map of a travel.
    pub fn is_loading(&self) -> bool {
        self.awaited_map.is_some()
    }

    /// The ending that it is due, if it has kept the server waiting for too long.
    pub fn judge(&mut self, now: Duration, settings: &Settings) -> Option<Ending> {
        let awaited = match (self.has_joined(), self.is_loading()) {
            (false, _) => Awaited::Join,
            (true, true) => Awaited::Map,
            (true, false) => Awaited::Anything,
        };
        let state = self.login_state();
        let info = || ConnectionInfo::new(self.id, &self.connection, state, &self.players);
        self.watchdog.judge(now, settings, &self.connection, awaited, info)
    }

    /// How it has ended, or is about to.
    pub fn ending(&self) -> Option<&Ending> {
        if let PeerStage::Closed(ending) = &self.stage {
            Some(ending)
        } else {
            self.closes_with.as_ref()
        }
    }

    /// Whether what it sends still reaches the game. A kick ends that at once.
    pub fn is_heard(&self) -> bool {
        self.is_open() && self.closes_with.is_none()
    }

    #[inline]
    pub fn has_joined(&self) -> bool {
        matches!(self.stage, PeerStage::Joined)
    }

    #[inline]
    pub fn is_open(&self) -> bool {
        !matches!(self.stage, PeerStage::Closed(_) | PeerStage::CleanedUp)
    }
}

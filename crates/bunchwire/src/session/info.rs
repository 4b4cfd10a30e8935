//! What can be asked about connections and channels.

use std::net::SocketAddr;

use crate::channel::{ChannelIndex, ConnectionId};
use crate::channel::{ChannelKind, ChannelState, Connection, Traffic};
use crate::link::PublicKey;
use crate::schema::ActorId;
use crate::world::PlayerId;

/// How far a connection has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LoginState {
    /// From the handshake until the login is accepted.
    LoggingIn,
    /// The client is loading the map: at login, or after a travel.
    Welcomed,
    /// It has a player.
    Joined,
    /// It has ended, and the next dispatch cleans it up.
    Closed,
    /// Nothing of it is left but its goodbye, which is repeated for a moment.
    CleanedUp,
}

/// A snapshot of one connection.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ConnectionInfo {
    /// Which connection it is.
    pub id: ConnectionId,
    /// The peer's address now.
    pub addr: SocketAddr,
    /// The key that the peer proved it holds, unless the connection is plain.
    pub peer_key: Option<PublicKey>,
    /// How far it has come.
    pub state: LoginState,
    /// On a server, its players, the first being the one who connected.
    pub players: Vec<PlayerId>,
    /// What has crossed it.
    pub traffic: Traffic,
}

impl ConnectionInfo {
    pub(super) fn new(
        id: ConnectionId,
        connection: &Connection,
        state: LoginState,
        players: &[PlayerId],
    ) -> Self {
        let path = &connection.path;
        Self {
            id,
            addr: path.addr,
            peer_key: path.peer_key(),
            state,
            players: players.to_vec(),
            traffic: connection.traffic(),
        }
    }
}

/// A snapshot of one channel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ChannelInfo {
    /// Its index on its connection.
    pub index: u16,
    /// Its kind's name in lower case: `control`, `actor`, `state`, `voice` or one of the game's.
    pub kind: String,
    /// Where it is in its life.
    pub state: ChannelState,
    /// The actor of an actor channel, from binding until the channel is pooled.
    pub actor: Option<ActorId>,
}

impl ChannelInfo {
    pub(super) fn of_all(
        connection: &Connection,
        actor_on: impl Fn(ChannelIndex) -> Option<ActorId>,
    ) -> Vec<Self> {
        let describe = |(index, kind, state): (ChannelIndex, _, _)| {
            let actor = actor_on(index);
            let is_unbound = kind == ChannelKind::ACTOR && actor.is_none();
            let kind = connection.channels.kinds().definition(kind).name.to_ascii_lowercase();
            Self {
                index: index.number(),
                kind,
                state: if is_unbound { ChannelState::Opening } else { state },
                actor,
            }
        };
        connection.channels.iter().map(describe).collect()
    }
}

/// What a server or client has dropped or turned away since it started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Counters {
    /// Datagrams that were malformed, forged, or for no connection.
    pub datagrams_dropped: u64,
    /// Bunches that a channel's state did not allow. See [`DropReason`](crate::DropReason).
    pub bunches_dropped: u64,
    /// Calls that were overtaken by a close or a change of owner, forged, or unreliable and shed or over a limit.
    pub calls_dropped: u64,
    /// Attempts to join that a server refused for their network version, handshake or envelope.
    pub versions_refused: u64,
}

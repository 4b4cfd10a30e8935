//! What a server tells its game.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use crate::replication::{Call, ChannelTrace, PlayerId};
use crate::schema::{Handle, PlayerController};
use crate::session::{ChannelEvent, ChannelId, ConnectionId, Ending};

/// Something that has happened on a server.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the variants' documentation covers their fields")]
pub enum ServerEvent {
    /// A player has a connection, a controller and a player state. Unless it has `resumed` its old
    /// actors, spawn a pawn now and [`possess`](crate::World::possess) it.
    Joined { player: PlayerId, name: String, controller: Handle<PlayerController>, resumed: bool },
    /// A player has lost its connection. If it is not `kept`, its actors go at the next flush, so
    /// save them now. [`set_keep`](crate::Server::set_keep) can still change that.
    Left {
        player: PlayerId,
        name: String,
        controller: Handle<PlayerController>,
        ending: Ending,
        kept: bool,
    },
    /// A kept player has not come back in time. Its actors go at the next flush, so save them now.
    Expired { player: PlayerId, name: String },
    /// A connection ended before it had a player: it was refused, timed out or broke the protocol.
    NotJoined { addr: SocketAddr, ending: Ending },
    /// A player has called a server RPC on an actor that it owns.
    Rpc { player: PlayerId, call: Call },
    /// A player has sent a console command, which `bAllowServerCmd` permits.
    Command { player: PlayerId, line: String },
    /// A player has used a channel of one of the game's own kinds.
    Channel { player: PlayerId, channel: ChannelId, event: ChannelEvent },
    /// The server [drains](crate::Server::drain), and shuts down within `patience`.
    Draining { patience: Duration },
    /// Agones has given this server to a match. These are its GameServer's, with what the allocation added.
    Allocated {
        name: String,
        labels: BTreeMap<String, String>,
        annotations: BTreeMap<String, String>,
    },
    /// Something that the game's author should know, such as a value too large to send.
    Warning(String),
    /// A step of an actor channel's life. Only while [tracing](crate::Server::set_tracing).
    Trace { player: PlayerId, trace: ChannelTrace },
    /// A step of cleaning up a connection. Only while tracing.
    CleanUp { connection: ConnectionId, step: CleanUpStep },
}

/// What cleaning up a connection releases, in this order, and how many of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CleanUpStep {
    /// Further local players.
    Children(usize),
    /// Actor channels.
    Channels(usize),
    /// Channels with calls still queued for them.
    QueuedChannels(usize),
    /// The records of dormant copies.
    DormantActors(usize),
    /// The login state becomes [`CleanedUp`](crate::LoginState::CleanedUp).
    Done,
}

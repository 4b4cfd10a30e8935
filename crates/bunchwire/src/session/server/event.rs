//! What a server tells its game.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use crate::codec::Call;
use crate::schema::{Handle, PlayerController};
use crate::session::{ChannelEvent, ChannelId, ConnectionId, Ending};
use crate::trace::ChannelTrace;
use crate::world::{PlayerId, Watch};

/// Something that has happened on a server.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ServerEvent {
    /// A player has a connection, a controller and a player state. If it has no pawn,
    /// [`NeedsPawn`](Self::NeedsPawn) follows.
    #[non_exhaustive]
    Joined {
        /// The player.
        player: PlayerId,
        /// The player's name.
        name: String,
        /// The player's controller.
        controller: Handle<PlayerController>,
        /// Whether the player has come back to the actors that were kept.
        resumed: bool,
    },
    /// A player is connected, has the map and lacks a pawn: spawn one and
    /// [`possess`](crate::World::possess) it, now or after a wait of the game's choosing.
    ///
    /// It comes once after each join, travel and loss of a pawn, unless the game has given one by then.
    ///
    /// It follows the frame's other events. A pawn that was lost while the player was away counts too.
    #[non_exhaustive]
    NeedsPawn {
        /// The player.
        player: PlayerId,
    },
    /// A player's client has loaded the map that the server [travelled](crate::Server::travel) to.
    #[non_exhaustive]
    MapLoaded {
        /// The player.
        player: PlayerId,
        /// The map's name.
        map: String,
    },
    /// A player has lost its connection. If it is not `kept`, its actors go at the next flush, so
    /// save them now. [`set_keep`](crate::Server::set_keep) can still change that.
    #[non_exhaustive]
    Left {
        /// The player.
        player: PlayerId,
        /// The player's name.
        name: String,
        /// The player's controller.
        controller: Handle<PlayerController>,
        /// Why.
        ending: Ending,
        /// Whether its actors wait for it to come back.
        kept: bool,
    },
    /// A kept player has not come back in time. Its actors go at the next flush, so save them now.
    #[non_exhaustive]
    Expired {
        /// The player.
        player: PlayerId,
        /// The player's name.
        name: String,
    },
    /// A spectator has come, and watches the origin until the game [says otherwise](crate::Server::set_watch).
    #[non_exhaustive]
    SpectatorJoined {
        /// The spectator.
        spectator: PlayerId,
        /// Its name.
        name: String,
        /// Its controller.
        controller: Handle<PlayerController>,
    },
    /// A spectator has lost its connection. Nothing of it is kept.
    #[non_exhaustive]
    SpectatorLeft {
        /// The spectator.
        spectator: PlayerId,
        /// Its name.
        name: String,
        /// Its controller.
        controller: Handle<PlayerController>,
        /// Why.
        ending: Ending,
    },
    /// A spectator [asks](crate::Client::watch) for another view. [`set_watch`](crate::Server::set_watch)
    /// grants it.
    #[non_exhaustive]
    WantsToWatch {
        /// The spectator.
        spectator: PlayerId,
        /// What it asks for. A place is finite.
        watch: Watch,
    },
    /// A connection ended before it had a player: it was refused, timed out or broke the protocol.
    ///
    /// A client of another version or envelope raises this once for each attempt, after it has proved its address.
    /// Any other failed handshake raises nothing.
    #[non_exhaustive]
    NotJoined {
        /// Where the connection came from.
        addr: SocketAddr,
        /// Why.
        ending: Ending,
    },
    /// A player has called a server RPC on an actor that it owns.
    #[non_exhaustive]
    Rpc {
        /// The caller.
        player: PlayerId,
        /// The actor, the RPC and its arguments.
        call: Call,
    },
    /// A player has sent a console command, which `bAllowServerCmd` permits.
    #[non_exhaustive]
    ServerCmd {
        /// The player.
        player: PlayerId,
        /// The command, as typed.
        line: String,
    },
    /// Somebody has typed one of the game's [own commands](crate::Server::add_command), and waits for the answer.
    #[cfg(feature = "host")]
    Command(super::ConsoleCommand),
    /// A player has used a channel of one of the game's own kinds.
    #[non_exhaustive]
    Channel {
        /// The player.
        player: PlayerId,
        /// The channel.
        channel: ChannelId,
        /// What has happened on it.
        event: ChannelEvent,
    },
    /// The server [drains](crate::Server::drain), and shuts down within `timeout`.
    #[non_exhaustive]
    Draining {
        /// How long it waits for its players.
        timeout: Duration,
    },
    /// The server has [restored](crate::Server::restore) a match.
    #[non_exhaustive]
    Restored {
        /// The last tick that was saved.
        tick: u64,
        /// The last server handed the match over, so nothing is lost.
        was_handed_over: bool,
    },
    /// The server has [handed its match over](crate::Server::hand_over). It tells no more of its players.
    #[non_exhaustive]
    HandedOver {
        /// Its last tick.
        tick: u64,
    },
    /// Agones has given this server to a match.
    #[non_exhaustive]
    Allocated {
        /// The GameServer's name.
        name: String,
        /// Its labels, with those that the allocation added.
        labels: BTreeMap<String, String>,
        /// Its annotations, likewise.
        annotations: BTreeMap<String, String>,
    },
    /// Something that the game's author should know, such as a value too large to send.
    Warning(String),
    /// A step of an actor channel's life. Only while [tracing](crate::Server::set_tracing).
    #[non_exhaustive]
    Trace {
        /// The first player on the connection.
        player: PlayerId,
        /// The channel and the step.
        trace: ChannelTrace,
    },
    /// A step of cleaning up a connection. Only while tracing.
    #[non_exhaustive]
    CleanUp {
        /// The connection.
        connection: ConnectionId,
        /// What has been released.
        step: CleanUpStep,
    },
}

/// What cleaning up a connection releases, in this order, and how many of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CleanUpStep {
    /// Child players.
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

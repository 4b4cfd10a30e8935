//! What a client tells its game.

use std::time::Duration;

use crate::link::PublicKey;
use crate::replication::{Call, Change, ChannelTrace, DespawnReason};
use crate::schema::{ActorId, Handle, PlayerController};
use crate::session::{ChannelEvent, ChannelId, Ending};

/// Something that has happened on a client.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the variants' documentation covers their fields")]
pub enum ClientEvent {
    /// The handshake is complete. On first use, store `server_key` and give it as `?ServerKey=` from then on.
    Connected { server_key: Option<PublicKey> },
    /// The server is on this map: at login, and at each travel. With [manual
    /// loading](crate::Client::set_manual_loading), load it and then call `finish_loading`.
    LoadMap(String),
    /// A local player is in the game, and its controller, player state and pawn have spawned.
    Joined {
        name: String,
        controller: Handle<PlayerController>,
        pawn: Option<ActorId>,
        resumed: bool,
    },
    /// A further local player was refused or has left. The connection goes on.
    PlayerLeft { name: String, ending: Ending },
    /// The connection, or the attempt at one, has ended. Every actor has despawned before this.
    Closed(Ending),
    /// The client will try again by itself after `delay`. Failed attempts raise no `Closed` until the last.
    Reconnecting { attempt: u32, delay: Duration },
    /// The client has an actor, with its initial state in place.
    Spawned(ActorId),
    /// Properties of an actor have changed, or references in them have resolved or lapsed.
    Changed(Change),
    /// An actor is no longer replicated.
    Despawned { actor: ActorId, reason: DespawnReason },
    /// The server has called an RPC.
    Rpc(Box<Call>),
    /// The server has used a channel of one of the game's own kinds.
    Channel { channel: ChannelId, event: ChannelEvent },
    /// Something that the game's author should know. It may be the server's text.
    Warning(String),
    /// A step of an actor channel's life. Only while [tracing](crate::Client::set_tracing).
    Trace(ChannelTrace),
}

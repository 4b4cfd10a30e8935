//! The client's side. Everything is decoded into a private copy, from which the game's values are
//! then written, so nothing that the game does to those can disturb decoding.

mod copy;
mod presence;
mod publish;
mod receive;
mod replica;
#[cfg(feature = "internals")]
mod untyped;

pub use publish::Change;
pub use replica::Replica;

use super::{Call, ChannelTrace};
use crate::schema::ActorId;

/// Why an actor is no longer replicated to a client.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DespawnReason {
    /// The server destroyed it.
    Destroyed,
    /// It is out of view or hidden, and may return.
    Relevancy,
    /// The server tore it off. The copy stays, and is now the client's to change and destroy.
    TearOff,
    /// Its level is unloaded.
    Level,
    /// This client forced it.
    Forced,
    /// The connection ended.
    Closed,
}

impl DespawnReason {
    /// The reason as one lower-case word.
    pub fn name(self) -> &'static str {
        match self {
            Self::Destroyed => "destroyed",
            Self::Relevancy => "relevancy",
            Self::TearOff => "tearoff",
            Self::Level => "level",
            Self::Forced => "forced",
            Self::Closed => "closed",
        }
    }
}

/// What the session turns into the game's events.
pub(crate) enum ReplicaEvent {
    Spawned(ActorId),
    Changed(Change),
    Despawned(ActorId, DespawnReason),
    Rpc(Box<Call>),
    CallsLost(ActorId, u32),
    Warning(String),
    Trace(Box<ChannelTrace>),
    /// The place of the next of the session's own events.
    Session,
}

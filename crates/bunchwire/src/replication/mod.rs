//! Replication: the server's world, the client's copy of it, and what goes between them.
//!
//! The server's side knows connections and players only by opaque ids.

mod call;
mod clamped;
mod client;
mod entry;
mod layout;
mod message;
mod motion;
#[cfg(feature = "internals")]
pub(crate) mod observer;
pub mod relevancy;
mod server;
mod trace;

use std::fmt;
use std::num::NonZeroU32;

pub(crate) use call::Request;
pub use call::{Call, CallError};
pub(crate) use client::ReplicaEvent;
pub use client::{Change, DespawnReason, Replica};
#[cfg(feature = "web")]
pub(crate) use server::survey;
pub use server::{Dormancy, Viewpoint, World, WorldError};
pub use trace::{ChannelStep, ChannelTrace};

/// A player, from its first login until it is forgotten. It stays the same across reconnects.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PlayerId {
    serial: NonZeroU32,
    slot: u32,
}

impl PlayerId {
    /// A number that no other player of this server has had.
    pub fn number(self) -> u32 {
        self.serial.get()
    }

    /// The least id that could have this number, for searching an ordered map.
    pub(crate) fn first_numbered(number: u32) -> Option<Self> {
        Some(Self { serial: NonZeroU32::new(number)?, slot: 0 })
    }
}

impl fmt::Debug for PlayerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "player #{}", self.serial)
    }
}

/// Who is in charge of an actor, as seen from one end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// This end decides: the server, or a client after a tear-off.
    Authority,
    /// A copy that this client's player controls.
    Autonomous,
    /// Any other copy.
    Simulated,
}

//! Channels: the table and pool, reliable order, fragments, and the one state machine of a channel's
//! life. Nothing here knows of actors.

mod backlog;
mod bunches;
mod bundle;
mod connection;
mod ending;
mod framer;
mod inbox;
mod index;
mod kinds;
mod life;
mod own;
mod queue;
pub(crate) mod reassembly;
mod receive;
#[cfg(feature = "internals")]
mod replay;
mod scheduler;
mod table;
mod traffic;

#[cfg(feature = "internals")]
pub use bundle::messages_in;
#[cfg(any(feature = "testkit", feature = "internals"))]
pub use connection::is_padding;
pub(crate) use connection::{Connection, Port};
pub(crate) use ending::undelivered;
pub use ending::{EndReason, Ending};
pub use inbox::DropReason;
pub(crate) use inbox::{Inbox, Incoming, Message};
pub(crate) use index::{CONTROL, ChannelIndex, ChannelSet, Run};
pub(crate) use kinds::{ChannelKind, ChannelKinds};
pub use life::ChannelState;
pub(crate) use own::OwnChannels;
pub use own::{ChannelError, ChannelEvent, ChannelId};
#[cfg(feature = "internals")]
pub use replay::{Replay, Replayed};
pub(crate) use scheduler::{NoActors, Source};
pub(crate) use table::{Channels, Mark, Reliability};
pub use traffic::Traffic;

use crate::wire::Malformed;

/// One connection of a server or client. No later one has the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConnectionId(pub(crate) u64);

/// What a peer did that ends its connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    Protocol(&'static str),
    Overflow(&'static str),
}

impl From<Malformed> for Fault {
    fn from(malformed: Malformed) -> Self {
        Self::Protocol(malformed.0)
    }
}

#[cfg(test)]
mod tests;

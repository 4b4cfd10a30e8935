//! Channels: the table and pool, reliable order, fragments, and the one state machine of a channel's
//! life. Nothing here knows of actors.

mod bunches;
mod connection;
mod inbox;
mod kinds;
mod life;
mod queue;
mod receive;
#[cfg(feature = "internals")]
mod replay;
mod table;
mod traffic;

#[cfg(any(feature = "testkit", feature = "internals"))]
pub use connection::is_padding;
pub(crate) use connection::{Connection, Filler, NoFiller, Port};
pub use inbox::DropReason;
pub(crate) use inbox::{Event, Inbox, Message};
pub(crate) use kinds::{Kind, Kinds};
pub use life::ChannelState;
#[cfg(feature = "internals")]
pub use replay::{Replay, Replayed};
pub(crate) use table::{Channels, Delivery, Mark};
pub use traffic::Traffic;

use crate::wire::Malformed;

/// The control channel's index.
pub(crate) const CONTROL: u16 = 0;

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

//! Login, players, kick, resume and travel: the [`Server`] and [`Client`] that a game holds.
//!
//! Both are driven the same way, once a frame:
//!
//! 1. `receive` each waiting datagram, and then `dispatch`.
//! 2. `poll_event` until there is none, and run the game.
//! 3. `flush`, and send all `transmits`.

mod client;
mod control;
mod info;
mod local;
mod pace;
mod playback;
mod playhead;
mod server;
mod setup;
#[cfg(feature = "tickets")]
mod ticket;
mod url;
mod watchdog;

pub use crate::channel::{ChannelError, ChannelEvent, ChannelId, ConnectionId, EndReason, Ending};
pub use crate::replica::ClientEvent;
#[cfg(any(feature = "host", feature = "browser"))]
pub(crate) use client::Clearance;
pub use client::{Client, ClientError, ClientState, LocalPlayer};
pub(crate) use control::RefusedInputs;
pub use info::{ChannelInfo, ConnectionInfo, Counters, LoginState};
pub use local::LocalClient;
pub use playback::Playback;
pub use playhead::{Cue, Playhead};
#[cfg(feature = "host")]
pub(crate) use server::Respond;
#[cfg(feature = "tracing")]
pub(crate) use server::SERVER_LOG;
pub use server::{
    Answer, CleanUpStep, HandoverError, Keep, Killcam, Login, LoginId, PlayerInfo, Server,
    ServerEvent, TableSizes, Write,
};
#[cfg(feature = "host")]
pub use server::{ArgError, ConsoleCommand};
#[cfg(feature = "host")]
pub(crate) use server::{Offer, Sink};
pub use setup::{ConnectionType, OnTimeout, Registry, Setup, SetupError};
#[cfg(feature = "tickets")]
pub use ticket::{Ticket, TicketError, TicketKey};
pub use url::{Url, UrlError};

//! Unreal-style game networking for any engine.

// The derive macros name this crate by its path, here as in a game.
extern crate self as bunchwire;

mod bitset;
mod channel;
pub mod config;
#[cfg(feature = "host")]
pub mod host;
pub mod limits;
mod link;
mod replication;
pub mod schema;
mod session;
pub mod testkit;
pub mod wire;

pub use channel::{ChannelState, DropReason, Traffic};
pub use config::{Emulation, Envelope, Settings};
pub use link::{ParseKeyError, PublicKey, SecretKey, Transmit};
pub use replication::{
    Call, CallError, Change, ChannelStep, ChannelTrace, DespawnReason, Dormancy, PlayerId, Replica,
    Role, Viewpoint, World, WorldError, relevancy,
};
pub use schema::{
    Actor, ActorId, Handle, ItemChange, Level, Net, PlayerController, PlayerState, Relevancy, Rpc,
    Schema,
};
pub use session::{
    Answer, ChannelError, ChannelEvent, ChannelId, ChannelInfo, CleanUpStep, Client, ClientError,
    ClientEvent, ClientState, ConnectionId, ConnectionInfo, ConnectionType, Counters, EndReason,
    Ending, Keep, LocalPlayer, Login, LoginId, LoginState, OnTimeout, PlayerInfo, Registry, Server,
    ServerEvent, Setup, SetupError, TableSizes, Url, UrlError,
};
#[cfg(feature = "tickets")]
pub use session::{Ticket, TicketError, TicketKey};

//! Unreal-style game networking for any engine: a channel for each actor, replicated properties, RPCs,
//! relevancy, and players who come back to the same pawn.
//!
//! Describe actors with [`Actor`] and calls with [`Rpc`], and list them in a [`Schema`]. A [`Server`] then
//! holds the actors as plain values, and each [`Client`] gets copies of those that it may see.
//!
//! ```
//! use bunchwire::testkit::Testbed;
//! use bunchwire::{Actor, Rpc, Schema, ServerEvent, Setup};
//!
//! #[derive(Actor)]
//! #[net(cull_distance = 150.0, rpcs(Heal))]
//! struct Hero {
//!     #[net(position, step = 0.01)]
//!     position: [f32; 3],
//!     #[net(range = 0..=100)]
//!     health: u8,
//! }
//!
//! #[derive(Rpc)]
//! #[net(server, reliable)]
//! struct Heal(u8);
//!
//! let mut bed = Testbed::new(Setup::new(Schema::builder().actor::<Hero>().build()?), 0)?;
//! bed.on_server_event(|server, event| match event {
//!     ServerEvent::NeedsPawn { player, .. } => {
//!         let hero = server.spawn(Hero { position: [0.0; 3], health: 50 }).unwrap();
//!         server.possess(*player, hero).unwrap();
//!     }
//!     ServerEvent::Rpc { call, .. } => {
//!         let hero = server.handle::<Hero>(call.actor());
//!         if let (Some(Heal(amount)), Some(hero)) = (call.get(), hero) {
//!             server[hero].health += amount.min(10); // no setters, no dirty calls
//!         }
//!     }
//!     _ => {}
//! });
//!
//! let ann = bed.join("Ann");
//! let hero = bed[ann].handle::<Hero>(bed[ann].pawn().unwrap()).unwrap();
//! bed[ann].call(hero, Heal(5))?;
//! bed.settle();
//! assert_eq!(bed[ann][hero].health, 55);
//!
//! // Her game crashes, and she starts it again.
//! bed.kill(ann);
//! let ann = bed.join("Ann");
//! assert_eq!((bed[ann].pawn(), bed[ann][hero].health), (Some(hero.id()), 55));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Servers and clients do no I/O. The `host` module runs them on UDP sockets, and [`testkit`] on a simulated
//! network. [`play`] has prediction, interpolation and lag compensation, and [`replay`] has replays and
//! killcams. [`LocalClient`] makes a listen server.
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `host` | Yes | Sockets, clocks, key files, captures and the console |
//! | `tracing` | With `host` | Logs and spans, through the `tracing` crate |
//! | `files` | Yes | Reading `DefaultEngine.ini` and schema files |
//! | `tickets` | Yes | Signed join tickets |
//! | `mint` | Yes | The vectors and quaternions of the `mint` crate as properties |
//! | `testkit` | Yes | A server and its clients on a virtual network |
//! | `web` | | A server's dashboard, metrics and WebSocket players |
//! | `terminal` | | Line editing and completion for the console |
//! | `agones` | | Reporting to the Agones sidecar |
//! | `threads` | | `FlushThreads` above 1 |
//! | `browser` | | The client for a web page |

#![cfg_attr(
    not(all(
        feature = "internals",
        feature = "mint",
        feature = "terminal",
        feature = "testkit",
        feature = "web"
    )),
    allow(dead_code, unused_imports, reason = "the full build tells what nothing uses")
)]

// The derive macros name this crate by its path, here as in a game.
extern crate self as bunchwire;

mod blocks;
#[cfg(feature = "browser")]
pub mod browser;
mod buffers;
mod cache;
mod channel;
mod checkpoint;
mod codec;
pub mod config;
mod delivery;
#[cfg(feature = "host")]
pub mod host;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;
pub mod limits;
mod link;
#[cfg(feature = "tracing")]
mod log;
mod mask;
pub mod play;
mod recording;
pub mod relevancy;
pub mod replay;
mod replica;
pub mod schema;
mod session;
mod slots;
#[cfg(feature = "testkit")]
pub mod testkit;
mod trace;
mod wire;
mod wording;
mod world;

pub use channel::{ChannelState, DropReason, Traffic};
pub use checkpoint::{Checkpoint, CheckpointError, Delta};
pub use codec::{Call, CallError};
#[doc(inline)]
pub use config::{Emulation, Envelope, Settings};
pub use link::{ParseKeyError, PublicKey, RateLimit, SecretKey, Transmit};
pub use replica::{Change, DespawnReason, Replica, Role};
#[doc(inline)]
pub use schema::{
    Actor, ActorId, Handle, ItemChange, Key, Level, Net, PlayerController, PlayerState, Prop,
    Relevancy, Rpc, Schema, ToValue, Transform, Value,
};
pub use session::{
    Answer, ChannelError, ChannelEvent, ChannelId, ChannelInfo, CleanUpStep, Client, ClientError,
    ClientEvent, ClientState, ConnectionId, ConnectionInfo, ConnectionType, Counters, EndReason,
    Ending, HandoverError, Keep, LocalClient, LocalPlayer, Login, LoginId, LoginState, OnTimeout,
    PlayerInfo, Registry, Server, ServerEvent, Setup, SetupError, TableSizes, Url, UrlError, Write,
};
#[cfg(feature = "host")]
pub use session::{ArgError, ConsoleCommand};
#[cfg(feature = "tickets")]
pub use session::{Ticket, TicketError, TicketKey};
pub use trace::{ChannelStep, ChannelTrace};
pub use wire::CloseReason;
pub use world::{Dormancy, Journal, PlayerId, Saver, Viewpoint, Watch, World, WorldError};

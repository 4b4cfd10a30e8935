//! Sockets, clocks, files and the console: all the I/O that the rest of the crate leaves out.
//!
//! A dedicated server, with a console on its standard input:
//!
//! ```no_run
//! use bunchwire::host::console::{Console, Format};
//! use bunchwire::host::{KeyStore, ServerHost};
//! use bunchwire::{Actor, Schema, ServerEvent, Setup};
//!
//! #[derive(Actor, Default)]
//! struct Hero {
//!     #[net(position)]
//!     position: [f32; 3],
//! }
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let setup = Setup::new(Schema::builder().actor::<Hero>().build()?);
//! let mut server = ServerHost::listen(&setup, Some(KeyStore::open(None)?))?;
//! let mut console = Console::stdio(Format::Text);
//! while server.tick() {
//!     while let Some(event) = server.poll_event() {
//!         if let ServerEvent::NeedsPawn { player, .. } = event {
//!             let hero = server.spawn(Hero::default())?;
//!             server.possess(player, hero)?;
//!         }
//!         console.on_server_event(&mut server, &event);
//!     }
//!     console.run_on_server(&mut server);
//! }
//! # Ok(()) }
//! ```

mod advice;
#[cfg(feature = "agones")]
mod agones;
pub(crate) mod capture;
pub(crate) mod checkpoints;
mod client;
mod clock;
pub mod console;
mod error;
mod keyring;
mod keys;
mod load;
mod lookup;
#[cfg(feature = "internals")]
pub(crate) mod probe;
mod pulse;
mod recording;
mod server;
pub(crate) mod socket;
#[cfg(feature = "web")]
mod web;

pub use client::ClientHost;
pub use clock::{Clock, Ticker};
pub use error::HostError;
pub use keys::{KeyError, KeyStore, system_seed};
pub use load::{Bot, BotErrors, LoadProgress, LoadReport, LoadTest, Pilot, Spread};
/// The types of a game's own [metrics](Site::metrics).
#[cfg(feature = "web")]
pub use prometheus_client;
pub use server::ServerHost;
use socket::Socket;
#[cfg(feature = "web")]
pub use web::{Dashboard, Site};

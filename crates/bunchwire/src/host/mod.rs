//! Sockets, clocks and files: all the I/O that the rest of the crate leaves out.

mod clock;
mod keys;
mod socket;

pub use clock::{Clock, Ticker};
pub use keys::{KeyError, KeyStore, system_seed};
pub use socket::{Socket, SocketStats};

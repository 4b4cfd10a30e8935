//! A server and any number of clients in one process, on a virtual clock and a seeded network.
//!
//! ```
//! use bunchwire::testkit::{Conditions, Testbed};
//! use bunchwire::{Actor, Schema, Setup};
//!
//! #[derive(Actor)]
//! struct Door {
//!     open: bool,
//! }
//!
//! let mut bed = Testbed::new(Setup::new(Schema::builder().actor::<Door>().build()?), 7)?;
//! let ann = bed.join("Ann");
//! bed.network.set_all(Conditions { loss: 0.3, ..Conditions::default() });
//! let door = bed.server.spawn(Door { open: false })?;
//! bed.steps(3);
//! bed.server[door].open = true;
//! bed.settle();
//! assert!(bed[ann][door].open);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod network;
mod testbed;

pub use crate::channel::{Replay, Replayed};
pub use network::{Conditions, Direction, Fate, Network, Packet};
pub use testbed::{Peer, Testbed};

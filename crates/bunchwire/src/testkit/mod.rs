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
//! bed.network.set_all(Conditions::CLEAN.with_loss(0.3));
//! let door = bed.server.spawn(Door { open: false })?;
//! bed.steps(3);
//! bed.server[door].open = true;
//! bed.settle();
//! assert!(bed[ann][door].open);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod conditions;
mod network;
mod packet;
mod testbed;

pub use conditions::Conditions;
pub use network::{Direction, Fate, Network};
pub use packet::{Bunch, Packet};
pub use testbed::{Peer, Testbed};

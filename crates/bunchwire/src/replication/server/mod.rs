//! The server's side. A flush runs in this order:
//!
//! 1. `commit` and `announce`: quantise the actors that were touched, and mark what changed on their channels.
//! 2. `frame` and `sightings`: ask the replication driver what enters and leaves each view, and hand out calls.
//! 3. `reconcile` and `opening`: for each connection, open and close channels until they match.
//! 4. `state`: fill its packets with the pending updates.

mod announce;
mod audience;
mod calls;
mod commit;
mod contents;
mod dependents;
mod encoder;
mod ending;
mod feedback;
mod frame;
mod in_flight;
mod json;
mod level;
mod links;
mod opening;
mod patches;
mod players;
mod ranges;
mod recent;
mod reconcile;
mod record;
mod relations;
mod sightings;
mod state;
mod store;
mod streams;
#[cfg(feature = "web")]
pub(crate) mod survey;
mod tally;
#[cfg(feature = "internals")]
mod untyped;
mod viewer;
mod why;
mod workers;
mod world;

pub use audience::Dormancy;
pub use players::Viewpoint;
pub(super) use players::{Seat, View};
pub(super) use store::Slot;
pub use world::{World, WorldError};

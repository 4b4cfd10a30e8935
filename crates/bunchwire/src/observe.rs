//! For tools that read recorded traffic, as `bunchwire inspect` does. [`wire`](crate::wire) has
//! Unreal's part of the format, and this is Bunchwire's own. A game needs none of it.

pub use crate::link::SealedDatagram;
pub use crate::replication::observer::{Observation, ObservedActor, Observer, StateBunch};

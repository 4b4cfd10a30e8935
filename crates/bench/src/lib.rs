//! The workloads that Bunchwire is measured on, and the method of measuring.
//!
//! This crate serves the `bunchwire` command, and its Rust API is no promise.
//!
//! The game uses only the public API, with sealed packets and real clients that decode and
//! acknowledge. A tick's cost is the server's thread CPU time for all that it does: the game's
//! writes, reading acknowledgements, relevancy, encoding and sealing.

mod checkpoint;
mod games;
pub mod growth;
pub mod links;
pub mod players;
pub mod replays;
mod report;
mod rig;
pub mod rollback;
mod run;
mod workload;

pub use checkpoint::CheckpointReport;
pub use games::Unit;
pub use report::{Report, Samples, thread_time};
pub use run::{Options, Progress, run};
pub use workload::{
    ARENA, Body, CULL_DISTANCE, Genre, Model, ROYALE, SHOOTER, TICK_RATE, WORKLOADS, Workload,
};

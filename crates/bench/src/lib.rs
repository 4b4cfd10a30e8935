//! The workloads that Bunchwire is measured on, and the method of measuring.
//!
//! This crate serves the `bunchwire` command, and its Rust API is no promise.
//!
//! The game uses only the public API, with sealed packets and real clients that decode and
//! acknowledge. A tick's cost is the server's thread CPU time for all that it does: the game's
//! writes, reading acknowledgements, relevancy, encoding and sealing.

pub mod growth;
pub mod links;
mod report;
mod rig;
mod run;
mod workload;

pub use report::{Report, Samples, thread_time};
pub use run::{Options, Progress, Unit, run};
pub use workload::{Body, CULL_DISTANCE, Model, TICK_RATE, WARM_UP_TICKS, WORKLOADS, Workload};

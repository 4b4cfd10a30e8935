//! The workloads that Bunchwire is measured on, and the method of measuring.
//!
//! This crate serves the `bunchwire` command, and its Rust API is no promise.
//!
//! The game uses only the public API, with sealed packets and real clients that decode and
//! acknowledge. A tick's cost is the server's thread CPU time for all that it does: the game's
//! writes, reading acknowledgements, relevancy, encoding and sealing.
//!
//! Outside `shooter` there is no bandwidth cap and no `RelevantTimeout`. The clients run on the server's thread,
//! so they evict its data from the cache between ticks. A run measures 300 ticks, starting 30 after every client
//! has its first view; `shooter` measures 600, after 300. The allocator is mimalloc. Bytes per update include
//! spawns, calls and headers, and under loss only the updates that arrive are counted.
//!
//! `docs/reference/performance.md` has the main figures and the machine, whose cores have 1 MiB of L2 each and share
//! an L3. These runs, measured alike, show how the cost scales:
//!
//! | Arguments | Median ms | 99th percentile |
//! |---|---|---|
//! | `arena --udp` | 0.69 | 0.87 |
//! | `royale --moving 20000` | 4.3 | 6.6 |
//! | `royale --actors 5000` | 0.33 | 0.42 |
//! | `idle --actors 1000` | 0.011 | 0.015 |
//!
//! Idle actors cost nothing while nobody moves, but a moving view pays for those near its rim and those that it
//! passes. In `arena`, an update takes 47 ns of the client's whole frame.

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

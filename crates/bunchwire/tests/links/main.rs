//! Play on bad and full links, under default settings: the rate, the scheduler and priorities.

#[path = "../common/mod.rs"]
mod common;
mod field;

mod bottlenecks;
mod priority;
mod rough_paths;
mod shares;

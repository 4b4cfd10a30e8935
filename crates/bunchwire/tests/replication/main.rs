//! Replication as a game sees it, on the test kit's simulated network.

#[path = "../common/mod.rs"]
mod common;
mod game;

mod attachment;
mod bandwidth;
mod calls;
mod collections;
mod conditions;
mod dormancy;
mod drivers;
mod large;
mod leaving_views;
mod levels;
mod limits;
mod loading;
mod lost_calls;
mod properties;
mod ranges;
mod references;
mod relevancy;
mod run_time;
mod secrets;
mod spawning;
mod sub_objects;
mod tear_off;
mod ticks;

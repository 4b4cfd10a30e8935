//! Recording and playing replays, killcams and spectators.

mod builds;
#[path = "../common/mod.rs"]
mod common;
mod damage;
mod files;
mod found;
#[allow(dead_code, unused_imports, reason = "the tests of replication use the rest")]
#[path = "../replication/game.rs"]
mod game;
mod killcams;
mod playing;
mod serving;
mod spectators;
mod support;
mod views;

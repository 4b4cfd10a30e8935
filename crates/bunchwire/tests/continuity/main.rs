//! A match outlives its server and its version.

#[path = "../common/mod.rs"]
mod common;
#[path = "../replication/game.rs"]
#[allow(dead_code, unused_imports, reason = "these tests use a part")]
mod game;
mod support;

mod builds;
mod files;
mod handover;
mod hosts;
mod players;
mod restoring;
mod upgrades;
mod versions;

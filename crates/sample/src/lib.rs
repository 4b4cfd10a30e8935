//! A small game on Bunchwire's public API: characters run about an arena, shoot and collect pickups,
//! drive cars and kick a ball, and there are crates to experiment with. Distances are metres, and z is up.
//!
//! This crate serves the `bunchwire` command, and its Rust API is no promise.
//!
//! [`Game`] is the server's side and [`View`] a player's. Neither does I/O, so the same code runs on a
//! socket, in a browser and in a test bed.
//!
//! # Classes
//!
//! Positions are quantised to the centimetre, within ±4,000. The cull distance is 150.
//!
//! - `GameState` has `scores` and `leader`, the character with the most points. It multicasts `Killed`.
//! - `Character` is a player's pawn and viewpoint. It has `position`, `yaw`, `health`, `down` (steps until it
//!   respawns), `teleports` and `seat` (`Driver`, `Passenger` or none). Only its owner gets `reload` and
//!   `last_input`. Prediction sends its RPC `Inputs`, and it multicasts `Fired` and `Hurt`.
//! - `Car` has two seats, and `position`, `heading`, `speed` and `course` (its driver's stick).
//! - `Ball` has `position` and `velocity`.
//! - `Rocket` has `position` and `heading`. Only its owner gets `input`.
//! - `Pickup` goes to whoever walks into it. It has `position` and `kind` (`Point` or `Health`).
//! - `Crate` does nothing on its own. It has `position`, `health` and `armour` (0 to 65,535), `label`, `items`
//!   (32-bit integers) and `target`. Only its owner gets `secret`. Its RPCs are `Poke`, `Tell` and `Shout`.
//!
//! # Classes for settings
//!
//! - `ReplicationDriverClassName=/Script/ALSV.BaseReplicationGraph` is the stock graph, except that everyone sees
//!   the leader.
//! - `NetConnectionClassName=/Script/ALSV.BaseConnection` gives a client that is still loading ten more seconds,
//!   once.

mod arena;
mod audience;
mod classes;
mod combat;
mod game;
mod hooks;
mod motion;
mod patch;
mod physics;
mod picture;
mod recap;
mod scoreboard;
mod seating;
mod steering;
mod view;

use bunchwire::play::Classes;
use bunchwire::schema::SchemaBuilder;
use bunchwire::{Schema, Setup};

pub use arena::{ARENA_RADIUS, BODY_RADIUS, PILLARS, Pillar};
pub use classes::{
    Ball, CULL_DISTANCE, Car, Character, Crate, FULL_HEALTH, GameState, Intent, Pickup, PickupKind,
    Rocket, Score, Seat, Weapon,
};
pub use combat::BLAST_RADIUS;
pub use game::Game;
pub use motion::{Act, SPEED};
pub use patch::patched_setup;
pub use physics::{BALL_RADIUS, CAR_RADIUS, CAR_SPEED};
pub use picture::{Door, Effect, Figure, Item, Missile, Picture, Prop};
pub use recap::Recap;
pub use steering::Wanderer;
pub use view::{Controls, View};

use self::hooks::{BaseConnection, BaseReplicationGraph};

/// The game's classes and its own types, with the default settings.
pub fn setup() -> Setup {
    let classes = Schema::builder().actor::<GameState>().actor::<Character>();
    setup_of(
        classes.actor::<Crate>().actor::<Pickup>().actor::<Rocket>().actor::<Car>().actor::<Ball>(),
    )
}

fn moving_classes() -> Classes {
    Classes::new()
        .pawn::<Character>()
        .predicted::<Car>()
        .predicted::<Ball>()
        .interpolated::<Rocket>()
}

fn setup_of(schema: SchemaBuilder) -> Setup {
    let mut setup =
        Setup::new(schema.build().expect("the sample's classes are within every limit"));
    setup
        .registry
        .add_replication_driver("/Script/ALSV.BaseReplicationGraph", BaseReplicationGraph::default);
    setup.registry.add_connection_type("/Script/ALSV.BaseConnection", BaseConnection::default);
    setup
}

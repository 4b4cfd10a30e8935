//! A small game on Bunchwire's public API: characters run about an arena, shoot and collect pickups,
//! drive cars and kick a ball, and there are crates to experiment with. Distances are metres, and z is up.
//!
//! This crate serves the `bunchwire` command, and its Rust API is no promise.
//!
//! [`Game`] is the server's side and [`View`] a player's. Neither does I/O, so the same code runs on a
//! socket, in a browser and in a test bed.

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

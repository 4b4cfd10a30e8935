//! A small game on Bunchwire's public API: characters walk about and collect pickups, and there are
//! crates to experiment with. Distances are metres, and z is up.
//!
//! It does no I/O, so the same [`Game`] runs on a socket and in a test bed.

mod classes;
mod game;
mod hooks;
mod steering;

use bunchwire::{Schema, Setup};

pub use classes::{Character, Crate, GameState, Move, Pickup, Poke, Shout, Tell, WORLD_RADIUS};
pub use game::Game;
pub use hooks::{BaseConnection, BaseReplicationGraph};
pub use steering::Wanderer;

/// The game's classes and its own types, with the default settings.
pub fn setup() -> Setup {
    let classes = Schema::builder().actor::<GameState>().actor::<Character>();
    let schema = classes.actor::<Crate>().actor::<Pickup>().build();
    let mut setup = Setup::new(schema.expect("the sample's classes are within every limit"));
    setup.registry.add_driver("/Script/ALSV.BaseReplicationGraph", BaseReplicationGraph::default);
    setup.registry.add_connection_type("/Script/ALSV.BaseConnection", BaseConnection::default);
    setup
}

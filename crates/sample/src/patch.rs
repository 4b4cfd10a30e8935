//! The game's next build, to try mixed versions with.

use bunchwire::{Actor, ActorId, Schema, Setup};

use crate::classes::{Poke, Shout, Tell, WORLD_RADIUS};
use crate::{Ball, CULL_DISTANCE, Car, Character, GameState, Pickup, Rocket};

/// It has gained a weight, its properties have moved, and two of them are finer.
#[derive(Actor)]
#[net(cull_distance = CULL_DISTANCE, rpcs(Shout, Tell, Poke))]
struct Crate {
    weight: u16,
    label: String,
    #[net(owner_only)]
    secret: String,
    #[net(position, step = 0.005, range = -WORLD_RADIUS..=WORLD_RADIUS)]
    position: [f32; 3],
    health: u32,
    armour: u16,
    items: Vec<i32>,
    target: Option<ActorId>,
}

/// Like [`setup`](crate::setup), with other crates and its classes in another order.
pub fn patched_setup() -> Setup {
    let classes = Schema::builder().actor::<Crate>().actor::<Rocket>().actor::<Pickup>();
    crate::setup_of(
        classes.actor::<Ball>().actor::<Car>().actor::<Character>().actor::<GameState>(),
    )
}

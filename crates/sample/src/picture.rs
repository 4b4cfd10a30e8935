//! What a client has to draw in one frame, as plain data. Positions are on the ground.

use std::time::Duration;

use bunchwire::ActorId;

use crate::{PickupKind, Score};

/// One frame.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Picture {
    /// The characters in sight, the player's own being last.
    pub figures: Vec<Figure>,
    /// The character that the camera follows: the player's own, a watched player's or a killer.
    pub focus: Option<ActorId>,
    /// The rockets in flight.
    pub rockets: Vec<Missile>,
    /// The cars in sight.
    pub cars: Vec<Prop>,
    /// Likewise the balls.
    pub balls: Vec<Prop>,
    /// What the player can do with a car now.
    pub door: Option<Door>,
    /// The pickups in sight.
    pub pickups: Vec<Item>,
    /// The scoreboard, best first, with each character's NetGUID.
    pub scores: Vec<(u64, Score)>,
    /// What has happened since the last frame.
    pub effects: Vec<Effect>,
    /// How often the server has changed what was predicted.
    pub corrections: u64,
    /// How far behind their updates the others are drawn.
    pub delay: Duration,
}

/// A character.
#[derive(Clone, Debug, PartialEq)]
pub struct Figure {
    /// Its actor.
    pub id: ActorId,
    /// Its player's or bot's name. It is empty for one that nobody plays.
    pub name: String,
    /// Where it stands.
    pub position: [f32; 2],
    /// Where it faces, in radians from the x axis.
    pub yaw: f32,
    /// What it can take before it is killed.
    pub health: u16,
    /// Whether it is the player's own, or for a spectator the watched player's.
    pub is_me: bool,
    /// The seconds until it respawns, rounded up, or 0 while it is alive.
    pub respawn_in: u8,
}

/// A rocket.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Missile {
    /// Where it is.
    pub position: [f32; 2],
    /// Where it flies.
    pub heading: f32,
    /// Whether the player launched it.
    pub is_mine: bool,
}

/// A car or a ball.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prop {
    /// Its actor.
    pub id: ActorId,
    /// Where it is.
    pub position: [f32; 2],
    /// Where it faces.
    pub heading: f32,
}

/// A way through a car's door.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Door {
    /// A car is within reach.
    In,
    /// The player sits in one.
    Out,
}

/// A pickup.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Item {
    /// Its actor.
    pub id: ActorId,
    /// Where it lies.
    pub position: [f32; 2],
    /// What it gives.
    pub kind: PickupKind,
}

/// Something to show once.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "the variants' documentation covers their fields")]
pub enum Effect {
    /// A beam was fired. The player's own comes in the frame that fires it.
    Beam { from: [f32; 2], to: [f32; 2], is_mine: bool },
    /// The server has judged a hit. It `is_mine` if the player shot, and `is_me` if the player was hit.
    Hit { position: [f32; 2], is_mine: bool, is_me: bool },
    /// A rocket has ended.
    Burst { position: [f32; 2] },
    /// Somebody was killed, in sight or not. `characters` has both NetGUIDs.
    Kill { killer: String, victim: String, characters: [u64; 2] },
    /// A pickup was taken.
    Taken { position: [f32; 2], kind: PickupKind },
}

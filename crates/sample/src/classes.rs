//! What is replicated.

use bunchwire::{Actor, ActorId, Handle, Rpc};

/// How far the world reaches from the origin, along each axis.
pub const WORLD_RADIUS: f32 = 4000.0;

/// What everyone knows of the match.
#[derive(Actor, Clone, Debug, Default, PartialEq)]
#[net(always_relevant)]
pub struct GameState {
    /// The character with the highest score, once any has scored.
    pub leader: Option<Handle<Character>>,
}

/// A player's pawn, or a bot.
#[derive(Actor, Clone, Debug, Default, PartialEq)]
#[net(cull_distance = 150.0, priority = 3.0, rpcs(Move))]
pub struct Character {
    /// Where it stands.
    #[net(position, step = 0.01, range = -WORLD_RADIUS..=WORLD_RADIUS)]
    pub position: [f32; 3],
    /// Where it faces, in radians from the x axis.
    #[net(angle)]
    pub yaw: f32,
    /// Starts at 100.
    pub health: u16,
    /// The pickups that it has collected.
    pub score: u16,
}

/// A prop that does nothing on its own.
#[derive(Actor, Clone, Debug, Default, PartialEq)]
#[net(cull_distance = 150.0, rpcs(Poke, Tell, Shout))]
pub struct Crate {
    /// Where it stands.
    #[net(position, step = 0.01, range = -WORLD_RADIUS..=WORLD_RADIUS)]
    pub position: [f32; 3],
    /// A number.
    pub health: u16,
    /// Another, to see that the two change together.
    pub armour: u16,
    /// Some text.
    pub label: String,
    /// A list.
    pub items: Vec<i32>,
    /// A reference.
    pub target: Option<ActorId>,
    /// Text that only its owner gets.
    #[net(owner_only)]
    pub secret: String,
}

/// A point for the first character to reach it.
#[derive(Actor, Clone, Debug, Default, PartialEq)]
#[net(cull_distance = 150.0)]
pub struct Pickup {
    /// Where it lies.
    #[net(position, step = 0.01, range = -WORLD_RADIUS..=WORLD_RADIUS)]
    pub position: [f32; 3],
}

/// A player's stick. It is repeated while it is held, so a lost call does not matter.
#[derive(Rpc, Clone, Copy, Debug, Default, PartialEq)]
#[net(server, validate = Self::is_within_reach)]
pub struct Move {
    /// The share of full speed along x.
    #[net(step = 0.01, range = -1.0..=1.0)]
    pub x: f32,
    /// The same along y.
    #[net(step = 0.01, range = -1.0..=1.0)]
    pub y: f32,
}

impl Move {
    /// A stick moves in a circle, so a diagonal is no faster. The slack is for rounding.
    fn is_within_reach(&self) -> bool {
        self.x.hypot(self.y) <= 1.01
    }
}

/// From a crate's owner to the server.
#[derive(Rpc, Clone, Copy, Debug, PartialEq, Eq)]
#[net(server, reliable)]
pub struct Poke(pub i64);

/// From the server to a crate's owner.
#[derive(Rpc, Clone, Copy, Debug, PartialEq, Eq)]
#[net(client, reliable)]
pub struct Tell(pub i64);

/// From the server to all who see a crate.
#[derive(Rpc, Clone, Copy, Debug, PartialEq, Eq)]
#[net(multicast, reliable)]
pub struct Shout(pub i64);

//! What is replicated.

use std::collections::BTreeMap;

use bunchwire::play::{Blend, InputNumber, Inputs};
use bunchwire::{Actor, ActorId, Handle, Net, Rpc};

/// How far the world reaches from the origin, along each axis.
pub(crate) const WORLD_RADIUS: f32 = 4000.0;
/// How far a player sees.
pub const CULL_DISTANCE: f32 = 150.0;
/// A character's health when it starts.
pub const FULL_HEALTH: u16 = 100;

/// What everyone knows of the match.
#[derive(Actor, Clone, Debug, Default, PartialEq)]
#[net(always_relevant, rpcs(Killed))]
pub struct GameState {
    /// The character with the most points, once any has scored.
    pub leader: Option<Handle<Character>>,
    /// By the NetGUID of the character, which may be out of sight.
    pub scores: BTreeMap<u64, Score>,
}

/// A line of the scoreboard.
#[derive(Net, Clone, Debug, Default, PartialEq, Eq)]
pub struct Score {
    /// The player's or the bot's.
    pub name: String,
    /// One for a pickup, and five for a kill.
    pub points: u16,
    /// How often it was killed.
    pub deaths: u16,
    /// Whether the server plays it.
    pub is_bot: bool,
    /// False while the server keeps the place of a player who may return.
    pub is_connected: bool,
}

/// A player's pawn, or a bot.
#[derive(Actor, Blend, Clone, Debug, Default, PartialEq)]
#[net(cull_distance = CULL_DISTANCE, priority = 3.0, rpcs(Inputs<Intent>, Fired, Hurt))]
pub struct Character {
    /// Where it stands, or sits on its car.
    #[net(position, step = 0.01, range = -WORLD_RADIUS..=WORLD_RADIUS)]
    pub position: [f32; 3],
    /// Where it faces, in radians from the x axis.
    #[net(angle)]
    pub yaw: f32,
    /// What it can take before it is killed.
    pub health: u16,
    /// The steps until it respawns, or 0 while it is alive.
    pub down: u8,
    /// Counts its respawns, so that no client draws the way from its grave.
    #[net(teleports)]
    pub teleports: u8,
    /// Its place in the car that it is attached to.
    pub seat: Option<Seat>,
    /// The steps until it can fire, or get in or out, again.
    #[net(owner_only)]
    pub reload: u8,
    /// The last of its player's inputs that the server has applied.
    #[net(owner_only)]
    pub last_input: InputNumber,
}

/// What a character's player does during one step.
#[derive(Net, Clone, Copy, Debug, Default, PartialEq)]
pub struct Intent {
    /// The shares of full speed along x and y.
    #[net(step = 0.01, range = -1.0..=1.0)]
    pub walk: [f32; 2],
    /// Where to face from now on.
    #[net(angle)]
    pub aim: Option<f32>,
    /// What to fire.
    pub trigger: Option<Weapon>,
    /// Whether to get into a car, or out of it.
    pub board: bool,
}

/// A place in a car.
#[derive(Net, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seat {
    /// Its walk steers the car.
    Driver,
    /// It rides along.
    Passenger,
}

/// A vehicle for two. Both can shoot and be shot.
#[derive(Actor, Blend, Clone, Debug, Default, PartialEq)]
#[net(cull_distance = CULL_DISTANCE, priority = 3.0)]
pub struct Car {
    /// Where it is.
    #[net(position, step = 0.01, range = -WORLD_RADIUS..=WORLD_RADIUS)]
    pub position: [f32; 2],
    /// Where it faces, in radians from the x axis. Its seats turn with it.
    #[net(angle, orientation)]
    pub heading: f32,
    /// In metres a second.
    #[net(step = 0.01, range = 0.0..=100.0)]
    pub speed: f32,
    /// Its driver's last walk, by which the passenger's client predicts it too.
    #[net(step = 0.01, range = -1.0..=1.0)]
    pub course: [f32; 2],
}

/// Something to kick about.
#[derive(Actor, Blend, Clone, Debug, Default, PartialEq)]
#[net(cull_distance = CULL_DISTANCE, priority = 3.0)]
pub struct Ball {
    /// Where it is.
    #[net(position, step = 0.01, range = -WORLD_RADIUS..=WORLD_RADIUS)]
    pub position: [f32; 2],
    /// In metres a second.
    #[net(step = 0.01, range = -200.0..=200.0)]
    pub velocity: [f32; 2],
}

/// What a character can fire.
#[derive(Net, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weapon {
    /// It hits at once, where the shooter saw its target.
    Beam,
    /// It flies, and hurts all who are near its end.
    Rocket,
}

/// A character has fired its beam.
#[derive(Rpc, Clone, Copy, Debug, PartialEq)]
#[net(multicast)]
pub(crate) struct Fired {
    /// Where the beam ended.
    #[net(step = 0.01, range = -WORLD_RADIUS..=WORLD_RADIUS)]
    pub to: [f32; 2],
}

/// A character was hit.
#[derive(Rpc, Clone, Copy, Debug, PartialEq)]
#[net(multicast)]
pub(crate) struct Hurt {
    /// The shooter.
    pub by: Option<Handle<Character>>,
}

/// A line of the match's news.
#[derive(Rpc, Clone, Debug, PartialEq, Eq)]
#[net(multicast, reliable)]
pub(crate) struct Killed {
    /// The shooter's name.
    pub killer: String,
    /// The other's.
    pub victim: String,
    /// Both NetGUIDs, since names need not differ.
    pub characters: [u64; 2],
}

/// A projectile. Its shooter owns it.
#[derive(Actor, Blend, Clone, Debug, Default, PartialEq)]
#[net(cull_distance = CULL_DISTANCE, priority = 2.0)]
pub struct Rocket {
    /// Where it is.
    #[net(position, step = 0.01, range = -WORLD_RADIUS..=WORLD_RADIUS)]
    pub position: [f32; 2],
    /// Where it flies, in radians from the x axis.
    #[net(angle)]
    pub heading: f32,
    /// The input that launched it, by which the shooter knows it for the one that it has predicted.
    #[net(owner_only)]
    pub input: InputNumber,
    /// Metres so far.
    #[net(skip)]
    pub flown: f32,
}

/// A prop that does nothing on its own.
#[derive(Actor, Clone, Debug, Default, PartialEq)]
#[net(cull_distance = CULL_DISTANCE, rpcs(Poke, Tell, Shout))]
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

/// Something for the first character to reach it.
#[derive(Actor, Clone, Debug, PartialEq)]
#[net(cull_distance = CULL_DISTANCE)]
pub struct Pickup {
    /// Where it lies.
    #[net(position, step = 0.01, range = -WORLD_RADIUS..=WORLD_RADIUS)]
    pub position: [f32; 3],
    /// What it gives.
    pub kind: PickupKind,
}

/// What a pickup gives.
#[derive(Net, Clone, Copy, Debug, PartialEq, Eq)]
pub enum PickupKind {
    /// A point.
    Point,
    /// Full health.
    Health,
}

/// From a crate's owner to the server.
#[derive(Rpc, Clone, Copy, Debug, PartialEq, Eq)]
#[net(server, reliable)]
pub(crate) struct Poke(i64);

/// From the server to a crate's owner.
#[derive(Rpc, Clone, Copy, Debug, PartialEq, Eq)]
#[net(client, reliable)]
pub(crate) struct Tell(i64);

/// From the server to all who see a crate.
#[derive(Rpc, Clone, Copy, Debug, PartialEq, Eq)]
#[net(multicast, reliable)]
pub(crate) struct Shout(i64);

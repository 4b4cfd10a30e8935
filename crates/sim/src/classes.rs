//! The simulated game's classes, RPCs and levels.

use std::collections::BTreeMap;

use bunchwire::{Actor, ActorId, Level, Net, Rpc, Schema};

pub const LONGEST_LABEL: usize = 32;

/// Has every kind of property, and every condition.
#[derive(Actor, Clone, Default)]
#[net(cull_distance = 100.0, priority = 2.0, rpcs(Ask, Hint, Tell, Whisper, Shout, Murmur))]
pub struct Unit {
    #[net(position, step = 0.25)]
    pub position: [f32; 3],
    pub stamp: u32,
    #[net(angle, bits = 10)]
    pub yaw: f32,
    #[net(rotation)]
    pub facing: [f32; 4],
    #[net(range = 0..=100)]
    pub health: u8,
    pub stance: Stance,
    pub aim: Option<Aim>,
    pub speed: f64,
    pub target: Option<ActorId>,
    #[net(initial_only)]
    pub born: u32,
    #[net(owner_only)]
    pub code: u32,
    #[net(skip_owner)]
    pub disguise: u32,
    #[net(autonomous_only)]
    pub input: u32,
    #[net(simulated_only)]
    pub pose: u32,
    #[net(custom)]
    pub lamp: u32,
    #[net(per_player)]
    pub loot: u32,
    #[net(max_len = LONGEST_LABEL)]
    pub label: String,
    pub items: Vec<u32>,
    pub scores: BTreeMap<u8, u32>,
    pub blob: Vec<u8>,
    pub friends: Vec<Option<ActorId>>,
    #[net(initial_only)]
    pub motto: String,
    #[net(owner_only)]
    pub diary: String,
    #[net(custom)]
    pub sign: String,
    #[net(per_player)]
    pub chest: Vec<u32>,
}

/// Has only public, fixed-size properties, which take the fast paths.
#[derive(Actor, Clone, Default)]
#[net(cull_distance = 60.0, rpcs(Ask, Hint, Tell, Whisper, Shout, Murmur))]
pub struct Rock {
    #[net(position, step = 0.25, range = -4e6..=4e6)]
    pub position: [f32; 3],
    pub stamp: u32,
    #[net(angle, bits = 10)]
    pub yaw: f32,
}

/// Serves as a sub-object.
#[derive(Actor, Clone, Default)]
#[net(rpcs(Ask, Hint, Tell, Whisper, Shout, Murmur))]
pub struct Part {
    pub stamp: u32,
    pub target: Option<ActorId>,
    #[net(initial_only)]
    pub born: u32,
    #[net(owner_only)]
    pub code: u32,
    #[net(autonomous_only)]
    pub input: u32,
    pub items: Vec<u32>,
}

#[derive(Net, Clone, Default, Hash)]
pub enum Stance {
    #[default]
    Idle,
    Running(i16),
    Aiming(Aim),
}

#[derive(Net, Clone, Hash)]
pub struct Aim {
    pub is_steady: bool,
    pub shots: [u64; 2],
}

/// The argument of every call.
#[derive(Net, Clone, Debug, PartialEq)]
pub struct Letter {
    pub serial: u32,
    pub about: Option<ActorId>,
    pub body: Vec<u8>,
}

#[derive(Rpc)]
#[net(server, reliable)]
pub struct Ask(pub Letter);

#[derive(Rpc)]
#[net(server)]
pub struct Hint(pub Letter);

#[derive(Rpc)]
#[net(client, reliable)]
pub struct Tell(pub Letter);

#[derive(Rpc)]
#[net(client)]
pub struct Whisper(pub Letter);

#[derive(Rpc)]
#[net(multicast, reliable)]
pub struct Shout(pub Letter);

#[derive(Rpc)]
#[net(multicast)]
pub struct Murmur(pub Letter);

/// One actor of a level.
pub struct Placement {
    pub name: &'static str,
    pub is_unit: bool,
    pub is_dormant: bool,
    x: f32,
}

pub const EMPTY_MAP: &str = "Void";

pub const MAPS: [(&str, &[Placement]); 3] = [
    (
        "Town",
        &[
            Placement { name: "Gate", is_unit: true, is_dormant: false, x: 20.0 },
            Placement { name: "Vault", is_unit: true, is_dormant: true, x: -60.0 },
            Placement { name: "Well", is_unit: false, is_dormant: true, x: 10.0 },
            Placement { name: "Tower", is_unit: false, is_dormant: false, x: 140.0 },
        ],
    ),
    (
        "Cave",
        &[
            Placement { name: "Gate", is_unit: false, is_dormant: false, x: -30.0 },
            Placement { name: "Hoard", is_unit: true, is_dormant: true, x: 40.0 },
        ],
    ),
    (EMPTY_MAP, &[]),
];

impl Placement {
    pub fn unit(&self) -> Unit {
        Unit {
            position: [self.x, 0.0, 0.0],
            facing: [0.0, 0.0, 0.0, 1.0],
            label: self.name.into(),
            items: vec![1, 2, 3],
            code: u32::MAX,
            ..Unit::default()
        }
    }

    pub fn rock(&self) -> Rock {
        Rock { position: [self.x, 0.0, 0.0], ..Rock::default() }
    }

    fn add_to(&self, level: Level) -> Level {
        match (self.is_unit, self.is_dormant) {
            (true, true) => level.place_dormant(self.name, self.unit()),
            (true, false) => level.place(self.name, self.unit()),
            (false, true) => level.place_dormant(self.name, self.rock()),
            (false, false) => level.place(self.name, self.rock()),
        }
    }
}

/// No server spawns one.
#[derive(Actor)]
struct Ghost {
    haunts: Vec<u8>,
}

/// That of another build, with the same actors in it under other indices.
pub fn reordered_schema() -> Schema {
    let mut builder =
        Schema::builder().actor::<Part>().actor::<Ghost>().actor::<Rock>().actor::<Unit>();
    for (name, placements) in MAPS {
        builder = builder.level(placements.iter().rfold(Level::new(name), |to, it| it.add_to(to)));
    }
    builder.build().expect("the simulated game's schema is sound")
}

pub fn schema() -> Schema {
    let mut builder = Schema::builder().actor::<Unit>().actor::<Rock>().actor::<Part>();
    for (name, placements) in MAPS {
        builder = builder.level(placements.iter().fold(Level::new(name), |to, it| it.add_to(to)));
    }
    builder.build().expect("the simulated game's schema is sound")
}

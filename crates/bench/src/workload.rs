//! The workloads, as a model that knows nothing of networking.

use std::f32::consts::{PI, TAU};
use std::ops::Range;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// Ticks a second.
pub const TICK_RATE: u32 = 30;
/// Ticks between every client's first full view and the first measured tick.
pub const WARM_UP_TICKS: usize = 30;
/// How far a client sees, in metres. It covers all of a 200 m world.
pub const CULL_DISTANCE: f32 = 300.0;

/// Metres a tick.
const SPEED: f32 = 6.0 / TICK_RATE as f32;

/// The size and activity of a world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Workload {
    /// What it is called.
    pub name: &'static str,
    /// Connected clients. Each looks from one of the first moving actors, or else from the centre.
    pub clients: usize,
    /// Actors at any one time.
    pub actors: usize,
    /// How many of them move in every tick.
    pub moving: usize,
    /// How many of the others, oldest first, are replaced in every tick.
    pub replaced: usize,
    /// The side of the square world, in metres.
    pub side: f32,
}

/// The named workloads.
pub const WORKLOADS: [Workload; 5] = [
    Workload { name: "arena", clients: 64, actors: 1000, moving: 1000, replaced: 0, side: 200.0 },
    Workload {
        name: "royale",
        clients: 100,
        actors: 50_000,
        moving: 2000,
        replaced: 0,
        side: 4000.0,
    },
    Workload { name: "idle", clients: 100, actors: 10_000, moving: 0, replaced: 0, side: 200.0 },
    Workload { name: "churn", clients: 32, actors: 5000, moving: 0, replaced: 500, side: 200.0 },
    Workload {
        name: "crowd",
        clients: 1000,
        actors: 500_000,
        moving: 20_000,
        replaced: 0,
        side: 12_000.0,
    },
];

/// One actor of the model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Body {
    /// Metres from the centre, with z up.
    pub position: [f32; 3],
    /// Radians.
    pub yaw: f32,
    /// It never changes.
    pub health: u16,
    turn: f32,
}

/// A workload's actors as they move. The same workload always gives the same run.
pub struct Model {
    /// The moving ones come first.
    pub bodies: Vec<Body>,
    workload: Workload,
    oldest: usize,
    random: Xoshiro256PlusPlus,
}

impl Model {
    /// Scatters the actors.
    pub fn new(workload: Workload) -> Self {
        let mut model = Self {
            bodies: Vec::new(),
            workload,
            oldest: workload.moving,
            random: Xoshiro256PlusPlus::seed_from_u64(1),
        };
        model.bodies = (0..workload.actors).map(|_| model.new_body()).collect();
        model
    }

    fn new_body(&mut self) -> Body {
        let (half, random) = (self.workload.side / 2.0, &mut self.random);
        Body {
            position: [
                random.random_range(-half..half),
                random.random_range(-half..half),
                random.random_range(0.0..20.0),
            ],
            yaw: random.random_range(0.0..TAU),
            health: random.random(),
            turn: random.random_range(0.002..0.012),
        }
    }

    /// Runs one tick, and returns the places in `bodies` that now hold a new actor.
    pub fn advance(&mut self) -> Range<usize> {
        let half = self.workload.side / 2.0;
        for Body { position: [x, y, z], yaw, turn, .. } in &mut self.bodies[..self.workload.moving]
        {
            let (next_x, next_y) = (*x + SPEED * yaw.cos(), *y + SPEED * yaw.sin());
            if next_x.abs() <= half && next_y.abs() <= half {
                (*x, *y) = (next_x, next_y);
            } else {
                *yaw += PI;
            }
            *yaw = (*yaw + *turn) % TAU;
            *z += self.random.random_range(-0.01..=0.01);
        }
        if self.oldest + self.workload.replaced > self.bodies.len() {
            self.oldest = self.workload.moving;
        }
        let replaced = self.oldest..(self.oldest + self.workload.replaced).min(self.bodies.len());
        replaced.clone().for_each(|at| self.bodies[at] = self.new_body());
        self.oldest = replaced.end;
        replaced
    }

    /// Where a client looks from.
    pub fn viewpoint(&self, client: usize) -> [f32; 3] {
        if client < self.workload.moving { self.bodies[client].position } else { [0.0; 3] }
    }
}

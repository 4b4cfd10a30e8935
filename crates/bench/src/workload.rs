//! The workloads, as a model that knows nothing of networking.
//!
//! Outside `shooter`, an actor has a position to 1 cm, a yaw to 1/1024 of a turn and a 16-bit health. A moving one
//! goes at 6 m/s along a curve.
//!
//! In `shooter`, a player has a position, yaw, pitch and health. Its owner alone also gets its ammunition, its
//! last input and an inventory of 20 items. A shot is an unreliable multicast, and a rocket that flies for a
//! second. One dormant pickup changes in each tick.

use std::f32::consts::{PI, TAU};
use std::ops::Range;
use std::time::Duration;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// Ticks a second.
pub const TICK_RATE: u32 = 30;
/// How far a client sees in all but `shooter`, in metres. It covers all of a 200 m world.
pub const CULL_DISTANCE: f32 = 300.0;

/// What a workload's clients and actors do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Genre {
    /// One public class, on clean links with no bandwidth cap. Clients only watch.
    Units,
    /// A game under default settings, whose [players](crate::players) are further actors. Those that
    /// do not move are dormant.
    Shooter,
}

/// The size and activity of a world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Workload {
    /// What it is called.
    pub name: &'static str,
    /// What happens in it.
    pub genre: Genre,
    /// Connected clients. One that only watches looks from a moving actor, or else from the centre.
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

/// A real game.
pub const SHOOTER: Workload =
    Workload { genre: Genre::Shooter, ..Workload::of_units("shooter", 100, 10_500, 500, 500.0) };
/// All see all, and all move.
pub const ARENA: Workload = Workload::of_units("arena", 64, 1000, 1000, 200.0);
/// A large world, of which each sees little.
pub const ROYALE: Workload = Workload::of_units("royale", 100, 50_000, 2000, 4000.0);

/// All that have a name.
pub const WORKLOADS: [Workload; 6] = [
    SHOOTER,
    ARENA,
    ROYALE,
    Workload::of_units("idle", 100, 10_000, 0, 200.0),
    Workload { replaced: 500, ..Workload::of_units("churn", 32, 5000, 0, 200.0) },
    Workload::of_units("crowd", 1000, 500_000, 20_000, 12_000.0),
];

impl Workload {
    const fn of_units(
        name: &'static str,
        clients: usize,
        actors: usize,
        moving: usize,
        side: f32,
    ) -> Self {
        Self { name, genre: Genre::Units, clients, actors, moving, replaced: 0, side }
    }

    /// How far a client sees, in metres.
    pub fn cull_distance(&self) -> f32 {
        match self.genre {
            Genre::Units => CULL_DISTANCE,
            Genre::Shooter => 150.0,
        }
    }

    /// Ticks between every client's first full view and the first measured tick.
    pub fn warm_up_ticks(&self) -> usize {
        match self.genre {
            Genre::Units => 30,
            Genre::Shooter => 300,
        }
    }

    /// Ticks to measure, unless a run says otherwise.
    pub fn ticks(&self) -> usize {
        match self.genre {
            Genre::Units => 300,
            Genre::Shooter => 600,
        }
    }

    /// A client's link, if it is not a clean one: its round trip, and the percent that it loses each way.
    pub fn link(&self, client: usize) -> (Duration, f64) {
        match self.genre {
            Genre::Units => (Duration::ZERO, 0.0),
            Genre::Shooter => {
                let share = client as f64 / (self.clients - 1).max(1) as f64;
                (Duration::from_secs_f64(0.02 + 0.18 * share), 2.0)
            }
        }
    }

    /// The metres that a moving actor goes in a tick.
    fn stride(&self) -> f32 {
        let speed = match self.genre {
            Genre::Units => 6.0,
            Genre::Shooter => 3.0,
        };
        speed / TICK_RATE as f32
    }
}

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
        let (half, stride) = (self.workload.side / 2.0, self.workload.stride());
        for Body { position: [x, y, z], yaw, turn, .. } in &mut self.bodies[..self.workload.moving]
        {
            let (next_x, next_y) = (*x + stride * yaw.cos(), *y + stride * yaw.sin());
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

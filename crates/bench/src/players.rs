//! The players of `shooter`, as a model that knows nothing of networking.

use std::f32::consts::{FRAC_PI_4, TAU};

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::TICK_RATE;

/// How many ticks a rocket flies for.
pub const ROCKET_TICKS: u32 = TICK_RATE;
/// The length of a player's list of numbers.
pub const ITEMS: usize = 20;

/// Metres a tick.
const WALK: f32 = 6.0 / TICK_RATE as f32;
const FLIGHT: f32 = 30.0 / TICK_RATE as f32;
const TICKS_BETWEEN_SHOTS: u32 = TICK_RATE / 2;
const STEEPEST_PITCH: f32 = 1.0;

/// What a player does in one tick. Angles are radians from 0 to 2π.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Controls {
    /// Where it looks.
    pub yaw: f32,
    /// Likewise.
    pub pitch: f32,
    /// Which way it walks, in eighths of a turn from where it looks.
    pub keys: u8,
    /// Whether it shoots.
    pub fires: bool,
}

impl Controls {
    /// Where a player gets to, within a world of this `side`.
    pub fn walk(&self, [x, y, z]: [f32; 3], side: f32) -> [f32; 3] {
        let (sin, cos) = (self.yaw + f32::from(self.keys) * FRAC_PI_4).sin_cos();
        let within = |axis: f32| axis.clamp(-side / 2.0, side / 2.0);
        [within(x + WALK * cos), within(y + WALK * sin), z]
    }

    /// How far a rocket that is fired now goes in each tick.
    pub fn rocket_stride(&self) -> [f32; 3] {
        let ((sin, cos), (up, level)) = (self.yaw.sin_cos(), self.pitch.sin_cos());
        [level * cos, level * sin, up].map(|axis| FLIGHT * axis)
    }
}

/// Takes a shot off the `ammunition`. Every eighth changes one of the items, and this says which.
pub fn use_ammunition(ammunition: &mut u16) -> Option<usize> {
    *ammunition = ammunition.wrapping_sub(1);
    ammunition.is_multiple_of(8).then_some(usize::from(*ammunition / 8) % ITEMS)
}

/// A person at a mouse and keyboard. The mouse changes its speed five times a second, and the keys once.
pub struct Hands {
    /// Where the player starts.
    pub start: [f32; 3],
    controls: Controls,
    /// Radians a tick, of yaw and pitch.
    mouse: [f32; 2],
    pitch: f32,
    ticks: u32,
    random: Xoshiro256PlusPlus,
}

impl Hands {
    /// The player of this number, in a world of this `side`.
    pub fn new(number: usize, side: f32) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1000 + number as u64);
        let [x, y] = [(); 2].map(|()| random.random_range(-side / 2.0..side / 2.0));
        let controls = Controls { yaw: random.random_range(0.0..TAU), ..Controls::default() };
        Self {
            start: [x, y, 1.0],
            controls,
            mouse: [0.0; 2],
            pitch: 0.0,
            ticks: number as u32,
            random,
        }
    }

    /// What they do in the next tick.
    pub fn advance(&mut self) -> Controls {
        let (random, controls) = (&mut self.random, &mut self.controls);
        if random.random_ratio(5, TICK_RATE) {
            self.mouse = [0.06, 0.03].map(|fastest| random.random_range(-fastest..fastest));
        }
        if random.random_ratio(1, TICK_RATE) {
            controls.keys = [0, 0, 0, 1, 7, 2, 6][random.random_range(0..7)];
        }
        self.pitch = (self.pitch + self.mouse[1]).clamp(-STEEPEST_PITCH, STEEPEST_PITCH);
        self.ticks += 1;
        controls.yaw = (controls.yaw + self.mouse[0]).rem_euclid(TAU);
        controls.pitch = self.pitch.rem_euclid(TAU);
        controls.fires = self.ticks.is_multiple_of(TICKS_BETWEEN_SHOTS);
        *controls
    }
}

//! How bots choose where to walk.

use std::f32::consts::TAU;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::Move;

/// Bots and pickups stay this near the origin, and so within sight of each other.
pub(crate) const FIELD_RADIUS: f32 = 40.0;

/// Walks from one random spot of the field to the next.
#[derive(Debug)]
pub struct Wanderer {
    random: ChaCha8Rng,
    goal: [f32; 3],
}

impl Wanderer {
    /// Wanderers with the same seed visit the same spots.
    pub fn new(seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        Self { goal: spot_within(FIELD_RADIUS, &mut random), random }
    }

    /// The input for a character that stands at `position`.
    pub fn steer(&mut self, position: [f32; 3]) -> Move {
        if ground_distance(position, self.goal) < 2.0 {
            self.goal = spot_within(FIELD_RADIUS, &mut self.random);
        }
        let (y, x) = (self.goal[1] - position[1]).atan2(self.goal[0] - position[0]).sin_cos();
        Move { x, y }
    }
}

/// Any spot on the ground within `radius` of the origin, each as likely.
pub(crate) fn spot_within(radius: f32, random: &mut ChaCha8Rng) -> [f32; 3] {
    let distance = radius * random.random::<f32>().sqrt();
    let (y, x) = random.random_range(0.0..TAU).sin_cos();
    [x * distance, y * distance, 0.0]
}

pub(crate) fn ground_distance(a: [f32; 3], b: [f32; 3]) -> f32 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

//! How bots choose what to do.

use std::f32::consts::FRAC_PI_2;

use bunchwire::play::{Pawn, blend_angle};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::arena::{self, Point, bearing, direction, distance, free_spot, ground};
use crate::{Character, FULL_HEALTH, Intent, Pickup, PickupKind, Weapon};

/// Wanderers stay this near the origin, and so within sight of each other.
const FIELD_RADIUS: f32 = 40.0;
/// Hunters with nothing to do drift back to here.
const HUNTING_RADIUS: f32 = 100.0;
/// How far a hunter notices others and pickups: no further than a player's screen shows.
const SIGHT: f32 = 32.0;
/// The distance that a hunter likes to fight at.
const DUEL_DISTANCE: f32 = 18.0;
/// A hunter's share of full speed, so that a player can get away.
const HUNTER_PACE: f32 = 0.7;
/// The steps for which a hunter leaves others alone after it has spawned.
const TRUCE: u32 = 4 * Character::RATE;

/// Walks from one random spot near the origin to the next.
#[derive(Debug)]
pub struct Wanderer {
    random: ChaCha8Rng,
    radius: f32,
    goal: Point,
}

impl Wanderer {
    /// Wanderers with the same seed visit the same spots.
    pub fn new(seed: u64) -> Self {
        Self::within(FIELD_RADIUS, seed)
    }

    fn within(radius: f32, seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        Self { goal: free_spot(radius, &mut random), radius, random }
    }

    /// The input for a character that stands at `position`.
    pub fn steer(&mut self, position: [f32; 3]) -> Intent {
        if distance(ground(position), self.goal) < 2.0 {
            self.goal = free_spot(self.radius, &mut self.random);
        }
        let heading = bearing(ground(position), self.goal);
        Intent { walk: direction(heading), aim: Some(heading), ..Intent::default() }
    }
}

/// An opponent: it circles and shoots at whoever it sees, and otherwise collects pickups.
pub(crate) struct Hunter {
    wanderer: Wanderer,
    truce: u32,
    /// Which way it circles: 1 or -1.
    side: f32,
}

impl Hunter {
    pub fn new(seed: u64) -> Self {
        Self { wanderer: Wanderer::within(HUNTING_RADIUS, seed), truce: TRUCE, side: 1.0 }
    }

    pub fn decide<'a>(
        &mut self,
        me: &Character,
        rivals: impl Iterator<Item = Point>,
        pickups: impl Iterator<Item = &'a Pickup>,
    ) -> Intent {
        self.truce = if me.down > 0 { TRUCE } else { self.truce.saturating_sub(1) };
        let here = ground(me.position);
        let is_wanted = |it: &&Pickup| it.kind == PickupKind::Point || me.health < FULL_HEALTH;
        let pickup =
            nearest_in_sight(here, pickups.filter(is_wanted).map(|it| ground(it.position)));
        let rival = nearest_in_sight(here, rivals).filter(|_| self.truce == 0);

        let (course, facing) = match (rival, pickup) {
            (Some(rival), _) => (self.circle(here, rival), bearing(here, rival)),
            (None, Some(pickup)) => (bearing(here, pickup), bearing(here, pickup)),
            (None, None) => {
                let course = self.wanderer.steer(me.position).aim.unwrap_or(me.yaw);
                (course, course)
            }
        };
        // It turns slowly and shakes, so it misses a target that keeps moving.
        let random = &mut self.wanderer.random;
        let trigger = rival.and_then(|_| match random.random_range(0..60) {
            0 => Some(Weapon::Rocket),
            1..4 => Some(Weapon::Beam),
            _ => None,
        });
        let shake = if trigger.is_some() { random.random_range(-0.1..0.1) } else { 0.0 };
        let aim = Some(blend_angle(me.yaw, facing, 0.3) + shake);
        Intent { walk: direction(course).map(|it| it * HUNTER_PACE), aim, trigger, board: false }
    }

    /// The course around a rival, bent towards the distance that it likes.
    fn circle(&mut self, here: Point, rival: Point) -> f32 {
        if self.wanderer.random.random_ratio(1, 50) {
            self.side = -self.side;
        }
        let too_far = (distance(here, rival) / DUEL_DISTANCE - 1.0).clamp(-1.0, 1.0);
        bearing(here, rival) + self.side * FRAC_PI_2 * (1.0 - too_far)
    }
}

fn nearest_in_sight(here: Point, places: impl Iterator<Item = Point>) -> Option<Point> {
    let is_in_sight = |&(apart, place): &(f32, Point)| {
        apart < SIGHT && arena::cast::<()>(here, bearing(here, place), apart, []).0 >= apart
    };
    let in_sight = places.map(|place| (distance(here, place), place)).filter(is_in_sight);
    in_sight.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, place)| place)
}

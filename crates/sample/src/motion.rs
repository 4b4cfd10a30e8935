//! How a character or a rocket moves by itself. The server and the clients run the same code.

use bunchwire::Transform;
use bunchwire::play::{InputNumber, Pawn};

use crate::arena::{self, Point, along, direction, ground, length};
use crate::{BODY_RADIUS, Character, Intent, Rocket, Weapon};

/// A character's metres a second.
pub const SPEED: f32 = 18.0;
/// The steps for which getting in or out keeps it busy.
const BOARDING_STEPS: u8 = 15;
const ROCKET_SPEED: f32 = 55.0;
const ROCKET_RANGE: f32 = 80.0;

/// What a character's step asks of the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Act {
    /// It has fired.
    Fire {
        /// What.
        weapon: Weapon,
        /// Where it stood.
        from: [f32; 2],
        /// Where it faced.
        heading: f32,
    },
    /// It has been down for long enough.
    Respawn,
    /// It wants to get into a car, or out of it.
    Board,
}

impl Weapon {
    fn reload_steps(self) -> u8 {
        match self {
            Self::Beam => 8,
            Self::Rocket => 24,
        }
    }
}

impl Character {
    /// One step of its life, apart from what it does to cars and balls.
    pub fn step(&mut self, intent: &Intent) -> Option<Act> {
        self.reload = self.reload.saturating_sub(1);
        if self.down > 0 {
            // Only the server knows where it will respawn, so only the server ends the count.
            self.down = (self.down - 1).max(1);
            return (self.down == 1).then_some(Act::Respawn);
        }
        self.yaw = intent.aim.unwrap_or(self.yaw);
        let mut place = ground(self.position);
        if intent.walk != [0.0; 2] && self.seat.is_none() {
            // A stick moves in a circle, and a cheat's diagonal is no faster.
            let stride = SPEED / Self::RATE as f32 / length(intent.walk).max(1.0);
            place = arena::slide(place, along(place, intent.walk, stride), BODY_RADIUS);
            self.position = [place[0], place[1], self.position[2]];
        }
        if intent.board && self.reload == 0 {
            self.reload = BOARDING_STEPS;
            return Some(Act::Board);
        }
        let weapon = intent.trigger.filter(|_| self.reload == 0)?;
        self.reload = weapon.reload_steps();
        Some(Act::Fire { weapon, from: place, heading: self.yaw })
    }

    /// Where it is, given its `place` in the world, unless it is down and so no target.
    pub(crate) fn body(&self, place: Option<Transform>) -> Option<Point> {
        place.filter(|_| self.down == 0).map(|it| ground(it.position()))
    }
}

impl Pawn for Character {
    type Input = Intent;

    fn last_input(&mut self) -> &mut InputNumber {
        &mut self.last_input
    }
}

impl Rocket {
    /// Flies on, and says whether it is still flying: not if a pillar, a body or its range has stopped it.
    pub(crate) fn fly(&mut self, seconds: f32, bodies: impl Iterator<Item = Point>) -> bool {
        let wanted = ROCKET_SPEED * seconds;
        let most = wanted.min(ROCKET_RANGE - self.flown);
        let (way, _) = arena::cast(self.position, self.heading, most, bodies.map(|at| ((), at)));
        self.position = along(self.position, direction(self.heading), way);
        self.flown += way;
        way >= wanted
    }
}

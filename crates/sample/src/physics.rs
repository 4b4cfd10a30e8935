//! How characters, cars and the ball move and meet. The server and the clients run the same code.

use bunchwire::Client;
use bunchwire::play::{Candidate, Pawn, Simulation, Step};

use crate::arena::{self, Point, along, bearing, direction, distance, ground, length, offset};
use crate::{Act, BODY_RADIUS, Ball, Car, Character, Intent, SPEED, Seat};

/// A car's size.
pub const CAR_RADIUS: f32 = 4.5;
/// The ball's.
pub const BALL_RADIUS: f32 = 2.0;
/// A car's most metres a second.
pub const CAR_SPEED: f32 = 42.0;

const STEP: f32 = 1.0 / Character::RATE as f32;
/// In metres a second, each second.
const ACCELERATION: f32 = 30.0;
const CAR_DRAG: f32 = 16.0;
const BALL_DRAG: f32 = 9.0;
/// That of a car's tightest circle.
const TURNING_RADIUS: f32 = 11.0;
/// How much faster than its kicker the ball leaves.
const KICK: f32 = 1.5;
/// A client predicts a ball from this near, and until it is a third further.
const BALL_RANGE: f32 = 45.0;

/// The game's [`Simulation`].
pub(crate) struct Physics;

impl Simulation for Physics {
    type Action = Act;

    fn step_pawn(&mut self, step: &mut Step<'_>) -> Option<Act> {
        let pawn = step.pawn()?;
        step.with_pawn(|me: &mut Character, intent: &Intent, others| {
            let mut act = me.step(intent);
            match (me.seat, others.attached_to(pawn)) {
                (Some(Seat::Driver), Some(car)) => {
                    others.get_mut::<Car>(car).into_iter().for_each(|it| it.course = intent.walk);
                }
                (None, None) if me.down == 0 => {
                    kick(others, ground(me.position), BODY_RADIUS, SPEED)
                }
                _ => {}
            }
            if let (Some(Act::Fire { from, .. }), Some(_)) = (&mut act, others.attached_to(pawn)) {
                *from = ground(others.transform(pawn)?.position());
            }
            act
        })
    }

    fn step_world(&mut self, step: &mut Step<'_>) {
        let cars = Vec::from_iter(step.iter_mut::<Car>().map(|(_, car)| car.roll()));
        cars.into_iter().for_each(|(place, speed)| kick(step, place, CAR_RADIUS, speed));
        step.iter_mut::<Ball>().for_each(|(_, ball)| ball.roll());
    }

    /// Other players and their cars turn too freely to be guessed.
    fn predicts(&mut self, client: &Client, it: &Candidate) -> bool {
        let range = if it.is_predicted { BALL_RANGE * 4.0 / 3.0 } else { BALL_RANGE };
        client.attached_to(it.pawn) == Some(it.actor)
            || (client.handle::<Ball>(it.actor).is_some() && it.distance < range)
    }
}

/// Sends off each ball that a body of this size touches.
fn kick(step: &mut Step<'_>, place: Point, radius: f32, speed: f32) {
    let touches =
        |ball: &Ball| (0.01..radius + BALL_RADIUS).contains(&distance(place, ball.position));
    for ball in Vec::from_iter(step.iter().filter(|(_, it)| touches(it)).map(|(it, _)| it)) {
        step.get_mut(ball).into_iter().for_each(|ball: &mut Ball| {
            let scale = KICK * speed.max(SPEED / 2.0) / distance(place, ball.position);
            ball.velocity = along([0.0; 2], offset(place, ball.position), scale);
        });
    }
}

impl Car {
    /// Turns towards its course, and returns its place and speed.
    fn roll(&mut self) -> (Point, f32) {
        let wanted = CAR_SPEED * length(self.course).min(1.0);
        self.speed += (wanted - self.speed).clamp(-CAR_DRAG * STEP, ACCELERATION * STEP);
        if self.course != [0.0; 2] {
            let turn = arena::turn(self.heading, bearing([0.0; 2], self.course));
            let most = self.speed * STEP / TURNING_RADIUS;
            self.heading += turn.clamp(-most, most);
        }
        if self.speed > 0.0 {
            let ahead = along(self.position, direction(self.heading), self.speed * STEP);
            self.position = arena::slide(self.position, ahead, CAR_RADIUS);
        }
        (self.position, self.speed)
    }
}

impl Ball {
    fn roll(&mut self) {
        let speed = length(self.velocity);
        if speed == 0.0 {
            return;
        }
        self.velocity = along([0.0; 2], self.velocity, (speed - BALL_DRAG * STEP).max(0.0) / speed);
        let ahead = along(self.position, self.velocity, STEP);
        self.position = arena::slide(self.position, ahead, BALL_RADIUS);
        // What has pushed it aside is a wall, and it bounces off that.
        let push = offset(ahead, self.position);
        let into = (self.velocity[0] * push[0] + self.velocity[1] * push[1]).min(0.0);
        if into < 0.0 {
            self.velocity =
                along(self.velocity, push, -2.0 * into / (push[0] * push[0] + push[1] * push[1]));
        }
    }
}

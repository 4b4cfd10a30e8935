//! Character bodies of either dimension.

use godot::classes::{CharacterBody2D, CharacterBody3D};
use godot::prelude::*;

use crate::physics::Axes;

/// A body that `move_and_slide` moves. It remembers what it has touched, which a rollback must restore.
pub enum Character {
    Flat(Gd<CharacterBody2D>),
    Solid(Gd<CharacterBody3D>),
}

/// The two have the same methods, and no trait in common.
macro_rules! either {
    ($character:expr, $body:pat => $run:expr) => {
        match $character {
            Character::Flat($body) => $run,
            Character::Solid($body) => $run,
        }
    };
}

impl Character {
    pub fn of(root: &Gd<Node>) -> Option<Self> {
        let flat = root.clone().try_cast().map(Self::Flat);
        flat.or_else(|root| root.try_cast().map(Self::Solid)).ok()
    }

    /// The sum of the directions to the floor or ceiling and the wall that it is touching.
    pub fn contacts(&self) -> Vector3 {
        either!(self, body => {
            let up = body.get_up_direction().widened();
            let wall = body.is_on_wall().then(|| -body.get_wall_normal().widened());
            let level = body.is_on_floor().then_some(-up).or(body.is_on_ceiling().then_some(up));
            wall.into_iter().chain(level).sum()
        })
    }

    /// Makes `is_on_floor` and its like agree with `contacts`. Godot has no setter for them, so the body is
    /// pressed that way, by a little more than its position's `rounding`, and then put back.
    pub fn restore_contacts(&mut self, contacts: Vector3, rounding: real) {
        either!(self, body => {
            let (position, velocity) = (body.get_position(), body.get_velocity());
            let reach = 4.0 * (rounding + body.get_safe_margin());
            // A body that moves up at all does not snap to the floor that it was on.
            let way = reach * (contacts + 0.01 * body.get_up_direction().widened());
            let delta = body.get_physics_process_delta_time() as real;
            body.set_velocity(Axes::narrowed(way / delta));
            body.move_and_slide();
            body.set_position(position);
            body.set_velocity(velocity);
        });
    }

    /// Whether the floor that it is on moves, if it is on one.
    pub fn is_floor_moving(&self) -> Option<bool> {
        either!(self, body => body.is_on_floor().then(|| !body.get_platform_velocity().is_zero_approx()))
    }

    /// Keeps as much as its `platform_on_leave` says of the speed of a floor that has moved `by` in this frame.
    pub fn leave_floor(&mut self, by: Transform3D) {
        const ADD_VELOCITY: i32 = 0;
        const ADD_UPWARD_VELOCITY: i32 = 1;
        either!(self, body => {
            let (place, up) = (body.get_global_position().widened(), body.get_up_direction().widened());
            let speed = (by * place - place) / body.get_physics_process_delta_time() as real;
            let kept = match body.get_platform_on_leave().ord() {
                _ if body.is_on_floor() => return,
                ADD_VELOCITY => speed,
                ADD_UPWARD_VELOCITY => speed - up * speed.dot(up).min(0.0),
                _ => return,
            };
            let velocity = body.get_velocity().widened() + kept;
            body.set_velocity(Axes::narrowed(velocity));
        });
    }
}

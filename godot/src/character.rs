//! Character bodies of either dimension, and the floors below them.

use godot::classes::{
    CharacterBody2D, CharacterBody3D, CircleShape2D, KinematicCollision2D, KinematicCollision3D,
    PhysicsServer2D, PhysicsServer3D, PhysicsShapeQueryParameters2D, PhysicsShapeQueryParameters3D,
    SphereShape3D,
};
use godot::prelude::*;

use crate::physics::Axes;

/// A body that `move_and_slide` moves. It remembers what it has touched, which a rollback must restore.
pub enum Character {
    Flat(Gd<CharacterBody2D>),
    Solid(Gd<CharacterBody3D>),
}

struct Floor {
    body: Rid,
    is_moving: bool,
    /// Its node, if that is among the character's platform layers.
    platform: Option<Gd<Node>>,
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

    pub fn is_on_moving_floor(&self) -> bool {
        either!(self, body => body.is_on_floor() && !body.get_platform_velocity().is_zero_approx())
    }

    /// What it stands on, or would fall onto within a second, if that is among its platform layers.
    pub fn floor_below(&mut self) -> Option<Gd<Node>> {
        self.probe()?.platform
    }

    /// The same for a body that Godot carries. Of two floors that it stands on, it gives the one that Godot has taken.
    pub fn platform_below(&mut self) -> Option<Gd<Node>> {
        const MOST_FLOORS: usize = 4;
        let is_carried =
            either!(&*self, body => body.is_on_floor()).then(|| self.is_on_moving_floor());
        let (mut passed, mut floor) = (Vec::new(), self.probe());
        while let Some(wrong) = floor.take_if(|it| is_carried == Some(!it.is_moving))
            && passed.len() < MOST_FLOORS
        {
            self.set_passes(*passed.push_mut(wrong.body), true);
            floor = self.probe();
        }
        passed.into_iter().for_each(|it| self.set_passes(it, false));
        floor?.platform
    }

    fn probe(&mut self) -> Option<Floor> {
        macro_rules! probe {
            ($body:ident, $collision:ty) => {{
                let (hit, from) = (<$collision>::new_gd(), $body.get_global_transform());
                let reach = $body.get_floor_snap_length().max($body.get_gravity().length() / 2.0);
                let way = -$body.get_up_direction() * reach;
                let has_hit = $body.test_move_ex(from, way).collision(&hit).done();
                let floor = has_hit.then(|| hit.get_collider())??;
                let layer = floor.get("collision_layer").try_to().unwrap_or(u32::MAX);
                let is_platform = layer & $body.get_platform_floor_layers() != 0;
                Some(Floor {
                    body: hit.get_collider_rid(),
                    is_moving: !hit.get_collider_velocity().is_zero_approx(),
                    platform: floor.try_cast().ok().filter(|_| is_platform),
                })
            }};
        }
        match self {
            Self::Flat(body) => probe!(body, KinematicCollision2D),
            Self::Solid(body) => probe!(body, KinematicCollision3D),
        }
    }

    fn set_passes(&self, other: Rid, passes: bool) {
        macro_rules! set {
            ($body:ident, $server:ty) => {
                match (<$server>::singleton(), passes) {
                    (mut it, true) => it.body_add_collision_exception($body.get_rid(), other),
                    (mut it, false) => it.body_remove_collision_exception($body.get_rid(), other),
                }
            };
        }
        match self {
            Self::Flat(body) => set!(body, PhysicsServer2D),
            Self::Solid(body) => set!(body, PhysicsServer3D),
        }
    }

    /// The bodies of its platform layers that it could stand on or hop over at this global position.
    pub fn floors_near(&self, position: &Variant) -> Vec<Gd<Node>> {
        const METRES: f32 = 5.0;
        const PIXELS: f32 = 500.0;
        /// Each tile of a map is one.
        const MOST_SHAPES: i32 = 4096;
        macro_rules! find {
            ($body:ident, $world:ident, $query:ty, $shape:ty, $radius:expr) => {{
                let (mut query, mut ball) = (<$query>::new_gd(), <$shape>::new_gd());
                ball.set_radius($radius);
                query.set_shape(&ball);
                let origin = query.get_transform();
                query.set_transform(origin.translated(position.to()));
                query.set_collision_mask($body.get_platform_floor_layers());
                let space = $body.$world().and_then(|it| it.get_direct_space_state());
                space.map(|mut it| it.intersect_shape_ex(&query).max_results(MOST_SHAPES).done())
            }};
        }
        let hits = match self {
            Self::Flat(body) => {
                find!(body, get_world_2d, PhysicsShapeQueryParameters2D, CircleShape2D, PIXELS)
            }
            Self::Solid(body) => {
                find!(body, get_world_3d, PhysicsShapeQueryParameters3D, SphereShape3D, METRES)
            }
        };
        let hits = hits.iter().flat_map(Array::iter_shared);
        hits.filter_map(|it| it.get("collider")?.try_to().ok()).collect()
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

//! What Godot's physics needs when nodes are moved from outside.

use godot::classes::{
    CharacterBody2D, CharacterBody3D, PhysicsBody2D, PhysicsBody3D, PhysicsServer2D,
    PhysicsServer3D, RigidBody2D, RigidBody3D, physics_server_2d, physics_server_3d,
};
use godot::prelude::*;

const SYNC: &str = "sync_to_physics";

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
}

/// A vector of two or three axes, as one of three.
pub trait Axes {
    fn widened(self) -> Vector3;
    fn narrowed(vector: Vector3) -> Self;
}

impl Axes for Vector2 {
    fn widened(self) -> Vector3 {
        Vector3::new(self.x, self.y, 0.0)
    }

    fn narrowed(vector: Vector3) -> Self {
        Self::new(vector.x, vector.y)
    }
}

impl Axes for Vector3 {
    fn widened(self) -> Vector3 {
        self
    }

    fn narrowed(vector: Vector3) -> Self {
        vector
    }
}

/// Freezes or thaws a rigid body, and says whether that was a change.
pub fn set_frozen(root: &Gd<Node>, is_frozen: bool) -> bool {
    macro_rules! freeze {
        ($class:ty) => {
            root.clone().try_cast::<$class>().is_ok_and(|mut body| {
                let was_frozen = body.is_freeze_enabled();
                body.set_freeze_enabled(is_frozen);
                was_frozen != is_frozen
            })
        };
    }
    freeze!(RigidBody3D) || freeze!(RigidBody2D)
}

/// Has queries find the bodies and areas under `node` where they now are, and not where the last frame left them.
pub fn update_colliders(node: &Gd<Node>) {
    // A kinematic body moves only in the next physics step, and a static one at once.
    macro_rules! update {
        ($spatial:ty, $body:ty, $server:ty, $modes:ident) => {
            if let Ok(mut spatial) = node.clone().try_cast::<$spatial>() {
                let mut server = <$server>::singleton();
                let body = node.clone().try_cast::<$body>().ok().map(|it| it.get_rid());
                let body =
                    body.filter(|&it| server.body_get_mode(it) == $modes::BodyMode::KINEMATIC);
                body.into_iter().for_each(|it| server.body_set_mode(it, $modes::BodyMode::STATIC));
                spatial.force_update_transform();
                body.into_iter()
                    .for_each(|it| server.body_set_mode(it, $modes::BodyMode::KINEMATIC));
            }
        };
    }
    update!(Node3D, PhysicsBody3D, PhysicsServer3D, physics_server_3d);
    update!(Node2D, PhysicsBody2D, PhysicsServer2D, physics_server_2d);
    node.get_children().iter_shared().for_each(|child| update_colliders(&child));
}

/// The animatable bodies under some nodes. With `sync_to_physics` one goes back on any move until the next physics
/// step, so that is off for as long as this lives.
pub struct Unsynced(Vec<Gd<Node>>);

impl Unsynced {
    pub fn under(roots: impl Iterator<Item = Gd<Node>>) -> Self {
        let all = roots.flat_map(|root| {
            let under = root.find_children_ex("*").owned(false).done();
            Vec::from_iter(under.iter_shared().chain([root]))
        });
        let is_animatable =
            |it: &Gd<Node>| it.is_class("AnimatableBody3D") || it.is_class("AnimatableBody2D");
        let mut bodies =
            Self(all.filter(|it| is_animatable(it) && it.get(SYNC).booleanize()).collect());
        bodies.sync(false);
        bodies
    }

    fn sync(&mut self, is_on: bool) {
        self.0
            .iter_mut()
            .filter(|it| it.is_instance_valid())
            .for_each(|it| it.set(SYNC, &is_on.to_variant()));
    }
}

impl Drop for Unsynced {
    fn drop(&mut self) {
        self.sync(true);
    }
}

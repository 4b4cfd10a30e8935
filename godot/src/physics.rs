//! What Godot's physics needs when nodes are moved from outside.

use godot::classes::{
    Area2D, Area3D, CharacterBody2D, CharacterBody3D, KinematicCollision2D, KinematicCollision3D,
    PhysicsBody2D, PhysicsBody3D, PhysicsServer2D, PhysicsServer3D, physics_server_2d,
    physics_server_3d,
};
use godot::prelude::*;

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

    pub fn is_on_moving_floor(&self) -> bool {
        either!(self, body => body.is_on_floor() && !body.get_platform_velocity().is_zero_approx())
    }

    /// What it stands on, or would fall onto within a second, if that is among its platform layers.
    pub fn floor_below(&mut self) -> Option<Gd<Node>> {
        macro_rules! find {
            ($body:ident, $collision:ty) => {{
                let (collision, from) = (<$collision>::new_gd(), $body.get_global_transform());
                let reach = $body.get_floor_snap_length().max($body.get_gravity().length() / 2.0);
                let way = -$body.get_up_direction() * reach;
                let has_hit = $body.test_move_ex(from, way).collision(&collision).done();
                (has_hit.then(|| collision.get_collider())??, $body.get_platform_floor_layers())
            }};
        }
        let (floor, layers) = match self {
            Self::Flat(body) => find!(body, KinematicCollision2D),
            Self::Solid(body) => find!(body, KinematicCollision3D),
        };
        let layer = floor.get("collision_layer").try_to().unwrap_or(u32::MAX);
        floor.try_cast().ok().filter(|_| layer & layers != 0)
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

/// Has queries find the bodies and areas under `node` where they now are, and not where the last frame left them.
pub fn update_colliders(node: &Gd<Node>) {
    macro_rules! update {
        ($body:ty, $area:ty, $server:ty, $names:ident) => {
            if let Ok(body) = node.clone().try_cast::<$body>() {
                let (mut server, id) = (<$server>::singleton(), body.get_rid());
                // A kinematic body moves only in the next physics step, and a static one at once.
                let is_kinematic = server.body_get_mode(id) == $names::BodyMode::KINEMATIC;
                if is_kinematic {
                    server.body_set_mode(id, $names::BodyMode::STATIC);
                }
                let place = body.get_global_transform().to_variant();
                server.body_set_state(id, $names::BodyState::TRANSFORM, &place);
                if is_kinematic {
                    server.body_set_mode(id, $names::BodyMode::KINEMATIC);
                }
            } else if let Ok(area) = node.clone().try_cast::<$area>() {
                <$server>::singleton()
                    .area_set_transform(area.get_rid(), area.get_global_transform());
            } else if node.has_method("force_update_transform") {
                node.clone().call("force_update_transform", &[]);
            }
        };
    }
    if node.is_class("Node3D") {
        update!(PhysicsBody3D, Area3D, PhysicsServer3D, physics_server_3d);
    } else {
        update!(PhysicsBody2D, Area2D, PhysicsServer2D, physics_server_2d);
    }
    node.get_children().iter_shared().for_each(|child| update_colliders(&child));
}

/// Settings of bodies that are changed for a while, each with the value that the game gave it.
#[derive(Default)]
#[must_use]
pub struct Overrides(Vec<(Gd<Node>, &'static str, Variant)>);

impl Overrides {
    /// For nodes that another machine moves.
    pub fn held(nodes: impl Iterator<Item = Gd<Node>>) -> Self {
        nodes.fold(Self::default(), |all, it| {
            all.with(&it, ["RigidBody2D", "RigidBody3D"], "freeze", true).with_unsynced(&it)
        })
    }

    /// For everything under some nodes that are about to be moved and moved back.
    pub fn unsynced(roots: impl Iterator<Item = Gd<Node>>) -> Self {
        let all = roots.flat_map(|root| {
            let under = root.find_children_ex("*").owned(false).done();
            Vec::from_iter(under.iter_shared().chain([root]))
        });
        all.fold(Self::default(), |all, it| all.with_unsynced(&it))
    }

    /// For a character on a carrier, which `move_and_slide` would have move it a second time.
    pub fn carried(root: &Gd<Node>) -> Self {
        Self::default().with(
            root,
            ["CharacterBody2D", "CharacterBody3D"],
            "platform_floor_layers",
            0,
        )
    }

    pub fn undo(self) {
        for (mut node, property, value) in self.0.into_iter().filter(|it| it.0.is_instance_valid())
        {
            node.set(property, &value);
        }
    }

    /// With `sync_to_physics` a body goes back on any move until the next physics step. So it is a frame late, and
    /// a turn undoes the move before it.
    fn with_unsynced(self, node: &Gd<Node>) -> Self {
        self.with(node, ["AnimatableBody2D", "AnimatableBody3D"], "sync_to_physics", false)
    }

    /// Changes a node only if it is of one of the `classes`.
    fn with(
        mut self,
        node: &Gd<Node>,
        classes: [&str; 2],
        property: &'static str,
        value: impl ToGodot,
    ) -> Self {
        if classes.into_iter().any(|it| node.is_class(it)) {
            let (old, new) = (node.get(property), value.to_variant());
            if old != new {
                node.clone().set(property, &new);
                self.0.push((node.clone(), property, old));
            }
        }
        self
    }
}

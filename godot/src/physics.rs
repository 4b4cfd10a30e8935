//! What Godot's physics needs when nodes are moved from outside.

use godot::classes::{
    Area2D, Area3D, PhysicsBody2D, PhysicsBody3D, PhysicsServer2D, PhysicsServer3D,
    physics_server_2d, physics_server_3d,
};
use godot::prelude::*;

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

/// Moves a vector of either kind, and leaves any other value as it is.
pub fn transformed(by: Transform3D, value: &Variant) -> Variant {
    let flat = value.try_to().map(|it: Vector2| Vector2::narrowed(by * it.widened()).to_variant());
    let solid = || value.try_to().map(|it: Vector3| (by * it).to_variant());
    flat.or_else(|_| solid()).unwrap_or_else(|_| value.clone())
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

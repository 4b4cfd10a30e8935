//! A moving body that a pawn stands on.

use bunchwire::ActorId;
use godot::prelude::*;

use super::ActorNode;
use super::space::Spatial;
use crate::physics::Axes;

/// It carries the pawn without being its parent. A client draws it in the past, so only a place that is relative
/// to it can be the same there as on the server.
#[derive(Clone, Copy)]
pub struct Base {
    actor: ActorId,
    root: InstanceId,
    /// Its rotation is replicated.
    turns: bool,
    /// Where it was when this was made, or last caught up.
    frame: Transform3D,
}

impl Base {
    pub fn of(node: &ActorNode) -> Option<Self> {
        let turns = node.class().masks.orientation != 0;
        Self { actor: node.id(), root: node.root_id(), turns, frame: Transform3D::IDENTITY }
            .caught_up()
    }

    pub fn actor(&self) -> ActorId {
        self.actor
    }

    pub fn turns(&self) -> bool {
        self.turns
    }

    pub fn frame(&self) -> Transform3D {
        self.frame
    }

    /// The same where it is now, unless it has left the tree.
    pub fn caught_up(&self) -> Option<Self> {
        let root =
            Gd::<Node>::try_from_instance_id(self.root).ok().filter(|it| it.is_inside_tree())?;
        let (basis, origin) = match Spatial::of(&root)? {
            Spatial::Flat(node) => (
                Basis::from_axis_angle(Vector3::BACK, node.get_global_rotation()),
                node.get_global_position().widened(),
            ),
            Spatial::Solid(node) => {
                (node.get_global_basis().orthonormalized(), node.get_global_position())
            }
        };
        let frame = Transform3D::new(if self.turns { basis } else { Basis::IDENTITY }, origin);
        Some(Self { frame, ..*self })
    }
}

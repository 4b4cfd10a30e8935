//! Hiding a writer's boarding from a listen server's own player.

use std::cell::RefCell;
use std::collections::BTreeMap;

use bunchwire::ActorId;
use godot::prelude::*;

use crate::clock::physics_rate;
use crate::stage::{ActorNode, NodeTable};

/// About the lag that a leap comes from, so that a glide is about as fast as the platform.
const SECONDS: real = 0.3;

/// A writer draws a platform in the past, so its node leaps when it boards or leaves that. The node is the truth,
/// so it is shifted back only between physics frames, where it is drawn.
#[derive(Default)]
pub struct Glides(RefCell<BTreeMap<ActorId, Glide>>);

struct Glide {
    /// From where the node is to where it is drawn.
    way: Vector3,
    frames_left: real,
    teleports: u8,
    /// Its true and its drawn position, while it has the second.
    shift: Option<(Vector3, Vector3)>,
}

impl Glide {
    /// None, if it is not shifted, or the game has moved it since.
    fn true_position(&self, node: &ActorNode) -> Option<Vector3> {
        let (truth, drawn) = self.shift?;
        (node.properties().spatial()?.position() == drawn).then_some(truth)
    }
}

impl Glides {
    pub fn start(&self, node: &ActorNode, from: Vector3) {
        let Some(root) = node.properties().spatial() else { return };
        let mut all = self.0.borrow_mut();
        let glide = Glide {
            way: from - root.position() + all.get(&node.id()).map_or(Vector3::ZERO, |it| it.way),
            frames_left: SECONDS * physics_rate() as real,
            teleports: node.properties().teleports(),
            shift: None,
        };
        all.insert(node.id(), glide);
    }

    pub fn is_shifted(&self, node: &ActorNode) -> bool {
        self.0.borrow().get(&node.id()).is_some_and(|it| it.true_position(node).is_some())
    }

    /// Call it as a physics frame ends.
    pub fn shift(&self, nodes: &NodeTable) {
        self.retain(nodes, |node, glide| {
            let is_on = glide.frames_left > 1.0 && glide.teleports == node.properties().teleports();
            let root = node.properties().spatial().filter(|_| is_on)?;
            glide.way -= glide.way / glide.frames_left;
            glide.frames_left -= 1.0;
            let truth = root.position();
            root.set_position(truth + glide.way);
            glide.shift = Some((truth, root.position()));
            Some(())
        });
    }

    /// Call it as one begins.
    pub fn restore(&self, nodes: &NodeTable) {
        self.retain(nodes, |node, glide| {
            node.properties().spatial()?.set_position(glide.true_position(node)?);
            glide.shift = None;
            Some(())
        });
    }

    /// Moving a node can run the game's code, so nothing is borrowed meanwhile.
    fn retain(&self, nodes: &NodeTable, each: impl Fn(&ActorNode, &mut Glide) -> Option<()>) {
        let mut all = self.0.take();
        all.retain(|&actor, glide| nodes.get(actor).and_then(|it| each(&it, glide)).is_some());
        self.0.replace(all);
    }
}

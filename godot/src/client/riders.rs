//! Riders whose carriers a client lacks.

use std::cell::RefCell;
use std::collections::BTreeMap;

use bunchwire::ActorId;
use godot::prelude::*;

use super::ClientWorld;
use crate::stage::{Actors, Stage, hang};

/// A rider's position is relative to its carrier, which may be late, or out of view. It is hidden meanwhile.
#[derive(Default)]
pub struct Riders {
    /// With whether each was visible.
    stranded: RefCell<BTreeMap<ActorId, bool>>,
}

impl Riders {
    pub fn update(&self, world: &ClientWorld, stage: &Stage) {
        let nodes = stage.nodes();
        self.stranded.borrow_mut().retain(|&actor, _| nodes.get(actor).is_some());
        for node in nodes.all() {
            let is_stranded = world.carrier(node.id()).is_some_and(|it| nodes.get(it).is_none());
            let was_visible = self.stranded.borrow().get(&node.id()).copied();
            let has_changed = is_stranded != was_visible.is_some();
            let Some(mut root) = has_changed.then(|| node.root()).flatten() else { continue };
            match was_visible {
                None => {
                    _ = self
                        .stranded
                        .borrow_mut()
                        .insert(node.id(), root.get("visible").booleanize())
                }
                Some(_) => {
                    self.stranded.borrow_mut().remove(&node.id());
                    hang(stage, world, &node);
                    node.set_values(&world.values(&node, node.class().masks.position));
                }
            }
            if root.is_instance_valid() {
                root.set("visible", &was_visible.unwrap_or(false).to_variant());
            }
        }
    }
}

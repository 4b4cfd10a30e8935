//! Riders whose carriers a client lacks.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Duration;

use bunchwire::ActorId;
use godot::prelude::*;

use super::ClientWorld;
use crate::stage::{ActorNode, Actors, Stage, hang};

/// For how long the news of a carrier's spawn, or of the end of a ride, may be late.
pub const PATIENCE: Duration = Duration::from_secs(1);

/// A rider's position is relative to its carrier, which may be late, gone or out of view. The rider stays where it
/// was meanwhile, and is hidden if that lasts.
#[derive(Default)]
pub struct Riders(RefCell<BTreeMap<ActorId, Stranded>>);

struct Stranded {
    transform: Variant,
    hides_at: Duration,
    /// Whether the game had it visible, once it is hidden.
    was_visible: Option<bool>,
}

impl Riders {
    /// Call it while a node that may have lost its carrier is still in its place.
    pub fn note(&self, world: &ClientWorld, node: &ActorNode, patience: Duration) {
        let is_new = world.is_stranded(node) && !self.0.borrow().contains_key(&node.id());
        if let Some(root) = is_new.then(|| node.root()).flatten() {
            let (transform, hides_at) = (root.get("transform"), world.client().now() + patience);
            self.0
                .borrow_mut()
                .insert(node.id(), Stranded { transform, hides_at, was_visible: None });
        }
    }

    pub fn update(&self, world: &ClientWorld, stage: &Stage) {
        stage.nodes().all().iter().for_each(|it| self.note(world, it, PATIENCE));
        for (actor, mut rider) in self.0.take() {
            let Some(node) = stage.nodes().get(actor) else { continue };
            if world.is_stranded(&node) {
                rider.hold(&node, world.client().now());
                self.0.borrow_mut().insert(actor, rider);
            } else {
                rider.release(world, stage, &node);
            }
        }
    }
}

impl Stranded {
    fn hold(&mut self, node: &ActorNode, now: Duration) {
        set(node, "transform", &self.transform);
        if now >= self.hides_at && self.was_visible.is_none() {
            self.was_visible = node.root().map(|it| it.get("visible").booleanize());
            set(node, "visible", &false.to_variant());
        }
    }

    fn release(self, world: &ClientWorld, stage: &Stage, node: &ActorNode) {
        let masks = node.class().masks;
        hang(stage, world, node);
        node.set_values(&world.values(node, masks.position | masks.orientation));
        if world.writing(node) != 0 {
            world.on_granted(node);
        }
        self.was_visible.into_iter().for_each(|it| set(node, "visible", &it.to_variant()));
    }
}

fn set(node: &ActorNode, property: &str, value: &Variant) {
    node.root().into_iter().for_each(|mut it| it.set(property, value));
}

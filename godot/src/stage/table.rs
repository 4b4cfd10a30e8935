//! Which node is which actor.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use bunchwire::{ActorId, Value};
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::{ActorNode, Base, Values};
use crate::catalog::Mask;

#[derive(Default)]
pub struct NodeTable {
    by_actor: RefCell<BTreeMap<ActorId, Rc<ActorNode>>>,
    /// Those that steps or writes can change, which are usually few.
    driven: RefCell<BTreeMap<ActorId, Rc<ActorNode>>>,
    by_root: RefCell<FxHashMap<InstanceId, Rc<ActorNode>>>,
}

impl NodeTable {
    pub fn insert(&self, node: &Rc<ActorNode>) {
        self.by_actor.borrow_mut().insert(node.id(), node.clone());
        self.by_root.borrow_mut().insert(node.root_id(), node.clone());
        if node.class().masks.driven() != 0 {
            self.driven.borrow_mut().insert(node.id(), node.clone());
        }
    }

    pub fn remove(&self, node: &ActorNode) {
        self.by_actor.borrow_mut().remove(&node.id());
        self.driven.borrow_mut().remove(&node.id());
        self.by_root.borrow_mut().remove(&node.root_id());
    }

    pub fn len(&self) -> usize {
        self.by_actor.borrow().len()
    }

    pub fn get(&self, actor: ActorId) -> Option<Rc<ActorNode>> {
        self.by_actor.borrow().get(&actor).cloned()
    }

    pub fn with_root(&self, root: InstanceId) -> Option<Rc<ActorNode>> {
        self.by_root.borrow().get(&root).cloned()
    }

    /// The nearest actor above a node that can carry it.
    pub fn carrier_above(&self, node: &Gd<Node>) -> Option<Rc<ActorNode>> {
        let above = std::iter::successors(node.get_parent(), |it| it.get_parent());
        above.filter_map(|it| self.with_root(it.instance_id())).find(|it| it.can_carry())
    }

    /// The actor that a floor is part of. A predicted pawn is no base, since steps move its node back and forth.
    pub fn base_with(&self, floor: Gd<Node>) -> Option<Base> {
        let above = std::iter::successors(Some(floor), |it| it.get_parent());
        let mut actors = above.filter_map(|it| self.with_root(it.instance_id()));
        let actor = actors.find(|it| it.class().has_position);
        Base::of(&*actor.filter(|it| it.class().input_kind.is_none())?)
    }

    /// A list of its own, so that the game may add and remove nodes meanwhile.
    pub fn all(&self) -> Vec<Rc<ActorNode>> {
        self.matching(|_| true)
    }

    pub fn driven(&self) -> Vec<Rc<ActorNode>> {
        self.driven.borrow().values().cloned().collect()
    }

    /// Moves the pawns that stand on moving bodies along with those.
    pub fn follow_bases(&self) {
        self.driven().iter().for_each(|it| it.properties().follow_base(!it.moves_itself()));
    }

    /// Call it before a frame's steps.
    pub fn update_seats(&self) {
        for node in self.driven() {
            let Some(root) = node.root() else { continue };
            node.seat().update(&root, self.carrier_above(&root).and_then(|it| Base::of(&it)));
        }
    }

    pub fn matching(&self, is_wanted: impl Fn(&ActorNode) -> bool) -> Vec<Rc<ActorNode>> {
        self.by_actor.borrow().values().filter(|it| is_wanted(it)).cloned().collect()
    }

    /// The actor whose root a variant holds. Any other node, or a freed one, is sent as null.
    pub fn actor_of(&self, value: &Variant) -> Option<ActorId> {
        Some(self.with_root(value.object_id_unchecked()?)?.id())
    }

    pub fn root_of(&self, actor: ActorId) -> Variant {
        self.get(actor).and_then(|it| it.root()).to_variant()
    }

    /// Some of a node's properties, as `value` gives each by its index.
    pub fn values<'v, E>(
        &self,
        node: &ActorNode,
        mask: Mask,
        value: impl Fn(usize) -> Result<Value<'v>, E>,
    ) -> Values {
        let properties = node.properties().among(mask);
        let each =
            properties.map(|it| Some((it.index(), it.incoming(&value(it.index()).ok()?, self)?)));
        each.flatten().collect()
    }
}

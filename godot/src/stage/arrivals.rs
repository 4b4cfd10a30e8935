//! Making nodes for actors that the network has: on a client, and on a server for a map or a restored match.

use std::rc::Rc;

use bunchwire::ActorId;
use godot::prelude::*;

use super::parents::{PathKey, search};
use super::{ActorNode, Base, Control, Space, Stage, Values};
use crate::catalog::{ALL, Mask, instantiate};
use crate::classes::BunchwireActor;
use crate::error::{Result, error, or_report};

/// The actors of either end. No method runs any of the game's code.
pub trait Actors {
    fn class_index(&self, actor: ActorId) -> Option<usize>;
    fn carrier(&self, actor: ActorId) -> Option<ActorId>;
    /// The carrier as this end has chosen it, which on a client may be ahead of the server's.
    fn base(&self, actor: ActorId) -> Option<ActorId>;
    fn chooses_base(&self, node: &ActorNode) -> bool;
    /// Says whether it could.
    fn attach(&self, actor: ActorId, base: Option<ActorId>) -> bool;
    fn placed(&self, name: &str) -> Option<ActorId>;
    fn values(&self, node: &ActorNode, mask: Mask) -> Values;
    fn control(&self, node: &ActorNode) -> Control;
}

/// Nodes that are yet to enter the tree. All are known before any gets its values, so references resolve.
pub struct Arrivals<'a, A> {
    stage: &'a Stage,
    actors: &'a A,
    map: Option<Gd<Node>>,
    nodes: Vec<Rc<ActorNode>>,
    /// The map's actors that were destroyed earlier in the match. They enter with it, for its script's sake.
    destroyed: Vec<Gd<Node>>,
}

impl<'a, A: Actors> Arrivals<'a, A> {
    pub fn new(stage: &'a Stage, actors: &'a A) -> Self {
        Self { stage, actors, map: None, nodes: Vec::new(), destroyed: Vec::new() }
    }

    /// Replaces the map. A game need have no scene for it.
    pub fn add_map(&mut self, name: &str) -> Result {
        self.stage.discard_map();
        let Some(map) = self.stage.catalog().maps().iter().find(|it| it.name == name) else {
            return match self.stage.catalog().maps() {
                [] => Ok(()),
                _ => Err(error!("the server is on the map {name}, which is not among the maps")),
            };
        };
        let top = instantiate(&map.scene)?;
        for path in &map.actors {
            let Some(root) = top.get_node_or_null(path) else { continue };
            match self.actors.placed(&path.to_string()) {
                Some(actor) => self.add_node(actor, &root, true).into_iter().for_each(|node| {
                    node.properties().set_space(Space::in_map(&root, &top));
                }),
                None => self.destroyed.push_mut(root).queue_free(),
            }
        }
        self.map = Some(top);
        Ok(())
    }

    /// Does nothing for an actor that has a node already, or no scene.
    pub fn add_actor(&mut self, actor: ActorId) {
        if let Some(node) = self.stage.parked.borrow_mut().remove(&actor) {
            self.stage.nodes().insert(&node);
            self.nodes.push(node);
        }
        let class = self.actors.class_index(actor).and_then(|it| self.stage.catalog().class(it));
        let scene = class.and_then(|it| it.scene.as_ref());
        if let Some(scene) = scene.filter(|_| self.stage.nodes().get(actor).is_none())
            && let Some(root) = or_report(instantiate(scene))
        {
            self.add_node(actor, &root, false);
        }
    }

    fn add_node(
        &mut self,
        actor: ActorId,
        root: &Gd<Node>,
        is_placed: bool,
    ) -> Option<Rc<ActorNode>> {
        let class = self.stage.catalog().class(self.actors.class_index(actor)?)?.clone();
        let node = ActorNode::new(actor, class, (root, BunchwireActor::of(root)?), is_placed);
        self.stage.nodes().insert(&node);
        self.nodes.push(node.clone());
        Some(node)
    }

    /// Each node has its values and its owner by its `_ready`.
    pub fn enter(self) {
        let Self { stage, actors, map, mut nodes, destroyed } = self;
        let is_in_map = |node: &ActorNode| {
            map.as_ref()
                .zip(node.root())
                .is_some_and(|(map, it)| *map == it || map.is_ancestor_of(&it))
        };
        let depth = |node: &Rc<ActorNode>| {
            let carriers = std::iter::successors(Some(node.id()), |&it| actors.carrier(it));
            carriers.take(bunchwire::limits::NESTING + 1).count()
        };
        nodes.sort_by_cached_key(depth);
        nodes.iter().for_each(|node| _ = node.set_control(actors.control(node)));
        let (placed, spawned): (Vec<_>, Vec<_>) = nodes.iter().partition(|it| is_in_map(it));

        let fill = |node: &ActorNode| {
            node.set_values(&actors.values(node, ALL));
            node.announce_changes(ALL);
        };
        placed.iter().for_each(|node| fill(node));
        map.iter().for_each(|map| stage.add_map(map.clone()));
        destroyed.into_iter().filter(Gd::is_instance_valid).for_each(|it| stage.discard(it));
        // A restored match may have moved some of a map's actors to other parents.
        placed.iter().filter(|node| hang(stage, actors, node)).for_each(|node| fill(node));
        for node in spawned {
            let Some((mut parent, root)) = choose_parent(stage, actors, node).zip(node.root())
            else {
                continue;
            };
            fill(node);
            if parent.is_instance_valid() && root.is_instance_valid() {
                parent.add_child_ex(&root).force_readable_name(true).done();
            }
        }
        nodes.iter().for_each(|node| node.announce_control(Control::default()));
        if let Some(map) = map.filter(Gd::is_instance_valid) {
            stage.emit("map_loaded", &[map.to_variant()]);
        }
    }
}

/// Moves a node that is in the tree to the parent that the server has for it, and says whether that is another
/// parent or carrier.
pub fn hang(stage: &Stage, actors: &impl Actors, node: &ActorNode) -> bool {
    let Some((parent, mut root)) = choose_parent(stage, actors, node).zip(node.root()) else {
        return false;
    };
    let is_moved = root.get_parent().is_some_and(|it| it != parent);
    if is_moved {
        root.reparent(&parent);
    }
    is_moved || actors.carrier(node.id()).is_some()
}

/// Also gives the node that parent's space. Where only the server has that parent, the anchor stands in.
fn choose_parent(stage: &Stage, actors: &impl Actors, node: &ActorNode) -> Option<Gd<Node>> {
    let root = node.root()?;
    let is_outside = |it: &Gd<Node>| *it != root && !root.is_ancestor_of(it);
    let key = actors.values(node, node.class().masks.parent).pop();
    let key = PathKey(key.and_then(|(_, it)| it.try_to().ok()).unwrap_or(0));

    let carrier = actors.carrier(node.id()).filter(|_| !key.has_base());
    let base = actors.base(node.id()).filter(|_| carrier.is_none());
    let [base, carrier] = [base, carrier].map(|it| stage.nodes().get(it?));
    let key = key.with_base(false);
    let (parent, anchor) = match carrier.and_then(|it| it.root()).filter(is_outside) {
        Some(carrier) => (search(&carrier, key, stage.nodes()), carrier),
        None => (stage.parent_with(key), stage.session()?),
    };
    let parent = parent.filter(is_outside).unwrap_or(anchor.clone());
    node.properties()
        .set_space(Space::under(&root, &parent, &anchor).on(base.and_then(|it| Base::of(&it))));
    Some(parent)
}

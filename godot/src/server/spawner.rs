//! Keeping a server's actors in step with the nodes that its game adds, moves and frees.

use std::cell::RefCell;
use std::rc::Rc;

use bunchwire::host::ServerHost;
use bunchwire::{ActorId, Dormancy, Relevancy};
use godot::prelude::*;

use crate::classes::BunchwireActor;
use crate::error::{Result, error, or_report};
use crate::stage::{ActorNode, Space, Stage, is_doomed};
use crate::veils::Veiled;

/// A change of parent is an exit and an entry, so the tree is looked at only once the game is done with it.
#[derive(Default)]
pub struct Spawner {
    /// The roots that have entered or left the tree, or been tuned.
    noticed: RefCell<Vec<InstanceId>>,
    veiled: Veiled,
}

impl Spawner {
    pub fn notice(&self, root: InstanceId) {
        self.noticed.borrow_mut().push(root);
    }

    pub fn on_new_map(&self, server: &ServerHost) {
        self.veiled.on_new_map(server);
    }

    pub fn set_relevancy(
        &self,
        server: &mut ServerHost,
        node: &ActorNode,
        relevancy: Relevancy,
    ) -> Result {
        server.set_relevancy(node.id(), relevancy)?;
        self.veil(server, node, relevancy)
    }

    fn veil(&self, server: &mut ServerHost, node: &ActorNode, relevancy: Relevancy) -> Result {
        match node.is_placed() && relevancy != Relevancy::Always {
            true => self.veiled.add(server, node.id()),
            false => Ok(()),
        }
    }

    /// Gives the nodes of the actors that it has made.
    pub fn follow(&self, stage: &Stage, server: &mut ServerHost) -> Vec<Rc<ActorNode>> {
        let Some(session) = stage.session() else { return Vec::new() };
        let (mut spawned, mut present) = (Vec::new(), Vec::new());
        for id in self.noticed.take() {
            let root =
                Gd::<Node>::try_from_instance_id(id).ok().filter(|it| session.is_ancestor_of(it));
            match (stage.nodes().with_root(id), root.filter(|it| BunchwireActor::of(it).is_some()))
            {
                (Some(node), Some(root)) => present.push((node, root)),
                (Some(node), None) => {
                    stage.nodes().remove(&node);
                    // Unlike a plain end, this takes its last values along, whatever has been lost before.
                    _ = server.tear_off(node.id());
                    server.destroy(node.id());
                }
                (None, Some(root)) if !is_doomed(&root) => {
                    if let Some(node) = or_report(spawn(stage, server, &root)) {
                        spawned.push(node.clone());
                        present.push((node, root));
                    }
                }
                (None, _) => {}
            }
        }
        for (node, root) in &present {
            let tuned = tune(server, node)
                .and_then(|()| self.veil(server, node, node.tuning().get().relevancy));
            or_report(tuned.map_err(|error| error.within(root.get_name())));
        }
        // All are loosened first, since a rider may have become its carrier's carrier.
        let hangings =
            present.iter().map(|(node, root)| (node.id(), hang(stage, &session, node, root)));
        let moved = Vec::from_iter(hangings.filter(|&(actor, to)| server.attached_to(actor) != to));
        for (actor, to) in moved.iter().map(|&(actor, _)| (actor, None)).chain(moved.clone()) {
            or_report(server.attach(actor, to).map_err(Into::into));
        }
        spawned
    }
}

pub fn spawn(stage: &Stage, server: &mut ServerHost, root: &Gd<Node>) -> Result<Rc<ActorNode>> {
    let (name, path) = (root.get_name(), root.get_scene_file_path());
    let marker = BunchwireActor::of(root).ok_or_else(|| error!("{name} has no BunchwireActor"))?;
    let class = stage.catalog().class_of_scene(&path).ok_or_else(|| match path.is_empty() {
        true => error!("{name} is not the root of a saved scene, so no client can make it"),
        false => error!("{name}: add {path} to the session's scenes"),
    })?;
    let node =
        ActorNode::new(server.spawn_class(class.index)?, class.clone(), (root, marker), false);
    stage.nodes().insert(&node);
    Ok(node)
}

/// Passes on only what has changed, so that a group that the game has set stays.
fn tune(server: &mut ServerHost, node: &ActorNode) -> Result {
    let Some(new) = node.marker().map(|it| it.bind().tuning()) else { return Ok(()) };
    let (old, actor) = (node.tuning().replace(new), node.id());
    if new.relevancy != old.relevancy {
        server.set_relevancy(actor, new.relevancy)?;
    }
    if (new.priority, new.frequency) != (old.priority, old.frequency) {
        server.set_priority(actor, new.priority)?;
        server.set_update_frequency(actor, new.frequency)?;
    }
    if new.is_dormant != old.is_dormant {
        server.set_dormancy(actor, if new.is_dormant { Dormancy::All } else { Dormancy::Awake })?;
    }
    Ok(())
}

/// Gives a node its space, and says what carries it: the nearest actor above it that can, or else its base.
fn hang(stage: &Stage, session: &Gd<Node>, node: &ActorNode, root: &Gd<Node>) -> Option<ActorId> {
    let parent = root.get_parent()?;
    let carrier = stage.nodes().carrier_above(root);
    let anchor = carrier.as_ref().and_then(|it| it.root());
    let base = node.properties().base().filter(|_| carrier.is_none());
    node.properties()
        .set_space(Space::under(root, &parent, anchor.as_ref().unwrap_or(session)).on(base));
    carrier.map(|it| it.id()).or(base.map(|it| it.actor()))
}

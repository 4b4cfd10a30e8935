//! Keeping a server's actors in step with the nodes that its game adds, moves and frees.

use std::cell::RefCell;
use std::rc::Rc;

use bunchwire::host::ServerHost;
use bunchwire::{ActorId, Dormancy};
use godot::prelude::*;

use crate::classes::BunchwireActor;
use crate::error::{Result, error, or_report};
use crate::stage::{ActorNode, Space, Stage, is_doomed};

/// A change of parent is an exit and an entry, so the tree is looked at only once the game is done with it.
#[derive(Default)]
pub struct Spawner {
    /// The roots that have entered or left the tree, or changed their dormancy.
    noticed: RefCell<Vec<InstanceId>>,
}

impl Spawner {
    pub fn notice(&self, root: InstanceId) {
        self.noticed.borrow_mut().push(root);
    }

    /// Gives the nodes of the actors that it has made.
    pub fn follow(&self, stage: &Stage, server: &mut ServerHost) -> Vec<Rc<ActorNode>> {
        let Some(session) = stage.session() else { return Vec::new() };
        let (mut spawned, mut present) = (Vec::new(), Vec::new());
        for id in self.noticed.take() {
            let root =
                Gd::<Node>::try_from_instance_id(id).ok().filter(|it| session.is_ancestor_of(it));
            let scene = root.and_then(|root| Some((BunchwireActor::of(&root)?, root)));
            match (stage.nodes().with_root(id), scene) {
                (Some(node), Some((_, root))) => present.push((node, root)),
                (Some(node), None) => {
                    stage.nodes().remove(&node);
                    server.destroy(node.id());
                }
                (None, Some((marker, root))) if !is_doomed(&root) => {
                    let node = spawn(stage, server, (&root, marker));
                    if let Some(node) =
                        or_report(node.map_err(|error| error.within(root.get_name())))
                    {
                        spawned.push(node.clone());
                        present.push((node, root));
                    }
                }
                (None, _) => {}
            }
        }
        for (node, _) in &present {
            let is_dormant = node.marker().is_some_and(|it| it.bind().is_dormant());
            node.is_dormant().set(is_dormant);
            _ = server
                .set_dormancy(node.id(), if is_dormant { Dormancy::All } else { Dormancy::Awake });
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

fn spawn(
    stage: &Stage,
    server: &mut ServerHost,
    (root, marker): (&Gd<Node>, Gd<BunchwireActor>),
) -> Result<Rc<ActorNode>> {
    let path = root.get_scene_file_path();
    let class = stage.catalog().class_of_scene(&path).ok_or_else(|| match path.is_empty() {
        true => error!("it is not the root of a saved scene, so no client can make it"),
        false => error!("add {path} to the session's scenes"),
    })?;
    let actor = server.spawn_class(class.index)?;
    let node = ActorNode::new(actor, class.clone(), (root, marker));
    stage.nodes().insert(&node);
    Ok(node)
}

/// Gives a node its space, and says what carries it: the nearest actor above it that has a position.
fn hang(stage: &Stage, session: &Gd<Node>, node: &ActorNode, root: &Gd<Node>) -> Option<ActorId> {
    let parent = root.get_parent()?;
    let above = std::iter::successors(Some(parent.clone()), |it| it.get_parent());
    let mut actors = above.filter_map(|it| stage.nodes().with_root(it.instance_id()));
    let carrier = actors.find(|it| it.class().has_position);
    let anchor = carrier.as_ref().and_then(|it| it.root());
    node.properties().set_space(Space::under(root, &parent, anchor.as_ref().unwrap_or(session)));
    carrier.map(|it| it.id())
}

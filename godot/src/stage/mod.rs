//! The part of the scene tree that one session runs: its map, its actors' nodes and its players.

mod actor_node;
mod arrivals;
mod base;
mod parents;
mod properties;
mod roster;
mod seat;
mod space;
mod table;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use bunchwire::replay::Clip;
use bunchwire::{ActorId, Call};
use godot::prelude::*;

pub use self::actor_node::{ActorNode, Control, Tuning, Values};
pub use self::arrivals::{Actors, Arrivals, hang};
pub use self::base::Base;
use self::parents::{Parents, PathKey};
pub use self::properties::{Properties, Property};
pub use self::roster::{PeerId, Player, Roster, SERVER, peer_id};
pub use self::space::Space;
pub use self::table::NodeTable;
use crate::catalog::Catalog;
use crate::classes::BunchwireActor;
use crate::error::{Result, error, or_report};

pub struct Stage {
    /// None once the game has left, which it may do from any signal.
    session: RefCell<Option<Gd<Node>>>,
    catalog: Catalog,
    nodes: NodeTable,
    roster: Roster,
    parents: Parents,
    /// The map's actors that are hidden from this client.
    parked: RefCell<BTreeMap<ActorId, Rc<ActorNode>>>,
    map: RefCell<Option<Gd<Node>>>,
    /// Whose RPC is running.
    sender: Cell<PeerId>,
    is_locked: Cell<bool>,
}

impl Stage {
    pub fn new(session: Gd<Node>, catalog: Catalog) -> Self {
        Self {
            session: Some(session).into(),
            catalog,
            nodes: NodeTable::default(),
            roster: Roster::default(),
            parents: Parents::default(),
            parked: RefCell::default(),
            map: RefCell::default(),
            sender: Cell::new(0),
            is_locked: Cell::new(false),
        }
    }

    pub fn session(&self) -> Option<Gd<Node>> {
        self.session.borrow().as_ref().filter(|it| it.is_instance_valid()).cloned()
    }

    pub fn is_open(&self) -> bool {
        self.session.borrow().is_some()
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    pub fn nodes(&self) -> &NodeTable {
        &self.nodes
    }

    pub fn roster(&self) -> &Roster {
        &self.roster
    }

    pub fn sender(&self) -> PeerId {
        self.sender.get()
    }

    /// Emits a signal of the session.
    pub fn emit(&self, signal: &str, arguments: &[Variant]) {
        self.session().into_iter().for_each(|mut it| _ = it.emit_signal(signal, arguments));
    }

    /// The game can still ask for its name.
    pub fn remove_player(&self, peer: PeerId) {
        self.emit("player_removed", vslice![peer]);
        self.roster.remove(peer);
    }

    pub fn announce_killcam(&self, clip: &Clip) {
        if let Some(bytes) = or_report(clip.to_bytes().map_err(Into::into)) {
            self.emit("killcam_received", &[PackedByteArray::from(bytes).to_variant()]);
        }
    }

    /// Runs the game's code while the server or client is in use.
    pub fn locked<T>(&self, run: impl FnOnce() -> T) -> T {
        self.is_locked.set(true);
        let outcome = run();
        self.is_locked.set(false);
        outcome
    }

    pub fn require_unlocked(&self) -> Result {
        match self.is_locked.get() {
            true => Err(error!("not within _step or _check_write: return an action, or defer it")),
            false => Ok(()),
        }
    }

    /// Runs the method of an RPC, if its actor has a node and that has the method.
    pub fn run_call(&self, call: &Call, sender: PeerId) -> Result {
        let Some(node) = self.nodes.get(call.actor()) else { return Ok(()) };
        let Some(method) = node.class().method_of(call.rpc_index()) else { return Ok(()) };
        let place = || format!("{}.{}", node.class().name, method.name());
        let arguments =
            method.received(call, &self.nodes).map_err(|error| error.within(place()))?;
        self.run_method(&node, method.name(), &arguments, sender);
        Ok(())
    }

    pub fn run_method(&self, node: &ActorNode, name: &str, arguments: &VarArray, sender: PeerId) {
        let outer = self.sender.replace(sender);
        node.call(name, arguments);
        self.sender.set(outer);
    }

    pub fn map(&self) -> Option<Gd<Node>> {
        self.map.borrow().as_ref().filter(|it| it.is_instance_valid()).cloned()
    }

    fn parent_with(&self, key: PathKey) -> Option<Gd<Node>> {
        self.parents.under_session(&self.session()?, key, &self.nodes)
    }

    fn add_map(&self, map: Gd<Node>) {
        self.parents.forget();
        self.map.replace(Some(map.clone()));
        match self.session() {
            Some(mut session) => session.add_child(&map),
            None => self.discard_map(),
        }
    }

    fn discard_map(&self) {
        self.parked.take().values().filter_map(|it| it.root()).for_each(|mut it| it.queue_free());
        let map = self.map.take().filter(Gd::is_instance_valid);
        map.into_iter().for_each(|it| self.discard(it));
    }

    /// Takes the nodes of actors that have ended out of the game.
    pub fn despawn(&self, ended: &[(Rc<ActorNode>, &str)]) {
        ended.iter().for_each(|(node, reason)| node.emit("despawned", &[reason.to_variant()]));
        ended.iter().for_each(|(node, _)| self.nodes.remove(node));
        for (node, reason) in ended {
            match node.root() {
                Some(root) if node.is_placed() && *reason == "relevancy" => self.park(node, root),
                root => root.into_iter().for_each(|it| self.discard(it)),
            }
        }
    }

    pub fn is_parked(&self, actor: ActorId) -> bool {
        self.parked.borrow().contains_key(&actor)
    }

    /// Only its map has what it takes to make such a node, so it waits outside the tree until it is seen again.
    fn park(&self, node: &Rc<ActorNode>, root: Gd<Node>) {
        self.evacuate(&root);
        root.get_parent().into_iter().for_each(|mut it| it.remove_child(&root));
        self.parked.borrow_mut().insert(node.id(), node.clone());
    }

    /// Frees a node at the end of the frame, which is safe within any callback.
    fn discard(&self, mut node: Gd<Node>) {
        self.evacuate(&node);
        if node.is_instance_valid() {
            // Its successor may want its name in this very frame.
            let name = format!("Freed{}", node.instance_id());
            node.set_name(&name);
            // Once a session has ended, Godot's own API would tell its scripts that they are on a server.
            for method in ["set_process", "set_physics_process"] {
                node.propagate_call_ex(method).args(&varray![false]).done();
            }
            node.queue_free();
        }
    }

    /// The actors under a node stay in the game.
    fn evacuate(&self, node: &Gd<Node>) {
        let roots = BunchwireActor::all_under(node).into_iter().filter_map(|it| it.get_parent());
        for mut root in Vec::from_iter(roots) {
            let stays =
                root.is_instance_valid() && root.is_inside_tree() && node.is_ancestor_of(&root);
            let actor = stays.then(|| self.nodes.with_root(root.instance_id())).flatten();
            if let Some((actor, session)) = actor.zip(self.session()) {
                root.reparent(&session);
                actor.properties().set_space(Space::default());
            }
        }
    }

    /// Frees every node, and says no more to the session.
    pub fn close(&self) {
        self.session.take();
        self.despawn(&Vec::from_iter(self.nodes.all().into_iter().map(|it| (it, "closed"))));
        self.discard_map();
    }
}

/// Whether a node goes at the end of the frame.
pub fn is_doomed(node: &Gd<Node>) -> bool {
    std::iter::successors(Some(node.clone()), |it| it.get_parent())
        .any(|it| it.is_queued_for_deletion())
}

//! The node of one actor.

use std::cell::Cell;
use std::rc::Rc;

use bunchwire::{ActorId, Relevancy};
use godot::prelude::*;

use super::seat::Seat;
use super::{PeerId, Properties, Property, SERVER};
use crate::catalog::{Mask, SceneClass};
use crate::classes::{BunchwireActor, Movement};
use crate::physics::Overrides;

/// Values for some of a node's properties, by their indices in the schema.
pub type Values = Vec<(usize, Variant)>;

pub struct ActorNode {
    id: ActorId,
    properties: Properties,
    marker: Gd<BunchwireActor>,
    root_id: InstanceId,
    control: Cell<Option<Control>>,
    /// What keeps physics from moving it while another machine does.
    held: Cell<Overrides>,
    seat: Seat,
    /// It is part of a map.
    is_placed: bool,
    tuning: Cell<Tuning>,
    is_replaying: Cell<bool>,
}

/// The settings that an instance may have of its own.
#[derive(Clone, Copy)]
pub struct Tuning {
    pub relevancy: Relevancy,
    pub priority: f32,
    pub frequency: Option<f32>,
    pub is_dormant: bool,
}

/// Whose an actor is, as this machine sees it.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Control {
    /// A client knows of no owner but itself.
    pub owner: Option<PeerId>,
    pub is_mine: bool,
    pub is_my_pawn: bool,
    /// The properties that this client is not sent, and that keep the scene's values.
    pub unsent: Mask,
    /// This machine's physics and scripts move it.
    pub is_moved_here: bool,
    /// The client whose controls move it, if it is one that its owner moves.
    pub writer: Option<PeerId>,
}

impl ActorNode {
    pub fn new(
        id: ActorId,
        class: Rc<SceneClass>,
        (root, mut marker): (&Gd<Node>, Gd<BunchwireActor>),
        is_placed: bool,
    ) -> Rc<Self> {
        let tuning = Cell::new(class.tuning);
        Rc::new_cyclic(|node| {
            marker.bind_mut().link(node.clone());
            Self {
                id,
                properties: Properties::new(root, class),
                marker,
                root_id: root.instance_id(),
                control: Cell::new(None),
                held: Cell::default(),
                seat: Seat::default(),
                is_placed,
                tuning,
                is_replaying: Cell::new(false),
            }
        })
    }

    pub fn id(&self) -> ActorId {
        self.id
    }

    pub fn class(&self) -> &SceneClass {
        self.properties.class()
    }

    pub fn properties(&self) -> &Properties {
        &self.properties
    }

    pub fn root(&self) -> Option<Gd<Node>> {
        self.properties.root()
    }

    pub fn root_id(&self) -> InstanceId {
        self.root_id
    }

    pub fn marker(&self) -> Option<Gd<BunchwireActor>> {
        self.marker.is_instance_valid().then(|| self.marker.clone())
    }

    pub fn is_placed(&self) -> bool {
        self.is_placed
    }

    /// Whether the actors under it are attached to it. A map's actor that has no position is a mere folder, which
    /// every machine finds by its path.
    pub fn can_carry(&self) -> bool {
        self.class().has_position || !self.is_placed
    }

    pub(super) fn seat(&self) -> &Seat {
        &self.seat
    }

    /// What the server's actor has.
    pub fn tuning(&self) -> &Cell<Tuning> {
        &self.tuning
    }

    pub fn is_replaying(&self) -> &Cell<bool> {
        &self.is_replaying
    }

    pub fn control(&self) -> Control {
        self.control.get().unwrap_or_default()
    }

    /// Whether its own script moves it on this machine, outside of any step. Godot then has platforms carry it.
    pub fn moves_itself(&self) -> bool {
        self.class().movement == Movement::Owner && self.control().is_moved_here
    }

    /// Gives what it was before. The signals are left for [`Self::announce_control`], since a new node is not in
    /// the tree yet.
    pub fn set_control(&self, control: Control) -> Control {
        let old = self.control.replace(Some(control));
        if old != Some(control)
            && let Some(root) = self.root()
        {
            let writer = control.writer.filter(|_| self.class().movement == Movement::Owner);
            set_authority(root.clone(), writer.unwrap_or(SERVER));
            if old.map(|it| it.is_moved_here) != Some(control.is_moved_here) {
                self.held.take().undo();
                let masks = self.class().masks;
                let moved = if control.is_moved_here { 0 } else { masks.rewound | masks.position };
                self.held
                    .set(Overrides::held(self.properties.among(moved).filter_map(Property::node)));
            }
        }
        old.unwrap_or_default()
    }

    pub fn announce_control(&self, old: Control) {
        match (old.is_my_pawn, self.control().is_my_pawn) {
            (false, true) => self.emit("possessed", &[]),
            (true, false) => self.emit("unpossessed", &[]),
            _ => {}
        }
    }

    pub fn set_values(&self, values: &Values) {
        let teleports = self.properties.teleports();
        for (index, value) in values {
            self.properties.among(1 << index).for_each(|it| it.set(value));
        }
        if self.properties.teleports() != teleports {
            self.root().into_iter().for_each(|mut it| it.reset_physics_interpolation());
        }
    }

    /// Emits `changed` for those of these properties that are not what they were at the last call.
    pub fn announce_changes(&self, mask: Mask) {
        for property in self.properties.among(mask & self.class().masks.announced) {
            if let Some(value) = property.take_news() {
                self.emit("changed", &[property.path().to_variant(), value]);
            }
        }
    }

    /// Emits a signal of its `BunchwireActor`.
    pub fn emit(&self, signal: &str, arguments: &[Variant]) {
        self.marker().into_iter().for_each(|mut it| _ = it.emit_signal(signal, arguments));
    }

    /// Calls a method of its script.
    pub fn call(&self, method: &str, arguments: &VarArray) -> Variant {
        self.root().map(|mut it| it.callv(method, arguments)).unwrap_or_default()
    }
}

/// Godot's own recursion would reach the actors that ride on it.
fn set_authority(mut node: Gd<Node>, peer: PeerId) {
    node.set_multiplayer_authority_ex(peer).recursive(false).done();
    let children = node.get_children();
    let parts = children.iter_shared().filter(|it| BunchwireActor::of(it).is_none());
    parts.for_each(|it| set_authority(it, peer));
}

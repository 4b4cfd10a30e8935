//! Reading and setting the properties and inputs of one instance of a scene.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use bunchwire::schema::Kind;
use bunchwire::{ActorId, ToValue, Value};
use godot::prelude::*;

use super::space::{Space, Spatial};
use super::{Base, NodeTable};
use crate::catalog::{Binding, Mask, SceneClass, Source};
use crate::error::{Error, Result, error};
use crate::variant::{Outgoing, detached, incoming};

pub struct Properties {
    class: Rc<SceneClass>,
    root: Gd<Node>,
    spatial: Option<Spatial>,
    space: RefCell<Space>,
    teleports: Cell<u8>,
    contacts: Cell<Vector3>,
    /// One for each of the class's properties, and then for each of its inputs.
    slots: Vec<Slot>,
}

struct Slot {
    node: Option<Gd<Node>>,
    /// What the network last had of it, if that is known.
    sent: RefCell<Option<Reading>>,
    /// What the game was last told of it.
    told: RefCell<Option<Variant>>,
    /// A fault would otherwise be told in every frame.
    has_failed: Cell<bool>,
}

/// A value, in the form that is quickest to compare. Every node is read in every frame, and each use of a variant
/// is a call into Godot.
#[derive(PartialEq)]
enum Reading {
    Point(Vector3),
    Number(u32),
    /// So a node counts as changed when it becomes an actor.
    Actor(Option<ActorId>),
    Other(Variant),
}

/// One property or input of one instance.
#[derive(Clone, Copy)]
pub struct Property<'a> {
    pub binding: &'a Binding,
    slot: &'a Slot,
    all: &'a Properties,
}

impl Properties {
    pub fn new(root: &Gd<Node>, class: Rc<SceneClass>) -> Self {
        let slot = |binding: &Binding| {
            let node = match &binding.field.source {
                Source::Property { node, .. } => root.get_node_or_null(node),
                _ => Some(root.clone()),
            };
            Slot { node, sent: None.into(), told: None.into(), has_failed: false.into() }
        };
        Self {
            slots: class.properties.iter().chain(&class.inputs).map(slot).collect(),
            class,
            root: root.clone(),
            spatial: Spatial::of(root),
            space: RefCell::default(),
            teleports: Cell::new(0),
            contacts: Cell::new(Vector3::ZERO),
        }
    }

    pub fn class(&self) -> &SceneClass {
        &self.class
    }

    /// Unless it has been freed.
    pub fn root(&self) -> Option<Gd<Node>> {
        self.root.is_instance_valid().then(|| self.root.clone())
    }

    pub fn is_freed(&self) -> bool {
        !self.root.is_instance_valid()
    }

    pub fn among(&self, mask: Mask) -> impl Iterator<Item = Property<'_>> {
        let all = self.class.properties.iter().zip(&self.slots);
        let chosen = all.filter(move |(binding, _)| mask >> binding.index & 1 == 1);
        chosen.map(|(binding, slot)| Property { binding, slot, all: self })
    }

    pub fn inputs(&self) -> impl Iterator<Item = Property<'_>> {
        let all = self.class.inputs.iter().zip(&self.slots[self.class.properties.len()..]);
        all.map(|(binding, slot)| Property { binding, slot, all: self })
    }

    /// What was sent is then unknown, since the library converts a position to a new carrier.
    pub fn set_space(&self, space: Space) {
        self.space.replace(space);
        self.slots.iter().for_each(|it| _ = it.sent.take());
    }

    /// Its root, if that has a position and is not freed.
    pub fn spatial(&self) -> Option<&Spatial> {
        self.spatial.as_ref().filter(|_| !self.is_freed())
    }

    pub fn base(&self) -> Option<Base> {
        self.space.borrow().base().copied()
    }

    /// The node stays where it is.
    pub fn set_base(&self, base: Option<Base>) {
        self.set_space(self.space.take().on(base));
    }

    /// Notes where its base has got to, and moves the node as far if it `is_carried`.
    pub fn follow_base(&self, is_carried: bool) {
        let moved =
            self.base().and_then(|old| old.caught_up().filter(|it| it.frame() != old.frame()));
        let Some((base, root)) = moved.zip(self.spatial()) else { return };
        let position = self.space.borrow().position(root);
        self.space.replace(self.space.take().on(Some(base)));
        if is_carried {
            let local = self.space.borrow().to_local(root, &position);
            root.set_position(local);
        }
    }

    pub fn teleports(&self) -> u8 {
        self.teleports.get()
    }

    pub fn count_teleport(&self) {
        self.teleports.set(self.teleports.get().wrapping_add(1));
    }

    pub fn contacts(&self) -> &Cell<Vector3> {
        &self.contacts
    }

    /// As a level holds them.
    pub fn to_json(&self) -> Result<serde_json::Map<String, serde_json::Value>> {
        let entry = |it: Property<'_>| {
            let Binding { field, kind, .. } = it.binding;
            let value = it.try_get().and_then(|value| {
                Ok(kind.value_of(it.outgoing(&value, &NodeTable::default()))?.to_json())
            });
            Ok((field.name.clone(), value.map_err(|error| error.within(&field.path))?))
        };
        self.among(Mask::MAX).map(entry).collect()
    }
}

impl Property<'_> {
    pub fn index(self) -> usize {
        self.binding.index
    }

    pub fn path(self) -> GString {
        GString::from(&self.binding.field.path)
    }

    /// The node that has it, unless that has been freed.
    pub fn node(self) -> Option<Gd<Node>> {
        self.slot.node.as_ref().filter(|it| it.is_instance_valid()).cloned()
    }

    /// Gives the outcome, or reports the first failure with the node and the property.
    pub fn check<T>(self, outcome: std::result::Result<T, impl Into<Error>>) -> Option<T> {
        let report = |error: Error| {
            if !self.slot.has_failed.replace(true) {
                let name = self.all.root().map(|it| it.get_name().to_string());
                let name = name.unwrap_or_else(|| self.all.class.name.clone());
                error.within(format_args!("{name}, property {}", self.binding.field.path)).report();
            }
        };
        outcome.map_err(|error| report(error.into())).ok()
    }

    pub fn get(self) -> Option<Variant> {
        self.check(self.try_get())
    }

    fn try_get(self) -> Result<Variant> {
        let node = self.slot.node.as_ref().filter(|it| it.is_instance_valid());
        let node = node.ok_or_else(|| error!("its node has been freed, or is missing"))?;
        Ok(match (&self.binding.field.source, &self.all.spatial) {
            (Source::Property { part: Some(part), .. }, _) => node.get_indexed(part),
            (Source::Property { name, .. }, _) => node.get(name),
            (Source::Position, Some(root)) => self.all.space.borrow().position(root),
            (Source::Position, None) => return Err(error!("its node has no position")),
            (Source::Parent, _) => self.all.space.borrow().path().0.to_variant(),
            (Source::Teleports, _) => self.all.teleports.get().to_variant(),
            (Source::Contacts, _) => self.all.contacts.get().to_variant(),
        })
    }

    /// A setter runs only for a real change.
    pub fn set(self, value: &Variant) {
        let is_new = self.get().is_some_and(|old| old != *value);
        // A getter may have freed it.
        let node = self.slot.node.as_ref().filter(|it| is_new && it.is_instance_valid());
        let Some(mut node) = node.cloned() else { return };
        match (&self.binding.field.source, &self.all.spatial) {
            (Source::Property { part: Some(part), .. }, _) => node.set_indexed(part, value),
            (Source::Property { name, .. }, _) => node.set(name, value),
            (Source::Position, Some(root)) => {
                // A script may hear of the move, and have the space changed.
                let local = self.all.space.borrow().to_local(root, value);
                root.set_position(local);
            }
            (Source::Teleports, _) => self.all.teleports.set(value.to()),
            (Source::Contacts, _) => self.all.contacts.set(value.to()),
            (Source::Position | Source::Parent, _) => {}
        }
    }

    pub fn outgoing<'v>(self, value: &'v Variant, nodes: &'v NodeTable) -> Outgoing<'v> {
        Outgoing { value, declared: self.binding.field.declared, nodes }
    }

    pub fn incoming(self, value: &Value<'_>, nodes: &NodeTable) -> Option<Variant> {
        self.check(incoming(value, self.binding.field.declared, nodes))
    }

    /// Its value, if that is another than at the last call, and there has been one.
    pub fn take_news(self) -> Option<Variant> {
        let value = self.get().filter(|it| self.slot.told.borrow().as_ref() != Some(it))?;
        self.slot.told.replace(Some(detached(&value))).map(|_| value)
    }

    /// Gives `send` its value, if that is another than at the last call.
    pub fn send_change(self, nodes: &NodeTable, send: impl FnOnce(&dyn ToValue) -> Result) {
        let Some(reading) = self.read(nodes) else { return };
        if self.slot.sent.borrow().as_ref() == Some(&reading) {
            return;
        }
        self.check(match (&reading, &self.binding.kind) {
            (Reading::Point(point), &Kind::Array(_, axes @ ..=3)) => {
                send(&&point.to_array()[..axes])
            }
            (Reading::Point(point), _) => send(&point.to_array()),
            (Reading::Number(number), _) => send(number),
            (Reading::Actor(actor), _) => send(actor),
            (Reading::Other(value), _) => send(&self.outgoing(value, nodes)),
        });
        self.slot.sent.replace(Some(match reading {
            Reading::Other(value) => Reading::Other(detached(&value)),
            reading => reading,
        }));
    }

    /// Takes its value for the network's. A node may round what it is set to, and that is no change.
    pub fn note_as_sent(self, nodes: &NodeTable) {
        self.send_change(nodes, |_| Ok(()));
    }

    fn read(self, nodes: &NodeTable) -> Option<Reading> {
        Some(match (&self.binding.field.source, &self.all.spatial) {
            (Source::Position, Some(root)) if self.all.root.is_instance_valid() => {
                Reading::Point(self.all.space.borrow().point(root))
            }
            (Source::Teleports, _) => Reading::Number(self.all.teleports().into()),
            (Source::Parent, _) => Reading::Number(self.all.space.borrow().path().0),
            _ if self.binding.field.declared == VariantType::OBJECT => {
                Reading::Actor(nodes.actor_of(&self.get()?))
            }
            _ => Reading::Other(self.get()?),
        })
    }
}

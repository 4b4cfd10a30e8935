//! Prediction: a script's `_step` as the library's simulation.
//!
//! The library holds each pawn's state. A step puts that into the node, runs the script, and reads it back, so
//! the one node serves for the real step, for replays and for looking ahead.

use std::rc::Rc;

use bunchwire::play::{Simulation, State, Step};
use bunchwire::schema::{Kind, ValueError, ValueWriter};
use bunchwire::{ToValue, Value};
use godot::prelude::*;

use crate::catalog::Source;
use crate::character::Character;
use crate::error::{Result, error};
use crate::physics::Overrides;
use crate::stage::{ActorNode, NodeTable, Property};
use crate::variant::numbers;

pub const STEP: &str = "_step";
pub const GATHER_INPUT: &str = "_gather_input";
pub const CHECK_WRITE: &str = "_check_write";

pub struct Steps<'a> {
    nodes: &'a NodeTable,
    delta: f64,
}

impl<'a> Steps<'a> {
    pub fn new(nodes: &'a NodeTable, steps_per_second: u32) -> Self {
        Self { nodes, delta: 1.0 / f64::from(steps_per_second) }
    }

    fn load(&self, node: &ActorNode, state: &State, input: &Value<'_>) {
        let rolled_back = node.class().rolled_back.get();
        for (index, value) in self.nodes.values(node, rolled_back, |it| state.value(it)) {
            node.properties().among(1 << index).for_each(|it| it.set(&value));
        }
        for property in node.properties().inputs() {
            let part = input.parts().nth(property.index());
            let is_left_out =
                |it: &Value<'_>| is_steered(node, property) && it.parts().next().is_none();
            let value = part
                .filter(|it| !is_left_out(it))
                .and_then(|it| property.incoming(&it, self.nodes));
            value.into_iter().for_each(|it| property.set(&it));
        }
    }

    fn save(&self, node: &ActorNode, state: &mut State) {
        for property in node.properties().among(node.class().rolled_back.get()) {
            if let Some(value) = property.get() {
                property.check(
                    state.set_value(property.index(), property.outgoing(&value, self.nodes)),
                );
            }
        }
    }
}

impl Simulation for Steps<'_> {
    type Action = Variant;

    fn step_pawn(&mut self, step: &mut Step<'_>) -> Option<Variant> {
        let (node, input) = (self.nodes.get(step.pawn()?)?, step.input()?);
        node.root().filter(is_running)?;
        node.is_replaying().set(step.is_replay());
        self.load(&node, step.state(node.id())?, &input);

        let carried = node.properties().base().and(node.root()).map(|it| Overrides::carried(&it));
        let character = || Character::of(&node.root().filter(is_running)?);
        let contacts = node.properties().contacts();
        character()
            .into_iter()
            .for_each(|mut it| it.restore_contacts(contacts.get(), rounding(&node)));
        let run = || noting_changes(&node, || node.call(STEP, &varray![self.delta]));
        let action = match node.root().filter(|_| step.is_replay()) {
            Some(root) => node.class().side_effects.watch(&root, run),
            None => run(),
        };
        character().into_iter().for_each(|it| contacts.set(it.contacts()));
        carried.into_iter().for_each(Overrides::undo);

        node.is_replaying().set(false);
        node.root()?;
        self.save(&node, step.state_mut(node.id())?);
        Some(action).filter(|it| !it.is_nil() && *it != false.to_variant())
    }
}

/// A node that is paused or disabled takes no steps, as it gets no `_physics_process`.
pub fn is_running(root: &Gd<Node>) -> bool {
    root.is_inside_tree() && root.can_process()
}

/// Has whatever `step` changes rolled back from now on.
fn noting_changes(node: &ActorNode, step: impl FnOnce() -> Variant) -> Variant {
    let rolled_back = &node.class().rolled_back;
    let others = node.properties().among(node.class().masks.stepped & !rolled_back.get());
    let before = Vec::from_iter(others.map(|it| (it, it.get())));
    let action = step();
    for (property, _) in before.iter().filter(|(it, before)| it.get() != *before) {
        rolled_back.update(|mask| mask | 1 << property.index());
    }
    action
}

fn rounding(node: &ActorNode) -> real {
    let mut fields = node.class().properties.iter().map(|it| &it.field);
    fields
        .find(|it| matches!(it.source, Source::Position))
        .map_or(0.0, |it| it.precision.step as real)
}

/// Whether an input is a property too.
fn is_steered(node: &ActorNode, input: Property<'_>) -> bool {
    let mut steered = node.properties().among(node.class().masks.steered);
    matches!(input.binding.kind, Kind::Option(_))
        && steered.any(|it| it.binding.field.path == input.binding.field.path)
}

/// A pawn's input variables as the game has set them. Steps overwrite them, so they are put back afterwards.
pub struct Input<'a> {
    node: Rc<ActorNode>,
    nodes: &'a NodeTable,
    values: Vec<Option<Variant>>,
}

impl<'a> Input<'a> {
    /// Lets the script of the local player's pawn read its controls first.
    pub fn gather(node: Rc<ActorNode>, nodes: &'a NodeTable) -> Self {
        if !node.root().is_some_and(|it| is_running(&it)) {
            return Self { node, nodes, values: Vec::new() };
        }
        if node.control().is_my_pawn && node.class().gathers_input {
            node.call(GATHER_INPUT, &VarArray::new());
        }
        let read = |input: Property<'_>| {
            input.get().inspect(|value| _ = input.check(check_range(&input.binding.kind, value)))
        };
        Self { values: node.properties().inputs().map(read).collect(), node, nodes }
    }

    pub fn node(&self) -> &Rc<ActorNode> {
        &self.node
    }

    /// What is a property too is the player's to keep. For any other pawn the steps have the last word.
    pub fn restore(&self) {
        for (input, value) in self.node.properties().inputs().zip(&self.values) {
            if self.node.control().is_my_pawn || !is_steered(&self.node, input) {
                value.iter().for_each(|it| input.set(it));
            }
        }
    }
}

impl ToValue for Input<'_> {
    fn write_value(&self, writer: ValueWriter<'_>) -> std::result::Result<(), ValueError> {
        let count = writer.kind().fields().len();
        writer.parts(count, |index, writer| {
            let mut inputs = self.node.properties().inputs().zip(&self.values);
            if let Some((input, Some(value))) = inputs.find(|(it, _)| it.index() == index) {
                input.check(input.outgoing(value, self.nodes).write_value(writer));
            }
            Ok(())
        })
    }
}

/// An input has a range unasked, so the game must hear when that clamps it.
fn check_range(kind: &Kind, value: &Variant) -> Result {
    match kind {
        Kind::Array(lane, _) | Kind::Option(lane) => check_range(lane, value),
        Kind::Stepped(steps) => {
            let (min, max) = steps.range().into_inner();
            let is_out =
                |it: f64| it != 0.0 && (it < min - steps.step() || it > max + steps.step());
            match numbers(value).is_some_and(|all| all.into_iter().any(is_out)) {
                true => Err(error!("{value} is beyond {min} to {max}: set this input's range")),
                false => Ok(()),
            }
        }
        _ => Ok(()),
    }
}

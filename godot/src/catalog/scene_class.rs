//! A scene's fields and methods, at their places in the schema.

use std::cell::Cell;

use bunchwire::Schema;
use bunchwire::play::input_kind;
use bunchwire::schema::{Condition, Kind, Target};
use godot::prelude::*;

use super::field::{Field, Source};
use super::listing::Listing;
use super::method::Method;
use super::reflect;
use crate::classes::Movement;
use crate::error::{Result, error};
use crate::side_effects::SideEffects;
use crate::stage::{NodeTable, Tuning};
use crate::steps::{CHECK_WRITE, GATHER_INPUT};
use crate::variant::incoming;

/// Properties of one class: bit `i` stands for the schema's property `i`.
pub type Mask = u64;

pub const ALL: Mask = Mask::MAX;

#[derive(Clone)]
pub struct Binding {
    pub field: Field,
    /// Among the class's properties, or the parts of its input.
    pub index: usize,
    pub kind: Kind,
}

/// Which properties are what.
#[derive(Clone, Copy)]
pub struct Masks {
    /// Between updates.
    pub interpolated: Mask,
    /// By a step, if it wants to.
    pub stepped: Mask,
    /// By the owner's client.
    pub written: Mask,
    /// Put back for a shot.
    pub rewound: Mask,
    /// Inputs as well.
    pub steered: Mask,
    /// By the game.
    pub listed: Mask,
    /// With the signal `changed`.
    pub announced: Mask,
    pub references: Mask,
    pub for_owner: Mask,
    pub not_for_owner: Mask,
    pub position: Mask,
    pub orientation: Mask,
    pub parent: Mask,
    pub teleports: Mask,
}

impl Masks {
    pub fn driven(self) -> Mask {
        self.stepped | self.written
    }
}

pub struct SceneClass {
    pub name: String,
    /// In the schema.
    pub index: usize,
    /// None for one that exists only as a node of a map.
    pub scene: Option<Gd<PackedScene>>,
    pub movement: Movement,
    pub has_position: bool,
    pub gathers_input: bool,
    pub checks_writes: bool,
    pub properties: Vec<Binding>,
    pub inputs: Vec<Binding>,
    pub input_kind: Option<Kind>,
    pub masks: Masks,
    /// The properties that steps have been seen to change. Only those are rolled back, so that the setter of a
    /// health bar does not run in each.
    pub rolled_back: Cell<Mask>,
    pub side_effects: SideEffects,
    /// That of a new actor.
    pub tuning: Tuning,
    methods: Vec<Method>,
    /// For each RPC, its target and the index of its method.
    rpcs: Vec<(Target, Option<usize>)>,
}

impl SceneClass {
    /// `root` is the node that the listing was read from.
    pub fn bind(
        listing: Listing,
        (root, scene): (&Gd<Node>, Option<Gd<PackedScene>>),
        schema: &Schema,
    ) -> Result<Self> {
        let Listing { class, movement, properties, implied, inputs, methods } = listing;
        let index = schema.class_named(&class.name);
        let index = index.ok_or_else(|| error!("the schema has no class {}", class.name))?;
        let class = &schema.classes()[index];

        let sent = || class.properties.iter().map(|it| (&*it.name, &it.kind));
        let implied = implied.into_iter().filter(|it| class.property(&it.name).is_some());
        let properties = bind_all(properties.into_iter().chain(implied), sent)?;
        let input_kind = input_kind(class).filter(|_| movement == Movement::Predicted).cloned();
        let sent = || input_kind.iter().flat_map(Kind::fields).map(|it| (&*it.name, &it.kind));
        let inputs = bind_all(inputs.into_iter(), sent)?;
        for method in &methods {
            method.check(class).map_err(|error| error.within(method.name()))?;
        }

        let mask = |is_in: &dyn Fn(&Binding) -> bool| {
            properties.iter().filter(|it| is_in(it)).fold(0, |all, it| all | 1 << it.index)
        };
        let condition = |it: &Binding| class.properties[it.index].condition;
        let is_interpolated =
            |it: &Binding| it.field.interpolates && condition(it) != Condition::InitialOnly;
        let is_state = |it: &Binding| {
            let is_fixed = !matches!(it.kind, Kind::Text { .. } | Kind::Bytes { .. });
            is_fixed && !it.kind.has_references() && !matches!(it.field.source, Source::Parent)
        };
        let is_rewound = |it: &Binding| is_interpolated(it) && it.field.is_spatial();
        let is_listed =
            |it: &Binding| matches!(it.field.source, Source::Property { .. } | Source::Position);
        let masks = Masks {
            interpolated: mask(&is_interpolated),
            stepped: mask(&|it| input_kind.is_some() && is_state(it)),
            written: mask(&|it| class.properties[it.index].owner_writes),
            rewound: mask(&is_rewound),
            steered: mask(&|it| inputs.iter().any(|input| input.field.path == it.field.path)),
            listed: mask(&is_listed),
            announced: mask(&|it| is_listed(it) && !is_rewound(it)),
            references: mask(&|it| it.kind.has_references()),
            for_owner: mask(&|it| {
                matches!(condition(it), Condition::OwnerOnly | Condition::AutonomousOnly)
            }),
            not_for_owner: mask(&|it| {
                matches!(condition(it), Condition::SkipOwner | Condition::SimulatedOnly)
            }),
            position: mask(&|it| matches!(it.field.source, Source::Position)),
            orientation: mask(&|it| class.orientation == Some(it.index)),
            teleports: mask(&|it| matches!(it.field.source, Source::Teleports)),
            parent: mask(&|it| matches!(it.field.source, Source::Parent)),
        };
        let rpcs =
            class.rpcs.iter().map(|rpc| (rpc.target, methods.iter().position(|it| it.runs(rpc))));
        let restored = properties.iter().filter(|it| is_state(it)).chain(&inputs);
        let restored = Vec::from_iter(restored.filter_map(|it| it.field.root_property()));
        let variables = reflect::script_variables(root).into_iter().map(|it| it.name);
        Ok(Self {
            rolled_back: Cell::new(masks.stepped & (masks.rewound | masks.steered | !masks.listed)),
            tuning: Tuning {
                relevancy: class.relevancy,
                priority: class.priority,
                frequency: class.update_frequency,
                is_dormant: false,
            },
            side_effects: SideEffects::of(variables.filter(|it| !restored.contains(it))),
            name: class.name.clone(),
            index,
            scene,
            movement,
            has_position: class.position.is_some(),
            gathers_input: reflect::signature(root, GATHER_INPUT).is_some(),
            checks_writes: reflect::signature(root, CHECK_WRITE).is_some(),
            rpcs: rpcs.collect(),
            properties,
            inputs,
            input_kind,
            masks,
            methods,
        })
    }

    pub fn method(&self, name: &str) -> Option<&Method> {
        self.methods.iter().find(|it| it.name() == name)
    }

    pub fn method_of(&self, rpc: usize) -> Option<&Method> {
        self.rpcs.get(rpc)?.1.map(|index| &self.methods[index])
    }

    /// The index of the RPC that runs a method there.
    pub fn rpc_of(&self, method: &Method, target: Target) -> Option<usize> {
        let runs_it = |rpc| self.method_of(rpc).is_some_and(|it| it.name() == method.name());
        (0..self.rpcs.len()).find(|&rpc| self.rpcs[rpc].0 == target && runs_it(rpc))
    }

    /// A listed property, by its path.
    pub fn property(&self, path: &str) -> Result<&Binding> {
        let found = self.properties.iter().find(|it| it.field.path == path);
        found.ok_or_else(|| error!("{} lists no property {path}", self.name))
    }
}

/// Finds each field among what is `sent`, and checks that this fits its type.
fn bind_all<'s, S: Iterator<Item = (&'s str, &'s Kind)>>(
    fields: impl Iterator<Item = Field>,
    sent: impl Fn() -> S,
) -> Result<Vec<Binding>> {
    let bind = |field: Field| {
        let found = sent().enumerate().find(|(_, (name, _))| *name == field.name);
        let (index, (_, kind)) = found.ok_or_else(|| error!("the schema has no {}", field.name))?;
        let fits = incoming(&kind.default_value(), field.declared, &NodeTable::default());
        fits.map_err(|error| error.within(&field.path))?;
        Ok(Binding { field, index, kind: kind.clone() })
    };
    fields.map(bind).collect()
}

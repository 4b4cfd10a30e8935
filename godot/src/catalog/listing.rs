//! What a scene says about itself, and the class that follows from that.

use bunchwire::play::add_inputs;
use bunchwire::schema::{self, Class, Condition, Kind};
use godot::builtin::VariantType as Type;
use godot::prelude::*;

use super::field::{Field, Source};
use super::method::Method;
use super::precision::Precision;
use super::reflect;
use crate::character::Character;
use crate::classes::{BunchwireActor, BunchwireProperty, Movement};
use crate::error::{Error, Result, error};
use crate::steps::{CHECK_WRITE, GATHER_INPUT, STEP};
use crate::variant::has_floats;

pub struct Listing {
    /// With its relevancy and rates, and as yet no properties.
    pub class: Class,
    pub movement: Movement,
    pub properties: Vec<Field>,
    /// Those that its movement needs, and the game has not listed.
    pub implied: Vec<Field>,
    pub inputs: Vec<Field>,
    pub methods: Vec<Method>,
}

impl Listing {
    /// Reads the scene that `marker` is in, or else tells all that is wrong with it.
    pub fn read(name: &str, marker: &Gd<BunchwireActor>) -> std::result::Result<Self, Vec<Error>> {
        let root = marker.get_parent().ok_or_else(|| vec![error!("it needs a parent")])?;
        let (marker, mut problems) = (marker.bind(), Vec::new());
        let mut fields = |what, list: Vec<Option<Gd<BunchwireProperty>>>| {
            let read = list.into_iter().enumerate().map(|(index, listed)| {
                let listed = listed.ok_or_else(|| error!("{what} {index} is empty"))?;
                let place = format!("{what} {index} ({})", listed.bind().path());
                Field::listed(&root, &listed.bind()).map_err(|error| error.within(place))
            });
            Vec::from_iter(read.filter_map(|it| it.map_err(|error| problems.push(error)).ok()))
        };
        let mut listing = Self {
            class: marker.empty_class(name),
            movement: marker.movement(),
            properties: fields("property", marker.listed_properties()),
            implied: Vec::new(),
            inputs: fields("input", marker.listed_inputs()),
            methods: Method::all_of(&root),
        };
        problems.extend(listing.check_script(&root));
        listing.imply(&root);
        if problems.is_empty() { Ok(listing) } else { Err(problems) }
    }

    fn check_script(&self, root: &Gd<Node>) -> Vec<Error> {
        let is_predicted = self.movement == Movement::Predicted;
        let mut problems = Vec::new();
        if is_predicted && reflect::signature(root, STEP).is_none() {
            problems.push(error!("a predicted scene's script needs a method {STEP}(delta)"));
        }
        if !is_predicted && !self.inputs.is_empty() {
            problems.push(error!("it has inputs, so set its movement to Predicted"));
        }
        let called: &[_] = match is_predicted {
            true => &[(STEP, 1, "delta"), (GATHER_INPUT, 0, ""), (CHECK_WRITE, 1, "values")],
            false => &[(CHECK_WRITE, 1, "values")],
        };
        for &(name, count, parameters) in called {
            if reflect::signature(root, name).is_some_and(|it| it.parameters.len() != count) {
                problems.push(error!("{name} must be declared as {name}({parameters})"));
            }
        }
        problems
    }

    /// Adds what every game would have to list.
    fn imply(&mut self, root: &Gd<Node>) {
        let lists = |name: &str| self.properties.iter().any(|it| it.name == name);
        let implied = |name| Field::at(root, name).ok().filter(|_| !lists(name));
        let for_owner = |field| Field { condition: Condition::OwnerOnly, ..field };
        let within = |step, range| Precision { step, range: Some(range), is_angle: false };

        let number = |name, source, greatest: u32| {
            Field::hidden(name, source, Type::INT, within(1.0, 0.0..=greatest.into()))
        };
        let mut all = vec![
            number("parent", Source::Parent, u32::MAX),
            number("teleports", Source::Teleports, u8::MAX.into()),
        ];
        if self.movement != Movement::Server {
            all.extend(implied("position"));
            all.extend(self.implied_rotation(root));
        }
        if self.movement == Movement::Predicted && Character::of(root).is_some() {
            let directions = within(0.125, -2.0..=2.0);
            let contacts = Field::hidden("contacts", Source::Contacts, Type::VECTOR3, directions);
            all.extend(implied("velocity").into_iter().chain([contacts]).map(for_owner));
        }
        self.implied = all;

        for field in self.properties.iter_mut().chain(&mut self.implied) {
            let is_motion = match field.root_property().as_deref() {
                Some("velocity" | "linear_velocity" | "angular_velocity") => true,
                Some(_) => field.is_spatial(),
                None => matches!(field.source, Source::Teleports),
            };
            field.owner_writes |= is_motion && self.movement == Movement::Owner;
        }
        // A client could otherwise send any number, and a stick gives -1 to 1.
        for index in 0..self.inputs.len() {
            let input = &self.inputs[index];
            if has_floats(input.declared) && !self.is_property(input) {
                self.inputs[index].precision.range.get_or_insert(-1.0..=1.0);
            }
        }
    }

    /// The one that is an input, or else a character's heading, or else all of it.
    fn implied_rotation(&self, root: &Gd<Node>) -> Vec<Field> {
        let inputs = Vec::from_iter(self.inputs.iter().filter(|it| it.turns_root()).cloned());
        match self.properties.iter().any(Field::turns_root) {
            true => Vec::new(),
            false if !inputs.is_empty() => inputs,
            false if root.is_class("CharacterBody3D") => {
                Vec::from_iter(Field::at(root, "rotation:y").ok())
            }
            false => Vec::from_iter(Field::at(root, "rotation").ok()),
        }
    }

    fn is_property(&self, input: &Field) -> bool {
        self.properties.iter().chain(&self.implied).any(|it| it.path == input.path)
    }

    pub fn describe(&self) -> Result<Class> {
        let mut class = self.class.clone();
        for (index, field) in self.properties.iter().chain(&self.implied).enumerate() {
            self.require_type(field)?;
            let property = field.describe()?;
            match (&field.source, &property.kind, field.root_property().as_deref()) {
                (Source::Position, ..) => class.position = Some(index),
                (Source::Teleports, ..) => class.teleports = Some(index),
                (_, Kind::Rotation { .. }, Some("quaternion")) => class.orientation = Some(index),
                (Source::Property { part, .. }, Kind::Angle { .. }, Some("rotation"))
                    if part.as_ref().is_none_or(|it| *it == "rotation:y".into()) =>
                {
                    (class.orientation, class.y_up) = (Some(index), part.is_some());
                }
                _ => {}
            }
            class.properties.push(property);
        }
        for method in &self.methods {
            class.rpcs.extend(method.describe()?);
        }
        if self.movement == Movement::Predicted {
            let inputs = self.inputs.iter().map(|it| self.describe_input(it));
            add_inputs(&mut class, Kind::Struct(inputs.collect::<Result<_>>()?));
        }
        Ok(class)
    }

    /// Without a player, an input is zero. One that is a property too, such as a heading, is then left as it is.
    fn describe_input(&self, input: &Field) -> Result<schema::Field> {
        self.require_type(input)?;
        let kind = match input.kind()? {
            Kind::Text { .. } | Kind::Bytes { .. } | Kind::Reference { .. } => {
                return Err(error!("{}: an input is a bool, a number or a vector", input.path));
            }
            kind if self.is_property(input) => Kind::Option(kind.into()),
            kind => kind,
        };
        Ok(schema::Field::new(&input.name, kind))
    }

    /// What has no type has no fixed size, and is neither rolled back nor written.
    fn require_type(&self, field: &Field) -> Result {
        if field.declared == Type::NIL
            && (field.owner_writes || self.movement == Movement::Predicted)
        {
            return Err(error!("{0} needs a type here, as in `var {0} := 0.0`", field.path));
        }
        Ok(())
    }
}

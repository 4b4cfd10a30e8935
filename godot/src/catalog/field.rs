//! One property or input of a scene: where its value is, and how it is sent.

use bunchwire::schema::{Condition, Kind, Property};
use godot::builtin::VariantType as Type;
use godot::classes::ClassDb;
use godot::prelude::*;

use super::precision::Precision;
use super::reflect::{self, Variable};
use crate::classes::BunchwireProperty;
use crate::error::{Result, error};
use crate::variant::{has_floats, lanes, type_name};

#[derive(Clone)]
pub struct Field {
    /// As the inspector has it.
    pub path: String,
    /// As the schema has it.
    pub name: String,
    pub source: Source,
    /// `NIL` if it has no type.
    pub declared: Type,
    pub precision: Precision,
    pub condition: Condition,
    pub interpolates: bool,
    pub owner_writes: bool,
}

#[derive(Clone)]
pub enum Source {
    /// A property of the node at a path from the root, or a part of one, as `rotation:y` is.
    Property { node: NodePath, name: StringName, part: Option<NodePath> },
    /// The root's position, relative to its carrier or else the session.
    Position,
    /// The key of the path from there to the root's parent.
    Parent,
    /// A count of teleports.
    Teleports,
    /// What a character body is touching.
    Contacts,
}

impl Field {
    /// One that the game has not listed. Its name cannot be that of a variable.
    pub fn hidden(name: &str, source: Source, declared: Type, precision: Precision) -> Self {
        Self::new(&format!("@{name}"), source, declared, precision)
    }

    /// The field at a path such as `health`, `rotation:y` or `Head:rotation:x`.
    pub fn at(root: &Gd<Node>, path: &str) -> Result<Self> {
        let mut names = Vec::from_iter(path.split(':').map(str::trim).filter(|it| !it.is_empty()));
        let is_node = names.len() > 1 && root.has_node(names[0]);
        let node_path = NodePath::from(if is_node { names.remove(0) } else { "." });
        let node =
            root.get_node_or_null(&node_path).filter(|it| it == root || root.is_ancestor_of(it));
        let node = node.ok_or_else(|| error!("{node_path} is outside the scene"))?;
        let (&name, parts) = names.split_first().ok_or_else(|| error!("choose its Property"))?;
        // Three angles are not interpolated the short way, and cannot turn a carrier's riders.
        let is_euler = node.is_class("Node3D") && name == "rotation" && parts.is_empty();
        let name = if is_euler { "quaternion" } else { name };
        let variable = reflect::variable(&node, name)
            .ok_or_else(|| error!("{} has no property or child called {name}", node.get_name()))?;

        let part = (!parts.is_empty()).then(|| NodePath::from(&names.join(":")));
        let declared = match &part {
            None => whole_type(&variable)?,
            Some(part) => part_type(&variable, parts, || node.get_indexed(part))?,
        };
        let is_spatial = node.is_class("Node3D") || node.is_class("Node2D");
        let source = match name {
            "position" | "global_position" if is_spatial && node == *root && part.is_none() => {
                Source::Position
            }
            // None of these could be interpolated, or set before a node is in the tree.
            _ if is_spatial
                && (name.starts_with("global_")
                    || ["transform", "basis", "rotation_degrees"].contains(&name)) =>
            {
                return Err(error!("list position, rotation, quaternion or scale instead"));
            }
            _ => Source::Property { node: node_path, name: name.into(), part },
        };
        let is_angle = is_spatial && name == "rotation";
        Ok(Self::new(path.trim(), source, declared, Precision { is_angle, ..Precision::USUAL }))
    }

    /// The field that the inspector lists.
    pub fn listed(root: &Gd<Node>, listed: &BunchwireProperty) -> Result<Self> {
        let field = Self::at(root, &listed.path())?;
        Ok(Self {
            name: listed.alias().unwrap_or(field.name),
            precision: listed.precision(field.precision.is_angle)?,
            condition: listed.condition(),
            interpolates: field.interpolates && listed.interpolates(),
            owner_writes: listed.is_owner_written(),
            ..field
        })
    }

    fn new(path: &str, source: Source, declared: Type, precision: Precision) -> Self {
        let is_listable = matches!(source, Source::Property { .. } | Source::Position);
        let name = if let Source::Position = source { "position" } else { path };
        Self {
            path: path.into(),
            name: name.trim_start_matches(".:").into(),
            source,
            declared,
            precision,
            condition: Condition::Always,
            interpolates: is_listable && has_floats(declared),
            owner_writes: false,
        }
    }

    /// Its property, if that is the root's.
    pub fn root_property(&self) -> Option<String> {
        match &self.source {
            Source::Property { node, name, .. } if *node == ".".into() => Some(name.to_string()),
            Source::Position => Some("position".into()),
            _ => None,
        }
    }

    pub fn turns_root(&self) -> bool {
        matches!(self.root_property().as_deref(), Some("rotation" | "quaternion"))
    }

    /// Whether it says where a node is, or how that is turned or scaled.
    pub fn is_spatial(&self) -> bool {
        const SPATIAL: [&str; 4] = ["position", "rotation", "quaternion", "scale"];
        match &self.source {
            Source::Property { name, .. } => SPATIAL.contains(&&*name.to_string()),
            source => matches!(source, Source::Position),
        }
    }

    pub fn kind(&self) -> Result<Kind> {
        self.precision.kind_of(self.declared).map_err(|error| error.within(&self.path))
    }

    pub fn describe(&self) -> Result<Property> {
        let mut property = Property::new(&self.name, self.kind()?);
        (property.condition, property.owner_writes) = (self.condition, self.owner_writes);
        Ok(property)
    }
}

/// The type of a variable or parameter, unless it is an object that no actor can be.
pub fn whole_type(variable: &Variable) -> Result<Type> {
    let (classes, class) = (ClassDb::singleton(), &variable.class);
    let is_other = classes.class_exists(class) && !classes.is_parent_class(class, "Node");
    match variable.declared {
        Type::OBJECT if is_other && *class != "Object" => {
            Err(error!("a {class} cannot be sent: send a number or a name that stands for it"))
        }
        declared => Ok(declared),
    }
}

/// In the editor a script's variables have no values, so the parts of a vector go by its type.
fn part_type(whole: &Variable, parts: &[&str], value: impl FnOnce() -> Variant) -> Result<Type> {
    let axes =
        if whole.declared == Type::COLOR { ["r", "g", "b", "a"] } else { ["x", "y", "z", "w"] };
    let found = match (lanes(whole.declared), parts) {
        (Some((lane, count)), [axis]) => Some(lane).filter(|_| axes[..count].contains(axis)),
        _ => Some(value().get_type()).filter(|it| ![Type::NIL, Type::OBJECT].contains(it)),
    };
    found.ok_or_else(|| error!("this {} has no {}", type_name(whole.declared), parts.join(":")))
}

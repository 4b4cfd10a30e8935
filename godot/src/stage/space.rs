//! Where a node hangs, and the space in which its position is sent.

use godot::prelude::*;

use super::Base;
use super::parents::PathKey;
use crate::physics::Axes;

/// A position is sent relative to an *anchor*: the node of its carrier, or else the session. So distances
/// hold for relevancy, whatever nodes a game puts between. A pawn that stands on a base is then taken from
/// the session's space to that of the base.
#[derive(Default)]
pub struct Space {
    /// From the anchor to the parent.
    path: PathKey,
    /// Those between the two that pass their transforms on, innermost first.
    between: Vec<Gd<Node>>,
    base: Option<Box<Base>>,
}

/// A root that has a position.
pub enum Spatial {
    Flat(Gd<Node2D>),
    Solid(Gd<Node3D>),
}

impl Space {
    /// That of `root` as a child of `parent`, which is the anchor or under it.
    pub fn under(root: &Gd<Node>, parent: &Gd<Node>, anchor: &Gd<Node>) -> Self {
        let path = (parent != anchor).then(|| PathKey::of(&anchor.get_path_to(parent).to_string()));
        Self {
            path: path.unwrap_or_default(),
            between: between(root, Some(parent), Some(anchor)),
            base: None,
        }
    }

    /// That of a map's node, once the map is a child of a session.
    pub fn in_map(root: &Gd<Node>, map: &Gd<Node>) -> Self {
        let parent = root.get_parent();
        let path = parent.as_ref().map(|it| format!("{}/{}", map.get_name(), map.get_path_to(it)));
        let path = PathKey::of(path.unwrap_or_default().trim_end_matches("/."));
        Self { path, between: between(root, parent.as_ref(), None), base: None }
    }

    /// For a space whose anchor is the session.
    pub fn on(self, base: Option<Base>) -> Self {
        Self { path: self.path.with_base(base.is_some()), base: base.map(Box::new), ..self }
    }

    pub fn base(&self) -> Option<&Base> {
        self.base.as_deref()
    }

    pub fn path(&self) -> PathKey {
        self.path
    }

    /// In 2D, its `z` is zero.
    pub fn point(&self, root: &Spatial) -> Vector3 {
        let point = match (root, self.between.is_empty()) {
            (Spatial::Flat(node), true) => node.get_position().widened(),
            (Spatial::Solid(node), true) => node.get_position(),
            (Spatial::Flat(node), false) => (self.flat() * node.get_position()).widened(),
            (Spatial::Solid(node), false) => self.solid() * node.get_position(),
        };
        self.base().map_or(point, |it| it.frame().affine_inverse() * point)
    }

    /// The same as the root's type of vector.
    pub fn position(&self, root: &Spatial) -> Variant {
        match root {
            Spatial::Flat(_) => Vector2::narrowed(self.point(root)).to_variant(),
            Spatial::Solid(_) => self.point(root).to_variant(),
        }
    }

    /// The reverse. `position` must be of the root's type.
    pub fn to_local(&self, root: &Spatial, position: &Variant) -> Vector3 {
        let point = match root {
            Spatial::Flat(_) => position.to::<Vector2>().widened(),
            Spatial::Solid(_) => position.to(),
        };
        let point = self.base().map_or(point, |it| it.frame() * point);
        match root {
            Spatial::Flat(_) => (self.flat().affine_inverse() * Vector2::narrowed(point)).widened(),
            Spatial::Solid(_) => self.solid().affine_inverse() * point,
        }
    }

    fn flat(&self) -> Transform2D {
        self.each::<Node2D>().fold(Transform2D::IDENTITY, |inner, it| it.get_transform() * inner)
    }

    fn solid(&self) -> Transform3D {
        self.each::<Node3D>().fold(Transform3D::IDENTITY, |inner, it| it.get_transform() * inner)
    }

    fn each<T: Inherits<Node>>(&self) -> impl Iterator<Item = Gd<T>> {
        self.between.iter().filter(|it| it.is_instance_valid()).map(|it| it.clone().cast())
    }
}

fn between(root: &Gd<Node>, parent: Option<&Gd<Node>>, anchor: Option<&Gd<Node>>) -> Vec<Gd<Node>> {
    let class = if root.is_class("Node3D") { "Node3D" } else { "Node2D" };
    let is_top_level = root.get("top_level").booleanize();
    let above =
        std::iter::successors(parent.filter(|_| !is_top_level).cloned(), |it| it.get_parent());
    above.take_while(|it| Some(it) != anchor && it.is_class(class)).collect()
}

impl Spatial {
    pub fn of(root: &Gd<Node>) -> Option<Self> {
        let flat = root.clone().try_cast().map(Self::Flat);
        flat.or_else(|root| root.try_cast().map(Self::Solid)).ok()
    }

    pub fn position(&self) -> Vector3 {
        match self {
            Self::Flat(node) => node.get_position().widened(),
            Self::Solid(node) => node.get_position(),
        }
    }

    pub fn set_position(&self, position: Vector3) {
        match self {
            Self::Flat(node) => node.clone().set_position(Vector2::narrowed(position)),
            Self::Solid(node) => node.clone().set_position(position),
        }
    }
}

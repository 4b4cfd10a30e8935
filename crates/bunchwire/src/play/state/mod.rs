//! One actor's values, apart from its world, with or without a Rust type.

mod body;
mod class;
mod source;

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use glam::{DQuat, DVec3};

pub(super) use class::{Part, Precision, StateClass};
pub(super) use source::{Carrier, Source};

use self::body::Body;
use crate::mask::ones;
use crate::schema::{Class, Key, Kind};
use crate::{Actor, ActorId, ToValue, Transform, Value, World, WorldError};

/// An actor's values as drawn, as rewound or within a step. They are not rounded to their steps.
/// Clones are cheap.
#[derive(Clone)]
pub struct State {
    class: Arc<StateClass>,
    /// Shared until it is changed.
    body: Arc<dyn Body>,
}

impl State {
    /// Its class.
    pub fn class(&self) -> &Class {
        self.class.description()
    }

    /// The value, if its class was added to the [`Classes`](super::Classes) as `T`.
    pub fn get<T: Actor>(&self) -> Option<&T> {
        self.any().downcast_ref()
    }

    /// The same, to change it.
    pub fn get_mut<T: Actor>(&mut self) -> Option<&mut T> {
        self.get::<T>()?;
        (self.parts_mut().1 as &mut dyn Any).downcast_mut()
    }

    /// A property of any class.
    pub fn value<'k>(&self, property: impl Into<Key<'k>>) -> Result<Value<'_>, WorldError> {
        let index =
            self.class().find_property(property.into()).map_err(WorldError::NoSuchProperty)?;
        Ok(Value::copied(
            self.class.kind(index, Precision::Fine),
            &self.words(index, Precision::Fine),
        ))
    }

    /// Sets a property of any class.
    pub fn set_value<'k>(
        &mut self,
        property: impl Into<Key<'k>>,
        value: impl ToValue,
    ) -> Result<(), WorldError> {
        let index =
            self.class().find_property(property.into()).map_err(WorldError::NoSuchProperty)?;
        let mut words = Vec::new();
        let written = self.class.kind(index, Precision::Fine).push_value(&value, &mut words);
        written.map_err(|error| error.in_field(&self.class().properties[index].name))?;
        self.read(index, Precision::Fine, &words);
        Ok(())
    }

    pub(super) fn load(
        class: &Arc<StateClass>,
        source: Source<'_>,
        actor: ActorId,
    ) -> Option<Self> {
        Some(Self { body: class.load(source, actor)?, class: class.clone() })
    }

    pub(super) fn store(&self, world: &mut World, actor: ActorId) {
        self.body.store(&self.class, world, actor);
    }

    pub(super) fn state_class(&self) -> &Arc<StateClass> {
        &self.class
    }

    pub(super) fn words(&self, property: usize, precision: Precision) -> Vec<u64> {
        let mut words = Vec::with_capacity(4);
        self.body.write(&self.class, property, precision, &mut words);
        words
    }

    pub(super) fn read(&mut self, property: usize, precision: Precision, words: &[u64]) {
        let (class, body) = self.parts_mut();
        body.read(class, property, precision, words);
    }

    /// Rounds the fixed-size properties as on the wire, and appends the words of all.
    pub(super) fn round(&mut self, out: &mut Vec<u64>) {
        let (class, body) = self.parts_mut();
        for property in 0..class.len() {
            let start = out.len();
            body.write(class, property, Precision::Wire, out);
            if class.fixed() >> property & 1 == 1 {
                body.read(class, property, Precision::Wire, &out[start..]);
            }
        }
    }

    /// Whether the two are of one class. A hostile server can give a NetGUID to an actor of another.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.class, &other.class) || self.class().name == other.class().name
    }

    /// The state `share` of the way to `to`, with what cannot blend taken from that.
    pub(super) fn blend(&self, to: &Self, share: f32) -> Self {
        let body =
            self.is_like(to).then(|| self.body.blend(&self.class, to.any(), share)).flatten();
        Self { class: to.class.clone(), body: body.unwrap_or_else(|| to.body.clone()) }
    }

    pub(super) fn jumps_to(&self, to: &Self) -> bool {
        let differs =
            |index| self.words(index, Precision::Wire) != to.words(index, Precision::Wire);
        !self.is_like(to)
            || self.body.jumps_to(to.any())
            || self.class().teleports.is_some_and(differs)
    }

    /// What is drawn `share` of the way to a later state. Clients draw by this and the server rewinds
    /// by it, so the two agree.
    pub(super) fn between(&self, later: &Self, share: f64) -> Self {
        if share <= 0.0 || self.jumps_to(later) {
            self.clone()
        } else {
            self.blend(later, share as f32)
        }
    }

    /// The fine words of each property that blends.
    pub(super) fn blended_words(&self) -> impl Iterator<Item = (usize, Vec<u64>)> {
        ones(self.class.blended()).map(|index| (index, self.words(index, Precision::Fine)))
    }

    /// Its place relative to its carrier, if its class has one.
    pub(super) fn transform(&self) -> Option<Transform> {
        self.class()
            .transform(|at| (self.class.kind(at, Precision::Fine), self.words(at, Precision::Fine)))
    }

    /// The position alone.
    pub(super) fn point(&self) -> Option<DVec3> {
        let index = self.class().position?;
        Some(
            self.class
                .kind(index, Precision::Fine)
                .point(&self.words(index, Precision::Fine))
                .into(),
        )
    }

    /// The same state at another place, as far as its class has properties for that.
    pub(super) fn placed(mut self, transform: Transform) -> Self {
        for (index, value) in self.class().placings(transform) {
            self.set_value(index, value).expect("the schema has checked their kinds");
        }
        self
    }

    /// The same state with another rotation, likewise.
    pub(super) fn turned(mut self, turn: DQuat) -> Self {
        let Some(index) = self.class().orientation else { return self };
        let up = if self.class().y_up { turn.y } else { turn.z };
        let set = match self.class.kind(index, Precision::Fine) {
            Kind::Angle { .. } => self.set_value(index, 2.0 * up.atan2(turn.w)),
            _ => self.set_value(index, turn.to_array()),
        };
        set.expect("the schema has checked its kind");
        self
    }

    fn any(&self) -> &dyn Any {
        &*self.body
    }

    fn parts_mut(&mut self) -> (&StateClass, &mut dyn Body) {
        if Arc::strong_count(&self.body) > 1 {
            self.body = self.body.duplicate();
        }
        (&self.class, Arc::get_mut(&mut self.body).expect("it is shared no more"))
    }
}

impl fmt::Debug for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let properties = self.class().to_json(|index| self.value(index).ok()).unwrap_or_default();
        write!(f, "{} {}", self.class().name, serde_json::Value::from(properties))
    }
}

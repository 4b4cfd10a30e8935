//! Carrying chosen properties from one value of an actor's type to another.

use std::marker::PhantomData;

use crate::schema::kind::words::take;
use crate::schema::{Actor, Schema};

/// Some properties of a `T`, quantised. An engine that keeps its own values brings them up to date with one.
///
/// ```
/// # use bunchwire::*;
/// # #[derive(Actor)]
/// # struct Hero { health: u8 }
/// fn apply(client: &Client, change: &Change, own: &mut Hero) -> Option<()> {
///     let hero = &client[client.handle::<Hero>(change.actor)?];
///     client.schema().snapshot(hero, change.properties)?.apply_to(own);
///     Some(())
/// }
/// ```
#[derive(Debug)]
pub struct Snapshot<T> {
    schema: Schema,
    class: usize,
    properties: u64,
    words: Vec<u64>,
    of: PhantomData<fn() -> T>,
}

impl Schema {
    /// Takes the `properties` of `value`, bit `i` standing for property `i`, if `T` is in this schema.
    pub fn snapshot<T: Actor>(&self, value: &T, properties: u64) -> Option<Snapshot<T>> {
        let (class, mut words) = (self.class_of::<T>()?, Vec::new());
        for (index, property) in self.classes()[class].properties_in(properties) {
            value.write_property(index, &property.kind, &mut words);
        }
        Some(Snapshot { schema: self.clone(), class, properties, words, of: PhantomData })
    }
}

impl<T: Actor> Snapshot<T> {
    /// Sets those properties, and leaves the other fields alone.
    pub fn apply_to(&self, value: &mut T) {
        let mut words = &self.words[..];
        for (index, property) in self.schema.classes()[self.class].properties_in(self.properties) {
            value.read_property(index, &property.kind, take(&property.kind, &mut words));
        }
    }
}

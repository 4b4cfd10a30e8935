//! Maps, with the actors that both ends know from the start.

use std::any::TypeId;
use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use super::validate::repeated;
use super::{Actor, Class, Kind, SchemaError};
use crate::limits;

/// A map, and the actors placed in it. Both ends know these by name, so only changes are sent.
#[derive(Clone)]
pub struct Level {
    name: String,
    /// Turned into `placed` only when a schema is built, and the classes are known to be sound.
    pending: Vec<Pending>,
    placed: Vec<Placed>,
}

/// An actor that a level starts with.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Placed {
    pub name: String,
    pub class: usize,
    /// The words of each property.
    pub properties: Vec<Vec<u64>>,
    pub dormant: bool,
}

type WriteProperty = dyn Fn(usize, &Kind, &mut Vec<u64>) + Send + Sync;

#[derive(Clone)]
struct Pending {
    name: String,
    type_id: TypeId,
    class_name: &'static str,
    write_property: Arc<WriteProperty>,
    dormant: bool,
}

impl Level {
    /// An empty level.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), pending: Vec::new(), placed: Vec::new() }
    }

    /// Adds an actor, under a name that is unique in this level.
    #[must_use]
    pub fn place<T: Actor>(self, name: impl Into<String>, actor: T) -> Self {
        self.with(name.into(), actor, false)
    }

    /// Adds an actor that starts dormant, and so costs nothing until it is woken or flushed.
    #[must_use]
    pub fn place_dormant<T: Actor>(self, name: impl Into<String>, actor: T) -> Self {
        self.with(name.into(), actor, true)
    }

    fn with<T: Actor>(mut self, name: String, actor: T, dormant: bool) -> Self {
        self.pending.push(Pending {
            name,
            type_id: TypeId::of::<T>(),
            class_name: T::CLASS_NAME,
            write_property: Arc::new(move |index, kind, out| {
                actor.write_property(index, kind, out)
            }),
            dormant,
        });
        self
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its actors, in the order of placing. Only a level that is in a schema has any.
    pub(crate) fn placed(&self) -> &[Placed] {
        &self.placed
    }

    /// This level with its actors turned into words, given the index of each type's class.
    pub(super) fn resolve(
        &self,
        classes: &[Class],
        class_of: impl Fn(TypeId) -> Option<usize>,
    ) -> Result<Self, SchemaError> {
        let refuse = |actor: &str, problem: &str| {
            SchemaError::new(format_args!("level {}, actor {actor}", self.name), problem)
        };
        if let Some(name) = repeated(self.pending.iter().map(|actor| &actor.name)) {
            return Err(refuse(name, "two actors have this name"));
        }
        let placed = self.pending.iter().map(|actor| {
            let Pending { name, class_name, .. } = actor;
            let class = class_of(actor.type_id).ok_or_else(|| {
                refuse(
                    name,
                    &format!("its class is not in the schema: add `.actor::<{class_name}>()`"),
                )
            })?;
            let properties = actor.words(&classes[class]).map_err(|why| refuse(name, &why))?;
            Ok(Placed { name: name.clone(), class, properties, dormant: actor.dormant })
        });
        Ok(Self { placed: placed.collect::<Result<_, _>>()?, ..self.clone() })
    }
}

impl Pending {
    fn words(&self, class: &Class) -> Result<Vec<Vec<u64>>, String> {
        let (mut properties, mut content_bits) = (Vec::new(), 0);
        for (index, property) in class.properties.iter().enumerate() {
            let (name, kind, mut words) = (&property.name, &property.kind, Vec::new());
            (self.write_property)(index, kind, &mut words);
            let bits = kind.check(&words).map_err(|error| error.in_field(name).to_string())?;
            content_bits += if kind.fixed_words().is_none() { bits } else { 0 };
            if content_bits > 8 * limits::CONTENT_BYTES {
                let most = limits::CONTENT_BYTES;
                return Err(format!(
                    "{name} takes its text, bytes, lists and maps over {most} bytes"
                ));
            }
            properties.push(words);
        }
        Ok(properties)
    }
}

impl fmt::Debug for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let actors: Vec<_> = self.pending.iter().map(|actor| &actor.name).collect();
        f.debug_struct("Level").field("name", &self.name).field("actors", &actors).finish()
    }
}

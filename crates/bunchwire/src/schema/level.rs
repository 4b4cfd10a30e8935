//! Maps, with the actors that both ends know from the start.

use std::any::TypeId;
use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::{Map, Value};

use super::validate::repeated;
use super::{Actor, ActorId, Class, Kind, SchemaError, ValueError, watch_clamps};
use crate::limits;

/// A map, and the actors placed in it. Both ends know these by name, so only changes are sent.
///
/// ```
/// # use bunchwire::*;
/// # use bunchwire::testkit::Testbed;
/// # #[derive(Actor)]
/// # struct Door { open: bool }
/// let hall = Level::new("Hall").place("Gate", Door { open: true });
/// let schema = Schema::builder().actor::<Door>().level(hall).build()?;
///
/// let mut bed = Testbed::new(Setup::new(schema), 0)?;
/// let ann = bed.join("Ann");
/// let gate = bed[ann].placed::<Door>("Gate").unwrap();
/// assert_eq!(bed.server.placed("Gate"), Some(gate));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Level {
    name: String,
    /// Turned into `placed` only when a schema is built, and the classes are known to be sound.
    pending: Vec<Pending>,
    placed: Vec<Placed>,
    by_name: FxHashMap<String, usize>,
}

/// An actor that a level starts with.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Placed {
    pub name: String,
    pub class: usize,
    /// The words of each property.
    pub properties: Vec<Vec<u64>>,
    pub dormant: bool,
    /// The properties that did not fit their ranges, as bits.
    #[serde(skip)]
    pub clamped: u64,
}

type WriteProperty = dyn Fn(usize, &Kind, &mut Vec<u64>) + Send + Sync;

#[derive(Clone)]
struct Pending {
    name: String,
    class_name: String,
    values: Values,
    dormant: bool,
}

#[derive(Clone)]
enum Values {
    Typed(TypeId, Arc<WriteProperty>),
    /// By the name of the property. Those that are left out have their plainest value.
    Json(Map<String, Value>),
}

impl Level {
    /// An empty level.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), pending: Vec::new(), placed: Vec::new(), by_name: <_>::default() }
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
        let write = move |index, kind: &_, out: &mut _| actor.write_property(index, kind, out);
        let values = Values::Typed(TypeId::of::<T>(), Arc::new(write));
        self.pending.push(Pending { name, class_name: T::CLASS_NAME.into(), values, dormant });
        self
    }

    /// Adds an actor of the class with this name, dormant or not. Properties that are not among the
    /// `values` are zero or empty.
    #[must_use]
    pub fn place_named(
        mut self,
        name: impl Into<String>,
        class: impl Into<String>,
        values: Map<String, Value>,
        dormant: bool,
    ) -> Self {
        let (name, class_name) = (name.into(), class.into());
        self.pending.push(Pending { name, class_name, values: Values::Json(values), dormant });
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

    /// The actor called `name`, given that level actors have every other NetGUID from `first_guid`.
    pub(crate) fn id_of(&self, name: &str, first_guid: u64) -> Option<ActorId> {
        ActorId::from_guid(first_guid.checked_add(2 * *self.by_name.get(name)? as u64)?)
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
            let class = match actor.values {
                Values::Typed(type_id, _) => class_of(type_id),
                Values::Json(_) => classes.iter().position(|class| class.name == *class_name),
            };
            let class = class.ok_or_else(|| {
                refuse(name, &format!("its class is not in the schema: add {class_name}"))
            })?;
            let (properties, clamped) =
                actor.words(&classes[class]).map_err(|why| refuse(name, &why))?;
            Ok(Placed { name: name.clone(), class, properties, dormant: actor.dormant, clamped })
        });
        let by_name = self.pending.iter().map(|actor| actor.name.clone()).zip(0..).collect();
        Ok(Self { placed: placed.collect::<Result<_, _>>()?, by_name, ..self.clone() })
    }
}

impl Pending {
    /// The words of each property, and which of them were clamped.
    fn words(&self, class: &Class) -> Result<(Vec<Vec<u64>>, u64), String> {
        if let Values::Json(values) = &self.values
            && let Some(name) =
                values.keys().find(|name| class.properties.iter().all(|it| it.name != **name))
        {
            return Err(format!("{} has no property {name}", class.name));
        }
        let (mut properties, mut content_bits, mut clamped) = (Vec::new(), 0, 0);
        for (index, property) in class.properties.iter().enumerate() {
            let (name, kind, mut words) = (&property.name, &property.kind, Vec::new());
            let refuse = |error: ValueError| error.in_field(name).to_string();
            match &self.values {
                Values::Typed(_, write_property) => {
                    let ((), is_clamped) = watch_clamps(|| write_property(index, kind, &mut words));
                    clamped |= u64::from(is_clamped) << index;
                }
                Values::Json(values) => match values.get(name) {
                    Some(json) => kind.parse_json(json, &mut words).map_err(refuse)?,
                    None => kind.push_default(&mut words),
                },
            }
            let bits = kind.check(&words).map_err(refuse)?;
            content_bits += if kind.fixed_words().is_none() { bits } else { 0 };
            if content_bits > 8 * limits::CONTENT_BYTES {
                let most = limits::CONTENT_BYTES;
                return Err(format!(
                    "{name} takes its text, bytes, lists and maps over {most} bytes"
                ));
            }
            properties.push(words);
        }
        Ok((properties, clamped))
    }
}

impl fmt::Debug for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let actors: Vec<_> = self.pending.iter().map(|actor| &actor.name).collect();
        f.debug_struct("Level").field("name", &self.name).field("actors", &actors).finish()
    }
}

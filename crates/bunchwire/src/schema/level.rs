//! Maps, with the actors that both ends know from the start.

use std::any::TypeId;
use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::validate::repeated;
use super::{Actor, Class, Kind, SchemaError, ValueError, watch_clamps};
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

/// The NetGUIDs of a loaded map's actors: every other number from `first`, in the level's order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct LevelGuids {
    /// It also names this load of the map. Level actors before it belong to earlier ones.
    #[serde(rename = "first_guid")]
    pub first: u64,
    /// Actors keep their NetGUIDs in a build whose level differs. Each of these is an actor's index,
    /// and the NetGUID from which the count goes on there.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    jumps: Vec<(usize, u64)>,
}

impl LevelGuids {
    pub fn from(first: u64) -> Self {
        Self { first, jumps: Vec::new() }
    }

    /// The NetGUID of the level's actor at `index`.
    pub fn of(&self, index: usize) -> u64 {
        let jumps = &self.jumps[..self.jumps.partition_point(|&(at, _)| at <= index)];
        let (at, guid) = jumps.last().copied().unwrap_or((0, self.first));
        guid.wrapping_add(2 * index.saturating_sub(at) as u64)
    }

    /// Gives an actor a NetGUID. Call it in the level's order.
    pub fn assign(&mut self, index: usize, guid: u64) {
        if self.of(index) != guid {
            self.jumps.push((index, guid));
        }
    }

    pub fn jumps(&self) -> usize {
        self.jumps.len()
    }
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

    /// The place among them of the actor called `name`.
    pub(crate) fn index_of(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// The index of each actor's class, as `class_of` finds it by its name or else by its Rust type.
    pub(super) fn classes_to_place(
        &self,
        class_of: impl Fn(&str, Option<TypeId>) -> Option<usize>,
    ) -> impl Iterator<Item = Option<usize>> {
        self.pending.iter().map(move |actor| match actor.values {
            Values::Typed(type_id, _) => class_of(&actor.class_name, Some(type_id)),
            Values::Json(_) => class_of(&actor.class_name, None),
        })
    }

    /// This level with its actors turned into words.
    pub(super) fn resolve(
        &self,
        classes: &[Class],
        class_of: impl Fn(&str, Option<TypeId>) -> Option<usize>,
    ) -> Result<Self, SchemaError> {
        let refuse = |actor: &str, problem: &str| {
            SchemaError::new(format_args!("level {}, actor {actor}", self.name), problem)
        };
        if let Some(name) = repeated(self.pending.iter().map(|actor| &actor.name)) {
            return Err(refuse(name, "two actors have this name"));
        }
        let placed =
            self.pending.iter().zip(self.classes_to_place(class_of)).map(|(actor, class)| {
                let Pending { name, class_name, .. } = actor;
                let class = class.ok_or_else(|| {
                    refuse(name, &format!("its class is not in the schema: add {class_name}"))
                })?;
                let (properties, clamped) =
                    actor.words(&classes[class]).map_err(|why| refuse(name, &why))?;
                Ok(Placed {
                    name: name.clone(),
                    class,
                    properties,
                    dormant: actor.dormant,
                    clamped,
                })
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

//! The set of classes and levels that both ends agree on.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use slab::Slab;

use super::class::find_name;
use super::fingerprint::fingerprint;
use super::rows::Rows;
use super::{
    Actor, Class, Column, Key, Level, PlayerController, PlayerState, SchemaError, UnknownKey,
    validate,
};

/// Every class and level of a game. Server and client build the same one, in the same order, unless
/// both state a `NetworkVersion`. Clones share it.
///
/// ```
/// # use bunchwire::*;
/// # #[derive(Actor, Default)]
/// # struct Door { open: bool }
/// let schema = Schema::builder().actor::<Door>().build()?;
/// let names = schema.classes().iter().map(|class| &class.name);
/// assert!(names.eq(["PlayerController", "PlayerState", "Door"]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Mixed versions
///
/// Between builds with the same `NetworkVersion`, and for checkpoints and replays, everything is matched by its
/// exact name. A tuple's fields are named by their positions.
///
/// | Difference | The receiver gets |
/// |---|---|
/// | The sender lacks a property, field or argument | Zero, empty, `None` or the first variant |
/// | The sender lacks a level actor's property | The value that the receiver's level gives it |
/// | The receiver lacks a property, field or argument | Nothing, and no event |
/// | Another `step`, `range`, `bits` or width of number | The nearest value that it can hold |
/// | A shorter `max_len` | The start of the text, bytes, list or map |
/// | It lacks a variant in an option, list or map | `None`, or the collection without that item |
/// | It lacks a variant elsewhere | The first variant, or no call |
/// | It lacks a class | No such actor or sub-objects. References to them read as `None` |
/// | The client lacks an RPC | No call |
/// | Only one build has a level actor | The server's level actors, or in a restore the new build's |
///
/// Any other change is refused, as in `Hero.name: text cannot become an integer`. That includes integer to float,
/// `T` to `Option<T>`, another length of array, a reference to another class, and another target of an RPC.
///
/// - A client writes only the properties that its own build marks `owner_writes`. If it has none of them, an actor
///   that it is given to write stands still.
/// - An actor has no position on a client that lacks its carrier's class. In a restored match it is detached where
///   it was.
/// - A restore warns of all that it leaves out, and fails if the build lacks the match's map.
/// - The server encodes once for all builds. A client of another build gets the server's schema at login, and keeps
///   each actor's values in both forms. It refuses a schema that is over its limits, or in which a few bits could
///   stand for much work.
#[derive(Clone)]
pub struct Schema {
    parts: Arc<SchemaBuilder>,
    hash: u32,
}

type NewColumn = fn(&Class) -> Box<dyn Column>;

/// A [`Schema`] in the making.
#[derive(Clone, Debug)]
#[must_use]
pub struct SchemaBuilder {
    classes: Vec<Class>,
    /// How to make the storage of each class.
    columns: Vec<NewColumn>,
    class_of_type: FxHashMap<TypeId, usize>,
    levels: Vec<Level>,
}

impl SchemaBuilder {
    /// Adds the class of a Rust type.
    pub fn actor<T: Actor>(mut self) -> Self {
        self.class_of_type.insert(TypeId::of::<T>(), self.classes.len());
        self.classes.push(T::class());
        self.columns.push(|_| Box::new(Slab::<T>::new()));
        self
    }

    /// Adds a class that has no Rust type.
    pub fn class(mut self, class: Class) -> Self {
        self.classes.push(class);
        self.columns.push(|class| Box::new(Rows::new(class)));
        self
    }

    /// Adds a level.
    pub fn level(mut self, level: Level) -> Self {
        self.levels.push(level);
        self
    }

    /// Checks everything that was added, and says what is wrong with the first thing that is.
    ///
    /// It refuses these, besides a class or value that is over the [limits](crate::limits):
    ///
    /// - Two classes, properties, RPCs, levels or level actors with one name.
    /// - A range that has no multiple of its step, or is more than 2⁴⁰ steps from zero.
    /// - A list of items that hold nothing, or a reference in a map's key.
    /// - A distance, priority or frequency that is not a positive number.
    /// - A cull distance or `full_rate_distance` without a position.
    /// - `validate` on an RPC that does not run on the server.
    /// - `owner_writes` on a property that has no fixed size, or is `initial_only`, `custom` or `per_player`.
    /// - A reference to, or a level actor of, a class that is not in the schema.
    ///
    /// Each fixed-size property counts one extra byte toward
    /// [`FIXED_STATE_BYTES`](crate::limits::FIXED_STATE_BYTES).
    pub fn build(self) -> Result<Schema, SchemaError> {
        self.build_checked(|_, _| Ok(()))
    }

    /// The same, with a further check of the classes and of each level actor's class, before those are made.
    pub(super) fn build_checked(
        mut self,
        check: impl FnOnce(&[Class], std::vec::IntoIter<usize>) -> Result<(), SchemaError>,
    ) -> Result<Schema, SchemaError> {
        self.classes.iter_mut().for_each(Class::add_write_calls);
        validate::classes(&self.classes)?;
        if let Some(name) = validate::repeated(self.levels.iter().map(Level::name)) {
            return Err(SchemaError::new(
                format_args!("level {name}"),
                "two levels have this name",
            ));
        }
        let by_name = BTreeMap::from_iter(self.classes.iter().map(|it| it.name.as_str()).zip(0..));
        let class_of = |name: &str, type_id: Option<TypeId>| match type_id {
            Some(type_id) => self.class_of_type.get(&type_id).copied(),
            None => by_name.get(name).copied(),
        };
        let placed = self.levels.iter().flat_map(|level| level.classes_to_place(class_of));
        check(&self.classes, Vec::from_iter(placed.flatten()).into_iter())?;
        for level in &mut self.levels {
            *level = level.resolve(&self.classes, class_of)?;
        }
        Ok(Schema { hash: fingerprint(&self.classes, &self.levels), parts: Arc::new(self) })
    }
}

impl Schema {
    /// Starts a schema, with [`PlayerController`] as class 0 and [`PlayerState`] as class 1.
    pub fn builder() -> SchemaBuilder {
        let empty = SchemaBuilder {
            classes: Vec::new(),
            columns: Vec::new(),
            class_of_type: FxHashMap::default(),
            levels: Vec::new(),
        };
        empty.actor::<PlayerController>().actor::<PlayerState>()
    }

    /// The classes, in the order of adding.
    #[inline]
    pub fn classes(&self) -> &[Class] {
        &self.parts.classes
    }

    /// The index of the class called `name`, exactly or else ignoring ASCII case.
    pub fn class_named(&self, name: &str) -> Option<usize> {
        find_name(self.classes(), |class| &class.name, name)
    }

    pub(crate) fn find_class(&self, key: Key<'_>) -> Result<usize, UnknownKey> {
        key.find("class", self.classes(), |class| &class.name)
    }

    /// The levels, in the order of adding.
    pub fn levels(&self) -> &[Level] {
        &self.parts.levels
    }

    /// The level called `name`, exactly or else ignoring ASCII case.
    pub fn level(&self, name: &str) -> Option<&Level> {
        find_name(self.levels(), Level::name, name).map(|index| &self.levels()[index])
    }

    /// A hash of all that affects the wire, the same on every platform and in every run. It leaves
    /// out relevancy, priority and update frequency.
    ///
    /// It covers the names and order of classes, properties and RPCs; their kinds, conditions, targets and
    /// reliability; which properties are the position, the orientation and owner-written; and each level's actors
    /// with their values.
    pub fn hash(&self) -> u32 {
        self.hash
    }

    /// The index of the class of `T`.
    #[inline]
    pub fn class_of<T: 'static>(&self) -> Option<usize> {
        self.parts.class_of_type.get(&TypeId::of::<T>()).copied()
    }

    /// Empty storage for a class: a `Slab` of its Rust type, or else [`Rows`].
    pub(crate) fn new_column(&self, class: usize) -> Box<dyn Column> {
        self.parts.columns[class](&self.classes()[class])
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Schema")
            .field("hash", &format_args!("{:#010x}", self.hash))
            .field("classes", &Vec::from_iter(self.classes().iter().map(|class| &class.name)))
            .field("levels", &Vec::from_iter(self.levels().iter().map(Level::name)))
            .finish()
    }
}

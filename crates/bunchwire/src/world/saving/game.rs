//! What the game adds to a checkpoint: values under names, and a value for each actor.
//!
//! They are MessagePack with the names of their fields, so serde's attributes carry them to a later build.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::checkpoint::{Checkpoint, CheckpointError, Delta, Part, Subject};
use crate::schema::{Actor, ActorId, Handle};
use crate::wording::quoted;
use crate::world::World;

#[derive(Default)]
pub(crate) struct GameValues {
    /// Each with the number of its subject.
    named: BTreeMap<String, (u32, Vec<u8>)>,
    /// By NetGUID.
    of_actors: BTreeMap<u64, Vec<u8>>,
    /// By class, the tick in which the game last gave its values. Only what was touched since has changed.
    asked_at: BTreeMap<&'static str, u64>,
    /// Why values could not be saved. Each is told once.
    failures: BTreeSet<String>,
    warnings: Vec<String>,
    scratch: Vec<u8>,
}

/// Takes what a game adds to its checkpoint. [`Server::save_with`](crate::Server::save_with) has an example.
///
/// A value stays saved until it is set again. [`ActorId`], [`Handle`] and [`PlayerId`](crate::PlayerId) can
/// be part of one, and mean the same after a restore.
pub struct Saver<'a> {
    world: &'a World,
    values: &'a mut GameValues,
    /// Where changes go, if they are tracked.
    delta: Option<&'a mut Delta>,
}

impl<'a> Saver<'a> {
    pub(crate) fn new(
        world: &'a World,
        values: &'a mut GameValues,
        delta: Option<&'a mut Delta>,
    ) -> Self {
        Self { world, values, delta }
    }

    /// The world that is being saved.
    pub fn world(&self) -> &'a World {
        self.world
    }

    /// Saves a value under a name, for [`Server::saved`](crate::Server::saved).
    ///
    /// Each call encodes the value, so set a large one only when it has changed. Fields are stored by name, so
    /// `#[serde(default)]` lets a later build read it.
    pub fn set(&mut self, name: &str, value: &impl Serialize) {
        if !self.values.encode(value, || quoted(name)) {
            return;
        }
        let GameValues { named, scratch, .. } = self.values;
        if named.get(name).is_none_or(|(_, held)| held != scratch) {
            let fresh = (named.len() as u32, Vec::new());
            let (number, held) = named.entry(name.into()).or_insert(fresh);
            held.clone_from(scratch);
            self.delta.iter_mut().for_each(|delta| put_named(name, *number, held, delta));
        }
    }

    /// Saves what `value_of` gives for each `T`, such as its `skip` fields, for
    /// [`Server::load_each`](crate::Server::load_each). It is asked only about those that may have changed.
    pub fn set_each<T: Actor, V: Serialize>(&mut self, mut value_of: impl FnMut(&T) -> V) {
        let world = self.world;
        let tick = world.tick_number();
        if self.values.asked_at.insert(T::CLASS_NAME, tick).is_none_or(|last| last + 1 < tick) {
            return world.iter().for_each(|(actor, it)| self.set_for(actor, &value_of(it)));
        }
        for actor in world.committer.dirty().iter().map(|&id| Handle::new(id)) {
            world.get(actor).into_iter().for_each(|it| self.set_for(actor, &value_of(it)));
        }
    }

    fn set_for<T: Actor>(&mut self, actor: Handle<T>, value: &impl Serialize) {
        let guid = actor.id().guid();
        if self.values.encode(value, || format!("the value of a {}", T::CLASS_NAME)) {
            let GameValues { of_actors, scratch, .. } = self.values;
            of_actors.entry(guid).or_default().clone_from(scratch);
            self.delta
                .iter_mut()
                .for_each(|it| it.put_bytes(Subject::Actor(guid), Part::GAME, scratch));
        }
    }
}

fn put_named(name: &str, number: u32, value: &[u8], delta: &mut Delta) {
    delta.put(Subject::Named(number), Part::NAME, &name);
    delta.put_bytes(Subject::Named(number), Part::GAME, value);
}

impl GameValues {
    pub fn of(checkpoint: &Checkpoint) -> Result<Self, CheckpointError> {
        let mut values = Self::default();
        for (subject, bytes) in checkpoint.each(Part::GAME) {
            if let Subject::Actor(guid) = subject {
                values.of_actors.insert(guid, bytes.into());
            } else {
                let name = checkpoint.require(subject, Part::NAME)?;
                let number = values.named.len() as u32;
                values.named.entry(name).or_insert((number, bytes.into()));
            }
        }
        Ok(values)
    }

    /// Has the next [`Saver::set_each`] of each class leave out no actor.
    pub fn ask_about_all(&mut self) {
        self.asked_at.clear();
    }

    /// Says whether `scratch` now has the value.
    fn encode(&mut self, value: &impl Serialize, what: impl FnOnce() -> String) -> bool {
        self.scratch.clear();
        let Err(error) = rmp_serde::encode::write_named(&mut self.scratch, value) else {
            return true;
        };
        let what = what();
        if self.failures.insert(what.clone()) {
            self.warnings.push(format!("{what} is not saved: {error}"));
        }
        false
    }

    pub fn named<V: DeserializeOwned>(&self, name: &str) -> Result<Option<V>, CheckpointError> {
        self.named.get(name).map(|(_, bytes)| read(bytes, || quoted(name))).transpose()
    }

    pub fn of_actor<V: DeserializeOwned>(
        &self,
        actor: ActorId,
    ) -> Result<Option<V>, CheckpointError> {
        let what = || format!("the value of actor {actor}");
        self.of_actors.get(&actor.guid()).map(|bytes| read(bytes, what)).transpose()
    }

    pub fn write_all(&mut self, world: &World, delta: &mut Delta) {
        self.of_actors
            .retain(|&guid, _| ActorId::from_guid(guid).is_some_and(|it| world.contains(it)));
        self.of_actors
            .iter()
            .for_each(|(&guid, it)| delta.put_bytes(Subject::Actor(guid), Part::GAME, it));
        self.named.iter().for_each(|(name, (number, it))| put_named(name, *number, it, delta));
    }

    /// Forgets the values of the actors that the last flush has ended.
    pub fn on_flush(&mut self, world: &World) {
        if !self.of_actors.is_empty() {
            world.journal().destroyed().iter().for_each(|it| _ = self.of_actors.remove(&it.guid()));
        }
    }

    pub fn drain_warnings(&mut self) -> impl Iterator<Item = String> {
        self.warnings.drain(..)
    }
}

fn read<V: DeserializeOwned>(
    bytes: &[u8],
    what: impl FnOnce() -> String,
) -> Result<V, CheckpointError> {
    rmp_serde::from_slice(bytes).map_err(|error| CheckpointError::GameValue {
        what: what(),
        cause: crate::wording::escape(&error.to_string()),
    })
}

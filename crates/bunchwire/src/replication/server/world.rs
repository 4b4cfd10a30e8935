//! The world that a game's server holds, and its basic operations: spawn, read, write, destroy.

use std::collections::BTreeSet;
use std::num::NonZeroU64;
use std::ops::{Index, IndexMut};
use std::time::Duration;

use slab::Slab;

use super::announce::News;
use super::calls::Outbound;
use super::commit::Scratch;
use super::encoder::Encoder;
use super::level::Level;
use super::players::View;
use super::record::Life;
use super::store::{Slot, Store, interval};
use super::viewer::Viewers;
use super::workers::Workers;
use crate::config::Settings;
use crate::limits;
use crate::replication::clamped::Clamped;
use crate::replication::relevancy::{Changes, RelevancyTest, ReplicationDriver};
use crate::replication::{ChannelTrace, PlayerId};
use crate::schema::{Actor, ActorId, Class, Epoch, Handle, Schema};
use crate::wire::CloseReason;

/// Why the world refused an operation. Nothing has changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum WorldError {
    /// The actor is destroyed, or never was.
    #[error("there is no actor {0}")]
    NoSuchActor(ActorId),
    /// The player has been forgotten.
    #[error("there is no {0:?}")]
    NoSuchPlayer(PlayerId),
    /// The player has no connection now.
    #[error("{0:?} is not connected")]
    NotConnected(PlayerId),
    /// The type was not given to the schema's builder.
    #[error("{0} is not in the schema; add it with Schema::builder().actor()")]
    NotInSchema(&'static str),
    /// A name or value does not fit the schema, or the operation does not fit the actor.
    #[error("{0}")]
    Invalid(String),
    /// The actors would own, follow or be attached to each other in a circle, or too deeply.
    #[error("actor {0} would depend on itself, or through more than {limit} others", limit = limits::NESTING)]
    Circular(ActorId),
}

pub(super) type Result<T> = std::result::Result<T, WorldError>;

/// All the actors of a server. A [`Server`](crate::Server) dereferences to its world.
///
/// Change actors as plain values. Mutable access marks an actor, and the next flush compares its
/// quantised properties with those that it last sent.
///
/// ```
/// # use bunchwire::*;
/// # use bunchwire::testkit::Testbed;
/// # #[derive(Actor, Default)]
/// # struct Door { open: bool }
/// # let mut bed = Testbed::new(Setup::new(Schema::builder().actor::<Door>().build()?), 0)?;
/// # let (ann, bob) = (bed.join("Ann"), bed.join("Bob"));
/// # let stranger = bed.player(bob);
/// let world: &mut World = &mut bed.server;
/// let door = world.spawn(Door { open: false })?;
/// world[door].open = true;
/// world.set_hidden_from(door, stranger, true)?;
///
/// bed.settle();
/// assert!(bed[ann][door].open && !bed[bob].contains(door));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct World {
    pub(in crate::replication) store: Store,
    pub(in crate::replication) views: Slab<View>,
    pub(in crate::replication) test: Option<RelevancyTest>,
    pub(super) viewers: Viewers,
    /// Viewers whose connections have ended since the last flush.
    pub(super) departed: Vec<u16>,
    /// Lent out while it runs.
    pub(super) driver: Option<Box<dyn ReplicationDriver>>,
    pub(super) changes: Changes,
    pub(super) level: Level,
    /// The flush that is running or comes next. It serves as the version of every actor.
    pub(super) frame: u64,
    pub(super) now: Duration,
    pub(super) relevant_timeout: Duration,
    pub(super) last_guid: u64,
    pub(super) last_player: u32,
    pub(super) dirty: Vec<ActorId>,
    pub(super) news: News,
    pub(super) stirred: Vec<Slot>,
    pub(super) leaving: Vec<Slot>,
    pub(super) calls: Vec<Outbound>,
    pub(super) scratch: Scratch,
    pub(super) encoder: Encoder,
    pub(super) workers: Workers,
    /// Players whose controllers the game has destroyed.
    pub(crate) dismissed: BTreeSet<PlayerId>,
    pub(crate) warnings: Vec<String>,
    pub(super) clamped: Clamped,
    /// Steps of channels by viewer, while someone is watching.
    pub(crate) traces: Option<Vec<(u16, ChannelTrace)>>,
    pub(crate) calls_dropped: u64,
}

impl World {
    pub(crate) fn new(
        schema: Schema,
        epoch: Epoch,
        driver: Box<dyn ReplicationDriver>,
        settings: &Settings,
    ) -> Self {
        Self {
            level: Level::first(&schema),
            store: Store::new(schema, epoch),
            views: Slab::new(),
            test: None,
            viewers: Viewers::default(),
            departed: Vec::new(),
            driver: Some(driver),
            changes: Changes::default(),
            frame: 1,
            now: Duration::ZERO,
            relevant_timeout: settings.relevant_timeout,
            last_guid: 0,
            last_player: 0,
            dirty: Vec::new(),
            news: News::default(),
            stirred: Vec::new(),
            leaving: Vec::new(),
            calls: Vec::new(),
            scratch: Scratch::default(),
            encoder: Encoder::default(),
            workers: Workers::new(settings.flush_threads),
            dismissed: BTreeSet::new(),
            warnings: Vec::new(),
            clamped: Clamped::default(),
            traces: None,
            calls_dropped: 0,
        }
    }

    /// The classes and levels.
    pub fn schema(&self) -> &Schema {
        &self.store.schema
    }

    pub(crate) fn epoch(&self) -> Epoch {
        self.store.epoch
    }

    /// The number of the next flush, counted from 1. Clients see it on all that the flush sends.
    pub fn tick_number(&self) -> u64 {
        self.frame
    }

    /// For each of the schema's classes, the bits of spawns, updates and calls sent so far to all
    /// clients. Headers and resent bunches are left out.
    pub fn bits_by_class(&self) -> Vec<u64> {
        let encoders = || self.workers.encoders().chain([&self.encoder]);
        let total = |class: usize| -> u64 {
            encoders().filter_map(|encoder| encoder.bits_by_class.get(class)).sum()
        };
        (0..self.store.tables.len()).map(total).collect()
    }

    /// Adds an actor. No channel opens before the next flush, so its first state is the one it has then.
    pub fn spawn<T: Actor>(&mut self, actor: T) -> Result<Handle<T>> {
        let missing = || WorldError::NotInSchema(std::any::type_name::<T>());
        let class = self.store.schema.class_of::<T>().ok_or_else(missing)?;
        let cell = self.store.tables[class].values_mut().ok_or_else(missing)?.insert(actor);
        Ok(Handle::new(self.register(class, cell)))
    }

    pub(super) fn register(&mut self, class: usize, cell: usize) -> ActorId {
        self.last_guid += 2;
        let slot = self.store.insert(
            NonZeroU64::new(self.last_guid).expect("counted up from 0"),
            class,
            cell,
        );
        self.stir(slot);
        self.store[slot].id
    }

    /// Destroys an actor with its sub-objects, and says whether it existed.
    ///
    /// Calls already made on it are delivered, and changes since the last flush are not. What it
    /// owns loses its owner, except that a player's controller takes all that along.
    pub fn destroy(&mut self, actor: impl Into<ActorId>) -> bool {
        self.store
            .present(actor.into())
            .map(|slot| self.end(slot, CloseReason::Destroyed))
            .is_some()
    }

    /// Sends an actor's last state and stops replicating it. Each end then has a copy of its own.
    pub fn tear_off(&mut self, actor: impl Into<ActorId>) -> Result<()> {
        let slot = self.slot(actor.into())?;
        if self.store[slot].extras().controller_of.is_some() {
            return Err(WorldError::Invalid("a player's controller cannot be torn off".into()));
        }
        for slot in self.with_sub_objects(slot) {
            self.leave_scene(slot, Life::TornOff);
            self.stir_with_followers(slot);
        }
        Ok(())
    }

    pub(super) fn leave_scene(&mut self, slot: Slot, life: Life) {
        let record = &mut self.store[slot];
        match (record.life, life) {
            (Life::Replicated, _) => {
                (record.life, record.listed.leaving) = (life, true);
                self.leaving.push(slot);
            }
            (Life::TornOff, Life::Ended(_)) => {
                record.life = Life::Ended(CloseReason::TearOff);
                self.store.release_if_done(slot);
            }
            _ => {}
        }
    }

    /// Whether the actor exists.
    pub fn contains(&self, actor: impl Into<ActorId>) -> bool {
        self.store.present(actor.into()).is_some()
    }

    /// The actor's value, unless it is destroyed.
    #[inline]
    pub fn get<T: Actor>(&self, actor: Handle<T>) -> Option<&T> {
        let record = &self.store[self.store.present(actor.id())?];
        self.store.tables[usize::from(record.class)].values()?.get(record.cell as usize)
    }

    /// The actor's value, to change it.
    #[inline]
    pub fn get_mut<T: Actor>(&mut self, actor: Handle<T>) -> Option<&mut T> {
        let slot = self.store.present(actor.id())?;
        self.mark_dirty(slot);
        let record = &self.store.records[slot as usize];
        self.store.tables[usize::from(record.class)].values_mut()?.get_mut(record.cell as usize)
    }

    /// A typed handle, if the actor exists and is a `T`.
    pub fn handle<T: Actor>(&self, actor: impl Into<ActorId>) -> Option<Handle<T>> {
        let handle = Handle::new(self.store[self.store.present(actor.into())?].id);
        self.get(handle).map(|_| handle)
    }

    /// Every actor and sub-object.
    pub fn actors(&self) -> impl Iterator<Item = ActorId> {
        self.store.iter().filter(|record| record.is_present()).map(|record| record.id)
    }

    /// Every `T`.
    pub fn iter<T: Actor>(&self) -> impl Iterator<Item = (Handle<T>, &T)> {
        let table = self.store.schema.class_of::<T>().map(|class| &self.store.tables[class]);
        table.into_iter().flat_map(move |table| {
            table.values().into_iter().flatten().filter_map(move |(cell, value)| {
                let record = &self.store[table.slots[cell]];
                record.is_present().then_some((Handle::new(record.id), value))
            })
        })
    }

    /// The description of an actor's class.
    pub fn class_of(&self, actor: impl Into<ActorId>) -> Option<&Class> {
        self.store.present(actor.into()).map(|slot| self.store.class(slot))
    }

    /// Sets an actor's share of a connection that cannot carry everything. Most classes have 1.
    pub fn set_priority(&mut self, actor: impl Into<ActorId>, priority: f32) -> Result<()> {
        let slot = self.slot(actor.into())?;
        self.store[slot].priority = positive("a priority", priority)?;
        Ok(())
    }

    /// Sends an actor's changes at most this many times a second. `None` sends them at every flush.
    pub fn set_update_frequency(
        &mut self,
        actor: impl Into<ActorId>,
        frequency: Option<f32>,
    ) -> Result<()> {
        let slot = self.slot(actor.into())?;
        let frequency = frequency.map(|it| positive("an update frequency", it)).transpose()?;
        self.store[slot].extras_mut().update_interval = frequency.map_or(Duration::ZERO, interval);
        Ok(())
    }

    pub(in crate::replication) fn slot(&self, actor: ActorId) -> Result<Slot> {
        self.store.present(actor).ok_or(WorldError::NoSuchActor(actor))
    }

    #[inline]
    pub(super) fn mark_dirty(&mut self, slot: Slot) {
        let record = &mut self.store[slot];
        if !std::mem::replace(&mut record.listed.dirty, true) {
            self.dirty.push(record.id);
        }
    }

    /// Has the next flush commit the actor at once, and look again at who gets what of it.
    pub(in crate::replication) fn stir(&mut self, slot: Slot) {
        let record = &mut self.store[slot];
        if record.is_in_scene() && !std::mem::replace(&mut record.listed.stirred, true) {
            self.stirred.push(slot);
            self.mark_dirty(slot);
        }
    }
}

pub(super) fn positive(what: &str, number: f32) -> Result<f32> {
    match number.is_finite() && number > 0.0 {
        true => Ok(number),
        false => Err(WorldError::Invalid(format!(
            "{what} is above zero and finite, and {number} is not"
        ))),
    }
}

/// Panics if the actor is destroyed; [`World::get`] does not.
impl<T: Actor> Index<Handle<T>> for World {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, actor: Handle<T>) -> &T {
        self.get(actor).unwrap_or_else(|| panic!("there is no actor {}", actor.id()))
    }
}

impl<T: Actor> IndexMut<Handle<T>> for World {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, actor: Handle<T>) -> &mut T {
        self.get_mut(actor).unwrap_or_else(|| panic!("there is no actor {}", actor.id()))
    }
}

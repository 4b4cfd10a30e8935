//! Spawning, finding and destroying actors, and reaching them as Rust values.

use std::ops::{Index, IndexMut};

use crate::schema::{Actor, ActorId, Class, Handle, Key};
use crate::wire::CloseReason;
use crate::world::error::positive;
use crate::world::{ActorState, PlayerId, Result, Slot, World, WorldError, hierarchy};

impl World {
    /// Adds an actor. No channel opens before the next flush, so its first state is the one it has then.
    ///
    /// On a connection that has no free [channel](crate::limits::CHANNELS), the actor waits for one, and the server
    /// warns.
    pub fn spawn<T: Actor>(&mut self, actor: T) -> Result<Handle<T>> {
        let missing = || WorldError::NotInSchema(std::any::type_name::<T>());
        let class = self.schema().class_of::<T>().ok_or_else(missing)?;
        let cell = self.store.table_mut(class).values_mut().ok_or_else(missing)?.insert(actor);
        Ok(Handle::new(self.register(class, cell)))
    }

    /// Makes an actor of the value that was just put in `cell`.
    pub(super) fn register(&mut self, class: usize, cell: usize) -> ActorId {
        let guid = self.store.next_guid();
        let slot = self.store.insert(guid, class, cell);
        self.on_spawned(slot);
        self.store[slot].id
    }

    pub(in crate::world) fn on_spawned(&mut self, slot: Slot) {
        self.next_journal.spawned.push(self.store[slot].id);
        self.force_update(slot);
    }

    /// Destroys an actor with its sub-objects, and says whether it existed.
    ///
    /// Calls already made on it are delivered, and changes since the last flush are not. What it
    /// owns loses its owner, except that a player's controller takes all that along.
    pub fn destroy(&mut self, actor: impl Into<ActorId>) -> bool {
        let slot = self.store.present(actor.into());
        slot.inspect(|&slot| self.end(slot, CloseReason::Destroyed)).is_some()
    }

    /// Ends an actor that exists.
    pub(super) fn end(&mut self, slot: Slot, mut reason: CloseReason) {
        if self.store[slot].has_links() {
            self.unlink(slot, reason);
        }
        if self.store[slot].state == ActorState::TornOff {
            reason = CloseReason::TearOff;
        }
        self.retire(slot, ActorState::Ended(reason));
        self.next_journal.destroyed.push(self.store[slot].id);
    }

    /// Sends an actor's last state and stops replicating it. Each end then has a copy of its own.
    ///
    /// Its sub-objects are torn off too. On clients, references to it read as `None`, and references in it stay as
    /// they are. Players who join later never get it.
    pub fn tear_off(&mut self, actor: impl Into<ActorId>) -> Result<()> {
        let slot = self.slot(actor.into())?;
        if self.store[slot].extras().controller_of.is_some() {
            return Err(WorldError::IsController(self.store[slot].id));
        }
        for slot in hierarchy::with_sub_objects(&self.store, slot) {
            self.retire(slot, ActorState::TornOff);
            self.force_update_with_followers(slot);
        }
        Ok(())
    }

    fn retire(&mut self, slot: Slot, state: ActorState) {
        let record = &mut self.store[slot];
        if std::mem::replace(&mut record.state, state) == ActorState::Replicated {
            record.is_retiring = true;
            self.next_journal.retired.push(slot);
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
        self.store.table(record.class()).values()?.get(record.cell())
    }

    /// The actor's value, to change it.
    #[inline]
    pub fn get_mut<T: Actor>(&mut self, actor: Handle<T>) -> Option<&mut T> {
        let slot = self.store.present(actor.id())?;
        let record = &mut self.store[slot];
        self.committer.mark_dirty(record);
        let (class, cell) = (record.class(), record.cell());
        self.store.table_mut(class).values_mut()?.get_mut(cell)
    }

    /// A typed handle, if the actor exists and is a `T`.
    pub fn handle<T: Actor>(&self, actor: impl Into<ActorId>) -> Option<Handle<T>> {
        let handle = Handle::new(self.locate(actor)?.0);
        self.get(handle).map(|_| handle)
    }

    /// An actor's id in the form that is quickest to look up, and the index of its class.
    #[inline]
    pub fn locate(&self, actor: impl Into<ActorId>) -> Option<(ActorId, usize)> {
        let record = &self.store[self.store.present(actor.into())?];
        Some((record.id, record.class()))
    }

    /// The description of an actor's class.
    pub fn class_of(&self, actor: impl Into<ActorId>) -> Option<&Class> {
        self.store.present(actor.into()).map(|slot| self.store.class(slot))
    }

    /// Every actor and sub-object.
    pub fn actors(&self) -> impl Iterator<Item = ActorId> {
        self.store.records().iter().filter(|record| record.is_present()).map(|record| record.id)
    }

    /// Every actor of one class. It looks at no others.
    pub fn actors_of<'k>(
        &self,
        class: impl Into<Key<'k>>,
    ) -> Result<impl Iterator<Item = ActorId>> {
        let class = self.schema().find_class(class.into()).map_err(WorldError::NoSuchClass)?;
        let records = self.store.table(class).slots().map(|slot| &self.store[slot]);
        Ok(records.filter(|record| record.is_present()).map(|record| record.id))
    }

    /// Every `T`, likewise.
    pub fn iter<T: Actor>(&self) -> impl Iterator<Item = (Handle<T>, &T)> {
        let table = self.schema().class_of::<T>().map(|class| self.store.table(class));
        table.into_iter().flat_map(move |table| {
            table.values().into_iter().flatten().filter_map(move |(cell, value)| {
                let record = &self.store[table.slot(cell)?];
                record.is_present().then_some((Handle::new(record.id), value))
            })
        })
    }

    /// Sets an actor's share of a connection that cannot carry everything. Most classes have 1.
    ///
    /// Updates go out in order of weight times waiting time. The weight is the priority times this factor:
    ///
    /// | The actor is | Factor |
    /// |---|---|
    /// | The player's pawn | 1,024 |
    /// | Owned by the player, or within 11% of its cull distance | 32 |
    /// | Farther away | Falls toward 1 with the square of the distance |
    /// | Farther away, and behind the player | Has a quarter of that factor's part above 1 |
    /// | Without a position | 4 |
    pub fn set_priority(&mut self, actor: impl Into<ActorId>, priority: f32) -> Result<()> {
        let slot = self.slot(actor.into())?;
        self.store[slot].priority = positive("a priority", priority)?;
        self.next_journal.retuned.push(self.store[slot].id);
        Ok(())
    }

    /// Gives an actor another priority for one player, such as for its target. `None` ends that.
    pub fn set_priority_for(
        &mut self,
        actor: impl Into<ActorId>,
        player: PlayerId,
        priority: Option<f32>,
    ) -> Result<()> {
        let (slot, player) = (self.slot(actor.into())?, self.player(player)?.id);
        _ = match priority.map(|it| positive("a priority", it)).transpose()? {
            Some(priority) => self.store[slot].extras_mut().priorities.insert(player, priority),
            None => self.store[slot].extras_mut().priorities.remove(&player),
        };
        self.forget_absent_players(slot);
        self.next_journal.retuned.push(self.store[slot].id);
        Ok(())
    }

    /// Sends an actor's changes at most this many times a second. `None` sends them at every flush.
    ///
    /// Updates keep to a fixed interval, so a change may wait for a whole one. [`Self::flush_dormancy`] sends it
    /// now, even if the actor is awake. An actor that skips ticks is sent as its whole change, and so costs more
    /// bits in each update than one that moves in every tick.
    pub fn set_update_frequency(
        &mut self,
        actor: impl Into<ActorId>,
        frequency: Option<f32>,
    ) -> Result<()> {
        let slot = self.slot(actor.into())?;
        let frequency = frequency.map(|it| positive("an update frequency", it)).transpose()?;
        self.store[slot].set_update_frequency(frequency);
        self.next_journal.retuned.push(self.store[slot].id);
        Ok(())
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

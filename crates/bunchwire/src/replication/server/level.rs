//! The map: its level actors, which both ends know by name, and travel to another.

use std::num::NonZeroU64;

use super::record::Life;
use super::store::Slot;
use super::world::Result;
use super::{Dormancy, World, WorldError};
use crate::bitset::ones;
use crate::replication::clamped::Member;
use crate::replication::message::class_guid;
use crate::schema::{Actor, ActorId, Handle, Schema};
use crate::wire::CloseReason;
use crate::wording::unknown;

/// The map of a game that describes no levels.
const DEFAULT_MAP: &str = "Default";

pub(super) struct Level {
    name: String,
    /// Level actors have consecutive odd NetGUIDs from this one, in the schema's order.
    first_guid: u64,
    actors: Vec<Slot>,
}

impl Level {
    pub fn first(schema: &Schema) -> Self {
        Self {
            name: DEFAULT_MAP.into(),
            first_guid: class_guid(schema.classes().len()),
            actors: Vec::new(),
        }
    }
}

impl World {
    /// The name of the current map. A server starts on the schema's first level.
    pub fn map(&self) -> &str {
        &self.level.name
    }

    /// The level actor with this name, if it is a `T` and has not been destroyed.
    pub fn placed<T: Actor>(&self, name: &str) -> Option<Handle<T>> {
        self.handle(self.placed_id(name)?)
    }

    /// The same for any class.
    pub fn placed_id(&self, name: &str) -> Option<ActorId> {
        let actor = self.schema().level(self.map())?.id_of(name, self.first_level_guid())?;
        self.store.present(actor).map(|slot| self.store[slot].id)
    }

    pub(crate) fn first_level_guid(&self) -> u64 {
        self.level.first_guid
    }

    /// Replaces the map. Controllers, player states and the spawned actors in `keep` stay, with their sub-objects.
    pub(crate) fn load_map(&mut self, map: &str, keep: &[ActorId]) -> Result<()> {
        let schema = self.store.schema.clone();
        let names = schema.levels().iter().map(|level| level.name());
        let level =
            schema.level(map).ok_or_else(|| WorldError::Invalid(unknown("map", map, names)))?;
        self.unload(keep);
        // Even a map without actors takes a number, by which a client says what it has loaded.
        let first_guid = self.level.first_guid + 2 * self.level.actors.len().max(1) as u64;
        self.level = Level { name: level.name().into(), first_guid, actors: Vec::new() };
        for (guid, placed) in
            (first_guid..).step_by(2).filter_map(NonZeroU64::new).zip(level.placed())
        {
            let class = &schema.classes()[placed.class];
            let cell = self.store.tables[placed.class]
                .column
                .insert_words(class, &|index| &placed.properties[index]);
            let slot = self.store.insert(guid, placed.class, cell);
            self.commit_as_placed(slot);
            ones(placed.clamped).for_each(|it| self.warn_of_clamp(slot, Member::Property(it)));
            if placed.dormant {
                self.store[slot].extras_mut().dormancy = Dormancy::All;
            }
            self.stir(slot);
            self.level.actors.push(slot);
        }
        self.viewers.iter_mut().for_each(|viewer| viewer.is_loading = true);
        self.renew_needs_of_pawns();
        Ok(())
    }

    fn unload(&mut self, keep: &[ActorId]) {
        let players = || self.views.iter().map(|(_, view)| view.player);
        let controllers = players().filter_map(|player| self.controller(player)).map(Handle::id);
        let states = players().filter_map(|player| self.player_state(player)).map(Handle::id);
        let mut keep: Vec<_> = keep.iter().copied().chain(controllers).chain(states).collect();
        keep.sort_unstable();
        let goes = |record: &&super::record::Record| {
            record.extras().parent.is_none()
                && (record.is_level_actor() || keep.binary_search(&record.id).is_err())
        };
        let doomed: Vec<_> = self.store.iter().filter(goes).map(|record| record.id).collect();
        for id in doomed {
            if let Some(slot) = self.store.present(id) {
                self.end(slot, CloseReason::LevelUnloaded);
            }
        }
        // Those that were destroyed or torn off earlier need be remembered no longer.
        for slot in self.level.actors.clone() {
            self.store[slot].life = Life::Ended(CloseReason::LevelUnloaded);
            self.touch_subscribers(slot);
            self.store.release_if_done(slot);
        }
    }

    pub(crate) fn on_map_loaded(&mut self, viewer: u16) {
        self.viewers[viewer].is_loading = false;
    }

    /// A client makes all level actors itself, so it must be told of those that it should not have.
    pub(super) fn subscribe_to_missing_level_actors(&mut self, viewer: u16) {
        for at in 0..self.level.actors.len() {
            self.subscribe_if_missing(self.level.actors[at], viewer);
        }
    }

    pub(super) fn subscribe_if_missing(&mut self, slot: Slot, viewer: u16) {
        let life = self.store[slot].life;
        if life != Life::Ended(CloseReason::LevelUnloaded)
            && (life != Life::Replicated || self.is_hidden(slot, viewer))
        {
            let at = self.subscribe(slot, viewer);
            self.viewers[viewer].touch(slot, &mut self.store[slot].subscribers[at]);
        }
    }
}

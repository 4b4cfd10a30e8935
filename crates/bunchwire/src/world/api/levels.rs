//! Level actors, and travel to another map.

use std::num::NonZeroU64;

use crate::mask::ones;
use crate::schema::{Actor, ActorId, Clamped, Handle, Key, Level, LevelGuids, Placed};
use crate::wire::CloseReason;
use crate::world::{ActorState, Dormancy, Record, Result, Slot, World, WorldError, hierarchy};

impl World {
    /// The name of the current map. A server starts on the schema's first level.
    pub fn map(&self) -> &str {
        self.level.name()
    }

    /// The level actor with this name, if it is a `T` and has not been destroyed.
    ///
    /// A late joiner has a level actor as it was placed, until its changes or its destruction arrive. A level actor
    /// that leaves a view stays on that client, and catches up when it returns.
    pub fn placed<T: Actor>(&self, name: &str) -> Option<Handle<T>> {
        self.handle(self.placed_id(name)?)
    }

    /// The same for any class.
    pub fn placed_id(&self, name: &str) -> Option<ActorId> {
        let slot = self.level.actors()[self.schema().level(self.map())?.index_of(name)?];
        Some(self.locate(self.store[slot].id)?.0)
    }

    pub(crate) fn level_guids(&self) -> &LevelGuids {
        self.level.guids()
    }

    /// Those of the current map, destroyed ones included.
    pub(crate) fn level_actors(&self) -> &[Slot] {
        self.level.actors()
    }

    /// Replaces the map. Controllers, player states and the spawned actors in `keep` stay, with their sub-objects.
    pub(crate) fn load_map(&mut self, map: &str, keep: &[ActorId]) -> Result<()> {
        let schema = self.schema().clone();
        let found = Key::Name(map).find("map", schema.levels(), Level::name);
        let level = &schema.levels()[found.map_err(WorldError::NoSuchMap)?];
        self.unload(keep);
        self.level = self.level.next(level.name(), level.placed().len());
        level.placed().iter().for_each(|placed| _ = self.place(placed, self.level.next_guid()));
        // A game that left a player without a pawn on the last map decides anew.
        self.players.iter_mut().for_each(|player| player.is_need_known = false);
        Ok(())
    }

    /// Adds the next actor of the level.
    pub(in crate::world) fn place(&mut self, placed: &Placed, guid: u64) -> Slot {
        let cell = self.store.insert_words(placed.class, &placed.properties);
        let slot = self.store.insert(NonZeroU64::new(guid).expect("it is odd"), placed.class, cell);
        self.level.push(guid, slot);
        self.committer.commit_as_placed(&mut self.store, slot, &mut self.warnings);
        for index in ones(placed.clamped) {
            self.warnings.on_clamped(&self.store, slot, Clamped::Property(index));
        }
        if placed.dormant {
            self.store[slot].set_dormancy(Dormancy::All);
        }
        self.on_spawned(slot);
        slot
    }

    fn unload(&mut self, keep: &[ActorId]) {
        let controllers = self.players.iter().map(|player| player.controller.id());
        let states = self.players.iter().filter_map(|it| self.player_state(it.id)).map(Handle::id);
        let mut keep: Vec<_> = keep.iter().copied().chain(controllers).chain(states).collect();
        keep.sort_unstable();
        let goes = |record: &&Record| {
            record.extras().parent.is_none()
                && (record.is_level_actor() || keep.binary_search(&record.id).is_err())
        };
        let going = Vec::from_iter(self.store.records().iter().filter(goes).map(|it| it.id));
        let present = going.iter().filter_map(|&id| self.store.present(id));
        let carriers = present.flat_map(|slot| hierarchy::with_sub_objects(&self.store, slot));
        Vec::from_iter(carriers).into_iter().for_each(|slot| self.detach_from(slot));
        for id in going {
            if let Some(slot) = self.store.present(id) {
                self.end(slot, CloseReason::LevelUnloaded);
            }
        }
        // Those that were destroyed or torn off earlier need be remembered no longer.
        for &slot in self.level.actors() {
            self.store[slot].state = ActorState::Ended(CloseReason::LevelUnloaded);
            self.next_journal.unloaded.push(slot);
        }
    }
}

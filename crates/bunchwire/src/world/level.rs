//! The current map, whose level actors both ends know by name.

use super::Slot;
use crate::codec::class_guid;
use crate::schema::{LevelGuids, Schema};

/// The map of a game that describes no levels.
const DEFAULT_MAP: &str = "Default";

pub(super) struct LoadedLevel {
    name: String,
    guids: LevelGuids,
    /// No level actor has had this odd NetGUID, or a later one.
    unused_guid: u64,
    actors: Vec<Slot>,
}

impl LoadedLevel {
    pub fn before_any(schema: &Schema) -> Self {
        let first = class_guid(schema.classes().len());
        Self::new(DEFAULT_MAP, first, first + 2)
    }

    /// A map with no actors yet.
    pub fn new(name: &str, first_guid: u64, unused_guid: u64) -> Self {
        let guids = LevelGuids::from(first_guid);
        Self { name: name.into(), guids, unused_guid, actors: Vec::new() }
    }

    /// The map after this one, which will have so many actors.
    pub fn next(&self, name: &str, actors: usize) -> Self {
        // Even a map without actors takes a number, by which a client says what it has loaded.
        Self::new(name, self.unused_guid, self.unused_guid + 2 * actors.max(1) as u64)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn guids(&self) -> &LevelGuids {
        &self.guids
    }

    pub fn unused_guid(&self) -> u64 {
        self.unused_guid
    }

    /// Destroyed ones included.
    pub fn actors(&self) -> &[Slot] {
        &self.actors
    }

    /// The NetGUID that the next actor gets, unless it has one from another build.
    pub fn next_guid(&self) -> u64 {
        self.guids.of(self.actors.len())
    }

    /// Sets aside a NetGUID for an actor that another build's level lacked.
    pub fn take_unused_guid(&mut self) -> u64 {
        self.unused_guid += 2;
        self.unused_guid - 2
    }

    pub fn push(&mut self, guid: u64, slot: Slot) {
        self.guids.assign(self.actors.len(), guid);
        self.actors.push(slot);
    }
}

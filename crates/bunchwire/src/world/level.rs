//! The current map, whose level actors both ends know by name.

use std::num::NonZeroU64;

use super::Slot;
use crate::codec::class_guid;
use crate::schema::Schema;

/// The map of a game that describes no levels.
const DEFAULT_MAP: &str = "Default";

pub(super) struct LoadedLevel {
    name: String,
    /// Level actors have consecutive odd NetGUIDs from this one, in the schema's order.
    first_guid: u64,
    actors: Vec<Slot>,
}

impl LoadedLevel {
    pub fn before_any(schema: &Schema) -> Self {
        let first_guid = class_guid(schema.classes().len());
        Self { name: DEFAULT_MAP.into(), first_guid, actors: Vec::new() }
    }

    /// The map after this one, with no actors yet.
    pub fn next(&self, name: &str) -> Self {
        // Even a map without actors takes a number, by which a client says what it has loaded.
        let first_guid = self.first_guid + 2 * self.actors.len().max(1) as u64;
        Self { name: name.into(), first_guid, actors: Vec::new() }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn first_guid(&self) -> u64 {
        self.first_guid
    }

    /// Destroyed ones included.
    pub fn actors(&self) -> &[Slot] {
        &self.actors
    }

    /// Adds the actor that `insert` makes with the next NetGUID.
    pub fn place(&mut self, insert: impl FnOnce(NonZeroU64) -> Slot) -> Slot {
        let guid = self.first_guid + 2 * self.actors.len() as u64;
        let slot = insert(NonZeroU64::new(guid).expect("it is odd"));
        self.actors.push(slot);
        slot
    }
}

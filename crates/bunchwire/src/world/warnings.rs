//! What the world has to tell the game's author.

use super::{Slot, Store};
use crate::schema::{ClampWarnings, Clamped};

#[derive(Default)]
pub(super) struct Warnings {
    waiting: Vec<String>,
    clamps: ClampWarnings,
}

impl Warnings {
    pub fn push(&mut self, warning: String) {
        self.waiting.push(warning);
    }

    pub fn on_clamped(&mut self, store: &Store, slot: Slot, clamped: Clamped) {
        let (class, actor) = (store[slot].class(), store[slot].id);
        self.waiting.extend(self.clamps.warning(store.schema(), class, actor, clamped));
    }

    pub fn drain(&mut self) -> impl Iterator<Item = String> {
        self.waiting.drain(..)
    }
}

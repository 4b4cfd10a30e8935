//! What the world should be, worked out from the game's actions alone. It never asks the server.

mod actors;
mod players;
mod rules;

use std::ops::{Index, IndexMut};

use bunchwire::{ActorId, PlayerId};
use rustc_hash::FxHashMap;

pub use actors::{End, Entity, Version};
pub use players::{Player, Presence};
pub use rules::{Sight, Verdict, passes_test};

/// A count of the server's flushes.
pub type Frame = u32;
/// An actor's place in the model. It is never used again.
pub type Key = usize;
/// One `open` of a client, and the connection that comes of it.
pub type SessionId = usize;

#[derive(Clone, Default)]
pub struct Model {
    /// The flush that comes next.
    pub frame: Frame,
    /// Every actor that there has been.
    pub entities: Vec<Entity>,
    /// Those that exist, and those that were destroyed in this frame.
    pub current: Vec<Key>,
    pub players: Vec<Player>,
    /// What the game's relevancy test depends on.
    pub weather: u32,
    /// The last frame in which any actor's owner, attachment or leader changed.
    pub relinked: Frame,
    by_guid: FxHashMap<u64, Key>,
}

impl Model {
    pub fn key(&self, guid: u64) -> Option<Key> {
        self.by_guid.get(&guid).copied()
    }

    /// The key of an actor that an end has named.
    pub fn known(&self, id: ActorId) -> crate::Checked<Key> {
        self.key(id.guid()).ok_or_else(|| format!("actor {id} was never spawned"))
    }

    pub fn existing(&self) -> impl Iterator<Item = Key> {
        self.current.iter().copied().filter(|&key| self[key].exists)
    }

    pub fn player(&self, id: PlayerId) -> Option<&Player> {
        self.players.iter().find(|player| player.id == id)
    }

    pub fn player_mut(&mut self, id: PlayerId) -> Option<&mut Player> {
        self.players.iter_mut().find(|player| player.id == id)
    }

    /// Does what the server does at the start of a flush.
    pub fn begin_flush(&mut self) {
        self.settle_departures();
        self.follow_viewpoints();
    }

    pub fn end_flush(&mut self) {
        self.current.retain(|&key| self.entities[key].exists);
        self.frame += 1;
    }
}

impl Index<Key> for Model {
    type Output = Entity;

    fn index(&self, key: Key) -> &Entity {
        &self.entities[key]
    }
}

impl IndexMut<Key> for Model {
    fn index_mut(&mut self, key: Key) -> &mut Entity {
        &mut self.entities[key]
    }
}

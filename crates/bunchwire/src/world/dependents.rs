//! The actors that depend on one actor, by how they do.

use std::collections::BTreeMap;

use super::Slot;
use crate::schema::ActorId;

/// What an actor is to its dependent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Tie {
    Owner,
    /// The dependent is its sub-object.
    Parent,
    Carrier,
    /// The dependent's rule names it.
    Named,
    /// Through one of the others, the dependent shares its relevancy.
    Leader,
}

/// Only actors that the game can reach. Each kind goes in the order of spawning, and adding or
/// removing one does not look at the others.
#[derive(Default)]
pub(crate) struct Dependents(BTreeMap<(Tie, u64), Slot>);

impl Dependents {
    pub const NONE: Self = Self(BTreeMap::new());

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn insert(&mut self, tie: Tie, actor: ActorId, slot: Slot) {
        self.0.insert((tie, actor.guid()), slot);
    }

    pub fn remove(&mut self, tie: Tie, actor: ActorId) {
        self.0.remove(&(tie, actor.guid()));
    }

    pub fn contains(&self, tie: Tie, actor: ActorId) -> bool {
        self.0.contains_key(&(tie, actor.guid()))
    }

    /// Each one once for each of its ties.
    pub fn all(&self) -> impl Iterator<Item = Slot> {
        self.0.values().copied()
    }

    pub fn by(&self, tie: Tie) -> impl Iterator<Item = Slot> {
        self.0.range((tie, 0)..=(tie, u64::MAX)).map(|(_, &slot)| slot)
    }

    /// Those that share its relevancy.
    pub fn followers(&self) -> impl Iterator<Item = Slot> {
        self.by(Tie::Leader)
    }
}

//! Actors, the links between them, and every state that each has held.

use std::fmt;

use bunchwire::{ActorId, Dormancy, PlayerId, Relevancy};

use super::{Frame, Key, Model};
use crate::values::{Class, Place, Value};

/// Why an actor is no longer replicated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Destroyed,
    TornOff,
    Unloaded,
}

/// A state that an actor held, from `frame` until its next.
#[derive(Clone)]
pub struct Version {
    pub frame: Frame,
    pub values: Vec<Value>,
    pub attached_to: Option<ActorId>,
}

#[derive(Clone)]
pub struct Entity {
    pub id: ActorId,
    pub class: Class,
    /// A level placed it, so every client knows its first version.
    pub is_placed: bool,
    /// The game leaves its properties alone once it is a few frames old, so no later update hides a lost one.
    pub is_quiet: bool,
    /// The server's game has it, even if it is torn off.
    pub exists: bool,
    pub ended: Option<(Frame, End)>,
    /// The server has travelled away from its level.
    pub is_unloaded: bool,
    pub values: Vec<Value>,
    pub history: Vec<Version>,
    pub owner: Option<Key>,
    pub parent: Option<Key>,
    pub attached_to: Option<Key>,
    pub rule: Relevancy,
    pub is_tested: bool,
    pub hidden_from: Vec<PlayerId>,
    /// Players and the properties that they may see, as bits.
    pub revealed: Vec<(PlayerId, u64)>,
    pub switched_off: u64,
    pub dormancy: Dormancy,
    pub flushed: Option<Frame>,
    /// How many frames its update frequency may hold a change back.
    pub lag: Frame,
    /// The properties that the game has put past a limit, as bits. `values` has what clients get.
    pub past_limits: u64,
    moved: Frame,
}

impl Entity {
    /// The last frame in which a version may have been the one to send.
    pub fn last_frame_of(&self, version: usize) -> Frame {
        let first = self.history[version].frame;
        let next = self.history.get(version + 1);
        next.map_or(Frame::MAX, |next| first.max(next.frame.saturating_sub(1)) + self.lag)
    }

    /// The oldest version that a tear-off may bring. An actor that is destroyed together with what it
    /// is attached to may end before or after it is detached.
    pub fn first_final_version(&self) -> usize {
        let last = self.history.len() - 1;
        let was_detached = last > 0
            && self.history[last - 1].attached_to.is_some()
            && self.history[last].attached_to.is_none();
        let first = self.history.partition_point(|it| it.frame < self.history[last].frame);
        first.saturating_sub(usize::from(was_detached && !self.exists))
    }

    pub fn end(&self) -> Option<End> {
        self.ended.map(|(_, end)| end)
    }

    pub fn local_place(&self) -> Place {
        if let Some(&Value::Place(place)) = self.values.first() { place } else { [0; 3] }
    }

    /// Whether replication may not have taken in its last move yet.
    pub fn is_blurred(&self, frame: Frame) -> bool {
        frame < self.moved + self.lag
    }
}

impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.class.name(), self.id)
    }
}

impl Model {
    pub fn spawn(&mut self, id: ActorId, class: Class, values: Vec<Value>) -> Key {
        let key = self.entities.len();
        self.entities.push(Entity {
            id,
            class,
            is_placed: false,
            is_quiet: false,
            exists: true,
            ended: None,
            is_unloaded: false,
            values,
            history: Vec::new(),
            owner: None,
            parent: None,
            attached_to: None,
            rule: match class {
                Class::Controller => Relevancy::OwnerOnly,
                Class::State | Class::Part => Relevancy::Always,
                Class::Unit => Relevancy::Within(100.0),
                Class::Rock => Relevancy::Within(60.0),
            },
            is_tested: false,
            hidden_from: Vec::new(),
            revealed: Vec::new(),
            switched_off: 0,
            dormancy: Dormancy::Awake,
            flushed: None,
            lag: 0,
            past_limits: 0,
            moved: 0,
        });
        self.by_guid.insert(id.guid(), key);
        self.current.push(key);
        self.record(key);
        key
    }

    /// Changes a value. Call [`Self::record`] once all that belong together are set.
    pub fn set(&mut self, key: Key, index: usize, value: Value) {
        self[key].values[index] = value;
        self[key].past_limits &= !(1 << index);
        if matches!(value, Value::Place(_)) {
            self[key].moved = self.frame;
        }
    }

    /// Adds the actor's state to its history, unless clients hear no more of it.
    pub fn record(&mut self, key: Key) {
        let (frame, attached_to) = (self.frame, self[key].attached_to.map(|to| self[to].id));
        let entity = &mut self[key];
        if entity.ended.is_none_or(|(ended, _)| ended == frame) {
            entity.history.push(Version { frame, values: entity.values.clone(), attached_to });
        }
    }

    pub fn set_owner(&mut self, key: Key, owner: Option<Key>) {
        (self[key].owner, self.relinked) = (owner, self.frame);
    }

    /// The actor stays where it is in the world.
    pub fn attach(&mut self, key: Key, to: Option<Key>) {
        let (place, origin) = (self.place(key), to.map_or([0; 3], |to| self.place(to)));
        (self[key].attached_to, self.relinked) = (to, self.frame);
        self.set(key, 0, Value::Place(std::array::from_fn(|axis| place[axis] - origin[axis])));
        self.record(key);
    }

    /// The actor, what it is attached to, and so on.
    pub fn carriers(&self, key: Key) -> impl Iterator<Item = &Entity> {
        std::iter::successors(Some(&self[key]), |entity| entity.attached_to.map(|to| &self[to]))
    }

    pub fn place(&self, key: Key) -> Place {
        let add = |a: Place, b: Place| std::array::from_fn(|axis| a[axis] + b[axis]);
        self.carriers(key).map(Entity::local_place).fold([0; 3], add)
    }

    /// The actor itself, or the one that it is a sub-object of.
    pub fn root(&self, key: Key) -> Key {
        self[key].parent.unwrap_or(key)
    }

    /// The actor, its owner, and so on.
    pub fn owners(&self, key: Key) -> impl Iterator<Item = Key> {
        std::iter::successors(Some(key), |&key| self[key].parent.or(self[key].owner))
    }

    pub fn tear_off(&mut self, key: Key) {
        for other in
            self.existing().filter(|&it| it == key || self.root(it) == key).collect::<Vec<_>>()
        {
            self.entities[other].ended.get_or_insert((self.frame, End::TornOff));
        }
    }

    /// Removes the actors that `is_doomed` picks, with their sub-objects.
    pub fn destroy(&mut self, end: End, is_doomed: impl Fn(&Self, Key) -> bool) {
        let existing: Vec<_> = self.existing().collect();
        let goes = |&key: &Key| is_doomed(self, key) || is_doomed(self, self.root(key));
        let doomed: Vec<_> = existing.iter().copied().filter(goes).collect();
        for &key in &existing {
            if self[key].attached_to.is_some_and(|to| doomed.contains(&to)) {
                self.attach(key, None);
            }
            if self[key].owner.is_some_and(|owner| doomed.contains(&owner)) {
                self.set_owner(key, None);
            }
        }
        for key in doomed {
            self[key].exists = false;
            self.entities[key].ended.get_or_insert((self.frame, end));
        }
    }

    pub fn destroy_with_possessions(&mut self, top: Key) {
        self.destroy(End::Destroyed, |model, key| model.owners(key).any(|owner| owner == top));
    }
}

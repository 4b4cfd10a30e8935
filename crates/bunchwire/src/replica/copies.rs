//! All of a client's private copies, and the ways to find one.

use std::collections::BTreeSet;
use std::num::NonZeroU64;
use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;

use super::copy::ActorCopy;
use crate::schema::{ActorId, Epoch};
use crate::slots::Slots;

/// A copy's place. Unlike its NetGUID, it is used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CopyKey(u32);

impl CopyKey {
    pub const FIRST: Self = Self(0);
}

#[derive(Default)]
pub(super) struct Copies {
    all: Slots<ActorCopy>,
    by_guid: FxHashMap<u64, CopyKey>,
    /// The parent's NetGUID and the copy of every sub-object.
    sub_objects: BTreeSet<(u64, CopyKey)>,
    /// By NetGUID, the last state of the actors that have despawned while events about them may be queued.
    despawned: FxHashMap<u64, ActorCopy>,
}

impl Copies {
    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn table_entries(&self) -> usize {
        self.all.len() + self.sub_objects.len() + self.despawned.len()
    }

    #[inline]
    pub fn get(&self, key: CopyKey) -> Option<&ActorCopy> {
        self.all.get(key.0 as usize)
    }

    #[inline]
    pub fn prefetch(&self, key: CopyKey) {
        self.all.prefetch(key.0 as usize);
    }

    pub fn iter(&self) -> impl Iterator<Item = (CopyKey, &ActorCopy)> {
        self.all.iter().map(|(key, copy)| (CopyKey(key as u32), copy))
    }

    /// In the order of their NetGUIDs.
    pub fn keys_where(&self, is_wanted: impl Fn(&ActorCopy) -> bool) -> Vec<CopyKey> {
        let mut keys =
            Vec::from_iter(self.iter().filter(|(_, copy)| is_wanted(copy)).map(|(key, _)| key));
        keys.sort_unstable_by_key(|&key| self[key].id);
        keys
    }

    #[inline]
    pub fn find(&self, id: ActorId) -> Option<CopyKey> {
        match self.all.get(id.slot_hint()) {
            Some(copy) if copy.id == id => Some(CopyKey(id.slot_hint() as u32)),
            _ => self.by_guid.get(&id.guid()).copied().filter(|&key| self[key].id == id),
        }
    }

    /// The copy of an actor that the game has.
    #[inline]
    pub fn present(&self, id: ActorId) -> Option<CopyKey> {
        self.find(id).filter(|&key| self[key].cell().is_some())
    }

    /// The same, or that of an actor that has just despawned.
    #[inline]
    pub fn readable(&self, id: ActorId) -> Option<&ActorCopy> {
        match self.present(id) {
            Some(key) => Some(&self[key]),
            None => self.despawned.get(&id.guid()).filter(|copy| copy.id == id),
        }
    }

    #[inline]
    pub fn readable_mut(&mut self, id: ActorId) -> Option<&mut ActorCopy> {
        match self.present(id) {
            Some(key) => Some(&mut self[key]),
            None => self.despawned.get_mut(&id.guid()).filter(|copy| copy.id == id),
        }
    }

    pub fn has_guid(&self, guid: u64) -> bool {
        self.by_guid.contains_key(&guid)
    }

    /// Whether a reference to this NetGUID leads anywhere.
    pub fn is_shown(&self, guid: u64) -> bool {
        self.by_guid.get(&guid).is_some_and(|&key| self[key].is_shown())
    }

    pub fn sub_objects(&self, actor: ActorId) -> Vec<CopyKey> {
        if self.sub_objects.is_empty() {
            return Vec::new();
        }
        let all = self
            .sub_objects
            .range((actor.guid(), CopyKey::FIRST)..=(actor.guid(), CopyKey(u32::MAX)));
        all.map(|&(_, key)| key).collect()
    }

    /// Adds the copy that `make` gives this id to.
    pub fn insert(
        &mut self,
        guid: NonZeroU64,
        epoch: Epoch,
        make: impl FnOnce(ActorId) -> ActorCopy,
    ) -> CopyKey {
        let key = CopyKey(self.all.vacant_key() as u32);
        let copy = make(ActorId::new(guid, epoch, key.0));
        self.by_guid.insert(guid.get(), key);
        self.sub_objects.extend(copy.extras().parent.map(|parent| (parent.guid(), key)));
        self.all.insert(copy);
        key
    }

    pub fn remove(&mut self, key: CopyKey) -> ActorCopy {
        let copy = self.all.remove(key.0 as usize);
        self.by_guid.remove(&copy.id.guid());
        if let Some(parent) = copy.extras().parent {
            self.sub_objects.remove(&(parent.guid(), key));
        }
        copy
    }

    /// Keeps a copy's present state readable, and returns any that was kept for the same NetGUID.
    pub fn keep_despawned(&mut self, key: CopyKey) -> Option<ActorCopy> {
        self.despawned.insert(self[key].id.guid(), self[key].last_state())
    }

    #[inline]
    pub fn drain_despawned(&mut self) -> impl Iterator<Item = ActorCopy> {
        (!self.despawned.is_empty())
            .then(|| self.despawned.drain())
            .into_iter()
            .flatten()
            .map(|(_, copy)| copy)
    }
}

impl Index<CopyKey> for Copies {
    type Output = ActorCopy;

    #[inline]
    fn index(&self, key: CopyKey) -> &ActorCopy {
        &self.all[key.0 as usize]
    }
}

impl IndexMut<CopyKey> for Copies {
    #[inline]
    fn index_mut(&mut self, key: CopyKey) -> &mut ActorCopy {
        &mut self.all[key.0 as usize]
    }
}

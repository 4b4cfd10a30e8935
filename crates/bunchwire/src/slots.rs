//! A slab whose entries can be fetched ahead. The `slab` crate gives no address without a load.

use std::ops::{Index, IndexMut};

use crate::cache;

/// A removed entry's key is the next to be used again.
pub(crate) struct Slots<T> {
    entries: Vec<Option<T>>,
    vacant: Vec<u32>,
}

impl<T> Default for Slots<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), vacant: Vec::new() }
    }
}

impl<T> Slots<T> {
    pub fn len(&self) -> usize {
        self.entries.len() - self.vacant.len()
    }

    /// The key that the next entry gets.
    #[inline]
    pub fn vacant_key(&self) -> usize {
        self.vacant.last().map_or(self.entries.len(), |&key| key as usize)
    }

    #[inline]
    pub fn insert(&mut self, value: T) -> usize {
        let Some(key) = self.vacant.pop() else {
            self.entries.push(Some(value));
            return self.entries.len() - 1;
        };
        self.entries[key as usize] = Some(value);
        key as usize
    }

    #[inline]
    pub fn remove(&mut self, key: usize) -> T {
        self.vacant.push(key as u32);
        self.entries[key].take().expect(VACANT)
    }

    #[inline]
    pub fn get(&self, key: usize) -> Option<&T> {
        self.entries.get(key)?.as_ref()
    }

    #[inline]
    pub fn get_mut(&mut self, key: usize) -> Option<&mut T> {
        self.entries.get_mut(key)?.as_mut()
    }

    #[inline]
    pub fn prefetch(&self, key: usize) {
        cache::prefetch_at(&self.entries, key);
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &T)> {
        self.entries.iter().enumerate().filter_map(|(key, entry)| Some((key, entry.as_ref()?)))
    }
}

const VACANT: &str = "a key is used only while it has its entry";

impl<T> Index<usize> for Slots<T> {
    type Output = T;

    #[inline]
    fn index(&self, key: usize) -> &T {
        self.get(key).expect(VACANT)
    }
}

impl<T> IndexMut<usize> for Slots<T> {
    #[inline]
    fn index_mut(&mut self, key: usize) -> &mut T {
        self.get_mut(key).expect(VACANT)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_key_that_was_freed_last_is_used_first() {
        let mut slots = Slots::default();
        assert_eq!(["a", "b", "c"].map(|it| slots.insert(it)), [0, 1, 2]);
        assert_eq!([slots.remove(0), slots.remove(2)], ["a", "c"]);
        assert_eq!((slots.len(), slots.get(2), slots.vacant_key()), (1, None, 2));
        assert_eq!(["d", "e", "f"].map(|it| slots.insert(it)), [2, 0, 3]);
        assert!(slots.iter().eq([(0, &"e"), (1, &"b"), (2, &"d"), (3, &"f")]));
    }
}

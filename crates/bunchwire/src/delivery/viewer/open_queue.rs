//! The actors that wait for a channel.

use std::cmp::Reverse;
use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use crate::world::rules::distance_squared;
use crate::world::{Slot, Store};

/// Newcomers wait for the current batch to finish, so that none starves. An entry whose subscription
/// is no longer queued is for the caller to skip.
#[derive(Default)]
pub(super) struct OpenQueue {
    /// A player's own actors, and removals of dormant copies.
    urgent: VecDeque<Slot>,
    batch: VecDeque<Slot>,
    newcomers: Vec<Slot>,
    /// The length at which skipped entries are next swept out.
    sweep_at: usize,
}

impl OpenQueue {
    #[inline]
    pub fn len(&self) -> usize {
        self.urgent.len() + self.batch.len() + self.newcomers.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn push(&mut self, slot: Slot, is_urgent: bool) {
        if is_urgent { self.urgent.push_back(slot) } else { self.newcomers.push(slot) }
    }

    #[inline]
    pub fn pop_urgent(&mut self) -> Option<Slot> {
        self.urgent.pop_front()
    }

    /// The next of the others. If `start_batch` is needed, it gets the newcomers to put in order.
    #[inline]
    pub fn pop(&mut self, start_batch: impl FnOnce(&mut [Slot])) -> Option<Slot> {
        if self.batch.is_empty() {
            start_batch(&mut self.newcomers);
            self.batch.extend(self.newcomers.drain(..));
        }
        self.batch.pop_front()
    }

    /// Keeps a blocked connection's queue from growing with every actor that comes and goes.
    pub fn sweep(&mut self, is_queued: impl Fn(Slot) -> bool) {
        if self.len() > self.sweep_at {
            let mut seen = FxHashSet::default();
            let mut keep = |slot: &Slot| is_queued(*slot) && seen.insert(*slot);
            self.urgent.retain(&mut keep);
            self.batch.retain(&mut keep);
            self.newcomers.retain(&mut keep);
            self.sweep_at = 2 * self.len() + 1024;
        }
    }

    #[cfg(feature = "testkit")]
    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        self.urgent.iter().chain(&self.batch).chain(&self.newcomers).copied()
    }
}

/// By priority, and then by distance from `eye`.
pub(super) fn sort_by_importance(slots: &mut [Slot], store: &Store, eye: [f32; 3]) {
    slots.sort_by_cached_key(|&slot| {
        let (priority, distance) =
            (store[slot].priority, distance_squared(store[slot].position, eye));
        // Both are positive, so their bits sort as they do.
        (Reverse(priority.to_bits()), distance.to_bits())
    });
}

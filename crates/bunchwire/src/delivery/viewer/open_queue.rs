//! The actors that wait for a channel.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::SubscriptionKey;
use crate::channel::Channels;
use crate::world::{Record, Slot};

/// An actor, and the key that its subscription had.
pub(super) type Entry = (Slot, SubscriptionKey);

/// Further newcomers wait until one of so many batches is done.
const BATCHES: usize = 4;

/// Each flush's newcomers are put in order as a *batch*, and the batches take turns. So a long load holds
/// up nothing new, and nothing new starves it. An entry whose subscription is no longer queued is for
/// the caller to skip.
#[derive(Default)]
pub(super) struct OpenQueue {
    /// A player's own actors, and removals of dormant copies.
    urgent: VecDeque<Entry>,
    /// None is empty. The next entry of each is its last.
    batches: VecDeque<Vec<Entry>>,
    newcomers: Vec<Entry>,
    spare: Vec<Entry>,
    len: usize,
    /// The length at which skipped entries are next swept out.
    sweep_at: usize,
}

impl OpenQueue {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn push(&mut self, entry: Entry, is_urgent: bool) {
        self.len += 1;
        if is_urgent { self.urgent.push_back(entry) } else { self.newcomers.push(entry) }
    }

    /// Makes a batch of the newcomers if there is room for one, after `prepare` has put them in order.
    pub fn start_batch(&mut self, prepare: impl FnOnce(&mut [Entry])) {
        if !self.newcomers.is_empty() && self.batches.len() < BATCHES {
            prepare(&mut self.newcomers);
            self.newcomers.reverse();
            let batch = std::mem::replace(&mut self.newcomers, std::mem::take(&mut self.spare));
            self.batches.push_back(batch);
        }
    }

    /// The next entry, and whether it is urgent.
    #[inline]
    pub fn peek(&self) -> Option<(Entry, bool)> {
        match self.urgent.front() {
            Some(&entry) => Some((entry, true)),
            None => Some((*self.batches.front()?.last()?, false)),
        }
    }

    /// Removes that.
    #[inline]
    pub fn advance(&mut self) {
        self.len -= 1;
        if self.urgent.pop_front().is_some() {
            return;
        }
        self.batches[0].pop();
        if let Some(done) = self.batches.pop_front_if(|batch| batch.is_empty()) {
            self.spare = done;
        } else if self.batches.len() > 1 {
            self.batches.rotate_left(1);
        }
    }

    /// Keeps a blocked connection's queue from growing with every actor that comes and goes.
    fn sweep(&mut self, is_queued: &impl Fn(Entry) -> bool) {
        if self.len > self.sweep_at {
            let mut seen = FxHashSet::default();
            let mut keep = |entry: &Entry| is_queued(*entry) && seen.insert(entry.0);
            self.urgent.retain(&mut keep);
            self.batches.iter_mut().for_each(|batch| batch.retain(&mut keep));
            self.batches.retain(|batch| !batch.is_empty());
            self.newcomers.retain(&mut keep);
            (self.len, self.sweep_at) = (seen.len(), 2 * seen.len() + 1024);
        }
    }
}

/// Whether a spawn may need several packets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SpawnSize {
    Small,
    Large,
}

impl SpawnSize {
    #[inline]
    pub fn of(record: &Record) -> Self {
        if Channels::is_large(record.content_bits()) { Self::Large } else { Self::Small }
    }
}

/// One queue for each size, so that small spawns do not wait behind large ones.
#[derive(Default)]
pub(super) struct OpenQueues([OpenQueue; 2]);

impl OpenQueues {
    #[inline]
    pub fn len(&self) -> usize {
        self.0[0].len + self.0[1].len
    }

    #[inline]
    pub fn of(&mut self, size: SpawnSize) -> &mut OpenQueue {
        &mut self.0[size as usize]
    }

    #[inline]
    pub fn push(&mut self, record: &Record, key: SubscriptionKey, is_urgent: bool) {
        self.of(SpawnSize::of(record)).push((Slot::of(record.id), key), is_urgent);
    }

    pub fn sweep(&mut self, is_queued: impl Fn(Entry) -> bool) {
        self.0.iter_mut().for_each(|queue| queue.sweep(&is_queued));
    }

    #[cfg(feature = "testkit")]
    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        let all = self.0.iter().flat_map(|it| {
            it.urgent.iter().chain(it.batches.iter().flatten()).chain(&it.newcomers)
        });
        all.map(|&(slot, _)| slot)
    }
}

//! Where some of a replay's keyframes are. It takes the same memory for a file of any length.

use super::Stamp;

/// Those in between are found by reading on.
const ENTRIES: usize = 256;

pub(super) struct Index {
    /// Each with where it starts.
    entries: Vec<(Stamp, u64)>,
    /// It has the first keyframe of every so many.
    stride: u64,
    keyframes: u64,
    last: Option<Stamp>,
}

impl Index {
    pub fn new() -> Self {
        Self { entries: Vec::with_capacity(ENTRIES), stride: 1, keyframes: 0, last: None }
    }

    pub fn push(&mut self, stamp: Stamp, at: u64) {
        if self.keyframes.is_multiple_of(self.stride) {
            if self.entries.len() == ENTRIES {
                (0..ENTRIES / 2).for_each(|at| self.entries[at] = self.entries[2 * at]);
                self.entries.truncate(ENTRIES / 2);
                self.stride *= 2;
            }
            self.entries.push((stamp, at));
        }
        (self.keyframes, self.last) = (self.keyframes + 1, Some(stamp));
    }

    pub fn first(&self) -> Option<(Stamp, u64)> {
        self.entries.first().copied()
    }

    pub fn last(&self) -> Option<Stamp> {
        self.last
    }

    pub fn has_all(&self) -> bool {
        self.stride == 1
    }

    /// The last one that `is_early_enough`, or else the first.
    pub fn find(&self, is_early_enough: impl Fn(Stamp) -> bool) -> (Stamp, u64) {
        let count = self.entries.partition_point(|&(stamp, _)| is_early_enough(stamp));
        self.entries[count.saturating_sub(1)]
    }
}

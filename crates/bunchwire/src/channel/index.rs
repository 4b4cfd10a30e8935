//! Channel indices, and sets of them.

use std::fmt;

use crate::limits;
use crate::mask::ones;

/// A channel's number on its connection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ChannelIndex(pub(super) u16);

/// The control channel's.
pub(crate) const CONTROL: ChannelIndex = ChannelIndex(0);

impl ChannelIndex {
    /// `None` at or past [`limits::CHANNELS`].
    #[inline]
    pub fn new(number: u32) -> Option<Self> {
        ((number as usize) < limits::CHANNELS).then_some(Self(number as u16))
    }

    #[inline]
    pub fn number(self) -> u16 {
        self.0
    }
}

impl From<ChannelIndex> for usize {
    #[inline]
    fn from(index: ChannelIndex) -> Self {
        index.0.into()
    }
}

impl From<ChannelIndex> for u32 {
    #[inline]
    fn from(index: ChannelIndex) -> Self {
        index.0.into()
    }
}

impl fmt::Display for ChannelIndex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The words in a cache line, which one bit of a set's summary stands for.
const LINE_WORDS: usize = 8;

/// Some of 64 neighbouring indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    /// The first index over 64.
    pub word: usize,
    pub mask: u64,
}

impl Run {
    #[inline]
    pub fn of(ChannelIndex(index): ChannelIndex) -> Self {
        Self { word: usize::from(index / 64), mask: 1 << (index % 64) }
    }

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = ChannelIndex> {
        ones(self.mask).map(move |bit| self.index_at(bit))
    }

    #[inline]
    pub fn index_at(self, bit: usize) -> ChannelIndex {
        ChannelIndex((self.word * 64 + bit) as u16)
    }
}

/// One bit for each index below 32,768, with a summary so that an empty or sparse set is cheap.
#[derive(Clone, Debug, Default)]
pub(crate) struct ChannelSet {
    /// A whole number of lines.
    words: Vec<u64>,
    /// Which lines have a bit set.
    occupied: u64,
}

impl ChannelSet {
    pub fn len(&self) -> usize {
        self.runs().map(|run| run.mask.count_ones() as usize).sum()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.occupied == 0
    }

    #[inline]
    pub fn contains(&self, index: ChannelIndex) -> bool {
        self.common(Run::of(index)).mask != 0
    }

    /// The part of `run` that is in the set.
    #[inline]
    pub fn common(&self, run: Run) -> Run {
        Run { mask: self.words.get(run.word).map_or(0, |word| word & run.mask), ..run }
    }

    #[inline]
    pub fn insert(&mut self, index: ChannelIndex) {
        self.insert_run(Run::of(index));
    }

    #[inline]
    pub fn insert_run(&mut self, Run { word, mask }: Run) {
        match self.words.get_mut(word) {
            Some(bits) => *bits |= mask,
            None => self.grow(word)[word] = mask,
        }
        self.occupied |= u64::from(mask != 0) << (word / LINE_WORDS);
    }

    pub fn clear(&mut self) {
        self.words.fill(0);
        self.occupied = 0;
    }

    /// Moves the indices of `other` into this.
    #[inline]
    pub fn take_all(&mut self, other: &mut Self) {
        while let Some(run) = other.first_run() {
            other.remove_run(run);
            self.insert_run(run);
        }
    }

    #[cold]
    fn grow(&mut self, word: usize) -> &mut [u64] {
        self.words.resize((word + 1).next_multiple_of(LINE_WORDS), 0);
        &mut self.words
    }

    #[inline]
    pub fn remove(&mut self, index: ChannelIndex) {
        self.remove_run(Run::of(index));
    }

    #[inline]
    pub fn remove_run(&mut self, run: Run) {
        let line = run.word / LINE_WORDS;
        if self.occupied >> line & 1 == 0 {
            return;
        }
        self.words[run.word] &= !run.mask;
        if self.words[run.word] == 0 && self.line(line).iter().fold(0, |all, word| all | word) == 0
        {
            self.occupied &= !(1 << line);
        }
    }

    #[inline]
    fn line(&self, line: usize) -> &[u64; LINE_WORDS] {
        &self.words.as_chunks().0[line]
    }

    #[inline]
    pub fn pop_first(&mut self) -> Option<ChannelIndex> {
        let first = self.first_run()?.iter().next()?;
        self.remove(first);
        Some(first)
    }

    /// The lowest run that is not empty.
    #[inline]
    pub fn first_run(&self) -> Option<Run> {
        let line = ones(self.occupied).next()?;
        let word = line * LINE_WORDS + self.line(line).iter().position(|&word| word != 0)?;
        Some(Run { word, mask: self.words[word] })
    }

    /// The runs that are not empty, ascending.
    #[inline]
    pub fn runs(&self) -> impl Iterator<Item = Run> {
        ones(self.occupied).flat_map(|line| {
            let words = (line * LINE_WORDS..).zip(self.line(line));
            words.filter(|(_, mask)| **mask != 0).map(|(word, &mask)| Run { word, mask })
        })
    }

    /// The indices, ascending.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = ChannelIndex> {
        self.runs().flat_map(Run::iter)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn it_agrees_with_an_ordered_set(
            steps in proptest::collection::vec((0..5, 0..3u16, 0..6u16), 0..80),
        ) {
            let (mut set, mut model) = (ChannelSet::default(), BTreeSet::new());
            for (operation, far, near) in steps {
                let index = ChannelIndex(far * 16_300 + near * 33);
                match operation {
                    0..3 => _ = (set.insert(index), model.insert(index)),
                    3 => _ = (set.remove(index), model.remove(&index)),
                    _ => prop_assert_eq!(set.pop_first(), model.pop_first()),
                }
                prop_assert_eq!(set.contains(index), model.contains(&index));
                prop_assert_eq!((set.len(), set.is_empty()), (model.len(), model.is_empty()));
                prop_assert!(set.iter().eq(model.iter().copied()));
            }
        }
    }
}

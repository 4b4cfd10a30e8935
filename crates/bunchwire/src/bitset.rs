//! A set of channel indices.

/// One bit for each index, with a count and a lower bound so that an empty or sparse set is cheap.
#[derive(Clone, Debug, Default)]
pub(crate) struct BitSet {
    words: Vec<u64>,
    len: usize,
    /// No word before this one has a bit set.
    first_word: usize,
}

impl BitSet {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    pub fn contains(&self, index: u16) -> bool {
        self.words.get(usize::from(index / 64)).is_some_and(|word| word >> (index % 64) & 1 == 1)
    }

    #[inline]
    pub fn insert(&mut self, index: u16) {
        let at = usize::from(index / 64);
        if at >= self.words.len() {
            self.words.resize(at + 1, 0);
        }
        self.len += usize::from(self.words[at] >> (index % 64) & 1 == 0);
        self.words[at] |= 1 << (index % 64);
        self.first_word = self.first_word.min(at);
    }

    #[inline]
    pub fn remove(&mut self, index: u16) {
        if let Some(word) = self.words.get_mut(usize::from(index / 64)) {
            self.len -= (*word >> (index % 64) & 1) as usize;
            *word &= !(1 << (index % 64));
        }
    }

    #[inline]
    pub fn pop_first(&mut self) -> Option<u16> {
        let first = self.iter().next()?;
        self.first_word = usize::from(first / 64);
        self.remove(first);
        Some(first)
    }

    /// Offers `take` each run of 64 in ascending order, as its first index and a mask. The indices that it
    /// returns are removed, and the first run that it does not take whole is the last.
    #[inline]
    pub fn take_from_front(&mut self, mut take: impl FnMut(u16, u64) -> u64) {
        while self.len > 0 {
            let word = &mut self.words[self.first_word];
            if *word != 0 {
                let taken = take((self.first_word * 64) as u16, *word);
                *word &= !taken;
                self.len -= taken.count_ones() as usize;
                if *word != 0 {
                    return;
                }
            }
            self.first_word += 1;
        }
    }

    /// The indices, ascending.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = u16> {
        let words = self.words.iter().enumerate().skip(self.first_word);
        words
            .flat_map(|(at, &word)| ones(word).map(move |bit| (at * 64 + bit) as u16))
            .take(self.len)
    }
}

/// The positions of the set bits of `word`, ascending.
#[inline]
pub(crate) fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}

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

    /// Removes indices in ascending order, until `take` refuses one.
    #[inline]
    pub fn remove_while(&mut self, mut take: impl FnMut(u16) -> bool) {
        while self.len > 0 {
            let mut word = self.words[self.first_word];
            while word != 0 && take((self.first_word * 64) as u16 + word.trailing_zeros() as u16) {
                word &= word - 1;
                self.len -= 1;
            }
            self.words[self.first_word] = word;
            if word != 0 {
                return;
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

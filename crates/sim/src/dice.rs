//! A match's only source of chance.

use std::ops::RangeInclusive;
use std::time::Duration;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

pub struct Dice {
    random: Xoshiro256PlusPlus,
    last_fresh: u32,
    /// What random places lie around, in quarters.
    pub centre: i32,
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self { random: Xoshiro256PlusPlus::seed_from_u64(seed), last_fresh: 0, centre: 0 }
    }

    /// A number above zero that this match has not used, so that a value tells where it came from.
    pub fn fresh(&mut self) -> u32 {
        self.last_fresh += 1;
        self.last_fresh
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.random.random_range(0..end as u32) as usize
    }

    pub fn within(&mut self, range: RangeInclusive<i32>) -> i32 {
        self.random.random_range(range)
    }

    pub fn chance(&mut self, chance: f64) -> bool {
        self.random.random::<f64>() < chance
    }

    pub fn millis(&mut self, range: RangeInclusive<u64>) -> Duration {
        Duration::from_millis(self.random.random_range(range))
    }

    pub fn one_of<T: Copy, const N: usize>(&mut self, choices: [T; N]) -> T {
        choices[self.below(N)]
    }

    pub fn pick<T>(&mut self, choices: impl IntoIterator<Item = T>) -> Option<T> {
        let mut choices: Vec<_> = choices.into_iter().collect();
        (!choices.is_empty()).then(|| choices.swap_remove(self.below(choices.len())))
    }

    pub fn some_of<T>(&mut self, choices: impl IntoIterator<Item = T>) -> Vec<T> {
        choices.into_iter().filter(|_| self.chance(0.5)).collect()
    }
}

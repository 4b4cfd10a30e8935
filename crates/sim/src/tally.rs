//! Counting and narrating what a match does.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::AddAssign;

/// How often each action, fault and notable event occurred.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Tally(BTreeMap<&'static str, u64>);

impl Tally {
    /// The count for one name.
    pub fn count(&self, name: &str) -> u64 {
        self.0.get(name).copied().unwrap_or(0)
    }

    /// Every name that occurred, in order, with its count.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, u64)> {
        self.0.iter().map(|(&name, &count)| (name, count))
    }

    pub(crate) fn add(&mut self, name: &'static str, count: u64) {
        *self.0.entry(name).or_default() += count;
    }
}

impl AddAssign<&Self> for Tally {
    fn add_assign(&mut self, other: &Self) {
        other.iter().for_each(|(name, count)| self.add(name, count));
    }
}

pub(crate) type Narrator = Box<dyn FnMut(&str)>;

/// What outlives a match, even one that panics.
pub(crate) struct Log {
    pub tick: u32,
    pub tally: Tally,
    narrator: Option<Narrator>,
}

impl Log {
    pub fn new(narrator: Option<Narrator>) -> Self {
        Self { tick: 0, tally: Tally::default(), narrator }
    }

    pub fn count(&mut self, name: &'static str) {
        self.tally.add(name, 1);
    }

    pub fn say(&mut self, what: fmt::Arguments<'_>) {
        if let Some(narrator) = &mut self.narrator {
            narrator(&format!("{:4} {what}", self.tick));
        }
    }
}

//! An actor's values at one moment. Copies that have stopped following it share them.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::mask::ones;
use crate::schema::Class;
use crate::schema::kind::words::take;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Values {
    /// What the position is relative to.
    pub carrier: u64,
    properties: Box<[SmallVec<[u64; 3]>]>,
}

impl Values {
    pub fn new<W: AsRef<[u64]>>(properties: impl IntoIterator<Item = W>) -> Self {
        let properties = properties.into_iter().map(|words| SmallVec::from_slice(words.as_ref()));
        Self { carrier: 0, properties: properties.collect() }
    }

    #[inline]
    pub fn get(&self, property: usize) -> &[u64] {
        &self.properties[property]
    }

    #[inline]
    pub fn set(&mut self, property: usize, words: &[u64]) {
        match &mut self.properties[property] {
            held if held.len() == words.len() => held.copy_from_slice(words),
            held => *held = SmallVec::from_slice(words),
        }
    }

    /// The mask of all properties.
    pub fn all(&self) -> u64 {
        crate::wire::low_mask(self.properties.len() as u32)
    }

    /// The mask of those in which `other` differs.
    pub fn differences(&self, other: &Self) -> u64 {
        if std::ptr::eq(self, other) {
            return 0;
        }
        let pairs = self.properties.iter().zip(&other.properties);
        pairs.rfold(0, |mask, (a, b)| mask << 1 | u64::from(a != b))
    }

    /// These values, with the carrier and some `properties` of `newer`. It shares what it can.
    pub fn overlaid(&self, newer: &Arc<Self>, properties: u64) -> Arc<Self> {
        let mut values = newer.clone();
        for property in ones(self.differences(newer) & !properties) {
            Arc::make_mut(&mut values).set(property, self.get(property));
        }
        values
    }

    pub fn bytes(&self) -> usize {
        let spilled = self.properties.iter().filter(|it| it.spilled()).map(|it| 8 * it.len());
        size_of::<Self>() + size_of_val(&*self.properties) + spilled.sum::<usize>()
    }
}

/// Each of some `properties` with its value, which follow each other in `words`.
#[inline]
pub(super) fn each_value<'a>(
    class: &'a Class,
    properties: u64,
    mut words: &'a [u64],
) -> impl Iterator<Item = (usize, &'a [u64])> {
    ones(properties).map(move |at| (at, take(&class.properties[at].kind, &mut words)))
}

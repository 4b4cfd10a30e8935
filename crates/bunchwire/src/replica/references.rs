//! Which properties refer to which actors, so that they can follow those as they come and go.

use std::collections::BTreeSet;

use super::copies::CopyKey;
use crate::schema::{ActorId, Kind};

/// A copy, and the index of one of its properties.
type Referrer = (CopyKey, usize);

#[derive(Default)]
pub(super) struct References {
    /// By the target's NetGUID, resolved or not.
    all: BTreeSet<(u64, Referrer)>,
    /// Those whose targets have come or gone in this dispatch.
    to_heal: BTreeSet<Referrer>,
}

impl References {
    pub fn len(&self) -> usize {
        self.all.len()
    }

    /// Notes the references in a property's `words`.
    pub fn insert(&mut self, referrer: Referrer, kind: &Kind, words: &mut [u64]) {
        kind.visit_references(words, &mut |guid| _ = self.all.insert((*guid, referrer)));
    }

    pub fn remove(&mut self, referrer: Referrer, kind: &Kind, words: &mut [u64]) {
        kind.visit_references(words, &mut |guid| _ = self.all.remove(&(*guid, referrer)));
        self.to_heal.remove(&referrer);
    }

    pub fn on_come_or_gone(&mut self, target: ActorId) {
        let from = self.all.range((target.guid(), (CopyKey::FIRST, 0))..);
        self.to_heal.extend(from.take_while(|(guid, _)| *guid == target.guid()).map(|&(_, it)| it));
    }

    pub fn pop_to_heal(&mut self) -> Option<Referrer> {
        self.to_heal.pop_first()
    }

    #[cfg(feature = "testkit")]
    pub fn referrers(&self) -> impl Iterator<Item = Referrer> {
        self.all.iter().map(|&(_, referrer)| referrer).chain(self.to_heal.iter().copied())
    }
}

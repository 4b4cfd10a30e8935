//! For each actor, the viewers that subscribe to it: the way from a change to those whom it concerns.

use smallvec::SmallVec;

use super::ViewerId;
use super::viewer::SubscriptionKey;
use crate::cache;
use crate::world::Slot;

#[derive(Clone, Copy)]
struct Subscriber {
    viewer: ViewerId,
    /// `None` from its removal until the list is compacted.
    key: Option<SubscriptionKey>,
}

#[derive(Default)]
pub(super) struct Subscribers {
    /// By slot, each sorted by viewer. In a large world most are short, and then cost one cache miss.
    lists: Vec<SmallVec<[Subscriber; 3]>>,
    /// By slot too.
    has_gaps: Vec<bool>,
    /// The lists that have gaps.
    untidy: Vec<Slot>,
}

impl Subscribers {
    #[inline]
    fn list(&self, slot: Slot) -> &[Subscriber] {
        self.lists.get(slot.index()).map_or(&[], SmallVec::as_slice)
    }

    /// It counts removed ones until the next compaction.
    #[inline]
    pub fn count(&self, slot: Slot) -> usize {
        self.list(slot).len()
    }

    #[inline]
    pub fn of(&self, slot: Slot) -> impl Iterator<Item = (ViewerId, SubscriptionKey)> {
        self.list(slot).iter().filter_map(|subscriber| Some((subscriber.viewer, subscriber.key?)))
    }

    #[inline]
    pub fn find(&self, slot: Slot, viewer: ViewerId) -> Option<SubscriptionKey> {
        let list = self.list(slot);
        list[place_of(list, viewer).ok()?].key
    }

    #[inline]
    pub fn prefetch_list(&self, slot: usize) {
        cache::prefetch_at(&self.lists, slot);
    }

    #[inline]
    pub fn prefetch_subscribers(&self, slot: Slot) {
        cache::prefetch(self.list(slot));
    }

    #[inline]
    pub fn insert(&mut self, slot: Slot, viewer: ViewerId, key: SubscriptionKey) {
        if slot.index() >= self.lists.len() {
            self.lists.resize_with(slot.index() + 1, SmallVec::new);
            self.has_gaps.resize(slot.index() + 1, false);
        }
        let (list, subscriber) =
            (&mut self.lists[slot.index()], Subscriber { viewer, key: Some(key) });
        match place_of(list, viewer) {
            Ok(at) => list[at] = subscriber,
            Err(at) if at == list.len() => list.push(subscriber),
            Err(at) => list.insert(at, subscriber),
        }
    }

    /// Leaves a gap, so that all viewers leaving one actor costs one pass over its list.
    #[inline]
    pub fn remove(&mut self, slot: Slot, viewer: ViewerId) {
        let list = &mut self.lists[slot.index()];
        let at = place_of(list, viewer).expect("every subscription is listed");
        list[at].key = None;
        if !std::mem::replace(&mut self.has_gaps[slot.index()], true) {
            self.untidy.push(slot);
        }
    }

    /// Closes the gaps, and adds the actors that this leaves with no subscriber to `emptied`.
    pub fn compact(&mut self, emptied: &mut Vec<Slot>) {
        for slot in self.untidy.drain(..) {
            let list = &mut self.lists[slot.index()];
            list.retain(|subscriber| subscriber.key.is_some());
            self.has_gaps[slot.index()] = false;
            emptied.extend(list.is_empty().then_some(slot));
        }
    }

    pub fn is_compact(&self) -> bool {
        self.untidy.is_empty()
    }

    /// This looks at every list.
    pub fn total(&self) -> usize {
        self.lists.iter().flatten().filter(|subscriber| subscriber.key.is_some()).count()
    }
}

/// The place of a viewer in a list, or where it would go.
#[inline]
fn place_of(list: &[Subscriber], viewer: ViewerId) -> Result<usize, usize> {
    // Where all viewers subscribe, each is at its own number.
    match list.get(viewer.index()) {
        Some(subscriber) if subscriber.viewer == viewer => Ok(viewer.index()),
        _ if list.last().is_none_or(|last| last.viewer < viewer) => Err(list.len()),
        _ => list.binary_search_by_key(&viewer, |subscriber| subscriber.viewer),
    }
}

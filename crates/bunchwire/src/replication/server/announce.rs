//! Marking committed changes on the channels of those who may see them.

use super::World;
use super::record::{Kept, Link};
use super::store::{Slot, Store};
use super::viewer::Viewer;
use crate::cache;
use crate::schema::Condition;

/// Properties of one actor that changed in this flush.
#[derive(Clone, Copy)]
pub(super) struct Changed {
    pub slot: Slot,
    pub properties: u64,
}

/// A change that a dormant copy, at this place among its actor's subscribers, has missed.
pub(super) type Missed = (Changed, usize);

/// Sets the pending bits of a run of `viewers`, the first of which has the number `first`.
pub(super) fn announce(
    store: &Store,
    changes: &[Changed],
    first: usize,
    viewers: &mut [Option<Viewer>],
    missed: &mut Vec<Missed>,
) {
    for (done, &change) in changes.iter().enumerate() {
        if done % cache::BATCH == 0 {
            let batch = changes[done..].iter().take(cache::BATCH);
            cache::warm(batch.map(|change| store[change.slot].subscribers[0].viewer));
        }
        let (layout, subscribers) = (store.layout(change.slot), &store[change.slot].subscribers);
        let is_public = change.properties & !layout.mask(Condition::Always) == 0;
        let start = if first == 0 {
            0
        } else {
            subscribers.partition_point(|subscriber| usize::from(subscriber.viewer) < first)
        };
        for (at, subscriber) in (start..).zip(&subscribers[start..]) {
            let Some(Some(viewer)) = viewers.get_mut(usize::from(subscriber.viewer) - first) else {
                break;
            };
            let Link::Live(index) = subscriber.link else {
                missed.extend((subscriber.kept == Kept::Current).then_some((change, at)));
                continue;
            };
            let visible =
                if is_public { u64::MAX } else { viewer.streams[usize::from(index)].sight.visible };
            if change.properties & visible & layout.fixed != 0 {
                viewer.pending.insert(index);
            }
            if change.properties & visible & layout.variable != 0 {
                viewer.pending_contents.insert(index);
            }
        }
    }
}

impl World {
    pub(super) fn announce_changes(&mut self) {
        let mut missed = std::mem::take(&mut self.missed);
        self.workers.announce(&self.store, &self.changed, self.viewers.as_mut_slice(), &mut missed);
        self.changed.clear();
        for (Changed { slot, properties }, at) in missed.drain(..) {
            if properties & self.sight(slot, self.store[slot].subscribers[at].viewer).visible != 0 {
                self.store[slot].subscribers[at].kept = Kept::Stale;
            }
        }
        self.missed = missed;
    }
}

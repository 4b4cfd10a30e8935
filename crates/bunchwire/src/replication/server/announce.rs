//! Marking committed changes on the channels of those who may see them.
//!
//! A change normally goes from its actor to each subscriber. When much of what the connections have
//! has changed, each connection looks its own channels up instead, which writes whole words.

use super::World;
use super::record::{Kept, Link, Subscriber};
use super::store::{Slot, Store};
use super::viewer::Viewer;
use crate::replication::layout::ClassLayout;

/// Looking a channel up costs about this many times less than marking it from its actor.
const LOOK_UPS_PER_MARK: usize = 4;

/// Properties of one actor that changed in this flush.
#[derive(Clone, Copy)]
pub(super) struct Changed {
    pub slot: Slot,
    pub properties: u64,
}

/// The changes of one flush.
#[derive(Default)]
pub(super) struct News {
    /// Those that may concern each subscriber differently.
    particular: Vec<Changed>,
    /// Those that do no more than make every live channel of their actor pending.
    plain: Vec<Slot>,
    plain_subscribers: usize,
    /// By slot, whether an actor's change is plain. Set only while channels look it up.
    by_slot: Vec<bool>,
}

impl News {
    #[inline]
    pub fn add(&mut self, store: &Store, change: Changed) {
        let (record, layout) = (&store[change.slot], store.layout(change.slot));
        if change.properties & !(layout.public & layout.fixed) == 0 && !record.may_have_slept() {
            self.plain.push(change.slot);
            self.plain_subscribers += record.subscribers.len();
        } else {
            self.particular.push(change);
        }
    }
}

impl World {
    pub(super) fn announce_changes(&mut self) {
        if !self.news.plain.is_empty() {
            self.announce_plain_changes();
        }
        for at in 0..self.news.particular.len() {
            self.announce(self.news.particular[at]);
        }
        self.news.particular.clear();
    }

    fn announce_plain_changes(&mut self) {
        let (News { plain, plain_subscribers, by_slot, .. }, slots) =
            (&mut self.news, self.store.records.len());
        let channels: usize = self.viewers.iter_mut().map(|viewer| viewer.streams.len()).sum();
        if std::mem::take(plain_subscribers) * LOOK_UPS_PER_MARK > channels {
            by_slot.resize(slots, false);
            plain.iter().for_each(|&slot| by_slot[slot as usize] = true);
            for Viewer { streams, pending, .. } in self.viewers.iter_mut() {
                streams.live_among(by_slot).for_each(|run| pending.insert_run(run));
            }
            plain.drain(..).for_each(|slot| by_slot[slot as usize] = false);
        }
        for slot in plain.drain(..) {
            for subscriber in &self.store[slot].subscribers {
                if let Link::Live(index) = subscriber.link {
                    self.viewers[subscriber.viewer].pending.insert(index);
                }
            }
        }
    }

    fn announce(&mut self, Changed { slot, properties }: Changed) {
        let ClassLayout { fixed, variable, .. } = *self.store.layout(slot);
        for at in 0..self.store[slot].subscribers.len() {
            let Subscriber { viewer, link, kept, .. } = self.store[slot].subscribers[at];
            if let Link::Live(index) = link {
                let viewer = &mut self.viewers[viewer];
                let seen = properties & viewer.streams.sight(index).visible;
                if seen & fixed != 0 {
                    viewer.pending.insert(index);
                }
                if seen & variable != 0 {
                    viewer.pending_contents.insert(index);
                }
            } else if kept == Kept::Current && properties & self.sight(slot, viewer).visible != 0 {
                self.store[slot].subscribers[at].kept = Kept::Stale;
            }
        }
    }
}

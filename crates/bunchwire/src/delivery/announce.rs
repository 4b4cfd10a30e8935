//! Telling viewers of what is in a tick's journal.
//!
//! A change normally goes from its actor to each subscriber. When much of what the viewers have has
//! changed, each looks its own channels up instead, which writes whole words.

use super::viewer::SubscriptionKey;
use super::{Viewer, ViewerId, Viewers};
use crate::cache;
use crate::world::hierarchy::root_of;
use crate::world::{PropertyChange, Slot, World};

/// Looking a channel up costs about this many times less than marking it from its actor.
const LOOK_UPS_PER_MARK: usize = 4;

#[derive(Default)]
pub(super) struct Announcer {
    /// By slot, whether an actor has a uniform change. Set only while channels look it up.
    is_changed: Vec<bool>,
    /// The subscriptions to mark, when there are few.
    marks: Vec<(ViewerId, SubscriptionKey)>,
}

impl Announcer {
    /// Everything that the replication driver has no say in.
    pub fn announce(&mut self, world: &World, viewers: &mut Viewers) {
        let (store, journal) = (world.store(), world.journal());
        journal.unloaded.iter().for_each(|&slot| viewers.review(store, slot));
        self.announce_uniform_changes(world, viewers);
        for change in journal.changes.iter().filter(|change| !change.is_uniform) {
            let (slot, properties) = (Slot::of(change.actor), change.properties);
            viewers.for_subscribers(slot, |viewer, key| viewer.on_changed(store, key, properties));
        }
        for &(slot, to) in journal.revealed.iter().filter(|&&(slot, _)| store[slot].is_in_scene()) {
            viewers.for_audience(slot, to, Viewer::on_copy_outdated);
        }
        for &slot in &journal.forced {
            if store[slot].extras().reattached_at == journal.tick() {
                viewers.for_subscribers(slot, Viewer::on_copy_outdated);
            } else if store[slot].extras().flushed_at == journal.tick() {
                viewers.for_subscribers(slot, Viewer::on_dormancy_flushed);
            }
            viewers.review(store, slot);
        }
    }

    fn announce_uniform_changes(&mut self, world: &World, viewers: &mut Viewers) {
        let slot_if_uniform = |it: &PropertyChange| it.is_uniform.then_some(Slot::of(it.actor));
        let slots = || world.journal().changes.iter().filter_map(slot_if_uniform);
        let marks: usize = slots().map(|slot| viewers.subscribers.count(slot)).sum();
        if marks == 0 {
            return;
        }
        if marks * LOOK_UPS_PER_MARK <= viewers.iter().map(Viewer::channels_used).sum() {
            // Short loops with no branch on what they load let the cache misses overlap.
            slots().for_each(|slot| self.marks.extend(viewers.subscribers.of(slot)));
            cache::warm(
                self.marks
                    .iter()
                    .map(|&(id, key)| viewers[id].subscription(key).slot.index() as u64),
            );
            return self.marks.drain(..).for_each(|(id, key)| viewers[id].on_uniform_change(key));
        }
        self.is_changed.resize(world.store().records().len(), false);
        slots().for_each(|slot| self.is_changed[slot.index()] = true);
        viewers.iter_mut().for_each(|viewer| viewer.on_uniform_changes(&self.is_changed));
        slots().for_each(|slot| self.is_changed[slot.index()] = false);
    }
}

/// What goes to those whom the driver has left with an actor in view.
pub(super) fn calls_and_ends(world: &World, viewers: &mut Viewers) {
    let (store, journal) = (world.store(), world.journal());
    for (to, call) in &journal.calls {
        let slot = Slot::of(call.target);
        viewers.for_audience(slot, *to, |viewer, key| {
            if viewer.subscription(key).is_in_view() && !viewer.party().is_hidden(store, slot) {
                viewer.queue_call(root_of(store, slot), call.clone(), world.committed_at());
            }
        });
    }
    journal.retired.iter().for_each(|&slot| viewers.review(store, slot));
}

//! Telling viewers of what is in a tick's journal.
//!
//! An actor that moves in one tick mostly moves in the next. So of [uniform changes](super::changes), a
//! viewer is told only when an actor starts or stops having them.

use super::changes::Changes;
use super::viewer::SubscriptionKey;
use super::{Viewer, ViewerId, Viewers};
use crate::world::hierarchy::root_of;
use crate::world::{PlayerId, PropertyChange, Slot, Store, World};

/// Looking a channel up costs about this many times less than marking it from its actor.
const LOOK_UPS_PER_MARK: usize = 8;

#[derive(Default)]
pub(super) struct Announcer {
    /// The actors that have started or stopped changing.
    toggled: Vec<Slot>,
    /// Their subscriptions, when there are few.
    marks: Vec<(ViewerId, SubscriptionKey)>,
    /// The changes that each subscriber has to judge for itself.
    particular: Vec<(Slot, u64)>,
}

impl Announcer {
    /// Puts the journal's uniform changes in `changes`, and keeps the others to announce.
    pub fn sort(&mut self, world: &World, viewers: &Viewers, changes: &mut Changes) {
        let store = world.store();
        let is_uniform = |&PropertyChange { actor, properties, .. }: &PropertyChange| {
            let slot = Slot::of(actor);
            if viewers.subscribers.count(slot) == 0 {
                return false;
            }
            let layout = store.layout(slot);
            let is_uniform = properties & layout.usual != 0 && !store[slot].may_have_slept();
            let rest = if is_uniform { properties & layout.variable } else { properties };
            self.particular.extend((rest != 0).then_some((slot, rest)));
            is_uniform
        };
        let uniform = world.journal().changes.iter().copied().filter(is_uniform);
        changes.replace(store.records().len(), uniform, |slot| self.toggled.push(slot));
    }

    /// Everything that the replication driver has no say in.
    pub fn announce(&mut self, world: &World, viewers: &mut Viewers, changes: &Changes) {
        let (store, journal) = (world.store(), world.journal());
        journal.unloaded.iter().for_each(|&slot| viewers.review(store, slot));
        self.announce_toggles(viewers, changes);
        self.particular.drain(..).for_each(|change| announce_change(store, viewers, change));
        for &(slot, to) in journal.revealed.iter().filter(|&&(slot, _)| store[slot].is_in_scene()) {
            viewers.for_audience(slot, to, Viewer::on_copy_outdated);
        }
        for &slot in &journal.forced {
            if store[slot].extras().reattached_at == journal.tick() {
                viewers.for_subscribers(slot, Viewer::on_copy_outdated);
            } else if store[slot].is_dormancy_flushed {
                viewers.for_subscribers(slot, Viewer::on_dormancy_flushed);
            }
            viewers.review(store, slot);
        }
    }

    /// A toggle goes from its actor to each subscriber. When there are many, each viewer looks its own
    /// channels up instead, which writes whole words.
    fn announce_toggles(&mut self, viewers: &mut Viewers, changes: &Changes) {
        let marks: usize = self.toggled.iter().map(|&slot| viewers.subscribers.count(slot)).sum();
        if marks > 0 && marks * LOOK_UPS_PER_MARK > viewers.iter().map(Viewer::channels_used).sum()
        {
            viewers.iter_mut().for_each(Viewer::on_many_toggled);
        } else {
            self.toggled.iter().for_each(|&slot| self.marks.extend(viewers.subscribers.of(slot)));
            self.marks.iter().for_each(|&(id, key)| viewers[id].prefetch_subscription(Some(key)));
            self.marks.drain(..).for_each(|(id, key)| viewers[id].on_toggled(key, changes));
        }
        self.toggled.clear();
    }
}

fn announce_change(store: &Store, viewers: &mut Viewers, (slot, properties): (Slot, u64)) {
    let is_private = properties & !store.layout(slot).private == 0;
    let only = is_private.then(|| store[slot].player.unwrap_or(PlayerId::RECORDED));
    viewers.for_audience(slot, only, |viewer, key| viewer.on_changed(store, key, properties));
}

/// What goes to those whom the driver has left with an actor in view.
pub(super) fn calls_and_ends(world: &World, viewers: &mut Viewers) {
    let (store, journal) = (world.store(), world.journal());
    for (to, call) in &journal.calls {
        let slot = Slot::of(call.target);
        viewers.for_audience(slot, *to, |viewer, key| {
            if viewer.subscription(key).is_in_view() && !viewer.party().is_hidden(store, slot) {
                viewer.queue_call(root_of(store, slot), call.clone());
            }
        });
    }
    journal.retired.iter().for_each(|&slot| viewers.review(store, slot));
}

//! What must hold of a viewer between any two calls.

use rustc_hash::FxHashSet;

use super::Viewer;
use super::subscriptions::SubscriptionState::{Closing, Idle, Open, Queued};
use crate::world::{ActorState, Store};

impl Viewer {
    pub(in crate::delivery) fn check_invariants(&self, store: &Store) {
        self.subscriptions.check_invariants();
        self.channels.check_invariants();
        self.calls.check_invariants();
        let (bindings, queued) =
            (self.channels.bindings(), FxHashSet::from_iter(self.to_open.slots()));
        let (mut with_channels, mut to_close) = (0, 0);
        for (key, subscription) in self.subscriptions.iter() {
            let record = &store[subscription.slot];
            assert_ne!(record.state, ActorState::Vacant, "{subscription:?} has a record");
            match subscription.state {
                Idle => {}
                Queued => {
                    assert!(queued.contains(&subscription.slot), "{subscription:?} is queued")
                }
                state @ (Open(index) | Closing(index)) => {
                    let bound = (
                        bindings.actor(index),
                        bindings.subscription(index),
                        bindings.is_live(index),
                    );
                    assert_eq!(bound, (Some(record.id), Some(key), state == Open(index)));
                    let is_to_close = state == Open(index) && subscription.copy.is_some();
                    assert_eq!(self.to_close.contains(index), is_to_close, "{subscription:?}");
                    (with_channels, to_close) =
                        (with_channels + 1, to_close + usize::from(is_to_close));
                }
            }
            if let Some(grace) = subscription.grace {
                assert!(
                    self.graces.iter().any(|&(_, it, since)| (it, since) == (key, grace.since))
                );
            }
        }
        let bound =
            bindings.indices().filter(|&index| bindings.subscription(index).is_some()).count();
        assert_eq!(
            (bound, self.to_close.len()),
            (with_channels, to_close),
            "each channel has its subscription"
        );
    }
}

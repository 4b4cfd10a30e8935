//! Telling a recording what becomes of a viewer's copies.
//!
//! It goes by goals and not by channels, so a replay has what a perfect link would have delivered.

use super::goal::Goal;
use super::subscriptions::{DormantCopy, SubscriptionState};
use super::{Subscription, Viewer};
use crate::delivery::Frame;
use crate::recording::{self, CopyChange, CopyStep};
use crate::wire::CloseReason;
use crate::world::{Gaze, Slot};

impl Viewer {
    pub(in crate::delivery) fn set_recorded(&mut self, is_recorded: bool) {
        self.newcomers = is_recorded.then(Vec::new);
    }

    /// Just before its flush, gives each recorded frame the steps of this tick, or if it is whole, those
    /// that make all its copies from none.
    pub(in crate::delivery) fn note_steps(
        &mut self,
        frame: &Frame<'_>,
        recorded: &mut [recording::Frame],
    ) {
        if self.party.gaze != Gaze::Own {
            // A spectator is not recorded.
            self.newcomers = None;
            return;
        }
        let find = |call_target| frame.subscribers.find(Slot::of(call_target), self.id);
        let mut called = Vec::from_iter(self.calls.fresh_targets().filter_map(find));
        called.sort_unstable();
        let Some(mut keys) = self.newcomers.take() else { return };
        keys.extend(self.subscriptions.listed().chain(called.iter().copied()));
        keys.sort_unstable();
        keys.dedup();

        let change = |key, is_whole| {
            let subscription = self.subscriptions.get(key)?;
            let step =
                self.step(frame, subscription, called.binary_search(&key).is_ok(), is_whole)?;
            let (actor, screen) = (frame.store[subscription.slot].id.guid(), self.id.screen());
            Some(CopyChange { actor, screen, step })
        };
        for recording::Frame { is_whole, copies, .. } in recorded {
            if *is_whole {
                copies.extend(self.subscriptions.iter().filter_map(|(key, _)| change(key, true)));
            } else {
                copies.extend(keys.iter().filter_map(|&key| change(key, false)));
            }
        }
        keys.clear();
        self.newcomers = Some(keys);
    }

    fn step(
        &self,
        frame: &Frame<'_>,
        subscription: &Subscription,
        is_called: bool,
        is_whole: bool,
    ) -> Option<CopyStep> {
        let &Subscription { slot, state, copy, is_as_placed, .. } = subscription;
        let visible = || self.party.visibility(frame.store, slot).properties;
        let has_copy = copy.is_some() || matches!(state, SubscriptionState::Open(_));
        Some(match Goal::of(frame, &self.party, subscription) {
            // A grace keeps a copy, and brings back none that has gone.
            Goal::Awake | Goal::Dormant if !has_copy && subscription.seen_by == 0 => CopyStep::Goes,
            Goal::Awake => CopyStep::Follows(visible()),
            Goal::Gone(CloseReason::Relevancy) => CopyStep::Goes,
            _ if is_called => CopyStep::Hears(visible()),
            Goal::Gone(CloseReason::TearOff) => CopyStep::Takes(visible()),
            Goal::Gone(_) => return None,
            Goal::Dormant if copy == Some(DormantCopy::Stale) && !is_whole => return None,
            Goal::Dormant => CopyStep::Takes(visible()),
            Goal::OutOfRange if !has_copy => CopyStep::Goes,
            Goal::OutOfRange if is_whole && !is_as_placed => CopyStep::Takes(visible()),
            Goal::OutOfRange => CopyStep::Freezes,
        })
    }
}

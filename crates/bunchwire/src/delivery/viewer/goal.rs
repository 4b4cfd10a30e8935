//! What a viewer should have of an actor.

use super::subscriptions::{DormantCopy, Subscription};
use crate::delivery::Frame;
use crate::wire::CloseReason;
use crate::world::{ActorState, Party, Record, rules};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Goal {
    /// A copy and a channel.
    Awake,
    /// A copy that is as of the last dormancy flush, and no channel.
    Dormant,
    /// Whatever copy it has, however old, and no channel.
    OutOfRange,
    Gone(CloseReason),
}

impl Goal {
    #[inline]
    pub fn of(frame: &Frame<'_>, party: &Party, subscription: &Subscription) -> Self {
        let (store, slot, is_in_view) = (frame.store, subscription.slot, subscription.is_in_view());
        match store[slot].state {
            ActorState::Ended(CloseReason::LevelUnloaded) => Self::Gone(CloseReason::LevelUnloaded),
            _ if party.is_hidden(store, slot) => Self::Gone(CloseReason::Relevancy),
            ActorState::TornOff | ActorState::Ended(CloseReason::TearOff) if !is_in_view => {
                Self::Gone(CloseReason::Relevancy)
            }
            ActorState::TornOff => Self::Gone(CloseReason::TearOff),
            ActorState::Ended(reason) => Self::Gone(reason),
            _ if is_in_view && party.is_dormant(store, slot) => Self::Dormant,
            _ if is_in_view => Self::Awake,
            _ if store[slot].is_level_actor() || may_stay(frame, party, subscription) => {
                Self::OutOfRange
            }
            _ => Self::Gone(CloseReason::Relevancy),
        }
    }

    /// Whether it takes a channel to reach this goal, for a subscription that has none.
    #[inline]
    pub fn needs_channel(self, record: &Record, subscription: &Subscription) -> bool {
        match (self, subscription.copy) {
            (Self::Awake | Self::Dormant | Self::Gone(CloseReason::TearOff), None) => {
                subscription.seen_by != 0
            }
            (Self::Awake, _) | (Self::Dormant, Some(DormantCopy::Due)) => true,
            (Self::Dormant | Self::OutOfRange, _) | (Self::Gone(_), None) => false,
            // A client drops its level actors itself when it travels.
            (Self::Gone(reason), _) => {
                reason != CloseReason::LevelUnloaded || !record.is_level_actor()
            }
        }
    }
}

/// A dormant copy stays when only distance is against it, unless `flush_dormancy` has shown it to be wrong.
fn may_stay(
    frame: &Frame<'_>,
    party: &Party,
    &Subscription { slot, copy, .. }: &Subscription,
) -> bool {
    let mut players = party.players().filter_map(|player| frame.players.get(player));
    matches!(copy, Some(DormantCopy::Current | DormantCopy::Stale))
        && party.is_dormant(frame.store, slot)
        && players.any(|player| rules::is_too_far(frame.store, player, slot))
}

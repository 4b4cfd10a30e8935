//! What a client has of an actor.

use std::fmt;

use super::subscriptions::{DormantCopy, SubscriptionState};
use super::{SubscriptionKey, Viewer};
use crate::channel::ChannelIndex;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Holding {
    Nothing,
    AsPlaced,
    Queued {
        has_copy: bool,
    },
    /// The spawn is not acknowledged.
    Opening(ChannelIndex),
    Open(ChannelIndex),
    /// Out of view, and replicated until `RelevantTimeout` runs out.
    Lingering(ChannelIndex),
    GoingDormant(ChannelIndex),
    Dormant {
        is_current: bool,
    },
    Closing(ChannelIndex),
}

impl Holding {
    /// Whether the client has a copy, or may have.
    pub fn has_copy(self) -> bool {
        !matches!(self, Self::Nothing | Self::Queued { has_copy: false })
    }

    /// Whether it has a channel that is not on its way out.
    pub fn is_replicated(self) -> bool {
        matches!(self, Self::Opening(_) | Self::Open(_) | Self::Lingering(_))
    }
}

impl fmt::Display for Holding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nothing => f.write_str("the client has no copy"),
            Self::AsPlaced => f.write_str("the client has it as the level placed it"),
            Self::Queued { .. } => f.write_str("waiting for a channel"),
            Self::Opening(index) | Self::Open(index) => write!(f, "replicated on channel {index}"),
            Self::Lingering(index) => {
                write!(f, "kept on channel {index} until RelevantTimeout runs out")
            }
            Self::GoingDormant(index) => {
                write!(f, "going dormant once channel {index} is acknowledged")
            }
            Self::Dormant { is_current: true } => f.write_str("the client keeps a dormant copy"),
            Self::Dormant { .. } => {
                f.write_str("the client keeps a dormant copy that is out of date")
            }
            Self::Closing(index) => write!(f, "channel {index} is closing"),
        }
    }
}

impl Viewer {
    pub(in crate::delivery) fn holding(&self, key: SubscriptionKey) -> Holding {
        use SubscriptionState::{Closing, Idle, Open, Queued};
        let subscription = &self.subscriptions[key];
        match (subscription.state, subscription.copy) {
            (Queued, copy) => Holding::Queued { has_copy: copy.is_some() },
            (Open(index), Some(_)) => Holding::GoingDormant(index),
            (Open(index), None) if subscription.grace.is_some() => Holding::Lingering(index),
            (Open(index), None) if self.channels.is_opening(index) => Holding::Opening(index),
            (Open(index), None) => Holding::Open(index),
            (Idle | Closing(_), Some(copy)) => {
                Holding::Dormant { is_current: copy == DormantCopy::Current }
            }
            (Closing(index), None) => Holding::Closing(index),
            (Idle, None) => Holding::Nothing,
        }
    }

    /// How many channels it has, how many of them calls wait for, and how many copies without a channel.
    pub fn counts(&self) -> [usize; 3] {
        let is_dormant = |(_, it): &(_, &super::Subscription)| {
            it.copy.is_some()
                && matches!(it.state, SubscriptionState::Idle | SubscriptionState::Queued)
        };
        let dormant = self.subscriptions.iter().filter(is_dormant).count();
        [self.channels.bindings().indices().count(), self.calls.channels(), dormant]
    }
}

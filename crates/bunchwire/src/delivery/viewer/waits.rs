//! Why a client is behind on an actor, for people to read.

use super::subscriptions::SubscriptionState;
use super::{SubscriptionKey, Viewer};
use crate::channel::{ChannelIndex, Connection, Traffic};
use crate::delivery::Frame;
use crate::delivery::outlook::Outlook;

/// What waits of a subscription and why, as of the last flush. `None` if nothing does.
pub(in crate::delivery) fn explain(
    frame: &Frame<'_>,
    viewer: &Viewer,
    key: SubscriptionKey,
    connection: &Connection,
) -> Option<String> {
    let (subscription, traffic) = (&viewer.subscriptions[key], connection.traffic());
    let outlook = Outlook::new(frame, &viewer.party);
    match subscription.state {
        SubscriptionState::Idle => None,
        SubscriptionState::Queued if viewer.is_loading() => Some("the client is loading the map".into()),
        SubscriptionState::Queued if !connection.channels.has_free_index() => Some("no channel is free".into()),
        SubscriptionState::Queued => {
            Some(format!("{} spawns wait, since {}", traffic.waiting_spawns, traffic.bottleneck()))
        }
        SubscriptionState::Closing(index) => messages(connection, index, &traffic),
        SubscriptionState::Open(index) => messages(connection, index, &traffic).or_else(|| {
            let (slot, last_sent) = (subscription.slot, viewer.channels.bindings().last_sent(index));
            let (period, ticks) = (outlook.period(slot), frame.tick - last_sent);
            if viewer.channels.has_pending_update(index) && traffic.waiting_updates > 0 && ticks >= period {
                let (weight, cause) = (outlook.weight(slot), traffic.bottleneck());
                return Some(format!(
                    "its update waits with a weight of {weight:.1}, and its last was {ticks} ticks ago, since {cause}"
                ));
            }
            (period > 1).then(|| format!("it is updated every {period} ticks, being beyond its full_rate_distance"))
        }),
    }
}

fn messages(connection: &Connection, index: ChannelIndex, traffic: &Traffic) -> Option<String> {
    match connection.channels.waiting_on(index) {
        (0, _) => None,
        (bytes, true) => {
            Some(format!("{bytes} bytes of its values and calls wait for acknowledgements"))
        }
        (bytes, false) => Some(format!(
            "{bytes} bytes of its values and calls wait, since {}",
            traffic.bottleneck()
        )),
    }
}

//! The reliable calls on sub-objects that a client has yet to acknowledge.
//!
//! They go on their actor's channel, so a sub-object's own close could overtake them, and has to wait.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::FxHashMap;

use crate::channel::{ChannelIndex, Channels, Mark};
use crate::schema::ActorId;

#[derive(Default)]
pub(super) struct CallsInFlight {
    /// By the channel that carries them, oldest first.
    calls: BTreeMap<ChannelIndex, VecDeque<(Mark, ActorId)>>,
    /// By sub-object.
    counts: FxHashMap<ActorId, usize>,
}

impl CallsInFlight {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.calls.is_empty()
    }

    pub fn contains(&self, sub_object: ActorId) -> bool {
        self.counts.contains_key(&sub_object)
    }

    /// Notes the call that was just sent on `channel`.
    pub fn on_sent(&mut self, sub_object: ActorId, channel: ChannelIndex, channels: &Channels) {
        self.calls.entry(channel).or_default().push_back((channels.mark(), sub_object));
        *self.counts.entry(sub_object).or_default() += 1;
    }

    /// The sub-objects whose calls are on this channel.
    pub fn carried_by(&self, channel: ChannelIndex) -> impl Iterator<Item = ActorId> {
        self.calls.get(&channel).into_iter().flatten().map(|&(_, sub_object)| sub_object)
    }

    /// Forgets the calls that have arrived, and returns the sub-objects that now have none.
    pub fn retire(&mut self, channels: &Channels) -> Vec<ActorId> {
        let (has_delivered, mut done) = (channels.delivery_test(), Vec::new());
        self.calls.retain(|&index, calls| {
            let sent = calls.partition_point(|(mark, _)| matches!(mark, Mark::Sent(_)));
            calls.range_mut(sent..).all(|(mark, _)| channels.advance_mark(index, mark));
            while let Some((_, sub_object)) =
                calls.pop_front_if(|(mark, _)| has_delivered(index, *mark))
            {
                match self.counts.remove(&sub_object) {
                    Some(count @ 2..) => _ = self.counts.insert(sub_object, count - 1),
                    _ => done.push(sub_object),
                }
            }
            !calls.is_empty()
        });
        done
    }
}

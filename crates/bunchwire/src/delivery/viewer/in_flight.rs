//! The reliable calls that a client has yet to acknowledge, and that their actor's end could overtake.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::FxHashMap;

use crate::channel::{ChannelIndex, Channels, Mark};
use crate::schema::ActorId;

/// An end that goes on another channel than the calls before it, and so has to wait for them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum End {
    /// A sub-object's close. Its calls go on its actor's channel.
    SubObject(ActorId),
    /// Word of the next map, which ends every level actor.
    Map,
}

impl End {
    pub fn sub_object(self) -> Option<ActorId> {
        if let Self::SubObject(id) = self { Some(id) } else { None }
    }
}

#[derive(Default)]
pub(super) struct CallsInFlight {
    /// By the channel that carries them, oldest first.
    calls: BTreeMap<ChannelIndex, VecDeque<(Mark, End)>>,
    counts: FxHashMap<End, usize>,
}

impl CallsInFlight {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.calls.is_empty()
    }

    pub fn holds_back(&self, end: End) -> bool {
        self.counts.contains_key(&end)
    }

    /// Has `end` wait for the call that was just sent on `channel`.
    pub fn on_sent(&mut self, end: End, channel: ChannelIndex, channels: &Channels) {
        self.calls.entry(channel).or_default().push_back((channels.mark(), end));
        *self.counts.entry(end).or_default() += 1;
    }

    /// The ends that wait for calls on this channel.
    pub fn carried_by(&self, channel: ChannelIndex) -> impl Iterator<Item = End> {
        self.calls.get(&channel).into_iter().flatten().map(|&(_, end)| end)
    }

    /// Forgets the calls that have arrived, and returns the ends that now wait for none.
    pub fn retire(&mut self, channels: &Channels) -> Vec<End> {
        let (has_delivered, mut done) = (channels.delivery_test(), Vec::new());
        self.calls.retain(|&index, calls| {
            let sent = calls.partition_point(|(mark, _)| matches!(mark, Mark::Sent(_)));
            calls.range_mut(sent..).all(|(mark, _)| channels.advance_mark(index, mark));
            while let Some((_, end)) = calls.pop_front_if(|(mark, _)| has_delivered(index, *mark)) {
                match self.counts.remove(&end) {
                    Some(count @ 2..) => _ = self.counts.insert(end, count - 1),
                    _ => done.push(end),
                }
            }
            !calls.is_empty()
        });
        done
    }
}

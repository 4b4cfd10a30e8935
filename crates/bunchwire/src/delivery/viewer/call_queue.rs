//! The calls that wait for their actor's channel.

use std::collections::{BTreeMap, VecDeque};

use crate::codec::OutgoingCall;
use crate::world::Slot;

#[derive(Default)]
pub(super) struct CallQueue {
    /// By the actor whose channel carries them.
    calls: BTreeMap<Slot, VecDeque<OutgoingCall>>,
    cost: usize,
}

impl CallQueue {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.calls.is_empty()
    }

    /// How many channels are waited for.
    pub fn channels(&self) -> usize {
        self.calls.len()
    }

    #[inline]
    pub fn waits_for(&self, root: Slot) -> bool {
        self.calls.contains_key(&root)
    }

    /// What the calls count against the connection's cap, in bytes.
    #[inline]
    pub fn cost(&self) -> usize {
        self.cost
    }

    /// Their size on the wire.
    pub fn bytes(&self) -> usize {
        self.calls.values().flatten().map(|call| call.message.len().div_ceil(8)).sum()
    }

    pub fn push(&mut self, root: Slot, call: OutgoingCall) {
        self.cost += cost_of(&call);
        self.calls.entry(root).or_default().push_back(call);
    }

    /// Offers each channel's calls in order, up to the first that `take` leaves.
    pub fn offer(&mut self, mut take: impl FnMut(&OutgoingCall) -> bool) {
        self.calls.retain(|_, calls| {
            while let Some(call) = calls.pop_front_if(|call| take(call)) {
                self.cost -= cost_of(&call);
            }
            !calls.is_empty()
        });
    }

    #[cfg(feature = "testkit")]
    pub fn check_invariants(&self) {
        assert_eq!(self.cost, self.calls.values().flatten().map(cost_of).sum::<usize>());
    }
}

fn cost_of(call: &OutgoingCall) -> usize {
    call.message.len() / 8 + 64
}

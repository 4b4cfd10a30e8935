//! The calls that wait for their actor's channel.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use crate::codec::OutgoingCall;
use crate::limits;
use crate::world::Slot;

#[derive(Default)]
pub(super) struct CallQueue {
    /// This tick's, with the actor whose channel carries them. Most never have to wait.
    fresh: Vec<(Slot, OutgoingCall)>,
    /// By the actor whose channel carries them, each with the time of its flush.
    calls: BTreeMap<Slot, VecDeque<(OutgoingCall, Duration)>>,
    cost: usize,
    unreliable: usize,
}

impl CallQueue {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.calls.is_empty() && self.fresh.is_empty()
    }

    /// How many channels are waited for.
    pub fn channels(&self) -> usize {
        self.calls.len()
    }

    #[inline]
    pub fn waits_for(&self, root: Slot) -> bool {
        self.calls.contains_key(&root)
    }

    /// The actors whose channels are to carry the calls, this tick's included.
    pub fn roots(&self) -> impl Iterator<Item = Slot> {
        self.calls.keys().copied().chain(self.fresh.iter().map(|&(root, _)| root))
    }

    /// What the reliable calls count against the connection's cap, in bytes.
    #[inline]
    pub fn cost(&self) -> usize {
        self.cost
    }

    fn all(&self) -> impl Iterator<Item = &OutgoingCall> {
        self.calls.values().flatten().map(|(call, _)| call)
    }

    /// Their size on the wire.
    pub fn bytes(&self) -> usize {
        self.all().filter(|call| call.reliable).map(|call| call.message.len().div_ceil(8)).sum()
    }

    /// Adds a call, which counts from [`Self::take_fresh`] on.
    #[inline]
    pub fn push(&mut self, root: Slot, call: OutgoingCall) {
        self.fresh.push((root, call));
    }

    pub fn fresh_targets(&self) -> impl Iterator<Item = crate::ActorId> {
        self.fresh.iter().map(|(_, call)| call.target)
    }

    /// The calls that were added since the last time. The caller has each sent or made to wait.
    pub fn take_fresh(&mut self) -> Vec<(Slot, OutgoingCall)> {
        std::mem::take(&mut self.fresh)
    }

    /// Takes that list back, emptied, for its memory.
    pub fn reuse(&mut self, fresh: Vec<(Slot, OutgoingCall)>) {
        self.fresh = fresh;
    }

    pub fn push_waiting(&mut self, root: Slot, call: OutgoingCall, now: Duration) {
        self.cost += cost_of(&call);
        self.unreliable += usize::from(!call.reliable);
        self.calls.entry(root).or_default().push_back((call, now));
    }

    /// Offers each channel's calls in order, up to the first that `take` leaves.
    pub fn offer(&mut self, mut take: impl FnMut(&OutgoingCall) -> bool) {
        self.calls.retain(|_, calls| {
            while let Some((call, _)) = calls.pop_front_if(|(call, _)| take(call)) {
                self.cost -= cost_of(&call);
                self.unreliable -= usize::from(!call.reliable);
            }
            !calls.is_empty()
        });
    }

    /// Sheds the unreliable calls that have waited too long, and returns how many.
    pub fn shed_stale(&mut self, now: Duration) -> u64 {
        let before = self.unreliable;
        if before > 0 {
            self.calls.retain(|_, calls| {
                let count = calls.len();
                calls.retain(|(call, made)| call.reliable || now < *made + limits::UNRELIABLE_WAIT);
                self.unreliable -= count - calls.len();
                !calls.is_empty()
            });
        }
        (before - self.unreliable) as u64
    }

    #[cfg(feature = "testkit")]
    pub fn check_invariants(&self) {
        assert_eq!(self.cost, self.all().map(cost_of).sum::<usize>());
        assert_eq!(self.unreliable, self.all().filter(|call| !call.reliable).count());
    }
}

fn cost_of(call: &OutgoingCall) -> usize {
    if call.reliable { call.message.len() / 8 + 64 } else { 0 }
}

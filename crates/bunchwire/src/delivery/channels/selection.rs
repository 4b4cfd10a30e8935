//! Which of the pending updates a flush sends. The others stay pending, and so are never stale.

use super::{Bindings, Output};
use crate::channel::{ChannelIndex, ChannelSet};
use crate::codec::motion::Baseline;
use crate::delivery::outlook::Outlook;
use crate::world::Slot;

/// What an update costs beyond its entry while it needs a bunch of its own.
const OWN_BUNCH_BITS: usize = 50;
/// A player's own pawn goes before a close actor, until that has waited so many ticks.
const OWN_PAWN: f32 = 32.0;

/// A pending channel's claim, its index and its bits.
pub(in crate::delivery) type Candidate = (f32, ChannelIndex, u32);

#[derive(Default)]
pub(super) struct Selection {
    /// The channels whose class has a `full_rate_distance`.
    pub thinned: ChannelSet,
    /// Taken from the pending ones until the flush ends.
    put_off: ChannelSet,
}

impl Selection {
    #[inline]
    pub fn put_off(&mut self, index: ChannelIndex, pending: &mut ChannelSet) {
        pending.remove(index);
        self.put_off.insert(index);
    }

    pub fn put_off_all(&mut self, pending: &mut ChannelSet) {
        self.put_off.take_all(pending);
    }

    #[inline]
    pub fn end_flush(&mut self, pending: &mut ChannelSet) {
        pending.take_all(&mut self.put_off);
    }

    /// Puts off the far actors whose tick this is not.
    pub fn thin(
        &mut self,
        tick: u64,
        outlook: &Outlook<'_>,
        bindings: &Bindings,
        pending: &mut ChannelSet,
    ) {
        for run in self.thinned.runs() {
            for index in pending.common(run).iter() {
                let slot = bindings.slot(index);
                let is_owed = |period| {
                    tick - bindings.last_sent(index) > period
                        || bindings.acknowledged(index) == Baseline::NONE.tick
                };
                if let period @ 2.. = outlook.period(slot)
                    && !(is_turn_of(slot, tick, period) || is_owed(period))
                {
                    pending.remove(index);
                    self.put_off.insert(index);
                }
            }
        }
    }

    /// Leaves pending what fits in `bits`: those with the most weight times waiting time.
    /// Returns the bits that all would take, and how many are put off.
    pub fn keep_the_most_urgent(
        &mut self,
        out: &mut Output<'_>,
        outlook: &Outlook<'_>,
        (bindings, opening): (&Bindings, &ChannelSet),
        pending: &mut ChannelSet,
        bits: usize,
    ) -> (usize, usize) {
        let gap_bits = 2 * (bindings.len() / pending.len().max(1)).max(1).ilog2() as usize + 1;
        let mut candidates = std::mem::take(&mut out.encoder.candidates);
        candidates.extend(pending.iter().map(|index| {
            let framing = if opening.contains(index) { OWN_BUNCH_BITS } else { gap_bits };
            (0.0, index, (out.encoder.entry(out.frame, bindings, index).len() + framing) as u32)
        }));
        let wanted: usize = candidates.iter().map(|&(.., bits)| bits as usize).sum();
        let (mut taken, mut put_off) = (0, 0);
        if wanted > bits {
            for (claim, index, _) in &mut candidates {
                let waited = (out.frame.tick - bindings.last_sent(*index)) as f32;
                let is_own = bindings.visibility(*index).autonomous;
                let weight = outlook.weight(bindings.slot(*index));
                *claim = waited * if is_own { OWN_PAWN * weight } else { weight };
            }
            candidates.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
            for &(_, index, entry_bits) in &candidates {
                if taken < bits {
                    taken += entry_bits as usize;
                } else {
                    self.put_off(index, pending);
                    put_off += 1;
                }
            }
        }
        candidates.clear();
        out.encoder.candidates = candidates;
        (wanted, put_off)
    }
}

/// Each actor has its own phase, which is the same for all viewers.
fn is_turn_of(slot: Slot, tick: u64, period: u64) -> bool {
    (tick + slot.index() as u64).is_multiple_of(period)
}

//! The state bunches that are in flight, and what their acknowledgement or loss means for each channel.

use std::collections::VecDeque;

use super::Bindings;
use crate::channel::{ChannelSet, Run};

/// One packet's state bunch, whose channels are the next `runs` of the list.
struct SentBunch {
    packet: u64,
    tick: u64,
    runs: usize,
    delivered: bool,
}

#[derive(Default)]
pub(super) struct SentStates {
    bunches: VecDeque<SentBunch>,
    runs: VecDeque<Run>,
    /// How many of the bunches are acknowledged or lost, and yet to be applied.
    resolved: usize,
}

impl SentStates {
    pub fn is_empty(&self) -> bool {
        self.bunches.is_empty()
    }

    /// A place in the list of runs, which holds until the next [`Self::apply`].
    #[inline]
    pub fn end(&self) -> usize {
        self.runs.len()
    }

    #[inline]
    pub fn push_run(&mut self, run: Run) {
        self.runs.push_back(run);
    }

    #[inline]
    pub fn runs_from(&self, start: usize) -> impl Iterator<Item = Run> {
        self.runs.range(start..).copied()
    }

    /// The runs from `start` on are in this packet.
    #[inline]
    pub fn push_bunch(&mut self, packet: u64, tick: u64, start: usize) {
        self.bunches.push_back(SentBunch {
            packet,
            tick,
            runs: self.end() - start,
            delivered: false,
        });
    }

    /// Tells the channels of the runs from `start` on that they have sent in `tick`.
    #[inline]
    pub fn stamp(&self, start: usize, tick: u64, bindings: &mut Bindings) {
        let mut joiner = Joiner::new(|run, tick| bindings.on_sent(run, tick));
        self.runs_from(start).for_each(|run| joiner.push(run, tick));
    }

    #[inline]
    pub fn on_packet_resolved(&mut self, packet: u64, delivered: bool) {
        if let Some(bunch) = self.bunches.get_mut(self.resolved).filter(|it| it.packet == packet) {
            bunch.delivered = delivered;
            self.resolved += 1;
        }
    }

    /// Moves baselines on, and marks again what was lost. This waits for the flush, which is about to
    /// use the same memory, and may be on another thread.
    #[inline]
    pub fn apply(&mut self, bindings: &mut Bindings, pending: &mut ChannelSet) {
        let resolved = std::mem::take(&mut self.resolved);
        if resolved == 0 {
            return;
        }
        let mut start = 0;
        for SentBunch { tick, runs, delivered, .. } in self.bunches.range(..resolved) {
            if !delivered {
                self.runs
                    .range(start..start + runs)
                    .for_each(|&run| pending.insert_run(bindings.to_resend(run, *tick)));
            }
            start += runs;
        }
        let (mut joiner, mut all) =
            (Joiner::new(|run, tick| bindings.on_delivered(run, tick)), self.runs.drain(..start));
        for SentBunch { tick, runs, delivered, .. } in self.bunches.drain(..resolved) {
            all.by_ref().take(runs).filter(|_| delivered).for_each(|run| joiner.push(run, tick));
        }
    }
}

/// Hands runs on, with the parts of a block that two packets of one tick carried joined. That keeps them in step.
struct Joiner<F: FnMut(Run, u64)> {
    last: (Run, u64),
    visit: F,
}

impl<F: FnMut(Run, u64)> Joiner<F> {
    #[inline(always)]
    fn new(visit: F) -> Self {
        Self { last: (Run { word: 0, mask: 0 }, 0), visit }
    }

    #[inline(always)]
    fn push(&mut self, run: Run, tick: u64) {
        if (self.last.0.word, self.last.1) != (run.word, tick) {
            self.hand_on();
            self.last = (Run { mask: 0, ..run }, tick);
        }
        self.last.0.mask |= run.mask;
    }

    #[inline(always)]
    fn hand_on(&mut self) {
        if let (run @ Run { mask: 1.., .. }, tick) = self.last {
            (self.visit)(run, tick);
        }
    }
}

impl<F: FnMut(Run, u64)> Drop for Joiner<F> {
    #[inline(always)]
    fn drop(&mut self) {
        self.hand_on();
    }
}

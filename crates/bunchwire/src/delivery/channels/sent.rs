//! The state bunches that are in flight, and what their acknowledgement or loss means for each channel.

use std::collections::VecDeque;

use super::Bindings;
use crate::cache;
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

    /// Starts to fetch what a flush needs of it.
    #[inline]
    pub fn prefetch(&self) {
        cache::prefetch_ends(&self.bunches);
        cache::prefetch_ends(&self.runs);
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
        let runs = self.runs.range(start..).map(|&run| (run, tick));
        joined(runs).for_each(|(run, tick)| bindings.on_sent(run, tick));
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
        let runs = || {
            let bunches = self.bunches.range(..resolved);
            bunches.flat_map(|bunch| std::iter::repeat_n(bunch, bunch.runs)).zip(&self.runs)
        };
        for (bunch, &run) in runs().filter(|(bunch, _)| !bunch.delivered) {
            pending.insert_run(bindings.to_resend(run, bunch.tick));
        }
        let delivered = runs().filter(|(bunch, _)| bunch.delivered);
        joined(delivered.map(|(bunch, &run)| (run, bunch.tick)))
            .for_each(|(run, tick)| bindings.on_delivered(run, tick));
        let runs: usize = self.bunches.drain(..resolved).map(|bunch| bunch.runs).sum();
        self.runs.drain(..runs);
    }
}

/// Joins the parts of a block that two packets of one tick carried, which keeps them in step.
fn joined(runs: impl Iterator<Item = (Run, u64)>) -> impl Iterator<Item = (Run, u64)> {
    let mut runs = runs.peekable();
    std::iter::from_fn(move || {
        let (mut run, tick) = runs.next()?;
        while let Some((rest, _)) = runs.next_if(|next| (next.0.word, next.1) == (run.word, tick)) {
            run.mask |= rest.mask;
        }
        Some((run, tick))
    })
}

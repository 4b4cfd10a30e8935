//! The ticks whose packets a client has missed, which tell lost updates from an actor's pause.

use std::collections::VecDeque;

/// How many gaps are remembered.
const CAPACITY: usize = 256;
/// The ticks by which an update can be off its turn.
const LEEWAY: f64 = 1.0;

/// A connection's counts of the packets that it has taken, and of those that it has given up on.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct PacketCounts {
    pub received: u64,
    pub missed: u64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Losses {
    /// The first and the last tick in which each run of missed packets can have been sent. Oldest first.
    gaps: VecDeque<(f64, f64)>,
    counts: PacketCounts,
    /// The tick of the last packet that came.
    heard: f64,
}

impl Losses {
    /// Takes in a frame, whose packets reach up to `tick`.
    pub fn note(&mut self, counts: PacketCounts, tick: f64) {
        let last = std::mem::replace(&mut self.counts, counts);
        if counts.received == last.received {
            return;
        }
        let before = std::mem::replace(&mut self.heard, tick);
        if counts.missed > last.missed && last.received > 0 {
            if self.gaps.len() == CAPACITY {
                self.gaps.pop_front();
            }
            // A tick can have several packets.
            let (first, last) = (before + 1.0, tick - 1.0);
            self.gaps.push_back((first.min(last), first.max(last)));
        }
    }

    /// How many updates in a row before that of `tick` can have been lost, of an actor that has one
    /// every `pace` ticks. It counts no further than `most`.
    pub fn run_before(&self, tick: f64, pace: f64, most: usize) -> usize {
        // The update that came may be a repeat, so the last lost one is from any time in its turn.
        let newest = self.among(tick - pace - LEEWAY, tick - 1.0);
        let earlier =
            |&(from, to): &(f64, f64)| self.among(from - pace - LEEWAY, to - pace + LEEWAY);
        std::iter::successors(newest, earlier).take(most).count()
    }

    /// The first and the last of these ticks in which a packet was missed.
    fn among(&self, from: f64, to: f64) -> Option<(f64, f64)> {
        let within = self.gaps.iter().map(|gap| (gap.0.max(from), gap.1.min(to)));
        within.filter(|(first, last)| first <= last).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }
}

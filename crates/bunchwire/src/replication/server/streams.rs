//! The actor channels of one connection: whose each is, and how far its client has got.
//!
//! A packet and its verdict are about many neighbouring channels at once. So 64 channels share the
//! frames that most of them are at, and one has frames of its own only while it is out of step.

use super::store::Slot;
use crate::bitset::Run;
use crate::cache;
use crate::replication::entry::NO_BASELINE;

const NO_SLOT: Slot = Slot::MAX;

/// What a connection may see of an actor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Sight {
    pub visible: u64,
    pub owned: bool,
    pub autonomous: bool,
}

/// The frames that each channel has.
#[derive(Clone, Copy)]
enum Mark {
    /// The newest frame whose state the client is known to have applied.
    Baseline,
    LastSent,
}

/// One frame for the channels in `mask`.
#[derive(Clone, Copy, Default)]
struct Shared {
    frame: u64,
    mask: u64,
}

/// Sixty-four channels, in one cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Block {
    marks: [Shared; 2],
    highest_floor: u64,
    /// Not closing.
    live: u64,
    /// Updated before the spawn was acknowledged.
    updated_early: u64,
    /// Opened with their class's export.
    exporting: u64,
}

/// What sending and acknowledging seldom need.
#[derive(Clone, Copy, Default)]
struct Detail {
    sight: Sight,
    marks: [u64; 2],
    /// Acknowledgements of earlier frames say nothing about what the client has now.
    floor: u64,
}

#[derive(Default)]
pub(super) struct Streams {
    /// As many as the blocks have channels.
    slots: Vec<Slot>,
    blocks: Vec<Block>,
    details: Vec<Detail>,
}

impl Streams {
    pub fn len(&self) -> usize {
        self.details.len()
    }

    /// `None` while the index is free or serves another kind of channel.
    #[inline]
    pub fn slot(&self, index: u16) -> Option<Slot> {
        self.slots.get(usize::from(index)).copied().filter(|&slot| slot != NO_SLOT)
    }

    /// The slot of a channel that has an actor.
    #[inline]
    pub fn bound_slot(&self, index: u16) -> Slot {
        self.slots[usize::from(index)]
    }

    /// The slots of a run's block, the baseline that it shares, and the channels that are at that.
    #[inline]
    pub fn in_step(&self, run: Run) -> (&[Slot; 64], u64, u64) {
        let Shared { frame, mask } = self.blocks[run.word].marks[Mark::Baseline as usize];
        (&self.slots.as_chunks().0[run.word], frame, mask)
    }

    /// The live channels whose slots are set in `table`.
    #[inline]
    pub fn live_among(&self, table: &[bool]) -> impl Iterator<Item = Run> {
        let blocks = self.blocks.iter().zip(self.slots.as_chunks::<64>().0).enumerate();
        blocks.map(|(word, (block, slots))| {
            let is_set = |slot: Slot| table.get(slot as usize).is_some_and(|&is_set| is_set);
            let mask = slots.iter().rfold(0, |mask, &slot| mask << 1 | u64::from(is_set(slot)));
            Run { word, mask: mask & block.live }
        })
    }

    /// Brings channels that are about to be bound again into the cache.
    #[inline]
    pub fn warm(&self, indices: &[u16]) {
        let detail = |at: usize| &self.details[at];
        let word = |at| u64::from(self.slots[at]) ^ detail(at).sight.visible ^ detail(at).floor;
        cache::warm(indices.iter().map(|&index| word(index.into())));
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        self.slots.iter().copied().filter(|&slot| slot != NO_SLOT)
    }

    #[inline]
    pub fn sight(&self, index: u16) -> Sight {
        self.details[usize::from(index)].sight
    }

    pub fn floor(&self, index: u16) -> u64 {
        self.details[usize::from(index)].floor
    }

    #[inline]
    pub fn baseline(&self, index: u16) -> u64 {
        self.mark(Mark::Baseline, index)
    }

    pub fn last_sent(&self, index: u16) -> u64 {
        self.mark(Mark::LastSent, index)
    }

    /// Whether the index has served an actor before.
    pub fn was_used(&self, index: u16) -> bool {
        self.details.get(usize::from(index)).is_some_and(|detail| detail.floor != 0)
    }

    /// Gives a channel to an actor whose spawn is from `frame`.
    #[inline]
    pub fn bind(&mut self, index: u16, slot: Slot, sight: Sight, frame: u64) {
        let (at, Run { word, mask }) = (usize::from(index), Run::of(index));
        if at >= self.details.len() {
            self.slots.resize((word + 1) * 64, NO_SLOT);
            self.details.resize(at + 1, Detail::default());
            self.blocks.resize(word + 1, Block::default());
        }
        self.slots[at] = slot;
        self.details[at] = Detail { sight, marks: [frame; 2], floor: frame };
        let block = &mut self.blocks[word];
        block.marks.iter_mut().for_each(|shared| shared.mask &= !mask);
        block.highest_floor = frame;
        block.live |= mask;
        block.updated_early &= !mask;
        block.exporting &= !mask;
    }

    /// Losses no longer matter to a closing channel.
    #[inline]
    pub fn on_closing(&mut self, index: u16) {
        let run = Run::of(index);
        self.blocks[run.word].live &= !run.mask;
    }

    #[inline]
    pub fn release(&mut self, index: u16) {
        self.slots[usize::from(index)] = NO_SLOT;
    }

    /// Has a channel send everything, with the role, until a packet from `frame` on is acknowledged.
    pub fn start_over(&mut self, index: u16, sight: Sight, frame: u64) {
        let (detail, run) = (&mut self.details[usize::from(index)], Run::of(index));
        (detail.sight, detail.floor) = (sight, frame);
        detail.marks[Mark::Baseline as usize] = NO_BASELINE;
        let block = &mut self.blocks[run.word];
        block.marks[Mark::Baseline as usize].mask &= !run.mask;
        block.highest_floor = frame;
    }

    pub fn on_exporting(&mut self, index: u16) {
        let run = Run::of(index);
        self.blocks[run.word].exporting |= run.mask;
    }

    #[inline]
    pub fn is_exporting(&self, index: u16) -> bool {
        let run = Run::of(index);
        self.blocks[run.word].exporting & run.mask != 0
    }

    pub fn on_sent_early(&mut self, run: Run, frame: u64) {
        self.blocks[run.word].updated_early |= run.mask;
        self.on_sent(run, frame);
    }

    #[inline]
    pub fn was_updated_early(&self, index: u16) -> bool {
        let run = Run::of(index);
        self.blocks[run.word].updated_early & run.mask != 0
    }

    #[inline]
    pub fn on_sent(&mut self, run: Run, frame: u64) {
        self.set_mark(Mark::LastSent, run, frame);
    }

    /// The client has applied what these channels sent in `frame`.
    #[inline]
    pub fn on_delivered(&mut self, mut run: Run, frame: u64) {
        if frame < self.blocks[run.word].highest_floor {
            run = select(run, |index| frame >= self.floor(index));
        }
        self.set_mark(Mark::Baseline, run, frame);
    }

    /// Those of these channels whose changes were lost with what they sent in `frame`. Had a later
    /// packet carried a channel, it would have carried the same changes too.
    pub fn to_resend(&self, run: Run, frame: u64) -> Run {
        let live = Run { mask: run.mask & self.blocks[run.word].live, ..run };
        select(live, |index| self.last_sent(index) == frame)
    }

    #[inline]
    fn mark(&self, mark: Mark, index: u16) -> u64 {
        let run = Run::of(index);
        match self.blocks[run.word].marks[mark as usize] {
            Shared { frame, mask } if mask & run.mask != 0 => frame,
            _ => self.details[usize::from(index)].marks[mark as usize],
        }
    }

    #[inline]
    fn set_mark(&mut self, mark: Mark, run: Run, frame: u64) {
        let shared = &mut self.blocks[run.word].marks[mark as usize];
        if shared.frame != frame {
            for left_behind in (Run { mask: shared.mask & !run.mask, ..run }).iter() {
                self.details[usize::from(left_behind)].marks[mark as usize] = shared.frame;
            }
            *shared = Shared { frame, mask: 0 };
        }
        shared.mask |= run.mask;
    }
}

fn select(run: Run, is_wanted: impl Fn(u16) -> bool) -> Run {
    let wanted = run.iter().filter(|&index| is_wanted(index));
    Run { mask: wanted.fold(0, |mask, index| mask | Run::of(index).mask), ..run }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn shared_frames_read_as_if_each_channel_had_its_own(
            steps in proptest::collection::vec((0..4, 0..2usize, any::<u64>(), 0..4u64, any::<bool>()), 0..60),
        ) {
            let (mut streams, mut frame) = (Streams::default(), 5);
            (0..128).for_each(|index| streams.bind(index, 0, Sight::default(), 1));
            // Baseline, last sent and floor.
            let mut model = [[1; 3]; 128];
            for (operation, word, mask, age, is_new_frame) in steps {
                frame += u64::from(is_new_frame);
                let (run, one) = (Run { word, mask }, word as u16 * 64 + mask as u16 % 64);
                match operation {
                    0 => streams.bind(one, 0, Sight::default(), frame),
                    1 => streams.start_over(one, Sight::default(), frame),
                    2 => streams.on_sent(run, frame),
                    _ => streams.on_delivered(run, frame - age),
                }
                for (index, [baseline, last_sent, floor]) in (0..).zip(&mut model) {
                    let is_in_run = run.iter().any(|other| other == index);
                    match operation {
                        0 if index == one => [*baseline, *last_sent, *floor] = [frame; 3],
                        1 if index == one => (*baseline, *floor) = (NO_BASELINE, frame),
                        2 if is_in_run => *last_sent = frame,
                        3 if is_in_run && frame - age >= *floor => *baseline = frame - age,
                        _ => {}
                    }
                    prop_assert_eq!((streams.baseline(index), streams.last_sent(index)), (*baseline, *last_sent));
                }
            }
        }
    }
}

//! The actor channels of one connection: whose each is, and how far its client has got.
//!
//! A packet and its acknowledgement are about many neighbouring channels at once. So 64 channels share the
//! ticks that most of them are at, and one has ticks of its own only while it is out of step.

use crate::cache;
use crate::channel::{ChannelIndex, Run};
use crate::codec::ClassLayout;
use crate::codec::motion::Baseline;
use crate::delivery::changes::Changes;
use crate::delivery::viewer::SubscriptionKey;
use crate::schema::ActorId;
use crate::world::{Slot, Visibility};

/// The ticks that each channel has.
#[derive(Clone, Copy)]
enum Milestone {
    /// The newest tick whose state the client is known to have applied.
    Baseline,
    LastSent,
}

/// One tick for the channels in `mask`.
#[derive(Clone, Copy, Default)]
struct SharedTick {
    tick: u64,
    mask: u64,
}

/// Sixty-four channels. Filling a packet and its acknowledgement need only the first cache line.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct Block {
    milestones: [SharedTick; 2],
    /// The client has the tick before its baseline too.
    steady: u64,
    /// The client sees the class's usual properties.
    usual: u64,
    /// Started over, and not acknowledged since.
    restarted: u64,
    /// Not closing or pooled.
    live: u64,
    /// Not pooled.
    bound: u64,
    /// Bound, and with a subscription. That ends at the close if the actor is gone for good.
    subscribed: u64,
    /// Updated before the spawn was acknowledged.
    updated_early: u64,
    /// Opened with their class's export.
    exporting: u64,
}

/// What sending and acknowledging seldom need.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Binding {
    /// These two hold for as long as the block says.
    actor: Option<ActorId>,
    subscription: Option<SubscriptionKey>,
    visibility: Visibility,
    milestones: [u64; 2],
    /// Acknowledgements of earlier ticks say nothing about what the client has now.
    floor: u64,
}

#[derive(Default)]
pub(in crate::delivery) struct Bindings {
    /// As many as the blocks have channels. Only a live channel has one.
    slots: Vec<Slot>,
    blocks: Vec<Block>,
    bindings: Vec<Binding>,
}

impl Bindings {
    pub fn len(&self) -> usize {
        self.bindings.len()
    }

    /// `None` while the index is free or serves another kind of channel.
    #[inline]
    pub fn actor(&self, index: ChannelIndex) -> Option<ActorId> {
        self.bindings[usize::from(Some(index).filter(|&it| self.is_bound(it))?)].actor
    }

    #[inline]
    pub fn is_bound(&self, index: ChannelIndex) -> bool {
        let run = Run::of(index);
        self.blocks.get(run.word).is_some_and(|block| block.bound & run.mask != 0)
    }

    #[inline]
    pub fn subscription(&self, index: ChannelIndex) -> Option<SubscriptionKey> {
        let run = Run::of(index);
        let has_lasted = self.blocks[run.word].subscribed & run.mask != 0;
        has_lasted.then(|| self.bindings[usize::from(index)].subscription)?
    }

    /// The slot of a live channel's actor.
    #[inline]
    pub fn slot(&self, index: ChannelIndex) -> Slot {
        self.slots[usize::from(index)]
    }

    /// Whether it has an actor, and is not closing.
    #[inline]
    pub fn is_live(&self, index: ChannelIndex) -> bool {
        self.slot(index) != Slot::NONE
    }

    /// The slots of a run's block, and a baseline with those of the run that have it and the usual view.
    #[inline]
    pub fn in_step(&self, run: Run, now: u64) -> (&[Slot; 64], Baseline, u64) {
        let block = &self.blocks[run.word];
        let SharedTick { tick, mask } = block.milestones[Milestone::Baseline as usize];
        let (mask, slots) = (run.mask & mask & block.usual, &self.slots.as_chunks().0[run.word]);
        let is_steady = mask & block.steady != 0;
        (
            slots,
            Baseline::new(tick, is_steady, now),
            if is_steady { mask & block.steady } else { mask },
        )
    }

    /// The live channels whose actors have one of the `changes`.
    #[inline]
    pub fn live_among(&self, changes: &Changes) -> impl Iterator<Item = Run> {
        self.slots.as_chunks::<64>().0.iter().enumerate().map(|(word, slots)| {
            let mask =
                slots.iter().rfold(0, |mask, &slot| mask << 1 | u64::from(changes.contains(slot)));
            Run { word, mask }
        })
    }

    #[inline]
    pub fn usual_among(&self, run: Run) -> Run {
        Run { mask: run.mask & self.blocks[run.word].usual, ..run }
    }

    #[inline]
    pub fn is_usual(&self, index: ChannelIndex) -> bool {
        self.usual_among(Run::of(index)).mask != 0
    }

    /// Brings channels that are about to be bound again into the cache.
    #[inline]
    pub fn warm(&self, indices: &[ChannelIndex]) {
        let word = |at: usize| self.slots[at].index() as u64 ^ self.bindings[at].floor;
        cache::warm(indices.iter().map(|&index| word(index.into())));
    }

    /// Starts to fetch those of a run that are out of step.
    #[inline]
    pub fn prefetch_strays(&self, run: Run) {
        let block = &self.blocks[run.word];
        let mask = run.mask & !(block.milestones[Milestone::Baseline as usize].mask & block.usual);
        Run { mask, ..run }
            .iter()
            .for_each(|index| cache::prefetch_at(&self.bindings, index.into()));
    }

    /// Those that are not pooled.
    pub fn indices(&self) -> impl Iterator<Item = ChannelIndex> {
        let indices = (0..self.len() as u32).filter_map(ChannelIndex::new);
        indices.filter(|&index| self.is_bound(index))
    }

    #[inline]
    pub fn visibility(&self, index: ChannelIndex) -> Visibility {
        self.bindings[usize::from(index)].visibility
    }

    pub fn floor(&self, index: ChannelIndex) -> u64 {
        self.bindings[usize::from(index)].floor
    }

    #[inline]
    pub fn baseline(&self, index: ChannelIndex, now: u64) -> Baseline {
        let run = Run::of(index);
        Baseline::new(self.acknowledged(index), self.blocks[run.word].steady & run.mask != 0, now)
    }

    /// The baseline's tick.
    #[inline]
    pub fn acknowledged(&self, index: ChannelIndex) -> u64 {
        self.milestone(Milestone::Baseline, index)
    }

    pub fn last_sent(&self, index: ChannelIndex) -> u64 {
        self.milestone(Milestone::LastSent, index)
    }

    /// Whether the index has served an actor before.
    pub fn was_used(&self, index: ChannelIndex) -> bool {
        self.bindings.get(usize::from(index)).is_some_and(|binding| binding.floor != 0)
    }

    /// Gives a channel to an actor whose spawn is from `tick`.
    #[inline]
    pub fn bind(&mut self, index: ChannelIndex, actor: ActorId, key: SubscriptionKey, tick: u64) {
        let (at, Run { word, mask }) = (usize::from(index), Run::of(index));
        if at >= self.bindings.len() {
            self.slots.resize((word + 1) * 64, Slot::NONE);
            self.bindings.resize(at + 1, Binding::default());
            self.blocks.resize(word + 1, Block::default());
        }
        self.slots[at] = Slot::of(actor);
        let (actor, subscription, visibility) = (Some(actor), Some(key), Visibility::default());
        self.bindings[at] =
            Binding { actor, subscription, visibility, milestones: [tick; 2], floor: tick };
        let block = &mut self.blocks[word];
        block.milestones.iter_mut().for_each(|shared| shared.mask &= !mask);
        block.steady &= !mask;
        block.restarted &= !mask;
        block.live |= mask;
        block.bound |= mask;
        block.subscribed |= mask;
        block.updated_early &= !mask;
        block.exporting &= !mask;
    }

    #[inline]
    pub fn set_visibility(
        &mut self,
        index: ChannelIndex,
        visibility: Visibility,
        layout: &ClassLayout,
    ) {
        self.bindings[usize::from(index)].visibility = visibility;
        let (run, is_usual) =
            (Run::of(index), visibility.properties & layout.fixed == layout.usual);
        let usual = &mut self.blocks[run.word].usual;
        *usual = if is_usual { *usual | run.mask } else { *usual & !run.mask };
    }

    /// Changes and losses no longer matter to a closing channel.
    #[inline]
    pub fn on_closing(&mut self, index: ChannelIndex) {
        let run = Run::of(index);
        self.slots[usize::from(index)] = Slot::NONE;
        self.blocks[run.word].live &= !run.mask;
    }

    #[inline]
    pub fn on_unsubscribed(&mut self, index: ChannelIndex) {
        let run = Run::of(index);
        self.blocks[run.word].subscribed &= !run.mask;
    }

    /// Frees a closed channel, and returns its subscription if that has lasted.
    #[inline]
    pub fn release(&mut self, index: ChannelIndex) -> Option<SubscriptionKey> {
        let (run, subscription) = (Run::of(index), self.subscription(index));
        self.blocks[run.word].bound &= !run.mask;
        self.on_unsubscribed(index);
        subscription
    }

    /// Has a channel send everything, with the role, until a packet from `tick` on is acknowledged.
    pub fn start_over(&mut self, index: ChannelIndex, tick: u64) {
        let (binding, run) = (&mut self.bindings[usize::from(index)], Run::of(index));
        (binding.floor, binding.milestones[Milestone::Baseline as usize]) =
            (tick, Baseline::NONE.tick);
        let block = &mut self.blocks[run.word];
        block.milestones[Milestone::Baseline as usize].mask &= !run.mask;
        block.steady &= !run.mask;
        block.restarted |= run.mask;
    }

    pub fn on_exporting(&mut self, index: ChannelIndex) {
        let run = Run::of(index);
        self.blocks[run.word].exporting |= run.mask;
    }

    #[inline]
    pub fn is_exporting(&self, index: ChannelIndex) -> bool {
        let run = Run::of(index);
        self.blocks[run.word].exporting & run.mask != 0
    }

    pub fn on_sent_early(&mut self, run: Run, tick: u64) {
        self.blocks[run.word].updated_early |= run.mask;
        self.on_sent(run, tick);
    }

    #[inline]
    pub fn was_updated_early(&self, index: ChannelIndex) -> bool {
        let run = Run::of(index);
        self.blocks[run.word].updated_early & run.mask != 0
    }

    #[inline]
    pub fn on_sent(&mut self, run: Run, tick: u64) {
        self.set_milestone(Milestone::LastSent, run, tick);
    }

    /// The client has applied what these channels sent in `tick`. None has had another actor since: its
    /// close would have been acknowledged later.
    #[inline]
    pub fn on_delivered(&mut self, mut run: Run, tick: u64) {
        let restarted = Run { mask: run.mask & self.blocks[run.word].restarted, ..run };
        run.mask ^= select(restarted, |index| tick < self.floor(index)).mask;
        let block = &mut self.blocks[run.word];
        let before = block.milestones[Milestone::Baseline as usize];
        let steady = if before.tick + 1 == tick { before.mask } else { 0 };
        block.steady = block.steady & !run.mask | steady & run.mask;
        block.restarted &= !run.mask;
        self.set_milestone(Milestone::Baseline, run, tick);
    }

    /// Those of these channels whose changes were lost with what they sent in `tick`. Had a later
    /// packet carried a channel, it would have carried the same changes too.
    pub fn to_resend(&self, run: Run, tick: u64) -> Run {
        let live = Run { mask: run.mask & self.blocks[run.word].live, ..run };
        select(live, |index| self.last_sent(index) == tick)
    }

    #[inline]
    fn milestone(&self, milestone: Milestone, index: ChannelIndex) -> u64 {
        let run = Run::of(index);
        match self.blocks[run.word].milestones[milestone as usize] {
            SharedTick { tick, mask } if mask & run.mask != 0 => tick,
            _ => self.bindings[usize::from(index)].milestones[milestone as usize],
        }
    }

    #[inline]
    fn set_milestone(&mut self, milestone: Milestone, run: Run, tick: u64) {
        let Block { milestones, live, .. } = &mut self.blocks[run.word];
        let shared = &mut milestones[milestone as usize];
        if shared.tick != tick {
            for left_behind in (Run { mask: shared.mask & !run.mask & *live, ..run }).iter() {
                self.bindings[usize::from(left_behind)].milestones[milestone as usize] =
                    shared.tick;
            }
            *shared = SharedTick { tick, mask: 0 };
        }
        shared.mask |= run.mask;
    }
}

fn select(run: Run, is_wanted: impl Fn(ChannelIndex) -> bool) -> Run {
    let wanted = run.iter().filter(|&index| is_wanted(index));
    Run { mask: wanted.fold(0, |mask, index| mask | Run::of(index).mask), ..run }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn shared_ticks_read_as_if_each_channel_had_its_own(
            steps in proptest::collection::vec((0..4, 0..2usize, any::<u64>(), 0..4u64, any::<bool>()), 0..60),
        ) {
            let (mut bindings, mut tick) = (Bindings::default(), 5);
            let (actor, key) = (ActorId::from_guid(2).unwrap(), SubscriptionKey::new(0));
            let indices = || (0..128).filter_map(ChannelIndex::new);
            indices().for_each(|index| bindings.bind(index, actor, key, 1));
            // The ticks that are acknowledged, the last sent, and the floor.
            let mut model = vec![(vec![1], 1, 0); 128];
            let mut delivered = 1;
            for (operation, word, mask, age, is_new_tick) in steps {
                tick += u64::from(is_new_tick);
                delivered = (tick - age).max(delivered);
                let run = Run { word, mask };
                let one = run.index_at(mask as usize % 64);
                match operation {
                    0 => bindings.bind(one, actor, key, tick),
                    1 => bindings.start_over(one, tick),
                    2 => bindings.on_sent(run, tick),
                    _ => bindings.on_delivered(run, delivered),
                }
                for (index, (acknowledged, last_sent, floor)) in indices().zip(&mut model) {
                    let is_in_run = run.iter().any(|other| other == index);
                    match operation {
                        0 if index == one => (*acknowledged, *last_sent, *floor) = (vec![tick], tick, 0),
                        1 if index == one => (*acknowledged, *floor) = (vec![Baseline::NONE.tick], tick),
                        2 if is_in_run => *last_sent = tick,
                        3 if is_in_run && delivered >= *floor => acknowledged.push(delivered),
                        _ => {}
                    }
                    let baseline = bindings.baseline(index, tick + 1);
                    prop_assert_eq!((Some(&baseline.tick), bindings.last_sent(index)), (acknowledged.last(), *last_sent));
                    prop_assert!(baseline.steady_age == 0 || acknowledged.contains(&(baseline.tick - 1)));
                }
            }
        }
    }
}

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::wire::{BitWriter, low_mask};

/// A server's property, whose value in tick `i` is `values[i]`.
struct Mover {
    motion: Motion,
    trail: Trail,
    count: u64,
    changed_at: u64,
    values: Vec<Vec<u64>>,
}

impl Mover {
    fn new(count: usize, bits: u32, origin: Option<u64>) -> Self {
        let motion =
            Motion { lanes: MotionLanes { count, bits, max: low_mask(bits), origin }, rank: 1 };
        let values = vec![vec![origin.unwrap_or(0); count]];
        Self { motion, trail: Trail::EMPTY, count: 0, changed_at: 0, values }
    }

    fn now(&self) -> u64 {
        self.values.len() as u64 - 1
    }

    fn step(&mut self, step: [i64; 4]) {
        let mut value = self.values.last().unwrap().clone();
        let moved =
            |(lane, step): (&u64, i64)| lane.wrapping_add_signed(step) & self.motion.lanes.max;
        self.values.push(value.iter().zip(step).map(moved).collect());
        if let Some(stride) = self.motion.step(&mut value, self.values.last().unwrap()) {
            let ticks = self.now() - self.changed_at;
            self.trail.remember(&mut self.count, stride, ticks);
            self.changed_at = self.now();
        }
    }

    fn encode(&self, age: u64, is_steady: bool) -> BitWriter {
        let (mut drafts, walk) =
            ([Draft::default()], Walk::new(&self.trail, self.count, self.changed_at));
        drafts[0].baseline = Baseline::new(self.now() - age, is_steady, self.now());
        self.motion.write_change(self.values.last().unwrap(), walk, &mut drafts);
        drafts[0].writer().reader().slice(1, usize::MAX).into()
    }

    /// What a client makes of `bits` if its last two entries are from these ticks.
    fn decode(&self, bits: &BitWriter, earlier: usize, later: usize) -> Vec<u64> {
        let (mut value, mut bits) = (self.values[later].clone(), bits.reader());
        let mut stride =
            self.motion.stride_between(&self.values[earlier], &value, (later - earlier) as u64);
        let held = Held {
            value: &mut value,
            previous: None,
            stride: &mut stride,
            ticks: self.now() - later as u64,
        };
        self.motion.read_change(held, &mut bits).unwrap();
        assert!(bits.is_empty());
        value
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, max_global_rejects: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_change_decodes_whichever_updates_since_the_baseline_have_arrived(
        (count, bits, is_unbounded) in (1..=4usize, 1..=32u32, any::<bool>()),
        (speed, speed_bits, jolt_bits) in (any::<[i64; 4]>(), 0..20u32, 0..20u32),
        jolts in vec((any::<[i64; 4]>(), 0..20), 2..40),
        (age, is_steady) in (prop_oneof![1..6u64, 1..40u64], any::<bool>()),
    ) {
        let mut mover = if is_unbounded { Mover::new(count, 41, Some(1 << 40)) } else { Mover::new(count, bits, None) };
        let scaled = |number: i64, bits: u32| if bits == 0 { 0 } else { number >> (64 - bits) };
        for (jolt, luck) in jolts {
            let step = |lane: usize| scaled(speed[lane], speed_bits) + scaled(jolt[lane], jolt_bits >> lane);
            mover.step(if luck == 0 { [0; 4] } else { std::array::from_fn(step) });
        }
        let age = age.min(mover.now() - 1);
        prop_assume!(mover.changed_at > mover.now() - age);
        let (bits, now, baseline) = (mover.encode(age, is_steady), mover.now() as usize, (mover.now() - age) as usize);
        prop_assert!(bits.len() < 8 + count * mover.motion.lanes.bits as usize);
        for later in baseline..now {
            for earlier in if is_steady { baseline - 1 } else { 0 }..later {
                prop_assert_eq!(&mover.decode(&bits, earlier, later), &mover.values[now]);
            }
        }
    }

    #[test]
    fn an_unbounded_value_is_whole_in_the_bits_that_its_size_needs(
        (steps, size, count) in (any::<[i64; 4]>(), 1..=41u32, 1..=4usize),
        held in any::<[u64; 4]>(),
    ) {
        let mut mover = Mover::new(count, 41, Some(1 << 40));
        mover.step(steps.map(|steps| steps >> (64 - size)));
        let (mut out, mut value) = (BitWriter::new(), held.map(|lane| lane & low_mask(41)));
        mover.motion.write_whole(&mover.values[1], &mut Packer::new(&mut out));
        let mut reader = out.reader();
        mover.motion.read_whole(Held { value: &mut value, previous: None, stride: &mut 7, ticks: 1 }, &mut reader)?;
        prop_assert_eq!((&value[..count], reader.len()), (&mover.values[1][..], 0));
        prop_assert!(out.len() <= 6 + count * size as usize);
    }
}

#[test]
fn a_straight_mover_costs_its_form_alone_whatever_the_lag() {
    let mut mover = Mover::new(3, 21, None);
    (0..10).for_each(|_| mover.step([1000, -700, 90, 0]));
    assert_eq!([1, 8].map(|age| mover.encode(age, true).len()), [7, 7]);
    assert_eq!(mover.encode(1, false).len(), 7 + 3 * 11);
}

#[test]
fn a_lane_that_stands_still_takes_no_bits() {
    let mut mover = Mover::new(3, 21, None);
    mover.step([100, -100, 0, 0]);
    assert_eq!(mover.encode(1, false).len(), 10 + 2 * 8);
}

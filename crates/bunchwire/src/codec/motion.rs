//! Moving values, sent as only as many low bits as reach the new value from any that the client may
//! hold (W-LSB, RFC 3095): `width · that many bits of each lane`.
//!
//! An unbounded value that is sent whole goes the same way, from zero. A width of 0 introduces that
//! form in an update, where it is the shorter one.

use crate::limits;
use crate::schema::MotionLanes;
use crate::wire::{BitReader, Malformed, Packer, Result, Window, width_of};

/// Low bits of a [`MotionStep`] that hold its distance. The rest last for decades of ticks.
const DISTANCE_BITS: u32 = 24;
const TOO_FAR: u64 = (1 << DISTANCE_BITS) - 1;

/// One change of a property: the tick of the change before it, and how far its furthest lane went.
#[derive(Clone, Copy, Default)]
pub(crate) struct MotionStep(u64);

/// One moving property of a class.
///
/// An actor's history is a ring for each such property. The rings are interleaved, so that properties
/// which change together share a cache line.
#[derive(Clone, Copy)]
pub(crate) struct Motion {
    pub lanes: MotionLanes,
    /// Which of the class's `rings` is its own.
    pub ring: usize,
    rings: usize,
    /// The length of the field that says a width.
    width_bits: u32,
}

/// Runs `$body` with `$N` as the count of lanes, so that its loops unroll.
macro_rules! with_lanes {
    ($motion:expr, $N:ident => $body:expr) => {
        match $motion.lanes.count {
            1 => {
                const $N: usize = 1;
                $body
            }
            2 => {
                const $N: usize = 2;
                $body
            }
            3 => {
                const $N: usize = 3;
                $body
            }
            _ => {
                const $N: usize = 4;
                $body
            }
        }
    };
}

/// What the next step of the first of `rings` overwrites, for warming the cache.
#[inline]
pub(crate) fn next_place(history: &[MotionStep], count: u64, rings: usize) -> u64 {
    history[count as usize % limits::MOTION_HISTORY * rings].0
}

/// The low bits of each lane that reach `value` from `origin`.
fn width_from(origin: u64, value: &[u64]) -> u32 {
    let magnitude = |&lane: &u64| if lane < origin { origin - lane - 1 } else { lane - origin };
    width_of(value.iter().map(magnitude).fold(0, u64::max)) + 1
}

impl Motion {
    pub fn new(lanes: MotionLanes, ring: usize, rings: usize) -> Self {
        Self { lanes, ring, rings, width_bits: width_of(lanes.bits.into()) }
    }

    pub fn new_history(&self) -> Box<[MotionStep]> {
        vec![MotionStep::default(); limits::MOTION_HISTORY * self.rings].into()
    }

    #[inline]
    fn place(&self, number: u64) -> usize {
        number as usize % limits::MOTION_HISTORY * self.rings + self.ring
    }

    /// Moves `place` to `value`, and says how far its furthest lane went. Differences wrap, as angles do.
    #[inline(always)]
    pub fn step(&self, place: &mut [u64], value: &[u64]) -> u64 {
        let spare = 64 - self.lanes.bits.max(1);
        with_lanes!(self, N => {
            let lanes = place[..N].iter_mut().zip(&value[..N]);
            lanes.fold(0, |furthest, (old, &new)| {
                let difference = new.wrapping_sub(std::mem::replace(old, new));
                ((difference << spare) as i64 >> spare).unsigned_abs().max(furthest)
            })
        })
    }

    /// Adds a step from a value that dates from tick `since`. `count` is how many the ring has ever been given.
    #[inline(always)]
    pub fn remember(&self, history: &mut [MotionStep], count: &mut u64, since: u64, distance: u64) {
        history[self.place(*count)] = MotionStep(since << DISTANCE_BITS | distance.min(TOO_FAR));
        *count += 1;
    }

    /// The low bits that reach the newest value from every one since `baseline`, after which it changed.
    /// The steps' sum bounds how far that is, and is exact for a value that keeps its direction.
    #[inline(always)]
    pub fn width_since(&self, history: &[MotionStep], count: u64, baseline: u64) -> u32 {
        let mut travelled = 0;
        for number in (count.saturating_sub(limits::MOTION_HISTORY as u64)..count).rev() {
            let MotionStep(step) = history[self.place(number)];
            if step & TOO_FAR == TOO_FAR {
                break;
            }
            travelled += step & TOO_FAR;
            if step >> DISTANCE_BITS <= baseline {
                return (width_of(travelled) + 1).min(self.lanes.bits);
            }
        }
        self.lanes.bits
    }

    /// Writes `value` whole, or with a `width`, only its low bits.
    #[inline(always)]
    pub fn write(&self, value: &[u64], width: Option<u32>, out: &mut Packer<'_>) {
        let width = match (width, self.lanes.origin) {
            (Some(width), origin) if width < self.lanes.bits || origin.is_none() => {
                out.push(width.into(), self.width_bits);
                width
            }
            (_, None) => self.lanes.bits,
            (width, Some(origin)) => self.write_width_from(origin, value, width.is_some(), out),
        };
        value.iter().for_each(|lane| out.push(lane & ((1 << width) - 1), width));
    }

    fn write_width_from(
        &self,
        origin: u64,
        value: &[u64],
        is_update: bool,
        out: &mut Packer<'_>,
    ) -> u32 {
        let mut width = width_from(origin, value);
        if is_update && (self.lanes.bits - width) * value.len() as u32 > self.width_bits {
            out.push(0, self.width_bits);
        } else if is_update {
            width = self.lanes.bits;
        }
        out.push(width.into(), self.width_bits);
        width
    }

    /// Reads a value into `held`, which it first saves in `old`, and says whether they differ.
    #[inline(always)]
    pub fn replace(
        &self,
        is_whole: bool,
        held: &mut [u64],
        old: Option<&mut [u64]>,
        bits: &mut BitReader<'_>,
    ) -> Result<bool> {
        with_lanes!(self, N => {
            let (value, held) = (self.read_lanes::<N>(is_whole, held, bits)?, &mut held[..N]);
            let is_new = held.iter().zip(value).fold(0, |all, (old, new)| all | (old ^ new)) != 0;
            if let Some(old) = old {
                old[..N].copy_from_slice(held);
            }
            held.copy_from_slice(&value);
            Ok(is_new)
        })
    }

    #[inline(always)]
    fn read_lanes<const N: usize>(
        &self,
        is_whole: bool,
        held: &[u64],
        bits: &mut BitReader<'_>,
    ) -> Result<[u64; N]> {
        let mut read_width = || bits.window(|at| at.take(self.width_bits) as u32);
        let mut near: [u64; N] = std::array::from_fn(|lane| held[lane]);
        let width = match (if is_whole { 0 } else { read_width()? }, self.lanes.origin) {
            (0, Some(origin)) => {
                near = [origin; N];
                read_width()?
            }
            (_, None) if is_whole => self.lanes.bits,
            (width, _) => width,
        };
        if width > self.lanes.bits || (width == 0 && self.lanes.bits > 0) {
            return Err(Malformed("a value has an impossible number of low bits"));
        }
        let mut lanes = [0; N];
        if N as u32 * width <= Window::BITS {
            bits.window(|at| lanes.iter_mut().for_each(|lane| *lane = at.take(width)))?;
        } else {
            lanes.iter_mut().try_for_each(|lane| bits.read(width).map(|low| *lane = low))?;
        }
        let (spare, mask) = (64 - width.max(1), (1 << self.lanes.bits) - 1);
        for (lane, near) in lanes.iter_mut().zip(near) {
            let difference = (lane.wrapping_sub(near) << spare) as i64 >> spare;
            *lane = near.wrapping_add_signed(difference) & mask;
        }
        match lanes.iter().all(|&lane| lane <= self.lanes.max) {
            true => Ok(lanes),
            false => Err(Malformed("a value is out of its range")),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::wire::{BitWriter, low_mask};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn low_bits_decode_from_every_value_since_the_baseline(
            (count, bits, stride) in (1..=4usize, 0..=32u32, 0..32u32),
            steps in vec(any::<[i32; 4]>(), 1..50),
            age in 1..50usize,
        ) {
            let motion = Motion::new(MotionLanes { count, bits, max: low_mask(bits), origin: None }, 1, 2);
            let (mut history, mut remembered, mut values) = (motion.new_history(), 0, vec![vec![0; count]]);
            for (tick, step) in (1..).zip(&steps) {
                let old: &Vec<u64> = values.last().unwrap();
                let moved = |(lane, step): (&u64, &i32)| lane.wrapping_add_signed((step >> stride).into()) & low_mask(bits);
                let new: Vec<_> = old.iter().zip(step).map(moved).collect();
                motion.remember(&mut history, &mut remembered, tick - 1, motion.step(&mut old.clone(), &new));
                values.push(new);
            }
            let (newest, baseline, mut out) = (values.last().unwrap(), steps.len().saturating_sub(age), BitWriter::new());
            let width = motion.width_since(&history, remembered, baseline as u64);
            motion.write(newest, Some(width), &mut Packer::new(&mut out));
            for held in &values[baseline..] {
                let (mut reader, mut value) = (out.reader(), held.clone());
                motion.replace(false, &mut value, None, &mut reader)?;
                prop_assert_eq!(&value[..count], &newest[..]);
                prop_assert!(reader.is_empty());
            }
            if age == 1 && stride > 8 {
                prop_assert!(width <= 33 - stride, "one small step takes few bits");
            }
        }

        #[test]
        fn an_unbounded_value_decodes_from_anything_in_the_bits_that_its_size_needs(
            (steps, size) in (vec(any::<i64>(), 1..=4), 1..=41u32),
            held in any::<[u64; 4]>(),
            is_whole in any::<bool>(),
        ) {
            let (count, origin) = (steps.len(), 1u64 << 40);
            let motion = Motion::new(MotionLanes { count, bits: 41, max: low_mask(41), origin: Some(origin) }, 0, 1);
            let sent: Vec<_> = steps.iter().map(|steps| origin.wrapping_add_signed(steps >> (64 - size))).collect();
            let (mut out, mut value) = (BitWriter::new(), held.map(|lane| lane & low_mask(41)));
            motion.write(&sent, (!is_whole).then_some(41), &mut Packer::new(&mut out));
            let mut reader = out.reader();
            motion.replace(is_whole, &mut value, None, &mut reader)?;
            prop_assert_eq!((&value[..count], reader.len()), (&sent[..], 0));
            prop_assert!(out.len() <= (12 + count * size as usize).min(6 + count * 41));
        }
    }
}

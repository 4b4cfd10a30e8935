//! Moving values, sent as only as many low bits as reach the new value from any that the client may
//! hold (W-LSB, RFC 3095): `width · that many bits of each lane`.

use crate::limits;
use crate::schema::MotionLanes;
use crate::wire::{BitReader, BitWriter, Malformed, Result, low_mask, width_of};

/// A vector's components, or one float or angle. Unused lanes are zero, so that all four can be worked at once.
type Lanes = [u32; 4];

/// A value that a property had until some frame.
#[derive(Clone, Copy, Default)]
pub(super) struct Past {
    replaced_at: u64,
    lanes: Lanes,
}

/// One moving property of a class.
///
/// An actor's history is a ring for each such property. The rings are interleaved, so that properties
/// which change together share a cache line.
#[derive(Clone, Copy)]
pub(super) struct Motion {
    pub lanes: MotionLanes,
    /// Which of the class's `rings` is its own.
    pub ring: usize,
    pub rings: usize,
}

#[inline]
fn lanes_of(words: &[u64]) -> Lanes {
    let lane = |at: usize| words.get(at).map_or(0, |&word| word as u32);
    [lane(0), lane(1), lane(2), lane(3)]
}

/// A word of what the next change of each property overwrites, for warming the cache.
#[inline]
pub(super) fn next_replaced_at(history: &[Past], remembered: &[u64]) -> u64 {
    let place = |(ring, &count): (usize, &u64)| {
        count as usize % limits::MOTION_HISTORY * remembered.len() + ring
    };
    remembered.iter().enumerate().fold(0, |all, ring| all ^ history[place(ring)].replaced_at)
}

impl Motion {
    pub fn new_history(&self) -> Box<[Past]> {
        vec![Past::default(); limits::MOTION_HISTORY * self.rings].into()
    }

    #[inline]
    fn place(&self, number: u64) -> usize {
        number as usize % limits::MOTION_HISTORY * self.rings + self.ring
    }

    /// Adds the value that `frame` replaced. `count` is how many the ring has ever been given.
    #[inline]
    pub fn remember(&self, history: &mut [Past], count: &mut u64, frame: u64, replaced: &[u64]) {
        history[self.place(*count)] = Past { replaced_at: frame, lanes: lanes_of(replaced) };
        *count += 1;
    }

    /// The low bits that reach `value` from every value that was replaced after `baseline`.
    #[inline]
    pub fn width_since(&self, history: &[Past], count: u64, value: &[u64], baseline: u64) -> u32 {
        let (value, spare, mut spread) = (lanes_of(value), 32 - self.lanes.bits.max(1), [0; 4]);
        for number in (0..count).rev() {
            if count - number > limits::MOTION_HISTORY as u64 {
                return self.lanes.bits;
            }
            let past = &history[self.place(number)];
            if past.replaced_at <= baseline {
                break;
            }
            for ((spread, new), old) in spread.iter_mut().zip(value).zip(past.lanes) {
                // Differences wrap, as angles do.
                let difference = (new.wrapping_sub(old) << spare) as i32 >> spare;
                *spread |= difference ^ (difference >> 31);
            }
        }
        (width_of((spread[0] | spread[1] | spread[2] | spread[3]) as u64) + 1).min(self.lanes.bits)
    }

    #[inline]
    fn width_field_bits(&self) -> u32 {
        width_of(self.lanes.bits.into())
    }

    /// Writes `value` whole, or with a `width`, only its low bits.
    #[inline]
    pub fn write(&self, value: &[u64], width: Option<u32>, out: &mut BitWriter) {
        let (mut field, mut len) =
            width.map_or((0, 0), |width| (width.into(), self.width_field_bits()));
        let width = width.unwrap_or(self.lanes.bits);
        for &lane in value {
            if len + width >= 64 {
                out.write(field, len);
                (field, len) = (0, 0);
            }
            field |= (lane & low_mask(width)) << len;
            len += width;
        }
        out.write(field, len);
    }

    /// Reads a value for a client that holds `held`, into as many words of `value`.
    #[inline]
    pub fn read(
        &self,
        is_whole: bool,
        held: &[u64],
        bits: &mut BitReader<'_>,
        value: &mut [u64; 4],
    ) -> Result<()> {
        let width =
            if is_whole { self.lanes.bits } else { bits.read(self.width_field_bits())? as u32 };
        if width > self.lanes.bits || (width == 0 && self.lanes.bits > 0) {
            return Err(Malformed("a value has an impossible number of low bits"));
        }
        let (spare, mask) = (64 - width.max(1), low_mask(self.lanes.bits));
        for (lane, &near) in value.iter_mut().zip(held) {
            let difference = (bits.read(width)?.wrapping_sub(near) << spare) as i64 >> spare;
            *lane = near.wrapping_add_signed(difference) & mask;
            if *lane > self.lanes.max {
                return Err(Malformed("a value is out of its range"));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn low_bits_decode_from_every_value_since_the_baseline(
            (count, bits, stride) in (1..=4usize, 0..=32u32, 0..32u32),
            steps in vec(any::<[i32; 4]>(), 1..50),
            age in 0..50usize,
        ) {
            let motion = Motion { lanes: MotionLanes { count, bits, max: low_mask(bits) }, ring: 1, rings: 2 };
            let (mut history, mut remembered, mut values) = (motion.new_history(), 0, vec![vec![0; count]]);
            for (frame, step) in (1..).zip(&steps) {
                let old: &Vec<u64> = values.last().unwrap();
                motion.remember(&mut history, &mut remembered, frame, old);
                let moved = |(lane, step): (&u64, &i32)| lane.wrapping_add_signed((step >> stride).into()) & low_mask(bits);
                values.push(old.iter().zip(step).map(moved).collect());
            }
            let (newest, baseline, mut out) = (values.last().unwrap(), steps.len().saturating_sub(age), BitWriter::new());
            let width = motion.width_since(&history, remembered, newest, baseline as u64);
            motion.write(newest, Some(width), &mut out);
            for held in &values[baseline..] {
                let (mut reader, mut value) = (out.reader(), [0; 4]);
                motion.read(false, held, &mut reader, &mut value)?;
                prop_assert_eq!(&value[..count], &newest[..]);
                prop_assert!(reader.is_empty());
            }
            if age == 1 {
                prop_assert!(width <= 32 - stride, "one small step takes few bits");
            }
        }
    }
}

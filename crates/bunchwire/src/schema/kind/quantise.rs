//! Floats and angles to words and back. This runs for every moving actor on every tick.

use std::f64::consts::TAU;
use std::ops::RangeInclusive;

use serde::{Serialize, Serializer};

use super::Kind;
use crate::schema::clamps;
use crate::wire::low_mask;

/// The bits that an angle may have.
pub const ANGLE_BITS: RangeInclusive<u32> = 1..=32;

/// The bits of an angle that asks for no other number.
pub const USUAL_ANGLE_BITS: u32 = 16;

/// How many steps from zero a range may reach, leaving an `f64` digits to spare.
const FURTHEST_STEP: f64 = (1u64 << 40) as f64;

/// The values of a quantised float: the multiples of a step that lie within a range.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Steps {
    step: f64,
    per_unit: f64,
    /// The ends of the range, as whole numbers of steps.
    first: f64,
    last: f64,
    is_bounded: bool,
}

impl Steps {
    /// The multiples of `step` within `range`. Building the schema checks that there are some.
    pub fn new(step: f64, range: RangeInclusive<f64>) -> Self {
        let step = as_written(step);
        // 0.3 / 0.1 falls just short of 3, and must not lose the range its last step.
        let in_steps = |end: f64| to_digits(as_written(end) / step, 14);
        let (first, last) = (in_steps(*range.start()).ceil(), in_steps(*range.end()).floor());
        Self { step, per_unit: step.recip(), first, last, is_bounded: true }
    }

    /// The multiples of `step` as far as any range can reach: 2⁴⁰ steps from zero. A property of up
    /// to four of these takes only the bits that its value needs.
    pub fn unbounded(step: f64) -> Self {
        let (first, last) = (-FURTHEST_STEP, FURTHEST_STEP - 1.0);
        Self { first, last, is_bounded: false, ..Self::new(step, 0.0..=0.0) }
    }

    /// Whether it was given a range.
    pub fn is_bounded(&self) -> bool {
        self.is_bounded
    }

    /// The distance between neighbouring values.
    pub fn step(&self) -> f64 {
        self.step
    }

    /// The least and the greatest value.
    pub fn range(&self) -> RangeInclusive<f64> {
        self.decimal(0)..=self.decimal(self.greatest_word())
    }

    /// The ends of a range from which [`Steps::new`] makes exactly these steps.
    pub(in crate::schema) fn ends(&self) -> [f64; 2] {
        let (min, max) = self.range().into_inner();
        // Far from zero, rounding could lose an end its step, unless the range reaches beyond it.
        let slack = if Self::new(self.step, min..=max) == *self { 0.0 } else { self.step / 3.0 };
        [min - slack, max + slack]
    }

    /// Why these steps cannot be used, if so.
    pub(in crate::schema) fn fault(&self) -> Option<&'static str> {
        if !(self.step > 0.0 && self.step.is_normal()) {
            Some("the step must be a positive number")
        } else if !(self.first.abs() <= FURTHEST_STEP && self.last.abs() <= FURTHEST_STEP) {
            Some("the range must lie within 2^40 steps of zero: narrow it or use a larger step")
        } else if self.first > self.last {
            Some("the range holds no multiple of the step: widen it or use a smaller step")
        } else {
            None
        }
    }

    #[inline]
    pub(super) fn greatest_word(&self) -> u64 {
        nearest(self.last - self.first)
    }

    #[inline]
    pub(in crate::schema) fn word(&self, value: f64) -> u64 {
        let steps = value * self.per_unit;
        let is_within = steps >= self.first && steps <= self.last;
        nearest(if is_within { steps } else { self.clamp(steps) } - self.first)
    }

    #[cold]
    #[inline(never)]
    fn clamp(&self, steps: f64) -> f64 {
        // A range may reach beyond its outermost multiple, by less than a step.
        if !(steps > self.first - 1.0 && steps < self.last + 1.0) {
            clamps::note();
        }
        if steps.is_nan() { 0.0 } else { steps }.max(self.first).min(self.last)
    }

    #[inline]
    fn steps_from_zero(&self, word: u64) -> f64 {
        word as i64 as f64 + self.first
    }

    /// The value as a person would write it: 12.34, never 12.340000000000002.
    pub(super) fn decimal(&self, word: u64) -> f64 {
        to_digits(self.steps_from_zero(word) * self.step, 15)
    }
}

/// Integers only: the schema's hash is taken from this, and how floats print is not fixed.
impl Serialize for Steps {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.is_bounded {
            true => {
                (self.step.to_bits(), self.first as i64, self.last as i64).serialize(serializer)
            }
            false => self.step.to_bits().serialize(serializer),
        }
    }
}

/// Rounds to so many significant decimal digits.
pub(super) fn to_digits(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

/// Undoes the widening of an `f32` constant, which turns 0.01 into 0.009999999776.
fn as_written(value: f64) -> f64 {
    let short = to_digits(value, 6);
    if f64::from(short as f32) == value { short } else { value }
}

/// The nearest integer, in two's complement, to a value within ±2⁵¹. The addition pushes the
/// fraction out of the mantissa; `f64::round` would be a library call on baseline x86-64.
#[inline]
pub(super) fn nearest(value: f64) -> u64 {
    const SHIFT: f64 = (3u64 << 51) as f64;
    (value + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits())
}

#[inline]
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

#[inline]
fn angle_word(radians: f64, bits: u32) -> u64 {
    let steps = radians * (power_of_two(bits as i32) * TAU.recip());
    if !steps.is_finite() {
        clamps::note();
        return 0;
    }
    nearest(steps) & low_mask(bits)
}

#[inline]
fn angle_value(word: u64, bits: u32) -> f64 {
    word as i64 as f64 * (power_of_two(-(bits as i32)) * TAU)
}

/// The bits of `value`, with one NaN and, since -0.0 + 0.0 is 0.0, one zero.
#[inline]
pub(super) fn f32_word(value: f32) -> u64 {
    if value.is_nan() { 0x7fc0_0000 } else { (value + 0.0).to_bits().into() }
}

/// As [`f32_word`].
#[inline]
pub(super) fn f64_word(value: f64) -> u64 {
    if value.is_nan() { 0x7ff8 << 48 } else { (value + 0.0).to_bits() }
}

impl Kind {
    /// The word nearest to `value`, for a kind of integer.
    pub(crate) fn int_word(&self, value: i128) -> u64 {
        let Self::Int { min, max } = *self else { self.mismatch("an integer") };
        if !(min..=max).contains(&value) {
            clamps::note();
        }
        (value.clamp(min, max) - min) as u64
    }

    /// The word nearest to `value`, for any kind of float. Steps and angles take NaN as zero.
    #[inline(always)]
    pub(in crate::schema) fn float_word(&self, value: f64) -> u64 {
        match self {
            Self::Stepped(steps) => steps.word(value),
            Self::Angle { bits } => angle_word(value, *bits),
            _ => self.raw_float_word(value),
        }
    }

    /// Out of line, like [`Kind::raw_float_value`]: with four arms, the matches that call these
    /// become jump tables, which cost more than the arithmetic.
    #[inline(never)]
    fn raw_float_word(&self, value: f64) -> u64 {
        match self {
            Self::F32 => f32_word(value as f32),
            Self::F64 => f64_word(value),
            _ => self.mismatch("a float"),
        }
    }

    /// The value of `word`, for any kind of float.
    #[inline(always)]
    pub(in crate::schema) fn f32_value(&self, word: u64) -> f32 {
        match self {
            Self::Stepped(steps) => (steps.steps_from_zero(word) * steps.step) as f32,
            // The last steps of a fine angle would round up to a whole turn.
            Self::Angle { bits } => (angle_value(word, *bits) as f32).min((TAU as f32).next_down()),
            _ => self.raw_float_value(word) as f32,
        }
    }

    /// The value of `word`, for any kind of float.
    #[inline]
    pub(in crate::schema) fn f64_value(&self, word: u64) -> f64 {
        match self {
            // 35 / 100 is 0.35, and 35 * 0.01 is not. Only an `f32` rounds the difference away.
            Self::Stepped(steps) => steps.steps_from_zero(word) / steps.per_unit,
            Self::Angle { bits } => angle_value(word, *bits),
            _ => self.raw_float_value(word),
        }
    }

    #[inline(never)]
    fn raw_float_value(&self, word: u64) -> f64 {
        match self {
            Self::F32 => f32::from_bits(word as u32).into(),
            Self::F64 => f64::from_bits(word),
            _ => self.mismatch("a float"),
        }
    }
}

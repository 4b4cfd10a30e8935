//! Unit quaternions, `[x, y, z, w]`, as their three smallest components.
//!
//! The largest component follows from the others, which lie within ±1/√2. Where two components
//! are about as large, rounding could swap them, and the same rotation would then have two words.
//! So a word is valid only if the component left out is the largest by half a step.

use std::f64::consts::SQRT_2;
use std::ops::RangeInclusive;

use super::quantise::nearest;
use crate::schema::clamps;
use crate::wire::low_mask;

/// The bits that each component may have. Three of them and an index fit one word.
pub const BITS: RangeInclusive<u32> = 4..=20;

/// The bits of each component of a rotation that asks for no other number.
pub const USUAL_BITS: u32 = 12;

/// No rotation.
pub const IDENTITY: [f32; 4] = [0.0, 0.0, 0.0, 1.0];

/// For each largest component, the other three.
const OTHERS: [[usize; 3]; 4] = [[1, 2, 3], [0, 2, 3], [0, 1, 3], [0, 1, 2]];

/// The steps from zero to 1/√2.
#[inline]
fn reach(bits: u32) -> i64 {
    (1 << (bits - 1)) - 1
}

/// The square of the component left out, in steps.
#[inline]
fn remainder(smallest: [i64; 3], bits: u32) -> i64 {
    2 * reach(bits).pow(2) - smallest.iter().map(|steps| steps * steps).sum::<i64>()
}

/// Which of the three, if any, comes within half a step of the component left out.
#[inline]
fn rival(smallest: [i64; 3], bits: u32) -> Option<usize> {
    let index = (0..3).max_by_key(|&index| smallest[index].abs())?;
    let steps = smallest[index].abs();
    (steps * (steps + 1) >= remainder(smallest, bits)).then_some(index)
}

#[inline]
fn unpack(word: u64, bits: u32) -> [i64; 3] {
    [0, 1, 2].map(|index| (word >> (2 + index * bits) & low_mask(bits)) as i64 - reach(bits))
}

/// The word nearest to `quaternion`, normalised. One that cannot be normalised is the identity.
#[inline]
pub fn word(quaternion: [f32; 4], bits: u32) -> u64 {
    let parts = quaternion.map(f64::from);
    let length = parts.iter().map(|part| part * part).sum::<f64>().sqrt();
    // All zeros is what `Default` gives, and stands for no rotation.
    if !length.is_finite() {
        clamps::note();
    }
    let (parts, length) =
        if length.is_normal() { (parts, length) } else { (IDENTITY.map(f64::from), 1.0) };
    let largest = (1..4)
        .fold(0, |best, next| if parts[next].abs() > parts[best].abs() { next } else { best });
    // A quaternion and its negative are one rotation, so the largest is always made positive.
    let scale = (reach(bits) as f64 * SQRT_2 / length).copysign(parts[largest]);
    let mut smallest = OTHERS[largest].map(|index| nearest(parts[index] * scale) as i64);
    while let Some(index) = rival(smallest, bits) {
        smallest[index] -= smallest[index].signum();
    }
    let packed = smallest.iter().rfold(0, |word, steps| word << bits | (steps + reach(bits)));
    (packed as u64) << 2 | largest as u64
}

/// The unit quaternion of a valid word.
#[inline]
pub fn value(word: u64, bits: u32) -> [f32; 4] {
    let (largest, smallest) = (word as usize & 3, unpack(word, bits));
    let step = (reach(bits) as f64 * SQRT_2).recip();
    let mut parts = [((remainder(smallest, bits) as f64).sqrt() * step) as f32; 4];
    for (index, steps) in OTHERS[largest].into_iter().zip(smallest) {
        parts[index] = (steps as f64 * step) as f32;
    }
    parts
}

/// Whether [`word`] could have made `word`.
#[inline]
pub fn is_valid(word: u64, bits: u32) -> bool {
    rival(unpack(word, bits), bits).is_none()
}

//! Values between two states.

use std::f32::consts::{PI, TAU};

/// A value that can be drawn between two of its states.
pub trait Blend: Clone {
    /// The value `share` of the way from this state to `to`, where `share` is from 0 to 1. What
    /// cannot blend, such as health, must be taken from `to`.
    fn blend(&self, to: &Self, share: f32) -> Self;

    /// Whether the way from this state to `to` is a teleport, which is never blended. Compare a
    /// counter that each teleport raises, since the update with a passing flag may be lost.
    fn jumps_to(&self, _to: &Self) -> bool {
        false
    }
}

impl Blend for f32 {
    fn blend(&self, to: &Self, share: f32) -> Self {
        self + (to - self) * share
    }
}

impl Blend for f64 {
    fn blend(&self, to: &Self, share: f32) -> Self {
        self + (to - self) * Self::from(share)
    }
}

impl<T: Blend, const N: usize> Blend for [T; N] {
    fn blend(&self, to: &Self, share: f32) -> Self {
        std::array::from_fn(|index| self[index].blend(&to[index], share))
    }
}

/// Blends radians the short way round. The result is from 0 to 2π, as a replicated angle is.
pub fn blend_angle(from: f32, to: f32, share: f32) -> f32 {
    let turn = (to - from + PI).rem_euclid(TAU) - PI;
    (from + turn * share).rem_euclid(TAU)
}

/// The state at `tick`, given the states at two ticks around it. Clients draw by this and the
/// server rewinds by it, so the two agree.
pub(super) fn between<T: Blend>(earlier: (f64, &T), later: (f64, &T), tick: f64) -> T {
    if tick <= earlier.0 || earlier.1.jumps_to(later.1) {
        return earlier.1.clone();
    }
    earlier.1.blend(later.1, ((tick - earlier.0) / (later.0 - earlier.0)) as f32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_angle_blends_the_short_way_across_zero_in_both_directions() {
        assert!((blend_angle(TAU - 0.1, 0.3, 0.5) - 0.1).abs() < 1e-5);
        assert!((blend_angle(0.1, TAU - 0.3, 0.5) - (TAU - 0.1)).abs() < 1e-5);
    }
}

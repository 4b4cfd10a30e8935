//! Values between two states.

use std::f32::consts::{PI, TAU};

use glam::{Quat, Vec4};

use crate::Transform;

/// A value that can be drawn between two of its states. It can be [derived](derive@super::Blend).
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

/// Blends unit quaternions, as x, y, z and w, along the shortest arc. All zeros stands for no rotation.
pub fn blend_rotation(from: [f32; 4], to: [f32; 4], share: f32) -> [f32; 4] {
    let unit = |it| Vec4::from_array(it).try_normalize().map_or(Quat::IDENTITY, Quat::from_vec4);
    if share == 0.0 { unit(from) } else { unit(from).slerp(unit(to), share) }.into()
}

impl Blend for Transform {
    fn blend(&self, to: &Self, share: f32) -> Self {
        self.towards(to, share.into())
    }
}

#[cfg(feature = "mint")]
mod mint_types {
    use super::{Blend, blend_rotation};

    macro_rules! vectors {
        ($($vector:ident $len:literal),*) => {$(
            impl<T: Blend + Copy> Blend for mint::$vector<T> {
                fn blend(&self, to: &Self, share: f32) -> Self {
                    Into::<[T; $len]>::into(*self).blend(&(*to).into(), share).into()
                }
            }
        )*};
    }

    vectors!(Vector2 2, Vector3 3, Vector4 4, Point2 2, Point3 3);

    impl Blend for mint::Quaternion<f32> {
        fn blend(&self, to: &Self, share: f32) -> Self {
            blend_rotation((*self).into(), (*to).into(), share).into()
        }
    }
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

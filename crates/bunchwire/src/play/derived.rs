//! What `#[derive(Blend)]` expands to.
//!
//! A macro cannot ask whether a type blends. It calls `between` on a reference to [`Ends`], and method
//! lookup then finds [`Blends`] if the type does, and else [`Switches`].

use super::{Blend, blend_angle, blend_rotation};

pub struct Ends<'a, T, Way>(pub &'a T, pub &'a T, pub Way);
pub struct Numbers;
pub struct Angles;
pub struct Rotations;

pub trait Blends<T> {
    fn between(&self, share: f32) -> Option<T>;
}

pub trait Switches<T> {
    fn between(&self, _share: f32) -> Option<T> {
        None
    }
}

impl<T, Way> Switches<T> for &Ends<'_, T, Way> {}

impl<T: Blend> Blends<T> for Ends<'_, T, Numbers> {
    fn between(&self, share: f32) -> Option<T> {
        Some(self.0.blend(self.1, share))
    }
}

impl<T: Radians> Blends<T> for Ends<'_, T, Angles> {
    fn between(&self, share: f32) -> Option<T> {
        Some(self.0.turn(self.1, share))
    }
}

impl<T: Copy + Into<[f32; 4]> + From<[f32; 4]>> Blends<T> for Ends<'_, T, Rotations> {
    fn between(&self, share: f32) -> Option<T> {
        Some(blend_rotation((*self.0).into(), (*self.1).into(), share).into())
    }
}

pub trait Radians {
    fn turn(&self, to: &Self, share: f32) -> Self;
}

impl Radians for f32 {
    fn turn(&self, to: &Self, share: f32) -> Self {
        blend_angle(*self, *to, share)
    }
}

impl Radians for f64 {
    fn turn(&self, to: &Self, share: f32) -> Self {
        blend_angle(*self as f32, *to as f32, share).into()
    }
}

impl<T: Radians, const N: usize> Radians for [T; N] {
    fn turn(&self, to: &Self, share: f32) -> Self {
        std::array::from_fn(|index| self[index].turn(&to[index], share))
    }
}

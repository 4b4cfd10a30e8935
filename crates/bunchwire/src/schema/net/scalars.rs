//! [`Net`] for the types that are one word.

use super::hints::Leaf;
use super::{Hints, Net, Shape};
use crate::schema::kind::quantise::USUAL_ANGLE_BITS;
use crate::schema::kind::rotation;
use crate::schema::kind::words::next;
use crate::schema::{Actor, ActorId, Epoch, Handle, Kind, Steps, clamps};

const POSITION_STEP: f64 = 0.01;

#[diagnostic::do_not_recommend]
impl Net for bool {
    fn kind(_: &Hints) -> Kind {
        Kind::Bool
    }

    #[inline]
    fn write(&self, _: &Kind, out: &mut Vec<u64>) {
        out.push((*self).into());
    }

    #[inline]
    fn read(_: &Kind, words: &mut &[u64]) -> Self {
        next(words) != 0
    }
}

macro_rules! integers {
    ($($int:ty $({ $($more:item)* })?),*) => {$(
        #[diagnostic::do_not_recommend]
        impl Net for $int {
            const SHAPE: Shape =
                Shape::of(Leaf::Int { min: Self::MIN as i128, max: Self::MAX as i128 });

            fn kind(hints: &Hints) -> Kind {
                let (min, max) = (i128::from(Self::MIN), i128::from(Self::MAX));
                match hints.range {
                    Some((low, high)) => {
                        Kind::Int { min: low.whole.max(min), max: high.whole.min(max) }
                    }
                    None => Kind::Int { min, max },
                }
            }

            #[inline]
            fn write(&self, kind: &Kind, out: &mut Vec<u64>) {
                let Kind::Int { min, max } = *kind else { kind.mismatch("an integer") };
                let clamped = (*self).max(min as Self).min(max as Self);
                if clamped != *self {
                    clamps::note();
                }
                out.push((i128::from(clamped) - min) as u64);
            }

            #[inline]
            fn read(kind: &Kind, words: &mut &[u64]) -> Self {
                let Kind::Int { min, .. } = *kind else { kind.mismatch("an integer") };
                (min + i128::from(next(words))) as Self
            }

            $($($more)*)?
        }
    )*};
}

integers!(i8, i16, i32, i64, u16, u32, u64, u8 {
    fn as_bytes(items: &[u8]) -> Option<&[u8]> {
        Some(items)
    }

    fn from_bytes(bytes: Vec<u8>) -> Option<Vec<u8>> {
        Some(bytes)
    }
});

/// The kind of a float, which is `raw` unless the hints ask for less.
fn float_kind(hints: &Hints, raw: Kind) -> Kind {
    let step = hints.step.or(hints.position.then_some(POSITION_STEP));
    let range = hints.range.map(|(low, high)| (low.real, high.real));
    match (step, range) {
        _ if hints.angle => Kind::Angle { bits: hints.bits.unwrap_or(USUAL_ANGLE_BITS) },
        (Some(step), Some((min, max))) => Kind::Stepped(Steps::new(step, min..=max)),
        (Some(step), None) => Kind::Stepped(Steps::unbounded(step)),
        (None, _) => raw,
    }
}

pub(super) fn rotation_kind(hints: &Hints) -> Kind {
    Kind::Rotation { bits: hints.bits.unwrap_or(rotation::USUAL_BITS) }
}

#[diagnostic::do_not_recommend]
impl Net for f32 {
    const SHAPE: Shape = Shape::of(Leaf::F32);

    fn kind(hints: &Hints) -> Kind {
        float_kind(hints, Kind::F32)
    }

    #[inline(always)]
    fn write(&self, kind: &Kind, out: &mut Vec<u64>) {
        out.push(kind.float_word((*self).into()));
    }

    #[inline(always)]
    fn read(kind: &Kind, words: &mut &[u64]) -> Self {
        kind.f32_value(next(words))
    }

    #[inline(always)]
    fn write_each(items: &[Self], kind: &Kind, out: &mut Vec<u64>) {
        match *kind {
            Kind::Stepped(steps) => out.extend(items.iter().map(|&item| steps.word(item.into()))),
            _ => items.iter().for_each(|item| item.write(kind, out)),
        }
    }
}

#[diagnostic::do_not_recommend]
impl Net for f64 {
    const SHAPE: Shape = Shape::of(Leaf::F64);

    fn kind(hints: &Hints) -> Kind {
        float_kind(hints, Kind::F64)
    }

    #[inline]
    fn write(&self, kind: &Kind, out: &mut Vec<u64>) {
        out.push(kind.float_word(*self));
    }

    #[inline]
    fn read(kind: &Kind, words: &mut &[u64]) -> Self {
        kind.f64_value(next(words))
    }
}

#[diagnostic::do_not_recommend]
impl Net for Option<ActorId> {
    fn kind(_: &Hints) -> Kind {
        Kind::Reference { class: None }
    }

    #[inline]
    fn write(&self, _: &Kind, out: &mut Vec<u64>) {
        out.push(self.map_or(0, ActorId::word));
    }

    #[inline]
    fn read(_: &Kind, words: &mut &[u64]) -> Self {
        Epoch::read(next(words))
    }
}

#[diagnostic::do_not_recommend]
impl<T: Actor> Net for Option<Handle<T>> {
    fn kind(_: &Hints) -> Kind {
        Kind::Reference { class: Some(T::CLASS_NAME.into()) }
    }

    #[inline]
    fn write(&self, kind: &Kind, out: &mut Vec<u64>) {
        self.map(Handle::id).write(kind, out);
    }

    #[inline]
    fn read(kind: &Kind, words: &mut &[u64]) -> Self {
        Option::<ActorId>::read(kind, words).map(Handle::new)
    }
}

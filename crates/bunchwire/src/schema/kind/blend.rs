//! Arithmetic on the numbers of a value that move smoothly: floats, angles and rotations, in any arrays and structs.

use std::f64::consts::{PI, TAU};

use glam::Quat;

use super::convert::scalar;
use super::words::{next, take};
use super::{Field, Kind, quantise, rotation};

impl Kind {
    /// Whether a value has any such number.
    pub(crate) fn blends(&self) -> bool {
        match self {
            Self::Array(..) | Self::Struct(_) => self.children().any(Self::blends),
            _ => self.is_float() || matches!(self, Self::Rotation { .. }),
        }
    }

    /// The same kind with those numbers as fine as they come, and no range. It suits the same Rust types.
    pub(crate) fn fine(&self) -> Self {
        match self {
            Self::Stepped(_) => Self::F64,
            Self::Angle { .. } => Self::Angle { bits: *quantise::ANGLE_BITS.end() },
            Self::Rotation { .. } => Self::Rotation { bits: *rotation::BITS.end() },
            Self::Array(item, len) => Self::Array(Box::new(item.fine()), *len),
            Self::Struct(fields) => {
                Self::Struct(fields.iter().map(|it| Field::new(&it.name, it.kind.fine())).collect())
            }
            _ => self.clone(),
        }
    }

    /// Takes a value, and appends it in another kind. One of the two is the other's [fine](Self::fine) kind.
    pub(crate) fn requantise(&self, to: &Self, words: &mut &[u64], out: &mut impl Extend<u64>) {
        match (self, to) {
            (Self::Array(item, len), Self::Array(other, _)) => {
                (0..*len).for_each(|_| item.requantise(other, words, out));
            }
            (Self::Struct(fields), Self::Struct(others)) => {
                fields.iter().zip(others).for_each(|(a, b)| a.kind.requantise(&b.kind, words, out));
            }
            _ if self.blends() => out.extend([scalar(self, to, next(words))]),
            _ => out.extend(take(self, words).iter().copied()),
        }
    }

    /// Takes three values, and appends `base` moved by `share` of the way from `from` to `to`.
    pub(crate) fn shift(&self, values: &mut [&[u64]; 3], share: f32, out: &mut Vec<u64>) {
        match *self {
            Self::Array(ref item, len) => (0..len).for_each(|_| item.shift(values, share, out)),
            Self::Struct(ref fields) => {
                fields.iter().for_each(|it| it.kind.shift(values, share, out))
            }
            Self::Rotation { bits } => {
                let [base, from, to] =
                    values.each_mut().map(|it| Quat::from_array(rotation::value(next(it), bits)));
                let turn = Quat::IDENTITY.slerp((to * from.conjugate()).normalize(), share);
                out.push(rotation::word((turn * base).into(), bits));
            }
            _ if self.is_float() => {
                let [base, from, to] = values.each_mut().map(|it| self.f64_value(next(it)));
                let way = match self {
                    Self::Angle { .. } => (to - from + PI).rem_euclid(TAU) - PI,
                    _ => to - from,
                };
                out.push(self.float_word(if way.is_finite() {
                    base + way * f64::from(share)
                } else {
                    base
                }));
            }
            _ => out.extend(values.each_mut().map(|it| take(self, it))[0]),
        }
    }
}

//! Runs of one C type to words and back.

use bunchwire::schema::{Kind, Net};
use bytemuck::{bytes_of, pod_read_unaligned};

use super::types::*;
use crate::bw_status::*;
use crate::error::Result;

/// One of the C types that are not text.
#[derive(Clone, Copy, PartialEq)]
pub enum Element {
    Bool,
    Int { bytes: u8, is_signed: bool },
    F32,
    F64,
    Actor,
}

impl Element {
    pub fn of(r#type: bw_type) -> Option<Self> {
        Some(match r#type {
            BW_TYPE_BOOL => Self::Bool,
            BW_TYPE_U8..=BW_TYPE_I64 => {
                let rank = r#type - BW_TYPE_U8;
                Self::Int { bytes: 1 << (rank / 2), is_signed: rank % 2 == 1 }
            }
            BW_TYPE_F32 => Self::F32,
            BW_TYPE_F64 => Self::F64,
            BW_TYPE_ACTOR => Self::Actor,
            _ => return None,
        })
    }

    /// The narrowest in which all of `kind` can be read.
    pub fn advised_for(kind: &Kind) -> Option<bw_type> {
        let fits = |element: Self| element.count_in(kind, true).is_some();
        (BW_TYPE_BOOL..=BW_TYPE_ACTOR).find(|&r#type| Self::of(r#type).is_some_and(fits))
    }

    #[inline]
    pub fn size(self) -> usize {
        match self {
            Self::Bool => 1,
            Self::Int { bytes, .. } => bytes.into(),
            Self::F32 => 4,
            Self::F64 | Self::Actor => 8,
        }
    }

    /// How many of these make up a value of `kind`, if it is made of nothing else. To be read, an
    /// integer must fit whatever its value, so that a narrow type fails at once and not in the field.
    pub fn count_in(self, kind: &Kind, is_read: bool) -> Option<usize> {
        let holds = |min: i128, max: i128| match self {
            Self::Int { bytes, is_signed } => {
                let end = 1 << (8 * bytes - u8::from(is_signed));
                !is_read || (min >= if is_signed { -end } else { 0 } && max < end)
            }
            _ => false,
        };
        let is_float = matches!(self, Self::F32 | Self::F64);
        match kind {
            Kind::Bool => (self == Self::Bool).then_some(1),
            Kind::Int { min, max } => holds(*min, *max).then_some(1),
            Kind::Enum(variants) => {
                let is_plain = variants.iter().all(|it| it.kind == Kind::Struct(Vec::new()));
                (is_plain && holds(0, variants.len() as i128 - 1)).then_some(1)
            }
            Kind::F32 | Kind::F64 | Kind::Stepped(_) | Kind::Angle { .. } => is_float.then_some(1),
            Kind::Rotation { .. } => is_float.then_some(4),
            Kind::Reference { .. } => (self == Self::Actor).then_some(1),
            Kind::Array(item, len) => Some(self.count_in(item, is_read)? * len),
            Kind::Struct(fields) => fields.iter().map(|it| self.count_in(&it.kind, is_read)).sum(),
            _ => None,
        }
    }

    /// Appends the words of the value at the front of `bytes`. `kind` has passed [`Self::count_in`].
    pub fn push(self, kind: &Kind, bytes: &mut &[u8], out: &mut Vec<u64>) -> Result {
        match kind {
            Kind::Array(item, len) => (0..*len).try_for_each(|_| self.push(item, bytes, out))?,
            Kind::Struct(fields) => {
                fields.iter().try_for_each(|it| self.push(&it.kind, bytes, out))?
            }
            Kind::Bool => out.push((next::<u8>(bytes) != 0).into()),
            Kind::Int { .. } => out.push(kind.int_word(self.next_int(bytes))),
            Kind::Enum(variants) => match (self.next_int(bytes), variants.len() as i128) {
                (index, count) if (0..count).contains(&index) => out.push(index as u64),
                (index, count) => {
                    let problem = format!("{index} is not one of its {count} variants");
                    return Err(BW_ERROR_INVALID.because(problem));
                }
            },
            Kind::Reference { .. } => out.push(next(bytes)),
            Kind::Rotation { .. } => {
                [(); 4].map(|()| self.next_float(bytes) as f32).write(kind, out)
            }
            _ => self.next_float(bytes).write(kind, out),
        }
        Ok(())
    }

    /// Appends the bytes of the value at the front of `words`. `kind` has passed [`Self::count_in`].
    pub fn take(self, kind: &Kind, words: &mut &[u64], out: &mut Vec<u8>) {
        match kind {
            Kind::Array(item, len) => (0..*len).for_each(|_| self.take(item, words, out)),
            Kind::Struct(fields) => fields.iter().for_each(|it| self.take(&it.kind, words, out)),
            Kind::Bool | Kind::Enum(_) | Kind::Reference { .. } => self.put_int(0, words, out),
            Kind::Int { min, .. } => self.put_int(*min, words, out),
            Kind::Rotation { .. } => {
                for part in <[f32; 4]>::read(kind, words) {
                    match self {
                        Self::F32 => out.extend_from_slice(bytes_of(&part)),
                        _ => out.extend_from_slice(bytes_of(&f64::from(part))),
                    }
                }
            }
            _ if self == Self::F32 => out.extend_from_slice(bytes_of(&f32::read(kind, words))),
            _ => out.extend_from_slice(bytes_of(&f64::read(kind, words))),
        }
    }

    #[inline]
    fn next_float(self, bytes: &mut &[u8]) -> f64 {
        if self == Self::F32 { next::<f32>(bytes).into() } else { next(bytes) }
    }

    fn next_int(self, bytes: &mut &[u8]) -> i128 {
        let unsigned: u64 = match self.size() {
            1 => next::<u8>(bytes).into(),
            2 => next::<u16>(bytes).into(),
            4 => next::<u32>(bytes).into(),
            _ => next(bytes),
        };
        let spare = 64 - 8 * self.size();
        match self {
            Self::Int { is_signed: true, .. } => ((unsigned << spare) as i64 >> spare).into(),
            _ => unsigned.into(),
        }
    }

    /// Takes a word that counts up from `min`.
    fn put_int(self, min: i128, words: &mut &[u64], out: &mut Vec<u8>) {
        let value = min + i128::from(super::next_word(words));
        match self.size() {
            1 => out.push(value as u8),
            2 => out.extend_from_slice(bytes_of(&(value as u16))),
            4 => out.extend_from_slice(bytes_of(&(value as u32))),
            _ => out.extend_from_slice(bytes_of(&(value as u64))),
        }
    }
}

/// A caller's buffer need not be aligned, so that a packed struct works too.
#[inline]
fn next<T: bytemuck::Pod>(bytes: &mut &[u8]) -> T {
    let front;
    (front, *bytes) = bytes.split_at(size_of::<T>());
    pod_read_unaligned(front)
}

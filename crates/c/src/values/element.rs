//! Runs of one C type to values and back.

use bunchwire::schema::{Kind, ValueError, ValueWriter};
use bunchwire::{ActorId, Value};
use bytemuck::{bytes_of, pod_read_unaligned};

use super::types::*;
use crate::ids::guid;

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

    /// Writes the value at the front of `bytes`. Its kind has passed [`Self::count_in`].
    #[inline]
    pub fn write(self, bytes: &mut &[u8], writer: ValueWriter<'_>) -> Result<(), ValueError> {
        match writer.kind() {
            Kind::F32 | Kind::F64 | Kind::Stepped(_) | Kind::Angle { .. } => {
                writer.float(self.next_float(bytes))
            }
            Kind::Int { .. } => writer.int(self.next_int(bytes)),
            _ => self.write_other(bytes, writer),
        }
    }

    fn write_other(self, bytes: &mut &[u8], writer: ValueWriter<'_>) -> Result<(), ValueError> {
        let parts = match writer.kind() {
            Kind::Bool => return writer.bool(next::<u8>(bytes) != 0),
            Kind::Reference { .. } => return writer.actor(ActorId::from_guid(next(bytes))),
            Kind::Enum(variants) => {
                let (index, count) = (self.next_int(bytes), variants.len());
                let unknown =
                    || ValueError::new(format!("{index} is not one of its {count} variants"));
                let index = usize::try_from(index)
                    .ok()
                    .filter(|&index| index < count)
                    .ok_or_else(unknown)?;
                return writer.variant(index, |_| Ok(()));
            }
            Kind::Array(_, len) => *len,
            Kind::Rotation { .. } => 4,
            kind => kind.fields().len(),
        };
        writer.parts(parts, |_, part| self.write(bytes, part))
    }

    /// Appends the bytes of a value whose kind has passed [`Self::count_in`].
    #[inline]
    pub fn read(self, value: &Value<'_>, out: &mut Vec<u8>) {
        match (self, value.as_f32(), value.as_f64()) {
            (Self::F32, Some(float), _) => out.extend_from_slice(bytes_of(&float)),
            (_, _, Some(float)) => out.extend_from_slice(bytes_of(&float)),
            _ => self.read_other(value, out),
        }
    }

    fn read_other(self, value: &Value<'_>, out: &mut Vec<u8>) {
        match value.kind() {
            Kind::Bool => out.extend(value.as_bool().map(u8::from)),
            Kind::Int { .. } => value.as_int().into_iter().for_each(|int| self.put_int(int, out)),
            Kind::Enum(_) => {
                value.variant().into_iter().for_each(|it| self.put_int(it as i128, out))
            }
            Kind::Reference { .. } => self.put_int(guid(value.as_actor()).into(), out),
            Kind::Rotation { .. } => {
                for part in value.as_rotation().into_iter().flatten() {
                    match self {
                        Self::F32 => out.extend_from_slice(bytes_of(&part)),
                        _ => out.extend_from_slice(bytes_of(&f64::from(part))),
                    }
                }
            }
            _ => value.parts().for_each(|part| self.read(&part, out)),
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

    fn put_int(self, value: i128, out: &mut Vec<u8>) {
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

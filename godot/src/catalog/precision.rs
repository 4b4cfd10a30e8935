//! The kind with which a value of Godot's is sent.

use std::f64::consts::{SQRT_2, TAU};
use std::ops::RangeInclusive;

use bunchwire::limits::CONTENT_BYTES;
use bunchwire::schema::{Kind, Steps};
use godot::builtin::VariantType as Type;

use crate::error::{Result, error};
use crate::variant::{lanes, type_name};

#[derive(Clone)]
pub struct Precision {
    /// Zero keeps every digit.
    pub step: f64,
    pub range: Option<RangeInclusive<f64>>,
    pub is_angle: bool,
}

impl Precision {
    pub const EXACT: Self = Self { step: 0.0, range: None, is_angle: false };
    /// A millimetre. A step's move is rounded to this, and 60 of them a second must keep their direction.
    pub const USUAL: Self = Self { step: 0.001, ..Self::EXACT };

    pub fn kind_of(&self, of: Type) -> Result<Kind> {
        let max = CONTENT_BYTES;
        Ok(match (of, lanes(of)) {
            (Type::BOOL, _) => Kind::Bool,
            (Type::INT, _) => self.integer(i64::MAX),
            (Type::FLOAT, _) => self.float(Kind::F64),
            (Type::QUATERNION, _) => Kind::Rotation { bits: self.bits_for(SQRT_2).clamp(4, 20) },
            (_, Some((Type::INT, count))) => {
                Kind::Array(self.integer(i32::MAX.into()).into(), count)
            }
            (_, Some((_, count))) => Kind::Array(self.float(Kind::F32).into(), count),
            (Type::STRING | Type::STRING_NAME | Type::NODE_PATH, _) => Kind::Text { max },
            (Type::OBJECT, _) => Kind::Reference { class: None },
            (Type::CALLABLE | Type::SIGNAL | Type::RID, _) => {
                return Err(error!("a {} cannot be sent", type_name(of)));
            }
            _ => Kind::Bytes { max },
        })
    }

    fn integer(&self, greatest: i64) -> Kind {
        let (min, max) = match &self.range {
            Some(range) => (range.start().ceil() as i64, range.end().floor() as i64),
            None => (-greatest - 1, greatest),
        };
        Kind::Int { min: min.into(), max: max.into() }
    }

    fn float(&self, exact: Kind) -> Kind {
        match self.range.clone() {
            _ if self.is_angle => Kind::Angle { bits: self.bits_for(TAU).clamp(1, 32) },
            // Only steps can be bounded. These are finer than a vector's own digits at the range's end.
            Some(range) if self.step == 0.0 => {
                let furthest = range.start().abs().max(range.end().abs());
                Kind::Stepped(Steps::new(furthest * f64::from(f32::EPSILON) / 2.0, range))
            }
            Some(range) => Kind::Stepped(Steps::new(self.step, range)),
            None if self.step == 0.0 => exact,
            None => Kind::Stepped(Steps::unbounded(self.step)),
        }
    }

    fn bits_for(&self, span: f64) -> u32 {
        (span / self.step).log2().ceil() as u32
    }
}

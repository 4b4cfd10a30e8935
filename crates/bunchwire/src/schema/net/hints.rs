//! A field's `#[net(..)]` attributes, and the compile-time check that they suit its type.

use crate::schema::kind::{quantise, rotation};

/// What a field's attributes ask of its [`Kind`](crate::schema::Kind).
///
/// Arrays, options, lists and the values of maps pass hints on to what they hold, except that
/// `max_len` stops at the outermost thing that has a length. A [`Net`](super::Net) that is written
/// by hand only passes them on.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hints {
    /// `range = min..=max`
    #[doc(hidden)]
    pub range: Option<(Bound, Bound)>,
    /// `step = ..`
    #[doc(hidden)]
    pub step: Option<f64>,
    /// `bits = ..`
    #[doc(hidden)]
    pub bits: Option<u32>,
    /// `max_len = ..`
    #[doc(hidden)]
    pub max_len: Option<usize>,
    /// `angle`
    #[doc(hidden)]
    pub angle: bool,
    /// `rotation`
    #[doc(hidden)]
    pub rotation: bool,
    /// `position`
    #[doc(hidden)]
    pub position: bool,
}

/// One end of a range, in two forms, since neither holds every value of the other.
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(hidden)]
pub struct Bound {
    /// For integers.
    pub whole: i128,
    /// For floats.
    pub real: f64,
}

/// The attribute that is being checked.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub enum Attribute {
    Range,
    Step,
    Bits,
    MaxLen,
    Angle,
    Rotation,
    Position,
}

/// As much of a type as is needed to check its attributes while compiling.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// What is innermost.
    leaf: Leaf,
    /// The length of the array directly around the leaf, if there is one.
    lanes: Option<usize>,
    has_length: bool,
    depth: usize,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Leaf {
    Int { min: i128, max: i128 },
    F32,
    F64,
    Quaternion,
    Other,
}

impl Shape {
    /// A type that takes no attributes.
    pub const OPAQUE: Self = Self::of(Leaf::Other);

    pub(super) const fn of(leaf: Leaf) -> Self {
        Self { leaf, lanes: None, has_length: false, depth: 0 }
    }

    /// A struct or enum. Naming the shapes of its fields makes a type that holds itself a compile
    /// error, where building its kind would overflow the stack.
    pub const fn holding(mut fields: &[Shape]) -> Self {
        let mut shape = Self::OPAQUE;
        while let [field, rest @ ..] = fields {
            if field.depth >= shape.depth {
                shape.depth = field.depth + 1;
            }
            fields = rest;
        }
        shape
    }

    pub(super) const fn in_option(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }

    pub(super) const fn in_array(self, len: usize) -> Self {
        Self { lanes: if self.depth == 0 { Some(len) } else { self.lanes }, ..self.in_option() }
    }

    pub(super) const fn with_length(self) -> Self {
        Self { has_length: true, ..self.in_option() }
    }

    pub(super) const fn keyed_by(self, key: Shape) -> Self {
        Self { depth: Self::holding(&[key, self]).depth, ..self.with_length() }
    }
}

impl Hints {
    /// No attributes.
    pub const NONE: Self = Self {
        range: None,
        step: None,
        bits: None,
        max_len: None,
        angle: false,
        rotation: false,
        position: false,
    };

    /// The hints for the items of a list or map.
    pub(super) fn for_items(&self) -> Self {
        Self { max_len: None, ..*self }
    }

    /// What is wrong with `attribute` on a field of this shape, and how to mend it.
    #[doc(hidden)]
    pub const fn misfit(&self, attribute: Attribute, shape: Shape) -> Option<&'static str> {
        let float = matches!(shape.leaf, Leaf::F32 | Leaf::F64);
        let quaternion = matches!(shape.leaf, Leaf::Quaternion);
        Some(match attribute {
            Attribute::Range => return self.range_misfit(shape.leaf),
            Attribute::Step if !float => "`step` is only for floats: remove it",
            Attribute::Step if !matches!(self.step, Some(f64::MIN_POSITIVE..=f64::MAX)) => {
                "`step` must be a positive number, such as 0.01"
            }
            Attribute::Step if self.range.is_none() && !self.position => {
                "`step` needs a range to count the steps in: add one, such as `range = 0.0..=100.0`"
            }
            Attribute::Bits if self.angle && !within(self.bits, &quantise::ANGLE_BITS) => {
                "an angle takes from 1 to 32 `bits`"
            }
            Attribute::Bits if self.angle => return None,
            Attribute::Bits if !self.rotation && !quaternion => {
                "`bits` is only for an `angle` or a rotation: narrow a number with `range` instead"
            }
            Attribute::Bits if !within(self.bits, &rotation::BITS) => {
                "a rotation takes from 4 to 20 `bits` for each component"
            }
            Attribute::MaxLen if !shape.has_length => {
                "`max_len` is only for text, bytes, lists and maps: remove it"
            }
            Attribute::Angle if !float => "`angle` is only for floats, in radians: remove it",
            Attribute::Rotation
                if !quaternion && !matches!((shape.leaf, shape.lanes), (Leaf::F32, Some(4))) =>
            {
                "`rotation` is for a quaternion: use `[f32; 4]`, or convert with `as = [f32; 4]`"
            }
            Attribute::Position
                if !(float && shape.depth == 1 && matches!(shape.lanes, Some(2 | 3))) =>
            {
                "`position` is for 2 or 3 floats: use `[f32; 3]`, or convert with `as = [f32; 3]`"
            }
            _ => return None,
        })
    }

    const fn range_misfit(&self, leaf: Leaf) -> Option<&'static str> {
        let Some((low, high)) = self.range else { return None };
        Some(match leaf {
            Leaf::Quaternion | Leaf::Other => "`range` is only for numbers: remove it",
            _ if !low.real.is_finite() || !high.real.is_finite() => {
                "the range must have finite ends"
            }
            _ if low.real > high.real || low.whole > high.whole => {
                "the range is empty: put the lower end first"
            }
            Leaf::Int { .. } if low.whole as f64 != low.real || high.whole as f64 != high.real => {
                "the range of an integer must have whole ends"
            }
            Leaf::Int { min, max } if low.whole < min || high.whole > max => {
                "the range does not fit the field's type: narrow it, or use a wider type"
            }
            Leaf::F32 | Leaf::F64 if self.step.is_none() && !self.position => {
                "a float's `range` needs a precision: add one, such as `step = 0.01`"
            }
            _ => return None,
        })
    }
}

const fn within(bits: Option<u32>, range: &std::ops::RangeInclusive<u32>) -> bool {
    matches!(bits, Some(bits) if *range.start() <= bits && bits <= *range.end())
}

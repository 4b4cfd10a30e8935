//! What a value is, and everything that can be done with its words.

mod blend;
mod codec;
mod convert;
mod diff;
pub(super) mod json;
mod patch;
pub(super) mod quantise;
pub(super) mod rotation;
#[cfg(test)]
mod tests;
pub(crate) mod words;

pub use diff::{ItemChange, ItemKey};
pub use quantise::Steps;
use serde::Serialize;

use crate::wire::{low_mask, width_of};

/// A packed 64-bit number: ten groups of eight bits.
const REFERENCE_BITS: usize = 80;

/// The type of a replicated value, with its precision and limits.
///
/// A value is held as a sequence of `u64` words. Each variant tells its layout, which may change.
// Methods that take words read the value at the front, and may panic if they were not made for this kind.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub enum Kind {
    /// One word, 0 or 1.
    Bool,
    /// One word: the value less `min`.
    Int {
        /// The least value.
        min: i128,
        /// The greatest value, less than 2⁶⁴ above `min`.
        max: i128,
    },
    /// One word: the bits of an `f32`, with a single NaN and a single zero.
    F32,
    /// One word: the bits of an `f64`, with a single NaN and a single zero.
    F64,
    /// A float rounded to a step. One word: the index of the step.
    Stepped(Steps),
    /// Radians, wrapped into one turn. One word: that fraction of a turn.
    Angle {
        /// A turn has 2 to this power of steps. From 1 to 32.
        bits: u32,
    },
    /// A unit quaternion. One word: which component is the largest, and the other three.
    Rotation {
        /// Bits for each of the three. From 4 to 20.
        bits: u32,
    },
    /// Another actor. One word: its id, or 0 for none.
    Reference {
        /// The class that it should have, or `None` for any.
        class: Option<String>,
    },
    /// So many items, one after another.
    Array(Box<Kind>, usize),
    /// The fields, one after another.
    Struct(Vec<Field>),
    /// The index of a variant, then its value. A variant without data is an empty struct.
    Enum(Vec<Field>),
    /// 0, or else 1 and then the value.
    Option(Box<Kind>),
    /// UTF-8, laid out as [`Kind::Bytes`].
    Text {
        /// The most bytes.
        max: usize,
    },
    /// The length, then eight bytes a word, little-endian and padded with zeros.
    Bytes {
        /// The most bytes.
        max: usize,
    },
    /// The count, then the items.
    List {
        /// What each item is.
        item: Box<Kind>,
        /// The most items.
        max: usize,
    },
    /// The count, then each key and its value, in strictly ascending order of the keys' words.
    Map {
        /// What each key is. It may not hold a reference.
        key: Box<Kind>,
        /// What each value is.
        value: Box<Kind>,
        /// The most entries.
        max: usize,
    },
}

/// A field of a struct, a variant of an enum, or an argument of an RPC.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Field {
    /// Its name. Those of a tuple are `0`, `1` and so on.
    pub name: String,
    /// What it holds.
    pub kind: Kind,
}

impl Field {
    /// A field called `name`.
    pub fn new(name: impl Into<String>, kind: Kind) -> Self {
        Self { name: name.into(), kind }
    }
}

/// A value that tends to change by little: `count` words, each at most `max`, of `bits` bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MotionLanes {
    pub count: usize,
    pub bits: u32,
    pub max: u64,
    /// The word of zero, if the lanes are unbounded and so seldom need all their bits.
    pub origin: Option<u64>,
}

impl Kind {
    pub(super) const BYTE: Self = Self::Int { min: 0, max: 255 };

    #[inline]
    pub(super) fn is_float(&self) -> bool {
        matches!(self, Self::Stepped(_) | Self::Angle { .. } | Self::F32 | Self::F64)
    }

    /// The fields of a struct or the variants of an enum. Other kinds have none.
    #[inline]
    pub fn fields(&self) -> &[Field] {
        match self {
            Self::Struct(fields) | Self::Enum(fields) => fields,
            _ => &[],
        }
    }

    /// The kinds directly inside this one.
    pub(super) fn children(&self) -> impl Iterator<Item = &Kind> {
        let boxed = match self {
            Self::Array(item, _) | Self::Option(item) | Self::List { item, .. } => {
                [Some(&**item), None]
            }
            Self::Map { key, value, .. } => [Some(&**key), Some(&**value)],
            _ => [None, None],
        };
        boxed.into_iter().flatten().chain(self.fields().iter().map(|field| &field.kind))
    }

    /// The greatest word of a kind that is a single word counting up from zero.
    #[inline]
    fn greatest_word(&self) -> Option<u64> {
        match self {
            Self::Bool => Some(1),
            Self::Int { min, max } => Some((max - min) as u64),
            Self::Stepped(steps) => Some(steps.greatest_word()),
            Self::Angle { bits } => Some(low_mask(*bits)),
            _ => None,
        }
    }

    /// The most words that a value takes, or `None` if it holds text, bytes, a list or a map.
    pub(crate) fn fixed_words(&self) -> Option<usize> {
        self.greatest_size(&|_| 1)
    }

    /// The most bits that a value takes, or `None` if it holds text, bytes, a list or a map.
    pub(crate) fn max_bits(&self) -> Option<usize> {
        self.greatest_size(&|kind| match kind {
            Self::Reference { .. } => REFERENCE_BITS,
            _ => kind.word_bits() as usize,
        })
    }

    /// Adds up `word_size` over the words of the largest value, given the kind that each is of.
    fn greatest_size(&self, word_size: &dyn Fn(&Kind) -> usize) -> Option<usize> {
        let mut inner = self.children().map(|kind| kind.greatest_size(word_size));
        match self {
            Self::Text { .. } | Self::Bytes { .. } | Self::List { .. } | Self::Map { .. } => None,
            Self::Array(item, len) => Some(item.greatest_size(word_size)?.saturating_mul(*len)),
            Self::Struct(_) => inner.try_fold(0, |sum, size| Some(size?.saturating_add(sum))),
            _ => {
                let largest = inner.try_fold(0, |largest, size| Some(size?.max(largest)))?;
                Some(largest.saturating_add(word_size(self)))
            }
        }
    }

    /// The bits on the wire of a scalar, or of the tag of an enum or option.
    #[inline]
    pub(super) fn word_bits(&self) -> u32 {
        match self {
            Self::F32 => 32,
            Self::F64 => 64,
            Self::Rotation { bits } => 2 + 3 * bits,
            Self::Option(_) => 1,
            Self::Enum(variants) => width_of(variants.len().saturating_sub(1) as u64),
            _ => self.greatest_word().map_or(0, width_of),
        }
    }

    /// The lanes of a quantised float, an angle, or an array of up to four of either.
    pub(crate) fn motion_lanes(&self) -> Option<MotionLanes> {
        let (lane, count) = match self {
            Self::Array(item, len @ 1..=4) => (&**item, *len),
            _ => (self, 1),
        };
        let (max, bits) = (lane.greatest_word()?, lane.word_bits());
        let moves = matches!(lane, Self::Stepped(_) | Self::Angle { .. });
        let is_unbounded = matches!(lane, Self::Stepped(steps) if !steps.is_bounded());
        let origin = is_unbounded.then(|| lane.float_word(0.0));
        (moves && (bits <= 32 || is_unbounded)).then_some(MotionLanes { count, bits, max, origin })
    }

    /// Whether a reference occurs anywhere inside.
    pub fn has_references(&self) -> bool {
        matches!(self, Self::Reference { .. }) || self.children().any(Self::has_references)
    }

    /// The kind and number of the coordinates, if this can be an actor's position.
    #[inline]
    pub(super) fn coordinates(&self) -> Option<(&Kind, usize)> {
        let Self::Array(item, len @ 2..=3) = self else { return None };
        matches!(**item, Self::Stepped(_) | Self::F32 | Self::F64).then_some((item, *len))
    }

    /// Stops a conversion that was handed another type's kind.
    #[cold]
    #[inline(never)]
    pub(super) fn mismatch(&self, expected: &str) -> ! {
        panic!("{self:?} is not the kind of {expected}")
    }
}

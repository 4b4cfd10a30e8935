//! Values of any kind, for code that has no Rust type for them.

mod snapshot;
mod write;

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use smallvec::SmallVec;
pub use snapshot::Snapshot;
pub use write::{ToValue, ValueWriter};

use super::kind::words::{take, take_bytes, take_text};
use super::{ActorId, Epoch, Kind, Net, ValueError};

/// A property or an argument, as it is once quantised. Each accessor gives `None` for another kind.
///
/// ```
/// # use bunchwire::*;
/// # use bunchwire::schema::{Class, Kind, Property};
/// let mut sign = Class::new("Sign");
/// let line = Box::new(Kind::Text { max: 40 });
/// sign.properties.push(Property::new("lines", Kind::List { item: line, max: 4 }));
/// # let mut bed = testkit::Testbed::new(Setup::new(Schema::builder().class(sign).build()?), 0)?;
/// # let ann = bed.join("Ann");
///
/// let sign = bed.server.spawn_class("Sign")?;
/// bed.server.set_value(sign, "lines", ["Keep", "out"])?;
/// bed.settle();
///
/// let lines = bed[ann].value(sign, "lines")?;
/// assert!(lines.parts().filter_map(|line| line.to_text()).eq(["Keep", "out"]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Value<'a> {
    kind: &'a Kind,
    /// They may run on past the value.
    words: Words<'a>,
}

/// A number or a vector has few words, and reading one must not allocate.
#[derive(Clone)]
enum Words<'a> {
    Borrowed(&'a [u64]),
    Owned(SmallVec<[u64; 8]>),
}

impl Deref for Words<'_> {
    type Target = [u64];

    #[inline]
    fn deref(&self) -> &[u64] {
        match self {
            Self::Borrowed(words) => words,
            Self::Owned(words) => words,
        }
    }
}

impl<'a> Value<'a> {
    #[inline]
    pub(crate) fn new(kind: &'a Kind, words: &'a [u64]) -> Self {
        Self { kind, words: Words::Borrowed(words) }
    }

    #[inline]
    pub(crate) fn copied(kind: &'a Kind, words: &[u64]) -> Self {
        Self { kind, words: Words::Owned(SmallVec::from_slice(words)) }
    }

    #[inline]
    pub(crate) fn words(&self) -> &[u64] {
        &self.words[..self.kind.span(&self.words)]
    }

    /// What it is.
    #[inline]
    pub fn kind(&self) -> &'a Kind {
        self.kind
    }

    /// The arguments of a call of `R`, for its derive.
    #[doc(hidden)]
    pub fn to_args<R: super::Rpc>(&self) -> R {
        R::read_args(self.kind, &self.words)
    }

    /// A [`Kind::Bool`].
    #[inline]
    pub fn as_bool(&self) -> Option<bool> {
        matches!(self.kind, Kind::Bool).then(|| self.words[0] != 0)
    }

    /// A [`Kind::Int`].
    #[inline]
    pub fn as_int(&self) -> Option<i128> {
        let Kind::Int { min, .. } = self.kind else { return None };
        Some(min + i128::from(self.words[0]))
    }

    /// Any float or angle, as an `f32` field would have it.
    #[inline]
    pub fn as_f32(&self) -> Option<f32> {
        self.kind.is_float().then(|| self.kind.f32_value(self.words[0]))
    }

    /// The same with all its digits.
    #[inline]
    pub fn as_f64(&self) -> Option<f64> {
        self.kind.is_float().then(|| self.kind.f64_value(self.words[0]))
    }

    /// A [`Kind::Rotation`], as x, y, z and w.
    pub fn as_rotation(&self) -> Option<[f32; 4]> {
        matches!(self.kind, Kind::Rotation { .. }).then(|| Net::read(self.kind, &mut &*self.words))
    }

    /// The target of a [`Kind::Reference`], unless this end lacks it.
    #[inline]
    pub fn as_actor(&self) -> Option<ActorId> {
        matches!(self.kind, Kind::Reference { .. }).then(|| Epoch::read(self.words[0]))?
    }

    /// A [`Kind::Text`].
    pub fn to_text(&self) -> Option<String> {
        matches!(self.kind, Kind::Text { .. }).then(|| take_text(&mut &*self.words))
    }

    /// A [`Kind::Bytes`].
    pub fn to_bytes(&self) -> Option<Vec<u8>> {
        matches!(self.kind, Kind::Bytes { .. }).then(|| take_bytes(&mut &*self.words))
    }

    /// Which variant a [`Kind::Enum`] is. Its data is its one [part](Self::parts).
    #[inline]
    pub fn variant(&self) -> Option<usize> {
        matches!(self.kind, Kind::Enum(_)).then(|| self.words[0] as usize)
    }

    /// The values directly inside: a struct's fields, the items of an array, list or option, or a
    /// map's keys and values in turn. Other kinds have none.
    #[inline]
    pub fn parts(&self) -> impl Iterator<Item = Value<'_>> {
        let (own, kinds) = self.kind.parts(&self.words);
        let mut rest = &self.words[own..];
        kinds.map(move |kind| Value::new(kind, take(kind, &mut rest)))
    }

    /// The value in the shape that serde would give it. A reference is a NetGUID or `null`.
    ///
    /// A tuple is an array, or else its only field. A map is an object if its keys are text, and else an array of
    /// pairs. An option's value is wrapped in an array if it could be `null` itself. Floats that are not finite are
    /// `"NaN"`, `"inf"` and `"-inf"`. When JSON is read, a number out of range is an error, where a Rust value
    /// would be clamped.
    pub fn to_json(&self) -> serde_json::Value {
        let mut words = Cow::from(&*self.words);
        if self.kind.has_references() {
            Epoch::ANY.strip(self.kind, words.to_mut());
        }
        self.kind.to_json(&mut &*words)
    }
}

impl Kind {
    /// Zero or empty, which is what a client has of a property that it is never sent.
    pub fn default_value(&self) -> Value<'_> {
        Value::copied(self, &self.default_words())
    }

    /// What `value` is once quantised, as a property of this kind would hold it.
    ///
    /// ```
    /// # use bunchwire::schema::{Kind, Steps};
    /// let share = Kind::Stepped(Steps::new(0.25, 0.0..=1.0));
    /// assert_eq!(share.value_of(0.3)?.as_f32(), Some(0.25));
    /// assert!(share.value_of("half").is_err());
    /// # Ok::<(), bunchwire::schema::ValueError>(())
    /// ```
    pub fn value_of(&self, value: impl ToValue) -> Result<Value<'_>, ValueError> {
        let mut words = Vec::new();
        self.push_value(&value, &mut words).map(|()| Value::copied(self, &words))
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Value({})", self.to_json())
    }
}

//! Finding a class, property, RPC or argument at run time.

use super::Prop;
use super::class::find_name;
use crate::wording::unknown;

/// Says which class, property, RPC, argument or variant is meant. Pass a `&str`, a `usize` or a
/// [`Prop`] wherever one is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key<'a> {
    /// Its name, exactly or else ignoring ASCII case.
    Name(&'a str),
    /// Its place in its schema, class or RPC, which is quicker.
    Index(usize),
}

/// A [`Key`] that fits nothing. Its text has the likeliest fix, or else all the choices.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct UnknownKey(String);

impl Key<'_> {
    /// The index of the one of `items` that is meant. They are each a `what`.
    #[inline]
    pub(crate) fn find<T>(
        self,
        what: &str,
        items: &[T],
        name_of: fn(&T) -> &str,
    ) -> Result<usize, UnknownKey> {
        let found = match self {
            Self::Name(name) => find_name(items, name_of, name),
            Self::Index(index) => (index < items.len()).then_some(index),
        };
        found.ok_or_else(|| self.unknown(what, items.iter().map(name_of).collect()))
    }

    #[cold]
    fn unknown(self, what: &str, names: Vec<&str>) -> UnknownKey {
        UnknownKey(match self {
            Self::Name(name) => unknown(what, name, names),
            Self::Index(index) => format!("no {what} has index {index}: there are {}", names.len()),
        })
    }
}

impl<'a> From<&'a str> for Key<'a> {
    fn from(name: &'a str) -> Self {
        Self::Name(name)
    }
}

impl<'a> From<&'a String> for Key<'a> {
    fn from(name: &'a String) -> Self {
        Self::Name(name)
    }
}

impl From<usize> for Key<'_> {
    #[inline]
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

impl<T> From<Prop<T>> for Key<'_> {
    fn from(property: Prop<T>) -> Self {
        Self::Index(property.index())
    }
}

//! Rust values to words and back.

mod containers;
mod hints;
#[cfg(feature = "mint")]
mod mint;
mod scalars;

pub use hints::{Attribute, Bound, Hints, Shape};

use super::Kind;

/// A type that can be a property, or an argument of an RPC, or a part of either.
///
/// `#[derive(Net)]` implements it for a game's own structs and enums.
///
/// ```
/// # use bunchwire::*;
/// #[derive(Net)]
/// enum Item {
///     Key,
///     Coins(#[net(range = 0..=999)] u16),
/// }
/// ```
///
/// An implementation by hand passes all three calls on to a type that has one. How a value lies in
/// its words is no part of the API.
///
/// ```
/// use bunchwire::Net;
/// use bunchwire::schema::{Hints, Kind};
///
/// struct Name(std::sync::Arc<str>);
///
/// impl Net for Name {
///     fn kind(hints: &Hints) -> Kind {
///         String::kind(hints)
///     }
///
///     fn write(&self, kind: &Kind, out: &mut Vec<u64>) {
///         self.0.to_string().write(kind, out);
///     }
///
///     fn read(kind: &Kind, words: &mut &[u64]) -> Self {
///         Self(String::read(kind, words).into())
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be replicated",
    label = "not a type that Bunchwire can send",
    note = "for a struct or enum of your own, add `#[derive(Net)]` to it",
    note = "to send it as another type, add `#[net(as = [f32; 3])]` or the like to the field",
    note = "to keep it off the network, add `#[net(skip)]` to the field",
    note = "a reference is an `Option<Handle<T>>` or an `Option<ActorId>`, as its target may be absent"
)]
pub trait Net: Sized {
    /// Which attributes a field of this type may have.
    #[doc(hidden)]
    const SHAPE: Shape = Shape::OPAQUE;

    /// The kind of a field of this type that has these attributes.
    fn kind(hints: &Hints) -> Kind;

    /// Appends this value's words, clamping numbers into range. Text and collections are never
    /// cut. `kind` must come from [`Net::kind`].
    fn write(&self, kind: &Kind, out: &mut Vec<u64>);

    /// Takes the value at the front of `words`, which must be valid for `kind`.
    fn read(kind: &Kind, words: &mut &[u64]) -> Self;

    /// Writes each of `items`. `f32` overrides it to look at its kind once for a whole vector.
    #[doc(hidden)]
    #[inline]
    fn write_each(items: &[Self], kind: &Kind, out: &mut Vec<u64>) {
        items.iter().for_each(|item| item.write(kind, out));
    }

    /// `items` if this type is `u8`, which is how `Vec<u8>` comes to be bytes and not a list.
    #[doc(hidden)]
    fn as_bytes(_items: &[Self]) -> Option<&[u8]> {
        None
    }

    /// `bytes` if this type is `u8`.
    #[doc(hidden)]
    fn from_bytes(_bytes: Vec<u8>) -> Option<Vec<Self>> {
        None
    }
}

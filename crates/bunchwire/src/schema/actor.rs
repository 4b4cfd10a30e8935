//! What the derives implement: typed access to actors and RPCs.

use std::fmt;
use std::marker::PhantomData;

use super::{Class, Kind, RpcInfo};

/// A struct whose fields are replicated. Only [`#[derive(Actor)]`](derive@super::Actor) implements it.
/// The [module](super) has an example.
// Properties go by their index in the class, and each `kind` must be that property's. Words may run
// on past the value that they start with.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an actor",
    note = "add `#[derive(Actor)]` to it"
)]
pub trait Actor: Sized + Send + Sync + 'static {
    /// The name of the class. It is apart from [`Actor::class`] so that classes can refer to
    /// each other.
    const CLASS_NAME: &'static str;

    /// Describes the class.
    fn class() -> Class;

    /// Appends the words of one property.
    #[doc(hidden)]
    fn write_property(&self, index: usize, kind: &Kind, out: &mut Vec<u64>);

    /// Appends the properties in `mask` in order, and notes in `ends` where each one ends. The
    /// derive unrolls this, since a jump by index costs more than quantising does.
    #[doc(hidden)]
    fn write_properties(&self, class: &Class, mask: u64, out: &mut Vec<u64>, ends: &mut [usize]);

    /// Sets one property from its words.
    #[doc(hidden)]
    fn read_property(&mut self, index: usize, kind: &Kind, words: &[u64]);

    /// Makes an actor from the kind and the words of each property.
    #[doc(hidden)]
    fn from_properties<'a>(property: &mut dyn FnMut(usize) -> (&'a Kind, &'a [u64])) -> Self;
}

/// The arguments of a remote call. Only [`#[derive(Rpc)]`](derive@super::Rpc) implements it.
/// [`Call`](crate::Call) has an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an RPC",
    note = "add `#[derive(Rpc)]` to it, with `#[net(server)]`, `#[net(client)]` or `#[net(multicast)]`"
)]
pub trait Rpc: Sized + 'static {
    /// Describes the call.
    fn info() -> RpcInfo;

    /// Appends the words of the arguments. `args` must be [`RpcInfo::args`].
    #[doc(hidden)]
    fn write_args(&self, args: &Kind, out: &mut Vec<u64>);

    /// Makes the arguments from their words.
    #[doc(hidden)]
    fn read_args(args: &Kind, words: &[u64]) -> Self;
}

/// Says that `R` can be called on this class, which lists it in `#[net(rpcs(..))]`.
#[diagnostic::on_unimplemented(
    message = "`{R}` cannot be called on `{Self}`",
    note = "list it on `{Self}`: `#[net(rpcs({R}))]`"
)]
pub trait Has<R: Rpc>: Actor {}

/// One property of class `T`. The derive makes a constant for each: `Character::HEALTH`.
pub struct Prop<T> {
    index: usize,
    class: PhantomData<fn() -> T>,
}

impl<T> Prop<T> {
    #[doc(hidden)]
    pub const fn new(index: usize) -> Self {
        Self { index, class: PhantomData }
    }

    /// Its index in [`Class::properties`].
    #[inline]
    pub const fn index(self) -> usize {
        self.index
    }
}

impl<T> Clone for Prop<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Prop<T> {}

impl<T> PartialEq for Prop<T> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl<T> Eq for Prop<T> {}

impl<T> fmt::Debug for Prop<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Prop({})", self.index)
    }
}

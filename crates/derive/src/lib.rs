//! Derive macros for Bunchwire. Use them through the `bunchwire` crate.
//!
//! They check what can be seen in the syntax. Whether an attribute suits a field's type is left to
//! constant assertions in the generated code, so that type aliases and named constants work.

mod actor;
mod attributes;
mod blend;
mod field;
mod net;
mod rpc;

use proc_macro::TokenStream;
use syn::DeriveInput;

/// Makes a struct a class of actor, with a property for each field.
///
/// | On the struct, in `#[net(..)]` | |
/// |---|---|
/// | `name = "Crate"` | The class's name, if not the struct's |
/// | `cull_distance = 150.0`, `always_relevant`, `only_relevant_to_owner`, `use_owner_relevancy` | Who sees it; at most one |
/// | `priority = 3.0` | Its share of a full connection |
/// | `update_frequency = 10.0` | The most updates a second |
/// | `full_rate_distance = 30.0` | Beyond it, a player gets every second, fourth or eighth update |
/// | `y_up` | An `orientation` that is an angle turns about y, and not about z |
/// | `rpcs(Poke, Tell)` | The RPCs that can be called on it |
///
/// | On a field | |
/// |---|---|
/// | `position` | Where the actor is: 2 or 3 floats, by default to 0.01 |
/// | `orientation` | How it is turned: an `angle` or a `rotation`. What is attached to it turns along |
/// | `teleports` | A counter to raise with each teleport, which is then never blended |
/// | `owner_writes` | The client that owns the actor writes it |
/// | `initial_only`, `owner_only`, `skip_owner`, `simulated_only`, `autonomous_only`, `custom`, `per_player` | Who gets it; at most one |
///
/// Fields also take the attributes of [`Net`](derive@Net). Each property gets a constant, such as
/// `Character::HEALTH` for `health`.
///
/// The field of a newtype is called `value`. A position without a `range` reaches 2⁴⁰ steps from zero, and takes
/// only the bits that its value needs. With `full_rate_distance`, the rate halves at that distance, at twice it and
/// at four times it, and the owner always gets every update.
#[proc_macro_derive(Actor, attributes(net))]
pub fn derive_actor(input: TokenStream) -> TokenStream {
    derive(input, actor::expand)
}

/// Lets a struct or enum be a property, an argument of an RPC, or a part of either.
///
/// | On a field, in `#[net(..)]` | |
/// |---|---|
/// | `range = 0..=100` | Clamps a number, and sends only the bits that the range needs |
/// | `step = 0.01` | Rounds a float to a multiple of this; needs a `range` |
/// | `angle` | Radians, wrapped into one turn |
/// | `rotation` | `[f32; 4]` is a unit quaternion |
/// | `bits = 10` | The precision of an angle (16) or of each part of a rotation (12) |
/// | `max_len = 32` | The most bytes of text or bytes, or items of a list or map |
/// | `as = [f32; 3]` | Sends a clone, converted with `Into` in both directions |
/// | `skip` | Not sent; the other end has its `Default` |
///
/// - A `range` includes both ends. Numbers in attributes may be named constants.
/// - With a `step`, zero is exact. NaN counts as zero, and raises the same warning as a value out of range.
/// - A rotation is normalised, and sent as its three smallest components in 2 + 3 × `bits` bits, where `bits` is
///   from 4 to 20. It may read back negated, which is the same rotation. An angle has from 1 to 32 bits.
/// - `max_len` applies to the outermost text, list or map, and a longer value is never cut. A length `n` takes
///   2⌊log₂(n + 1)⌋ + 1 bits.
/// - A type cannot hold itself, but classes can refer to themselves and to each other.
#[proc_macro_derive(Net, attributes(net))]
pub fn derive_net(input: TokenStream) -> TokenStream {
    derive(input, net::expand)
}

/// Makes a struct a remote call, with an argument for each field.
///
/// | On the struct, in `#[net(..)]` | |
/// |---|---|
/// | `server`, `client`, `multicast` | Where it runs; exactly one |
/// | `reliable` | Sent again until it arrives |
/// | `validate = Self::is_sane` | A `fn(&Self) -> bool` that a call must pass on arrival |
/// | `name = "Poke"` | The call's name, if not the struct's |
///
/// Fields take the attributes of [`Net`](derive@Net).
#[proc_macro_derive(Rpc, attributes(net))]
pub fn derive_rpc(input: TokenStream) -> TokenStream {
    derive(input, rpc::expand)
}

/// Implements `Blend` for a struct, by the `#[net(..)]` attributes that its fields have anyway.
///
/// An `angle` takes the short way round, a `rotation` the shortest arc, and any other field its own
/// `Blend`, by way of its `as` type if it has one. A field that has none, or is marked `skip`, is taken
/// from the later state. A change of the field marked `teleports` is a jump.
#[proc_macro_derive(Blend, attributes(net))]
pub fn derive_blend(input: TokenStream) -> TokenStream {
    derive(input, blend::expand)
}

fn derive(
    input: TokenStream,
    expand: fn(&DeriveInput) -> syn::Result<proc_macro2::TokenStream>,
) -> TokenStream {
    let expanded = syn::parse(input).and_then(|input| expand(&input));
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}

//! Classes, properties and RPCs, described at run time.
//!
//! A [`Schema`] lists the [`Class`]es that both ends know. Each property has a [`Kind`], which
//! says how its values are quantised into *words*: a self-delimiting sequence of `u64`. Rust
//! values ([`Net`]), JSON and wire bits each convert to and from words, and two values are equal
//! exactly when their words are. The derives only emit descriptions and typed access, and code without
//! Rust types reads a [`Value`] and writes anything that is [`ToValue`].
//!
//! ```
//! use bunchwire::schema::{Actor, Handle, Rpc, Schema};
//!
//! #[derive(Actor)]
//! #[net(cull_distance = 150.0, rpcs(Heal))]
//! struct Character {
//!     #[net(position, step = 0.01)]
//!     position: [f32; 3],
//!     #[net(range = 0..=100)]
//!     health: u8,
//!     #[net(owner_only)]
//!     target: Option<Handle<Character>>,
//! }
//!
//! #[derive(Rpc)]
//! #[net(server, reliable)]
//! struct Heal(u8);
//!
//! let schema = Schema::builder().actor::<Character>().build()?;
//! let class = &schema.classes()[schema.class_named("Character").unwrap()];
//! assert_eq!(class.property("health"), Some(Character::HEALTH.index()));
//! # Ok::<(), bunchwire::schema::SchemaError>(())
//! ```

mod actor;
mod builtin;
mod clamps;
mod class;
mod column;
pub(crate) mod description;
mod epoch;
mod error;
mod file;
mod fingerprint;
mod handle;
mod key;
pub(crate) mod kind;
mod level;
pub(crate) mod mapping;
mod net;
mod registry;
mod rows;
mod transform;
mod validate;
mod value;
mod writes;

pub use actor::{Actor, Has, Prop, Rpc};
pub use builtin::{PlayerController, PlayerState};
pub use bunchwire_derive::{Actor, Net, Rpc};
pub(crate) use clamps::{ClampWarnings, Clamped, watch_clamps};
pub use class::{Class, Condition, Property, Relevancy, RpcInfo, Target};
pub(crate) use column::Column;
pub(crate) use epoch::Epoch;
pub use error::{SchemaError, ValueError};
pub use handle::{ActorId, Handle};
pub use key::{Key, UnknownKey};
pub(crate) use kind::MotionLanes;
pub(crate) use kind::words::take;
pub use kind::{Field, ItemChange, ItemKey, Kind, Steps};
pub use level::Level;
pub(crate) use level::{LevelGuids, Placed};
#[doc(hidden)]
pub use net::{Attribute, Bound, Shape};
pub use net::{Hints, Net};
pub use registry::{Schema, SchemaBuilder};
pub use transform::Transform;
pub(crate) use transform::{compose, through_carriers};
pub use value::{Snapshot, ToValue, Value, ValueWriter};
pub(crate) use writes::{WriteMessage, WrittenValues};

//! Settings, as a plain struct and as Unreal's users write them.
//!
//! A game fills in [`Settings`] itself, or has a [`Config`] make them from ini files and switches.

mod channels;
mod emulation;
mod error;
mod field;
#[cfg(feature = "files")]
mod ini;
mod keys;
#[cfg(feature = "files")]
mod layers;
#[cfg(feature = "files")]
mod resolve;
#[cfg(feature = "files")]
mod section;
mod settings;
mod value;

pub use emulation::Emulation;
pub use error::{ConfigError, Origin};
#[cfg(feature = "files")]
pub use layers::{Config, Entry};
pub use settings::{ChannelDefinition, Envelope, Settings};

pub use crate::wire::WireLayout;

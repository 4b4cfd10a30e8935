//! Settings, as a plain struct and as Unreal's users write them.
//!
//! A game fills in [`Settings`] itself, or has a [`Config`] make them from ini files and switches.

mod channels;
mod emulation;
mod error;
mod field;
mod ini;
mod keys;
mod layers;
mod resolve;
mod section;
mod settings;
mod value;

pub use emulation::Emulation;
pub use error::{ConfigError, Origin};
pub(crate) use error::{printable, suggest, unknown};
pub use layers::{Config, Entry};
pub use settings::{ChannelDefinition, Envelope, Settings};

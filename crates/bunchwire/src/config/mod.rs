//! Settings, as a plain struct and as Unreal's users write them.

mod emulation;
mod error;
mod field;
mod keys;
mod settings;
mod value;

pub use emulation::Emulation;
pub use error::{ConfigError, Origin};
pub(crate) use error::{printable, suggest};
pub use settings::{ChannelDefinition, Envelope, Settings};

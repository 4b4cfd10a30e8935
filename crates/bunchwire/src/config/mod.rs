//! Settings, as a plain struct and as Unreal's users write them.

mod emulation;
mod settings;

pub use emulation::Emulation;
pub use settings::{ChannelDefinition, Envelope, Settings};

//! Settings, as a plain struct and as Unreal's users write them.
//!
//! A game fills in [`Settings`] itself, or has a [`Config`] make them from ini files and switches.
//!
//! # Ini syntax
//!
//! Files are UTF-8, or UTF-16 with a byte order mark, with any line ending. Sections, keys and struct fields
//! ignore case, and a section may appear more than once. A comment starts with `;`, `//` or `#`, on its own line
//! or after a value. A line that ends in `\\` continues on the next.
//!
//! | Line | On an array | On a single value |
//! |---|---|---|
//! | `Key=V` | Replaces all elements | Sets it |
//! | `+Key=V` | Appends, unless it is there | Sets it |
//! | `.Key=V` | Appends | Sets it |
//! | `-Key=V` | Removes an equal element | Unsets it, if it is `V` |
//! | `!Key=ClearArray` | Empties it | Unsets it |
//! | `Key[2]=V` | Replaces that element | An error |
//! | `@Key=Field` | Later additions replace the element with the same `Field` | An error |
//!
//! | Value | Written as |
//! |---|---|
//! | Number | `30`, `0.5`, `60.0f`, `1e3`, `0xff`. Only a comment may follow it |
//! | Boolean | `True` or `False`, `Yes` or `No`, `On` or `Off`, `1` or `0` |
//! | Text | Bare, or in double quotes, where `\"`, `\\` and `\u00e9` are escapes |
//! | Struct | `(Field=Value, Field="text")` |
//!
//! An override without a section counts as written under `IpNetDriver`. An array is edited first by the lines
//! under `Engine.NetDriver`, and then by those under `IpNetDriver`.
//!
//! # Errors and warnings
//!
//! A bad value is an error, even if a later layer replaces it. So is an unknown key in an override. In a file, a
//! misspelt key or section, a key in the wrong net section and a line without `=` are ignored with a warning.
//!
//! These load silently, and have no effect:
//!
//! - `LanServerMaxTickRate`, `ConfiguredLanSpeed`, `NetClientTicksPerSecond`, `SpawnPrioritySeconds`,
//!   `ServerTravelPause`, `MaxPortCountToTry`, `PktFrameDelay` and `InactivePlayerStateLifeSpan`;
//! - `NetDriverDefinitions`, the section of `GameNetworkManager`, and `net.*` variables;
//! - the sections of other drivers (Steam, EOS, demo), and every other section of a project's file.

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

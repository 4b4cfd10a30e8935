//! Unreal-style game networking for any engine.

// The derive macros name this crate by its path, here as in a game.
extern crate self as bunchwire;

pub mod config;
#[cfg(feature = "host")]
pub mod host;
pub mod limits;
pub mod schema;
pub mod wire;

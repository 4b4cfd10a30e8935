//! A running match for fuzz targets to disturb.
//!
//! No target may panic, and each file in `fuzz_targets` describes its input. Besides that:
//!
//! - `datagram`, `client_bunches` and `server_bunches` check that another player is undisturbed.
//! - `schema` checks that an accepted schema can be played with, and restored from.
//! - `checkpoint` and `replay` check the tables of the server that loads the file.
//! - `ini` checks that loaded settings are valid, and `url` that a URL prints and parses back.
//! - `console` parses lines and runs them on a server.

mod builds;
mod game;
mod notices;
mod recordings;
mod tamper;
mod theatre;

pub use builds::{Edit, edited_schema, play_with};
pub use game::{Match, setup};
pub use recordings::{Damage, damaged_replay};
pub use tamper::{Tampering, Venue, tamper};
pub use theatre::{Theatre, Wish};

//! A running match for fuzz targets to disturb.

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

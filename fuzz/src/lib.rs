//! A running match for fuzz targets to disturb.

mod builds;
mod game;
mod tamper;

pub use builds::{Edit, edited_schema, play_with};
pub use game::{Match, setup};
pub use tamper::{Tampering, tamper};

//! A running match for fuzz targets to disturb.

mod game;
mod tamper;

pub use game::Match;
pub use tamper::{Tampering, tamper};

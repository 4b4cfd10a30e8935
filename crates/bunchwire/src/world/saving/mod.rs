//! Writing a world into a checkpoint, and making one from that.

mod forms;
mod game;
mod restore;
mod writer;

pub(crate) use game::GameValues;
pub use game::Saver;
pub(crate) use writer::WorldWriter;

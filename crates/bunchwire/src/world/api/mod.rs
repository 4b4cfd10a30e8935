//! The methods by which a game changes its world. Each checks its arguments, changes a record or a
//! player, and notes in the journal what the next flush has to look at.

mod actors;
mod audience;
mod calls;
mod levels;
mod players;
mod relations;
mod roster;
pub(super) mod spectators;
pub(super) mod staging;
mod values;

//! Players as a game sees them: their seats and pawns, and what outlasts their connections.

#[path = "../common/mod.rs"]
mod common;
mod support;

mod keeping;
mod loading;
mod pawns;
mod seats;

//! The classes that GDScript sees. Their doc comments are the editor's help.

mod action;
mod actor;
mod editor;
mod launch;
mod multiplayer;
mod property;
mod runner;
mod session;

pub use action::BunchwireAction;
pub use actor::{BunchwireActor, Movement};
pub use property::BunchwireProperty;
pub use session::BunchwireSession;

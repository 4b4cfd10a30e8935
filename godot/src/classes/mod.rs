//! The classes that GDScript sees. Their doc comments are the editor's help.

mod action;
mod actor;
mod checkpoint;
mod editor;
mod launch;
mod multiplayer;
mod playback;
mod property;
mod recorder;
mod rewinder;
mod roster;
mod runner;
mod session;
mod threads;

pub use action::BunchwireAction;
pub use actor::{BunchwireActor, Movement};
pub use checkpoint::BunchwireCheckpoint;
pub use playback::BunchwirePlayback;
pub use property::BunchwireProperty;
pub use recorder::BunchwireRecorder;
pub use rewinder::BunchwireRewinder;
pub use roster::BunchwireRoster;
pub use session::BunchwireSession;

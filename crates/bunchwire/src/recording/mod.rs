//! A match as it is recorded, and the file that holds it.
//!
//! Each flush makes a [`Frame`]. Frames add up to a [`RecordedMatch`], against which the next one is
//! encoded. A [`ReplayWriter`] makes the file, a [`Replay`] finds its blocks, and a [`Cursor`] plays them.
//!
//! The file is the line `bunchwire-replay 1` and then [blocks](crate::blocks):
//!
//! | Kind | Holds |
//! |---|---|
//! | 4, which is first | The schema file, deflated |
//! | 5, which is second | The `NetworkVersion`, and for a clip its player |
//! | 1 | A keyframe: one tick, which replaces all before it |
//! | 2 | The changes of some ticks |
//! | 3 | A keyframe that repeats what the blocks before it add up to. Only a seek reads it |
//! | 6 | Marks |
//! | 7 | Nothing: the recording has ended |
//!
//! A block of ticks starts with its last tick and time, so that opening a file builds the index without inflating
//! anything. The rest is deflated columns, which `columns/mod.rs` lists, with the MessagePack forms of `frame.rs`.
//! Each connection is a *screen*, and a tick says which properties of which actors a screen starts or stops
//! following.
//!
//! The writer repeats a keyframe once the changes since are twice its size, or would take a seek through more than
//! 128 MiB of values (eight times the match, if that is more). A reader refuses twice that much, and ticks out of
//! order.

mod actor;
mod block;
mod columns;
mod cursor;
mod effort;
mod error;
mod frame;
mod index;
mod killcam;
#[cfg(feature = "internals")]
pub(crate) mod parts;
mod replay;
mod scan;
mod state;
mod values;
mod writer;

pub(crate) use actor::RecordedActor;
pub(crate) use block::Preamble;
pub(crate) use cursor::{Cursor, Target};
pub use error::ReplayError;
pub use frame::Mark;
pub(crate) use frame::{
    ActorChange, CopyChange, CopyStep, End, Frame, Reach, RecordedCall, RecordedMap,
    RecordedPlayer, Rules, Screen, Stamp,
};
pub(crate) use killcam::{ClipCutter, Lens, RecentPast};
pub use replay::{Clip, Replay};
pub(crate) use state::RecordedMatch;
pub(crate) use writer::ReplayWriter;

/// A recording's NetGUIDs are below this. A server that plays it numbers its own actors from here.
pub(crate) const RECORDED_GUIDS: u64 = crate::schema::Epoch::GUIDS / 2;

type Result<T = ()> = std::result::Result<T, ReplayError>;

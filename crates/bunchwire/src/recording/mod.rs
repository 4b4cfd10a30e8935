//! A match as it is recorded, and the file that holds it. `docs/replays.md` describes that.
//!
//! Each flush makes a [`Frame`]. Frames add up to a [`RecordedMatch`], against which the next one is
//! encoded. A [`ReplayWriter`] makes the file, a [`Replay`] finds its blocks, and a [`Cursor`] plays them.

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

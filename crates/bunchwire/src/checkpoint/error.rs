//! Why a match cannot be restored.

use std::fmt::Display;

use super::Subject;
use crate::schema::SchemaError;
use crate::wording::escape;

/// Why a [`Checkpoint`](super::Checkpoint) cannot be read or restored. The server is as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CheckpointError {
    /// The bytes are of another kind of file.
    #[error("it is not a checkpoint")]
    NotACheckpoint,
    /// The file has a format from the future.
    #[error("it has format version {version}, which needs a newer build")]
    Newer {
        /// The version that it states.
        version: u32,
    },
    /// The file ends before it has all of one tick.
    #[error("it is empty, or ends before its first tick does")]
    CutShort,
    /// A block other than the last fails its checksum.
    #[error("it is damaged at byte {at}")]
    Damaged {
        /// Where that block starts.
        at: usize,
    },
    /// The checksums hold, and the contents cannot be those of a match. This says why.
    #[error("it holds what no server would write: {0}")]
    Invalid(String),
    /// A property has changed in a way that cannot be mapped.
    #[error("it is of a build whose schema does not map to this one: {0}")]
    Schema(#[from] SchemaError),
    /// This build lacks the level of this name.
    #[error("its match is on the map {}, which this build lacks", escape(.0))]
    NoSuchMap(String),
    /// It is past a limit, which this names.
    #[error("it is over a limit: {0}")]
    TooLarge(String),
    /// Its server had shut down.
    #[error("its match has ended")]
    Ended,
    /// The server has a match of its own.
    #[error("the server already has actors or players: restore before the game spawns anything")]
    NotEmpty,
    /// What the game saved does not fit the type that it now asks for.
    #[error("{what} was saved as another type: {cause}")]
    GameValue {
        /// Its name, or its actor.
        what: String,
        /// What serde says.
        cause: String,
    },
}

impl CheckpointError {
    pub(crate) fn invalid(subject: Subject, problem: impl Display) -> Self {
        Self::Invalid(escape(&format!("{subject}: {problem}")))
    }
}

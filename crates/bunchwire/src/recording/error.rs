//! Why a replay cannot be played.

use std::fmt::Display;

use crate::blocks::BadLine;
use crate::schema::SchemaError;
use crate::wire::Malformed;
use crate::wording::escape;

/// Why a [`Replay`](super::Replay) cannot be opened, played any further, or recorded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReplayError {
    /// The system said this.
    #[error("{0}")]
    Unreadable(String),
    /// The bytes are of another kind of file.
    #[error("it is not a replay")]
    NotAReplay,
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
        at: u64,
    },
    /// The checksums hold, and the contents cannot be those of a match. This says why.
    #[error("it holds what no server would write: {0}")]
    Invalid(String),
    /// Its schema is too large, or has changed in a way that cannot be mapped.
    #[error("its schema does not suit this build: {0}")]
    Schema(#[from] SchemaError),
    /// This build lacks the level of this name.
    #[error("it is on the map {}, which this build lacks", escape(.0))]
    NoSuchMap(String),
    /// It is past the [limit](crate::limits) of this name.
    #[error("it is over the limit {0}")]
    TooLarge(&'static str),
    /// The server has a match of its own.
    #[error("the server already has actors or players: play before the game spawns anything")]
    NotEmpty,
}

impl ReplayError {
    pub(super) fn invalid(problem: impl Display) -> Self {
        Self::Invalid(escape(&problem.to_string()))
    }

    pub(crate) fn unreadable(error: std::io::Error) -> Self {
        Self::Unreadable(error.to_string())
    }

    pub(super) fn of_line(line: BadLine) -> Self {
        match line {
            BadLine::OtherFormat => Self::NotAReplay,
            BadLine::CutShort => Self::CutShort,
            BadLine::Newer { version } => Self::Newer { version },
            BadLine::Damaged { at } => Self::Damaged { at: at as u64 },
        }
    }
}

#[doc(hidden)]
impl From<Malformed> for ReplayError {
    fn from(Malformed(problem): Malformed) -> Self {
        Self::invalid(problem)
    }
}

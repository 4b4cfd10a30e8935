//! A block's frames, with like numbers together so that they deflate well.
//!
//! A value is stored as its difference from the last, and a moving one less its last step too. Steady
//! motion is then all zeros.

mod read;
mod write;

pub(super) use read::ColumnReader;
pub(super) use write::ColumnWriter;

use super::actor::Stride;
use super::values::Values;
use super::{RecordedActor, RecordedMatch};

/// All hold packed numbers, except where it says otherwise.
#[derive(Clone, Copy)]
enum Column {
    /// For each frame, its tick and its microseconds, less the last one's.
    Stamps,
    /// For each frame, how many changes, runs of steps and calls it has.
    Counts,
    /// MessagePack, each value after its length: a frame's events, and an actor's rules.
    Events,
    /// Each changed actor's NetGUID, less the one before.
    Actors,
    /// Twice its class, plus one if it has rules, and then the mask of its properties.
    Shapes,
    /// The zigzag residual of each word of a property that is only bounded numbers.
    Residuals,
    /// Bits, as on the wire: other properties as patches, and arguments.
    Bits,
    /// The NetGUID of each run of equal steps, less the one before.
    StepActors,
    /// Its code, any mask, and its length.
    Steps,
    /// Its screens, each less the one before.
    Screens,
    /// Each call's NetGUID, class, RPC, and screen plus one.
    Calls,
}

pub(super) const COLUMNS: usize = Column::Calls as usize + 1;

/// The codes of [`CopyStep`](super::CopyStep)s.
mod code {
    pub const GOES: u64 = 0;
    pub const FREEZES: u64 = 1;
    pub const TAKES: u64 = 2;
    pub const HEARS: u64 = 3;
    pub const FOLLOWS: u64 = 4;
    /// Only in a keyframe. The carrier, the mask of properties that are not blank, and those follow.
    pub const IS_ASLEEP: u64 = 5;
    /// The same after the mask that it follows.
    pub const IS_AWAKE: u64 = 6;
}

/// What an actor's new values are stored against.
#[derive(Clone, Copy)]
struct Baseline<'a> {
    values: &'a Values,
    /// `None` if it is new.
    actor: Option<&'a RecordedActor>,
}

impl<'a> Baseline<'a> {
    fn blank(state: &'a RecordedMatch, guid: u64, class: usize) -> Self {
        Self { values: state.blank(guid, class), actor: None }
    }

    fn of(state: &'a RecordedMatch, is_whole: bool, guid: u64, class: usize) -> Self {
        match state.living(guid).filter(|it| !is_whole && it.class() == class) {
            Some(actor) => Self { values: actor.values(), actor: Some(actor) },
            None => Self::blank(state, guid, class),
        }
    }

    /// Each word of a property, if it goes on as it did.
    fn expected(self, property: usize, rank: Option<usize>) -> impl Iterator<Item = u64> {
        let stride = self.actor.zip(rank).map_or(Stride::default(), |(it, rank)| it.stride(rank));
        let steps = stride.into_iter().chain(std::iter::repeat(0));
        self.values.get(property).iter().zip(steps).map(|(word, step)| word.wrapping_add(step))
    }
}

fn zigzag(difference: u64) -> u64 {
    difference << 1 ^ (difference as i64 >> 63) as u64
}

fn unzigzag(number: u64) -> u64 {
    number >> 1 ^ (number & 1).wrapping_neg()
}

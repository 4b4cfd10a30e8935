//! Where a replay is, and how that is changed.

use std::ops::RangeInclusive;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::schema::{Handle, PlayerState};
use crate::world::WorldError;

/// Where a replay is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Playhead {
    /// From the start of the recording.
    pub time: Duration,
    /// How much of it there is to watch. That grows while the file does.
    pub duration: Duration,
    /// The recording server's [tick](crate::World::tick_number) that the actors are from.
    pub tick: u64,
    /// 1 is as it happened.
    pub speed: f32,
    /// It has been paused. Reaching the end is no pause.
    pub is_paused: bool,
    /// It is at the last tick that the file has so far.
    pub is_at_end: bool,
    /// Spectators cannot move it.
    pub is_broadcast: bool,
    /// The player as whom it is watched.
    pub watched: Option<Handle<PlayerState>>,
    /// The playing server's tick in which the last jump was sent.
    pub(crate) cut: u64,
    /// That server's ticks for each recorded one, in slow motion,
    pub(crate) stretch: u32,
    /// and the time between them.
    pub(crate) period: Duration,
}

impl Playhead {
    /// Whether playing is all that has happened since an `earlier` one.
    pub(super) fn only_follows(&self, earlier: &Self) -> bool {
        let Self { time, duration, tick, period, .. } = *earlier;
        !self.is_paused && Self { time, duration, tick, period, ..*self } == *earlier
    }
}

/// What to do with a replay.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cue {
    /// Stand still.
    Pause,
    /// Go on.
    Play,
    /// Play this many times as fast as it happened, within [`Cue::SPEEDS`].
    Speed(f32),
    /// Jump to the last tick at or before this time from the start. Calls on the way are left out.
    Seek(Duration),
    /// The same for a tick of the recording server.
    SeekTick(u64),
    /// Pause, and play one tick.
    Step,
    /// Pause, and jump back by one tick.
    StepBack,
}

impl Cue {
    /// The speeds that a replay can have.
    pub const SPEEDS: RangeInclusive<f32> = 0.01..=100.0;

    pub(super) fn check(self) -> Result<(), WorldError> {
        match self {
            Self::Speed(speed) if !Self::SPEEDS.contains(&speed) => Err(WorldError::NoSuchSpeed),
            _ => Ok(()),
        }
    }
}

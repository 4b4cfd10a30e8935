//! Killcams: the last seconds of a match, and clips that are cut from them.

mod cutter;
mod lens;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use cutter::ClipCutter;
pub(crate) use lens::Lens;

use super::{Frame, RecordedMatch, Result};
use crate::limits::KILLCAM_BYTES;
use crate::schema::Schema;

pub(crate) struct RecentPast {
    length: Duration,
    /// The match before `frames`.
    base: RecordedMatch,
    frames: VecDeque<Arc<Frame>>,
    bytes: usize,
}

impl RecentPast {
    /// Its first frame is whole.
    pub fn new(schema: Schema, length: Duration) -> Self {
        Self { length, base: RecordedMatch::new(schema), frames: VecDeque::new(), bytes: 0 }
    }

    pub fn set_length(&mut self, length: Duration) {
        self.length = length;
    }

    pub fn push(&mut self, frame: Arc<Frame>) -> Result {
        let start = frame.stamp.time.saturating_sub(self.length);
        self.bytes += frame.bytes();
        self.frames.push_back(frame);
        while self.frames.len() > 1
            && let Some(oldest) =
                self.frames.pop_front_if(|it| it.stamp.time < start || self.bytes > KILLCAM_BYTES)
        {
            self.bytes -= oldest.bytes();
            self.base.apply(&oldest, |_| true)?;
        }
        Ok(())
    }

    /// Starts on a clip of up to this `length`, which ends with the last frame.
    pub fn cut(&self, lens: Lens, length: Duration) -> ClipCutter {
        let end = self.frames.back().map_or(Duration::ZERO, |frame| frame.stamp.time);
        let state = self.base.with_screens(|screen| lens.uses(screen));
        ClipCutter::new(state, self.frames.clone(), end.saturating_sub(length), lens)
    }
}

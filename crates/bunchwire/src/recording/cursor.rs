//! Moving through a replay, frame by frame or by a jump.

use std::time::Duration;

use super::block::{self, BlockKind};
use super::columns::ColumnReader;
use super::{Frame, RecordedMatch, Replay, ReplayError, Result, Screen, Stamp};

/// The last frame that is after neither this tick nor this time.
#[derive(Clone, Copy)]
pub(crate) struct Target(Stamp);

impl Target {
    pub fn time(time: Duration) -> Self {
        Self(Stamp { tick: u64::MAX, time })
    }

    pub fn tick(tick: u64) -> Self {
        Self(Stamp { tick, time: Duration::MAX })
    }

    /// The same, but no later than `time`.
    pub fn by(self, time: Duration) -> Self {
        Self(Stamp { time: time.min(self.0.time), ..self.0 })
    }

    fn admits(self, stamp: Stamp) -> bool {
        stamp.tick <= self.0.tick && stamp.time <= self.0.time
    }
}

pub(crate) struct Cursor {
    replay: Replay,
    state: RecordedMatch,
    /// The only one whose copies `state` has.
    screen: Option<Screen>,
    columns: ColumnReader,
    /// The stamps that its frames must follow, and reach at most. The index relies on that.
    span: (Option<Stamp>, Stamp),
    /// Where the block after those starts. `None` while `state` is unsound.
    next_block: Option<u64>,
}

impl Cursor {
    /// It has no frame before the first seek.
    pub fn new(replay: Replay) -> Self {
        let state = RecordedMatch::new(replay.schema().clone());
        let (columns, span) = Default::default();
        Self { replay, state, screen: None, columns, span, next_block: None }
    }

    pub fn replay(&self) -> &Replay {
        &self.replay
    }

    pub fn refresh(&mut self) -> &Replay {
        self.replay.refresh();
        &self.replay
    }

    pub fn state(&self) -> &RecordedMatch {
        &self.state
    }

    pub fn screen(&self) -> Option<Screen> {
        self.screen
    }

    /// Goes to a frame, or else to the first, and keeps the copies of one `screen` from there on.
    pub fn seek(&mut self, target: Target, screen: Option<Screen>) -> Result {
        let ((keyframe, at), now) =
            (self.replay.keyframe(|it| target.admits(it))?, self.state.stamp());
        let is_on_the_way =
            self.next_block.is_some() && keyframe.tick <= now.tick && target.admits(now);
        if std::mem::replace(&mut self.screen, screen) != screen || !is_on_the_way {
            self.guarded(|cursor| cursor.load_keyframe(at))?;
        }
        while self.next(target)?.is_some() {}
        Ok(())
    }

    /// Takes the next frame, if there is one within `limit`.
    pub fn next(&mut self, limit: Target) -> Result<Option<Frame>> {
        self.guarded(|cursor| match cursor.peek()? {
            Some(stamp) if limit.admits(stamp) => cursor.take_frame().map(Some),
            _ => Ok(None),
        })
    }

    /// After a failure, only a keyframe can follow.
    fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        work(self).inspect_err(|_| (self.columns, self.next_block) = Default::default())
    }

    fn load_keyframe(&mut self, at: u64) -> Result {
        let block = self.replay.block(at)?.ok_or(ReplayError::Damaged { at })?;
        self.columns = ColumnReader::new(block::unpack_frames(&block.contents)?, true)?;
        self.span = (None, block::split_frames(&block.contents)?.0);
        self.next_block = Some(block.end);
        self.take_frame().map(drop)
    }

    fn peek(&mut self) -> Result<Option<Stamp>> {
        loop {
            if let Some(stamp) = self.columns.peek()? {
                return Ok(Some(stamp));
            }
            let block = self.next_block.map(|at| self.replay.block(at)).transpose()?;
            let Some(block) = block.flatten() else { return Ok(None) };
            self.next_block = Some(block.end);
            match block.kind {
                BlockKind::Keyframe | BlockKind::Changes => {
                    let columns = block::unpack_frames(&block.contents)?;
                    self.columns = ColumnReader::new(columns, block.kind == BlockKind::Keyframe)?;
                    self.span = (Some(self.span.1), block::split_frames(&block.contents)?.0);
                }
                BlockKind::Recap => {
                    if block::split_frames(&block.contents)?.0 != self.state.stamp() {
                        return Err(ReplayError::invalid("a keyframe is of another tick"));
                    }
                    self.state.pass_keyframe();
                }
                _ => {}
            }
        }
    }

    fn take_frame(&mut self) -> Result<Frame> {
        let frame = self.columns.read(&mut self.state, self.screen)?;
        let ((before, last), Stamp { tick, time }) = (self.span, frame.stamp);
        let follows = before.is_none_or(|it| it.tick < tick && it.time <= time);
        if !follows || tick > last.tick || time > last.time {
            return Err(ReplayError::invalid("its ticks are out of order"));
        }
        if !frame.is_whole && self.state.effort().is_excessive() {
            return Err(ReplayError::invalid("its keyframes are too far apart"));
        }
        self.span.0 = Some(frame.stamp);
        self.state.apply(&frame, |_| true)?;
        Ok(frame)
    }
}

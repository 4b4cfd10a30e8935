//! Turning frames into a replay's bytes, on any thread.

use std::time::Duration;

use super::block::{self, BlockKind, Preamble};
use super::columns::ColumnWriter;
use super::{Frame, Mark, RecordedMatch, Result, Stamp};
use crate::limits::MARKS;
use crate::schema::Schema;

/// A keyframe is repeated when the changes since are this many times its size, before deflating. That
/// bounds both its share of the file and the work of a seek.
const CHANGES_PER_KEYFRAME: usize = 2;
/// But not for fewer bytes of changes than this.
const LEAST_CHANGES: usize = 128 * 1024;
/// A block is closed at this size, even if nobody asks for it.
const BLOCK_BYTES: usize = 256 * 1024;

pub(crate) struct ReplayWriter {
    state: RecordedMatch,
    columns: ColumnWriter,
    /// The first frame's time, and the last one's stamp.
    clock: Option<(Duration, Stamp)>,
    marks: Vec<Mark>,
    marks_left: usize,
    /// How many more bytes of changes make the next keyframe due.
    room: usize,
    file: Vec<u8>,
}

impl ReplayWriter {
    pub fn new(schema: &Schema, preamble: Preamble) -> Result<Self> {
        Ok(Self::behind(block::opening(schema)?, RecordedMatch::new(schema.clone()), preamble))
    }

    /// One that leaves out the schema, which a client has. Its first frame replaces all of `state`.
    pub(super) fn of_clip(state: RecordedMatch, preamble: Preamble) -> Self {
        Self::behind(Vec::new(), state, preamble)
    }

    fn behind(mut file: Vec<u8>, state: RecordedMatch, preamble: Preamble) -> Self {
        BlockKind::Preamble.append(&pack(&preamble), &mut file);
        let (columns, marks) = Default::default();
        Self { state, columns, clock: None, marks, marks_left: MARKS, room: 0, file }
    }

    /// The first frame is whole.
    pub fn push(&mut self, frame: &Frame) -> Result {
        let stamp = self.stamp(frame.stamp);
        if frame.is_whole {
            self.close(BlockKind::Changes)?;
        }
        self.state.load_map(&frame.events);
        self.columns.write_changes(stamp, frame, &self.state);
        let news = self.state.apply(frame, |_| true)?;
        self.columns.write_steps(news, &self.state);
        let names = frame.marks.iter().take(self.marks_left);
        self.marks_left -= names.len();
        self.marks.extend(names.map(|name| Mark { time: stamp.time, name: name.clone() }));

        if frame.is_whole {
            self.close(BlockKind::Keyframe)
        } else if self.columns.bytes() >= self.room || self.state.effort().needs_keyframe() {
            self.close(BlockKind::Changes)?;
            self.recap(stamp)
        } else if self.columns.bytes() >= BLOCK_BYTES {
            self.close(BlockKind::Changes)
        } else {
            Ok(())
        }
    }

    /// A file's ticks and times never go back, whatever a restore does to the server's.
    fn stamp(&mut self, given: Stamp) -> Stamp {
        let (start, last) = self.clock.get_or_insert((given.time, Stamp::default()));
        last.tick = given.tick.max(last.tick + 1);
        let micros = given.time.saturating_sub(*start).as_micros() as u64;
        last.time = Duration::from_micros(micros).max(last.time);
        *last
    }

    fn recap(&mut self, stamp: Stamp) -> Result {
        let frame = self.state.to_keyframe();
        self.columns.write_changes(stamp, &frame, &self.state);
        self.columns.write_steps(frame.copies.iter().collect(), &self.state);
        self.state.pass_keyframe();
        self.close(BlockKind::Recap)
    }

    fn close(&mut self, kind: BlockKind) -> Result {
        let Some(stamp) = self.columns.stamp() else { return Ok(()) };
        let columns = self.columns.finish();
        self.room = match kind {
            BlockKind::Changes => self.room.saturating_sub(columns.len()),
            _ => (CHANGES_PER_KEYFRAME * columns.len()).max(LEAST_CHANGES),
        };
        kind.append(&block::pack_frames(stamp, &columns)?, &mut self.file);
        if !self.marks.is_empty() {
            BlockKind::Marks.append(&pack(&std::mem::take(&mut self.marks)), &mut self.file);
        }
        Ok(())
    }

    /// The bytes to append to the file, so that it has every frame so far.
    pub fn take(&mut self) -> Result<Vec<u8>> {
        self.close(BlockKind::Changes).map(|()| std::mem::take(&mut self.file))
    }

    /// The same for the last time.
    pub fn finish(&mut self) -> Result<Vec<u8>> {
        let mut bytes = self.take()?;
        BlockKind::End.append(&[], &mut bytes);
        Ok(bytes)
    }
}

fn pack(value: &impl serde::Serialize) -> Vec<u8> {
    rmp_serde::to_vec(value).expect("what we record is plain data")
}

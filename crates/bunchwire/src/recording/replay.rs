//! An open replay: its schema, its length, its marks, and where its keyframes are.

use std::fmt;
use std::io::{self, Read, Seek};
use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;

use super::block::{self, BlockKind, Preamble};
use super::index::Index;
use super::scan::{Block, Blocks};
use super::{Mark, ReplayError, Result, Stamp};
use crate::limits::{MARK_BYTES, MARKS};
use crate::schema::Schema;

/// A recorded match, for a [`Playback`](crate::replay::Playback) or a [server](crate::Server::play) to play.
///
/// Opening reads through the file once, and keeps only an index. A file that is cut short or damaged gives
/// what comes before that, and one that is still being written grows as it plays.
pub struct Replay {
    blocks: Blocks,
    schema: Schema,
    preamble: Preamble,
    keyframes: Index,
    marks: Vec<Mark>,
    last: Stamp,
    /// Where the last sound block ends.
    end: u64,
    is_finished: bool,
    damage: Option<ReplayError>,
}

impl Replay {
    /// Opens one that is in memory.
    pub fn from_bytes(bytes: impl AsRef<[u8]> + Send + 'static) -> Result<Self> {
        Self::from_reader(io::Cursor::new(bytes))
    }

    /// Opens one from anywhere. It is read again as it plays.
    pub fn from_reader(source: impl Read + Seek + Send + 'static) -> Result<Self> {
        let mut blocks = Blocks::new(source);
        let start = blocks.check_line()?;
        let first = expect(&mut blocks, start, BlockKind::Schema)?;
        Self::behind(blocks, block::read_schema(&first.contents)?, first.end)
    }

    fn behind(mut blocks: Blocks, schema: Schema, start: u64) -> Result<Self> {
        let Block { contents, end, .. } = expect(&mut blocks, start, BlockKind::Preamble)?;
        let mut replay = Self {
            blocks,
            schema,
            preamble: unpack(&contents)?,
            keyframes: Index::new(),
            marks: Vec::new(),
            last: Stamp::default(),
            end,
            is_finished: false,
            damage: None,
        };
        replay.refresh();
        match replay.keyframes.first().is_none() {
            true => Err(replay.damage.unwrap_or(ReplayError::CutShort)),
            false => Ok(replay),
        }
    }

    #[cfg(feature = "host")]
    pub(crate) fn starts_like_one(source: impl Read + Seek + Send + 'static) -> bool {
        matches!(Blocks::new(source).check_line(), Ok(_) | Err(ReplayError::Newer { .. }))
    }

    /// The schema of the build that recorded it.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// That server's `NetworkVersion`, if it stated one.
    pub fn network_version(&self) -> Option<u32> {
        self.preamble.network_version
    }

    /// The time from its first tick to its last so far.
    pub fn duration(&self) -> Duration {
        self.last.time
    }

    /// The recording server's first and last [ticks](crate::World::tick_number).
    pub fn ticks(&self) -> std::ops::RangeInclusive<u64> {
        self.keyframes.first().unwrap_or_default().0.tick..=self.last.tick
    }

    /// In order.
    pub fn marks(&self) -> &[Mark] {
        &self.marks
    }

    /// Whether its server has stopped recording. Otherwise it still does, or was killed.
    pub fn is_finished(&self) -> bool {
        self.is_finished
    }

    /// Why it ends before its file does, if that is not just a torn last block.
    pub fn damage(&self) -> Option<&ReplayError> {
        self.damage.as_ref()
    }

    pub(crate) fn watched_at_first(&self) -> Option<u32> {
        self.preamble.watched
    }

    /// Takes in the blocks that have been added.
    pub(crate) fn refresh(&mut self) {
        while !self.is_finished && self.damage.is_none() {
            let block = self.blocks.read(self.end).transpose();
            let Some(block) = block else { return };
            self.damage = block.and_then(|block| self.index(&block)).err();
        }
    }

    fn index(&mut self, block: &Block) -> Result {
        match block.kind {
            BlockKind::Keyframe | BlockKind::Recap | BlockKind::Changes => {
                let (stamp, _) = block::split_frames(&block.contents)?;
                if stamp.tick < self.last.tick || stamp.time < self.last.time {
                    return Err(ReplayError::invalid("its time goes back"));
                }
                if block.kind == BlockKind::Recap && self.keyframes.last() == Some(stamp) {
                    return Err(ReplayError::invalid("a tick has two keyframes"));
                }
                if block.kind != BlockKind::Changes {
                    self.keyframes.push(stamp, self.end);
                }
                self.last = stamp;
            }
            BlockKind::Marks if block.contents.len() <= 2 * MARKS * MARK_BYTES => {
                let marks = unpack::<Vec<Mark>>(&block.contents)?.into_iter();
                let marks = marks.filter(|mark| mark.name.len() <= MARK_BYTES);
                self.marks.extend(marks.take(MARKS - self.marks.len()));
            }
            BlockKind::Marks => return Err(ReplayError::TooLarge("MARKS")),
            BlockKind::End => self.is_finished = true,
            BlockKind::Schema | BlockKind::Preamble => {
                return Err(ReplayError::invalid("its blocks are out of order"));
            }
        }
        self.end = block.end;
        Ok(())
    }

    /// The last keyframe that `is_early_enough`, or else the first.
    pub(super) fn keyframe(
        &mut self,
        is_early_enough: impl Fn(Stamp) -> bool,
    ) -> Result<(Stamp, u64)> {
        let mut found = self.keyframes.find(&is_early_enough);
        if !self.keyframes.has_all() {
            self.walk(found.1, is_early_enough, |stamp, at| found = (stamp, at))?;
        }
        Ok(found)
    }

    #[cfg(feature = "internals")]
    pub(crate) fn keyframe_ticks(&mut self) -> Result<Vec<u64>> {
        let (mut ticks, (_, start)) = (Vec::new(), self.keyframes.find(|_| false));
        self.walk(start, |_| true, |stamp, _| ticks.push(stamp.tick)).map(|()| ticks)
    }

    /// Visits each keyframe from the block that starts `at`, while the blocks are early enough.
    fn walk(
        &mut self,
        mut at: u64,
        is_early_enough: impl Fn(Stamp) -> bool,
        mut visit: impl FnMut(Stamp, u64),
    ) -> Result {
        while let Some(Block { kind, contents, end }) = self.block(at)? {
            if let BlockKind::Keyframe | BlockKind::Recap | BlockKind::Changes = kind {
                match block::split_frames(&contents)?.0 {
                    stamp if !is_early_enough(stamp) => break,
                    stamp if kind != BlockKind::Changes => visit(stamp, at),
                    _ => {}
                }
            }
            at = end;
        }
        Ok(())
    }

    /// A block that has been indexed.
    pub(super) fn block(&mut self, at: u64) -> Result<Option<Block>> {
        match at < self.end {
            true => self.blocks.read(at)?.ok_or(ReplayError::Damaged { at }).map(Some),
            false => Ok(None),
        }
    }
}

impl fmt::Debug for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replay").field("duration", &self.duration()).finish_non_exhaustive()
    }
}

fn expect(blocks: &mut Blocks, at: u64, kind: BlockKind) -> Result<Block> {
    let block = Some(blocks.read(at)?.ok_or(ReplayError::CutShort)?).filter(|it| it.kind == kind);
    block.ok_or_else(|| ReplayError::invalid("its blocks are out of order"))
}

fn unpack<T: DeserializeOwned>(contents: &[u8]) -> Result<T> {
    rmp_serde::from_slice(contents).map_err(ReplayError::invalid)
}

/// A [killcam](crate::Server::send_killcam) that has arrived: a short replay. Its clones share the bytes.
#[derive(Clone)]
pub struct Clip {
    schema: Schema,
    /// All but the schema's.
    blocks: Arc<[u8]>,
}

impl Clip {
    pub(crate) fn new(schema: Schema, blocks: Vec<u8>) -> Self {
        Self { schema, blocks: blocks.into() }
    }

    /// Opens it for a [`Playback`](crate::replay::Playback).
    pub fn open(&self) -> Result<Replay> {
        Replay::behind(Blocks::new(io::Cursor::new(self.blocks.clone())), self.schema.clone(), 0)
    }

    /// It as a replay's file, to save.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok([&block::opening(&self.schema)?, &*self.blocks].concat())
    }
}

impl fmt::Debug for Clip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Clip").field("bytes", &self.blocks.len()).finish_non_exhaustive()
    }
}

//! Finding a file's blocks, and checking them.

use std::io::{self, BufReader, Read, Seek, SeekFrom};

use super::block::{BlockKind, FORMAT};
use super::{ReplayError, Result};
use crate::blocks::{HEAD_BYTES, Head};
use crate::limits::REPLAY_BLOCK_BYTES;

/// Longer than any first line.
const LINE_BYTES: u64 = 64;

trait Source: Read + Seek + Send {}

impl<T: Read + Seek + Send> Source for T {}

pub(super) struct Blocks {
    source: BufReader<Box<dyn Source>>,
    /// Where that is, unless a read has failed or fallen short.
    position: Option<u64>,
}

pub(super) struct Block {
    pub kind: BlockKind,
    pub contents: Vec<u8>,
    /// Where the next one starts.
    pub end: u64,
}

impl Blocks {
    pub fn new(source: impl Read + Seek + Send + 'static) -> Self {
        Self { source: BufReader::new(Box::new(source)), position: None }
    }

    /// Returns where the first block starts.
    pub fn check_line(&mut self) -> Result<u64> {
        let start = self.bytes(0, LINE_BYTES).map_err(ReplayError::unreadable)?;
        FORMAT.check_line(&start).map(|length| length as u64).map_err(ReplayError::of_line)
    }

    /// The block that starts `at`. `None` at the end of the file, which may be torn or still being written.
    pub fn read(&mut self, at: u64) -> Result<Option<Block>> {
        let (start, head) = (at + HEAD_BYTES as u64, self.bytes(at, HEAD_BYTES as u64));
        let Ok(head) = head.map_err(ReplayError::unreadable)?.try_into() else { return Ok(None) };
        let Some((kind, head)) =
            Head::read(&head).and_then(|it| Some((BlockKind::of(it.kind)?, it)))
        else {
            return self.torn_unless_followed(at);
        };
        if head.length > REPLAY_BLOCK_BYTES as u64 {
            return Err(ReplayError::TooLarge("REPLAY_BLOCK_BYTES"));
        }
        match self.bytes(start, head.length).map_err(ReplayError::unreadable)? {
            contents if (contents.len() as u64) < head.length => Ok(None),
            contents if !head.vouches_for(&contents) => self.torn_unless_followed(at),
            contents => Ok(Some(Block { kind, contents, end: start + head.length })),
        }
    }

    /// After a power cut, a file can have its new length and zeros for its last bytes.
    fn torn_unless_followed(&mut self, at: u64) -> Result<Option<Block>> {
        self.position = None;
        match (&mut self.source).bytes().find(|byte| !matches!(byte, Ok(0))) {
            None => Ok(None),
            Some(Ok(_)) => Err(ReplayError::Damaged { at }),
            Some(Err(error)) => Err(ReplayError::unreadable(error)),
        }
    }

    /// Fewer if the file ends first.
    fn bytes(&mut self, at: u64, count: u64) -> io::Result<Vec<u8>> {
        if self.position.take() != Some(at) {
            self.source.seek(SeekFrom::Start(at))?;
        }
        let mut bytes = Vec::new();
        (&mut self.source).take(count).read_to_end(&mut bytes)?;
        self.position = Some(at + bytes.len() as u64);
        Ok(bytes)
    }
}

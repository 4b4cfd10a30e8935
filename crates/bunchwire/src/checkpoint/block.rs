//! A checkpoint's [blocks](crate::blocks), whose contents are entries.
//!
//! ```text
//! entry:  key, less the one before · length · value
//! ```
//!
//! Its numbers are MessagePack's.

use super::CheckpointError;
use super::key::EntryKey;
use crate::blocks::{BadLine, Format, HEAD_BYTES, Head};

pub(super) const FORMAT: Format = Format { name: "bunchwire-checkpoint", version: 1 };

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum BlockKind {
    /// It replaces all that is before it.
    Keyframe = 1,
    Changes = 2,
}

pub(super) struct Block<'a> {
    pub kind: BlockKind,
    /// Where it starts in its file.
    at: usize,
    entries: &'a [u8],
}

/// The whole blocks of a file, and where the last of them ends.
pub(super) fn split(file: &[u8]) -> Result<(Vec<Block<'_>>, usize), CheckpointError> {
    let (mut blocks, mut at) = (Vec::new(), FORMAT.check_line(file).map_err(refusal)?);
    while let Some(block) = Block::read(file, at)? {
        at += HEAD_BYTES + block.entries.len();
        blocks.push(block);
    }
    Ok((blocks, at))
}

fn refusal(line: BadLine) -> CheckpointError {
    match line {
        BadLine::OtherFormat => CheckpointError::NotACheckpoint,
        BadLine::CutShort => CheckpointError::CutShort,
        BadLine::Newer { version } => CheckpointError::Newer { version },
        BadLine::Damaged { at } => CheckpointError::Damaged { at },
    }
}

impl<'a> Block<'a> {
    /// `None` at the end of the file, which may be torn.
    fn read(file: &'a [u8], at: usize) -> Result<Option<Self>, CheckpointError> {
        // After a power cut, a file can have its new length and zeros for its last bytes.
        let torn_unless_followed = |rest: &[u8]| match rest.iter().all(|&byte| byte == 0) {
            true => Ok(None),
            false => Err(CheckpointError::Damaged { at }),
        };
        let Some((head, rest)) = file[at..].split_first_chunk::<HEAD_BYTES>() else {
            return Ok(None);
        };
        let kinds = [BlockKind::Keyframe, BlockKind::Changes];
        let kind = kinds.into_iter().find(|&it| it as u8 == head[0]);
        let Some((head, kind)) = Head::read(head).zip(kind) else {
            return torn_unless_followed(rest);
        };
        match usize::try_from(head.length).ok().and_then(|length| rest.split_at_checked(length)) {
            None => Ok(None),
            Some((entries, _)) if head.vouches_for(entries) => Ok(Some(Self { kind, at, entries })),
            Some((_, rest)) => torn_unless_followed(rest),
        }
    }

    pub fn for_each_entry(
        &self,
        mut each: impl FnMut(EntryKey, &[u8]),
    ) -> Result<(), CheckpointError> {
        let (mut rest, mut key) = (self.entries, EntryKey::default());
        while !rest.is_empty() {
            let mut number = || rmp::decode::read_int::<u64, _>(&mut rest).ok();
            let entry = number().zip(number()).and_then(|(gap, length)| {
                Some((key.0.checked_add(gap)?, rest.split_off(..usize::try_from(length).ok()?)?))
            });
            let value;
            (key.0, value) = entry.ok_or(CheckpointError::Damaged { at: self.at })?;
            each(key, value);
        }
        Ok(())
    }
}

pub(super) struct BlockWriter {
    bytes: Vec<u8>,
    start: usize,
    last: EntryKey,
}

impl BlockWriter {
    /// Starts a block behind `bytes`.
    pub fn new(mut bytes: Vec<u8>, kind: BlockKind) -> Self {
        let start = bytes.len();
        bytes.resize(start + HEAD_BYTES, 0);
        bytes[start] = kind as u8;
        Self { bytes, start, last: EntryKey::default() }
    }

    /// Keys come in ascending order.
    pub fn push(&mut self, key: EntryKey, value: &[u8]) {
        for number in [key.0 - std::mem::replace(&mut self.last, key).0, value.len() as u64] {
            rmp::encode::write_uint(&mut self.bytes, number).expect("memory takes any write");
        }
        self.bytes.extend_from_slice(value);
    }

    pub fn finish(mut self) -> Vec<u8> {
        let (head, entries) = self.bytes[self.start..].split_at_mut(HEAD_BYTES);
        head.copy_from_slice(&Head::of(head[0], entries));
        self.bytes
    }
}

//! A checkpoint's file: a line with its version, and then blocks.
//!
//! ```text
//! block:  kind u8 · length u64 · CRC-32 of the entries · CRC-32 of these 13 bytes · entries
//! entry:  key, less the one before · length · value
//! ```
//!
//! An entry's numbers are MessagePack's, and a block's are little-endian.

use super::CheckpointError;
use super::key::EntryKey;

const MARK: &str = "bunchwire-checkpoint ";
const VERSION: u32 = 1;
const HEAD_BYTES: usize = 17;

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

pub(super) fn file_header() -> Vec<u8> {
    format!("{MARK}{VERSION}\n").into()
}

/// The whole blocks of a file, and where the last of them ends.
pub(super) fn split(file: &[u8]) -> Result<(Vec<Block<'_>>, usize), CheckpointError> {
    let (mut blocks, mut at) = (Vec::new(), read_header(file)?);
    while let Some(block) = Block::read(file, at)? {
        at += HEAD_BYTES + block.entries.len();
        blocks.push(block);
    }
    Ok((blocks, at))
}

/// Returns its length.
fn read_header(file: &[u8]) -> Result<usize, CheckpointError> {
    let header = file_header();
    if file.starts_with(&header) {
        return Ok(header.len());
    }
    if header.starts_with(file) {
        return Err(CheckpointError::CutShort);
    }
    let rest = file.strip_prefix(MARK.as_bytes()).ok_or(CheckpointError::NotACheckpoint)?;
    let line = rest.split(|&byte| byte == b'\n').next().and_then(|it| str::from_utf8(it).ok());
    Err(match line.and_then(|line| line.parse().ok()) {
        Some(version) if version > VERSION => CheckpointError::Newer { version },
        _ => CheckpointError::Damaged { at: MARK.len() },
    })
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
        let length = u64::from_le_bytes(std::array::from_fn(|byte| head[1 + byte]));
        let kind =
            [BlockKind::Keyframe, BlockKind::Changes].into_iter().find(|&it| it as u8 == head[0]);
        let Some(kind) = kind.filter(|_| head[13..] == checksum(&head[..13])) else {
            return torn_unless_followed(rest);
        };
        match usize::try_from(length).ok().and_then(|length| rest.split_at_checked(length)) {
            None => Ok(None),
            Some((entries, _)) if head[9..13] == checksum(entries) => {
                Ok(Some(Self { kind, at, entries }))
            }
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

fn checksum(bytes: &[u8]) -> [u8; 4] {
    crc32fast::hash(bytes).to_le_bytes()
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
        head[1..9].copy_from_slice(&(entries.len() as u64).to_le_bytes());
        head[9..13].copy_from_slice(&checksum(entries));
        let (checked, own) = head.split_at_mut(13);
        own.copy_from_slice(&checksum(checked));
        self.bytes
    }
}

//! A replay's kinds of [block](crate::blocks), and what each holds.
//!
//! ```text
//! frames:  the last one's tick u64 · its microseconds u64 · deflated columns
//! ```

use std::time::Duration;

use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_with_limit};
use serde::{Deserialize, Serialize};

use super::{ReplayError, Result, Stamp};
use crate::blocks::{Format, Head};
use crate::limits::{REPLAY_BLOCK_BYTES, SCHEMA_BYTES};
use crate::schema::Schema;

pub(super) const FORMAT: Format = Format { name: "bunchwire-replay", version: 1 };
/// A fast one, since clips and recordings in memory are deflated on the tick's thread.
const DEFLATE_LEVEL: u8 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum BlockKind {
    /// One frame, which replaces all that is before it.
    Keyframe = 1,
    Changes = 2,
    /// A keyframe that only repeats what the frames before it add up to, for seeking.
    Recap = 3,
    /// The schema's file, deflated. It comes first.
    Schema = 4,
    /// MessagePack. It comes second.
    Preamble = 5,
    /// A list of them, as MessagePack.
    Marks = 6,
    /// It is empty, and says that no more will be written.
    End = 7,
}

impl BlockKind {
    pub fn of(byte: u8) -> Option<Self> {
        use BlockKind::*;
        [Keyframe, Changes, Recap, Schema, Preamble, Marks, End]
            .into_iter()
            .find(|&it| it as u8 == byte)
    }

    pub fn append(self, contents: &[u8], file: &mut Vec<u8>) {
        file.extend(Head::of(self as u8, contents));
        file.extend(contents);
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Preamble {
    /// The setting, so that the clients of the match can watch it.
    pub network_version: Option<u32>,
    /// The player as whom it is watched at first.
    pub watched: Option<u32>,
}

/// A file's first line and block.
pub(super) fn opening(schema: &Schema) -> Result<Vec<u8>> {
    let (mut file, text) = (FORMAT.line(), schema.to_checked_json()?);
    BlockKind::Schema.append(&compress_to_vec(text.as_bytes(), DEFLATE_LEVEL), &mut file);
    Ok(file)
}

pub(super) fn read_schema(contents: &[u8]) -> Result<Schema> {
    let bytes = inflate(contents, SCHEMA_BYTES, "SCHEMA_BYTES")?;
    Ok(Schema::from_remote_json(str::from_utf8(&bytes).map_err(ReplayError::invalid)?)?)
}

pub(super) fn pack_frames(last: Stamp, columns: &[u8]) -> Result<Vec<u8>> {
    if columns.len() > REPLAY_BLOCK_BYTES {
        return Err(ReplayError::TooLarge("REPLAY_BLOCK_BYTES"));
    }
    let stamp = [last.tick, last.time.as_micros() as u64].map(u64::to_le_bytes);
    Ok([stamp.as_flattened(), &compress_to_vec(columns, DEFLATE_LEVEL)].concat())
}

/// The last frame's stamp, and the columns as they are stored.
pub(super) fn split_frames(contents: &[u8]) -> Result<(Stamp, &[u8])> {
    let &[tick, micros, ..] = contents.as_chunks().0 else {
        return Err(ReplayError::invalid("a block has no tick"));
    };
    let time = Duration::from_micros(u64::from_le_bytes(micros));
    Ok((Stamp { tick: u64::from_le_bytes(tick), time }, &contents[16..]))
}

pub(super) fn unpack_frames(contents: &[u8]) -> Result<Vec<u8>> {
    inflate(split_frames(contents)?.1, REPLAY_BLOCK_BYTES, "REPLAY_BLOCK_BYTES")
}

fn inflate(bytes: &[u8], most: usize, limit: &'static str) -> Result<Vec<u8>> {
    decompress_to_vec_with_limit(bytes, most).map_err(|error| match error.status {
        TINFLStatus::HasMoreOutput => ReplayError::TooLarge(limit),
        _ => ReplayError::invalid("a block does not inflate"),
    })
}

//! A file's blocks as plain bytes, for tests that damage what checksums and deflate would hide.

use super::block::{self, BlockKind, FORMAT};
use super::columns::COLUMNS;
use super::scan::Blocks;
use crate::blocks::Head;
use crate::wire::{BitReader, BitWriter};

/// One block of a replay.
#[derive(Clone)]
pub struct PlainBlock {
    /// Its first byte.
    pub kind: u8,
    /// The stamp and then each column of a block of frames, or else just the contents.
    pub parts: Vec<Vec<u8>>,
}

/// The blocks of a sound replay.
pub fn split_replay(file: &[u8]) -> Vec<PlainBlock> {
    const SOUND: &str = "the replay is sound";
    let (mut blocks, mut all) = (Blocks::new(std::io::Cursor::new(file.to_vec())), Vec::new());
    let mut at = blocks.check_line().expect(SOUND);
    while let Some(block) = blocks.read(at).expect(SOUND) {
        let mut parts = vec![block.contents];
        if let BlockKind::Keyframe | BlockKind::Changes | BlockKind::Recap = block.kind {
            let bytes = block::unpack_frames(&parts[0]).expect(SOUND);
            let mut bits = BitReader::new(&bytes);
            let lengths = [(); COLUMNS].map(|()| bits.read_packed().expect(SOUND) as usize);
            parts[0].truncate(16);
            parts.extend(lengths.map(|length| bits.take(8 * length).expect(SOUND).to_vec()));
        }
        all.push(PlainBlock { kind: block.kind as u8, parts });
        at = block.end;
    }
    all
}

/// The file of any such blocks, with checksums that hold.
pub fn join_replay(blocks: &[PlainBlock]) -> Vec<u8> {
    let mut file = FORMAT.line();
    for PlainBlock { kind, parts } in blocks {
        let mut contents = parts.first().cloned().unwrap_or_default();
        if let [_, columns @ ..] = &parts[..]
            && !columns.is_empty()
        {
            let mut plain = BitWriter::new();
            columns.iter().for_each(|column| plain.write_packed(column.len() as u64));
            columns.iter().for_each(|column| plain.write_bytes(column));
            contents.extend(miniz_oxide::deflate::compress_to_vec(plain.bytes(), 0));
        }
        file.extend(Head::of(*kind, &contents));
        file.extend(contents);
    }
    file
}

//! Replays that are near enough to real ones to get past checksums, deflate and column lengths.

use std::sync::LazyLock;

use arbitrary::Arbitrary;
use bunchwire::Envelope;
use bunchwire::internals::wire::{BitReader, BitWriter};
use bunchwire::internals::{PlainBlock, join_replay, split_replay};

use crate::Match;

/// Its schema's block is left alone, since `schema` has a target of its own.
const SPARED_BLOCKS: usize = 1;

/// A match with relations of every kind, a player who returns, a travel, and a keyframe in between.
static BLOCKS: LazyLock<Vec<PlainBlock>> = LazyLock::new(|| {
    let mut game = Match::new(Envelope::Plain, false, |_, _| {});
    let mut blocks = Vec::new();
    for half in 0..2 {
        game.bed.server.start_recording().unwrap();
        let mut file = Vec::new();
        for tick in 0..9 {
            match (half, tick) {
                (0, 2) => game.entangle(),
                (1, 2) => _ = game.bed.join("Bystander"),
                (1, 5) => game.bed.server.travel("Yard", &[]).unwrap(),
                (_, 4) => game.bed.server.mark("goal"),
                _ => {}
            }
            game.step();
            file.extend(if tick % 4 == 0 { game.bed.server.take_recording() } else { Vec::new() });
        }
        blocks.push(split_replay(&file));
    }
    let [first, mut second] = blocks.try_into().ok().unwrap();
    // The second's times go on from the first's, a second later.
    for block in second.iter_mut().filter(|it| it.parts.len() > 1) {
        delay(block, 1_000_000);
    }
    [&first, &second[2..]].concat()
});

fn delay(block: &mut PlainBlock, micros: u64) {
    let last = u64::from_le_bytes(block.parts[0][8..].try_into().unwrap());
    block.parts[0][8..].copy_from_slice(&(last + micros).to_le_bytes());
    let mut stamps = BitReader::new(&block.parts[1]);
    let (tick, time) = (stamps.read_packed().unwrap(), stamps.read_packed().unwrap());
    block.parts[1] = [packed(tick), packed(time + micros), stamps.to_vec()].concat();
}

fn packed(number: u64) -> Vec<u8> {
    let mut bits = BitWriter::new();
    bits.write_packed(number);
    bits.bytes().to_vec()
}

/// A change to one place in one column of one block.
#[derive(Arbitrary, Debug)]
pub struct Damage {
    block: u8,
    part: u8,
    at: u16,
    change: Change,
}

#[derive(Arbitrary, Debug)]
enum Change {
    Byte(u8),
    Flip(u8),
    /// In place of one byte.
    Number(u64),
    Splice(u8, Vec<u8>),
    /// For what is stored after its length.
    Overwrite(Vec<u8>),
    Kind(u8),
    RemoveBlock,
    RepeatBlock,
}

/// The game's replay after this damage.
pub fn damaged_replay(damage: &[Damage]) -> Vec<u8> {
    let mut blocks = BLOCKS.clone();
    for Damage { block, part, at, change } in damage.iter().take(8) {
        let index = SPARED_BLOCKS + usize::from(*block) % (blocks.len() - SPARED_BLOCKS);
        let PlainBlock { kind, parts } = &mut blocks[index];
        let part = usize::from(*part) % parts.len();
        let bytes = &mut parts[part];
        let at = usize::from(*at) % bytes.len().max(1);
        let upto = |count: u8| at..bytes.len().min(at + usize::from(count));
        match change {
            Change::Byte(byte) => _ = bytes.splice(upto(1), [*byte]),
            Change::Flip(bit) => bytes.get_mut(at).into_iter().for_each(|it| *it ^= 1 << (bit % 8)),
            Change::Number(number) => _ = bytes.splice(upto(1), packed(*number)),
            Change::Splice(count, new) => _ = bytes.splice(upto(*count), new.iter().copied()),
            Change::Overwrite(new) => bytes[at..].iter_mut().zip(new).for_each(|(a, b)| *a = *b),
            Change::Kind(new) => *kind = new % 9,
            Change::RemoveBlock => _ = blocks.remove(index),
            Change::RepeatBlock => blocks.insert(index, blocks[index].clone()),
        }
    }
    join_replay(&blocks)
}

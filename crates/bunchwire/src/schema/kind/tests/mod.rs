//! Seeded random kinds and values, and what the tests of each codec share.

mod codec;
mod file;
mod json;
mod patch;
mod quantise;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::words::{push_bytes, push_map};
use super::{Field, Kind, Steps, rotation};
use crate::schema::{Hints, Net};
use crate::wire::{BitWriter, low_mask};

type Rng = ChaCha8Rng;

const SEEDS: u64 = 2000;

/// Runs `test` once for each seed. The output of a failure ends with the seed.
fn for_each_seed(mut test: impl FnMut(&mut Rng)) {
    for seed in 0..SEEDS {
        let run = std::panic::AssertUnwindSafe(|| test(&mut Rng::seed_from_u64(seed)));
        assert!(std::panic::catch_unwind(run).is_ok(), "failed with seed {seed}");
    }
}

fn random_kind(rng: &mut Rng, depth: u32) -> Kind {
    let fields = |rng: &mut Rng, count: usize, prefix: &str| {
        let field = |index| Field::new(format!("{prefix}{index}"), random_kind(rng, depth - 1));
        (0..count).map(field).collect()
    };
    let (count, max) = (rng.random_range(1..=4), rng.random_range(0..24));
    match rng.random_range(0..if depth == 0 { 11 } else { 22 }) {
        0 => Kind::Bool,
        1 => {
            let min = rng.random_range(-300..300);
            Kind::Int { min, max: min + max as i128 }
        }
        2 if rng.random() => kind_of::<u64>(),
        2 => kind_of::<i64>(),
        3 => Kind::F32,
        4 => Kind::F64,
        5 => {
            let (step, min) = ([0.01, 0.3, 0.25, 7.0][count - 1], rng.random_range(-5e4..5e4));
            Kind::Stepped(Steps::new(step, min..=min + rng.random_range(7.0..1e5)))
        }
        6 => Kind::Angle { bits: rng.random_range(1..=32) },
        7 => Kind::Rotation { bits: rng.random_range(rotation::BITS) },
        8 => Kind::Reference { class: None },
        9 => Kind::Text { max },
        10 => Kind::Bytes { max },
        11 | 12 => Kind::Array(Box::new(random_kind(rng, depth - 1)), count),
        13 => Kind::Struct(fields(rng, count, "")),
        14 => Kind::Struct(fields(rng, count, "field")),
        15 | 16 => {
            let mut variants: Vec<_> = fields(rng, count - 1, "Variant");
            variants.push(Field::new("Unit", Kind::Struct(Vec::new())));
            Kind::Enum(variants)
        }
        17 | 18 => Kind::Option(Box::new(random_kind(rng, depth - 1))),
        _ => random_collection(rng, depth),
    }
}

fn random_collection(rng: &mut Rng, depth: u32) -> Kind {
    let (key, value) = (random_kind(rng, depth - 1), Box::new(random_kind(rng, depth - 1)));
    let max = rng.random_range(0..24);
    match key.has_references() || rng.random() {
        true => Kind::List { item: value, max },
        false => Kind::Map { key: Box::new(key), value, max },
    }
}

fn random_value(kind: &Kind, rng: &mut Rng) -> Vec<u64> {
    let mut out = Vec::new();
    let several = |kinds: &[&Kind], count: usize, rng: &mut Rng| -> Vec<u64> {
        let kinds = kinds.iter().cycle().take(count * kinds.len());
        kinds.flat_map(|kind| random_value(kind, rng)).collect()
    };
    match kind {
        Kind::F32 => out.push(kind.float_word(f32::from_bits(rng.random()).into())),
        Kind::F64 => out.push(kind.float_word(f64::from_bits(rng.random()))),
        Kind::Rotation { bits } => out.push(rotation::word(random_quaternion(rng), *bits)),
        Kind::Reference { .. } => {
            out.push(rng.random::<u64>() & low_mask(rng.random_range(0..=64)))
        }
        Kind::Text { max } => {
            let text: String =
                (0..*max).map(|_| ['a', '\0', 'é', '🎲'][rng.random_range(0..4)]).collect();
            push_bytes(
                &text.as_bytes()[..text.floor_char_boundary(rng.random_range(0..=*max))],
                &mut out,
            );
        }
        Kind::Bytes { max } => {
            push_bytes(
                &Vec::from_iter((0..rng.random_range(0..=*max)).map(|_| rng.random())),
                &mut out,
            );
        }
        Kind::Array(item, len) => out = several(&[item], *len, rng),
        Kind::Struct(_) => out = several(&Vec::from_iter(kind.children()), 1, rng),
        Kind::Enum(variants) => {
            let tag = rng.random_range(0..variants.len());
            out = [vec![tag as u64], random_value(&variants[tag].kind, rng)].concat();
        }
        Kind::Option(item) => {
            let count = rng.random_range(0..=1);
            out = [vec![count as u64], several(&[item], count, rng)].concat();
        }
        Kind::List { item, max } => {
            let count = rng.random_range(0..=*max);
            out = [vec![count as u64], several(&[item], count, rng)].concat();
        }
        Kind::Map { key, value, max } => {
            let count = rng.random_range(0..=*max);
            push_map((key, value), count, &several(&[key, value], count, rng), &mut out);
        }
        _ => {
            let greatest = kind.greatest_word().unwrap();
            out.push([0, greatest, rng.random_range(0..=greatest)][rng.random_range(0..4).min(2)]);
        }
    }
    out
}

/// Often with components of equal size, where the largest is hard to tell.
fn random_quaternion(rng: &mut Rng) -> [f32; 4] {
    let coarse = rng.random();
    [(); 4].map(
        |()| if coarse { rng.random_range(-1..=1) as f32 } else { rng.random_range(-1.0..1.0) },
    )
}

fn kind_of<T: Net>() -> Kind {
    T::kind(&Hints::NONE)
}

fn words_of(value: &impl Net, kind: &Kind) -> Vec<u64> {
    let mut words = Vec::new();
    value.write(kind, &mut words);
    words
}

fn encoded(kind: &Kind, mut words: &[u64]) -> BitWriter {
    let mut bits = BitWriter::new();
    kind.encode(&mut words, &mut bits);
    assert_eq!(words, [0; 0], "encoding steps over the whole value");
    bits
}

/// `bits` with a few flipped, and noise after them.
fn damaged(bits: &BitWriter, rng: &mut Rng) -> Vec<u8> {
    let mut bytes = bits.bytes().to_vec();
    bytes.extend((0..64).map(|_| rng.random::<u8>()));
    for _ in 0..rng.random_range(1..4) {
        let at = rng.random_range(0..=bits.len());
        bytes[at / 8] ^= 1 << (at % 8);
    }
    bytes
}

/// JSON is strict, and builds its words afresh, so only valid and canonical words come back equal.
#[track_caller]
fn assert_valid(kind: &Kind, words: &[u64]) {
    let text = kind.to_json(&mut &*words).to_string();
    let mut again = Vec::new();
    assert_eq!(kind.parse_json(&text.parse().unwrap(), &mut again), Ok(()), "{kind:?} {text}");
    assert_eq!(again, words, "{kind:?} {text}");
}

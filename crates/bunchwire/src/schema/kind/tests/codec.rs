use std::collections::BTreeMap;

use super::*;
use crate::limits::COLLECTION_ITEMS;
use crate::limits::VALUE_WORDS;
use crate::schema::ActorId;
use crate::schema::kind::MotionLanes;
use crate::wire::{BitReader, Malformed, Result};

fn decoded(kind: &Kind, mut bits: BitReader<'_>) -> Result<Vec<u64>> {
    let mut words = vec![7];
    let outcome = kind.decode(&mut bits, &mut words);
    assert!(outcome.is_ok() || words == [7], "an error leaves nothing behind");
    outcome.map(|()| words.split_off(1))
}

#[test]
fn values_survive_the_wire_in_the_size_foretold() {
    for_each_seed(|rng| {
        let kind = random_kind(rng, 3);
        let words = random_value(&kind, rng);
        let (bits, padded) = (encoded(&kind, &words), [&words[..], &[0, 0]].concat());
        assert_eq!(decoded(&kind, bits.reader()).as_ref(), Ok(&words));
        assert_eq!((kind.span(&padded), kind.check(&padded)), (words.len(), Ok(bits.len())));
        assert!(kind.fixed_words().is_none_or(|most| words.len() <= most));
        assert!(kind.max_bits().is_none_or(|most| bits.len() <= most));
        if !bits.is_empty() {
            assert!(decoded(&kind, bits.reader().slice(0, bits.len() - 1)).is_err());
        }
    });
}

#[test]
fn damaged_bits_give_an_error_or_a_valid_value() {
    let (mut accepted, mut refused) = (0, 0);
    for_each_seed(|rng| {
        let kind = random_kind(rng, 2);
        let bits = encoded(&kind, &random_value(&kind, rng));
        for _ in 0..8 {
            let Ok(words) = decoded(&kind, BitReader::new(&damaged(&bits, rng))) else {
                refused += 1;
                continue;
            };
            assert_valid(&kind, &words);
            accepted += 1;
        }
    });
    assert!(accepted > SEEDS && refused > SEEDS, "{accepted} accepted, {refused} refused");
}

#[test]
fn every_kind_has_a_valid_default() {
    for_each_seed(|rng| {
        let (kind, mut words) = (random_kind(rng, 3), Vec::new());
        kind.push_default(&mut words);
        assert_valid(&kind, &words);
    });
}

#[test]
fn a_second_nan_or_zero_is_refused() {
    for (kind, word) in [
        (Kind::F32, 1 << 31),
        (Kind::F32, 0xffc0_0000),
        (Kind::F64, 1 << 63),
        (Kind::F64, u64::MAX),
    ] {
        assert!(decoded(&kind, encoded(&kind, &[word]).reader()).is_err(), "{word:x}");
    }
}

#[test]
fn a_repeated_key_is_refused() {
    let kind = kind_of::<BTreeMap<u8, bool>>();
    let outcome = decoded(&kind, encoded(&kind, &[2, 5, 0, 5, 1]).reader());
    assert_eq!(outcome, Err(Malformed("map keys out of order")));
}

#[test]
fn both_ends_agree_on_the_most_words_even_when_items_take_no_bits() {
    let list = |item| Kind::List { item: Box::new(item), max: COLLECTION_ITEMS };
    let kind = list(list(Kind::Int { min: 3, max: 3 }));
    for total in [VALUE_WORDS, VALUE_WORDS + 1] {
        let mut words = vec![0];
        while words.len() < total {
            let count = COLLECTION_ITEMS.min(total - words.len() - 1);
            words[0] += 1;
            words.push(count as u64);
            words.resize(words.len() + count, 0);
        }
        assert_eq!(kind.check(&words).is_ok(), total == VALUE_WORDS);
        assert_eq!(decoded(&kind, encoded(&kind, &words).reader()).is_ok(), total == VALUE_WORDS);
    }
}

#[test]
fn text_over_its_limit_is_reported_and_not_cut() {
    let kind = Kind::List { item: Box::new(Kind::Text { max: 3 }), max: 2 };
    let words = words_of(&vec!["abc".to_string(), "abcd".into()], &kind);
    let error = kind.check(&words).unwrap_err();
    assert_eq!(error.to_string(), "[1]: has 4 bytes, and the most allowed is 3");
    assert!(decoded(&kind, encoded(&kind, &words).reader()).is_err());
}

#[test]
fn references_that_are_set_are_visited_wherever_they_lie() {
    type Squads = BTreeMap<String, Vec<Option<ActorId>>>;
    let squads = |ids: [u64; 3]| {
        let [a, b, c] = ids.map(ActorId::from_guid);
        Squads::from([("red".into(), vec![a, None]), ("the blue team".into(), vec![b, c])])
    };
    let (kind, mut seen) = (kind_of::<Squads>(), Vec::new());
    let mut words = words_of(&squads([4, 5, 6]), &kind);
    kind.visit_references(&mut words, &mut |guid| {
        seen.push(*guid);
        *guid *= u64::from(*guid != 5);
    });
    assert_eq!(seen, [4, 5, 6]);
    assert_eq!(Squads::read(&kind, &mut &words[..]), squads([4, 0, 6]));
}

#[test]
fn only_short_runs_of_narrow_or_unbounded_floats_are_motion() {
    let hints = Hints { position: true, ..Hints::NONE };
    let (max, origin) = (low_mask(41), Some(1 << 40));
    let lanes = <[f32; 3]>::kind(&hints).motion_lanes();
    assert_eq!(lanes, Some(MotionLanes { count: 3, bits: 41, max, origin }));
    let lanes = Kind::Angle { bits: 10 }.motion_lanes();
    assert_eq!(lanes, Some(MotionLanes { count: 1, bits: 10, max: 1023, origin: None }));
    let wide = Kind::Stepped(Steps::new(1e-6, -1e4..=1e4));
    for kind in [<[f32; 5]>::kind(&hints), wide, Kind::F32, kind_of::<u8>()] {
        assert_eq!(kind.motion_lanes(), None, "{kind:?}");
    }
}

use std::collections::BTreeMap;

use super::*;
use crate::schema::ItemChange::{Added, Changed, Removed};
use crate::wire::BitReader;

/// The patch from `old` to `new`, having checked that it gives `new`.
fn patch(kind: &Kind, old: &[u64], new: &[u64]) -> BitWriter {
    let (mut bits, mut patched) = (BitWriter::new(), vec![7]);
    kind.encode_patch(old, new, &mut bits);
    let mut reader = bits.reader();
    assert_eq!(kind.apply_patch(old, &mut reader, &mut patched), Ok(()));
    assert_eq!((&patched[1..], reader.len()), (new, 0));
    assert!(bits.len() <= encoded(kind, new).len() + 1);
    bits
}

/// A list or map, and two values of it that have many items in common.
fn related_values(rng: &mut Rng) -> (Kind, Vec<u64>, Vec<u64>) {
    let kind = random_collection(rng, 2);
    let collection = kind.collection().unwrap();
    let pool = random_value(&kind, rng);
    let [old, new] = [(); 2].map(|()| {
        let mut words = vec![0];
        for item in collection.items(&pool) {
            let value = match rng.random_range(0..10) {
                0 => continue,
                1 => random_value(collection.value, rng),
                _ => item.value.to_vec(),
            };
            words[0] += 1;
            words.extend([item.key, &value].concat());
        }
        words
    });
    (kind, old, new)
}

/// The changes between two lists, as signed indices, and the bits of the patch.
fn list_changes(old: Vec<u32>, new: Vec<u32>) -> (String, usize) {
    let kind = kind_of::<Vec<u32>>();
    let (old, new) = (words_of(&old, &kind), words_of(&new, &kind));
    let changes = kind.item_changes(&old, &new).into_iter().map(|change| match change {
        Added(item) => format!("+{}", item.index()),
        Changed(item) => format!("~{}", item.index()),
        Removed(item) => format!("-{}", item.index()),
    });
    (Vec::from_iter(changes).join(" "), patch(&kind, &old, &new).len())
}

#[test]
fn a_patch_turns_the_old_value_into_the_new() {
    for_each_seed(|rng| {
        let (kind, old, new) = related_values(rng);
        patch(&kind, &old, &new);
        let kind = random_kind(rng, 2);
        patch(&kind, &random_value(&kind, rng), &random_value(&kind, rng));
    });
}

#[test]
fn a_damaged_patch_gives_an_error_or_a_valid_value() {
    let mut accepted = 0;
    for_each_seed(|rng| {
        let (kind, old, new) = related_values(rng);
        let bits = patch(&kind, &old, &new);
        for _ in 0..4 {
            let mut words = Vec::new();
            if kind.apply_patch(&old, &mut BitReader::new(&damaged(&bits, rng)), &mut words).is_ok()
            {
                assert_valid(&kind, &words);
                accepted += 1;
            } else {
                assert_eq!(words, [0; 0]);
            }
        }
    });
    assert!(accepted > SEEDS);
}

#[test]
fn following_the_changes_rebuilds_the_list() {
    for_each_seed(|rng| {
        let kind = kind_of::<Vec<u32>>();
        let mut list =
            || Vec::from_iter((0..rng.random_range(0..40)).map(|_| rng.random_range(0..6u32)));
        let (old, new) = (list(), list());
        let changes = kind.item_changes(&words_of(&old, &kind), &words_of(&new, &kind));
        let mut mirror = old;
        for change in changes.iter().rev() {
            if let Removed(item) = change {
                mirror.remove(item.index());
            }
        }
        for change in changes {
            match change {
                Added(item) => mirror.insert(item.index(), new[item.index()]),
                Changed(item) => {
                    assert_ne!(mirror[item.index()], new[item.index()]);
                    mirror[item.index()] = new[item.index()];
                }
                Removed(_) => {}
            }
        }
        assert_eq!(mirror, new);
    });
}

#[test]
fn a_list_sends_only_the_items_that_changed() {
    let thousand = || Vec::from_iter(0..1000);
    let (changes, bits) = list_changes(thousand(), (1..1001).collect());
    assert_eq!((&*changes, bits), ("-0 +999", 65));

    let mut edited = thousand();
    edited[10] = 7777;
    edited.drain(300..302);
    edited.insert(800, 8888);
    let (changes, bits) = list_changes(thousand(), edited);
    assert_eq!(changes, "~10 -300 -301 +800");
    assert!(bits < 150, "{bits}");

    let mut sparse = vec![0; 1000];
    (sparse[100], sparse[900]) = (1, 1);
    assert_eq!(list_changes(vec![0; 1000], sparse).0, "~100 ~900");
    assert_eq!(list_changes(thousand(), thousand()), (String::new(), 2));
}

#[test]
fn a_long_stretch_is_added_or_removed_as_one_run() {
    let (changes, bits) = list_changes((0..1000).collect(), (200..1200).collect());
    assert_eq!(changes.matches('~').count(), 0);
    assert!(bits < 200 * 32 + 80, "{bits}");
}

#[test]
fn a_map_reports_its_changes_by_key() {
    type Stock = BTreeMap<String, u16>;
    let kind = kind_of::<Stock>();
    let stock =
        |items: [(&str, u16); 3]| words_of(&Stock::from(items.map(|(k, v)| (k.into(), v))), &kind);
    let (old, new) = (stock([("a", 1), ("b", 2), ("c", 3)]), stock([("b", 2), ("c", 4), ("d", 5)]));
    let [Removed(a), Changed(c), Added(d)] = &kind.item_changes(&old, &new)[..] else {
        panic!("{:?}", kind.item_changes(&old, &new));
    };
    assert_eq!([a, c, d].map(|item| item.key::<String>().unwrap()), ["a", "c", "d"]);
    assert_eq!((a.key::<u32>(), a.key::<Vec<String>>()), (None, None));
    assert!(patch(&kind, &old, &new).len() < encoded(&kind, &new).len());
}

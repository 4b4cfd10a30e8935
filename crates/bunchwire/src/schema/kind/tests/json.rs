use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::*;

#[derive(Net)]
enum Order {
    Hold,
    Wait(u8),
    March {
        #[net(step = 0.5, range = -10..=10)]
        to: [f32; 2],
    },
}

fn parsed(kind: &Kind, json: Value) -> Result<Value, String> {
    let mut words = Vec::new();
    let outcome = kind.parse_json(&json, &mut words);
    assert!(outcome.is_ok() || words.is_empty(), "an error leaves nothing behind");
    outcome.map(|()| kind.to_json(&mut &words[..])).map_err(|error| error.to_string())
}

#[test]
fn values_survive_being_printed() {
    for_each_seed(|rng| {
        let kind = random_kind(rng, 3);
        assert_valid(&kind, &random_value(&kind, rng));
    });
}

#[test]
fn another_kinds_json_gives_an_error_or_a_valid_value() {
    for_each_seed(|rng| {
        let (kind, other, mut words) = (random_kind(rng, 1), random_kind(rng, 1), Vec::new());
        let json = other.to_json(&mut &random_value(&other, rng)[..]);
        if kind.parse_json(&json, &mut words).is_ok() {
            assert_valid(&kind, &words);
        }
    });
}

#[test]
fn values_print_as_people_write_them() {
    let centimetres = Kind::Stepped(Steps::new(0.01, -4000.0..=4000.0));
    for hundredths in (-400_000..=400_000).step_by(97) {
        let json = json!(f64::from(hundredths) / 100.0);
        assert_eq!(parsed(&centimetres, json.clone()), Ok(json));
    }
    for (kind, json) in [
        (Kind::F32, json!(0.1)),
        (Kind::F32, json!("-inf")),
        (kind_of::<Vec<Order>>(), json!(["Hold", {"Wait": 3}, {"March": {"to": [0.5, -10.0]}}])),
        (kind_of::<BTreeMap<String, bool>>(), json!({"a": true})),
        (kind_of::<BTreeMap<i8, bool>>(), json!([[-1, true]])),
        (kind_of::<Vec<Option<Option<u8>>>>(), json!([null, [null], [1]])),
    ] {
        assert_eq!(parsed(&kind, json.clone()), Ok(json));
    }
    assert_eq!(parsed(&kind_of::<u8>(), json!(5.0)), Ok(json!(5)));
}

#[test]
fn errors_say_where_and_what_would_do() {
    let refused = |kind: Kind, json| parsed(&kind, json).unwrap_err();
    let orders = kind_of::<Vec<Order>>;
    assert_eq!(
        refused(kind_of::<u8>(), json!(256)),
        "expected a whole number from 0 to 255, found 256"
    );
    assert_eq!(
        refused(kind_of::<u8>(), json!(1.5)),
        "expected a whole number from 0 to 255, found 1.5"
    );
    assert_eq!(
        refused(Kind::Text { max: 2 }, json!("abc")),
        "has 3 bytes, and the most allowed is 2"
    );
    assert_eq!(
        refused(Kind::F32, json!(1e39)),
        "expected a number that fits a 32-bit float, found 1e+39"
    );
    assert_eq!(
        refused(orders(), json!(["Hold", {"March": {"to": [0, 11]}}])),
        "[1].March.to[1]: expected a number from -10 to 10, found 11"
    );
    assert_eq!(
        refused(orders(), json!([{"March": {"too": 1}}])),
        "[0].March: there is no field `too`: expected an object {to}"
    );
    assert_eq!(
        refused(orders(), json!(["Wait"])),
        r#"[0]: expected one of "Hold", {"Wait": ...}, {"March": ...}, found "Wait""#
    );
    assert_eq!(
        refused(kind_of::<BTreeMap<u8, u8>>(), json!([[1, 2], [1, 3]])),
        "two entries have the same key"
    );
}

//! Any kind comes back from a schema file as it went in.

use super::*;
use crate::schema::{Class, Property, Schema};

/// Whether `kind` can be a property at all.
fn survives_the_file(kind: Kind) -> bool {
    let class = Class { properties: vec![Property::new("it", kind)], ..Class::new("Thing") };
    let Ok(schema) = Schema::builder().class(class).build() else { return false };
    let text = schema.to_json();
    let again = Schema::from_json(&text).unwrap_or_else(|error| panic!("{error} in {text}"));
    assert_eq!(again.classes()[2].properties, schema.classes()[2].properties, "{text}");
    assert_eq!(again.hash(), schema.hash());
    true
}

#[test]
fn any_kind_is_read_back_as_it_was_written() {
    let mut sound = 0;
    for_each_seed(|rng| sound += u64::from(survives_the_file(random_kind(rng, 3))));
    assert!(sound > SEEDS / 2, "{sound}");
}

#[test]
fn steps_are_read_back_however_fine_and_far_from_zero() {
    for_each_seed(|rng| {
        let step = [rng.random_range(1e-9..10.0), 0.5f64.powi(rng.random_range(0..34)), 0.01];
        let step = step[rng.random_range(0..3)];
        let reach = step * 2f64.powf(rng.random_range(1.0..39.9));
        let range = f64::from(-reach as f32)..=reach * rng.random::<f64>();
        assert!(survives_the_file(Kind::Stepped(Steps::new(step, range))));
    });
}

//! The derives' compile errors point at the mistake and say how to mend it.
//!
//! After changing a message, run `TRYBUILD=overwrite cargo test --test derive_errors` and read the
//! difference.

#[test]
fn mistakes_are_explained_where_they_are_made() {
    trybuild::TestCases::new().compile_fail("tests/derive_errors/*.rs");
}

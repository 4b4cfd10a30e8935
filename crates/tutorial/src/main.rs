//! The program of `docs/guides/tutorial.md`: `cargo run -p bunchwire-tutorial`.

include!(concat!(env!("OUT_DIR"), "/tutorial.rs"));

//! What a server can send a logged-in client, of its own build or of another, in a match or a replay.
#![no_main]

use bunchwire::testkit::Direction;
use bunchwire_fuzz::{Tampering, tamper};

libfuzzer_sys::fuzz_target!(|input: (bool, bool, Vec<Tampering<'_>>)| tamper(
    Direction::ToClient,
    input.0,
    input.1,
    &input.2
));

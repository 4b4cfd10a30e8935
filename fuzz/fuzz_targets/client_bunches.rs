//! What a logged-in client can send a server, as a player or as the spectator of a replay.
#![no_main]

use bunchwire::testkit::Direction;
use bunchwire_fuzz::{Tampering, tamper};

libfuzzer_sys::fuzz_target!(|input: (bool, Vec<Tampering<'_>>)| tamper(
    Direction::ToServer,
    false,
    input.0,
    &input.1
));

//! What a logged-in client can send a server.
#![no_main]

use bunchwire::testkit::Direction;
use bunchwire_fuzz::{Tampering, tamper};

libfuzzer_sys::fuzz_target!(|tamperings: Vec<Tampering<'_>>| tamper(
    Direction::ToServer,
    false,
    &tamperings
));

//! What a server can send a logged-in client.
#![no_main]

use bunchwire::testkit::Direction;
use bunchwire_fuzz::{Tampering, tamper};

libfuzzer_sys::fuzz_target!(|tamperings: Vec<Tampering<'_>>| tamper(
    Direction::ToClient,
    &tamperings
));

//! Any schema that a server may describe. A client must refuse it, or else play with it.
#![no_main]

use bunchwire_fuzz::{Edit, edited_schema, play_with};

libfuzzer_sys::fuzz_target!(|input: (Vec<Edit>, &[u8])| {
    let (edits, bits) = input;
    _ = bunchwire::internals::read_description(&String::from_utf8_lossy(bits));
    if let Some(schema) = bunchwire::internals::read_description(&edited_schema(&edits)) {
        play_with(schema, bits);
    }
});

//! Any checkpoint whose checksums hold. A server must refuse it, or else be sound with it.
#![no_main]

use std::sync::LazyLock;

use bunchwire::testkit::Testbed;
use bunchwire::{Checkpoint, Envelope};
use bunchwire_fuzz::{Match, setup};

const HEADER_BYTES: usize = 23;
const HEAD_BYTES: usize = 17;

static FILE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut game = Match::new(Envelope::Sealed, false, |_, _| {});
    (0..12).for_each(|_| game.step());
    game.entangle();
    game.bed.server.snapshot(|saver| saver.set("round", &3)).to_bytes()
});

libfuzzer_sys::fuzz_target!(|input: (bool, Vec<(u16, u8)>)| {
    let (is_other_build, edits) = input;
    let mut file = FILE.clone();
    let (head, entries) = file[HEADER_BYTES..].split_at_mut(HEAD_BYTES);
    edits.iter().for_each(|&(at, byte)| entries[usize::from(at) % entries.len()] = byte);
    head[9..13].copy_from_slice(&crc32fast::hash(entries).to_le_bytes());
    let own = crc32fast::hash(&head[..13]);
    head[13..].copy_from_slice(&own.to_le_bytes());

    let mut bed = Testbed::new(setup(Envelope::Sealed, is_other_build), 0).unwrap();
    if Checkpoint::from_bytes(&file).and_then(|it| bed.server.restore(&it)).is_ok() {
        bed.server.check_invariants();
        bed.keep_checkpoint();
        for name in ["Bystander", "Player"] {
            let peer = bed.add_client(name);
            bed.open(peer, &format!("?PlayerName={name}"));
        }
        bed.steps(12);
        bed.check_invariants();
        bed.server.travel("Yard", &[]).unwrap();
        bed.steps(2);
    }
});

//! Any replay whose checksums hold. A server must refuse it, or else be sound with it wherever it goes.
#![no_main]

use bunchwire::replay::Replay;
use bunchwire_fuzz::{Damage, Theatre, Venue, Wish, damaged_replay};

libfuzzer_sys::fuzz_target!(|input: (bool, [Wish; 4], Vec<Damage>)| {
    let (is_other_build, wishes, damage) = input;
    let replay = Replay::from_bytes(damaged_replay(&damage)).ok();
    let Some(mut theatre) = replay.and_then(|it| Theatre::new(it, is_other_build, |_, _| {}))
    else {
        assert!(!damage.is_empty(), "the sound replay is refused");
        return;
    };
    for wish in wishes {
        theatre.ask(wish);
        (0..3).for_each(|_| theatre.step());
    }
    theatre.check_bystander();
});

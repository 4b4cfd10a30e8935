//! Any datagram, to a server and a client, from their peer's address and from a stranger's. It is
//! made by overwriting part of a real one, so that handshakes and headers get past their first check.
#![no_main]

use std::cell::RefCell;
use std::rc::Rc;

use bunchwire::Envelope;
use bunchwire::testkit::{Fate, Testbed};
use bunchwire_fuzz::Match;

/// Which real datagram, where to overwrite it, whether the rest of it stays, and with what.
type Overwrite<'a> = (u8, u8, bool, &'a [u8]);

libfuzzer_sys::fuzz_target!(|input: (bool, Vec<Overwrite<'_>>)| {
    let recorded = Rc::new(RefCell::new(Vec::new()));
    let log = recorded.clone();
    let mut game = Match::new(
        if input.0 { Envelope::Sealed } else { Envelope::Plain },
        false,
        |bed, player| {
            bed.network.set_filter(move |packet| {
                log.borrow_mut().extend((packet.peer == player).then(|| packet.bytes.to_vec()));
                Fate::Pass
            });
        },
    );
    let dialling = game.bed.add_client("Late");
    game.bed.open(dialling, "");
    for &(choice, at, keeps_tail, patch) in input.1.iter().take(12) {
        let real = recorded.borrow()[usize::from(choice) % recorded.borrow().len()].clone();
        let at = usize::from(at).min(real.len());
        let tail = real.get(at + patch.len()..).filter(|_| keeps_tail).unwrap_or_default();
        let (datagram, now) = ([&real[..at], patch, tail].concat(), game.bed.now());
        for from in [game.bed.addr(game.player), ([127, 9, 9, 9], 9).into()] {
            game.bed.server.receive(now, from, &datagram);
        }
        for peer in [game.player, dialling] {
            game.bed[peer].receive(now, Testbed::SERVER_ADDR, &datagram);
        }
        game.step();
    }
    game.check_bystander();
});

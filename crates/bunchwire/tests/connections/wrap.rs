//! Connections that outlive their 14-bit packet numbers and 10-bit channel sequences.

use crate::support::*;

#[test]
fn an_actor_untouched_for_tens_of_thousands_of_ticks_still_updates() {
    let mut bed = bed();
    let still = bed.server.spawn(Crate::default()).unwrap();
    let ann = join(&mut bed, "Ann");
    let pawn = pawn_of(&bed, ann);
    bed.keeps_events = false;
    for (ticks, armour) in [(40_000, 1), (70_000, 2)] {
        for _ in 0..ticks {
            bed.step_with(|server| server[pawn].health ^= 1);
        }
        bed.server[still].armour = armour;
        bed.server[still].position[0] += 1.0;
        bed.steps(2);
        assert_eq!(bed[ann].properties(still), bed.server.properties(still));
    }
    assert!(only(bed.server.connections()).traffic.packets_sent > 110_000);
}

#[test]
fn two_hundred_thousand_reliable_calls_each_way_arrive_once_and_in_order() {
    const CALLS: u32 = 200_000;
    for envelope in ENVELOPES {
        let mut bed = bed_with(|settings| settings.envelope = envelope);
        let ann = join(&mut bed, "Ann");
        let pawn = pawn_of(&bed, ann);
        bed.network.set_all(rough());
        for number in 0..CALLS {
            bed[ann].call(pawn, Poke(number)).unwrap();
            bed.server.call(pawn, Tell(number)).unwrap();
            if number % 10 == 0 {
                bed.step();
            }
        }
        bed.settle();
        assert!(pokes(&bed.server_events()) == numbers(CALLS));
        assert!(tells(&bed.events(ann)) == numbers(CALLS));
        let traffic = only(bed.server.connections()).traffic;
        assert!(
            traffic.packets_sent > 1 << 14
                && traffic.bunches_resent > 0
                && traffic.packets_late > 0
        );
    }
}

//! Values and calls that take many packets, and many that share one.

use std::cell::Cell;
use std::rc::Rc;

use bunchwire::limits::{MESSAGE_BYTES, PACKET_BYTES};

use crate::game::*;

#[test]
fn a_large_value_arrives_under_loss_while_a_small_actor_keeps_moving() {
    let (mut bed, ann) = solo(bed());
    let (pawn, shelf) = (pawn_of(&bed, ann), bed.server.spawn(Shelf::default()).unwrap());
    bed.network.set_all(laggy(0.03).with_loss(0.05));
    // First in the spawn, and then as a change.
    for seed in [1, 2] {
        bed.server[shelf].blob = noise(300_000, seed);
        let took = bed.run_until(|bed| {
            bed.server[pawn].health += 1;
            let behind = bed.server[pawn].health - bed[ann][pawn].health;
            assert!(behind <= 8, "the pawn is {behind} ticks behind");
            bed[ann].get(shelf) == bed.server.get(shelf)
        });
        assert!((seconds(3.0)..seconds(6.0)).contains(&took), "{took:?}");
    }
    assert!(bed.server.connection(bed.player(ann)).unwrap().traffic.bunches_resent > 10);
}

#[test]
fn tiny_calls_and_every_size_around_a_packet_arrive_whole_in_packets_within_the_limit() {
    let (mut bed, ann) = solo(bed());
    let actor = owned_crate(&mut bed, ann);
    bed.settle();
    let longest = Rc::new(Cell::new(0));
    let sink = longest.clone();
    bed.network.set_filter(move |packet| {
        sink.set(sink.get().max(packet.unsealed.len()));
        Fate::Pass
    });
    let sizes = std::iter::repeat_n(1, 1000).chain(PACKET_BYTES - 120..PACKET_BYTES + 20);
    let messages: Vec<_> = sizes.zip(0..).map(|(size, seed)| noise(size, seed)).collect();
    for message in &messages {
        bed.server.call(actor, Download(message.clone())).unwrap();
        bed[ann].call(actor, Upload(message.clone())).unwrap();
    }
    bed.run(seconds(4.0));
    let down = client_calls(&bed.events(ann)).into_iter().map(|(_, Download(it))| it);
    let up = server_calls(&bed.server_events()).into_iter().map(|(_, Upload(it))| it);
    assert!(down.eq(messages.clone()) && up.eq(messages));
    assert!((PACKET_BYTES - 16..=PACKET_BYTES).contains(&longest.get()), "{}", longest.get());
}

#[test]
fn the_largest_call_arrives_and_one_byte_more_fails_at_the_sender() {
    let (mut bed, ann) = solo(bed());
    let actor = owned_crate(&mut bed, ann);
    bed.settle();
    // The length takes 31 bits.
    let (largest, larger) = (noise(MESSAGE_BYTES - 4, 1), noise(MESSAGE_BYTES - 3, 1));
    let refusal = Err(CallError::TooLarge(MESSAGE_BYTES + 1));
    assert_eq!(bed.server.call(actor, Download(larger.clone())), refusal);
    assert_eq!(bed[ann].call(actor, Upload(larger)), refusal);
    bed.server.call(actor, Download(largest.clone())).unwrap();
    bed[ann].call(actor, Upload(largest.clone())).unwrap();
    bed.settle();
    assert!(client_calls(&bed.events(ann)) == [(actor.id(), Download(largest.clone()))]);
    assert!(server_calls(&bed.server_events()) == [(actor.id(), Upload(largest))]);
}

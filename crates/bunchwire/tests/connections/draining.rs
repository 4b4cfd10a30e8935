//! Draining: the end of a match that lets its players finish.

use bunchwire::testkit::{Peer, Testbed};
use bunchwire::{ClientEvent, EndReason, ServerEvent};

use crate::common::*;

fn ending_of(events: Vec<ClientEvent>) -> Option<EndReason> {
    let reason = |event| if let ClientEvent::Closed(it) = event { Some(it.reason) } else { None };
    events.into_iter().find_map(reason)
}

fn crash(bed: &mut Testbed, peer: Peer) {
    let player = bed.player(peer);
    bed.kill(peer);
    bed.run_until(|bed| bed.server.connection(player).is_none());
}

#[test]
fn a_drain_refuses_newcomers_lets_the_kept_return_and_ends_with_the_last_seat() {
    let mut bed = bed_with(|settings| settings.reconnect_window = seconds(20.0));
    let ann = join(&mut bed, "Ann");
    let pawn = bed[ann].pawn();
    crash(&mut bed, ann);
    bed.server.drain(seconds(600.0));

    let bob = bed.add_client("Bob");
    bed.open(bob, "?PlayerName=Bob");
    bed.steps(60);
    assert_eq!(ending_of(bed.events(bob)), Some(EndReason::Refused));
    let ann = join(&mut bed, "Ann");
    assert_eq!(bed[ann].pawn(), pawn);

    crash(&mut bed, ann);
    bed.run(seconds(19.0));
    assert!(!bed.server.is_shut_down());
    bed.run(seconds(3.0));
    assert!(bed.server.is_shut_down());
}

#[test]
fn a_drain_waits_for_no_one_who_quit() {
    let mut bed = bed();
    let [ann, bob] = ["Ann", "Bob"].map(|name| join(&mut bed, name));
    bed[ann].disconnect();
    bed.server.drain(seconds(600.0));
    bed.run(seconds(2.0));
    assert!(!bed.server.is_shut_down());
    bed[bob].disconnect();
    bed.run(seconds(2.0));
    assert!(bed.server.is_shut_down());
}

#[test]
fn the_earliest_deadline_ends_a_match_that_goes_on() {
    let mut bed = bed();
    let ann = join(&mut bed, "Ann");
    [60.0, 5.0, 30.0].into_iter().for_each(|time| bed.server.drain(seconds(time)));
    bed.run(seconds(4.5));
    let timeout = |event| {
        if let ServerEvent::Draining { timeout, .. } = event { Some(timeout) } else { None }
    };
    assert!(bed.server_events().into_iter().filter_map(timeout).eq([seconds(60.0), seconds(5.0)]));
    assert_eq!(ending_of(bed.events(ann)), None);
    bed.run(seconds(1.0));
    assert_eq!(ending_of(bed.events(ann)), Some(EndReason::Shutdown));
    assert!(bed.server.is_shut_down());
}

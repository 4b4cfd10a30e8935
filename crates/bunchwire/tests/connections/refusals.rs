//! Clients that are turned away, and how soon they know why.

use crate::support::*;

/// Loses the first goodbyes, and returns the refusal, which must still come at once and only once.
#[track_caller]
fn refusal(bed: &mut Testbed, client: &Setup, lost_goodbyes: usize) -> Ending {
    let (to_lose, start) = (lose_goodbyes(bed, lost_goodbyes), bed.now());
    let connections = bed.server.connections().count();
    let peer = bed.add_client_with("Bob", client).unwrap();
    bed.open(peer, "?PlayerName=Bob");
    let ending = outcome(bed, peer).unwrap_err();
    assert!(bed.now() - start < seconds(0.5));
    bed.run(seconds(2.0));
    assert_eq!((*to_lose.borrow(), bed.server.connections().count()), (0, connections));
    assert!(bed.events(peer).is_empty());
    ending
}

fn with_other_schema(mut setup: Setup) -> Setup {
    setup.schema = Schema::builder().actor::<Pawn>().build().unwrap();
    setup
}

#[test]
fn a_full_server_says_so_within_a_few_round_trips() {
    for wire in WIRES {
        let setup = setup(|s| ((s.envelope, s.wire_layout), s.max_players) = (wire, 1));
        let mut bed = bed_from(setup.clone());
        join(&mut bed, "Ann");
        let ending = refusal(&mut bed, &setup, 2);
        assert_says(&ending, EndReason::Refused, "server full");
        assert_eq!(departures(&bed.server_events()), [ending]);
    }
}

#[test]
fn of_two_who_race_for_the_last_seat_one_is_refused() {
    let mut bed = bed_with(|settings| settings.max_players = 1);
    let [ann, bob] = ["Ann", "Bob"].map(|name| dial(&mut bed, name, ""));
    outcome(&mut bed, ann).unwrap();
    let events = bed.events(bob);
    assert!(events.iter().any(|event| matches!(event, ClientEvent::LoadMap(_))), "was welcomed");
    assert_says(&only(closings(&events)), EndReason::Refused, "server full");
}

#[test]
fn another_schema_is_refused_at_the_handshake_and_the_game_is_told() {
    for wire in WIRES.into_iter().filter(|wire| wire.1 != WireLayout::Legacy) {
        let setup = setup(|settings| (settings.envelope, settings.wire_layout) = wire);
        let (mut bed, other) = (bed_from(setup.clone()), with_other_schema(setup.clone()));
        let ending = refusal(&mut bed, &other, 0);
        let (ours, theirs) = (setup.network_version(), other.network_version());
        assert_says(&ending, EndReason::Refused, &format!("has {ours} and the client {theirs}"));
        assert_eq!(departures(&bed.server_events()), [ending]);
        assert_eq!(
            (bed.server.counters().versions_refused, bed.server.table_sizes().routes),
            (1, 0)
        );
    }
}

#[test]
fn a_version_mismatch_arrives_when_the_first_answers_are_lost() {
    let mut bed = bed();
    bed.network.choose(2, Fate::Drop, |packet| packet.direction == Direction::ToClient);
    let bob = bed.add_client_with("Bob", &with_other_schema(setup(|_| {}))).unwrap();
    bed.open(bob, "");
    let took = bed.run_until(|bed| bed[bob].state() == ClientState::Idle);
    assert!((seconds(0.2)..seconds(0.4)).contains(&took), "{took:?}");
    assert_says(&only(closings(&bed.events(bob))), EndReason::Refused, "version mismatch");
}

#[test]
fn the_legacy_layout_refuses_another_schema_at_hello() {
    for envelope in ENVELOPES {
        let setup = setup(|s| (s.envelope, s.wire_layout) = (envelope, WireLayout::Legacy));
        let mut bed = bed_from(setup.clone());
        let ending = refusal(&mut bed, &with_other_schema(setup), 2);
        assert_says(&ending, EndReason::Refused, "version mismatch");
        assert_eq!(departures(&bed.server_events()), [ending]);
        assert_eq!(bed.server.counters().versions_refused, 1);
    }
}

#[test]
fn a_version_that_only_the_server_states_does_not_hide_different_schemas() {
    let other = with_other_schema(setup(|_| {}));
    let mut bed = bed_with(|settings| settings.network_version = Some(other.schema.hash()));
    let ending = refusal(&mut bed, &other, 2);
    assert_says(&ending, EndReason::Refused, "schema differs");
    assert_eq!(departures(&bed.server_events()), [ending]);
}

#[test]
fn a_newer_layout_is_told_which_handshake_the_server_speaks() {
    let mut bed = bed_with(|settings| settings.wire_layout = WireLayout::V5_1);
    assert_says(&refusal(&mut bed, &setup(|_| {}), 0), EndReason::Refused, "WireLayout");
    assert_says(&only(departures(&bed.server_events())), EndReason::Refused, "WireLayout");
}

#[test]
fn a_plain_client_at_a_sealed_server_is_told_so() {
    let mut bed = bed();
    bed.server.set_login_hook(|_| panic!("a plain client gets no further than Hello"));
    let ending = refusal(&mut bed, &setup(|settings| settings.envelope = Envelope::Plain), 2);
    assert_says(&ending, EndReason::Refused, "only sealed connections");
    assert_eq!(departures(&bed.server_events()), [ending]);
}

#[test]
fn a_sealed_client_at_a_plain_server_is_told_so_and_does_not_fall_back() {
    let mut bed = bed_with(|settings| settings.envelope = Envelope::Plain);
    assert_says(&refusal(&mut bed, &setup(|_| {}), 0), EndReason::Refused, "the server is plain");
    assert_says(&only(departures(&bed.server_events())), EndReason::Refused, "the server is plain");
}

#[test]
fn each_attempt_of_another_version_is_reported_once_however_many_refusals_are_lost() {
    for envelope in ENVELOPES {
        let setup = setup(|settings| settings.envelope = envelope);
        let mut bed = bed_from(setup.clone());
        let bob = bed.add_client_with("Bob", &with_other_schema(setup)).unwrap();
        for attempt in 1..=2 {
            // Challenges get through, and the shorter refusals do not.
            bed.network.choose(40, Fate::Drop, |packet| packet.bytes.len() < 20);
            bed.open(bob, "");
            let ending = outcome(&mut bed, bob).unwrap_err();
            assert_eq!(departures(&bed.server_events()), [ending]);
            assert_eq!(bed.server.counters().versions_refused, attempt);
        }
    }
}

#[test]
fn another_version_from_addresses_that_prove_nothing_is_not_reported() {
    let mut bed = bed();
    let bob = bed.add_client_with("Bob", &with_other_schema(setup(|_| {}))).unwrap();
    let seen = tap(&mut bed);
    bed.open(bob, "");
    outcome(&mut bed, bob).unwrap_err();
    bed.server_events();
    let (now, seen) = (bed.now(), seen.take());
    for (port, datagram) in (1..2000).zip(seen.iter().cycle()) {
        bed.server.receive(now, ([127, 9, 9, 9], port).into(), &datagram.bytes);
    }
    bed.step();
    assert!(bed.server_events().is_empty());
    assert_eq!(bed.server.counters().versions_refused, 1);
}

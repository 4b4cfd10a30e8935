//! The sealed envelope, and what the server does for addresses that have proved nothing.

use bunchwire::internals::guards;
use std::net::SocketAddr;

use crate::support::*;

fn elsewhere(number: u16) -> SocketAddr {
    ([127, 9, 9, 9], 1024 + number).into()
}

/// Hands the server a datagram, and returns what it sends back.
fn replies(bed: &mut Testbed, from: SocketAddr, bytes: &[u8]) -> Vec<(SocketAddr, usize)> {
    let now = bed.now();
    bed.server.receive(now, from, bytes);
    bed.server.transmits().map(|reply| (reply.to, reply.bytes.len())).collect()
}

/// Hands a datagram to the end that it was for, as if from the other.
fn deliver(bed: &mut Testbed, peer: Peer, direction: Direction, bytes: &[u8]) {
    let (now, addr) = (bed.now(), bed.addr(peer));
    match direction {
        Direction::ToServer => bed.server.receive(now, addr, bytes),
        Direction::ToClient => bed[peer].receive(now, Testbed::SERVER_ADDR, bytes),
    }
}

/// Every shorter form of a datagram, a longer one, and one with a flipped bit for each byte.
fn damaged(bytes: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let flipped = (0..bytes.len()).map(|at| flip(bytes, at));
    let cut = (0..bytes.len()).map(|len| bytes[..len].to_vec());
    flipped.chain(cut).chain([[bytes, &[0]].concat()])
}

fn flip(bytes: &[u8], at: usize) -> Vec<u8> {
    let mut copy = bytes.to_vec();
    copy[at] ^= 1 << (at % 7);
    copy
}

/// A client joins, and makes and gets three calls. Returns it with all datagrams so far.
fn recorded_play(bed: &mut Testbed) -> (Peer, Vec<Seen>) {
    let seen = tap(bed);
    let ann = try_join(bed, "Ann", "?PlayerName=Annabelle").unwrap();
    let pawn = pawn_of(bed, ann);
    for number in 0..3 {
        bed[ann].call(pawn, Poke(number)).unwrap();
        bed.server.call(pawn, Tell(number)).unwrap();
        bed.steps(8);
    }
    bed.settle();
    assert_eq!((pokes(&bed.server_events()), tells(&bed.events(ann))), (numbers(3), numbers(3)));
    (ann, seen.take())
}

fn to_server(seen: &[Seen]) -> impl Iterator<Item = &[u8]> {
    seen.iter().filter(|it| it.direction == Direction::ToServer).map(|it| it.bytes.as_slice())
}

#[test]
fn datagrams_have_the_documented_layout() {
    let (_, seen) = recorded_play(&mut bed());
    for (Seen { bytes, .. }, (step, len)) in seen[2..5].iter().zip([(1, 72), (2, 123), (3, 75)]) {
        assert_eq!((&bytes[..6], bytes.len()), ([0, 0, 0, 0, 2, step].as_slice(), len));
    }
    let (finish, first_data) = (&seen[4].bytes, &seen[5].bytes);
    assert_eq!(first_data[..12], [&finish[6..10], &1u64.to_le_bytes()].concat());
    assert!(seen[2..].iter().all(|datagram| datagram.bytes.ends_with(&[0])));
}

#[test]
fn a_refusal_explains_another_version_of_the_envelope_if_it_has_the_clients_cookie() {
    let mut bed = bed();
    let (seen, ann) = (tap(&mut bed), dial(&mut bed, "Ann", ""));
    bed.steps(2);
    let cookie = seen.take()[2].bytes[14..34].to_vec();
    let refusal = [&[0, 0, 0, 0, 1, 4], cookie.as_slice(), &[0]].concat();
    deliver(&mut bed, ann, Direction::ToClient, &flip(&refusal, 6));
    assert_eq!(bed[ann].state(), ClientState::Connecting);
    deliver(&mut bed, ann, Direction::ToClient, &refusal);
    assert_says(&outcome(&mut bed, ann).unwrap_err(), EndReason::Refused, "has 1 and the client 2");
}

#[test]
fn an_unproven_address_gets_nothing_stored_and_no_reply_larger_than_its_request() {
    for wire in WIRES {
        let mut bed = bed_on(wire);
        let (_, seen) = recorded_play(&mut bed);
        let (before, mut answered) = (bed.server.table_sizes(), 0);
        let requests = to_server(&seen).flat_map(|bytes| damaged(bytes).chain([bytes.to_vec()]));
        for (number, request) in (0..).zip(requests) {
            let replies = replies(&mut bed, elsewhere(number), &request);
            assert!(replies.iter().all(|reply| reply.0 == elsewhere(number)));
            assert!(replies.iter().map(|reply| reply.1).sum::<usize>() <= request.len());
            answered += replies.len();
        }
        assert!(answered > 20);
        assert_eq!(bed.server.table_sizes(), before);
    }
}

#[test]
fn replayed_and_damaged_datagrams_change_nothing() {
    let mut bed = bed();
    let (ann, seen) = recorded_play(&mut bed);
    let accepted = |bed: &Testbed| {
        [only(bed.server.connections()), bed[ann].connection().unwrap()]
            .map(|end| (end.id, end.addr, end.traffic.packets_received))
    };
    let before = (accepted(&bed), bed.server.table_sizes());
    for Seen { direction, bytes, .. } in &seen {
        for copy in damaged(bytes).chain([bytes.clone()]) {
            deliver(&mut bed, ann, *direction, &copy);
        }
    }
    assert_eq!((accepted(&bed), bed.server.table_sizes()), before);
    assert!(
        bed.server.counters().datagrams_dropped > 0 && bed[ann].counters().datagrams_dropped > 0
    );
    bed.run(seconds(70.0));
    assert!(bed.server_events().is_empty() && bed.events(ann).is_empty());
}

#[test]
fn a_damaged_copy_that_arrives_first_does_not_spoil_the_real_packet() {
    let mut bed = bed();
    let ann = join(&mut bed, "Ann");
    let (pawn, seen) = (pawn_of(&bed, ann), tap(&mut bed));
    bed[ann].call(pawn, Poke(1)).unwrap();
    bed.step();
    for copy in to_server(&seen.take()).flat_map(damaged) {
        deliver(&mut bed, ann, Direction::ToServer, &copy);
    }
    assert!(bed.server.poll_event().is_none());
    bed.step();
    assert_eq!(pokes(&bed.server_events()), [1]);
}

#[test]
fn damage_to_any_byte_of_the_handshake_only_delays_joining() {
    let (_, handshake) = recorded_play(&mut bed());
    for (step, Seen { direction, bytes, .. }) in handshake.iter().take(5).enumerate() {
        for at in 0..bytes.len() {
            // The same seed repeats the recorded run, so this is the datagram that gets lost.
            let (mut bed, original) = (bed(), bytes.clone());
            bed.network.choose(1, Fate::Hold, move |packet| packet.bytes == original);
            let ann = dial(&mut bed, "Ann", "?PlayerName=Annabelle");
            bed.steps(step.div_ceil(2) + 1);
            deliver(&mut bed, ann, *direction, &flip(bytes, at));
            let took = bed.run_until(|bed| bed[ann].state() != ClientState::Connecting);
            assert_eq!(closings(&bed.events(ann)), [], "byte {at} of datagram {step}");
            assert!(took < seconds(1.5), "byte {at} of datagram {step}: {took:?}");
            assert_eq!(bed.network.release(), 1);
        }
    }
}

#[test]
fn a_whole_session_replayed_after_its_end_starts_nothing() {
    for (envelope, wait) in ENVELOPES.into_iter().flat_map(|it| [(it, 0.0), (it, 45.0)]) {
        let mut bed = bed_with(|settings| settings.envelope = envelope);
        let (ann, seen) = recorded_play(&mut bed);
        leave(&mut bed, ann);
        bed.run(seconds(wait));
        bed.server_events();
        to_server(&seen).for_each(|bytes| deliver(&mut bed, ann, Direction::ToServer, bytes));
        bed.step();
        assert!(bed.server_events().is_empty() && bed.server.table_sizes().routes == 0);
    }
}

#[test]
fn a_packet_replayed_when_its_number_comes_round_again_is_refused() {
    let mut bed = bed_with(|settings| settings.keep_alive_time = seconds(0.01));
    let (ann, seen) = recorded_play(&mut bed);
    bed.steps((1 << 14) - 100);
    for _ in 0..200 {
        to_server(&seen).for_each(|bytes| deliver(&mut bed, ann, Direction::ToServer, bytes));
        bed.step();
    }
    let received = only(bed.server.connections()).traffic.packets_received;
    assert!(received > 1 << 14 && received <= bed[ann].connection().unwrap().traffic.packets_sent);
    assert!(bed.server_events().is_empty());
}

#[test]
fn packets_copied_to_another_address_do_not_move_the_connection() {
    let mut bed = bed();
    let ann = join(&mut bed, "Ann");
    let (pawn, seen, mut challenges) = (pawn_of(&bed, ann), tap(&mut bed), 0);
    for number in 0..60 {
        bed[ann].call(pawn, Poke(number)).unwrap();
        bed.step();
        // The copy wins the race, and so is authentic and the newest.
        for bytes in to_server(&seen.take()) {
            for reply in replies(&mut bed, elsewhere(0), bytes) {
                assert!(reply.1 <= bytes.len());
                challenges += 1;
            }
        }
        assert_eq!(only(bed.server.connections()).addr, bed.addr(ann));
    }
    bed.settle();
    assert!(challenges > 0);
    assert_eq!(pokes(&bed.server_events()), numbers(60));
}

#[test]
fn a_wrong_server_key_is_refused_before_the_client_reveals_itself() {
    let mut bed = bed();
    let (expected, seen) = (SecretKey::from_bytes([1; 32]).public(), tap(&mut bed));
    let ending = try_join(&mut bed, "Ann", &format!("?ServerKey={expected}")).unwrap_err();
    let actual = bed.server.public_key();
    assert_says(&ending, EndReason::Refused, &format!("expected {expected}, got {actual}; get"));
    bed.run(seconds(45.0));
    assert_eq!(to_server(&seen.take()).count(), 2, "the request for a cookie, and the offer");
    assert!(bed.server_events().is_empty() && bed.server.table_sizes().routes == 0);
}

#[test]
fn the_client_reports_the_servers_key_and_accepts_it_from_then_on() {
    let mut bed = bed();
    let (first, key) = (bed.join("Ann"), bed.server.public_key());
    let event = bed.events(first).remove(0);
    assert!(matches!(event, ClientEvent::Connected { server_key , .. } if server_key == Some(key)));
    try_join(&mut bed, "Bob", &format!("?ServerKey={key}")).unwrap();
}

#[test]
fn a_handshake_that_is_being_abandoned_does_not_replace_the_next_servers_key() {
    let wrong = SecretKey::from_bytes([1; 32]).public();
    for steps in 1..5 {
        let mut bed = bed();
        let ann = dial(&mut bed, "Ann", "");
        bed.steps(steps);
        bed.open(ann, &format!("?ServerKey={wrong}"));
        bed.run(seconds(2.0));
        let endings = closings(&bed.events(ann));
        assert_says(endings.last().unwrap(), EndReason::Refused, "impostor");
    }
}

#[test]
fn a_plain_client_cannot_be_asked_to_check_a_key() {
    let mut bed = bed_with(|settings| settings.envelope = Envelope::Plain);
    let (ann, key) = (bed.add_client("Ann"), bed.server.public_key());
    assert!(bed[ann].open(&format!("127.0.0.1?ServerKey={key}").parse().unwrap()).is_err());
}

#[test]
fn names_and_long_term_keys_show_on_a_plain_wire_only() {
    for envelope in ENVELOPES {
        let mut bed = bed_with(|settings| settings.envelope = envelope);
        let (_, seen) = recorded_play(&mut bed);
        // Unreal's strings start at any bit.
        let shows = |secret: &[u8]| {
            seen.iter().flat_map(|it| (0..8).map(move |shift| (it, shift))).any(|(it, shift)| {
                let shifted = |pair: &[u8]| (u16::from_le_bytes([pair[0], pair[1]]) >> shift) as u8;
                let bytes: Vec<u8> = it.bytes.windows(2).map(shifted).collect();
                bytes.windows(secret.len()).any(|window| window == secret)
            })
        };
        assert_eq!(shows(b"Annabelle"), envelope == Envelope::Plain);
        let keys =
            only(bed.server.connections()).peer_key.into_iter().chain([bed.server.public_key()]);
        assert!(!keys.into_iter().any(|key| shows(&key.0)));
    }
}

#[test]
fn the_same_seed_gives_the_same_bytes_and_another_gives_others() {
    let run = |seed| {
        let mut bed = Testbed::new(setup(|_| {}), seed).unwrap();
        bed.on_server_event(give_pawns);
        bed.network.set_all(rough());
        recorded_play(&mut bed).1
    };
    assert!(run(5) == run(5) && run(5) != run(6));
}

#[test]
fn unfinished_handshakes_and_logins_are_bounded_and_shut_nobody_out() {
    // A sealed client stops before its last Noise message, and a plain one before Hello.
    for envelope in ENVELOPES {
        let mut bed = bed_with(|settings| settings.envelope = envelope);
        let ann = join(&mut bed, "Ann");
        let crowd = 0..guards::PENDING_CONNECTIONS + 50;
        let crowd: Vec<_> = crowd.map(|_| dial(&mut bed, "Crowd", "")).collect();
        bed.steps(2);
        crowd.into_iter().for_each(|peer| bed.kill(peer));
        bed.step();
        assert_eq!(bed.server.table_sizes().routes, guards::PENDING_CONNECTIONS + 1);

        let bob = bed.join("Bob");
        bed.tick = seconds(1.0);
        bed.run(seconds(65.0));
        assert_eq!(bed.server.table_sizes().routes, 2);
        assert_eq!([bed[ann].state(), bed[bob].state()], [ClientState::Joined; 2]);
    }
}

#[test]
fn a_host_that_asks_for_too_many_key_exchanges_waits_and_delays_nobody_else() {
    let mut bed = bed();
    let burst = 2 * guards::HOST_KEY_EXCHANGES as usize;
    let crowd = (0..burst as u16 + 50).map(|number| {
        let peer = dial(&mut bed, "Crowd", "");
        bed.move_to(peer, elsewhere(number));
        peer
    });
    let (crowd, ann) = (Vec::from_iter(crowd), dial(&mut bed, "Ann", ""));
    let served = |bed: &Testbed| crowd.iter().filter(|&&it| bed[it].connection().is_some()).count();
    bed.steps(3);
    assert_eq!((served(&bed), bed[ann].connection().is_some()), (burst, true));
    let last = crowd[crowd.len() - 1];
    assert!(bed.run_until(|bed| bed[last].connection().is_some()) < seconds(0.5));
}

#[test]
fn a_handshakes_last_message_cannot_be_tried_without_end() {
    for (failures, connects) in [(3, true), (4, false)] {
        let mut bed = bed();
        let (seen, ann) = (tap(&mut bed), dial(&mut bed, "Ann", ""));
        bed.run_until(|bed| bed[ann].connection().is_some());
        let finish = only(to_server(&seen.take()).filter(|it| it.len() == 75).map(<[u8]>::to_vec));
        (0..failures).for_each(|_| deliver(&mut bed, ann, Direction::ToServer, &flip(&finish, 70)));
        bed.step();
        assert_eq!(bed.server.connections().count(), usize::from(connects));
    }
}

#[test]
fn a_client_of_version_1_is_refused_and_the_game_is_told_both_versions() {
    let mut bed = bed();
    let (seen, ann) = (tap(&mut bed), dial(&mut bed, "Ann", ""));
    bed.steps(2);
    let (ours, now, addr) = (seen.take().remove(2).bytes, bed.now(), bed.addr(ann));
    let offer = [&[0, 0, 0, 0, 1, 1], &ours[6..34], &[9; 32], &[0]].concat();
    for _ in 0..3 {
        bed.server.receive(now, addr, &offer);
        let refusal = only(bed.server.transmits().map(|it| it.bytes.to_vec()));
        assert_eq!(refusal, [&[0, 0, 0, 0, 2, 4], &ours[14..34], &[0]].concat());
    }
    let events = Vec::from_iter(std::iter::from_fn(|| bed.server.poll_event()));
    assert_says(&only(departures(&events)), EndReason::Refused, "has 2 and the client 1");
}

#[test]
fn an_onlooker_reads_the_handshake_of_either_version() {
    use bunchwire::internals::SealedDatagram::{self, Answer, Finish};
    for version in [1, 2] {
        let read = |step| SealedDatagram::read(&[0, 0, 0, 0, version, step, 7, 0, 0, 0, 9, 0]);
        assert_eq!([read(2), read(3)], [Some(Answer), Some(Finish(7))]);
    }
}

//! A client whose server has forgotten the connection.

use std::net::SocketAddr;

use crate::support::*;

const STRANGER: SocketAddr = SocketAddr::new(Testbed::SERVER_ADDR.ip(), 9);

fn time_until_closed(bed: &mut Testbed, peer: Peer) -> (std::time::Duration, Ending) {
    let took = bed.run_until(|bed| bed[peer].state() != ClientState::Joined);
    (took, only(closings(&bed.events(peer))))
}

fn answers(server: &mut Server, datagram: &[u8]) -> Vec<Vec<u8>> {
    server.receive(server.now(), STRANGER, datagram);
    server.transmits().map(|it| it.bytes.to_vec()).collect()
}

/// A joined client, one of its packets, and another server that has its server's key.
fn with_sibling(bed: &mut Testbed) -> (Peer, Vec<u8>, Server) {
    let idle = Server::new(&setup(|_| {}), SecretKey::from_bytes([9; 32]), [9; 32]).unwrap();
    let sibling = std::mem::replace(&mut bed.server, idle);
    bed.restart_server();
    let ann = join(bed, "Ann");
    let seen = tap(bed);
    bed.run(seconds(0.3));
    let packet = seen.take().into_iter().find(|it| it.direction == Direction::ToServer);
    (ann, packet.unwrap().bytes, sibling)
}

fn deliver(bed: &mut Testbed, peer: Peer, datagram: &[u8]) {
    let now = bed.now();
    bed[peer].receive(now, Testbed::SERVER_ADDR, datagram);
}

#[test]
fn a_client_learns_of_a_restart_in_about_a_second() {
    for wire in WIRES {
        let mut bed = bed_on(wire);
        let ann = join(&mut bed, "Ann");
        bed.restart_server();
        let (took, ending) = time_until_closed(&mut bed, ann);
        assert!(took < seconds(1.3), "{wire:?}: {took:?}");
        assert_says(&ending, EndReason::Timeout, "has forgotten");
        bed.step();
        assert!(bed[ann].is_settled() && bed.server_events().is_empty());
    }
}

#[test]
fn a_client_that_was_timed_out_learns_it_even_at_a_new_address_and_resumes() {
    for moves in [false, true] {
        let mut bed = bed_with(|settings| settings.connection_timeout = seconds(5.0));
        let ann = bed.add_client_with("Ann", &setup(|s| s.auto_reconnect = true)).unwrap();
        bed.open(ann, "");
        outcome(&mut bed, ann).unwrap();
        bed.events(ann);
        bed.network.set_all(Conditions::OUTAGE);
        bed.run(seconds(8.0));
        bed.network.heal();
        if moves {
            bed.rebind(ann);
        }
        assert!(bed.run_until(|bed| bed[ann].state() != ClientState::Joined) < seconds(1.0));
        bed.settle();
        let events = bed.events(ann);
        assert_says(&only(closings(&events)), EndReason::Timeout, "has forgotten");
        assert_eq!(resumptions(&events), [true]);
    }
}

#[test]
fn a_restart_with_a_new_key_takes_longer_to_believe_and_is_then_refused() {
    let mut bed = bed_with(|settings| settings.auto_reconnect = true);
    let ann = join(&mut bed, "Ann");
    bed.restart_server_with_new_key();
    let (took, ending) = time_until_closed(&mut bed, ann);
    assert!((seconds(3.0)..seconds(3.5)).contains(&took), "{took:?}");
    assert_says(&ending, EndReason::Timeout, "another server");
    assert_says(&outcome(&mut bed, ann).unwrap_err(), EndReason::Refused, "key has changed");
}

#[test]
fn a_reset_is_shorter_than_its_packet_and_gets_no_answer() {
    let (_, packet, mut sibling) = with_sibling(&mut bed());
    let reset = only(answers(&mut sibling, &packet));
    assert!(reset.len() < packet.len());
    assert!(answers(&mut sibling, &reset).is_empty());
    for len in 0..packet.len() {
        let answers = answers(&mut sibling, &[&packet[..len], &[0]].concat());
        assert!(answers.concat().len() <= len);
    }
    let other_protocol = [b"some other service's complaint about a reset".as_slice(), &[0]];
    assert!(answers(&mut sibling, &other_protocol.concat()).is_empty());
}

#[test]
fn a_damaged_reset_does_not_end_the_connection_to_a_stalled_server() {
    let mut bed = bed();
    let (ann, packet, mut sibling) = with_sibling(&mut bed);
    let reset = only(answers(&mut sibling, &packet));
    bed.is_server_paused = true;
    bed.steps(2);
    for at in 0..reset.len() {
        let mut forged = reset.clone();
        forged[at] ^= 0x10;
        deliver(&mut bed, ann, &forged);
    }
    bed.run(seconds(20.0));
    assert_eq!(bed[ann].state(), ClientState::Joined);
}

#[test]
fn a_reset_from_a_server_with_the_same_key_does_not_end_a_connection_to_another() {
    let mut bed = bed();
    let (ann, packet, mut sibling) = with_sibling(&mut bed);
    let reset = only(answers(&mut sibling, &packet));
    bed.network.set_all(Conditions::CLEAN.with_loss(0.1));
    for _ in 0..1000 {
        deliver(&mut bed, ann, &reset);
        bed.step();
    }
    bed.run(seconds(5.0));
    assert_eq!(closings(&bed.events(ann)), []);
}

#[test]
fn data_that_overtakes_the_handshakes_last_message_gets_no_reset() {
    let mut bed = bed();
    bed.network.choose(10, Fate::Drop, |packet| packet.bytes.starts_with(&[0, 0, 0, 0, 2, 3]));
    try_join(&mut bed, "Ann", "").unwrap();
}

#[test]
fn a_handle_names_its_actor_after_a_reconnect_and_nothing_after_a_restart() {
    let mut bed = bed();
    let ann = join(&mut bed, "Ann");
    let pawn = pawn_of(&bed, ann);
    bed[ann].reconnect().unwrap();
    bed.settle();
    assert!(bed[ann].contains(pawn));

    bed.restart_server();
    bed[ann].reconnect().unwrap();
    bed.settle();
    let successor = pawn_of(&bed, ann);
    assert_eq!(successor.id().guid(), pawn.id().guid());
    assert!(bed[ann].get(pawn).is_none() && !bed.server.contains(pawn));
    assert_eq!(bed[ann].call(pawn, Poke(1)), Err(CallError::NoSuchActor(pawn.id())));
    assert!(bed.server.contains(successor));
}

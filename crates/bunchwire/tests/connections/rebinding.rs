//! A client whose address changes.

use crate::support::*;

#[track_caller]
fn assert_never_disconnected(bed: &mut Testbed, peer: Peer) {
    bed.run(seconds(70.0));
    assert_eq!(closings(&bed.events(peer)), []);
    assert_eq!(only(bed.server.connections()).addr, bed.addr(peer));
}

#[test]
fn a_thousand_reliable_calls_each_way_arrive_once_across_changes_of_address() {
    for (wire, link) in WIRES.into_iter().flat_map(|it| [(it, delayed(0.05)), (it, rough())]) {
        let mut bed = bed_on(wire);
        let ann = join(&mut bed, "Ann");
        let pawn = pawn_of(&bed, ann);
        bed.network.set_all(link);
        for number in 0..1000 {
            bed[ann].call(pawn, Poke(number)).unwrap();
            bed.server.call(pawn, Tell(number)).unwrap();
            // Twice in a row too, so that one move overtakes another.
            if [300, 600, 604].contains(&number) {
                bed.rebind(ann);
            }
            bed.step();
        }
        assert_eq!(only(bed.server.connections()).addr, bed.addr(ann), "{wire:?}");
        bed.settle();
        let events = bed.server_events();
        assert_eq!((pokes(&events), departures(&events)), (numbers(1000), vec![]));
        assert_eq!(tells(&bed.events(ann)), numbers(1000));
        assert_never_disconnected(&mut bed, ann);
    }
}

#[test]
fn a_quiet_connection_follows_a_change_of_address_too() {
    for wire in WIRES {
        let mut bed = bed_on(wire);
        let ann = join(&mut bed, "Ann");
        bed.run(seconds(5.0));
        bed.rebind(ann);
        let took = bed.run_until(|bed| only(bed.server.connections()).addr == bed.addr(ann));
        assert!(took < seconds(1.0), "{wire:?}: {took:?}");
        assert_never_disconnected(&mut bed, ann);
        assert!(bed.server_events().is_empty());
    }
}

#[test]
fn a_change_of_address_at_any_step_of_the_handshake_ends_in_a_two_way_connection() {
    for (wire, steps) in WIRES.into_iter().flat_map(|wire| (1..8).map(move |n| (wire, n))) {
        let mut bed = bed_on(wire);
        let ann = dial(&mut bed, "Ann", "");
        bed.steps(steps);
        bed.rebind(ann);
        let took = bed.run_until(|bed| bed[ann].state() == ClientState::Joined);
        assert!(took < seconds(2.0), "{wire:?} after {steps} steps: {took:?}");
        let pawn = pawn_of(&bed, ann);
        bed[ann].call(pawn, Poke(1)).unwrap();
        assert_never_disconnected(&mut bed, ann);
        assert_eq!(pokes(&bed.server_events()), [1]);
    }
}

#[test]
fn a_change_of_address_on_a_slow_path_completes() {
    for wire in WIRES {
        let mut bed = bed_on(wire);
        bed.network.set_all(delayed(0.8));
        let ann = bed.join("Ann");
        bed.rebind(ann);
        assert_never_disconnected(&mut bed, ann);
    }
}

#[test]
fn a_client_can_move_back_to_an_address_that_it_had() {
    for wire in WIRES {
        let mut bed = bed_on(wire);
        let ann = join(&mut bed, "Ann");
        let home = bed.addr(ann);
        bed.rebind(ann);
        bed.run_until(|bed| only(bed.server.connections()).addr != home);
        bed.move_to(ann, home);
        assert_never_disconnected(&mut bed, ann);
    }
}

#[test]
fn two_sealed_clients_can_swap_addresses() {
    let mut bed = bed();
    let (ann, bob) = (join(&mut bed, "Ann"), join(&mut bed, "Bob"));
    let (first, second) = (bed.addr(ann), bed.addr(bob));
    bed.rebind(ann);
    bed.move_to(bob, first);
    bed.move_to(ann, second);
    bed.run(seconds(70.0));
    for peer in [ann, bob] {
        assert_eq!(bed.server.connection(bed.player(peer)).unwrap().addr, bed.addr(peer));
    }
}

#[test]
fn port_unreachable_from_the_old_address_does_not_end_a_move() {
    let mut bed = bed();
    let ann = join(&mut bed, "Ann");
    let (old, pawn) = (bed.addr(ann), pawn_of(&bed, ann));
    bed.rebind(ann);
    bed[ann].call(pawn, Poke(1)).unwrap();
    bed.step();
    bed.server.port_unreachable(old);
    assert_never_disconnected(&mut bed, ann);
}

#[test]
fn a_late_move_of_an_old_plain_connection_does_not_displace_its_successor() {
    let mut bed = bed_on((Envelope::Plain, WireLayout::V5_7));
    let ann = join(&mut bed, "Ann");
    let (old_addr, pawn) = (bed.addr(ann), pawn_of(&bed, ann));
    bed.rebind(ann);
    bed[ann].call(pawn, Poke(1)).unwrap();
    // Her packet, her request for a cookie and then her proof of the new address, which is held up.
    bed.steps(2);
    bed.network.set_filter(move |it| match it.direction {
        Direction::ToServer if it.peer == ann && it.bunches().is_empty() => Fate::Hold,
        _ => Fate::Pass,
    });
    bed.steps(2);
    assert_eq!(only(bed.server.connections()).addr, old_addr);

    let (addr, bob) = (bed.addr(ann), bed.add_client("Bob"));
    bed.kill(ann);
    bed.move_to(bob, addr);
    bed.open(bob, "");
    outcome(&mut bed, bob).unwrap();
    assert!(bed.network.release() > 0);
    bed.run(seconds(1.0));
    assert_eq!(departures(&bed.server_events()), []);
    assert_eq!(bed.server.connection(bed.player(bob)).unwrap().addr, addr);
}

#[test]
fn a_quiet_client_moves_although_its_old_port_is_unreachable() {
    for (wire, phase) in WIRES.into_iter().flat_map(|wire| (0..8).map(move |n| (wire, n))) {
        let mut bed = bed_on(wire);
        let ann = join(&mut bed, "Ann");
        let lossy = Conditions::CLEAN.with_loss(if wire.0 == Envelope::Sealed { 0.3 } else { 0.0 });
        bed.network.set_all(lossy.with_lag(seconds(0.03)));
        bed.steps(30 + phase);
        let old = bed.addr(ann);
        bed.rebind(ann);
        bed.run_until(|bed| {
            bed.server.port_unreachable(old);
            bed.server.connections().all(|it| it.addr != old)
        });
        assert_never_disconnected(&mut bed, ann);
    }
}

#[test]
fn forged_reports_of_an_unreachable_port_end_nothing_while_the_peer_answers() {
    for (envelope, keep_alive) in ENVELOPES.into_iter().flat_map(|it| [(it, 0.2), (it, 5.0)]) {
        let mut bed =
            bed_with(|s| (s.envelope, s.keep_alive_time) = (envelope, seconds(keep_alive)));
        let ann = join(&mut bed, "Ann");
        bed.network.set_all(Conditions::CLEAN.with_loss(0.3));
        for _ in 0..2000 {
            bed.server.port_unreachable(bed.addr(ann));
            bed[ann].port_unreachable(Testbed::SERVER_ADDR);
            bed.step();
        }
        bed.network.heal();
        bed.run(seconds(1.0));
        // They are forgotten, and do not turn a later outage into an ending.
        bed.network.set_all(Conditions::OUTAGE);
        bed.run(seconds(30.0));
        bed.network.heal();
        assert_never_disconnected(&mut bed, ann);
    }
}

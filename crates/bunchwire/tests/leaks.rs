//! Players come and go for a long time, and the server ends as it began.

mod common;

use bunchwire::testkit::{Peer, Testbed};
use bunchwire::{Client, ClientState, Dormancy, EndReason, Envelope, Keep, ServerEvent};
use common::*;

const ROUNDS: usize = 10_000;
/// Enough for every reused buffer to reach its working size.
const WARM_UP_ROUNDS: usize = 500;

/// Each with the reason that the server must then report.
type WayOfLeaving = (EndReason, fn(&mut Testbed, Peer));

const WAYS_OF_LEAVING: [WayOfLeaving; 7] = [
    (EndReason::Disconnect, |bed, peer| bed[peer].disconnect()),
    (EndReason::Timeout, |bed, peer| bed.set_paused(peer, true)),
    (EndReason::Kicked, |bed, peer| {
        let player = bed.player(peer);
        bed.server.kick(player, "out").unwrap();
    }),
    (EndReason::Unreachable, |bed, peer| {
        let addr = bed.addr(peer);
        bed.set_paused(peer, true);
        bed.server.port_unreachable(addr);
    }),
    (EndReason::Replaced, |bed, peer| {
        let (addr, successor) = (bed.addr(peer), bed.add_client("Visitor"));
        bed.kill(peer);
        bed.move_to(successor, addr);
        enter(bed, successor);
        bed.kill(successor);
    }),
    (EndReason::Overflow, |bed, peer| {
        (0..50).for_each(|_| bed[peer].server_cmd("flood").unwrap());
    }),
    (EndReason::Kicked, |bed, peer| {
        let controller = bed[peer].players()[0].controller;
        bed.server.destroy(controller);
    }),
];

fn enter(bed: &mut Testbed, peer: Peer) {
    bed.open(peer, "?PlayerName=Visitor");
    bed.run_until(|bed| bed[peer].state() == ClientState::Joined);
}

/// Owns an actor, calls both ways, uses a channel, and sometimes brings a friend or moves.
fn play(bed: &mut Testbed, peer: Peer, round: usize) {
    let (player, chest) = (bed.player(peer), owned_crate(bed, peer));
    bed.server[chest].items = vec![1, 2, 3];
    bed.server.call(chest, Tell(1)).unwrap();
    bed.server.set_player_emulation(player, Some(Default::default())).unwrap();
    let keep = [Keep::Everything(seconds(0.5)), Keep::Pawn(seconds(0.5)), Keep::Nothing][round % 3];
    bed.server.set_keep(player, keep).unwrap();
    if round.is_multiple_of(5) {
        bed[peer].add_child(&"?PlayerName=Friend".parse().unwrap()).unwrap();
    }
    if round.is_multiple_of(11) {
        bed.rebind(peer);
        bed.run_until(|bed| bed.server.connection(player).unwrap().addr == bed.addr(peer));
    }
    bed.run_until(|bed| bed[peer].contains(chest));
    bed[peer].call(chest, Poke(1)).unwrap();
    let voice = bed[peer].open_channel("Voice").unwrap();
    bed[peer].send_on(voice, b"hello", true).unwrap();
    bed.steps(2);
}

/// `returner` plays every other round, so that a long-lived client is watched too.
fn round(bed: &mut Testbed, [resident, returner]: [Peer; 2], round: usize) {
    let (reason, leave) = WAYS_OF_LEAVING[round % WAYS_OF_LEAVING.len()];
    let is_returner = round.is_multiple_of(2) && reason != EndReason::Replaced;
    let peer = if is_returner { returner } else { bed.add_client("Visitor") };
    enter(bed, peer);
    play(bed, peer, round);
    leave(bed, peer);
    bed.run_until(|bed| {
        let sizes = bed.server.table_sizes();
        sizes.connections == 1 && sizes.players == 1
    });
    if is_returner {
        bed.set_paused(peer, false);
        bed.run_until(|bed| bed[peer].state() == ClientState::Idle && bed[peer].is_settled());
    } else {
        bed.kill(peer);
    }
    let has_left = |event: &ServerEvent| matches!(event, ServerEvent::Left { ending, .. } if ending.reason == reason);
    assert!(bed.server_events().iter().any(has_left), "round {round} did not end in {reason:?}");
    bed.events(resident);
    bed.events(returner);
}

fn assert_nothing_leaks(envelope: Envelope, rounds: usize) {
    let mut bed = bed_with(|settings| {
        (settings.envelope, settings.net_server_max_tick_rate) = (envelope, 4);
        (settings.connection_timeout, settings.reconnect_window) = (seconds(3.0), seconds(0.5));
        settings.max_rpcs_per_second = 10;
    });
    let sleeper = bed.server.spawn(Crate::default()).unwrap();
    bed.server.set_dormancy(sleeper, Dormancy::All).unwrap();
    let peers = [join(&mut bed, "Resident"), bed.add_client("Visitor")];
    let tables =
        |bed: &Testbed| (bed.server.table_sizes(), peers.map(|it| Client::table_entries(&bed[it])));
    let before = tables(&bed);
    let mut run = |rounds| {
        (0..rounds).for_each(|number| round(&mut bed, peers, number));
        bed.settle();
        peers.map(|peer| bed.events(peer).len())
    };
    run(WARM_UP_ROUNDS);
    let heap = allocation_counter::measure(|| _ = run(rounds));
    assert_eq!(tables(&bed), before);
    assert!(heap.count_total > rounds as u64, "the allocator is counting");
    assert!(heap.count_current <= 0 && heap.bytes_current <= 0, "{heap:?}");
}

#[test]
fn ten_thousand_sealed_visits_leave_every_table_and_the_heap_as_they_began() {
    assert_nothing_leaks(Envelope::Sealed, ROUNDS);
}

#[test]
fn ten_thousand_plain_visits_leave_every_table_and_the_heap_as_they_began() {
    assert_nothing_leaks(Envelope::Plain, ROUNDS);
}

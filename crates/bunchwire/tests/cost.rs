//! What a tick may cost, in the terms that do not depend on the machine.

mod common;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use bunchwire::testkit::{Conditions, Direction, Fate, Testbed};
use bunchwire::{Client, ClientState, Dormancy, Handle, SecretKey, Server, limits};
use common::*;

fn spawn_pawns(server: &mut Server, count: usize) -> Vec<Handle<Pawn>> {
    (0..count).map(|_| server.spawn(Pawn::default()).unwrap()).collect()
}

/// Sends each pawn round its own circle, once in 100 ticks.
fn circle(server: &mut Server, pawns: &[Handle<Pawn>], tick: usize) {
    for (number, &pawn) in pawns.iter().enumerate() {
        let (sin, cos) = (((tick + number) % 100) as f32 * std::f32::consts::TAU / 100.0).sin_cos();
        server[pawn].position = [(number % 40) as f32 + 3.0 * cos, 3.0 * sin, 0.0];
    }
}

#[test]
fn a_steady_tick_allocates_nothing_on_either_end_even_under_loss() {
    let setup = setup(|settings| settings.max_client_rate = 0);
    let (server_addr, client_addr) = (Testbed::SERVER_ADDR, ([127, 0, 0, 1], 1).into());
    let mut server = Server::new(&setup, SecretKey::from_bytes([1; 32]), [2; 32]).unwrap();
    let mut client = Client::new(&setup, SecretKey::from_bytes([3; 32]), [4; 32]).unwrap();
    client.open(&server_addr.to_string().parse().unwrap()).unwrap();
    let (pawns, mut datagrams, mut changes) = (spawn_pawns(&mut server, 1000), 0, 0);
    let mut tick = |tick: usize| {
        let now = Duration::from_secs(tick as u64) / 30;
        let mut is_delivered = || {
            datagrams += 1;
            datagrams % 17 != 0
        };
        client
            .transmits()
            .filter(|_| is_delivered())
            .for_each(|transmit| server.receive(now, client_addr, transmit.bytes));
        server.dispatch(now);
        while server.poll_event().is_some() {}
        circle(&mut server, &pawns, tick);
        server.flush(now);
        server
            .transmits()
            .filter(|_| is_delivered())
            .for_each(|transmit| client.receive(now, server_addr, transmit.bytes));
        client.dispatch(now);
        changes += std::iter::from_fn(|| client.poll_event()).count();
        client.flush(now);
    };
    (0..1000).for_each(&mut tick);
    assert_eq!(allocation_counter::measure(|| (1000..1300).for_each(&mut tick)).count_total, 0);
    assert!(client.state() == ClientState::Joined && changes > 1000 * 1000);
    assert!(server.connections().all(|connection| connection.traffic.packets_lost > 100));
}

#[test]
fn threads_change_no_byte() {
    let run = |threads| {
        let mut bed = bed_with(|settings| {
            (settings.flush_threads, settings.max_client_rate) = (threads, 30_000)
        });
        let sent = Rc::new(RefCell::new(BTreeMap::<_, Vec<Vec<u8>>>::new()));
        let log = sent.clone();
        bed.network.set_filter(move |packet| {
            log.borrow_mut()
                .entry((packet.peer, packet.direction))
                .or_default()
                .push(packet.bytes.to_vec());
            Fate::Pass
        });
        bed.network.set_all(Conditions::CLEAN.with_loss(0.1).with_lag(seconds(0.04)));
        let peers = ["Ann", "Bob", "Cy", "Di", "Ed"].map(|name| bed.join(name));
        let (mut pawns, secret) =
            (spawn_pawns(&mut bed.server, 300), owned_crate(&mut bed, peers[3]));
        bed.server.set_dormancy(pawns[0], Dormancy::All).unwrap();
        for tick in 0..200 {
            circle(&mut bed.server, &pawns, tick);
            bed.server[secret].code += 1;
            bed.server[secret].items.push(1);
            bed.server.destroy(pawns.remove(1 + tick));
            pawns.extend(spawn_pawns(&mut bed.server, 1));
            if tick == 100 {
                let player = bed.player(peers[1]);
                bed.server.kick(player, "out").unwrap();
                bed.server.flush_dormancy(pawns[0]).unwrap();
            }
            bed.step();
        }
        assert!(bed[peers[3]][secret].code > 180);
        sent.take()
    };
    let alone = run(1);
    assert!(alone == run(2) && alone == run(3) && alone == run(8));
}

#[test]
fn an_idle_world_sends_only_keep_alives() {
    let mut bed = bed();
    spawn_pawns(&mut bed.server, 1000);
    let ann = join(&mut bed, "Ann");
    let before = bed.network.bytes_sent(ann, Direction::ToClient);
    bed.tick = seconds(0.05);
    bed.run(seconds(10.0));
    // Five a second, each a header of 12 bytes, with its timing, in a seal of 29.
    assert_eq!(bed.network.bytes_sent(ann, Direction::ToClient) - before, 50 * 41);
}

#[test]
fn full_sealed_packets_are_all_one_size_so_that_the_system_can_send_them_in_one_call() {
    let mut bed = bed_with(|settings| settings.max_client_rate = 0);
    let pawns = spawn_pawns(&mut bed.server, 2000);
    join(&mut bed, "Ann");
    circle(&mut bed.server, &pawns, 1);
    let now = bed.now() + bed.tick;
    bed.server.flush(now);
    let sizes = Vec::from_iter(bed.server.transmits().map(|transmit| transmit.bytes.len()));
    assert!(
        sizes.len() > 5
            && sizes[..sizes.len() - 1].iter().all(|&size| size == limits::PACKET_BYTES + 29),
        "{sizes:?}"
    );
}

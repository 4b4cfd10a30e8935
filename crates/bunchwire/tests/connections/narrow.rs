//! A path that drops large datagrams.

use crate::support::*;

const NARROW: Conditions = Conditions::CLEAN.with_largest_datagram(548);

#[track_caller]
fn assert_both_ends_learn_why(bed: &mut Testbed, peer: Peer, within: f64) {
    let took = bed.run_until(|bed| bed[peer].state() == ClientState::Idle);
    assert!(took < seconds(within), "{took:?}");
    bed.run(seconds(2.0));
    let ending = only(closings(&bed.events(peer)));
    assert_says(&ending, EndReason::Timeout, "the path drops large datagrams");
    assert_eq!(departures(&bed.server_events()), [ending]);
}

#[test]
fn a_path_that_drops_large_datagrams_ends_the_connection_with_that_cause() {
    let lossy = NARROW.with_loss(0.2).with_lag(seconds(0.05));
    let barely = Conditions::CLEAN.with_largest_datagram(900);
    for (wire, link) in WIRES.into_iter().flat_map(|it| [(it, NARROW), (it, lossy), (it, barely)]) {
        for direction in [Direction::ToClient, Direction::ToServer] {
            let mut bed = bed_on(wire);
            let ann = join(&mut bed, "Ann");
            let chest = owned_crate(&mut bed, ann);
            bed.settle();
            bed.network.set_one_way(ann, direction, link);
            match direction {
                Direction::ToClient => bed.server[chest].label = "x".repeat(2000),
                Direction::ToServer => bed[ann].call(chest, Upload(vec![7; 2000])).unwrap(),
            }
            assert_both_ends_learn_why(&mut bed, ann, 6.0);
        }
    }
}

#[test]
fn it_is_noticed_when_every_packet_is_large() {
    let mut bed = bed();
    let crates = Vec::from_iter((0..120).map(|_| bed.server.spawn(Crate::default()).unwrap()));
    let ann = join(&mut bed, "Ann");
    bed.network.set_all(NARROW);
    let start = bed.now();
    bed.run_until(|bed| {
        for &it in &crates {
            let it = &mut bed.server[it];
            (it.health, it.armour) = (it.health ^ 1, it.armour ^ 1);
        }
        bed[ann].state() == ClientState::Idle
    });
    assert!(bed.now() - start < seconds(6.0), "{:?}", bed.now() - start);
    assert_both_ends_learn_why(&mut bed, ann, 0.1);
}

#[test]
fn the_cause_gets_past_a_login_that_is_too_large_for_the_path() {
    let mut bed = bed();
    bed.network.set_all(NARROW);
    let ann = dial(&mut bed, "Ann", &format!("?Note={}", "x".repeat(700)));
    assert_both_ends_learn_why(&mut bed, ann, 6.0);
}

#[test]
fn loss_outages_and_stalls_are_not_taken_for_it() {
    let lossy = Conditions::CLEAN.with_loss(0.4).with_lag(seconds(0.03));
    let links = [lossy, lossy.with_jitter(seconds(0.3)), lossy.with_bandwidth(6000)];
    for (envelope, link) in ENVELOPES.into_iter().flat_map(|it| links.map(|link| (it, link))) {
        let mut bed = bed_with(|settings| settings.envelope = envelope);
        let ann = join(&mut bed, "Ann");
        let chest = owned_crate(&mut bed, ann);
        bed.settle();
        for second in 0..300 {
            let is_cut = second % 20 > 15 || second % 7 == 0;
            bed.network.set_all(if is_cut { Conditions::OUTAGE } else { link });
            bed.set_paused(ann, second % 50 > 42);
            bed.server[chest].label = second.to_string().repeat(300);
            bed[ann].call(chest, Upload(vec![7; 300 + 2 * second])).unwrap();
            bed.run(seconds(1.0));
        }
        bed.set_paused(ann, false);
        bed.settle();
        assert_eq!(server_calls::<Upload>(&bed.server_events()).len(), 300, "{link:?}");
        assert_eq!(closings(&bed.events(ann)), []);
    }
}

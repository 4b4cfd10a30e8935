//! Limits on how fast either end may go.

use crate::support::*;

#[test]
fn calls_at_the_limit_go_on_for_ever_and_a_flood_closes_only_its_sender() {
    let mut bed = bed_with(|settings| settings.max_rpcs_per_second = 60);
    let (ann, eve) = (join(&mut bed, "Ann"), join(&mut bed, "Eve"));
    let (calm, wild) = (pawn_of(&bed, ann), pawn_of(&bed, eve));
    (0..500).for_each(|_| bed[eve].call(wild, Poke(0)).unwrap());
    for _ in 0..600 {
        (0..2).for_each(|_| bed[ann].call(calm, Poke(1)).unwrap());
        bed.step();
    }
    bed.settle();
    let (events, ending) = (bed.server_events(), only(closings(&bed.events(eve))));
    assert_says(&ending, EndReason::Overflow, "MaxRpcsPerSecond");
    assert_eq!(departures(&events), [ending]);
    let count = |number| pokes(&events).into_iter().filter(|&poke| poke == number).count();
    assert_eq!((count(0), count(1)), (120, 1200), "a burst may use two seconds' worth");
}

#[test]
fn the_bytes_of_calls_are_limited_too() {
    let mut bed = bed_with(|settings| settings.max_rpc_bytes_per_second = 5000);
    let ann = join(&mut bed, "Ann");
    let chest = owned_crate(&mut bed, ann);
    bed.settle();
    (0..5).for_each(|_| bed[ann].call(chest, Upload(vec![0; 4000])).unwrap());
    bed.settle();
    assert_eq!(server_calls::<Upload>(&bed.server_events()).len(), 2);
    assert_says(&only(closings(&bed.events(ann))), EndReason::Overflow, "MaxRpcBytesPerSecond");
}

#[test]
fn unreliable_messages_over_the_limit_are_counted_and_dropped() {
    let mut bed = bed_with(|settings| settings.max_rpcs_per_second = 10);
    let ann = join(&mut bed, "Ann");
    let voice = bed[ann].open_channel("Voice").unwrap();
    (0..50).for_each(|_| bed[ann].send_on(voice, b"la", false).unwrap());
    bed.settle();
    assert_eq!((bed.server.counters().calls_dropped, bed[ann].state()), (30, ClientState::Joined));
}

#[test]
fn the_lowest_limits_still_let_a_player_log_in() {
    let mut bed = bed_with(|s| (s.max_rpcs_per_second, s.max_rpc_bytes_per_second) = (1, 1));
    try_join(&mut bed, "Ann", "?PlayerName=Ann").unwrap();
}

#[test]
fn max_net_tick_rate_caps_the_flushes_of_both_ends() {
    for (ticks, cap, expected) in
        [(1000, 120, 120), (1000, 1000, 1000), (120, 120, 120), (30, 120, 30)]
    {
        let mut bed =
            bed_with(|s| (s.net_server_max_tick_rate, s.max_net_tick_rate) = (ticks, cap));
        let ann = join(&mut bed, "Ann");
        bed.run(seconds(0.1));
        let (pawn, seen) = (pawn_of(&bed, ann), tap(&mut bed));
        for number in 0..ticks {
            bed.server.call(pawn, Tell(number)).unwrap();
            bed[ann].call(pawn, Poke(number)).unwrap();
            bed.step();
        }
        for direction in [Direction::ToServer, Direction::ToClient] {
            let count = seen.borrow().iter().filter(|it| it.direction == direction).count();
            assert!(
                count.abs_diff(expected) <= 1,
                "{count} packets {direction:?} at {ticks}/{cap}"
            );
        }
        bed.settle();
        assert_eq!(
            (pokes(&bed.server_events()), tells(&bed.events(ann))),
            (numbers(ticks), numbers(ticks))
        );
    }
}

#[test]
fn a_connection_gets_the_lowest_of_the_caps_that_apply_to_it() {
    for (addr, asked, expected) in [
        ("192.168.0.9:1", 0, 50_000),
        ("[::ffff:192.168.0.9]:1", 0, 50_000),
        ("192.0.2.9:1", 0, 20_000),
        ("192.0.2.9:1", 9000, 9000),
        ("192.168.0.9:1", 90_000, 50_000),
    ] {
        let mut bed = bed_with(|settings| {
            (settings.max_client_rate, settings.max_internet_client_rate) = (50_000, 20_000);
            settings.configured_internet_speed = asked;
        });
        let ann = dial(&mut bed, "Ann", "");
        bed.move_to(ann, addr.parse().unwrap());
        outcome(&mut bed, ann).unwrap();
        assert_eq!(only(bed.server.connections()).traffic.rate, Some(expected), "{addr}");
    }
}

#[test]
fn a_client_that_provokes_answers_and_acknowledges_none_is_closed() {
    let mut bed = bed_with(|settings| settings.max_buffered_bytes = 20_000);
    let eve = bed.add_client_with("Eve", &setup(|_| {})).unwrap();
    bed.open(eve, "");
    outcome(&mut bed, eve).unwrap();
    bed.settle();
    bed.network.set_one_way(eve, Direction::ToClient, Conditions::OUTAGE);
    (0..250).for_each(|_| bed[eve].server_cmd("x").unwrap());
    bed.run(seconds(1.0));
    assert_eq!(only(departures(&bed.server_events())).reason, EndReason::Overflow);
}

//! What comes back of the roster.

use bunchwire::limits::RETURN_WINDOW;
use bunchwire::{Ticket, TicketKey};

use crate::support::*;

fn time_until_expiry(bed: &mut Testbed) -> f64 {
    bed.run_until(|bed| bed.server.players().count() == 0).as_secs_f64()
}

#[test]
fn a_client_that_reconnects_by_itself_is_back_within_two_seconds_however_long_the_outage() {
    for outage in (0..40).map(|it| f64::from(it) * 2.13) {
        let (mut bed, ann) = solo(saving_with(|it| it.auto_reconnect = true));
        let (pawn, player) = (pawn_of(&bed, ann), bed.player(ann));
        bed.network.set_all(Conditions::OUTAGE);
        bed.is_server_paused = true;
        bed.run(seconds(outage));
        bed.is_server_paused = false;
        bed.network.heal();
        bed.restore_server().unwrap();
        let took = bed.run_until(|bed| bed.server.connection(player).is_some())
            + bed.run_until(|bed| bed[ann].state() == ClientState::Joined);
        assert!(took < seconds(2.0), "{took:?} after {outage} s");
        assert_eq!(arrivals(&bed.events(ann)), [(Some(pawn.id()), true)]);
    }
}

#[test]
fn the_game_hears_of_the_restore_and_then_of_each_player_who_was_connected() {
    let (mut bed, ann, bob) = duo(saving(bed()));
    bed[bob].disconnect();
    bed.settle();
    let state = bed.server.player_state(bed.player(ann)).unwrap();
    bed.server_events();
    bed.restore_server().unwrap();
    bed.step();
    let events = bed.server_events();
    let [
        ServerEvent::Restored { was_handed_over: false, .. },
        ServerEvent::Left { name, kept: true, .. },
    ] = &events[..]
    else {
        panic!("{events:?}");
    };
    assert_eq!((name.as_str(), bed.server[state].connected), ("Ann", false));
    assert_eq!(Vec::from_iter(bed.server.players().map(|it| it.has_quit)), [false, true]);
}

#[test]
fn an_absence_goes_on_where_it_was_and_the_outage_does_not_count() {
    let (mut bed, ann) = solo(saving_with(|it| it.reconnect_window = seconds(10.0)));
    bed[ann].disconnect();
    bed.run(seconds(4.0));
    bed.is_server_paused = true;
    bed.run(seconds(100.0));
    bed.is_server_paused = false;
    bed.restore_server().unwrap();
    assert!((time_until_expiry(&mut bed) - 6.0).abs() < 0.2);
}

#[test]
fn a_game_that_keeps_nobody_still_waits_for_those_whom_the_crash_cut_off() {
    let (mut bed, ann) = solo(saving_with(|it| it.reconnect_window = seconds(0.0)));
    let held = owned_crate(&mut bed, ann);
    crash_and_return(&mut bed, &[ann]);
    assert!(bed[ann].owns(held));

    bed.restore_server().unwrap();
    assert!((time_until_expiry(&mut bed) - RETURN_WINDOW.as_secs_f64()).abs() < 0.2);
}

#[test]
fn no_newcomer_takes_the_seat_of_one_who_was_cut_off() {
    let mut bed = saving_with(|it| it.max_players = 6);
    (0..6).for_each(|at| _ = join(&mut bed, &format!("Player{at}")));
    bed.restore_server().unwrap();
    let late = bed.add_client("Late");
    bed.open(late, "");
    assert!(ending_of(&mut bed, late).detail.starts_with("server full"));
}

#[test]
fn one_who_was_being_kicked_is_not_kept() {
    let (mut bed, _, bob) = duo(saving(bed()));
    let (player, pawn) = (bed.player(bob), pawn_of(&bed, bob));
    bed.step_with(|server| server.kick(player, "cheating").unwrap());
    bed.restore_server().unwrap();
    bed.step();
    assert_eq!(
        departures(&mut bed),
        [("Ann".into(), EndReason::Timeout), ("Bob".into(), EndReason::Kicked)]
    );
    assert_eq!((names(&bed.server), bed.server.contains(pawn)), (vec!["Ann".into()], false));
}

#[test]
fn child_players_resume_and_newcomers_get_new_numbers() {
    let (mut bed, ann) = solo(saving(bed()));
    bed[ann].add_child(&"?PlayerName=Kid".parse().unwrap()).unwrap();
    bed.settle();
    let before = bed[ann].players().to_vec();
    crash_and_return(&mut bed, &[ann]);
    assert_eq!((bed[ann].players(), before.len()), (&before[..], 2));
    let bob = join(&mut bed, "Bob");
    assert_eq!(bed.player(bob).number(), 3);
}

#[test]
fn a_drain_goes_on() {
    let (mut bed, ann) = solo(saving(bed()));
    bed.server.drain(seconds(10.0));
    bed.run(seconds(4.0));
    bed.restore_server().unwrap();
    bed[ann].reconnect().unwrap();
    assert!((time_until_expiry(&mut bed) - 6.0).abs() < 0.2);
    assert_eq!(ending_of(&mut bed, ann).reason, EndReason::Shutdown);
}

#[test]
fn the_ticket_that_a_player_came_with_lets_only_that_player_return() {
    let (mut bed, tickets) = (saving(bed()), TicketKey::new(&[7; 32]).unwrap());
    bed.server.require_tickets(tickets.clone());
    let (key, expires) = (bed.server.public_key(), bed.now() + seconds(5.0));
    let mut url =
        tickets.issue(&Ticket::new("17", "Ann", Testbed::SERVER_ADDR, key, expires)).unwrap();
    url.remove_option("ServerKey");
    let ann = bed.add_client("Ann");
    bed[ann].open(&url).unwrap();
    bed.run(seconds(10.0));

    let checkpoint = bed.checkpoint().clone();
    for restart in [Testbed::restart_server, Testbed::restart_server_with_new_key] {
        restart(&mut bed);
        bed.server.require_tickets(tickets.clone());
        bed.server.restore(&checkpoint).unwrap();
        let [thief, ann] = ["Thief", "Ann"].map(|it| bed.add_client(it));
        [thief, ann].into_iter().for_each(|peer| bed[peer].open(&url).unwrap());
        assert_eq!(ending_of(&mut bed, thief).reason, EndReason::Refused);
        await_return(&mut bed, &[ann]);
        assert!(arrivals(&bed.events(ann))[0].1);
        bed.kill(ann);
    }
    assert!(warnings(&mut bed)[0].contains(&format!("expect the server key {key}")));
}

//! Handing a match over.

use bunchwire::limits::{HANDOVER_WAIT, RETURN_WINDOW};
use bunchwire::{Envelope, HandoverError};

use crate::support::*;

fn hand_over(bed: &mut Testbed, to: &str) {
    bed.server.hand_over(&to.parse().unwrap()).unwrap();
    bed.run_until(|bed| bed.server.is_shut_down());
}

#[test]
fn clients_follow_without_auto_reconnect_and_the_old_server_keeps_quiet_about_them() {
    let (mut bed, ann, bob) = duo(saving(bed()));
    let before = picture(&bed.server);
    hand_over(&mut bed, "");
    let (events, last_tick) = (bed.server_events(), bed.checkpoint().tick());
    assert!(
        matches!(events[..], [ServerEvent::HandedOver { tick, .. }] if tick == last_tick),
        "{events:?}"
    );

    bed.restore_server().unwrap();
    await_return(&mut bed, &[ann, bob]);
    assert_eq!(picture(&bed.server), before);
    assert_eq!(departures(&mut bed), ["Ann", "Bob"].map(|it| (it.into(), EndReason::Handover)));
    let events = bed.events(ann);
    assert_eq!(Vec::from_iter(closings(&events).iter().map(|it| it.reason)), [EndReason::Handover]);
    assert_eq!(arrivals(&events), [(bed[ann].pawn(), true)]);
}

#[test]
fn every_reliable_call_that_was_accepted_runs_once_and_in_order() {
    for seed in 0..30 {
        let mut bed = saving(Testbed::new(setup_of(schema(), |_| {}), seed).unwrap());
        bed.on_server_event(|server, event| {
            crate::common::give_pawns(server, event);
            if let ServerEvent::Rpc { call, .. } = event {
                let (actor, Poke(number)) =
                    (server.handle::<Crate>(call.actor()).unwrap(), call.get().unwrap());
                server[actor].items.push(number as i32);
                server.call(actor, Tell(number)).unwrap();
            }
        });
        let ann = join(&mut bed, "Ann");
        let (held, mut accepted) = (owned_crate(&mut bed, ann), Vec::new());
        bed.settle();
        bed.network.set_all(rough());
        for number in 0..200 {
            if bed[ann].call(held, Poke(number)).is_ok() {
                accepted.push(number);
            }
            if number == 10 {
                bed.server.hand_over(&Url::default()).unwrap();
            } else if bed.server.is_shut_down() {
                bed.restore_server().unwrap();
            }
            bed.step();
        }
        await_return(&mut bed, &[ann]);
        assert!(bed.server.is_restored() && accepted.len() > 10, "seed {seed}");
        assert_eq!(
            bed.server[held].items,
            Vec::from_iter(accepted.iter().map(|&it| it as i32)),
            "seed {seed}"
        );
        let answers = client_calls(&bed.events(ann)).into_iter().map(|(_, Tell(number))| number);
        assert_eq!(Vec::from_iter(answers), accepted, "seed {seed}");
    }
}

#[test]
fn a_silent_client_holds_it_up_only_so_long_and_learns_what_it_lost() {
    let (mut bed, ann) = solo(saving(bed()));
    let pawn = pawn_of(&bed, ann);
    bed.network.set_one_way(ann, ToServer, Conditions::OUTAGE);
    bed[ann].call(pawn, Poke(1)).unwrap();
    bed.server.hand_over(&Url::default()).unwrap();
    let waited = bed.run_until(|bed| bed.server.has_handed_over());
    assert!(waited >= HANDOVER_WAIT && waited < HANDOVER_WAIT + seconds(0.2));
    assert!(warnings(&mut bed)[0].contains("did not answer the handover"));
    bed.run_until(|bed| bed.server.is_shut_down());
    assert!(closings(&bed.events(ann))[0].undelivered_bytes > 0);
}

#[test]
fn a_call_that_comes_after_the_last_tick_is_not_acknowledged() {
    let (mut bed, ann) = solo(saving(bed()));
    let pawn = pawn_of(&bed, ann);
    bed.network.set_all(Conditions::OUTAGE);
    bed[ann].call(pawn, Poke(1)).unwrap();
    bed.server.hand_over(&Url::default()).unwrap();
    bed.run_until(|bed| bed.server.has_handed_over());
    bed.network.heal();
    bed.run_until(|bed| bed[ann].state() != ClientState::Joined);
    assert!(closings(&bed.events(ann))[0].undelivered_bytes > 0);
}

#[test]
fn a_client_that_misses_the_goodbye_still_follows() {
    let (mut bed, ann) = solo(saving(bed()));
    bed.server.hand_over(&Url::default()).unwrap();
    bed.step();
    bed.network.set_one_way(ann, ToClient, Conditions::OUTAGE);
    bed.run_until(|bed| bed.server.is_shut_down());
    bed.restore_server().unwrap();
    bed.network.heal();
    bed.run_until(|bed| bed[ann].state() != ClientState::Joined);
    await_return(&mut bed, &[ann]);
    assert_eq!(closings(&bed.events(ann))[0].reason, EndReason::Handover);
}

#[test]
fn what_the_game_does_after_the_last_tick_is_neither_saved_nor_called() {
    let (mut bed, ann) = solo(saving(bed()));
    let pawn = pawn_of(&bed, ann);
    bed.server.hand_over(&Url::default()).unwrap();
    while !bed.server.is_shut_down() {
        bed.step_with(|server| {
            server[pawn].health += 1;
            let health = server[pawn].health.into();
            _ = server.call(pawn, Tell(health));
        });
    }
    bed.restore_server().unwrap();
    let told = client_calls(&bed.events(ann)).into_iter().map(|(_, Tell(health))| health);
    assert_eq!(Vec::from_iter(told), Vec::from_iter(101..=bed.server[pawn].health.into()));
}

#[test]
fn clients_expect_the_key_that_they_were_given_and_no_other() {
    let (mut bed, ann) = solo(saving(bed()));
    hand_over(&mut bed, &format!("?ServerKey={}", bunchwire::PublicKey([9; 32])));
    bed.restore_server().unwrap();
    assert!(ending_of(&mut bed, ann).detail.contains("expected 0909"));
    assert!(warnings(&mut bed)[0].contains("expect the server key 0909"));
}

#[test]
fn a_client_gives_up_if_no_server_comes() {
    let (mut bed, ann) = solo(saving_with(|it| it.reconnect_window = seconds(0.0)));
    hand_over(&mut bed, "127.0.0.1:9");
    let waited = bed.run_until(|bed| bed[ann].state() == ClientState::Idle);
    assert!(waited >= RETURN_WINDOW - seconds(1.0) && waited < RETURN_WINDOW + seconds(5.0));
    assert!(closings(&bed.events(ann))[1].detail.starts_with("127.0.0.1:9 did not answer"));
}

#[test]
fn a_client_without_a_host_says_that_it_cannot_look_up_a_name() {
    let (mut bed, ann) = solo(saving(bed()));
    hand_over(&mut bed, "next.example:7777");
    assert_eq!(bed[ann].state(), ClientState::Idle);
    let is_told =
        |it: &_| matches!(it, ClientEvent::Warning(text) if text.contains("next.example"));
    assert!(bed.events(ann).iter().any(is_told));
}

#[test]
fn a_cancelled_handover_leaves_the_match_as_it_was() {
    let (mut bed, ann) = solo(saving(bed()));
    let pawn = pawn_of(&bed, ann);
    bed.server.hand_over(&Url::default()).unwrap();
    bed.steps(2);
    assert_eq!(bed[ann].call(pawn, Poke(1)), Err(CallError::HandingOver));
    assert!(bed.server.cancel_handover());
    bed.server[pawn].health = 5;
    bed.settle();
    bed[ann].call(pawn, Poke(2)).unwrap();
    bed.settle();
    assert_eq!(server_calls(&bed.server_events()), [(pawn.id(), Poke(2))]);
    hand_over(&mut bed, "");
    assert!(!bed.server.cancel_handover());
    bed.restore_server().unwrap();
    assert_eq!(bed.server[pawn].health, 5);
}

#[test]
fn a_handover_that_could_not_work_is_refused_at_once() {
    let to = |bed: &mut Testbed, url: &str| bed.server.hand_over(&url.parse().unwrap());
    assert_eq!(to(&mut bed(), ""), Err(HandoverError::NotSaved));
    let (mut sealed, mut plain) = (saving(bed()), saving_with(|it| it.envelope = Envelope::Plain));
    for url in ["?ServerKey=12", "host/Map", "host?PlayerName=Ann", &"x".repeat(400)] {
        assert!(matches!(to(&mut sealed, url), Err(HandoverError::BadUrl(_))), "{url}");
    }
    let key = format!("?ServerKey={}", sealed.server.public_key());
    assert!(matches!(to(&mut plain, &key), Err(HandoverError::BadUrl(_))));
    assert_eq!([to(&mut sealed, &key), to(&mut sealed, "")], [Ok(()), Err(HandoverError::TooLate)]);
}

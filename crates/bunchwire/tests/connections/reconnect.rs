//! A client that comes back in the same process, when asked or by itself.

use std::time::Duration;

use crate::support::*;

fn persistent(window: f64) -> Testbed {
    bed_with(|settings| {
        (settings.auto_reconnect, settings.connection_timeout) = (true, seconds(2.0));
        settings.reconnect_window = seconds(window);
    })
}

fn delays(events: &[ClientEvent]) -> Vec<(u32, Duration)> {
    let delay = |event: &ClientEvent| match *event {
        ClientEvent::Reconnecting { attempt, delay, .. } => Some((attempt, delay)),
        _ => None,
    };
    events.iter().filter_map(delay).collect()
}

#[test]
fn reconnecting_brings_a_whole_list_with_no_further_change() {
    let mut bed = bed();
    let idle = bed.add_client("Bob");
    assert_eq!(bed[idle].reconnect(), Err(ClientError::NeverOpened));
    let ann = join(&mut bed, "Ann");
    let chest = owned_crate(&mut bed, ann);
    bed.server[chest].items = (0..500).collect();
    bed.settle();
    leave(&mut bed, ann);
    assert_eq!(bed[ann].actors().count(), 0);
    bed[ann].reconnect().unwrap();
    bed.settle();
    assert_eq!(bed[ann][chest].items, (0..500).collect::<Vec<_>>());
}

#[test]
fn a_client_comes_back_by_itself_to_todays_world() {
    let mut bed = persistent(300.0);
    let [gone, changed] = [(); 2].map(|()| bed.server.spawn(Crate::default()).unwrap());
    let ann = join(&mut bed, "Ann");
    let pawn = pawn_of(&bed, ann);
    bed.network.set_all(Conditions::OUTAGE);
    bed.server.destroy(gone);
    bed.server[changed].label = "new".into();
    let born = bed.server.spawn(Crate::default()).unwrap();
    bed.run(seconds(20.0));
    bed.settle();

    let events = bed.events(ann);
    assert_eq!(
        (only(closings(&events)).reason, resumptions(&events)),
        (EndReason::Timeout, vec![true])
    );
    assert_eq!((pawn_of(&bed, ann), bed[ann][changed].label.as_str()), (pawn, "new"));
    assert!(bed[ann].contains(born) && !bed[ann].contains(gone));
}

#[test]
fn attempts_back_off_and_stop_after_the_reconnect_window() {
    let mut bed = persistent(60.0);
    let ann = join(&mut bed, "Ann");
    bed.network.set_all(Conditions::OUTAGE);
    let took = bed.run_until(|bed| bed[ann].state() == ClientState::Idle);
    assert!((seconds(61.0)..seconds(74.0)).contains(&took), "{took:?}");
    let events = bed.events(ann);
    let delays = delays(&events);
    assert!(delays.len() > 6);
    for (at, (attempt, delay)) in (0..).zip(delays) {
        let longest = (seconds(0.25) * (1 << at)).min(seconds(1.0));
        assert!(attempt == at + 1 && (longest / 2..=longest).contains(&delay), "{delay:?}");
    }
    assert_eq!(closings(&events).len(), 2, "the loss, and the giving up");
}

#[test]
fn a_kick_a_shutdown_or_a_replacement_is_not_reconnected_from() {
    let endings: [fn(&mut Testbed, Peer); 4] = [
        |bed, peer| {
            let player = bed.player(peer);
            bed.server.kick(player, "").unwrap();
        },
        |bed, _| bed.server.shut_down(""),
        |bed, _| _ = bed.join("Ann"),
        |bed, peer| bed[peer].disconnect(),
    ];
    for end in endings {
        let mut bed = persistent(300.0);
        let ann = join(&mut bed, "Ann");
        end(&mut bed, ann);
        bed.run(seconds(20.0));
        let events = bed.events(ann);
        assert_eq!((closings(&events).len(), delays(&events)), (1, vec![]));
        assert_eq!(bed[ann].state(), ClientState::Idle);
    }
}

#[test]
fn a_refusal_ends_the_attempts() {
    let mut bed = persistent(300.0);
    let ann = join(&mut bed, "Ann");
    bed.server.set_login_hook(|_| Answer::Refuse("banned".into()));
    bed.network.set_all(Conditions::OUTAGE);
    bed[ann].port_unreachable(Testbed::SERVER_ADDR);
    bed.run_until(|bed| bed[ann].state() == ClientState::Waiting);
    bed.network.heal();
    bed.run(seconds(20.0));
    let events = bed.events(ann);
    let reasons: Vec<_> = closings(&events).iter().map(|ending| ending.reason).collect();
    assert_eq!(reasons, [EndReason::Unreachable, EndReason::Refused]);
    assert_eq!((delays(&events).len(), bed[ann].state()), (1, ClientState::Idle));
}

#[test]
fn disconnect_stops_the_attempts_with_one_event_during_or_between_them() {
    for state in [ClientState::Waiting, ClientState::Connecting] {
        let mut bed = persistent(300.0);
        let ann = join(&mut bed, "Ann");
        bed.network.set_all(Conditions::OUTAGE);
        bed.run_until(|bed| bed[ann].state() == state);
        bed.events(ann);
        leave(&mut bed, ann);
        bed.run(seconds(20.0));
        assert_eq!(only(closings(&bed.events(ann))).reason, EndReason::Disconnect);
        assert_eq!(bed[ann].state(), ClientState::Idle);
    }
}

#[test]
fn further_local_players_come_back_too_unless_they_had_left() {
    let mut bed = persistent(300.0);
    let ann = join(&mut bed, "Ann");
    for name in ["Kid", "Guest", "Kid"] {
        bed[ann].add_child(&format!("?PlayerName={name}").parse().unwrap()).unwrap();
    }
    bed.settle();
    let mut players = bed[ann].players().to_vec();
    bed[ann].remove_child(players.pop().unwrap().controller).unwrap();
    bed.settle();
    bed.events(ann);
    bed.network.set_all(Conditions::OUTAGE);
    bed.run(seconds(5.0));
    bed.settle();
    assert_eq!((bed[ann].players(), players.len()), (players.as_slice(), 2));
    assert_eq!(resumptions(&bed.events(ann)), [true, true]);
}

#[test]
fn reconnecting_refuses_a_server_that_has_another_key_now() {
    let mut bed = persistent(300.0);
    let ann = join(&mut bed, "Ann");
    bed.restart_server_with_new_key();
    bed.run_until(|bed| bed[ann].state() == ClientState::Idle);
    assert_says(&closings(&bed.events(ann))[1], EndReason::Refused, "key has changed");
}

//! Leaving, kicks, shutdown, unreachable ports, and cleaning up.

use crate::support::*;
use bunchwire::internals::guards;

/// Runs long enough for any second event to show, and checks that each end had exactly one.
#[track_caller]
fn ending_on_both(bed: &mut Testbed, peer: Peer) -> Ending {
    bed.run(seconds(130.0));
    let ending = only(closings(&bed.events(peer)));
    assert_eq!(only(departures(&bed.server_events())), ending);
    assert_eq!((bed.server.table_sizes().connections, bed.server.table_sizes().routes), (0, 0));
    ending
}

#[test]
fn disconnect_waits_for_the_next_tick_and_lets_go_of_the_actors_first() {
    let mut bed = bed();
    let ann = join(&mut bed, "Ann");
    let (pawn, seen) = (pawn_of(&bed, ann), tap(&mut bed));
    bed[ann].disconnect();
    assert!(bed[ann].state() == ClientState::Joined && bed[ann].contains(pawn));

    bed.step();
    assert_eq!((bed[ann].state(), bed[ann].actors().count()), (ClientState::Idle, 0));
    let events = bed.events(ann);
    assert_eq!(life_of(&events, pawn), [Life::Despawned(DespawnReason::Closed)]);
    assert!(matches!(events.last(), Some(ClientEvent::Closed(_))));
    assert!(seen.borrow().iter().any(|it| it.direction == Direction::ToServer && it.bunches == 1));

    bed.steps(2);
    assert!(bed[ann].is_settled());
    seen.borrow_mut().clear();
    bed.steps(100);
    assert_eq!(*seen.borrow(), []);
}

#[test]
fn closing_the_control_channel_closes_the_whole_connection() {
    for wire in WIRES {
        let mut bed = bed_on(wire);
        let ann = join(&mut bed, "Ann");
        let player = bed.player(ann);
        bed.network.choose(usize::MAX, Fate::Hold, is_goodbye);
        bed[ann].open(&"?closed".parse().unwrap()).unwrap();
        bed.steps(5);
        assert!(bed.server.channels(player).iter().any(|channel| channel.kind == "actor"));

        assert!(bed.network.release() > 0);
        bed.step();
        assert_eq!(bed.server.channels(player), []);
        assert_eq!(ending_on_both(&mut bed, ann).reason, EndReason::Disconnect);
    }
}

#[test]
fn a_disconnect_whose_every_goodbye_is_lost_is_a_timeout_on_the_server() {
    let mut bed = bed();
    let ann = join(&mut bed, "Ann");
    bed.network.choose(usize::MAX, Fate::Drop, is_goodbye);
    bed[ann].disconnect();
    assert!(bed.run_until(|bed| bed[ann].is_settled()) < seconds(2.0));
    bed.run(seconds(130.0));
    assert_eq!(only(closings(&bed.events(ann))).reason, EndReason::Disconnect);
    assert_eq!(only(departures(&bed.server_events())).reason, EndReason::Timeout);
}

#[test]
fn opening_while_connected_disconnects_first() {
    for wire in WIRES {
        let mut bed = bed_on(wire);
        let ann = join(&mut bed, "Ann");
        bed.open(ann, "?PlayerName=Ann");
        outcome(&mut bed, ann).unwrap();
        bed.run(seconds(70.0));
        let events = bed.events(ann);
        assert_eq!(only(closings(&events)).reason, EndReason::Disconnect);
        assert_eq!(resumptions(&events), [wire.0 == Envelope::Sealed]);
        assert_eq!(only(departures(&bed.server_events())).reason, EndReason::Disconnect);
    }
}

#[test]
fn leaving_at_any_step_of_joining_leaves_nothing_behind() {
    for (envelope, steps) in ENVELOPES.into_iter().flat_map(|it| (1..9).map(move |n| (it, n))) {
        let mut bed = bed_with(|s| (s.envelope, s.reconnect_window) = (envelope, seconds(0.0)));
        let empty = bed.server.table_sizes();
        let ann = dial(&mut bed, "Ann", "");
        bed.steps(steps);
        bed[ann].disconnect();
        bed.run(seconds(70.0));
        assert_eq!(only(closings(&bed.events(ann))).reason, EndReason::Disconnect);
        assert!(departures(&bed.server_events()).len() <= 1);
        assert_eq!(bed.server.table_sizes(), empty, "{envelope:?} after {steps} steps");
    }
}

#[test]
fn closing_only_marks_a_connection_and_the_next_dispatch_sweeps_it() {
    let mut bed = bed();
    let ann = join(&mut bed, "Ann");
    let player = bed.player(ann);
    bed.network.set_all(Conditions::OUTAGE);
    bed.step_with(|server| server.kick(player, "out").unwrap());
    assert_eq!(only(bed.server.connections()).state, LoginState::Closed);
    assert_eq!(departures(&bed.server_events()), []);

    bed.step();
    assert_eq!(only(bed.server.connections()).state, LoginState::CleanedUp);
    assert_eq!(only(departures(&bed.server_events())).reason, EndReason::Kicked);
}

#[test]
fn cleaning_up_releases_children_channels_queued_calls_and_dormant_actors_in_order() {
    let mut bed = bed_with(|settings| settings.reconnect_window = seconds(0.0));
    let [sleeper, busy] = [(); 2].map(|()| bed.server.spawn(Crate::default()).unwrap());
    let before = bed.server.table_sizes();
    let ann = join(&mut bed, "Ann");
    bed[ann].add_child(&"?PlayerName=Kid".parse().unwrap()).unwrap();
    bed.server.set_dormancy(sleeper, Dormancy::All).unwrap();
    bed.settle();
    let player = bed.player(ann);

    // A call on an actor whose close is unacknowledged has to wait for the next channel.
    bed.network.set_all(Conditions::OUTAGE);
    bed.server.set_hidden_from(busy, player, true).unwrap();
    bed.steps(2);
    bed.server.set_hidden_from(busy, player, false).unwrap();
    bed.step();
    bed.server.call(busy, Shout(1)).unwrap();
    bed.step();
    let open = bed.server.channels(player).iter().filter(|it| it.kind == "actor").count();

    bed.server_events();
    bed.server.set_tracing(true);
    bed.kill(ann);
    bed.run(seconds(130.0));
    let (mut left, mut steps) = (Vec::new(), Vec::new());
    for event in bed.server_events() {
        match event {
            ServerEvent::Left { name, .. } => left.push(name),
            ServerEvent::CleanUp { step, .. } => steps.push(step),
            _ => {}
        }
    }
    use CleanUpStep::{Channels, Children, Done, DormantActors, QueuedChannels};
    assert_eq!(left, ["Kid", "Ann"]);
    assert_eq!(steps, [Children(1), Channels(open), QueuedChannels(1), DormantActors(1), Done]);
    assert_eq!(bed.server.table_sizes(), before);
}

#[test]
fn a_kick_takes_controller_pawn_and_state_and_tells_the_client_why() {
    let mut bed = bed();
    let (ann, bob) = (join(&mut bed, "Ann"), join(&mut bed, "Bob"));
    let (player, pawn) = (bed.player(ann), pawn_of(&bed, ann));
    let controller = bed.server.controller(player).unwrap();
    let state = bed.server.player_state(player).unwrap();
    bed.server.kick(player, "no camping").unwrap();
    bed.settle();
    assert_says(&only(closings(&bed.events(ann))), EndReason::Kicked, "no camping");
    for actor in [controller.id(), pawn.id(), state.id()] {
        assert!(!bed.server.contains(actor) && !bed[bob].contains(actor));
    }
    assert_eq!(only(bed.server.players()).name, "Bob");
    assert_eq!(bed.server.kick(player, ""), Err(WorldError::NoSuchPlayer(player)));
}

#[test]
fn everybody_can_be_kicked_at_once() {
    let mut bed = bed();
    let empty = bed.server.table_sizes();
    let peers = ["Ann", "Bob", "Cat"].map(|name| join(&mut bed, name));
    for player in bed.server.players().collect::<Vec<_>>() {
        bed.server.kick(player.id, "match over").unwrap();
    }
    bed.settle();
    for peer in peers {
        assert_says(&only(closings(&bed.events(peer))), EndReason::Kicked, "match over");
    }
    assert_eq!((departures(&bed.server_events()).len(), bed.server.table_sizes()), (3, empty));
}

#[test]
fn a_kicks_text_arrives_at_once_when_the_first_goodbyes_are_lost() {
    // One letter outside ASCII makes Unreal's strings twice as long.
    let longest = format!("é{}", "x".repeat(limits::CLOSE_TEXT_BYTES - 2));
    for (wire, text) in WIRES.into_iter().zip([&longest, "a: b", "", &longest]) {
        let mut bed = bed_on(wire);
        let ann = join(&mut bed, "Ann");
        let (player, to_lose) = (bed.player(ann), lose_goodbyes(&mut bed, 3));
        assert!(bed.server.kick(player, &format!("{longest}x")).is_err());
        bed.server.kick(player, text).unwrap();
        assert!(bed.run_until(|bed| bed[ann].state() == ClientState::Idle) < seconds(0.3));
        assert_eq!(*to_lose.borrow(), 0);
        let ending = ending_on_both(&mut bed, ann);
        assert_eq!((ending.reason, ending.detail.as_str()), (EndReason::Kicked, text));
    }
}

#[test]
fn a_goodbye_gets_past_a_backlog_of_control_messages() {
    let mut bed = bed();
    let ann = join(&mut bed, "Ann");
    let player = bed.player(ann);
    bed.network.set_all(Conditions::OUTAGE);
    (0..6).for_each(|_| bed.server.warn(player, &"w".repeat(400)));
    bed.server.kick(player, "out").unwrap();
    bed.run(guards::CLOSE_FLUSH + seconds(0.2));
    bed.network.heal();
    assert_says(&ending_on_both(&mut bed, ann), EndReason::Kicked, "out");
}

#[test]
fn after_a_kick_nothing_is_sent_heard_or_reported() {
    let mut bed = bed();
    let ann = join(&mut bed, "Ann");
    let (player, pawn) = (bed.player(ann), pawn_of(&bed, ann));
    bed[ann].call(pawn, Poke(1)).unwrap();
    bed.step();
    bed.server.kick(player, "out").unwrap();
    bed.steps(3);
    assert!(matches!(only(bed.server_events()), ServerEvent::Left { kept: false, .. }));
    assert_eq!(closings(&bed.events(ann)).len(), 1);

    let seen = tap(&mut bed);
    bed.steps(1000);
    assert_eq!(*seen.borrow(), []);
    assert!(bed.server_events().is_empty() && bed.events(ann).is_empty());
}

#[test]
fn a_kick_that_crosses_a_disconnect_ends_each_side_once() {
    for envelope in ENVELOPES {
        let mut bed = bed_with(|settings| settings.envelope = envelope);
        let ann = join(&mut bed, "Ann");
        bed.network.set_all(delayed(0.1));
        bed.server.kick(bed.player(ann), "out").unwrap();
        bed[ann].disconnect();
        let took = bed.run_until(|bed| bed[ann].is_settled() && bed.server.is_settled());
        assert!(took < seconds(0.5), "{took:?}");
        bed.run(seconds(70.0));
        assert_eq!(only(closings(&bed.events(ann))).reason, EndReason::Disconnect);
        assert_eq!(only(departures(&bed.server_events())).reason, EndReason::Kicked);
    }
}

#[test]
fn reliable_calls_made_just_before_a_close_arrive_even_if_lost_once() {
    for client_closes in [true, false] {
        let mut bed = bed();
        let ann = join(&mut bed, "Ann");
        let (player, pawn) = (bed.player(ann), pawn_of(&bed, ann));
        bed.network.choose(1, Fate::Drop, |packet| packet.has(|bunch| bunch.channel > 2));
        if client_closes {
            (0..20).for_each(|number| bed[ann].call(pawn, Poke(number)).unwrap());
            bed[ann].disconnect();
        } else {
            (0..20).for_each(|number| bed.server.call(pawn, Tell(number)).unwrap());
            bed.server.kick(player, "").unwrap();
        }
        bed.steps(2);
        assert!(bed.server.connections().count() == 1, "the lost calls hold up the goodbye");
        bed.run_until(|bed| bed.server.connections().count() == 0);
        let calls = [pokes(&bed.server_events()), tells(&bed.events(ann))].concat();
        assert_eq!(calls, numbers(20));
    }
}

#[test]
fn closing_on_a_silent_peer_frees_the_slot_in_bounded_time() {
    let bound = guards::CLOSE_FLUSH + guards::CLOSE_LINGER + seconds(0.2);
    let mut bed = bed();
    let ann = join(&mut bed, "Ann");
    let (player, pawn) = (bed.player(ann), pawn_of(&bed, ann));
    bed.network.set_all(Conditions::OUTAGE);
    bed.server.call(pawn, Tell(1)).unwrap();
    bed.server.kick(player, "").unwrap();
    bed[ann].call(pawn, Poke(1)).unwrap();
    bed[ann].disconnect();
    let took = bed.run_until(|bed| bed.server.connections().count() == 0 && bed[ann].is_settled());
    assert!(took > guards::CLOSE_FLUSH && took < bound, "{took:?}");
}

#[test]
fn a_shutdown_reaches_every_client_at_once_and_cleans_up_everything() {
    for envelope in ENVELOPES {
        let mut bed = bed_with(|settings| settings.envelope = envelope);
        let empty = bed.server.table_sizes();
        let [ann, bob, away] = ["Ann", "Bob", "Cat"].map(|name| join(&mut bed, name));
        leave(&mut bed, away);
        bed.server_events();
        let to_lose = lose_goodbyes(&mut bed, 4);
        bed.server.shut_down("maintenance");
        assert!(!bed.server.is_shut_down());
        assert!(bed.run_until(|bed| bed.server.is_shut_down()) < seconds(0.4));
        assert_eq!(*to_lose.borrow(), 0);
        for peer in [ann, bob] {
            assert_says(&only(closings(&bed.events(peer))), EndReason::Shutdown, "maintenance");
        }
        let events = bed.server_events();
        assert_eq!(departures(&events).len(), 2);
        assert_eq!(expiries(&events), usize::from(envelope == Envelope::Sealed));
        assert_eq!(bed.server.table_sizes(), empty);
    }
}

#[test]
fn a_shutdown_is_not_complete_before_the_game_could_save_every_kept_player() {
    for is_connected in [false, true] {
        let mut bed = bed();
        let ann = join(&mut bed, "Ann");
        bed.on_server_event(|server, event| {
            if let &ServerEvent::Left { player, .. } = event {
                server.set_keep(player, Keep::Everything(seconds(100.0))).unwrap();
            }
        });
        if !is_connected {
            leave(&mut bed, ann);
        }
        bed.server.shut_down("");
        assert!(bed.run_until(|bed| bed.server.is_shut_down()) < seconds(0.2));
        assert_eq!((expiries(&bed.server_events()), bed.server.actors().count()), (1, 0));
    }
}

#[test]
fn a_shutdown_reaches_a_client_at_any_step_of_joining() {
    for (envelope, steps) in ENVELOPES.into_iter().flat_map(|it| (0..30).map(move |n| (it, n))) {
        let mut bed = bed_with(|settings| settings.envelope = envelope);
        bed.network.set_all(delayed(0.05));
        let ann = dial(&mut bed, "Ann", "");
        bed.steps(steps);
        bed.server.shut_down("bye");
        let took = bed.run_until(|bed| bed[ann].state() == ClientState::Idle);
        assert!(took < seconds(0.7), "{envelope:?} after {steps} steps: {took:?}");
        assert_says(&ending_on_both(&mut bed, ann), EndReason::Shutdown, "bye");
    }
}

#[test]
fn neither_a_mute_handshake_nor_latecomers_hold_up_a_shutdown() {
    let mut bed = bed_with(|settings| settings.envelope = Envelope::Plain);
    bed.network.choose(usize::MAX, Fate::Drop, |packet| !packet.bunches().is_empty());
    dial(&mut bed, "Mute", "");
    bed.run_until(|bed| bed.server.connections().count() == 1);
    bed.server.shut_down("");
    let took = bed.run_until(|bed| {
        dial(bed, "Late", "");
        bed.server.is_shut_down()
    });
    assert!(took < seconds(2.0) && bed.server.connections().count() > 0, "{took:?}");
}

#[test]
fn port_unreachable_cleans_up_only_that_connection() {
    let mut bed = bed();
    let (ann, bob) = (join(&mut bed, "Ann"), join(&mut bed, "Bob"));
    let (addr, pawn) = (bed.addr(ann), pawn_of(&bed, bob));
    bed.kill(ann);
    bed[bob].call(pawn, Poke(7)).unwrap();
    bed.step();
    bed.server.port_unreachable(addr);
    bed.server.port_unreachable("127.0.0.1:9".parse().unwrap());
    bed.run(seconds(1.0));
    let events = bed.server_events();
    assert_eq!(
        (only(departures(&events)).reason, pokes(&events)),
        (EndReason::Unreachable, vec![7])
    );
    assert_eq!(only(bed.server.connections()).addr, bed.addr(bob));
}

#[test]
fn port_unreachable_is_judged_after_the_waiting_datagrams() {
    let mut bed = bed();
    let ann = join(&mut bed, "Ann");
    bed[ann].disconnect();
    bed.step();
    bed.server.port_unreachable(bed.addr(ann));
    assert_eq!(ending_on_both(&mut bed, ann).reason, EndReason::Disconnect);
}

#[test]
fn allow_player_port_unreach_spares_only_connections_that_have_joined() {
    let mut bed = bed_with(|settings| settings.allow_player_port_unreach = true);
    let ann = join(&mut bed, "Ann");
    let loading = dial(&mut bed, "Bob", "");
    bed[loading].set_manual_loading(true);
    bed.run_until(|bed| bed[loading].state() == ClientState::Loading);
    bed.network.set_all(Conditions::OUTAGE);
    bed.server.port_unreachable(bed.addr(ann));
    bed.server.port_unreachable(bed.addr(loading));
    bed[ann].port_unreachable(Testbed::SERVER_ADDR);
    bed.run(seconds(5.0));
    assert_eq!(only(departures(&bed.server_events())).reason, EndReason::Unreachable);
    assert_eq!(only(bed.server.connections()).addr, bed.addr(ann));
    assert_eq!(bed[ann].state(), ClientState::Joined);
}

#[test]
fn a_client_learns_that_no_server_listens_at_once_or_if_connected_within_a_second() {
    let mut bed = bed();
    let ann = join(&mut bed, "Ann");
    bed.is_server_paused = true;
    let bob = dial(&mut bed, "Bob", "");
    bed.step();
    for (peer, time) in [(ann, seconds(1.0)), (bob, bed.tick)] {
        bed[peer].port_unreachable(Testbed::SERVER_ADDR);
        bed.run(time);
        assert_says(&only(closings(&bed.events(peer))), EndReason::Unreachable, "127.0.0.1:7777");
        assert!(bed[peer].is_settled());
    }
}

#[test]
fn destroying_a_connected_players_controller_kicks_it() {
    let mut bed = bed();
    let ann = join(&mut bed, "Ann");
    let controller = bed[ann].players()[0].controller;
    assert!(bed.server.destroy(controller));
    assert_says(&ending_on_both(&mut bed, ann), EndReason::Kicked, "controller");
    assert_eq!(bed.server.actors().count(), 0);
}

#[test]
fn a_broken_protocol_ends_both_sides_with_the_same_reason() {
    let mut bed = bed();
    let mut chat = config::ChannelDefinition::new("Chat");
    (chat.static_index, chat.server_open, chat.client_open) = (Some(9), false, true);
    let lawless = setup(|settings| settings.channel_definitions.push(chat));
    let ann = bed.add_client_with("Ann", &lawless).unwrap();
    bed.open(ann, "");
    outcome(&mut bed, ann).unwrap();
    bed[ann].open_channel("Chat").unwrap();
    assert_says(&ending_on_both(&mut bed, ann), EndReason::Protocol, "may not open");
}

//! What a server keeps of a player who is away, and how the player gets it back.

use std::cell::RefCell;
use std::rc::Rc;

use crate::support::*;

/// Kills a client, and runs until the server has noticed.
fn time_out(bed: &mut Testbed, peer: Peer) {
    let player = bed.player(peer);
    bed.kill(peer);
    bed.run_until(|bed| bed.server.connection(player).is_none());
    bed.settle();
}

/// A player's controller, pawn and player state.
fn actors_of(bed: &Testbed, player: PlayerId) -> [ActorId; 3] {
    let server = &bed.server;
    let (controller, state) = (server.controller(player), server.player_state(player));
    [controller.unwrap().id(), server.pawn(player).unwrap(), state.unwrap().id()]
}

#[test]
fn login_links_connection_and_controller_which_has_a_pawn_and_a_state() {
    let mut bed = bed();
    let ann = join(&mut bed, "Ann");
    let (connection, player) = (only(bed.server.connections()), only(bed.server.players()));
    assert_eq!((connection.players, player.connection), (vec![player.id], Some(connection.id)));
    let controller = player.controller.unwrap();
    assert_eq!(bed.server.owning_player(controller), Some(player.id));
    assert_eq!(bed[ann].players()[0].controller, controller);
    assert_eq!(bed[ann][controller].pawn, Some(player.pawn.unwrap()));
    let state = bed[ann][controller].player_state.unwrap();
    let PlayerState { name, connected, .. } = &bed[ann][state];
    assert_eq!((name.as_str(), *connected), ("Ann", true));
}

#[test]
fn without_a_reconnect_window_cleaning_up_destroys_the_players_actors() {
    let mut bed = bed_with(|settings| settings.reconnect_window = seconds(0.0));
    let (ann, bob) = (join(&mut bed, "Ann"), join(&mut bed, "Bob"));
    let actors = actors_of(&bed, bed.player(ann));
    leave(&mut bed, ann);
    assert!(matches!(only(bed.server_events()), ServerEvent::Left { kept: false, .. }));
    assert!(actors.iter().all(|&actor| !bed.server.contains(actor) && !bed[bob].contains(actor)));
    let back = bed.join("Ann");
    assert_eq!(resumptions(&bed.events(back)), [false]);
}

#[test]
fn a_controller_destroyed_with_no_connection_takes_its_pawn_and_state() {
    let mut bed = bed();
    let empty = bed.server.table_sizes();
    let ann = join(&mut bed, "Ann");
    let [controller, ..] = actors_of(&bed, bed.player(ann));
    leave(&mut bed, ann);
    assert!(bed.server.destroy(controller));
    assert_eq!(bed.server.actors().count(), 0);
    bed.steps(3);
    assert_eq!(bed.server.table_sizes(), empty);
}

#[test]
fn cleaning_up_only_unlinks_a_kept_player_and_others_go_on_seeing_its_pawn() {
    let mut bed = bed();
    let (ann, bob) = (join(&mut bed, "Ann"), join(&mut bed, "Bob"));
    let player = bed.player(ann);
    let actors @ [_, pawn, _] = actors_of(&bed, player);
    time_out(&mut bed, ann);
    assert!(matches!(only(bed.server_events()), ServerEvent::Left { kept: true, .. }));
    assert_eq!(bed.server.player(player).unwrap().connection, None);
    assert_eq!(actors_of(&bed, player), actors);
    assert!(bed[bob].contains(pawn) && life_of(&bed.events(bob), pawn).is_empty());
    assert!(!bed[bob][bed.server.player_state(player).unwrap()].connected);
}

#[test]
fn the_same_open_from_a_new_process_finds_the_same_actors_and_state() {
    let mut bed = bed();
    let first = join(&mut bed, "001");
    let (player, pawn) = (bed.player(first), pawn_of(&bed, first));
    let (actors, chest) = (actors_of(&bed, player), owned_crate(&mut bed, first));
    bed.server[pawn].health = 42;
    (bed.server[chest].code, bed.server[chest].secret) = (1234, "under the mat".into());
    time_out(&mut bed, first);
    bed.run(seconds(290.0));

    let second = bed.join("001");
    bed.settle();
    assert_eq!(resumptions(&bed.events(second)), [true]);
    assert_eq!((bed.player(second), actors_of(&bed, player)), (player, actors));
    assert_eq!(bed[second][pawn].health, 42);
    assert_eq!(bed[second][chest], bed.server[chest]);
    bed[second].call(chest, Poke(1)).unwrap();
    bed.run(seconds(400.0));
    let events = bed.server_events();
    assert_eq!((pokes(&events), expiries(&events)), (vec![1], 0));
}

#[test]
fn a_stranger_who_types_the_name_gets_nothing_of_that_player() {
    let mut bed = bed();
    let ann = join(&mut bed, "Ann");
    let (player, chest) = (bed.player(ann), owned_crate(&mut bed, ann));
    bed.server[chest].code = 1234;
    leave(&mut bed, ann);
    let stranger = try_join(&mut bed, "Eve", "?PlayerName=Ann").unwrap();
    bed.settle();
    assert_eq!(resumptions(&bed.events(stranger)), [false]);
    assert_ne!(bed.player(stranger), player);
    assert_eq!((bed[stranger][chest].code, bed[stranger].owns(chest)), (0, false));
}

#[test]
fn a_plain_connection_proves_nobody_and_so_is_not_kept() {
    let mut bed = bed_with(|settings| settings.envelope = Envelope::Plain);
    let ann = join(&mut bed, "Ann");
    assert_eq!(only(bed.server.players()).unique_id, None);
    leave(&mut bed, ann);
    assert_eq!(bed.server.actors().count(), 0);
}

#[test]
fn a_returning_player_replaces_a_connection_that_looks_alive_even_on_a_full_server() {
    for window in [300.0, 0.0] {
        let mut bed = bed_with(|s| (s.max_players, s.reconnect_window) = (1, seconds(window)));
        let old = join(&mut bed, "Ann");
        let actors = actors_of(&bed, bed.player(old));
        bed.set_paused(old, true);
        let new = bed.join("Ann");
        assert_eq!(actors_of(&bed, bed.player(new)), actors);
        bed.set_paused(old, false);
        bed.run(seconds(70.0));

        let ending = only(closings(&bed.events(old)));
        assert_eq!(ending.reason, EndReason::Replaced);
        let events = bed.server_events();
        assert_eq!(departures(&events), [ending]);
        assert!(matches!(events[..], [_, ServerEvent::Joined { resumed: true, .. }]));
        assert_eq!(only(bed.server.connections()).addr, bed.addr(new));
        assert_eq!(actors_of(&bed, bed.player(new)), actors);
    }
}

#[test]
fn a_new_client_at_an_address_that_looks_alive_gets_its_own_connection() {
    for (wire, newcomer) in WIRES.into_iter().flat_map(|wire| [(wire, "Ann"), (wire, "Bob")]) {
        let mut bed = bed_on(wire);
        let old = join(&mut bed, "Ann");
        let (addr, old_pawn) = (bed.addr(old), pawn_of(&bed, old));
        bed.kill(old);
        let new = dial(&mut bed, newcomer, "");
        bed.move_to(new, addr);
        bed.run(seconds(0.5));
        let is_same_player = wire.0 == Envelope::Sealed && newcomer == "Ann";
        assert_eq!(pawn_of(&bed, new) == old_pawn, is_same_player);

        bed.run(seconds(70.0));
        assert_eq!(departures(&bed.server_events()).len(), 1);
        assert_eq!(closings(&bed.events(new)), []);
        assert_eq!(only(bed.server.connections()).players, [bed.player(new)]);
    }
}

#[test]
fn a_kept_player_holds_its_seat_until_it_expires() {
    let mut bed = bed_with(|settings| settings.max_players = 1);
    let ann = join(&mut bed, "Ann");
    time_out(&mut bed, ann);
    assert_says(&try_join(&mut bed, "Bob", "").unwrap_err(), EndReason::Refused, "server full");
    let ann = bed.join("Ann");
    time_out(&mut bed, ann);
    bed.run(seconds(301.0));
    bed.join("Bob");
}

#[test]
fn after_the_window_the_game_saves_the_player_which_is_then_destroyed_once() {
    let mut bed = bed_with(|settings| settings.reconnect_window = seconds(20.0));
    let saved = Rc::new(RefCell::new(Vec::new()));
    let save = saved.clone();
    bed.on_server_event(move |server, event| {
        give_pawns(server, event);
        if let &ServerEvent::Expired { player, .. } = event {
            let pawn = server.handle::<Pawn>(server.pawn(player).unwrap()).unwrap();
            save.borrow_mut().push(server[pawn].health);
        }
    });
    let (ann, bob) = (join(&mut bed, "Ann"), join(&mut bed, "Bob"));
    let (pawn, chest) = (pawn_of(&bed, ann), owned_crate(&mut bed, ann));
    bed.server[pawn].health = 42;
    leave(&mut bed, ann);
    bed.run(seconds(19.5));
    assert!(saved.borrow().is_empty() && bed.server.contains(chest));
    bed.run(seconds(60.0));
    assert!(*saved.borrow() == [42] && !bed.server.contains(chest));
    assert_eq!(life_of(&bed.events(bob), pawn), [Life::Despawned(DespawnReason::Destroyed)]);

    let fresh = bed.join("Ann");
    assert_eq!(resumptions(&bed.events(fresh)), [false]);
    assert_eq!(bed[fresh][pawn_of(&bed, fresh)].health, 100);
}

#[test]
fn actors_outlive_a_departure_until_the_game_has_polled_it() {
    let mut bed = bed();
    let ann = join(&mut bed, "Ann");
    let (player, pawn) = (bed.player(ann), pawn_of(&bed, ann));
    let (server, now) = (&mut bed.server, bed.tick * 100_000);
    server.set_keep(player, Keep::Nothing).unwrap();
    server.dispatch(now);
    server.flush(now);
    assert!(server.contains(pawn));
    assert!(matches!(server.poll_event(), Some(ServerEvent::Left { kept: false, .. })));
    assert!(server.contains(pawn));
    server.flush(now + seconds(1.0));
    assert!(!server.contains(pawn));
}

#[test]
fn the_game_chooses_for_each_player_what_is_kept_and_how_long() {
    let mut bed = bed();
    bed.on_server_event(|server, event| {
        give_pawns(server, event);
        if let ServerEvent::Left { player, name, .. } = event {
            match name.as_str() {
                "Guest" => server.set_keep(*player, Keep::Nothing).unwrap(),
                "Brief" => server.set_keep(*player, Keep::Everything(seconds(5.0))).unwrap(),
                _ => {}
            }
        }
    });
    for peer in ["Guest", "Brief", "Member"].map(|name| join(&mut bed, name)) {
        leave(&mut bed, peer);
    }
    let names = |bed: &Testbed| bed.server.players().map(|it| it.name).collect::<Vec<_>>();
    assert_eq!(names(&bed), ["Brief", "Member"]);
    bed.run(seconds(6.0));
    assert_eq!((names(&bed), bed.server.iter::<Pawn>().count()), (vec!["Member".into()], 1));
}

#[test]
fn a_pawn_kept_alone_is_returned_to_with_a_new_controller() {
    let mut bed = bed();
    let (ann, bob) = (join(&mut bed, "Ann"), join(&mut bed, "Bob"));
    let player = bed.player(ann);
    let [controller, pawn, state] = actors_of(&bed, player);
    let (cargo, chest) = (bed.server.spawn(Crate::default()).unwrap(), owned_crate(&mut bed, ann));
    bed.server.set_owner(cargo, Some(pawn)).unwrap();
    bed.server.set_keep(player, Keep::Pawn(seconds(100.0))).unwrap();
    time_out(&mut bed, ann);
    let exists =
        [controller, state, chest.id(), pawn, cargo.id()].map(|it| bed.server.contains(it));
    assert_eq!(exists, [false, false, false, true, true]);

    let back = bed.join("Ann");
    bed.settle();
    assert_eq!((resumptions(&bed.events(back)), bed[back].pawn()), (vec![true], Some(pawn)));
    assert!(bed.player(back) == player && bed[back].owns(cargo));
    assert_eq!(life_of(&bed.events(bob), pawn), []);

    leave(&mut bed, back);
    bed.run(seconds(101.0));
    assert_eq!(expiries(&bed.server_events()), 1);
    assert!(!bed.server.contains(pawn) && !bed.server.contains(cargo));
}

#[test]
fn a_kept_pawn_that_another_player_has_taken_stays_theirs() {
    for returns in [true, false] {
        let mut bed = bed();
        let (ann, bob) = (join(&mut bed, "Ann"), join(&mut bed, "Bob"));
        let pawn = pawn_of(&bed, ann);
        bed.server.set_keep(bed.player(ann), Keep::Pawn(seconds(5.0))).unwrap();
        leave(&mut bed, ann);
        let taker = bed.player(bob);
        bed.server.possess(taker, pawn).unwrap();
        if returns {
            let back = bed.join("Ann");
            assert_eq!(bed[back].pawn(), None);
        }
        bed.run(seconds(10.0));
        assert_eq!(pawn_of(&bed, bob), pawn);
    }
}

#[test]
fn the_game_can_leave_a_timed_out_players_vehicle_in_the_world() {
    let mut bed = bed_with(|settings| settings.reconnect_window = seconds(0.0));
    let (ann, bob) = (join(&mut bed, "Ann"), join(&mut bed, "Bob"));
    let (driver, vehicle) = (bed.player(ann), bed.server.spawn(Crate::default()).unwrap());
    bed.server.possess(driver, vehicle).unwrap();
    bed.on_server_event(|server, event| {
        if let &ServerEvent::Left { player, .. } = event {
            server.unpossess(player).unwrap();
        }
    });
    time_out(&mut bed, ann);
    assert!(bed.server.player(driver).is_none());
    assert_eq!(life_of(&bed.events(bob), vehicle), [Life::Spawned]);
}

#[test]
fn a_kicked_player_comes_back_as_a_new_one_whenever_the_kick_falls() {
    for steps in 0..8 {
        let mut bed = bed();
        let old = join(&mut bed, "Ann");
        let (player, pawn) = (bed.player(old), pawn_of(&bed, old));
        let new = dial(&mut bed, "Ann", "");
        bed.steps(steps);
        bed.server.kick(player, "out").unwrap();
        bed.settle();
        assert!(!bed.server.contains(pawn), "kicked after {steps} steps");
        assert_ne!(bed[new].pawn(), Some(pawn.id()));
    }
}

#[test]
fn kicking_a_kept_player_expires_it_at_once() {
    let mut bed = bed();
    let ann = join(&mut bed, "Ann");
    let player = bed.player(ann);
    leave(&mut bed, ann);
    bed.server.kick(player, "").unwrap();
    bed.steps(2);
    assert_eq!((expiries(&bed.server_events()), bed.server.actors().count()), (1, 0));
}

//! Draining, and life under Agones, against a stand-in for its sidecar.

use bunchwire::host::ServerHost;
use bunchwire::{Schema, Setup};
use serde_json::json;

use crate::process::*;
use crate::sidecar::Release::{From1_44, From1_55};
use crate::sidecar::{FORBIDDEN, Sidecar};

#[track_caller]
fn assert_warns(server: &mut Process, words: &[&str]) {
    let warning = server.event("warning", json!({}));
    let message = warning["message"].as_str().unwrap();
    assert!(words.iter().all(|it| message.contains(it)), "{message}");
}

#[cfg(unix)]
#[test]
fn a_match_goes_from_ready_through_allocation_and_a_drain_to_shutdown() {
    let (sidecar, [home, ann, namesake, bob]) =
        (Sidecar::start(From1_55, Some(16)), [(); 4].map(|()| Machine::new()));
    let (mut server, addr) = sidecar.server(&home, &[]);
    sidecar.wait_until_ready();

    // A broken stream is opened again.
    sidecar.state().restart();
    server.event("allocated", sidecar.allocate("12:00", "duel", &[]));

    let (first, joined) = ann.join(&addr, "Ann", &[]);
    let _second = namesake.join(&addr, "Ann", &[]);
    sidecar.wait_for_list(16, &["Ann", "Ann#2"]);
    server.ok("kick #2");
    sidecar.wait_for_list(16, &["Ann"]);

    drop(first);
    server.child.signal(nix::sys::signal::Signal::SIGTERM);
    server.event("draining", json!({ "seconds": 300.0 }));
    bob.client(&addr, "Bob", &[]).event("closed", json!({ "reason": "refused" }));
    let (_back, resumed) = ann.join(&addr, "Ann", &[]);
    assert_eq!((&resumed["resumed"], &resumed["pawn"]), (&json!(true), &joined["pawn"]));
    assert_eq!(sidecar.count("POST /shutdown"), 0);

    server.ok("kick Ann");
    assert!(server.unread.iter().all(|it| it["event"] != "warning"), "{:?}", server.unread);
    server.child.assert_exits_cleanly();
    assert_eq!((sidecar.count("POST /ready"), sidecar.count("POST /shutdown")), (1, 1));
}

#[test]
fn a_sidecar_that_is_late_or_away_is_retried_and_stops_no_match() {
    let (sidecar, [home, ann]) =
        (Sidecar::start(From1_44, Some(16)), [(); 2].map(|()| Machine::new()));
    sidecar.state().refused = Some("");
    let (mut server, addr) = sidecar.server(&home, &[]);
    let (mut client, _) = ann.join(&addr, "Ann", &[]);
    assert_warns(&mut server, &["sidecar", "come back later"]);

    sidecar.state().refused = Some("POST /v1beta1/lists");
    assert_warns(&mut server, &["list of players", "come back later"]);
    sidecar.wait_until_ready();
    sidecar.state().refused = None;
    sidecar.wait_for_list(16, &["Ann"]);

    sidecar.state().refused = Some("POST /shutdown");
    let refusals = sidecar.state().refusals;
    server.ok("drain 0");
    client.event("closed", json!({ "reason": "shutdown" }));
    eventually("it says so", || sidecar.state().refusals > refusals);
    sidecar.state().refused = None;
    server.child.assert_exits_cleanly();
    assert_eq!(sidecar.count("POST /shutdown"), 1);
}

#[test]
fn a_fleet_without_the_list_gets_ready_and_is_told_what_to_declare() {
    for release in [From1_44, From1_55] {
        let (sidecar, [home, ann]) =
            (Sidecar::start(release, None), [(); 2].map(|()| Machine::new()));
        let (mut server, addr) = sidecar.server(&home, &["--set", "MaxPlayers=8"]);
        let _ann = ann.join(&addr, "Ann", &[]);
        sidecar.wait_until_ready();
        assert_warns(&mut server, &["list not found", "lists.players"]);
        assert_eq!(sidecar.state().restarts, 0);
    }
}

#[test]
fn what_a_restart_of_the_sidecar_loses_is_said_again() {
    let (sidecar, [home, ann]) =
        (Sidecar::start(From1_55, Some(16)), [(); 2].map(|()| Machine::new()));
    let lose = |request| {
        eventually(request, || sidecar.count(request) > 0);
        sidecar.wait_for_rounds(2);
        sidecar.state().restart();
    };
    sidecar.state().is_stalled = true;
    let (mut server, addr) = sidecar.server(&home, &[]);
    lose("POST /ready");
    sidecar.wait_until_ready();

    sidecar.state().is_stalled = true;
    let _ann = ann.join(&addr, "Ann", &[]);
    lose(":addValue");
    sidecar.wait_for_list(16, &["Ann"]);

    sidecar.state().is_stalled = true;
    server.ok("kick Ann");
    lose(":removeValue");
    sidecar.wait_for_list(16, &[]);
}

#[test]
fn an_allocation_that_the_watch_has_missed_is_not_undone() {
    let (sidecar, home) = (Sidecar::start(From1_55, Some(16)), Machine::new());
    sidecar.state().is_stalled = true;
    let (mut server, _) = sidecar.server(&home, &[]);
    eventually("it asks and watches", || sidecar.count("/ready") * sidecar.count("/watch") > 0);
    sidecar.state().refused = Some("GET /watch");
    sidecar.state().restart();
    let meta = sidecar.allocate("12:00", "duel", &[]);
    sidecar.wait_for_rounds(7);
    assert_eq!(sidecar.state().stored.state, "Allocated");
    sidecar.state().refused = None;
    server.event("allocated", meta);
}

#[test]
fn each_allocation_is_one_event() {
    let (sidecar, home) = (Sidecar::start(From1_55, Some(16)), Machine::new());
    let (mut server, _) = sidecar.server(&home, &[]);
    sidecar.wait_until_ready();
    for (time, mode) in [("12:00", "duel"), ("12:10", "duel"), ("12:20", "race")] {
        let meta = sidecar.allocate(time, mode, &[]);
        let event = server.event("allocated", json!({}));
        assert!(has(&event, &meta), "{event}");

        // Neither of these is an allocation.
        sidecar.state().store(|stored| stored.meta["labels"]["seen"] = time.into());
        let watches = sidecar.count("/watch");
        sidecar.state().restart();
        eventually("it watches again", || sidecar.count("/watch") > watches);
    }
}

#[test]
fn a_seat_that_an_allocation_reserves_is_listed_until_its_player_has_come_and_gone() {
    let (sidecar, [home, players]) =
        (Sidecar::start(From1_44, Some(16)), [(); 2].map(|()| Machine::new()));
    let (mut server, addr) = sidecar.server(&home, &[]);
    sidecar.wait_until_ready();
    sidecar.wait_for_rounds(2);
    sidecar.allocate("12:00", "duel", &["Ann", "Bob"]);
    sidecar.state().store(|stored| stored.list.as_mut().unwrap().capacity = 3);
    let _joined = ["Ann", "Cat"].map(|name| players.join(&addr, name, &[]));
    sidecar.wait_for_list(3, &["Ann", "Bob", "Cat"]);
    server.ok("kick Ann");
    sidecar.wait_for_list(3, &["Bob", "Cat"]);

    sidecar.wait_for_rounds(2);
    sidecar.allocate("12:10", "duel", &["Ann"]);
    sidecar.wait_for_rounds(3);
    sidecar.wait_for_list(3, &["Ann", "Bob", "Cat"]);
}

#[test]
fn a_player_who_crashed_is_listed_and_one_who_quit_is_not() {
    let (sidecar, [home, players]) =
        (Sidecar::start(From1_44, Some(16)), [(); 2].map(|()| Machine::new()));
    let (_server, addr) = sidecar.server(&home, &[]);
    let [(ann, _), (mut bob, _)] = ["Ann", "Bob"].map(|name| players.join(&addr, name, &[]));
    sidecar.wait_for_list(16, &["Ann", "Bob"]);
    drop(ann);
    bob.ok("disconnect");
    sidecar.wait_for_list(16, &["Ann"]);
}

#[test]
fn the_capacity_is_max_players_as_far_as_agones_goes() {
    for (seats, capacity) in [(4, 4), (5000, 1000), (0, 1000)] {
        let (sidecar, home) = (Sidecar::start(From1_44, Some(16)), Machine::new());
        let _server = sidecar.server(&home, &["--set", &format!("MaxPlayers={seats}")]);
        sidecar.wait_for_list(capacity, &[]);
    }
}

#[test]
fn a_capacity_that_cannot_be_set_is_explained_and_the_list_is_still_kept() {
    let (sidecar, [home, players]) =
        (Sidecar::start(From1_55, Some(1)), [(); 2].map(|()| Machine::new()));
    let (mut server, addr) = sidecar.server(&home, &["--set", "MaxPlayers=8"]);
    assert_warns(&mut server, &[FORBIDDEN, "lists.players.capacity to 8"]);
    let _joined = ["Ann", "Bob"].map(|name| players.join(&addr, name, &[]));
    sidecar.wait_for_list(1, &["Ann"]);
    server.ok("kick Ann");
    sidecar.wait_for_list(1, &["Bob"]);
    assert_eq!((sidecar.count("PATCH"), sidecar.count(":addValue")), (1, 2));
}

#[test]
fn health_is_reported_only_while_ticks_advance() {
    let setup = Setup::new(Schema::builder().build().unwrap());
    let [(stalled, mut stalling), (steady, mut running)] = [(); 2].map(|()| {
        let mut host = ServerHost::bind(&setup, "127.0.0.1:0".parse().unwrap(), None).unwrap();
        let sidecar = Sidecar::start(From1_55, Some(16));
        host.connect_to_agones(sidecar.port).unwrap();
        (sidecar, host)
    });
    // The steady one is the clock.
    let mut pass_three_rounds = || {
        let before = steady.count("POST /health");
        eventually("it is healthy", || {
            running.tick() && steady.count("POST /health") >= before + 3
        });
    };
    pass_three_rounds();
    assert_eq!((stalled.count("POST /ready"), stalled.count("POST /health")), (0, 0));
    stalling.tick();
    eventually("the tick is reported", || stalled.count("POST /ready") == 1);
    pass_three_rounds();
    assert_eq!(stalled.count("POST /health"), 1);
}

#[test]
fn a_port_that_is_no_number_is_explained() {
    let machine = Machine::new();
    let mut command = machine.command(&["server", "--listen", "127.0.0.1:0"]);
    assert!(
        complaint(command.env("AGONES_SDK_HTTP_PORT", "http")).contains("AGONES_SDK_HTTP_PORT")
    );
}

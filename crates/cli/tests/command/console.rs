//! The console's commands, replies and events.

use std::io::{BufRead, BufReader, Read};

use serde_json::{Value, json};

use crate::process::{Machine, Running, eventually, has};

#[test]
fn a_world_starts_empty_and_both_ends_name_the_same_pawn() {
    let machine = Machine::new();
    let (mut server, addr) = machine.server(&[]);
    let actors = server.ok("actors")["actors"].take();
    assert!(actors.as_array().unwrap().len() == 1 && actors[0]["class"] == "GameState", "{actors}");

    let (mut client, joined) = machine.join(&addr, "001", &[]);
    assert_eq!(server.event("joined", json!({ "resumed": false })), joined);
    let (controller, pawn) = (&joined["controller"], &joined["pawn"]);
    let player =
        json!({ "name": "001", "connected": true, "controller": controller, "pawn": pawn });
    assert!(server.row("players", player).is_some());
    let own = client.row("actors", json!({ "id": pawn, "class": "Character" })).unwrap();
    let truth = server.row("actors", json!({ "id": pawn, "role": "authority" })).unwrap();
    assert_eq!((&own["role"], &own["props"]), (&json!("autonomous"), &truth["props"]));
    let control = json!({ "player": "001", "index": 0, "kind": "control", "actor": null });
    assert!(server.row("channels", control.clone()).and(client.row("channels", control)).is_some());
}

#[test]
fn a_crate_is_spawned_changed_and_destroyed_and_only_its_owner_has_the_secret() {
    let machine = Machine::new();
    let (mut server, addr) = machine.server(&[]);
    let [mut ann, mut bob] = ["Ann", "Bob"].map(|name| machine.join(&addr, name, &[]).0);
    let id = server.spawn(r#"owner=Ann position=[1.25, -2, 0] label="two words" secret=psst"#);
    let mut props = json!({
        "position": [1.25, -2.0, 0.0], "health": 0, "armour": 0, "label": "two words", "items": [],
        "target": null, "secret": "psst",
    });
    assert_eq!(ann.event("spawned", json!({ "id": id, "class": "Crate" }))["props"], props);
    props["secret"] = json!("");
    assert_eq!(bob.event("spawned", json!({ "id": id }))["props"], props);

    server.ok(&format!("SET {id} health=7 target={id}"));
    (props["health"], props["target"]) = (json!(7), json!(id));
    assert_eq!(bob.event("changed", json!({ "id": id }))["props"], props);
    server.ok(&format!("set {id} owner=Bob"));
    bob.event("changed", json!({ "id": id, "props": { "secret": "psst" } }));
    server.ok(&format!("destroy {id}"));
    bob.event("despawned", json!({ "id": id, "reason": "destroyed" }));
}

#[test]
fn calls_go_each_way_and_only_the_owner_may_call_the_server() {
    let machine = Machine::new();
    let (mut server, addr) = machine.server(&[]);
    let [mut ann, mut bob] = ["Ann", "Bob"].map(|name| machine.join(&addr, name, &[]).0);
    let id = server.spawn("owner=Ann");
    for client in [&mut ann, &mut bob] {
        client.event("spawned", json!({ "id": id }));
    }
    bob.refuses(&format!("rpc {id} Poke 1"), "does not own");
    ann.ok(&format!("rpc {id} Poke 2"));
    assert!(has(
        &server.event("rpc", json!({})),
        &json!({ "id": id, "name": "Poke", "args": [2] })
    ));
    server.ok(&format!("rpc {id} Tell 3"));
    server.ok(&format!("rpc {id} Shout 4"));
    assert_eq!([(); 2].map(|()| ann.event("rpc", json!({}))["name"].take()), ["Tell", "Shout"]);
    assert_eq!(bob.event("rpc", json!({}))["name"], "Shout");
}

#[test]
fn piped_calls_all_arrive_in_order_though_the_input_ends_at_once() {
    let machine = Machine::new();
    let (mut server, addr) = machine.server(&[]);
    let (mut client, _) = machine.join(&addr, "Ann", &[]);
    let id = server.spawn("owner=Ann");
    client.event("spawned", json!({ "id": id }));
    client.child.write((0..200).map(|n| format!("rpc {id} Poke {n}\n")).collect::<String>());
    client.child.end_input();
    (0..200).for_each(|n| assert_eq!(server.event("rpc", json!({}))["args"], json!([n])));
    server.event("left", json!({ "player": "Ann", "reason": "disconnect", "kept": true }));
    client.child.assert_exits_cleanly();
}

#[test]
fn a_channel_keeps_its_actor_while_it_opens_and_closes() {
    let machine = Machine::new();
    let (mut server, addr) = machine.server(&[]);
    let (mut client, _) = machine.join(&addr, "Ann", &[]);
    server.ok("net player=Ann PktLoss=100");
    assert_eq!(server.ok("net")["emulation"], json!({}));
    let id = server.spawn("");
    let in_state = |state| json!({ "player": "Ann", "kind": "actor", "actor": id, "state": state });
    eventually("it is opening", || server.row("channels", in_state("opening")).is_some());
    server.ok("net off");
    eventually("it is open", || server.row("channels", in_state("open")).is_some());

    client.ok("NetEmulation.PktLoss 100");
    server.ok(&format!("destroy {id}"));
    client.event("despawned", json!({ "id": id }));
    assert!(server.row("channels", in_state("closing")).is_some());
    client.ok("net off");
    eventually("it is pooled", || server.row("channels", json!({ "actor": id })).is_none());
}

#[test]
fn distance_dormancy_and_tearing_off_are_told_and_explained() {
    let machine = Machine::new();
    let (mut server, addr) = machine.server(&["--set", "RelevantTimeout=0"]);
    let (mut client, _) = machine.join(&addr, "Ann", &[]);
    let [far, sleeper, torn] = [(); 3].map(|()| server.spawn(""));
    for id in [far, sleeper, torn] {
        client.event("spawned", json!({ "id": id }));
    }
    server.ok(&format!("set {far} position=[500,0,0]"));
    client.event("despawned", json!({ "id": far, "reason": "relevancy" }));
    let why = server.ok(&format!("why {far} Ann"));
    assert!(why["reason"].as_str().unwrap().starts_with("not relevant"), "{why}");

    server.ok(&format!("dormancy {sleeper} all"));
    eventually("it sleeps", || client.row("channels", json!({ "actor": sleeper })).is_none());
    server.ok(&format!("set {sleeper} health=9"));
    server.ok(&format!("flush {sleeper}"));
    client.event("changed", json!({ "id": sleeper, "props": { "health": 9 } }));

    server.ok(&format!("tearoff {torn}"));
    client.event("despawned", json!({ "id": torn, "reason": "tearoff" }));
}

#[test]
fn a_client_destroys_only_by_force_and_is_warned_of_the_next_update() {
    let machine = Machine::new();
    let (mut server, addr) = machine.server(&[]);
    let (mut client, _) = machine.join(&addr, "Ann", &[]);
    let id = server.spawn("");
    client.event("spawned", json!({ "id": id }));
    client.refuses(&format!("destroy {id}"), "force");
    client.ok(&format!("destroy {id} force"));
    client.event("despawned", json!({ "id": id, "reason": "forced" }));

    server.ok(&format!("set {id} health=1"));
    let warning = client.event("warning", json!({}));
    assert!(warning["message"].as_str().unwrap().contains("received non-open packet"), "{warning}");
    assert!(client.row("actors", json!({ "id": id })).is_none());
    assert!(client.row("channels", json!({ "actor": id })).is_some());
}

#[test]
fn a_mistake_is_explained_and_changes_nothing() {
    let machine = Machine::new();
    let (mut server, addr) = machine.server(&[]);
    let (mut client, _) = machine.join(&addr, "Anna", &[]);
    let id = server.spawn("");
    let before = server.ok("actors");
    for (command, cause) in [
        ("spwan Crate", "did you mean spawn?"),
        ("spawn Crat", "did you mean Crate?"),
        ("spawn Crate owner=Ana", "did you mean Anna?"),
        (&format!("set {id} armour=1 helth=1"), "did you mean health?"),
        (&format!("set {id} armour=1 health=70000"), "65535"),
        (&format!("set {id} position=[0,0,4001]"), "4000"),
        (&format!("rpc {id} Shout"), "takes 1 argument"),
        ("destroy 9999", "no actor 9999"),
        ("net PktLag=5 PktLos=5", "did you mean PktLoss?"),
        ("net PktLoss=lots", "PktLoss"),
        ("disconnect", "client's command"),
    ] {
        server.refuses(command, cause);
    }
    assert_eq!((server.ok("actors"), server.ok("net")["emulation"].take()), (before, json!({})));

    client.refuses("open 127.0.0.1:99999", "not a port");
    client.refuses("open ?PlayerName=Anna", "names no server");
    client.refuses(&format!("open {addr}?ServerKey=abc"), "ServerKey");
    client.refuses("spawn Crate", "ServerCmd");
    assert_eq!(client.ok("stat net")["connections"][0]["player"], "Anna");
}

#[test]
fn a_script_from_windows_gets_one_reply_for_each_command() {
    let machine = Machine::new();
    let (mut server, _) = machine.server(&[]);
    server
        .child
        .write(b"\xef\xbb\xbfplayers\r\n\r\n  \r\nspawn Crate label=caf\xe9\r\nhelp\r\nQUIT");
    server.child.end_input();
    assert_eq!(server.reply(), json!({ "ok": true, "players": [] }));
    assert!(server.reply()["error"].as_str().unwrap().contains("UTF-8"));
    assert!(server.reply()["commands"].is_array());
    assert_eq!(server.reply(), json!({ "ok": true }));
    server.child.assert_exits_cleanly();
}

#[test]
fn a_sleep_holds_back_its_reply_and_later_commands_while_the_game_goes_on() {
    let machine = Machine::new();
    let (mut server, addr) = machine.server(&["--set", "bAllowServerCmd=True"]);
    server.child.write("sleep 0.05\nplayers\nsleep 3600\nspawn Crate\n");
    assert_eq!(
        [server.reply(), server.reply()].map(|it| it.get("players").is_some()),
        [false, true]
    );
    let (mut client, _) = machine.join(&addr, "Ann", &[]);
    server.event("joined", json!({}));
    assert!(
        server.unread.is_empty() && client.row("actors", json!({ "class": "Crate" })).is_none()
    );
    client.ok("ServerCmd quit");
    assert_eq!(server.reply()["error"], "the sleep was interrupted");
    server.child.assert_exits_cleanly();
}

#[test]
fn a_server_outlives_its_input_and_its_output() {
    let machine = Machine::new();
    let args = ["server", "--json", "--listen", "127.0.0.1:0", "--set", "bAllowServerCmd=1"];
    let mut server = Running::start(&mut machine.command(&args));
    server.end_input();
    let first = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let listening: Value = serde_json::from_str(&first).unwrap();
    let (mut client, _) = machine.join(listening["addr"].as_str().unwrap(), "Ann", &[]);
    client.ok("ServerCmd quit");
    client.event("closed", json!({ "reason": "shutdown" }));
    server.assert_exits_cleanly();
}

#[cfg(unix)]
#[test]
fn a_server_whose_output_is_not_read_still_serves_and_can_be_stopped() {
    let machine = Machine::new();
    let mut server =
        Running::start(&mut machine.command(&["server", "--json", "--listen", "127.0.0.1:0"]));
    let mut output = BufReader::new(server.0.stdout.take().unwrap()).lines();
    let listening: Value = serde_json::from_str(&output.next().unwrap().unwrap()).unwrap();
    // Far more than a pipe holds.
    server.write("help\n".repeat(1000) + "spawn Crate\n");
    let (mut client, _) = machine.join(listening["addr"].as_str().unwrap(), "Ann", &[]);
    client.event("spawned", json!({ "class": "Crate" }));
    server.signal(nix::sys::signal::SIGTERM);
    server.assert_exits_cleanly();
}

#[test]
fn people_get_tables_in_which_text_cannot_drive_the_terminal() {
    let machine = Machine::new();
    let mut server = Running::start(&mut machine.command(&["server", "--listen", "127.0.0.1:0"]));
    server.write("spawn Crate label=\"\\u001b[2J\\u009b\"\nactors\nkick \x1b[2J\nquit\n");
    server.assert_exits_cleanly();
    let mut text = String::new();
    server.0.stdout.take().unwrap().read_to_string(&mut text).unwrap();
    assert!(text.contains("ID  CLASS      ROLE") && text.contains("unknown player"), "{text}");
    assert!(!text.contains(['\x1b', '\u{9b}']), "{text:?}");
}

#[test]
fn the_sample_game_has_commands_of_its_own() {
    let machine = Machine::new();
    let (mut server, addr) = machine.server(&[]);
    let (_ann, _) = machine.join(&addr, "Ann", &[]);
    assert_eq!(server.ok("award Ann 7")["result"], 7);
    for (bots, characters) in [(10, 11), (2, 3)] {
        server.ok(&format!("bots {bots}"));
        let actors = server.ok("actors");
        let all = actors["actors"].as_array().unwrap().iter();
        assert_eq!(all.filter(|it| it["class"] == "Character").count(), characters);
    }
    server.refuses("bots 65", "at most 64");
}

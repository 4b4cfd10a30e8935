//! How connections begin, end and come back.

use std::fs;

use serde_json::{Value, json};

use crate::process::{Machine, Process, eventually};

const SHORT_TIMEOUT: [&str; 2] = ["--set", "ConnectionTimeout=3"];

fn as_resumed(mut joined: Value) -> Value {
    joined["resumed"] = json!(true);
    joined
}

#[test]
fn a_killed_client_resumes_from_a_new_process_and_a_stranger_with_its_name_does_not() {
    let (home, elsewhere) = (Machine::new(), Machine::new());
    let (mut server, addr) = home.server(&[]);
    let (client, first) = home.join(&addr, "001", &[]);
    server.ok(&format!("set {} health=42", first["pawn"]));
    drop(client);

    let (mut stranger, other) = elsewhere.join(&addr, "001", &[]);
    assert!(other["resumed"] == false && other["pawn"] != first["pawn"], "{other}");
    let (mut client, again) = home.join(&addr, "001", &[]);
    assert_eq!(again, as_resumed(first));
    let pawn = json!({ "id": again["pawn"], "role": "autonomous", "props": { "health": 42 } });
    assert!(client.row("actors", pawn).is_some());

    server.refuses("kick 001", "write #1 or #2");
    client.ok("disconnect");
    server.event("left", json!({ "reason": "disconnect" }));
    server.ok("kick 001");
    stranger.event("closed", json!({ "reason": "kicked" }));
    server.ok("kick #1");
    server.event("expired", json!({ "player": "001" }));
}

#[test]
fn a_second_process_of_one_player_replaces_the_first() {
    let machine = Machine::new();
    let (_server, addr) = machine.server(&[]);
    let (mut old, joined) = machine.join(&addr, "Ann", &[]);
    assert_eq!(machine.join(&addr, "Ann", &[]).1, as_resumed(joined));
    old.event("closed", json!({ "reason": "replaced" }));
}

#[test]
fn the_server_times_out_a_client_that_sends_nothing_and_takes_it_back() {
    let machine = Machine::new();
    let (mut server, addr) = machine.server(&SHORT_TIMEOUT);
    let (mut client, joined) = machine.join(&addr, "Ann", &[]);
    client.ok("net pktloss=100");
    let left = json!({ "reason": "timeout", "controller": joined["controller"], "kept": true });
    server.event("left", left);
    assert!(server.row("players", json!({ "connected": false, "pawn": joined["pawn"] })).is_some());
    client.ok("net off");
    client.ok("reconnect");
    assert_eq!(client.event("joined", json!({})), as_resumed(joined));
}

#[test]
fn a_client_times_out_a_server_that_it_has_told_to_send_nothing() {
    let machine = Machine::new();
    let (mut server, addr) = machine.server(&["--set", "bAllowServerCmd=True"]);
    let (mut client, joined) = machine.join(&addr, "Ann", &SHORT_TIMEOUT);
    client.ok("ServerCmd \"spwan Crate\"");
    let warning = client.event("warning", json!({}));
    assert!(warning["message"].as_str().unwrap().contains("did you mean spawn?"), "{warning}");

    client.ok("ServerCmd \"net pktloss=100\"");
    client.event("closed", json!({ "reason": "timeout" }));
    client.event("despawned", json!({ "id": joined["pawn"], "reason": "closed" }));
    let first_reply = server.ok("net");
    assert_eq!(first_reply["emulation"], json!({ "PktLoss": 100.0 }));
    assert!(server.unread.iter().all(|line| line.get("ok").is_none()));
}

#[test]
fn a_server_runs_no_command_of_a_client_unless_it_is_allowed_to() {
    let machine = Machine::new();
    let (mut server, addr) = machine.server(&[]);
    let (mut client, _) = machine.join(&addr, "Ann", &[]);
    client.ok("ServerCmd \"spawn Crate\"");
    assert!(client.event("warning", json!({})).to_string().contains("bAllowServerCmd"));
    assert!(server.row("actors", json!({ "class": "Crate" })).is_none());
}

#[test]
fn kicking_all_tells_the_exact_text_and_removes_kept_players_too() {
    let machine = Machine::new();
    let (mut server, addr) = machine.server(&[]);
    let [mut ann, mut bob] = ["Ann", "Bob"].map(|name| machine.join(&addr, name, &[]).0);
    bob.ok("quit");
    server.event("left", json!({ "player": "Bob", "kept": true }));

    let text = "don't  say \"连接\": [1";
    server.ok(&format!("kick all {text}"));
    ann.event("closed", json!({ "reason": "kicked", "detail": text }));
    server.event("left", json!({ "player": "Ann", "reason": "kicked", "kept": false }));
    assert_eq!(server.ok("players")["players"], json!([]));
    eventually("their actors are gone", || server.ok("actors")["actors"][1].is_null());
    ann.ok(&format!("open {addr}?PlayerName=Ann"));
    ann.event("joined", json!({ "resumed": false }));
}

#[test]
fn a_kept_player_expires() {
    let machine = Machine::new();
    let (mut server, addr) = machine.server(&["--set", "ReconnectWindow=0.2"]);
    let (mut client, _) = machine.join(&addr, "Ann", &[]);
    client.ok("disconnect");
    server.event("expired", json!({ "player": "Ann" }));
}

fn assert_clients_learn_of_shutdown(stop: impl FnOnce(&mut Process)) {
    let machine = Machine::new();
    let (mut server, addr) = machine.server(&[]);
    let (mut client, _) = machine.join(&addr, "Ann", &[]);
    stop(&mut server);
    client.event("closed", json!({ "reason": "shutdown" }));
    server.event("left", json!({ "reason": "shutdown", "kept": false }));
    server.child.assert_exits_cleanly();
    assert_eq!(client.ok("actors")["actors"], json!([]));
}

#[test]
fn quit_shuts_a_server_down() {
    assert_clients_learn_of_shutdown(|server| _ = server.ok("quit"));
}

#[cfg(unix)]
#[test]
fn a_signal_shuts_a_server_down() {
    for signal in [nix::sys::signal::SIGTERM, nix::sys::signal::SIGINT] {
        assert_clients_learn_of_shutdown(|server| server.child.signal(signal));
    }
}

#[cfg(unix)]
#[test]
fn a_signal_has_a_client_say_goodbye() {
    let machine = Machine::new();
    let (mut server, addr) = machine.server(&[]);
    let (mut client, _) = machine.join(&addr, "Ann", &[]);
    client.child.signal(nix::sys::signal::SIGTERM);
    server.event("left", json!({ "reason": "disconnect" }));
    client.child.assert_exits_cleanly();
}

#[cfg(target_os = "linux")]
#[test]
fn a_dead_port_ends_only_its_own_connection_unless_that_is_allowed() {
    let allowed = [&SHORT_TIMEOUT[..], &["--set", "AllowPlayerPortUnreach=True"]].concat();
    for (args, reason) in [(&[][..], "unreachable"), (&allowed, "timeout")] {
        let machine = Machine::new();
        let (mut server, addr) = machine.server(args);
        let [ann, mut bob] = ["Ann", "Bob"].map(|name| machine.join(&addr, name, &[]).0);
        drop(ann);
        assert_eq!(server.event("left", json!({ "player": "Ann" }))["reason"], reason);
        let id = server.spawn("");
        bob.event("spawned", json!({ "id": id }));
        drop(server);
        bob.event("closed", json!({ "reason": "unreachable" }));
    }
}

#[test]
fn a_changed_server_key_is_refused_until_the_pin_that_it_names_is_deleted() {
    let (old_host, new_host, home) = (Machine::new(), Machine::new(), Machine::new());
    let (server, addr) = old_host.server(&[]);
    home.join(&addr, "Ann", &[]);
    drop(server);
    let mut server =
        Process::start(&mut new_host.command(&["server", "--json", "--listen", &addr]));
    let key = server.event("listening", json!({}))["key"].take();

    let mut given = home.client(&addr, &format!("Ann?ServerKey={}", key.as_str().unwrap()), &[]);
    given.event("joined", json!({}));
    let mut pinned = home.client(&addr, "Ann", &[]);
    let refusal = pinned.event("closed", json!({ "reason": "refused" }));
    let pin =
        fs::read_dir(home.dir().join("known-servers")).unwrap().next().unwrap().unwrap().path();
    assert!(refusal["detail"].as_str().unwrap().contains(pin.to_str().unwrap()), "{refusal}");
    fs::remove_file(&pin).unwrap();
    pinned.ok("reconnect");
    pinned.event("joined", json!({}));
    assert!(fs::read_to_string(pin).unwrap().contains(key.as_str().unwrap()));
}

#[test]
fn plain_ends_touch_no_keys_and_never_resume() {
    let machine = Machine::new();
    let (mut server, addr) = machine.server(&["--plain"]);
    let (mut client, _) = machine.join(&addr, "Ann", &["--plain"]);
    client.ok("reconnect");
    server.event("left", json!({ "kept": false }));
    client.event("joined", json!({ "resumed": false }));
    assert_eq!(fs::read_dir(machine.dir()).unwrap().count(), 0);
}

#[test]
fn a_client_travels_from_ipv4_to_ipv6_and_says_goodbye_on_the_way() {
    if std::net::UdpSocket::bind("[::1]:0").is_err() {
        return eprintln!("skipped: this machine has no IPv6 loopback");
    }
    let machine = Machine::new();
    let ((mut first, ipv4), (mut second, ipv6)) =
        (machine.server(&[]), machine.server_at("[::1]:0", &[]));
    let (mut client, _) = machine.join(&ipv4, "Ann", &[]);
    client.ok(&format!("open {ipv6}?PlayerName=Ann Lee"));
    first.event("left", json!({ "player": "Ann", "reason": "disconnect" }));
    second.event("joined", json!({ "player": "Ann Lee" }));
}

/// The system's resolver reads `127.1` as the loopback address, and asks no name server.
#[cfg(unix)]
#[test]
fn a_host_that_is_not_an_address_goes_to_the_resolver() {
    let machine = Machine::new();
    let (_server, addr) = machine.server(&[]);
    let short = addr.replace("127.0.0.1", "127.1");
    assert!(short.parse::<bunchwire::Url>().unwrap().socket_addr(1).is_none());
    machine.join(&short, "Ann", &[]);
}

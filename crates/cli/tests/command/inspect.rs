//! `--capture`, `inspect` and `probe`.

use std::net::UdpSocket;
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use bunchwire::config::WireLayout;
use bunchwire::internals::wire::{Datagram, Packet};
use bunchwire::{Envelope, Schema, SecretKey, Server, Setup};
use serde_json::{Value, json};

use crate::process::{Machine, bunchwire, closed_pipe, complaint, has};

fn stdout_of(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

/// The events, and then the report.
fn inspect(file: &str, args: &[&str]) -> (Vec<Value>, Value) {
    let text = stdout_of(bunchwire(&["inspect", file, "--json", "--events"]).args(args));
    let mut lines = Vec::from_iter(text.lines().map(|line| serde_json::from_str(line).unwrap()));
    let report = lines.pop().unwrap();
    (lines, report)
}

fn path_in(machine: &Machine, name: &str) -> String {
    machine.dir().join(name).to_str().unwrap().into()
}

#[test]
fn a_capture_of_the_demo_shows_the_characters_whole_life_and_adds_up() {
    let machine = Machine::new();
    let file = path_in(&machine, "demo.pcapng");
    stdout_of(&mut bunchwire(&["demo", "--capture", &file]));
    let (_, report) = inspect(&file, &[]);
    let bits = report["bits"].as_object().unwrap().values().filter_map(Value::as_u64);
    assert_eq!(json!([bits.sum::<u64>() / 8, 0]), json!([report["bytes"], report["undecoded"]]));

    let (_, report) = inspect(&file, &["--player", "Ann", "--class", "Character"]);
    let is_ended = |life: &&Value| life["close_reason"] == "destroyed";
    let life = report["channels"].as_array().unwrap().iter().find(is_ended).unwrap();
    let seconds = life["closed"].as_f64().unwrap() - life["opened"].as_f64().unwrap();
    assert_eq!((seconds * 60.0).round(), 50.0);
    let (events, _) = inspect(&file, &["--player", "Ann", "--actor", &life["actor"].to_string()]);
    let steps = ["spawn", "acknowledged", "close", "pooled"];
    let told = events.iter().filter_map(|it| it["event"].as_str()).filter(|it| steps.contains(it));
    assert_eq!(Vec::from_iter(told), steps);

    let text = stdout_of(&mut bunchwire(&["inspect", &file]));
    assert!(
        text.lines().any(|line| line.contains("Character") && line.contains("destroyed")),
        "{text}"
    );
}

#[test]
fn killed_processes_leave_captures_with_values_and_calls_by_name() {
    let machine = Machine::new();
    let files = ["server", "client"].map(|end| path_in(&machine, end));
    let (mut server, addr) = machine.server(&["--capture", &files[0]]);
    let (mut client, _) = machine.join(&addr, "Ann", &["--capture", &files[1]]);
    let id = server.spawn(r#"owner=Ann label="a\u001b[2Jb""#);
    client.event("spawned", json!({ "id": id }));
    client.ok(&format!("rpc {id} Poke 41"));
    server.event("rpc", json!({ "name": "Poke" }));
    server.ok(&format!("set {id} health=77"));
    client.event("changed", json!({ "props": { "health": 77 } }));
    // The frame that has read the change ends before the next command runs.
    (0..2).for_each(|_| drop(client.ok("sleep 0.05")));
    drop((server, client));

    for file in &files {
        let (events, report) = inspect(file, &[]);
        assert!(has(
            &report["connections"][0],
            &json!({ "player": "Ann", "server": addr, "sealed": true })
        ));
        for expected in [
            json!({ "event": "spawn", "actor": id, "class": "Crate", "values": { "label": "a\u{1b}[2Jb" } }),
            json!({ "event": "call", "from": "client", "name": "Poke" }),
            json!({ "event": "update", "values": { "health": 77 } }),
        ] {
            assert!(events.iter().any(|event| has(event, &expected)), "{file} lacks {expected}");
        }
        let piped = std::fs::File::open(file).unwrap();
        let mut command = bunchwire(&["inspect", "-", "--events"]);
        let text =
            stdout_of(command.env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1").stdin(piped));
        assert!(text.contains("health=77") && !text.contains("\u{1b}[2J"), "{text}");
        #[cfg(unix)]
        assert_eq!(
            std::os::unix::fs::MetadataExt::mode(&std::fs::metadata(file).unwrap()) & 0o77,
            0
        );
    }
}

#[test]
fn files_that_cannot_be_read_or_written_are_named() {
    let machine = Machine::new();
    let [nowhere, text] = ["no/such.pcapng", "notes.txt"].map(|name| path_in(&machine, name));
    std::fs::write(&text, "These are notes about a capture, and no capture.").unwrap();
    for (args, cause) in [
        (&["demo", "--capture", &nowhere][..], "cannot write the capture"),
        (&["inspect", &nowhere], "no/such.pcapng"),
        (&["inspect", &text], "no pcap or pcapng header"),
        (&["inspect", &text, "--html", &text], "overwrite"),
        (&["inspect", &text, "--html", "-"], "name a file"),
        (&["demo", "--capture", "-"], "name a file"),
        (&["inspect", &text, "--schema", &text], "notes.txt"),
    ] {
        let error = complaint(&mut bunchwire(args));
        assert!(error.contains(cause), "{error}");
    }
}

pub const STORED: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../inspect/tests/stored/v1/match.pcapng");

#[test]
fn a_port_that_no_datagram_has_gets_a_warning() {
    let Output { status, stderr, .. } =
        bunchwire(&["inspect", STORED, "--port=1"]).output().unwrap();
    assert!(status.success() && String::from_utf8(stderr).unwrap().contains("--port"));
}

#[test]
fn the_page_is_private_and_is_written_although_the_events_reader_has_left() {
    let machine = Machine::new();
    let page = path_in(&machine, "match.html");
    let mut command = bunchwire(&["inspect", STORED, "--events", "--html", &page]);
    assert!(command.stdout(closed_pipe()).status().unwrap().success());
    assert!(std::fs::read_to_string(&page).unwrap().ends_with("</html>\n"));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&std::fs::metadata(page).unwrap()) & 0o77, 0);
}

#[test]
fn the_magic_may_be_longer_than_unreals() {
    // The match has none, so skipping eight bytes spoils what follows.
    let (_, report) = inspect(STORED, &["--magic-bits", "64"]);
    assert_eq!(report["connections"][0]["magic_bits"], 64);
    assert!(report["undecoded"].as_u64() > inspect(STORED, &[]).1["undecoded"].as_u64());
}

fn probe(addr: &str, args: &[&str]) -> Value {
    let output =
        bunchwire(&["probe", addr, "--json", "--timeout", "40"]).args(args).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["ok"], output.status.success());
    assert_eq!(output.stderr.is_empty(), output.status.success());
    report
}

#[test]
fn a_probe_reaches_welcome_in_every_layout_and_no_player_joins() {
    for layout in ["5.7", "5.1", "legacy"] {
        let machine = Machine::new();
        let (mut server, addr) =
            machine.server(&["--plain", "--set", &format!("WireLayout={layout}")]);
        assert!(has(
            &probe(&addr, &["--wire-layout", layout]),
            &json!({ "ok": true, "reached": "handshake" })
        ));
        let report = probe(&addr, &["--wire-layout", layout, "--login"]);
        assert!(has(&report, &json!({ "ok": true, "reached": "welcome" })), "{report}");
        assert!(report["map"].as_str().is_some_and(|map| !map.is_empty()));
        assert_eq!(server.ok("players")["players"], json!([]));
    }
}

#[test]
fn a_probe_sends_no_timing_block_since_unreal_would_misread_it() {
    let mut setup = Setup::new(Schema::builder().build().unwrap());
    (setup.settings.envelope, setup.settings.network_version) = (Envelope::Plain, Some(7));
    let mut server = Server::new(&setup, SecretKey::from_bytes([1; 32]), [2; 32]).unwrap();
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_read_timeout(Some(Duration::from_millis(20))).unwrap();
    let (addr, start) = (socket.local_addr().unwrap().to_string(), Instant::now());
    let prober = std::thread::spawn(move || probe(&addr, &["--login", "--network-version", "7"]));
    let (mut buffer, mut timings) = ([0; 2048], Vec::new());
    while !prober.is_finished() {
        if let Ok((len, from)) = socket.recv_from(&mut buffer) {
            let datagram = Datagram::read(WireLayout::V5_7.into(), &buffer[..len]).unwrap();
            if !datagram.prefix.handshake {
                timings.push(Packet::read(datagram.body).unwrap().header.timing);
            }
            server.receive(start.elapsed(), from, &buffer[..len]);
        }
        server.dispatch(start.elapsed());
        server.flush(start.elapsed());
        server.transmits().for_each(|it| _ = socket.send_to(it.bytes, it.to));
    }
    assert_eq!(prober.join().unwrap()["reached"], "welcome");
    assert!(timings.len() >= 3 && timings.iter().all(Option::is_none), "{timings:?}");
}

#[test]
fn a_probe_reports_the_version_that_the_server_wants() {
    // The legacy handshake has no version, so there the refusal comes after Hello.
    for (layout, reached) in [("5.7", Value::Null), ("legacy", json!("handshake"))] {
        let (machine, setting) = (Machine::new(), format!("WireLayout={layout}"));
        let (_server, addr) =
            machine.server(&["--plain", "--set", "NetworkVersion=4242", "--set", &setting]);
        let report = probe(&addr, &["--login", "--wire-layout", layout]);
        assert!(
            has(&report, &json!({ "ok": false, "wanted_version": 4242, "reached": reached })),
            "{report}"
        );
        assert_eq!(
            probe(&addr, &["--login", "--wire-layout", layout, "--network-version", "0x1092"])["ok"],
            true
        );
    }
}

#[test]
fn a_sealed_server_passes_the_handshake_and_wants_a_sealed_login() {
    let machine = Machine::new();
    let (_server, addr) = machine.server(&["--set", "MaxPlayers=1"]);
    assert_eq!(probe(&addr, &[])["ok"], true);
    let advice = probe(&addr, &["--login"])["error"].to_string();
    assert!(advice.contains("--sealed") && !advice.contains("--plain"), "{advice}");
    assert_eq!(probe(&addr, &["--login", "--sealed"])["reached"], "welcome");
    let _ann = machine.join(&addr, "Ann", &[]);
    let report = probe(&addr, &["--login", "--sealed"]);
    assert!(report["refusal"].as_str().unwrap().contains("full"), "{report}");
}

#[test]
fn a_probe_sends_its_magic_and_fails_on_silence_and_on_a_closed_port() {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let addr = socket.local_addr().unwrap().to_string();
    let args = ["probe", &addr, "--magic-bits", "4", "--magic", "7", "--timeout", "1"];
    assert!(complaint(&mut bunchwire(&args)).contains("no answer"));
    let mut first = [0; 128];
    socket.set_nonblocking(true).unwrap();
    socket.recv(&mut first).unwrap();
    assert_eq!(first[0] & 0xf, 7);

    // A socket that is connected elsewhere keeps the port from other tests, and takes nothing.
    socket.connect(&addr).unwrap();
    assert!(complaint(&mut bunchwire(&args)).contains("nothing listens"));
}

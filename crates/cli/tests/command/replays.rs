//! Recording a match, and serving it.

use bunchwire::replay::Replay;
use serde_json::json;

use crate::process::{Machine, Process, complaint, eventually};

fn file_on(machine: &Machine) -> String {
    machine.dir().join("the match").to_str().unwrap().into()
}

fn replay(machine: &Machine, args: &[&str]) -> (Process, String) {
    let file = file_on(machine);
    let args = [&["replay", &file, "--json", "--listen", "127.0.0.1:0"], args].concat();
    let mut server = Process::start(&mut machine.command(&args));
    let addr = server.event("listening", json!({}))["addr"].as_str().unwrap().into();
    (server, addr)
}

fn await_marks(file: &str, count: usize) {
    eventually("it is written", || Replay::open(file).is_ok_and(|it| it.marks().len() == count));
}

#[test]
fn a_killed_servers_match_is_scrubbed_through_with_a_spectator_watching() {
    let machine = Machine::new();
    let file = file_on(&machine);
    let (mut server, _) = machine.server(&["--record", &file]);
    server.ok("sleep 0.2");
    let id = server.spawn("label=first");
    for command in [
        "demomark one",
        "sleep 0.3",
        &format!("set {id} label=second"),
        "demomark two",
        "sleep 0.3",
    ] {
        server.ok(command);
    }
    for command in [&format!("destroy {id}"), "demomark three"] {
        server.ok(command);
    }
    await_marks(&file, 3);
    drop(server);

    let (mut server, addr) = replay(&machine, &[]);
    server.ok("demopause");
    let (mut eve, joined) = machine.join(&addr, "Eve", &[]);
    assert_eq!(joined["pawn"], json!(null));
    server.event("joined", json!({ "player": "Eve", "spectator": true }));
    let marks = server.ok("demoinfo")["replay"]["marks"].clone();
    let mut scrub = |mark: usize| {
        server.ok(&format!("demoscrub {}", marks[mark]["seconds"].as_f64().unwrap() + 0.1));
        server.row("actors", json!({ "id": id })).map(|row| row["props"]["label"].clone())
    };
    assert_eq!([2, 1].map(&mut scrub), [None, Some(json!("second"))]);
    eve.event("spawned", json!({ "id": id }));
    assert_eq!(scrub(0), Some(json!("first")));

    server.refuses(&format!("set {id} label=forged"), "cannot be changed");
    server.refuses("demospeed 0", "from 0.01 to 100");
    eve.ok("demopause");
    eve.event("despawned", json!({ "id": id, "reason": "destroyed" }));
    server.ok("quit");
    server.child.assert_exits_cleanly();
}

#[test]
fn the_console_records_and_a_broadcast_follows_the_file() {
    let machine = Machine::new();
    let file = file_on(&machine);
    let (mut server, addr) = machine.server(&["--set=bAllowServerCmd=True"]);
    let (mut ann, _) = machine.join(&addr, "Ann", &[]);
    ann.ok(&format!("ServerCmd demorec {file}"));
    assert!(ann.event("warning", json!({}))["message"].as_str().unwrap().contains("own console"));
    server.refuses("demostop", "not recording");
    server.refuses("demoscrub 1", "not playing a replay");
    server.ok(&format!("demorec \"{file}\""));
    await_marks(&file, 0);

    let (_theatre, addr) = replay(&machine, &["--delay", "0.5"]);
    let (mut eve, _) = machine.join(&addr, "Eve", &[]);
    let id = server.spawn("label=late");
    eve.event("spawned", json!({ "id": id }));
    eve.refuses("demopause", "broadcast");
    server.ok("demostop");
    assert!(Replay::open(&file).unwrap().is_finished());
}

#[test]
fn a_file_that_is_no_replay_is_refused_with_the_cause() {
    let machine = Machine::new();
    let file = file_on(&machine);
    for (contents, cause) in
        [("", "empty"), ("hello", "not a replay"), ("bunchwire-replay 9\n", "version 9")]
    {
        std::fs::write(&file, contents).unwrap();
        let error = complaint(&mut machine.command(&["replay", &file]));
        assert!(error.contains(cause) && error.contains("the match"), "{error}");
    }
}

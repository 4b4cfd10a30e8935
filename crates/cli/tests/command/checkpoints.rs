//! A match that outlives its server's process.

use std::fs;

use bunchwire::Checkpoint;
use serde_json::{Value, json};

use crate::process::{Machine, Process, complaint, eventually};

const VERSION: &str = "--set=NetworkVersion=1";

struct Site {
    machine: Machine,
    file: String,
}

impl Site {
    fn new() -> Self {
        let machine = Machine::new();
        Self { file: machine.dir().join("match").to_str().unwrap().into(), machine }
    }

    fn server_at(&self, addr: &str, args: &[&str]) -> (Process, String) {
        self.machine.server_at(addr, &[&["--checkpoint", &self.file, VERSION], args].concat())
    }

    fn server(&self, args: &[&str]) -> (Process, String) {
        self.server_at("127.0.0.1:0", args)
    }

    fn await_saved(&self, text: &str) {
        let has_it = |bytes: Vec<u8>| {
            Checkpoint::from_bytes(&bytes).unwrap();
            bytes.windows(text.len()).any(|it| it == text.as_bytes())
        };
        eventually("it is saved", || fs::read(&self.file).is_ok_and(has_it));
    }
}

fn assert_resumes(client: &mut Process, first: &Value) {
    client.event(
        "joined",
        json!({ "resumed": true, "pawn": first["pawn"], "controller": first["controller"] }),
    );
}

#[test]
fn a_killed_server_comes_back_with_its_match_until_that_is_over() {
    let site = Site::new();
    let (mut server, addr) = site.server(&["--match"]);
    let id = server.spawn("label=kept");
    let (mut ann, joined) =
        site.machine.join(&addr, "Ann", &[VERSION, "--set=bAutoReconnect=True"]);
    site.await_saved("?PlayerName=Ann");
    let count = |server: &mut Process, class| {
        server.ok("actors")["actors"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["class"] == class)
            .count()
    };
    drop(server);

    let (mut server, _) = site.server_at(&addr, &["--match"]);
    server.event("restored", json!({ "handed_over": false, "players": 1 }));
    assert_resumes(&mut ann, &joined);
    assert!(server.row("actors", json!({ "id": id, "props": { "label": "kept" } })).is_some());
    assert_eq!(["GameState", "Character", "Pickup"].map(|it| count(&mut server, it)), [1, 9, 64]);
    server.ok("quit");
    server.child.assert_exits_cleanly();
    assert!(!fs::exists(&site.file).unwrap());
}

#[test]
fn a_handover_takes_clients_to_another_build_at_the_same_address() {
    let site = Site::new();
    let (mut server, addr) = site.server(&[]);
    let (mut ann, joined) = site.machine.join(&addr, "Ann", &[VERSION]);
    let id = server.spawn("owner=Ann health=3");
    ann.event("spawned", json!({ "id": id }));
    let arguments = ["server", "--json", "--listen", &addr, "--checkpoint", &site.file];
    let mut next = Process::start(site.machine.command(&arguments).args([
        VERSION,
        "--patched",
        "--take-over=60",
    ]));
    server.ok(&format!("set {id} armour=4"));
    server.ok("handover");
    server.event("handed_over", json!({}));
    server.child.assert_exits_cleanly();

    next.event("restored", json!({ "handed_over": true }));
    ann.event("closed", json!({ "reason": "handover" }));
    assert_resumes(&mut ann, &joined);
    next.ok(&format!("set {id} weight=9 health=70000"));
    let props = json!({ "id": id, "props": { "health": 65535, "armour": 4 } });
    eventually("Ann has the crate", || ann.row("actors", props.clone()).is_some());
    ann.ok(&format!("rpc {id} Poke 5"));
    next.event("rpc", json!({ "name": "Poke", "args": [5] }));
}

#[test]
fn a_handover_takes_clients_to_another_address_and_key() {
    let (site, elsewhere) = (Site::new(), Machine::new());
    let (mut server, addr) = site.server(&[]);
    let (mut ann, joined) = site.machine.join(&addr, "Ann", &[VERSION]);
    let mut scout =
        Process::start(&mut elsewhere.command(&["server", "--json", "--listen=127.0.0.1:0"]));
    let place = scout.event("listening", json!({}));
    drop(scout);

    let (next_addr, key) = (place["addr"].as_str().unwrap(), place["key"].as_str().unwrap());
    server.ok(&format!("handover {}?ServerKey={key}", next_addr.replace("127.0.0.1", "localhost")));
    server.child.assert_exits_cleanly();
    let _next = elsewhere.server_at(next_addr, &["--checkpoint", &site.file, VERSION]);
    assert_resumes(&mut ann, &joined);
}

#[test]
fn a_file_that_is_in_use_or_damaged_keeps_a_server_from_starting() {
    let site = Site::new();
    let start = || {
        complaint(&mut site.machine.command(&[
            "server",
            "--listen=127.0.0.1:0",
            "--checkpoint",
            &site.file,
        ]))
    };
    let (mut server, _) = site.server(&[]);
    assert!(start().contains("another server is using"));
    server.ok("handover");
    server.child.assert_exits_cleanly();

    let mut bytes = fs::read(&site.file).unwrap();
    bytes[25] ^= 1;
    fs::write(&site.file, &bytes).unwrap();
    assert!(start().contains("damaged at byte 23"));
    assert_eq!(fs::read(&site.file).unwrap(), bytes);
    site.machine.server(&[]).0.refuses("handover", "give it a checkpoint");
}

/// A limit on the size of files stands in for the disk's.
#[test]
#[cfg(unix)]
fn a_full_disk_raises_a_warning_and_leaves_a_file_that_can_be_restored() {
    let site = Site::new();
    let server = site.machine.command(&[
        "server",
        "--json",
        "--match",
        "--listen=127.0.0.1:0",
        "--checkpoint",
        &site.file,
    ]);
    let mut limited = std::process::Command::new("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 32; exec \"$@\"", "sh"]);
    let mut server = Process::start(limited.arg(server.get_program()).args(server.get_args()));
    let addr = server.event("listening", json!({}))["addr"].as_str().unwrap().to_owned();
    let warning = server.event("warning", json!({}));
    assert!(
        warning["message"].as_str().unwrap().starts_with("cannot write the checkpoint"),
        "{warning}"
    );
    site.machine.join(&addr, "Ann", &[]);
    drop(server);
    site.server(&[]).0.event("restored", json!({}));
}

#[test]
fn a_capture_of_a_client_of_another_build_is_read_by_the_servers_schema() {
    let site = Site::new();
    let (mut server, addr) = site.server(&["--patched"]);
    let id = server.spawn("weight=9");
    let capture = site.machine.dir().join("capture").to_str().unwrap().to_owned();
    let (mut ann, _) = site.machine.join(&addr, "Ann", &[VERSION, "--capture", &capture]);
    ann.event("spawned", json!({ "id": id }));
    ann.ok("quit");
    ann.child.assert_exits_cleanly();
    let output =
        crate::process::bunchwire(&["inspect", "--json", "--events", &capture]).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(text.contains("\"weight\":9") && text.contains("Notice schema"), "{text}");
}

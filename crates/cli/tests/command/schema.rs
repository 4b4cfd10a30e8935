//! The schema file, and the commands that it points at any game.

use std::fs;
use std::net::UdpSocket;
use std::sync::mpsc::{self, TryRecvError};
use std::thread;

use bunchwire::host::ServerHost;
use bunchwire::{Actor, Rpc, Schema, ServerEvent, Setup};
use serde_json::{Value, json};

use crate::process::{Machine, bunchwire, complaint, has};

#[derive(Actor, Default)]
#[net(rpcs(Hop))]
struct Frog {
    height: u32,
}

#[derive(Rpc)]
#[net(server, reliable)]
struct Hop(u8);

fn frogs() -> Schema {
    Schema::builder().actor::<Frog>().build().unwrap()
}

fn save(machine: &Machine, text: impl AsRef<[u8]>) -> String {
    let path = machine.dir().join("game.json");
    fs::write(&path, text).unwrap();
    path.to_str().unwrap().into()
}

/// Runs another game's server for as long as `test` takes, and returns the height of each frog.
fn with_frog_server(test: impl FnOnce(&str)) -> Vec<u32> {
    let addr = "127.0.0.1:0".parse().unwrap();
    let mut server = ServerHost::bind(&Setup::new(frogs()), addr, None).unwrap();
    let (addr, (running, is_running)) = (server.local_addr().to_string(), mpsc::channel::<()>());
    let serving = thread::spawn(move || {
        while is_running.try_recv() == Err(TryRecvError::Empty) && server.tick() {
            while let Some(event) = server.poll_event() {
                if let ServerEvent::Joined { player, .. } = event {
                    let frog = server.spawn(Frog::default()).unwrap();
                    server.possess(player, frog).unwrap();
                } else if let ServerEvent::Rpc { call, .. } = event {
                    let frog = server.handle::<Frog>(call.actor()).unwrap();
                    server[frog].height += u32::from(call.get::<Hop>().unwrap().0);
                }
            }
        }
        server.iter::<Frog>().map(|(_, frog)| frog.height).collect()
    });
    test(&addr);
    drop(running);
    serving.join().unwrap()
}

#[test]
fn the_exported_file_plays_the_sample_game() {
    let machine = Machine::new();
    let file = save(&machine, bunchwire(&["schema"]).output().unwrap().stdout);
    let hash = bunchwire(&["schema", &file, "--hash", "--json"]).output().unwrap().stdout;
    let hash: Value = serde_json::from_slice(&hash).unwrap();
    assert_eq!(hash["hash"], bunchwire_sample::setup().schema.hash());

    let (mut server, addr) = machine.server(&[]);
    let (mut ann, _) = machine.join(&addr, "Ann", &["--schema", &file]);
    server.spawn("label=hello");
    ann.event("spawned", json!({ "class": "Crate", "props": { "label": "hello" } }));
}

#[test]
fn a_client_plays_another_game_by_its_schema_file() {
    let machine = Machine::new();
    let file = save(&machine, frogs().to_json());
    with_frog_server(|addr| {
        let own_type = "NetConnectionClassName=/Script/Frogs.FrogConnection";
        let (mut ann, joined) = machine.join(addr, "Ann", &["--schema", &file, "--set", own_type]);
        ann.ok(&format!("rpc {} Hop 7", joined["pawn"]));
        ann.event("changed", json!({ "id": joined["pawn"], "props": { "height": 7 } }));
        machine.client(addr, "Bob", &[]).event("closed", json!({ "reason": "refused" }));
    });
}

#[test]
fn bots_load_another_game_with_the_calls_that_they_are_given() {
    let machine = Machine::new();
    let file = save(&machine, frogs().to_json());
    let heights = with_frog_server(|addr| {
        let mut bots = machine.command(&["bots", addr, "--count", "2", "--seconds", "5", "--json"]);
        let output = bots.args(["--schema", &file, "--call", "Hop 3"]).output().unwrap();
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert!(has(&report, &json!({ "joined": 2, "errors": [] })), "{report}");
    });
    assert!(heights.len() == 2 && heights.iter().all(|&it| it > 3 && it % 3 == 0), "{heights:?}");
}

#[test]
fn a_wrong_file_or_call_is_named_before_anything_connects() {
    let machine = Machine::new();
    let file = save(&machine, frogs().to_json());
    let silent = UdpSocket::bind("127.0.0.1:0").unwrap();
    let addr = silent.local_addr().unwrap().to_string();
    let bots = |args: &[&str]| complaint(machine.command(&["bots", &addr]).args(args));
    assert!(bots(&["--schema", &file, "--call", "Skip"]).contains("no class has a server RPC"));
    assert!(bots(&["--schema", &file, "--call", "Hop 256"]).contains("from 0 to 255"));
    assert!(bots(&["--schema", "absent.json"]).contains("cannot read absent.json"));
    save(&machine, frogs().to_json().replace("u32", "u31"));
    assert!(bots(&["--schema", &file]).contains("game.json: line 7"));
}

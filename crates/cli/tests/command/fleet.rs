//! Draining, and life under Agones, against a stand-in for its sidecar.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use bunchwire::host::ServerHost;
use bunchwire::{Schema, Setup};
use serde_json::{Value, json};

use crate::process::*;

#[derive(Default)]
struct State {
    /// Method and path, and body, of each request that was answered.
    requests: Vec<(String, Value)>,
    watchers: Vec<TcpStream>,
    /// Requests that start with this get an error.
    refused: Option<&'static str>,
    refusals: usize,
}

#[derive(Clone)]
struct Sidecar {
    port: u16,
    state: Arc<Mutex<State>>,
}

impl Sidecar {
    fn start(refused: Option<&'static str>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let state = Arc::new(Mutex::new(State { refused, ..State::default() }));
        let sidecar = Self { port: listener.local_addr().unwrap().port(), state };
        let own = sidecar.clone();
        thread::spawn(move || listener.incoming().for_each(|it| _ = own.answer(it.unwrap())));
        sidecar
    }

    fn answer(&self, mut stream: TcpStream) -> Option<()> {
        let mut reader = BufReader::new(&stream);
        let head: Vec<_> =
            reader.by_ref().lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
        let request = head.first()?.strip_suffix(" HTTP/1.1")?.to_owned();
        let length = head.iter().find_map(|it| it.strip_prefix("content-length: ")?.parse().ok());
        let mut body = vec![0; length.unwrap_or(0)];
        reader.read_exact(&mut body).ok()?;

        let mut state = self.state.lock().unwrap();
        if state.refused.is_some_and(|refused| request.starts_with(refused)) {
            state.refusals += 1;
            return write!(stream, "HTTP/1.1 503 Away\r\nconnection: close\r\n\r\n").ok();
        }
        write!(stream, "HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n").ok()?;
        if request == "GET /watch/gameserver" {
            writeln!(stream, "{}", json!({ "result": { "status": { "state": "Scheduled" } } }))
                .ok()?;
            state.watchers.push(stream);
        } else {
            write!(stream, "{{}}").ok()?;
            state.requests.push((request, serde_json::from_slice(&body).unwrap()));
        }
        Some(())
    }

    fn count(&self, request: &str) -> usize {
        self.state.lock().unwrap().requests.iter().filter(|(it, _)| it == request).count()
    }

    fn refuse(&self, refused: Option<&'static str>) {
        self.state.lock().unwrap().refused = refused;
    }

    fn wait_for_list(&self, values: Value) {
        let wanted =
            ("PATCH /v1beta1/lists/players".into(), json!({ "capacity": "16", "values": values }));
        eventually(&format!("the list is {values}"), || {
            let state = self.state.lock().unwrap();
            state.requests.iter().rfind(|(request, _)| request.starts_with("PATCH"))
                == Some(&wanted)
        });
    }

    fn take_watcher(&self) -> TcpStream {
        eventually("the server watches", || !self.state.lock().unwrap().watchers.is_empty());
        self.state.lock().unwrap().watchers.remove(0)
    }

    fn server(&self, machine: &Machine, args: &[&str]) -> (Process, String) {
        let mut command = machine.command(&["server", "--json", "--listen", "127.0.0.1:0"]);
        command.args(args).env("AGONES_SDK_HTTP_PORT", self.port.to_string());
        let mut server = Process::start(&mut command);
        let addr = server.event("listening", json!({}))["addr"].as_str().unwrap().into();
        (server, addr)
    }
}

#[cfg(unix)]
#[test]
fn a_match_goes_from_ready_through_allocation_and_a_drain_to_shutdown() {
    let (sidecar, [home, ann, namesake, bob]) =
        (Sidecar::start(None), [(); 4].map(|()| Machine::new()));
    let (mut server, addr) = sidecar.server(&home, &[]);
    eventually("it is ready", || sidecar.count("POST /ready") == 1);

    // A broken stream is opened again.
    drop(sidecar.take_watcher());
    let meta = json!({ "name": "match-7", "labels": { "mode": "duel" }, "annotations": {} });
    let allocated =
        json!({ "result": { "object_meta": meta, "status": { "state": "Allocated" } } });
    writeln!(sidecar.take_watcher(), "{allocated}").unwrap();
    server.event("allocated", meta);

    let (first, joined) = ann.join(&addr, "Ann", &[]);
    let _second = namesake.join(&addr, "Ann", &[]);
    sidecar.wait_for_list(json!(["Ann", "Ann#2"]));
    server.ok("kick #2");
    sidecar.wait_for_list(json!(["Ann"]));

    drop(first);
    server.child.signal(nix::sys::signal::Signal::SIGTERM);
    server.event("draining", json!({ "seconds": 300.0 }));
    bob.client(&addr, "Bob", &[]).event("closed", json!({ "reason": "refused" }));
    let (_back, resumed) = ann.join(&addr, "Ann", &[]);
    assert_eq!((&resumed["resumed"], &resumed["pawn"]), (&json!(true), &joined["pawn"]));
    assert_eq!(sidecar.count("POST /shutdown"), 0);

    server.ok("kick Ann");
    server.child.assert_exits_cleanly();
    assert_eq!((sidecar.count("POST /ready"), sidecar.count("POST /shutdown")), (1, 1));
}

#[test]
fn a_sidecar_that_is_late_or_away_is_retried_and_stops_no_match() {
    let (sidecar, [home, ann]) = (Sidecar::start(Some("")), [(); 2].map(|()| Machine::new()));
    let (mut server, addr) = sidecar.server(&home, &[]);
    let (mut client, _) = ann.join(&addr, "Ann", &[]);
    let warning = server.event("warning", json!({}));
    assert!(warning["message"].as_str().unwrap().contains("does not answer"), "{warning}");

    sidecar.refuse(Some("PATCH"));
    let warning = server.event("warning", json!({}));
    assert!(warning["message"].as_str().unwrap().contains("lists.players"), "{warning}");
    assert_eq!(sidecar.count("POST /ready"), 1);
    sidecar.refuse(None);
    sidecar.wait_for_list(json!(["Ann"]));

    sidecar.refuse(Some("POST /shutdown"));
    let refusals = sidecar.state.lock().unwrap().refusals;
    server.ok("drain 0");
    client.event("closed", json!({ "reason": "shutdown" }));
    eventually("it says so", || sidecar.state.lock().unwrap().refusals > refusals);
    sidecar.refuse(None);
    server.child.assert_exits_cleanly();
    assert_eq!(sidecar.count("POST /shutdown"), 1);
}

#[test]
fn health_is_reported_only_while_ticks_advance() {
    let setup = Setup::new(Schema::builder().build().unwrap());
    let [(stalled, mut stalling), (steady, mut running)] = [(); 2].map(|()| {
        let mut host = ServerHost::bind(&setup, "127.0.0.1:0".parse().unwrap(), None).unwrap();
        let sidecar = Sidecar::start(None);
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

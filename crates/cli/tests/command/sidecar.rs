//! A stand-in for Agones' sidecar, with the ways of its releases.
//!
//! Like the real one it only queues a change, and a restart loses the queue. Its clock is the
//! server's: what is queued gets stored at the next health ping.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use serde_json::{Value, json};

use crate::process::{Machine, Process, eventually};

pub const FORBIDDEN: &str = "fleets.agones.dev fleet-example is forbidden";

#[derive(Clone, Copy, PartialEq)]
pub enum Release {
    /// Up to 1.54. A write to a list that is not declared crashes it.
    From1_44,
    /// Up to 1.60 at least. It refuses every `PATCH` of a list.
    From1_55,
}

#[derive(Clone, PartialEq)]
pub struct List {
    pub capacity: usize,
    pub values: Vec<String>,
}

enum Change {
    State(&'static str),
    Capacity(usize),
    Add(String),
    Remove(String),
}

/// What the cluster has stored.
#[derive(Clone, PartialEq)]
pub struct GameServer {
    pub state: &'static str,
    pub meta: Value,
    pub list: Option<List>,
}

impl GameServer {
    fn with(mut self, changes: &[Change]) -> Self {
        for change in changes {
            match (change, &mut self.list) {
                (Change::State(state), _) => self.state = state,
                (Change::Capacity(capacity), Some(list)) => list.capacity = *capacity,
                (Change::Add(value), Some(list)) => list.values.push(value.clone()),
                (Change::Remove(value), Some(list)) => list.values.retain(|it| it != value),
                (_, None) => unreachable!("a write to no list is not queued"),
            }
        }
        self
    }

    fn line(&self) -> Value {
        let lists = self.list.as_ref().map_or(json!({}), |list| json!({ "players": list.json() }));
        let status = json!({ "state": self.state, "address": "node.example", "lists": lists });
        json!({ "result": { "object_meta": self.meta, "status": status } })
    }
}

impl List {
    fn json(&self) -> Value {
        json!({ "capacity": self.capacity.to_string(), "values": self.values })
    }
}

pub struct State {
    release: Release,
    pub stored: GameServer,
    queue: Vec<Change>,
    watchers: Vec<TcpStream>,
    /// Method and path of each request that it took up.
    requests: Vec<String>,
    /// Requests that start with this get an error.
    pub refused: Option<&'static str>,
    pub refusals: usize,
    /// The cluster is slow, so the queue waits.
    pub is_stalled: bool,
    pub restarts: usize,
}

impl State {
    pub fn restart(&mut self) {
        self.queue.clear();
        self.watchers.clear();
        (self.is_stalled, self.restarts) = (false, self.restarts + 1);
    }

    pub fn store(&mut self, change: impl FnOnce(&mut GameServer)) {
        let before = self.stored.clone();
        change(&mut self.stored);
        if self.stored != before {
            let line = self.stored.line();
            self.watchers.retain_mut(|watcher| writeln!(watcher, "{line}").is_ok());
        }
    }

    /// The reply, or the text of an error. A crash gives neither.
    fn serve(&mut self, request: &str, body: &Value) -> Option<Result<Value, &'static str>> {
        match request {
            "POST /health" if self.is_stalled => {}
            "POST /health" => {
                let queue = std::mem::take(&mut self.queue);
                self.store(|stored| *stored = stored.clone().with(&queue));
            }
            // It does so from any state, `Allocated` too.
            "POST /ready" => self.queue.push(Change::State("Ready")),
            "POST /shutdown" => self.queue.push(Change::State("Shutdown")),
            _ => return self.serve_list(&request.replace(" /v1beta1/lists/players", ""), body),
        }
        Some(Ok(json!({})))
    }

    fn serve_list(&mut self, verb: &str, body: &Value) -> Option<Result<Value, &'static str>> {
        let list = self.stored.clone().with(&self.queue).list;
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let list = match (verb, self.release, list) {
            ("PATCH", Release::From1_55, _) => return Some(Err(FORBIDDEN)),
            (_, _, Some(list)) => list,
            ("GET", _, None) | (_, Release::From1_55, None) => {
                return Some(Err("list not found: players"));
            }
            (_, Release::From1_44, None) => {
                self.restart();
                return None;
            }
        };
        let is_listed = || list.values.contains(&text(&body["value"]));
        match verb {
            "GET" => return Some(Ok(list.json())),
            "PATCH" => {
                let capacity = text(&body["capacity"]).parse().unwrap();
                if capacity > 1000 {
                    return Some(Err("out of range"));
                }
                self.queue.push(Change::Capacity(capacity));
                if let Some(values) = body["values"].as_array() {
                    self.queue.extend(list.values.into_iter().map(Change::Remove));
                    self.queue.extend(values.iter().map(text).map(Change::Add));
                }
            }
            "POST:addValue" if list.values.len() >= list.capacity => {
                return Some(Err("out of range"));
            }
            "POST:addValue" if is_listed() => return Some(Err("already exists")),
            "POST:addValue" => self.queue.push(Change::Add(text(&body["value"]))),
            "POST:removeValue" if !is_listed() => return Some(Err("not found")),
            "POST:removeValue" => self.queue.push(Change::Remove(text(&body["value"]))),
            _ => return Some(Err("no such method")),
        }
        Some(Ok(json!({})))
    }
}

#[derive(Clone)]
pub struct Sidecar {
    pub port: u16,
    state: Arc<Mutex<State>>,
}

impl Sidecar {
    /// Its fleet declares the list `players` if there is a `capacity`.
    pub fn start(release: Release, capacity: Option<usize>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let list = capacity.map(|capacity| List { capacity, values: Vec::new() });
        let meta = json!({ "name": "match-7", "labels": {}, "annotations": {} });
        let state = Arc::new(Mutex::new(State {
            release,
            stored: GameServer { state: "Scheduled", meta, list },
            queue: Vec::new(),
            watchers: Vec::new(),
            requests: Vec::new(),
            refused: None,
            refusals: 0,
            is_stalled: false,
            restarts: 0,
        }));
        let sidecar = Self { port: listener.local_addr().unwrap().port(), state };
        let own = sidecar.clone();
        thread::spawn(move || listener.incoming().for_each(|it| _ = own.answer(it.unwrap())));
        sidecar
    }

    fn answer(&self, mut stream: TcpStream) -> Option<()> {
        let mut reader = BufReader::new(&stream);
        let head: Vec<_> =
            reader.by_ref().lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
        let request = head.first()?.strip_suffix(" HTTP/1.1")?;
        let length = head.iter().find_map(|it| it.strip_prefix("content-length: ")?.parse().ok());
        let mut body = vec![0; length.unwrap_or(0)];
        reader.read_exact(&mut body).ok()?;

        let mut state = self.state();
        let mut reply = |status, body: Value| {
            writeln!(stream, "HTTP/1.1 {status}\r\nconnection: close\r\n\r\n{body}").ok()
        };
        if state.refused.is_some_and(|refused| request.starts_with(refused)) {
            state.refusals += 1;
            return reply("503 Away", json!({ "code": 14, "message": "come back later" }));
        }
        state.requests.push(request.into());
        if request == "GET /watch/gameserver" {
            reply("200 OK", state.stored.line())?;
            state.watchers.push(stream);
            return Some(());
        }
        match state.serve(request, &serde_json::from_slice(&body).unwrap_or_default())? {
            Ok(body) => reply("200 OK", body),
            Err(message) => reply("500 Error", json!({ "code": 2, "message": message })),
        }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// How many requests it has taken up that contain this.
    pub fn count(&self, request: &str) -> usize {
        self.state().requests.iter().filter(|it| it.contains(request)).count()
    }

    pub fn wait_for_rounds(&self, rounds: usize) {
        let wanted = self.count("POST /health") + rounds;
        eventually("rounds pass", || self.count("POST /health") >= wanted);
    }

    pub fn wait_until_ready(&self) {
        eventually("it is Ready", || self.state().stored.state == "Ready");
    }

    pub fn wait_for_list(&self, capacity: usize, values: &[&str]) {
        eventually(&format!("the list is {values:?} of {capacity}"), || {
            let mut list = self.state().stored.list.clone().unwrap();
            list.values.sort();
            list.capacity == capacity && list.values == values
        });
    }

    /// Allocates it as a matchmaker would, and returns its metadata.
    pub fn allocate(&self, time: &str, mode: &str, reserved: &[&str]) -> Value {
        let mut state = self.state();
        state.store(|stored| {
            stored.state = "Allocated";
            stored.meta["labels"]["mode"] = mode.into();
            stored.meta["annotations"]["agones.dev/last-allocated"] = time.into();
            let reserved = reserved.iter().map(|&it| Change::Add(it.into()));
            *stored = stored.clone().with(&Vec::from_iter(reserved));
        });
        state.stored.meta.clone()
    }

    pub fn server(&self, machine: &Machine, args: &[&str]) -> (Process, String) {
        let mut command = machine.command(&["server", "--json", "--listen", "127.0.0.1:0"]);
        command.args(args).env("AGONES_SDK_HTTP_PORT", self.port.to_string());
        let mut server = Process::start(&mut command);
        let addr = server.event("listening", json!({}))["addr"].as_str().unwrap().into();
        (server, addr)
    }
}

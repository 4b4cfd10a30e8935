//! Starting the command, and talking to its console.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

/// Long enough for a loaded machine. Only a failing test waits this long.
const DEADLINE: Duration = Duration::from_secs(45);

pub fn bunchwire(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_bunchwire"));
    command.args(args).env("NO_COLOR", "1").env_remove("RUST_LOG");
    command
}

/// Standard error of a run that must fail, without a panic and with nothing on standard output.
pub fn complaint(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let stderr = String::from_utf8(stderr).unwrap();
    assert!(matches!(status.code(), Some(1 | 2)) && stdout.is_empty(), "{status}: {stderr}");
    stderr
}

/// An output whose reader has left, as `head` does.
pub fn closed_pipe() -> Stdio {
    std::io::pipe().unwrap().1.into()
}

pub fn eventually(what: &str, mut is_so: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < DEADLINE, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// Whether `value` has all these fields with these values.
pub fn has(value: &Value, fields: &Value) -> bool {
    match fields.as_object() {
        Some(fields) => fields.iter().all(|(key, it)| value.get(key).is_some_and(|v| has(v, it))),
        None => value == fields,
    }
}

/// One user's computer, with its own keys.
pub struct Machine(TempDir);

impl Machine {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn dir(&self) -> &Path {
        self.0.path()
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = bunchwire(args);
        command.arg("--state-dir").arg(self.dir());
        command
    }

    /// A server on a free port, and its address.
    pub fn server(&self, args: &[&str]) -> (Process, String) {
        self.server_at("127.0.0.1:0", args)
    }

    pub fn server_at(&self, addr: &str, args: &[&str]) -> (Process, String) {
        let mut server =
            Process::start(self.command(&["server", "--json", "--listen", addr]).args(args));
        let addr = server.event("listening", json!({}))["addr"].as_str().unwrap().into();
        (server, addr)
    }

    pub fn client(&self, addr: &str, name: &str, args: &[&str]) -> Process {
        let url = format!("{addr}?PlayerName={name}");
        Process::start(self.command(&["client", "--json", &url]).args(args))
    }

    /// A client that has joined, and its `joined` event.
    pub fn join(&self, addr: &str, name: &str, args: &[&str]) -> (Process, Value) {
        let mut client = self.client(addr, name, args);
        let joined = client.event("joined", json!({ "player": name }));
        (client, joined)
    }
}

/// A child that is killed when the test ends, however it ends.
pub struct Running(pub Child);

impl Running {
    pub fn start(command: &mut Command) -> Self {
        Self(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap())
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.stdin.as_mut().unwrap().write_all(bytes.as_ref()).unwrap();
    }

    pub fn end_input(&mut self) {
        self.0.stdin = None;
    }

    #[cfg(unix)]
    pub fn signal(&self, signal: nix::sys::signal::Signal) {
        nix::sys::signal::kill(nix::unistd::Pid::from_raw(self.0.id() as i32), signal).unwrap();
    }

    pub fn assert_exits_cleanly(&mut self) {
        eventually("the process exits", || self.0.try_wait().unwrap().is_some());
        assert_eq!(self.0.wait().unwrap().code(), Some(0));
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// A server or client with `--json`.
pub struct Process {
    pub child: Running,
    lines: Receiver<String>,
    /// What it has printed and the test has not taken.
    pub unread: VecDeque<Value>,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let (mut child, (sender, lines)) = (Running::start(command), mpsc::channel());
        let stdout = BufReader::new(child.0.stdout.take().unwrap());
        thread::spawn(move || {
            stdout.lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
        });
        Self { child, lines, unread: VecDeque::new() }
    }

    /// Takes the first line that `is_wanted`, waiting for it if need be.
    #[track_caller]
    fn take(&mut self, what: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        if let Some(at) = self.unread.iter().position(&is_wanted) {
            return self.unread.remove(at).unwrap();
        }
        let started = Instant::now();
        while let Ok(line) = self.lines.recv_timeout(DEADLINE.saturating_sub(started.elapsed())) {
            let value = serde_json::from_str(&line).unwrap_or_else(|_| panic!("not JSON: {line}"));
            if is_wanted(&value) {
                return value;
            }
            self.unread.push_back(value);
        }
        let last: Vec<_> = self.unread.iter().rev().take(20).map(Value::to_string).collect();
        panic!("no {what}; the latest lines first:\n{}", last.join("\n"));
    }

    #[track_caller]
    pub fn event(&mut self, name: &str, fields: Value) -> Value {
        self.take(&format!("{name} with {fields}"), |it| it["event"] == name && has(it, &fields))
    }

    #[track_caller]
    pub fn reply(&mut self) -> Value {
        self.take("reply", |value| value.get("ok").is_some())
    }

    /// The reply to a command that must work.
    #[track_caller]
    pub fn ok(&mut self, command: &str) -> Value {
        self.child.write(format!("{command}\n"));
        let reply = self.reply();
        assert_eq!(reply["ok"], true, "{command}: {reply}");
        reply
    }

    /// Checks that a command fails, with `cause` in its error.
    #[track_caller]
    pub fn refuses(&mut self, command: &str, cause: &str) {
        self.child.write(format!("{command}\n"));
        let reply = self.reply();
        let is_explained = reply["error"].as_str().is_some_and(|error| error.contains(cause));
        assert!(reply["ok"] == false && is_explained, "{command}: {reply}");
    }

    /// The first row of `actors`, `channels` or `players` with these fields.
    pub fn row(&mut self, list: &str, fields: Value) -> Option<Value> {
        self.ok(list)[list].as_array().unwrap().iter().find(|row| has(row, &fields)).cloned()
    }

    /// Spawns a crate, and returns its id.
    #[track_caller]
    pub fn spawn(&mut self, arguments: &str) -> u64 {
        self.ok(&format!("spawn Crate {arguments}"))["id"].as_u64().unwrap()
    }
}

//! `RUST_LOG`.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::json;

use crate::process::{Machine, Process, bunchwire};

#[test]
fn the_log_goes_to_standard_error_and_has_no_secret_at_any_level() {
    let (machine, token) = (Machine::new(), "a.plain.dashboard.token");
    let (log, checkpoint) = (machine.dir().join("log"), machine.dir().join("match"));
    let mut command = machine.command(&["server", "--json", "--listen", "127.0.0.1:0"]);
    command.args(["--http", "0", "--http-token", token, "--checkpoint"]).arg(checkpoint);
    let mut server =
        Process::start(command.env("RUST_LOG", "trace").stderr(File::create(&log).unwrap()));
    let listening = server.event("listening", json!({}));
    let [addr, http, key] = ["addr", "http", "key"].map(|it| listening[it].as_str().unwrap());

    let mut ann = machine.client(addr, &format!("Ann?Password=hunter2?ServerKey={key}"), &[]);
    ann.event("joined", json!({}));
    for (query, status) in [(format!("{token}x"), "401"), (token.into(), "200")] {
        let (mut stream, mut response) = (TcpStream::connect(http).unwrap(), String::new());
        let head = format!("POST /dashboard/console?token={query} HTTP/1.0\r\nContent-Length: 7");
        stream.write_all(format!("{head}\r\n\r\nplayers").as_bytes()).unwrap();
        stream.read_to_string(&mut response).unwrap();
        assert_eq!(&response[9..12], status);
    }
    server.refuses(token, "unknown command");
    server.ok("handover");
    server.child.assert_exits_cleanly();

    let log = fs::read_to_string(log).unwrap();
    let stored = fs::read_to_string(machine.dir().join("server.key")).unwrap();
    for secret in [token, key, "hunter2", stored.lines().last().unwrap(), "\x1b"] {
        assert!(!log.contains(secret), "{secret} is in:\n{log}");
    }
    for told in [
        "keeping a checkpoint",
        r#"joined player=1 name="Ann""#,
        "status=401",
        r#"command name="players" from=Dashboard"#,
        "handed over",
    ] {
        assert!(log.contains(told), "no {told} in:\n{log}");
    }
}

#[test]
fn a_filter_that_cannot_be_read_is_named_and_stops_nothing() {
    let output = bunchwire(&["config"]).env("RUST_LOG", "bunchwire=loud").output().unwrap();
    assert!(
        output.status.success() && output.stderr.starts_with(b"warning: RUST_LOG"),
        "{output:?}"
    );
}

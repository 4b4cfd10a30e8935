//! Output that cannot be written.
#![cfg(target_os = "linux")]

use std::fs::{self, File};
use std::io::Read;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::process::*;

const SERVER: [&str; 3] = ["server", "--listen", "127.0.0.1:0"];

fn full_disk() -> File {
    File::options().write(true).open("/dev/full").unwrap()
}

/// Starts it with an input that stays open.
fn start(command: &mut Command, stdout: impl Into<Stdio>) -> Running {
    Running(command.stdin(Stdio::piped()).stdout(stdout).stderr(Stdio::piped()).spawn().unwrap())
}

#[track_caller]
fn assert_fails(Running(child): &mut Running, cause: &str) {
    eventually("the process exits", || child.try_wait().unwrap().is_some());
    let mut error = String::new();
    child.stderr.take().unwrap().read_to_string(&mut error).unwrap();
    assert!(child.wait().unwrap().code() == Some(1) && error.contains(cause), "{error}");
}

/// The command, on a disk that is full once a file has 32 kB.
fn on_a_small_disk(command: &Command) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"trap '' XFSZ; ulimit -f 64; exec "$@""#, "sh"]);
    shell.arg(command.get_program()).args(command.get_args());
    shell
}

#[test]
fn a_console_on_a_full_disk_fails_with_the_cause() {
    let machine = Machine::new();
    assert_fails(&mut start(&mut machine.command(&SERVER), full_disk()), "No space left");

    let (mut server, addr) = machine.server(&[]);
    let mut client = start(&mut machine.command(&["client", &addr]), full_disk());
    assert_fails(&mut client, "No space left");
    server.event("left", json!({ "reason": "disconnect" }));
}

#[test]
fn help_and_every_report_on_a_full_disk_fail_with_the_cause() {
    let machine = Machine::new();
    let (_server, addr) = machine.server(&[]);
    for mut command in [
        bunchwire(&["--help"]),
        bunchwire(&["--version"]),
        bunchwire(&["completions", "bash"]),
        bunchwire(&["demo"]),
        bunchwire(&["probe", &addr]),
        machine.command(&["bots", &addr, "--count=1", "--seconds=0.1"]),
    ] {
        assert_fails(&mut start(&mut command, full_disk()), "No space left");
    }
}

#[test]
fn a_server_whose_log_fills_the_disk_lets_its_match_finish() {
    let machine = Machine::new();
    let [log, errors] = ["log", "errors"].map(|name| machine.dir().join(name));
    let mut command = on_a_small_disk(machine.command(&SERVER).arg("--json"));
    command.stdout(File::create(&log).unwrap()).stderr(File::create(&errors).unwrap());
    let mut server = Running(command.stdin(Stdio::piped()).spawn().unwrap());
    let listening = || fs::read_to_string(&log).unwrap().parse::<Value>();
    eventually("it listens", || listening().is_ok());
    let (mut ann, _) = machine.join(listening().unwrap()["addr"].as_str().unwrap(), "Ann", &[]);

    server.write("help\n".repeat(100));
    eventually("it warns", || fs::read_to_string(&errors).unwrap().contains("standard output"));
    server.write("sleep 0.3\nspawn Crate\n");
    ann.event("spawned", json!({ "class": "Crate" }));
    server.write("kick Ann\n");
    eventually("it exits", || server.0.try_wait().unwrap().is_some());
    assert_eq!(server.0.wait().unwrap().code(), Some(1));
}

#[test]
fn a_server_outlives_the_reader_of_its_output() {
    let machine = Machine::new();
    let mut server = start(&mut machine.command(&SERVER), closed_pipe());
    server.write("help\nsleep 0.2\nquit\n");
    server.assert_exits_cleanly();
}

#[test]
fn a_capture_on_a_full_disk_is_blamed_on_the_disk() {
    let error = complaint(Machine::new().command(&SERVER).args(["--capture", "/dev/full"]));
    assert!(error.contains("free some space") && !error.contains("may write"), "{error}");
}

#[test]
fn a_capture_that_is_cut_short_is_a_failure() {
    let machine = Machine::new();
    let capture = |mut command: Command| {
        on_a_small_disk(command.arg("--capture").arg(machine.dir().join("capture")))
    };
    assert_fails(&mut start(&mut capture(bunchwire(&["demo"])), Stdio::null()), "incomplete");

    let wait_for_the_end = |mut process: Process| {
        let warning = process.event("warning", json!({}));
        assert!(warning["message"].as_str().unwrap().contains("capture"), "{warning}");
        process.ok("quit");
        assert_fails(&mut process.child, "incomplete");
    };
    let mut command = capture(machine.command(&SERVER));
    let mut server = Process::start(command.args(["--json", "--match"]).stderr(Stdio::piped()));
    let addr = server.event("listening", json!({}))["addr"].as_str().unwrap().to_owned();
    let _ann = machine.join(&addr, "Ann", &[]);
    wait_for_the_end(server);

    let (_server, addr) = machine.server(&["--match"]);
    let mut command = capture(machine.command(&["client", "--json", &addr]));
    wait_for_the_end(Process::start(command.stderr(Stdio::piped())));
}

//! The console on a terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::sync::mpsc;
use std::thread;

use nix::pty::{OpenptyResult, openpty};
use nix::sys::termios::tcgetattr;

use crate::process::{Machine, Running, eventually};

#[test]
fn tab_completes_a_games_command_and_ctrl_c_leaves_the_terminal_as_it_was() {
    let (machine, OpenptyResult { master, slave }) = (Machine::new(), openpty(None, None).unwrap());
    let (mode, end) = (tcgetattr(&slave).unwrap(), || slave.try_clone().unwrap());
    let mut command = machine.command(&["server", "--listen", "127.0.0.1:0"]);
    let mut server =
        Running(command.env("TERM", "xterm").stdin(end()).stdout(end()).spawn().unwrap());

    let (mut keyboard, (shown, screen)) = (File::from(master), mpsc::channel());
    let display = std::io::BufReader::new(keyboard.try_clone().unwrap());
    thread::spawn(move || display.bytes().map_while(Result::ok).try_for_each(|it| shown.send(it)));
    let mut text = String::new();
    let mut wait_for = |wanted: &str| {
        eventually(wanted, || {
            text.extend(screen.try_iter().map(char::from));
            text.contains(wanted)
        });
    };
    wait_for("server> ");
    keyboard.write_all(b"bo\t99\r").unwrap();
    wait_for("at most 64 bots");
    eventually("the editor reads again", || tcgetattr(&slave).unwrap() != mode);
    keyboard.write_all(b"\x03").unwrap();
    server.assert_exits_cleanly();
    assert_eq!(tcgetattr(&slave).unwrap(), mode);
}

//! The tutorial's program, run as its reader runs it.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

struct Process {
    child: Child,
    lines: Receiver<String>,
}

impl Process {
    fn start(dir: &Path, args: [&str; 2]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_coins"));
        command.args(args).current_dir(dir).stdin(Stdio::piped()).stdout(Stdio::piped());
        let (mut child, (sender, lines)) = (command.spawn().unwrap(), mpsc::channel());
        let output = BufReader::new(child.stdout.take().unwrap());
        std::thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
        });
        Self { child, lines }
    }

    #[track_caller]
    fn line_with(&self, text: &str) -> String {
        let deadline = Instant::now() + Duration::from_secs(60);
        loop {
            match self.lines.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(line) if line.contains(text) => return line,
                Ok(_) => {}
                Err(error) => panic!("no line has {text:?}: {error}"),
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

#[test]
fn a_player_collects_coins_in_sight_of_another_and_keeps_them_whichever_end_is_killed() {
    let dir = tempfile::tempdir().unwrap();
    let server = Process::start(dir.path(), ["serve", "127.0.0.1:0"]);
    let addr = server.line_with("Listening on ").replace("Listening on ", "");
    let play = |name| Process::start(dir.path(), ["play", &format!("{addr}?PlayerName={name}")]);

    let (mut ann, bob) = (play("Ann"), play("Bob"));
    ann.line_with("Hello, Ann");
    writeln!(ann.child.stdin.as_mut().unwrap(), "d").unwrap();
    ann.line_with("@| coins: 2");
    bob.line_with("o|");
    drop(ann);

    let ann = play("Ann?Again");
    ann.line_with("Welcome back, Ann");
    assert!(ann.line_with("@|").ends_with("coins: 2"));

    // Her return is saved with her new connection's URL, and so after her coins.
    let is_saved = |bytes: Vec<u8>| bytes.windows(5).any(|it| it == b"Again");
    for _ in (0..6000)
        .take_while(|_| !std::fs::read(dir.path().join("coins.checkpoint")).is_ok_and(is_saved))
    {
        std::thread::sleep(Duration::from_millis(10));
    }
    drop(server);
    let _server = Process::start(dir.path(), ["serve", &addr]);
    ann.line_with("Welcome back, Ann");
    assert!(ann.line_with("@|").ends_with("$                                   @| coins: 2"));
}

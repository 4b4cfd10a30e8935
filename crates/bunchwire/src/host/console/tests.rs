use std::sync::mpsc;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::command::{Owner, PlayerRef};
use super::parse::parse;
use super::text::Table;
use super::*;
use crate::host::ClientHost;
use crate::limits::{CONSOLE_BACKLOG_BYTES, CONSOLE_LINE_BYTES};
use crate::testkit::Testbed;
use crate::{Level, Schema, Setup};

fn command(line: &str) -> Command {
    parse(line).unwrap().unwrap()
}

fn named(name: &str) -> PlayerRef {
    PlayerRef::Named(name.into())
}

#[test]
fn values_are_json_with_blanks_or_else_text() {
    let line =
        r#"SPAWN Crate a=[1, 2, 3] b="x  y=\"z\"" c=bare d='it "is"' e=007 f=null g={"k": 1}"#;
    let Command::Spawn { properties, .. } = command(line) else { panic!() };
    let expected = json!({
        "a": [1, 2, 3], "b": "x  y=\"z\"", "c": "bare", "d": "it \"is\"", "e": "007", "f": null,
        "g": {"k": 1},
    });
    assert_eq!(Value::from(properties), expected);
}

#[test]
fn a_players_name_is_always_text() {
    for (typed, player) in [
        ("001", named("001")),
        ("1e3", named("1e3")),
        ("[TAG]Ann", named("[TAG]Ann")),
        ("\"Ann Lee\"", named("Ann Lee")),
        ("\"all\"", named("all")),
        ("'#2'", named("#2")),
        ("#2", PlayerRef::Numbered(2)),
    ] {
        let kick = Command::Kick { player: Some(player.clone()), text: String::new() };
        assert_eq!(command(&format!("kick {typed}")), kick);
        let Command::Spawn { owner, .. } = command(&format!("spawn A owner={typed}")) else {
            panic!()
        };
        assert_eq!(owner, Owner::Player(player));
    }
}

#[test]
fn a_kicks_text_is_kept_as_typed() {
    let text = r#"don't  say "x=[1" again"#;
    assert_eq!(
        command(&format!("kick ALL {text}\r\n")),
        Command::Kick { player: None, text: text.into() }
    );
}

#[test]
fn a_server_command_may_be_quoted_in_any_way() {
    let inner = r#"set 2 label="a b""#;
    for typed in
        [inner.into(), json!(inner).to_string(), format!("\"{inner}\""), format!("'{inner}'")]
    {
        assert_eq!(command(&format!("servercmd {typed}")), Command::ServerCmd(inner.into()));
    }
}

#[test]
fn marks_line_endings_and_blank_lines_mean_nothing() {
    assert_eq!(command("\u{feff} \tActors \r\n"), Command::Actors);
    assert_eq!(parse("\u{feff}\r\n"), Ok(None));
}

#[test]
fn a_mistake_is_named_with_its_fix() {
    for (line, expected) in [
        ("spwan Crate", "did you mean spawn?"),
        ("xyzzy", "help lists"),
        ("set 2", "what to set is missing; usage: set ID"),
        ("set two a=1", "\"two\" is not an id"),
        ("set 2 a = 1", "\"a\" is not name=value"),
        ("set 2 a=[1, 2", "not closed"),
        ("set 2 a=\"x\"y", "a blank is missing before \"y\""),
        ("sleep -1", "not a number of seconds"),
        ("sleep nan", "not a number of seconds"),
        ("players now", "unexpected \"now\""),
        ("open 127.0.0.1:port", "not a port"),
    ] {
        let error = parse(line).unwrap_err().to_string();
        assert!(error.contains(expected), "{line}: {error}");
    }
}

#[test]
fn a_line_that_is_too_long_or_not_text_spoils_only_itself() {
    let long = format!("set 2 a={}\n", "x".repeat(2 * CONSOLE_LINE_BYTES));
    let input = [long.as_bytes(), b"set 2 a=\xff\nactors"].concat();
    let lines: Vec<_> = read_lines(io::Cursor::new(input)).iter().map(parse).collect();
    let [Err(long), Err(binary), Ok(Some(Command::Actors))] = &lines[..] else {
        panic!("{lines:?}")
    };
    assert!(long.to_string().contains("too long") && binary.to_string().contains("UTF-8"));
}

#[test]
fn a_table_aligns_wide_characters_and_escapes_controls() {
    let mut table = Table::new(["NAME", "HP"]);
    table.row([&"连接超", &5]);
    table.row([&"a\n", &100]);
    assert_eq!(table.to_string(), "NAME     HP\n连接超    5\na\\n     100");
}

/// An output that takes each write only when the test does.
struct Handover(mpsc::SyncSender<Vec<u8>>);

impl Write for Handover {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.send(bytes.into()).map(|()| bytes.len()).map_err(io::Error::other)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn unread_output_costs_events_and_never_a_reply() {
    let ((keyboard, input), (output, screen)) = (mpsc::channel(), mpsc::sync_channel(0));
    let mut console = Console::new(input, Handover(output), Format::Text);
    console.warn("x".repeat(CONSOLE_BACKLOG_BYTES));
    console.warn("lost");
    keyboard.send(b"help".into()).unwrap();
    console.take_turn(|_, _| panic!("a command ran while the output was behind"));

    screen.recv().unwrap();
    while !console.is_written() {
        std::thread::yield_now();
    }
    let mut has_run = false;
    while !has_run {
        console.take_turn(|_, _| {
            has_run = true;
            Ok(Some(Reply::Done))
        });
    }
    let reader = std::thread::spawn(move || screen.iter().flatten().collect());
    drop(console);
    let rest = String::from_utf8(reader.join().unwrap()).unwrap();
    assert!(rest.contains("ok\n") && rest.contains("events were left out: 1\n"), "{rest}");
}

#[test]
fn a_dot_makes_owner_the_name_of_a_property() {
    let Command::Set { owner, properties, .. } = command("set 8 .owner=3 owner=null") else {
        panic!()
    };
    assert_eq!((owner, Value::from(properties)), (Owner::Nobody, json!({ "owner": 3 })));
}

#[test]
fn servertravel_changes_the_map_or_names_the_nearest() {
    let schema = Schema::builder().level(Level::new("Hall")).level(Level::new("Cave"));
    let mut bed = Testbed::new(Setup::new(schema.build().unwrap()), 0).unwrap();
    let ann = bed.join("Ann");
    let Err(slip) = server::execute(&mut bed.server, command("servertravel Cav"), 0) else {
        panic!()
    };
    assert!(slip.to_string().ends_with("did you mean Cave?"), "{slip}");
    assert!(server::execute(&mut bed.server, command("ServerTravel cave"), 0).is_ok());
    bed.settle();
    assert_eq!(bed[ann].map(), Some("Cave"));
}

#[test]
fn a_client_that_is_not_connected_says_so() {
    let mut client =
        ClientHost::new(&Setup::new(Schema::builder().build().unwrap()), None).unwrap();
    for line in ["rpc 10 Poke 1", "destroy 10 force", "ServerCmd players"] {
        let Err(error) = client::execute(&mut client, command(line)) else { panic!("{line}") };
        assert_eq!(error.to_string(), "not connected; use open first");
    }
}

proptest! {
    #[test]
    fn any_line_gives_a_command_or_a_printable_error(
        line in r#"(set 2|spawn|rpc 2|net|kick|why 2|open|ServerCmd|NetEmulation\.|sleep)( |=|"|'|\\|\[|\]|\{|#|1|é|\x1b|\u{a0}|owner=|off){0,12}"#
    ) {
        if let Err(error) = parse(line) {
            prop_assert!(!error.to_string().contains(char::is_control));
        }
    }
}

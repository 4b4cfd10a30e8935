//! A game's own commands, on the dashboard and on a console.

use std::io::{self, BufRead, BufReader};
use std::sync::mpsc;
use std::thread;

use bunchwire::host::console::{Console, Format};
use bunchwire::testkit::Testbed;
use bunchwire::{ClientEvent, ConsoleCommand, Server, ServerEvent};
use serde_json::{Value, json};

use crate::rig::{Rig, setup};

fn add_commands(server: &mut Server) {
    for usage in [
        "give PLAYER|all ITEM [COUNT]",
        "say TEXT ...",
        "team add PLAYER red|blue",
        "team clear",
        "later",
        "ignored",
    ] {
        server.add_command(usage, "is the game's").unwrap();
    }
}

fn on_command(server: &mut Server, command: ConsoleCommand) {
    match (command.name(), command.args()) {
        ("give", [_, item, _]) => command.answer(|| {
            let name = server.player(command.player(0)?).unwrap().name;
            Ok(format!("{name} gets {} {item}", command.arg::<u8>(2)?))
        }),
        ("later", _) => _ = thread::spawn(move || command.answer(|| Ok(()))),
        ("ignored", _) => {}
        _ if command.sender().is_some() => command.answer::<()>(|| Err("not for players".into())),
        (_, args) => command.answer(|| Ok(args)),
    }
}

/// Each line, with its `result` or a part of its `error`.
fn script() -> Vec<(&'static str, Result<Value, &'static str>)> {
    vec![
        (r#"GIVE "Ann Lee" 'iron sword' 2"#, Ok(json!("Ann Lee gets 2 iron sword"))),
        ("give #1 hat", Ok(json!(["Ann Lee", "hat"]))),
        ("give ALL hat", Ok(json!(["all", "hat"]))),
        ("later", Ok(Value::Null)),
        ("demostop", Err("not recording")),
        (r#"say don't  say "x"#, Ok(json!([r#"don't  say "x"#]))),
        ("team clear", Ok(json!(["clear"]))),
        ("team add #1 Red", Ok(json!(["add", "Ann Lee", "red"]))),
        ("team add #1 green", Err("\"green\" is not red or blue; usage: team add")),
        ("team clear now", Err("unexpected \"now\"")),
        ("give #1", Err("ITEM is missing; usage: give PLAYER|all ITEM [COUNT]")),
        ("give Bob hat", Err("unknown player \"Bob\"")),
        ("give #1 hat 256", Err("\"256\" will not do")),
        ("give all hat 1", Err("\"all\" is no player")),
        ("giev", Err("did you mean give?")),
        ("ignored", Err("did not answer")),
    ]
}

#[track_caller]
fn check(line: &str, reply: &Value, expected: Result<Value, &str>) {
    assert_eq!(reply["ok"], expected.is_ok(), "{line}: {reply}");
    match expected {
        Ok(result) => assert_eq!(reply["result"], result, "{line}"),
        Err(part) => assert!(reply["error"].as_str().unwrap().contains(part), "{line}: {reply}"),
    }
}

fn rig() -> Rig {
    let mut rig = Rig { on_command, ..Rig::new() };
    add_commands(&mut rig.server);
    rig.join_over_udp("Ann Lee");
    rig
}

#[test]
fn the_dashboard_runs_them_and_lists_them() {
    let mut rig = rig();
    script().into_iter().for_each(|(line, expected)| check(line, &rig.console(line), expected));
    let help = rig.console("help");
    let row = json!({ "usage": "say TEXT ...", "does": "is the game's" });
    assert!(help["commands"].as_array().unwrap().contains(&row));
    assert_eq!(rig.console("give #1 \"a\\nb\\u001b\"")["text"], "Ann Lee\na\\nb\\u{1b}");
}

/// One frame, and the clients' events in it.
fn step(bed: &mut Testbed, console: &mut Console) -> Vec<ClientEvent> {
    let mut events = Vec::new();
    bed.play(
        |server| {
            while let Some(event) = server.poll_event() {
                console.on_server_event(server, &event);
                if let ServerEvent::Command(command) = event {
                    on_command(server, command);
                }
            }
            console.run_on_server(server);
        },
        |_, client| events.extend(std::iter::from_fn(|| client.poll_event())),
    );
    events
}

#[test]
fn a_console_replies_to_each_in_order() {
    let mut bed = Testbed::new(setup(), 0).unwrap();
    add_commands(&mut bed.server);
    bed.join("Ann Lee");
    let ((typed, input), (output, printed)) = (mpsc::channel(), io::pipe().unwrap());
    script().into_iter().for_each(|(line, _)| typed.send(line.into()).unwrap());
    let mut console = Console::new(input, printed, Format::Json);
    let reader = thread::spawn(move || {
        Vec::from_iter(BufReader::new(output).lines().take(script().len()).map(Result::unwrap))
    });
    let started = std::time::Instant::now();
    while !reader.is_finished() {
        assert!(started.elapsed().as_secs() < 45, "gave up waiting for the replies");
        step(&mut bed, &mut console);
        thread::yield_now();
    }
    for ((line, expected), reply) in script().into_iter().zip(reader.join().unwrap()) {
        check(line, &reply.parse().unwrap(), expected);
    }
}

#[test]
fn a_player_who_may_send_commands_is_known_and_hears_of_a_failure() {
    let mut setup = setup();
    setup.settings.allow_server_cmd = true;
    let mut bed = Testbed::new(setup, 0).unwrap();
    add_commands(&mut bed.server);
    let (ann, mut console) =
        (bed.join("Ann"), Console::new(mpsc::channel().1, io::sink(), Format::Json));
    bed[ann].server_cmd("team clear").unwrap();
    let events = Vec::from_iter((0..10).flat_map(|_| step(&mut bed, &mut console)));
    let is_told =
        |it: &_| matches!(it, ClientEvent::Warning(text) if text.ends_with("not for players"));
    assert!(events.iter().any(is_told));
}

#[test]
fn a_usage_that_could_not_be_typed_is_refused_with_the_fix() {
    let mut bed = Testbed::new(setup(), 0).unwrap();
    for (usage, fix) in [
        ("", "its name"),
        ("Give ITEM", "lower case"),
        ("kick PLAYER", "built-in"),
        ("exit", "built-in"),
        ("give <item>", "capitals"),
        ("give ...", "capitals"),
        ("give [COUNT] ITEM", "optional arguments last"),
        ("say TEXT ... PLAYER", "the very end"),
    ] {
        let error = bed.server.add_command(usage, "").unwrap_err().to_string();
        assert!(error.contains(fix), "{usage}: {error}");
    }
}

#[test]
fn names_keywords_players_and_classes_are_completed() {
    let mut rig = rig();
    ["Bob", "Bob", "all"].into_iter().for_each(|name| rig.join_over_udp(name));
    for (line, head, words) in [
        ("te", "", json!(["team", "tearoff"])),
        (" GI", " ", json!(["give"])),
        ("team ", "team ", json!(["add", "clear"])),
        ("team add an", "team add ", json!(["\"Ann Lee\""])),
        ("team add \"Ann L", "team add ", json!(["\"Ann Lee\""])),
        ("team add \"Ann Lee\" ", "team add \"Ann Lee\" ", json!(["blue", "red"])),
        ("team clear ", "team clear ", json!([])),
        ("give ", "give ", json!(["\"Ann Lee\"", "#2", "#3", "#4", "all"])),
        ("kick B", "kick ", json!(["#2", "#3"])),
        ("spawn h", "spawn ", json!(["Hero"])),
        ("spawn Hero owner=An", "spawn Hero ", json!(["owner=\"Ann Lee\""])),
        ("é\u{3000}'", "é\u{3000}", json!([])),
    ] {
        assert_eq!(
            rig.authorised("POST", "complete", line),
            json!({ "head": head, "words": words })
        );
    }
    assert_eq!(rig.request("POST /dashboard/complete HTTP/1.1", "kick ").status, 401);
}

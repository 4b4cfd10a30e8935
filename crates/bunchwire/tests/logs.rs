//! What the log says, and what it never does.

mod common;

use std::io::{self, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bunchwire::host::ServerHost;
use bunchwire::testkit::{Fate, Testbed};
use bunchwire::{
    Actor, Answer, ClientState, Level, Login, Rpc, Schema, Setup, Ticket, TicketKey, Url,
};
use common::*;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::util::SubscriberInitExt;

#[derive(Default)]
struct Output(Mutex<Vec<u8>>);

impl Write for &Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// All that `play` logs with this `RUST_LOG`, and a line for each new span.
fn log_of(filter: &str, play: impl FnOnce()) -> String {
    let output = Arc::new(Output::default());
    let format = tracing_subscriber::fmt().with_env_filter(filter).with_span_events(FmtSpan::NEW);
    let subscriber = format.without_time().with_ansi(false).with_writer(output.clone()).finish();
    let _default = subscriber.set_default();
    play();
    String::from_utf8(output.0.lock().unwrap().clone()).unwrap()
}

/// Checks that the log has a line with each of these, in this order.
#[track_caller]
fn assert_tells(log: &str, story: &[&str]) {
    let mut lines = log.lines();
    for part in story {
        assert!(lines.any(|line| line.contains(part)), "no {part}, or not there, in:\n{log}");
    }
}

fn count(log: &str, part: &str) -> usize {
    log.lines().filter(|line| line.contains(part)).count()
}

fn left_out(log: &str) -> usize {
    let counts = log.lines().filter_map(|line| line.split_once("lines left out count="));
    counts.map(|(_, rest)| rest.split(' ').next().unwrap().parse::<usize>().unwrap()).sum()
}

fn try_to_join(bed: &mut Testbed, options: &str) {
    let peer = bed.add_client(options);
    bed.open(peer, options);
    bed.run_until(|bed| matches!(bed[peer].state(), ClientState::Joined | ClientState::Idle));
    bed.steps(3);
}

fn play_a_match(bed: &mut Testbed) {
    bed.server.start_recording().unwrap();
    let ann = bed.join("Ann");
    try_to_join(bed, "?PlayerName=Bob");
    bed.kill(ann);
    let ann = bed.join("Ann");
    bed.rebind(ann);
    bed.run(seconds(2.0));
    bed.server.travel("Cave", &[]).unwrap();
    bed.run(seconds(1.0));
    bed.server.stop_recording();
    bed.server.drain(seconds(1.0));
    bed.run_until(|bed| bed.server.is_shut_down());
}

fn bed_for_one() -> Testbed {
    let schema = Schema::builder().actor::<Pawn>().actor::<Crate>();
    let schema = schema.level(Level::new("Yard")).level(Level::new("Cave"));
    let mut setup = Setup::new(schema.build().unwrap());
    setup.settings.max_players = 1;
    bed_from(setup)
}

#[test]
fn a_servers_log_tells_the_match_with_each_line_in_its_connections_span() {
    let log = log_of("bunchwire::server=info", || play_a_match(&mut bed_for_one()));
    assert_tells(
        &log,
        &[
            ": recording",
            r#": joined player=1 name="Ann""#,
            r#": refused name="Bob" detail="server full"#,
            r#": left player=1 name="Ann" reason="replaced""#,
            r#": resumed player=1 name="Ann""#,
            ": moved to=",
            r#": travelling map="Cave""#,
            ": recording ended",
            ": draining seconds=1",
            r#": stopping reason="shutdown""#,
            r#"reason="shutdown" detail="the match is over" kept=false"#,
        ],
    );
    for (id, what) in [(1, ": joined"), (2, ": refused"), (1, "replaced"), (3, ": resumed")] {
        let lines = Vec::from_iter(log.lines().filter(|line| line.contains(what)));
        assert!(
            lines.len() == 1 && lines[0].contains(&format!("connection{{id={id} addr=")),
            "{log}"
        );
    }
}

#[test]
fn a_clients_log_tells_its_side() {
    let log = log_of("bunchwire::client=info", || play_a_match(&mut bed_for_one()));
    assert_tells(
        &log,
        &[
            r#"joined name="Ann""#,
            r#"name="Bob"}: bunchwire::client: closed reason="refused" detail="server full"#,
            "resumed",
            r#"closed reason="shutdown""#,
        ],
    );
}

#[test]
fn a_match_sends_the_same_bytes_whether_it_is_logged_or_not() {
    let [silent, verbose] = ["off", "trace"].map(|filter| {
        let sent = Arc::new(Mutex::new(Vec::new()));
        let (mut bed, tap) = (None, sent.clone());
        let log = log_of(filter, || {
            let bed = bed.insert(bed_for_one());
            bed.network.set_filter(move |packet| {
                tap.lock().unwrap().push(packet.bytes.to_vec());
                Fate::Pass
            });
            play_a_match(bed);
        });
        assert_eq!(log.is_empty(), filter == "off");
        std::mem::take(&mut *sent.lock().unwrap())
    });
    assert!(silent.len() > 20, "{}", silent.len());
    assert_eq!(silent.iter().zip(&verbose).position(|(a, b)| a != b), None);
    assert_eq!(silent.len(), verbose.len());
}

#[test]
fn no_key_ticket_or_option_is_logged_however_it_comes_up() {
    let mut secrets = Vec::from(["hunter2", "sword fish", "typed-secret"].map(String::from));
    let log = log_of("trace", || {
        let mut bed = bed_with(|settings| settings.allow_server_cmd = true);
        let (key, server_key) = (TicketKey::new(&[7; 32]).unwrap(), bed.server.public_key());
        let expires = bed.now() + seconds(600.0);
        let ticket = Ticket::new("account-7", "Ann", Testbed::SERVER_ADDR, server_key, expires);
        let url = key.issue(&ticket).unwrap().without_address();
        let (token, wrong_key) = (url.option("Ticket").unwrap(), "0123456789abcdef".repeat(4));
        secrets.extend(token.split('.').map(String::from));
        secrets.extend([server_key.to_string(), wrong_key.clone()]);

        bed.server.require_tickets(key);
        // A careless game, which quotes all that it is given.
        bed.server.set_login_hook(|login: &Login| match login.url.option("Password") {
            Some("hunter2") => Answer::Admit,
            Some(word) => Answer::Refuse(format!("{word} is wrong, in {}", login.url)),
            None => Answer::Refuse(format!("who is {:?} {:?}", login.key, login.url)),
        });
        try_to_join(&mut bed, &format!("{url}?Password=sword fish"));
        try_to_join(&mut bed, &url.to_string());
        try_to_join(&mut bed, &format!("?PlayerName=Eve&Password=hunter2&Ticket={token}"));
        try_to_join(&mut bed, &format!("?PlayerName={token}"));
        try_to_join(&mut bed, &format!("{url}?ServerKey={wrong_key}"));

        let ann = bed.add_client("Ann");
        bed.open(ann, &format!("{url}?Password=hunter2?Cover=account-7"));
        bed.run_until(|bed| bed[ann].state() == ClientState::Joined);
        secrets.extend(bed.server.connections().filter_map(|it| Some(it.peer_key?.to_string())));
        let (player, child) = (bed.player(ann), format!("{url}?Password=sword fish"));
        bed[ann].add_child(&child.parse().unwrap()).unwrap();
        bed[ann].server_cmd("typed-secret").unwrap();
        bed.server.warn(player, &format!("you came with {token}"));
        bed.settle();
        bed.server.kick(player, "hunter2 has leaked").unwrap();
        bed.run_until(|bed| bed[ann].state() == ClientState::Idle);

        bed.keep_checkpoint();
        try_to_join(&mut bed, &format!("{url}?Password=hunter2"));
        bed.server.hand_over(&Url::default()).unwrap();
        bed.run_until(|bed| bed.server.is_shut_down());
    });
    for secret in secrets {
        assert!(!log.contains(&secret), "{secret} is in:\n{log}");
    }
    assert_tells(
        &log,
        &[
            "[hidden] is wrong, in",
            "who is",
            "Eve&Password=[hidden]",
            "impostor",
            r#"joined player=1 name="Ann" account="ticket:account-7""#,
            "sent a command",
            "[hidden] has leaked",
            "handed over",
            r#"closed reason="handover""#,
        ],
    );
}

#[test]
fn a_players_text_stays_in_its_field() {
    let log = log_of("info", || {
        let mut bed = bed();
        let eve = bed.join("Eve\" kept=true \u{202e}\u{2028}");
        let player = bed.player(eve);
        bed.server.kick(player, "bye\n INFO forged\x1b[2J\u{9b}\r").unwrap();
        bed.settle();
    });
    assert!(log.chars().all(|c| c == '\n' || c == ' ' || c.is_ascii_graphic()), "{log}");
    assert!(log.lines().all(|line| line.contains("connection{")), "{log}");
    assert_tells(&log, &[r#"left player=1 name="Eve\" kept=true "#]);
    assert_eq!(count(&log, "forged"), 2);
}

#[test]
fn a_player_who_floods_gets_few_lines_and_its_end_is_still_told() {
    let log = log_of("bunchwire::server=info,bunchwire::log=info", || {
        let mut bed = bed_with(|settings| settings.allow_server_cmd = true);
        let eve = join(&mut bed, "Eve");
        for _ in 0..50 {
            (0..10).for_each(|_| bed[eve].server_cmd("help").unwrap());
            bed.steps(3);
        }
        bed[eve].disconnect();
        bed.run(seconds(15.0));
    });
    let told = count(&log, "sent a command");
    assert!(told < 80 && told + left_out(&log) == 500, "{log}");
    assert_tells(&log, &[r#"reason="disconnect""#, "about=Details"]);
}

#[test]
fn strangers_from_many_addresses_get_few_lines_and_hide_no_player() {
    let log = log_of("bunchwire::server=info,bunchwire::log=info", || {
        let mut bed = bed();
        bed.server.set_login_hook(|login: &Login| match &*login.name {
            "Ann" => Answer::Admit,
            _ => Answer::Refuse("no".into()),
        });
        for number in 0..300_u16 {
            let (stranger, [high, low]) = (bed.add_client("Eve"), number.to_be_bytes());
            bed.move_to(stranger, ([172, 16, high, low], 9).into());
            bed.open(stranger, "");
            let from = ([172, 17, high, low], 9).into();
            bed.server.receive(bed.server.now(), from, b"noise");
        }
        bed.join("Ann");
        bed.run(seconds(11.0));
    });
    let told = count(&log, ": refused");
    assert!(told < 80 && told + left_out(&log) == 300, "{log}");
    assert_eq!(
        (count(&log, r#"name="Ann""#), count(&log, ": dropped datagrams=")),
        (1, 1),
        "{log}"
    );
}

#[test]
fn limits_that_are_hit_are_summed_up() {
    #[derive(Rpc)]
    #[net(server)]
    struct Wave;

    #[derive(Actor)]
    #[net(rpcs(Wave))]
    struct Flag {}

    let log = log_of("bunchwire::server=warn", || {
        let schema = Schema::builder().actor::<Pawn>().actor::<Crate>().actor::<Flag>();
        let mut setup = Setup::new(schema.build().unwrap());
        (setup.settings.max_rpcs_per_second, setup.settings.max_client_rate) = (5, 2000);
        let mut bed = bed_from(setup);
        let eve = join(&mut bed, "Eve");
        let (flag, player) = (bed.server.spawn(Flag {}).unwrap(), bed.player(eve));
        let (controller, pawn) =
            (bed.server.controller(player).unwrap(), owned_crate(&mut bed, eve));
        bed.server.set_owner(flag, Some(controller.id())).unwrap();
        bed.settle();
        bed.server.call(pawn, Download(vec![7; 50_000])).unwrap();
        for _ in 0..100 {
            bed[eve].call(flag, Wave).unwrap();
            bed.step();
        }
        for port in 1..=600 {
            let stranger = bed.add_client("Mal");
            bed.move_to(stranger, ([172, 16, 0, 1], port).into());
            bed.open(stranger, "");
        }
        bed.run(seconds(10.0));
    });
    assert_tells(
        &log,
        &[
            "handshakes over the rate limit",
            "calls over the rate limit",
            "at its cap of 2000 bytes",
        ],
    );
}

#[test]
fn a_host_has_a_span_for_each_tick_and_sums_up_the_slow_ones() {
    let log = log_of("debug", || {
        let setup = setup(|settings| settings.net_server_max_tick_rate = 1000);
        let mut server = ServerHost::bind(&setup, ([127, 0, 0, 1], 0).into(), None).unwrap();
        for second in 0..=10 {
            server.begin_frame(Duration::from_secs(second));
            std::thread::sleep(Duration::from_millis(2));
            server.end_frame(Duration::from_secs(second));
        }
    });
    assert_tells(
        &log,
        &["listening", "}:dispatch:", "}:flush:", "slow ticks count=1 ", "count=10 "],
    );
    assert_eq!((count(&log, "}:flush:"), count(&log, "slow ticks")), (11, 2));
}

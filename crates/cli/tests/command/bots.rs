//! Load tests of another game, which has predicted pawns and takes only players with tickets.

use std::collections::BTreeMap;
use std::fs;
use std::ops::ControlFlow;
use std::sync::mpsc::{self, Sender, TryRecvError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use bunchwire::host::{Clock, LoadTest, Pilot, ServerHost};
use bunchwire::play::{Authority, Blend, InputNumber, Inputs, Pawn};
use bunchwire::{Actor, Client, Net, Schema, ServerEvent, Setup, Ticket, TicketKey, Url};
use serde_json::{Value, json};

use crate::process::{Machine, complaint, has};

#[derive(Actor, Blend, Clone, Default)]
#[net(rpcs(Inputs<Pad>))]
struct Runner {
    #[net(position)]
    position: [f32; 2],
    walked: f32,
    shots: u32,
    last_input: InputNumber,
}

#[derive(Net, Clone, Default, PartialEq)]
struct Pad {
    #[net(step = 0.1, range = -1.0..=1.0)]
    stick: f32,
    fire: bool,
}

impl Pawn for Runner {
    type Input = Pad;

    fn last_input(&mut self) -> &mut InputNumber {
        &mut self.last_input
    }
}

fn step(runner: &mut Runner, pad: &Pad) -> Option<()> {
    runner.position[0] += pad.stick;
    runner.walked += pad.stick.abs();
    runner.shots += u32::from(pad.fire);
    None
}

fn setup() -> Setup {
    Setup::new(Schema::builder().actor::<Runner>().build().unwrap())
}

struct Track {
    addr: String,
    urls: Vec<Url>,
    running: Sender<()>,
    thread: JoinHandle<BTreeMap<String, Runner>>,
}

impl Track {
    /// With tickets for the players `P1` to `P3`.
    fn open() -> Self {
        let mut server = ServerHost::bind(&setup(), ([127, 0, 0, 1], 0).into(), None).unwrap();
        let (key, addr) = (TicketKey::new(&[7; 32]).unwrap(), server.local_addr());
        let expires = Clock::new().now() + Duration::from_secs(600);
        let ticket = |name| Ticket::new(name, name, addr, server.public_key(), expires);
        let urls = ["P1", "P2", "P3"].map(|name| key.issue(&ticket(name)).unwrap()).into();
        server.require_tickets(key);
        let ((running, is_running), mut authority) = (mpsc::channel(), Authority::<Runner>::new());
        let thread = thread::spawn(move || {
            while is_running.try_recv() == Err(TryRecvError::Empty) && server.tick() {
                while let Some(event) = server.poll_event() {
                    authority.on_event(&server, &event);
                    if let ServerEvent::NeedsPawn { player, .. } = event {
                        let pawn = server.spawn(Runner::default()).unwrap();
                        server.possess(player, pawn).unwrap();
                    }
                }
                authority.apply(&mut server, step);
            }
            let runner =
                |pawn: Option<_>| server[server.handle::<Runner>(pawn.unwrap()).unwrap()].clone();
            server.players().map(|it| (it.name, runner(it.pawn))).collect()
        });
        Self { addr: addr.to_string(), urls, running, thread }
    }

    /// Each player's pawn.
    fn close(self) -> BTreeMap<String, Runner> {
        drop(self.running);
        self.thread.join().unwrap()
    }
}

#[test]
fn the_harness_gives_each_bot_its_ticket_and_moves_it_by_the_games_input() {
    let (track, setup) = (Track::open(), setup());
    let arrived = &[(); 3].map(|()| std::cell::Cell::new(false));
    let pilot = |number: usize| {
        Pilot::new(move |runner: &Runner, _| {
            arrived[number - 1].set(runner.position[0] >= 10.0);
            Pad { stick: 1.0, fire: number == 2 }
        })
    };
    let test = LoadTest::new(&setup, 3).duration(Duration::from_secs(45)).on_tick(|_| {
        if arrived.iter().all(|it| it.get()) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    let report =
        test.run(|number| track.urls.get(number - 1).cloned().ok_or("no ticket"), pilot).unwrap();
    assert!(report.joined == 3 && report.errors.is_empty() && report.bytes_sent > 0, "{report}");
    let runners = track.close();
    let feats = runners.iter().map(|(name, it)| (&**name, it.position[0] >= 10.0, it.shots > 0));
    assert_eq!(
        Vec::from_iter(feats),
        [("P1", true, false), ("P2", true, true), ("P3", true, false)]
    );
}

#[test]
fn the_harness_stops_if_a_ticket_is_shared_or_cannot_be_had() {
    let (track, setup, idle) = (Track::open(), setup(), |_| |_: &mut Client| {});
    let shared =
        LoadTest::new(&setup, 3).run(|number| anyhow::Ok(track.urls[number % 2].clone()), idle);
    assert!(shared.unwrap_err().to_string().starts_with("bots 1 and 3 have the same ticket"));
    let lacking = LoadTest::new(&setup, 3)
        .run(|number| track.urls.get(number).cloned().ok_or("sold out"), idle);
    assert_eq!(lacking.unwrap_err().to_string(), "bot 3 has no URL: sold out");
}

#[test]
fn the_commands_bots_walk_by_a_schema_file_with_a_ticket_each() {
    let (track, machine) = (Track::open(), Machine::new());
    let [schema, tickets] = ["game.json", "tickets.txt"].map(|name| machine.dir().join(name));
    fs::write(&schema, setup().schema.to_json()).unwrap();
    // As Windows PowerShell redirects them.
    let [first, second, third] = &track.urls[..] else { panic!() };
    let text =
        format!("\u{feff}{first}\r\n\r\n {} \r\n{third}\r\n", second.option("Ticket").unwrap());
    fs::write(&tickets, Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes))).unwrap();
    let bots = |url: &str, args: &[&str]| {
        let mut command = machine.command(&["bots", url, "--seconds", "5", "--json"]);
        command.args(args).arg("--schema").arg(&schema);
        command
    };
    let file = tickets.to_str().unwrap();
    let output = bots(&track.addr, &["--tickets", file]).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(has(&report, &json!({ "bots": 3, "joined": 3, "errors": [] })), "{report}");

    assert!(complaint(&mut bots(&first.to_string(), &[])).contains("--tickets FILE"));
    assert!(
        complaint(&mut bots(&track.addr, &["--tickets", file, "--count", "4"])).contains("has 3")
    );
    fs::write(&tickets, "\nsecret words").unwrap();
    let error = complaint(&mut bots(&track.addr, &["--tickets", file]));
    assert!(error.contains("line 2") && !error.contains("secret"), "{error}");

    let runners = track.close();
    assert!(runners.len() == 3 && runners.values().all(|it| it.walked > 5.0 && it.shots == 0));
}

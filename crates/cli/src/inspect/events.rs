//! `--events`: a line for each event, as it is read.

use std::io::Write;

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use bunchwire::internals::console::escape;
use bunchwire::internals::wire::Side;
use bunchwire_inspect::{Event, EventKind};

use crate::output::{self, BOLD, DIM};

const HEADINGS: &str = "    time conn from   packet channel  actor  bits event";

pub struct Listing {
    json: bool,
    out: AutoStream<std::io::Stdout>,
    has_headings: bool,
    /// False once the reader has left, as after `| head`.
    pub is_heard: bool,
}

impl Listing {
    pub fn new(json: bool) -> Self {
        Self { json, out: anstream::stdout(), has_headings: json, is_heard: true }
    }

    pub fn print(&mut self, event: &Event<'_>) {
        if !std::mem::replace(&mut self.has_headings, true) {
            _ = writeln!(self.out, "{BOLD}{HEADINGS}{BOLD:#}");
        }
        let line = if self.json { serde_json::json!(event).to_string() } else { line(event) };
        self.is_heard = output::is_heard(self.out.write_all((line + "\n").as_bytes()));
    }
}

fn line(event: &Event<'_>) -> String {
    let cell = |number: Option<u64>| number.map(|number| number.to_string()).unwrap_or_default();
    let style = match event.kind {
        EventKind::Lost | EventKind::Resent => AnsiColor::Red.on_default(),
        EventKind::Spawn | EventKind::Acknowledged => AnsiColor::Green.on_default(),
        EventKind::Close | EventKind::Pooled => AnsiColor::Yellow.on_default(),
        EventKind::Update | EventKind::Call | EventKind::Message => Style::new(),
        _ => AnsiColor::Cyan.on_default(),
    };
    format!(
        "{DIM}{:8.3}{DIM:#} {:4} {} {:>6} {:>7} {:>6} {:>5} {style}{}{style:#} {}",
        event.time,
        event.connection,
        if event.from == Side::Server { "server" } else { "client" },
        cell(event.packet.map(u64::from)),
        cell(event.life.map(|life| life.channel.into())),
        cell(event.life.and_then(|life| life.actor)),
        cell(Some(event.bits as u64).filter(|&bits| bits > 0)),
        event.kind.name(),
        escape(&event.detail().to_string()),
    )
}

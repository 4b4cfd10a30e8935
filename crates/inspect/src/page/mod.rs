//! The self-contained HTML page: what it keeps of a capture, and how that gets into the file.

mod bandwidth;
mod tracks;

use std::io::{self, Write};

use bunchwire::internals::wire::Side;
use serde::Serialize;
use serde_json::json;

use self::bandwidth::Bandwidth;
use self::tracks::{Track, Tracks};
use crate::{Event, Life, Options, Report, Watcher};

const HTML: &str = include_str!("assets/page.html");
const CSS: &str = concat!(include_str!("assets/page.css"), include_str!("assets/sequence.css"));
/// Joined into one module, so their top-level names must differ.
const SCRIPTS: [&str; 9] = [
    include_str!("assets/data.js"),
    include_str!("assets/ui.js"),
    include_str!("assets/viewport.js"),
    include_str!("assets/chart.js"),
    include_str!("assets/lanes.js"),
    include_str!("assets/sequence.js"),
    include_str!("assets/facts.js"),
    include_str!("assets/tables.js"),
    include_str!("assets/main.js"),
];

/// Rows of the tables by class, actor and property.
const TABLE_ROWS: usize = 500;

/// Gathers a capture's timeline while [`inspect`](crate::inspect) reads it.
///
/// However long the capture is, what it keeps of the events is bounded: the busiest channels' updates
/// and calls are merged into runs. A [filter](crate::Filter) leaves more room for what it admits.
#[derive(Default)]
pub struct Page {
    tracks: Tracks,
    bandwidth: Bandwidth,
}

impl Watcher for Page {
    fn on_event(&mut self, event: &Event<'_>) {
        self.tracks.add(event);
        self.bandwidth.add_event(event);
    }

    fn on_datagram(&mut self, time: f64, connection: usize, from: Side, bytes: usize) {
        self.bandwidth.add_datagram(time, connection, from, bytes);
    }
}

impl Page {
    /// Writes the page about the capture that it watched, which gave `report` under `options`.
    pub fn write(
        &self,
        report: &Report,
        options: &Options,
        title: &str,
        mut out: impl Write,
    ) -> io::Result<()> {
        let (head, rest) = HTML.split_once("<!-- style -->").expect("the page has the mark");
        let (body, tail) = rest.split_once("<!-- scripts -->").expect("the page has the mark");
        write!(out, "{head}<style>\n{CSS}</style>{body}")?;
        write_data(&mut out, "summary", &self.summary(report, options, title))?;

        // Each connection is parsed only when it is chosen.
        let mut lives = Vec::from_iter(&report.channels);
        lives.sort_by_key(|life| life.connection);
        for number in report.connections.iter().map(|connection| connection.number) {
            let start = lives.partition_point(|life| life.connection < number);
            let own = lives[start..].iter().take_while(|life| life.connection == number);
            let own = Vec::from_iter(own.map(|life| row_of(life, self.tracks.of_life(life))));
            let timeline = (own, self.tracks.of_connection(number), self.bandwidth.of(number));
            write_data(&mut out, &format!("connection-{number}"), &timeline)?;
        }

        writeln!(out, r#"<script type="module">"#)?;
        let lines = SCRIPTS.iter().flat_map(|script| script.lines());
        lines
            .filter(|line| !line.starts_with("import "))
            .try_for_each(|line| writeln!(out, "{line}"))?;
        write!(out, "</script>{tail}")?;
        out.flush()
    }

    fn summary(&self, report: &Report, options: &Options, title: &str) -> impl Serialize {
        fn top<T>(rows: &[T]) -> &[T] {
            &rows[..rows.len().min(TABLE_ROWS)]
        }
        let time = &options.filter.time;
        let connections = report.connections.iter().map(|it| {
            json!({
                "number": it.number, "client": it.client, "server": it.server, "player": it.player,
                "map": it.map, "layout": it.layout, "sealed": it.sealed, "ending": it.ending,
                "layout_from": it.layout_from,
                "first": it.first_seen.max(time.start), "last": it.last_seen.min(time.end),
                "ways": [it.traffic.to_client, it.traffic.to_server],
            })
        });
        json!({
            "title": title, "started": report.started, "seconds": report.seconds,
            "datagrams": report.datagrams, "bytes": report.bytes, "spawns": report.spawns,
            "undecoded": report.undecoded, "shares": report.bits.shares(),
            "connections": Vec::from_iter(connections), "classes": top(&report.classes),
            "actors": top(&report.actors), "properties": top(&report.properties),
            "problems": report.problems, "step": self.bandwidth.step,
            "omitted": self.tracks.omitted(), "filters": options.narrowing_flags(),
            "has_connection_losses": options.filter.admits_life(None),
        })
    }
}

/// A life as `data.js` reads it. Names for the fields would double the page.
fn row_of<'a>(life: &'a Life, track: Option<&'a Track>) -> impl Serialize {
    let Life { first_seen, opened, acknowledged, closed, pooled, .. } = life;
    (
        (life.channel, &life.kind, life.actor, &life.class, &life.name, &life.close_reason),
        (first_seen, opened, acknowledged, closed, pooled),
        (life.bits.total(), life.updates, life.calls, life.lost, life.resent),
        track,
    )
}

fn write_data(out: &mut impl Write, id: &str, data: &impl Serialize) -> io::Result<()> {
    // JSON has `<` only in strings, and without it no text can end the element.
    let json = serde_json::to_string(data)?.replace('<', "\\u003c");
    writeln!(out, r#"<script type="application/json" id="{id}">{json}</script>"#)
}

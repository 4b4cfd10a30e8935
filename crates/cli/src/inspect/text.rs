//! The report, for people.

use std::fmt::Display;

use bunchwire::internals::console::Table;
use bunchwire_inspect::{
    BothWays, Connection, Ending, LayoutSource, Life, Report, Subject, Traffic,
};

use crate::output::{BOLD, DIM, print};

/// Connections whose story is told, unless all rows are asked for.
const STORIES: usize = 2;

/// Prints the report, with at most `top` rows in each table.
pub fn print_report(report: &Report, top: usize) {
    let Report { datagrams, bytes, seconds, handshakes, undecoded, bunches, spawns, paths, .. } =
        report;
    print(format!("{BOLD}{datagrams} datagrams, {bytes} bytes, {seconds:.3} s{BOLD:#}"));
    print(format!(
        "{handshakes} handshakes, {undecoded} undecoded, {bunches} bunches, {spawns} spawns, {paths} paths"
    ));
    connections(&report.connections, top);
    let stories = report.connections.iter().take(if top == usize::MAX { top } else { STORIES });
    let rows = if report.connections.len() == 1 { usize::MAX } else { top };
    // Whoever asks about some actors does not want to read logins.
    if report.channels.is_empty() || report.channels.iter().any(|life| life.channel == 0) {
        stories.for_each(|connection| story(connection, rows));
    }
    channels(&report.channels, top);
    shares(report);
    usages(report, top);
    problems(report);
}

/// Prints a table of the first `top` of `items`, unless there are none.
fn section<T, const COLUMNS: usize>(
    title: &str,
    headings: [&str; COLUMNS],
    (items, top): (&[T], usize),
    mut add_row: impl FnMut(&mut Table<COLUMNS>, &T),
) {
    if items.is_empty() {
        return;
    }
    let mut table = Table::new(headings);
    items.iter().take(top).for_each(|item| add_row(&mut table, item));
    print(format!("\n{BOLD}{title}{BOLD:#}\n{table}"));
    if items.len() > top {
        print(format!("{DIM}and {} more; --top 0 shows all{DIM:#}", items.len() - top));
    }
}

fn or_dash(value: Option<impl Display>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}

fn time(seconds: Option<f64>) -> String {
    or_dash(seconds.map(|seconds| format!("{seconds:.3}")))
}

/// Bits each way, as bytes.
fn sizes(bits: BothWays<u64>) -> [String; 2] {
    [bits.to_client, bits.to_server].map(|bits| format!("{:.1}", bits as f64 / 8.0))
}

fn connections(all: &[Connection], top: usize) {
    let headings = ["#", "player", "client", "server", "format", "from", "to", "ending"];
    section("Connections", headings, (all, top), |table, it| {
        let facts = [
            Some(
                it.layout.clone() + if it.layout_from == LayoutSource::Assumed { "?" } else { "" },
            ),
            (it.magic_bits > 0).then(|| format!("{}-bit magic", it.magic_bits)),
            it.sealed.then(|| "sealed".into()),
            (!it.has_handshake).then(|| "no handshake".into()),
        ];
        let format = Vec::from_iter(facts.into_iter().flatten()).join(", ");
        let [from, to] = [it.first_seen, it.last_seen].map(|seconds| time(Some(seconds)));
        let ending = it.ending.as_ref().map(|Ending { reason, detail }| {
            if detail.is_empty() { reason.to_string() } else { format!("{reason}: {detail}") }
        });
        let (player, ending) = (or_dash(it.player.as_ref()), or_dash(ending));
        table.row([&it.number, &player, &it.client, &it.server, &format, &from, &to, &ending]);
    });

    let headings = [
        "#",
        "to",
        "datagrams",
        "bytes",
        "lost",
        "missing",
        "late",
        "duplicates",
        "resent",
        "ack ms",
    ];
    section("Packets", headings, (all, top), |table, it| {
        let BothWays { to_client, to_server } = it.traffic;
        for (to, way, back) in [("client", to_client, to_server), ("server", to_server, to_client)]
        {
            // Only the packets that go back tell of losses.
            let lost = &or_dash((back.packets > 0).then_some(way.lost));
            let ack = or_dash(way.ack_ms.map(|ms| format!("{ms:.1}")));
            let Traffic { datagrams, bytes, missing, late, duplicates, resent, .. } = &way;
            table.row([
                &it.number, &to, datagrams, bytes, lost, missing, late, duplicates, resent, &ack,
            ]);
        }
    });
}

fn story(connection: &Connection, top: usize) {
    // A step that is repeated until it is answered takes one row.
    let lines = connection.story.chunk_by(|a, b| (a.from, &a.text) == (b.from, &b.text));
    let title = format!("Connection {}", connection.number);
    section(
        &title,
        ["time", "from", "message"],
        (&Vec::from_iter(lines), top.max(16)),
        |table, same| {
            let times =
                if same.len() > 1 { format!(" ({} times)", same.len()) } else { String::new() };
            table.row([&time(Some(same[0].time)), &same[0].from, &(same[0].text.clone() + &times)]);
        },
    );
    let title = format!("Paths exported on connection {}", connection.number);
    // Bunchwire's paths are only its classes' names.
    let has_outers = connection.exports.iter().any(|export| export.path.contains(['.', '/']));
    if has_outers {
        section(&title, ["NetGUID", "path"], (&connection.exports, top), |table, export| {
            table.row([&export.id, &export.path]);
        });
    }
}

fn channels(all: &[Life], top: usize) {
    // Where not all fit, whole lives say the most.
    let mut lives = Vec::from_iter(all);
    if lives.len() > top {
        lives.sort_by_key(|life| life.closed.is_none() || life.actor.is_none());
        lives[..top].sort_by_key(|life| life.id);
    }
    let headings = [
        "#", "channel", "actor", "class", "opened", "acked", "closed", "pooled", "reason",
        "updates", "calls", "bytes", "lost", "resent",
    ];
    section("Channels", headings, (&lives, top), |table, life| {
        let class = or_dash(life.name.as_ref().or(life.class.as_ref()).or(life.kind.as_ref()));
        let [opened, acked, closed, pooled] =
            [life.opened, life.acknowledged, life.closed, life.pooled].map(time);
        let (actor, reason) = (or_dash(life.actor), or_dash(life.close_reason.as_ref()));
        let Life { connection, channel, updates, calls, lost, resent, .. } = life;
        let bytes = life.bits.total().div_ceil(8);
        table.row([
            connection, channel, &actor, &class, &opened, &acked, &closed, &pooled, &reason,
            updates, calls, &bytes, lost, resent,
        ]);
    });
}

fn shares(report: &Report) {
    let mut shares = Vec::from_iter(report.bits.shares().into_iter().filter(|(_, bits)| *bits > 0));
    shares.sort_by_key(|(_, bits)| std::cmp::Reverse(*bits));
    let total = shares.iter().map(|(_, bits)| bits).sum();
    shares.extend((total > 0).then_some(("total", total)));
    section("Bytes", ["for", "bytes", "%"], (&shares, usize::MAX), |table, &(name, bits)| {
        let percent = format!("{:.1}", 100.0 * bits as f64 / total as f64);
        table.row([&name, &format!("{:.1}", bits as f64 / 8.0), &percent]);
    });
    if report.seal_bytes > 0 {
        print(format!("{DIM}Seals added {} bytes on the wire.{DIM:#}", report.seal_bytes));
    }
}

fn usages(report: &Report, top: usize) {
    let headings = ["class", "actors", "updates", "calls", "to client", "to server"];
    section("Bytes by class", headings, (&report.classes, top), |table, it| {
        let [down, up] = sizes(it.bits);
        table.row([&it.class, &it.actors, &it.updates, &it.calls, &down, &up]);
    });
    let headings = ["class", "property", "sent", "bits each", "to client", "to server"];
    section("Bytes by property", headings, (&report.properties, top), |table, it| {
        let ([down, up], each) = (sizes(it.bits), it.bits.total() as f64 / it.count as f64);
        table.row([&it.class, &it.property, &it.count, &format!("{each:.1}"), &down, &up]);
    });
    let headings = ["actor", "class", "channels", "updates", "calls", "to client", "to server"];
    section("Bytes by actor", headings, (&report.actors, top), |table, it| {
        let ([down, up], class) = (sizes(it.bits), it.name.as_ref().unwrap_or(&it.class));
        table.row([&or_dash(it.id), class, &it.channels, &it.updates, &it.calls, &down, &up]);
    });
}

fn problems(report: &Report) {
    if !report.problems.is_empty() {
        print(format!("\n{BOLD}Not decoded{BOLD:#}"));
    }
    for problem in &report.problems {
        let (count, frame) = (problem.count, problem.first_frame);
        let plural = if count == 1 { "" } else { "s" };
        let what = match problem.subject {
            Subject::Frame => format!("{count} frame{plural}"),
            Subject::Datagram => format!("{count} datagram{plural}"),
            Subject::Message => format!("{count} message{plural}"),
            Subject::Capture => "The capture".into(),
        };
        let detail =
            if problem.detail.is_empty() { String::new() } else { format!(": {}", problem.detail) };
        print(format!("{what}: {} {DIM}(frame {frame}{detail}){DIM:#}", problem.cause));
    }
}

//! The rows as text, with their ratios to the best peer.

use serde::Serialize;

use crate::row::{Entrant, Figures, Outcome, Row};

pub const VERSIONS: &str = "bevy_replicon 0.44.3 and naia 0.25.0";
pub const ENCRYPTION: &str = "Only Bunchwire encrypts, and its time and bytes include that.";

/// A row, with its costs over the best peer's in the same workload.
#[derive(Serialize)]
pub struct Ranked<'a> {
    #[serde(flatten)]
    row: &'a Row,
    cpu_over_best_peer: Option<f64>,
    bytes_over_best_unquantised_peer: Option<f64>,
}

pub fn rank(rows: &[Row]) -> Vec<Ranked<'_>> {
    let over_best = |row: &Row, counts: fn(Entrant) -> bool, cost: fn(Figures) -> f64| {
        // A peer that did not finish still sets the mark, with the ticks that it ran.
        let rivals = rows.iter().filter(|rival| {
            rival.workload == row.workload
                && counts(rival.library)
                && rival.outcome != Outcome::Diverged
        });
        let best = rivals.filter_map(|rival| rival.figures.map(cost)).min_by(f64::total_cmp)?;
        (best > 0.0).then_some(cost(row.figures?) / best)
    };
    let is_peer = |library| library != Entrant::Bunchwire;
    let is_plain = |library| matches!(library, Entrant::Replicon | Entrant::Naia);
    Vec::from_iter(rows.iter().map(|row| Ranked {
        row,
        cpu_over_best_peer: over_best(row, is_peer, |of| of.server_ms_median),
        bytes_over_best_unquantised_peer: over_best(row, is_plain, |of| of.bytes_per_client_tick),
    }))
}

/// At least three significant digits, down to thousandths.
pub fn number(value: f64) -> String {
    let decimals = if value > 0.0 { (2.0 - value.log10().floor()).clamp(0.0, 3.0) } else { 0.0 };
    format!("{value:.*}", decimals as usize)
}

fn ratio(ratio: Option<f64>) -> String {
    match ratio {
        None => "-".into(),
        Some(1.0) => "best peer".into(),
        Some(0.0) => "none".into(),
        Some(ratio) if ratio < 1.0 => format!("{}x less", number(1.0 / ratio)),
        Some(ratio) => format!("{}x more", number(ratio)),
    }
}

fn cells(ranked: &Ranked) -> [String; 9] {
    let row = ranked.row;
    let figure = |of: fn(Figures) -> f64| row.figures.map(of).map_or("-".into(), number);
    [
        row.workload.into(),
        row.library.label().into(),
        figure(|of| of.server_ms_median),
        figure(|of| of.server_ms_p99),
        ratio(ranked.cpu_over_best_peer),
        figure(|of| of.bytes_per_client_tick),
        ratio(ranked.bytes_over_best_unquantised_peer),
        row.figures.map_or(0, |of| of.ticks).to_string(),
        match &row.outcome {
            Outcome::Converged => "correct".into(),
            Outcome::Diverged => "WRONG".into(),
            Outcome::Unfinished(why) => {
                format!("DID NOT FINISH: {}", why.replace(char::is_control, " "))
            }
        },
    ]
}

pub fn table(rows: &[Row]) -> String {
    let head = [
        "workload",
        "library",
        "median ms",
        "p99 ms",
        "CPU ratio",
        "bytes",
        "bytes ratio",
        "ticks",
        "clients",
    ];
    let mut lines = vec![head.map(String::from)];
    lines.extend(rank(rows).iter().map(cells));
    let mut text = String::new();
    for (at, line) in lines.iter().enumerate() {
        if at > 1 && line[0] != lines[at - 1][0] {
            text.push('\n');
        }
        for (column, cell) in line.iter().enumerate() {
            let width = lines.iter().map(|line| line[column].len()).max().unwrap_or(0);
            text += &match column {
                0 | 1 => format!("{cell:<width$}  "),
                8 => format!("{cell}\n"),
                _ => format!("{cell:>width$}  "),
            };
        }
    }
    format!(
        "{text}\n\
         Times are the server's thread CPU for a tick, and bytes are to one client in a tick.\n\
         The peers are {VERSIONS}. CPU is set against their fastest row,\n\
         and bytes against their smallest unquantised row, unless that sent nothing.\n\
         {ENCRYPTION}\n\
         bevy_replicon's bytes and time leave out the transport that it needs.\n"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ratios_are_to_the_fastest_peer_and_the_smallest_unquantised_one() {
        let row = |library, ms, bytes, outcome| Row {
            workload: "arena",
            library,
            figures: Some(Figures {
                ticks: 1,
                server_ms_median: ms,
                server_ms_p99: ms,
                bytes_per_client_tick: bytes,
            }),
            outcome,
        };
        let rows = [
            row(Entrant::Bunchwire, 1.0, 50.0, Outcome::Converged),
            row(Entrant::Replicon, 10.0, 200.0, Outcome::Converged),
            row(Entrant::RepliconQuantised, 8.0, 100.0, Outcome::Converged),
            row(Entrant::Naia, 0.5, 10.0, Outcome::Diverged),
        ];
        let cells = cells(&rank(&rows)[0]);
        assert_eq!([&cells[4], &cells[6]], ["8.00x less", "4.00x less"]);
    }
}

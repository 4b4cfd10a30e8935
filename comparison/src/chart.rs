//! The rows as an SVG chart. It has no background, and its colours suit light and dark pages alike.

use crate::row::{Entrant, Figures, Outcome, Row};
use crate::table::{ENCRYPTION, VERSIONS, number};

const INK: &str = "#787f88";
const WIDTH: f64 = 960.0;
/// Where the libraries' names end.
const NAMES: f64 = 236.0;
const PANEL_WIDTH: f64 = 290.0;
const TOP: f64 = 58.0;
const ROW_HEIGHT: f64 = 19.0;
/// Between workloads.
const GAP: f64 = 14.0;

/// One cost of every row, as bars on a log scale.
struct Panel {
    title: &'static str,
    left: f64,
    cost: fn(Figures) -> f64,
}

const PANELS: [Panel; 2] = [
    Panel { title: "Server CPU: median ms a tick", left: 246.0, cost: |of| of.server_ms_median },
    Panel { title: "Bytes a client a tick", left: 612.0, cost: |of| of.bytes_per_client_tick },
];

fn paint(library: Entrant) -> &'static str {
    match library {
        Entrant::Bunchwire => r##"fill="#e8710a""##,
        Entrant::Replicon => r##"fill="#3b82d6""##,
        Entrant::RepliconQuantised => r##"fill="#3b82d6" fill-opacity="0.6""##,
        Entrant::Naia => r##"fill="#1f9e89""##,
        Entrant::NaiaQuantised => r##"fill="#1f9e89" fill-opacity="0.6""##,
    }
}

fn text(x: f64, y: f64, attributes: &str, words: &str) -> String {
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\" {attributes}>{words}</text>\n")
}

impl Panel {
    /// Takes each row with the height of its top.
    fn draw(&self, rows: &[(f64, &Row)], bottom: f64) -> String {
        let costs = rows.iter().filter_map(|(_, row)| row.figures.map(self.cost));
        let powers = costs.filter(|&cost| cost > 0.0).map(f64::log10);
        let low = powers.clone().reduce(f64::min).map_or(0.0, |least| least.ceil() - 1.0);
        let high = powers.fold(low + 1.0, f64::max).ceil();
        let length = |power: f64| ((power - low) / (high - low)).max(0.0) * PANEL_WIDTH;

        let mut svg = text(self.left, 20.0, r#"font-size="14" font-weight="bold""#, self.title);
        for power in low as i32..=high as i32 {
            let x = self.left + length(power.into());
            let label = format!("{:.*}", (-power).max(0) as usize, 10f64.powi(power));
            svg += &text(x, TOP - 14.0, r#"text-anchor="middle" font-size="11""#, &label);
            svg += &format!(
                "<path d=\"M{x:.1} {}V{bottom}\" stroke=\"{INK}\" stroke-opacity=\"0.25\"/>\n",
                TOP - 8.0
            );
        }
        for &(y, row) in rows {
            let cost = row.figures.map(self.cost);
            let width = cost.map_or(0.0, |cost| length(cost.log10()));
            let mark = match row.outcome {
                Outcome::Converged => "",
                Outcome::Diverged => " (wrong)",
                Outcome::Unfinished(_) => " †",
            };
            svg += &format!(
                "<rect x=\"{}\" y=\"{y}\" width=\"{width:.1}\" height=\"14\" rx=\"2\" {}/>\n",
                self.left,
                paint(row.library)
            );
            let label = cost.map_or(String::new(), number) + mark;
            svg += &text(self.left + width + 5.0, y + 11.0, "", &label);
        }
        svg
    }
}

pub fn chart(rows: &[Row]) -> String {
    let (mut body, mut placed, mut y) = (String::new(), Vec::new(), TOP);
    for workload in rows.chunk_by(|a, b| a.workload == b.workload) {
        body += &text(8.0, y + 11.0, r#"font-size="14" font-weight="bold""#, workload[0].workload);
        for row in workload {
            body += &text(NAMES, y + 11.0, r#"text-anchor="end""#, row.library.label());
            placed.push((y, row));
            y += ROW_HEIGHT;
        }
        y += GAP;
    }
    body.extend(PANELS.iter().map(|panel| panel.draw(&placed, y - GAP)));
    let mut notes =
        vec![format!("Log scales; shorter is better. Against {VERSIONS}. {ENCRYPTION}")];
    if rows.iter().any(|row| matches!(row.outcome, Outcome::Unfinished(_))) {
        notes.push("† Did not finish. The figures are of the ticks that it ran.".into());
    }
    for note in notes {
        body += &text(8.0, y + 11.0, "", &note);
        y += ROW_HEIGHT;
    }
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{y}\" \
         viewBox=\"0 0 {WIDTH} {y}\" font-family=\"sans-serif\" font-size=\"12\" fill=\"{INK}\">\n\
         <title>Server CPU and bytes of Bunchwire, {VERSIONS}</title>\n{body}</svg>\n"
    )
}

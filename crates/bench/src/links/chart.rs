//! Update age over time as an SVG chart. It has no background, and its colours suit light and dark pages alike.

use std::time::Duration;

use super::{Leg, Measure, NEAR, TICK, WALKERS};

const INK: &str = "#787f88";
const LEFT: f64 = 56.0;
const TOP: f64 = 58.0;
const WIDTH: f64 = 890.0;
const HEIGHT: f64 = 260.0;
/// The ages that have a line across, on a log scale. Others are drawn within them.
const MARKS_MS: [f64; 7] = [20.0, 50.0, 100.0, 200.0, 500.0, 1000.0, 2000.0];
/// Each point is the mean of this many frames.
const FRAMES: usize = 6;

fn y_of(millis: f64) -> f64 {
    let [least, .., most] = MARKS_MS;
    TOP + HEIGHT * (most / millis.clamp(least, most)).log(most / least)
}

/// Draws the legs side by side.
pub fn chart(legs: &[Leg]) -> String {
    let frames = Vec::from_iter(legs.iter().flat_map(|leg| leg.frames.iter().copied()));
    let (leg_width, bottom) = (WIDTH / legs.len() as f64, TOP + HEIGHT);
    let rule = |path: String| format!(r#"<path d="{path}" stroke="{INK}" stroke-opacity="0.25"/>"#);
    let text = |x: f64, y: f64, attributes: &str, words: &str| {
        format!(r#"<text x="{x:.1}" y="{y:.1}" {attributes}>{words}</text>"#)
    };
    let title = format!("The age of a client's copies of {WALKERS} moving actors, in ms");
    let mut parts = vec![text(8.0, 20.0, r#"font-size="14" font-weight="bold""#, &title)];
    for millis in MARKS_MS {
        parts.push(rule(format!("M{LEFT} {:.1}h{WIDTH}", y_of(millis))));
        parts.push(text(
            LEFT - 6.0,
            y_of(millis) + 4.0,
            r#"text-anchor="end""#,
            &millis.to_string(),
        ));
    }
    for (number, leg) in (0..).zip(legs) {
        let x = LEFT + leg_width * f64::from(number);
        parts.push(rule(format!("M{x:.1} {}V{bottom}", TOP - 20.0)));
        parts.push(text(x + leg_width / 2.0, TOP - 8.0, r#"text-anchor="middle""#, leg.link));
    }
    let lines: [(_, _, Measure); 3] = [
        ("#1f9e89", "the oldest".to_owned(), |it| it.oldest),
        ("#3b82d6", "the mean of all".to_owned(), |it| it.mean),
        ("#e8710a", format!("within {NEAR} m"), |it| it.near),
    ];
    for (number, (colour, name, age)) in (0..).zip(lines) {
        let points = frames.chunks(FRAMES).enumerate().map(|(at, some)| {
            let mean = some.iter().map(age).sum::<Duration>() / some.len() as u32;
            let x = LEFT + WIDTH * (at * FRAMES) as f64 / frames.len() as f64;
            format!("{x:.1},{:.1}", y_of(mean.as_secs_f64() * 1000.0))
        });
        let points = Vec::from_iter(points).join(" ");
        parts.push(format!(
            r#"<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="1.5"/>"#
        ));
        let paint = format!(r#"fill="{colour}" font-weight="bold""#);
        parts.push(text(LEFT + 130.0 * f64::from(number), bottom + 22.0, &paint, &name));
    }
    let seconds = (TICK * (frames.len() / legs.len()) as u32).as_secs_f64();
    let note = format!("Each link lasts {seconds:.0} s. Log scale; lower is better.");
    parts.push(text(LEFT + WIDTH, bottom + 22.0, r#"text-anchor="end""#, &note));
    let (width, height, body) = (LEFT + WIDTH + 14.0, bottom + 32.0, parts.join("\n"));
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {width} {height}\" font-family=\"sans-serif\" font-size=\"12\" fill=\"{INK}\">\n\
         <title>{title}</title>\n{body}\n</svg>\n"
    )
}

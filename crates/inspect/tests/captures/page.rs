//! What goes into the page. `tests/browser` has what becomes of it.

use bunchwire::config::WireLayout;
use bunchwire_inspect::{Options, Page, Report, inspect};
use serde_json::{Value, json};

use crate::script::{Client, Script, Server, block, level_actor, unreliable};
use crate::support::pcap;

fn page_of(script: &Script, title: &str) -> (String, Report) {
    let (mut page, mut html) = (Page::default(), Vec::new());
    let report = inspect(&pcap(&script.datagrams)[..], &Options::default(), &mut page).unwrap();
    page.write(&report, &Options::default(), title, &mut html).unwrap();
    (String::from_utf8(html).unwrap(), report)
}

fn data(html: &str, id: &str) -> Value {
    let (_, rest) = html.split_once(&format!(r#"id="{id}">"#)).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

#[test]
fn no_text_can_end_the_element_that_holds_it() {
    let name = "</script><!--<script>";
    let (html, _) = page_of(&Script::logged_in(WireLayout::V5_7, name), name);
    assert!(!html.contains(name));
    let summary = data(&html, "summary");
    assert_eq!([&summary["title"], &summary["connections"][0]["player"]], [name; 2]);
}

#[test]
fn a_long_life_is_merged_into_runs_that_keep_its_totals_and_a_short_one_is_not() {
    const LONG_LIVES: u32 = 100;
    let mut script = Script::logged_in(WireLayout::V5_7, "Ann");
    for channel in 3..4 + LONG_LIVES {
        let open = script.reliable(Server, channel, level_actor(15)).opening();
        script.send(Server, &[open]);
    }
    for tick in 0..2000 {
        let first = if (1000..1050).contains(&tick) { 3 } else { 4 };
        let updates =
            Vec::from_iter((first..4 + LONG_LIVES).map(|it| unreliable(it, block(None, 4))));
        if tick % 10 == 5 {
            script.lose(Server, &updates)
        } else {
            script.send(Server, &updates)
        }
        script.send(Client, &[]);
    }
    let (html, report) = page_of(&script, "");
    let timeline = data(&html, "connection-1");
    for (at, is_merged) in [(1, false), (2, true)] {
        let (track, life) = (&timeline[0][at][3], &report.channels[at]);
        let rows =
            Vec::from_iter(track[0].as_array().unwrap().iter().filter(|row| row[1] == "update"));
        let sum = |field: usize, default| {
            rows.iter().map(|row| row[field].as_u64().unwrap_or(default)).sum::<u64>()
        };
        assert_eq!((sum(7, 1), sum(5, 0)), (life.updates, life.lost));
        assert_eq!(track[1][0].as_array().unwrap().len() as u64, life.lost);
        assert_eq!((rows.len() as u64) < life.updates, is_merged);
    }
    let buckets =
        timeline[2]["all"]["bits"].as_array().unwrap().iter().flat_map(|it| it.as_array().unwrap());
    assert_eq!(buckets.filter_map(Value::as_u64).sum::<u64>(), 8 * report.bytes);
}

#[test]
fn losses_that_the_capture_lacks_span_the_time_between_their_neighbours() {
    let mut script = Script::logged_in(WireLayout::V5_7, "Ann");
    let last_ms = |script: &Script| script.datagrams.last().unwrap().time.as_millis() as u64;
    let mut gaps = Vec::new();
    for count in [20, 1] {
        script.send(Server, &[]);
        let after = last_ms(&script);
        for _ in 0..count {
            script.lose(Server, &[]);
            script.datagrams.pop();
            script.send(Client, &[]);
        }
        script.send(Server, &[]);
        gaps.push(([after, last_ms(&script)], count));
    }
    script.send(Client, &[]);
    let track = &data(&page_of(&script, "").0, "connection-1")[1];
    assert_eq!((&track[1], &track[2]), (&json!([[], [], []]), &json!([gaps, []])));
}

use std::time::Duration;

use bunchwire::host::Site;
use bunchwire::internals::guards::DASHBOARD_ROWS;
use bunchwire::replay::Replay;
use bunchwire::testkit::Testbed;
use serde_json::json;

use crate::rig::{Hero, Rig, setup};

/// The tests in Chromium play it, as a replay of a game that the command does not know.
const HEROES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/browser/heroes.replay");

/// For ten seconds Ann walks along x at 10 a second, from one hero who stands still to another.
fn record_heroes(marks_at_the_end: usize) -> Vec<u8> {
    let mut bed = Testbed::new(setup(), 0).unwrap();
    let [hero, ..] =
        [0.0, -20.0, 120.0].map(|x| bed.server.spawn(Hero { position: [x, 0.0, 0.0] }).unwrap());
    let ann = bed.join("Ann");
    let ann = bed.player(ann);
    bed.server.possess(ann, hero).unwrap();
    bed.server.start_recording().unwrap();
    for tick in 0..=300 {
        bed.server[hero].position[0] = tick as f32 / 3.0;
        match tick {
            150 => bed.server.mark("halfway"),
            240 => bed.server.mark("<img src=x onerror=alert(1)>"),
            300 => (0..marks_at_the_end).for_each(|_| bed.server.mark("end")),
            _ => {}
        }
        bed.step();
    }
    bed.server.stop_recording();
    bed.server.take_recording()
}

fn playing(replay: Vec<u8>) -> Rig {
    let mut setup = setup();
    setup.settings.net_server_max_tick_rate = 120;
    let mut rig = Rig::with(&setup, Site::local(0));
    rig.server.play(Replay::from_bytes(replay).unwrap()).unwrap();
    rig
}

#[test]
fn the_replay_for_the_tests_in_chromium_still_plays() {
    if std::env::var_os("RECORD_HEROES").is_some() {
        std::fs::write(HEROES, record_heroes(0)).unwrap();
    }
    let advice = "run this test with RECORD_HEROES=1";
    let replay = Replay::open(HEROES).expect(advice);
    assert_eq!((replay.marks().len(), replay.damage()), (2, None), "{advice}");
}

#[test]
fn a_replays_playhead_cast_and_marks_are_told_and_the_marks_in_parts() {
    let mut rig = playing(record_heroes(DASHBOARD_ROWS));
    rig.console("demopause");
    rig.console("demoscrub 5.01");
    let replay = rig.data("status")["replay"].take();
    assert_eq!((&replay["paused"], &replay["marks"]), (&json!(true), &json!(DASHBOARD_ROWS + 2)));
    assert!((replay["seconds"].as_f64().unwrap() - 5.0).abs() < 0.01, "{replay}");
    assert_eq!(replay["cast"][0][1], "Ann");

    let mut marks = |from| rig.data(&format!("marks?from={from}")).as_array().unwrap().clone();
    assert_eq!(marks(0)[0]["name"], "halfway");
    assert_eq!([0, DASHBOARD_ROWS, usize::MAX].map(|it| marks(it).len()), [DASHBOARD_ROWS, 2, 0]);
    assert_eq!(rig.get("/dashboard/marks?from=0").status, 401);
    assert!(Rig::new().data("status")["replay"].is_null());
}

#[test]
fn frames_in_which_a_replay_has_no_tick_due_are_not_charted_as_ticks() {
    let mut rig = playing(record_heroes(0));
    while rig.now < Duration::from_secs(2) {
        rig.tick();
    }
    let status = rig.data("status");
    let ticks = status["ticks"].as_array().unwrap().len();
    assert!((59..=(rig.now.as_secs_f64() * 30.0) as usize + 2).contains(&ticks), "{ticks}");
    assert_eq!(status["tick_rate"].as_f64().unwrap().round(), 30.0);
}

#[test]
fn a_spectator_is_listed_and_counted_apart_from_the_players() {
    let mut rig = playing(record_heroes(0));
    rig.open_over_udp("Sam");
    rig.tick_until("the spectator joins", |rig| rig.server.spectators().count() == 1);
    let row = rig.data("status")["players"][0].take();
    assert_eq!((&row["name"], &row["spectator"]), (&json!("Sam"), &json!(true)));
    let text = rig.get("/metrics").body;
    for line in ["bunchwire_spectators 1", r#"bunchwire_players{state="connected"} 0"#] {
        assert!(text.lines().any(|it| it == line), "no {line} in {text}");
    }
}

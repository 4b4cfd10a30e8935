//! A capture that one release wrote opens, whole, in every later one, and its JSON keeps its fields.
//!
//! The files are never to be changed or regenerated. A new format gets a folder beside theirs.

use bunchwire_inspect::{Options, inspect};
use serde_json::{Map, Value, json};

use crate::game::steps_flown;
use crate::support::Reading;

/// The server's `--capture` of two seconds of a sealed `--match`. Ann joins, and a bot walks for
/// a while. Ann's crate is changed, called and destroyed, and five packets to her are lost. Another
/// crate sleeps, wakes and is torn off. Then she is kicked. Her values here are what her client printed.
const V1: &[u8] = include_bytes!("../stored/v1/match.pcapng");
const ANNS_CRATE: u64 = 158;

/// A server's capture under lag and loss. Ann's ship makes its [flight](crate::game::flight), and is named and
/// called. Three turrets spawn in one train, and are destroyed in another.
const V2: &[u8] = include_bytes!("../stored/v2/flight.pcapng");
const ANNS_SHIP: u64 = 6;

fn anns_events(reading: &Reading, actor: u64) -> impl Iterator<Item = &Value> {
    reading.events.iter().filter(move |it| it["connection"] == 1 && it["actor"] == actor)
}

#[test]
fn the_capture_of_version_1_has_all_its_counts_and_classes() {
    let reading = Reading::of(V1);
    let report = &reading.report;
    assert_eq!(reading.counts(), [171, 10, 0, 360, 106, 12]);
    assert_eq!((report.bytes, report.seal_bytes, report.bits.unread), (15_372, 4685, 0));
    assert!(report.problems.is_empty(), "{:?}", report.problems);

    let connections = report.connections.iter().map(|it| {
        let to_client = it.traffic.to_client;
        json!([it.player, it.sealed, it.ending, to_client.lost, to_client.resent])
    });
    let expected = [
        json!(["Ann", true, { "reason": "kicked", "detail": "good game" }, 5, 1]),
        json!(["Bot001", true, { "reason": "disconnect", "detail": "" }, 0, 0]),
    ];
    assert_eq!(Vec::from_iter(connections), expected);

    let classes = report.classes.iter().map(|it| (&*it.class, it.actors, it.updates, it.calls));
    let expected = [
        ("Character", 10, 576, 12),
        ("Crate", 2, 6, 3),
        ("Pickup", 38, 0, 0),
        ("GameState", 1, 7, 0),
        ("PlayerState", 2, 1, 0),
        ("PlayerController", 2, 0, 0),
    ];
    assert_eq!(Vec::from_iter(classes), expected);

    let crates = report.channels.iter().filter(|it| it.class.as_deref() == Some("Crate"));
    let reasons = Vec::from_iter(crates.filter_map(|it| it.close_reason.as_deref()));
    assert_eq!(reasons, ["destroyed", "dormancy", "tearoff"]);
}

#[test]
fn the_capture_of_version_1_has_the_values_that_the_client_ended_with() {
    let reading = Reading::of(V1);
    let last_values = |actor| {
        let states = anns_events(&reading, actor)
            .filter(|it| it["event"] == "spawn" || it["event"] == "update");
        json!(Map::from_iter(states.flat_map(|it| it["values"].as_object().unwrap().clone())))
    };
    let expected = json!({
        "position": [2.0, -2.25, 3.0], "health": 77, "armour": 65535, "target": 2,
        "label": "ab".repeat(750), "items": [1, 5, 2147483647, 4], "secret": "hush",
    });
    assert_eq!(last_values(ANNS_CRATE), expected);
    assert_eq!(anns_events(&reading, ANNS_CRATE).next().unwrap()["values"]["label"], "first aid é");

    // It has moved in every tick, each time by a difference from an earlier state.
    let hunter = json!({
        "position": [3.31, 17.51, 0.0], "yaw": 1.440312, "health": 100, "down": 0, "teleports": 0,
    });
    assert_eq!(last_values(10), hunter);
    assert_eq!(last_values(20), json!({ "position": [-69.53, -16.32, 0.0], "kind": "Health" }));
    assert_eq!(last_values(152), json!({ "pawn": 156, "player_state": 154 }));
    assert_eq!(last_values(162), json!({ "name": "Bot001", "connected": false }));
    let score = json!({
        "name": "Bot001", "points": 0, "deaths": 0, "is_bot": false, "is_connected": false,
    });
    let state = last_values(2);
    assert_eq!(json!([state["leader"], state["scores"][9]]), json!([18, [164, score]]));
}

#[test]
fn the_capture_of_version_1_has_its_calls_with_their_arguments() {
    let reading = Reading::of(V1);
    let calls = reading.all("call").map(|it| json!([it["from"], it["name"], it["values"]]));
    let input = json!({ "walk": [-0.92, -0.4], "aim": 3.55222, "trigger": null });
    let expected = [
        json!(["client", "Poke", { "0": -41 }]),
        json!(["server", "Tell", { "0": 42 }]),
        json!(["server", "Shout", { "0": 9_007_199_254_740_993_i64 }]),
        json!(["client", "Inputs", { "first": 1, "steps": [{ "view": 0, "input": input }] }]),
    ];
    assert_eq!(Vec::from_iter(calls.take(4)), expected);
}

#[test]
fn the_capture_of_version_2_has_every_step_spawn_call_and_close() {
    let reading = Reading::of(V2);
    assert_eq!((reading.counts(), reading.report.bits.unread), ([189, 5, 0, 124, 6, 4], 0));
    assert!(reading.report.problems.is_empty(), "{:?}", reading.report.problems);
    assert_eq!(steps_flown(&reading, ANNS_SHIP), Vec::from_iter(1..=90));
    assert!(anns_events(&reading, ANNS_SHIP).any(|it| it["values"]["name"] == "Aurora"));

    let ammo = reading.all("spawn").filter_map(|it| it["values"]["ammo"].as_u64());
    assert_eq!(Vec::from_iter(ammo), [1, 2, 3]);
    let closes = reading.report.channels.iter().filter_map(|it| it.close_reason.as_deref());
    assert_eq!(Vec::from_iter(closes), ["destroyed"; 3]);
    let calls = Vec::from_iter(reading.all("call").map(|it| &it["values"]));
    assert_eq!(json!(calls), json!([{ "0": 7, "1": 8 }, { "force": 9 }]));
}

#[test]
fn the_json_has_every_field_that_is_promised() {
    let reading = Reading::of(V1);
    let all = json!({ "report": reading.report, "event": reading.events[0] });
    let promised = [
        ("/event", "event time frame connection from packet channel actor class bits"),
        ("/event", "name text values"),
        ("/report", "frames datagrams bytes seal_bytes started seconds handshakes undecoded"),
        ("/report", "bunches spawns paths problems"),
        ("/report/bits", "actors packet_headers bunch_headers control exports other_channels"),
        ("/report/bits", "repeated handshakes unread undecoded"),
        ("/report/connections/0", "number player client server map first_seen last_seen ending"),
        ("/report/connections/0", "wire_layout wire_layout_from magic_bits sealed has_handshake"),
        ("/report/connections/0", "network_version to_server"),
        ("/report/connections/0/to_client", "datagrams bytes undecoded packets lost missing"),
        ("/report/connections/0/to_client", "late duplicates resent ack_ms"),
        ("/report/connections/0/story/0", "time from text"),
        ("/report/connections/0/exports/0", "id path"),
        ("/report/channels/0", "connection channel kind actor class name first_seen last_seen"),
        ("/report/channels/0", "opened acknowledged closed close_reason pooled updates calls"),
        ("/report/channels/0", "lost resent"),
        ("/report/channels/0/bits", "to_client to_server"),
        ("/report/classes/0", "class actors updates calls bits"),
        ("/report/properties/0", "class property count bits"),
        ("/report/actors/0", "id class name channels updates calls bits"),
    ];
    for (object, fields) in promised {
        for pointer in fields.split(' ').map(|field| format!("{object}/{field}")) {
            assert!(all.pointer(&pointer).is_some(), "{pointer} is gone");
        }
    }
    // As the console writes it.
    assert_eq!(all["report"]["channels"][0]["kind"], "control");
}

#[test]
fn a_capture_of_a_later_version_is_refused_with_both_numbers() {
    const MARK: &[u8] = b"bunchwire-capture/1 ";
    let mut capture = V1.to_vec();
    let start = capture.windows(MARK.len()).position(|it| it == MARK).unwrap();
    capture[start + MARK.len() - 2] = b'3';
    let error = inspect(&capture[..], &Options::default(), &mut ()).unwrap_err().to_string();
    assert!(error.contains("of version 3") && error.contains("versions up to 2"), "{error}");
}

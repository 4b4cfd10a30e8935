//! The commands without a console, and what stops a command from starting.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::inspect::STORED;
use crate::process::{Machine, bunchwire, closed_pipe, complaint, has};

const INI: &str = r#"[/Script/OnlineSubsystemUtils.IpNetDriver]
;ReplicationDriverClassName="/Script/ReplicationGraph.BasicReplicationGraph"
ReplicationDriverClassName="/Script/ALSV.BaseReplicationGraph"
NetConnectionClassName="/Script/ALSV.BaseConnection"
NetServerMaxTickRate=1000
; 连接超时时间
ConnectionTimeout=600.0
"#;

fn ini_file(machine: &Machine, text: &str) -> String {
    let path = machine.dir().join("DefaultEngine.ini");
    fs::write(&path, text).unwrap();
    path.to_str().unwrap().into()
}

fn report(command: &mut Command) -> Value {
    let output = command.arg("--json").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn the_demo_tells_a_channels_life_in_order_and_ends_equal() {
    let output = bunchwire(&["demo"]).output().unwrap();
    let story = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{story}{}", String::from_utf8_lossy(&output.stderr));
    let mut lines = story.lines();
    for word in [
        " opened ",
        " bound ",
        " acknowledged ",
        "destroys",
        " closing ",
        " pooled ",
        " reused ",
        " exported ",
        "timeout",
        "is back",
        "restores the match",
        "is back",
        "lacks Crate.weight",
        "equal in all",
    ] {
        assert!(lines.any(|line| line.contains(word)), "{word:?} is out of place in:\n{story}");
    }
}

#[test]
fn bots_join_walk_and_report_those_turned_away() {
    let machine = Machine::new();
    let (mut server, addr) = machine.server(&["--set", "MaxPlayers=3"]);
    let bots = report(&mut machine.command(&["bots", &addr, "--count", "4", "--seconds", "5"]));
    assert!(has(&bots, &json!({ "bots": 4, "joined": 3 })), "{bots}");
    assert!(has(&bots["errors"][0], &json!({ "reason": "refused", "count": 1 })), "{bots}");
    assert!(
        bots["bytes_received"].as_u64() > Some(0) && bots["round_trip_ms"]["median"].is_number()
    );
    for _ in 0..3 {
        server.event("left", json!({ "reason": "disconnect" }));
    }
    server.event("rpc", json!({ "name": "Inputs" }));
}

#[test]
fn bots_fail_if_none_joins() {
    let machine = Machine::new();
    let (_server, addr) = machine.server(&["--set", "NetworkVersion=7"]);
    let output = machine.command(&["bots", &addr, "--seconds", "45"]).output().unwrap();
    let error = String::from_utf8(output.stderr).unwrap();
    assert!(
        !output.status.success() && error.contains("no bot joined") && error.contains("version"),
        "{error}"
    );
}

#[test]
fn an_ini_file_that_names_the_games_own_classes_runs_a_match() {
    let machine = Machine::new();
    let file = ini_file(&machine, INI);
    let (_server, addr) = machine.server(&["--config", &file, "--match"]);
    let (mut client, _) = machine.join(&addr, "Ann", &["--config", &file]);
    client.event("spawned", json!({ "class": "Pickup" }));
    let bot = client.row("actors", json!({ "class": "Character", "role": "simulated" })).unwrap();
    client.event("changed", json!({ "id": bot["id"] }));
}

#[test]
fn config_layers_files_then_switches_then_overrides() {
    let machine = Machine::new();
    let file = ini_file(&machine, INI);
    let switch = "-ini:Engine:[/Script/OnlineSubsystemUtils.IpNetDriver]:NetServerMaxTickRate=60";
    let args = ["config", "--set", "Port=9", switch, "-port=8", "--config", &file];
    let config = report(&mut bunchwire(&args));
    let expected = json!({
        "settings": { "NetServerMaxTickRate": 60, "Port": 9 },
        "origins": { "ConnectionTimeout": format!("{file}:7"), "MaxPlayers": "default" },
        "warnings": [],
    });
    assert!(has(&config, &expected), "{config}");
    assert_eq!(config["settings"]["ConnectionTimeout"].as_f64(), Some(600.0));
}

#[test]
fn unknown_classes_stop_a_server_or_client_but_config_only_warns() {
    let machine = Machine::new();
    let file = ini_file(&machine, &INI.replace("ALSV", "Other"));
    let warnings = report(&mut bunchwire(&["config", "--config", &file]))["warnings"].to_string();
    assert!(
        warnings.contains("Other.BaseRep") && warnings.contains("Other.BaseConn"),
        "{warnings}"
    );
    for args in [&["server", "--listen", "127.0.0.1:0"][..], &["client"]] {
        let error = complaint(machine.command(args).args(["--config", &file]));
        assert!(error.contains("/Script/ALSV.BaseReplicationGraph"), "{error}");
    }
}

#[test]
fn a_command_that_cannot_start_names_the_cause() {
    let machine = Machine::new();
    let (_server, taken) = machine.server(&[]);
    let file = ini_file(&machine, &INI.replace("600.0", "soon"));
    for (args, cause) in [
        (&["server", "--listen", &taken][..], "choose another port"),
        (&["server", "--listen", "127.0.0.1"], "an IP address and a port"),
        (&["client", "127.0.0.1:port"], "not a port"),
        (&["client", "?PlayerName=Ann"], "names no server"),
        (&["client", "--set", "ConectionTimeout=1"], "did you mean ConnectionTimeout?"),
        (&["client", "--config", &file], "DefaultEngine.ini:7: ConnectionTimeout"),
        (&["client", "--config", "absent.ini"], "cannot read absent.ini"),
        (&["client", "-prot=1"], "did you mean port?"),
        (&["bots", &taken, "--seconds", "0"], "above 0"),
    ] {
        let error = complaint(machine.command(args).arg("--json"));
        assert!(error.contains(cause), "{args:?}: {error}");
    }
}

const PRINTERS: [&[&str]; 6] = [
    &["schema"],
    &["config"],
    &["inspect", STORED],
    &["inspect", STORED, "--events"],
    &["sim", "--seeds=1"],
    &["bench", "arena", "--clients=1", "--actors=1", "--ticks=1"],
];

#[test]
fn a_reader_that_leaves_is_no_failure() {
    for args in PRINTERS {
        let output = bunchwire(args).stdout(closed_pipe()).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{args:?}: {output:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_is_lost_to_a_full_disk_is_a_failure() {
    for args in PRINTERS {
        let full = fs::File::options().write(true).open("/dev/full").unwrap();
        let error = complaint(bunchwire(args).stdout(full));
        assert!(error.contains("cannot write to standard output"), "{args:?}: {error}");
    }
}

#[test]
fn sim_and_bench_report_the_fields_that_scripts_read() {
    let sim = report(&mut bunchwire(&["sim", "--seeds", "2", "--seed", "7"]));
    assert_eq!((&sim["seeds"], &sim["failures"]), (&json!(2), &json!([])));

    let bench = report(&mut bunchwire(&[
        "bench",
        "arena",
        "--clients=2",
        "--actors=50",
        "--ticks=5",
        "--loss=5",
    ]));
    assert_eq!(bench["converged"], true);
    for field in ["server_ms_median", "server_ms_p99", "bytes_per_client_tick"] {
        assert!(bench[field].as_f64().unwrap() > 0.0, "{bench}");
    }
}

#[test]
fn bench_links_draws_a_chart_and_runs_through_a_relay() {
    let folder = tempfile::tempdir().unwrap();
    let chart = folder.path().join("links.svg");
    let legs = |options: &[&str]| {
        let output = bunchwire(&["--json", "bench", "links"]).args(options).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        let lines = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
        lines.collect::<Result<Vec<serde_json::Value>, _>>().unwrap()
    };
    let simulated = legs(&["--ticks=90", "--chart", chart.to_str().unwrap()]);
    let age = |leg: usize, of: &str| simulated[leg][of].as_f64().unwrap().round();
    // 15 and 125 ms each way, in whole ticks.
    assert_eq!([age(0, "mean_ms"), age(1, "mean_ms")], [33.0, 133.0]);
    assert!(age(5, "near_ms") < age(5, "mean_ms"), "{simulated:?}");
    assert_eq!(std::fs::read_to_string(chart).unwrap().matches("<polyline").count(), 3);

    let relayed = legs(&["--ticks=8", "--udp"]);
    assert!(
        relayed.len() == 7 && relayed[0]["bytes_per_second"].as_f64() > Some(0.0),
        "{relayed:?}"
    );
}

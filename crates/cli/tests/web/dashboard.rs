use std::net::TcpListener;

use bunchwire::Dormancy;
use bunchwire::host::{HostError, Site};
use bunchwire::internals::guards::{DASHBOARD_DOTS, DASHBOARD_ROWS, DASHBOARD_SWEEP};
use serde_json::{Value, json};

use crate::rig::{Hero, Rig, TOKEN, http, setup};

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

#[test]
fn the_page_its_data_and_the_console_need_the_token() {
    let mut rig = Rig::new();
    let (short, long) = (&TOKEN[..TOKEN.len() - 1], format!("{TOKEN}x"));
    for route in ["GET /", "GET /dashboard/status", "GET /dashboard/map", "POST /dashboard/console"]
    {
        let mut statuses = |token: &str| {
            let in_query = format!("{route}?token={token} HTTP/1.1");
            let in_header = format!("{route} HTTP/1.1\r\nAuthorization: Bearer {token}");
            [in_query, in_header].map(|request| rig.request(&request, "spawn Hero").status)
        };
        assert_eq!(["", short, &long].map(&mut statuses), [[401; 2]; 3], "{route}");
        assert_eq!(statuses(TOKEN), [200; 2], "{route}");
    }
    assert_eq!(rig.get("/").status, 401);
    assert_eq!(rig.server.actors().count(), 2);
}

#[test]
fn a_site_is_on_loopback_with_a_new_token_and_a_weak_one_is_refused() {
    let mut server = Rig::new().server;
    let [first, second] = [(); 2].map(|()| server.serve(Site::local(0)).unwrap().clone());
    assert!(first.addr.ip().is_loopback() && first.token != second.token);
    assert_eq!(second.url(), format!("http://{}/?token={}", second.addr, second.token));
    for token in ["", "hunter2", "long enough, but with blanks"] {
        assert!(matches!(server.serve(Site::local(0).token(token)), Err(HostError::Token)));
    }
}

#[test]
fn a_taken_port_is_named_and_a_dropped_host_frees_its_own() {
    let (taken, mut other) = (Rig::new(), Rig::new());
    let addr = taken.addr;
    let error = other.server.serve(Site::at(addr)).err().unwrap().to_string();
    assert!(error.contains(&addr.to_string()) && error.contains("choose another port"), "{error}");
    drop(taken);
    TcpListener::bind(addr).unwrap();
}

#[test]
fn a_games_files_are_open_to_all_and_cannot_replace_the_dashboard() {
    let site = Site::local(0).file("play", "text/html", "<p>").file("/", "text/html", "mine");
    let rig = Rig::with(&setup(), site.file("/{a}.wasm", "application/wasm", [0x1f, 0x8b, 8]));
    let get = |path| http(rig.addr, &format!("GET {path} HTTP/1.1"), "");
    assert_eq!(get("/play?PlayerName=Ann").body, "<p>");
    assert!(get("/{a}.wasm").head.contains("content-encoding: gzip"));
    assert!(!get("/play").head.contains("gzip"));
    assert_eq!(["/", "/b.wasm", "/../Cargo.toml"].map(|path| get(path).status), [401, 404, 404]);
}

#[test]
fn the_status_has_kept_players_the_chosen_ones_channels_and_why() {
    let mut rig = Rig::new();
    rig.join_over_udp("Ann");
    rig.join_over_udp("Bob");
    rig.udp_clients[1].disconnect();
    rig.tick_until("Bob is kept", |rig| rig.server.players().any(|it| it.connection.is_none()));
    let far = rig.server.spawn(Hero { position: [300.0, 0.0, 0.0] }).unwrap().id().guid();

    let status = rig.data(&format!("status?player=1&actor={far}"));
    let [ann, bob] = list(&status["players"]) else { panic!("{status}") };
    assert!(ann["link"]["round_trip_ms"].is_f64() && ann["link"]["websocket"] == false, "{ann}");
    assert!(bob["name"] == "Bob" && bob["link"].is_null(), "{bob}");
    let is_pawns = |row: &Value| row["actor"] == ann["pawn"] && row["class"] == "Hero";
    assert!(list(&status["channels"]["rows"]).iter().any(is_pawns), "{status}");
    assert!(status["actor"]["why"].as_str().unwrap().contains("300.0 away"), "{status}");
    let heroes = list(&status["classes"]).iter().find(|class| class["name"] == "Hero").unwrap();
    assert!(heroes["bits"].as_u64() > Some(0) && !list(&status["ticks"]).is_empty());

    let nobody = rig.data("status?player=99&actor=0");
    assert!(nobody["channels"].is_null() && nobody["actor"].is_null());
}

#[test]
fn the_map_tells_what_the_chosen_player_has_and_how() {
    let mut rig = Rig::new();
    rig.join_over_udp("Ann");
    let mut spawn = |x| rig.server.spawn(Hero { position: [x, 0.0, 0.0] }).unwrap();
    let [_, asleep, leaving, _] = [10.0, 20.0, 30.0, 400.0].map(&mut spawn);
    rig.server.set_dormancy(asleep, Dormancy::All).unwrap();
    rig.tick_until("all is sent", |rig| rig.server.is_settled());
    rig.server[leaving].position[0] = 300.0;
    rig.tick();

    let map = rig.data("map?player=1&min_x=5");
    let dots = |sample: &str| list(&map[sample]["dots"]).iter().map(|dot| json!([dot[2], dot[4]]));
    let held = json!([[10.0, "open"], [20.0, "dormant"], [300.0, "lingering"]]);
    assert_eq!(Value::from_iter(dots("held")), held);
    assert_eq!(Value::from_iter(dots("others")), json!([[400.0, null]]));
    assert_eq!(map["bounds"], json!([0.0, 0.0, 400.0, 0.0]));
}

#[test]
fn a_large_world_is_swept_over_several_ticks_and_its_lists_are_cut() {
    let (mut rig, count) = (Rig::new(), 4 * DASHBOARD_SWEEP);
    for at in 0..count {
        let position = [1000.0 + (at % 256) as f32, (at / 256) as f32, 0.0];
        rig.server.spawn(Hero { position }).unwrap();
    }
    rig.join_over_udp("Ann");

    let before = rig.server.tick_number();
    let map = rig.data("map?player=1");
    assert!(rig.server.tick_number() - before > 4);
    assert_eq!((&map["others"]["offered"], list(&map["held"]["dots"]).len()), (&json!(count), 1));
    assert!((DASHBOARD_DOTS / 3..=DASHBOARD_DOTS).contains(&list(&map["others"]["dots"]).len()));
    let close_up = rig.data("map?min_x=1000&max_x=1009&min_y=0&max_y=9");
    assert_eq!(list(&close_up["others"]["dots"]).len(), 100);

    let reply = rig.console("actors");
    assert_eq!((list(&reply["actors"]).len(), &reply["cut"]), (DASHBOARD_ROWS, &json!(true)));
}

#[test]
fn the_console_runs_commands_and_explains_mistakes() {
    let mut rig = Rig::new();
    let spawned = rig.console("spawn Hero position=[1,2,3]");
    assert_eq!(spawned["text"], format!("spawned {}", spawned["id"]));
    assert_eq!(rig.server.iter::<Hero>().next().unwrap().1.position, [1.0, 2.0, 3.0]);
    for (line, cause) in [("spawn Hreo", "Hero"), ("sleep 9", "sleep"), ("frobnicate", "help")] {
        let reply = rig.console(line);
        assert!(
            reply["ok"] == false && reply["error"].as_str().unwrap().contains(cause),
            "{reply}"
        );
    }
    rig.console("quit");
    rig.tick_until("the server has shut down", |rig| rig.server.is_shut_down());
}

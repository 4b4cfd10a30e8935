//! Joining, leaving and coming back, on both transports.

use std::ffi::CString;
use std::ptr::null;
use std::time::{Duration, Instant};
use std::{fs, thread};

use bunchwire_c::bw_role::*;
use bunchwire_c::bw_state::*;

use crate::support::*;

fn join_with_ship(game: &mut Game, name: &str) -> (End, bw_player, bw_actor) {
    let ((client, player), ship) = (game.join(name), game.spawn(c"Ship"));
    ok(bw_possess(game.server.0, player, ship));
    game.run(5);
    (client, player, ship)
}

#[test]
fn both_ends_describe_a_player_and_its_pawn() {
    let mut game = Game::new(&[]);
    let (server, (ann, player, ship)) = (game.server, join_with_ship(&mut game, "Ann?Team=2"));
    let info = game.player(player);
    assert_eq!(
        (string(info.name), string(info.url)),
        ("Ann".into(), "?PlayerName=Ann?Team=2".into())
    );
    assert!(
        string(info.unique_id).starts_with("key:") && info.connected && info.round_trip_ms > 0.0
    );
    assert_eq!((ann.info().controller, ann.info().pawn, info.pawn), (info.controller, ship, ship));
    assert_eq!(game.event(ann, BW_EVENT_CONNECTED).text, string(server.info().server_key));
    assert_eq!(string(ann.actor_info(info.player_state).unwrap().class_name), "PlayerState");

    let [here, there] = [server, ann].map(|end| end.actor_info(ship).unwrap());
    assert_eq!((here.role, here.owner, here.player), (BW_ROLE_AUTHORITY, info.controller, player));
    assert_eq!((there.role, there.owned), (BW_ROLE_AUTONOMOUS, true));
    ok(bw_possess(server.0, player, 0));
    game.run(5);
    assert_eq!((ann.info().pawn, ann.actor_info(ship).unwrap().role), (0, BW_ROLE_SIMULATED));
}

#[test]
fn asking_about_one_thing_keeps_the_strings_of_the_others() {
    let mut game = Game::new(&[]);
    let (server, (_, player, ship)) = (game.server, join_with_ship(&mut game, "Ann"));
    let (name, class) = (game.player(player).name, server.actor_info(ship).unwrap().class_name);
    let map = server.info().map;
    assert!(server.has(game.spawn(c"Beacon")));
    assert_eq!([name, class, map].map(string), ["Ann", "Ship", "Port"]);
}

#[test]
fn a_console_command_reaches_a_server_that_allows_it() {
    let mut game = Game::new(&[c"bAllowServerCmd=True"]);
    let (ann, player) = game.join("Ann");
    let send = || unsafe { bw_server_cmd(ann.0, c"summon Ship".as_ptr()) };
    ok(send());
    game.run(5);
    let command = game.event(game.server, BW_EVENT_SERVER_CMD);
    assert_eq!((command.fields.player, &*command.text), (player, "summon Ship"));
    ok(bw_disconnect(ann.0));
    game.run(5);
    fails(send(), BW_ERROR_NO_ROUTE, "not connected");
}

#[test]
fn a_crashed_client_resumes_its_pawn_with_its_key() {
    let mut game = Game::new(&[c"ConnectionTimeout=1"]);
    let (ann, player, ship) = join_with_ship(&mut game, "Ann");
    game.crash(ann);
    game.run(40);
    let left = game.event(game.server, BW_EVENT_LEFT).fields;
    assert_eq!((left.player, left.reason, left.kept), (player, BW_REASON_TIMEOUT, true));
    assert!(!game.player(player).connected);

    let (ann, again) = game.join("Ann");
    let joined = game.event(ann, BW_EVENT_JOINED).fields;
    assert_eq!((again, joined.resumed, joined.pawn), (player, true, ship));
}

#[test]
fn a_client_closes_reconnects_and_expires_as_the_server_chooses() {
    let mut game = Game::new(&[]);
    let (server, (ann, player, ship)) = (game.server, join_with_ship(&mut game, "Ann"));
    ok(bw_disconnect(ann.0));
    game.run(1);
    assert_eq!(ann.info().state, BW_STATE_CLOSING);
    game.run(30);
    assert_eq!((ann.info().state, ann.has(ship)), (BW_STATE_CLOSED, false));
    ok(bw_reconnect(ann.0));
    assert_eq!(ann.info().state, BW_STATE_CONNECTING);
    game.run(20);
    assert_eq!((ann.info().state, ann.info().pawn), (BW_STATE_RUNNING, ship));

    ok(bw_set_keep(server.0, player, BW_KEEP_EVERYTHING, 1));
    ok(bw_disconnect(ann.0));
    game.run(40);
    assert_eq!(game.event(server, BW_EVENT_EXPIRED).name, "Ann");
    assert_eq!((server.has(ship), game.players()), (false, vec![]));
    fails(bw_possess(server.0, player, 0), BW_ERROR_NO_PLAYER, "there is no player");
}

#[test]
fn a_kick_and_a_shutdown_carry_their_text() {
    let mut game = Game::new(&[]);
    let (server, (ann, first), (bob, second)) = (game.server, game.join("Ann"), game.join("Bob"));
    assert_eq!(game.players(), [first, second]);
    ok(unsafe { bw_kick(server.0, first, c"später".as_ptr()) });
    ok(unsafe { bw_shut_down(server.0, c"closing time".as_ptr()) });
    game.run(60);
    for (client, reason, text) in
        [(ann, BW_REASON_KICKED, "später"), (bob, BW_REASON_SHUTDOWN, "closing time")]
    {
        let closed = game.event(client, BW_EVENT_CLOSED);
        assert_eq!((closed.fields.reason, &*closed.text), (reason, text));
    }
    assert_eq!(server.info().state, BW_STATE_CLOSED);
}

#[test]
fn travel_keeps_what_is_listed_and_brings_the_maps_own_actors() {
    let mut game = Game::new(&[]);
    let (server, (ann, _, ship)) = (game.server, join_with_ship(&mut game, "Ann"));
    let left_behind = game.spawn(c"Beacon");
    fails(unsafe { bw_travel(server.0, c"Reed".as_ptr(), null(), 0) }, BW_ERROR_INVALID, "Reef");
    ok(unsafe { bw_travel(server.0, c"Reef".as_ptr(), &ship, 1) });
    game.run(20);
    assert_eq!(
        (game.event(ann, BW_EVENT_LOAD_MAP).name, string(ann.info().map)),
        ("Reef".into(), "Reef".into())
    );
    assert!(ann.has(ship) && !server.has(left_behind));
    for end in [server, ann] {
        let (light, mut beacons) =
            (made(|out| unsafe { bw_find_placed(end.0, c"Light".as_ptr(), out) }), [0; 2]);
        let class = game.class(c"Beacon");
        let count =
            made(|out| unsafe { bw_list_actors(end.0, class, beacons.as_mut_ptr(), 2, out) });
        assert_eq!(beacons[..count], [light]);
    }
}

#[test]
fn settings_come_from_files_and_then_assignments_and_doubts_are_events() {
    let (game, dir) = (Game::new(&[]), tempfile::tempdir().unwrap());
    let path = dir.path().join("DefaultEngine.ini");
    fs::write(&path, "[Bunchwire]\nReconnectWindov=5\nEnvelope=Plain\n").unwrap();
    let path = CString::new(path.to_str().unwrap()).unwrap();
    let create = |setting: &std::ffi::CStr, out: Option<&mut _>| {
        let (file, setting, transport) = (path.as_ptr(), setting.as_ptr(), BW_TRANSPORT_CALLER);
        let options = bw_options {
            ini_files: &file,
            ini_file_count: 1,
            settings: &setting,
            setting_count: 1,
            transport,
            ..sized()
        };
        unsafe { bw_client_create(game.schema, &options, out) }
    };
    fails(
        create(c"MaxPlayers=many", Some(&mut std::mem::MaybeUninit::uninit())),
        BW_ERROR_CONFIG,
        "MaxPlayers",
    );
    let pinned = CString::new(format!("{SERVER_URL}?ServerKey={}", "00".repeat(32))).unwrap();
    for (setting, status) in [(c"MaxPlayers=2", BW_ERROR_INVALID), (c"Envelope=Sealed", BW_OK)] {
        let client = End(made(|out| create(setting, out)));
        assert!(client.poll().unwrap().text.contains("ReconnectWindov"));
        // Only a sealed client can check a key.
        assert_eq!(unsafe { bw_open(client.0, pinned.as_ptr()) }, status);
        ok(bw_endpoint_destroy(client.0));
    }
}

#[test]
fn over_udp_a_new_client_with_the_same_folder_resumes_while_another_thread_serves() {
    let (game, dir) = (Game::new(&[]), tempfile::tempdir().unwrap());
    let options = bw_options { listen: c"127.0.0.1:0".as_ptr(), ..sized() };
    let server = End(made(|out| unsafe { bw_server_create(game.schema, &options, out) }));
    let url = CString::new(format!("127.0.0.1:{}?PlayerName=Ann", server.info().port)).unwrap();
    fails(
        bw_take_datagrams(
            server.0,
            Some(&mut std::mem::MaybeUninit::uninit()),
            Some(&mut std::mem::MaybeUninit::uninit()),
        ),
        BW_ERROR_UNSUPPORTED,
        "own socket",
    );

    let handle = server.0.addr();
    let serving = thread::spawn(move || {
        let server = std::ptr::without_provenance_mut(handle);
        let frame = [
            |it| bw_wait_tick(it),
            |it| bw_begin_frame(it, bw_now()),
            |it| bw_end_frame(it, bw_now()),
        ];
        frame.iter().cycle().map(|step: &fn(_) -> _| step(server)).find(|&status| status != BW_OK)
    });
    let dir = CString::new(dir.path().to_str().unwrap()).unwrap();
    let options = bw_options { state_dir: dir.as_ptr(), ..sized() };
    let resumed = [(); 2].map(|()| {
        let client = End(made(|out| unsafe { bw_client_create(game.schema, &options, out) }));
        ok(unsafe { bw_open(client.0, url.as_ptr()) });
        let started = Instant::now();
        loop {
            assert!(started.elapsed() < Duration::from_secs(45), "the client never joined");
            ok(bw_wait_tick(client.0));
            ok(bw_begin_frame(client.0, bw_now()));
            if let Some(joined) =
                std::iter::from_fn(|| client.poll()).find(|it| it.fields.kind == BW_EVENT_JOINED)
            {
                ok(bw_endpoint_destroy(client.0));
                break joined.fields.resumed;
            }
            ok(bw_end_frame(client.0, bw_now()));
            while server.poll().is_some() {}
        }
    });
    assert_eq!(resumed, [false, true]);
    ok(bw_endpoint_destroy(server.0));
    assert_eq!(serving.join().unwrap(), Some(BW_ERROR_STALE));
}

//! Recording, playback, killcams and spectators.

use std::ffi::{CStr, CString};
use std::fs::File;
use std::io::Write;
use std::mem::MaybeUninit;
use std::ptr::null;

use bunchwire::Setup;
use bunchwire::testkit::Testbed;

use crate::playing::{Arena, steer};
use crate::support::*;

fn playhead(End(end): End) -> bw_playhead {
    let mut playhead = sized();
    ok(unsafe { bw_get_playhead(end, &mut playhead) });
    playhead
}

/// Ann flies for four seconds at 9 a second, with a mark after two. Gives her ship and its x at the mark.
fn record(folder: &tempfile::TempDir) -> (Arena, CString, bw_actor, f64) {
    let path = CString::new(folder.path().join("replay").to_str().unwrap()).unwrap();
    let mut arena = Arena::new(&[]);
    let ((ann, ship), game) = (arena.join(|it| it), &mut arena.game);
    ok(unsafe { bw_record(game.server.0, path.as_ptr()) });
    ok(steer(ann, ship, 1.0, false));
    game.run(60);
    ok(unsafe { bw_mark(game.server.0, c"halfway".as_ptr()) });
    game.run(1);
    let marked = game.server.x(BW_VIEW_CURRENT, ship);
    game.run(60);
    ok(unsafe { bw_record(game.server.0, null()) });
    (arena, path, ship, marked)
}

fn run(game: &mut Game, playback: End, frames: usize) {
    for _ in 0..frames {
        game.now += FRAME;
        game.frame(playback);
    }
}

#[test]
fn a_playback_is_read_drawn_and_cued_like_a_client() {
    let folder = tempfile::tempdir().unwrap();
    let (mut arena, path, _, marked) = record(&folder);
    let playback = End(made(|out| unsafe {
        bw_playback_create(arena.game.schema, path.as_ptr(), null(), 0, out)
    }));
    ok(arena.start(playback, |it| it));
    let game = &mut arena.game;
    run(game, playback, 30);
    let [ship] = playback.actors_in(BW_VIEW_DRAWN, game.class(c"Ship"))[..] else { panic!() };
    assert!(
        game.count(playback, BW_EVENT_SPAWNED) > 0 && game.count(playback, BW_EVENT_CHANGED) > 10
    );
    assert!((1.0..playback.x(BW_VIEW_CURRENT, ship)).contains(&playback.x(BW_VIEW_DRAWN, ship)));

    let mut name = MaybeUninit::new(null());
    let seconds = made(|seconds| bw_get_mark(playback.0, 0, seconds, Some(&mut name)));
    assert_eq!(
        (&*string(unsafe { name.assume_init() }), playhead(playback).mark_count),
        ("halfway", 1)
    );
    ok(bw_cue(playback.0, BW_CUE_PAUSE, 0.0));
    ok(bw_cue(playback.0, BW_CUE_SEEK, seconds));
    run(game, playback, 5);
    assert!(
        playhead(playback).is_paused && (playback.x(BW_VIEW_CURRENT, ship) - marked).abs() < 0.01
    );
    let player_state = playback.actors_in(BW_VIEW_CURRENT, game.class(c"PlayerState"))[0];
    ok(bw_watch(
        playback.0,
        0,
        Some(&bw_vantage { kind: BW_WATCH_AS, place: [0.0; 3], player_state }),
    ));
    run(game, playback, 30);
    assert_eq!(playback.info().pawn, ship);
    assert!((playback.x(BW_VIEW_DRAWN, ship) - marked).abs() < 0.35);
    ok(bw_cue(playback.0, BW_CUE_SEEK, 1e18));
    assert!(playhead(playback).is_at_end);

    fails(bw_cue(playback.0, BW_CUE_SEEK, f64::NAN), BW_ERROR_INVALID, "cannot seek");
    fails(bw_cue(playback.0, BW_CUE_SPEED, 0.0), BW_ERROR_INVALID, "0.01 to 100");
    fails(bw_cue(game.server.0, BW_CUE_PLAY, 0.0), BW_ERROR_UNSUPPORTED, "no replay");
    fails(bw_disconnect(playback.0), BW_ERROR_UNSUPPORTED, "no connection");
    let junk = |path: Option<&CStr>| unsafe {
        bw_playback_create(
            game.schema,
            path.map_or(null(), CStr::as_ptr),
            [0u8; 99].as_ptr().cast(),
            99,
            Some(&mut MaybeUninit::uninit()),
        )
    };
    fails(junk(None), BW_ERROR_INVALID, "not a replay");
    fails(junk(Some(&path)), BW_ERROR_INVALID, "not both");
    ok(bw_endpoint_destroy(playback.0));
}

#[test]
fn a_server_shows_a_replay_to_a_client_that_cues_it() {
    let folder = tempfile::tempdir().unwrap();
    let (Arena { game, .. }, path, ..) = &mut record(&folder);
    fails(
        unsafe { bw_serve_replay(game.server.0, path.as_ptr(), 0) },
        BW_ERROR_INVALID,
        "already has actors",
    );
    ok(bw_endpoint_destroy(serve(game, path, 0).0));
    let bob = game.open(SERVER_URL, 2, &[], sized());
    game.run(150);
    ok(bw_cue(bob.0, BW_CUE_PAUSE, 0.0));
    ok(bw_cue(bob.0, BW_CUE_SEEK, 1.0));
    game.run(60);
    assert!([bob, game.server].into_iter().all(|it| (playhead(it).seconds - 1.0).abs() < 0.05));
    let ship = bob.actors_in(BW_VIEW_CURRENT, game.class(c"Ship"))[0];
    assert!((6.0..10.0).contains(&bob.x(BW_VIEW_CURRENT, ship)));
}

#[test]
fn a_playback_steps_by_one_tick_each_way_and_stops_at_both_ends() {
    let folder = tempfile::tempdir().unwrap();
    let (mut arena, path, ship, _) = record(&folder);
    let playback = End(made(|out| unsafe {
        bw_playback_create(arena.game.schema, path.as_ptr(), null(), 0, out)
    }));
    ok(arena.start(playback, |it| it));
    let first = playhead(playback).tick;
    run(&mut arena.game, playback, 30);
    let mut cue = |kind, value| {
        ok(bw_cue(playback.0, kind, value));
        let (tick, x) = (playhead(playback).tick, playback.x(BW_VIEW_CURRENT, ship));
        run(&mut arena.game, playback, 15);
        assert!(playhead(playback).is_paused && playhead(playback).tick == tick);
        assert!((playback.x(BW_VIEW_DRAWN, ship) - x).abs() < 0.001, "{x} is not drawn");
        (tick, x)
    };
    let [(tick, x), next] = [cue(BW_CUE_STEP, 0.0), cue(BW_CUE_STEP, 0.0)];
    assert!(next.0 == tick + 1 && (next.1 - x - 0.3).abs() < 0.001, "{tick} {x} {next:?}");
    assert_eq!(cue(BW_CUE_STEP_BACK, 0.0), (tick, x));
    assert_eq!(cue(BW_CUE_STEP_BACK, 0.0).0, tick - 1);
    assert_eq!(cue(BW_CUE_SEEK_TICK, next.0 as f64), next);
    for (end, beyond) in [(0.0, BW_CUE_STEP_BACK), (99.0, BW_CUE_STEP)] {
        assert_eq!(cue(BW_CUE_SEEK, end), cue(beyond, 0.0));
    }
    assert_eq!(cue(BW_CUE_SEEK_TICK, 0.0).0, first);
    ok(bw_endpoint_destroy(playback.0));
}

/// Puts a server that serves the replay in the place of the game's, which it gives.
fn serve(game: &mut Game, path: &CStr, delay: u32) -> End {
    let theatre = create(bw_server_create, game.schema, BAD_LINK, sized());
    ok(unsafe { bw_serve_replay(theatre.0, path.as_ptr(), delay) });
    std::mem::replace(&mut game.server, theatre)
}

#[test]
fn a_spectators_steps_all_count_when_they_arrive_together() {
    let folder = tempfile::tempdir().unwrap();
    let (Arena { game, .. }, path, ..) = &mut record(&folder);
    ok(bw_endpoint_destroy(serve(game, path, 0).0));
    let bob = game.open(SERVER_URL, 2, &[], sized());
    game.run(150);
    let mut cue = |kinds: &[bw_cue_kind]| {
        kinds.iter().for_each(|&kind| ok(bw_cue(bob.0, kind, 1.0)));
        game.run(30);
        playhead(bob).tick
    };
    let start = cue(&[BW_CUE_PAUSE, BW_CUE_SEEK]);
    assert_eq!(cue(&[BW_CUE_STEP; 3]), start + 3);
    assert_eq!(cue(&[BW_CUE_STEP_BACK; 5]), start - 2);
    assert_eq!(cue(&[BW_CUE_STEP_BACK, BW_CUE_STEP, BW_CUE_STEP]), start - 1);
    assert_eq!(cue(&[BW_CUE_STEP, BW_CUE_SEEK, BW_CUE_STEP]), start + 1);
}

#[test]
fn a_broadcast_stays_behind_a_growing_file_and_keeps_its_secrets() {
    // The test grows the file, since a recorder's thread would not keep the test's time.
    let (folder, mut game) = (tempfile::tempdir().unwrap(), Game::new(&[]));
    let path = folder.path().join("replay");
    let setup = Setup::new(rust_schema());
    let mut bed = Testbed::new(setup, 0).unwrap();
    let ann = bed.join("Ann");
    let (player, ship) =
        (bed.player(ann), bed.server.spawn(Ship { code: 7, ..Ship::default() }).unwrap());
    bed.server.possess(player, ship).unwrap();
    bed.server.set_revealed_to(ship, Ship::CODE, player, true).unwrap();
    bed.server.start_recording().unwrap();
    let mut file = File::create(&path).unwrap();
    // The ship's x is the time.
    let mut play = |game: &mut Game, frames| {
        for _ in 0..frames {
            bed.server[ship].position[0] += FRAME as f32 / 1e6;
            if (4.98..5.01).contains(&bed.server[ship].position[0]) {
                bed.server.mark("goal");
            }
            bed.step();
            file.write_all(&bed.server.take_recording()).unwrap();
            game.run(1);
        }
        f64::from(bed.server[ship].position[0])
    };
    let (ship, code) = (ship.id().guid(), game.property(c"code"));
    play(&mut game, 90);
    let path = CString::new(path.to_str().unwrap()).unwrap();
    ok(bw_endpoint_destroy(serve(&mut game, &path, 2).0));
    let bob = game.open(SERVER_URL, 2, &[], sized());
    let delay = play(&mut game, 90) - bob.x(BW_VIEW_CURRENT, ship);
    assert!((2.0..3.0).contains(&delay), "{delay}");
    assert!(playhead(bob).is_broadcast && playhead(bob).mark_count == 0);

    let player_state = bob.actors_in(BW_VIEW_CURRENT, game.class(c"PlayerState"))[0];
    let watch =
        |kind| bw_watch(bob.0, 0, Some(&bw_vantage { kind, place: [0.0; 3], player_state }));
    ok(watch(BW_WATCH_FOLLOW));
    fails(watch(BW_WATCH_AS), BW_ERROR_UNSUPPORTED, "broadcast");
    fails(bw_cue(bob.0, BW_CUE_PAUSE, 0.0), BW_ERROR_UNSUPPORTED, "broadcast");
    // Not even its own server gets past the delay.
    ok(bw_cue(game.server.0, BW_CUE_SEEK, 99.0));
    for _ in 0..90 {
        let delay = play(&mut game, 1) - bob.x(BW_VIEW_CURRENT, ship);
        assert!((2.0..3.0).contains(&delay), "{delay}");
    }
    assert_eq!((bob.info().pawn, playhead(bob).mark_count), (ship, 1));
    assert_eq!(bob.get::<u8>(ship, code, BW_TYPE_U8), [0]);
}

#[test]
fn a_killcam_follows_whom_it_is_told_to_and_has_secrets_only_if_asked() {
    let mut game =
        Game::of(load(&rust_schema()), BAD_LINK, bw_options { killcam_ms: 1000, ..sized() });
    let (server, (ann, victim), (_, killer)) = (game.server, game.join("Ann"), game.join("Bob"));
    let ([ship, bot, spy], code) = ([c"Ship"; 3].map(|it| game.spawn(it)), game.property(c"code"));
    ok(bw_possess(server.0, killer, ship));
    ok(server.set(ship, code, BW_TYPE_U8, &[7u8]));
    ok(bw_set_revealed_to(server.0, ship, code, killer, true));
    ok(bw_set_hidden_from(server.0, spy, victim, true));
    game.run(40);
    // The clip's pawn, the killer's code, whether the spy is there, and the calls to the killer.
    let mut seen = |has_secrets, follow| {
        game.run(20);
        ok(server.call(ship, game.rpc(c"Report"), &[value(BW_TYPE_U8, &[1u8])]));
        game.run(10);
        let killcam = bw_killcam { player: killer, has_secrets, follow, ..sized() };
        ok(unsafe { bw_send_killcam(server.0, victim, &killcam) });
        game.run(60);
        let clip = game.event(ann, BW_EVENT_KILLCAM).data;
        let playback = End(made(|out| unsafe {
            bw_playback_create(game.schema, null(), clip.as_ptr().cast(), clip.len(), out)
        }));
        run(&mut game, playback, 40);
        let code = playback.get::<u8>(ship, code, BW_TYPE_U8)[0];
        let seen =
            (playback.info().pawn, code, playback.has(spy), game.count(playback, BW_EVENT_RPC));
        ok(bw_endpoint_destroy(playback.0));
        seen
    };
    assert_eq!(seen(false, 0), (ship, 0, false, 0));
    assert_eq!(seen(true, 0), (ship, 7, true, 1));
    assert_eq!(seen(false, bot), (bot, 0, false, 0));
    assert_eq!(seen(false, spy), (0, 0, false, 0));
    assert_eq!(seen(true, spy), (spy, 7, true, 1));
}

#[test]
fn a_killcam_crosses_a_bad_link_and_plays_the_killers_last_second() {
    let mut game =
        Game::of(load(&rust_schema()), BAD_LINK, bw_options { killcam_ms: 3000, ..sized() });
    let ((ann, victim), (_, killer), ship) =
        (game.join("Ann"), game.join("Bob"), game.spawn(c"Ship"));
    ok(bw_possess(game.server.0, killer, ship));
    for x in 0..90 {
        ok(game.server.set(ship, game.property(c"position"), BW_TYPE_F32, &[x as f32, 0.0, 0.0]));
        game.run(1);
    }
    let killcam = bw_killcam { player: killer, length_ms: 1000, ..sized() };
    ok(unsafe { bw_send_killcam(game.server.0, victim, &killcam) });
    game.run(60);
    let clip = game.event(ann, BW_EVENT_KILLCAM).data;
    let playback = End(made(|out| unsafe {
        bw_playback_create(game.schema, null(), clip.as_ptr().cast(), clip.len(), out)
    }));
    let x = || playback.x(BW_VIEW_CURRENT, playback.info().pawn);
    assert!((55.0..65.0).contains(&x()), "{}", x());
    run(&mut game, playback, 40);
    assert!(x() == 89.0 && playhead(playback).is_at_end);
    ok(bw_endpoint_destroy(playback.0));

    let mut forgetful = Game::new(&[]);
    let (_, player) = forgetful.join("Cy");
    let status =
        unsafe { bw_send_killcam(forgetful.server.0, player, &bw_killcam { player, ..sized() }) };
    fails(status, BW_ERROR_INVALID, "`killcam_ms`");
}

#[test]
fn a_spectator_sees_what_the_server_grants() {
    let mut game =
        Game::of(load(&rust_schema()), &[], bw_options { reviews_logins: true, ..sized() });
    let (server, ship, ann) =
        (game.server, game.spawn(c"Ship"), game.open(SERVER_URL, 1, &[], sized()));
    let far = bw_vantage { kind: BW_WATCH_PLACE, place: [300.0, 0.0, 0.0], player_state: 0 };
    ok(server.set(ship, game.property(c"position"), BW_TYPE_F32, &far.place));
    game.run(20);
    let login = game.event(server, BW_EVENT_LOGIN).fields.login;
    ok(unsafe { bw_answer_login(server.0, login, BW_ANSWER_SPECTATE, null()) });
    game.run(20);
    let spectator = game.event(server, BW_EVENT_SPECTATOR_JOINED).fields.player;
    ok(bw_watch(ann.0, 0, Some(&far)));
    game.run(10);
    let wish = game.event(server, BW_EVENT_WANTS_TO_WATCH).fields;
    assert_eq!(
        (wish.player, wish.vantage, ann.has(ship), game.players()),
        (spectator, far, false, vec![])
    );
    ok(bw_watch(server.0, spectator, Some(&wish.vantage)));
    game.run(10);
    assert!(ann.has(ship));

    let no_state = bw_vantage { kind: BW_WATCH_FOLLOW, player_state: ship, ..far };
    fails(bw_watch(server.0, spectator, Some(&no_state)), BW_ERROR_NO_ACTOR, "no player state");
    fails(
        bw_watch(server.0, spectator, Some(&bw_vantage { place: [f32::NAN; 3], ..far })),
        BW_ERROR_INVALID,
        "finite",
    );
    ok(bw_disconnect(ann.0));
    game.run(10);
    assert_eq!(game.event(server, BW_EVENT_SPECTATOR_LEFT).fields.player, spectator);
}

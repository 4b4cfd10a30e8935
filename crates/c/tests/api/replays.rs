//! Recording, playback, killcams and spectators.

use std::ffi::{CStr, CString};
use std::mem::MaybeUninit;
use std::ptr::null;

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
    ok(bw_endpoint_destroy(game.server.0));
    game.server = create(bw_server_create, game.schema, BAD_LINK, sized());
    ok(unsafe { bw_serve_replay(game.server.0, path.as_ptr(), 0) });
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

//! Checkpoints and handover.

use std::ffi::{CStr, CString};
use std::mem::MaybeUninit;
use std::ptr::null;

use crate::support::*;

const KEY: &[u8; 32] = &[9; 32];

fn keyed() -> bw_options {
    bw_options { secret_key: KEY.as_ptr(), ..sized() }
}

fn checkpoint(End(server): End, folder: &tempfile::TempDir) -> (bw_status, bool) {
    let path = CString::new(folder.path().join("match").to_str().unwrap()).unwrap();
    let mut restored = MaybeUninit::new(false);
    unsafe {
        (bw_checkpoint(server, path.as_ptr(), 0, Some(&mut restored)), restored.assume_init())
    }
}

/// Ends a server in one way, and has the next one give Ann her ship back. Gives that one's first event.
fn goes_on_after(link: &[&CStr], frames: usize, end: fn(&mut Game)) -> bw_event {
    let (folder, mut game) =
        (tempfile::tempdir().unwrap(), Game::of(load(&rust_schema()), link, keyed()));
    assert_eq!(checkpoint(game.server, &folder), (BW_OK, false));
    ok(unsafe { bw_save(game.server.0, c"round".as_ptr(), [3u8, 200].as_ptr().cast(), 2) });
    let ann = game.open(SERVER_URL, 1, &[c"bAutoReconnect=True"], sized());
    game.run(frames);
    let (player, ship, trim) = (game.players()[0], game.spawn(c"Ship"), game.property(c"trim"));
    ok(bw_possess(game.server.0, player, ship));
    ok(game.server.set(ship, trim, BW_TYPE_I8, &[-7i8]));
    game.run(1);
    end(&mut game);
    ok(bw_endpoint_destroy(game.server.0));

    game.server = create(bw_server_create, game.schema, link, keyed());
    assert_eq!(checkpoint(game.server, &folder), (BW_OK, true));
    let mut round = [0u8; 4];
    let size = made(|size| unsafe {
        bw_get_saved(game.server.0, c"round".as_ptr(), round.as_mut_ptr().cast(), 4, size)
    });
    assert_eq!(round[..size], [3, 200]);
    game.run(300);
    let joined = game.event(game.server, BW_EVENT_JOINED).fields;
    assert_eq!((joined.player, joined.pawn, joined.resumed), (player, ship, true));
    assert_eq!(ann.get::<i8>(ship, trim, BW_TYPE_I8), [-7]);
    game.event(game.server, BW_EVENT_RESTORED).fields
}

#[test]
fn a_match_outlives_its_server() {
    // So few frames that the writer's queue holds them all, however slow the disk is.
    assert_eq!(goes_on_after(&[], 20, |_| ()).reason, BW_REASON_NONE);
}

#[test]
fn a_match_is_handed_over() {
    let restored = goes_on_after(BAD_LINK, 120, |game| {
        ok(unsafe { bw_hand_over(game.server.0, null()) });
        game.run(90);
        assert!(game.event(game.server, BW_EVENT_HANDED_OVER).fields.tick > 120);
        assert_eq!(game.server.info().state, bw_state::BW_STATE_CLOSED);
    });
    assert_eq!(restored.reason, BW_REASON_HANDOVER);
}

#[test]
fn a_checkpoint_that_could_not_work_is_refused() {
    let (folder, keyless) = (tempfile::tempdir().unwrap(), Game::new(&[]));
    fails(checkpoint(keyless.server, &folder).0, BW_ERROR_CONFIG, "`secret_key`");
    fails(unsafe { bw_hand_over(keyless.server.0, null()) }, BW_ERROR_INVALID, "not being saved");
    let [first, second] = [(); 2].map(|()| Game::of(load(&rust_schema()), &[], keyed()));
    ok(checkpoint(first.server, &folder).0);
    fails(checkpoint(first.server, &folder).0, BW_ERROR_INVALID, "already");
    fails(checkpoint(second.server, &folder).0, BW_ERROR_IO, "another server");
    let status =
        unsafe { bw_get_saved(first.server.0, c"round".as_ptr(), std::ptr::null_mut(), 0, None) };
    fails(status, BW_ERROR_NOT_FOUND, "nothing is saved");
}

#[test]
fn a_server_on_udp_restores_its_actors_too() {
    let (folder, game) = (tempfile::tempdir().unwrap(), Game::new(&[]));
    let keys = CString::new(folder.path().join("keys").to_str().unwrap()).unwrap();
    let options =
        bw_options { listen: c"127.0.0.1:0".as_ptr(), state_dir: keys.as_ptr(), ..sized() };
    for earlier in 0..3 {
        let server = End(made(|out| unsafe { bw_server_create(game.schema, &options, out) }));
        assert_eq!(checkpoint(server, &folder), (BW_OK, earlier > 0));
        assert_eq!(server.actors_in(BW_VIEW_CURRENT, game.class(c"Ship")).len(), earlier);
        ok(bw_begin_frame(server.0, FRAME));
        made(|out| bw_spawn(server.0, game.class(c"Ship"), out));
        ok(bw_end_frame(server.0, FRAME));
        ok(bw_endpoint_destroy(server.0));
    }
}

//! Null pointers, stale handles and mixed-up numbers give errors.

use std::collections::BTreeSet;
use std::mem::MaybeUninit;
use std::ptr::{self, null, null_mut};

use crate::support::*;

fn out<T: 'static>() -> Option<&'static mut MaybeUninit<T>> {
    Some(Box::leak(Box::new_uninit()))
}

/// Calls each function that takes a handle, with nothing else wrong that it would notice first.
fn call_all(schema: *mut bw_schema, end: *mut bw_endpoint) -> Vec<(&'static str, bw_status)> {
    macro_rules! calls {
        ($($function:ident $args:tt,)*) => { vec![$((stringify!($function), $function $args)),*] };
    }
    let (text, options) = (c"text".as_ptr(), sized::<bw_options>());
    unsafe {
        calls![
            bw_schema_to_json(schema, null_mut(), 0, None),
            bw_find_class(schema, text, out()),
            bw_find_property(schema, 1, text, out()),
            bw_find_rpc(schema, 1, text, out()),
            bw_server_create(schema, &options, out()),
            bw_client_create(schema, &options, out()),
            bw_playback_create(schema, text, null(), 0, out()),
            bw_schema_destroy(schema),
            bw_open(end, text),
            bw_reconnect(end),
            bw_disconnect(end),
            bw_server_cmd(end, text),
            bw_shut_down(end, text),
            bw_travel(end, text, null(), 0),
            bw_get_endpoint_info(end, &mut sized()),
            bw_receive(end, 0, None, null(), 0),
            bw_begin_frame(end, 0),
            bw_poll_event(end, &mut sized()),
            bw_end_frame(end, 0),
            bw_take_datagrams(end, out(), out()),
            bw_wait_tick(end),
            bw_spawn(end, 1, out()),
            bw_spawn_sub_object(end, 2, 1, out()),
            bw_destroy(end, 2),
            bw_tear_off(end, 2),
            bw_set_owner(end, 2, 0),
            bw_attach(end, 2, 0),
            bw_find_placed(end, text, out()),
            bw_list_actors(end, 0, null_mut(), 0, None),
            bw_get_actor_info(end, 2, &mut sized()),
            bw_get(end, 2, 0, BW_TYPE_U8, null_mut(), 0, None),
            bw_set(end, 2, 0, BW_TYPE_U8, null(), 0),
            bw_get_many(end, null(), 0, 0, BW_TYPE_U8, null_mut(), 0, 0),
            bw_set_many(end, null(), 0, 0, BW_TYPE_U8, null(), 0, 0),
            bw_call(end, 2, 0, null(), 0),
            bw_get_arg(end, 0, BW_TYPE_U8, null_mut(), 0, None),
            bw_possess(end, 1, 2),
            bw_kick(end, 1, text),
            bw_set_keep(end, 1, BW_KEEP_NOTHING, 0),
            bw_list_players(end, null_mut(), 0, None),
            bw_get_player_info(end, 1, &mut sized()),
            bw_set_relevancy(end, 2, BW_RELEVANCY_ALWAYS, 0.0, 0),
            bw_set_groups(end, 1, null(), 0),
            bw_set_viewpoint(end, 1, 0, null()),
            bw_set_hidden_from(end, 2, 1, true),
            bw_set_custom_condition(end, 2, 0, true),
            bw_set_revealed_to(end, 2, 0, 1, true),
            bw_set_dormancy(end, 2, BW_DORMANCY_ALL),
            bw_flush_dormancy(end, 2),
            bw_set_priority(end, 2, 1.0),
            bw_get_in(end, 0, 2, 0, BW_TYPE_U8, null_mut(), 0, None),
            bw_list_actors_in(end, 0, 0, null_mut(), 0, None),
            bw_get_transform(end, 0, 2, out()),
            bw_start_play(end, &sized()),
            bw_set_input(end, 2, null(), 0),
            bw_set_aim(end, 2, null(), null()),
            bw_simulate(end),
            bw_act(end, null(), 0),
            bw_predict_spawn(end, 0, 0, 1),
            bw_overrule(end),
            bw_rewind(end, 0.0),
            bw_apply_writes(end, None, null_mut()),
            bw_answer_login(end, 1, BW_ANSWER_ADMIT, text),
            bw_add_child(end, text),
            bw_remove_child(end, 2),
            bw_finish_loading(end),
            bw_drain(end, 0),
            bw_open_channel(end, 1, text, out()),
            bw_send(end, 1, null(), 0, true),
            bw_close_channel(end, 1),
            bw_checkpoint(end, text, 0, out()),
            bw_save(end, text, null(), 0),
            bw_get_saved(end, text, null_mut(), 0, None),
            bw_hand_over(end, text),
            bw_record(end, text),
            bw_mark(end, text),
            bw_send_killcam(end, 1, &sized()),
            bw_serve_replay(end, text, 0),
            bw_cue(end, BW_CUE_PLAY, 0.0),
            bw_get_playhead(end, &mut sized()),
            bw_get_mark(end, 0, out(), out()),
            bw_watch(end, 1, None),
            bw_endpoint_destroy(end),
        ]
    }
}

#[test]
fn every_function_refuses_a_null_destroyed_or_foreign_handle() {
    let (mut live, gone) = (Game::new(&[]), Game::new(&[]));
    let (old_schema, old_server, (old_client, _)) = (gone.schema, gone.server.0, live.join("Ann"));
    drop(gone);
    live.crash(old_client);
    for (schema, end, expected) in [
        (null_mut(), null_mut(), BW_ERROR_NULL),
        (old_schema, old_server, BW_ERROR_STALE),
        (ptr::dangling_mut(), old_client.0, BW_ERROR_STALE),
        (live.server.0.cast(), live.schema.cast(), BW_ERROR_STALE),
    ] {
        for (function, status) in call_all(schema, end) {
            assert_eq!(status, expected, "{function}");
        }
    }
}

#[test]
fn that_list_has_every_function_of_the_header_that_takes_a_handle() {
    let declared = include_str!("../../include/bunchwire.h").lines().filter_map(|line| {
        let (name, args) = line.strip_prefix("bw_status ")?.split_once('(')?;
        let first = args.split(',').next()?;
        (first.contains("bw_schema *") || first.contains("bw_endpoint *")).then_some(name)
    });
    let called = call_all(null_mut(), null_mut()).into_iter().map(|(function, _)| function);
    assert_eq!(BTreeSet::from_iter(declared), BTreeSet::from_iter(called));
}

#[test]
fn every_other_pointer_that_is_needed_is_checked() {
    let mut game = Game::new(&[]);
    let (schema, server, (End(client), player)) = (game.schema, game.server.0, game.join("Ann"));
    let (class, ship, trim) = (game.class(c"Ship"), game.spawn(c"Ship"), game.property(c"trim"));
    let (text, now, mut byte) = (c"trim".as_ptr(), game.now, 0i8);
    let (data, address) = (ptr::from_mut(&mut byte).cast(), bw_address { ip: [0; 16], port: 0 });
    let no_settings = bw_options { setting_count: 1, ..sized() };
    let no_arg = bw_value { r#type: BW_TYPE_U8, data: null(), count: 1 };
    let statuses = unsafe {
        [
            bw_schema_create(null(), 1, out()),
            bw_schema_create(null(), 0, None),
            bw_schema_from_json(null(), 1, out()),
            bw_schema_to_json(schema, null_mut(), 1, None),
            bw_find_class(schema, null(), out()),
            bw_find_class(schema, text, None),
            bw_find_property(schema, class, null(), out()),
            bw_find_property(schema, class, text, None),
            bw_find_rpc(schema, class, text, None),
            bw_server_create(schema, null(), out()),
            bw_client_create(schema, &sized(), None),
            bw_client_create(schema, &no_settings, out()),
            bw_client_create(schema, &bw_options { settings: &null(), ..no_settings }, out()),
            bw_open(client, null()),
            bw_server_cmd(client, null()),
            bw_travel(server, null(), null(), 0),
            bw_travel(server, text, null(), 1),
            bw_get_endpoint_info(server, null_mut()),
            bw_receive(server, now, None, data, 1),
            bw_receive(server, now, Some(&address), null(), 1),
            bw_poll_event(server, null_mut()),
            bw_take_datagrams(server, None, out()),
            bw_take_datagrams(server, out(), None),
            bw_spawn(server, class, None),
            bw_find_placed(server, null(), out()),
            bw_list_actors(server, 0, null_mut(), 1, None),
            bw_get_actor_info(server, ship, null_mut()),
            bw_get(server, ship, trim, BW_TYPE_I8, null_mut(), 1, None),
            bw_set(server, ship, trim, BW_TYPE_I8, null(), 1),
            bw_get_many(server, null(), 1, trim, BW_TYPE_I8, data, 1, 0),
            bw_get_many(server, &ship, 1, trim, BW_TYPE_I8, null_mut(), 1, 0),
            bw_set_many(server, null(), 1, trim, BW_TYPE_I8, data, 1, 0),
            bw_set_many(server, &ship, 1, trim, BW_TYPE_I8, null(), 1, 0),
            bw_call(server, ship, game.rpc(c"Report"), null(), 1),
            bw_call(server, ship, game.rpc(c"Report"), &no_arg, 1),
            bw_list_players(server, null_mut(), 1, None),
            bw_get_player_info(server, player, null_mut()),
            bw_set_groups(server, player, null(), 1),
        ]
    };
    assert_eq!(statuses, statuses.map(|_| BW_ERROR_NULL));
}

#[test]
fn a_number_that_means_something_else_is_refused() {
    let mut game = Game::new(&[]);
    let (server, (ann, _)) = (game.server, game.join("Ann"));
    let (ship, beacon) = (game.spawn(c"Ship"), game.spawn(c"Beacon"));
    let (trim, report, one) = (game.property(c"trim"), game.rpc(c"Report"), [1u8]);
    fails(server.set(beacon, trim, BW_TYPE_U8, &one), BW_ERROR_TYPE, "has no Ship.trim");
    fails(server.call(beacon, report, &[]), BW_ERROR_TYPE, "has no Ship.Report");
    fails(server.set(ship, report, BW_TYPE_U8, &one), BW_ERROR_NOT_FOUND, "bw_find_property");
    fails(server.set(ship, 3, BW_TYPE_U8, &one), BW_ERROR_NOT_FOUND, "bw_find_property");
    fails(server.call(ship, trim, &[]), BW_ERROR_NOT_FOUND, "bw_find_rpc");
    assert_eq!([0, report].map(|it| bw_property_bit(it)), [0, 0]);
    fails(ann.set(ship, trim, BW_TYPE_U8, &one), BW_ERROR_UNSUPPORTED, "only a server");
    fails(bw_reconnect(server.0), BW_ERROR_UNSUPPORTED, "only a client");
    fails(bw_disconnect(server.0), BW_ERROR_UNSUPPORTED, "only a client");
    fails(unsafe { bw_shut_down(ann.0, null()) }, BW_ERROR_UNSUPPORTED, "only a server");
    fails(bw_set_dormancy(server.0, ship, 2), BW_ERROR_INVALID, "BW_DORMANCY_");
    fails(bw_begin_frame(server.0, game.now - 1), BW_ERROR_INVALID, "gone back");

    ok(bw_destroy(server.0, ship));
    game.run(5);
    game.spawn(c"Ship");
    for gone in [ship, 0] {
        fails(server.set(gone, trim, BW_TYPE_U8, &one), BW_ERROR_NO_ACTOR, "there is no actor");
        fails(bw_destroy(server.0, gone), BW_ERROR_NO_ACTOR, "there is no actor");
    }
}

#[test]
fn a_struct_from_a_newer_header_is_filled_as_far_as_is_known_and_never_half_read() {
    #[repr(C)]
    struct Newer<T>(T, u64);

    let game = Game::new(&[]);
    let mut info = Newer { 1: 7, ..sized::<Newer<bw_endpoint_info>>() };
    ok(unsafe { bw_get_endpoint_info(game.server.0, ptr::from_mut(&mut info).cast()) });
    assert_eq!((info.0.size, string(info.0.map), info.1), (size_of_val(&info), "Port".into(), 7));
    info.0.size = 8;
    fails(unsafe { bw_get_endpoint_info(game.server.0, &mut info.0) }, BW_ERROR_INVALID, "`size`");

    let options = sized::<Newer<bw_options>>();
    let status = unsafe { bw_client_create(game.schema, ptr::from_ref(&options).cast(), out()) };
    fails(status, BW_ERROR_INVALID, "newer than the library");
}

#[test]
fn a_reference_to_a_made_up_actor_reads_as_none_and_harms_nobody() {
    let mut game = Game::new(&[]);
    let (server, (ann, player)) = (game.server, game.join("Ann"));
    let (ship, target) = (game.spawn(c"Ship"), game.property(c"target"));
    ok(bw_possess(server.0, player, ship));
    for made_up in [ship + 1000, 1 << 40, u64::MAX] {
        for (written, read) in [(ship, ship), (made_up, 0)] {
            ok(server.set(ship, target, BW_TYPE_ACTOR, &[written]));
            game.run(5);
            assert_eq!(
                [server, ann].map(|it| it.get::<u64>(ship, target, BW_TYPE_ACTOR)),
                [[read]; 2]
            );
        }
    }
}

#[test]
fn each_thread_has_its_own_last_error() {
    assert_eq!(bw_wait_tick(null_mut()), BW_ERROR_NULL);
    let elsewhere = std::thread::spawn(|| string(bw_last_error())).join().unwrap();
    assert_eq!((&*elsewhere, &*string(bw_last_error())), ("", "the endpoint is null"));
}

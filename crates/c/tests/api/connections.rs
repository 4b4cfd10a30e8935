//! Child players, map loading, a game's own channels and draining.

use std::ffi::CStr;
use std::mem::{MaybeUninit, offset_of};
use std::ptr::null;

use bunchwire_c::bw_state::*;

use crate::playing::{Arena, steer};
use crate::support::*;

const CHAT: &CStr = c"+ChannelDefinitions=(ChannelName=Chat, bServerOpen=true, bClientOpen=true)";

fn send(end: End, channel: bw_channel, bytes: &[u8]) -> bw_status {
    unsafe { bw_send(end.0, channel, bytes.as_ptr().cast(), bytes.len(), true) }
}

fn chatting() -> (Game, End, bw_channel) {
    let mut game = Game::new(&[BAD_LINK, &[CHAT]].concat());
    let ann = game.open(SERVER_URL, 1, &[CHAT], sized());
    game.run(120);
    (game, ann, made(|out| unsafe { bw_open_channel(ann.0, 0, c"Chat".as_ptr(), out) }))
}

#[test]
fn a_child_player_predicts_its_own_pawn_and_leaves_alone() {
    let mut arena = Arena::new(BAD_LINK);
    let ((ann, ship), game) = (arena.join(|it| it), &mut arena.game);
    ok(unsafe { bw_add_child(ann.0, c"?PlayerName=Bob".as_ptr()) });
    game.run(30);
    let (bob, his) = (game.event(ann, BW_EVENT_JOINED).fields.actor, game.spawn(c"Ship"));
    ok(bw_possess(game.server.0, game.players()[1], his));
    game.run(30);
    assert_eq!((ann.info().controllers[1], ann.info().pawns), (bob, [ship, his, 0, 0]));
    ok(steer(ann, his, 1.0, false));
    game.run(2);
    assert!(ann.x(BW_VIEW_DRAWN + 1, his) > 0.0 && ann.x(BW_VIEW_DRAWN, his) == 0.0);
    game.run(30);
    assert!(game.server.x(BW_VIEW_CURRENT, his) > 5.0 && ann.x(BW_VIEW_DRAWN, ship) == 0.0);

    fails(bw_remove_child(ann.0, ship), BW_ERROR_INVALID, "not a child");
    ok(bw_remove_child(ann.0, bob));
    game.run(30);
    assert_eq!(
        (&*game.event(ann, BW_EVENT_CHILD_LEFT).name, ann.info().pawns),
        ("Bob", [ship, 0, 0, 0])
    );
}

#[test]
fn a_client_that_loads_maps_is_waited_for() {
    let mut game = Game::new(&[]);
    let ann = game.open(SERVER_URL, 1, &[], bw_options { loads_maps: true, ..sized() });
    ok(bw_finish_loading(ann.0));
    for (map, done) in [(c"Port", BW_EVENT_JOINED), (c"Reef", BW_EVENT_MAP_LOADED)] {
        if map == c"Reef" {
            ok(unsafe { bw_travel(game.server.0, map.as_ptr(), null(), 0) });
        }
        game.run(30);
        assert_eq!(game.event(ann, BW_EVENT_LOAD_MAP).name, map.to_str().unwrap());
        assert_eq!(game.count(game.server, done), 0);
        ok(bw_finish_loading(ann.0));
        game.run(10);
        assert_eq!(game.count(game.server, done), 1);
    }
}

#[test]
fn a_channel_carries_bytes_both_ways_until_its_opener_closes_it() {
    let (mut game, ann, hers) = chatting();
    let (server, long) = (game.server, Vec::from_iter((0..5000).map(|it| it as u8)));
    ok(send(ann, hers, &long));
    game.run(60);
    let [opened, message] =
        [BW_EVENT_CHANNEL_OPENED, BW_EVENT_MESSAGE].map(|it| game.event(server, it));
    let ours = opened.fields.channel;
    assert_eq!((&*opened.name, opened.fields.player), ("Chat", game.players()[0]));
    assert_eq!((message.fields.channel, message.data), (ours, long));
    ok(send(server, ours, b"hi"));
    game.run(30);
    let reply = game.event(ann, BW_EVENT_MESSAGE);
    assert_eq!((reply.fields.channel, &*reply.data), (hers, &b"hi"[..]));

    fails(bw_close_channel(server.0, ours), BW_ERROR_INVALID, "only its opener");
    fails(send(ann, hers, &[0; 70_000]), BW_ERROR_INVALID, "the limit");
    let status =
        unsafe { bw_open_channel(ann.0, 0, c"Mail".as_ptr(), Some(&mut MaybeUninit::uninit())) };
    fails(status, BW_ERROR_INVALID, "Mail");
    ok(bw_close_channel(ann.0, hers));
    ok(send(server, ours, b"too late"));
    game.run(30);
    assert_eq!(game.event(server, BW_EVENT_MESSAGES_LOST).fields.count, 1);
    assert_eq!(game.event(server, BW_EVENT_CHANNEL_CLOSED).fields.channel, ours);
    for (end, channel) in [(ann, hers), (server, ours), (server, 0)] {
        fails(send(end, channel, b""), BW_ERROR_NO_ROUTE, "closed");
    }
}

#[test]
fn messages_that_were_queued_before_a_close_keep_the_channels_number() {
    let mut game = Game::new(&[CHAT]);
    let ann = game.open(SERVER_URL, 1, &[CHAT], sized());
    game.run(20);
    let (server, player) = (game.server, game.players()[0]);
    let ours = made(|out| unsafe { bw_open_channel(server.0, player, c"Chat".as_ptr(), out) });
    game.run(5);
    let hers = game.event(ann, BW_EVENT_CHANNEL_OPENED).fields.channel;
    [b"one", b"two"].into_iter().for_each(|bytes| ok(send(ann, hers, bytes)));
    game.on_event = Box::new(move |end, event| {
        if event.data == b"one" {
            ok(bw_close_channel(end.0, ours));
        }
    });
    game.run(5);
    let last = game.event(server, BW_EVENT_MESSAGE);
    assert_eq!((last.fields.channel, &*last.data), (ours, &b"two"[..]));
}

#[test]
fn a_drain_refuses_newcomers_and_ends_when_the_last_player_quits() {
    let mut game = Game::new(&[]);
    let (ann, _) = game.join("Ann");
    ok(bw_drain(game.server.0, 600));
    let bob = game.open(SERVER_URL, 2, &[], sized());
    game.run(20);
    assert_eq!(game.event(game.server, BW_EVENT_DRAINING).fields.count, 600);
    assert!(game.event(bob, BW_EVENT_CLOSED).text.contains("no new players"));
    assert_eq!(game.server.info().state, BW_STATE_RUNNING);
    ok(bw_disconnect(ann.0));
    game.run(60);
    assert_eq!(game.server.info().state, BW_STATE_CLOSED);
}

#[test]
fn a_program_of_the_first_release_gets_no_event_that_its_struct_cannot_hold() {
    let game = Game::new(&[]);
    let mut event = bw_event { size: offset_of!(bw_event, count), ..sized() };
    ok(bw_drain(game.server.0, 600));
    assert_eq!(unsafe { bw_poll_event(game.server.0, &mut event) }, BW_EMPTY);
}

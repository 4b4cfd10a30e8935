//! Who gets which actors and properties.

use std::ptr::null;

use crate::support::*;

/// Ann and Bob look from the origin, and there is a ship far away.
fn with_far_ship() -> (Game, [(End, bw_player); 2], bw_actor) {
    let mut game = Game::new(&[c"RelevantTimeout=0"]);
    let (players, ship) = ([game.join("Ann"), game.join("Bob")], game.spawn(c"Ship"));
    ok(game.server.set(ship, game.property(c"position"), BW_TYPE_F32, &[500.0f32, 0.0, 0.0]));
    (game, players, ship)
}

#[test]
fn each_rule_shows_an_actor_to_whom_it_says() {
    let (mut game, [(ann, player), (bob, _)], ship) = with_far_ship();
    let (server, controller) = (game.server.0, game.player(player).controller);
    let mut seen_after = |status| {
        ok(status);
        game.run(10);
        [ann.has(ship), bob.has(ship)]
    };
    let rule = |rule, distance, which| bw_set_relevancy(server, ship, rule, distance, which);
    assert_eq!(seen_after(bw_set_priority(server, ship, 2.0)), [false, false]);
    assert_eq!(
        seen_after(unsafe { bw_set_viewpoint(server, player, 0, [450.0, 0.0, 0.0].as_ptr()) }),
        [true, false]
    );
    assert_eq!(
        seen_after(unsafe { bw_set_viewpoint(server, player, 0, [0.0; 3].as_ptr()) }),
        [false, false]
    );
    assert_eq!(seen_after(rule(BW_RELEVANCY_WITHIN, 600.0, 0)), [true, true]);
    assert_eq!(seen_after(rule(BW_RELEVANCY_GROUP, 0.0, 7)), [false, false]);
    assert_eq!(seen_after(unsafe { bw_set_groups(server, player, &7, 1) }), [true, false]);
    assert_eq!(seen_after(rule(BW_RELEVANCY_ALWAYS, 0.0, 0)), [true, true]);
    assert_eq!(seen_after(bw_set_hidden_from(server, ship, player, true)), [false, true]);
    assert_eq!(seen_after(bw_set_hidden_from(server, ship, player, false)), [true, true]);
    assert_eq!(seen_after(rule(BW_RELEVANCY_WITH, 0.0, controller)), [true, false]);
    assert_eq!(seen_after(rule(BW_RELEVANCY_OWNER_ONLY, 0.0, 0)), [false, false]);
    assert_eq!(seen_after(bw_set_owner(server, ship, controller)), [true, false]);
    assert_eq!(game.event(bob, BW_EVENT_DESPAWNED).fields.reason, BW_REASON_RELEVANCY);

    fails(rule(99, 0.0, 0), BW_ERROR_INVALID, "`rule`");
    fails(rule(BW_RELEVANCY_WITHIN, f32::NAN, 0), BW_ERROR_INVALID, "cull distance");
    fails(rule(BW_RELEVANCY_GROUP, 0.0, u64::MAX), BW_ERROR_INVALID, "32-bit");
}

#[test]
fn conditions_and_dormancy_hold_back_a_property() {
    let (mut game, [(ann, player), (bob, _)], ship) = with_far_ship();
    let (server, [code, radar]) = (game.server, [c"code", c"radar"].map(|it| game.property(it)));
    ok(bw_set_relevancy(server.0, ship, BW_RELEVANCY_ALWAYS, 0.0, 0));
    let mut read_after = |status, property, value: u8| {
        ok(status);
        game.run(20);
        ok(server.set(ship, property, BW_TYPE_U8, &[value]));
        game.run(20);
        [ann, bob].map(|end| end.get::<u8>(ship, property, BW_TYPE_U8)[0])
    };
    assert_eq!(read_after(bw_set_revealed_to(server.0, ship, code, player, true), code, 1), [1, 0]);
    assert_eq!(read_after(bw_set_custom_condition(server.0, ship, radar, false), radar, 2), [0, 0]);
    assert_eq!(read_after(bw_set_custom_condition(server.0, ship, radar, true), radar, 3), [3, 3]);
    assert_eq!(read_after(bw_set_dormancy(server.0, ship, BW_DORMANCY_ALL), radar, 4), [3, 3]);
    assert_eq!(read_after(bw_flush_dormancy(server.0, ship), radar, 5), [4, 4]);
    assert_eq!(read_after(bw_set_dormancy(server.0, ship, BW_DORMANCY_AWAKE), radar, 6), [6, 6]);
    fails(bw_set_revealed_to(server.0, ship, radar, 0, true), BW_ERROR_NO_PLAYER, "no player 0");
    fails(bw_set_custom_condition(server.0, ship, code, true), BW_ERROR_INVALID, "custom");
}

#[test]
fn a_torn_off_copy_is_the_clients_to_destroy() {
    let (mut game, [(ann, player), _], ship) = with_far_ship();
    let (server, rider) = (game.server.0, game.spawn(c"Ship"));
    ok(unsafe { bw_set_viewpoint(server, player, ship, null()) });
    ok(bw_attach(server, rider, ship));
    game.run(10);
    assert_eq!(ann.actor_info(rider).unwrap().attached_to, ship);
    fails(bw_destroy(ann.0, rider), BW_ERROR_INVALID, "only the server");

    ok(bw_tear_off(server, rider));
    game.run(10);
    assert_eq!(game.event(ann, BW_EVENT_DESPAWNED).fields.reason, BW_REASON_TEAR_OFF);
    ok(bw_destroy(ann.0, rider));
    game.run(1);
    assert!(!ann.has(rider) && game.server.has(rider));
}

#[test]
fn a_sub_object_comes_and_goes_with_its_actor() {
    let (mut game, [(ann, _), _], ship) = with_far_ship();
    let (server, beacon) = (game.server.0, game.class(c"Beacon"));
    let lamp = made(|out| bw_spawn_sub_object(server, ship, beacon, out));
    game.run(10);
    assert!(!ann.has(lamp));
    ok(bw_set_relevancy(server, ship, BW_RELEVANCY_ALWAYS, 0.0, 0));
    game.run(10);
    assert_eq!(ann.actor_info(lamp).unwrap().parent, ship);
    ok(bw_destroy(server, ship));
    game.run(10);
    assert!(!ann.has(lamp) && !game.server.has(lamp));
}

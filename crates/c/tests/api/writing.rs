//! Owner-written properties.

use std::ffi::c_void;
use std::ptr::null_mut;

use crate::support::*;

/// Ann owns a ship whose position she writes.
fn granted() -> (Game, End, bw_actor) {
    let health = bw_field_desc { name: c"health".as_ptr(), type_name: c"u8".as_ptr(), ..sized() };
    let (name, type_name) = (c"position".as_ptr(), c"f32".as_ptr());
    let properties = [
        bw_field_desc { name, type_name, array_len: 2, flags: BW_FIELD_OWNER_WRITES, ..sized() },
        health,
    ];
    let class = bw_class_desc {
        name: c"Ship".as_ptr(),
        position: name,
        properties: properties.as_ptr(),
        property_count: 2,
        ..sized()
    };
    let mut game =
        Game::of(made(|out| unsafe { bw_schema_create(&class, 1, out) }), BAD_LINK, sized());
    let ((ann, player), ship) = (game.join("Ann"), game.spawn(c"Ship"));
    game.run(30);
    fails(
        ann.set(ship, game.property(c"position"), BW_TYPE_F32, &[0f32; 2]),
        BW_ERROR_NO_ROUTE,
        "not the writer",
    );
    ok(bw_possess(game.server.0, player, ship));
    game.run(30);
    let event = game.event(ann, BW_EVENT_GRANTED).fields;
    assert_eq!((event.actor, event.is_correction), (ship, false));
    assert!(ann.actor_info(ship).unwrap().is_writer);
    assert_eq!(game.server.actor_info(ship).unwrap().writer, player);
    (game, ann, ship)
}

/// Moves it on by `way` in each of 30 frames, and lets that arrive. Gives where each end has it.
fn drive(
    game: &mut Game,
    (ann, ship): (End, bw_actor),
    way: [f32; 2],
    check: bw_write_fn,
) -> [Vec<f32>; 2] {
    let mut position = game.property(c"position");
    for frame in 0..70 {
        let at = ann.get_in::<f32>(BW_VIEW_WRITTEN, ship, position, BW_TYPE_F32);
        if frame < 30 {
            ok(ann.set(ship, position, BW_TYPE_F32, &[at[0] + way[0], at[1] + way[1]]));
        }
        game.run(1);
        ok(unsafe { bw_apply_writes(game.server.0, check, (&raw mut position).cast()) });
    }
    [
        game.server.get(ship, position, BW_TYPE_F32),
        ann.get_in(BW_VIEW_WRITTEN, ship, position, BW_TYPE_F32),
    ]
}

/// Refuses more than 100 a second, and keeps y at 0.
unsafe extern "C-unwind" fn check(user: *mut c_void, write: *const bw_write) -> bool {
    let (position, write) = unsafe { (*user.cast::<bw_property>(), *write) };
    let (end, actor) = (End(write.endpoint), write.actor);
    let new = end.get_in::<f32>(BW_VIEW_WRITTEN, actor, position, BW_TYPE_F32);
    assert_eq!(end.get::<f32>(actor, position, BW_TYPE_F32)[1], 0.0);
    fails(end.set(actor + 2, position, BW_TYPE_F32, &new), BW_ERROR_INVALID, "not of actor");
    fails(unsafe { bw_apply_writes(end.0, None, null_mut()) }, BW_ERROR_IN_CALLBACK, "callback");
    ok(end.set(actor, position, BW_TYPE_F32, &[new[0], 0.0]));
    write.speed < 100.0
}

#[test]
fn an_owner_moves_its_actor_and_nothing_else_of_it() {
    let (mut game, ann, ship) = granted();
    assert_eq!(drive(&mut game, (ann, ship), [0.5, 0.25], None), [[15.0, 7.5]; 2]);
    assert_eq!(
        (game.count(ann, BW_EVENT_GRANTED), ann.actors_in(BW_VIEW_WRITTEN, 0)),
        (0, vec![ship])
    );
    fails(
        ann.set(ship, game.property(c"health"), BW_TYPE_U8, &[1u8]),
        BW_ERROR_UNSUPPORTED,
        "not owner-written",
    );
    fails(game.server.place(BW_VIEW_WRITTEN, ship).0, BW_ERROR_UNSUPPORTED, "bw_apply_writes");
}

unsafe extern "C-unwind" fn allow_boarding(_: *mut c_void, write: *const bw_write) -> bool {
    let bw_write { endpoint, actor, carrier, is_boarding, .. } = unsafe { *write };
    fails(bw_attach(endpoint, actor, actor), BW_ERROR_IN_CALLBACK, "own carrier");
    if is_boarding {
        ok(bw_attach(endpoint, actor, carrier));
    }
    true
}

#[test]
fn a_writer_boards_only_if_the_check_attaches_it_too() {
    let (mut game, ann, ship) = granted();
    let (ferry, position) = (game.spawn(c"Ship"), game.property(c"position"));
    ok(game.server.set(ferry, position, BW_TYPE_F32, &[3f32, 0.0]));
    game.run(30);
    let outcomes: [(bw_write_fn, _, _); 3] =
        [(None, 0, 0.0), (Some(check), 0, 0.0), (Some(allow_boarding), ferry, -3.0)];
    for (check, carrier, x) in outcomes {
        ok(bw_attach(ann.0, ship, ferry));
        ok(ann.set(ship, position, BW_TYPE_F32, &[-3f32, 0.0]));
        assert_eq!(ann.actor_info(ship).unwrap().written_carrier, ferry);
        assert_eq!(drive(&mut game, (ann, ship), [0.0; 2], check), [[x, 0.0]; 2]);
        assert_eq!(game.server.actor_info(ship).unwrap().attached_to, carrier);
        assert_eq!(ann.actor_info(ship).unwrap().written_carrier, carrier);
    }
}

#[test]
fn the_check_passes_refuses_and_corrects() {
    let (mut game, ann, ship) = granted();
    assert_eq!(drive(&mut game, (ann, ship), [0.5, 0.0], Some(check)), [[15.0, 0.0]; 2]);
    assert_eq!(game.count(ann, BW_EVENT_GRANTED), 0);
    assert_eq!(drive(&mut game, (ann, ship), [0.0, 0.5], Some(check)), [[15.0, 0.0]; 2]);
    assert!(game.event(ann, BW_EVENT_GRANTED).fields.is_correction);
    let [ours, hers] = drive(&mut game, (ann, ship), [1000.0, 0.0], Some(check));
    assert!(ours == hers && ours[0] < 100.0, "{ours:?} {hers:?}");
}

//! Properties and arguments, in every form that C can give or take them.

use std::mem::{MaybeUninit, offset_of};
use std::net::SocketAddr;
use std::ptr::null_mut;
use std::time::Duration;

use bunchwire::{ActorId, Client, SecretKey, Setup};

use crate::support::*;

#[test]
fn what_c_writes_is_what_a_rust_client_holds_and_c_reads_its_calls() {
    let game = Game::new(&[]);
    let (server, ship, beacon) = (game.server, game.spawn(c"Ship"), game.spawn(c"Beacon"));
    let id = |name| game.property(name);
    ok(server.set(ship, id(c"position"), BW_TYPE_F64, &[1.234, -2.0, 3.0]));
    ok(server.set(ship, id(c"tilt"), BW_TYPE_F32, &[0.0f32, 2.0, 0.0, 0.0]));
    ok(server.set(ship, id(c"trim"), BW_TYPE_I8, &[-7i8]));
    ok(server.set(ship, id(c"serial"), BW_TYPE_U64, &[u64::MAX]));
    ok(server.set(ship, id(c"armed"), BW_TYPE_BOOL, &[true]));
    ok(server.set(ship, id(c"mode"), BW_TYPE_U32, &[1u32]));
    ok(server.set(ship, id(c"name"), BW_TYPE_TEXT, "Ægir".as_bytes()));
    ok(server.set(ship, id(c"flag"), BW_TYPE_U8, &[0u8, 255]));
    ok(server.set(ship, id(c"route"), BW_TYPE_F32, &[1.0f32, 2.0, 3.0, 4.0]));
    ok(server.set(ship, id(c"fuse"), BW_TYPE_I64, &[9i64]));
    ok(server.set(ship, id(c"target"), BW_TYPE_ACTOR, &[beacon]));
    ok(server.set(ship, id(c"cargo"), BW_TYPE_JSON, br#"{"Ore": {"tonnes": 5}}"#));

    let key = SecretKey::from_bytes([1; 32]);
    let mut client = Client::new(&Setup::new(rust_schema()), key, [1; 32]).unwrap();
    client.open(&SERVER_URL.parse().unwrap()).unwrap();
    let (actor, mut order) = (ActorId::from_guid(ship).unwrap(), None);
    for now in (1..40).map(|frame| frame * FRAME) {
        let time = Duration::from_micros(now);
        for (_, datagram) in server.datagrams() {
            client.receive(time, SERVER_URL.parse().unwrap(), &datagram);
        }
        client.dispatch(time);
        while client.poll_event().is_some() {}
        if let Some(ship) = client.handle::<Ship>(actor).filter(|_| client.owns(actor)) {
            client.call(ship, Order("full ahead".into(), [-1, 70_000])).unwrap();
        }
        client.flush(time);
        let from = "192.0.2.1:9".parse::<SocketAddr>().unwrap().into();
        client.transmits().for_each(|it| server.receive(now, from, it.bytes));
        ok(bw_begin_frame(server.0, now));
        while let Some(event) = server.poll() {
            if event.fields.kind == BW_EVENT_JOINED {
                ok(bw_possess(server.0, event.fields.player, ship));
            } else if event.fields.rpc == game.rpc(c"Order") {
                let mut numbers = [0i32; 2];
                ok(unsafe {
                    bw_get_arg(server.0, 1, BW_TYPE_I32, numbers.as_mut_ptr().cast(), 2, None)
                });
                order = Some((event.args[0].clone(), numbers));
            }
        }
        ok(bw_end_frame(server.0, now));
    }

    let copy = &client[client.handle::<Ship>(actor).unwrap()];
    assert_eq!((copy.position, copy.tilt), ([1.23, -2.0, 3.0], [0.0, 1.0, 0.0, 0.0]));
    assert_eq!(
        (copy.trim, copy.serial, copy.armed, copy.mode),
        (-7, u64::MAX, true, Mode::Cruising)
    );
    assert_eq!((&*copy.name, &copy.flag[..], copy.fuse), ("Ægir", &[0, 255][..], Some(9)));
    assert_eq!(copy.route, [Stop { x: 1.0, y: 2.0 }, Stop { x: 3.0, y: 4.0 }]);
    assert_eq!(
        (copy.target, &copy.cargo),
        (ActorId::from_guid(beacon), &Some(Cargo::Ore { tonnes: 5 }))
    );
    assert_eq!(order, Some((r#""full ahead""#.into(), [-1, 70_000])));
}

#[test]
fn a_client_reads_each_form_and_hears_which_properties_changed() {
    let mut game = Game::new(&[]);
    let (server, ship, (ann, _)) = (game.server, game.spawn(c"Ship"), game.join("Ann"));
    let mut changed = 0;
    for (name, json) in [
        (c"position", "[1.5, 2, 3]"),
        (c"trim", "-100"),
        (c"mode", r#""Cruising""#),
        (c"name", r#""Ægir""#),
        (c"flag", "[7]"),
        (c"route", r#"[{"x": 1, "y": 0.1}]"#),
        (c"target", &ship.to_string()),
    ] {
        ok(server.set(ship, game.property(name), BW_TYPE_JSON, json.as_bytes()));
        changed |= bw_property_bit(game.property(name));
    }
    let tick = server.info().tick;
    game.run(1);
    let (event, id) = (game.event(ann, BW_EVENT_CHANGED), |name| game.property(name));
    let bw_event { actor, actor_class, .. } = event.fields;
    assert_eq!((actor, actor_class, &*event.name), (ship, game.class(c"Ship"), "Ship"));
    assert_eq!((event.fields.changed, event.fields.tick, ann.info().tick), (changed, tick, tick));

    for end in [server, ann] {
        assert_eq!(end.get::<f32>(ship, id(c"position"), BW_TYPE_F32), [1.5, 2.0, 3.0]);
        assert_eq!(end.get::<f64>(ship, id(c"tilt"), BW_TYPE_F64), [0.0, 0.0, 0.0, 1.0]);
        assert_eq!(end.get::<i8>(ship, id(c"trim"), BW_TYPE_I8), [-100]);
        assert_eq!(end.get::<i64>(ship, id(c"trim"), BW_TYPE_I64), [-100]);
        assert_eq!(end.get::<u16>(ship, id(c"mode"), BW_TYPE_U16), [1]);
        assert_eq!(end.get::<u8>(ship, id(c"armed"), BW_TYPE_BOOL), [0]);
        assert_eq!(end.get::<u8>(ship, id(c"name"), BW_TYPE_TEXT), "Ægir".as_bytes());
        assert_eq!(end.get::<u8>(ship, id(c"flag"), BW_TYPE_U8), [7]);
        assert_eq!(end.get::<f64>(ship, id(c"route"), BW_TYPE_F64), [1.0, 0.1]);
        assert_eq!(end.get::<u8>(ship, id(c"fuse"), BW_TYPE_U8), [0; 0]);
        assert_eq!(end.get::<u64>(ship, id(c"target"), BW_TYPE_ACTOR), [ship]);
        assert_eq!(end.get::<u8>(ship, id(c"route"), BW_TYPE_JSON), br#"[{"x":1.0,"y":0.1}]"#);
    }
}

#[test]
fn numbers_are_clamped_and_a_reference_to_the_dead_reads_as_none() {
    let game = Game::new(&[]);
    let (server, ship, beacon) = (game.server, game.spawn(c"Ship"), game.spawn(c"Beacon"));
    let [trim, serial, position, target] =
        [c"trim", c"serial", c"position", c"target"].map(|it| game.property(it));
    ok(server.set(ship, trim, BW_TYPE_U64, &[u64::MAX]));
    ok(server.set(ship, serial, BW_TYPE_I32, &[-1]));
    ok(server.set(ship, position, BW_TYPE_F32, &[f32::NAN, f32::INFINITY, -1e30]));
    ok(server.set(ship, target, BW_TYPE_ACTOR, &[beacon]));
    ok(bw_destroy(server.0, beacon));
    assert_eq!(server.get::<i32>(ship, trim, BW_TYPE_I32), [100]);
    assert_eq!(server.get::<u64>(ship, serial, BW_TYPE_U64), [0]);
    let end_of_the_world = 2f32.powi(40) / 100.0;
    assert_eq!(
        server.get::<f32>(ship, position, BW_TYPE_F32),
        [0.0, end_of_the_world, -end_of_the_world]
    );
    assert_eq!(server.get::<u64>(ship, target, BW_TYPE_ACTOR), [0]);
}

#[test]
fn a_small_buffer_is_told_the_size_and_left_alone() {
    let game = Game::new(&[]);
    let (server, ship, name) = (game.server, game.spawn(c"Ship"), game.property(c"name"));
    ok(server.set(ship, name, BW_TYPE_TEXT, b"Argo"));
    let (mut text, mut count) = (*b"??????", MaybeUninit::new(0));
    let mut get = |data: *mut u8, capacity| unsafe {
        (
            bw_get(server.0, ship, name, BW_TYPE_TEXT, data.cast(), capacity, Some(&mut count)),
            count.assume_init(),
        )
    };
    assert_eq!(get(null_mut(), 0), (BW_ERROR_TOO_SMALL, 4));
    assert_eq!((get(text.as_mut_ptr(), 4), &text), ((BW_ERROR_TOO_SMALL, 4), b"??????"));
    assert_eq!((get(text.as_mut_ptr(), 5), &text), ((BW_OK, 4), b"Argo\0?"));
}

#[test]
fn a_value_that_does_not_suit_is_refused_with_advice_and_changes_nothing() {
    let game = Game::new(&[]);
    let (server, ship) = (game.server, game.spawn(c"Ship"));
    let zeros = [0u64; 9];
    for (name, value, status, cause) in [
        (
            c"trim",
            value(BW_TYPE_F32, &zeros[..1]),
            BW_ERROR_TYPE,
            "Ship.trim: BW_TYPE_F32 does not suit it: use BW_TYPE_I8",
        ),
        (
            c"armed",
            value(99, &zeros[..1]),
            BW_ERROR_TYPE,
            "unknown type 99 does not suit it: use BW_TYPE_BOOL",
        ),
        (c"target", value(BW_TYPE_U64, &zeros[..1]), BW_ERROR_TYPE, "use BW_TYPE_ACTOR"),
        (c"name", value(BW_TYPE_U8, &zeros[..1]), BW_ERROR_TYPE, "use BW_TYPE_TEXT"),
        (c"cargo", value(BW_TYPE_U8, &zeros[..1]), BW_ERROR_TYPE, "use BW_TYPE_JSON"),
        (c"position", value(BW_TYPE_F32, &zeros[..2]), BW_ERROR_TYPE, "its count is 3, not 2"),
        (c"route", value(BW_TYPE_F32, &zeros[..3]), BW_ERROR_TYPE, "a multiple of 2"),
        (c"route", value(BW_TYPE_F32, &zeros[..6]), BW_ERROR_INVALID, "the most allowed is 2"),
        (c"fuse", value(BW_TYPE_U8, &zeros[..2]), BW_ERROR_INVALID, "the most allowed is 1"),
        (c"name", value(BW_TYPE_TEXT, &zeros), BW_ERROR_INVALID, "the most allowed is 8"),
        (c"name", value(BW_TYPE_TEXT, b"\xff"), BW_ERROR_INVALID, "not UTF-8"),
        (c"mode", value(BW_TYPE_U8, b"\x02"), BW_ERROR_INVALID, "2 is not one of its 2 variants"),
        (c"trim", value(BW_TYPE_JSON, b"101"), BW_ERROR_INVALID, "from -100 to 100"),
        (c"trim", value(BW_TYPE_JSON, b"{"), BW_ERROR_INVALID, "not JSON"),
    ] {
        let property = game.property(name);
        let before = server.get::<u8>(ship, property, BW_TYPE_JSON);
        fails(
            unsafe { bw_set(server.0, ship, property, value.r#type, value.data, value.count) },
            status,
            cause,
        );
        assert_eq!(server.get::<u8>(ship, property, BW_TYPE_JSON), before);
    }
    for (name, narrow, cause) in
        [(c"trim", BW_TYPE_U64, "use BW_TYPE_I8"), (c"serial", BW_TYPE_I64, "use BW_TYPE_U64")]
    {
        let status =
            unsafe { bw_get(server.0, ship, game.property(name), narrow, null_mut(), 0, None) };
        fails(status, BW_ERROR_TYPE, cause);
    }
}

#[test]
fn bulk_access_walks_packed_structs_and_skips_only_the_wrong_actors() {
    #[repr(C, packed)]
    #[derive(Clone, Copy, Debug, PartialEq)]
    struct Body(u8, [f32; 3]);

    let mut game = Game::new(&[]);
    let (server, (ann, _), position) = (game.server, game.join("Ann"), game.property(c"position"));
    let actors = [c"Ship", c"Beacon", c"Ship", c"Ship"].map(|class| game.spawn(class));
    ok(bw_destroy(server.0, actors[2]));
    let (offset, stride) = (offset_of!(Body, 1), size_of::<Body>());
    let written = [1.0, 2.0, 3.0, 4.0].map(|x| Body(0, [x, -x, 0.5]));
    let set = |actors: &[bw_actor], property, element, count, stride| unsafe {
        let data = written.as_ptr().byte_add(offset).cast();
        bw_set_many(server.0, actors.as_ptr(), actors.len(), property, element, data, count, stride)
    };
    fails(set(&actors, position, BW_TYPE_F32, 3, stride), BW_ERROR_TYPE, "actors[1]: actor");
    fails(set(&actors[2..3], position, BW_TYPE_F32, 3, stride), BW_ERROR_NO_ACTOR, "actors[0]");
    fails(set(&actors, position, BW_TYPE_F32, 2, stride), BW_ERROR_TYPE, "its count is 3");
    fails(set(&actors, position, BW_TYPE_F32, 3, 11), BW_ERROR_INVALID, "a stride of 11");
    fails(set(&actors, position, BW_TYPE_F32, 3, usize::MAX), BW_ERROR_INVALID, "cannot hold");
    fails(set(&actors, game.property(c"route"), BW_TYPE_F32, 2, 0), BW_ERROR_TYPE, "size varies");
    game.run(5);

    let untouched = Body(9, [9.0; 3]);
    let mut read = [untouched; 4];
    let data = unsafe { read.as_mut_ptr().byte_add(offset).cast() };
    let status =
        unsafe { bw_get_many(ann.0, actors.as_ptr(), 4, position, BW_TYPE_F32, data, 3, stride) };
    fails(status, BW_ERROR_TYPE, "is of class Beacon, and has no Ship.position");
    assert_eq!(read, [Body(9, [1.0, -1.0, 0.5]), untouched, untouched, Body(9, [4.0, -4.0, 0.5])]);

    let (ships, mut dense) = ([actors[3], actors[0]], [0.0f64; 6]);
    ok(unsafe {
        bw_get_many(
            server.0,
            ships.as_ptr(),
            2,
            position,
            BW_TYPE_F64,
            dense.as_mut_ptr().cast(),
            3,
            0,
        )
    });
    assert_eq!(dense, [4.0, -4.0, 0.5, 1.0, -1.0, 0.5]);
}

#[test]
fn reading_and_writing_numbers_allocates_nothing() {
    let mut game = Game::new(&[]);
    let (server, position) = (game.server, game.property(c"position"));
    let (ships, mut places) = ([(); 50].map(|()| game.spawn(c"Ship")), [[1.0f32; 3]; 50]);
    let mut access = || unsafe {
        let data = places.as_mut_ptr().cast();
        ok(bw_set_many(server.0, ships.as_ptr(), 50, position, BW_TYPE_F32, data, 3, 0));
        ok(bw_set(server.0, ships[0], position, BW_TYPE_F32, data, 3));
        ok(bw_get(server.0, ships[0], position, BW_TYPE_F32, data, 3, None));
        ok(bw_get_many(server.0, ships.as_ptr(), 50, position, BW_TYPE_F32, data, 3, 0));
    };
    access();
    game.run(1);
    assert_eq!(allocation_counter::measure(access).count_total, 0);
}

#[test]
fn calls_go_both_ways_between_an_owner_and_the_server_only() {
    let mut game = Game::new(&[]);
    let (server, ship) = (game.server, game.spawn(c"Ship"));
    let ((ann, player), (bob, _)) = (game.join("Ann"), game.join("Bob"));
    let (order, report) = (game.rpc(c"Order"), game.rpc(c"Report"));
    let (args, five) =
        ([value(BW_TYPE_TEXT, b"go"), value(BW_TYPE_I8, &[1i8, -2])], [value(BW_TYPE_I32, &[5])]);
    fails(server.call(ship, report, &five), BW_ERROR_NO_ROUTE, "no connected owner");
    ok(bw_set_owner(server.0, ship, game.player(player).controller));
    game.run(5);

    fails(bob.call(ship, order, &args), BW_ERROR_NO_ROUTE, "does not own");
    fails(ann.call(ship, report, &five), BW_ERROR_INVALID, "called by the server");
    fails(ann.call(ship, order, &five), BW_ERROR_TYPE, "Ship.Order: its count of arguments is 2");
    fails(
        ann.call(ship, order, &[args[0]; 2]),
        BW_ERROR_TYPE,
        "args[1]: BW_TYPE_TEXT does not suit",
    );
    ok(ann.call(ship, order, &args));
    ok(server.call(ship, report, &five));
    game.run(5);
    let Event { fields, name, args, .. } = game.event(server, BW_EVENT_RPC);
    assert_eq!((fields.player, fields.actor, fields.rpc, &*name), (player, ship, order, "Order"));
    assert_eq!(args, [r#""go""#, "[1,-2]"]);
    assert_eq!(game.event(ann, BW_EVENT_RPC).args, ["5"]);
    fails(
        unsafe { bw_get_arg(ann.0, 0, BW_TYPE_U8, null_mut(), 0, None) },
        BW_ERROR_INVALID,
        "no RPC",
    );
}

//! Prediction, interpolation and lag compensation, with classes that are described in C.

use std::cell::RefCell;
use std::ffi::{CStr, c_void};
use std::ptr::{self, null, null_mut};
use std::rc::Rc;

use bunchwire::play::{InputNumber, Inputs, input_kind};
use bunchwire::{Actor, Schema};

use crate::support::*;

/// What the step functions are given.
#[derive(Default)]
pub struct Rules {
    position: bw_property,
    ball: bw_class,
    ball_position: bw_property,
    /// Runs at the end of each pawn's step.
    meddle: RefCell<Option<Meddler>>,
}

type Meddler = Box<dyn FnMut(&bw_step)>;

/// A ship goes along x at up to 9 a second, and fires with where it then is.
unsafe extern "C-unwind" fn step_pawn(user: *mut c_void, step: *const bw_step) {
    let (rules, step) = unsafe { (&*user.cast::<Rules>(), &*step) };
    let (end, mut push, mut fire) = (End(step.endpoint), 0f32, false);
    ok(unsafe { bw_get_arg(end.0, 0, BW_TYPE_F32, (&raw mut push).cast(), 1, None) });
    ok(unsafe { bw_get_arg(end.0, 1, BW_TYPE_BOOL, (&raw mut fire).cast(), 1, None) });
    let x = end.get::<f32>(step.pawn, rules.position, BW_TYPE_F32)[0] + 9.0 * push * step.seconds;
    ok(end.set(step.pawn, rules.position, BW_TYPE_F32, &[x, 0.0]));
    if fire {
        ok(unsafe { bw_act(end.0, (&raw const x).cast(), 4) });
    }
    rules.meddle.borrow_mut().iter_mut().for_each(|meddle| meddle(step));
}

/// Balls roll along x at 3 a second.
unsafe extern "C-unwind" fn step_world(user: *mut c_void, step: *const bw_step) {
    let (rules, end) = unsafe { (&*user.cast::<Rules>(), End((*step).endpoint)) };
    fails(unsafe { bw_act(end.0, null(), 0) }, BW_ERROR_UNSUPPORTED, "only `step_pawn`");
    for ball in end.actors_in(BW_VIEW_CURRENT, rules.ball) {
        let at = end.get::<f32>(ball, rules.ball_position, BW_TYPE_F32);
        ok(end.set(ball, rules.ball_position, BW_TYPE_F32, &[at[0] + 0.1, at[1]]));
    }
}

pub struct Arena {
    pub game: Game,
    rules: Box<Rules>,
}

impl Arena {
    pub fn new(settings: &[&CStr]) -> Self {
        Self::with_position(settings, |it| it)
    }

    fn with_position(settings: &[&CStr], change: fn(bw_field_desc) -> bw_field_desc) -> Self {
        let number = |name: &CStr, limit: f64| bw_field_desc {
            name: name.as_ptr(),
            type_name: c"f32".as_ptr(),
            step: 0.01,
            min: -limit,
            max: limit,
            ..sized()
        };
        let position = change(bw_field_desc { array_len: 2, ..number(c"position", 500.0) });
        let input =
            [number(c"push", 1.0), bw_field_desc { type_name: c"bool".as_ptr(), ..sized() }];
        let class = |name: &CStr| bw_class_desc {
            name: name.as_ptr(),
            position: position.name,
            properties: &position,
            property_count: 1,
            ..sized()
        };
        let ship = bw_class_desc { input: input.as_ptr(), input_count: 2, ..class(c"Ship") };
        let key = bw_field_desc { name: c"key".as_ptr(), type_name: c"u32".as_ptr(), ..sized() };
        let keyed = [position, key];
        let comet =
            bw_class_desc { properties: keyed.as_ptr(), property_count: 2, ..class(c"Comet") };
        let classes = [ship, class(c"Ball"), comet];
        let schema = made(|out| unsafe { bw_schema_create(classes.as_ptr(), 3, out) });
        let game = Game::of(schema, settings, sized());
        let (position, ball) = (game.property(c"position"), game.class(c"Ball"));
        let ball_position = game.property_of(c"Ball", c"position");
        let arena = Self {
            game,
            rules: Rules { position, ball, ball_position, ..Rules::default() }.into(),
        };
        ok(arena.start(arena.game.server, |it| it));
        arena
    }

    pub fn start(&self, end: End, change: fn(bw_play_desc) -> bw_play_desc) -> bw_status {
        let classes = [c"Ship", c"Ball", c"Comet"].map(|it| self.game.class(it));
        let desc = change(bw_play_desc {
            predicted: classes.as_ptr(),
            predicted_count: 2,
            interpolated: &classes[2],
            interpolated_count: 1,
            step_pawn: Some(step_pawn),
            step_world: Some(step_world),
            user: ptr::from_ref(&*self.rules).cast_mut().cast(),
            ..sized()
        });
        unsafe { bw_start_play(end.0, &desc) }
    }

    /// A client that predicts, and its pawn.
    pub fn join(&mut self, change: fn(bw_play_desc) -> bw_play_desc) -> (End, bw_actor) {
        self.join_as("Ann", change)
    }

    pub fn join_as(
        &mut self,
        name: &str,
        change: fn(bw_play_desc) -> bw_play_desc,
    ) -> (End, bw_actor) {
        let ((client, player), ship) = (self.game.join(name), self.game.spawn(c"Ship"));
        ok(self.start(client, change));
        ok(bw_possess(self.game.server.0, player, ship));
        self.game.run(60);
        (client, ship)
    }
}

pub fn steer(end: End, ship: bw_actor, push: f32, fire: bool) -> bw_status {
    let (push, fire) = ([push], [fire]);
    let input = [value(BW_TYPE_F32, &push), value(BW_TYPE_BOOL, &fire)];
    unsafe { bw_set_input(end.0, ship, input.as_ptr(), 2) }
}

#[test]
fn a_pawn_answers_at_once_on_a_bad_link_and_only_a_push_by_the_server_corrects_it() {
    let mut arena = Arena::new(BAD_LINK);
    let ((ann, ship), game) = (arena.join(|it| it), &mut arena.game);
    let (server, position) = (game.server, game.property(c"position"));
    ok(steer(ann, ship, 1.0, false));
    game.run(2);
    assert!(ann.x(BW_VIEW_DRAWN, ship) > 0.0 && ann.x(BW_VIEW_CURRENT, ship) == 0.0);
    game.run(98);
    ok(steer(ann, ship, 0.0, false));
    game.run(1);
    let predicted = ann.get_in::<f32>(BW_VIEW_PREDICTED, ship, position, BW_TYPE_F32);
    assert!(predicted[0] > 29.0 && server.x(BW_VIEW_CURRENT, ship) < 29.9);
    game.run(40);
    assert_eq!(
        (server.get::<f32>(ship, position, BW_TYPE_F32), ann.info().corrections),
        (predicted, 0)
    );
    assert_eq!(game.count(server, BW_EVENT_RPC), 0, "inputs are not the game's events");

    ok(server.set(ship, position, BW_TYPE_F32, &[5f32, 0.0]));
    game.run(60);
    assert!((ann.x(BW_VIEW_DRAWN, ship) - 5.0).abs() < 0.01 && ann.info().corrections == 1);
}

#[test]
fn a_shot_is_judged_by_what_was_drawn_and_can_be_overruled() {
    let mut arena = Arena::new(BAD_LINK);
    let ((ann, ship), game) = (arena.join(|it| it), &mut arena.game);
    let (server, comet) = (game.server, game.spawn(c"Comet"));
    let position = game.property_of(c"Comet", c"position");
    let judged = Rc::new(RefCell::new(Vec::new()));
    let noted = judged.clone();
    game.on_event = Box::new(move |end, event| {
        if end.0 == server.0 && event.fields.kind == BW_EVENT_ACTION {
            noted.borrow_mut().push([BW_VIEW_REWOUND, BW_VIEW_CURRENT].map(|it| end.x(it, comet)));
            ok(bw_overrule(end.0));
        }
    });
    let (mut seen, mut seen_at) = (0.0, 0.0);
    for frame in 0..90 {
        if frame == 70 {
            (seen, seen_at) = (ann.x(BW_VIEW_DRAWN, comet), ann.info().drawn_tick);
            ok(unsafe { bw_set_aim(ann.0, ship, [0.0; 3].as_ptr(), [1.0, 0.0, 0.0].as_ptr()) });
        }
        ok(steer(ann, ship, 0.5, frame == 70));
        ok(server.set(comet, position, BW_TYPE_F32, &[frame as f32 * 0.5, 0.0]));
        game.run(1);
        if frame == 75 {
            ok(bw_rewind(server.0, seen_at));
            assert!((server.x(BW_VIEW_REWOUND, comet) - seen).abs() < 0.05);
        }
    }
    game.run(20);
    let [[rewound, current]] = judged.borrow()[..] else { panic!("{judged:?}") };
    assert!((rewound - seen).abs() < 0.05 && current > seen + 2.0, "{seen} {rewound} {current}");
    let [ours, theirs] = [ann, server].map(|it| game.event(it, BW_EVENT_ACTION));
    assert_eq!((ours.fields.input, &ours.data), (theirs.fields.input, &theirs.data));
    assert_eq!(
        (theirs.fields.actor, theirs.fields.player, theirs.data.len()),
        (ship, game.players()[0], 4)
    );
    assert_eq!(game.event(ann, BW_EVENT_OVERRULED).fields.input, ours.fields.input);
    fails(bw_overrule(server.0), BW_ERROR_INVALID, "no action");
}

#[test]
fn the_rewound_view_has_the_shooter_as_far_back_as_the_rest() {
    let mut arena = Arena::new(BAD_LINK);
    let ((ann, ship), game) = (arena.join(|it| it), &mut arena.game);
    let (server, lags) = (game.server, Rc::new(RefCell::new(Vec::new())));
    let noted = lags.clone();
    game.on_event = Box::new(move |end, event| {
        if end.0 == server.0 && event.fields.kind == BW_EVENT_ACTION {
            let muzzle = f32::from_ne_bytes(event.data[..].try_into().unwrap());
            noted.borrow_mut().push(f64::from(muzzle) - end.x(BW_VIEW_REWOUND, ship));
        }
    });
    for frame in 0..60 {
        ok(steer(ann, ship, 1.0, frame == 30));
        game.run(1);
    }
    assert!(matches!(lags.borrow()[..], [1.0..4.0]), "{lags:?}");
}

#[test]
fn a_near_ball_is_predicted_and_a_far_one_and_a_bot_are_interpolated() {
    let mut arena = Arena::new(BAD_LINK);
    let (ann, ship) = arena.join(|it| bw_play_desc { predict_distance: 20.0, ..it });
    let game = &mut arena.game;
    let (server, [near, far, bot]) =
        (game.server, [c"Ball", c"Ball", c"Ship"].map(|it| game.spawn(it)));
    ok(server.set(far, arena.rules.ball_position, BW_TYPE_F32, &[0f32, 50.0]));
    ok(steer(server, bot, -1.0, false));
    game.run(60);
    assert_eq!(ann.actors_in(BW_VIEW_PREDICTED, 0), [ship, near]);
    assert_eq!(ann.actors_in(BW_VIEW_DRAWN, arena.rules.ball), [near, far]);
    let lead = |actor| ann.x(BW_VIEW_DRAWN, actor) - ann.x(BW_VIEW_CURRENT, actor);
    assert!(lead(near) > 0.0 && lead(far) < 0.0 && ann.x(BW_VIEW_DRAWN, bot) < -10.0);
    fails(steer(ann, bot, 1.0, false), BW_ERROR_NO_ROUTE, "not a pawn of this client");
    fails(steer(server, near, 1.0, false), BW_ERROR_TYPE, "Ball has no input");
}

#[test]
fn a_step_that_misbehaves_gets_errors_and_harms_nothing() {
    let mut arena = Arena::new(&[]);
    let (ann, ship) = arena.join(|it| it);
    let (server, comet, Rules { position, ball_position, .. }) =
        (arena.game.server, arena.game.spawn(c"Comet"), &*arena.rules);
    let (position, ball_position, steps) = (*position, *ball_position, Rc::new(RefCell::new(0)));
    let counted = steps.clone();
    arena.rules.meddle.replace(Some(Box::new(move |step| {
        let (end, other) = (End(step.endpoint), if step.endpoint == ann.0 { server } else { ann });
        fails(bw_simulate(end.0), BW_ERROR_IN_CALLBACK, "a callback can only");
        fails(bw_destroy(end.0, ship), BW_ERROR_IN_CALLBACK, "a callback can only");
        fails(bw_endpoint_destroy(end.0), BW_ERROR_IN_CALLBACK, "a callback can only");
        fails(other.set(ship, position, BW_TYPE_F32, &[0f32; 2]), BW_ERROR_IN_CALLBACK, "its own");
        fails(end.place(BW_VIEW_DRAWN, ship).0, BW_ERROR_IN_CALLBACK, "that view");
        fails(end.place(BW_VIEW_CURRENT, comet).0, BW_ERROR_NO_ACTOR, "not in this step");
        fails(
            end.set(ship, ball_position, BW_TYPE_F32, &[0f32; 2]),
            BW_ERROR_TYPE,
            "no Ball.position",
        );
        ok(unsafe { bw_act(end.0, null(), 0) });
        fails(unsafe { bw_act(end.0, null(), 0) }, BW_ERROR_INVALID, "an action already");
        *counted.borrow_mut() += 1;
        let wild = [f64::NAN, f64::INFINITY, -1e300][*counted.borrow() % 3];
        ok(end.set(ship, position, BW_TYPE_F64, &[wild; 2]));
    })));
    ok(steer(ann, ship, f32::NAN, false));
    arena.game.run(30);
    assert!(*steps.borrow() > 30 && ann.x(BW_VIEW_DRAWN, ship).abs() <= 500.0);
}

#[test]
fn numbers_that_no_range_catches_are_survived_and_so_are_extreme_rules() {
    let mut arena =
        Arena::with_position(BAD_LINK, |it| bw_field_desc { step: 0.0, min: 0.0, max: 0.0, ..it });
    let (ann, ship) = arena.join(|it| bw_play_desc {
        rate: 1000,
        smoothing_ms: u32::MAX,
        predicts_pawns: true,
        ..it
    });
    let (server, position, mut wild) =
        (arena.game.server, arena.rules.position, [f32::NAN, f32::INFINITY, f32::MIN]);
    ok(steer(server, arena.game.spawn(c"Ship"), 1.0, true));
    arena.rules.meddle.replace(Some(Box::new(move |step| {
        wild.rotate_left(1);
        ok(End(step.endpoint).set(step.pawn, position, BW_TYPE_F32, &wild[..2]));
    })));
    arena.game.on_event = Box::new(move |end, event| {
        if end.0 == server.0 && event.fields.kind == BW_EVENT_ACTION {
            ok(end.place(BW_VIEW_REWOUND, ship).0);
        }
    });
    ok(steer(ann, ship, 1.0, true));
    arena.game.run(40);
    assert!(arena.game.count(server, BW_EVENT_ACTION) > 40);
    ok(ann.place(BW_VIEW_DRAWN, ship).0);
}

#[test]
fn what_is_out_of_order_or_on_the_wrong_end_is_refused() {
    let mut arena = Arena::new(&[]);
    let server = arena.game.server;
    ok(bw_simulate(server.0));
    ok(bw_simulate(server.0));
    let ((ann, _), ship) = (arena.game.join("Ann"), arena.game.spawn(c"Ship"));
    fails(bw_simulate(ann.0), BW_ERROR_INVALID, "bw_start_play first");
    fails(ann.place(BW_VIEW_DRAWN, ship).0, BW_ERROR_INVALID, "bw_start_play first");
    fails(arena.start(server, |it| it), BW_ERROR_INVALID, "already");
    fails(
        arena.start(ann, |it| bw_play_desc { step_pawn: None, ..it }),
        BW_ERROR_NULL,
        "step_pawn",
    );
    fails(
        arena.start(ann, |it| bw_play_desc { predicted: null(), ..it }),
        BW_ERROR_NULL,
        "predicted",
    );
    fails(arena.start(ann, |it| bw_play_desc { rate: 1001, ..it }), BW_ERROR_INVALID, "`rate`");
    ok(arena.start(ann, |it| it));
    fails(ann.place(BW_VIEW_REWOUND, ship).0, BW_ERROR_UNSUPPORTED, "only a server");
    fails(ann.place(BW_VIEW_DRAWN + 1, ship).0, BW_ERROR_NO_PLAYER, "no child player 1");
    fails(ann.place(99, ship).0, BW_ERROR_INVALID, "BW_VIEW_");
    fails(server.place(BW_VIEW_DRAWN, ship).0, BW_ERROR_UNSUPPORTED, "only a client");
    fails(server.place(BW_VIEW_REWOUND, ship).0, BW_ERROR_INVALID, "no action");
    fails(bw_rewind(server.0, f64::NAN), BW_ERROR_INVALID, "not finite");
    fails(unsafe { bw_act(server.0, null(), 0) }, BW_ERROR_UNSUPPORTED, "only `step_pawn`");
    fails(unsafe { bw_set_input(server.0, ship, null(), 0) }, BW_ERROR_TYPE, "is 2, not 0");
    fails(unsafe { bw_set_aim(ann.0, ship, null(), null_mut()) }, BW_ERROR_NULL, "origin");
}

#[test]
fn a_rust_pawn_with_a_bare_input_steers_the_car_that_it_sits_in() {
    #[derive(Actor)]
    #[net(rpcs(Inputs<[f32; 2]>))]
    struct Hero {
        #[net(position)]
        seat: [f32; 2],
        #[net(owner_only)]
        last_input: InputNumber,
    }
    #[derive(Actor)]
    struct Car {
        #[net(position)]
        position: [f32; 2],
    }
    unsafe extern "C-unwind" fn drive(user: *mut c_void, step: *const bw_step) {
        let (position, step, mut to) = unsafe { (*user.cast::<bw_property>(), *step, [0f32; 2]) };
        ok(unsafe { bw_get_arg(step.endpoint, 0, BW_TYPE_F32, to.as_mut_ptr().cast(), 2, None) });
        ok(End(step.endpoint).set(step.attached_to, position, BW_TYPE_F32, &to));
    }

    let schema = Schema::builder().actor::<Hero>().actor::<Car>().build().unwrap();
    let mut game = Game::of(load(&schema), BAD_LINK, sized());
    let (server, (ann, player)) = (game.server, game.join("Ann"));
    let ([hero, car], mut position) =
        ([c"Hero", c"Car"].map(|it| game.spawn(it)), game.property_of(c"Car", c"position"));
    ok(bw_attach(server.0, hero, car));
    ok(bw_possess(server.0, player, hero));
    game.run(30);
    let classes = [c"Hero", c"Car"].map(|it| game.class(it));
    let desc = bw_play_desc {
        predicted: classes.as_ptr(),
        predicted_count: 2,
        step_pawn: Some(drive),
        user: (&raw mut position).cast(),
        ..sized()
    };
    [server, ann].into_iter().for_each(|end| ok(unsafe { bw_start_play(end.0, &desc) }));
    game.run(30);
    ok(unsafe { bw_set_input(ann.0, hero, &value(BW_TYPE_F32, &[7f32, 0.0]), 1) });
    game.run(3);
    assert!(ann.x(BW_VIEW_DRAWN, hero) > 5.0 && ann.x(BW_VIEW_CURRENT, hero) == 0.0);
    game.run(30);
    assert_eq!(server.x(BW_VIEW_CURRENT, hero), 7.0);
}

#[test]
fn a_described_class_keeps_what_play_needs_of_it() {
    let field = |name: &CStr, type_name: &CStr| bw_field_desc {
        name: name.as_ptr(),
        type_name: type_name.as_ptr(),
        ..sized()
    };
    let place =
        bw_field_desc { array_len: 3, flags: BW_FIELD_OWNER_WRITES, ..field(c"at", c"f32") };
    let properties = [place, field(c"yaw", c"angle"), field(c"jumps", c"u8")];
    let class = bw_class_desc {
        name: c"Ship".as_ptr(),
        properties: properties.as_ptr(),
        property_count: 3,
        position: place.name,
        orientation: properties[1].name,
        y_up: true,
        teleports: properties[2].name,
        input: &properties[2],
        input_count: 1,
        ..sized()
    };
    let (schema, mut json) = (made(|out| unsafe { bw_schema_create(&class, 1, out) }), [0; 8192]);
    ok(unsafe { bw_schema_to_json(schema, json.as_mut_ptr(), json.len(), None) });
    ok(bw_schema_destroy(schema));
    let schema = Schema::from_json(string(json.as_ptr())).unwrap();
    let ship = &schema.classes()[schema.class_named("Ship").unwrap()];
    assert_eq!((ship.orientation, ship.y_up, ship.teleports), (Some(1), true, Some(2)));
    assert!(ship.properties[0].owner_writes && input_kind(ship).is_some());
}

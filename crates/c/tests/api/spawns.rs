//! Predicted spawns. Ships fire comets here.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::CStr;
use std::rc::Rc;

use bunchwire::play::InputNumber;
use bunchwire::{Actor, Schema};

use crate::playing::{Arena, steer};
use crate::support::*;

const SLOW_LINK: &[&CStr] = &[c"PktLag=150", c"PktLoss=5", c"PktIncomingLoss=5"];

/// What the server does about a shot.
#[derive(Clone, Copy)]
enum Verdict {
    /// Spawns so many comets, which last so many frames.
    Spawn(u64, u64),
    Overrule,
    Ignore,
}

/// What the ends have done and heard.
#[derive(Default)]
struct Log {
    frame: u64,
    /// Each comet's last frame.
    lives: Vec<(bw_actor, u64)>,
    /// The server's comets, by their ship and key.
    comets: BTreeMap<(bw_actor, u64), bw_actor>,
    /// An object is its place here, plus one.
    objects: Vec<Object>,
}

#[derive(Debug)]
struct Object {
    ship: bw_actor,
    key: u64,
    made: u64,
    /// The events that named it, each with its actor and frame.
    events: Vec<(bw_event_kind, bw_actor, u64)>,
}

struct Range {
    arena: Arena,
    log: Rc<RefCell<Log>>,
}

impl Range {
    fn new(verdict: Verdict) -> Self {
        let (mut arena, log) = (Arena::new(SLOW_LINK), Rc::<RefCell<Log>>::default());
        let (game, shared) = (&mut arena.game, log.clone());
        let (server, comet, property) =
            (game.server, game.class(c"Comet"), game.property_of(c"Comet", c"key"));
        let count = if let Verdict::Spawn(count, _) = verdict { count } else { 1 };
        game.on_event = Box::new(move |end, Event { fields: event, .. }| {
            let (log, ship) = (&mut *shared.borrow_mut(), event.actor);
            if let Some(index) = event.object.checked_sub(1) {
                assert_eq!(event.actor_class, comet);
                log.objects[index as usize].events.push((event.kind, event.actor, log.frame));
            }
            let keys = (0..count).map(|index| index << 16 | u64::from(event.input));
            match (event.kind, end.0 == server.0, verdict) {
                // Backwards, so that the order cannot be what pairs them.
                (BW_EVENT_ACTION, false, _) => keys.rev().for_each(|key| {
                    log.objects.push(Object { ship, key, made: log.frame, events: Vec::new() });
                    ok(bw_predict_spawn(end.0, property, key, log.objects.len() as bw_object));
                }),
                (BW_EVENT_ACTION, true, Verdict::Spawn(_, life)) => keys.for_each(|key| {
                    let actor = made(|out| bw_spawn(end.0, comet, out));
                    ok(end.set(actor, property, BW_TYPE_U64, &[key]));
                    ok(bw_set_owner(end.0, actor, ship));
                    log.comets.insert((ship, key), actor);
                    log.lives.push((actor, log.frame + life));
                }),
                (BW_EVENT_ACTION, true, Verdict::Overrule) => ok(bw_overrule(end.0)),
                _ => {}
            }
        });
        Self { arena, log }
    }

    /// The players fire in every fifth frame.
    fn run(&mut self, frames: usize, players: &[(End, bw_actor)]) {
        for _ in 0..frames {
            let frame = self.log.borrow().frame;
            players
                .iter()
                .for_each(|&(end, ship)| ok(steer(end, ship, 0.0, frame.is_multiple_of(5))));
            self.arena.game.run(1);
            players.iter().for_each(|&(end, ship)| ok(steer(end, ship, 0.0, false)));
            let log = &mut *self.log.borrow_mut();
            for (actor, _) in log.lives.extract_if(.., |&mut (_, last)| last == frame) {
                ok(bw_destroy(self.arena.game.server.0, actor));
            }
            log.frame += 1;
        }
    }

    fn drawn(&self, end: End) -> Vec<bw_actor> {
        end.actors_in(BW_VIEW_DRAWN, self.arena.game.class(c"Comet"))
    }

    /// How many frames each object waited, all of them in vain.
    fn waits(&self) -> Vec<u64> {
        let wait = |object: &Object| match object.events[..] {
            [(BW_EVENT_NOT_SPAWNED, 0, frame)] => frame - object.made,
            _ => panic!("{object:?}"),
        };
        self.log.borrow().objects.iter().map(wait).collect()
    }
}

#[test]
fn each_object_stands_for_its_own_actor_which_only_the_other_player_draws() {
    let mut range = Range::new(Verdict::Spawn(2, 15));
    let players = ["Ann", "Bob"].map(|name| range.arena.join_as(name, |it| it));
    let mut sightings = 0;
    for frame in 0..560 {
        range.run(1, if frame < 500 { &players } else { &[] });
        let log = range.log.borrow();
        for (end, ship) in players {
            let drawn = range.drawn(end);
            assert!(!log.comets.iter().any(|(&(by, _), it)| by == ship && drawn.contains(it)));
            sightings += drawn.len();
        }
    }
    let log = range.log.borrow();
    assert!(log.objects.len() == 400 && sightings > 4000, "{} {sightings}", log.objects.len());
    for object in &log.objects {
        let actor = log.comets[&(object.ship, object.key)];
        let events = Vec::from_iter(object.events.iter().map(|&(kind, actor, _)| (kind, actor)));
        assert_eq!(events, [(BW_EVENT_SPAWNED, actor), (BW_EVENT_DESPAWNED, actor)]);
    }
}

#[test]
fn an_actor_that_comes_and_goes_in_one_frame_still_ends_its_object() {
    let mut range = Range::new(Verdict::Spawn(1, 1));
    let ann = range.arena.join(|it| it);
    range.run(1000, &[ann]);
    range.run(60, &[]);
    let log = range.log.borrow();
    let is_brief = |it: &&Object| matches!(it.events[..], [(.., came), (.., went)] if came == went);
    assert!(log.objects.iter().filter(is_brief).count() > 0);
    let paired = log.objects.iter().filter(|it| it.events[0].0 == BW_EVENT_SPAWNED).count();
    assert_eq!(paired, range.arena.game.count(ann.0, BW_EVENT_DESPAWNED));
}

#[test]
fn an_object_is_dropped_after_three_round_trips_or_sooner_if_overruled() {
    let [ignored, overruled] = [Verdict::Ignore, Verdict::Overrule].map(|verdict| {
        let mut range = Range::new(verdict);
        let ann = range.arena.join(|it| it);
        range.run(100, &[ann]);
        range.run(60, &[]);
        let mut waits = range.waits();
        waits.sort();
        assert_eq!(waits.len(), 20);
        (waits[10] as f32 * FRAME as f32 / 1000.0, ann.0.info().round_trip_ms)
    });
    assert!((ignored.0 - (3.0 * ignored.1 + 250.0)).abs() < 70.0, "{ignored:?}");
    assert!(overruled.0 < 2.0 * overruled.1, "{overruled:?}");
}

#[test]
fn the_end_of_the_connection_ends_every_object_once() {
    let mut range = Range::new(Verdict::Spawn(1, 1000));
    let ann = range.arena.join(|it| it);
    range.run(31, &[ann]);
    ok(bw_disconnect(ann.0.0));
    range.run(30, &[]);
    let kinds = |it: &Object| Vec::from_iter(it.events.iter().map(|it| it.0));
    let mut stories = Vec::from_iter(range.log.borrow().objects.iter().map(kinds));
    stories.sort_by_key(|kinds| kinds.first().map(|&it| it as u32));
    stories.dedup();
    assert_eq!(stories, [vec![BW_EVENT_SPAWNED, BW_EVENT_DESPAWNED], vec![BW_EVENT_NOT_SPAWNED]]);
}

#[test]
fn an_actor_that_returns_to_view_has_no_object_and_is_drawn() {
    let mut range = Range::new(Verdict::Spawn(1, 1000));
    let (ann, ship) = range.arena.join(|it| it);
    range.run(1, &[(ann, ship)]);
    range.run(30, &[]);
    let (server, player) = (range.arena.game.server, range.arena.game.players()[0]);
    let comet = range.log.borrow().lives[0].0;
    ok(server.set(
        comet,
        range.arena.game.property_of(c"Comet", c"position"),
        BW_TYPE_F32,
        &[1f32; 2],
    ));
    range.run(20, &[]);
    assert!(range.drawn(ann).is_empty());
    for is_hidden in [true, false] {
        ok(bw_set_hidden_from(server.0, comet, player, is_hidden));
        range.run(20, &[]);
    }
    assert_eq!(range.drawn(ann), [comet]);
    let kinds = Vec::from_iter(range.log.borrow().objects[0].events.iter().map(|it| it.0));
    assert_eq!(kinds, [BW_EVENT_SPAWNED, BW_EVENT_CHANGED, BW_EVENT_DESPAWNED]);
}

#[test]
fn a_key_may_be_a_rust_input_number_and_pairs_only_an_owned_actor() {
    #[derive(Actor)]
    struct Rocket {
        input: InputNumber,
        speed: f32,
    }
    let schema = Schema::builder().actor::<Rocket>().build().unwrap();
    let mut game = Game::of(load(&schema), &[], sized());
    let (server, (ann, player)) = (game.server, game.join("Ann"));
    let [input, speed] = [c"input", c"speed"].map(|it| game.property_of(c"Rocket", it));
    fails(bw_predict_spawn(ann.0, input, 7, 1), BW_ERROR_INVALID, "bw_start_play first");
    ok(unsafe { bw_start_play(ann.0, &sized()) });
    fails(bw_predict_spawn(server.0, input, 7, 1), BW_ERROR_UNSUPPORTED, "only a client");
    fails(bw_predict_spawn(ann.0, speed, 7, 1), BW_ERROR_TYPE, "Rocket.speed");
    fails(bw_predict_spawn(ann.0, input, 1 << 16, 1), BW_ERROR_INVALID, "0 to 65535");
    fails(bw_predict_spawn(ann.0, input, 7, 0), BW_ERROR_INVALID, "`object` is 0");

    ok(bw_predict_spawn(ann.0, input, 7, u64::MAX));
    for (owner, object) in [(0, 0), (game.player(player).controller, u64::MAX)] {
        let rocket = game.spawn(c"Rocket");
        ok(server.set(rocket, input, BW_TYPE_U16, &[7u16]));
        ok(bw_set_owner(server.0, rocket, owner));
        game.run(2);
        let spawned = game.event(ann, BW_EVENT_SPAWNED).fields;
        assert_eq!((spawned.actor, spawned.object), (rocket, object));
    }
}

//! Shots at actors that are drawn where the server has never had them: mispredicted, gliding or written.

use bunchwire::testkit::{Conditions, Peer};
use bunchwire::{ActorId, Handle, Server, Transform};
use serde_json::{Value, json};

use crate::yard::*;

const SEEDS: std::ops::Range<u64> = 0..4;
const FIRING: Stick = Stick { fire: true, ..IDLE };
const KITE: Kite = Kite { position: [0.0; 2], rotation: [0.0, 0.0, 0.0, 1.0] };
/// The front of a car.
const BONNET: [f64; 3] = [2.0, 0.0, 0.0];

/// Of the shots in all of `run`'s games, 99% are within 10 cm.
#[track_caller]
fn assert_hits(what: &str, run: impl Fn(Match<Yard>) -> Vec<f32>) {
    let mut misses = Vec::from_iter(SEEDS.flat_map(|seed| run(Yard::start(ROUGH_LINK, seed))));
    misses.sort_by(f32::total_cmp);
    let (hits, count) = (misses.partition_point(|&it| it < 0.1), misses.len());
    let (most, worst) = (misses[count * 99 / 100], misses[count - 1]);
    println!("{what}: {hits} of {count} hit, 99% within {most:.3}, all within {worst:.3}");
    assert!(count > 2000 && most < 0.1);
}

fn chase(game: &mut Match<Yard>, peer: Peer, ball: Handle<Ball>) {
    let (at, me) = (game.drawn(peer, ball), game.drawn(peer, game.hero(peer)));
    game.screen(peer).stick.push =
        [0, 1].map(|axis| (at[axis] - me[axis]) / distance(at, me).max(0.1));
}

/// Bob drives a car in curves that nobody can foresee.
fn weave(game: &mut Match<Yard>, bob: Peer) {
    let wheel = (game.bed.now().as_secs_f32() * 2.0).sin().signum();
    game.screen(bob).stick.push = [1.0, wheel];
}

/// Ann has opened fire, and Bob is at the wheel.
fn drive_by(game: &mut Match<Yard>) -> (Peer, Peer, Handle<Car>) {
    let (ann, bob) = (game.join_at("Ann", [0.0, 50.0]), game.join_at("Bob", [0.0; 2]));
    let car = game.bed.server.spawn(Car::default()).unwrap();
    game.seat(bob, car, DRIVERS_SEAT);
    game.run_with(2.0, |game| weave(game, bob));
    game.screen(ann).stick = FIRING;
    (ann, bob, car)
}

#[test]
fn shots_hit_a_ball_that_others_kick() {
    for rivals in [1, 2] {
        assert_hits(&format!("a ball of {rivals}"), |mut game| {
            let ann = game.join_at("Ann", [0.0, 500.0]);
            let players = [game.join_at("Bob", [-4.0, 0.2]), game.join_at("Cy", [5.0, -3.0])];
            let ball = game.bed.server.spawn(Ball::default()).unwrap();
            game.run(1.0);
            game.screen(ann).stick = FIRING;
            game.run_with(20.0, |game| {
                players[..rivals].iter().for_each(|&it| chase(game, it, ball))
            });
            game.misses(ann, ball.id())
        });
    }
}

#[test]
fn shots_hit_a_ball_that_the_shooter_dribbles() {
    assert_hits("her own ball", |mut game| {
        let ann = game.join_at("Ann", [-4.0, 0.2]);
        let ball = game.bed.server.spawn(Ball::default()).unwrap();
        game.run(1.0);
        game.screen(ann).stick = FIRING;
        game.run_with(20.0, |game| chase(game, ann, ball));
        game.misses(ann, ball.id())
    });
}

#[test]
fn shots_hit_a_predicted_rival_who_dodges() {
    assert_hits("a dodging rival", |mut game| {
        let (ann, bob) = (game.join_at("Ann", [0.0, 50.0]), game.join_at("Bob", [0.0; 2]));
        game.screen(ann).physics.predicts = |_, _| true;
        game.screen(ann).stick = FIRING;
        for push in [[1.0, 0.0], [-1.0, 0.0], [0.0, 1.0], [0.0; 2], [0.0, -1.0]].repeat(8) {
            game.screen(bob).stick.push = push;
            game.run(0.5);
        }
        game.misses(ann, game.hero(bob).id())
    });
}

#[test]
fn shots_hit_the_driver_and_the_bonnet_of_a_mispredicted_car() {
    for is_at_driver in [true, false] {
        assert_hits(if is_at_driver { "a driver" } else { "a bonnet" }, |mut game| {
            let (ann, bob, car) = drive_by(&mut game);
            game.run_with(20.0, |game| weave(game, bob));
            match is_at_driver {
                true => game.misses(ann, game.hero(bob).id()),
                false => game.misses_of_part(ann, car.id(), BONNET),
            }
        });
    }
}

#[test]
fn shots_hit_a_car_that_glides_between_predicted_and_interpolated() {
    assert_hits("a gliding car", |mut game| {
        let (ann, bob, car) = drive_by(&mut game);
        game.screen(ann).physics.predicts =
            |client, it| !it.is_pawn && client.now().as_secs() % 2 == 0;
        game.run_with(20.0, |game| weave(game, bob));
        game.misses_of_part(ann, car.id(), BONNET)
    });
}

#[test]
fn shots_hit_a_hero_who_boards_and_leaves() {
    for throttle in [0.0, 1.0] {
        assert_hits(&format!("boarding at a throttle of {throttle}"), |mut game| {
            let (ann, bob) = (game.join_at("Ann", [0.0, 50.0]), game.join_at("Bob", [0.0; 2]));
            let hero = game.hero(bob);
            game.screen(ann).stick = FIRING;
            for _ in 0..6 {
                let position = game.bed.server[hero].position;
                let car = game.bed.server.spawn(Car { position, ..Car::default() }).unwrap();
                game.run(0.5);
                game.seat(bob, car, BACK_SEAT);
                game.bed.server[car].controls = [throttle; 2];
                game.run(1.5);
                game.bed.server.attach(hero, None).unwrap();
                game.run(1.5);
                game.bed.server.destroy(car);
            }
            game.misses(ann, hero.id())
        });
    }
}

#[test]
fn shots_hit_what_the_shooter_writes_and_has_written() {
    assert_hits("a kite", |mut game| {
        let ann = game.join_at("Ann", [0.0; 2]);
        // So far out that its coordinates take their longer forms.
        let kite = game.bed.server.spawn(Kite { position: [-900.0, 30_000.0], ..KITE }).unwrap();
        let player = game.bed.player(ann);
        let fly = |game: &mut Match<Yard>| {
            if let Some(Kite { position: [x, y], .. }) = game.bed[ann].written(kite) {
                let (sin, cos) = game.bed.now().as_secs_f32().sin_cos();
                let position = [x + cos * RUN / 60.0, y + sin * RUN / 60.0];
                _ = game.bed[ann]
                    .write(kite, &Kite { position, rotation: [0.6 * sin, 0.0, 0.8 * sin, cos] });
            }
        };
        game.run(1.0);
        game.screen(ann).stick = FIRING;
        for (writer, seconds) in [(Some(player), 18.0), (None, 2.0)] {
            game.bed.server.set_writer(kite, writer).unwrap();
            game.run_with(seconds, fly);
        }
        game.misses_of_part(ann, kite.id(), [0.5, 0.0, 0.0])
    });
}

#[test]
fn a_shot_among_many_predicted_actors_costs_few_bytes() {
    for (cars, most) in [(1, 64), (20, 420)] {
        let mut game = Yard::start(SLOW_LINK, 1);
        let ann = game.join_at("Ann", [0.0; 2]);
        for _ in 0..cars {
            game.bed.server.spawn(Car { controls: [1.0; 2], ..Car::default() }).unwrap();
        }
        let [calm, firing] = [IDLE, FIRING].map(|stick| {
            game.screen(ann).stick = stick;
            game.run(2.0);
            let before = game.bed[ann].connection().unwrap().traffic.bytes_sent;
            game.run(10.0);
            game.bed[ann].connection().unwrap().traffic.bytes_sent - before
        });
        let cost = (firing - calm) / 300;
        println!("{cars} cars: {cost} bytes a shot");
        assert!(cost < most);
    }
}

/// Ann, who tells the server what she likes.
struct Cheat {
    game: Match<Yard>,
    ann: Peer,
    /// What the server does in each tick.
    tick: Box<dyn Fn(&mut Server)>,
}

impl Cheat {
    fn new(link: Conditions) -> Self {
        let mut game = Yard::start(link, 1);
        let ann = game.join_at("Ann", [0.0, -500.0]);
        // Her honest half would send steps of its own.
        game.screen(ann).physics.predicts = |_, _| false;
        Self { game, ann, tick: Box::new(|_| {}) }
    }

    fn wait(&mut self, seconds: u32) {
        (0..60 * seconds).for_each(|_| self.game.frame_without(None, &self.tick));
    }

    /// Where the server has an actor that she claims to have drawn at `position`, and turned half round.
    fn claim(&mut self, actor: ActorId, position: [i64; 2]) -> Transform {
        let [x, y] = position.map(|it| json!({ "Far": it.saturating_mul(100) }));
        let pose = json!({ "position": [x, y, "Zero"], "turn": { "AboutZ": 3.0 } });
        let sighting =
            json!({ "actor": actor.guid(), "from": 127, "to": 127, "share": 255, "pose": pose });
        let game = &mut self.game;
        let (view, count) = (game.bed.server.tick_number() * 16, game.rules.shots.len());
        // To say it more than once must not add up.
        let action = Value::from(vec![sighting; 8]);
        let step =
            json!({ "view": view, "input": { "push": [0, 0], "fire": true }, "action": action });
        let hero = game.hero(self.ann);
        game.bed[self.ann]
            .call_named(hero, "Inputs", &[(count + 1).into(), json!([step])])
            .unwrap();
        while game.rules.shots.len() == count {
            game.frame_without(None, &self.tick);
        }
        game.rules.shots[count].1[&actor]
    }
}

#[test]
fn no_claim_moves_or_turns_an_actor_at_rest_even_if_it_has_teleported() {
    let mut cheat = Cheat::new(SLOW_LINK);
    let server = &mut cheat.game.bed.server;
    let car = server.spawn(Car { position: [3.0, 4.0], ..Car::default() }).unwrap();
    let hero = server.spawn(Hero::default()).unwrap();
    cheat.wait(2);
    for claim in [[3, 5], [i64::MAX, i64::MIN]] {
        let found = cheat.claim(car.id(), claim);
        assert_eq!((flat(found), found.angle_about_z()), ([3.0, 4.0], 0.0));
    }
    cheat.game.bed.server[hero] = Hero { position: [50.0, 0.0], teleports: 1, ..Hero::default() };
    assert_eq!(flat(cheat.claim(hero.id(), [30, 10])), [50.0, 0.0]);
}

#[test]
fn no_claim_moves_a_ball_that_nobody_kicks_or_a_kite_that_its_writer_leaves_alone() {
    let mut cheat = Cheat::new(SLOW_LINK);
    let (player, server) = (cheat.game.bed.player(cheat.ann), &mut cheat.game.bed.server);
    let ball = server.spawn(Ball { position: [2.0, -500.0], ..Ball::default() }).unwrap();
    let kite = server.spawn(Kite { position: [2.0, -500.0], ..KITE }).unwrap();
    server.set_writer(kite, Some(player)).unwrap();
    cheat.wait(2);
    for actor in [ball.id(), kite.id()] {
        let found = cheat.claim(actor, [3, -500]);
        assert_eq!(flat(found), [2.0, -500.0]);
        assert!(found.angle_about_z().sin().abs() < 0.01);
    }
}

#[test]
fn a_teleport_in_the_tick_of_the_shot_gives_a_claim_no_room() {
    let mut cheat = Cheat::new(SLOW_LINK);
    let hero = cheat.game.bed.server.spawn(Hero::default()).unwrap();
    cheat.tick = Box::new(move |server| {
        server[hero].position[0] += 1.0;
        server[hero].teleports += 1;
    });
    cheat.wait(2);
    assert_eq!(flat(cheat.claim(hero.id(), [1000, 10]))[1], 0.0);
}

#[test]
fn no_claim_moves_an_actor_that_the_cheat_can_only_interpolate() {
    let mut cheat = Cheat::new(SLOW_LINK);
    let bob = cheat.game.join("Bob");
    let (player, server) = (cheat.game.bed.player(bob), &mut cheat.game.bed.server);
    let (drone, kite) = (server.spawn(Drone::default()).unwrap(), server.spawn(KITE).unwrap());
    server.set_writer(kite, Some(player)).unwrap();
    cheat.tick = Box::new(move |server| {
        server[drone].position[0] += 0.3;
        server[kite].position[0] += 0.3;
    });
    cheat.wait(2);
    for actor in [drone.id(), kite.id()] {
        assert_eq!(flat(cheat.claim(actor, [15, 100]))[1], 0.0);
    }
}

#[test]
fn a_claim_is_held_to_what_the_actor_covers_in_a_round_trip_and_to_the_reach() {
    // The second is held to half the reach.
    for (lag, ticks) in [(75, 7.0..=9.0), (600, 11.0..=12.0)] {
        let mut cheat = Cheat::new(SLOW_LINK.with_lag(lag * MS));
        let car = cheat.game.bed.server.spawn(Car::default()).unwrap();
        cheat.tick = Box::new(move |server| server[car].position[0] += 1.0);
        cheat.wait(10);
        let aside = cheat.claim(car.id(), [300, 1_000_000]);
        assert!(ticks.contains(&flat(aside)[1].round()), "{aside:?}");
        assert_eq!(aside.angle_about_z(), 0.0);
        // 800 ms are 24 ticks, from the last flush.
        let behind = flat(cheat.claim(car.id(), [0, 0]))[0];
        let age = cheat.game.bed.server[car].position[0] - behind;
        assert!((24.0..=26.0).contains(&age), "{age}");
    }
}

#[test]
fn no_claim_moves_a_running_pawn_unless_the_game_predicts_other_pawns() {
    for predicts_pawns in [false, true] {
        let mut cheat = Cheat::new(SLOW_LINK);
        cheat.game.rules.physics.predicts_pawns = predicts_pawns;
        let hero = cheat.game.bed.server.spawn(Hero::default()).unwrap();
        cheat.tick = Box::new(move |server| server[hero].position[0] += 0.3);
        cheat.wait(2);
        assert_eq!(flat(cheat.claim(hero.id(), [15, 100]))[1] > 0.0, predicts_pawns);
    }
}

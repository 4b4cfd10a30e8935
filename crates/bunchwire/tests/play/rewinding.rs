//! Shots at actors that are not updated in every tick.

use bunchwire::Handle;
use bunchwire::play::Sight;
use bunchwire::testkit::Peer;
use serde_json::json;

use crate::yard::*;

/// A shot hits if the server has its target within this of where it was drawn.
const RADIUS: f32 = 0.1;

/// Drones circle at 10 m/s while Ann aims at the last and fires. Returns her misses, and the ticks
/// between the target's updates.
fn hunt(game: &mut Match<Yard>, ann: Peer, drones: &[Handle<Drone>]) -> (Vec<f32>, f32) {
    let (target, mut updates) = (drones[drones.len() - 1], Vec::new());
    for frame in 0..1500 {
        let now = game.bed.now().as_secs_f32();
        if frame >= 300 {
            let [x, y] = game.drawn(ann, target);
            game.screen(ann).play.set_aim([0.0; 3], [x, y, 0.0]);
            game.screen(ann).stick.fire = frame % 6 < 2;
            updates.extend(game.bed[ann].tick_of(target));
        }
        game.frame_without(None, |server| {
            for (index, &drone) in drones.iter().enumerate() {
                let (sin, cos) = (now * 2.0 + index as f32).sin_cos();
                let (up, along) = (index as f32).sin_cos();
                server[drone].position = [100.0 * along + 5.0 * cos, 100.0 * up + 5.0 * sin];
            }
        });
    }
    updates.dedup();
    (game.misses(ann, target.id()), 600.0 / updates.len() as f32)
}

#[track_caller]
fn assert_hits((misses, gap): (Vec<f32>, f32), least_gap: f32) {
    let hits = misses.iter().filter(|&&it| it < RADIUS).count();
    println!("{hits} of {} hit, with an update every {gap:.1} ticks", misses.len());
    assert!(misses.len() >= 190 && hits * 100 >= misses.len() * 99 && gap > least_gap);
}

#[test]
fn shots_hit_an_actor_with_a_low_update_rate() {
    for (seed, frequency) in [(1, 10.0), (2, 10.0), (3, 5.0)] {
        let mut game = Yard::start(ROUGH_LINK, seed);
        let ann = game.join_at("Ann", [0.0; 2]);
        let drones =
            Vec::from_iter((0..40).map(|_| game.bed.server.spawn(Drone::default()).unwrap()));
        drones
            .iter()
            .for_each(|&it| game.bed.server.set_update_frequency(it, Some(frequency)).unwrap());
        assert_hits(hunt(&mut game, ann, &drones), 2.7);
    }
}

#[test]
fn shots_hit_on_a_full_link() {
    for seed in 1..=3 {
        let mut yard = Yard::new();
        yard.setup.settings.max_client_rate = 7_000;
        let mut game = Match::of(yard, ROUGH_LINK, seed, 30, 60);
        let ann = game.join_at("Ann", [0.0; 2]);
        let drones =
            Vec::from_iter((0..200).map(|_| game.bed.server.spawn(Drone::default()).unwrap()));
        assert_hits(hunt(&mut game, ann, &drones), 2.5);
    }
}

#[test]
fn a_bare_view_allows_for_an_update_rate() {
    let mut game = Yard::start(SLOW_LINK, 1);
    let ann = game.join_at("Ann", [0.0; 2]);
    let drone = game.bed.server.spawn(Drone::default()).unwrap();
    game.bed.server.set_update_frequency(drone, Some(10.0)).unwrap();
    game.screen(ann).stick = RIGHT;
    for frame in 0..600 {
        game.frame_without(None, |server| server[drone].position[0] += 0.3);
        if frame > 200 {
            let past =
                game.rules.play.rewind(&Sight::at(game.screens[&ann].play.timeline().view()));
            assert!(distance(past.get(drone).unwrap().position, game.drawn(ann, drone)) < 0.01);
        }
    }
}

#[test]
fn no_sighting_reaches_further_back_than_the_history() {
    let mut game = Yard::start(SLOW_LINK, 1);
    let ann = game.join("Ann");
    let (hero, drone) = (game.hero(ann), game.bed.server.spawn(Drone::default()).unwrap());
    let fly = |game: &mut Match<Yard>| {
        game.frame_without(None, |server| server[drone].position[0] += 1.0)
    };
    (0..300).for_each(|_| fly(&mut game));
    let claims =
        [(-384, -384, 0), (-40, -30, 128), (-384, 127, 10), (127, -384, 255), (-10, -10, 0)];
    let ages = claims.map(|(from, to, share)| {
        let action =
            [json!({ "actor": drone.id().guid(), "from": from, "to": to, "share": share, "pose": null })];
        let view = game.bed.server.tick_number() * 16;
        let step =
            json!({ "view": view, "input": { "push": [0, 0], "fire": true }, "action": action });
        let count = game.rules.shots.len();
        game.bed[ann].call_named(hero, "Inputs", &[(count + 1).into(), json!([step])]).unwrap();
        while game.rules.shots.len() == count {
            fly(&mut game);
        }
        (game.bed.server[drone].position[0] - flat(game.rules.shots[count].1[&drone.id()])[0]) as u32
    });
    // 800 ms are 24 ticks, from the last flush.
    assert!(ages[..3].iter().all(|it| (24..=26).contains(it)) && ages[3] <= 2, "{ages:?}");
    assert!((11..=14).contains(&ages[4]), "{ages:?}");
}

//! Lag compensation and predicted spawns.

use bunchwire::testkit::{Conditions, Fate, Peer};
use serde_json::json;

use crate::game::*;

fn fire_once(game: &mut Match, peer: Peer) {
    let before = game.screen(peer).shots.len();
    game.screen(peer).stick.fire = true;
    game.run_until(|game| game.screens[&peer].shots.len() > before);
    game.screen(peer).stick.fire = false;
}

/// A seed, the server's ticks and the clients' frames.
const RATES: [(u64, u32, u32); 6] =
    [(1, 30, 30), (2, 30, 60), (3, 30, 144), (4, 20, 60), (5, 60, 60), (6, 120, 60)];

/// Ann fires at Bob, who runs in circles. Returns how far off 95% of the rewinds are at most, and all.
fn rewind_errors((seed, ticks, frames): (u64, u32, u32), rewinds_to_sight: bool) -> (f32, f32) {
    let mut game = Match::with_rates(BAD_LINK, seed, ticks, frames);
    game.rules.rewinds_to_sight = rewinds_to_sight;
    let (ann, bob) = (game.join("Ann"), game.join("Bob"));
    let target = game.pawn(bob);
    game.run_until(|game| game.screens[&ann].others.get(target).is_some());
    game.run_with(30.0, |game| {
        game.screen(bob).stick = circling(game.bed.now());
        game.screen(ann).stick.fire = game.bed.server[target].position[0].abs() > 1.0;
    });
    game.assert_agreement(ann);
    let pairs = game.screens[&ann].shots.iter().zip(&game.rules.shots);
    let mut errors = Vec::from_iter(pairs.map(|((input, seen), (shot, found))| {
        assert_eq!(*input, shot.input);
        distance(seen[&target].position, found[&target].position)
    }));
    errors.sort_by(f32::total_cmp);
    let (most, worst) = (errors[errors.len() * 95 / 100], errors[errors.len() - 1]);
    println!(
        "{ticks} ticks, {frames} frames, by sight: {rewinds_to_sight}: {} shots, \
         95% within {most:.3}, all within {worst:.3}",
        errors.len()
    );
    assert!(errors.len() > 600 && game.packets_lost(ann) > 20);
    (most, worst)
}

#[test]
fn the_server_finds_a_running_target_where_the_shooter_saw_it_at_any_tick_rate() {
    for (_, worst) in RATES.map(|rates| rewind_errors(rates, true)) {
        assert!(worst < 0.03);
    }
}

#[test]
fn a_bare_view_comes_close_to_that() {
    for rates @ (_, ticks, _) in RATES {
        let (most, worst) = rewind_errors(rates, false);
        // Without compensation the target would be three metres on.
        assert!(if ticks == 30 { most < 0.03 && worst < 0.5 } else { worst < 1.0 });
    }
}

#[test]
fn a_claimed_view_is_held_within_the_history_and_never_goes_back() {
    let mut game = Match::new(Conditions::CLEAN, 1);
    let (ann, bob) = (game.join("Ann"), game.join("Bob"));
    let (pawn, target) = (game.pawn(ann), game.pawn(bob));
    game.screen(bob).stick = RIGHT;
    game.run(5.0);
    let ages = [(1, 100), (2, 3), (3, 15)].map(|(number, ticks_ago)| {
        let view = (game.bed.server.tick_number() - ticks_ago) * 16;
        let steps =
            json!([{ "view": view, "input": { "push": [0, 0], "fire": true }, "action": null }]);
        game.bed[ann].call_named(pawn, "Inputs", &[number.into(), steps]).unwrap();
        game.run_until(|game| game.rules.shots.len() == number);
        let found = game.rules.shots[number - 1].1[&target].position;
        (distance(found, game.bed.server[target].position) / STRIDE).round() as u32
    });
    assert!((18..=20).contains(&ages[0]), "600 ms are 18 ticks: {ages:?}");
    assert!(ages[1] <= 4 && ages[2] <= ages[1] + 2, "{ages:?}");

    let history = &game.rules.history;
    let x = |view| history.at(view).find(|it| it.0 == target).unwrap().1.position[0];
    assert_eq!(x(f64::INFINITY), game.bed.server[target].position[0]);
    assert_eq!(x(f64::NAN), x(-1.0));
}

#[test]
fn a_predicted_spawn_shows_at_once_and_stands_for_the_servers_actor_until_that_ends() {
    let mut game = Match::new(BAD_LINK, 1);
    let (ann, bob) = (game.join("Ann"), game.join("Bob"));
    game.rules.spawns_darts = true;
    for count in 1..=30 {
        // Bob's inputs have the same numbers as Ann's.
        fire_once(&mut game, bob);
        fire_once(&mut game, ann);
        assert_eq!(game.screen(ann).darts.iter_mut().count(), count);
    }
    game.run(2.0);
    let guesses = Vec::from_iter(game.screen(ann).darts.iter_mut().map(|it| (it.0, it.1.clone())));
    assert_eq!((guesses.len(), game.bed[ann].iter::<Dart>().count()), (30, 60));
    for (dart, guess) in guesses {
        let (dart, pawn) = (dart.unwrap(), game.pawn(ann).id());
        assert_eq!((&game.bed.server[dart], game.bed.server.owner(dart)), (&guess, Some(pawn)));
        assert!(game.screen(ann).darts.covers(dart) && !game.screen(bob).darts.covers(dart));
        game.bed.server.destroy(dart);
    }
    game.run(1.0);
    assert_eq!(game.screen(ann).darts.iter_mut().count(), 0);
}

#[test]
fn an_actor_that_comes_back_after_its_guess_has_ended_is_drawn() {
    let mut game = Match::new(SLOW_LINK, 1);
    let ann = game.join("Ann");
    game.rules.spawns_darts = true;
    fire_once(&mut game, ann);
    game.run(1.0);
    let (dart, player) = (game.bed.server.iter::<Dart>().next().unwrap().0, game.bed.player(ann));
    for is_hidden in [true, false] {
        assert!(game.screen(ann).darts.covers(dart));
        game.bed.server.set_hidden_from(dart, player, is_hidden).unwrap();
        game.run_until(|game| game.bed[ann].contains(dart) != is_hidden);
    }
    let darts = &mut game.screen(ann).darts;
    assert_eq!((darts.covers(dart), darts.iter_mut().count()), (false, 0));
}

#[test]
fn a_guess_outlasts_a_lost_spawn_but_not_a_refusal() {
    for is_granted in [true, false] {
        let mut game = Match::new(SLOW_LINK, 1);
        let ann = game.join("Ann");
        game.run(1.0);
        game.rules.spawns_darts = is_granted;
        game.bed.network.choose(1, Fate::Drop, |packet| packet.has(|header| header.open));
        game.screen(ann).stick = RIGHT;
        fire_once(&mut game, ann);
        game.run(0.3);
        assert_eq!(game.screen(ann).darts.iter_mut().next().unwrap().0, None);
        game.run(1.0);
        let guesses = Vec::from_iter(game.screen(ann).darts.iter_mut().map(|it| it.0.is_some()));
        assert_eq!(guesses, if is_granted { vec![true] } else { vec![] });
    }
}

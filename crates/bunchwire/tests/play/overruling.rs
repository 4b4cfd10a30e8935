//! A client hears of exactly those predicted actions that did not happen.

use bunchwire::testkit::{Conditions, Direction, Peer};

use crate::yard::*;

/// Ann fires in every step while `interfere` runs. Returns how many of her shots did not happen.
#[track_caller]
fn overruled(seed: u64, interfere: impl Fn(&mut Match<Yard>, Peer)) -> usize {
    let mut game = Yard::start(ROUGH_LINK, seed);
    let ann = game.join("Ann");
    game.screen(ann).stick = Stick { fire: true, ..RIGHT };
    game.run(1.0);
    interfere(&mut game, ann);
    game.run(3.0);
    game.screen(ann).stick = IDLE;
    game.run(3.0);

    let has_happened = |input: &_| game.rules.shots.iter().any(|(shot, _)| shot.input == *input);
    let predicted = game.screens[&ann].shots.iter().map(|(input, _)| *input);
    let lost = Vec::from_iter(predicted.filter(|it| !has_happened(it)));
    assert_eq!(game.screens[&ann].overruled, lost);
    lost.len()
}

#[test]
fn nothing_is_overruled_by_a_bad_link_or_a_correction() {
    for seed in 0..5 {
        let pushed = overruled(seed, |game, ann| {
            let hero = game.hero(ann);
            game.bed.server[hero].position[1] += 5.0;
        });
        assert_eq!(pushed, 0);
    }
}

#[test]
fn a_step_that_does_not_act_on_the_server() {
    for seed in 0..5 {
        let disarmed = overruled(seed, |game, ann| {
            let hero = game.hero(ann);
            game.bed.server[hero].is_disarmed = true;
        });
        assert!(disarmed >= 4);
    }
}

#[test]
fn an_action_that_the_game_overrules() {
    let count = overruled(1, |game, _| {
        game.rules.overrules = true;
        game.run(1.0);
        game.rules.overrules = false;
    });
    assert!((27..=33).contains(&count), "{count}");
}

#[test]
fn inputs_that_the_server_drops() {
    let count = overruled(1, |game, ann| {
        game.bed.network.set_one_way(ann, Direction::ToServer, Conditions::OUTAGE);
        game.run(3.0);
        game.bed.network.set_all(ROUGH_LINK);
    });
    assert!(count > 20, "{count}");
}

#[test]
fn inputs_for_a_pawn_that_the_player_has_lost() {
    for seed in 0..5 {
        let left = overruled(seed, |game, ann| {
            let player = game.bed.player(ann);
            game.bed.server.unpossess(player).unwrap();
        });
        let destroyed = overruled(seed, |game, ann| {
            let hero = game.hero(ann);
            game.bed.server.destroy(hero);
        });
        assert!(left >= 4 && destroyed >= 4);
    }
}

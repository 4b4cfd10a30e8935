//! The local pawn.

use bunchwire::ClientState;
use bunchwire::play::Prediction;
use bunchwire::testkit::{Conditions, Direction};
use serde_json::json;

use crate::game::*;

/// Ticks and frames a second.
const RATES: [(u32, u32); 5] = [(30, 30), (30, 60), (30, 144), (60, 20), (20, 60)];

#[test]
fn the_pawn_answers_in_the_same_frame_from_rest_and_when_it_turns() {
    for (ticks, frames) in RATES {
        let mut game = Match::with_rates(BAD_LINK, 1, ticks, frames);
        let ann = game.join("Ann");
        game.run(1.0);
        game.screen(ann).stick = RIGHT;
        game.frame();
        assert!(game.screen(ann).shown()[0] > 0.0, "at {frames} frames a second");
        assert_eq!(game.bed.server[game.pawn(ann)].position, [0.0; 2]);

        // Each time at another point between two steps.
        for wait in 0..5 {
            game.screen(ann).stick = RIGHT;
            game.run(1.0);
            (0..wait).for_each(|_| game.frame());
            let before = game.screen(ann).shown()[1];
            game.screen(ann).stick.push[1] = 1.0;
            game.frame();
            assert!(game.screen(ann).shown()[1] > before + 1e-4, "at {frames} frames a second");
            game.run(0.2);
        }
    }
}

#[test]
fn a_bad_link_causes_no_correction_and_each_input_is_applied_once() {
    let messy = BAD_LINK.with_duplication(0.1).with_jitter(40 * MS);
    for (seed, (ticks, frames)) in (0..).zip(RATES) {
        for link in [BAD_LINK, messy] {
            let mut game = Match::with_rates(link, seed, ticks, frames);
            let ann = game.join("Ann");
            game.run_with(30.0, |game| {
                // It runs for two seconds, and rests for a while that is different each time.
                let now = game.bed.now();
                let rests = now.as_millis() % 2700 < now.as_millis() / 2700 % 8 * 100;
                let stick = if rests { IDLE } else { Stick { fire: true, ..circling(now) } };
                game.screen(ann).stick = stick;
            });
            game.assert_agreement(ann);
            assert!(game.packets_lost(ann) > 10);
            assert_eq!(game.screen(ann).me.corrections(), 0, "{ticks} ticks, {frames} frames");
            let fired = Vec::from_iter(game.screens[&ann].shots.iter().map(|shot| shot.0));
            assert_eq!(Vec::from_iter(game.rules.shots.iter().map(|shot| shot.0.input)), fired);
            assert!(fired.len() > 700);
        }
    }
}

#[test]
fn the_pawn_is_drawn_evenly_between_steps_and_never_swings_back_when_it_stops() {
    let mut game = Match::with_rates(BAD_LINK, 1, 30, 144);
    let (ann, mut strides) = (game.join("Ann"), Strides::default());
    game.screen(ann).stick = RIGHT;
    game.run(1.0);
    game.run_with(2.0, |game| strides.note(game.screen(ann).shown()));
    assert_eq!(strides.share_near(SPEED / 144.0), 1.0);

    game.screen(ann).stick = IDLE;
    let mut furthest = 0.0;
    game.run_with(1.0, |game| {
        let x = game.screen(ann).shown()[0];
        assert!(x >= furthest);
        furthest = x;
    });
}

#[test]
fn a_push_by_the_server_is_one_correction_which_is_smoothed() {
    let mut game = Match::new(BAD_LINK, 2);
    let (ann, mut strides) = (game.join("Ann"), Strides::default());
    game.screen(ann).stick = RIGHT;
    game.run(1.0);
    let pawn = game.pawn(ann);
    game.bed.server[pawn].position[1] += 3.004;
    game.run_with(1.5, |game| strides.note(game.screen(ann).shown()));
    assert_eq!(game.screen(ann).me.corrections(), 1);
    assert!(strides.longest() < 0.4, "{}", strides.longest());
    assert!((game.screen(ann).shown()[1] - 3.0).abs() < 0.001);
    game.assert_agreement(ann);
}

#[test]
fn a_teleport_by_the_server_is_not_smoothed() {
    let mut game = Match::new(BAD_LINK, 3);
    let ann = game.join("Ann");
    game.screen(ann).stick = RIGHT;
    game.run(1.0);
    let pawn = game.pawn(ann);
    (game.bed.server[pawn].position[1], game.bed.server[pawn].teleports) = (50.0, 1);
    game.run_with(1.0, |game| assert!([0.0, 50.0].contains(&game.screen(ann).shown()[1])));
    assert_eq!(game.screen(ann).shown()[1], 50.0);
}

#[test]
fn a_pawn_at_rest_sends_nothing_and_moves_at_once_when_the_server_throws_it() {
    let mut game = Match::new(SLOW_LINK, 1);
    let ann = game.join("Ann");
    game.screen(ann).stick = RIGHT;
    game.run(1.0);
    game.assert_agreement(ann);
    game.run_with(1.0, |game| assert!(game.bed.server.is_settled() && game.bed[ann].is_settled()));

    let pawn = game.pawn(ann);
    game.bed.server[pawn].velocity[1] = 20.0;
    game.run(1.0 / 30.0);
    assert!(game.bed.server[pawn].position[1] > 0.5);
    game.assert_agreement(ann);
}

#[test]
fn inputs_take_little_more_than_the_packets_that_carry_them() {
    let [steady, changing] = [false, true].map(|changes| {
        let mut game = Match::new(BAD_LINK, 1);
        let ann = game.join("Ann");
        let sent = |game: &Match| game.bed.network.bytes_sent(ann, Direction::ToServer);
        let before = sent(&game);
        game.run_with(10.0, |game| {
            game.screen(ann).stick = if changes { circling(game.bed.now() * 10) } else { RIGHT };
        });
        (sent(&game) - before) / 10
    });
    println!("{steady} bytes a second for a steady input, and {changing} for a changing one");
    assert!(steady < changing && changing < 4000);
}

#[test]
fn sending_more_inputs_gains_no_speed() {
    for per_frame in [1, 5, 100] {
        let mut game = Match::new(SLOW_LINK, 1);
        let ann = game.join("Ann");
        game.run(2.0);
        let (pawn, mut first) = (game.pawn(ann), 1_u16);
        *game.screen(ann) = Screen { me: Prediction::for_player(1), ..Screen::default() };
        game.run_with(10.0, |game| {
            let step =
                json!({ "view": 0, "input": { "push": [1, 0], "fire": true }, "action": null });
            let args = [json!(first), vec![step; per_frame].into()];
            game.bed[ann].call_named(pawn, "Inputs", &args).unwrap();
            first = first.wrapping_add(per_frame as u16);
        });
        // Ten seconds, and the quarter of a second that it had saved by standing still.
        let steps = game.bed.server[pawn].shots;
        assert!((290..=308).contains(&steps), "{steps} steps from {per_frame} a frame");
    }
}

#[test]
fn withholding_inputs_neither_hovers_nor_saves_up_a_sprint() {
    let mut game = Match::new(SLOW_LINK, 1);
    let ann = game.join("Ann");
    let pawn = game.pawn(ann);
    game.screen(ann).stick = Stick { fire: true, ..RIGHT };
    game.run(1.0);
    game.bed.network.set_one_way(ann, Direction::ToServer, Conditions::OUTAGE);
    game.run(0.4);
    assert_eq!(game.bed.server[pawn].velocity[0], SPEED, "it waits for late inputs");
    game.run(0.6);
    assert_eq!(game.bed.server[pawn].velocity[0], 0.0, "it has coasted to a stop");

    game.run(4.0);
    let before = game.bed.server[pawn].shots;
    game.bed.network.set_all(SLOW_LINK);
    game.run(3.0);
    let steps = game.bed.server[pawn].shots - before;
    assert!((80..=98).contains(&steps), "{steps} steps in three seconds");
    game.assert_agreement(ann);
}

#[test]
fn a_short_stall_of_either_end_or_the_link_causes_no_correction_and_no_lasting_delay() {
    for what in ["server", "client", "link"] {
        let mut game = Match::new(SLOW_LINK, 1);
        let ann = game.join("Ann");
        let lead = |game: &Match| {
            let predicted = game.screens[&ann].me.predicted().unwrap();
            (predicted.position[0] - game.bed.server[game.pawn(ann)].position[0]) / STRIDE
        };
        game.screen(ann).stick = RIGHT;
        game.run(1.0);
        let usual = lead(&game);
        game.is_server_stalled = what == "server";
        game.bed.network.set_all(if what == "link" { Conditions::OUTAGE } else { SLOW_LINK });
        (0..18).for_each(|_| game.frame_without((what == "client").then_some(ann), |_| {}));
        game.is_server_stalled = false;
        game.bed.network.set_all(SLOW_LINK);
        game.run(4.0);
        assert!(lead(&game) < usual + 2.5, "{what}: {} steps, from {usual}", lead(&game));
        game.assert_agreement(ann);
        assert_eq!(game.screen(ann).me.corrections(), 0, "{what}");
    }
}

#[test]
fn a_jump_in_lag_either_way_costs_a_few_corrections_and_then_none() {
    let mut game = Match::new(BAD_LINK, 1);
    let ann = game.join("Ann");
    let circle = |game: &mut Match| game.screen(ann).stick = circling(game.bed.now());
    for delay in [75, 700, 10, 300, 75] {
        game.bed.network.set_all(BAD_LINK.with_lag(delay * MS));
        let before = game.screen(ann).me.corrections();
        // A fall reorders packets, and for some seconds the link then waits for each lost one.
        game.run_with(15.0, circle);
        let corrections = game.screen(ann).me.corrections();
        assert!(corrections <= before + 6, "{corrections} at {delay} ms each way, from {before}");
        game.run_with(6.0, circle);
        assert_eq!(game.screen(ann).me.corrections(), corrections, "at {delay} ms each way");
    }
    assert!(game.screen(ann).me.corrections() > 0);
    game.assert_agreement(ann);
}

#[test]
fn the_pawn_waits_for_a_server_that_has_stalled_and_then_goes_on() {
    let mut game = Match::new(SLOW_LINK, 1);
    let ann = game.join("Ann");
    game.screen(ann).stick = RIGHT;
    game.run(1.0);
    game.is_server_stalled = true;
    game.run(10.0);
    let stopped = game.screen(ann).shown()[0];
    assert!(stopped < 3.0 * SPEED, "{stopped}");
    game.is_server_stalled = false;
    game.run(4.0);
    let corrections = game.screen(ann).me.corrections();
    game.run(3.0);
    assert_eq!(game.screen(ann).me.corrections(), corrections);
    assert!(game.screen(ann).shown()[0] > stopped + 4.0 * SPEED);
    game.assert_agreement(ann);
}

#[test]
fn it_carries_on_after_a_reconnect_and_in_a_new_process() {
    let mut game = Match::new(BAD_LINK, 4);
    let mut ann = game.join("Ann");
    let pawn = game.pawn(ann);
    for is_new_process in [false, true] {
        game.screen(ann).stick = RIGHT;
        game.run(1.0);
        if is_new_process {
            game.bed.kill(ann);
            game.screens.clear();
            ann = game.join("Ann");
        } else {
            game.bed[ann].reconnect().unwrap();
            game.run_until(|game| game.bed[ann].state() != ClientState::Joined);
            assert_eq!(game.screen(ann).me.pawn(), None);
            game.run_until(|game| game.screens[&ann].me.pawn().is_some());
        }
        let before = game.bed.server[pawn].position[0];
        game.screen(ann).stick = RIGHT;
        game.run(2.0);
        game.assert_agreement(ann);
        assert_eq!((game.pawn(ann), game.screen(ann).me.corrections()), (pawn, 0));
        assert!(game.bed.server[pawn].position[0] > before + 1.9 * SPEED);
    }
}

#[test]
fn it_follows_a_swap_of_pawns_and_a_travel_and_no_input_moves_another_pawn() {
    let mut game = Match::new(BAD_LINK, 5);
    let (ann, bob) = (game.join("Ann"), game.join("Bob"));
    let (anns, bobs) = (game.pawn(ann), game.pawn(bob));
    game.screen(ann).stick = RIGHT;
    game.run(1.0);
    for (player, pawn) in [(game.bed.player(ann), bobs), (game.bed.player(bob), anns)] {
        game.bed.server.possess(player, pawn).unwrap();
    }
    let left_at = game.bed.server[anns].position[0];
    game.run_until(|game| game.screens[&ann].me.pawn() == Some(bobs));
    assert_eq!(game.bed.server[bobs].position, [0.0; 2]);
    game.run(1.0);
    assert!(game.bed.server[anns].position[0] < left_at + 1.0);

    game.bed.server.travel("Cave", &[bobs.id()]).unwrap();
    game.run(2.0);
    game.assert_agreement(ann);
    assert_eq!((game.bed[ann].map(), game.screens[&ann].me.corrections()), (Some("Cave"), 0));
    assert!(game.bed.server[bobs].position[0] > 2.9 * SPEED);
    assert_eq!(game.screen(bob).me.pawn(), None);
}

#[test]
fn input_numbers_wrap_and_survive_being_set_by_the_server() {
    for number in [65_500, 30_000] {
        let mut game = Match::new(BAD_LINK, 6);
        let ann = game.join("Ann");
        let pawn = game.pawn(ann);
        game.screen(ann).stick = RIGHT;
        game.run(1.0);
        game.assert_agreement(ann);
        let set = json!({ "last_input": number });
        game.bed.server.set_properties(pawn, set.as_object().unwrap()).unwrap();
        game.run(1.0);
        let corrections = game.screen(ann).me.corrections();
        game.screen(ann).stick = RIGHT;
        game.run(3.0);
        game.assert_agreement(ann);
        assert_eq!(game.screen(ann).me.corrections(), corrections);
        assert!(game.bed.server[pawn].position[0] > 3.9 * SPEED);
    }
}

#[test]
fn a_second_local_player_is_predicted_on_its_own() {
    let mut game = Match::new(BAD_LINK, 7);
    let ann = game.join("Ann");
    let first = game.pawn(ann);
    game.bed[ann].add_child(&"?PlayerName=Kid".parse().unwrap()).unwrap();
    game.screen(ann).me = Prediction::for_player(1);
    game.screen(ann).stick = RIGHT;
    game.run(3.0);
    game.assert_agreement(ann);
    assert!(game.bed.server[game.pawn(ann)].position[0] > SPEED);
    assert_eq!(game.bed.server[first].position, [0.0; 2]);
}

#[test]
fn prediction_carries_on_after_the_server_is_restored() {
    let mut game = Match::new(Conditions::CLEAN.with_lag(50 * MS).with_loss(0.05), 1);
    game.bed.keep_checkpoint();
    let ann = game.join("Ann");
    game.run_with(2.0, |game| game.screen(ann).stick = circling(game.bed.now()));
    let pawn = game.pawn(ann);

    game.bed.restore_server().unwrap();
    game.rules = Rules::new();
    game.run_until(|game| game.bed[ann].state() == bunchwire::ClientState::Idle);
    game.bed[ann].reconnect().unwrap();
    game.run_until(|game| game.screens[&ann].me.pawn() == Some(pawn));
    game.run_with(1.0, |game| game.screen(ann).stick = circling(game.bed.now()));
    let (start, corrections) = (game.bed.server[pawn].position, game.screen(ann).me.corrections());
    game.run_with(1.0, |game| game.screen(ann).stick = circling(game.bed.now()));
    assert!(distance(start, game.bed.server[pawn].position) > 1.0);
    assert_eq!(game.screen(ann).me.corrections(), corrections);
    game.assert_agreement(ann);
}

#[test]
fn a_change_of_what_no_step_touches_is_shown_and_is_no_correction() {
    let mut game = Match::new(ROUGH_LINK, 1);
    let ann = game.join("Ann");
    let pawn = game.pawn(ann);
    for health in 1..=20 {
        game.bed.server[pawn].health = health;
        game.run_with(0.5, |game| game.screen(ann).stick = circling(game.bed.now()));
        assert_eq!(game.screen(ann).me.shown().unwrap().health, health);
    }
    assert_eq!(game.screen(ann).me.corrections(), 0);

    game.bed.server[pawn].velocity[0] += 30.0;
    game.run(1.0);
    assert_eq!(game.screen(ann).me.corrections(), 1);
}

//! Presses that are shorter than a step.

use bunchwire::testkit::Peer;

use crate::game::*;

/// Holds the trigger in the frames for which `pattern` has an `x`, so many times. Returns the server's shots.
fn shots(push: [f32; 2], pattern: &str, times: usize) -> usize {
    let mut game = Match::with_rates(ROUGH_LINK, 1, 30, 120);
    let ann: Peer = game.join("Ann");
    for frame in pattern.repeat(times).chars() {
        game.screen(ann).stick = Stick { push, fire: frame == 'x' };
        game.frame();
    }
    game.assert_agreement(ann);
    assert_eq!(
        (game.screens[&ann].shots.len(), game.screens[&ann].me.corrections()),
        (game.rules.shots.len(), 0)
    );
    game.rules.shots.len()
}

#[test]
fn a_hundred_clicks_of_one_frame_are_a_hundred_shots() {
    for push in [RIGHT.push, IDLE.push] {
        for pattern in ["x...", "x....", "x......", "..x...................."] {
            assert_eq!(shots(push, pattern, 100), 100, "{pattern} at {push:?}");
        }
    }
}

#[test]
fn two_clicks_within_one_step_go_to_two_steps() {
    assert_eq!(shots(RIGHT.push, "x.x..............", 50), 100);
}

#[test]
fn a_held_button_gains_no_step_by_being_let_go() {
    assert_eq!(shots(RIGHT.push, "xxxxxxxx.........", 50), 100);
}

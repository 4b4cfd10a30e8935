//! Ends whose pace changes in mid-game.

use bunchwire::testkit::Peer;

use crate::game::*;

const SEEDS: std::ops::Range<u64> = 0..8;

/// Ann watches Bob run.
fn running(seed: u64, ticks: u32, frames: u32) -> (Match, Peer, Peer) {
    let mut game = Match::with_rates(ROUGH_LINK, seed, 120, 120);
    game.set_rates(ticks, frames);
    let (ann, bob) = (game.join("Ann"), game.join("Bob"));
    game.screen(bob).stick = RIGHT;
    game.run(10.0);
    (game, ann, bob)
}

/// Two seconds after a change, the clock is right, and Bob is drawn as soon and as evenly as ever.
#[track_caller]
fn assert_settles(mut game: Match, ann: Peer, bob: Peer, (ticks, frames): (u32, u32), what: &str) {
    game.run(2.0);
    let (pawn, rate, mut strides) = (game.pawn(bob), f64::from(ticks), Strides::default());
    let (mut rate_error, mut clock_error, mut age) = (0f64, 0f64, 0f64);
    let other = game.bed.server.spawn(Runner::default()).unwrap();
    game.run_with(5.0, |game| {
        // The view cannot pass the newest tick that was sent, and Bob alone moves in only one of four.
        if ticks == 120 {
            game.bed.server[other].position[0] += 0.1;
        }
        let (screen, truth) = (&game.screens[&ann], game.bed.server.tick_number() as f64);
        rate_error = rate_error.max((screen.timeline.tick_rate() / rate - 1.0).abs());
        clock_error = clock_error.max(((screen.timeline.server_tick() - truth).abs() - 1.0) / rate);
        age = age.max((truth - screen.timeline.view() - 5.0) / rate);
        strides.note(screen.others.get(pawn).unwrap().position);
    });
    let stride = strides.longest() / (SPEED / frames as f32);
    assert!(rate_error < 0.05, "{what}: the rate is off by a share of {rate_error}");
    assert!(clock_error < 0.05, "{what}: the clock is off by a tick and {clock_error} s");
    assert!(age < 0.15, "{what}: the view is five ticks and {age} s old");
    assert!(stride < 3.0, "{what}: a frame moves {stride} frames' worth");
}

#[test]
fn a_new_tick_rate_is_followed() {
    let changes = [(30, 60), (60, 30), (30, 15), (15, 30), (30, 24), (120, 10), (10, 120)];
    for (seed, (from, to)) in SEEDS.flat_map(|seed| changes.map(|it| (seed, it))) {
        let (mut game, ann, bob) = running(seed, from, 60);
        game.set_rates(to, 60);
        assert_settles(
            game,
            ann,
            bob,
            (to, 60),
            &format!("from {from} to {to} ticks, seed {seed}"),
        );
    }
}

#[test]
fn nobody_jumps_while_a_higher_tick_rate_is_not_yet_noticed() {
    let changes = [(10, 120), (30, 120), (15, 60), (30, 60)];
    for (seed, (from, to)) in SEEDS.flat_map(|seed| changes.map(|it| (seed, it))) {
        let (mut game, ann, bob) = running(seed, from, 60);
        let (pawn, mut strides) = (game.pawn(bob), Strides::default());
        game.set_rates(to, 60);
        game.run_with(3.0, |game| {
            strides.note(game.screen(ann).others.get(pawn).unwrap().position)
        });
        let stride = strides.longest() / (SPEED / 60.0);
        assert!(stride < 2.35, "from {from} to {to} ticks, seed {seed}: {stride} frames' worth");
    }
}

#[test]
fn a_new_frame_rate_is_followed() {
    let changes = [(120, 20), (10, 120), (5, 60)];
    for (seed, (from, to)) in SEEDS.flat_map(|seed| changes.map(|it| (seed, it))) {
        let (mut game, ann, bob) = running(seed, 30, from);
        game.set_rates(30, to);
        assert_settles(
            game,
            ann,
            bob,
            (30, to),
            &format!("from {from} to {to} frames, seed {seed}"),
        );
    }
}

#[test]
fn a_tab_that_was_in_the_background_catches_up() {
    for (seed, frames_apart) in SEEDS.flat_map(|seed| [60, 1200].map(|it| (seed, it))) {
        let (mut game, ann, bob) = running(seed, 30, 60);
        (1..1200).for_each(|frame| {
            game.frame_without((frame % frames_apart != 0).then_some(ann), |_| {})
        });
        assert_settles(
            game,
            ann,
            bob,
            (30, 60),
            &format!("a frame in {frames_apart}, seed {seed}"),
        );
    }
}

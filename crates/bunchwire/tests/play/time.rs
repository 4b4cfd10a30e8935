//! The client's estimate of the server's clock.

use crate::game::*;

#[test]
fn the_clock_and_the_tick_rate_are_found_although_the_settings_say_otherwise() {
    for (ticks, frames) in [(30, 60), (60, 144), (10, 60), (120, 30)] {
        let link = BAD_LINK.with_jitter(20 * MS);
        let mut game = Match::with_rates(link, 1, ticks, frames);
        let ann = game.join("Ann");
        game.screen(ann).stick = RIGHT;
        game.run(5.0);
        let (rate, mut view) = (f64::from(ticks), 0.0);
        game.run_with(10.0, |game| {
            let (timeline, truth) =
                (&game.screens[&ann].timeline, game.bed.server.tick_number() as f64);
            assert!((timeline.tick_rate() / rate - 1.0).abs() < 0.02, "{}", timeline.tick_rate());
            let error = timeline.server_tick() - truth;
            assert!(error.abs() < 1.0 + 0.04 * rate, "{error} ticks at {ticks} a second");
            assert!((view..=game.bed[ann].newest_tick() as f64).contains(&timeline.view()));
            view = timeline.view();
        });
    }
}

#[test]
fn the_delay_rises_with_jitter_and_falls_again() {
    let mut game = Match::new(SLOW_LINK, 1);
    let ann = game.join("Ann");
    game.screen(ann).stick = RIGHT;
    let [calm, rough, calm_again] = [0, 120, 0].map(|jitter| {
        game.bed.network.set_all(SLOW_LINK.with_jitter(jitter * MS));
        game.run(8.0);
        game.screen(ann).timeline.delay()
    });
    println!("delay: {calm:?} without jitter, and {rough:?} with 120 ms");
    assert!(calm < 70 * MS && calm_again < 70 * MS, "{calm:?}, {calm_again:?}");
    assert!(rough > calm + 40 * MS, "{rough:?}");
}

#[test]
fn the_view_never_goes_back_after_the_server_has_stalled_and_finds_its_place_again() {
    for stall in [0.2, 5.0] {
        let mut game = Match::new(SLOW_LINK, 1);
        let ann = game.join("Ann");
        game.screen(ann).stick = RIGHT;
        let mut view = 0.0;
        for (is_stalled, seconds) in [(false, 3.0), (true, stall), (false, 1.0)] {
            game.is_server_stalled = is_stalled;
            game.run_with(seconds, |game| {
                let next = game.screen(ann).timeline.view();
                assert!(next >= std::mem::replace(&mut view, next));
            });
        }
        let behind = game.bed[ann].newest_tick() as f64 - game.screen(ann).timeline.view();
        assert!((1.0..3.0).contains(&behind), "{behind} ticks after {stall} s");
    }
}

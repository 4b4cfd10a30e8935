//! The others.

use bunchwire::testkit::{Conditions, Direction, Peer};
use bunchwire::{ClientState, Handle};

use crate::game::*;

/// Ann watches a runner that the server moves. With `is_busy`, her own moves make every tick send.
fn watching(link: Conditions, is_busy: bool) -> (Match, Peer, Handle<Runner>) {
    let mut game = Match::new(link, 1);
    let (ann, runner) = (game.join("Ann"), game.bed.server.spawn(Runner::default()).unwrap());
    game.screen(ann).stick = if is_busy { RIGHT } else { IDLE };
    game.run(4.0);
    (game, ann, runner)
}

/// Has the server move `runner` by `stride` a tick, and returns how it is drawn meanwhile.
fn drive(game: &mut Match, ann: Peer, runner: Handle<Runner>, stride: f32, frames: u32) -> Strides {
    let mut strides = Strides::default();
    strides.note(game.screen(ann).others.get(runner).unwrap().position);
    for _ in 0..frames {
        game.frame_without(None, |server| server[runner].position[0] += stride);
        strides.note(game.screen(ann).others.get(runner).unwrap().position);
    }
    strides
}

#[test]
fn a_remote_pawn_never_jumps_on_a_bad_link() {
    for (seed, ticks, frames, jitter) in [
        (1, 30, 30, 0),
        (2, 30, 60, 0),
        (3, 30, 144, 0),
        (4, 30, 60, 40),
        (5, 20, 60, 0),
        (5, 60, 60, 0),
        (5, 120, 60, 0),
    ] {
        let link = BAD_LINK.with_jitter(jitter * MS);
        let mut game = Match::with_rates(link, seed, ticks, frames);
        let (ann, bob, mut strides) = (game.join("Ann"), game.join("Bob"), Strides::default());
        let pawn = game.pawn(bob);
        game.screen(bob).stick = RIGHT;
        game.run(1.0);
        game.run_with(60.0, |game| {
            strides.note(game.screen(ann).others.get(pawn).unwrap().position)
        });
        assert!(game.packets_lost(bob) > 30);
        let usual = SPEED / frames as f32;
        let (longest, even) = (strides.longest() / usual, strides.share_near(usual));
        println!(
            "{ticks} ticks, {frames} frames, {jitter} ms: longest {longest:.2}, even {even:.4}"
        );
        // Working off late inputs is twice as fast, and the view may run 15% fast.
        assert!(longest < 2.35 && (even > 0.96 || ticks != 30));
        assert_eq!(game.screen(ann).others.iter().count(), 1, "her own pawn is not among them");
    }
}

#[test]
fn an_actor_that_has_stood_still_neither_glides_nor_jumps_when_it_moves_again() {
    for is_busy in [true, false] {
        let (mut game, ann, runner) = watching(SLOW_LINK, is_busy);
        for round in 1..=3 {
            let mut all = drive(&mut game, ann, runner, 0.5, 30);
            all.all.extend(drive(&mut game, ann, runner, 0.0, 100 * round).all);
            // Fifteen ticks at half a metre are thirty frames at a quarter.
            let frames = all.all.iter().filter(|&&stride| stride > 1e-4).count();
            assert!((29..=if is_busy { 31 } else { 35 }).contains(&frames), "{frames} frames");
            assert!(all.longest() < 0.26, "{}", all.longest());
        }
    }
}

#[test]
fn an_actor_with_a_low_update_rate_moves_evenly() {
    for (frequency, is_busy) in
        [(10.0, true), (4.0, true), (2.0, true), (10.0, false), (2.0, false)]
    {
        let (mut game, ann, runner) = watching(SLOW_LINK, is_busy);
        game.bed.server.set_update_frequency(runner, Some(frequency)).unwrap();
        drive(&mut game, ann, runner, 0.2, 180);
        let even = drive(&mut game, ann, runner, 0.2, 600).share_near(0.1);
        assert!(even > 0.98, "{even} at {frequency} a second, busy: {is_busy}");
    }
}

#[test]
fn an_actor_with_a_low_update_rate_does_not_lurch_when_an_update_is_repeated() {
    for (frequency, lag) in [10.0, 7.0, 5.0].into_iter().flat_map(|it| [(it, 55), (it, 75)]) {
        let (mut game, ann, runner) = watching(BAD_LINK.with_lag(lag * MS), true);
        game.bed.server.set_update_frequency(runner, Some(frequency)).unwrap();
        drive(&mut game, ann, runner, 0.2, 180);
        let longest = drive(&mut game, ann, runner, 0.2, 7200).longest() / 0.1;
        assert!(longest < 2.35, "{longest} times the usual move at {frequency} a second");
    }
}

#[test]
fn an_actor_with_a_low_update_rate_does_not_lurch_after_losses_in_a_row() {
    for frequency in [5.0, 4.0, 2.0] {
        let mut all = Strides::default();
        for (lag, is_busy) in [(25, true), (55, true), (75, true), (75, false), (120, true)] {
            let (mut game, ann, runner) =
                watching(ROUGH_LINK.with_lag(lag * MS).with_loss(0.1), is_busy);
            game.bed.server.set_update_frequency(runner, Some(frequency)).unwrap();
            drive(&mut game, ann, runner, 0.2, 300);
            all.all.extend(drive(&mut game, ann, runner, 0.2, 7200).all);
        }
        let (longest, even) = (all.longest() / 0.1, all.share_near(0.1));
        println!("{frequency} a second: longest {longest:.2}, even {even:.3}");
        assert!(longest < 2.35 && even > 0.87);
    }
}

/// Ann has watched a runner with so many updates a second, and then heard nothing for so many frames.
fn cut_off(frequency: u32, is_busy: bool, frames: u32) -> (Match, Peer, Handle<Runner>) {
    let (mut game, ann, runner) = watching(SLOW_LINK, is_busy);
    game.bed.server.set_update_frequency(runner, Some(frequency as f32)).unwrap();
    drive(&mut game, ann, runner, 0.2, 180);
    game.bed.network.set_one_way(ann, Direction::ToClient, Conditions::OUTAGE);
    drive(&mut game, ann, runner, 0.2, frames);
    game.bed.network.set_one_way(ann, Direction::ToClient, SLOW_LINK);
    (game, ann, runner)
}

#[test]
fn a_long_run_of_lost_updates_is_made_up_at_twice_the_speed() {
    for (frequency, is_busy) in [15, 10, 5, 2].into_iter().flat_map(|it| [(it, true), (it, false)])
    {
        for frames in [20, 35, 50, 75, 100, 125, 150] {
            let (mut game, ann, runner) = cut_off(frequency, is_busy, frames);
            let longest = drive(&mut game, ann, runner, 0.2, 300).longest() / 0.1;
            assert!(longest < 2.35, "{longest} at {frequency} a second, after {frames} frames");
            assert!(drive(&mut game, ann, runner, 0.2, 120).share_near(0.1) > 0.98);
        }
    }
}

#[test]
fn an_actor_with_few_updates_is_put_in_its_place_after_a_long_outage() {
    for (frequency, is_busy) in [(10, true), (5, false), (2, true)] {
        let (mut game, ann, runner) = cut_off(frequency, is_busy, 300);
        let strides = drive(&mut game, ann, runner, 0.2, 120).all;
        assert_eq!(strides.iter().filter(|&&it| it > 0.235).count(), 1, "{strides:?}");
        let drawn = game.screen(ann).others.get(runner).unwrap().position;
        assert!(distance(drawn, game.bed.server[runner].position) < 7.0);
    }
}

#[test]
fn a_pause_on_a_lossy_link_is_not_taken_for_lost_updates() {
    for (frequency, is_busy) in [(5.0, true), (2.0, true), (5.0, false), (2.0, false)] {
        let (mut game, ann, runner) = watching(ROUGH_LINK.with_loss(0.1), is_busy);
        game.bed.server.set_update_frequency(runner, Some(frequency)).unwrap();
        drive(&mut game, ann, runner, 0.2, 300);
        for _ in 0..20 {
            drive(&mut game, ann, runner, 0.0, 300);
            let longest = drive(&mut game, ann, runner, 0.2, 120).longest() / 0.1;
            let drawn = game.screen(ann).others.get(runner).unwrap().position;
            let behind = distance(drawn, game.bed.server[runner].position) / 6.0;
            assert!(
                longest < 2.35 && behind < 0.6 + 2.0 / frequency,
                "{longest}, {behind} s at {frequency}, {is_busy}"
            );
        }
    }
}

#[test]
fn after_an_outage_an_actor_goes_on_from_where_it_was_drawn() {
    let (mut game, ann, runner) = watching(SLOW_LINK, true);
    drive(&mut game, ann, runner, 0.2, 60);
    game.bed.network.set_all(Conditions::OUTAGE);
    let stalled = drive(&mut game, ann, runner, 0.2, 30);
    assert_eq!(stalled.all.last(), Some(&0.0));
    game.bed.network.set_all(SLOW_LINK);
    // It has three metres to make up.
    let longest = drive(&mut game, ann, runner, 0.2, 30).longest();
    assert!((0.2..0.8).contains(&longest), "{longest}");
    assert_eq!(drive(&mut game, ann, runner, 0.2, 60).share_near(0.1), 1.0);
}

#[test]
fn a_teleport_is_never_drawn_on_its_way() {
    let (mut game, ann, runner) = watching(BAD_LINK, true);
    for round in 1..=40 {
        game.bed.server[runner].position[0] += 100.0;
        game.bed.server[runner].teleports = round;
        game.run_with(0.1, |game| {
            let drawn = game.screen(ann).others.get(runner).unwrap();
            assert_eq!(drawn.position[0], 100.0 * f32::from(drawn.teleports));
        });
    }
    game.run_until(|game| game.screens[&ann].others.get(runner).unwrap().teleports == 40);
}

#[test]
fn a_change_of_carrier_is_not_blended() {
    let (mut game, ann, runner) = watching(SLOW_LINK, true);
    let carrier = game.bed.server.spawn(Runner { position: [40.0, 0.0], ..Runner::default() });
    game.bed.server.attach(runner, Some(carrier.unwrap().id())).unwrap();
    let strides = drive(&mut game, ann, runner, 0.0, 30);
    assert_eq!(strides.longest(), 40.0);
}

#[test]
fn an_actor_appears_and_vanishes_when_the_view_gets_there() {
    let (mut game, ann, _) = watching(SLOW_LINK, true);
    let runner = game.bed.server.spawn(Runner::default()).unwrap();
    for exists in [true, false] {
        let tick = game.bed.server.tick_number() as f64;
        game.run_until(|game| game.bed[ann].contains(runner) == exists);
        assert_eq!(game.screen(ann).others.get(runner).is_some(), !exists);
        game.run_until(|game| game.screens[&ann].others.get(runner).is_some() == exists);
        assert!((tick..tick + 0.6).contains(&game.screen(ann).timeline.view()));
        game.bed.server.destroy(runner);
    }
}

#[test]
fn a_pawn_that_its_player_leaves_is_drawn_exactly_once_in_every_frame() {
    let (mut game, ann, _) = watching(SLOW_LINK, true);
    let (player, pawn) = (game.bed.player(ann), game.pawn(ann));
    game.bed.server.unpossess(player).unwrap();
    game.run_with(1.0, |game| {
        let screen = game.screen(ann);
        assert_ne!(screen.me.shown().is_some(), screen.others.get(pawn).is_some());
    });
    assert_eq!(game.screen(ann).me.pawn(), None);
}

#[test]
fn nothing_of_an_old_connection_is_drawn_on_the_next() {
    let (mut game, ann, runner) = watching(BAD_LINK, true);
    game.bed[ann].reconnect().unwrap();
    game.run_until(|game| game.bed[ann].state() != ClientState::Joined);
    assert_eq!(game.screen(ann).others.iter().count(), 0);
    game.bed.server[runner].position = [70.0, 0.0];
    game.run_until(|game| game.screens[&ann].others.get(runner).is_some());
    assert_eq!(game.screen(ann).others.get(runner).unwrap().position, [70.0, 0.0]);
}

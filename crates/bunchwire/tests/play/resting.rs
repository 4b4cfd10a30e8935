//! Shots at what the shooter itself has just set moving, and the server still has at rest.

use bunchwire::play::{Authority, History, Interpolation, Prediction, Timeline};
use bunchwire::testkit::Peer;
use bunchwire::{Client, Handle, Schema, Server, ServerEvent, Setup};

use crate::game::{REACH, Runner, step};
use crate::yard::*;

const FIRING: Stick = Stick { fire: true, ..IDLE };
/// Ticks and frames a second.
const RATES: [(u32, u32); 4] = [(30, 60), (30, 120), (20, 60), (60, 60)];
/// Not on the grid of any pose.
const KITE: Kite = Kite { position: [3.0, 4.0], rotation: [0.1, 0.5, 0.7, 0.5] };
const WING: [f64; 3] = [1.0, 0.0, 0.0];

fn games() -> impl Iterator<Item = (u64, Match<Yard>)> {
    let all = (0..8).flat_map(|seed| RATES.map(|rates| (seed, rates)));
    all.map(|(seed, (ticks, frames))| {
        (seed, Match::of(Yard::new(), ROUGH_LINK, seed, ticks, frames))
    })
}

#[track_caller]
fn assert_all_hit(what: &str, misses: Vec<f32>) {
    let (hits, count) = (misses.iter().filter(|&&it| it < 0.03).count(), misses.len());
    let worst = misses.into_iter().fold(0.0, f32::max);
    println!("{what}: {hits} of {count} hit, all within {worst:.3}");
    assert!(count > 100 && hits == count);
}

/// Ann, and a kite that she writes and has left alone for longer than the server remembers.
fn with_kite(game: &mut Match<Yard>) -> (Peer, Handle<Kite>) {
    let (ann, kite) = (game.join_at("Ann", [0.0; 2]), game.bed.server.spawn(KITE).unwrap());
    let player = game.bed.player(ann);
    game.bed.server.set_writer(kite, Some(player)).unwrap();
    game.run(2.5);
    (ann, kite)
}

/// A kite that has gone at a run for so many seconds.
fn flown(seconds: f32) -> Kite {
    Kite { position: [3.0 + RUN * seconds, 4.0], ..KITE }
}

#[test]
fn shots_hit_a_ball_that_the_shooter_kicks_from_rest() {
    let misses = games().flat_map(|(seed, mut game)| {
        let ann = game.join_at("Ann", [-3.0 - 0.1 * seed as f32, 0.2]);
        let ball = game.bed.server.spawn(Ball::default()).unwrap();
        game.run(1.0);
        game.screen(ann).stick = Stick { fire: true, ..RIGHT };
        game.run(0.5);
        let misses = game.misses(ann, ball.id());
        assert!(game.bed.server[ball].position[0] > 1.0);
        misses
    });
    assert_all_hit("a kick from rest", misses.collect());
}

#[test]
fn a_kick_that_the_picture_only_looked_ahead_to_moves_no_ball() {
    let mut worst = 0f32;
    for frames in 20..40 {
        let mut game = Match::of(Yard::new(), SLOW_LINK, 1, 30, 120);
        let ann = game.join_at("Ann", [-3.5, 0.2]);
        let ball = game.bed.server.spawn(Ball::default()).unwrap();
        game.run(1.0);
        game.screen(ann).stick = RIGHT;
        (0..frames).for_each(|_| game.frame());
        game.screen(ann).stick = FIRING;
        game.run(0.2);
        let miss = *game.misses(ann, ball.id()).last().unwrap();
        if game.bed.server[ball] == Ball::default() {
            assert!(game.rules.shots.iter().all(|(_, found)| flat(found[&ball.id()]) == [0.0; 2]));
            worst = worst.max(miss);
        } else {
            assert!(miss < 0.03, "{miss} after {frames} frames");
        }
    }
    println!("a kick that never happens is drawn for {worst:.3}");
    // She has stopped just short of it in some, and a kicked ball goes 39 cm in a step.
    assert!((0.03..0.2).contains(&worst));
}

#[test]
fn shots_hit_what_the_shooter_begins_to_write() {
    let turned = |seconds: f32| {
        let (sin, cos) = (3.0 * seconds).sin_cos();
        let [x, y, z, w] = KITE.rotation;
        let rotation = [cos * x - sin * y, cos * y + sin * x, cos * z + sin * w, cos * w - sin * z];
        Kite { rotation, ..KITE }
    };
    let moves = [("flown", flown as fn(f32) -> Kite), ("turned", turned), ("put", |_| flown(0.2))];
    for (what, kite_at) in moves {
        let misses = games().flat_map(|(seed, mut game)| {
            let ((ann, kite), start) = (with_kite(&mut game), game.bed.now());
            game.screen(ann).stick = Stick { push: [(seed % 2) as f32, 0.0], fire: true };
            game.run_with(0.5, |game| {
                let value = kite_at((game.bed.now() - start).as_secs_f32());
                game.bed[ann].write(kite, &value).unwrap();
            });
            let corrections = game.screen(ann).play.corrections();
            let misses = game.misses_of_part(ann, kite.id(), WING);
            assert_eq!(game.screen(ann).play.corrections(), corrections);
            misses
        });
        assert_all_hit(&format!("{what} from rest"), misses.collect());
    }
}

#[test]
fn writes_that_the_game_refuses_move_no_target() {
    for (_, mut game) in games().take(8) {
        game.rules.check = |write| write.refuse();
        let (ann, kite) = with_kite(&mut game);
        let rest = game.bed.server.transform(kite).unwrap();
        game.screen(ann).stick = FIRING;
        game.run_with(2.0, |game| game.bed[ann].write(kite, &flown(1.0)).unwrap());
        // Every shot is still judged, and she has claimed the kite ten metres off.
        assert!(game.misses(ann, kite.id()).last().unwrap() > &9.9);
        assert!(game.rules.shots.iter().all(|(_, found)| flat(found[&kite.id()]) == flat(rest)));
    }
}

#[test]
fn a_shot_does_not_wait_for_an_actor_that_rests_or_is_under_way() {
    let ticks_to_judge = |speed: Option<f32>| {
        let mut game = Yard::start(SLOW_LINK, 1);
        let ((ann, kite), start) = (with_kite(&mut game), game.bed.now());
        if speed.is_none() {
            game.bed.server.destroy(kite);
        }
        let fly = |game: &mut Match<Yard>| {
            let seconds = (game.bed.now() - start).as_secs_f32();
            speed.inspect(|it| game.bed[ann].write(kite, &flown(it * seconds)).unwrap());
        };
        game.run_with(1.0, fly);
        game.screen(ann).stick = FIRING;
        let fired = game.bed.server.tick_number();
        game.run_with(1.0, fly);
        game.rules.physics.steps[0].1 - fired
    };
    assert_eq!([Some(0.0), Some(1.0)].map(ticks_to_judge), [ticks_to_judge(None); 2]);
}

/// A game of the parts for one class, which notes where each shot has the kite.
struct Parts {
    authority: Authority<Runner>,
    history: History<Kite>,
    found: Vec<[f32; 2]>,
}

#[derive(Default)]
struct PartsScreen {
    stick: Stick,
    timeline: Timeline,
    me: Prediction<Runner>,
    kites: Interpolation<Kite>,
    seen: Vec<[f32; 2]>,
}

impl Game for Parts {
    type Screen = PartsScreen;

    fn setup(&self) -> Setup {
        Setup::new(Schema::builder().actor::<Runner>().actor::<Kite>().build().unwrap())
    }

    fn screen(&self) -> PartsScreen {
        PartsScreen::default()
    }

    fn tick(&mut self, server: &mut Server) {
        while let Some(event) = server.poll_event() {
            self.authority.on_event(server, &event);
            if let ServerEvent::Joined { player, .. } = event {
                let pawn = server.spawn(Runner::default()).unwrap();
                server.possess(player, pawn).unwrap();
            }
        }
        for shot in self.authority.apply(server, step) {
            let past = self.history.rewind(&shot.sight);
            self.found.extend(past.iter::<Kite>().map(|(_, it)| it.position));
        }
        server.apply_writes(|_| {});
        self.history.record(server);
    }

    fn frame(screen: &mut PartsScreen, client: &mut Client) {
        while client.poll_event().is_some() {}
        for _ in screen.me.update(client, &screen.timeline, &screen.stick, step) {
            screen.seen.extend(screen.kites.iter().map(|(_, it)| it.position));
        }
        screen.timeline.update(client);
        screen.kites.update(client, &screen.timeline);
    }

    fn is_ready(screen: &PartsScreen, _: &Client) -> bool {
        screen.me.pawn().is_some()
    }
}

#[test]
fn a_history_of_one_class_has_what_the_shooter_begins_to_write() {
    let misses = (0..16).flat_map(|seed| {
        let (authority, history) = (Authority::new(), History::new(REACH));
        let parts = Parts { authority, history, found: Vec::new() };
        let mut game = Match::of(parts, ROUGH_LINK, seed, 30, 60);
        let (ann, kite) = (game.join("Ann"), game.bed.server.spawn(KITE).unwrap());
        let player = game.bed.player(ann);
        game.bed.server.set_writer(kite, Some(player)).unwrap();
        game.run(2.5);
        let start = game.bed.now();
        game.screen(ann).stick = FIRING;
        game.run_with(0.5, |game| {
            let value = flown((game.bed.now() - start).as_secs_f32());
            game.bed[ann].write(kite, &value).unwrap();
        });
        game.screen(ann).stick = IDLE;
        game.run(2.0);
        let (seen, found) = (&game.screens[&ann].seen, &game.rules.found);
        assert_eq!(seen.len(), found.len());
        Vec::from_iter(seen.iter().zip(found).map(|(&seen, &found)| distance(seen, found)))
    });
    assert_all_hit("one class from rest", misses.collect());
}

//! Vehicles in a game that uses a `Prediction` and an `Interpolation` for each class, and adds up positions itself.

use bunchwire::Handle;
use bunchwire::testkit::Peer;

use crate::game::*;

const FRAMES_WORTH: f32 = SPEED / 60.0;

/// As a player draws a runner that may ride on another.
fn drawn(game: &Match, peer: Peer, runner: Handle<Runner>) -> [f32; 2] {
    let (screen, client) = (&game.screens[&peer], &game.bed[peer]);
    let own = screen.me.shown().filter(|_| screen.me.pawn() == Some(runner)).cloned();
    let [x, y] = own.or_else(|| screen.others.get(runner)).unwrap().position;
    let carrier =
        client.attached_to(runner).map(|it| drawn(game, peer, client.handle(it).unwrap()));
    carrier.map_or([x, y], |at| [at[0] + x, at[1] + y])
}

#[test]
fn a_car_that_its_driver_leaves_or_takes_does_not_jump() {
    for seed in 0..5 {
        let mut game = Match::new(ROUGH_LINK, seed);
        let ann = game.join("Ann");
        let (car, player, mut strides) = (game.pawn(ann), game.bed.player(ann), Strides::default());
        game.screen(ann).stick = RIGHT;
        game.run(3.0);
        for is_driven in [false, true] {
            match is_driven {
                true => game.bed.server.possess(player, car).unwrap(),
                false => game.bed.server.unpossess(player).unwrap(),
            }
            for _ in 0..120 {
                strides.note(drawn(&game, ann, car));
                // The game rolls an empty car on.
                game.frame_without(None, |server| {
                    server[car].position[0] += if is_driven { 0.0 } else { STRIDE }
                });
            }
        }
        assert!(strides.sharpest_change() <= FRAMES_WORTH * 1.05);
    }
}

#[test]
fn a_passenger_boards_and_leaves_without_a_jump_and_is_rewound_in_one_space() {
    for seed in 0..5 {
        let mut game = Match::new(ROUGH_LINK, seed);
        let peers = [game.join("Ann"), game.join("Bob")];
        let rider = game.pawn(peers[0]);
        (game.bed.server[rider].position, game.bed.server[rider].teleports) = ([501.0, 0.0], 1);
        let car =
            game.bed.server.spawn(Runner { position: [500.0, 0.0], ..Runner::default() }).unwrap();
        game.run(2.0);
        let mut strides = <[Strides; 2]>::default();
        for (carrier, stride) in [(Some(car.id()), 0.0), (Some(car.id()), STRIDE), (None, STRIDE)] {
            game.bed.server.attach(rider, carrier).unwrap();
            for _ in 0..120 {
                (0..2).for_each(|at| strides[at].note(drawn(&game, peers[at], rider)));
                game.frame_without(None, |server| server[car].position[0] += stride);
                if game.bed.server.is_settled() {
                    let past = game.rules.history.at(game.screens[&peers[1]].timeline.view());
                    let past = std::collections::BTreeMap::from_iter(past);
                    let x =
                        past[&rider].position[0] + carrier.map_or(0.0, |_| past[&car].position[0]);
                    assert!((500.0..525.0).contains(&x), "{x}");
                }
            }
        }
        for strides in strides {
            assert!(strides.longest() < 2.0 * FRAMES_WORTH, "{}", strides.longest());
        }
    }
}

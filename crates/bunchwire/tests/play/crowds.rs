//! Predicting other actors with the pawn.

use crate::yard::*;

const LEFT: Stick = Stick { push: [-1.0, 0.0], fire: false };

#[test]
fn running_close_behind_a_friend_takes_few_corrections() {
    for seed in 0..10 {
        let mut game = Yard::start(ROUGH_LINK, seed);
        let (ann, bob) = (game.join_at("Ann", [0.0; 2]), game.join_at("Bob", [1.2, 0.0]));
        game.screen(ann).physics.predicts = |_, it| it.distance < 10.0;
        game.run(1.0);
        let before = game.screens[&ann].play.corrections();
        (game.screen(ann).stick, game.screen(bob).stick) = (RIGHT, RIGHT);
        game.run(5.0);
        let corrections = game.screens[&ann].play.corrections() - before;
        let [ann, bob] = [ann, bob].map(|it| game.bed.server[game.hero(it)].position[0]);
        println!("{corrections} corrections in 150 steps, {:.2} m behind", bob - ann);
        assert!(corrections <= 10 && ann > 45.0 && bob - ann < 3.0);
    }
}

#[test]
fn a_ball_answers_a_push_in_the_same_frame() {
    let mut game = Yard::start(ROUGH_LINK, 1);
    let ann = game.join_at("Ann", [0.0; 2]);
    let ball = game.bed.server.spawn(Ball { position: [1.1, 0.0], ..Ball::default() }).unwrap();
    game.run(2.0);
    game.screen(ann).stick = RIGHT;
    game.frame();
    assert!(game.drawn(ann, ball)[0] > 1.11);
    assert_eq!(game.bed.server[ball].position, [1.1, 0.0]);

    game.run(3.0);
    game.screen(ann).stick = IDLE;
    game.run(4.0);
    assert!(game.bed.server[ball].position[0] > 30.0);
    assert!(distance(game.drawn(ann, ball), game.bed.server[ball].position) < 0.001);
    game.run_with(1.0, |game| assert!(game.bed.server.is_settled() && game.bed[ann].is_settled()));
}

#[test]
fn a_contested_ball_never_pops() {
    for (seed, predicts_rival) in (0..10).zip([true, false].into_iter().cycle()) {
        let mut game = Yard::start(ROUGH_LINK, seed);
        let peers = [game.join_at("Ann", [-4.0, 0.2]), game.join_at("Bob", [5.0, -0.3])];
        let ball = game.bed.server.spawn(Ball::default()).unwrap();
        for peer in peers.into_iter().filter(|_| predicts_rival) {
            game.screen(peer).physics.predicts = |_, _| true;
        }
        game.run(1.0);
        let (mut strides, mut truth) = (<[Strides; 2]>::default(), Strides::default());
        game.run_with(20.0, |game| {
            truth.note(game.bed.server[ball].velocity);
            for (peer, strides) in peers.into_iter().zip(&mut strides) {
                let (at, me) = (game.drawn(peer, ball), game.drawn(peer, game.hero(peer)));
                game.screen(peer).stick.push =
                    [0, 1].map(|axis| (at[axis] - me[axis]) / distance(at, me).max(0.1));
                strides.note(at);
            }
        });
        let kicks = truth.moves.iter().filter(|it| distance(**it, [0.0; 2]) > 1.0).count();
        // A ball's true move is at most that of one that was just kicked.
        let pop = strides.iter().map(Strides::longest).fold(0.0, f32::max) - 1.2 * RUN / 60.0;
        println!("rival predicted: {predicts_rival}; {kicks} kicks; pop {pop:.2} m");
        assert!(kicks >= 5 && pop < 0.3);
    }
}

#[test]
fn a_ball_that_only_the_client_has_kicked_comes_back() {
    let mut game = Yard::start(ROUGH_LINK, 1);
    let (ann, hero) =
        (game.join_at("Ann", [0.0; 2]), game.bed.server.iter::<Hero>().next().unwrap().0);
    let ball = game.bed.server.spawn(Ball { position: [1.1, 0.0], ..Ball::default() }).unwrap();
    game.run(2.0);
    game.bed.server[hero].position[1] = 5.0;
    game.screen(ann).stick = RIGHT;
    game.run(0.05);
    assert!(game.drawn(ann, ball)[0] > 1.2);
    game.run(2.0);
    assert!(distance(game.drawn(ann, ball), [1.1, 0.0]) < 0.001);
}

#[test]
fn a_friend_who_pushes_against_the_player_is_not_predicted_through_it() {
    let mut game = Yard::start(ROUGH_LINK, 1);
    let (ann, bob) = (game.join_at("Ann", [0.0; 2]), game.join_at("Bob", [3.0, 0.0]));
    game.screen(ann).physics.predicts = |_, _| true;
    (game.screen(ann).stick, game.screen(bob).stick) = (Stick { fire: true, ..IDLE }, LEFT);
    game.run(1.5);
    let friend = game.hero(bob);
    game.run_with(2.0, |game| assert!(distance(game.drawn(ann, friend), [TOUCH, 0.0]) < 0.01));
}

#[test]
fn a_predicted_actor_with_sparse_updates_moves_evenly() {
    let mut game = Yard::start(ROUGH_LINK, 1);
    let ann = game.join_at("Ann", [0.0, 50.0]);
    let car = game.bed.server.spawn(Car { controls: [1.0, 0.0], ..Car::default() }).unwrap();
    game.bed.server.set_update_frequency(car, Some(5.0)).unwrap();
    game.run(4.0);
    let mut strides = Strides::default();
    game.run_with(10.0, |game| strides.note(game.drawn(ann, car)));
    assert!(strides.share_near(DRIVE / 60.0) > 0.9);
}

#[test]
fn a_step_knows_its_pawn_and_tick_and_runs_once_for_real() {
    let mut game = Yard::start(SLOW_LINK, 1);
    let ann = game.join_at("Ann", [0.0; 2]);
    let hero = game.hero(ann);
    game.screen(ann).stick = Stick { fire: true, ..RIGHT };
    for _ in 0..10 {
        game.run(0.3);
        game.bed.server[hero].position[1] += 1.0;
    }
    game.screen(ann).stick = IDLE;
    game.run(1.0);
    let (predicted, applied) = (&game.screens[&ann].physics.steps, &game.rules.physics.steps);
    assert!(game.screens[&ann].play.corrections() >= 10);
    assert_eq!((predicted.len(), applied.len(), applied[0].0), (90, 90, hero.id()));
    assert_eq!(predicted[10..], applied[10..], "after the first round trip");
    assert!(predicted[0].1.abs_diff(applied[0].1) <= 2);
}

#[test]
fn the_server_plays_a_pawn_that_has_no_player() {
    let mut game = Yard::start(SLOW_LINK, 1);
    let bot = game.bed.server.spawn(Hero::default()).unwrap();
    game.rules.play.set_input(bot, &Stick { fire: true, ..RIGHT });
    game.run(1.0);
    assert_eq!((game.bed.server[bot].position[0] / 0.33).round(), game.rules.shots.len() as f32);
    assert!(game.rules.shots.len() >= 29);
}

#[test]
fn an_actor_that_is_torn_off_is_predicted_no_longer() {
    let mut game = Yard::start(ROUGH_LINK, 1);
    let ann = game.join_at("Ann", [0.0; 2]);
    let ball = game.bed.server.spawn(Ball { position: [1.1, 0.0], ..Ball::default() }).unwrap();
    game.run(2.0);
    game.bed.server.tear_off(ball).unwrap();
    game.run(2.0);
    game.screen(ann).stick = RIGHT;
    game.run_with(1.0, |game| assert!(distance(game.drawn(ann, ball), [1.1, 0.0]) < 0.001));
}

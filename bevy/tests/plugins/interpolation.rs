//! An interpolated entity ends when the view gets there, and not when the news does.

use bunchwire::DespawnReason::{self, Destroyed, TearOff};

use crate::support::*;

/// Why an entity ended, and where it was last drawn.
type End = (DespawnReason, Option<f32>);

/// Ann, a rocket that has flown a metre a frame to 30, and her copy of it.
fn in_flight() -> (Game, usize, Entity, Entity) {
    let mut game = Game::new();
    let ((ann, _), rocket) = (game.join("Ann"), game.spawn(Rocket(0.0)));
    let note = |end: On<Despawning>, shown: Query<&Shown<Rocket>>, mut log: ResMut<Log<End>>| {
        log.0.push((end.reason, shown.get(end.entity).ok().map(|it| it.0.0)));
    };
    game.0[ann].insert_resource(Log::<End>(Vec::new())).add_observer(note);
    for _ in 0..30 {
        game.world(SERVER).get_mut::<Rocket>(rocket).unwrap().0 += 1.0;
        game.run(1);
    }
    let copy = game.copy(ann, rocket).unwrap();
    let drawn = game.world(ann).get::<Shown<Rocket>>(copy).unwrap().0.0;
    assert!(drawn < 29.5, "the view is behind, and not at {drawn}");
    (game, ann, rocket, copy)
}

/// Runs the frame in which the client loses the actor, and checks that the entity has outlived it.
fn lose(game: &mut Game, app: usize, copy: Entity) {
    game.run(1);
    assert!(game.client(app).actor(copy).is_none() && game.world(app).get_entity(copy).is_ok());
}

#[test]
fn it_is_drawn_to_its_last_state_before_it_goes() {
    let (mut game, ann, rocket, copy) = in_flight();
    game.world(SERVER).despawn(rocket);
    lose(&mut game, ann, copy);
    game.run(10);
    let [(Destroyed, Some(last))] = take::<End>(&mut game.0[ann])[..] else { panic!("no end") };
    assert!(last > 29.5 && game.world(ann).get_entity(copy).is_err(), "{last}");
}

#[test]
fn one_that_lives_for_less_than_the_delay_is_drawn_too() {
    let (mut game, ann, ..) = in_flight();
    let spark = game.world(SERVER).spawn(Rocket(-1.0)).id();
    game.run(2);
    game.world(SERVER).despawn(spark);
    game.run(10);
    assert_eq!(take::<End>(&mut game.0[ann]), [(Destroyed, Some(-1.0))]);
}

#[test]
fn a_torn_off_one_is_left_showing_its_last_state() {
    let (mut game, ann, rocket, copy) = in_flight();
    let actor = game.server().actor(rocket).unwrap();
    game.world(SERVER).get_mut::<Rocket>(rocket).unwrap().0 = 31.0;
    game.server().tear_off(actor).unwrap();
    game.run(10);
    assert!(matches!(take::<End>(&mut game.0[ann])[..], [(TearOff, _)]));
    assert_eq!(game.world(ann).get(copy), Some(&Shown(Rocket(31.0))));
}

#[test]
fn one_that_comes_back_meanwhile_is_never_there_twice() {
    let (mut game, ann, rocket, copy) = in_flight();
    let actor = game.server().actor(rocket).unwrap();
    let player = game.server().players().next().unwrap().id;
    game.server().set_hidden_from(actor, player, true).unwrap();
    lose(&mut game, ann, copy);
    game.server().set_hidden_from(actor, player, false).unwrap();
    for _ in 0..10 {
        game.run(1);
        assert!(all::<Rocket>(&mut game.0[ann]).len() <= 1);
    }
    assert_eq!(game.seen(ann, rocket), Some(Shown(Rocket(30.0))));
}

#[test]
fn none_outlives_its_connection() {
    let (mut game, ann, rocket, copy) = in_flight();
    game.world(SERVER).despawn(rocket);
    lose(&mut game, ann, copy);
    game.client(ann).disconnect();
    game.run(1);
    assert_eq!(take::<Closed>(&mut game.0[ann]).len(), 1);
    assert!(all::<Remote>(&mut game.0[ann]).is_empty());
}

//! Replays and killcams as entities.

use std::time::Duration;

use bunchwire::replay::{Cue, Killcam, Playback, Replay};
use bunchwire::{ClientEvent, ClientState, PlayerState, Watch};

use crate::support::*;

/// The x of each ship that an app has, and whether the camera is on it.
fn ships(game: &mut Game, app: usize) -> Vec<(f32, bool)> {
    let mut query = game.world(app).query::<(&Ship, Has<Possessed>)>();
    let mut ships =
        Vec::from_iter(query.iter(game.world(app)).map(|(it, is_pawn)| (it.position[0], is_pawn)));
    ships.sort_by(|a, b| a.0.total_cmp(&b.0));
    ships
}

#[test]
fn a_replay_is_entities_and_its_watched_pawn_is_possessed() {
    let mut game = Game::new();
    game.server().start_recording().unwrap();
    let (app, ann) = game.join("Ann");
    let ship = game.spawn((ship_at(1.0), PossessedBy(ann)));
    game.change(ship, |mut it| it.get_mut::<Ship>().unwrap().position[0] = 2.0);
    let replay = Replay::from_bytes(game.server().take_recording()).unwrap();

    game.world(app).insert_non_send(NetClient::from(Playback::new(&setup(), replay).unwrap()));
    game.run(2);
    assert_eq!(ships(&mut game, app), []);
    game.run(40);
    assert_eq!(ships(&mut game, app), [(2.0, false)]);
    let state = game.client(app).iter::<PlayerState>().next().unwrap().0;
    game.client(app).watch(Watch::As(state)).unwrap();
    game.run(5);
    assert_eq!(ships(&mut game, app), [(2.0, true)]);
    game.client(app).playback().unwrap().cue(Cue::Seek(Duration::ZERO)).unwrap();
    game.run(1);
    assert_eq!(ships(&mut game, app), []);
}

#[test]
fn a_killcam_takes_the_matchs_place_and_loses_none_of_its_calls() {
    let mut game = Game::new();
    game.server().keep_for_killcams(Duration::from_secs(1));
    let [(_, ann), (app, bob)] = ["Ann", "Bob"].map(|name| game.join(name));
    record::<OtherClientEvent>(&mut game.0[app]);
    let count = |_: On<Called<Burst>>, mut log: ResMut<Log<()>>| log.0.push(());
    game.0[app].insert_resource(Log::<()>(Vec::new())).add_observer(count);
    game.spawn((ship_at(500.0), PossessedBy(ann)));
    let own = game.spawn((ship_at(0.0), Cargo(3), PossessedBy(bob)));
    game.run(40);
    let players = Vec::from_iter(game.server().players().map(|it| it.id));
    game.server().send_killcam(players[1], Killcam::of(players[0])).unwrap();
    game.run(5);

    let Some(OtherClientEvent(ClientEvent::Killcam(clip))) = take(&mut game.0[app]).pop() else {
        panic!()
    };
    game.client(app).show(Some(Playback::new(&setup(), clip.open().unwrap()).unwrap()));
    let actor = game.server().actor(own).unwrap();
    game.server().call_any(actor, Burst(1)).unwrap();
    game.change(own, |mut it| it.get_mut::<Ship>().unwrap().position[0] = 7.0);
    assert_eq!(
        (ships(&mut game, app), take::<()>(&mut game.0[app]).len()),
        (vec![(500.0, true)], 0)
    );

    game.client(app).show(None);
    game.run(1);
    assert_eq!((ships(&mut game, app), take::<()>(&mut game.0[app]).len()), (vec![(7.0, true)], 1));
    assert_eq!(
        (game.seen(app, own), game.client(app).state()),
        (Some(Cargo(3)), ClientState::Joined)
    );
}

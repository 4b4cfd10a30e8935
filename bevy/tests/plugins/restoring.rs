//! A match that goes on in another app.

use bunchwire::{Checkpoint, SecretKey, Server};

use crate::support::*;

/// Replaces the server's app, as a new process would.
fn restore(game: &mut Game, checkpoint: &Checkpoint) {
    let mut server = Server::new(&setup(), SecretKey::from_bytes([0; 32]), [1; 32]).unwrap();
    server.restore(checkpoint).unwrap();
    server.load_each(|ship: &mut Ship, local| ship.local = local).unwrap();
    game.0[SERVER] = Game::new().0.remove(SERVER);
    game.0[SERVER].insert_non_send(NetServer::from(server));
    game.run(3);
}

#[test]
fn entities_players_and_relationships_come_back() {
    let mut game = Game::new();
    let (ann, player) = game.join("Ann");
    game.change(player, |mut player| _ = player.insert(Cargo(1)));
    let pawn = game.spawn((Ship { local: 7, ..ship_at(1.0) }, Cargo(2), PossessedBy(player)));
    let escort =
        game.spawn((Ship { escorts: vec![Escort(pawn.into())], ..ship_at(2.0) }, OwnedBy(pawn)));
    let rocket = game.spawn((Rocket(3.0), OwnedBy(player)));
    let actors = [player, pawn, escort, rocket].map(|it| game.server().actor(it).unwrap());
    let checkpoint = game.server().snapshot(|saver| saver.set_each(|ship: &Ship| ship.local));

    restore(&mut game, &checkpoint);
    let [player, pawn, escort, rocket] = actors.map(|it| game.server().entity(it).unwrap());
    let world = game.world(SERVER);
    assert_eq!(
        world.get::<Player>(player).map(|it| (&*it.name, it.connected)),
        Some(("Ann", false))
    );
    assert_eq!([player, pawn].map(|it| world.get::<Cargo>(it)), [Some(&Cargo(1)), Some(&Cargo(2))]);
    assert_eq!(world.get::<Ship>(pawn).unwrap().local, 7);
    assert_eq!(world.get::<Ship>(escort).unwrap().escorts, [Escort(pawn.into())]);
    assert_eq!(world.get::<PossessedBy>(pawn), Some(&PossessedBy(player)));
    assert_eq!(
        [escort, rocket].map(|it| world.get::<OwnedBy>(it)),
        [Some(&OwnedBy(pawn)), Some(&OwnedBy(player))]
    );

    let joined = game.connect(ann, "Ann");
    assert_eq!((joined.player, joined.resumed), (player, true));
    assert!(take::<NeedsPawn>(&mut game.0[SERVER]).is_empty());
    assert_eq!(game.client(ann).pawn(), Some(actors[1]));
    game.change(pawn, |mut pawn| pawn.get_mut::<Ship>().unwrap().hull = 5);
    assert_eq!(game.seen::<Ship>(ann, pawn).unwrap().hull, 5);
}

#[test]
fn a_player_who_was_away_has_its_entity_too() {
    let mut game = Game::new();
    let (ann, player) = game.join("Ann");
    game.spawn((ship_at(1.0), PossessedBy(player)));
    game.client(ann).disconnect();
    game.run(10);
    let checkpoint = game.server().snapshot(|_| {});

    restore(&mut game, &checkpoint);
    let [(player, _)] = all::<Player>(&mut game.0[SERVER])[..] else {
        panic!("one player is kept")
    };
    game.change(player, |player| player.despawn());
    assert!(all::<Ship>(&mut game.0[SERVER]).is_empty());
}

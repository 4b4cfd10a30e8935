//! Players, what they own, and what becomes of both.

use std::time::Duration;

use bunchwire::{EndReason, Keep};

use crate::support::*;

fn with_pawn() -> (Game, usize, Entity, Entity) {
    let mut game = Game::new();
    let (ann, player) = game.join("Ann");
    let pawn = game.spawn((ship_at(0.0), PossessedBy(player)));
    (game, ann, player, pawn)
}

fn leave(game: &mut Game, app: usize, player: Entity, keep: Keep) {
    let id = game.server().player_id(player).unwrap();
    game.server().set_keep(id, keep).unwrap();
    game.client(app).disconnect();
    game.run(10);
}

#[test]
fn markers_follow_possession_and_chains_of_owners() {
    let (mut game, ann, player, first) = with_pawn();
    let marks = |game: &mut Game, entity| {
        [game.seen::<Owned>(ann, entity).is_some(), game.seen::<Possessed>(ann, entity).is_some()]
    };
    let holder = game.spawn(OwnedBy(first));
    let held = game.spawn((Cargo(0), OwnedBy(holder)));
    assert_eq!([first, held].map(|it| marks(&mut game, it)), [[true, true], [false, false]]);
    game.change(holder, |mut it| _ = it.insert(Cargo(0)));
    assert_eq!(marks(&mut game, held), [true, false]);
    game.change(held, |mut it| _ = it.remove::<OwnedBy>());
    assert_eq!(marks(&mut game, held), [false, false]);

    let second = game.spawn((ship_at(1.0), PossessedBy(player)));
    assert_eq!([first, second].map(|it| marks(&mut game, it)), [[false, false], [true, true]]);
    game.change(second, |mut it| _ = it.remove::<PossessedBy>());
    assert_eq!(marks(&mut game, second), [false, false]);
    game.change(second, |mut it| _ = it.insert(PossessedBy(player)));
    game.change(second, |mut it| _ = it.remove::<PossessedBy>().insert(OwnedBy(player)));
    assert_eq!(marks(&mut game, second), [true, false]);
}

#[test]
fn a_player_who_returns_has_the_same_entities_and_all_see_it_come_and_go() {
    let (mut game, ann, player, pawn) = with_pawn();
    let (bob, _) = game.join("Bob");
    game.change(player, |mut it| _ = it.insert(Cargo(3)));
    leave(&mut game, ann, player, Keep::Everything(Duration::from_secs(60)));
    assert!(matches!(take(&mut game.0[SERVER])[..], [PlayerLeft { kept: true, .. }]));
    assert!(all::<Remote>(&mut game.0[ann]).is_empty());
    let seen = game.seen::<Player>(bob, player).unwrap();
    assert_eq!(
        (&*seen.name, seen.connected, game.seen(bob, player)),
        ("Ann", false, Some(Cargo(3)))
    );

    let again = game.connect(ann, "Ann");
    assert_eq!((again.player, again.resumed), (player, true));
    let joined = take::<Joined>(&mut game.0[ann]).pop().unwrap();
    assert_eq!((joined.player, joined.pawn), (game.copy(ann, player), game.copy(ann, pawn)));
    assert!(
        joined.resumed
            && joined.pawn.is_some()
            && game.seen::<Player>(bob, player).unwrap().connected
    );
}

#[test]
fn a_player_who_expires_takes_its_entities_along() {
    let (mut game, ann, player, pawn) = with_pawn();
    let (owned, free) = (game.spawn((Cargo(0), OwnedBy(pawn))), game.spawn(Cargo(0)));
    leave(&mut game, ann, player, Keep::Everything(Duration::from_secs(1)));
    let exists = |game: &mut Game| {
        [player, pawn, owned, free].map(|it| game.world(SERVER).get_entity(it).is_ok())
    };
    assert_eq!(exists(&mut game), [true; 4]);
    game.run(30);
    assert_eq!(exists(&mut game), [false, false, false, true]);
    assert!(
        matches!(take(&mut game.0[SERVER])[..], [PlayerExpired { player: it, .. }] if it == player)
    );
}

#[test]
fn a_player_that_is_kept_as_a_pawn_alone_returns_to_its_entity() {
    let (mut game, ann, player, pawn) = with_pawn();
    leave(&mut game, ann, player, Keep::Pawn(Duration::from_secs(60)));
    assert_eq!(game.connect(ann, "Ann").player, player);
    assert_eq!(game.world(SERVER).get(pawn), Some(&PossessedBy(player)));
    assert!(game.seen::<Possessed>(ann, pawn).is_some());
    assert_eq!(Vec::from_iter(all::<Player>(&mut game.0[SERVER]).iter().map(|it| it.0)), [player]);
}

#[test]
fn a_player_whose_pawn_goes_while_it_is_away_needs_one_when_it_returns() {
    let (mut game, ann, player, pawn) = with_pawn();
    take::<NeedsPawn>(&mut game.0[SERVER]);
    leave(&mut game, ann, player, Keep::Everything(Duration::from_secs(60)));
    game.change(pawn, |it| it.despawn());
    assert!(take::<NeedsPawn>(&mut game.0[SERVER]).is_empty());
    assert!(game.connect(ann, "Ann").resumed);
    assert!(
        matches!(take(&mut game.0[SERVER])[..], [NeedsPawn { player: it, .. }] if it == player)
    );
}

#[test]
fn despawning_a_player_kicks_it() {
    let (mut game, ann, player, pawn) = with_pawn();
    game.change(player, |it| it.despawn());
    assert!(
        matches!(&take(&mut game.0[ann])[..], [Closed { ending, .. }] if ending.reason == EndReason::Kicked)
    );
    assert!(
        game.world(SERVER).get_entity(pawn).is_err()
            && all::<Player>(&mut game.0[SERVER]).is_empty()
    );
    assert!(
        matches!(take(&mut game.0[SERVER])[..], [PlayerLeft { player: it, .. }] if it == player)
    );
}

//! Entities and components, from the server to its clients.

use bevy_ecs::entity_disabling::Disabled;
use bunchwire::DespawnReason;

use crate::support::*;

fn note_ends(app: &mut App) {
    let note =
        |end: On<Despawning>, cargo: Query<&Cargo>, mut log: ResMut<Log<(DespawnReason, bool)>>| {
            log.0.push((end.reason, cargo.contains(end.entity)));
        };
    app.insert_resource(Log::<(DespawnReason, bool)>(Vec::new())).add_observer(note);
}

#[test]
fn an_entity_comes_changes_leaves_the_view_and_goes() {
    let mut game = Game::new();
    let (ann, _) = game.join("Ann");
    note_ends(&mut game.0[ann]);
    let ship = game.spawn((ship_at(1.0), Cargo(1)));
    assert_eq!(game.seen(ann, ship), Some(ship_at(1.0)));
    for (x, is_seen) in [(2.0, true), (900.0, false), (3.0, true)] {
        game.change(ship, |mut it| it.get_mut::<Ship>().unwrap().position[0] = x);
        assert_eq!(game.seen(ann, ship), is_seen.then(|| ship_at(x)));
    }
    game.change(ship, |it| it.despawn());
    assert_eq!((all::<Ship>(&mut game.0[ann]), all::<Cargo>(&mut game.0[ann])), (vec![], vec![]));
    let ends: Vec<(_, bool)> = take(&mut game.0[ann]);
    assert_eq!(ends, [(DespawnReason::Relevancy, true), (DespawnReason::Destroyed, true)]);
}

#[test]
fn a_client_sees_a_change_only_in_the_component_and_fields_that_had_one() {
    let mut game = Game::new();
    let ((ann, _), ship) = (game.join("Ann"), game.spawn((ship_at(1.0), Cargo(1))));
    let note = |ships: Query<(Ref<Ship>, Ref<Cargo>)>, mut log: ResMut<Log<[bool; 2]>>| {
        let changes = ships.iter().map(|(ship, cargo)| [ship.is_changed(), cargo.is_changed()]);
        log.0.extend(changes.filter(|changes| changes.contains(&true)));
    };
    game.0[ann].insert_resource(Log::<[bool; 2]>(Vec::new())).add_systems(Update, note);
    let copy = game.copy(ann, ship).unwrap();
    *game.world(ann).get_mut::<Ship>(copy).unwrap() = Ship { local: 7, ..ship_at(40.0) };
    game.run(1);
    take::<[bool; 2]>(&mut game.0[ann]);

    game.change(ship, |mut it| it.get_mut::<Ship>().unwrap().position[0] += 0.001);
    game.change(ship, |mut it| it.get_mut::<Ship>().unwrap().hull = 5);
    game.change(ship, |mut it| it.get_mut::<Cargo>().unwrap().0 = 2);
    game.change(ship, |mut it| it.get_mut::<Cargo>().unwrap().bypass_change_detection().0 = 3);
    assert_eq!(take::<[bool; 2]>(&mut game.0[ann]), [[true, false], [false, true]]);
    assert_eq!(game.seen(ann, ship), Some(Ship { hull: 5, local: 7, ..ship_at(40.0) }));
    assert_eq!(game.seen(ann, ship), Some(Cargo(2)));
}

#[test]
fn components_come_and_go_on_the_same_entity_and_the_last_one_carries_on_alone() {
    let mut game = Game::new();
    let ((ann, _), ship) = (game.join("Ann"), game.spawn(ship_at(0.0)));
    let copy = game.copy(ann, ship).unwrap();
    game.change(ship, |mut it| _ = it.insert(Cargo(1)));
    assert_eq!(all(&mut game.0[ann]), [(copy, Cargo(1))]);
    game.change(ship, |mut it| _ = it.remove::<Cargo>());
    assert_eq!(all::<Cargo>(&mut game.0[ann]), []);
    game.change(ship, |mut it| _ = it.insert(Cargo(2)).remove::<Cargo>().insert(Cargo(3)));
    game.change(ship, |mut it| _ = it.remove::<Cargo>().insert(Cargo(4)));
    assert_eq!(all(&mut game.0[ann]), [(copy, Cargo(4))]);

    game.change(ship, |mut it| _ = it.remove::<Ship>());
    assert_eq!((game.seen(ann, ship), all::<Ship>(&mut game.0[ann])), (Some(Cargo(4)), vec![]));
}

#[test]
fn a_nested_reference_is_each_ends_own_entity_and_heals() {
    let mut game = Game::new();
    let (ann, _) = game.join("Ann");
    (0..7).for_each(|_| _ = game.world(ann).spawn_empty());
    let (later, far) = (game.spawn(()), game.spawn(ship_at(900.0)));
    let ship = game.world(SERVER).spawn_empty().id();
    let escorts = [ship, far, later].map(|it| Escort(it.into())).into();
    game.change(ship, |mut it| _ = it.insert(Ship { escorts, ..ship_at(0.0) }));
    let escorts = |game: &mut Game| {
        Vec::from_iter(game.seen::<Ship>(ann, ship).unwrap().escorts.iter().map(|it| it.0.get()))
    };
    let copy = game.copy(ann, ship);
    assert!(copy.is_some_and(|copy| copy != ship));
    assert_eq!(escorts(&mut game), [copy, None, None]);

    game.change(far, |mut it| _ = it.insert(ship_at(1.0)));
    game.change(later, |mut it| _ = it.insert(Cargo(0)));
    let healed = [copy, game.copy(ann, far), game.copy(ann, later)];
    assert!(!healed.contains(&None));
    assert_eq!(escorts(&mut game), healed);
    game.change(far, |it| it.despawn());
    assert_eq!(escorts(&mut game), [copy, None, healed[2]]);
}

#[test]
fn travel_despawns_the_old_map_and_spawns_the_placed_actors_on_both_ends() {
    let mut game = Game::new();
    let ((ann, _), ship) = (game.join("Ann"), game.spawn(ship_at(0.0)));
    game.server().travel("Port", &[]).unwrap();
    game.run(20);
    assert!(game.world(SERVER).get_entity(ship).is_err());
    let [(pile, Cargo(9))] = all(&mut game.0[SERVER])[..] else { panic!("no pile") };
    assert_eq!((game.seen(ann, pile), all::<Ship>(&mut game.0[ann])), (Some(Cargo(9)), vec![]));
    game.change(pile, |mut it| _ = it.insert(Cargo(8)));
    assert_eq!(game.seen(ann, pile), Some(Cargo(8)));
}

#[test]
fn a_second_sub_object_of_one_class_is_a_child() {
    let mut game = Game::new();
    let ((ann, _), ship) = (game.join("Ann"), game.spawn((ship_at(0.0), Cargo(1))));
    let actor = game.server().actor(ship).unwrap();
    game.server().spawn_sub_object(actor, Cargo(2)).unwrap();
    game.run(5);
    for (app, parent) in [(SERVER, ship), (ann, game.copy(ann, ship).unwrap())] {
        let child = game.world(app).get::<Children>(parent).unwrap()[0];
        assert_eq!(game.world(app).get(child), Some(&Cargo(2)));
    }
}

#[test]
fn a_torn_off_entity_stays_with_its_last_state() {
    let mut game = Game::new();
    let ((ann, _), ship) = (game.join("Ann"), game.spawn((ship_at(0.0), Cargo(1))));
    let (copy, actor) = (game.copy(ann, ship).unwrap(), game.server().actor(ship).unwrap());
    game.server().tear_off(actor).unwrap();
    game.change(ship, |mut it| _ = it.insert(ship_at(2.0)));
    game.change(ship, |it| it.despawn());
    assert_eq!(
        (all(&mut game.0[ann]), all(&mut game.0[ann])),
        (vec![(copy, ship_at(2.0))], vec![(copy, Cargo(1))])
    );
    assert!(!game.client(ann).contains(actor));
}

#[test]
fn a_copy_that_the_client_despawns_does_no_harm() {
    let mut game = Game::new();
    let ((ann, _), ship) = (game.join("Ann"), game.spawn(ship_at(0.0)));
    let copy = game.copy(ann, ship).unwrap();
    game.world(ann).despawn(copy);
    game.change(ship, |mut it| _ = it.insert((ship_at(1.0), Cargo(1))));
    game.world(SERVER).commands().entity(ship).call(Burst(1)).despawn();
    let other = game.spawn(ship_at(2.0));
    assert_eq!(
        (game.seen(ann, other), all::<Ship>(&mut game.0[ann]).len()),
        (Some(ship_at(2.0)), 1)
    );
}

#[test]
fn a_new_server_takes_over_the_entities_and_a_removed_client_takes_its_own_along() {
    let mut game = Game::new();
    let ((ann, player), ship) = (game.join("Ann"), game.spawn(ship_at(1.0)));
    game.world(ann).remove_non_send::<NetClient>();
    let from_a_menu = |world: &mut World| world.insert_non_send(new_server());
    game.0[SERVER].add_systems(Update, from_a_menu.run_if(run_once));
    game.run(1);
    assert!(
        all::<Remote>(&mut game.0[ann]).is_empty()
            && game.world(SERVER).get_entity(player).is_err()
    );
    game.connect(ann, "Ann");
    assert_eq!(all(&mut game.0[ann]), [(game.copy(ann, ship).unwrap(), ship_at(1.0))]);
}

#[test]
fn a_removed_client_announces_each_end_and_leaves_what_was_torn_off() {
    let mut game = Game::new();
    let ((ann, _), wreck) = (game.join("Ann"), game.spawn(ship_at(1.0)));
    game.spawn(Cargo(1));
    let actor = game.server().actor(wreck).unwrap();
    game.server().tear_off(actor).unwrap();
    game.run(5);
    note_ends(&mut game.0[ann]);
    game.world(ann).remove_non_send::<NetClient>();
    game.run(1);
    let mut ends: Vec<(_, bool)> = take(&mut game.0[ann]);
    ends.sort_by_key(|&(_, is_cargo)| is_cargo);
    assert_eq!(ends, [(DespawnReason::Closed, false), (DespawnReason::Closed, true)]);
    assert_eq!(all::<Ship>(&mut game.0[ann]).len(), 1);
}

#[test]
fn a_replaced_server_takes_its_level_actors_along() {
    let mut game = Game::new();
    for _ in 0..2 {
        game.world(SERVER).insert_non_send(new_server());
        game.server().travel("Port", &[]).unwrap();
        game.run(5);
        assert_eq!(all::<Cargo>(&mut game.0[SERVER]).len(), 1);
    }
}

#[test]
#[should_panic(expected = "make a new one")]
fn a_server_that_was_removed_cannot_be_put_back() {
    let mut game = Game::new();
    game.run(1);
    let server = game.world(SERVER).remove_non_send::<NetServer>().unwrap();
    game.run(1);
    game.world(SERVER).insert_non_send(server);
    game.run(1);
}

#[test]
fn a_disabled_entity_still_changes_and_ends_and_a_disabled_player_stays() {
    let mut game = Game::new();
    let ((ann, player), ship) = (game.join("Ann"), game.spawn(ship_at(1.0)));
    game.change(player, |mut it| _ = it.insert(Disabled));
    game.change(ship, |mut it| _ = it.insert((Disabled, ship_at(2.0))));
    assert_eq!(game.seen(ann, ship), Some(ship_at(2.0)));
    game.change(ship, |it| it.despawn());
    assert_eq!(all::<Ship>(&mut game.0[ann]), []);
    assert!(take::<Closed>(&mut game.0[ann]).is_empty());
}

#[test]
fn an_app_with_both_plugins_does_not_replicate_its_own_copies() {
    let mut game = Game::new();
    game.0[SERVER].add_plugins(ClientPlugin::new(schema()));
    game.connect(SERVER, "Host");
    let ((ann, _), ship) = (game.join("Ann"), game.spawn(ship_at(1.0)));
    game.run(10);
    assert_eq!(game.seen(SERVER, ship), Some(ship_at(1.0)));
    assert_eq!([SERVER, ann].map(|app| all::<Ship>(&mut game.0[app]).len()), [2, 1]);
}

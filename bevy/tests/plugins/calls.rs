//! RPCs, from commands to observers.

use bunchwire::CallError;

use crate::support::*;

#[test]
fn the_owners_call_arrives_with_its_player_and_the_servers_entities() {
    let mut game = Game::new();
    let ((ann, player), (bob, _)) = (game.join("Ann"), game.join("Bob"));
    let (ship, target) = (game.spawn((ship_at(0.0), OwnedBy(player))), game.spawn(ship_at(1.0)));
    let note = |call: On<Called<Order>>, mut log: ResMut<Log<[Option<Entity>; 3]>>| {
        log.0.push([Some(call.entity), call.player, call.args.0.get()]);
    };
    game.0[SERVER].insert_resource(Log::<[Option<Entity>; 3]>(Vec::new())).add_observer(note);
    for client in [ann, bob] {
        let [ship, target] = [ship, target].map(|it| game.copy(client, it).unwrap());
        game.world(client).commands().entity(ship).call(Order(target.into()));
    }
    game.run(5);
    assert_eq!(
        take::<[Option<Entity>; 3]>(&mut game.0[SERVER]),
        [[ship, player, target].map(Some)]
    );
    assert!(take::<CallFailed>(&mut game.0[ann]).is_empty());
    assert!(matches!(
        take(&mut game.0[bob])[..],
        [CallFailed { error: CallError::NotOwner(_), .. }]
    ));
}

#[test]
fn calls_of_any_type_and_component_keep_their_order_and_precede_the_despawn() {
    fn note<R: Send + Sync + 'static>(app: &mut App, number: fn(&R) -> u8) {
        app.add_observer(
            move |call: On<Called<R>>, ships: Query<&Ship>, mut log: ResMut<Log<u8>>| {
                log.0.extend(ships.get(call.entity).map(|_| number(&call.args)));
            },
        );
    }
    let mut game = Game::new();
    let (ann, _) = game.join("Ann");
    game.0[ann].insert_resource(Log::<u8>(Vec::new()));
    note::<Burst>(&mut game.0[ann], |it| it.0);
    note::<Tally>(&mut game.0[ann], |it| it.0);
    let ship = game.world(SERVER).commands().spawn((ship_at(0.0), Cargo(0))).call(Burst(1)).id();
    game.run(5);
    game.world(SERVER)
        .commands()
        .entity(ship)
        .call(Tally(2))
        .call(Burst(3))
        .call(Tally(4))
        .despawn();
    game.run(10);
    assert_eq!(
        (take::<u8>(&mut game.0[ann]), all::<Ship>(&mut game.0[ann])),
        (vec![1, 2, 3, 4], vec![])
    );
}

#[test]
fn a_call_that_cannot_go_is_reported() {
    let mut game = Game::new();
    let (ship, plain) = (game.spawn(ship_at(0.0)), game.spawn(()));
    game.world(SERVER).commands().entity(ship).call(Tally(0)).call(Order(NetEntity::NONE));
    game.world(SERVER).commands().entity(plain).call(Burst(0));
    game.run(1);
    game.world(SERVER).remove_non_send::<NetServer>();
    game.run(1);
    game.world(SERVER).commands().entity(ship).call(Burst(0));
    game.run(1);
    let failures = take::<CallFailed>(&mut game.0[SERVER]);
    assert_eq!(Vec::from_iter(failures.iter().map(|it| it.entity)), [ship, ship, plain, ship]);
    assert!(matches!(failures[1].error, CallError::WrongDirection { .. }));
}

#[test]
fn a_schema_that_lacks_one_of_its_classes_rpcs_is_refused() {
    let Err(error) = NetSchema::new().actor::<Ship>().rpc::<Order>().setup() else {
        panic!("accepted")
    };
    assert!(error.to_string().starts_with("Ship.Burst is not in the schema"), "{error}");
}

#[test]
#[should_panic(expected = "from the `setup()` of the plugin's NetSchema")]
fn a_server_of_another_schema_is_refused() {
    let other = ServerPlugin::new(NetSchema::new().actor::<Cargo>().rpc::<Tally>());
    App::new().add_plugins((bevy_time::TimePlugin, other)).insert_non_send(new_server()).update();
}

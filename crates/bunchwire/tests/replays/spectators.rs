//! Live spectators.

use crate::support::*;

fn arena() -> (Testbed, Peer, Peer, Peer) {
    let (mut bed, ann, bob) = duo(bed());
    admit_spectators(&mut bed);
    let eve = spectate(&mut bed, "Eve");
    bed.settle();
    (bed, ann, bob, eve)
}

fn set_watch(
    bed: &mut Testbed,
    spectator: Peer,
    watch: fn(Handle<PlayerState>) -> Watch,
    name: &str,
) {
    let (watch, spectator) = (watch(state_of(&bed[spectator], name)), bed.player(spectator));
    bed.server.set_watch(spectator, watch).unwrap();
    bed.settle();
}

fn refusal(bed: &mut Testbed, peer: Peer) -> String {
    let Some(ClientEvent::Closed(ending)) = bed.events(peer).pop() else { panic!("it is in") };
    ending.detail
}

#[test]
fn a_spectator_has_no_seat_state_or_pawn_and_is_no_player_to_the_game() {
    let mut bed = bed_with(|it| it.max_players = 1);
    admit_spectators(&mut bed);
    let [eve, fay, gus] = ["Eve", "Fay", "Gus"].map(|name| spectate(&mut bed, name));
    assert!(refusal(&mut bed, gus).contains("MaxSpectators"));
    let events = bed.server_events();
    assert!(
        events.iter().all(|it| matches!(
            it,
            ServerEvent::SpectatorJoined { .. } | ServerEvent::NotJoined { .. }
        )),
        "{events:?}"
    );

    let ann = join(&mut bed, "Ann");
    let (spectator, pawn) = (bed.player(eve), pawn_of(&bed, ann));
    assert_eq!((bed.server.players().count(), bed.server.spectators().count()), (1, 2));
    assert_eq!(
        (bed[ann].iter::<PlayerState>().count(), bed[eve].pawn(), bed[eve].contains(pawn)),
        (1, None, true)
    );
    assert_eq!(bed.server.possess(spectator, pawn), Err(WorldError::IsSpectator(spectator)));

    bed[fay].disconnect();
    bed.settle();
    assert!(matches!(bed.server_events()[..], [ServerEvent::SpectatorLeft { .. }]));
    let gus = spectate(&mut bed, "Gus");
    assert_eq!((bed[gus].state(), bed.server.table_sizes().players), (ClientState::Joined, 3));
}

#[test]
fn a_player_can_also_spectate_and_neither_replaces_the_other() {
    let (mut bed, ann, ..) = arena();
    let second = spectate(&mut bed, "Ann");
    bed.settle();
    assert_eq!([ann, second].map(|it| bed[it].state()), [ClientState::Joined; 2]);
    bed[second].add_child(&"?PlayerName=Sly".parse().unwrap()).unwrap();
    bed.settle();
    assert_eq!(bed[second].players().len(), 1);
}

#[test]
fn a_wish_is_the_games_to_grant() {
    let (mut bed, _, bob, eve) = arena();
    walk_to(&mut bed, bob, FAR);
    let (wish, bobs) = (Watch::Follow(state_of(&bed[eve], "Bob")), pawn_of(&bed, bob));
    bed.server_events();
    [bob, eve].into_iter().for_each(|peer| bed[peer].watch(wish).unwrap());
    bed.settle();
    let [ServerEvent::WantsToWatch { spectator, watch, .. }] = bed.server_events()[..] else {
        panic!()
    };
    assert_eq!((watch, bed[eve].contains(bobs)), (wish, false));

    bed.server.set_watch(spectator, watch).unwrap();
    bed.settle();
    assert_eq!((bed[eve].pawn(), bed[eve].role(bobs)), (Some(bobs.id()), Some(Role::Simulated)));
    assert_eq!(bed[eve].call(bobs, Poke(1)), Err(CallError::NotOwner(bobs.id())));
    assert!(bed[eve].watch(Watch::Place([f32::NAN; 3])).is_err());
    let player = bed.player(bob);
    assert_eq!(bed.server.set_watch(player, watch), Err(WorldError::NotASpectator(player)));
}

#[test]
fn only_watching_as_a_player_gives_its_secrets() {
    let (mut bed, ann, bob, eve) = arena();
    bed.network.set_all(rough());
    let (anns, bobs) = (bed.player(ann), bed.player(bob));
    let chest =
        bed.server.spawn(Chest { owner: 1, others: 2, gold: 3, ..Chest::default() }).unwrap();
    give(&mut bed, chest, ann);
    bed.server.set_revealed_to(chest, Chest::GOLD, anns, true).unwrap();
    let [own, ours, stealthy, unseen, walled] =
        [(); 5].map(|()| bed.server.spawn(crate_at(1.0)).unwrap());
    give(&mut bed, own, ann);
    bed.server.set_relevancy(own, Relevancy::OwnerOnly).unwrap();
    bed.server.set_relevancy(ours, Relevancy::Group(7)).unwrap();
    bed.server.set_groups(anns, [7]).unwrap();
    set_hidden_from(&mut bed, stealthy, bob, true);
    set_hidden_from(&mut bed, unseen, ann, true);
    bed.server.set_relevancy_test(move |_, player, _| player == bobs);
    bed.server.set_tested(walled, true).unwrap();
    let sight =
        |bed: &Testbed| [own, ours, stealthy, unseen, walled].map(|it| bed[eve].contains(it));

    set_watch(&mut bed, eve, Watch::Follow, "Ann");
    assert_eq!((sight(&bed), bed[eve][chest].owner, bed[eve][chest].gold), ([false; 5], 0, 0));

    set_watch(&mut bed, eve, Watch::As, "Ann");
    assert_eq!(sight(&bed), [true, true, true, false, false]);
    bed.events(eve);
    (bed.server[chest].owner, bed.server[chest].diary) = (4, "dear".into());
    bed.server.call(own, Tell(5)).unwrap();
    bed.settle();
    assert_eq!(
        (bed[eve][chest].owner, bed[eve][chest].gold, &*bed[eve][chest].diary),
        (4, 3, "dear")
    );
    assert_eq!(client_calls(&bed.events(eve)), [(own.id(), Tell(5))]);

    set_watch(&mut bed, eve, Watch::Follow, "Bob");
    bed.server[chest].owner = 6;
    bed.server.call(own, Tell(7)).unwrap();
    bed.settle();
    assert_eq!((sight(&bed), bed[eve][chest].owner), ([false, false, false, false, true], 4));
    assert_eq!(client_calls::<Tell>(&bed.events(eve)), []);
}

#[test]
fn it_follows_a_new_pawn_and_stays_put_when_its_player_goes() {
    let (mut bed, ann, _, eve) = arena();
    set_watch(&mut bed, eve, Watch::As, "Ann");
    let (player, landmark) = (bed.player(ann), place(&mut bed, crate_at(FAR)));
    let pawn = bed.server.spawn(Pawn { position: [FAR, 0.0, 0.0], health: 1 }).unwrap();
    bed.server.possess(player, pawn).unwrap();
    bed.settle();
    assert_eq!((bed[eve].pawn(), bed[eve].contains(landmark)), (Some(pawn.id()), true));
    bed.server.kick(player, "").unwrap();
    bed.settle();
    assert_eq!((bed[eve].pawn(), bed[eve].contains(landmark)), (None, true));
}

#[test]
fn its_leaving_changes_nothing_of_the_player_that_it_followed() {
    let (mut bed, ann, _, eve) = arena();
    set_watch(&mut bed, eve, Watch::Follow, "Ann");
    bed[eve].disconnect();
    bed.settle();
    assert!(bed[ann][state_of(&bed[ann], "Ann")].connected && bed[ann].pawn().is_some());
}

#[test]
fn it_holds_up_no_drain_and_comes_back_as_a_spectator_after_a_restore() {
    let mut bed = bed_with(|it| it.auto_reconnect = true);
    bed.keep_checkpoint();
    admit_spectators(&mut bed);
    let (ann, eve) = (join(&mut bed, "Ann"), spectate(&mut bed, "Eve"));
    bed.settle();
    bed.restore_server().unwrap();
    admit_spectators(&mut bed);
    bed.run_until(|bed| bed.server.connections().filter(|it| !it.players.is_empty()).count() == 2);
    bed.settle();
    assert_eq!(
        (bed.server.players().count(), bed.server.spectators().count(), bed[eve].pawn()),
        (1, 1, None)
    );

    bed.server.drain(seconds(500.0));
    bed[ann].disconnect();
    assert!(bed.run_until(|bed| bed.server.is_shut_down()) < seconds(10.0));
}

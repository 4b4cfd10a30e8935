//! What comes back of the world.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::support::*;

#[test]
fn actors_come_back_with_their_ids_values_and_relations() {
    let (mut bed, ann) = solo(saving(yard()));
    let (pawn, held) = (pawn_of(&bed, ann), owned_crate(&mut bed, ann));
    bed.server[held] =
        Crate { label: "é".into(), items: vec![-1, 2], target: Some(pawn.id()), ..crate_at(3.0) };
    bed.server.attach(held, Some(pawn.id())).unwrap();
    bed.server.spawn_sub_object(held, Gadget { charge: 4 }).unwrap();
    let shelf = Shelf { stock: [(1, 2)].into(), blob: noise(5000, 1), ..Shelf::default() };
    let shelf = place(&mut bed, shelf);
    bed.server[shelf].stock.clear();
    let wall = bed.server.placed_id("Wall").unwrap();
    bed.server.destroy(wall);
    bed.settle();

    let (before, tick, seen) =
        (picture(&bed.server), bed.server.tick_number(), bed[ann][held].clone());
    bed.restore_server().unwrap();
    assert_eq!((bed.server.tick_number(), bed.server.is_restored()), (tick, true));
    come_back(&mut bed, &[ann]);
    assert_eq!((picture(&bed.server), &bed[ann][held]), (before, &seen));
    assert_eq!(arrivals(&bed.events(ann)), [(Some(pawn.id()), true)]);
    assert!(bed[ann].owns(held) && bed[ann].placed_id("Wall").is_none());
}

#[test]
fn the_map_comes_back_and_so_do_changes_to_dormant_level_actors() {
    let (mut bed, ann) = solo(saving(yard()));
    let (pawn, hatch) = (pawn_of(&bed, ann), bed.server.placed::<Crate>("Hatch").unwrap());
    bed.server[hatch].health = 1;
    crash_and_return(&mut bed, &[ann]);
    assert_eq!((bed[ann][hatch].health, channel_of(&bed, ann, hatch)), (1, None));

    bed.server.travel("Cave", &[pawn.id()]).unwrap();
    let rock = bed.server.placed_id("Rock");
    crash_and_return(&mut bed, &[ann]);
    assert_eq!((bed[ann].map(), bed[ann].placed_id("Rock")), (Some("Cave"), rock));
    assert!(!bed.server.contains(hatch));
}

#[test]
fn no_secret_leaks_after_a_restore() {
    let (mut bed, ann, bob) = duo(saving(bed()));
    let (anns, chest) = (bed.player(ann), Chest { custom: 1, gold: 2, ..Chest::default() });
    let chest = bed.server.spawn(chest).unwrap();
    bed.server.set_custom_condition(chest, Chest::CUSTOM, false).unwrap();
    bed.server.set_revealed_to(chest, Chest::GOLD, anns, true).unwrap();
    let [hidden, grouped, tested, torn] =
        [(); 4].map(|()| bed.server.spawn(Gadget::default()).unwrap());
    set_hidden_from(&mut bed, hidden, bob, true);
    bed.server.set_relevancy(grouped, Relevancy::Group(3)).unwrap();
    bed.server.set_groups(anns, [3]).unwrap();
    bed.server.set_tested(tested, true).unwrap();
    bed.server.tear_off(torn).unwrap();
    bed.step();
    bed.server[torn].charge = 5;
    bed.step();

    let checkpoint = bed.checkpoint().clone();
    bed.restart_server();
    bed.server.set_relevancy_test(move |_, player, _| player == anns);
    bed.server.restore(&checkpoint).unwrap();
    come_back(&mut bed, &[ann, bob]);
    let sight = |peer: Peer| {
        let has = [hidden, grouped, tested, torn].map(|it| bed[peer].contains(it));
        (has, bed[peer][chest].custom, bed[peer][chest].gold)
    };
    assert_eq!([sight(ann), sight(bob)], [([true, true, true, false], 0, 2), ([false; 4], 0, 0)]);
    assert_eq!(bed.server[torn].charge, 5);
}

#[test]
fn values_are_saved_as_the_game_has_them_and_not_as_clients_do() {
    let (mut bed, ann) = solo(saving(bed()));
    let (slow, far) = (place(&mut bed, Gadget::default()), place(&mut bed, crate_at(5000.0)));
    bed.server.set_update_frequency(slow, Some(0.001)).unwrap();
    bed.step();
    (bed.server[slow].charge, bed.server[far].position[0]) = (7, 6000.0);
    crash_and_return(&mut bed, &[ann]);
    assert_eq!((bed.server[slow].charge, bed.server[far].position[0]), (7, 6000.0));

    bed.server[slow].charge = 8;
    bed.steps(30);
    assert_eq!(bed[ann][slow].charge, 7);
}

#[test]
fn no_netguid_that_a_client_may_have_seen_is_used_again() {
    let mut bed = saving(yard());
    bed.step();
    let (checkpoint, mut seen) = (bed.checkpoint().clone(), BTreeSet::new());
    for _ in 0..3 {
        bed.server.travel("Cave", &[]).unwrap();
        (0..100).for_each(|_| _ = bed.server.spawn(Gadget::default()));
        assert!(bed.server.actors().all(|actor| seen.insert(actor.guid())));
        bed.step();
        bed.restart_server();
        let now = bed.now();
        bed.server.dispatch(now);
        bed.server.restore(&checkpoint).unwrap();
    }
}

#[derive(Actor, Default)]
struct Bomb {
    #[net(skip)]
    fuse: u32,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Round {
    number: u32,
    bomb: Handle<Bomb>,
    leader: bunchwire::PlayerId,
}

#[test]
fn the_games_own_state_comes_back_from_the_same_tick_as_the_actors() {
    let (mut bed, ann) = solo(saving(bed_of(schema().actor::<Bomb>())));
    let [bomb, dud] = [9, 5].map(|fuse| place(&mut bed, Bomb { fuse }));
    let round = Round { number: 3, bomb, leader: bed.player(ann) };
    let save = |server: &mut Server| {
        server[bomb].fuse -= 1;
        server.save_with(|saver| {
            saver.set("round", &round);
            saver.set_each(|bomb: &Bomb| bomb.fuse);
        });
    };
    (0..2).for_each(|_| bed.step_with(save));
    save(&mut bed.server);
    // A server that is killed before its game has saved anything passes on what it got.
    for _ in 0..2 {
        bed.restore_server().unwrap();
        bed.step();
    }

    bed.server.load_each(|bomb: &mut Bomb, fuse| bomb.fuse = fuse).unwrap();
    assert_eq!((bed.server[bomb].fuse, bed.server[dud].fuse), (7, 5));
    assert_eq!(bed.server.saved("round"), Ok(Some(round)));
    assert_eq!(bed.server.saved::<u8>("other"), Ok(None));
    let error = bed.server.saved::<String>("round").unwrap_err().to_string();
    assert!(error.starts_with("\"round\" was saved as another type"), "{error}");
}

#[test]
fn a_snapshot_equals_the_sum_of_the_deltas() {
    let (mut bed, ann, bob) = duo(saving(yard()));
    let held = owned_crate(&mut bed, ann);
    bed.settle();
    let player = bed.player(ann);
    bed.server.set_priority(held, 2.0).unwrap();
    bed.server.set_viewpoint(player, Viewpoint::At([1.0; 3])).unwrap();
    let player = bed.player(bob);
    bed.server.kick(player, "").unwrap();
    bed.settle();
    assert!(bed.server.snapshot(|_| {}) == *bed.checkpoint());
}

#[test]
fn a_server_with_actors_of_its_own_and_a_match_that_has_ended_are_refused() {
    let (mut bed, _) = solo(saving(bed()));
    let checkpoint = bed.checkpoint().clone();
    assert_eq!(bed.server.restore(&checkpoint), Err(CheckpointError::NotEmpty));
    bed.server.shut_down("");
    bed.step();
    assert_eq!(bed.restore_server(), Err(CheckpointError::Ended));
}

#[test]
fn deltas_that_nobody_takes_give_way_to_a_whole_one() {
    let mut bed = bed();
    bed.server.track_changes();
    let gadget = place(&mut bed, Gadget { charge: 3 });
    bed.steps(256);
    let (deltas, mut checkpoint) =
        (Vec::from_iter(std::iter::from_fn(|| bed.server.take_delta())), Checkpoint::default());
    assert!(deltas.len() < 10 && warnings(&mut bed)[0].contains("256 ticks behind"));
    checkpoint.apply(&deltas);
    bed.restart_server();
    bed.server.restore(&checkpoint).unwrap();
    assert_eq!(bed.server[gadget].charge, 3);
}

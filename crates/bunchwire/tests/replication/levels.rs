//! Level actors, which both ends know by name, and travel between maps.

use bunchwire::DespawnReason::Level as WithLevel;

use crate::game::*;

fn placed(bed: &Testbed, name: &str) -> Handle<Crate> {
    bed.server.placed(name).unwrap()
}

#[test]
fn a_late_joiner_gets_a_level_actors_changes_and_anothers_destruction() {
    let mut bed = yard();
    let (gate, wall) = (placed(&bed, "Gate"), placed(&bed, "Wall"));
    (bed.server[gate].health, bed.server[gate].items) = (0, Vec::new());
    bed.server.destroy(wall);
    bed.run(seconds(10.0));
    let ann = join(&mut bed, "Ann");
    assert_eq!(bed[ann].placed("Gate"), Some(gate));
    assert_eq!(bed[ann][gate], Crate::default());
    assert_eq!(bed[ann].placed::<Crate>("Wall"), None);
}

#[test]
fn a_level_actor_stays_out_of_range_and_catches_up_when_the_player_returns() {
    let (mut bed, ann) = solo(yard());
    let gate = placed(&bed, "Gate");
    walk_to(&mut bed, ann, FAR);
    bed.settle();
    assert_eq!(payload_bits(&mut bed, ann, |bed| bed.server[gate].health = 1), 0);
    assert_eq!(bed[ann][gate].health, 50);
    walk_to(&mut bed, ann, 0.0);
    bed.settle();
    assert_eq!(bed[ann][gate].health, 1);
    assert_eq!(life_of(&bed.events(ann), gate), []);
}

#[test]
fn a_hidden_level_actor_is_removed_and_comes_back_under_its_name() {
    let (mut bed, ann) = solo(yard());
    for name in ["Gate", "Hatch"] {
        let actor = placed(&bed, name);
        for is_hidden in [true, false] {
            set_hidden_from(&mut bed, actor, ann, is_hidden);
            bed.step();
            assert_eq!(bed[ann].placed(name), (!is_hidden).then_some(actor));
            bed.settle();
        }
        assert_eq!(bed[ann][actor], bed.server[actor]);
        assert_eq!(life_of(&bed.events(ann), actor), [Despawned(OutOfView), Spawned]);
    }
}

#[test]
fn travel_keeps_the_connection_and_the_chosen_actors_and_ends_the_rest() {
    let (mut bed, ann) = solo(yard());
    let (pawn, gate) = (pawn_of(&bed, ann), placed(&bed, "Gate"));
    let part = bed.server.spawn_sub_object(pawn, Gadget::default()).unwrap();
    let [awake, asleep] = [(); 2].map(|()| place(&mut bed, Crate::default()));
    bed.server.set_dormancy(asleep, Dormancy::All).unwrap();
    bed.settle();
    bed.events(ann);
    let connection = bed[ann].connection().unwrap().id;

    bed.network.set_all(rough());
    bed.server.travel("Cave", &[pawn.id()]).unwrap();
    let rock = placed(&bed, "Rock");
    bed.server[rock].health = 1;
    bed.run(seconds(1.0));
    bed.settle();
    let events = bed.events(ann);
    for actor in [gate, awake, asleep] {
        assert_eq!(life_of(&events, actor), [Despawned(WithLevel)]);
    }
    assert!(life_of(&events, pawn).is_empty() && life_of(&events, part).is_empty());
    assert_eq!(life_of(&events, rock), [Spawned]);
    assert_eq!((bed[ann].map(), bed[ann][rock].health), (Some("Cave"), 1));
    assert_eq!((bed[ann].connection().unwrap().id, bed[ann].pawn()), (connection, Some(pawn.id())));
}

#[test]
fn travelling_back_before_the_client_has_loaded_gives_a_fresh_level_and_leaks_nothing() {
    let (mut bed, ann) = solo(yard());
    let (keep, old_gate) = ([pawn_of(&bed, ann).id()], placed(&bed, "Gate"));
    let before = (bed.server.table_sizes(), bed[ann].table_entries());
    bed.server[old_gate].health = 1;
    let wall = placed(&bed, "Wall");
    bed.server.destroy(wall);
    bed.network.set_all(rough());
    for map in ["Cave", "Yard", "Yard", "Cave", "Yard"] {
        bed.steps(2);
        bed.server.travel(map, &keep).unwrap();
    }
    bed.settle();
    let gate = bed[ann].placed::<Crate>("Gate").unwrap();
    assert!(gate != old_gate && bed[ann].placed::<Crate>("Wall").is_some());
    assert_eq!((gate, bed[ann][gate].health), (placed(&bed, "Gate"), 50));
    assert_eq!((bed.server.table_sizes(), bed[ann].table_entries()), before);
}

#[test]
fn reliable_calls_on_a_levels_actors_arrive_before_the_next_map() {
    for (seed, ticks_between) in (0..40).zip([0, 1, 3, 8].into_iter().cycle()) {
        let (mut bed, ann) = solo(yard());
        let [awake, asleep, destroyed] = ["Gate", "Hatch", "Wall"].map(|it| placed(&bed, it));
        let part = bed.server.spawn_sub_object(awake, Gadget::default()).unwrap();
        bed.server.set_dormancy(asleep, Dormancy::All).unwrap();
        bed.settle();
        bed.events(ann);
        bed.network.set_all(rough());
        bed.steps(seed);

        let called = [awake.id(), asleep.id(), destroyed.id(), part.id()];
        [awake, asleep, destroyed]
            .into_iter()
            .for_each(|it| bed.server.call(it, Shout(1)).unwrap());
        bed.server.call(part, Shout(1)).unwrap();
        bed.server.destroy(destroyed);
        bed.steps(ticks_between);
        // The second travel must not cut the wait short.
        for map in ["Yard", "Cave"] {
            bed.server.travel(map, &[]).unwrap();
            bed.step();
        }
        bed.settle();

        let events = bed.events(ann);
        let load = events.iter().position(|it| matches!(it, ClientEvent::LoadMap(_))).unwrap();
        let heard = client_calls::<Shout>(&events[..load]);
        assert!(called.iter().all(|&it| heard.contains(&(it, Shout(1)))), "{events:?}");
        assert_eq!((client_calls::<Shout>(&events).len(), bed[ann].map()), (4, Some("Cave")));
    }
}

#[test]
fn only_calls_on_the_level_hold_a_travel_back() {
    let (mut bed, ann) = solo(yard());
    let pawn = pawn_of(&bed, ann);
    bed.network.set_one_way(ann, Direction::ToServer, Conditions::OUTAGE);
    bed.server.call(pawn, Shout(1)).unwrap();
    bed.server.travel("Cave", &[pawn.id()]).unwrap();
    bed.step();
    assert_eq!(bed[ann].map(), Some("Cave"));
}

#[test]
fn travel_to_an_unknown_map_is_refused_and_changes_nothing() {
    let mut bed = yard();
    let error = bed.server.travel("Cav", &[]).unwrap_err();
    assert!(error.to_string().contains("Cave"), "{error}");
    assert!(bed.server.map() == "Yard" && bed.server.placed::<Crate>("Gate").is_some());
}

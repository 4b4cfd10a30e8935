//! Tear-off, after which each end has a copy of its own.

use crate::game::*;

#[test]
fn a_torn_off_actor_ends_with_its_last_state_and_is_then_the_clients_own() {
    let (mut bed, ann) = solo(bed());
    let before = bed[ann].table_entries();
    let actor = place(&mut bed, Crate::default());
    let values = watch_values(&mut bed, actor);
    let last = Crate { health: 2, items: (0..2000).collect(), ..crate_at(1.0) };
    bed.server[actor] = last.clone();
    bed.server.tear_off(actor).unwrap();
    step_with_fate(&mut bed, ToClient, Fate::Drop);
    bed.server[actor].health = 3;
    bed.settle();
    assert_eq!(values.take().last(), Some(&last));
    assert_eq!(bed[ann].role(actor), Some(Role::Authority));
    assert_eq!(bed.server.call(actor, Shout(1)), Err(CallError::NoChannel(actor.id())));

    assert_eq!(payload_bits(&mut bed, ann, |bed| assert!(bed.server.destroy(actor))), 0);
    assert_eq!(bed[ann][actor], last);
    bed[ann].destroy(actor).unwrap();
    bed.step();
    assert_eq!(life_of(&bed.events(ann), actor), [Spawned, Despawned(TearOff)]);
    assert_eq!(bed[ann].table_entries(), before);
}

#[test]
fn a_client_cannot_destroy_an_actor_that_is_still_replicated() {
    let (mut bed, ann) = solo(bed());
    let actor = place(&mut bed, Crate::default());
    assert_eq!(bed[ann].destroy(actor), Err(WorldError::IsReplicated(actor.into())));
    assert!(bed[ann].contains(actor));
}

#[test]
fn a_dormant_actor_is_torn_off_with_its_unflushed_changes() {
    let (mut bed, ann) = solo(bed());
    let actor = bed.server.spawn(Crate::default()).unwrap();
    bed.server.set_dormancy(actor, Dormancy::All).unwrap();
    bed.settle();
    bed.server[actor].health = 2;
    bed.server.tear_off(actor).unwrap();
    bed.settle();
    assert_eq!(bed[ann][actor].health, 2);
    assert_eq!(life_of(&bed.events(ann), actor), [Spawned, Despawned(TearOff)]);
}

#[test]
fn an_actor_torn_off_in_its_spawn_tick_arrives_with_its_sub_objects() {
    let (mut bed, ann) = solo(bed());
    let actor = bed.server.spawn(Crate::default()).unwrap();
    let part = bed.server.spawn_sub_object(actor, Gadget { charge: 1 }).unwrap();
    bed.server.tear_off(actor).unwrap();
    bed.settle();
    let events = bed.events(ann);
    for actor in [actor.id(), part.id()] {
        assert_eq!(life_of(&events, actor), [Spawned, Despawned(TearOff)]);
    }
    assert_eq!(bed[ann][part].charge, 1);
}

#[test]
fn a_late_joiner_never_gets_a_torn_off_actor() {
    let (mut bed, _) = solo(yard());
    let (spawned, gate) = (place(&mut bed, Crate::default()), bed.server.placed("Gate").unwrap());
    bed.server.tear_off(spawned).unwrap();
    bed.server.tear_off(gate as Handle<Crate>).unwrap();
    let bob = join(&mut bed, "Bob");
    assert!(!bed[bob].contains(spawned) && !bed[bob].contains(gate));
}

#[test]
fn an_actor_attached_to_a_torn_off_one_still_comes_and_goes_with_distance() {
    let (mut bed, ann) = solo(bed());
    let [wreck, flag] = [(); 2].map(|()| place(&mut bed, Crate::default()));
    bed.server.attach(flag, Some(wreck.id())).unwrap();
    bed.settle();
    bed.server.tear_off(wreck).unwrap();
    for x in [0.0, FAR, 0.0] {
        walk_to(&mut bed, ann, x);
        bed.settle();
        assert_eq!(bed[ann].contains(flag), x == 0.0, "from {x}");
    }
}

#[test]
fn a_reference_that_lapses_leaves_a_torn_off_copy_as_the_game_has_made_it() {
    let (mut bed, ann) = solo(bed());
    let target = place(&mut bed, Crate::default());
    let shelf = place(&mut bed, Shelf { links: vec![Some(target.id())], ..Shelf::default() });
    bed.server.tear_off(shelf).unwrap();
    bed.settle();
    bed[ann][shelf].links.push(None);
    bed.events(ann);
    bed.server.destroy(target);
    bed.settle();
    assert_eq!(bed[ann][shelf].links, [Some(target.id()), None]);
    assert_eq!(changes_of(&bed.events(ann), shelf, Shelf::LINKS), 0);
}

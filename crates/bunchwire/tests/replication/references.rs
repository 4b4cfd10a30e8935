//! References, which are unresolved while their target is absent and heal when it comes.

use crate::game::*;

fn pointing_at(target: impl Into<ActorId>) -> Crate {
    Crate { target: Some(target.into()), ..Crate::default() }
}

#[test]
fn actors_that_point_at_each_other_both_resolve_for_a_late_joiner() {
    let mut bed = bed();
    let a = place(&mut bed, Crate::default());
    let b = place(&mut bed, pointing_at(a));
    bed.server[a].target = Some(b.id());
    let ann = join(&mut bed, "Ann");
    assert_eq!((&bed[ann][a], &bed[ann][b]), (&pointing_at(b), &pointing_at(a)));
}

#[test]
fn a_reference_resolves_with_a_notice_when_a_lost_spawn_arrives() {
    let (mut bed, ann) = solo(bed());
    let a = place(&mut bed, Crate::default());
    bed.network.set_filter(|packet| if packet.has(|it| it.open) { Fate::Drop } else { Fate::Pass });
    let b = bed.server.spawn(Crate::default()).unwrap();
    for health in 1..=30 {
        bed.server[a] = Crate { health, ..pointing_at(b) };
        bed.step();
    }
    assert!(bed[ann][a].health > 0 && bed[ann][a].target.is_none() && !bed[ann].contains(b));
    assert_eq!(changes_of(&bed.events(ann), a, Crate::TARGET), 0);
    bed.settle();
    assert_eq!(bed[ann][a].target, Some(b.id()));
    assert_eq!(changes_of(&bed.events(ann), a, Crate::TARGET), 1);
}

#[test]
fn references_in_a_list_resolve_in_place_as_their_targets_become_relevant() {
    let mut bed = bed();
    let spawn = |at: usize| bed.server.spawn(crate_at([0.0, FAR][at % 2])).unwrap();
    let targets: Vec<_> = (0..50).map(spawn).collect();
    let links: Vec<_> = targets.iter().map(|target| Some(target.id())).collect();
    let shelf = place(&mut bed, Shelf { links: links.clone(), ..Shelf::default() });
    let ann = join(&mut bed, "Ann");
    let near = links.iter().enumerate().map(|(at, link)| link.filter(|_| at % 2 == 0));
    assert_eq!(bed[ann][shelf].links, Vec::from_iter(near));
    targets.iter().for_each(|&target| bed.server[target].position = [0.0; 3]);
    bed.settle();
    assert_eq!(bed[ann][shelf].links, links);
}

#[test]
fn a_reference_spawned_with_its_target_resolves_to_it_in_either_order() {
    for (from, to) in [(0, 1), (1, 0)] {
        let (mut bed, ann) = solo(bed());
        // The client's slots then differ from the server's.
        place(&mut bed, crate_at(FAR));
        let pair =
            [1, 2].map(|health| bed.server.spawn(Crate { health, ..crate_at(0.0) }).unwrap());
        bed.server[pair[from]].target = Some(pair[to].id());
        let values = watch_values(&mut bed, pair[from]);
        bed.settle();
        let target = values.take()[0].target.expect("it is resolved in the spawn callback");
        assert_eq!(bed[ann][bed[ann].handle::<Crate>(target).unwrap()], bed.server[pair[to]]);
    }
}

#[test]
fn references_to_actors_that_never_come_stay_unresolved_and_take_no_memory() {
    let (mut bed, ann) = solo(bed());
    let unseen = place(&mut bed, crate_at(FAR));
    let actor = place(&mut bed, pointing_at(unseen));
    let before = bed[ann].table_entries();
    for health in 1..=500 {
        let unseen = bed.server.spawn(crate_at(FAR)).unwrap();
        bed.server[actor] = Crate { health, ..pointing_at(unseen) };
        bed.step();
        assert_eq!(bed[ann][actor], Crate { health, ..Crate::default() });
    }
    assert_eq!(bed[ann].table_entries(), before);
}

#[test]
fn a_reference_lapses_and_heals_each_time_that_its_target_goes_and_returns() {
    let (mut bed, ann) = solo(bed());
    let host = place(&mut bed, Crate::default());
    let part = bed.server.spawn_sub_object(host, Gadget::default()).unwrap();
    let actor = place(&mut bed, pointing_at(part));
    for is_hidden in [true, false, true, false] {
        bed.events(ann);
        set_hidden_from(&mut bed, host, ann, is_hidden);
        bed.settle();
        assert_eq!(bed[ann][actor].target, (!is_hidden).then_some(part.id()));
        assert_eq!(changes_of(&bed.events(ann), actor, Crate::TARGET), 1);
    }
    bed.server.destroy(part);
    bed.settle();
    assert_eq!(bed[ann][actor].target, None);
}

/// What the server finds in a call of Ann's that names `target`.
fn named(bed: &mut Testbed, ann: Peer, target: Handle<Crate>) -> Option<Handle<Crate>> {
    let gadget = bed.server.spawn(Gadget::default()).unwrap();
    give(bed, gadget, ann);
    bed.settle();
    bed[ann].call(gadget, Pick(Some(target))).unwrap();
    bed.settle();
    server_calls::<Pick>(&bed.server_events()).pop().unwrap().1.0
}

#[test]
fn a_client_can_name_only_the_actors_that_it_has() {
    let (mut bed, ann) = solo(yard());
    let [near, dormant, far] = [0.0, 0.0, FAR].map(|x| place(&mut bed, crate_at(x)));
    bed.server.set_dormancy(dormant, Dormancy::All).unwrap();
    let hidden = bed.server.spawn(Crate::default()).unwrap();
    set_hidden_from(&mut bed, hidden, ann, true);
    let placed = bed.server.placed("Hatch").unwrap();
    let found = [near, dormant, placed, far, hidden].map(|it| named(&mut bed, ann, it));
    assert_eq!(found, [Some(near), Some(dormant), Some(placed), None, None]);
}

#[test]
fn a_client_can_name_an_actor_for_a_while_after_losing_it() {
    let (mut bed, ann) = solo(bed());
    let actor = place(&mut bed, Crate::default());
    set_hidden_from(&mut bed, actor, ann, true);
    bed.run(seconds(4.0));
    assert_eq!(named(&mut bed, ann, actor), Some(actor));
    bed.run(seconds(1.0));
    assert_eq!(named(&mut bed, ann, actor), None);
}

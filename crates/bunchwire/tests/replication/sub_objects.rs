//! Sub-objects, with their own properties and RPCs.

use crate::game::*;

/// A crate of Ann's with one gadget, which she has.
fn equipped() -> (Testbed, Peer, Handle<Crate>, Handle<Gadget>) {
    let (mut bed, ann) = solo(bed());
    let host = owned_crate(&mut bed, ann);
    let part = bed.server.spawn_sub_object(host, Gadget { charge: 1 }).unwrap();
    bed.settle();
    bed.events(ann);
    (bed, ann, host, part)
}

#[test]
fn a_sub_object_has_its_own_properties_and_its_actors_owner() {
    let (mut bed, ann, host, part) = equipped();
    bed.server[part].charge = 2;
    let bob = join(&mut bed, "Bob");
    for peer in [ann, bob] {
        assert_eq!((bed[peer][part].charge, bed[peer].parent(part)), (2, Some(host.id())));
        assert_eq!(bed[peer].owns(part), peer == ann);
    }
}

#[test]
fn a_sub_object_swapped_in_one_tick_is_one_removal_and_one_addition() {
    let (mut bed, ann, host, old) = equipped();
    bed.server.destroy(old);
    let new = bed.server.spawn_sub_object(host, Gadget { charge: 1 }).unwrap();
    bed.settle();
    let events = bed.events(ann);
    assert_ne!(old, new);
    assert_eq!(events.len(), 2, "{events:?}");
    assert_eq!(life_of(&events, old), [Despawned(Destroyed)]);
    assert_eq!(life_of(&events, new), [Spawned]);
    assert_eq!(bed[ann].sub_objects(host), [new.id()]);
}

#[test]
fn reliable_calls_keep_their_order_across_an_actor_and_its_sub_objects() {
    let (mut bed, ann, host, part) = equipped();
    bed.network.set_all(rough());
    let (mut tells, mut pokes) = (Vec::new(), Vec::new());
    for number in 0..50 {
        let fresh = bed.server.spawn_sub_object(host, Gadget::default()).unwrap();
        bed.server.call(fresh, Tell(number)).unwrap();
        bed.server.call(host, Tell(number)).unwrap();
        tells.extend([(fresh.id(), Tell(number)), (host.id(), Tell(number))]);
        bed[ann].call(part, Poke(number)).unwrap();
        bed[ann].call(host, Poke(number)).unwrap();
        pokes.extend([(part.id(), Poke(number)), (host.id(), Poke(number))]);
        bed.step();
    }
    bed.settle();
    assert_eq!(client_calls(&bed.events(ann)), tells);
    assert_eq!(server_calls(&bed.server_events()), pokes);
}

#[test]
fn a_lost_call_on_a_sub_object_still_runs_before_its_end() {
    for ends_with_its_actor in [false, true] {
        let (mut bed, ann, host, part) = equipped();
        bed.server.call(part, Tell(1)).unwrap();
        bed.network.choose(3, Fate::Drop, {
            let index = channel_of(&bed, ann, host).unwrap();
            move |packet| packet.has(|header| header.channel == index)
        });
        bed.step();
        bed.server.destroy(if ends_with_its_actor { host.id() } else { part.id() });
        bed.steps(2);
        assert_eq!(client_calls::<Tell>(&bed.events(ann)), []);
        bed.settle();
        assert_eq!(client_calls(&bed.events(ann)), [(part.id(), Tell(1))]);
        assert!(!bed[ann].contains(part));
    }
}

#[test]
fn steady_calls_on_an_actor_do_not_put_off_the_end_of_its_sub_object() {
    let (mut bed, ann, host, part) = equipped();
    bed.network.set_all(laggy(0.1));
    bed.server.call(part, Tell(0)).unwrap();
    bed.server.destroy(part);
    let took = bed.run_until(|bed| {
        bed.server.call(host, Tell(1)).unwrap();
        !bed[ann].contains(part)
    });
    assert!(took < seconds(0.5), "{took:?}");
}

#[test]
fn a_sub_object_spawns_after_its_actor_and_despawns_before_it() {
    let (mut bed, ann) = solo(bed());
    let host = bed.server.spawn(Crate::default()).unwrap();
    step_with_fate(&mut bed, ToClient, Fate::Drop);
    let part = bed.server.spawn_sub_object(host, Gadget::default()).unwrap();
    bed.settle();
    bed.server.destroy(host);
    bed.settle();
    let actor_of = |event: &ClientEvent| match *event {
        ClientEvent::Spawned(actor) | ClientEvent::Despawned { actor, reason: Destroyed, .. } => {
            actor
        }
        _ => panic!("{event:?}"),
    };
    let order: Vec<_> = bed.events(ann).iter().map(actor_of).collect();
    assert_eq!(order, [host.id(), part.id(), part.id(), host.id()]);
    assert!(!bed.server.contains(part));
}

#[test]
fn a_sub_object_has_no_parts_owner_or_dormancy_of_its_own() {
    let (mut bed, _, _, part) = equipped();
    let refusals = [
        bed.server.spawn_sub_object(part, Gadget::default()).map(drop),
        bed.server.set_owner(part, None),
        bed.server.set_dormancy(part, Dormancy::All),
    ];
    assert!(
        refusals.iter().all(|it| matches!(it, Err(WorldError::IsSubObject(_)))),
        "{refusals:?}"
    );
}

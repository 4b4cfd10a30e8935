//! Clients that are still loading a map or a class.

use crate::game::*;

#[test]
fn a_client_that_loads_for_twenty_seconds_gets_the_level_as_it_is_then() {
    let mut bed = yard();
    let (gate, ann) = (bed.server.placed::<Crate>("Gate").unwrap(), bed.add_client("Ann"));
    bed[ann].set_manual_loading(true);
    bed.open(ann, "");
    for second in 1..=20 {
        bed.server[gate].health = second;
        bed.server[gate].items.push(second.into());
        bed.run(seconds(1.0));
        assert_eq!(bed[ann].state(), ClientState::Loading);
    }
    bed[ann].finish_loading();
    bed.settle();
    assert_eq!(bed[ann][gate], bed.server[gate]);
}

#[test]
fn reliable_calls_made_while_a_client_loads_the_next_map_all_arrive() {
    let (mut bed, ann) = solo(yard());
    let pawn = pawn_of(&bed, ann);
    bed[ann].set_manual_loading(true);
    bed.server.travel("Cave", &[pawn.id()]).unwrap();
    let rock = bed.server.placed::<Crate>("Rock").unwrap();
    bed.server.call(rock, Shout(1)).unwrap();
    bed.server.call(pawn, Shout(2)).unwrap();
    bed.run(seconds(10.0));
    assert_eq!(bed[ann].state(), ClientState::Loading);
    assert_eq!(client_calls(&bed.events(ann)), [(pawn.id(), Shout(2))]);
    bed[ann].finish_loading();
    bed.settle();
    assert_eq!(client_calls(&bed.events(ann)), [(rock.id(), Shout(1))]);
}

#[test]
fn an_actor_of_a_loading_class_spawns_later_with_its_newest_state_and_then_its_calls() {
    let (mut bed, ann) = solo(bed());
    bed[ann].set_class_loading("Gadget", true).unwrap();
    let gadget = place(&mut bed, Gadget::default());
    let other = place(&mut bed, Crate { target: Some(gadget.id()), ..Crate::default() });
    bed.events(ann);
    for charge in 1..=3 {
        bed.server[gadget].charge = charge;
        bed.server.call(gadget, Shout(charge)).unwrap();
        bed.settle();
    }
    assert!(bed.events(ann).is_empty() && bed[ann][other].target.is_none());

    let values = watch_values(&mut bed, gadget);
    bed[ann].set_class_loading("Gadget", false).unwrap();
    bed.step();
    let events = bed.events(ann);
    assert!(matches!(events[0], ClientEvent::Spawned(_)), "{events:?}");
    assert_eq!(client_calls(&events), [1, 2, 3].map(|it| (gadget.id(), Shout(it))));
    assert_eq!(values.take(), [Gadget { charge: 3 }]);
    assert_eq!(bed[ann][other].target, Some(gadget.id()));
}

#[test]
fn a_player_joins_even_if_its_pawn_is_hidden_from_it() {
    let mut bed = bed();
    bed.on_server_event(|server, event| {
        if let &ServerEvent::Joined { player, .. } = event {
            let pawn = server.spawn(Pawn::default()).unwrap();
            server.possess(player, pawn).unwrap();
            server.set_hidden_from(pawn, player, true).unwrap();
        }
    });
    let ann = bed.join("Ann");
    assert_eq!(bed[ann].pawn(), None);
}

#[test]
fn calls_that_wait_for_a_class_are_finished_after_their_channel_is_closed_and_reused() {
    let (mut bed, ann) = solo(bed());
    let before = bed[ann].table_entries();
    bed[ann].set_class_loading("Gadget", true).unwrap();
    let [called, silent] = [(); 2].map(|()| place(&mut bed, Gadget::default()));
    let index = channel_of(&bed, ann, called).unwrap();
    bed.server.call(called, Shout(1)).unwrap();
    assert!(bed.server.destroy(called) && bed.server.destroy(silent));
    bed.settle();
    let heir = place(&mut bed, Crate::default());
    assert_eq!(channel_of(&bed, ann, heir), Some(index));

    bed[ann].set_class_loading("Gadget", false).unwrap();
    bed.server.destroy(heir);
    bed.settle();
    let events = bed.events(ann);
    assert_eq!(client_calls(&events), [(called.id(), Shout(1))]);
    assert_eq!(life_of(&events, called), [Spawned, Despawned(Destroyed)]);
    assert_eq!(life_of(&events, silent), []);
    assert_eq!(bed[ann].table_entries(), before);
}

#[test]
fn a_call_on_a_loading_sub_object_holds_back_later_calls_on_its_actor() {
    let (mut bed, ann) = solo(bed());
    bed[ann].set_class_loading("Gadget", true).unwrap();
    let host = bed.server.spawn(Crate::default()).unwrap();
    let part = bed.server.spawn_sub_object(host, Gadget::default()).unwrap();
    bed.server.call(part, Shout(1)).unwrap();
    bed.server.call(host, Shout(2)).unwrap();
    bed.settle();
    assert!(bed[ann].contains(host) && client_calls::<Shout>(&bed.events(ann)).is_empty());
    bed[ann].set_class_loading("Gadget", false).unwrap();
    bed.step();
    assert_eq!(client_calls(&bed.events(ann)), [(part.id(), Shout(1)), (host.id(), Shout(2))]);
}

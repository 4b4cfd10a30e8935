//! RPCs: who gets them, in what order, and what is refused.

use crate::game::*;

fn owned_gadget(bed: &mut Testbed, peer: Peer) -> Handle<Gadget> {
    let gadget = bed.server.spawn(Gadget::default()).unwrap();
    give(bed, gadget, peer);
    bed.settle();
    gadget
}

#[test]
fn a_client_call_goes_to_the_owner_and_a_multicast_to_those_who_see_the_actor() {
    let (mut bed, ann, bob) = duo(bed());
    let far = join(&mut bed, "Far");
    walk_to(&mut bed, far, FAR);
    let actor = owned_crate(&mut bed, ann);
    bed.server.call(actor, Tell(1)).unwrap();
    bed.server.call(actor, Shout(2)).unwrap();
    bed.settle();
    let late = bed.join("Late");
    bed.settle();
    let counts = [ann, bob, far, late].map(|peer| {
        let events = bed.events(peer);
        (client_calls::<Tell>(&events).len(), client_calls::<Shout>(&events).len())
    });
    assert_eq!(counts, [(1, 1), (0, 1), (0, 0), (0, 0)]);
}

#[test]
fn a_reference_argument_whose_spawn_is_lost_is_unresolved_and_the_call_runs_once() {
    let (mut bed, ann) = solo(bed());
    let gadget = place(&mut bed, Gadget::default());
    let target = bed.server.spawn(Crate::default()).unwrap();
    bed.network.choose(2, Fate::Drop, |packet| packet.has(|header| header.open));
    bed.step();
    bed.server.call(gadget, Point(Some(target))).unwrap();
    bed.step();
    assert!(!bed[ann].contains(target));
    bed.settle();
    assert_eq!(client_calls(&bed.events(ann)), [(gadget.id(), Point(None))]);
    assert!(bed[ann].contains(target));
}

#[test]
fn a_reference_argument_spawned_in_the_same_tick_resolves_even_if_that_packet_is_lost() {
    let (mut bed, ann) = solo(bed());
    let gadget = place(&mut bed, Gadget::default());
    let target = bed.server.spawn(Crate::default()).unwrap();
    bed.server.call(gadget, Point(Some(target))).unwrap();
    step_with_fate(&mut bed, ToClient, Fate::Drop);
    bed.settle();
    assert_eq!(client_calls(&bed.events(ann)), [(gadget.id(), Point(Some(target)))]);
}

#[test]
fn a_clients_reference_argument_is_cleared_if_its_target_has_died() {
    let (mut bed, ann) = solo(bed());
    let [alive, dead] = [(); 2].map(|()| place(&mut bed, Crate::default()));
    let gadget = owned_gadget(&mut bed, ann);
    bed[ann].call(gadget, Pick(Some(alive))).unwrap();
    bed[ann].call(gadget, Pick(Some(dead))).unwrap();
    bed.server.destroy(dead);
    bed.settle();
    let expected = [Pick(Some(alive)), Pick(None)].map(|pick| (gadget.id(), pick));
    assert_eq!(server_calls(&bed.server_events()), expected);
}

#[test]
fn calls_made_at_the_spawn_on_either_end_run_once_after_the_initial_state() {
    let (mut bed, ann) = solo(bed());
    let actor = owned_crate(&mut bed, ann);
    bed.server.call(actor, Tell(1)).unwrap();
    bed.server[actor].health = 7;
    let seen = watch(&mut bed, move |client, event| match event {
        ClientEvent::Spawned(_) => {
            client.call(actor, Poke(2)).unwrap();
            Some(("spawn", client[actor].health))
        }
        ClientEvent::Rpc(_) => Some(("call", client[actor].health)),
        _ => None,
    });
    step_with_fate(&mut bed, ToClient, Fate::Drop);
    bed.settle();
    assert_eq!(seen.take(), [("spawn", 7), ("call", 7)]);
    assert_eq!(server_calls(&bed.server_events()), [(actor.id(), Poke(2))]);
}

#[test]
fn a_call_on_an_actor_that_is_destroyed_in_its_spawn_tick_still_runs() {
    let (mut bed, ann) = solo(bed());
    let actor = bed.server.spawn(Crate::default()).unwrap();
    bed.server[actor].health = 10;
    bed.server.call(actor, Shout(1)).unwrap();
    bed.server.destroy(actor);
    let values = watch_values(&mut bed, actor);
    bed.settle();
    let events = bed.events(ann);
    assert!(matches!(events[..], [_, ClientEvent::Rpc(_), _]), "{events:?}");
    assert_eq!(life_of(&events, actor), [Spawned, Despawned(Destroyed)]);
    assert_eq!(values.take()[0].health, 10);
}

#[test]
fn unreliable_calls_are_lost_but_never_repeated_or_reordered() {
    let (mut bed, ann) = solo(bed());
    let gadget = owned_gadget(&mut bed, ann);
    bed.network.set_all(rough());
    for number in 0..300 {
        bed.server.call(gadget, Flash(number)).unwrap();
        bed[ann].call(gadget, Aim(number)).unwrap();
        bed.step();
    }
    bed.settle();
    let flashes = client_calls(&bed.events(ann)).into_iter().map(|(_, Flash(it))| it).collect();
    let aims = server_calls(&bed.server_events()).into_iter().map(|(_, Aim(it))| it).collect();
    for numbers in [flashes, aims] as [Vec<u32>; 2] {
        assert!((150..280).contains(&numbers.len()), "{} of 300", numbers.len());
        assert!(numbers.is_sorted_by(|a, b| a < b), "{numbers:?}");
    }
}

#[test]
fn a_call_that_fails_its_validation_closes_the_caller_and_never_runs() {
    let (mut bed, ann, bob) = duo(bed());
    let gadget = owned_gadget(&mut bed, ann);
    for amount in [1, -1, 2] {
        bed[ann].call(gadget, Spend(amount)).unwrap();
    }
    bed.settle();
    let events = bed.server_events();
    assert_eq!(server_calls(&events), [(gadget.id(), Spend(1))]);
    let blames_the_call = |event: &ServerEvent| {
        matches!(event, ServerEvent::Left { ending, .. }
            if ending.reason == EndReason::Protocol && ending.detail.contains("validation"))
    };
    assert!(events.iter().any(blames_the_call), "{events:?}");
    assert_eq!([ann, bob].map(|peer| bed[peer].state()), [ClientState::Idle, ClientState::Joined]);
}

#[test]
fn a_call_overtaken_by_a_change_of_owner_or_a_close_is_counted_and_dropped() {
    let (mut bed, ann, bob) = duo(bed());
    let [given, destroyed] = [(); 2].map(|()| owned_gadget(&mut bed, ann));
    bed[ann].call(given, Poke(1)).unwrap();
    bed[ann].call(destroyed, Poke(2)).unwrap();
    bed.step();
    give(&mut bed, given, bob);
    bed.server.destroy(destroyed);
    bed.settle();
    assert_eq!(server_calls::<Poke>(&bed.server_events()), []);
    assert_eq!((bed.server.counters().calls_dropped, bed[ann].state()), (2, ClientState::Joined));
}

#[test]
fn a_call_that_cannot_go_says_why() {
    let (mut bed, ann) = solo(bed());
    let (mine, nobodys) = (owned_gadget(&mut bed, ann), place(&mut bed, Gadget::default()));
    assert_eq!(bed[ann].call(nobodys, Poke(1)), Err(CallError::NotOwner(nobodys.id())));
    assert_eq!(bed.server.call(nobodys, Tell(1)), Err(CallError::NoOwner(nobodys.id())));
    assert!(matches!(bed[ann].call(mine, Shout(1)), Err(CallError::WrongDirection { .. })));
    assert!(matches!(bed.server.call(mine, Poke(1)), Err(CallError::WrongDirection { .. })));
    let error = bed.server.call_named(mine, "Shuot", &[]).unwrap_err();
    assert!(error.to_string().contains("Shout"), "{error}");
    set_hidden_from(&mut bed, mine, ann, true);
    assert_eq!(bed.server.call(mine, Tell(1)), Err(CallError::NoOwner(mine.id())));
}

#[test]
fn steady_reliable_calls_keep_flowing_for_two_minutes_of_lag_and_loss() {
    let (mut bed, ann) = solo(bed());
    let gadget = owned_gadget(&mut bed, ann);
    bed.network.set_all(laggy(0.5).with_loss(0.05));
    let (mut tells, mut pokes) = (Vec::new(), Vec::new());
    for number in 0..3600 {
        bed.server.call(gadget, Tell(number)).unwrap();
        bed[ann].call(gadget, Poke(number)).unwrap();
        bed.step();
        tells.extend(client_calls(&bed.events(ann)).into_iter().map(|(_, Tell(it))| it));
        pokes.extend(server_calls(&bed.server_events()).into_iter().map(|(_, Poke(it))| it));
        let behind = number as usize + 1 - tells.len().min(pokes.len());
        assert!(behind < 200, "{behind} calls behind at {number}");
    }
    assert!(tells.iter().zip(0..).chain(pokes.iter().zip(0..)).all(|(&got, sent)| got == sent));
}

#[test]
fn only_the_client_that_stops_acknowledging_multicasts_is_closed() {
    const CAP: usize = 64 * 1024;
    let mut bed =
        bed_with(|settings| (settings.max_players, settings.max_buffered_bytes) = (20, CAP));
    let peers: Vec<_> = (0..20).map(|number| join(&mut bed, &format!("P{number}"))).collect();
    let gadget = place(&mut bed, Gadget::default());
    bed.network.set_one_way(peers[0], ToServer, Conditions::OUTAGE);
    for number in 0..15_000 {
        bed.server.call(gadget, Shout(number)).unwrap();
        if number % 100 == 99 {
            bed.step();
            let most = bed.server.connections().map(|it| it.traffic.buffered_bytes).max();
            assert!(most < Some(CAP + 4096), "{most:?} bytes");
        }
    }
    assert_eq!(departures(&mut bed), [("P0".into(), EndReason::Overflow)]);
    for &peer in &peers[1..] {
        let numbers = client_calls(&bed.events(peer)).into_iter().map(|(_, Shout(it))| it);
        assert!(numbers.eq(0..15_000));
    }
}

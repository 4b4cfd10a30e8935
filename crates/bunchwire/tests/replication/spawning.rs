//! Spawns and despawns, and their races.

use crate::game::*;

#[test]
fn an_actor_that_lives_less_than_a_tick_is_never_seen() {
    let (mut bed, ann) = solo(bed());
    let before = (bed.server.table_sizes(), bed[ann].table_entries());
    let bits = payload_bits(&mut bed, ann, |bed| {
        let actor = bed.server.spawn(Crate::default()).unwrap();
        bed.server[actor].health = 10;
        assert!(bed.server.destroy(actor));
    });
    assert_eq!(bits, 0);
    assert_eq!((bed.server.table_sizes(), bed[ann].table_entries()), before);
}

#[test]
fn a_change_in_the_tick_of_an_end_arrives_only_with_a_tear_off() {
    for (reason, last_health) in [(OutOfView, 1), (Destroyed, 1), (TearOff, 2)] {
        let (mut bed, ann) = solo(bed());
        let actor = place(&mut bed, Crate { health: 1, ..Crate::default() });
        let values = watch_values(&mut bed, actor);
        bed.server[actor].health = 2;
        match reason {
            OutOfView => set_hidden_from(&mut bed, actor, ann, true),
            Destroyed => assert!(bed.server.destroy(actor)),
            _ => bed.server.tear_off(actor).unwrap(),
        }
        bed.settle();
        assert_eq!(life_of(&bed.events(ann), actor), [Spawned, Despawned(reason)]);
        assert_eq!(values.take().last().unwrap().health, last_health, "{reason:?}");
    }
}

#[test]
fn spawns_of_ticks_that_send_nothing_all_arrive() {
    let (mut bed, ann) = solo(bed_with(|settings| {
        (settings.net_server_max_tick_rate, settings.max_net_tick_rate) = (60, 10);
    }));
    let mut ticks_with_arrivals = 0;
    for health in 0..60 {
        bed.server.spawn(Crate { health, ..Crate::default() }).unwrap();
        bed.step();
        ticks_with_arrivals += usize::from(!bed.events(ann).is_empty());
    }
    assert!((9..=11).contains(&ticks_with_arrivals), "{ticks_with_arrivals}");
    bed.settle();
    let mut healths: Vec<_> = bed[ann].iter::<Crate>().map(|(_, it)| it.health).collect();
    healths.sort_unstable();
    assert_eq!(healths, Vec::from_iter(0..60));
}

#[test]
fn a_delayed_call_never_reaches_the_next_actor_on_its_channel() {
    for direction in [ToClient, ToServer] {
        let (mut bed, ann) = solo(bed());
        let first = owned_crate(&mut bed, ann);
        bed.settle();
        let index = channel_of(&bed, ann, first).unwrap();
        match direction {
            ToClient => bed.server.call(first, Tell(1)).unwrap(),
            ToServer => bed[ann].call(first, Poke(1)).unwrap(),
        }
        step_with_fate(&mut bed, direction, Fate::Hold);
        bed.server.destroy(first);
        bed.run_until(|bed| channel_of(bed, ann, first).is_none());
        let second = owned_crate(&mut bed, ann);
        bed.steps(3);
        assert_eq!(channel_of(&bed, ann, second), Some(index));
        assert_eq!(bed.network.release(), 1);
        bed.server.call(second, Tell(2)).unwrap();
        bed[ann].call(second, Poke(2)).unwrap();
        bed.settle();

        let mut tells = client_calls(&bed.events(ann));
        assert_eq!(tells.pop(), Some((second.id(), Tell(2))));
        let earlier = (direction == ToClient).then(|| (first.id(), Tell(1)));
        assert_eq!(tells, Vec::from_iter(earlier));
        assert_eq!(server_calls(&bed.server_events()), [(second.id(), Poke(2))]);
    }
}

#[test]
fn a_pawn_updates_in_every_tick_while_a_thousand_bullets_come_and_go() {
    let (mut bed, ann) = solo(bed());
    let (pawn, mut bullets) = (pawn_of(&bed, ann), Vec::new());
    for tick in 1..=100 {
        bullets.drain(..).for_each(|bullet| assert!(bed.server.destroy(bullet)));
        bullets.extend((0..10).map(|_| bed.server.spawn(Crate::default()).unwrap()));
        walk_to(&mut bed, ann, tick as f32);
        bed.step();
        assert_eq!(bed[ann][pawn].position[0], tick as f32);
    }
    let events = bed.events(ann);
    assert_eq!(events.iter().filter(|it| matches!(it, ClientEvent::Spawned(_))).count(), 1000);
}

#[test]
fn a_pawn_destroyed_twice_as_its_player_leaves_despawns_once() {
    let (mut bed, ann, bob) = duo(bed_with(|settings| settings.connection_timeout = seconds(2.0)));
    let pawn = pawn_of(&bed, bob);
    bed.on_server_event(move |server, event| {
        if let ServerEvent::Left { .. } = event {
            assert_eq!([server.destroy(pawn), server.destroy(pawn)], [true, false]);
        }
    });
    bed.kill(bob);
    bed.run(seconds(3.0));
    assert_eq!(departures(&mut bed), [("Bob".into(), EndReason::Timeout)]);
    assert!(!bed.server.destroy(pawn));
    bed.settle();
    assert_eq!(life_of(&bed.events(ann), pawn), [Despawned(Destroyed)]);
}

#[test]
fn a_late_joiner_gets_actors_with_no_properties_or_only_defaults() {
    #[derive(Actor)]
    struct Marker {}

    let mut bed = bed_of(schema().actor::<Marker>());
    let (marker, plain) = (place(&mut bed, Marker {}), place(&mut bed, Crate::default()));
    let ann = join(&mut bed, "Ann");
    assert!(bed[ann].contains(marker));
    assert_eq!(bed[ann][plain], Crate::default());
}

#[test]
fn a_late_joiner_has_the_current_state_in_its_first_callback() {
    let mut bed = bed();
    let actor = place(&mut bed, Crate::default());
    (bed.server[actor].armour, bed.server[actor].label) = (1, "set".into());
    let values = watch_values(&mut bed, actor);
    join(&mut bed, "Ann");
    assert_eq!(values.take(), [bed.server[actor].clone()]);
}

#[test]
fn a_stale_handle_never_means_the_actor_that_took_its_slot() {
    let (mut bed, ann) = solo(bed());
    let old = place(&mut bed, Crate::default());
    bed.server.destroy(old);
    bed.settle();
    let new = place(&mut bed, Crate::default());
    assert!(bed.server.get(old).is_none() && bed[ann].get(old).is_none());
    assert_eq!(bed.server.call(old, Shout(1)), Err(CallError::NoSuchActor(old.id())));
    assert!(!bed.server.destroy(old));
    assert!(bed.server.contains(new) && bed[ann].contains(new));
}

#[test]
fn a_game_that_polls_late_hears_of_a_change_only_within_the_life_that_it_is_from() {
    let (mut bed, ann) = solo(bed());
    let actor = place(&mut bed, Crate::default());
    let player = bed.player(ann);
    for (health, is_hidden) in [(1, false), (1, true), (1, false), (2, false)] {
        bed.server[actor].health = health;
        bed.server.set_hidden_from(actor, player, is_hidden).unwrap();
        (0..5).for_each(|_| bed.play(|_| {}, |_, _| {}));
    }
    let kinds = std::iter::from_fn(|| bed[ann].poll_event()).filter_map(|event| match event {
        ClientEvent::Spawned(it) if it == actor => Some("spawned"),
        ClientEvent::Changed(it) if it.actor == actor => Some("changed"),
        ClientEvent::Despawned { actor: it, .. } if it == actor => Some("despawned"),
        _ => None,
    });
    assert_eq!(Vec::from_iter(kinds), ["despawned", "spawned", "changed"]);
}

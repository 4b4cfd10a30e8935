//! Dormancy: actors that clients keep without a channel.

use crate::game::*;

fn sleeper(bed: &mut Testbed) -> Handle<Crate> {
    let actor = bed.server.spawn(Crate { health: 1, ..Crate::default() }).unwrap();
    bed.server.set_dormancy(actor, Dormancy::All).unwrap();
    bed.settle();
    actor
}

#[test]
fn the_channel_closes_only_once_the_last_state_is_acknowledged_and_the_copy_stays() {
    let (mut bed, ann) = solo(bed());
    let actor = place(&mut bed, Crate::default());
    (bed.server[actor].health, bed.server[actor].label) = (2, "last".into());
    bed.server.set_dormancy(actor, Dormancy::All).unwrap();
    bed.network.set_filter(|packet| {
        assert!(!packet.has(|header| header.close.is_some()));
        Fate::Drop
    });
    bed.run(seconds(1.0));
    bed.settle();
    assert_eq!((channel_of(&bed, ann, actor), &bed[ann][actor]), (None, &bed.server[actor]));
    assert_eq!(life_of(&bed.events(ann), actor), [Spawned]);
}

#[test]
fn changes_wait_for_a_flush_after_which_the_actor_sleeps_again() {
    let (mut bed, ann) = solo(bed());
    let actor = sleeper(&mut bed);
    assert_eq!(payload_bits(&mut bed, ann, |bed| bed.server[actor].health = 2), 0);
    bed.server.flush_dormancy(actor).unwrap();
    // The flush covers the whole tick.
    bed.server[actor].items.push(3);
    step_with_fate(&mut bed, ToClient, Fate::Drop);
    bed.settle();
    assert_eq!((channel_of(&bed, ann, actor), &bed[ann][actor]), (None, &bed.server[actor]));
    let events = bed.events(ann);
    assert_eq!(life_of(&events, actor), [Spawned]);
    assert_eq!(changes_of(&events, actor, Crate::HEALTH), 1);
    assert_eq!(payload_bits(&mut bed, ann, |bed| bed.server.flush_dormancy(actor).unwrap()), 0);
}

#[test]
fn a_flush_at_any_point_of_the_last_one_is_not_lost() {
    let (mut bed, ann) = solo(bed());
    let actor = sleeper(&mut bed);
    for ticks_between in 1..20 {
        bed.network.set_all(laggy(0.1));
        for _ in 0..2 {
            bed.server[actor].health += 1;
            bed.server.flush_dormancy(actor).unwrap();
            bed.steps(ticks_between);
        }
        bed.settle();
        assert_eq!(bed[ann][actor], bed.server[actor], "{ticks_between} ticks apart");
    }
    assert_eq!(life_of(&bed.events(ann), actor), [Spawned]);
}

#[test]
fn waking_sends_what_was_missed_and_all_that_follows() {
    let (mut bed, ann) = solo(bed());
    let actor = sleeper(&mut bed);
    bed.server[actor].health = 2;
    bed.settle();
    bed.server.set_dormancy(actor, Dormancy::Awake).unwrap();
    bed.settle();
    bed.server[actor].armour = 3;
    bed.step();
    assert_eq!(bed[ann][actor], bed.server[actor]);
}

#[test]
fn an_actor_can_sleep_for_some_players_and_never_does_for_its_owner() {
    let (mut bed, ann, bob) = duo(bed());
    let (partial, owned) = (place(&mut bed, Crate::default()), sleeper(&mut bed));
    let players = vec![bed.player(bob)];
    bed.server.set_dormancy(partial, Dormancy::For(players)).unwrap();
    give(&mut bed, owned, ann);
    bed.settle();
    for actor in [partial, owned] {
        bed.server[actor].armour = 5;
        bed.settle();
        assert_eq!([ann, bob].map(|peer| bed[peer][actor].armour), [5, 0]);
    }
    bed[ann].call(owned, Poke(1)).unwrap();
    bed.settle();
    assert_eq!(server_calls(&bed.server_events()), [(owned.id(), Poke(1))]);
}

#[test]
fn a_call_wakes_a_dormant_actor_for_as_long_as_it_takes() {
    let (mut bed, ann) = solo(bed());
    let actor = sleeper(&mut bed);
    bed.network.set_all(rough());
    for number in 0..30 {
        bed.server.call(actor, Shout(number)).unwrap();
        bed.steps(number as usize);
    }
    bed.settle();
    let events = bed.events(ann);
    assert!(client_calls(&events).into_iter().map(|(_, Shout(it))| it).eq(0..30));
    assert_eq!((life_of(&events, actor), channel_of(&bed, ann, actor)), (vec![Spawned], None));
}

#[test]
fn sub_objects_sleep_and_flush_with_their_actor() {
    let (mut bed, ann) = solo(bed());
    let actor = sleeper(&mut bed);
    let part = bed.server.spawn_sub_object(actor, Gadget::default()).unwrap();
    bed.settle();
    bed.server[part].charge = 1;
    bed.settle();
    assert_eq!((channel_of(&bed, ann, part), bed[ann][part].charge), (None, 0));
    bed.server.flush_dormancy(actor).unwrap();
    bed.settle();
    assert_eq!(bed[ann][part].charge, 1);
}

#[test]
fn what_changed_or_died_while_a_player_was_far_away_is_put_right() {
    let (mut bed, ann) = solo(bed());
    let actors = [(); 4].map(|()| sleeper(&mut bed));
    let [untouched, changed, flushed, destroyed] = actors;
    walk_to(&mut bed, ann, FAR);
    bed.settle();
    assert!(actors.iter().all(|&actor| bed[ann].contains(actor)));
    (bed.server[changed].health, bed.server[flushed].health) = (2, 2);
    bed.server.flush_dormancy(flushed).unwrap();
    bed.server.destroy(destroyed);
    bed.settle();
    // A copy that is known to be wrong is removed, rather than updated from afar.
    assert_eq!(actors.map(|actor| bed[ann].contains(actor)), [true, true, false, false]);
    walk_to(&mut bed, ann, 0.0);
    bed.settle();
    assert_eq!([untouched, changed, flushed].map(|actor| bed[ann][actor].health), [1, 2, 2]);
    assert_eq!(life_of(&bed.events(ann), destroyed), [Spawned, Despawned(Destroyed)]);
}

#[test]
fn an_initially_dormant_level_actor_never_opens_a_channel() {
    let mut bed = yard();
    let hatch = bed.server.placed::<Crate>("Hatch").unwrap();
    bed.server.set_tracing(true);
    let ann = bed.join("Ann");
    bed.settle();
    let traced =
        |event| if let ServerEvent::Trace { trace, .. } = event { trace.actor } else { None };
    let with_channels: Vec<_> = bed.server_events().into_iter().filter_map(traced).collect();
    assert!(!with_channels.is_empty() && !with_channels.contains(&hatch.id()));
    assert_eq!(bed[ann][hatch].health, 50);
}

#[test]
fn a_dormant_level_actor_flushed_before_anyone_joins_arrives_changed() {
    let mut bed = yard();
    let hatch = bed.server.placed::<Crate>("Hatch").unwrap();
    bed.server[hatch].health = 0;
    bed.server.flush_dormancy(hatch).unwrap();
    let ann = join(&mut bed, "Ann");
    assert_eq!((bed[ann][hatch].health, channel_of(&bed, ann, hatch)), (0, None));
}

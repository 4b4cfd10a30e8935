use std::cell::RefCell;
use std::rc::Rc;

use bunchwire::testkit::{Conditions, Direction, Fate};
use bunchwire::{CallError, ChannelState, ChannelStep, ClientEvent, DropReason, Role};

use crate::common::*;
use crate::*;

/// A crate whose spawn takes two bunches in two packets, behind the export of its class.
fn large_crate() -> Crate {
    Crate { health: 1, label: "x".repeat(1200), ..Crate::default() }
}

fn is_last_fragment(header: &BunchHeader) -> bool {
    header.fragment.is_some_and(|fragment| fragment.last)
}

#[test]
fn an_actor_has_one_index_on_both_ends_and_may_have_another_on_each_connection() {
    let mut bed = bed();
    let ann = join(&mut bed, "Ann");
    let actor = bed.server.spawn(Crate::default()).unwrap();
    let bob = join(&mut bed, "Bob");
    let [for_ann, for_bob] = [ann, bob].map(|peer| server_channel(&bed, peer, actor).unwrap());
    assert_ne!(for_ann.index, for_bob.index);
    assert_eq!(client_channel(&bed, ann, for_ann.index), Some(for_ann));
    assert_eq!(client_channel(&bed, bob, for_bob.index), Some(for_bob));
}

#[test]
fn spawning_opens_nothing_and_the_flush_takes_the_lowest_free_index() {
    let (mut bed, ann) = traced(bed());
    let crates = [(); 4].map(|()| bed.server.spawn(Crate::default()).unwrap());
    assert_eq!(server_channel(&bed, ann, crates[0]), None);
    bed.step();
    // Control, voice and state come first, and then the player's own three actors.
    assert_eq!(crates.map(|actor| server_channel(&bed, ann, actor).unwrap().index), [6, 7, 8, 9]);

    bed.server.destroy(crates[2]);
    bed.server.destroy(crates[1]);
    bed.settle();
    let next = [(); 3].map(|()| bed.server.spawn(Crate::default()).unwrap());
    bed.step();
    assert_eq!(next.map(|actor| server_channel(&bed, ann, actor).unwrap().index), [7, 8, 10]);
}

#[test]
fn a_client_creates_a_channel_for_the_first_bunch_that_arrives_even_ahead_of_the_open() {
    let (mut bed, ann) = traced(bed());
    bed.network.choose(usize::MAX, Fate::Drop, down(|header| header.open));
    let actor = owned_crate(&mut bed, ann);
    bed.step();
    assert_eq!(client_channel(&bed, ann, 6), None);
    bed.server.call(actor, Tell(1)).unwrap();
    bed.step();
    assert_eq!(
        client_channel(&bed, ann, 6).map(|channel| (channel.state, channel.actor)),
        Some((ChannelState::Opening, None))
    );

    bed.settle();
    let events = bed.events(ann);
    assert_eq!(
        client_steps(&events, 6),
        [ChannelStep::Opened { reused: false }, ChannelStep::Exported, ChannelStep::Bound]
    );
    assert_eq!(client_calls(&events), [(actor.id(), Tell(1))]);
}

#[test]
fn a_channel_is_open_without_an_actor_between_its_exports_and_its_spawn() {
    let (mut bed, ann) = traced(bed());
    bed.network.choose(usize::MAX, Fate::Drop, down(is_last_fragment));
    let actor = bed.server.spawn(large_crate()).unwrap();
    bed.steps(10);
    assert_eq!(
        client_steps(&bed.events(ann), 6),
        [ChannelStep::Opened { reused: false }, ChannelStep::Exported]
    );
    assert_eq!(client_channel(&bed, ann, 6).unwrap().actor, None);
    assert!(!bed[ann].contains(actor));

    bed.settle();
    assert_eq!(client_steps(&bed.events(ann), 6), [ChannelStep::Bound]);
    assert_eq!(client_channel(&bed, ann, 6).unwrap().actor, Some(actor.id()));
    assert_eq!(bed[ann][actor], large_crate());
}

#[test]
fn the_bunches_that_open_a_channel_are_reliable() {
    let (mut bed, ann) = traced(bed());
    let seen = Rc::new(RefCell::new(Vec::new()));
    let log = seen.clone();
    bed.network.set_filter(move |packet| {
        let headers = Vec::from_iter(headers(packet).filter(|header| header.channel == 6));
        log.borrow_mut().extend(&headers);
        if !headers.is_empty() && log.borrow().len() <= 6 { Fate::Drop } else { Fate::Pass }
    });
    let actor = bed.server.spawn(Crate::default()).unwrap();
    bed.run_until(|bed| bed[ann].contains(actor));
    let seen: Vec<BunchHeader> = seen.take();
    assert!(seen[0].open && seen[0].exports && seen.iter().all(BunchHeader::is_reliable));
    assert_eq!(
        seen,
        [seen[0], seen[1]].repeat(4),
        "both go again, with their numbers, after each of three losses"
    );
}

#[test]
fn an_update_for_a_channel_without_an_actor_is_dropped_and_its_packet_acknowledged() {
    let (mut bed, ann) = traced(bed());
    bed.network.choose(usize::MAX, Fate::Drop, down(is_last_fragment));
    let actor = bed.server.spawn(large_crate()).unwrap();
    bed.step();
    bed.server[actor].health = 2;
    bed.steps(2);
    assert!(client_steps(&bed.events(ann), 6).contains(&ChannelStep::Dropped(DropReason::NoActor)));
    assert_eq!(bed[ann].counters().bunches_dropped, 1);
    let traffic = bed.server.connection(bed.player(ann)).unwrap().traffic;
    assert_eq!(traffic.packets_lost, 1, "only the fragment's packet is lost");
}

#[test]
fn a_channel_is_acknowledged_only_once_every_opening_bunch_is() {
    for lose_the_last in [false, true] {
        let (mut bed, ann) = traced(bed());
        bed.network.choose(
            usize::MAX,
            Fate::Drop,
            down(move |header| if lose_the_last { is_last_fragment(header) } else { header.open }),
        );
        let actor = bed.server.spawn(large_crate()).unwrap();
        bed.steps(20);
        assert!(client_channel(&bed, ann, 6).is_some(), "the other packet has arrived");
        assert_eq!(server_channel(&bed, ann, actor).unwrap().state, ChannelState::Opening);
        assert!(!server_steps(&bed.server_events(), 6).contains(&ChannelStep::Acknowledged));
        bed.settle();
        assert_eq!(server_steps(&bed.server_events(), 6), [ChannelStep::Acknowledged]);
        assert_eq!(server_channel(&bed, ann, actor).unwrap().state, ChannelState::Open);
    }
}

#[test]
fn a_change_that_was_acknowledged_but_dropped_before_the_spawn_is_sent_again() {
    let (mut bed, ann) = traced(bed());
    bed.network.choose(1, Fate::Drop, down(is_last_fragment));
    let actor = bed.server.spawn(large_crate()).unwrap();
    bed.step();
    bed.server[actor].health = 2;
    bed.run_until(|bed| bed[ann].contains(actor));
    assert!(client_steps(&bed.events(ann), 6).contains(&ChannelStep::Dropped(DropReason::NoActor)));
    assert_eq!(bed[ann][actor].health, 1, "the resent spawn has the old value");

    bed.settle();
    assert!(
        server_steps(&bed.server_events(), 6)
            .ends_with(&[ChannelStep::Acknowledged, ChannelStep::HistoryResent])
    );
    assert_eq!(bed[ann][actor].health, 2);
}

#[test]
fn updates_flow_on_the_actors_channel_until_the_spawn_is_acknowledged_and_then_in_the_state_bunch()
{
    let (mut bed, ann) = traced(bed());
    bed.network.set_one_way(ann, Direction::ToServer, Conditions::CLEAN.with_lag(seconds(0.1)));
    let channels = Rc::new(RefCell::new(Vec::new()));
    let log = channels.clone();
    bed.network.set_filter(move |packet| {
        log.borrow_mut().extend(
            headers_but_ticks(packet)
                .filter(|header| !header.is_reliable())
                .map(|header| header.channel),
        );
        Fate::Pass
    });
    let actor = bed.server.spawn(Crate::default()).unwrap();
    for health in 0..8 {
        bed.server[actor].health = health;
        bed.step();
        assert_eq!(bed[ann][actor].health, health);
    }
    assert_eq!(channels.take(), [6, 6, 6, 2, 2, 2, 2]);
}

#[test]
fn an_unreliable_bunch_for_an_unused_index_begins_no_channel() {
    let (mut bed, ann) = traced(bed());
    bed.network.choose(1, Fate::Drop, down(|header| header.open));
    let actor = bed.server.spawn(Crate::default()).unwrap();
    bed.step();
    bed.server[actor].health = 2;
    bed.step();
    assert_eq!(client_steps(&bed.events(ann), 6), [ChannelStep::Dropped(DropReason::NoChannel)]);
    assert_eq!(client_channel(&bed, ann, 6), None);
    bed.settle();
    assert_eq!(bed[ann][actor].health, 2);
}

#[test]
fn ownership_and_not_role_decides_who_may_call() {
    let (mut bed, ann) = traced(bed());
    let bob = join(&mut bed, "Bob");
    let (owned, unowned) =
        (owned_crate(&mut bed, ann), bed.server.spawn(Crate::default()).unwrap());
    bed.settle();
    assert_eq!(bed[ann].role(owned), Some(Role::Simulated));
    assert_eq!(bed[ann].role(bed[ann].pawn().unwrap()), Some(Role::Autonomous));
    assert_eq!(bed[bob].role(bed[ann].pawn().unwrap()), Some(Role::Simulated));

    assert_eq!(bed[ann].call(owned, Poke(1)), Ok(()));
    assert_eq!(bed[bob].call(owned, Poke(2)), Err(CallError::NotOwner(owned.id())));
    assert_eq!(bed[ann].call(unowned, Poke(3)), Err(CallError::NotOwner(unowned.id())));
    assert!(matches!(bed[ann].call(owned, Tell(4)), Err(CallError::WrongDirection { .. })));
    assert_eq!(bed.server.call(unowned, Tell(5)), Err(CallError::NoOwner(unowned.id())));
    bed.server.call(owned, Tell(6)).unwrap();
    bed.server.call(owned, Shout(7)).unwrap();
    bed.settle();
    assert_eq!(server_calls(&bed.server_events()), [(owned.id(), Poke(1))]);
    let [anns, bobs] = [ann, bob].map(|peer| bed.events(peer));
    assert_eq!(
        (client_calls(&anns), client_calls::<Tell>(&bobs)),
        (vec![(owned.id(), Tell(6))], vec![])
    );
    assert!([anns, bobs].iter().all(|events| client_calls(events) == [(owned.id(), Shout(7))]));
}

#[test]
fn a_call_fails_locally_on_an_actor_that_is_torn_off_or_destroyed_by_force() {
    let (mut bed, ann) = traced(bed());
    let [torn_off, forced] = [(); 2].map(|()| owned_crate(&mut bed, ann));
    bed.settle();
    bed.server.tear_off(torn_off).unwrap();
    bed[ann].force_destroy(forced).unwrap();
    bed.settle();
    for actor in [torn_off, forced] {
        assert_eq!(bed[ann].call(actor, Poke(1)), Err(CallError::NoChannel(actor.id())));
    }
}

#[test]
fn a_call_that_a_change_of_owner_overtakes_is_counted_and_dropped() {
    let (mut bed, ann) = traced(bed());
    let actor = owned_crate(&mut bed, ann);
    bed.settle();
    bed[ann].call(actor, Poke(1)).unwrap();
    bed.server.set_owner(actor, None).unwrap();
    bed.settle();
    assert_eq!(server_calls::<Poke>(&bed.server_events()), []);
    assert_eq!(bed.server.counters().calls_dropped, 1);
    assert!(!bed.events(ann).iter().any(|event| matches!(event, ClientEvent::Closed(_))));
}

//! Races that break the obvious ways of building this protocol.

use bunchwire::testkit::{Conditions, Direction, Fate};
use bunchwire::{
    CallError, ChannelState, ClientEvent, ClientState, DespawnReason, Dormancy, EndReason,
    ServerEvent, Settings,
};

use crate::common::*;
use crate::*;

#[test]
fn calls_in_flight_at_a_close_neither_reach_the_next_actor_nor_block_its_calls() {
    for fate in [Fate::Drop, Fate::Hold] {
        let (mut bed, ann) = traced(bed());
        let first = owned_crate(&mut bed, ann);
        bed.settle();
        bed[ann].call(first, Poke(1)).unwrap();
        bed.settle();
        bed.network.choose(1, fate, up(|header| header.channel == 6));
        bed[ann].call(first, Poke(2)).unwrap();
        bed.step();
        bed[ann].call(first, Poke(3)).unwrap();
        bed.server.destroy(first);
        bed.run_until(|bed| server_channel(bed, ann, first).is_none());

        let second = owned_crate(&mut bed, ann);
        bed.run_until(|bed| bed[ann].contains(second));
        assert_eq!(server_channel(&bed, ann, second).unwrap().index, 6);
        bed[ann].call(second, Poke(4)).unwrap();
        bed.settle();
        assert_eq!(
            server_calls(&bed.server_events()),
            [(first.id(), Poke(1)), (second.id(), Poke(4))]
        );
    }
}

#[test]
fn an_actor_reopens_only_after_its_close_is_acknowledged() {
    let (mut bed, ann) = traced(bed());
    let (actor, player) = (bed.server.spawn(Crate::default()).unwrap(), bed.player(ann));
    bed.settle();
    bed.network.choose(usize::MAX, Fate::Drop, down(|header| header.close.is_some()));
    bed.server.set_hidden_from(actor, player, true).unwrap();
    bed.step();
    bed.server.set_hidden_from(actor, player, false).unwrap();
    bed.steps(20);
    let channels = Vec::from_iter(
        bed.server.channels(player).into_iter().filter(|channel| channel.actor == Some(actor.id())),
    );
    assert!(channels.len() == 1 && channels[0].state == ChannelState::Closing);
    bed.settle();
    assert_eq!(
        life_of(&bed.events(ann), actor),
        [Life::Spawned, Life::Despawned(DespawnReason::Relevancy), Life::Spawned]
    );
}

#[test]
fn a_dormant_copy_is_removed_by_reopening_and_closing() {
    let (mut bed, ann) = traced(bed());
    let actor = bed.server.spawn(Crate::default()).unwrap();
    bed.server.set_dormancy(actor, Dormancy::All).unwrap();
    bed.settle();
    assert!(bed[ann].contains(actor) && server_channel(&bed, ann, actor).is_none());
    bed.network.choose(1, Fate::Hold, down(|header| header.open && header.close.is_some()));
    bed.server.destroy(actor);
    bed.step();
    assert_eq!(bed.network.release(), 1);
    bed.settle();
    assert_eq!(
        life_of(&bed.events(ann), actor),
        [Life::Spawned, Life::Despawned(DespawnReason::Destroyed)]
    );
}

#[test]
fn a_new_owner_gets_old_values_even_if_an_earlier_packet_is_acknowledged_after_the_change() {
    let (mut bed, ann) = traced(bed());
    let actor =
        bed.server.spawn(Crate { code: 7, secret: "key".into(), ..Crate::default() }).unwrap();
    bed.settle();
    bed.network.set_one_way(ann, Direction::ToServer, Conditions::CLEAN.with_lag(seconds(0.1)));
    bed.server[actor].health = 1;
    bed.step();
    assert_eq!((bed[ann][actor].code, bed[ann][actor].secret.as_str()), (0, ""));

    bed.network.choose(1, Fate::Drop, down(|_| true));
    let controller = bed[ann].players()[0].controller;
    bed.server.set_owner(actor, Some(controller.id())).unwrap();
    bed.steps(30);
    assert_eq!(bed.server.connection(bed.player(ann)).unwrap().traffic.packets_lost, 1);
    assert_eq!((bed[ann][actor].code, bed[ann][actor].secret.as_str()), (7, "key"));
    assert!(bed[ann].owns(actor));
}

fn at_a_thousand_ticks(settings: &mut Settings) {
    (settings.net_server_max_tick_rate, settings.max_net_tick_rate) = (1000, 1000);
}

#[test]
fn an_outage_that_fills_the_packet_window_does_not_deadlock() {
    let (mut bed, ann) = traced(bed_with(at_a_thousand_ticks));
    let actor = owned_crate(&mut bed, ann);
    bed.settle();
    let sent = |bed: &Testbed| bed.server.connection(bed.player(ann)).unwrap().traffic.packets_sent;
    let before = sent(&bed);
    bed.network.set_all(Conditions::OUTAGE);
    for count in 0..20_000 {
        bed.server[actor].health = count as u16;
        if count < 1000 {
            bed[ann].call(actor, Poke(count)).unwrap();
        }
        bed.step();
    }
    assert!(
        (300..400).contains(&(sent(&bed) - before)),
        "a window, and then five keep-alives a second"
    );
    bed.settle();
    assert_eq!(bed[ann][actor].health, 19_999);
    assert!(server_calls::<Poke>(&bed.server_events()).iter().map(|(_, poke)| poke.0).eq(0..1000));
}

#[test]
fn a_connection_times_out_before_its_packet_numbers_turn_ambiguous() {
    let (mut bed, ann) = traced(bed_with(|settings| settings.no_timeouts = true));
    let player = bed.player(ann);
    let before = bed.server.connection(player).unwrap().traffic.packets_sent;
    bed.kill(ann);
    bed.tick = seconds(0.2);
    let mut sent = 0;
    while let Some(connection) = bed.server.connection(player) {
        sent = connection.traffic.packets_sent - before;
        assert!(sent < 8192);
        bed.step();
    }
    assert!(sent > 7990);
    assert!(bed.server_events().iter().any(|event| matches!(event, ServerEvent::Left { ending, .. } if ending.reason == EndReason::Timeout)));
}

#[test]
fn an_actor_never_sleeps_for_its_owner_and_a_reliable_call_wakes_it_for_others() {
    let (mut bed, ann) = traced(bed());
    let bob = join(&mut bed, "Bob");
    let actor = owned_crate(&mut bed, ann);
    bed.server.set_dormancy(actor, Dormancy::All).unwrap();
    bed.settle();
    assert!(
        server_channel(&bed, ann, actor).is_some() && server_channel(&bed, bob, actor).is_none()
    );
    bed[ann].call(actor, Poke(1)).unwrap();
    bed.server.call(actor, Shout(2)).unwrap();
    // The second call finds the channel closing again, and has to wait for the next one.
    bed.run_until(|bed| {
        server_channel(bed, bob, actor)
            .is_some_and(|channel| channel.state == ChannelState::Closing)
    });
    bed.network.set_one_way(bob, Direction::ToServer, Conditions::OUTAGE);
    bed.server.call(actor, Shout(3)).unwrap();
    bed.settle();
    assert_eq!(server_calls(&bed.server_events()), [(actor.id(), Poke(1))]);
    let events = bed.events(bob);
    assert_eq!(client_calls(&events), [(actor.id(), Shout(2)), (actor.id(), Shout(3))]);
    assert_eq!(
        (life_of(&events, actor), server_channel(&bed, bob, actor)),
        (vec![Life::Spawned], None)
    );
}

#[test]
fn what_is_queued_on_all_channels_shares_one_cap() {
    let (mut bed, ann) = traced(bed_with(|settings| settings.max_buffered_bytes = 400_000));
    let crates = [(); 50].map(|()| owned_crate(&mut bed, ann));
    bed.settle();
    bed.network.set_one_way(ann, Direction::ToServer, Conditions::OUTAGE);
    let outcomes = crates.map(|actor| bed[ann].call(actor, Upload(vec![0; 10_000])));
    assert_eq!((&outcomes[0], &outcomes[49]), (&Ok(()), &Err(CallError::Full)));
    assert_eq!(bed[ann].state(), ClientState::Joined);

    crates.iter().for_each(|&actor| bed.server.call(actor, Download(vec![0; 10_000])).unwrap());
    bed.steps(2);
    assert!(bed.events(ann).iter().any(
        |event| matches!(event, ClientEvent::Closed(ending) if ending.reason == EndReason::Overflow)
    ));
}

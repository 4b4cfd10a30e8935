use bunchwire::CloseReason;
use bunchwire::testkit::{Conditions, Direction, Fate};
use bunchwire::{
    ChannelState, ChannelStep, ClientEvent, ClientState, DespawnReason, DropReason, ServerEvent,
};

use crate::common::*;
use crate::*;

const DESTROYED: ChannelStep = ChannelStep::Closing(CloseReason::Destroyed);

#[test]
fn a_character_that_lives_for_fifty_frames_goes_through_every_step() {
    let (mut bed, ann) = traced(bed());
    let actor = bed.server.spawn(Crate::default()).unwrap();
    bed.steps(50);
    bed.server.destroy(actor);
    bed.settle();
    let (opened, events) = (ChannelStep::Opened { reused: false }, bed.events(ann));
    use ChannelStep::{Acknowledged, Bound, Exported, Pooled};
    assert_eq!(
        server_steps(&bed.server_events(), 6),
        [opened, Exported, Bound, Acknowledged, DESTROYED, Pooled]
    );
    assert_eq!(client_steps(&events, 6), [opened, Exported, Bound, DESTROYED, Pooled]);
    assert_eq!(life_of(&events, actor), [Life::Spawned, Life::Despawned(DespawnReason::Destroyed)]);

    bed.server.spawn(Crate::default()).unwrap();
    bed.settle();
    assert_eq!(
        server_steps(&bed.server_events(), 6),
        [ChannelStep::Opened { reused: true }, Bound, Acknowledged]
    );
}

#[test]
fn destroying_sends_a_reliable_close_and_then_nothing_but_its_resends() {
    let (mut bed, ann) = traced(bed());
    let actor = bed.server.spawn(Crate::default()).unwrap();
    bed.settle();
    // This update is lost, and would be sent again if the channel stayed open.
    bed.network.choose(1, Fate::Drop, down(|_| true));
    bed.server[actor].health = 9;
    bed.step();
    let sent = std::rc::Rc::new(std::cell::RefCell::new(Vec::new()));
    let log = sent.clone();
    bed.network.set_filter(move |packet| {
        log.borrow_mut().extend(headers_but_ticks(packet));
        if packet.bunches().is_empty() { Fate::Pass } else { Fate::Drop }
    });
    bed.server.destroy(actor);
    bed.steps(30);
    let sent: Vec<BunchHeader> = sent.take();
    assert!(sent.len() > 2 && sent.iter().all(|header| *header == sent[0]), "{sent:?}");
    assert!(sent[0].is_reliable() && sent[0].close == Some(CloseReason::Destroyed));
    assert_eq!(server_channel(&bed, ann, actor).unwrap().state, ChannelState::Closing);
}

#[test]
fn a_closing_channel_drops_the_clients_calls_without_an_error() {
    let (mut bed, ann) = traced(bed());
    let actor = owned_crate(&mut bed, ann);
    bed.settle();
    bed.network.choose(1, Fate::Drop, down(|header| header.close.is_some()));
    bed.server.destroy(actor);
    bed.step();
    bed[ann].call(actor, Poke(1)).unwrap();
    bed.settle();
    let events = bed.server_events();
    assert!(server_steps(&events, 6).ends_with(&[
        DESTROYED,
        ChannelStep::Dropped(DropReason::Closing),
        ChannelStep::Pooled
    ]));
    assert!(
        events.iter().all(|event| matches!(event, ServerEvent::Trace { .. })),
        "no call, warning or departure"
    );
    assert_eq!((bed.server.counters().calls_dropped, bed[ann].state()), (1, ClientState::Joined));
}

#[test]
fn an_index_is_free_only_once_its_close_is_acknowledged() {
    let (mut bed, ann) = traced(bed());
    let first = bed.server.spawn(Crate::default()).unwrap();
    bed.settle();
    bed.network.set_one_way(ann, Direction::ToServer, Conditions::OUTAGE);
    bed.server.destroy(first);
    bed.steps(5);
    assert_eq!(client_channel(&bed, ann, 6), None, "the client has the close");
    let second = bed.server.spawn(Crate::default()).unwrap();
    bed.step();
    assert_eq!(server_channel(&bed, ann, second).unwrap().index, 7);

    bed.settle();
    let third = bed.server.spawn(Crate::default()).unwrap();
    bed.step();
    assert_eq!(server_channel(&bed, ann, third).unwrap().index, 6);
}

#[test]
fn an_acknowledged_close_waits_for_the_reliable_data_before_it() {
    let (mut bed, ann) = traced(bed());
    let actor = owned_crate(&mut bed, ann);
    bed.settle();
    bed.events(ann);
    bed.network.choose(
        usize::MAX,
        Fate::Drop,
        down(|header| header.is_reliable() && header.close.is_none()),
    );
    bed.server.call(actor, Tell(1)).unwrap();
    bed.step();
    bed.server.destroy(actor);
    bed.steps(20);
    assert_eq!(server_channel(&bed, ann, actor).unwrap().state, ChannelState::Closing);
    assert!(bed[ann].contains(actor));

    bed.settle();
    let events = Vec::from_iter(
        bed.events(ann).into_iter().filter(|event| !matches!(event, ClientEvent::Trace(_))),
    );
    assert!(
        matches!(events[..], [ClientEvent::Rpc(_), ClientEvent::Despawned { .. }]),
        "{events:?}"
    );
    assert_eq!(server_channel(&bed, ann, actor), None);
}

#[test]
fn a_reused_channel_keeps_nothing_of_its_last_actor() {
    let (mut bed, ann) = traced(bed());
    let first = owned_crate(&mut bed, ann);
    bed.server[first] =
        Crate { health: 5, code: 7, secret: "key".into(), items: vec![1, 2], ..Crate::default() };
    bed.settle();
    bed.server.destroy(first);
    bed.settle();
    let second = bed.server.spawn(Crate::default()).unwrap();
    bed.settle();
    assert_eq!(server_channel(&bed, ann, second).unwrap().index, 6);
    assert_eq!(bed[ann][second], Crate::default());
    assert!(!bed[ann].owns(second));
    bed.server[second].items.push(3);
    bed.settle();
    assert_eq!(bed[ann][second].items, [3]);
}

#[test]
fn a_close_destroys_the_sub_objects_and_then_the_actor_and_pools_the_channel_in_one_frame() {
    let (mut bed, ann) = traced(bed());
    let actor = bed.server.spawn(Crate::default()).unwrap();
    bed.settle();
    let parts = [(); 2].map(|()| bed.server.spawn_sub_object(actor, Pawn::default()).unwrap().id());
    bed.settle();
    bed.events(ann);
    bed.server.destroy(actor);
    bed.step();
    let events = bed.events(ann);
    let despawned = |event: &ClientEvent| {
        if let ClientEvent::Despawned { actor, .. } = event { Some(*actor) } else { None }
    };
    assert_eq!(
        Vec::from_iter(events.iter().filter_map(despawned)),
        [parts[0], parts[1], actor.id()]
    );
    assert_eq!(client_steps(&events, 6), [DESTROYED, ChannelStep::Pooled]);
    assert!((6..9).all(|index| client_channel(&bed, ann, index).is_none()));
}

#[test]
fn a_delayed_packet_for_a_closed_channel_never_reaches_the_indexs_next_actor() {
    let (mut bed, ann) = traced(bed());
    let first = owned_crate(&mut bed, ann);
    bed.settle();
    bed.network.choose(1, Fate::Hold, down(|_| true));
    bed.server[first].health = 9;
    bed.server.call(first, Tell(1)).unwrap();
    bed.step();
    bed.server.destroy(first);
    bed.run_until(|bed| server_channel(bed, ann, first).is_none());
    let second = owned_crate(&mut bed, ann);
    bed.steps(3);
    assert_eq!(server_channel(&bed, ann, second).unwrap().index, 6);

    assert_eq!(bed.network.release(), 1);
    bed.settle();
    assert_eq!(bed[ann].connection().unwrap().traffic.packets_late, 1);
    assert_eq!(bed[ann][second].health, 0);
    assert_eq!(client_calls(&bed.events(ann)), [(first.id(), Tell(1))]);
}

#[test]
fn a_resend_of_what_a_closed_channel_already_delivered_is_dropped() {
    let (mut bed, ann) = traced(bed_with(|settings| {
        (settings.net_server_max_tick_rate, settings.keep_alive_time) = (100, seconds(0.01))
    }));
    // Acknowledgements stay away for longer than their history reaches, so the server takes delivered packets for lost.
    bed.network.set_one_way(ann, Direction::ToServer, Conditions::OUTAGE);
    let actor = bed.server.spawn(Crate::default()).unwrap();
    bed.step();
    bed.server.destroy(actor);
    bed.run(seconds(5.0));
    bed.settle();
    let events = bed.events(ann);
    assert!(client_steps(&events, 6).ends_with(&[ChannelStep::Dropped(DropReason::Duplicate); 3]));
    assert_eq!(life_of(&events, actor), [Life::Spawned, Life::Despawned(DespawnReason::Destroyed)]);
    assert_eq!((client_channel(&bed, ann, 6), server_channel(&bed, ann, actor)), (None, None));
}

#[test]
fn a_client_cannot_destroy_a_replicated_actor() {
    let (mut bed, ann) = traced(bed());
    let actor = owned_crate(&mut bed, ann);
    bed.settle();
    assert!(bed[ann].destroy(actor).unwrap_err().to_string().contains("only the server"));
    bed.settle();
    assert!(bed[ann].contains(actor) && bed.server.contains(actor));
}

#[test]
fn a_forced_destroy_removes_one_copy_reports_updates_once_and_leaves_the_channel_to_the_server() {
    let (mut bed, ann) = traced(bed());
    let [actor, neighbour] = [(); 2].map(|()| bed.server.spawn(Crate::default()).unwrap());
    let bob = join(&mut bed, "Bob");
    bed.events(ann);
    bed[ann].force_destroy(actor).unwrap();
    for health in 1..=10 {
        for actor in [actor, neighbour] {
            bed.server[actor].health = health;
            bed.server[actor].position[0] += 0.3;
        }
        bed.step();
    }
    assert!(!bed[ann].contains(actor));
    assert_eq!((bed[bob][actor].health, bed[ann][neighbour].health), (10, 10));
    assert_eq!(client_channel(&bed, ann, 6).unwrap().actor, Some(actor.id()));

    bed.server.destroy(actor);
    bed.settle();
    let events = bed.events(ann);
    let warnings = Vec::from_iter(events.iter().filter_map(|event| {
        if let ClientEvent::Warning(text) = event { Some(text) } else { None }
    }));
    let report = format!(
        "actor channel received non-open packet: open=false close=false reliable=false partial=false index=6 state=open NetGUID={};",
        actor.id()
    );
    assert!(warnings.len() == 1 && warnings[0].starts_with(&report), "{warnings:?}");
    assert_eq!(life_of(&events, actor), [Life::Despawned(DespawnReason::Forced)]);
    assert_eq!(client_steps(&events, 6), [DESTROYED, ChannelStep::Pooled]);
}

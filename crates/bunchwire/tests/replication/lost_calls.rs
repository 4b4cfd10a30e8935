//! A client's reliable calls that never run.

use bunchwire::testkit::{Conditions, Direction, Peer, Testbed};
use bunchwire::*;

use crate::common::*;

fn losses(bed: &mut Testbed, peer: Peer) -> Vec<(ActorId, u32)> {
    let loss = |event| match event {
        ClientEvent::CallsLost { actor, count, .. } => Some((actor, count)),
        _ => None,
    };
    bed.events(peer).into_iter().filter_map(loss).collect()
}

fn runs(bed: &mut Testbed) -> u32 {
    server_calls::<Poke>(&bed.server_events()).len() as u32
}

fn with_crate() -> (Testbed, Peer, Handle<Crate>) {
    let mut bed = bed();
    let ann = join(&mut bed, "Ann");
    let actor = owned_crate(&mut bed, ann);
    bed.settle();
    (bed, ann, actor)
}

type Overtake = fn(&mut Server, Handle<Crate>, PlayerId);

const OVERTAKINGS: [Overtake; 5] = [
    |server, actor, _| _ = server.destroy(actor),
    |server, actor, _| server.tear_off(actor).unwrap(),
    |server, actor, player| server.set_hidden_from(actor, player, true).unwrap(),
    |server, actor, _| server.set_owner(actor, None).unwrap(),
    |server, actor, _| {
        server.set_owner(actor, None).unwrap();
        server.set_dormancy(actor, Dormancy::All).unwrap();
    },
];

#[test]
fn the_caller_is_told_how_many_were_overtaken() {
    for overtake in OVERTAKINGS {
        let (mut bed, ann, actor) = with_crate();
        bed[ann].call(actor, Poke(0)).unwrap();
        bed.settle();
        bed.network.set_one_way(ann, Direction::ToServer, Conditions::OUTAGE);
        (1..=10).for_each(|number| bed[ann].call(actor, Poke(number)).unwrap());
        bed.steps(2);
        let player = bed.player(ann);
        overtake(&mut bed.server, actor, player);
        bed.steps(2);
        bed.network.heal();
        bed.settle();
        assert_eq!((runs(&mut bed), losses(&mut bed, ann)), (1, vec![(actor.id(), 10)]));
        assert_eq!(bed[ann].counters().calls_dropped, 10);
    }
}

#[test]
fn each_call_either_runs_or_is_reported_on_a_rough_link() {
    for (overtake, wait) in OVERTAKINGS.into_iter().flat_map(|it| (20..30).map(move |n| (it, n))) {
        let (mut bed, ann, actor) = with_crate();
        let rough = Conditions::CLEAN.with_loss(0.3).with_jitter(seconds(0.1));
        bed.network.set_all(rough.with_lag(seconds(0.05)));
        let (mut made, player) = (0, bed.player(ann));
        for step in 0..60 {
            made += u32::from(bed[ann].call(actor, Poke(step)).is_ok());
            if step == wait {
                overtake(&mut bed.server, actor, player);
            }
            bed.step();
        }
        bed.settle();
        let lost: u32 = losses(&mut bed, ann).iter().map(|&(_, count)| count).sum();
        assert_eq!((runs(&mut bed) + lost, lost > 0), (made, true));
    }
}

#[test]
fn calls_that_wait_behind_the_one_that_destroys_the_actor_are_reported() {
    let (mut bed, ann, actor) = with_crate();
    bed.on_server_event(|server, event| {
        if let ServerEvent::Rpc { call, .. } = event {
            server.destroy(call.actor());
        }
    });
    (0..3).for_each(|number| bed[ann].call(actor, Poke(number)).unwrap());
    bed.settle();
    assert_eq!((runs(&mut bed), losses(&mut bed, ann)), (1, vec![(actor.id(), 2)]));
}

#[test]
fn calls_that_ran_are_not_reported_at_a_close() {
    let (mut bed, ann, actor) = with_crate();
    (0..300).for_each(|number| bed[ann].call(actor, Poke(number)).unwrap());
    bed.settle();
    bed.server.destroy(actor);
    bed.settle();
    assert_eq!((runs(&mut bed), losses(&mut bed, ann)), (300, vec![]));
}

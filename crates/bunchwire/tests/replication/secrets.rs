//! Nothing about an actor or property, not even that it changed, goes to a client that may not see it.

use std::cell::RefCell;
use std::rc::Rc;

use crate::game::*;

/// Ann owns these. Bob sees only the chest.
#[derive(Clone, Copy)]
struct Stage {
    chest: Handle<Chest>,
    hidden: Handle<Crate>,
    private: Handle<Crate>,
    far: Handle<Crate>,
}

/// Plays two runs of one seed, of which only the second has the `secret` changes, and checks that
/// Bob gets the same datagrams at the same ticks while Ann does not.
#[track_caller]
fn assert_unnoticed(prepare: fn(&mut Testbed, Stage), secret: fn(&mut Testbed, Stage, u32)) {
    let play = |has_secrets: bool| {
        let (mut bed, ann, bob) = duo(bed());
        let [hidden, private, far] = [(); 3].map(|()| owned_crate(&mut bed, ann));
        let (chest, opener) = (bed.server.spawn(Chest::default()).unwrap(), bed.player(ann));
        bed.server.possess(opener, chest).unwrap();
        bed.server.set_revealed_to(chest, Chest::LOOT, opener, true).unwrap();
        bed.server.set_custom_condition(chest, Chest::CUSTOM, false).unwrap();
        set_hidden_from(&mut bed, hidden, bob, true);
        bed.server.set_relevancy(private, Relevancy::OwnerOnly).unwrap();
        bed.server[far].position[0] = FAR;
        let stage = Stage { chest, hidden, private, far };
        prepare(&mut bed, stage);
        bed.settle();

        let datagrams = Rc::new(RefCell::new(Vec::new()));
        let (sink, mut count) = (datagrams.clone(), 0);
        bed.network.set_filter(move |packet| {
            if packet.direction == ToClient {
                sink.borrow_mut().push((packet.peer, packet.bytes.to_vec()));
            }
            count += u32::from(packet.peer == bob);
            if packet.peer == bob && count % 5 == 0 { Fate::Drop } else { Fate::Pass }
        });
        let mut ticks = [Vec::new(), Vec::new()];
        for tick in 1..=150 {
            if tick % 23 == 0 {
                (bed.server[chest].public, bed.server[chest].position[0]) =
                    (tick, 0.1 * tick as f32);
            }
            if tick % 46 == 0 {
                bed.server.flush_dormancy(chest).unwrap();
            }
            if has_secrets {
                secret(&mut bed, stage, tick);
            }
            bed.step();
            let (to_bob, to_ann): (Vec<_>, _) =
                datagrams.take().into_iter().partition(|it| it.0 == bob);
            ticks[0].push(to_ann);
            ticks[1].push(to_bob);
        }
        assert!(bed[bob][chest].public > 100, "Bob follows the public changes");
        ticks
    };
    let ([ann_without, bob_without], [ann_with, bob_with]) = (play(false), play(true));
    assert!(ann_without != ann_with, "the secrets reached Ann");
    let difference = bob_without.iter().zip(&bob_with).position(|(a, b)| a != b);
    assert_eq!(difference, None, "the first tick in which Bob can tell");
}

fn change_secret_properties(bed: &mut Testbed, stage: Stage, tick: u32) {
    let chest = &mut bed.server[stage.chest];
    (chest.owner, chest.autonomous, chest.custom, chest.gold) = (tick, tick, tick, tick);
    chest.loot.push(tick);
    chest.diary = "x".repeat(tick as usize);
}

#[test]
fn secret_properties_leave_no_trace_in_anothers_datagrams() {
    assert_unnoticed(|_, _| {}, change_secret_properties);
}

#[test]
fn secret_properties_do_not_wake_a_dormant_actor_for_another() {
    assert_unnoticed(
        |bed, stage| bed.server.set_dormancy(stage.chest, Dormancy::All).unwrap(),
        change_secret_properties,
    );
}

#[test]
fn secret_properties_do_not_shift_the_updates_of_an_actor_with_a_frequency() {
    assert_unnoticed(
        |bed, stage| bed.server.set_update_frequency(stage.chest, Some(2.0)).unwrap(),
        change_secret_properties,
    );
}

#[test]
fn changes_and_calls_of_unseen_actors_leave_no_trace_in_anothers_datagrams() {
    assert_unnoticed(
        |_, _| {},
        |bed, stage, tick| {
            for actor in [stage.hidden, stage.private, stage.far] {
                bed.server[actor].items.push(tick as i32);
                bed.server[actor].position[1] += 0.1;
                bed.server.call(actor, Shout(tick)).unwrap();
                let part = bed.server.spawn_sub_object(actor, Gadget::default()).unwrap();
                bed.server.call(part, Flash(tick)).unwrap();
            }
            if tick == 150 {
                bed.server.destroy(stage.hidden);
                bed.server.tear_off(stage.private).unwrap();
            }
        },
    );
}

#[test]
fn the_whole_life_of_an_actor_that_a_client_never_sees_costs_it_no_bytes() {
    let (mut bed, ann, bob) = duo(bed());
    walk_to(&mut bed, bob, FAR);
    bed.settle();
    let bits = payload_bits(&mut bed, ann, |bed| {
        let actor = bed.server.spawn(crate_at(FAR)).unwrap();
        bed.steps(3);
        bed.server[actor].health = 1;
        bed.steps(3);
        assert_eq!(bed[bob][actor].health, 1);
        bed.server.destroy(actor);
    });
    assert_eq!(bits, 0);
}

#[test]
fn an_actor_that_becomes_owner_only_stops_lingering_for_others() {
    let (mut bed, ann) = solo(bed());
    let actor = place(&mut bed, Crate::default());
    bed.server[actor].position[0] = FAR;
    bed.steps(3);
    assert!(bed[ann].contains(actor));
    bed.server.set_relevancy(actor, Relevancy::OwnerOnly).unwrap();
    bed.step();
    assert!(!bed[ann].contains(actor));
}

#[test]
fn a_former_owner_at_once_loses_an_owner_only_actor_and_all_that_follows_it() {
    let (mut bed, ann, bob) = duo(bed());
    let bag = owned_crate(&mut bed, ann);
    bed.server.set_relevancy(bag, Relevancy::OwnerOnly).unwrap();
    let part = bed.server.spawn_sub_object(bag, Gadget::default()).unwrap();
    let item = bed.server.spawn(Gadget::default()).unwrap();
    bed.server.set_owner(item, Some(bag.id())).unwrap();
    bed.server.set_relevancy(item, Relevancy::WithOwner).unwrap();
    bed.settle();
    assert!(bed[ann].contains(part) && bed[ann].contains(item));

    give(&mut bed, bag, bob);
    bed.step();
    assert!(!bed[ann].contains(bag) && !bed[ann].contains(item));
    let bits = payload_bits(&mut bed, ann, |bed| bed.server[part].charge = 1);
    assert_eq!((bits, bed[bob][part].charge), (0, 1));
}

#[test]
fn an_actor_that_fails_the_games_test_shows_nothing_as_it_is_destroyed() {
    let (mut bed, ann, bob) = duo(bed());
    let seer = bed.player(bob);
    bed.server.set_relevancy_test(move |_, player, _| player == seer);
    let [spy, follower] = [(); 2].map(|()| bed.server.spawn(Crate::default()).unwrap());
    bed.server.set_tested(spy, true).unwrap();
    bed.server.set_relevancy(follower, Relevancy::With(spy.id())).unwrap();
    bed.settle();
    let bits = payload_bits(&mut bed, ann, |bed| {
        bed.server.call(spy, Shout(1)).unwrap();
        bed.server.destroy(spy);
    });
    assert_eq!((bits, client_calls(&bed.events(bob))), (0, vec![(spy.id(), Shout(1))]));
}

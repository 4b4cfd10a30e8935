//! The rules of relevancy, hiding, viewpoints and `why`.

use crate::game::*;

fn why(bed: &Testbed, actor: impl Into<ActorId>, peer: Peer) -> String {
    bed.server.why(actor, bed.player(peer)).unwrap()
}

fn set_groups(bed: &mut Testbed, peer: Peer, groups: &[u32]) {
    let player = bed.player(peer);
    bed.server.set_groups(player, groups.iter().copied()).unwrap();
}

#[test]
fn the_cull_distance_is_exact_and_three_dimensional() {
    let (mut bed, ann) = solo(bed());
    for (position, is_seen) in [
        ([150.0, 0.0, 0.0], true),
        ([150.01, 0.0, 0.0], false),
        ([-90.0, 0.0, 120.0], true),
        ([0.0, 110.0, 110.0], false),
    ] {
        let actor = place(&mut bed, Crate { position, ..Crate::default() });
        assert_eq!(bed[ann].contains(actor), is_seen, "{position:?}");
    }
}

#[test]
fn each_rule_picks_its_players() {
    let (mut bed, owner, near) = duo(bed());
    let (member, by_leader) = (join(&mut bed, "Member"), join(&mut bed, "ByLeader"));
    walk_to(&mut bed, owner, -FAR);
    walk_to(&mut bed, member, 2.0 * FAR);
    walk_to(&mut bed, by_leader, FAR);
    set_groups(&mut bed, member, &[3, 7]);
    let (leader, bag) = (place(&mut bed, crate_at(FAR)), owned_crate(&mut bed, owner));
    bed.server[bag].position[0] = 2.0 * FAR;
    for (rule, expected) in [
        (Relevancy::Within(150.0), [true, true, false, false]),
        (Relevancy::Within(FAR), [true, true, false, true]),
        (Relevancy::Always, [true; 4]),
        (Relevancy::OwnerOnly, [true, false, false, false]),
        (Relevancy::WithOwner, [true, false, true, false]),
        (Relevancy::Group(7), [true, false, true, false]),
        (Relevancy::Group(8), [true, false, false, false]),
        (Relevancy::With(leader.id()), [true, false, false, true]),
    ] {
        let actor = bed.server.spawn(Crate::default()).unwrap();
        bed.server.set_owner(actor, Some(bag.id())).unwrap();
        bed.server.set_relevancy(actor, rule).unwrap();
        bed.settle();
        let seen = [owner, near, member, by_leader].map(|peer| bed[peer].contains(actor));
        assert_eq!(seen, expected, "{rule:?}");
    }
}

#[test]
fn an_actor_that_leaves_the_view_lingers_with_updates_for_relevant_timeout() {
    let (mut bed, ann) = solo(bed_with(|settings| settings.relevant_timeout = seconds(2.0)));
    let actor = place(&mut bed, Crate::default());
    // A return within the grace starts it afresh.
    for x in [FAR, 0.0] {
        bed.server[actor].position[0] = x;
        bed.run(seconds(1.5));
        assert_eq!(bed[ann][actor].position[0], x);
    }
    bed.server[actor].position[0] = FAR;
    let lingered = bed.run_until(|bed| !bed[ann].contains(actor));
    assert!((seconds(2.0)..seconds(2.1)).contains(&lingered), "{lingered:?}");
    assert_eq!(life_of(&bed.events(ann), actor), [Spawned, Despawned(OutOfView)]);
}

#[test]
fn crossing_cells_and_groups_that_are_both_in_view_never_despawns() {
    let (mut bed, ann) = solo(bed_with(|settings| settings.relevant_timeout = seconds(0.0)));
    set_groups(&mut bed, ann, &[1, 2]);
    let actor = place(&mut bed, Crate::default());
    for step in -100..=100 {
        bed.server[actor].position = [step as f32, step as f32, 0.0];
        bed.step();
    }
    for rule in [Relevancy::Group(1), Relevancy::Group(2), Relevancy::Within(900.0)] {
        bed.server.set_relevancy(actor, rule).unwrap();
        bed.settle();
    }
    assert_eq!(life_of(&bed.events(ann), actor), [Spawned]);
}

#[test]
fn a_player_that_changes_rooms_swaps_their_actors() {
    let (mut bed, ann) = solo(bed());
    let actors = [0, 1].map(|room| {
        let actor = bed.server.spawn(Gadget::default()).unwrap();
        bed.server.set_relevancy(actor, Relevancy::Group(room)).unwrap();
        actor
    });
    for room in [0, 1, 0] {
        set_groups(&mut bed, ann, &[room]);
        bed.settle();
        assert_eq!(actors.map(|actor| bed[ann].contains(actor)), [room == 0, room == 1]);
    }
}

#[test]
fn the_games_test_takes_out_only_tested_actors_and_is_asked_again_each_flush() {
    let (mut bed, ann, bob) = duo(bed_with(|settings| settings.relevant_timeout = seconds(0.0)));
    let [tested, untested, wall] = [(); 3].map(|()| place(&mut bed, Crate::default()));
    let part = bed.server.spawn_sub_object(tested, Gadget::default()).unwrap();
    let behind_wall = bed.player(ann);
    bed.server.set_tested(tested, true).unwrap();
    bed.server.set_relevancy_test(move |world, player, _| {
        player != behind_wall || world[wall].health == 0
    });
    for health in [1, 0, 1] {
        bed.server[wall].health = health;
        bed.step();
        assert_eq!([bed[ann].contains(tested), bed[ann].contains(part)], [health == 0; 2]);
        assert!(bed[ann].contains(untested) && bed[bob].contains(tested));
    }
    assert!(why(&bed, tested, ann).contains("the game's relevancy test"));
}

#[test]
fn hiding_takes_effect_in_one_tick_whether_awake_lingering_or_dormant() {
    let (mut bed, ann, bob) = duo(bed());
    let [awake, lingering, asleep, asleep_far] = [(); 4].map(|()| place(&mut bed, crate_at(0.0)));
    bed.server[asleep_far].position[0] = 140.0;
    for actor in [asleep, asleep_far] {
        bed.server.set_dormancy(actor, Dormancy::All).unwrap();
    }
    bed.settle();
    walk_to(&mut bed, ann, -100.0);
    bed.server[lingering].position[0] = FAR;
    bed.steps(3);
    for actor in [awake, lingering, asleep, asleep_far] {
        assert!(bed[ann].contains(actor));
        set_hidden_from(&mut bed, actor, ann, true);
        bed.step();
        assert!(!bed[ann].contains(actor) && bed[bob].contains(actor));
    }
}

#[test]
fn an_actor_that_is_hidden_and_then_destroyed_ends_once() {
    for ticks_between in [0, 1, 10] {
        let (mut bed, ann) = solo(bed());
        let actor = place(&mut bed, Crate::default());
        bed.network.set_all(laggy(0.1));
        set_hidden_from(&mut bed, actor, ann, true);
        bed.steps(ticks_between);
        bed.server.destroy(actor);
        bed.settle();
        assert_eq!(life_of(&bed.events(ann), actor), [Spawned, Despawned(OutOfView)]);
    }
}

#[test]
fn hiding_and_showing_an_actor_takes_its_dependents_along_once_each() {
    let (mut bed, ann) = solo(bed());
    let [parent, follower, rider] = [(); 3].map(|()| place(&mut bed, Crate::default()));
    let part = bed.server.spawn_sub_object(parent, Gadget::default()).unwrap();
    bed.server.set_relevancy(follower, Relevancy::With(parent.id())).unwrap();
    bed.server.attach(rider, Some(parent.id())).unwrap();
    bed.settle();
    for is_hidden in [true, false] {
        set_hidden_from(&mut bed, parent, ann, is_hidden);
        step_with_fate(&mut bed, ToClient, Fate::Drop);
        bed.settle();
    }
    let events = bed.events(ann);
    for actor in [parent.id(), follower.id(), rider.id(), part.id()] {
        assert_eq!(life_of(&events, actor), [Spawned, Despawned(OutOfView), Spawned]);
    }
    assert!(!events.iter().any(|event| matches!(event, ClientEvent::Warning(_))));
}

#[test]
fn a_spectator_sees_from_its_viewpoint_and_keeps_its_own_pawn() {
    let (mut bed, ann) = solo(bed());
    let (player, pawn) = (bed.player(ann), pawn_of(&bed, ann));
    let marks = [0.0, FAR, 2.0 * FAR].map(|x| place(&mut bed, crate_at(x)));
    let star = place(&mut bed, crate_at(2.0 * FAR));
    let look = |bed: &mut Testbed, viewpoint| {
        bed.server.set_viewpoint(player, viewpoint).unwrap();
        bed.settle();
        assert!(bed[ann].contains(pawn));
        marks.map(|mark| bed[ann].contains(mark))
    };
    assert_eq!(look(&mut bed, Viewpoint::At([FAR, 0.0, 0.0])), [false, true, false]);
    assert_eq!(look(&mut bed, Viewpoint::Actor(star.id())), [false, false, true]);
    bed.server[star].position[0] = FAR;
    assert_eq!(look(&mut bed, Viewpoint::Actor(star.id())), [false, true, false]);
    assert_eq!(look(&mut bed, Viewpoint::Pawn), [true, false, false]);
}

#[test]
fn why_gives_the_rule_and_what_the_client_has() {
    let (mut bed, ann) = solo(bed());
    let actor = place(&mut bed, crate_at(30.0));
    let index = channel_of(&bed, ann, actor).unwrap();
    let near = "relevant: it is 30.0 away, within its cull distance of 150";
    assert_eq!(why(&bed, actor, ann), format!("{near}; replicated on channel {index}"));

    bed.server[actor].position[0] = 200.0;
    bed.step();
    let far = "not relevant: it is 200.0 away, beyond its cull distance of 150";
    let lingering = format!("kept on channel {index} until RelevantTimeout runs out");
    assert_eq!(why(&bed, actor, ann), format!("{far}; {lingering}"));
    bed.settle();
    assert_eq!(why(&bed, actor, ann), format!("{far}; the client has no copy"));

    bed.server[actor].position[0] = 30.0;
    bed.server.set_dormancy(actor, Dormancy::All).unwrap();
    bed.settle();
    assert_eq!(why(&bed, actor, ann), format!("{near}; the client keeps a dormant copy"));

    for (rule, cause) in
        [(Relevancy::Group(4), "not in its group 4"), (Relevancy::OwnerOnly, "only to its owner")]
    {
        bed.server.set_relevancy(actor, rule).unwrap();
        bed.settle();
        assert!(why(&bed, actor, ann).ends_with(&format!("{cause}; the client has no copy")));
    }
    set_hidden_from(&mut bed, actor, ann, true);
    assert!(why(&bed, actor, ann).starts_with("hidden:"));
}

//! Only distance has a grace. Whatever else takes an actor out of a view does so at once.

use crate::game::*;

/// The health at which the game's test refuses a crate.
const BEHIND_A_WALL: u16 = 13;

/// A crate in Ann's view, and a sub-object of it.
fn scene() -> (Testbed, Peer, Handle<Crate>, Handle<Gadget>) {
    let (mut bed, ann) = solo(bed());
    bed.server.set_relevancy_test(|world, _, actor| {
        world.handle::<Crate>(actor).is_some_and(|it| world[it].health != BEHIND_A_WALL)
    });
    let actor = bed.server.spawn(Crate::default()).unwrap();
    let part = bed.server.spawn_sub_object(actor, Gadget::default()).unwrap();
    bed.settle();
    (bed, ann, actor, part)
}

/// Checks that the next flush despawns both, without the change that goes with it.
#[track_caller]
fn assert_goes_at_once(bed: &mut Testbed, ann: Peer, actor: Handle<Crate>, part: Handle<Gadget>) {
    assert!(bed[ann].contains(actor) && bed[ann].contains(part));
    let (crates, parts) = (bed[ann][actor].armour, bed[ann][part].charge);
    let seen = watch(bed, move |client, _| {
        Some((
            client.get(actor).map_or(0, |it| it.armour),
            client.get(part).map_or(0, |it| it.charge),
        ))
    });
    bed.server[actor].armour += 1;
    bed.server[part].charge += 1;
    bed.step();
    assert!(!bed[ann].contains(actor) && !bed[ann].contains(part));
    assert!(seen.take().iter().all(|&(armour, charge)| armour <= crates && charge <= parts));
}

#[test]
fn an_actor_goes_at_once_when_the_player_leaves_its_group() {
    let (mut bed, ann, actor, part) = scene();
    let player = bed.player(ann);
    bed.server.set_groups(player, [7, 3]).unwrap();
    bed.server.set_relevancy(actor, Relevancy::Group(7)).unwrap();
    bed.settle();
    bed.server.set_groups(player, [3]).unwrap();
    assert_goes_at_once(&mut bed, ann, actor, part);
}

#[test]
fn an_actor_goes_at_once_when_it_fails_the_games_test() {
    let (mut bed, ann, actor, part) = scene();
    bed.server.set_tested(actor, true).unwrap();
    bed.settle();
    bed.server[actor].health = BEHIND_A_WALL;
    assert_goes_at_once(&mut bed, ann, actor, part);
}

#[test]
fn an_actor_goes_at_once_when_its_leader_is_destroyed() {
    let (mut bed, ann, actor, part) = scene();
    let leader = place(&mut bed, Crate::default());
    bed.server.set_relevancy(actor, Relevancy::With(leader.id())).unwrap();
    bed.settle();
    bed.server.destroy(leader);
    assert_goes_at_once(&mut bed, ann, actor, part);
}

#[test]
fn a_grace_ends_as_soon_as_more_than_distance_is_against_the_actor() {
    for is_by_test in [true, false] {
        let (mut bed, ann, actor, part) = scene();
        bed.server.set_tested(actor, true).unwrap();
        bed.server[actor].position[0] = FAR;
        bed.run(seconds(1.0));
        match is_by_test {
            true => bed.server[actor].health = BEHIND_A_WALL,
            false => bed.server.set_relevancy(actor, Relevancy::Group(7)).unwrap(),
        }
        assert_goes_at_once(&mut bed, ann, actor, part);
    }
}

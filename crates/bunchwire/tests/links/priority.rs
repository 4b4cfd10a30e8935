//! What each viewer gets first, and what the server says of the rest.

use crate::field::*;

/// The updates a second of the walkers from 25 to 50 m that are on one side of Ann.
fn hertz_toward(seconds: &[Second], side: f32) -> f64 {
    let on_side = (50..100).filter(|&number| home(number, 300)[0] * side > 5.0);
    mean(on_side.flat_map(|number| seconds.iter().map(move |it| it.updates[number].into())))
}

#[test]
fn what_is_in_front_comes_first_and_that_is_the_way_the_player_went_unless_the_game_says() {
    let mut field = Field::new(0, crowded());
    let (player, pawn) = (field.player(), field.bed.server.pawn(field.player()).unwrap());
    let pawn = field.bed.server.handle::<Pawn>(pawn).unwrap();
    field.bed.server[pawn].position[0] = 0.1;
    let seconds = field.play(5);
    assert!(hertz_toward(&seconds, 1.0) > 1.5 * hertz_toward(&seconds, -1.0));

    field.bed.server.set_view_direction(player, Some([-1.0, 0.0, 0.0])).unwrap();
    let seconds = field.play(5);
    assert!(hertz_toward(&seconds, -1.0) > 1.5 * hertz_toward(&seconds, 1.0));
    let refused = field.bed.server.set_view_direction(player, Some([f32::NAN; 3]));
    assert_eq!(refused, Err(WorldError::NotFinite));
}

#[test]
fn a_priority_for_one_player_leaves_the_others_alone() {
    let mut field = Field::new(0, narrow(60));
    let (ann, bob, far) = (field.ann, field.bed.join("Bob"), field.walkers[299]);
    let player = field.player();
    field.play(8);
    let mut updates_with = |priority| {
        field.bed.server.set_priority_for(far, player, priority).unwrap();
        [ann, bob].map(|peer| {
            field.ann = peer;
            mean(field.play(4).iter().map(|it| it.updates[299].into()))
        })
    };
    let ([usual, bobs_usual], [raised, bobs], [again, _]) =
        (updates_with(None), updates_with(Some(50.0)), updates_with(None));
    assert!(
        raised > 28.0 && [usual, bobs_usual, bobs, again].iter().all(|&it| it < 12.0),
        "{raised}"
    );
    let refused = field.bed.server.set_priority_for(far, player, Some(0.0));
    assert_eq!(refused, Err(WorldError::NotPositive("a priority")));
}

#[test]
fn a_class_with_a_full_rate_distance_is_updated_less_often_beyond_it_and_still_converges() {
    let mut field = Field::empty(0);
    let (ann, player, bed) = (field.ann, field.player(), &mut field.bed);
    let birds = [19.0, 21.0, 41.0, 81.0, 149.0, 149.0]
        .map(|x| bed.server.spawn(Bird { position: [x, 0.0, 0.0], flaps: 0 }).unwrap());
    let controller = bed[ann].players()[0].controller.id();
    bed.server.set_owner(birds[5], Some(controller)).unwrap();
    bed.settle();
    bed.events(ann);
    for _ in 0..240 {
        birds.iter().for_each(|&bird| bed.server[bird].flaps += 1);
        bed.step();
    }
    let events = bed.events(ann);
    for (bird, expected) in birds.into_iter().zip([240, 120, 60, 30, 30, 240]) {
        let updates = events
            .iter()
            .filter(|it| matches!(it, ClientEvent::Changed(change) if change.actor == bird));
        assert!(updates.count().abs_diff(expected) <= 1, "not {expected}");
    }
    let why = bed.server.why(birds[2], player).unwrap();
    assert!(
        why.ends_with("it is updated every 4 ticks, being beyond its full_rate_distance"),
        "{why}"
    );
    bed.settle();
    assert!(birds.iter().all(|&bird| bed[ann][bird].flaps == 240));
}

#[test]
fn the_server_says_what_waits_and_why() {
    let mut field = Field::new(0, round_trip(60));
    let (player, far, traffic) = (field.player(), field.walkers[299], field.traffic());
    assert_eq!(
        (traffic.full_for_ms, traffic.waiting_updates, traffic.rate_limit),
        (None, 0, RateLimit::Cap)
    );
    assert!(!field.bed.server.why(far, player).unwrap().contains("wait"));

    let mural = |number| Mural { position: home(number, 10), pixels: noise(100_000, 1) };
    let murals = Vec::from_iter((0..10).map(|it| field.bed.server.spawn(mural(it)).unwrap()));
    field.steps(2);
    let why = |field: &Field, actor: ActorId| field.bed.server.why(actor, player).unwrap();
    let at_cap = "since the connection is at its cap of 100000 bytes a second";
    assert!(
        why(&field, murals[0].id()).ends_with(&format!("of its values and calls wait, {at_cap}"))
    );
    assert!(
        why(&field, murals[9].id())
            .ends_with(&format!("waiting for a channel; 6 spawns wait, {at_cap}"))
    );
    assert!(field.traffic().waiting_bytes > 390_000);

    murals.into_iter().for_each(|it| assert!(field.bed.server.destroy(it)));
    field.bed.network.set_all(crowded());
    field.play(4);
    field.until(|bed| {
        bed.server.why(far, player).unwrap().contains("since the path is full at about")
    });
    let (why, traffic) = (why(&field, far.id()), field.traffic());
    assert!(why.contains("its update waits with a weight of 1.4"), "{why}");
    assert!(traffic.waiting_updates > 100 && traffic.full_for_ms > Some(3000.0), "{traffic:?}");
}

#[test]
fn a_player_that_has_been_placed_and_has_not_moved_faces_no_way() {
    let mut field = Field::new(0, crowded());
    let player = field.player();
    let first = field.bed.server.pawn(player).unwrap();
    field.bed.server.destroy(first);
    field.step();
    let pawn = Pawn { position: [0.1, 0.0, 0.0], ..Pawn::default() };
    let pawn = field.bed.server.spawn(pawn).unwrap();
    field.bed.server.possess(player, pawn).unwrap();
    let seconds = field.play(5);
    let ratio = hertz_toward(&seconds, 1.0) / hertz_toward(&seconds, -1.0);
    assert!((0.8..1.25).contains(&ratio), "{ratio}");
}

#[test]
fn a_pawn_that_fills_the_link_alone_starves_no_other_actor() {
    #[derive(Actor, Clone)]
    struct Giant {
        bones: [[f32; 4]; 32],
    }

    let schema = Schema::builder().actor::<Giant>().actor::<Walker>().build().unwrap();
    let mut setup = Setup::new(schema);
    setup.settings.max_client_rate = 10_000;
    let mut bed = Testbed::new(setup, 0).unwrap();
    let ann = bed.join("Ann");
    let giant = bed.server.spawn(Giant { bones: [[0.0; 4]; 32] }).unwrap();
    let walker = bed.server.spawn(Walker::default()).unwrap();
    let player = bed.player(ann);
    bed.server.possess(player, giant).unwrap();
    bed.settle();
    for tick in 1..=300 {
        bed.server[giant].bones = [[tick as f32 * 1.37; 4]; 32];
        bed.server[walker].position[0] = tick as f32 / 100.0;
        bed.step();
    }
    assert!(bed[ann][walker].position[0] > 2.0, "{:?}", bed[ann][walker].position);
}

#[test]
fn why_answers_between_a_kick_and_the_next_frame() {
    let mut field = Field::empty(0);
    let (player, radio) = (field.player(), field.radio());
    field.bed.settle();
    field.bed.server.kick(player, "bye").unwrap();
    field.step();
    assert!(!field.bed.server.why(radio, player).is_ok_and(|why| why.contains("wait")));
}

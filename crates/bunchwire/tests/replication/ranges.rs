//! Positions in large worlds, and numbers beyond their ranges.

use crate::game::*;

#[derive(Actor, Clone, Debug, Default, PartialEq)]
#[net(always_relevant)]
struct Probe {
    #[net(position)]
    position: [f64; 3],
}

#[derive(Actor, Clone, Debug, Default, PartialEq)]
#[net(rpcs(Tilt, Steer))]
struct Dial {
    #[net(range = 0..=100)]
    level: u8,
    #[net(step = 0.35, range = 0.0..=1.0)]
    shares: Vec<f32>,
    #[net(angle)]
    yaw: f32,
}

#[derive(Rpc)]
#[net(multicast, reliable)]
struct Tilt(#[net(range = -5..=5)] i8);

#[derive(Rpc)]
#[net(server, reliable)]
struct Steer(#[net(range = -5..=5)] i8);

fn bed() -> Testbed {
    bed_of(schema().actor::<Probe>().actor::<Dial>())
}

fn chest_at(x: f32) -> Chest {
    Chest { position: [x, 0.0, 0.0], ..Chest::default() }
}

#[test]
fn a_position_without_a_range_arrives_from_anywhere_in_a_large_world() {
    let (mut bed, ann) = solo(bed());
    let probe = place(&mut bed, Probe { position: [12_000.0, 0.0, -0.01] });
    assert_eq!(bed[ann][probe].position, [12_000.0, 0.0, -0.01]);
    for x in [384_400_000.01, 384_400_000.02, -1e10, 0.0, 1e10] {
        bed.network.set_all(rough());
        for step in (0..40).rev() {
            bed.server[probe].position = [x, f64::from(step), -x];
            bed.step();
        }
        bed.settle();
        assert_eq!(bed[ann][probe].position, [x, 0.0, -x]);
    }
    assert_eq!(warnings(&mut bed), [""; 0]);
}

#[test]
fn a_position_without_a_range_takes_only_the_bits_that_it_needs() {
    let (mut bed, ann) = solo(bed());
    place(&mut bed, Probe::default());
    let [near, far] = [10.0, 1e10].map(|x| {
        payload_bits(&mut bed, ann, |bed| _ = bed.server.spawn(Probe { position: [x; 3] }))
    });
    assert_eq!(far - near, 3 * (41 - 11));
}

#[test]
fn far_from_the_origin_only_what_is_near_is_relevant() {
    let (mut bed, ann) = solo(bed());
    let [own, near, far] = [12_000.0, 12_100.0, 90_000.0].map(|x| place(&mut bed, chest_at(x)));
    let player = bed.player(ann);
    bed.server.possess(player, own).unwrap();
    bed.settle();
    assert_eq!([near, far].map(|chest| bed[ann].contains(chest)), [true, false]);
    assert!(bed.server.why(far, player).unwrap().contains("78000.0 away"));
}

#[test]
fn attaching_far_from_the_origin_keeps_an_actor_where_it_is() {
    let mut bed = bed();
    let [ship, crew] =
        [1e9, 1e9 + 0.25].map(|x| place(&mut bed, Probe { position: [x, 0.0, 0.0] }));
    bed.server.attach(crew, Some(ship.id())).unwrap();
    assert_eq!(bed.server[crew].position[0], 0.25);
    bed.server.attach(crew, None).unwrap();
    assert_eq!(bed.server[crew].position[0], 1e9 + 0.25);
}

#[test]
fn a_stated_range_clamps_what_is_sent_and_not_what_relevancy_goes_by() {
    let (mut bed, ann) = solo(bed_with(|settings| settings.relevant_timeout = seconds(0.0)));
    let actor = place(&mut bed, crate_at(90_000.0));
    for (eye, is_seen) in [(12_000.0, false), (90_100.0, true), (4000.0, false)] {
        walk_to(&mut bed, ann, eye);
        bed.settle();
        assert_eq!(bed[ann].get(actor).map(|it| it.position[0]), is_seen.then_some(4000.0));
    }
    assert_eq!(bed.server.position(actor), Some([90_000.0, 0.0, 0.0]));
    // Its words are the same at the edge as beyond it.
    bed.server[actor].position[0] = 4000.0;
    bed.settle();
    assert!(bed[ann].contains(actor));
    let warnings = warnings(&mut bed);
    let subjects = warnings.iter().map(|it| it.split(' ').take(3).collect::<Vec<_>>().join(" "));
    assert!(subjects.eq(["position of Crate", "position of Pawn"]), "{warnings:?}");
}

#[test]
fn detaching_beyond_a_stated_range_keeps_an_actor_where_it_is() {
    let mut bed = bed();
    let [ship, crew] = [3000.0; 2].map(|x| place(&mut bed, crate_at(x)));
    bed.server.attach(crew, Some(ship.id())).unwrap();
    bed.server[crew].position[0] = 2000.0;
    bed.server.destroy(ship);
    assert_eq!(bed.server[crew].position[0], 5000.0);
}

#[test]
fn each_property_that_is_out_of_range_or_nan_warns_once() {
    let (mut bed, ann) = solo(bed());
    let fitting = place(&mut bed, Dial { level: 100, shares: vec![0.0, 1.0], yaw: 100.0 });
    assert_eq!(warnings(&mut bed), [""; 0]);
    let wrong = Dial { level: 101, shares: vec![0.0, 1.1], yaw: f32::NAN };
    for _ in 0..3 {
        bed.server[fitting] = wrong.clone();
        place(&mut bed, wrong.clone());
    }
    let lost = place(&mut bed, chest_at(f32::NAN));
    assert_eq!((bed[ann][fitting].level, bed[ann][lost].position), (100, [0.0; 3]));
    let warnings = warnings(&mut bed);
    let properties = warnings.iter().map(|it| it.split(' ').next().unwrap());
    assert!(properties.eq(["level", "shares", "yaw", "position"]), "{warnings:?}");
}

#[test]
fn a_level_actor_that_is_placed_out_of_range_warns() {
    let mut bed = bed_of(schema().level(Level::new("Yard").place("Gate", crate_at(5000.0))));
    bed.steps(2);
    assert!(matches!(&warnings(&mut bed)[..], [only] if only.starts_with("position of Crate")));
}

#[test]
fn an_argument_that_is_out_of_range_warns_its_caller_once() {
    let (mut bed, ann) = solo(bed());
    let dial = bed.server.spawn(Dial::default()).unwrap();
    give(&mut bed, dial, ann);
    bed.settle();
    for tilt in [5, 6, 7] {
        bed.server.call(dial, Tilt(tilt)).unwrap();
        bed[ann].call(dial, Steer(tilt)).unwrap();
    }
    bed.settle();
    assert!(matches!(&warnings(&mut bed)[..], [only] if only.contains("argument of Tilt")));
    let is_warning = |it: &_| matches!(it, ClientEvent::Warning(text) if text.contains("of Steer"));
    assert_eq!(bed.events(ann).into_iter().filter(is_warning).count(), 1);
}

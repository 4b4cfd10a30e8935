//! Actors whose position is relative to another's.

use crate::game::*;

/// A rider at 12 that is attached to a cart at 10.
fn riding() -> (Testbed, Peer, Handle<Crate>, Handle<Crate>) {
    let (mut bed, ann) = solo(bed());
    let (cart, rider) = (place(&mut bed, crate_at(10.0)), place(&mut bed, crate_at(12.0)));
    bed.server.attach(rider, Some(cart.id())).unwrap();
    bed.settle();
    (bed, ann, cart, rider)
}

#[test]
fn an_attached_actor_keeps_its_offset_and_moves_with_its_carrier_unchanged() {
    let (mut bed, ann, cart, rider) = riding();
    assert_eq!(bed[ann][rider].position, [2.0, 0.0, 0.0]);
    bed.events(ann);
    bed.server[cart].position[1] = 5.0;
    let bob = join(&mut bed, "Bob");
    for peer in [ann, bob] {
        assert_eq!(bed[peer].attached_to(rider), Some(cart.id()));
        assert_eq!(bed[peer].position(rider), Some([12.0, 5.0, 0.0]));
    }
    assert_eq!(changes_of(&bed.events(ann), rider, Crate::POSITION), 0);
}

#[test]
fn attaching_and_detaching_under_loss_never_makes_the_actor_jump() {
    let (mut bed, ann, cart, rider) = riding();
    bed.network.set_all(rough());
    let mut detached_ticks = 0;
    for tick in 0..300 {
        if tick % 4 == 0 {
            bed.server.attach(rider, (tick % 8 == 0).then_some(cart.id())).unwrap();
        }
        bed.step();
        assert_eq!(bed[ann].position(rider), Some([12.0, 0.0, 0.0]));
        detached_ticks += usize::from(bed[ann].attached_to(rider).is_none());
    }
    assert!((50..250).contains(&detached_ticks), "{detached_ticks}");
}

#[test]
fn an_attached_actor_is_relevant_where_its_carrier_is() {
    let (mut bed, ann, cart, rider) = riding();
    bed.server[cart].position[0] = FAR;
    bed.settle();
    assert!(!bed[ann].contains(rider));
    walk_to(&mut bed, ann, FAR);
    bed.settle();
    assert_eq!(bed[ann].position(rider), Some([FAR + 2.0, 0.0, 0.0]));
}

#[test]
fn a_player_whose_pawn_is_carried_looks_from_where_it_is_carried_to() {
    let (mut bed, ann, cart, _) = riding();
    let (pawn, landmark) = (pawn_of(&bed, ann), place(&mut bed, crate_at(FAR)));
    bed.server.attach(pawn, Some(cart.id())).unwrap();
    bed.server[cart].position[0] = FAR;
    bed.step();
    assert!(bed[ann].contains(landmark));
}

#[test]
fn destroying_the_carrier_leaves_the_attached_actor_where_it_was() {
    let (mut bed, ann, cart, rider) = riding();
    bed.server.destroy(cart);
    bed.settle();
    assert_eq!((bed[ann].attached_to(rider), bed[ann][rider].position[0]), (None, 12.0));
}

#[test]
fn a_dormant_actor_that_is_detached_tells_its_clients() {
    let (mut bed, ann, _, rider) = riding();
    bed.server.set_dormancy(rider, Dormancy::All).unwrap();
    bed.settle();
    bed.server.attach(rider, None).unwrap();
    bed.settle();
    assert_eq!((bed[ann].attached_to(rider), bed[ann][rider].position[0]), (None, 12.0));
    assert_eq!(channel_of(&bed, ann, rider), None);
}

#[test]
fn a_rider_keeps_its_place_and_heading_on_boarding_and_then_turns_with_every_carrier() {
    #[derive(bunchwire::Actor)]
    #[net(always_relevant)]
    struct Ferry {
        #[net(position)]
        position: [f32; 3],
        #[net(rotation, orientation, bits = 16)]
        rotation: [f32; 4],
    }

    #[derive(bunchwire::Actor)]
    #[net(always_relevant, y_up)]
    struct Walker {
        #[net(position)]
        position: [f32; 3],
        #[net(angle, orientation)]
        yaw: f32,
    }

    let schema = bunchwire::Schema::builder().actor::<Ferry>().actor::<Walker>().build().unwrap();
    let mut bed = bunchwire::testkit::Testbed::new(bunchwire::Setup::new(schema), 1).unwrap();
    let about_y = |angle: f32| [0.0, (angle / 2.0).sin(), 0.0, (angle / 2.0).cos()];
    let (ann, quarter) = (bed.join("Ann"), std::f32::consts::FRAC_PI_2);
    let ferry = bed
        .server
        .spawn(Ferry { position: [500.0, 0.0, 0.0], rotation: about_y(quarter) })
        .unwrap();
    let [horse, rider] = [502.0, 503.0]
        .map(|x| bed.server.spawn(Walker { position: [x, 1.0, 0.0], yaw: 0.25 }).unwrap());
    bed.server.attach(rider, Some(horse.id())).unwrap();
    bed.server.attach(horse, Some(ferry.id())).unwrap();
    for (turn, wanted) in [(0.0, [503.0, 1.0, 0.0]), (quarter, [500.0, 1.0, -3.0])] {
        bed.server[ferry].rotation = about_y(quarter + turn);
        bed.settle();
        for place in [bed.server.transform(rider), bed[ann].transform(rider)].map(Option::unwrap) {
            assert!(place.distance(&bunchwire::Transform::at(wanted)) < 0.01, "{place:?}");
            assert!((place.angle_about_y() - 0.25 - turn).abs() < 0.001, "{place:?}");
        }
    }
}

//! Past each limit comes a clear refusal, and the rest goes on.

use bunchwire::limits::{CHANNELS, CONTENT_BYTES, NESTING};

use crate::game::*;

#[test]
fn a_value_over_its_length_is_reported_once_and_withheld_until_it_fits() {
    let (mut bed, ann) = solo(bed());
    let shelf = place(&mut bed, Shelf { sign: "12345678".into(), ..Shelf::default() });
    for sign in ["123456789", "1234567890"] {
        bed.server[shelf].sign = sign.into();
        bed.settle();
    }
    let warnings = warnings(&mut bed);
    assert!(matches!(&warnings[..], [only] if only.starts_with("sign of Shelf")), "{warnings:?}");
    assert_eq!(bed[ann][shelf].sign, "12345678");
    bed.server[shelf].sign = "fits".into();
    bed.settle();
    assert_eq!(bed[ann][shelf].sign, "fits");
}

#[test]
fn contents_over_the_limit_are_reported_and_the_actor_arrives_without_them() {
    let (mut bed, ann) = solo(bed());
    let blob = vec![0; CONTENT_BYTES];
    let shelf = place(&mut bed, Shelf { blob, sign: "big".into(), ..Shelf::default() });
    let warnings = warnings(&mut bed);
    assert!(warnings.len() == 1 && warnings[0].contains("1048576 bytes"), "{warnings:?}");
    assert_eq!(bed[ann][shelf], Shelf { sign: "big".into(), ..Shelf::default() });
    bed.server[shelf].blob.truncate(CONTENT_BYTES - 16);
    bed.settle();
    assert!(bed[ann][shelf] == bed.server[shelf]);
}

#[test]
fn contents_that_move_between_properties_in_one_tick_converge() {
    for is_to_the_label in [true, false] {
        let (mut bed, ann) = solo(bed_with(|settings| settings.max_client_rate = 0));
        let (mut label, mut secret) = (String::new(), "x".repeat(600_000));
        if !is_to_the_label {
            std::mem::swap(&mut label, &mut secret);
        }
        let actor = place(&mut bed, Crate { label, secret, ..Crate::default() });
        give(&mut bed, actor, ann);
        let Crate { label, secret, .. } = &mut bed.server[actor];
        std::mem::swap(label, secret);
        bed.settle();
        assert!(bed[ann][actor] == bed.server[actor]);
        assert_eq!(warnings(&mut bed), [""; 0]);
    }
}

#[test]
fn each_value_that_is_withheld_warns_once_and_arrives_when_there_is_room() {
    let (mut bed, ann) = solo(bed_with(|settings| settings.max_client_rate = 0));
    let actor = place(&mut bed, Crate { secret: "x".repeat(600_000), ..Crate::default() });
    bed.server[actor].label = "y".repeat(600_000);
    for item in 0..10 {
        bed.server[actor].items.push(item);
        bed.step();
    }
    let warnings = warnings(&mut bed);
    assert!(matches!(&warnings[..], [only] if only.starts_with("label of Crate")), "{warnings:?}");
    bed.server[actor].secret.clear();
    bed.settle();
    assert!(bed[ann][actor] == bed.server[actor]);
}

#[test]
fn calls_over_the_rate_are_dropped_if_unreliable_and_close_the_caller_if_reliable() {
    let (mut bed, ann, bob) = duo(bed_with(|settings| settings.max_rpcs_per_second = 50));
    let gadget = bed.server.spawn(Gadget::default()).unwrap();
    give(&mut bed, gadget, ann);
    bed.run(seconds(2.0));
    (0..300).for_each(|number| bed[ann].call(gadget, Aim(number)).unwrap());
    bed.steps(2);
    assert_eq!(server_calls::<Aim>(&bed.server_events()).len(), 100);
    assert_eq!((bed.server.counters().calls_dropped, bed[ann].state()), (200, ClientState::Joined));
    (0..300).for_each(|number| bed[ann].call(gadget, Poke(number)).unwrap());
    bed.settle();
    assert_eq!(departures(&mut bed), [("Ann".into(), EndReason::Overflow)]);
    assert_eq!(bed[bob].state(), ClientState::Joined);
}

#[test]
fn calls_over_the_byte_rate_close_the_caller() {
    let (mut bed, ann) = solo(bed_with(|settings| settings.max_rpc_bytes_per_second = 10_000));
    let actor = owned_crate(&mut bed, ann);
    bed.settle();
    bed[ann].call(actor, Upload(vec![0; 15_000])).unwrap();
    bed.settle();
    assert_eq!(server_calls::<Upload>(&bed.server_events()).len(), 1);
    bed[ann].call(actor, Upload(vec![0; 15_000])).unwrap();
    bed.settle();
    assert_eq!(departures(&mut bed), [("Ann".into(), EndReason::Overflow)]);
}

#[test]
fn a_client_whose_buffer_is_full_is_told_so_and_loses_no_accepted_call() {
    let (mut bed, ann) = solo(bed_with(|settings| settings.max_buffered_bytes = 256 * 1024));
    let actor = owned_crate(&mut bed, ann);
    bed.settle();
    let outcomes: Vec<_> = (0..50).map(|_| bed[ann].call(actor, Upload(vec![0; 10_000]))).collect();
    assert_eq!(outcomes[49], Err(CallError::Full));
    bed.settle();
    let accepted = outcomes.iter().flatten().count();
    assert_eq!(server_calls::<Upload>(&bed.server_events()).len(), accepted);
    assert_eq!(bed[ann].call(actor, Upload(vec![0; 10_000])), Ok(()));
}

#[test]
fn too_many_calls_that_wait_for_a_class_close_the_connection() {
    let (mut bed, ann) = solo(bed_with(|settings| settings.max_buffered_bytes = 64 * 1024));
    bed[ann].set_class_loading("Crate", true).unwrap();
    let actor = owned_crate(&mut bed, ann);
    bed.run_until(|bed| {
        bed.server.call(actor, Download(vec![0; 1000])).ok();
        bed[ann].state() == ClientState::Idle
    });
    bed.settle();
    assert_eq!(departures(&mut bed), [("Ann".into(), EndReason::Overflow)]);
}

#[test]
fn actors_beyond_the_channels_are_reported_and_wait_for_one_to_be_free() {
    let (mut bed, ann) = solo(bed_with(|settings| settings.max_client_rate = 0));
    let actors: Vec<_> =
        (0..CHANNELS).map(|_| bed.server.spawn(Gadget::default()).unwrap()).collect();
    bed.run(seconds(2.0));
    let waiting = actors.iter().filter(|&&actor| !bed[ann].contains(actor)).count();
    assert!((1..10).contains(&waiting), "{waiting} actors wait");
    let warnings = warnings(&mut bed);
    assert!(matches!(&warnings[..], [only] if only.contains("channels")), "{warnings:?}");
    actors[..10].iter().for_each(|&actor| assert!(bed.server.destroy(actor)));
    bed.settle();
    assert!(actors[10..].iter().all(|&actor| bed[ann].contains(actor)));
}

#[test]
fn a_circle_of_owners_carriers_and_leaders_is_refused() {
    let mut bed = bed();
    let [a, b, c] = [(); 3].map(|()| bed.server.spawn(Crate::default()).unwrap());
    bed.server.set_owner(a, Some(b.id())).unwrap();
    bed.server.attach(b, Some(c.id())).unwrap();
    let circular = Err(WorldError::Circular(c.id()));
    assert_eq!(bed.server.set_relevancy(c, Relevancy::With(a.id())), circular);
    assert_eq!(bed.server.set_owner(c, Some(c.id())), circular);
}

#[test]
fn a_chain_over_the_depth_is_refused_from_whichever_end_it_is_built() {
    for is_from_the_top in [true, false] {
        let (mut bed, ann) = solo(bed());
        let chain = [(); NESTING + 2].map(|()| bed.server.spawn(Crate::default()).unwrap());
        let mut pairs: Vec<_> = chain.windows(2).collect();
        if !is_from_the_top {
            pairs.reverse();
        }
        let link = |pair: &[Handle<Crate>]| bed.server.attach(pair[1], Some(pair[0].id()));
        let outcomes: Vec<_> = pairs.into_iter().map(link).collect();
        assert!(outcomes[..NESTING].iter().all(Result::is_ok), "{outcomes:?}");
        assert!(matches!(outcomes[NESTING], Err(WorldError::Circular(_))));
        bed.settle();
        assert!(chain.iter().all(|&actor| bed[ann].position(actor).is_some()));
    }
}

#[test]
fn a_sub_object_is_seen_up_to_the_depth_and_refused_beyond_it() {
    let (mut bed, ann) = solo(bed());
    let chain = [(); NESTING + 1].map(|()| bed.server.spawn(Crate::default()).unwrap());
    chain.windows(2).for_each(|pair| bed.server.attach(pair[1], Some(pair[0].id())).unwrap());
    let [deepest, too_deep] =
        [NESTING - 1, NESTING].map(|at| bed.server.spawn_sub_object(chain[at], Gadget::default()));
    assert_eq!(too_deep, Err(WorldError::Circular(chain[NESTING].id())));
    bed.settle();
    assert!(bed[ann].iter::<Gadget>().map(|(part, _)| part).eq(deepest));
    assert_eq!(bed.server.iter::<Gadget>().count(), 1);
}

#[test]
fn the_lowest_update_frequency_is_not_taken_for_the_highest() {
    let (mut bed, ann) = solo(bed());
    let actor = place(&mut bed, Crate::default());
    bed.server.set_update_frequency(actor, Some(1e-30)).unwrap();
    bed.server[actor].health = 1;
    bed.run(seconds(10.0));
    assert_eq!(bed[ann][actor].health, 0);
}

#[test]
fn a_viewpoint_on_an_actor_that_is_gone_is_refused() {
    let (mut bed, ann) = solo(bed());
    let (actor, player) = (place(&mut bed, Crate::default()).id(), bed.player(ann));
    bed.server.destroy(actor);
    let refusal = bed.server.set_viewpoint(player, Viewpoint::Actor(actor));
    assert_eq!(refusal, Err(WorldError::NoSuchActor(actor)));
}

#[test]
fn tuning_that_makes_no_sense_is_refused() {
    let (mut bed, ann) = solo(bed());
    let (actor, player) = (place(&mut bed, Crate::default()), bed.player(ann));
    let nowhere = place(&mut bed, Gadget::default());
    let refusals = [
        bed.server.set_priority(actor, 0.0),
        bed.server.set_update_frequency(actor, Some(0.0)),
        bed.server.set_update_frequency(actor, Some(-1.0)),
        bed.server.set_update_frequency(actor, Some(f32::NAN)),
        bed.server.set_relevancy(actor, Relevancy::Within(f32::NAN)),
        bed.server.set_viewpoint(player, Viewpoint::At([f32::INFINITY; 3])),
        bed.server.set_relevancy(nowhere, Relevancy::Within(10.0)),
    ];
    let (numbers, others) = refusals.split_last_chunk().unwrap();
    assert!(numbers.iter().all(|it| matches!(it, Err(WorldError::NotPositive(_)))), "{numbers:?}");
    assert_eq!(others, &[Err(WorldError::NotFinite), Err(WorldError::NoPosition(nowhere.into()))]);
}

//! Clients that take their time over the map of a travel.

use crate::support::*;

/// Ann's client has been told of `Cave`, and has not loaded it.
fn travelling() -> (Testbed, Peer, PlayerId) {
    let mut bed = yard(|settings| settings.initial_connect_timeout = seconds(20.0));
    let ann = join(&mut bed, "Ann");
    bed.run(seconds(30.0));
    bed[ann].set_manual_loading(true);
    bed.server.travel("Cave", &[]).unwrap();
    bed.run(seconds(1.0));
    let player = bed.player(ann);
    (bed, ann, player)
}

fn news(bed: &mut Testbed) -> Vec<String> {
    among_events(bed, |event| match event {
        ServerEvent::MapLoaded { map, .. } => Some(map),
        ServerEvent::NeedsPawn { .. } => Some("pawn".into()),
        ServerEvent::Left { ending, .. } => Some(ending.to_string()),
        _ => None,
    })
}

#[test]
fn both_ends_show_that_it_loads_and_the_server_hears_when_it_is_done() {
    let (mut bed, ann, player) = travelling();
    let states = |bed: &Testbed| {
        [bed.server.connection(player), bed[ann].connection()].map(|it| it.unwrap().state)
    };
    bed.run(seconds(15.0));
    assert_eq!((states(&bed), news(&mut bed)), ([LoginState::Welcomed; 2], vec![]));
    bed[ann].finish_loading();
    bed.run(seconds(30.0));
    assert_eq!(states(&bed), [LoginState::Joined; 2]);
    assert_eq!(news(&mut bed), ["Cave", "pawn"]);
}

#[test]
fn one_that_never_finishes_times_out_and_is_kept() {
    let (mut bed, _, player) = travelling();
    bed.run(seconds(18.0));
    assert!(bed.server.connection(player).is_some());
    bed.run(seconds(2.0));
    let news = news(&mut bed);
    assert!(matches!(&news[..], [left] if left.contains("loading the map took")), "{news:?}");
    assert!(bed.server.players().any(|kept| kept.id == player && kept.connection.is_none()));
}

#[test]
fn a_map_that_a_further_travel_has_outdated_does_not_count() {
    let (mut bed, ann, _) = travelling();
    bed[ann].finish_loading();
    bed.server.travel("Yard", &[]).unwrap();
    bed.run(seconds(19.5));
    assert_eq!(news(&mut bed), [""; 0]);
    bed[ann].finish_loading();
    bed.settle();
    assert_eq!(news(&mut bed), ["Yard", "pawn"]);
}

#[test]
fn travel_after_travel_does_not_keep_a_silent_client() {
    let (mut bed, ann, player) = travelling();
    bed.set_paused(ann, true);
    for _ in 0..3 {
        bed.server.travel("Yard", &[]).unwrap();
        bed.run(seconds(10.0));
    }
    assert!(bed.server.connection(player).is_none());
}

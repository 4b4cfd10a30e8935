//! One event says that a player is ready and lacks a pawn, whatever the cause.

use crate::support::*;

#[test]
fn a_new_player_joins_with_the_pawn_that_answers_its_need() {
    let mut bed = yard(|_| {});
    let ann = bed.join("Ann");
    let is_joined = |it: &_| matches!(it, ClientEvent::Joined { pawn: Some(_), .. });
    assert!(bed.events(ann).iter().any(is_joined));
    bed.run(seconds(1.0));
    assert_eq!(needs(&mut bed), [bed.player(ann)]);
}

#[test]
fn a_player_that_is_given_a_pawn_as_it_joins_or_resumes_to_one_needs_none() {
    let mut bed = bed();
    for _ in 0..2 {
        let ann = bed.join("Ann");
        quit(&mut bed, ann);
    }
    assert_eq!(needs(&mut bed), []);
}

#[test]
fn a_player_who_lost_its_pawn_while_away_needs_one_when_it_is_back() {
    for (keep, is_by_travel) in both_keeps().into_iter().flat_map(|it| [(it, true), (it, false)]) {
        let mut bed = yard(|_| {});
        let ann = join(&mut bed, "Ann");
        let pawn = bed[ann].pawn().unwrap();
        bed.server.set_keep(bed.player(ann), keep).unwrap();
        let player = quit(&mut bed, ann);
        match is_by_travel {
            true => bed.server.travel("Cave", &[]).unwrap(),
            false => assert!(bed.server.destroy(pawn)),
        }
        bed.run(seconds(1.0));
        assert_eq!(needs(&mut bed), []);

        let ann = bed.join("Ann");
        assert_eq!(needs(&mut bed), [player]);
        assert!(bed[ann].pawn().is_some_and(|new| new != pawn));
    }
}

#[test]
fn each_loss_of_a_pawn_is_told_once_to_a_game_that_takes_its_time() {
    let mut bed = yard(|_| {});
    let (ann, bob) = (join(&mut bed, "Ann"), join(&mut bed, "Bob"));
    let (player, thief) = (bed.player(ann), bed.player(bob));
    bed.on_server_event(|_, _| {});
    for loss in 0..3 {
        let pawn = bed.server.spawn(Pawn::default()).unwrap();
        bed.server.possess(player, pawn).unwrap();
        match loss {
            0 => assert!(bed.server.destroy(pawn)),
            1 => bed.server.unpossess(player).unwrap(),
            _ => bed.server.possess(thief, pawn).unwrap(),
        }
        bed.run(seconds(1.0));
        assert_eq!(needs(&mut bed), [player]);
    }
}

#[test]
fn after_a_travel_a_player_needs_a_pawn_once_it_has_the_map() {
    let mut bed = yard(|_| {});
    let (ann, bob) = (join(&mut bed, "Ann"), join(&mut bed, "Bob"));
    bed[ann].set_manual_loading(true);
    bed.server.travel("Cave", &[]).unwrap();
    bed.run(seconds(5.0));
    assert_eq!(needs(&mut bed), [bed.player(bob)]);
    bed[ann].finish_loading();
    bed.settle();
    assert_eq!(needs(&mut bed), [bed.player(ann)]);
    assert!(bed[ann].pawn().is_some());
}

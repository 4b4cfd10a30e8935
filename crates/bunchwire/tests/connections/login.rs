//! The login hook, and who a player is.

use std::sync::mpsc;

use crate::support::*;

/// Has the hook give `answer`, and pass on what it was asked.
fn hook(bed: &mut Testbed, answer: Answer) -> mpsc::Receiver<Login> {
    let (sender, logins) = mpsc::channel();
    bed.server.set_login_hook(move |login| {
        sender.send(login.clone()).unwrap();
        answer.clone()
    });
    logins
}

#[test]
fn the_urls_options_reach_the_hook_with_the_proven_key() {
    let mut bed = bed();
    let logins = hook(&mut bed, Answer::Admit);
    let ann = try_join(&mut bed, "Ann", "?PlayerName=Änn?Team=2?Spectator").unwrap();
    let login = only(logins.try_iter());
    assert_eq!((login.url.option("team"), login.url.option("Spectator")), (Some("2"), Some("")));
    assert_eq!((login.name.as_str(), login.addr, login.is_child), ("Änn", bed.addr(ann), false));
    assert_eq!(login.unique_id, Some(format!("key:{}", login.key.unwrap())));
    assert_eq!(only(bed.server.players()).url, login.url);
}

#[test]
fn the_hook_refuses_with_its_own_text() {
    let mut bed = bed();
    let _logins = hook(&mut bed, Answer::Refuse("wrong password".into()));
    let ending = try_join(&mut bed, "Ann", "").unwrap_err();
    assert_eq!((ending.reason, ending.detail.as_str()), (EndReason::Refused, "wrong password"));
    assert_eq!((departures(&bed.server_events()), bed.server.actors().count()), (vec![ending], 0));
}

#[test]
fn an_overlong_refusal_is_cut_between_characters() {
    let mut bed = bed();
    let _logins = hook(&mut bed, Answer::Refuse("€".repeat(1000)));
    let ending = try_join(&mut bed, "Ann", "").unwrap_err();
    assert_eq!(ending.detail, "€".repeat(limits::CLOSE_TEXT_BYTES / 3));
}

#[test]
fn the_hook_can_answer_later_and_only_once() {
    for answer in [Answer::Admit, Answer::Refuse("no".into())] {
        let mut bed = bed();
        let logins = hook(&mut bed, Answer::Later);
        let ann = dial(&mut bed, "Ann", "");
        bed.run(seconds(30.0));
        assert_eq!((bed[ann].state(), bed.server.players().count()), (ClientState::Connecting, 0));
        let id = only(logins.try_iter()).id;
        assert!(bed.server.answer_login(id, answer.clone()));
        assert!(!bed.server.answer_login(id, Answer::Admit));
        assert_eq!(outcome(&mut bed, ann).is_ok(), answer == Answer::Admit);
    }
}

#[test]
fn an_answer_for_a_client_that_has_gone_does_not_admit_the_next() {
    let mut bed = bed();
    let logins = hook(&mut bed, Answer::Later);
    let ann = dial(&mut bed, "Ann", "");
    bed.settle();
    leave(&mut bed, ann);
    let bob = dial(&mut bed, "Bob", "");
    bed.settle();
    assert!(!bed.server.answer_login(logins.recv().unwrap().id, Answer::Admit));
    assert_says(&outcome(&mut bed, bob).unwrap_err(), EndReason::Timeout, "joining took");
}

#[test]
fn the_games_own_id_finds_a_player_from_another_computer_and_over_a_plain_connection() {
    for envelope in ENVELOPES {
        let mut bed = bed_with(|settings| settings.envelope = envelope);
        bed.server
            .set_login_hook(|login| Answer::AdmitAs(login.url.option("Account").unwrap().into()));
        let desktop = try_join(&mut bed, "desktop", "?Name=Ann?Account=17").unwrap();
        let (player, pawn) = (bed.player(desktop), pawn_of(&bed, desktop));
        leave(&mut bed, desktop);
        let other = try_join(&mut bed, "desktop", "?Name=Ann?Account=18").unwrap();
        let laptop = try_join(&mut bed, "laptop", "?Name=Annie?Account=17").unwrap();
        assert!(pawn_of(&bed, laptop) == pawn && pawn_of(&bed, other) != pawn);
        assert_eq!(bed[laptop][bed.server.player_state(player).unwrap()].name, "Annie");
    }
}

#[test]
fn the_games_own_id_cannot_be_made_to_look_like_a_key() {
    let mut bed = bed();
    let ann = join(&mut bed, "Ann");
    let id = only(bed.server.players()).unique_id.unwrap();
    let _logins = hook(&mut bed, Answer::AdmitAs(id));
    let eve = join(&mut bed, "Eve");
    assert_ne!(bed.player(eve), bed.player(ann));
}

#[test]
fn a_refused_return_leaves_the_connected_player_alone() {
    let mut bed = bed();
    let ann = join(&mut bed, "Ann");
    let _logins = hook(&mut bed, Answer::Refuse("no".into()));
    try_join(&mut bed, "Ann", "?PlayerName=Ann").unwrap_err();
    bed.settle();
    assert_eq!(bed[ann].state(), ClientState::Joined);
}

#[test]
fn a_name_may_be_missing_but_not_too_long() {
    let mut bed = bed();
    let unnamed = try_join(&mut bed, "Ann", "").unwrap();
    assert_eq!(bed[unnamed].players()[0].name, "Player");
    let longest = format!("?Name={}", "ñ".repeat(limits::NAME_CHARS));
    try_join(&mut bed, "Bob", &longest).unwrap();
    let ending = try_join(&mut bed, "Cat", &format!("{longest}x")).unwrap_err();
    assert_says(&ending, EndReason::Refused, "at most 64 characters");
}

#[test]
fn the_longest_url_logs_in_over_a_rough_link() {
    for wire in WIRES {
        let mut bed = bed_on(wire);
        bed.network.set_all(rough());
        let token = "ü".repeat(4000);
        try_join(&mut bed, "Ann", &format!("?Token={token}")).unwrap();
        assert_eq!(only(bed.server.players()).url.option("Token"), Some(token.as_str()));
    }
}

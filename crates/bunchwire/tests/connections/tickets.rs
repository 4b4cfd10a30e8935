//! A matchmaker's signed join tickets.

use std::time::UNIX_EPOCH;

use jwt_compact::alg::{Hs256, Hs256Key};
use jwt_compact::{AlgorithmExt, Claims, Header};
use serde_json::{Value, json};

use crate::support::*;

fn matchmaker() -> TicketKey {
    TicketKey::new(&[7; 32]).unwrap()
}

fn guarded() -> Testbed {
    let mut bed = bed();
    bed.server.require_tickets(matchmaker());
    bed
}

/// A ticket that is good for thirty seconds.
fn ticket(bed: &Testbed, unique_id: &str) -> Ticket {
    let (server_key, expires) = (bed.server.public_key(), bed.now() + seconds(30.0));
    Ticket::new(unique_id, "Ann", Testbed::SERVER_ADDR, server_key, expires)
}

fn present(bed: &mut Testbed, owner: &str, url: &Url) -> Result<Peer, Ending> {
    let peer = bed.add_client(owner);
    bed[peer].open(url).unwrap();
    outcome(bed, peer)
}

#[test]
fn a_ticket_brings_address_key_name_and_identity() {
    let mut bed = guarded();
    let mut url = matchmaker().issue(&ticket(&bed, "17")).unwrap();
    url.set_option("PlayerName", "Admin").unwrap();
    present(&mut bed, "Ann", &url).unwrap();
    let player = only(bed.server.players());
    assert_eq!((player.name.as_str(), player.unique_id.as_deref()), ("Ann", Some("ticket:17")));
}

#[test]
fn a_missing_forged_expired_or_misdirected_ticket_is_refused_before_the_hook() {
    let mut bed = guarded();
    bed.server.set_login_hook(|_| panic!("the hook sees only good tickets"));
    let good = ticket(&bed, "17");
    let forged = TicketKey::new(&[8; 32]).unwrap().issue(&good).unwrap();
    let (mut expired, mut misdirected) = (good.clone(), good);
    (expired.expires, misdirected.server_key) = (bed.now(), bunchwire::PublicKey([1; 32]));
    let [expired, mut misdirected] =
        [expired, misdirected].map(|it| matchmaker().issue(&it).unwrap());
    assert_says(
        &present(&mut bed, "Ann", &misdirected).unwrap_err(),
        EndReason::Refused,
        "impostor",
    );
    misdirected.remove_option("ServerKey");
    for (url, words) in [
        ("127.0.0.1".parse().unwrap(), "only players with a join ticket"),
        ("127.0.0.1?Ticket=nonsense".parse().unwrap(), "damaged"),
        (forged, "not signed"),
        (expired, "expired"),
        (misdirected, "another server"),
    ] {
        assert_says(&present(&mut bed, "Ann", &url).unwrap_err(), EndReason::Refused, words);
    }
}

#[test]
fn an_expired_ticket_resumes_only_its_own_kept_player_from_the_same_key() {
    for answer in [Answer::Admit, Answer::AdmitAs("account".into())] {
        let mut bed = guarded();
        bed.server.set_login_hook(move |_| answer.clone());
        let url = matchmaker().issue(&ticket(&bed, "17")).unwrap();
        let ann = present(&mut bed, "Ann", &url).unwrap();
        let pawn = pawn_of(&bed, ann);
        bed.run(seconds(60.0));
        leave(&mut bed, ann);
        assert_says(&present(&mut bed, "Eve", &url).unwrap_err(), EndReason::Refused, "expired");

        let back = present(&mut bed, "Ann", &url).unwrap();
        assert_eq!(pawn_of(&bed, back), pawn);
        leave(&mut bed, back);
        bed.run(seconds(301.0));
        assert_says(&present(&mut bed, "Ann", &url).unwrap_err(), EndReason::Refused, "expired");
    }
}

#[test]
fn an_expired_ticket_held_at_the_welcome_does_not_outlive_a_kick() {
    let mut bed = guarded();
    let url = matchmaker().issue(&ticket(&bed, "17")).unwrap();
    let ann = present(&mut bed, "Ann", &url).unwrap();
    bed.run(seconds(60.0));
    let spare = bed.add_client("Ann");
    bed[spare].set_manual_loading(true);
    bed[spare].open(&url).unwrap();
    bed.run_until(|bed| bed[spare].state() == ClientState::Loading);
    bed.server.kick(bed.player(ann), "").unwrap();
    bed[spare].finish_loading();
    assert_says(&outcome(&mut bed, spare).unwrap_err(), EndReason::Refused, "expired");
}

#[test]
fn a_new_ticket_resumes_from_another_computer() {
    let mut bed = guarded();
    let first = matchmaker().issue(&ticket(&bed, "17")).unwrap();
    let desktop = present(&mut bed, "desktop", &first).unwrap();
    let pawn = pawn_of(&bed, desktop);
    bed.run(seconds(60.0));
    let second = matchmaker().issue(&ticket(&bed, "17")).unwrap();
    let laptop = present(&mut bed, "laptop", &second).unwrap();
    assert_eq!(pawn_of(&bed, laptop), pawn);
}

#[test]
fn a_further_local_player_needs_a_ticket_of_its_own() {
    let mut bed = guarded();
    let [own, other] = ["17", "18"].map(|id| matchmaker().issue(&ticket(&bed, id)).unwrap());
    let ann = present(&mut bed, "Ann", &own).unwrap();
    for (url, players) in [("?Name=Kid".parse().unwrap(), 1), (own, 1), (other, 2)] {
        bed[ann].add_child(&url).unwrap();
        bed.settle();
        assert_eq!(bed[ann].players().len(), players);
    }
}

#[test]
fn any_name_is_carried_with_or_without_a_ticket() {
    for name in ["Ann#1234", "Who?", "100%", "%23?", "a=b", " a  b ", "=?Admin#", "李?🦀 &+"] {
        let mut open = bed();
        let options = Url::default().with_option("PlayerName", name).unwrap().to_string();
        try_join(&mut open, "Ann", &options).unwrap();
        let mut guarded = guarded();
        let mut ticket = ticket(&guarded, "17");
        ticket.name = name.into();
        let text = matchmaker().issue(&ticket).unwrap().to_string();
        present(&mut guarded, "Ann", &text.parse().unwrap()).unwrap();
        for bed in [open, guarded] {
            let player = only(bed.server.players());
            assert_eq!((&*player.name, player.url.player_name()), (name, Some(name)));
            assert_eq!((player.url.option("Admin"), player.url.portal()), (None, None));
        }
    }
}

const NOW: u64 = 1_800_000_000;

/// Verifies what another library has signed: good claims, changed by those of `changes`.
fn verify_foreign(header: Value, changes: Value) -> Result<Ticket, String> {
    let mut claims = json!({
        "ver": 1, "sub": "17", "name": "Ann", "addr": "10.0.0.1:7777", "key": "ab".repeat(32),
        "exp": NOW + 60,
    });
    let all = claims.as_object_mut().unwrap();
    all.extend(changes.as_object().unwrap().clone());
    all.retain(|_, value| !value.is_null());
    let token = Hs256.token(&Header::new(header), &Claims::new(claims), &Hs256Key::new([7; 32]));
    let now = std::time::Duration::from_secs(NOW);
    matchmaker().verify(&token.unwrap(), PublicKey([0xab; 32]), now).map_err(|it| it.to_string())
}

#[test]
fn what_other_matchmakers_commonly_write_is_good() {
    for changes in [
        json!({ "addr": "eu-1.play.example:7777" }),
        json!({ "addr": "play.example" }),
        json!({ "nbf": NOW + 1 }),
        json!({ "nbf": NOW + 60, "exp": NOW + 90 }),
        json!({ "exp": NOW as f64 + 1.5, "iat": NOW, "iss": "lobby", "jti": 5 }),
        json!({ "exp": 253_402_300_799u64 }),
        json!({ "aud": "bunchwire" }),
        json!({ "aud": ["chat", "AB".repeat(32)] }),
    ] {
        let outcome = verify_foreign(json!({ "kid": "1", "unknown": 1 }), changes.clone());
        assert_eq!(outcome.map(|it| it.unique_id).as_deref(), Ok("17"), "{changes}");
    }
}

#[test]
fn a_refusal_names_the_claim() {
    for (claim, value) in [
        ("ver", json!("1")),
        ("sub", json!(17)),
        ("sub", Value::Null),
        ("name", json!(["Ann"])),
        ("addr", json!("https://play.example/")),
        ("addr", json!(7777)),
        ("key", json!("abab")),
        ("exp", Value::Null),
        ("exp", json!("2027-01-15T08:01:00Z")),
        ("nbf", json!("now")),
        ("nbf", json!(NOW * 1000)),
        ("aud", json!(5)),
    ] {
        let refusal = verify_foreign(json!({}), json!({ claim: value })).unwrap_err();
        assert!(refusal.contains(&format!("`{claim}`")), "{value}: {refusal}");
    }
}

#[test]
fn an_expiry_in_smaller_units_than_seconds_is_refused() {
    for per_second in [1000, 1_000_000, 1_000_000_000] {
        let refusal = verify_foreign(json!({}), json!({ "exp": NOW * per_second })).unwrap_err();
        assert!(refusal.contains("`exp`") && refusal.contains("seconds"), "{refusal}");
    }
}

#[test]
fn a_ticket_for_another_audience_is_refused() {
    for audience in [json!("chat"), json!(["chat", "cd".repeat(32)]), json!([])] {
        let refusal = verify_foreign(json!({}), json!({ "aud": audience })).unwrap_err();
        assert!(refusal.contains("`aud`"), "{refusal}");
    }
}

#[test]
fn a_ticket_that_demands_an_extension_is_refused() {
    let refusal = verify_foreign(json!({ "crit": ["once"], "once": true }), json!({})).unwrap_err();
    assert!(refusal.contains("`crit`"), "{refusal}");
}

#[test]
fn a_kicked_child_is_not_asked_for_again_whatever_its_ticket_calls_it() {
    let mut bed = guarded();
    let url = matchmaker().issue(&ticket(&bed, "17")).unwrap();
    let ann = present(&mut bed, "Ann", &url).unwrap();
    // Each URL has the name that the other's ticket gives.
    for (id, name, typed) in [("18", "Kid", "Tot"), ("19", "Tot", "Kid")] {
        let mut ticket = ticket(&bed, id);
        ticket.name = name.into();
        let url = matchmaker().issue(&ticket).unwrap().with_option("PlayerName", typed).unwrap();
        bed[ann].add_child(&url).unwrap();
    }
    bed.settle();
    let kid = bed.server.players().find(|player| player.name == "Kid").unwrap();
    bed.server.kick(kid.id, "bedtime").unwrap();
    bed.settle();
    bed[ann].reconnect().unwrap();
    bed.settle();
    assert_eq!(Vec::from_iter(bed[ann].players().iter().map(|it| &it.name)), ["Ann", "Tot"]);
}

#[test]
fn tickets_go_by_the_wall_clock_as_it_now_is() {
    let mut bed = guarded();
    let (noon, now) = (seconds(1_800_000_000.0), bed.now());
    let mut until_later = ticket(&bed, "17");
    until_later.expires = noon + seconds(30.0);
    let url = matchmaker().issue(&until_later).unwrap();

    bed.server.set_wall_clock(now, UNIX_EPOCH + noon + seconds(3600.0));
    assert_says(&present(&mut bed, "Ann", &url).unwrap_err(), EndReason::Refused, "expired");
    bed.server.set_wall_clock(now, UNIX_EPOCH + noon);
    present(&mut bed, "Ann", &url).unwrap();
    // It runs on with `now`, if nobody sets it again.
    bed.run(seconds(120.0));
    assert_says(&present(&mut bed, "Bob", &url).unwrap_err(), EndReason::Refused, "expired");
}

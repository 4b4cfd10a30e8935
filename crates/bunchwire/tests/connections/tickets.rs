//! A matchmaker's signed join tickets.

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

//! Who gets a seat on a full server.

use std::net::SocketAddr;

use crate::support::*;

fn full(seats: u32) -> Testbed {
    yard(|settings| (settings.max_players, settings.connection_timeout) = (seats, seconds(2.0)))
}

/// Joins `name` from the host `10.0.0.host`, unless it is refused.
fn enter(bed: &mut Testbed, name: &str, host: u8) -> Option<Peer> {
    let peer = bed.add_client(name);
    bed.move_to(peer, SocketAddr::from(([10, 0, 0, host], bed.addr(peer).port())));
    bed.open(peer, &format!("?PlayerName={name}"));
    bed.settle();
    (bed[peer].state() == ClientState::Joined).then_some(peer)
}

fn expired(bed: &mut Testbed) -> Vec<String> {
    among_events(bed, |event| match event {
        ServerEvent::Expired { name, .. } => Some(name),
        _ => None,
    })
}

#[test]
fn a_newcomer_takes_the_seat_of_whoever_quit_longest_ago_and_of_nobody_who_crashed() {
    let mut bed = full(4);
    let [ann, bob, cat, _] = ["Ann", "Bob", "Cat", "Dan"].map(|it| enter(&mut bed, it, 1).unwrap());
    crash(&mut bed, &[ann]);
    quit(&mut bed, cat);
    quit(&mut bed, bob);
    let quitters = bed.server.players().filter(|it| it.has_quit).map(|it| it.name);
    assert!(quitters.eq(["Bob", "Cat"]));
    for (newcomer, yields) in [("Eve", "Cat"), ("Fay", "Bob")] {
        assert!(enter(&mut bed, newcomer, 2).is_some());
        assert_eq!(expired(&mut bed), [yields]);
    }
    assert!(enter(&mut bed, "Gus", 2).is_none());
    assert!(enter(&mut bed, "Ann", 1).is_some());
    assert_eq!((expired(&mut bed), bed.server.players().count()), (vec![], 4));
}

#[test]
fn a_player_who_quit_keeps_its_seat_from_a_login_that_is_refused() {
    let mut bed = full(1);
    let ann = enter(&mut bed, "Ann", 1).unwrap();
    quit(&mut bed, ann);
    bed.server.set_login_hook(|_| Answer::Refuse("no".into()));
    assert!(enter(&mut bed, "Bob", 2).is_none());
    assert_eq!(expired(&mut bed), [""; 0]);
}

#[test]
fn a_host_yields_the_kept_seats_that_it_holds_beyond_four() {
    let mut bed = full(8);
    let ann = enter(&mut bed, "Ann", 1).unwrap();
    crash(&mut bed, &[ann]);
    for number in 0..6 {
        let sock = enter(&mut bed, &format!("Sock{number}"), 66).unwrap();
        crash(&mut bed, &[sock]);
    }
    let bob = enter(&mut bed, "Bob", 2).unwrap();
    quit(&mut bed, bob);
    let admitted = ["Cat", "Dan", "Eve", "Fay"].map(|it| enter(&mut bed, it, 3).is_some());
    assert_eq!(admitted, [true, true, true, false]);
    assert_eq!(expired(&mut bed), ["Bob", "Sock0", "Sock1"]);
}

#[test]
fn no_limit_is_written_as_zero() {
    let mut config = config::Config::default();
    config.set("MaxPlayers=0").unwrap();
    let mut bed = yard(|settings| *settings = config.settings().unwrap());
    (0..20).for_each(|number| _ = bed.join(&format!("P{number}")));
    assert_eq!(bed.server.players().count(), 20);
}

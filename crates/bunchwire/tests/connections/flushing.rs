//! The reliable data that is still on its way when a connection closes.

use crate::support::*;
use bunchwire::internals::guards;

const CALL_BYTES: usize = 60_000;

fn upload(bed: &mut Testbed, calls: usize) -> Peer {
    let ann = join(bed, "Ann");
    let chest = owned_crate(bed, ann);
    bed.settle();
    (0..calls).for_each(|_| bed[ann].call(chest, Upload(vec![7; CALL_BYTES])).unwrap());
    ann
}

fn download(bed: &mut Testbed, calls: usize) -> Peer {
    let ann = join(bed, "Ann");
    let chest = owned_crate(bed, ann);
    bed.settle();
    (0..calls).for_each(|_| bed.server.call(chest, Download(vec![7; CALL_BYTES])).unwrap());
    ann
}

fn links() -> [Conditions; 3] {
    [Conditions::CLEAN, rough(), delayed(0.15).with_bandwidth(20_000)]
}

#[test]
fn a_disconnect_waits_while_its_calls_still_get_through() {
    for link in links() {
        let mut bed = bed();
        let ann = upload(&mut bed, 2);
        bed.network.set_all(link);
        bed[ann].disconnect();
        bed.step();
        assert_eq!(bed[ann].actors().count(), 0);
        bed.run_until(|bed| bed[ann].is_settled() && bed.server.is_settled());
        let (events, ending) = (bed.server_events(), only(closings(&bed.events(ann))));
        assert_eq!(server_calls::<Upload>(&events).len(), 2, "{link:?}");
        assert_eq!(
            (ending.to_string(), departures(&events)),
            ("disconnect".to_owned(), vec![ending])
        );
    }
}

#[test]
fn reconnecting_does_not_replace_a_connection_whose_calls_are_on_their_way() {
    let mut bed = bed();
    let ann = upload(&mut bed, 2);
    bed[ann].reconnect().unwrap();
    bed.settle();
    assert_eq!(server_calls::<Upload>(&bed.server_events()).len(), 2);
    let events = bed.events(ann);
    let closed = events.iter().position(|event| matches!(event, ClientEvent::Closed(_))).unwrap();
    assert_eq!(resumptions(&events[closed..]), [true]);
}

#[test]
fn a_kick_and_a_shutdown_wait_too() {
    for (link, kicks) in links().into_iter().flat_map(|it| [(it, true), (it, false)]) {
        let mut bed = bed();
        let ann = download(&mut bed, 2);
        bed.network.set_all(link);
        match kicks {
            true => bed.server.kick(bed.player(ann), "bye").unwrap(),
            false => bed.server.shut_down("bye"),
        }
        bed.steps(2);
        assert_eq!(departures(&bed.server_events()).len(), 1, "the game does not wait");
        bed.run_until(|bed| bed.server.connections().count() == 0);
        let events = bed.events(ann);
        assert_eq!(client_calls::<Download>(&events).len(), 2, "{link:?}");
        let ending = only(closings(&events));
        assert_eq!((ending.detail.as_str(), ending.undelivered_bytes), ("bye", 0));
        assert!(bed.server_events().is_empty());
    }
}

#[test]
fn a_disconnect_that_gives_up_tells_both_ends_how_much_did_not_arrive() {
    let mut bed = bed();
    let ann = upload(&mut bed, 1);
    bed.network.choose(usize::MAX, Fate::Drop, |packet| packet.has(|bunch| bunch.fragment));
    bed[ann].disconnect();
    bed.step();
    let took = bed.run_until(|bed| bed[ann].state() == ClientState::Idle);
    assert!(took < guards::CLOSE_FLUSH + seconds(0.2), "{took:?}");
    let ending = only(closings(&bed.events(ann)));
    assert!((CALL_BYTES..CALL_BYTES + 1000).contains(&ending.undelivered_bytes), "{ending:?}");
    assert_says(&ending, EndReason::Disconnect, &format!("{} bytes", ending.undelivered_bytes));
    bed.steps(2);
    assert_eq!(departures(&bed.server_events()), [ending]);
}

#[test]
fn a_peer_that_takes_a_little_at_a_time_holds_up_a_shutdown_only_so_long() {
    let mut bed = bed();
    let ann = download(&mut bed, 20);
    let mut fragments = 0;
    bed.network.choose(usize::MAX, Fate::Drop, move |packet| {
        packet.has(|bunch| bunch.fragment) && {
            fragments += 1;
            fragments % 4 != 0
        }
    });
    bed.server.shut_down("bye");
    let took = bed.run_until(|bed| bed.server.is_shut_down());
    let bound = guards::CLOSE_FLUSH_TOTAL;
    assert!((bound..bound + seconds(0.5)).contains(&took), "{took:?}");
    let ending = only(closings(&bed.events(ann)));
    let lost = format!("{} bytes", ending.undelivered_bytes);
    assert!(ending.detail == "bye" && ending.undelivered_bytes > CALL_BYTES, "{ending:?}");
    assert!(ending.to_string().contains(&lost), "{ending}");
    let warning = bed.server_events().pop();
    assert!(matches!(warning, Some(ServerEvent::Warning(text)) if text.contains(&lost)));
}

#[test]
fn a_kick_waits_for_calls_that_have_no_channel_yet_or_counts_them() {
    for is_reachable in [true, false] {
        let mut bed = bed();
        let ann = join(&mut bed, "Ann");
        let (chest, player) = (owned_crate(&mut bed, ann), bed.player(ann));
        bed.settle();
        let way_back = if is_reachable { delayed(0.2) } else { Conditions::OUTAGE };
        bed.network.set_one_way(ann, Direction::ToServer, way_back);
        // A sub-object's calls wait until its spawn is acknowledged.
        let lid = bed.server.spawn_sub_object(chest, Crate::default()).unwrap();
        bed.server.call(lid, Download(vec![7; 5000])).unwrap();
        bed.server.kick(player, "bye").unwrap();
        bed.run_until(|bed| bed[ann].state() == ClientState::Idle);
        let events = bed.events(ann);
        assert_eq!(client_calls::<Download>(&events).len(), usize::from(is_reachable));
        assert_eq!(only(closings(&events)).undelivered_bytes > 5000, !is_reachable);
    }
}

//! Child players, who share their connection with the first.

use crate::support::*;

fn ask_for(bed: &mut Testbed, peer: Peer, name: &str) {
    bed[peer].add_child(&format!("?PlayerName={name}").parse().unwrap()).unwrap();
    bed.settle();
}

/// Ann's client, with a further player and that player's pawn.
fn with_child(bed: &mut Testbed) -> (Peer, PlayerId, Handle<Pawn>) {
    let ann = join(bed, "Ann");
    ask_for(bed, ann, "Kid");
    let kid = bed.server.owning_player(bed[ann].players()[1].controller).unwrap();
    bed.events(ann);
    bed.server_events();
    (ann, kid, bed.server.handle(bed.server.pawn(kid).unwrap()).unwrap())
}

fn players_left(events: &[ClientEvent]) -> Vec<(String, Ending)> {
    let left = |event: &ClientEvent| match event {
        ClientEvent::ChildLeft { name, ending, .. } => Some((name.clone(), ending.clone())),
        _ => None,
    };
    events.iter().filter_map(left).collect()
}

#[test]
fn a_child_has_its_own_controller_pawn_and_calls_on_the_shared_connection() {
    let mut bed = bed();
    let (ann, kid, pawn) = with_child(&mut bed);
    assert_eq!(only(bed.server.connections()).players, [bed.player(ann), kid]);
    assert_ne!(pawn, pawn_of(&bed, ann));
    bed[ann].call(pawn, Poke(1)).unwrap();
    bed.server.call(pawn, Tell(2)).unwrap();
    bed.settle();
    assert!(matches!(only(bed.server_events()), ServerEvent::Rpc { player, .. } if player == kid));
    assert_eq!(tells(&bed.events(ann)), [2]);
}

#[test]
fn a_childs_view_adds_to_the_connections_until_the_child_leaves() {
    let mut bed = bed();
    let (ann, _, pawn) = with_child(&mut bed);
    let [near, far] = [0.0, 1000.0]
        .map(|x| bed.server.spawn(Crate { position: [x, 0.0, 0.0], ..Crate::default() }).unwrap());
    let sees = |bed: &mut Testbed| {
        bed.run(seconds(6.0));
        [near, far].map(|actor| bed[ann].contains(actor))
    };
    assert_eq!(sees(&mut bed), [true, false]);
    bed.server[pawn].position[0] = 1000.0;
    assert_eq!(sees(&mut bed), [true, true]);
    let controller = bed[ann].players()[1].controller;
    bed[ann].remove_child(controller).unwrap();
    assert_eq!(sees(&mut bed), [true, false]);
}

#[test]
fn kicking_a_child_leaves_the_connection_and_tells_each_end_once() {
    let mut bed = bed();
    let (ann, kid, pawn) = with_child(&mut bed);
    bed.server.kick(kid, "bedtime").unwrap();
    bed.settle();
    let (name, ending) = only(players_left(&bed.events(ann)));
    assert_says(&ending, EndReason::Kicked, "bedtime");
    assert_eq!((name.as_str(), departures(&bed.server_events())), ("Kid", vec![ending]));
    assert!(only(bed[ann].players()).name == "Ann" && !bed[ann].contains(pawn));
}

#[test]
fn a_child_that_leaves_is_kept_out_of_its_clients_hands_and_can_resume() {
    let mut bed = bed();
    let (ann, kid, pawn) = with_child(&mut bed);
    let [first, second] = [0, 1].map(|at| bed[ann].players()[at].controller);
    assert_eq!(bed[ann].remove_child(first), Err(ClientError::NotAChild));
    bed[ann].remove_child(second).unwrap();
    bed.settle();
    assert_eq!(only(players_left(&bed.events(ann))).1.reason, EndReason::Disconnect);
    assert!(bed[ann].contains(pawn) && !bed[ann].owns(pawn) && !bed[ann].contains(second));

    ask_for(&mut bed, ann, "Kid");
    assert_eq!(resumptions(&bed.events(ann)), [true]);
    assert!(bed[ann].owns(pawn) && bed.server.owning_player(pawn) == Some(kid));
}

#[test]
fn a_child_resumes_only_through_the_key_that_it_came_with() {
    let mut bed = bed();
    let (ann, _, pawn) = with_child(&mut bed);
    bed.kill(ann);
    for (owner, gets_it) in [("Eve", false), ("Ann", true)] {
        let peer = bed.join(owner);
        ask_for(&mut bed, peer, "Kid");
        assert_eq!(bed[peer].owns(pawn), gets_it);
    }
}

#[test]
fn kicking_the_first_player_ends_the_connection_for_all_on_it() {
    let mut bed = bed();
    let (ann, ..) = with_child(&mut bed);
    bed.server.kick(bed.player(ann), "out").unwrap();
    bed.settle();
    let ending = only(closings(&bed.events(ann)));
    assert_eq!(departures(&bed.server_events()), [ending.clone(), ending]);
    assert_eq!(only(bed.server.players()).name, "Kid", "only the kicked player loses its actors");
}

#[test]
fn a_refused_child_does_not_end_the_connection() {
    let mut bed = bed_with(|settings| settings.max_players = 5);
    bed.server.set_login_hook(|login| match login.name.as_str() {
        "Rude" if login.is_child => Answer::Refuse("not that name".into()),
        _ => Answer::Admit,
    });
    let (ann, ..) = with_child(&mut bed);
    let bob = join(&mut bed, "Bob");
    for (peer, name, words) in [
        (ann, "Rude", Some("not that name")),
        (ann, "Kid", Some("already on this connection")),
        (ann, "Third", None),
        (ann, "Fourth", None),
        (ann, "Fifth", Some("at most 4 players")),
        (bob, "Sixth", Some("server full")),
    ] {
        ask_for(&mut bed, peer, name);
        let mut refusals = players_left(&bed.events(peer));
        assert_eq!(refusals.len(), usize::from(words.is_some()), "{name}");
        if let Some(((refused, ending), words)) = refusals.pop().zip(words) {
            assert_eq!(refused, name);
            assert_says(&ending, EndReason::Refused, words);
        }
    }
    assert_eq!((bed[ann].players().len(), bed[bob].players().len()), (4, 1));
}

#[test]
fn a_child_that_comes_and_goes_over_a_rough_link_ends_up_consistent() {
    let mut bed = bed();
    let (ann, _, pawn) = with_child(&mut bed);
    bed.network.set_all(rough());
    for _ in 0..30 {
        let controller = bed[ann].players()[1].controller;
        bed[ann].remove_child(controller).unwrap();
        bed[ann].add_child(&"?PlayerName=Kid".parse().unwrap()).unwrap();
        bed.run_until(|bed| !resumptions(&bed.events(ann)).is_empty());
    }
    bed.settle();
    assert!(bed[ann].owns(pawn) && bed[ann].players().len() == 2);
}

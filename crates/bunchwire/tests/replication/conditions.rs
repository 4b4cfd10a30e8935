//! Property conditions, ownership and roles.

use crate::game::*;

fn filled(value: u32) -> Chest {
    Chest {
        position: [0.0; 3],
        public: value,
        initial: value,
        owner: value,
        others: value,
        autonomous: value,
        simulated: value,
        custom: value,
        gold: value,
        loot: vec![value],
        diary: value.to_string(),
    }
}

/// What a client has of the properties that depend on ownership: the owner's, the others', the
/// autonomous proxy's and the simulated proxies'.
fn by_role(client: &Client, chest: Handle<Chest>) -> [u32; 4] {
    let chest = &client[chest];
    [chest.owner, chest.others, chest.autonomous, chest.simulated]
}

#[test]
fn each_role_gets_its_own_properties_in_the_spawn_and_after() {
    let (mut bed, ann, bob) = duo(bed());
    let [owned, possessed] = [(); 2].map(|()| bed.server.spawn(filled(1)).unwrap());
    give(&mut bed, owned, ann);
    let player = bed.player(ann);
    bed.server.possess(player, possessed).unwrap();
    for value in [1, 2] {
        (bed.server[owned], bed.server[possessed]) = (filled(value), filled(value));
        bed.settle();
        assert_eq!(by_role(&bed[ann], owned), [value, 0, 0, value]);
        assert_eq!(by_role(&bed[ann], possessed), [value, 0, value, 0]);
        assert_eq!(by_role(&bed[bob], owned), [0, value, 0, value]);
        assert_eq!(by_role(&bed[bob], possessed), [0, value, 0, value]);
    }
    let standing = |peer: Peer, actor| (bed[peer].owns(actor), bed[peer].role(actor).unwrap());
    assert_eq!(standing(ann, owned), (true, Role::Simulated));
    assert_eq!(standing(ann, possessed), (true, Role::Autonomous));
    assert_eq!(standing(bob, possessed), (false, Role::Simulated));
}

#[test]
fn an_initial_only_property_comes_with_the_spawn_and_never_after() {
    let (mut bed, ann) = solo(bed());
    let chest = place(&mut bed, filled(1));
    bed.server[chest] = filled(2);
    // Each of these sends the actor whole.
    give(&mut bed, chest, ann);
    bed.settle();
    bed.server.set_owner(chest, None).unwrap();
    for dormancy in [Dormancy::All, Dormancy::Awake] {
        bed.server.set_dormancy(chest, dormancy).unwrap();
        bed.settle();
    }
    let bob = join(&mut bed, "Bob");
    assert_eq!((bed[ann][chest].public, bed[ann][chest].initial), (2, 1));
    assert_eq!(bed[bob][chest].initial, 2);
}

#[test]
fn a_level_actor_that_wakes_does_not_send_its_initial_only_properties_again() {
    let (mut bed, ann) = solo(bed_of(schema().level(Level::new("Vault").place("Safe", filled(1)))));
    let safe = bed.server.placed::<Chest>("Safe").unwrap();
    bed.server[safe] = filled(2);
    for dormancy in [Dormancy::All, Dormancy::Awake] {
        bed.server.set_dormancy(safe, dormancy).unwrap();
        bed.settle();
    }
    assert_eq!((bed[ann][safe].public, bed[ann][safe].initial), (2, 1));
}

#[test]
fn a_value_set_while_its_condition_is_off_arrives_when_that_is_switched_on() {
    let (mut bed, ann) = solo(bed());
    let chest = place(&mut bed, filled(1));
    bed.server.set_custom_condition(chest, Chest::CUSTOM, false).unwrap();
    bed.server[chest] = filled(2);
    bed.settle();
    assert_eq!((bed[ann][chest].public, bed[ann][chest].custom), (2, 1));
    bed.server.set_custom_condition(chest, Chest::CUSTOM, true).unwrap();
    step_with_fate(&mut bed, ToClient, Fate::Drop);
    bed.settle();
    assert_eq!(bed[ann][chest].custom, 2);
}

#[test]
fn a_change_of_owner_sends_each_side_what_has_become_visible() {
    let (mut bed, ann, bob) = duo(bed());
    let (chest, players) =
        (bed.server.spawn(filled(1)).unwrap(), [ann, bob].map(|it| bed.player(it)));
    bed.server.possess(players[0], chest).unwrap();
    bed.settle();
    bed.events(ann);
    bed.server.possess(players[1], chest).unwrap();
    step_with_fate(&mut bed, ToClient, Fate::Drop);
    bed.settle();
    assert_eq!([by_role(&bed[ann], chest), by_role(&bed[bob], chest)], [[1; 4]; 2]);
    assert_eq!(bed[bob][chest].diary, "1");
    assert_eq!([ann, bob].map(|peer| bed[peer].pawn()), [None, Some(chest.id())]);
    let is_news = |event: &ClientEvent| matches!(event, ClientEvent::Changed(change) if change.actor == chest && change.relations);
    assert!(bed.events(ann).iter().any(is_news));

    // The former owner keeps the last values that it was allowed.
    bed.server[chest] = filled(2);
    bed.settle();
    assert_eq!(
        [by_role(&bed[ann], chest), by_role(&bed[bob], chest)],
        [[1, 2, 1, 2], [2, 1, 2, 1]]
    );
    assert_eq!([ann, bob].map(|peer| bed[peer][chest].diary.clone()), ["1", "2"]);
}

#[test]
fn ownership_follows_a_chain_of_owners() {
    let (mut bed, ann, bob) = duo(bed());
    let (bag, chest) = (owned_crate(&mut bed, ann), place(&mut bed, filled(1)));
    bed.server.set_owner(chest, Some(bag.id())).unwrap();
    bed.settle();
    assert_eq!([ann, bob].map(|peer| bed[peer].owns(chest)), [true, false]);
    give(&mut bed, bag, bob);
    bed.settle();
    assert_eq!([ann, bob].map(|peer| bed[peer].owns(chest)), [false, true]);
    bed.server.destroy(bag);
    bed.settle();
    assert!(bed[bob].contains(chest) && !bed[bob].owns(chest));
}

#[test]
fn a_chests_contents_go_only_to_whoever_has_it_open() {
    let (mut bed, ann, bob) = duo(bed());
    let (chest, opener) = (place(&mut bed, filled(1)), bed.player(ann));
    let contents = |client: &Client| (client[chest].gold, client[chest].loot.clone());
    assert_eq!(contents(&bed[ann]), (0, vec![]));
    for (is_open, value, expected) in [(true, 1, 1), (true, 2, 2), (false, 3, 2), (true, 3, 3)] {
        for property in [Chest::GOLD, Chest::LOOT] {
            bed.server.set_revealed_to(chest, property, opener, is_open).unwrap();
        }
        bed.server[chest] = filled(value);
        bed.settle();
        assert_eq!(contents(&bed[ann]), (expected, vec![expected]));
        assert_eq!(contents(&bed[bob]), (0, vec![]));
    }
}

#[test]
fn a_late_joiner_gets_all_that_it_may_see_and_nothing_else() {
    let (mut bed, ann) = solo(bed());
    let actor = owned_crate(&mut bed, ann);
    bed.settle();
    let public = Crate { health: 1, label: "shared".into(), ..Crate::default() };
    bed.server[actor] = Crate { code: 1234, secret: "mine".into(), ..public.clone() };
    let bob = join(&mut bed, "Bob");
    assert_eq!((&bed[ann][actor], &bed[bob][actor]), (&bed.server[actor], &public));
    assert!(!bed[bob].contains(bed[ann].players()[0].controller));
}

#[test]
fn a_property_without_the_condition_cannot_be_switched_or_revealed() {
    let (mut bed, ann) = solo(bed());
    let (chest, player) = (place(&mut bed, filled(1)), bed.player(ann));
    let error = bed.server.set_custom_condition(chest, Chest::PUBLIC, false).unwrap_err();
    assert!(error.to_string().contains("#[net(custom)]"), "{error}");
    let error = bed.server.set_revealed_to(chest, Chest::OWNER, player, true).unwrap_err();
    assert!(error.to_string().contains("#[net(per_player)]"), "{error}");
}

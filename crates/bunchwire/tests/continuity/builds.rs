//! Clients and servers of different builds.

use crate::support::*;
use crate::versions::*;

fn old_client_on_new_server() -> (Testbed, Peer, Handle<new::Hero>, Handle<old::Hero>) {
    let mut bed = bed_of_build(new::setup());
    bed.network.set_all(rough());
    let ann = join_with(&mut bed, "Ann", &old::setup());
    let (theirs, ours) = (on_server(&bed, ann), on_client(&bed, ann));
    bed.events(ann);
    (bed, ann, theirs, ours)
}

#[test]
fn values_go_by_name_and_take_the_nearest_that_the_client_can_hold() {
    let (mut bed, ann, theirs, ours) = old_client_on_new_server();
    let door = bed.server.placed_id("Back");
    bed.server[theirs] = new::Hero {
        position: [1.3, -2000.0],
        health: 300,
        shield: 5,
        stance: new::Stance::Running(7),
        habits: vec![new::Stance::Running(2), new::Stance::Sliding, new::Stance::Standing],
        name: "Ann".into(),
        friend: door,
        gold: 9,
    };
    bed.settle();
    let expected = old::Hero {
        position: [1.5, -1000.0],
        health: 255,
        stance: old::Stance::Running(7),
        habits: vec![old::Stance::Running(2), old::Stance::Standing],
        name: "Ann".into(),
        friend: door,
        ..Default::default()
    };
    assert_eq!(bed[ann][ours], expected);

    bed.server[theirs].stance = new::Stance::Sliding;
    bed.settle();
    assert_eq!(bed[ann][ours].stance, old::Stance::Standing);
}

#[test]
fn a_change_that_the_client_cannot_see_raises_no_event() {
    let (mut bed, ann, theirs, ours) = old_client_on_new_server();
    (bed.server[theirs].shield, bed.server[theirs].position) = (1, [0.1, 0.0]);
    bed.settle();
    assert!(bed.events(ann).is_empty());

    (bed.server[theirs].shield, bed.server[theirs].health) = (2, 3);
    bed.settle();
    let events = bed.events(ann);
    assert_eq!((events.len(), changes_of(&events, ours, old::Hero::HEALTH)), (1, 1));
}

#[test]
fn motion_and_patches_converge_on_a_rough_link() {
    let (mut bed, ann, theirs, ours) = old_client_on_new_server();
    bed.network.set_all(rough());
    for step in 1..=200 {
        let hero = &mut bed.server[theirs];
        hero.position[0] = f32::from(step) * 0.25;
        hero.habits
            .insert(0, [new::Stance::Sliding, new::Stance::Running(step)][usize::from(step % 2)]);
        hero.habits.truncate(4);
        bed.step();
    }
    bed.settle();
    assert_eq!(bed[ann][ours].position, [50.0, 0.0]);
    assert_eq!(bed[ann][ours].habits, [199, 197].map(old::Stance::Running));
}

#[test]
fn an_actor_of_a_class_that_the_client_lacks_is_left_out() {
    let (mut bed, ann, theirs, ours) = old_client_on_new_server();
    let drone = bed.server.spawn(new::Drone::default()).unwrap();
    let part = bed.server.spawn_sub_object(theirs, new::Drone::default()).unwrap();
    bed.server[theirs].friend = Some(drone.id());
    for charge in 0..20 {
        for it in [drone, part] {
            bed.server[it] = new::Drone { charge, log: vec![charge.into(); 3] };
            bed.server.call(it, new::Dance).unwrap();
        }
        bed.step();
    }
    bed.settle();
    assert!(!bed[ann].contains(drone) && !bed[ann].contains(part));
    assert_eq!(bed[ann][ours].friend, None);
    assert!(bed.server.destroy(drone) && bed.server.destroy(part));
    bed.settle();
    assert!(bed.events(ann).is_empty());
}

#[test]
fn calls_go_by_name_in_both_directions() {
    let (mut bed, ann, theirs, ours) = old_client_on_new_server();
    bed.server.call(theirs, new::Dance).unwrap();
    bed.server.call(theirs, new::Wave { hand: "left".into(), times: 3 }).unwrap();
    bed[ann].call(ours, old::Order(old::Stance::Running(4))).unwrap();
    let lacking =
        [bed[ann].call(ours, old::Taunt), bed[ann].call(ours, old::Order(old::Stance::Crawling))];
    assert_eq!(lacking, ["Taunt", "Order"].map(|it| Err(CallError::ServerLacks(it.into()))));
    bed.settle();
    let events = bed.events(ann);
    assert_eq!(
        (events.len(), client_calls(&events)),
        (1, vec![(ours.id(), old::Wave { times: 3 })])
    );
    assert_eq!(
        server_calls(&bed.server_events()),
        [(ours.id(), new::Order(new::Stance::Running(4)))]
    );
}

#[test]
fn level_actors_go_by_name() {
    let (mut bed, ann, ..) = old_client_on_new_server();
    let front = bed.server.placed::<new::Door>("Front").unwrap();
    bed.server[front].open = true;
    bed.settle();
    let is_open = |name| Some(bed[ann][bed[ann].placed::<old::Door>(name)?].open);
    assert_eq!(
        ["Front", "Back", "Side", "Cellar"].map(is_open),
        [Some(true), Some(false), Some(false), None]
    );
    assert_eq!(bed[ann].placed_id("Front"), Some(front.id()));
}

#[test]
fn a_newer_client_has_defaults_and_its_own_level_values_for_what_the_server_lacks() {
    let mut bed = bed_of_build(old::setup());
    let ann = join_with(&mut bed, "Ann", &new::setup());
    let theirs = on_server::<old::Hero>(&bed, ann);
    (bed.server[theirs].health, bed.server[theirs].mana) = (7, 8);
    bed.server.call(theirs, old::Wave { times: 2 }).unwrap();
    bed.settle();
    assert_eq!(
        bed[ann][on_client::<new::Hero>(&bed, ann)],
        new::Hero { health: 7, ..Default::default() }
    );
    assert_eq!(
        client_calls(&bed.events(ann)),
        [(theirs.id(), new::Wave { hand: String::new(), times: 2 })]
    );
    assert_eq!(bed[ann][bed[ann].placed::<new::Door>("Front").unwrap()].weight, 9);
}

#[test]
fn the_game_can_ask_what_a_client_lacks() {
    let (mut bed, ann, ..) = old_client_on_new_server();
    let bob = join_with(&mut bed, "Bob", &new::setup());
    let (ann, bob, server) = (bed.player(ann), bed.player(bob), &bed.server);
    for part in
        ["Drone", "Hero.shield", "Hero.stance.Sliding", "Hero.Dance", "Hero.Wave.hand", "/Cave"]
    {
        assert_eq!(
            (server.lacks(ann, part), server.lacks(bob, part)),
            (Ok(true), Ok(false)),
            "{part}"
        );
        assert!(server.lacking(ann).any(|it| it == part));
    }
    assert_eq!(server.lacks(ann, "Hero.stance.Running"), Ok(false));
    assert!(server.lacks(ann, "Hero.sheild").unwrap_err().to_string().contains("Hero.shield"));
    assert_eq!(server.lacking(bob).count(), 0);
}

#[test]
fn a_change_that_cannot_be_mapped_is_refused_with_its_class_and_property() {
    let mut bed = bed_of_build(new::setup());
    let ann = open_with(&mut bed, "Ann", &broken::setup());
    let ending = ending_of(&mut bed, ann);
    assert_eq!(ending.reason, EndReason::Refused);
    assert!(ending.detail.contains("Hero.name: text cannot become an integer"), "{ending}");
    assert_eq!(bed.server.players().count(), 0);
}

#[test]
fn unless_both_state_the_same_version_differing_schemas_are_refused() {
    for (server, client) in [(None, None), (Some(7), None), (None, Some(7)), (Some(7), Some(8))] {
        let (mut theirs, mut ours) = (new::setup(), old::setup());
        (theirs.settings.network_version, ours.settings.network_version) = (server, client);
        let mut bed = bed_of_build(theirs);
        let ann = open_with(&mut bed, "Ann", &ours);
        let ending = ending_of(&mut bed, ann);
        assert!(ending.detail.starts_with("network version mismatch"), "{ending}");
    }
}

#[test]
fn a_schema_that_takes_many_packets_arrives_on_a_rough_link() {
    let name = |at: u32| format!("Door{:x}", at.wrapping_mul(0x9e37_79b9));
    let hall = (0..5000)
        .fold(Level::new("Hall"), |it, at| it.place_dormant(name(at), new::Door::default()));
    let schema = Schema::builder().actor::<new::Hero>().actor::<new::Door>().level(hall);
    let mut bed = bed_of_build(setup_of(schema, |it| it.network_version = Some(7)));
    bed.network.set_all(rough());
    let ann = join_with(&mut bed, "Ann", &old::setup());
    assert_eq!(bed[ann].iter::<old::Door>().count(), 5000);
}

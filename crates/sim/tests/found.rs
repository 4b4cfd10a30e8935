//! Faults that the simulation found, or that writing its model did, each cut down to a few lines.

use bunchwire::testkit::{Conditions, Direction, Fate, Peer, Testbed};
use bunchwire::{
    Actor, ActorId, ClientEvent, Dormancy, Handle, Level, PlayerId, Relevancy, Role, Rpc, Schema,
    Settings, Setup, Viewpoint,
};

#[derive(Actor, Clone, Default)]
#[net(cull_distance = 100.0, rpcs(Shout, Upload))]
struct Thing {
    #[net(position)]
    position: [f32; 3],
    count: u32,
    #[net(initial_only)]
    born: u32,
    #[net(per_player)]
    loot: u32,
    blob: Vec<u8>,
}

#[derive(Actor, Default)]
#[net(rpcs(Shout))]
struct Part {
    count: u32,
}

#[derive(Rpc)]
#[net(multicast, reliable)]
struct Shout(u32);

#[derive(Rpc)]
#[net(server)]
struct Upload(Vec<u8>);

const FAR: f32 = 1000.0;

/// A server, and one player who looks from the origin.
fn start() -> (Testbed, Peer, PlayerId) {
    start_with(|_| {})
}

fn start_with(configure: fn(&mut Settings)) -> (Testbed, Peer, PlayerId) {
    let schema = Schema::builder().actor::<Thing>().actor::<Part>().level(Level::new("Lobby"));
    let schema = schema.level(Level::new("Town").place("Gate", Thing::default()));
    let mut setup = Setup::new(schema.build().unwrap());
    configure(&mut setup.settings);
    let mut bed = Testbed::new(setup, 1).unwrap();
    let ann = bed.join("Ann");
    let player = bed.player(ann);
    (bed, ann, player)
}

fn spawn_at(bed: &mut Testbed, x: f32) -> Handle<Thing> {
    bed.server
        .spawn(Thing { position: [x, 0.0, 0.0], born: 7, loot: 9, ..Thing::default() })
        .unwrap()
}

fn add_child(bed: &mut Testbed, peer: Peer) -> PlayerId {
    bed[peer].add_child(&"?PlayerName=Kid".parse().unwrap()).unwrap();
    bed.settle();
    bed.server.owning_player(bed[peer].players()[1].controller).unwrap()
}

fn shouts(bed: &mut Testbed, peer: Peer) -> Vec<(ActorId, u32)> {
    let shout = |event| match event {
        ClientEvent::Rpc(call) => call.get().map(|Shout(number)| (call.actor(), number)),
        _ => None,
    };
    bed.events(peer).into_iter().filter_map(shout).collect()
}

#[test]
fn what_follows_an_owner_only_actor_leaves_its_former_owner_without_grace() {
    let (mut bed, ann, player) = start();
    let (bag, tag) = (spawn_at(&mut bed, 0.0), spawn_at(&mut bed, 0.0));
    let controller = bed.server.controller(player).unwrap();
    bed.server.set_relevancy(bag, Relevancy::OwnerOnly).unwrap();
    bed.server.set_relevancy(tag, Relevancy::With(bag.id())).unwrap();
    bed.server.set_owner(bag, Some(controller.id())).unwrap();
    bed.settle();
    assert!(bed[ann].contains(tag));
    bed.server.set_owner(bag, None).unwrap();
    bed.step();
    assert!(!bed[ann].contains(tag));
}

#[test]
fn becoming_owner_only_ends_a_grace_that_has_begun() {
    let (mut bed, ann, _) = start();
    let thing = spawn_at(&mut bed, 0.0);
    bed.settle();
    bed.server[thing].position[0] = FAR;
    bed.steps(3);
    assert!(bed[ann].contains(thing));
    bed.server.set_relevancy(thing, Relevancy::OwnerOnly).unwrap();
    bed.step();
    assert!(!bed[ann].contains(thing));
}

#[test]
fn a_copy_that_wakes_after_a_forced_destroy_has_its_initial_values() {
    let (mut bed, ann, _) = start();
    let thing = spawn_at(&mut bed, 0.0);
    bed.server.set_dormancy(thing, Dormancy::All).unwrap();
    bed.settle();
    bed[ann].force_destroy(thing).unwrap();
    bed.settle();
    assert!(!bed[ann].contains(thing));
    bed.server.set_dormancy(thing, Dormancy::Awake).unwrap();
    bed.settle();
    assert_eq!(bed[ann][thing].born, 7);
}

#[test]
fn a_pawn_that_is_disowned_and_possessed_in_one_tick_is_autonomous() {
    let (mut bed, _, player) = start();
    let (bob, pawn) = (bed.join("Bob"), spawn_at(&mut bed, 0.0));
    bed.server.possess(player, pawn).unwrap();
    bed.settle();
    let heir = bed.player(bob);
    bed.server.set_owner(pawn, None).unwrap();
    bed.server.possess(heir, pawn).unwrap();
    bed.settle();
    assert_eq!(bed[bob].role(pawn), Some(Role::Autonomous));
}

#[test]
fn a_returning_child_gets_what_was_revealed_of_a_dormant_actor() {
    let (mut bed, ann, _) = start();
    let (chest, child) = (spawn_at(&mut bed, 0.0), add_child(&mut bed, ann));
    let controller = bed[ann].players()[1].controller;
    bed.server.set_dormancy(chest, Dormancy::All).unwrap();
    bed[ann].remove_child(controller).unwrap();
    bed.settle();
    bed.server.set_revealed_to(chest, Thing::LOOT, child, true).unwrap();
    bed.settle();
    assert_eq!(bed[ann][chest].loot, 0);
    assert_eq!(add_child(&mut bed, ann), child);
    assert_eq!(bed[ann][chest].loot, 9);
}

#[test]
fn a_change_made_awake_arrives_although_the_actor_sleeps_before_its_channel_opens() {
    let (mut bed, ann, _) = start();
    bed[ann].set_manual_loading(true);
    bed.server.travel("Town", &[]).unwrap();
    let gate = bed.server.placed::<Thing>("Gate").unwrap();
    bed.steps(3);
    bed.server[gate].count = 1;
    bed.step();
    bed.server.set_dormancy(gate, Dormancy::All).unwrap();
    bed.step();
    assert!(!bed[ann].contains(gate));
    bed[ann].finish_loading();
    bed.settle();
    assert_eq!(bed[ann][gate].count, 1);
}

#[test]
fn a_view_follows_a_pawn_that_is_torn_off() {
    let (mut bed, ann, player) = start();
    let [pawn, cart, landmark] = [0.0, FAR, FAR].map(|x| spawn_at(&mut bed, x));
    bed.server.possess(player, pawn).unwrap();
    bed.server.tear_off(pawn).unwrap();
    bed.settle();
    bed.server.attach(pawn, Some(cart.id())).unwrap();
    bed.settle();
    assert!(!bed[ann].contains(landmark), "attaching does not move the pawn");
    bed.server[pawn].position = [0.0; 3];
    bed.settle();
    assert!(bed[ann].contains(landmark));
}

#[test]
fn a_late_tear_off_has_the_attachment_that_its_position_is_relative_to() {
    let (mut bed, ann, player) = start();
    let [cart, rider] = [50.0, 51.0].map(|x| spawn_at(&mut bed, x));
    bed.server.attach(rider, Some(cart.id())).unwrap();
    bed.settle();
    // The tear-off has to wait for this close to be acknowledged.
    bed.network.set_all(Conditions::OUTAGE);
    for hidden in [true, false] {
        bed.server.set_hidden_from(rider, player, hidden).unwrap();
        bed.step();
    }
    bed.server.tear_off(rider).unwrap();
    bed.step();
    bed.server.attach(rider, None).unwrap();
    bed.settle();
    assert_eq!(bed[ann].role(rider), Some(Role::Authority));
    assert_eq!(bed[ann].position(rider), Some([51.0, 0.0, 0.0]));
}

#[test]
fn a_leader_that_comes_into_view_as_it_is_destroyed_brings_no_follower() {
    let (mut bed, ann, player) = start();
    let [leader, follower] = [FAR; 2].map(|x| spawn_at(&mut bed, x));
    bed.server.set_relevancy(follower, Relevancy::With(leader.id())).unwrap();
    bed.settle();
    bed.server.set_viewpoint(player, Viewpoint::At([FAR, 0.0, 0.0])).unwrap();
    bed.server.destroy(leader);
    bed.settle();
    let is_spawn = |event: &_| matches!(event, ClientEvent::Spawned(id) if *id == follower);
    assert!(!bed.events(ann).iter().any(is_spawn));
}

#[test]
fn a_hidden_leader_hides_nothing_once_it_is_destroyed() {
    let (mut bed, ann, player) = start();
    let [leader, follower] = [0.0; 2].map(|x| spawn_at(&mut bed, x));
    bed.server.set_relevancy(follower, Relevancy::With(leader.id())).unwrap();
    bed.server.set_viewpoint(player, Viewpoint::Actor(follower.id())).unwrap();
    bed.server.set_hidden_from(leader, player, true).unwrap();
    let bob = bed.join("Bob");
    bed.settle();
    assert!(!bed[ann].contains(follower) && bed[bob].contains(leader));
    bed.server.destroy(leader);
    bed.settle();
    assert!(bed[ann].contains(follower));
}

#[test]
fn a_sub_object_whose_class_is_loading_is_kept_to_finish_its_calls() {
    let (mut bed, ann, _) = start();
    let thing = spawn_at(&mut bed, 0.0);
    let part = bed.server.spawn_sub_object(thing, Part::default()).unwrap();
    bed[ann].set_class_loading("Part", true).unwrap();
    bed.server.call(part, Shout(1)).unwrap();
    bed.server.destroy(part);
    bed.settle();
    assert_eq!(shouts(&mut bed, ann), []);
    bed[ann].set_class_loading("Part", false).unwrap();
    bed.step();
    assert_eq!(shouts(&mut bed, ann), [(part.id(), 1)]);
    assert!(!bed[ann].contains(part));
}

#[test]
fn a_multicast_made_while_hidden_does_not_arrive_later_from_behind_another_call() {
    let (mut bed, ann, player) = start();
    let thing = spawn_at(&mut bed, 0.0);
    let [open, secret] =
        [(); 2].map(|()| bed.server.spawn_sub_object(thing, Part::default()).unwrap());
    bed.server.set_hidden_from(secret, player, true).unwrap();
    // The first call waits for its sub-object's spawn to be acknowledged.
    bed.network.set_all(Conditions::OUTAGE);
    bed.server.call(open, Shout(1)).unwrap();
    bed.server.call(secret, Shout(2)).unwrap();
    bed.step();
    bed.server.set_hidden_from(secret, player, false).unwrap();
    bed.settle();
    assert_eq!(shouts(&mut bed, ann), [(open.id(), 1)]);
}

#[test]
fn half_of_a_clients_unreliable_call_does_not_hold_back_a_large_value() {
    let (mut bed, ann, player) = start_with(|settings| settings.max_buffered_bytes = 12_000);
    let pawn = spawn_at(&mut bed, 0.0);
    bed.server.possess(player, pawn).unwrap();
    bed.settle();
    let mut fragments = 0;
    bed.network.choose(1, Fate::Drop, move |packet| {
        let is_fragment = packet.direction == Direction::ToServer && packet.has(|it| it.fragment);
        fragments += u32::from(is_fragment);
        fragments == 2
    });
    bed.server_events();
    bed[ann].call(pawn, Upload(vec![1; 1500])).unwrap();
    bed.steps(10);
    assert!(bed.server_events().is_empty(), "the call lacks its second half");
    bed.server[pawn].blob = vec![2; 6000];
    bed.settle();
    assert_eq!(bed[ann][pawn].blob, [2; 6000]);
}

#[test]
fn what_is_hidden_as_a_travel_ends_it_is_not_kept_up_to_date_for_its_calls() {
    let (mut bed, ann, player) = start();
    let thing = spawn_at(&mut bed, 0.0);
    let part = bed.server.spawn_sub_object(thing, Part::default()).unwrap();
    // The call waits for the sub-object's spawn to be acknowledged.
    bed.network.set_one_way(ann, Direction::ToServer, Conditions::OUTAGE);
    bed.server.call(part, Shout(1)).unwrap();
    bed.steps(2);
    bed.server.set_hidden_from(part, player, true).unwrap();
    bed.server.travel("Town", &[]).unwrap();
    bed.settle();
    assert_eq!(shouts(&mut bed, ann), []);
}

#[test]
fn a_rider_that_ends_with_its_carrier_is_last_seen_where_it_was_whichever_is_older() {
    for is_rider_older in [true, false] {
        let (mut bed, _, _) = start();
        let (older, younger) = (spawn_at(&mut bed, 10.0), spawn_at(&mut bed, 30.0));
        let (rider, carrier) = if is_rider_older { (older, younger) } else { (younger, older) };
        let (place, (sender, heard)) = (bed.server[rider].position, std::sync::mpsc::channel());
        bed.on_client_event(move |_, client, event| {
            if let ClientEvent::Rpc(_) = event {
                sender.send((client.attached_to(rider), client[rider].position)).unwrap();
            }
        });
        bed.server.attach(rider, Some(carrier.id())).unwrap();
        bed.server.call(rider, Shout(1)).unwrap();
        bed.server.travel("Town", &[]).unwrap();
        bed.settle();
        assert_eq!(Vec::from_iter(heard.try_iter()), [(None, place)]);
    }
}

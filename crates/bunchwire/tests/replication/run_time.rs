//! Actors of any class at run time, and the journal.

use bunchwire::schema::{Class, Condition, Field, Kind, Property, RpcInfo, Steps, Target};
use bunchwire::testkit::{Peer, Testbed};
use bunchwire::{ActorId, CallError, ClientEvent, Level, Schema, ServerEvent, Setup, WorldError};
use serde_json::json;

fn bed() -> (Testbed, Peer) {
    let text = || Kind::Text { max: 8 };
    let mut lamp = Class::new("Lamp");
    let mut code = Property::new("code", Kind::Int { min: 0, max: 99 });
    code.condition = Condition::PerPlayer;
    lamp.properties = vec![
        Property::new("brightness", Kind::Stepped(Steps::new(0.25, 0.0..=1.0))),
        Property::new("labels", Kind::List { item: text().into(), max: 2 }),
        Property::new("twin", Kind::Reference { class: None }),
        code,
    ];
    for (name, target) in [("Flick", Target::Server), ("Buzz", Target::Multicast)] {
        let args =
            vec![Field::new("times", Kind::Int { min: 1, max: 9 }), Field::new("by", text())];
        let mut rpc = RpcInfo::new(name, target, args);
        rpc.reliable = true;
        if target == Target::Server {
            rpc.validate = Some(|args| args.parts().all(|arg| arg.as_int() != Some(9)));
        }
        lamp.rpcs.push(rpc);
    }
    let schema = Schema::builder().class(lamp).class(Class::new("Moth"));
    let schema = schema.level(Level::new("Hall")).level(Level::new("Yard")).build().unwrap();
    let mut bed = Testbed::new(Setup::new(schema), 0).unwrap();
    let ann = bed.join("Ann");
    (bed, ann)
}

#[test]
fn values_go_by_name_or_index_and_a_client_has_the_old_ones() {
    let (mut bed, ann) = bed();
    let [lamp, twin] = ["Lamp"; 2].map(|class| bed.server.spawn_class(class).unwrap());
    bed.server.set_value(lamp, "brightness", 0.3).unwrap();
    bed.server.set_value(lamp, 1, ["on"]).unwrap();
    bed.server.set_value(lamp, "twin", twin).unwrap();
    bed.settle();
    let expected = json!({ "brightness": 0.25, "labels": ["on"], "twin": twin.guid(), "code": 0 });
    assert_eq!(json!(bed[ann].properties(lamp)), expected);
    assert_eq!(json!(bed.server.properties(lamp)), expected);
    assert_eq!(bed[ann].value(lamp, "twin").unwrap().as_actor(), Some(twin));

    bed.server.set_value(lamp, "labels", ["on", "hot"]).unwrap();
    bed.server.destroy(twin);
    bed.settle();
    assert_eq!(bed[ann].value(lamp, "twin").unwrap().as_actor(), None);
    assert_eq!(bed.server.value(lamp, "twin").unwrap().as_actor(), None);

    bed.server.set_value(lamp, "labels", ["on"]).unwrap();
    bed.run_until(|bed| bed[ann].value(lamp, "labels").unwrap().parts().count() == 1);
    assert_eq!(bed[ann].previous_value(lamp, "labels").unwrap().to_json(), json!(["on", "hot"]));
    assert_eq!(bed[ann].item_changes(lamp, "labels").len(), 1);
}

#[test]
fn what_does_not_fit_is_an_error_that_changes_nothing() {
    let (mut bed, ann) = bed();
    let (lamp, player) = (bed.server.spawn_class("Lamp").unwrap(), bed.player(ann));
    let server = &mut bed.server;
    server.set_value(lamp, "labels", ["on"]).unwrap();
    let before = server.properties(lamp);

    assert!(matches!(server.spawn_class("Lump"), Err(WorldError::NoSuchClass(_))));
    assert!(matches!(server.spawn_class(9), Err(WorldError::NoSuchClass(_))));
    assert!(matches!(server.set_value(lamp, 4, 0), Err(WorldError::NoSuchProperty(_))));
    let misfits = [
        server.set_value(lamp, "brightness", "high"),
        server.set_value(lamp, "code", 1.5),
        server.set_value(lamp, "labels", ["a", "b", "c"]),
        server.set_value(lamp, "labels", ["a", "far too long"]),
    ];
    assert!(misfits.iter().all(|it| matches!(it, Err(WorldError::Value(_)))), "{misfits:?}");
    let wrong = server.reveal_property(lamp, "labels", player, true);
    assert_eq!(wrong, Err(WorldError::WrongCondition(Condition::PerPlayer)));
    assert!(matches!(server.call_with(lamp, "Hum", ()), Err(CallError::NoSuchRpc(_))));
    assert!(matches!(server.call_with(lamp, "Buzz", (1,)), Err(CallError::Arguments(_))));
    assert_eq!(server.properties(lamp), before);
}

#[test]
fn calls_go_both_ways_and_a_secret_is_revealed() {
    let (mut bed, ann) = bed();
    let (lamp, player) = (bed.server.spawn_class("Lamp").unwrap(), bed.player(ann));
    bed.server.possess(player, lamp).unwrap();
    bed.server.set_value(lamp, "code", 42).unwrap();
    bed.server.call_with(lamp, "Buzz", (3, "moth")).unwrap();
    bed.settle();
    let Some(ClientEvent::Rpc(call)) =
        bed.events(ann).into_iter().rfind(|it| matches!(it, ClientEvent::Rpc(_)))
    else {
        panic!()
    };
    assert_eq!((call.rpc_index(), call.args()), (1, vec![json!(3), json!("moth")]));
    assert_eq!(bed[ann].value(lamp, "code").unwrap().as_int(), Some(0));

    bed[ann].call_with(lamp, 0, (2, "Ann")).unwrap();
    bed.server.reveal_property(lamp, "code", player, true).unwrap();
    bed.settle();
    let Some(ServerEvent::Rpc { call, .. }) = bed.server_events().pop() else { panic!() };
    assert_eq!(call.value().parts().last().unwrap().to_text().unwrap(), "Ann");
    assert_eq!(bed[ann].value(lamp, "code").unwrap().as_int(), Some(42));

    bed[ann].call_with(lamp, "Flick", (9, "Ann")).unwrap();
    bed.settle();
    let Some(ClientEvent::Closed(ending)) = bed.events(ann).pop() else { panic!() };
    assert_eq!(ending.detail, "a call failed its validation");
}

#[test]
fn each_class_lists_its_own_actors() {
    let (mut bed, ann) = bed();
    let [lamp, dead, moth] = ["Lamp", "Moth", "Moth"].map(|it| bed.server.spawn_class(it).unwrap());
    bed.settle();
    bed.server.destroy(dead);
    assert!(bed.server.actors_of("Moth").unwrap().eq([moth]));
    bed.settle();
    assert!(bed[ann].actors_of("Moth").unwrap().eq([moth]));
    assert!(bed[ann].actors_of("Lamp").unwrap().eq([lamp]));
}

#[test]
fn a_journal_has_exactly_its_ticks_spawns_changes_and_ends() {
    let (mut bed, _) = bed();
    let [still, dimmed, nudged, broken] = ["Lamp"; 4].map(|it| bed.server.spawn_class(it).unwrap());
    let part = bed.server.spawn_sub_object_of_class(broken, "Moth").unwrap();
    bed.settle();
    let read = |bed: &Testbed| -> (Vec<ActorId>, Vec<_>, Vec<ActorId>) {
        let journal = bed.server.journal();
        (journal.spawned().into(), journal.changed().collect(), journal.destroyed().into())
    };
    assert_eq!(read(&bed), Default::default());

    let moth = bed.server.spawn_class("Moth").unwrap();
    bed.server.set_value(dimmed, "brightness", 0.5).unwrap();
    bed.server.set_value(dimmed, "twin", still).unwrap();
    bed.server.set_value(nudged, "brightness", 0.01).unwrap();
    bed.server.destroy(broken);
    assert_eq!(bed.server.next_journal().destroyed(), [part, broken]);
    let tick = bed.server.tick_number();
    bed.step();
    assert_eq!(bed.server.journal().tick(), tick);
    assert_eq!(read(&bed), (vec![moth], vec![(dimmed, 0b101)], vec![part, broken]));

    bed.server.travel("Yard", &[still]).unwrap();
    bed.step();
    let mut ended = read(&bed).2;
    ended.sort();
    assert_eq!(ended, [dimmed, nudged, moth]);
}

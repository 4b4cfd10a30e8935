//! Properties: every kind, loss, and change events.

use std::collections::{BTreeMap, HashMap};

use serde_json::json;

use crate::game::*;

#[derive(Net, Clone, Debug, Default, PartialEq)]
enum Stance {
    #[default]
    Idle,
    Running(#[net(range = 0..=9)] u8),
    Aiming {
        at: Option<ActorId>,
        zoomed: bool,
    },
}

#[derive(Net, Clone, Debug, Default, PartialEq)]
struct Card {
    title: String,
    stance: Stance,
}

#[derive(Actor, Clone, Debug, Default, PartialEq)]
struct Everything {
    flag: bool,
    least: i64,
    most: u64,
    #[net(range = -5..=5)]
    clamped: i8,
    exact: f64,
    #[net(step = 0.25, range = -10.0..=10.0)]
    stepped: f32,
    #[net(angle, bits = 8)]
    yaw: f32,
    #[net(rotation)]
    rotation: [f32; 4],
    maybe: Option<u16>,
    stance: Stance,
    grid: [[u8; 2]; 2],
    friend: Option<Handle<Pawn>>,
    text: String,
    bytes: Vec<u8>,
    card: Card,
    deck: Vec<Card>,
    sorted: BTreeMap<String, i32>,
    hashed: HashMap<u8, Vec<u16>>,
    #[net(skip)]
    local: u32,
}

#[test]
fn every_kind_of_property_arrives_in_a_spawn_and_in_an_update() {
    let (mut bed, ann) = solo(bed_of(schema().actor::<Everything>()));
    let pawn = pawn_of(&bed, ann);
    let aiming = Stance::Aiming { at: Some(pawn.id()), zoomed: true };
    let card = Card { title: "Ace".into(), stance: aiming.clone() };
    let sent = Everything {
        flag: true,
        least: i64::MIN,
        most: u64::MAX,
        clamped: -100,
        exact: 0.1,
        stepped: 1.3,
        yaw: -std::f32::consts::PI,
        rotation: [0.0, 0.6, 0.0, 0.8],
        maybe: Some(0),
        stance: aiming,
        grid: [[1, 2], [3, 4]],
        friend: Some(pawn),
        text: "naïve ☃".into(),
        bytes: vec![0, 255, 7],
        deck: vec![Card { title: String::new(), stance: Stance::Running(9) }, card.clone()],
        card,
        sorted: [("a".into(), -1), ("b".into(), 2)].into(),
        hashed: [(3, vec![1, 2]), (4, Vec::new())].into(),
        local: 7,
    };
    let updated = place(&mut bed, Everything::default());
    bed.network.set_all(rough());
    let spawned = bed.server.spawn(sent.clone()).unwrap();
    bed.server[updated] = sent.clone();
    bed.steps(10);
    bed.settle();
    for actor in [spawned, updated] {
        let got = &bed[ann][actor];
        let (yaw, rotation) = (std::f32::consts::PI, got.rotation);
        assert!(rotation.iter().zip(sent.rotation).all(|(got, sent)| (got - sent).abs() < 1e-3));
        let rounded = Everything { clamped: -5, stepped: 1.25, yaw, rotation, ..sent.clone() };
        assert_eq!(*got, Everything { local: 0, ..rounded });
        assert_eq!(bed[ann].properties(actor), bed.server.properties(actor));
    }

    bed.server[updated] = Everything::default();
    bed.settle();
    let rotation = bed[ann][updated].rotation;
    assert_eq!(bed[ann][updated], Everything { rotation, ..Everything::default() });
}

#[test]
fn a_change_whose_only_packet_is_lost_still_arrives() {
    let (mut bed, ann) = solo(bed());
    let actor = place(&mut bed, Crate::default());
    bed.server[actor].health = 5;
    step_with_fate(&mut bed, ToClient, Fate::Drop);
    assert_eq!(bed[ann][actor].health, 0);
    bed.settle();
    assert_eq!(bed[ann][actor].health, 5);
}

#[test]
fn two_packets_in_one_frame_leave_both_values_right_in_either_order() {
    for delays in [[0.0, 0.0], [0.1, 0.0]] {
        let (mut bed, ann) = solo(bed());
        let actor = place(&mut bed, Crate::default());
        bed.set_paused(ann, true);
        bed.server[actor].armour = 90;
        step_with_fate(&mut bed, ToClient, Fate::Delay(seconds(delays[0])));
        bed.server[actor].position = [1.0, 2.0, 3.0];
        step_with_fate(&mut bed, ToClient, Fate::Delay(seconds(delays[1])));
        bed.steps(3);
        bed.set_paused(ann, false);
        bed.step();
        assert_eq!(bed[ann][actor], bed.server[actor]);
        bed.settle();
        assert_eq!(bed[ann][actor], bed.server[actor]);
    }
}

#[test]
fn properties_changed_in_alternate_ticks_converge_under_heavy_loss() {
    let (mut bed, ann) = solo(bed());
    let actor = place(&mut bed, Crate::default());
    for round in 0..20 {
        bed.network.set_all(lossy(0.3));
        for tick in 0..10 + round {
            let value = &mut bed.server[actor];
            *(if tick % 2 == 0 { &mut value.health } else { &mut value.armour }) += 1;
            bed.step();
        }
        bed.settle();
        assert_eq!(bed[ann][actor], bed.server[actor]);
    }
    assert!(bed.server.connection(bed.player(ann)).unwrap().traffic.packets_lost > 50);
}

#[test]
fn a_value_that_returns_while_an_acknowledgement_is_lost_is_put_back() {
    let (mut bed, ann) = solo(bed());
    let actor = place(&mut bed, Crate { health: 1, ..crate_at(1.0) });
    (bed.server[actor].health, bed.server[actor].position[0]) = (2, 2.0);
    step_with_fate(&mut bed, ToServer, Fate::Drop);
    assert_eq!(bed[ann][actor].health, 2);
    (bed.server[actor].health, bed.server[actor].position[0]) = (1, 1.0);
    bed.settle();
    assert_eq!(bed[ann][actor], Crate { health: 1, ..crate_at(1.0) });
}

#[test]
fn a_client_with_its_own_clock_and_frame_rate_keeps_up_for_ten_minutes() {
    // The testbed has one clock for all, so this test carries the datagrams itself.
    let setup = setup_of(schema(), |_| {});
    let key = |byte| bunchwire::SecretKey::from_bytes([byte; 32]);
    let mut server = bunchwire::Server::new(&setup, key(1), [2; 32]).unwrap();
    let mut client = Client::new(&setup, key(3), [4; 32]).unwrap();
    let (gadget, client_addr) = (server.spawn(Gadget::default()).unwrap(), ([127, 0, 0, 2], 9));
    let (mut to_server, mut to_client) = (Vec::<Vec<u8>>::new(), Vec::<Vec<u8>>::new());
    let client_starts = 100_000;
    client.open(&Testbed::SERVER_ADDR.to_string().parse().unwrap()).unwrap();
    for millis in 0..client_starts + 600_000 {
        if millis % 33 == 0 {
            let now = seconds(1.7e9) + seconds(0.001) * millis;
            to_server.drain(..).for_each(|bytes| server.receive(now, client_addr.into(), &bytes));
            server.dispatch(now);
            while server.poll_event().is_some() {}
            server[gadget].charge += 1;
            server.flush(now);
            to_client.extend(server.transmits().map(|it| it.bytes.to_vec()));
        }
        if millis >= client_starts && millis % 7 == 0 {
            // Its clock starts at zero, and runs a thousandth fast.
            let now = seconds(0.001001) * (millis - client_starts);
            to_client.drain(..).for_each(|bytes| client.receive(now, Testbed::SERVER_ADDR, &bytes));
            client.dispatch(now);
            while client.poll_event().is_some() {}
            client.flush(now);
            to_server.extend(client.transmits().map(|it| it.bytes.to_vec()));
            if millis > client_starts + 1000 {
                assert_eq!(client[gadget], server[gadget], "at {millis} ms");
            }
        }
    }
}

#[test]
fn a_copy_is_always_a_state_that_the_server_had_and_never_an_older_one() {
    let (mut bed, _) = solo(bed());
    let state = |tick: u16| Crate {
        health: tick % 101,
        armour: 100 - tick % 101,
        ..crate_at(f32::from(tick) / 2.0)
    };
    let actors: Vec<_> = (0..300).map(|_| bed.server.spawn(state(0)).unwrap()).collect();
    let seen = watch(&mut bed, |client, event| {
        let actor = match event {
            ClientEvent::Spawned(actor) => *actor,
            ClientEvent::Changed(change) => change.actor,
            _ => return None,
        };
        Some((actor, client[client.handle::<Crate>(actor)?].clone()))
    });
    bed.network.set_all(rough());
    for tick in 1..=200 {
        actors.iter().for_each(|&actor| bed.server[actor] = state(tick));
        bed.step();
    }
    let (seen, mut newest) = (seen.take(), HashMap::new());
    assert!((5000..59_000).contains(&seen.len()), "{} callbacks", seen.len());
    for (actor, value) in seen {
        let tick = (value.position[0] * 2.0) as u16;
        assert_eq!(value, state(tick));
        assert!(newest.insert(actor, tick) <= Some(tick));
    }
}

#[test]
fn a_change_event_names_what_changed_and_gives_the_old_values() {
    let (mut bed, ann) = solo(bed());
    let old = Crate { health: 1, armour: 7, label: "old".into(), ..Crate::default() };
    let actor = place(&mut bed, old.clone());
    let changes = watch(&mut bed, move |client, event| {
        let ClientEvent::Changed(change) = event else { return None };
        let named = [Crate::HEALTH, Crate::ARMOUR, Crate::LABEL].map(|it| change.includes(it));
        Some((named, client.previous(actor).unwrap()))
    });
    // Two updates that arrive in one frame make one event, from the last value that the game saw.
    bed.set_paused(ann, true);
    for health in [2, 3] {
        (bed.server[actor].health, bed.server[actor].label) = (health, "new".into());
        bed.step();
    }
    bed.set_paused(ann, false);
    bed.settle();
    let middle = bed.server[actor].clone();
    bed.server[actor].armour = 8;
    bed.settle();
    assert_eq!(changes.take(), [([true, false, true], old), ([false, true, false], middle)]);
}

#[test]
fn a_change_smaller_than_the_step_sends_nothing() {
    let (mut bed, ann) = solo(bed());
    let actor = place(&mut bed, Crate::default());
    assert_eq!(payload_bits(&mut bed, ann, |bed| bed.server[actor].position[0] = 0.004), 0);
    assert!(payload_bits(&mut bed, ann, |bed| bed.server[actor].position[0] = 0.006) > 0);
}

#[test]
fn a_clients_own_changes_do_not_disturb_later_updates() {
    let (mut bed, ann) = solo(bed());
    let actor = place(&mut bed, Crate { items: vec![1, 2], ..crate_at(1.0) });
    bed[ann][actor] = Crate { health: 9, ..crate_at(-3000.0) };
    bed.server[actor].position[0] = 1.5;
    bed.server[actor].items.push(3);
    bed.settle();
    assert_eq!(bed[ann][actor], Crate { health: 9, items: vec![1, 2, 3], ..crate_at(1.5) });
}

#[test]
fn properties_set_by_name_change_together_or_not_at_all() {
    let (mut bed, ann) = solo(bed());
    let object = |value: serde_json::Value| value.as_object().unwrap().clone();
    let actor = bed.server.spawn_named("Crate", &object(json!({"health": 3}))).unwrap();
    let error = bed.server.set_properties(actor, &object(json!({"health": 4, "armour": -1})));
    assert!(error.unwrap_err().to_string().starts_with("armour:"));
    bed.server.set_properties(actor, &object(json!({"label": "x"}))).unwrap();
    bed.settle();
    let copy = bed[ann].handle::<Crate>(actor).unwrap();
    assert_eq!(bed[ann][copy], Crate { health: 3, label: "x".into(), ..Crate::default() });
}

#[test]
fn a_change_includes_no_property_of_another_class() {
    let (mut bed, ann) = solo(bed());
    let actor = place(&mut bed, Crate::default());
    bed.server[actor].health = 1;
    bed.settle();
    let Some(ClientEvent::Changed(change)) = bed.events(ann).pop() else { panic!() };
    assert_eq!(Crate::HEALTH.index(), Pawn::HEALTH.index());
    assert_eq!([change.includes(Crate::HEALTH), change.includes(Pawn::HEALTH)], [true, false]);
}

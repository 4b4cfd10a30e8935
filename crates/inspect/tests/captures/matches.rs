//! Bunchwire's own captures, checked against what the server and the client know.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use bunchwire::schema::{Class, Kind, Property};
use bunchwire::testkit::{Conditions, Direction, Fate, Testbed};
use bunchwire::{ClientEvent, Envelope, Schema, ServerEvent, Setup};
use serde_json::{Map, Value, json};

use crate::game::{Game, Poke, ROUGH, Ship, Shout, datagrams_of, schema, steps_flown};
use crate::support::{Datagram, Reading, pcap};

fn played(envelope: Envelope, conditions: Conditions, seed: u64) -> Game {
    let mut game = Game::new(envelope, conditions, seed);
    (0..300).for_each(|_| game.play());
    game.settle();
    game
}

/// Each actor's properties, as the events leave them.
fn final_values(reading: &Reading) -> BTreeMap<u64, Map<String, Value>> {
    let mut actors = BTreeMap::<_, Map<_, _>>::new();
    for event in
        reading.events.iter().filter(|it| it["event"] == "spawn" || it["event"] == "update")
    {
        let values = event["values"].as_object().unwrap().clone();
        actors.entry(event["actor"].as_u64().unwrap()).or_default().extend(values);
    }
    actors
}

fn assert_knows_the_ships(reading: &Reading, game: &Game) {
    let mut values = final_values(reading);
    for ship in &game.ships {
        let mut seen = game.bed.server.properties(*ship).unwrap();
        // A spawn leaves out the text and lists that are empty.
        seen.values_mut().for_each(|it| {
            *it = match it {
                Value::String(_) => json!(""),
                Value::Array(_) => json!([]),
                _ => json!({}),
            }
        });
        seen.extend(values.remove(&ship.id().guid()).unwrap());
        assert_eq!(seen, game.bed.server.properties(*ship).unwrap());
    }
}

#[test]
fn both_ends_captures_of_a_rough_match_give_the_servers_values_and_every_call_once() {
    for seed in 0..12 {
        let mut game = played([Envelope::Sealed, Envelope::Plain][seed as usize % 2], ROUGH, seed);
        let shouts = game.bed.events(game.ann).into_iter().filter_map(|event| match event {
            ClientEvent::Rpc(call) => Some(call.args()[0].clone()),
            _ => None,
        });
        let pokes = game.bed.server_events().into_iter().filter_map(|event| match event {
            ServerEvent::Rpc { call, .. } => Some(call.args()[0].clone()),
            _ => None,
        });
        let received = Vec::from_iter(shouts.chain(pokes));
        assert!(received.len() > 10);

        let readings = ["server", "client"].map(|end| Reading::of(&game.capture(end)));
        for reading in &readings {
            assert_knows_the_ships(reading, &game);
            assert_eq!(
                (reading.report.undecoded, reading.report.connections.len()),
                (0, 1),
                "seed {seed}"
            );
            let misread = reading.report.problems.iter().find(|it| it.cause.contains("do not fit"));
            assert!(misread.is_none(), "seed {seed}: {misread:?}");
            let first_argument =
                |call: &Value| call["values"].as_object()?.values().next().cloned();
            let calls = Vec::from_iter(reading.all("call").filter_map(first_argument));
            for call in &received {
                assert_eq!(calls.iter().filter(|it| *it == call).count(), 1, "seed {seed}: {call}");
            }
            let way = reading.report.connections[0].traffic.to_client;
            assert!(way.lost > 0 && way.resent > 0, "{way:?}");
        }
        let lives = |reading: &Reading| {
            let lives = reading.report.channels.iter();
            let mut lives =
                Vec::from_iter(lives.map(|it| {
                    (it.channel, it.actor, it.close_reason.clone(), it.pooled.is_some())
                }));
            lives.sort();
            lives
        };
        assert_eq!(lives(&readings[0]), lives(&readings[1]), "seed {seed}");
        assert!(
            lives(&readings[0])
                .iter()
                .all(|(.., reason, is_pooled)| reason.is_some() == *is_pooled)
        );
    }
}

#[test]
fn values_that_a_client_carries_on_are_read_right_in_any_order() {
    for seed in 0..12 {
        let mut game = Game::new(Envelope::Sealed, ROUGH, seed);
        let ship = game.fly().id().guid();
        game.settle();
        for end in ["server", "client"] {
            let steps = steps_flown(&Reading::of(&game.capture(end)), ship);
            assert!(steps.len() > 45 && steps.contains(&90), "seed {seed}, {end}: {steps:?}");
        }
    }
}

#[test]
fn bundled_calls_are_each_read_and_an_abandoned_value_spoils_nothing() {
    let mut game = Game::new(Envelope::Sealed, Conditions::CLEAN, 0);
    let ships = [(); 2].map(|()| game.spawn());
    game.settle();
    let server = &mut game.bed.server;
    (0..50).for_each(|number| server.call(ships[0], Shout(number, 0)).unwrap());
    let cargo = Vec::from_iter(0..100_000);
    server[ships[1]].cargo.clone_from(&cargo);
    let unfinished = server.spawn(Ship { cargo, ..Ship::default() }).unwrap();
    game.bed.steps(5);
    for ship in [game.ships.remove(1), unfinished] {
        game.bed.server.destroy(ship);
    }
    game.settle();
    // These take the same channels.
    for ship in [(); 2].map(|()| game.spawn()) {
        game.bed.server[ship].name = "x".repeat(2000);
    }
    game.settle();
    for reading in ["server", "client"].map(|end| Reading::of(&game.capture(end))) {
        assert_knows_the_ships(&reading, &game);
        let report = &reading.report;
        assert!(
            report.problems.is_empty() && report.bits.unread > 8 * 10_000,
            "{:?}",
            report.problems
        );
        assert!(reading.all("call").count() == 50 && report.bunches < 120, "{}", report.bunches);
    }
}

#[test]
fn the_counts_are_those_of_the_connection_itself() {
    let game = played(Envelope::Sealed, Conditions::CLEAN.with_loss(0.1), 1);
    let (capture, bed) = (game.capture("server"), &game.bed);
    let report = Reading::of(&capture).report;
    assert!(report.problems.is_empty(), "{:?}", report.problems);
    let own = bed.server.connection(bed.player(game.ann)).unwrap().traffic;
    let ways = report.connections[0].traffic;
    assert_eq!(
        (ways.to_client.packets, ways.to_client.resent),
        (own.packets_sent, own.bunches_resent)
    );
    assert_eq!(ways.to_server.packets, own.packets_received);
    assert_eq!(
        report.bytes,
        datagrams_of(&capture).iter().map(|it| it.bytes.len() as u64).sum::<u64>()
    );
}

#[test]
fn bytes_and_seals_add_up_to_what_the_network_carried() {
    let game = played(Envelope::Sealed, Conditions::CLEAN, 2);
    let carried = [Direction::ToClient, Direction::ToServer]
        .map(|it| game.bed.network.bytes_sent(game.ann, it));
    let report = Reading::of(&game.capture("client")).report;
    assert_eq!(report.bytes + report.seal_bytes, carried[0] + carried[1]);
}

#[test]
fn bits_go_to_the_property_or_call_that_took_them() {
    let mut game = Game::new(Envelope::Sealed, Conditions::CLEAN, 0);
    let ship = game.spawn();
    game.settle();
    for health in 1..=5 {
        game.bed.server[ship].health = health;
        game.settle();
    }
    game.bed[game.ann].call(ship, Poke { force: 7 }).unwrap();
    game.settle();
    let reading =
        Reading::with(&game.capture("server"), |it| it.filter.class = Some("ship".into()));
    let usage =
        |name: &str| reading.report.properties.iter().find(|it| it.property == name).unwrap();
    assert_eq!((usage("health").count, usage("health").bits.to_client), (6, 48));
    assert_eq!((usage("place").count, usage("place").bits.to_client), (1, 3 * 18));
    assert_eq!((usage("Poke()").count, usage("Poke()").bits.to_client), (1, 0));
    let call = reading.all("call").next().unwrap();
    assert_eq!((&call["name"], &call["values"]), (&json!("Poke"), &json!({ "force": 7 })));
}

#[test]
fn a_plain_capture_needs_the_schema_only_for_values() {
    let game = played(Envelope::Plain, Conditions::CLEAN, 3);
    let (own, capture) =
        (Reading::of(&game.capture("server")), pcap(&datagrams_of(&game.capture("server"))));
    let told = Reading::with(&capture, |options| options.schema = Some(schema()));
    assert_eq!(told.events, own.events);

    let other = Schema::builder().actor::<crate::game::Turret>().build().unwrap();
    for (schema, advice) in [(None, "--schema"), (Some(other), "another schema")] {
        let blind = Reading::with(&capture, |options| options.schema = schema);
        assert_eq!(blind.counts(), own.counts());
        assert_eq!(blind.report.classes[0].class, "Ship");
        assert!(blind.report.problems[0].cause.contains(advice), "{:?}", blind.report.problems);
    }
}

#[test]
fn a_capture_that_starts_in_mid_connection_gives_the_actors_that_spawn_in_it() {
    for envelope in [Envelope::Sealed, Envelope::Plain] {
        let mut game = played(envelope, Conditions::CLEAN, 4);
        game.start_captures();
        game.ships.iter().for_each(|&ship| game.bed.server[ship].health += 1);
        game.settle();
        game.ships.clear();
        let ship = game.spawn();
        game.settle();
        game.bed.server[ship].place = [1.0, 2.0, 3.0];
        game.settle();
        for end in ["server", "client"] {
            let reading = Reading::of(&game.capture(end));
            assert_knows_the_ships(&reading, &game);
            let connection = &reading.report.connections[0];
            assert_eq!(
                (connection.has_handshake, connection.client == Testbed::SERVER_ADDR),
                (false, false)
            );
            assert!(reading.report.problems[0].cause.contains("spawn is not in the capture"));
        }
    }
}

/// What the network carries of a sealed login, and of a large actor's spawn.
fn sealed_traffic() -> Vec<Datagram> {
    let mut bed = Testbed::new(Setup::new(schema()), 0).unwrap();
    let (seen, client) = (Rc::new(RefCell::new(Vec::new())), "10.0.0.2:50000".parse().unwrap());
    let sink = seen.clone();
    bed.network.set_filter(move |packet| {
        let (server, is_up) = (Testbed::SERVER_ADDR, packet.direction == Direction::ToServer);
        let (from, to) = if is_up { (client, server) } else { (server, client) };
        sink.borrow_mut().push(Datagram {
            time: Duration::ZERO,
            from,
            to,
            bytes: packet.bytes.into(),
        });
        Fate::Pass
    });
    bed.join("Ann");
    bed.server.spawn(Ship { name: "x".repeat(5000), ..Ship::default() }).unwrap();
    bed.run(Duration::from_secs(1));
    seen.take()
}

#[test]
fn a_sealed_connection_seen_from_the_network_shows_its_handshake_and_says_what_to_do() {
    let report = Reading::of(&pcap(&sealed_traffic())).report;
    assert!(report.connections[0].sealed && report.handshakes >= 5 && report.undecoded > 4);
    assert_eq!((report.problems.len(), report.problems[0].count), (1, report.undecoded));
    assert!(report.problems[0].cause.contains("--capture"));
}

#[test]
fn each_sealed_datagram_counts_in_a_run_that_the_system_had_yet_to_split() {
    let apart = sealed_traffic();
    // Offload joins datagrams of one size, and a last one that may be shorter.
    let mut runs: Vec<(Datagram, usize)> = Vec::new();
    for datagram in &apart {
        match runs.last_mut() {
            Some((run, size))
                if run.from == datagram.from
                    && datagram.bytes.len() <= *size
                    && run.bytes.len().is_multiple_of(*size) =>
            {
                run.bytes.extend(&datagram.bytes)
            }
            _ => runs.push((datagram.clone(), datagram.bytes.len())),
        }
    }
    let runs = Vec::from_iter(runs.into_iter().map(|(run, _)| run));
    assert!(runs.iter().any(|run| run.bytes.len() > 2000));
    // With the handshake, and without it.
    for skipped in [0, 4] {
        let [apart, runs] = [&apart, &runs].map(|it| Reading::of(&pcap(&it[skipped..])));
        let traffic = |it: &Reading| json!(it.report.connections)[0]["to_client"].clone();
        assert_eq!((runs.counts(), traffic(&runs)), (apart.counts(), traffic(&apart)));
    }

    let pattern = Datagram { bytes: [1, 0].repeat(200), ..apart[0].clone() };
    assert_eq!(Reading::of(&pcap(&[pattern])).report.datagrams, 1);
}

#[test]
fn a_connection_is_followed_to_a_new_address_and_told_from_the_next_at_the_same_one() {
    for envelope in [Envelope::Sealed, Envelope::Plain] {
        let mut game = played(envelope, Conditions::CLEAN, 5);
        game.bed.rebind(game.ann);
        (0..90).for_each(|_| game.play());
        game.settle();
        let reading = Reading::of(&game.capture("server"));
        assert_knows_the_ships(&reading, &game);
        assert_eq!(
            (reading.report.connections.len(), reading.all("moved").count()),
            (1, 1),
            "{envelope:?}"
        );
        assert_eq!(reading.report.connections[0].client, game.bed.addr(game.ann));

        game.bed[game.ann].reconnect().unwrap();
        game.bed.run(Duration::from_secs(3));
        for end in ["server", "client"] {
            let report = Reading::of(&game.capture(end)).report;
            let told =
                report.connections.iter().map(|it| (it.player.as_deref(), it.ending.is_some()));
            assert_eq!(
                Vec::from_iter(told),
                [(Some("Ann"), true), (Some("Ann"), false)],
                "{envelope:?} {end}"
            );
            assert!(report.problems.is_empty(), "{:?}", report.problems);
        }
    }
}

#[test]
fn filters_narrow_the_lists_and_events_and_leave_the_totals() {
    let mut game = played(Envelope::Sealed, Conditions::CLEAN, 6);
    game.bed.join("Bob");
    game.settle();
    let (capture, ship) = (game.capture("server"), game.ships[0].id().guid());
    let all = Reading::of(&capture);
    let narrowed = |choose: &dyn Fn(&mut bunchwire_inspect::Filter)| {
        let reading = Reading::with(&capture, |options| choose(&mut options.filter));
        assert_eq!(reading.counts(), all.counts());
        assert!((1..all.events.len()).contains(&reading.events.len()));
        reading
    };
    let of_bob = narrowed(&|it| it.player = Some("BOB".into()));
    assert!(
        of_bob.report.connections.len() == 1
            && of_bob.report.channels.iter().all(|it| it.connection == 2)
    );
    let of_ship = narrowed(&|it| it.actor = Some(ship));
    assert_eq!((of_ship.report.actors.len(), of_ship.report.actors[0].channels), (1, 2));
    assert!(of_ship.events.iter().all(|it| it["actor"] == ship));
    let of_channel = narrowed(&|it| (it.connection, it.channel) = (Some(1), Some(0)));
    assert_eq!(of_channel.report.channels.len(), 1);

    let halves = [0.0..5.0, 5.0..99.0].map(|time| narrowed(&|it| it.time = time.clone()));
    let bits =
        |reading: &Reading| reading.report.classes.iter().map(|it| it.bits.total()).sum::<u64>();
    assert_eq!(bits(&halves[0]) + bits(&halves[1]), bits(&all));
}

#[test]
fn a_schema_too_long_for_one_comment_is_kept_whole() {
    let class = |number| {
        let property = |at| Property::new(format!("propriété_{at}"), Kind::Bool);
        let mut class = Class::new(format!("Class{number}"));
        class.properties.extend((0..60).map(property));
        class
    };
    let schema =
        (0..50).map(class).fold(Schema::builder(), |all, it| all.class(it)).build().unwrap();
    assert!(schema.to_json().len() > 2 << 16);
    let (mut bed, file) =
        (Testbed::new(Setup::new(schema), 0).unwrap(), tempfile::NamedTempFile::new().unwrap());
    bed.server.capture(file.path()).unwrap();
    bed.server.spawn_named("Class49", &Map::new()).unwrap();
    bed.join("Ann");
    let reading = Reading::of(&std::fs::read(file.path()).unwrap());
    assert!(reading.all("spawn").any(|spawn| spawn["values"]["propriété_59"] == false));
}

#[cfg(target_os = "linux")]
#[test]
fn a_capture_that_can_no_longer_be_written_ends_with_one_warning() {
    use std::os::fd::AsRawFd;
    let mut game = Game::new(Envelope::Sealed, Conditions::CLEAN, 0);
    let (reader, writer) = std::io::pipe().unwrap();
    game.bed.server.capture(format!("/dev/fd/{}", writer.as_raw_fd())).unwrap();
    drop(reader);
    (0..30).for_each(|_| game.play());
    let is_warning =
        |it: &ServerEvent| matches!(it, ServerEvent::Warning(text) if text.contains("capture"));
    assert_eq!(game.bed.server_events().into_iter().filter(is_warning).count(), 1);
}

#[cfg(unix)]
#[test]
fn a_capture_over_a_file_that_others_could_read_is_private() {
    use std::os::unix::fs::PermissionsExt;

    let old = tempfile::NamedTempFile::new().unwrap();
    old.as_file().set_permissions(PermissionsExt::from_mode(0o644)).unwrap();
    Testbed::new(Setup::new(schema()), 0).unwrap().server.capture(old.path()).unwrap();
    assert_eq!(old.path().metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn resets_and_tests_of_the_path_are_understood() {
    for envelope in [Envelope::Sealed, Envelope::Plain] {
        let mut game = Game::new(envelope, Conditions::CLEAN, 0);
        let ship = game.spawn();
        game.bed.network.set_all(Conditions::CLEAN.with_largest_datagram(548));
        game.bed.server[ship].name = "x".repeat(2000);
        game.bed.run(Duration::from_secs(6));
        let report = Reading::of(&game.capture("server")).report;
        assert!(report.problems.is_empty(), "{:?}", report.problems);
        assert!(report.connections[0].ending.as_ref().unwrap().detail.contains("large datagrams"));

        let mut game = Game::new(envelope, Conditions::CLEAN, 0);
        game.settle();
        game.bed.restart_server();
        game.bed.run(Duration::from_secs(2));
        let reading = Reading::of(&game.capture("client"));
        assert!(reading.report.problems.is_empty(), "{:?}", reading.report.problems);
        assert_eq!(reading.report.connections[0].sealed, envelope == Envelope::Sealed);
        assert!(reading.events.iter().any(|event| event.to_string().contains("Reset")));
    }
}

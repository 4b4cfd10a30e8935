//! Unreal's own traffic, read with no knowledge of the game.

use bunchwire::internals::wire::{
    BitWriter, CloseReason, ControlMessage, Export, Framing, WireLayout,
};
use bunchwire_inspect::{LayoutSource, Subject};
use serde_json::json;

use crate::script::{Client, Script, Server, bits, block, export, level_actor, unreliable};
use crate::support::{Reading, pcap};

/// A controller's spawn, with the 72 bits that its class adds.
fn controller() -> BitWriter {
    bits(|out| {
        [2, 5, 7].into_iter().for_each(|guid| out.write_packed(guid));
        // A quantised location of 12 bits, in tenths.
        out.write(0b11, 2);
        out.write(12 | 1 << 6, 7);
        [-1005i64, 20, 0].into_iter().for_each(|tenths| out.write(tenths as u64, 12));
        // A rotation with only a yaw, no scale, and a velocity of doubles.
        out.write(0b101, 3);
        out.write(16384, 16);
        out.write(0b0100, 4);
        [1.5f64, 0.0, -2.0].into_iter().for_each(|speed| out.write(speed.to_bits(), 64));
        out.write_bytes(&[0; 9]);
        out.append(block(None, 50).reader());
        out.append(block(Some(9), 30).reader());
    })
}

/// Opens channel 3 as Unreal does: a fragment of exports, and one of data.
fn spawn_controller(script: &mut Script) {
    let exports = [
        export(5, "Default__Pilot_C", Some(export(3, "/Game/Pilot", None))),
        export(
            7,
            "PersistentLevel",
            Some(export(11, "Arena", Some(export(13, "/Game/Arena", None)))),
        ),
        export(9, "Inventory", Some(Export { guid: 2, no_load: true, path: None })),
    ];
    let first = script.reliable(Server, 3, bits(|out| Export::write_all(&exports, out)));
    let required = bits(|out| {
        out.write(1, 16);
        out.write_packed(5);
        out.append(controller().reader());
    });
    let mut last = script.reliable(Server, 3, required).fragment(false, true);
    last.header.required_guids = true;
    script.send(Server, &[first.opening().exporting().fragment(true, false), last]);
}

#[test]
fn the_hello_that_a_real_server_accepted_decodes_on_its_own() {
    let mut script = Script::new(WireLayout::V5_7);
    let hello = "003461e401000000c0ff4d0094f75f000d0004c0247f90050000000000000c";
    script.raw(Client, hex::decode(hello).unwrap());
    let reading = script.read();
    assert_eq!(reading.counts(), [1, 0, 0, 1, 0, 0]);
    assert_eq!(reading.report.connections[0].network_version, Some(1_679_804_720));
}

#[test]
fn a_login_is_told_with_its_player_and_map() {
    let reading = Script::logged_in(WireLayout::V5_7, "Ann").read();
    let connection = &reading.report.connections[0];
    let steps = connection.story.iter().map(|line| line.text.split(' ').next().unwrap());
    let expected = "Initial Challenge Response Ack Hello Challenge Login Welcome Netspeed Join";
    assert_eq!(Vec::from_iter(steps).join(" "), expected);
    assert_eq!(
        (connection.player.as_deref(), connection.map.as_deref()),
        (Some("Ann"), Some("/Game/Arena"))
    );
    assert!(reading.report.problems.is_empty());
}

#[test]
fn late_copies_of_the_handshake_begin_no_connection() {
    let mut script = Script::logged_in(WireLayout::V5_7, "Ann");
    script.handshake();
    let report = script.read().report;
    assert_eq!((report.handshakes, report.connections.len()), (8, 1));
}

#[test]
fn paths_spawns_and_block_sizes_need_no_knowledge_of_the_game() {
    let mut script = Script::logged_in(WireLayout::V5_7, "Ann");
    spawn_controller(&mut script);
    let placed = bits(|out| {
        Export::write_all(&[export(15, "Door_2", Some(export(7, "PersistentLevel", None)))], out);
        out.append(level_actor(15).reader());
    });
    let placed = script.reliable(Server, 4, placed).opening().exporting();
    script.send(Server, &[placed, unreliable(3, block(Some(9), 12))]);

    let reading = script.read();
    assert_eq!(reading.counts(), [11, 4, 0, 10, 2, 7]);
    assert!(reading.report.problems.is_empty(), "{:?}", reading.report.problems);
    let spawns = Vec::from_iter(reading.all("spawn").map(|it| (&it["text"], &it["values"])));
    let pilot = json!({
        "location": [-100.5, 2.0, 0.0], "rotation": [0.0, 90.0, 0.0], "velocity": [1.5, 0.0, -2.0],
        "(itself).bits": 50, "Inventory.bits": 30,
    });
    let door = json!({ "name": "Door_2", "(itself).bits": 20 });
    assert_eq!(spawns, [(&json!("Pilot_C 2"), &pilot), (&json!("(level actor) 15"), &door)]);
    let inventory = reading.report.properties.iter().find(|it| it.property == "Inventory").unwrap();
    assert_eq!((inventory.count, inventory.bits.to_client), (2, 42));
    assert_eq!(reading.report.connections[0].exports[1].path, "/Game/Pilot.Default__Pilot_C");
}

#[test]
fn sub_objects_that_are_made_and_destroyed_at_run_time_are_stepped_over() {
    let mut script = Script::logged_in(WireLayout::V5_7, "Ann");
    spawn_controller(&mut script);
    let blocks = bits(|out| {
        // Made, of class 5, inside object 9.
        out.write(0b01, 2);
        out.write_packed(20);
        out.write(0b00, 2);
        out.write_packed(5);
        out.write_bit(false);
        out.write_packed(9);
        out.write_packed(3);
        out.write(0b101, 3);
        // Destroyed.
        out.write(0b00, 2);
        out.write_packed(22);
        out.write(0b10, 2);
        out.write(1, 8);
    });
    script.send(Server, &[unreliable(3, blocks)]);
    // A client says nothing about a sub-object but its NetGUID.
    let call = bits(|out| {
        out.write(0b00, 2);
        out.write_packed(9);
        out.write_packed(8);
        out.write(0xff, 8);
    });
    script.send(Client, &[unreliable(3, call)]);
    let reading = script.read();
    assert_eq!(
        reading.all("update").next().unwrap()["values"],
        json!({ "#20.bits": 3, "#22.bits": 0 })
    );
    assert_eq!(reading.all("call").next().unwrap()["values"], json!({ "Inventory.bits": 8 }));
}

#[test]
fn every_layout_and_magic_is_worked_out_with_or_without_the_handshake() {
    for (&layout, magic_bits) in
        WireLayout::ALL.iter().flat_map(|it| [0, 1, 4, 32].map(|bits| (it, bits)))
    {
        let mut script =
            Script::logged_in(Framing { layout, magic_bits, magic: 0xdead_beef }, "Ann");
        spawn_controller(&mut script);
        for skipped in [0, 4] {
            let reading = Reading::of(&pcap(&script.datagrams[skipped..]));
            let (connection, case) =
                (&reading.report.connections[0], format!("{layout} {magic_bits} {skipped}"));
            assert_eq!(reading.counts()[2..], [0, 8, 1, 6], "{case}");
            assert_eq!(connection.server, script.server, "{case}");
            // Without a handshake, five of a legacy game's magic bits look like a newer prefix.
            if skipped == 0 || layout != WireLayout::Legacy || magic_bits < 5 {
                assert_eq!(
                    (&connection.layout, connection.magic_bits),
                    (&layout.to_string(), magic_bits),
                    "{case}"
                );
                assert_ne!(connection.layout_from, LayoutSource::Assumed, "{case}");
            }
        }
    }
}

#[test]
fn a_version_4_handshake_leaves_the_fragment_flags_open_until_a_fragment_comes() {
    let mut script = Script::logged_in(WireLayout::V5_7, "Ann");
    assert_eq!(script.read().report.connections[0].layout_from, LayoutSource::Assumed);
    script.framing.layout = WireLayout::V5_1;
    spawn_controller(&mut script);
    let reading = script.read();
    assert_eq!((reading.report.spawns, &*reading.report.connections[0].layout), (1, "5.1"));

    let told =
        Reading::with(&pcap(&script.datagrams), |options| options.layout = Some(WireLayout::V5_7));
    assert_eq!((told.report.undecoded, told.report.spawns), (1, 0));
}

#[test]
fn a_lost_open_is_resent_and_counts_as_one_spawn_on_either_side_of_the_loss() {
    let mut script = Script::logged_in(WireLayout::V5_7, "Ann");
    let open = script.reliable(Server, 3, level_actor(15)).opening();
    let next = script.reliable(Server, 3, block(None, 5));
    let lost = script.datagrams.len();
    script.lose(Server, std::slice::from_ref(&open));
    script.send(Server, &[next]);
    script.send(Client, &[]);
    script.send(Server, &[open]);
    script.send(Client, &[]);
    for is_at_client in [false, true] {
        if is_at_client {
            script.datagrams.remove(lost);
        }
        let reading = script.read();
        let (way, life) =
            (reading.report.connections[0].traffic.to_client, &reading.report.channels[1]);
        assert_eq!((way.lost, way.missing, way.resent), (1, is_at_client.into(), 1));
        assert_eq!(
            (reading.report.spawns, life.updates, life.lost),
            (1, 1, (!is_at_client).into())
        );
        assert_eq!(life.acknowledged, Some(reading.report.seconds));
    }
}

#[test]
fn a_packet_that_only_the_capture_missed_holds_nothing_up() {
    let mut script = Script::logged_in(WireLayout::V5_7, "Ann");
    let open = script.reliable(Server, 3, level_actor(15)).opening();
    script.send(Server, &[open]);
    for length in [1, 2, 3] {
        let update = script.reliable(Server, 3, block(None, length));
        script.send(Server, &[update]);
        script.send(Client, &[]);
    }
    script.send(Client, &[]);
    script.datagrams.remove(10);
    let reading = script.read();
    let updates =
        reading.all("update").map(|it| (it["values"]["(itself).bits"].clone(), it["time"].clone()));
    assert_eq!(Vec::from_iter(updates), [(json!(2), json!(0.12)), (json!(3), json!(0.14))]);
    let way = reading.report.connections[0].traffic.to_client;
    assert_eq!((way.missing, way.lost, way.resent), (1, 0, 0));
}

#[test]
fn an_index_has_a_new_life_at_each_open_and_the_clients_answering_close_ends_none() {
    let mut script = Script::logged_in(WireLayout::V5_7, "Ann");
    for (guid, reason) in [(15, CloseReason::Dormancy), (17, CloseReason::Destroyed)] {
        let open = script.reliable(Server, 3, level_actor(guid)).opening();
        script.send(Server, &[open]);
        script.send(Client, &[]);
        for (from, reason) in [(Server, reason), (Client, CloseReason::Destroyed)] {
            let close = script.reliable(from, 3, BitWriter::new()).closing(reason);
            script.send(from, &[close]);
        }
    }
    let reading = script.read();
    let lives = reading.report.channels[1..].iter();
    let lives = lives.map(|it| {
        json!([it.actor, it.opened, it.acknowledged, it.closed, it.pooled, it.close_reason])
    });
    let expected = [
        json!([15, 0.09, 0.1, 0.11, 0.12, "dormancy"]),
        json!([17, 0.13, 0.14, 0.15, 0.16, "destroyed"]),
    ];
    assert_eq!(Vec::from_iter(lives), expected);
}

#[test]
fn a_late_update_goes_to_the_life_that_it_was_sent_in_or_to_none() {
    let mut script = Script::logged_in(WireLayout::V5_7, "Ann");
    let first = script.reliable(Server, 3, level_actor(15)).opening();
    let close = script.reliable(Server, 3, BitWriter::new()).closing(CloseReason::Destroyed);
    let second = script.reliable(Server, 3, level_actor(17)).opening();
    let update = |length| unreliable(3, block(None, length));
    for bunch in [first, update(1), update(2), close, update(3), update(4), second] {
        script.send(Server, &[bunch]);
    }
    // The first life's updates come after its close and after the next open. The second's come before it.
    let sent = script.datagrams.split_off(9);
    script.datagrams.extend([0, 3, 1, 5, 4, 6, 2].map(|at| sent[at].clone()));
    let report = script.read().report;
    let lives = report.channels[1..].iter().map(|life| (life.actor, life.updates));
    assert_eq!(Vec::from_iter(lives), [(Some(15), 1), (Some(17), 2)]);
    assert!(report.problems[0].cause.contains("reused"));
}

#[test]
fn what_is_not_understood_is_counted_and_explained_and_the_rest_is_read() {
    let mut script = Script::logged_in(WireLayout::V5_7, "Ann");
    let ping = script.reliable(Server, 0, bits(|out| out.write_bytes(&[24, 1, 2, 3])));
    let garbled = script.reliable(Server, 3, bits(|out| out.write_bytes(&[0; 4]))).opening();
    let orphan = unreliable(4, block(None, 9)).fragment(false, true);
    script.send(Server, &[ping, garbled, orphan]);
    script.raw(Server, vec![0x80, 0x55, 0xaa, 0x01]);
    let failure = script.control(Server, &ControlMessage::Failure("banned".into()));
    script.send(Server, &[failure]);

    let reading = script.read();
    let problems = reading.report.problems.iter().map(|it| (it.subject, it.count, it.first_frame));
    let message = (Subject::Message, 1, 10);
    assert_eq!(Vec::from_iter(problems), [(Subject::Datagram, 1, 11), message, message, message]);
    let ending = json!(reading.report.connections[0].ending);
    assert_eq!(ending, json!({ "reason": "refused", "detail": "banned" }));
}

#[test]
fn other_protocols_make_no_connection() {
    let mut script = Script::logged_in(WireLayout::V5_7, "Ann");
    script.server.set_port(53);
    let mut noise = 1u32;
    for length in 0..500 {
        let byte = |_| {
            noise = noise.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (noise >> 24) as u8
        };
        script.raw([Client, Server][length % 2], (0..length % 90).map(byte).collect());
    }
    let reading = script.read();
    assert_eq!((reading.report.undecoded, reading.report.connections.len()), (500, 1));
    let chosen = Reading::with(&pcap(&script.datagrams), |options| options.port = Some(7777));
    assert_eq!(
        (chosen.report.frames, chosen.report.datagrams, chosen.report.undecoded),
        (509, 9, 0)
    );
}

#[test]
fn packets_that_the_system_had_yet_to_split_are_read_one_by_one() {
    let mut script = Script::logged_in(WireLayout::V5_7, "Ann");
    for length in [900, 900, 300] {
        script.send(Server, &[unreliable(3, block(None, length))]);
    }
    let apart = script.read().counts();
    let run = script.datagrams.split_off(9);
    script.raw(Server, run.into_iter().flat_map(|it| it.bytes).collect());
    assert_eq!((script.read().report.frames, script.read().counts()), (10, apart));
}

#[test]
fn a_run_counts_as_its_packets_when_it_is_the_first_thing_captured() {
    let mut script = Script::new(WireLayout::V5_7);
    for length in [900, 900, 300] {
        script.send(Server, &[unreliable(3, block(None, length))]);
    }
    let run = script.datagrams.split_off(0);
    script.raw(Server, run.into_iter().flat_map(|it| it.bytes).collect());
    (0..4).for_each(|_| script.send(Client, &[]));
    assert_eq!(script.read().counts()[..4], [7, 0, 0, 3]);
}

#[test]
fn a_games_own_bytes_before_each_datagram_are_skipped() {
    let mut script = Script::logged_in(WireLayout::V5_7, "Ann");
    spawn_controller(&mut script);
    let expected = script.read().counts();
    for (length, given) in [(8, None), (16, None), (8, Some(64)), (100, Some(800))] {
        let mut datagrams = script.datagrams.clone();
        for (number, datagram) in datagrams.iter_mut().enumerate() {
            datagram.bytes.splice(..0, (0..length).map(|at| (37 * number + 101 * at) as u8));
        }
        for skipped in [0, 4] {
            let reading = Reading::with(&pcap(&datagrams[skipped..]), |it| it.magic_bits = given);
            assert_eq!(reading.counts()[2..], expected[2..], "{length} {skipped}");
            assert_eq!(reading.report.connections[0].magic_bits as usize, 8 * length);
        }
    }
}

#[test]
fn a_tickets_signature_and_a_password_are_not_shown() {
    let name = "Ann?ticket=head.claims.SECRET?=Password=SECRET%3F?Team=2#Gate";
    let reading = Script::logged_in(WireLayout::V5_7, name).read();
    assert!(!json!([reading.events, reading.report]).to_string().contains("SECRET"));
    assert_eq!(
        reading.all("control").find(|it| it["name"] == "Login").unwrap()["values"]["url"],
        "?Name=Ann?ticket=head.claims.(hidden)?=Password=(hidden)?Team=2#Gate"
    );
}

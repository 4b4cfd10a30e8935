//! Each kind of traffic gets its share, whatever the others want.

use bunchwire::limits::MESSAGE_BYTES;

use crate::field::*;

#[test]
fn a_flood_of_multicasts_is_shed_and_holds_up_no_spawn_call_or_update() {
    for (calls, link) in [(400, round_trip(60)), (3000, round_trip(60)), (400, narrow(60))] {
        let mut field = Field::new(0, link);
        let (ann, player, radio, walkers) =
            (field.ann, field.player(), field.radio(), field.walkers.clone());
        let (mut made, mut heard) = (0, 0);
        let mut flood = |bed: &mut Testbed| {
            for &walker in walkers.iter().cycle().take(calls) {
                bed.server.call(walker, Voice(vec![7; 20])).unwrap();
            }
            let events = bed.events(ann);
            (made, heard) = (made + calls, heard + client_calls::<Voice>(&events).len());
            events
        };
        for _ in 0..3 * TICK_RATE {
            flood(&mut field.bed);
            field.step();
        }

        let pawn = field.bed.server.spawn(Pawn::default()).unwrap();
        field.bed.server.possess(player, pawn).unwrap();
        field.bed.server.call(radio, Download(noise(2000, 1))).unwrap();
        let mut has_call = false;
        let took = field.until(|bed| {
            has_call |= !client_calls::<Download>(&flood(bed)).is_empty();
            has_call && bed[ann].pawn() == Some(pawn.id())
        });
        assert!(took <= seconds(0.5), "{took:?} beside {calls} calls a tick");
        assert!(field.bed[ann].newest_tick() - field.bed[ann].tick_of(walkers[0]).unwrap() <= 1);

        field.bed.settle();
        heard += client_calls::<Voice>(&field.bed.events(ann)).len();
        let (shed, traffic) = (field.bed.server.counters().calls_dropped, field.traffic());
        assert!(
            heard > 500 && shed > 0 && traffic.messages_shed == shed,
            "{heard} heard, {shed} shed"
        );
        assert!(
            traffic.packets_lost > 0 || heard + shed as usize == made,
            "{heard} and {shed} of {made}"
        );
    }
}

#[test]
fn a_player_loads_a_thousand_large_actors_that_all_make_calls_nearest_first() {
    let mut field = Field::empty(0);
    let mural = |number| Mural { position: home(number, 1000), pixels: noise(5000, number as u32) };
    let mut murals =
        Vec::from_iter((0..1000).rev().map(|it| field.bed.server.spawn(mural(it)).unwrap()));
    murals.reverse();
    field.bed.kill(field.ann);
    field.bed.network.set_all(round_trip(60));
    let bob = field.bed.join("Bob");
    let (mut order, mut tick, mut heard, mut small) = (Vec::new(), 0, 0, None);
    let took = field.until(|bed| {
        tick += 1;
        for &mural in murals.iter().skip(tick % TICK_RATE).step_by(TICK_RATE) {
            bed.server.call(mural, Voice(vec![1])).unwrap();
        }
        match tick {
            300 => {
                small =
                    Some(bed.server.spawn(Walker { position: home(299, 300), yaw: 0.0 }).unwrap())
            }
            304 => assert!(
                bed[bob].contains(small.unwrap()),
                "a small actor does not wait for the load"
            ),
            _ => {}
        }
        for event in bed.events(bob) {
            match event {
                ClientEvent::Spawned(actor) => {
                    order.extend(murals.iter().position(|&it| it == actor))
                }
                ClientEvent::Rpc(_) => heard += 1,
                ClientEvent::Closed(ending) => panic!("{ending}"),
                _ => {}
            }
        }
        order.len() == 1000
    });
    assert!(took < seconds(62.0) && heard > 25_000, "{took:?}, with {heard} calls");
    assert!(order.iter().enumerate().all(|(at, number)| at.abs_diff(*number) <= 8), "{order:?}");
}

#[test]
fn a_large_unreliable_message_arrives_on_an_idle_link_in_either_direction() {
    for bytes in [901, 5400, 20_000, MESSAGE_BYTES - 4] {
        let mut field = Field::empty(0);
        let (ann, player, radio, message) =
            (field.ann, field.player(), field.radio(), noise(bytes, 1));
        let bed = &mut field.bed;
        bed.network.set_all(round_trip(100));
        bed.server.call(radio, Voice(message.clone())).unwrap();
        bed[ann].call(radio, Speak(message.clone())).unwrap();
        bed.run(seconds(1.0));
        assert!(
            client_calls(&bed.events(ann)) == [(radio.id(), Voice(message.clone()))],
            "{bytes}"
        );
        assert!(
            server_calls(&bed.server_events()) == [(radio.id(), Speak(message.clone()))],
            "{bytes}"
        );

        let (down, up) = (bed.server.open_channel(player, "Voice"), bed[ann].open_channel("Voice"));
        bed.server.send_on(down.unwrap(), &message, false).unwrap();
        bed[ann].send_on(up.unwrap(), &message, false).unwrap();
        bed.run(seconds(1.0));
        let received = ChannelEvent::Received(message);
        assert!(
            matches!(bed.events(ann).pop(), Some(ClientEvent::Channel { event, .. }) if event == received)
        );
        assert!(
            matches!(bed.server_events().pop(), Some(ServerEvent::Channel { event, .. }) if event == received)
        );
    }
}

/// Takes a mural from Ann half a second into sending a megabyte, and returns the steps of its life.
fn end_under_way(
    begin: fn(&mut Field, Handle<Mural>),
    end: fn(&mut Server, Handle<Mural>, PlayerId),
) -> Vec<Life> {
    let mut field = Field::empty(0);
    let (ann, player, mural) =
        (field.ann, field.player(), field.bed.server.spawn(Mural::default()).unwrap());
    begin(&mut field, mural);
    field.bed.network.set_all(round_trip(100));
    field.bed.server[mural].pixels = noise(1_000_000, 1);
    field.bed.server.flush_dormancy(mural).unwrap();
    field.steps(15);
    let before = field.bed.network.bytes_sent(ann, ToClient);
    assert!(before > 30_000);
    end(&mut field.bed.server, mural, player);
    let took = field.until(|bed| {
        !bed[ann].contains(mural)
            && bed.server.channels(player).iter().all(|it| it.actor != Some(mural.id()))
    });
    assert!(took <= ms(200), "{took:?}");
    field.bed.settle();
    assert!(field.bed.network.bytes_sent(ann, ToClient) - before < 500, "the rest is not sent");
    assert_eq!(field.bed[ann].connection().unwrap().traffic.buffered_bytes, 0);

    // The channel's next actor is none the worse.
    let next = field.bed.server.spawn(Mural::default()).unwrap();
    for seed in [2, 3] {
        field.bed.server[next].pixels = noise(3000, seed);
        field.bed.settle();
        assert!(field.bed[ann][next].pixels == noise(3000, seed));
    }
    life_of(&field.bed.events(ann), mural)
}

#[test]
fn the_rest_of_a_large_value_is_not_sent_once_its_actor_is_hidden_or_destroyed() {
    let hide =
        |server: &mut Server, mural, player| server.set_hidden_from(mural, player, true).unwrap();
    let destroy = |server: &mut Server, mural, _| assert!(server.destroy(mural));
    let ends: [(fn(&mut Server, _, _), _); 2] =
        [(hide, DespawnReason::Relevancy), (destroy, DespawnReason::Destroyed)];
    for (end, reason) in ends {
        let life = [Life::Spawned, Life::Despawned(reason)];
        assert_eq!(end_under_way(|field, _| field.bed.settle(), end), life, "in a change");
        assert_eq!(end_under_way(|_, _| {}, end), [], "in the first spawn of its class");
        let spawn_another = |field: &mut Field, mural: Handle<Mural>| {
            field.bed.server[mural].position[0] = 1000.0;
            field.bed.server.spawn(Mural::default()).unwrap();
            field.bed.settle();
            field.bed.server[mural].position[0] = 0.0;
        };
        assert_eq!(end_under_way(spawn_another, end), [], "in a later spawn");
        let sleep = |field: &mut Field, mural| {
            field.bed.server.set_dormancy(mural, Dormancy::All).unwrap();
            field.bed.settle();
        };
        assert_eq!(end_under_way(sleep, end), life, "in a wake");
    }
}

#[test]
fn calls_behind_an_abandoned_value_still_come_before_the_end() {
    let mut field = Field::empty(0);
    let (ann, mural) = (field.ann, field.bed.server.spawn(Mural::default()).unwrap());
    field.bed.settle();
    field.bed.server[mural].pixels = noise(1_000_000, 1);
    field.steps(5);
    field.bed.server.call(mural, Voice(noise(2000, 2))).unwrap();
    field.bed.server.call(mural, Shout(1)).unwrap();
    field.bed.server.destroy(mural);
    assert!(field.until(|bed| !bed[ann].contains(mural)) <= ms(100));
    let events = field.bed.events(ann);
    assert_eq!(
        (client_calls::<Voice>(&events).len(), client_calls(&events)),
        (1, vec![(mural.id(), Shout(1))])
    );
}

#[test]
fn thousands_of_small_reliable_messages_a_second_keep_up_on_one_channel() {
    for loss in [0.0, 0.05] {
        let mut field = Field::new(0, round_trip(200).with_loss(loss));
        let (ann, player) = (field.ann, field.player());
        let pawn = field.bed.server.handle::<Pawn>(field.bed.server.pawn(player).unwrap()).unwrap();
        let voice = field.bed.server.open_channel(player, "Voice").unwrap();
        let (mut made, mut heard) = (0, [0; 3]);
        for _ in 0..90 * TICK_RATE {
            for number in made..made + 60 {
                field.bed.server.call(pawn, Tell(number)).unwrap();
                field.bed[ann].call(pawn, Poke(number)).unwrap();
                field.bed.server.send_on(voice, &number.to_le_bytes(), true).unwrap();
            }
            made += 60;
            field.step();
            let events = field.bed.events(ann);
            let messages = events.iter().filter_map(|event| match event {
                ClientEvent::Channel { event: ChannelEvent::Received(bytes), .. } => {
                    Some(u32::from_le_bytes(bytes[..].try_into().unwrap()))
                }
                _ => None,
            });
            let tells = client_calls(&events).into_iter().map(|(_, Tell(it))| it);
            let pokes =
                server_calls(&field.bed.server_events()).into_iter().map(|(_, Poke(it))| it);
            for (heard, numbers) in
                heard.iter_mut().zip([Vec::from_iter(tells), pokes.collect(), messages.collect()])
            {
                assert!(numbers.iter().copied().eq(*heard..*heard + numbers.len() as u32));
                *heard += numbers.len() as u32;
                assert!(made - *heard <= if loss == 0.0 { 300 } else { 2400 }, "{heard} of {made}");
            }
        }
    }
}

#[test]
fn calls_of_both_kinds_on_one_actor_keep_their_order_while_all_fits() {
    let mut field = Field::empty(0);
    let (ann, radio) = (field.ann, field.radio());
    for (number, is_reliable) in (0..).zip([true, false, false, true, true, false, true, false]) {
        let called = match is_reliable {
            true => field.bed.server.call(radio, Download(vec![number])),
            false => field.bed.server.call(radio, Voice(vec![number])),
        };
        called.unwrap();
    }
    field.bed.server.destroy(radio);
    field.bed.settle();
    let first_byte = |event| {
        if let ClientEvent::Rpc(call) = event { call.args()[0].to_string().into() } else { None }
    };
    let (events, expected) = (field.bed.events(ann), (0..8).map(|it| format!("[{it}]")));
    assert_eq!(Vec::from_iter(events.into_iter().filter_map(first_byte)), Vec::from_iter(expected));
}

#[test]
fn thousands_of_closes_do_not_hold_up_a_new_pawn() {
    let mut field = Field::new(0, round_trip(60));
    let crates =
        Vec::from_iter((0..8000).map(|_| field.bed.server.spawn(Walker::default()).unwrap()));
    field.bed.settle();
    field.bed.network.set_all(narrow(60));
    field.play(5);
    // In the order of their channels, the closes would take a byte each.
    (0..8000).for_each(|at| assert!(field.bed.server.destroy(crates[at * 7 % 8000])));
    let (ann, player, pawn) =
        (field.ann, field.player(), field.bed.server.spawn(Pawn::default()).unwrap());
    field.bed.server.possess(player, pawn).unwrap();
    assert!(field.until(|bed| bed[ann].pawn() == Some(pawn.id())) <= ms(200));
    assert!(field.play(1)[0].updates[0] >= 28 && field.bed[ann].iter::<Walker>().count() > 1000);
    field.until(|bed| bed[ann].iter::<Walker>().count() == 300);
}

#[test]
fn neither_a_call_nor_a_close_waits_for_the_resends_of_lost_spawns() {
    let mut field = Field::new(0, narrow(60));
    let (ann, radio, doomed) = (field.ann, field.radio(), field.radio());
    field.bed.network.set_one_way(ann, ToClient, Conditions::OUTAGE);
    let bird = |number| Bird { position: home(number, 4000), flaps: 1 };
    (0..4000).for_each(|it| _ = field.bed.server.spawn(bird(it)).unwrap());
    field.steps(2 * TICK_RATE);
    field.bed.server.call(radio, Download(vec![7])).unwrap();
    field.bed.server.destroy(doomed);
    field.step();
    field.bed.network.set_all(narrow(60));
    let took = field.until(|bed| !client_calls::<Download>(&bed.events(ann)).is_empty())
        + field.until(|bed| bed[ann].get(doomed).is_none());
    assert!(took <= ms(300), "{took:?}");
    assert!(field.traffic().waiting_bytes > 10_000, "the spawns are still being sent again");
}

#[test]
fn a_client_s_stream_of_calls_on_one_actor_leaves_turns_for_another() {
    let mut field = Field::empty(0);
    let (ann, crates) = (field.ann, [0, 1].map(|_| owned_crate(&mut field.bed, field.ann)));
    let radio = field.radio();
    field.bed.settle();
    field.bed.tick = ms(4);
    (0..600).for_each(|_| field.bed[ann].call(crates[0], Upload(noise(850, 1))).unwrap());
    field.bed[ann].call(radio, Speak(noise(60_000, 1))).unwrap();
    field.steps(100);
    field.bed[ann].call(crates[1], Poke(2)).unwrap();
    let took = field
        .until(|bed| server_calls::<Poke>(&bed.server_events()).iter().any(|it| it.1 == Poke(2)));
    assert!(took <= ms(100), "{took:?}");
}

#[test]
fn a_patch_that_waits_behind_a_large_spawn_holds_up_no_other() {
    let mut field = Field::empty(0);
    let (ann, other) = (field.ann, field.bed.server.spawn(Mural::default()).unwrap());
    field.bed.settle();
    field.bed.tick = ms(4);
    let mural = Mural { position: [0.0; 3], pixels: noise(300_000, 1) };
    let large = [0; 3].map(|_| field.bed.server.spawn(mural.clone()).unwrap());
    field.steps(50);
    large.iter().for_each(|&it| field.bed.server[it].pixels = noise(800, 2));
    field.steps(50);
    field.bed.server[other].pixels = vec![1];
    let took = field.until(|bed| bed[ann][other].pixels == [1]);
    assert!(took <= ms(100), "{took:?}");
}

#[test]
fn hiding_stops_a_large_value_of_an_actor_that_has_gone_dormant_since() {
    let mut field = Field::empty(0);
    let (ann, player) = (field.ann, field.player());
    let mural = field.bed.server.spawn(Mural::default()).unwrap();
    field.bed.settle();
    field.bed.server[mural].pixels = noise(1_000_000, 1);
    field.bed.server.set_dormancy(mural, Dormancy::All).unwrap();
    field.steps(15);
    field.bed.server.set_hidden_from(mural, player, true).unwrap();
    assert!(field.until(|bed| !bed[ann].contains(mural)) <= ms(100));
}

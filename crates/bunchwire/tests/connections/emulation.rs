//! Emulated faults, measured on numbered unreliable messages.

use std::time::Duration;

use crate::support::*;

const PROBES: usize = 600;

/// What happened to one packet a tick.
#[derive(Debug)]
struct Effect {
    arrived: usize,
    /// Packets that came twice or too late.
    late: u64,
    least_delay: Duration,
    most_delay: Duration,
}

/// Sends a probe each way every 10 ms. Returns the effects towards the client and the server.
fn measure(bed: &mut Testbed, peer: Peer) -> [Effect; 2] {
    let player = bed.player(peer);
    let down = bed.server.open_channel(player, "Voice").unwrap();
    let up = bed[peer].open_channel("Voice").unwrap();
    let (mut delays, tick) = ([Vec::new(), Vec::new()], seconds(0.01));
    bed.tick = tick;
    for now in 0..PROBES as u32 + 50 {
        if now < PROBES as u32 {
            bed.server.send_on(down, &now.to_le_bytes(), false).unwrap();
            bed[peer].send_on(up, &now.to_le_bytes(), false).unwrap();
        }
        bed.step();
        let age = |bytes: Vec<u8>| tick * (now - u32::from_le_bytes(bytes.try_into().unwrap()));
        for event in bed.events(peer) {
            if let ClientEvent::Channel { event: ChannelEvent::Received(bytes), .. } = event {
                delays[0].push(age(bytes));
            }
        }
        for event in bed.server_events() {
            if let ServerEvent::Channel { event: ChannelEvent::Received(bytes), .. } = event {
                // The server's frame comes first, so it reads a client's datagram a tick later.
                delays[1].push(age(bytes) - tick);
            }
        }
    }
    let ends = [bed[peer].connection(), bed.server.connection(player)].map(Option::unwrap);
    [0, 1].map(|way| Effect {
        arrived: delays[way].len(),
        late: ends[way].traffic.packets_late,
        least_delay: delays[way].iter().copied().min().unwrap_or_default(),
        most_delay: delays[way].iter().copied().max().unwrap_or_default(),
    })
}

impl Effect {
    fn is_none(&self) -> bool {
        self.arrived == PROBES && self.late == 0 && self.most_delay.is_zero()
    }

    /// Whether delays span this range, to the tick.
    fn spans(&self, least: u128, most: u128) -> bool {
        (least..=least + 20).contains(&self.least_delay.as_millis())
            && (most - 10..=most).contains(&self.most_delay.as_millis())
    }
}

/// Sets `values` on each end in turn. They must affect their own direction, and only that.
#[track_caller]
fn check(values: &[(&str, &str)], is_expected: impl Fn(&Effect) -> bool) {
    for on_server in [true, false] {
        let mut bed = bed();
        let ann = join(&mut bed, "Ann");
        match on_server {
            true => bed.server.set_emulation(emulating(values)),
            false => bed[ann].set_emulation(emulating(values)),
        }
        let mut effects = measure(&mut bed, ann);
        if on_server == values[0].0.contains("Incoming") {
            effects.reverse();
        }
        assert!(is_expected(&effects[0]) && effects[1].is_none(), "{values:?}: {effects:?}");
    }
}

#[test]
fn loss_drops_its_share() {
    for key in ["PktLoss", "PktIncomingLoss"] {
        check(&[(key, "25")], |effect| (410..490).contains(&effect.arrived));
    }
}

#[test]
fn duplication_doubles_its_share_and_nothing_is_delivered_twice() {
    for key in ["PktDup", "PktIncomingDup"] {
        check(&[(key, "50")], |it| (250..350).contains(&it.late) && it.arrived == PROBES);
    }
}

#[test]
fn order_puts_packets_behind_later_ones_which_the_receiver_learns_to_wait_for() {
    for key in ["PktOrder", "PktIncomingOrder"] {
        check(&[(key, "1")], |it| it.late > 0 && it.arrived > PROBES - 20 && it.spans(0, 70));
    }
}

#[test]
fn lag_delays_by_a_fixed_time_or_within_its_range() {
    check(&[("PktLag", "100")], |effect| effect.spans(100, 100) && effect.arrived == PROBES);
    check(&[("PktLag", "100"), ("PktLagVariance", "30")], |effect| effect.spans(70, 130));
    check(&[("PktLagMin", "50"), ("PktLagMax", "90")], |effect| effect.spans(50, 90));
    check(&[("PktIncomingLagMin", "50"), ("PktIncomingLagMax", "90")], |it| it.spans(50, 90));
}

#[test]
fn jitter_adds_up_to_its_delay() {
    for key in ["PktJitter", "PktIncomingJitter"] {
        check(&[(key, "40")], |effect| effect.spans(0, 40));
    }
}

#[test]
fn the_ini_sets_emulation_from_the_first_datagram() {
    let mut bed = bed_from(setup_from_ini("[PacketSimulationSettings]\nPktLag=100"));
    let start = bed.now();
    let ann = join(&mut bed, "Ann");
    assert!(bed.now() - start > seconds(1.0));
    assert!(measure(&mut bed, ann).iter().all(|effect| effect.spans(100, 100)));
}

#[test]
fn one_players_emulation_spares_the_others_follows_its_address_and_can_be_lifted() {
    let mut bed = bed();
    let (ann, bob) = (join(&mut bed, "Ann"), join(&mut bed, "Bob"));
    let (player, slow) =
        (bed.player(ann), emulating(&[("PktLag", "50"), ("PktIncomingLagMin", "80")]));
    bed.server.set_player_emulation(player, Some(slow)).unwrap();
    bed.rebind(ann);
    bed.run(seconds(2.0));
    let [down, up] = measure(&mut bed, ann);
    assert!(down.spans(50, 50) && up.spans(80, 80), "{down:?} {up:?}");
    assert!(measure(&mut bed, bob).iter().all(Effect::is_none));

    bed.server.set_player_emulation(player, None).unwrap();
    bed.run(seconds(1.0));
    assert!(measure(&mut bed, ann).iter().all(|effect| effect.most_delay.is_zero()));
}

#[test]
fn one_players_emulation_replaces_everybodys_and_ends_with_its_connection() {
    let mut bed = bed();
    let ann = join(&mut bed, "Ann");
    let (player, for_all) = (bed.player(ann), emulating(&[("PktLag", "50")]));
    bed.server.set_emulation(for_all);
    bed.server.set_player_emulation(player, Some(Emulation::default())).unwrap();
    assert!(measure(&mut bed, ann).iter().all(Effect::is_none));
    bed[ann].reconnect().unwrap();
    outcome(&mut bed, ann).unwrap();
    assert_eq!(bed.server.emulation(Some(player)), for_all);
}

#[test]
fn a_delayed_goodbye_still_leaves_before_a_client_or_server_is_done() {
    let mut bed = bed();
    let (ann, bob) = (join(&mut bed, "Ann"), join(&mut bed, "Bob"));
    let slow = emulating(&[("PktLag", "3000")]);
    bed[ann].set_emulation(slow);
    bed[ann].disconnect();
    bed.run_until(|bed| bed[ann].is_settled());
    assert_eq!(only(departures(&bed.server_events())).reason, EndReason::Disconnect);
    bed.server.set_emulation(slow);
    bed.server.shut_down("");
    bed.run_until(|bed| bed.server.is_shut_down());
    assert_eq!(only(closings(&bed.events(bob))).reason, EndReason::Shutdown);
}

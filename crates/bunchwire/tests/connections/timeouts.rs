//! Silence, keep-alives and stalls.

use crate::support::*;

fn impatient() -> Testbed {
    bed_with(|settings| settings.connection_timeout = seconds(10.0))
}

#[test]
fn each_end_times_out_after_its_silence_and_the_server_names_the_controller() {
    let mut bed = impatient();
    let ann = join(&mut bed, "Ann");
    let own = bed[ann].players()[0].controller;
    bed.network.set_all(Conditions::OUTAGE);
    bed.run(seconds(9.7));
    assert!(bed.server_events().is_empty() && bed.events(ann).is_empty());
    bed.run(seconds(0.4));
    assert_eq!(only(closings(&bed.events(ann))).reason, EndReason::Timeout);
    assert!(matches!(
        only(bed.server_events()),
        ServerEvent::Left { controller, ending, .. }
            if controller == own && ending.reason == EndReason::Timeout
    ));
    bed.run(seconds(70.0));
    assert!(bed.server_events().is_empty() && bed.events(ann).is_empty());
}

#[test]
fn timeouts_count_real_time_and_not_ticks() {
    let mut bed = impatient();
    let ann = join(&mut bed, "Ann");
    bed.kill(ann);
    bed.tick = seconds(4.0);
    bed.steps(2);
    assert_eq!(departures(&bed.server_events()), []);
    bed.step();
    assert_eq!(only(departures(&bed.server_events())).reason, EndReason::Timeout);
}

#[test]
fn no_timeouts_outlasts_ten_minutes_of_silence() {
    let mut bed = bed_with(|settings| settings.no_timeouts = true);
    let ann = join(&mut bed, "Ann");
    let pawn = pawn_of(&bed, ann);
    bed.network.set_all(Conditions::OUTAGE);
    bed.server[pawn].health = 1;
    bed.run(seconds(600.0));
    bed.settle();
    assert_eq!(bed[ann][pawn].health, 1);
    assert_eq!(departures(&bed.server_events()), []);
}

#[test]
fn even_without_timeouts_a_connection_ends_before_its_packet_numbers_turn_ambiguous() {
    let mut bed = bed_with(|settings| settings.no_timeouts = true);
    let ann = join(&mut bed, "Ann");
    bed.network.set_all(Conditions::OUTAGE);
    bed.run(seconds(25.0 * 60.0));
    assert_eq!(bed[ann].state(), ClientState::Joined);
    bed.run(seconds(7.0 * 60.0));
    for ending in [only(closings(&bed.events(ann))), only(departures(&bed.server_events()))] {
        assert_says(&ending, EndReason::Timeout, "unacknowledged");
    }
}

#[test]
fn a_quiet_connection_lives_on_empty_packets() {
    let mut bed = impatient();
    let ann = join(&mut bed, "Ann");
    bed.tick = seconds(0.01);
    let seen = tap(&mut bed);
    bed.run(seconds(30.0));
    assert_eq!(bed[ann].state(), ClientState::Joined);
    assert!(seen.borrow().iter().all(|datagram| datagram.bunches == 0));
    for direction in [Direction::ToServer, Direction::ToClient] {
        let count = seen.borrow().iter().filter(|it| it.direction == direction).count();
        assert!((149..=151).contains(&count), "{count} keep-alives {direction:?}");
    }
}

#[test]
fn total_loss_on_a_client_makes_the_server_time_out() {
    let mut bed = impatient();
    let ann = join(&mut bed, "Ann");
    bed[ann].set_emulation(emulating(&[("pktloss", "100")]));
    bed.run(seconds(10.2));
    let ending = only(departures(&bed.server_events()));
    assert_says(&ending, EndReason::Timeout, "nothing was received");
    assert_eq!(closings(&bed.events(ann)), [ending], "the client still hears, and so is told");
}

#[test]
fn total_loss_ordered_on_the_server_makes_the_client_time_out() {
    let patient = setup(|settings| settings.allow_server_cmd = true);
    let mut bed = bed_from(patient);
    bed.on_server_event(|server, event| {
        if let ServerEvent::ServerCmd { line, .. } = event {
            let (key, value) = line.strip_prefix("net ").unwrap().split_once('=').unwrap();
            server.set_emulation(emulating(&[(key, value)]));
        }
    });
    let ann = bed.add_client_with("Ann", &setup(|s| s.connection_timeout = seconds(10.0))).unwrap();
    bed.open(ann, "");
    outcome(&mut bed, ann).unwrap();
    bed[ann].server_cmd("net pktloss=100").unwrap();
    bed.run(seconds(10.3));
    let ending = only(closings(&bed.events(ann)));
    assert_eq!(ending.reason, EndReason::Timeout);
    assert_eq!(departures(&bed.server_events()), [ending]);
}

#[test]
fn server_commands_are_refused_unless_allowed() {
    let mut bed = bed();
    let ann = join(&mut bed, "Ann");
    bed[ann].server_cmd("quit").unwrap();
    assert_eq!(bed[ann].server_cmd(&"x".repeat(5000)), Err(ClientError::TooLong));
    bed.settle();
    assert!(bed.server_events().is_empty());
    let warning = only(bed.events(ann));
    assert!(matches!(warning, ClientEvent::Warning(text) if text.contains("bAllowServerCmd")));
}

#[test]
fn a_client_that_vanishes_times_out_once_and_disturbs_nobody() {
    let mut bed = impatient();
    let [ann, bob, cat] = ["Ann", "Bob", "Cat"].map(|name| join(&mut bed, name));
    bed.kill(bob);
    let dan = bed.join("Dan");
    bed.run(seconds(30.0));
    assert_eq!(only(departures(&bed.server_events())).reason, EndReason::Timeout);
    for peer in [ann, cat, dan] {
        let pawn = pawn_of(&bed, peer);
        bed[peer].call(pawn, Poke(1)).unwrap();
    }
    bed.settle();
    assert_eq!(pokes(&bed.server_events()), [1, 1, 1]);
}

#[test]
fn three_seconds_of_failed_sends_are_survived_and_caught_up() {
    for (envelope, rate) in
        [(Envelope::Sealed, 30), (Envelope::Sealed, 1000), (Envelope::Plain, 1000)]
    {
        let mut bed = bed_with(|settings| {
            (settings.connection_timeout, settings.envelope) = (seconds(10.0), envelope);
            (settings.net_server_max_tick_rate, settings.max_net_tick_rate) = (rate, rate);
        });
        let ann = join(&mut bed, "Ann");
        let pawn = pawn_of(&bed, ann);
        bed.network.set_all(Conditions::OUTAGE);
        for number in 0..3 * rate {
            bed.server[pawn].health = number as u16;
            bed.server.call(pawn, Tell(number)).unwrap();
            bed[ann].call(pawn, Poke(number)).unwrap();
            bed.step();
        }
        bed.settle();
        assert_eq!(bed[ann][pawn], bed.server[pawn]);
        assert_eq!(tells(&bed.events(ann)), numbers(3 * rate));
        assert_eq!(pokes(&bed.server_events()), numbers(3 * rate));
    }
}

#[test]
fn a_stalled_server_reads_what_is_waiting_before_it_judges() {
    for emulation in [Emulation::default(), emulating(&[("PktIncomingLagMin", "100")])] {
        let mut bed = impatient();
        let patient = bed.add_client_with("Ann", &setup(|_| {})).unwrap();
        bed.open(patient, "");
        outcome(&mut bed, patient).unwrap();
        let dead = join(&mut bed, "Bob");
        bed.kill(dead);
        bed.steps(2);
        bed.server.set_emulation(emulation);
        bed.is_server_paused = true;
        bed.run(seconds(30.0));
        bed.is_server_paused = false;
        bed.run(seconds(1.0));
        assert!(
            matches!(only(bed.server_events()), ServerEvent::Left { name, .. } if name == "Bob")
        );
        assert_eq!(bed[patient].state(), ClientState::Joined);
    }
}

#[test]
fn a_stalled_client_reads_what_is_waiting_before_it_judges() {
    let mut bed = bed();
    let ann = bed.add_client_with("Ann", &setup(|s| s.connection_timeout = seconds(10.0))).unwrap();
    bed.open(ann, "");
    outcome(&mut bed, ann).unwrap();
    bed.set_paused(ann, true);
    bed.run(seconds(30.0));
    bed.set_paused(ann, false);
    bed.run(seconds(1.0));
    assert_eq!(bed[ann].state(), ClientState::Joined);
}

#[test]
fn dialling_a_silent_server_gives_up_after_the_initial_timeout() {
    let mut bed = bed_with(|settings| settings.initial_connect_timeout = seconds(5.0));
    bed.network.set_all(Conditions::OUTAGE);
    let start = bed.now();
    assert_says(&try_join(&mut bed, "Ann", "").unwrap_err(), EndReason::Timeout, "did not answer");
    assert!((seconds(5.0)..seconds(5.1)).contains(&(bed.now() - start)));
}

#[test]
fn a_client_cannot_stay_half_connected_by_talking() {
    let mut bed = bed_with(|settings| settings.initial_connect_timeout = seconds(5.0));
    let ann = bed.add_client_with("Ann", &setup(|settings| settings.no_timeouts = true)).unwrap();
    bed[ann].set_manual_loading(true);
    bed.open(ann, "");
    let ending = outcome(&mut bed, ann).unwrap_err();
    assert_says(&ending, EndReason::Timeout, "joining took more than 5.0 s");
    assert_eq!(departures(&bed.server_events()), [ending]);
}

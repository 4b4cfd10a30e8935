//! Paths that carry everything, with delay or loss that sending less would not mend.

use crate::field::*;

const SEEDS: std::ops::Range<u64> = 0..4;

/// The seconds in which Ann gets under 80% of the updates that the link can bring.
fn poor_seconds(seconds: &[Second], hertz: f64) -> usize {
    seconds.iter().filter(|it| it.hertz() < 0.8 * hertz).count()
}

#[test]
fn a_longer_route_costs_a_moment() {
    for (before, after) in [(30, 250), (30, 170), (100, 600), (250, 30)] {
        let mut field = Field::new(0, round_trip(before));
        field.bed.network.set_all(round_trip(after));
        let seconds = field.play(30);
        assert!(poor_seconds(&seconds, 30.0) <= 2, "{before} to {after} ms");
        assert_eq!(seconds[3..].iter().map(|it| it.least_rate).min(), Some(100_000));
    }
}

#[test]
fn turning_on_the_bad_profile_costs_a_moment() {
    for seed in SEEDS {
        let mut field = Field::new(seed, round_trip(30));
        let mut bad = Emulation::default();
        bad.set("PktEmulationProfile", "Bad").unwrap();
        field.bed.server.set_emulation(bad);
        // Jitter brings several ticks in one frame, so count bytes. Longer delays make updates no smaller.
        let clean = mean_bytes(&Field::new(seed, round_trip(30)).play(2));
        let bytes = Vec::from_iter(field.play(60).iter().map(|it| it.bytes as f64));
        let poor = bytes.iter().filter(|&&it| it < 0.8 * 0.95 * clean).count();
        assert!(poor <= 3, "seed {seed}: {poor} poor seconds");
    }
}

#[test]
fn heavy_jitter_leaves_the_rate_alone_and_loses_little() {
    for seed in SEEDS {
        let mut field = Field::new(seed, round_trip(30));
        field.bed.network.set_all(Conditions::CLEAN.with_jitter(ms(150)));
        let before = field.traffic();
        let (seconds, after) = (field.play(60), field.traffic());
        let sent =
            1.0 - mean(seconds.iter().map(|it| it.put_off as f64)) / (300 * TICK_RATE) as f64;
        let lost = (after.packets_lost - before.packets_lost) as f64
            / (after.packets_sent - before.packets_sent) as f64;
        assert!(sent * (1.0 - lost) >= 0.9, "seed {seed}: {sent} of the updates sent, {lost} lost");
    }
}

#[test]
fn a_longer_route_with_jitter_is_not_taken_for_a_bottleneck() {
    let is_mistaken = |&seed: &u64| {
        let mut field = Field::empty(seed);
        let (ann, radio) = (field.ann, field.radio());
        field.bed.network.set_link_after(ms(2000), ann, round_trip(180).with_jitter(ms(100)));
        (0..20 * TICK_RATE).any(|_| {
            field.bed[ann].call(radio, Speak(vec![7; 380])).unwrap();
            field.step();
            field.bed[ann].connection().unwrap().traffic.rate_limit == RateLimit::Path
        })
    };
    // Jitter can fall for a while just as a queue would.
    assert!((0..100).filter(is_mistaken).count() <= 3);
}

#[test]
fn heavy_random_loss_leaves_what_the_link_delivers() {
    for (loss, least_hertz) in [(0.3, 17.0), (0.4, 14.0)] {
        for (seed, millis) in SEEDS.zip([0, 30, 100, 200]) {
            let mut field = Field::new(seed, round_trip(millis));
            field.bed.network.set_all(round_trip(millis).with_loss(loss));
            let hertz = mean(field.play(30).iter().map(Second::hertz));
            assert!(hertz >= least_hertz, "{hertz} Hz at {loss} loss and {millis} ms");
        }
    }
}

#[test]
fn loss_in_bursts_and_outages_leave_the_rate_alone() {
    for seed in SEEDS {
        let link = round_trip(60).with_loss(0.15).with_burst(8.0);
        let mut field = Field::new(seed, link);
        for second in (5..60).step_by(10) {
            field.bed.network.set_link_after(ms(second * 1000), field.ann, Conditions::OUTAGE);
            field.bed.network.set_link_after(ms(second * 1000 + 700), field.ann, link);
        }
        let seconds = field.play(60);
        let hertz = mean(seconds.iter().map(Second::hertz));
        // The link is up for 93% of the time, and then delivers 85% of the packets.
        assert!(hertz >= 0.9 * 30.0 * 0.85 * 0.93, "seed {seed}: {hertz} Hz");
        assert!(seconds.iter().any(|it| it.hertz() < 10.0), "there were outages");
    }
}

#[test]
fn slow_frames_of_either_end_do_not_lower_the_rate() {
    for millis in [30, 100, 350] {
        let mut field = Field::new(0, round_trip(millis));
        let usual = std::mem::replace(&mut field.bed.tick, ms(167));
        let mut rates = Vec::from_iter(field.play(10).iter().map(|it| it.least_rate));
        field.bed.tick = usual;
        for (server_frames, client_frames) in [(5, 1), (1, 5), (1, 1)] {
            for tick in 0..10 * TICK_RATE {
                field.bed.is_server_paused = tick % server_frames != 0;
                field.bed.set_paused(field.ann, tick % client_frames != 0);
                field.step();
                rates.extend(field.traffic().rate);
            }
        }
        assert_eq!(rates.iter().min(), Some(&100_000), "at {millis} ms");
    }
}

#[test]
fn a_rare_late_packet_does_not_have_every_loss_waited_for() {
    for seed in SEEDS {
        let mut field = Field::new(seed, round_trip(30).with_loss(0.1));
        let hertz = (0..10).flat_map(|_| {
            field.bed.network.choose(1, Fate::Delay(ms(90)), |it| it.direction == ToClient);
            field.play(4)
        });
        let hertz = mean(hertz.map(|it| it.hertz()));
        assert!(hertz >= 25.0, "seed {seed}: {hertz} Hz");
    }
}

/// Each end's round trip, which includes the wait for the other's next frame.
#[track_caller]
fn assert_round_trips(field: &Field, millis: f64) {
    let client = field.bed[field.ann].connection().unwrap().traffic;
    for measured in [client, field.traffic()].map(|it| it.round_trip_ms.unwrap()) {
        assert!((millis - 5.0..millis + 70.0).contains(&measured), "{measured} ms for {millis}");
    }
}

#[test]
fn the_round_trip_is_right_soon_after_a_client_has_run_slowly() {
    for mut field in [Field::new(0, round_trip(100)), Field::empty(0)] {
        field.bed.network.set_all(round_trip(100));
        let pawn =
            field.bed[field.ann].handle::<Pawn>(field.bed[field.ann].pawn().unwrap()).unwrap();
        for tick in 0..10 * TICK_RATE {
            field.bed.set_paused(field.ann, tick % TICK_RATE != 0);
            field.bed[field.ann].call(pawn, Poke(0)).unwrap();
            field.step();
        }
        field.bed.set_paused(field.ann, false);
        field.steps(2 * TICK_RATE);
        assert_round_trips(&field, 100.0);
    }
}

#[test]
fn the_round_trip_follows_the_path_of_an_idle_client() {
    for mut field in [Field::new(0, round_trip(30)), Field::empty(0)] {
        for millis in [250, 30, 500] {
            field.bed.network.set_all(round_trip(millis));
            field.steps(2 * TICK_RATE);
            assert_round_trips(&field, millis as f64);
        }
    }
}

#[test]
fn a_client_that_only_acknowledges_knows_its_loss() {
    for loss in [0.0, 0.2] {
        let mut field = Field::new(0, round_trip(100));
        field.bed.network.set_all(round_trip(100).with_jitter(ms(20)).with_loss(loss));
        field.play(60);
        let traffic = field.bed[field.ann].connection().unwrap().traffic;
        let counted = traffic.packets_lost as f64 / traffic.packets_sent as f64;
        assert!((counted - loss).abs() < 0.04, "{counted} counted of {loss}");
        assert!((traffic.loss - loss).abs() < 0.1, "{} lately of {loss}", traffic.loss);
    }
}

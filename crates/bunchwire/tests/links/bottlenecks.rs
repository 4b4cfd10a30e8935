//! Links that carry less than the game would send.

use crate::field::*;

/// The walkers that stay within 15 m.
const CLOSE: usize = 27;

#[test]
fn a_narrow_link_is_filled_with_a_short_queue_and_close_actors_get_every_tick() {
    for millis in [0, 20, 30, 50, 70, 100, 150, 250] {
        let mut field = Field::new(0, narrow(millis));
        let seconds = field.play(60);
        let (used, queue) = (mean_bytes(&seconds) / f64::from(NARROW), usual_queue(&seconds));
        assert!(used >= 0.85 && queue < ms(60), "{used} used, {queue:?} queued at {millis} ms");
        assert!(seconds.iter().all(|it| it.skipped[..CLOSE] == [0; CLOSE]), "at {millis} ms");
        assert!(seconds.iter().all(|it| it.longest_wait <= 30), "at {millis} ms");
        assert_ne!(field.traffic().rate_limit, RateLimit::Cap);
    }
}

#[test]
fn two_connections_on_one_narrow_link_each_get_a_third_or_more() {
    let round_trips = [(0, 0), (30, 30), (50, 50), (100, 100), (30, 120), (140, 20)];
    for (alone, (millis, other_millis)) in round_trips.map(|it| [(4, it), (10, it)]).concat() {
        let mut field = Field::new(0, narrow(millis));
        field.play(alone);
        let (ann, bob) = (field.ann, field.bed.add_client("Bob"));
        field.bed.network.set_link(bob, narrow(other_millis));
        field.bed.network.share_link(bob, ann);
        field.bed.open(bob, "?PlayerName=Bob");
        field.play(15);
        let delivered =
            |field: &Field| [ann, bob].map(|it| field.bed.network.bytes_delivered(it, ToClient));
        for _ in 0..3 {
            let (before, lost) = (delivered(&field), field.traffic().packets_lost);
            field.play(20);
            let shares = [0, 1]
                .map(|at| (delivered(&field)[at] - before[at]) as f64 / 20.0 / f64::from(NARROW));
            assert!(
                shares.iter().all(|&it| it >= 1.0 / 3.0),
                "{shares:?} at {millis} and {other_millis} ms"
            );
            assert_eq!(field.traffic().packets_lost, lost, "the buffer has overflowed");
        }
    }
}

#[test]
fn the_rate_follows_a_link_that_narrows_and_widens() {
    for buffer in [100, 300, 2000] {
        let mut field = Field::new(0, round_trip(60));
        let demand = mean_bytes(&field.play(2));
        for bandwidth in [NARROW, 12_000, 24_000, 200_000] {
            field
                .bed
                .network
                .set_all(round_trip(60).with_bandwidth(bandwidth).with_buffer(ms(buffer)));
            let seconds = field.play(25);
            let used = mean_bytes(&seconds[12..]) / demand.min(bandwidth.into());
            assert!(used >= 0.85, "{used} of {bandwidth} with a buffer of {buffer} ms");
            assert!(
                usual_queue(&seconds[6..]) < ms(200),
                "{bandwidth} with a buffer of {buffer} ms"
            );
        }
    }
}

#[test]
fn a_link_that_drops_what_it_cannot_carry_is_not_flooded() {
    for loss in [0.0, 0.1] {
        let mut field = Field::new(0, narrow(60).with_buffer(ms(10)).with_loss(loss));
        field.play(7);
        let before = field.traffic();
        let (seconds, after) = (field.play(60), field.traffic());
        let (sent, used) = (
            (after.bytes_sent - before.bytes_sent) as f64 / 60.0,
            mean_bytes(&seconds) / (1.0 - loss),
        );
        assert!(
            used >= 0.75 * f64::from(NARROW) && sent <= 1.2 * used,
            "{sent} sent and {used} carried"
        );
    }
}

#[test]
fn a_narrow_link_with_loss_or_jitter_is_still_used() {
    for link in [
        narrow(60).with_loss(0.05),
        narrow(60).with_loss(0.3),
        narrow(60).with_jitter(ms(40)),
        narrow(60).with_loss(0.1).with_burst(5.0),
    ] {
        for seed in 0..3 {
            let mut field = Field::new(seed, link);
            field.play(10);
            let seconds = field.play(60);
            let used = mean_bytes(&seconds) / (1.0 - link.loss) / f64::from(NARROW);
            assert!(used >= 0.8 && usual_queue(&seconds) < ms(160), "{used} of {link:?}");
        }
    }
}

#[test]
fn a_client_does_not_flood_a_narrow_uplink_and_its_small_calls_stay_quick() {
    let mut field = Field::new(0, round_trip(60));
    let (ann, radio) = (field.ann, field.radio());
    let pawn = field.bed[ann].handle::<Pawn>(field.bed[ann].pawn().unwrap()).unwrap();
    field.bed.network.set_one_way(ann, ToServer, narrow(60));
    let (mut worst, mut before) = (0, 0);
    for tick in 0..30 * TICK_RATE as u32 {
        (0..20).for_each(|_| field.bed[ann].call(radio, Speak(vec![7; 150])).unwrap());
        field.bed[ann].call(pawn, Poke(tick)).unwrap();
        field.step();
        for (_, Poke(made)) in server_calls(&field.bed.server_events()) {
            worst = if tick < 150 { 0 } else { worst.max(tick - made) };
        }
        before =
            if tick == 150 { field.bed.network.bytes_delivered(ann, ToServer) } else { before };
    }
    let used = (field.bed.network.bytes_delivered(ann, ToServer) - before) as f64
        / 25.0
        / f64::from(NARROW);
    assert!(used >= 0.85 && worst <= 4, "{used} used, and a call took {worst} ticks");
    assert!(field.bed[ann].counters().calls_dropped > 10_000);
    assert_eq!(field.traffic().rate, Some(100_000), "the other direction is not held back");
}

#[test]
fn an_outage_does_not_make_a_narrow_link_forgotten() {
    let mut field = Field::new(0, narrow(60));
    field.bed.network.set_all(Conditions::OUTAGE);
    field.steps(3 * TICK_RATE);
    assert!(field.traffic().rate < Some(NARROW * 11 / 10), "{:?}", field.traffic());
}

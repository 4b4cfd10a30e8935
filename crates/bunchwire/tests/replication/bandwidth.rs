//! Update frequency, priority, the rate cap and congestion.

use std::time::Duration;

use crate::game::*;

/// Always-relevant actors whose value is the tick of their last change.
struct Crowd {
    actors: Vec<Handle<Gadget>>,
    tick: u32,
}

impl Crowd {
    fn new(bed: &mut Testbed, count: usize) -> Self {
        let actors = (0..count).map(|_| bed.server.spawn(Gadget::default()).unwrap()).collect();
        bed.settle();
        Self { actors, tick: 0 }
    }

    fn step(&mut self, bed: &mut Testbed) {
        self.tick += 1;
        self.actors.iter().for_each(|&actor| bed.server[actor].charge = self.tick);
        bed.step();
    }

    fn steps(&mut self, bed: &mut Testbed, count: u32) {
        (0..count).for_each(|_| self.step(bed));
    }

    /// How many ticks old each of a client's copies is.
    fn ages(&self, client: &Client) -> impl Iterator<Item = u32> {
        self.actors.iter().map(|&actor| self.tick - client[actor].charge)
    }
}

fn traffic(bed: &Testbed, peer: Peer) -> bunchwire::Traffic {
    bed.server.connection(bed.player(peer)).unwrap().traffic
}

fn narrow(bandwidth: u32) -> Conditions {
    lossy(0.0).with_bandwidth(bandwidth).with_lag(Duration::from_millis(20))
}

#[test]
fn an_update_frequency_thins_updates_and_the_last_change_still_arrives() {
    let (mut bed, ann) = solo(bed());
    let mut crowd = Crowd::new(&mut bed, 3);
    for (&actor, frequency) in crowd.actors.iter().zip([None, Some(10.0), Some(2.0)]) {
        bed.server.set_update_frequency(actor, frequency).unwrap();
    }
    crowd.steps(&mut bed, 300);
    let events = bed.events(ann);
    for (&actor, expected) in crowd.actors.iter().zip([300, 100, 20]) {
        let count = changes_of(&events, actor, Gadget::CHARGE);
        assert!(count.abs_diff(expected) <= 1, "{count} updates, not {expected}");
    }
    bed.settle();
    assert_eq!(crowd.ages(&bed[ann]).max(), Some(0));
}

#[test]
fn five_hundred_movers_share_a_small_rate_with_fresh_values_and_none_starves() {
    let (mut bed, ann) = solo(bed_with(|settings| settings.max_client_rate = 20_000));
    let mut crowd = Crowd::new(&mut bed, 500);
    let before = bed.network.bytes_sent(ann, ToClient);
    for _ in 0..300 {
        let old: Vec<_> = crowd.ages(&bed[ann]).collect();
        crowd.step(&mut bed);
        let new: Vec<_> = crowd.ages(&bed[ann]).collect();
        assert!(new.iter().zip(old).all(|(&new, old)| new == 0 || new == old + 1), "a stale value");
        assert!((1..=5).contains(new.iter().max().unwrap()));
        assert_eq!(traffic(&bed, ann).buffered_bytes, 0);
    }
    let rate = (bed.network.bytes_sent(ann, ToClient) - before) / 10;
    assert!((19_000..=20_200).contains(&rate), "{rate} bytes a second");
}

#[test]
fn a_full_connection_is_shared_in_proportion_to_priority() {
    let (mut bed, ann) = solo(bed_with(|settings| settings.max_client_rate = 5000));
    let mut crowd = Crowd::new(&mut bed, 400);
    for (&actor, priority) in crowd.actors.iter().zip([4.0, 1.0, 0.25]) {
        bed.server.set_priority(actor, priority).unwrap();
    }
    crowd.steps(&mut bed, 600);
    let events = bed.events(ann);
    let [high, usual, low] =
        [0, 1, 2].map(|at| changes_of(&events, crowd.actors[at], Gadget::CHARGE) as f32);
    for ratio in [high / usual, usual / low] {
        assert!((3.0..5.0).contains(&ratio), "{high}, {usual} and {low} updates");
    }
}

#[test]
fn spawns_that_must_wait_go_by_priority_and_then_by_distance() {
    let (mut bed, ann) = solo(bed_with(|settings| settings.max_client_rate = 5000));
    let mut spawn = |x: u8| bed.server.spawn(crate_at(x.into())).unwrap();
    let farthest_first: Vec<_> = (0..=140).rev().map(&mut spawn).collect();
    bed.server.set_priority(farthest_first[0], 2.0).unwrap();
    let xs = watch(&mut bed, |client, event| match event {
        ClientEvent::Spawned(actor) => client.position(*actor).map(|it| it[0] as u8),
        _ => None,
    });
    bed.steps(2);
    assert!(bed[ann].iter::<Crate>().count() < 50);
    bed.settle();
    assert_eq!(xs.take(), Vec::from_iter([140].into_iter().chain(0..140)));
}

#[test]
fn the_rate_backs_off_on_a_congested_link_and_climbs_back_afterwards() {
    let (mut bed, ann) = solo(bed());
    bed.keeps_events = false;
    let mut crowd = Crowd::new(&mut bed, 500);
    bed.network.set_one_way(ann, ToClient, narrow(15_000));
    crowd.steps(&mut bed, 600);
    // Long enough for a standing queue to pass for the path's own delay, if it could.
    let (before, mut oldest) = (traffic(&bed, ann), 0);
    for _ in 0..1800 {
        crowd.step(&mut bed);
        oldest = oldest.max(crowd.ages(&bed[ann]).max().unwrap());
    }
    let after = traffic(&bed, ann);
    let rate = (after.bytes_sent - before.bytes_sent) / 60;
    assert!((9000..=15_200).contains(&rate), "{rate} bytes a second");
    assert_eq!(after.packets_lost, before.packets_lost, "the link's queue overflowed");
    assert!(oldest < 30, "a copy was {oldest} ticks old");

    bed.network.heal();
    crowd.steps(&mut bed, 300);
    assert_eq!(crowd.ages(&bed[ann]).max(), Some(0));
}

#[test]
fn a_slow_client_changes_nothing_that_another_gets() {
    let play = |link: Conditions| {
        let (mut bed, ann, slow) = duo(bed());
        bed.keeps_events = false;
        let mut crowd = Crowd::new(&mut bed, 300);
        bed.network.set_link(slow, link);
        for _ in 0..300 {
            crowd.step(&mut bed);
            assert_eq!(crowd.ages(&bed[ann]).max(), Some(0));
        }
        (bed.network.bytes_sent(ann, ToClient), crowd.ages(&bed[slow]).max().unwrap())
    };
    let (alone, _) = play(Conditions::CLEAN);
    for link in [narrow(5000), Conditions::OUTAGE] {
        let (bytes, slow_age) = play(link);
        assert!(slow_age > 5);
        assert_eq!(bytes, alone);
    }
}

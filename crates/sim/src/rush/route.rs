//! The links that a rush goes through, and what each one promises.

use std::collections::VecDeque;
use std::time::Duration;

use bunchwire::limits;
use bunchwire::testkit::{Conditions, Network, Peer};

use crate::Checked;
use crate::dice::Dice;
use crate::tally::Log;

const LEGS: usize = 3;
const LEG: Duration = Duration::from_secs(12);
/// The time that a connection has to get used to a new link.
const SETTLING: Duration = Duration::from_secs(3);
/// And so many times a bottleneck's buffer: word of a full one has to pass it each way, and then it has to drain.
const SETTLING_BUFFERS: u32 = 4;
/// The share of a link that must be payload. The rest is for headers, resends and finding the rate.
const PAYLOAD: f64 = 0.5;
/// What a round trip may take beyond the link's delay: both ends' frames and a short queue.
const OVERHEAD: Duration = Duration::from_millis(200);
/// The loss that finding the rate by overflow may add.
const OVERFLOW: f64 = 0.1;
/// A run of bad luck that is rarer than this counts as a fault.
const RARE: f64 = 1e-7;
/// A connection that has something to say sends at least a datagram in this time.
const DATAGRAM_INTERVAL: Duration = Duration::from_millis(34);

pub struct Route {
    links: [Conditions; LEGS],
    /// The connection's own limit, in bytes a second.
    cap: u32,
    legs_begun: usize,
    /// The delay of the bottleneck's queues in each recent tick, and its time.
    queued: VecDeque<(Duration, Duration)>,
}

/// What traffic can count on.
pub struct Promise {
    /// It holds from this time on.
    pub from: Duration,
    /// Bytes of payload a second, for all kinds together.
    pub capacity: f64,
    /// The share of what is sent only once that must arrive.
    pub passing: f64,
    /// How long what has had its turn may take.
    patience: Duration,
    link: Conditions,
}

impl Route {
    pub fn random(dice: &mut Dice, cap: u32) -> Self {
        let links = std::array::from_fn(|_| {
            let mut link = Conditions::CLEAN.with_lag(dice.millis(5..=150));
            link.bandwidth = dice.one_of([None, None, Some(16_000), Some(32_000), Some(64_000)]);
            link.buffer = Duration::from_millis(dice.one_of([100, 300, 1000]));
            link.jitter = Duration::from_millis(dice.one_of([0, 0, 20, 100]));
            link.with_loss(dice.one_of([0.0, 0.0, 0.02, 0.1])).with_burst(dice.one_of([1.0, 3.0]))
        });
        Self { links, cap, legs_begun: 0, queued: VecDeque::new() }
    }

    pub fn schedule(&self, network: &mut Network, peer: Peer) {
        (0..).zip(self.links).for_each(|(leg, link)| network.set_link_after(LEG * leg, peer, link));
    }

    pub fn least_capacity(&self) -> f64 {
        self.capacity(&self.links)
    }

    fn capacity(&self, links: &[Conditions]) -> f64 {
        let of = |link: &Conditions| {
            PAYLOAD * (1.0 - link.loss) * f64::from(link.bandwidth.unwrap_or(self.cap))
        };
        links.iter().map(of).fold(f64::MAX, f64::min)
    }

    /// `None` once the route is over. A round trip now spends the time `queued` at the bottleneck.
    pub fn promise_at(
        &mut self,
        now: Duration,
        queued: Duration,
        log: &mut Log,
    ) -> Option<Promise> {
        let leg = now.div_duration_f64(LEG) as usize;
        let link = *self.links.get(leg)?;
        if std::mem::replace(&mut self.legs_begun, leg + 1) == leg {
            log.count(if link.bandwidth.is_some() {
                "rush: bottleneck"
            } else {
                "rush: wide link"
            });
            log.say(format_args!("the link is {link:?}"));
        }
        // What is in the link has had its turn. A queue that stands also overflows, and that excuses nothing.
        self.queued.push_back((now, queued));
        self.queued.retain(|&(time, _)| time + patience(link) >= now);
        let longest_queue = self.queued.iter().map(|&(_, it)| it).max().unwrap_or_default();
        Some(Promise {
            from: LEG * leg as u32
                + SETTLING
                + link.bandwidth.map_or(Duration::ZERO, |_| link.buffer * SETTLING_BUFFERS),
            // Only probing finds that a link has widened, and that may take a whole leg.
            capacity: self.capacity(&self.links[leg.saturating_sub(1)..=leg]),
            passing: (1.0 - link.loss) / 2.0,
            patience: patience(link) + longest_queue,
            link,
        })
    }
}

/// Two round trips, and under loss as many more as the worst luck needs.
fn patience(link: Conditions) -> Duration {
    // A queue that is no longer than the jitter, or than two packets, shows only by overflowing.
    let two_packets = |rate: u32| Duration::from_secs(2 * limits::PACKET_BYTES as u64) / rate;
    let is_queue_hidden =
        link.bandwidth.is_some_and(|rate| link.buffer <= link.jitter.max(two_packets(rate)));
    let loss = link.loss + if is_queue_hidden { OVERFLOW } else { 0.0 };
    let longest_run = |chance: f64| if loss > 0.0 { RARE.log(chance) } else { 0.0 };
    let round_trip = 2 * (link.lag + link.jitter) + OVERHEAD;
    round_trip.mul_f64(2.0 + longest_run(loss))
        + DATAGRAM_INTERVAL.mul_f64(longest_run(1.0 - 1.0 / link.burst))
}

impl Promise {
    /// Checks what has waited `since`, and needs `turn` seconds for its turn to come.
    pub fn check(&self, what: &str, now: Duration, since: Duration, turn: f64) -> Checked {
        let waited = now.saturating_sub(since.max(self.from));
        let (explained, link) = (self.patience + Duration::from_secs_f64(turn), self.link);
        ensure!(
            waited <= explained,
            "{what} have waited {waited:.2?}, and their share explains {explained:.2?} on {link:?}"
        );
        Ok(())
    }
}

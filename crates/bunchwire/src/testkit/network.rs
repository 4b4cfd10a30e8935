//! The simulated network between a testbed's server and its clients.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::{Conditions, Packet, Peer};
use crate::link::Transmit;
use crate::wire::WireLayout;

/// Which way a datagram goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Direction {
    /// From a client.
    ToServer,
    /// From the server.
    ToClient,
}

/// What a filter does with a datagram.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fate {
    /// Leave it to the link's conditions.
    Pass,
    /// Lose it.
    Drop,
    /// Add this to its delay.
    Delay(Duration),
    /// Keep it until [`Network::release`].
    Hold,
}

/// A datagram on its way, with the client's address as it was when it was sent.
pub(super) struct InFlight {
    pub client_addr: SocketAddr,
    pub bytes: Vec<u8>,
}

#[derive(Default)]
struct Lane {
    /// `None` follows the conditions for all.
    conditions: Option<Conditions>,
    /// The client whose queue it uses, if not its own.
    shares_with: Option<Peer>,
    busy_until: Duration,
    has_just_lost: bool,
    /// By time of arrival, and then by order of sending.
    in_flight: BTreeMap<(Duration, u64), InFlight>,
    held: Vec<InFlight>,
    bytes_sent: u64,
    bytes_delivered: u64,
}

type Filter = Box<dyn FnMut(&Packet<'_>) -> Fate>;

/// Loses, delays, duplicates and reorders datagrams, by chance or by choice.
///
/// ```
/// # use bunchwire::*;
/// # use bunchwire::testkit::Fate;
/// # use bunchwire::testkit::Testbed;
/// # #[derive(Actor, Default)]
/// # struct Door { open: bool }
/// # let mut bed = Testbed::new(Setup::new(Schema::builder().actor::<Door>().build()?), 0)?;
/// # let ann = bed.join("Ann");
/// bed.network.choose(1, Fate::Drop, |packet| packet.has(|bunch| bunch.open));
/// let door = bed.server.spawn(Door::default())?;
/// bed.step();
/// assert!(!bed[ann].contains(door));
/// bed.run_until(|bed| bed[ann].contains(door));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Network {
    layout: WireLayout,
    for_all: Conditions,
    lanes: BTreeMap<(Direction, Peer), Lane>,
    /// Killed clients, whose last datagrams may still be on their way.
    orphans: Vec<Peer>,
    /// Changes of conditions that are yet to come, in the order of their times.
    schedule: Vec<(Duration, Peer, Conditions)>,
    now: Duration,
    filter: Option<Filter>,
    count: u64,
    random: Xoshiro256PlusPlus,
}

impl Network {
    pub(super) fn new(layout: WireLayout, now: Duration, seed: u64) -> Self {
        let random = Xoshiro256PlusPlus::seed_from_u64(seed);
        Self {
            layout,
            for_all: Conditions::CLEAN,
            lanes: BTreeMap::new(),
            orphans: Vec::new(),
            schedule: Vec::new(),
            now,
            filter: None,
            count: 0,
            random,
        }
    }

    /// Sets the conditions of every link, present and future, in both directions.
    pub fn set_all(&mut self, conditions: Conditions) {
        self.for_all = conditions;
        self.lanes.values_mut().for_each(|lane| lane.conditions = None);
    }

    /// Sets those of one client's link, in both directions.
    pub fn set_link(&mut self, peer: Peer, conditions: Conditions) {
        self.set_one_way(peer, Direction::ToServer, conditions);
        self.set_one_way(peer, Direction::ToClient, conditions);
    }

    /// Sets those of one direction of it.
    pub fn set_one_way(&mut self, peer: Peer, direction: Direction, conditions: Conditions) {
        self.lane(peer, direction).conditions = Some(conditions);
    }

    /// Sets those of a client's link, in both directions, once this much more time has passed.
    pub fn set_link_after(&mut self, delay: Duration, peer: Peer, conditions: Conditions) {
        let time = self.now + delay;
        let at = self.schedule.partition_point(|&(other, ..)| other <= time);
        self.schedule.insert(at, (time, peer, conditions));
    }

    /// Puts a client behind the bottleneck of another, so that they share its queue in each direction.
    /// Give both the same [`bandwidth`](Conditions::bandwidth).
    pub fn share_link(&mut self, peer: Peer, with: Peer) {
        for direction in [Direction::ToServer, Direction::ToClient] {
            self.lane(peer, direction).shares_with = Some(self.queue_owner(with, direction));
        }
    }

    /// Has `filter` decide the fate of each datagram, in place of any earlier filter.
    pub fn set_filter(&mut self, filter: impl FnMut(&Packet<'_>) -> Fate + 'static) {
        self.filter = Some(Box::new(filter));
    }

    /// Gives `fate` to the next `count` datagrams that `is_chosen` picks, in place of any filter.
    pub fn choose(
        &mut self,
        mut count: usize,
        fate: Fate,
        mut is_chosen: impl FnMut(&Packet<'_>) -> bool + 'static,
    ) {
        self.set_filter(move |packet| {
            if count == 0 || !is_chosen(packet) {
                return Fate::Pass;
            }
            count -= 1;
            fate
        });
    }

    /// Lets the held datagrams go on, and says how many there were.
    pub fn release(&mut self) -> usize {
        let before = self.count;
        for lane in self.lanes.values_mut() {
            for datagram in lane.held.drain(..) {
                self.count += 1;
                lane.in_flight.insert((Duration::ZERO, self.count), datagram);
            }
        }
        (self.count - before) as usize
    }

    /// Removes the filter and all faults, present and to come, and releases what is held.
    pub fn heal(&mut self) {
        self.schedule.clear();
        self.filter = None;
        self.set_all(Conditions::CLEAN);
        self.release();
    }

    /// The bytes that have been sent one way on a client's link, lost ones included.
    pub fn bytes_sent(&self, peer: Peer, direction: Direction) -> u64 {
        self.lanes.get(&(direction, peer)).map_or(0, |lane| lane.bytes_sent)
    }

    /// Those of them that have arrived.
    pub fn bytes_delivered(&self, peer: Peer, direction: Direction) -> u64 {
        self.lanes.get(&(direction, peer)).map_or(0, |lane| lane.bytes_delivered)
    }

    /// How long the link needs to send all that is queued one way on it.
    pub fn queue_delay(&self, peer: Peer, direction: Direction) -> Duration {
        let lane = self.lanes.get(&(direction, self.queue_owner(peer, direction)));
        lane.map_or(Duration::ZERO, |lane| lane.busy_until.saturating_sub(self.now))
    }

    fn queue_owner(&self, peer: Peer, direction: Direction) -> Peer {
        self.lanes.get(&(direction, peer)).and_then(|lane| lane.shares_with).unwrap_or(peer)
    }

    pub(super) fn advance_to(&mut self, now: Duration) {
        self.now = now;
        while self.schedule.first().is_some_and(|&(time, ..)| time <= now) {
            let (_, peer, conditions) = self.schedule.remove(0);
            self.set_link(peer, conditions);
        }
    }

    fn lane(&mut self, peer: Peer, direction: Direction) -> &mut Lane {
        self.lanes.entry((direction, peer)).or_default()
    }

    pub(super) fn has_filter(&self) -> bool {
        self.filter.is_some()
    }

    pub(super) fn forget(&mut self, peer: Peer) {
        self.lanes.remove(&(Direction::ToClient, peer));
        self.schedule.retain(|&(_, other, _)| other != peer);
        self.orphans.push(peer);
    }

    pub(super) fn send(
        &mut self,
        now: Duration,
        peer: Peer,
        direction: Direction,
        client_addr: SocketAddr,
        transmit: Transmit<'_>,
    ) {
        let packet = Packet {
            peer,
            direction,
            bytes: transmit.bytes,
            unsealed: transmit.unsealed,
            layout: self.layout,
        };
        let fate = self.filter.as_mut().map_or(Fate::Pass, |filter| filter(&packet));
        let lane = self.lanes.entry((direction, peer)).or_default();
        lane.bytes_sent += transmit.bytes.len() as u64;
        let (conditions, copy) = (lane.conditions.unwrap_or(self.for_all), || InFlight {
            client_addr,
            bytes: transmit.bytes.to_vec(),
        });
        let mut arrival = match fate {
            Fate::Pass => now,
            Fate::Delay(delay) => now + delay,
            Fate::Hold => return lane.held.push(copy()),
            Fate::Drop => return,
        };
        if conditions.largest_datagram.is_some_and(|largest| transmit.bytes.len() > largest) {
            return;
        }
        if let Some(bandwidth) = conditions.bandwidth {
            let busy_until =
                &mut self.lane(self.queue_owner(peer, direction), direction).busy_until;
            if *busy_until > now.saturating_add(conditions.buffer) {
                return;
            }
            *busy_until = now.max(*busy_until)
                + Duration::from_secs(transmit.bytes.len() as u64) / bandwidth.max(1);
            arrival = arrival.max(*busy_until);
        }
        let lane = self.lanes.entry((direction, peer)).or_default();
        let mut happens = |chance: f64| self.random.random::<f64>() < chance;
        lane.has_just_lost = happens(conditions.chance_of_loss(lane.has_just_lost));
        if lane.has_just_lost {
            return;
        }
        for _ in 0..1 + usize::from(happens(conditions.duplication)) {
            self.count += 1;
            let delay = conditions.lag + conditions.jitter.mul_f64(self.random.random());
            lane.in_flight.insert((arrival + delay, self.count), copy());
        }
    }

    /// Moves what has arrived for a client, or with `None` for the server, into `arrived`.
    pub(super) fn take_arrived(
        &mut self,
        now: Duration,
        client: Option<Peer>,
        arrived: &mut Vec<InFlight>,
    ) {
        let (first, last) = match client {
            Some(peer) => ((Direction::ToClient, peer), (Direction::ToClient, peer)),
            None => ((Direction::ToServer, Peer(0)), (Direction::ToServer, Peer(usize::MAX))),
        };
        for (_, lane) in self.lanes.range_mut(first..=last) {
            while let Some(next) = lane.in_flight.first_entry().filter(|next| next.key().0 <= now) {
                lane.bytes_delivered += next.get().bytes.len() as u64;
                arrived.push(next.remove());
            }
        }
        self.orphans.retain(|&peer| {
            let key = (Direction::ToServer, peer);
            let is_busy = |lane: &Lane| !lane.in_flight.is_empty() || !lane.held.is_empty();
            let stays = self.lanes.get(&key).is_some_and(is_busy);
            if !stays {
                self.lanes.remove(&key);
            }
            stays
        });
    }
}

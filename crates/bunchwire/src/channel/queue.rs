//! A connection's outgoing bunches, from queueing to acknowledgement.
//!
//! The queues belong to the connection, so an idle channel owns no memory.

use std::collections::{BTreeMap, VecDeque};

use smallvec::SmallVec;

use super::Kind;
use super::life::Purpose;
use crate::wire::{BitReader, BunchHeader};

/// A payload of its own. Spawns, closes and most calls fit without an allocation.
#[derive(Default)]
pub(super) struct Payload {
    words: SmallVec<[u64; 4]>,
    bits: u32,
}

impl Payload {
    #[inline]
    pub fn new(mut source: BitReader<'_>) -> Self {
        let bits = source.len();
        let mut words = SmallVec::with_capacity(bits.div_ceil(64));
        while !source.is_empty() {
            words.push(source.read_word().to_le());
        }
        Self { words, bits: bits as u32 }
    }

    #[inline]
    pub fn reader(&self) -> BitReader<'_> {
        BitReader::new(bytemuck::cast_slice(&self.words)).slice(0, self.bits as usize)
    }

    /// What it counts against the connection's cap. Bookkeeping is included, or empty ones would be free.
    pub fn cost(&self) -> usize {
        self.bits as usize / 8 + 64
    }
}

pub(super) struct Outgoing {
    /// Its sequence has all 16 bits.
    pub header: BunchHeader,
    pub kind: Kind,
    pub purpose: Purpose,
    pub payload: Payload,
}

impl Outgoing {
    pub fn index(&self) -> u16 {
        self.header.channel as u16
    }

    /// Roughly its size in a packet.
    fn wire_bytes(&self) -> usize {
        self.payload.bits as usize / 8 + 8
    }
}

#[derive(Default)]
pub(super) struct Queue {
    /// Lost bunches, which go before all others.
    lost: VecDeque<Outgoing>,
    ready: VecDeque<Outgoing>,
    /// By channel, the fragments of large messages and the bunches beyond a full window. They take
    /// turns, so that neither holds up other channels.
    backlog: BTreeMap<u16, VecDeque<Outgoing>>,
    /// With the numbers of their packets, ascending.
    in_flight: VecDeque<(u64, Outgoing)>,
    unreliable: usize,
    pub ready_bytes: usize,
    pub backlog_bytes: usize,
    pub cost: usize,
    pub resends: u64,
}

impl Queue {
    pub fn is_empty(&self) -> bool {
        self.cost == 0
    }

    pub fn has_backlog(&self, index: u16) -> bool {
        !self.backlog.is_empty() && self.backlog.contains_key(&index)
    }

    #[inline]
    pub fn push_ready(&mut self, bunch: Outgoing) {
        self.cost += bunch.payload.cost();
        self.ready_bytes += bunch.wire_bytes();
        self.unreliable += usize::from(!bunch.header.is_reliable());
        self.ready.push_back(bunch);
    }

    pub fn push_backlog(&mut self, bunch: Outgoing) {
        self.cost += bunch.payload.cost();
        self.backlog_bytes += bunch.wire_bytes();
        self.backlog.entry(bunch.index()).or_default().push_back(bunch);
    }

    /// Makes one bunch of each backlogged channel ready, if `admit` lets it into the window.
    pub fn take_turns(&mut self, mut admit: impl FnMut(&mut Outgoing) -> bool) {
        self.backlog.retain(|_, waiting| {
            if let Some(bunch) = waiting.pop_front_if(&mut admit) {
                self.backlog_bytes -= bunch.wire_bytes();
                self.ready_bytes += bunch.wire_bytes();
                self.ready.push_back(bunch);
            }
            !waiting.is_empty()
        });
    }

    #[inline]
    pub fn front(&self) -> Option<&Outgoing> {
        self.lost.front().or(self.ready.front())
    }

    /// The front bunch has been written into `packet`.
    #[inline]
    pub fn on_written(&mut self, packet: u64) {
        self.resends += u64::from(!self.lost.is_empty());
        let Some(bunch) = self.lost.pop_front().or_else(|| self.ready.pop_front()) else { return };
        self.ready_bytes -= bunch.wire_bytes();
        if bunch.header.is_reliable() {
            self.in_flight.push_back((packet, bunch));
        } else {
            self.unreliable -= 1;
            self.cost -= bunch.payload.cost();
        }
    }

    /// The channels of the reliable bunches in the oldest packet in flight, if that is `packet`.
    pub fn indices_in(&self, packet: u64) -> impl Iterator<Item = u16> {
        self.in_flight
            .iter()
            .take_while(move |(sent_in, _)| *sent_in == packet)
            .map(|(_, bunch)| bunch.index())
    }

    /// The next reliable bunch that was in the delivered `packet`.
    #[inline]
    pub fn pop_delivered(&mut self, packet: u64) -> Option<Outgoing> {
        let (_, bunch) = self.in_flight.pop_front_if(|(sent_in, _)| *sent_in == packet)?;
        self.cost -= bunch.payload.cost();
        Some(bunch)
    }

    /// Queues again what was sent in packets up to `packet`.
    pub fn on_lost(&mut self, packet: u64) {
        while let Some((_, bunch)) = self.in_flight.pop_front_if(|(sent_in, _)| *sent_in <= packet)
        {
            self.ready_bytes += bunch.wire_bytes();
            self.lost.push_back(bunch);
        }
    }

    /// Every bunch that is unsent or unacknowledged.
    pub fn iter(&self) -> impl Iterator<Item = &Outgoing> {
        let unsent = self.lost.iter().chain(&self.ready).chain(self.backlog.values().flatten());
        self.in_flight.iter().map(|(_, bunch)| bunch).chain(unsent)
    }

    pub fn has_unreliable(&self) -> bool {
        self.unreliable > 0
    }

    /// Forgets the bunches that `is_unwanted` picks, wherever they are.
    pub fn discard(&mut self, is_unwanted: impl Fn(&Outgoing) -> bool) {
        let keep = |bunch: &Outgoing| !is_unwanted(bunch);
        self.lost.retain(keep);
        self.ready.retain(keep);
        self.in_flight.retain(|(_, bunch)| keep(bunch));
        self.backlog.retain(|_, waiting| {
            waiting.retain(keep);
            !waiting.is_empty()
        });
        let ready = || self.lost.iter().chain(&self.ready);
        let backlog = || self.backlog.values().flatten();
        let in_flight = self.in_flight.iter().map(|(_, bunch)| bunch);
        self.unreliable = ready().filter(|bunch| !bunch.header.is_reliable()).count();
        self.ready_bytes = ready().map(Outgoing::wire_bytes).sum();
        self.backlog_bytes = backlog().map(Outgoing::wire_bytes).sum();
        self.cost =
            ready().chain(backlog()).chain(in_flight).map(|bunch| bunch.payload.cost()).sum();
    }
}

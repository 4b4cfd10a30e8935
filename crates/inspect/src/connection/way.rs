//! One direction's packets: their order, and the verdict on each.

use std::collections::VecDeque;
use std::ops::Range;

use bunchwire::internals::guards::PACKET_WINDOW;
use bunchwire::internals::wire::{AckHistory, PacketHeader, expand};

use crate::Traffic;

/// Added to the first number, so that none before it is negative.
const ORIGIN: u64 = 1 << 32;
const NUMBERS: u64 = 1 << PacketHeader::NUMBER_BITS;
const WINDOW: u64 = PACKET_WINDOW as u64;
/// Packets that wait for a verdict, which never comes if the capture has one direction only.
const AWAITED_PACKETS: usize = 4 * PACKET_WINDOW;
/// A header's verdicts reach back one window, in which at most every other packet begins a gap.
const GAPS: usize = PACKET_WINDOW / 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Arrival {
    Newest,
    Late,
    Duplicate,
}

/// What a packet has of one channel's life.
#[derive(Clone, Copy)]
pub(super) struct Cargo {
    pub life: usize,
    /// The number of a bunch whose acknowledgement matters.
    pub sequence: Option<u16>,
}

pub(super) struct Sent {
    pub number: u64,
    pub time: f64,
    pub cargo: Vec<Cargo>,
}

impl Sent {
    fn footprint(&self) -> usize {
        size_of::<Self>() + self.cargo.capacity() * size_of::<Cargo>()
    }
}

/// Numbers that the capture skips, and the times of the packets on either side.
struct Gap {
    numbers: Range<u64>,
    after: Option<f64>,
    before: f64,
}

pub(super) struct Verdict {
    pub number: u64,
    pub is_delivered: bool,
    /// `None` if the capture lacks the packet.
    pub sent: Option<Sent>,
}

#[derive(Default)]
pub(super) struct Way {
    pub newest: Option<u64>,
    newest_time: Option<f64>,
    /// The latest ones, oldest first.
    gaps: VecDeque<Gap>,
    /// Which packets up to `newest` the capture has.
    seen: AckHistory,
    judged: Option<u64>,
    awaited: VecDeque<Sent>,
    /// The newest packet that arrived and that the capture lacks. What it carried will not come again.
    pub last_hole: u64,
    /// From this packet to `newest`, all came in their order.
    pub unbroken_since: u64,
    acks: u32,
    pub footprint: usize,
}

impl Way {
    /// A direction whose first packet has this number.
    pub fn starting_at(first: u16) -> Self {
        let before = Some(ORIGIN + u64::from(first) - 1);
        Self { newest: before, judged: before, ..Self::default() }
    }

    fn expand(&self, low: u16) -> u64 {
        let near = self.newest.or(self.judged).unwrap_or(ORIGIN + u64::from(low));
        expand(low.into(), PacketHeader::NUMBER_BITS, near)
    }

    /// Takes note of a packet, and returns its full number.
    pub fn arrive(&mut self, seq: u16, time: f64, traffic: &mut Traffic) -> (u64, Arrival) {
        let mut number = self.expand(seq);
        let newest = self.newest.unwrap_or(number - 1);
        if number + WINDOW <= newest {
            // No packet is that late: the capture has paused for half a lap of the numbers or more.
            number += NUMBERS;
        }
        if let Some(age) = newest.checked_sub(number) {
            if self.seen.delivered(age) {
                traffic.duplicates += 1;
                return (number, Arrival::Duplicate);
            }
            self.seen.0[age as usize / 32] |= 1 << (age % 32);
            (traffic.packets, traffic.late) = (traffic.packets + 1, traffic.late + 1);
            traffic.missing = traffic.missing.saturating_sub(1);
            return (number, Arrival::Late);
        }
        let skipped = number - newest - 1;
        (0..skipped.min(WINDOW)).for_each(|_| self.seen.push(false));
        self.seen.push(true);
        self.newest = Some(number);
        let after = self.newest_time.replace(time);
        if skipped > 0 {
            self.unbroken_since = number;
            self.note_gap(Gap { numbers: newest + 1..number, after, before: time });
        }
        (traffic.packets, traffic.missing) = (traffic.packets + 1, traffic.missing + skipped);
        (number, Arrival::Newest)
    }

    fn note_gap(&mut self, gap: Gap) {
        if self.gaps.len() == GAPS {
            self.gaps.pop_front();
        } else {
            self.footprint += size_of::<Gap>();
        }
        self.gaps.push_back(gap);
    }

    /// The times of the packets before and after one that the capture lacks, as far as they are known.
    pub fn neighbours(&self, number: u64) -> [Option<f64>; 2] {
        let gap = self.gaps.get(self.gaps.partition_point(|gap| gap.numbers.end <= number));
        match gap.filter(|gap| gap.numbers.contains(&number)) {
            Some(gap) => [gap.after, Some(gap.before)],
            None => [self.newest_time.filter(|_| self.newest < Some(number)), None],
        }
    }

    pub fn await_verdict(&mut self, sent: Sent) {
        if self.judged.is_some_and(|judged| sent.number <= judged) {
            return;
        }
        self.footprint += sent.footprint();
        self.awaited.insert(self.awaited.partition_point(|it| it.number < sent.number), sent);
        if self.awaited.len() > AWAITED_PACKETS {
            self.pop_awaited(u64::MAX);
        }
    }

    /// The oldest awaited packet, if it is no newer than `number`.
    fn pop_awaited(&mut self, number: u64) -> Option<Sent> {
        let sent = self.awaited.pop_front_if(|sent| sent.number <= number)?;
        self.footprint -= sent.footprint();
        Some(sent)
    }

    /// The verdicts in one of the receiver's headers that no earlier one had.
    pub fn judge(&mut self, report: &PacketHeader) -> Vec<Verdict> {
        let ack = self.expand(report.ack);
        let first_known = self.awaited.front().map_or(ack + 1, |sent| sent.number);
        let unjudged = self.judged.map_or(first_known, |judged| judged + 1);
        let first = unjudged.max(ack + 1 - 32 * report.history_words as u64);
        while self.pop_awaited(first - 1).is_some() {}
        if first > unjudged {
            self.last_hole = first - 1;
        }
        self.judged = self.judged.max(Some(ack));
        let verdict = |number| {
            let (is_delivered, sent) =
                (report.history.delivered(ack - number), self.pop_awaited(number));
            if is_delivered && sent.is_none() {
                self.last_hole = number;
            }
            Verdict { number, is_delivered, sent }
        };
        (first..=ack).map(verdict).collect()
    }

    /// Adds a packet's wait for its acknowledgement to the mean.
    pub fn time_ack(&mut self, seconds: f64, traffic: &mut Traffic) {
        self.acks = self.acks.saturating_add(1);
        let mean = traffic.ack_ms.get_or_insert(0.0);
        *mean += (1000.0 * seconds.max(0.0) - *mean) / f64::from(self.acks);
    }
}

pub(super) fn on_wire(number: u64) -> u16 {
    (number % NUMBERS) as u16
}

//! A connection's encoded bunches, from their turn to their acknowledgement.
//!
//! The lines belong to the connection, so an idle channel owns no memory.

use super::bunches::{Bunches, Extent, Framing, Label, Lost};
use crate::wire::{BitWriter, Coupling, Train};

/// The lines in which an encoded bunch can start.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Start {
    Ready,
    /// A close is encoded at once, since nothing can change it, and waits for its turn like that.
    Closes,
}

#[derive(Default)]
pub(super) struct Queue {
    /// Bunches that have had their turn, and go into the next packets.
    ready: Bunches,
    closes: Bunches,
    lost: [Bunches; Lost::ALL.len()],
    /// The reliable bunches without a notification, in the order of their packets.
    in_flight: Bunches,
    resends: u64,
}

impl Queue {
    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.has_unsent() && self.in_flight.is_empty()
    }

    #[inline]
    pub fn has_unsent(&self) -> bool {
        !(self.ready.is_empty()
            && self.closes.is_empty()
            && self.lost.iter().all(Bunches::is_empty))
    }

    #[inline]
    pub fn has_ready(&self) -> bool {
        !self.ready.is_empty()
    }

    #[inline]
    pub fn ready_bytes(&self) -> usize {
        self.ready.extent().bytes()
    }

    #[inline]
    pub fn close_bytes(&self) -> usize {
        self.closes.extent().bytes()
    }

    #[inline]
    pub fn lost_bytes(&self, lines: &[Lost]) -> usize {
        lines.iter().map(|&line| self.lost[line as usize].extent().bytes()).sum()
    }

    pub fn resends(&self) -> u64 {
        self.resends
    }

    #[inline]
    fn lines(&self) -> impl Iterator<Item = &Bunches> {
        [&self.in_flight, &self.ready, &self.closes].into_iter().chain(&self.lost)
    }

    /// What it counts against the connection's cap.
    #[inline]
    pub fn cost(&self) -> usize {
        self.lines().map(|line| line.extent().cost()).sum()
    }

    /// Adds the bunch that `encode` writes, and returns its bytes.
    #[inline(always)]
    pub fn push(
        &mut self,
        start: Start,
        label: Label,
        encode: impl FnOnce(Coupling, &mut BitWriter) -> Framing,
    ) -> usize {
        let line = if start == Start::Ready { &mut self.ready } else { &mut self.closes };
        usize::from(line.push(label, encode).bits).div_ceil(8)
    }

    /// Makes closes ready, the lost ones first, until they have taken `bytes`.
    pub fn release_closes(&mut self, bytes: usize) {
        let lost = self.release_lost(Lost::Closes, bytes);
        self.closes.release(bytes.saturating_sub(lost), &mut self.ready);
    }

    /// Makes lost bunches ready until they have taken `bytes`, and returns what they took.
    pub fn release_lost(&mut self, line: Lost, bytes: usize) -> usize {
        let released = self.lost[line as usize].release(bytes, &mut self.ready);
        self.resends += released.count as u64;
        released.bytes()
    }

    /// Writes ready bunches into packet `number` while they fit within `end`, until they have taken `enough`
    /// bits. Returns what they took.
    pub fn write(
        &mut self,
        number: u64,
        packet: &mut BitWriter,
        enough: usize,
        end: usize,
    ) -> usize {
        let mut taken = 0;
        while let Some(first) = self.ready.first() {
            let start = packet.len();
            let train = match first.framing {
                Framing::Full => None,
                Framing::Car(before) => Some(Train::begin(before, packet)),
            };
            let mut last = None;
            let run = self.ready.front(|label, before| {
                taken + before.bits < enough
                    && packet.len() + before.bits + usize::from(label.bits) <= end
                    && last.replace(*label).is_none_or(|last| label.may_follow(&last))
            });
            if run.count == 0 {
                packet.truncate(start);
                break;
            }
            packet.append(self.ready.bits_of(run));
            if let Some(start) = train {
                packet.end_payload(start);
            }
            taken += run.bits;
            self.ready.send(run, &mut self.in_flight, number as u16);
        }
        taken
    }

    /// The reliable bunches of the oldest packet without a notification, which is `packet`.
    #[inline]
    pub fn sent_in(&self, packet: u64) -> impl Iterator<Item = &Label> {
        self.in_flight.labels().take_while(move |label| label.packet == packet as u16)
    }

    /// Forgets those bunches, or queues them again.
    pub fn on_notification(&mut self, packet: u64, delivered: bool) {
        match self.sent_in(packet).fold(Extent::default(), Extent::and) {
            Extent { count: 0, .. } => {}
            sent if delivered => self.in_flight.remove(sent),
            sent => self.lose(sent.count),
        }
    }

    /// Makes ready again all that is in flight or lost.
    pub fn resend_all(&mut self) {
        self.lose(self.in_flight.extent().count);
        for line in Lost::ALL {
            self.release_lost(line, usize::MAX);
        }
    }

    fn lose(&mut self, mut count: usize) {
        while count > 0 {
            let Some(line) = self.in_flight.first().map(|it| it.if_lost) else { return };
            let run = self.in_flight.front(|it, before| before.count < count && it.if_lost == line);
            self.in_flight.move_to(&mut self.lost[line as usize], run);
            count -= run.count;
        }
    }

    /// Every bunch that is unsent or unacknowledged.
    pub fn labels(&self) -> impl Iterator<Item = &Label> {
        self.lines().flat_map(Bunches::labels)
    }

    /// Forgets the bunches that `is_unwanted` picks, wherever they are.
    pub fn discard(&mut self, is_unwanted: impl Fn(&Label) -> bool) {
        self.lines_mut().for_each(|line| line.discard(&is_unwanted));
    }

    /// The same among those that are ready.
    pub fn discard_ready(&mut self, is_unwanted: impl Fn(&Label) -> bool) {
        self.ready.discard(is_unwanted);
    }

    pub fn trim(&mut self) {
        self.lines_mut().for_each(Bunches::trim);
    }

    fn lines_mut(&mut self) -> impl Iterator<Item = &mut Bunches> {
        [&mut self.in_flight, &mut self.ready, &mut self.closes].into_iter().chain(&mut self.lost)
    }
}

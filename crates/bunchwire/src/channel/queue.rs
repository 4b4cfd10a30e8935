//! A connection's outgoing bunches, from queueing to acknowledgement.
//!
//! The queues belong to the connection, so an idle channel owns no memory.

use std::collections::BTreeMap;

use super::ChannelIndex;
use super::bunches::{Bunches, Extent, Label};
use crate::wire::BitWriter;

#[derive(Default)]
pub(super) struct Queue {
    /// Lost bunches, which go before all others.
    lost: Bunches,
    ready: Bunches,
    /// By channel, the fragments of large messages and the bunches beyond a full window. They take
    /// turns, so that neither holds up other channels.
    backlog: BTreeMap<ChannelIndex, Bunches>,
    backlogged: Extent,
    /// The reliable bunches without a notification, in the order of their packets.
    in_flight: Bunches,
    unreliable: usize,
    pub resends: u64,
}

impl Queue {
    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.has_ready() && self.in_flight.is_empty() && self.backlog.is_empty()
    }

    #[inline]
    pub fn has_ready(&self) -> bool {
        !(self.lost.is_empty() && self.ready.is_empty())
    }

    #[inline]
    pub fn has_backlog(&self, index: ChannelIndex) -> bool {
        !self.backlog.is_empty() && self.backlog.contains_key(&index)
    }

    pub fn has_unreliable(&self) -> bool {
        self.unreliable > 0
    }

    #[inline]
    pub fn ready_bytes(&self) -> usize {
        (self.lost.extent().bits + self.ready.extent().bits).div_ceil(8)
    }

    #[inline]
    pub fn backlog_bytes(&self) -> usize {
        self.backlogged.bits.div_ceil(8)
    }

    /// What it counts against the connection's cap.
    #[inline]
    pub fn cost(&self) -> usize {
        let [lost, ready, in_flight] = [&self.lost, &self.ready, &self.in_flight];
        lost.extent().cost()
            + ready.extent().cost()
            + in_flight.extent().cost()
            + self.backlogged.cost()
    }

    /// Adds the bunch that `encode` writes: to its channel's backlog if it `must_wait`.
    #[inline(always)]
    pub fn push(&mut self, label: Label, must_wait: bool, encode: impl FnOnce(&mut BitWriter)) {
        let line =
            if must_wait { self.backlog.entry(label.index).or_default() } else { &mut self.ready };
        let label = line.push(label, encode);
        self.unreliable += usize::from(!label.is_reliable());
        if must_wait {
            self.backlogged = self.backlogged.and(&label);
        }
    }

    /// Makes one bunch of each backlogged channel ready, if `admit` lets it into the window.
    #[inline]
    pub fn take_turns(&mut self, mut admit: impl FnMut(&Label) -> bool) {
        if self.backlog.is_empty() {
            return;
        }
        self.backlog.retain(|_, waiting| {
            let turn = waiting.front(|label, before| before.count == 0 && admit(label));
            waiting.move_to(&mut self.ready, turn, 0);
            self.backlogged.count -= turn.count;
            self.backlogged.bits -= turn.bits;
            !waiting.is_empty()
        });
    }

    /// Writes a run of bunches into packet `number`, while that is shorter than `enough` and they fit
    /// within `end`. Says whether there was any.
    pub fn write(
        &mut self,
        number: u64,
        packet: &mut BitWriter,
        enough: usize,
        end: usize,
    ) -> bool {
        let is_resend = !self.lost.is_empty();
        let source = if is_resend { &mut self.lost } else { &mut self.ready };
        let is_reliable = source.labels().next().is_some_and(Label::is_reliable);
        let run = source.front(|label, before| {
            let start = packet.len() + before.bits;
            let fits = start < enough && start + usize::from(label.bits) <= end;
            fits && label.is_reliable() == is_reliable
        });
        packet.append(source.bits_of(run));
        if is_reliable {
            source.move_to(&mut self.in_flight, run, number as u16);
        } else {
            source.remove(run);
            self.unreliable -= run.count;
        }
        self.resends += if is_resend { run.count as u64 } else { 0 };
        run.count > 0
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
            sent => self.in_flight.move_to(&mut self.lost, sent, 0),
        }
    }

    /// Queues again all that is in flight.
    pub fn resend_all(&mut self) {
        self.in_flight.move_to(&mut self.lost, self.in_flight.extent(), 0);
    }

    /// Every bunch that is unsent or unacknowledged.
    pub fn labels(&self) -> impl Iterator<Item = &Label> {
        let lines = [&self.in_flight, &self.lost, &self.ready].into_iter();
        lines.chain(self.backlog.values()).flat_map(Bunches::labels)
    }

    /// The same, with only the first of each channel's backlog.
    pub fn leading_labels(&self) -> impl Iterator<Item = &Label> {
        let lines = [&self.in_flight, &self.lost, &self.ready].into_iter();
        lines
            .flat_map(Bunches::labels)
            .chain(self.backlog.values().flat_map(|it| it.labels().next()))
    }

    /// Forgets the bunches that `is_unwanted` picks, wherever they are.
    pub fn discard(&mut self, is_unwanted: impl Fn(&Label) -> bool) {
        let lines = [&mut self.in_flight, &mut self.lost, &mut self.ready].into_iter();
        lines.chain(self.backlog.values_mut()).for_each(|line| line.discard(&is_unwanted));
        self.backlog.retain(|_, waiting| !waiting.is_empty());
        self.unreliable = self.ready.labels().filter(|label| !label.is_reliable()).count();
        self.backlogged =
            self.backlog.values().flat_map(Bunches::labels).fold(Extent::default(), Extent::and);
    }
}

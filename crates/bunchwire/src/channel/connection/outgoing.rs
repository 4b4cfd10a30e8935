//! Writing packets, within the rate and the window.

use std::time::Duration;

use super::probes::PING_INTERVAL;
use super::{Connection, GoodbyePhase, PACKET_BITS, Port};
use crate::limits;
use crate::wire::{BitWriter, Side};

/// After this much silence a client may have a new address. Its packets grow by a word, since a plain
/// server's restart request must be no longer than the packet that it answers.
const SUSPICIOUS_SILENCE: Duration = Duration::from_millis(400);
/// For this long it then sends more often, since a server that finds the old address dead waits only briefly.
const HURRY: Duration = Duration::from_secs(1);

/// Writes bunches straight into packets, and keeps its own record of them.
pub(crate) trait Filler {
    /// The bytes that [`Self::fill`] still wants to write.
    fn planned_bytes(&self) -> usize;

    /// Writes what has to come before a packet's queued bunches.
    fn lead(&mut self, _packet: &mut BitWriter) {}

    /// Writes as much into packet `number` as fits within `end` bits.
    fn fill(&mut self, number: u64, packet: &mut BitWriter, end: usize);
}

pub(crate) struct NoFiller;

impl Filler for NoFiller {
    fn planned_bytes(&self) -> usize {
        0
    }

    fn fill(&mut self, _: u64, _: &mut BitWriter, _: usize) {}
}

impl Connection {
    /// Starts a flush, and returns the bytes that it may send.
    pub fn allowance(&mut self, now: Duration) -> usize {
        self.budget.refill(now, &self.round_trip);
        let window = (limits::PACKET_WINDOW - 1).saturating_sub(self.acks.in_flight());
        self.budget.available().min(window * limits::PACKET_BYTES)
    }

    /// Sends queued bunches and what `filler` has planned, or else an acknowledgement or keep-alive if one is due.
    pub fn flush(&mut self, now: Duration, port: &mut Port, filler: &mut impl Filler) {
        self.advance_close(now);
        match self.phase {
            GoodbyePhase::Open | GoodbyePhase::Flushing(_) => {}
            GoodbyePhase::Parting(_) => return self.repeat_goodbye(now, port),
            GoodbyePhase::Done => return,
        }
        let mut bunch_bits = self.allowance(now).saturating_sub(filler.planned_bytes()) * 8;
        let sent_before = self.acks.next();
        if bunch_bits > 0 && self.channels.unsent().0 < bunch_bits / 8 {
            self.channels.take_turns();
        }
        while !self.acks.window_is_full()
            && (filler.planned_bytes() > 0 || (bunch_bits > 0 && self.channels.has_ready()))
        {
            self.begin_packet(now, port);
            if bunch_bits > 0 && self.channels.has_ready() {
                filler.lead(&mut port.packet);
            }
            let (number, start) = (self.acks.next(), port.packet.len());
            self.channels.write(number, &mut port.packet, start + bunch_bits, PACKET_BITS);
            bunch_bits = bunch_bits.saturating_sub(port.packet.len() - start);
            filler.fill(number, &mut port.packet, PACKET_BITS);
            let bytes = self.send_packet(now, port, true);
            self.budget.spend(bytes);
        }
        self.channels.drop_unsent_unreliable();
        self.send_probes(now, port, self.acks.next() != sent_before);
        if self.acks.next() == sent_before && self.wants_empty_packet(now) {
            self.begin_packet(now, port);
            self.send_packet(now, port, false);
        }
    }

    /// Whether a flush without a filler has nothing to do, now that this has refilled the budget.
    #[inline]
    pub fn is_resting(&mut self, now: Duration) -> bool {
        self.budget.refill(now, &self.round_trip);
        matches!(self.phase, GoodbyePhase::Open)
            && self.channels.queue.is_empty()
            && !self.wants_empty_packet(now)
            && !self.wants_probe(now)
    }

    #[inline]
    fn wants_empty_packet(&self, now: Duration) -> bool {
        let quiet = now.saturating_sub(self.last_sent);
        if self.acks.window_is_full() {
            return quiet >= self.stalled_keep_alive;
        }
        // If the last packet was lost, only a later one can show the peer the gap.
        let is_overdue = self.acks.awaits_notification() && quiet >= self.round_trip.probe_after();
        self.owes_ack
            || is_overdue
            || quiet >= self.keep_alive
            || (self.side() == Side::Client && quiet >= PING_INTERVAL && self.may_have_moved(now))
    }

    fn may_have_moved(&self, now: Duration) -> bool {
        let suspicious = SUSPICIOUS_SILENCE.max(self.keep_alive.saturating_mul(2));
        self.silence(now).checked_sub(suspicious).is_some_and(|since| since < HURRY)
    }

    /// Writes a packet's prefix and header.
    pub(super) fn begin_packet(&self, now: Duration, port: &mut Port) {
        let mut header = self.acks.header();
        if self.side() == Side::Client && self.silence(now) >= SUSPICIOUS_SILENCE {
            header.history_words = header.history_words.max(2);
        }
        port.packet.clear();
        self.path.prefix.write(self.path.framing, &mut port.packet);
        header.write(&mut port.packet);
    }

    pub(super) fn send_packet(
        &mut self,
        now: Duration,
        port: &mut Port,
        has_bunches: bool,
    ) -> usize {
        port.packet.write(0b11, 2);
        let bytes = self.path.send(port.packet.bytes(), &mut port.outbox);
        self.acks.on_sent(now, port.packet.len().div_ceil(8), has_bunches);
        (self.last_sent, self.owes_ack) = (now, false);
        self.traffic.packets_sent += 1;
        self.traffic.bytes_sent += bytes as u64;
        bytes
    }

    /// Uses up a packet number for a packet that was recorded and not written here.
    pub fn count_as_sent(&mut self) {
        self.acks.on_sent(self.last_sent, 0, true);
    }
}

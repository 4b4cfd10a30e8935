//! Writing packets, within the rate and the window.

use std::time::Duration;

use super::probes::PING_INTERVAL;
use super::{Connection, GoodbyePhase, PACKET_BITS, Port};
use crate::channel::Source;
use crate::limits;
use crate::wire::Side;

/// After this much silence a client may have a new address. Its packets grow by a word, since a plain
/// server's restart request must be no longer than the packet that it answers.
const SUSPICIOUS_SILENCE: Duration = Duration::from_millis(400);
/// For this long it then sends more often, since a server that finds the old address dead waits only briefly.
const HURRY: Duration = Duration::from_secs(1);

/// How often the queues give back what a burst, such as a join, has left them with.
const TRIM_INTERVAL: Duration = Duration::from_secs(1);

impl Connection {
    /// Sends what the scheduler picks of the channels' messages and of `source`, or else an
    /// acknowledgement or keep-alive if one is due.
    #[inline]
    pub fn flush(&mut self, now: Duration, port: &mut Port, source: &mut impl Source) {
        if !matches!(self.phase, GoodbyePhase::Open) {
            self.advance_close(now);
            match self.phase {
                GoodbyePhase::Open | GoodbyePhase::Flushing(_) => {}
                GoodbyePhase::Parting(_) => return self.repeat_goodbye(now, port),
                GoodbyePhase::Done => return,
            }
        }
        self.budget.refill(now, &mut self.congestion);
        let sent_before = self.acks.next();
        if source.is_idle() && !self.channels.has_unsent() {
            self.scheduler.rest();
        } else {
            self.send_bunches(now, port, source);
        }
        let has_sent_bunches = self.acks.next() != sent_before;
        if has_sent_bunches || self.wants_probe(now) {
            self.send_probes(now, port, has_sent_bunches);
        }
        if self.acks.next() == sent_before && self.wants_empty_packet(now) {
            self.begin_packet(now, port);
            self.send_packet(now, port, false);
        }
    }

    #[inline(never)]
    fn send_bunches(&mut self, now: Duration, port: &mut Port, source: &mut impl Source) {
        let window = (limits::PACKET_WINDOW - 1).saturating_sub(self.acks.in_flight());
        let allowance = self.budget.available().min(window * limits::PACKET_BYTES);
        let mut bits = 8 * self.scheduler.schedule(now, allowance, &mut self.channels, source);
        loop {
            let has_bunches = bits > 0 && self.channels.queue.has_ready();
            if self.acks.window_is_full() || !(has_bunches || source.has_updates()) {
                return;
            }
            self.begin_packet(now, port);
            let number = self.acks.next();
            if has_bunches {
                source.lead(&mut port.packet);
                let taken = self.channels.queue.write(number, &mut port.packet, bits, PACKET_BITS);
                bits = bits.saturating_sub(taken);
            }
            source.fill(number, &mut port.packet, PACKET_BITS);
            let bytes = self.send_packet(now, port, true);
            self.budget.spend(bytes);
        }
    }

    #[inline]
    fn wants_empty_packet(&self, now: Duration) -> bool {
        let quiet = now.saturating_sub(self.last_sent);
        if self.acks.window_is_full() {
            return quiet >= self.stalled_keep_alive;
        }
        // If the last packet was lost, only a later one can show the peer the gap.
        let is_overdue = self.acks.awaits_notification() && quiet >= self.clock.probe_after();
        self.owes_ack
            || is_overdue
            || quiet >= self.keep_alive
            || (self.side() == Side::Client && quiet >= PING_INTERVAL && self.may_have_moved(now))
    }

    fn may_have_moved(&self, now: Duration) -> bool {
        let suspicious = SUSPICIOUS_SILENCE.max(self.keep_alive.saturating_mul(2));
        self.silence(now).checked_sub(suspicious).is_some_and(|since| since < HURRY)
    }

    /// For a peer that may be Unreal's server, which expects no frame time from a client.
    #[cfg(feature = "host")]
    pub fn withhold_timing(&mut self) {
        self.clock.withhold();
    }

    /// Writes a packet's prefix and header.
    pub(super) fn begin_packet(&mut self, now: Duration, port: &mut Port) {
        let mut header = self.acks.header();
        if self.side() == Side::Client && self.silence(now) >= SUSPICIOUS_SILENCE {
            header.history_words = header.history_words.max(2);
        }
        header.timing =
            self.newest_arrived.and_then(|it| self.clock.report(now, it, self.owes_ack));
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
        if now >= self.last_trim + TRIM_INTERVAL {
            self.last_trim = now;
            self.channels.queue.trim();
        }
        self.traffic.packets_sent += 1;
        self.traffic.bytes_sent += bytes as u64;
        bytes
    }

    /// Uses up a packet number for a packet that was recorded and not written here.
    pub fn count_as_sent(&mut self) {
        self.acks.on_sent(self.last_sent, 0, true);
    }
}

//! Packet numbers, and the acknowledgements that give each sent packet exactly one notification.

use std::collections::VecDeque;
use std::time::Duration;

use crate::limits;
use crate::wire::{AckHistory, Cookie, PacketHeader, Side, expand};

/// Full numbers start here, so that "one before the first" and 14-bit expansion never go below zero.
const ORIGIN: u64 = 1 << 20;

/// What became of a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Notification {
    pub packet: u64,
    pub bytes: usize,
    pub has_bunches: bool,
    pub delivered: bool,
    pub sent: Duration,
}

/// How an arriving packet stands to those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    Next(u64),
    /// Ahead of a gap.
    Early(u64),
    /// Already reported as lost.
    Late(u64),
    Duplicate,
}

struct Sent {
    at: Duration,
    /// The newest of the peer's packets that this one reported on.
    reported: u64,
    bytes: u16,
    has_bunches: bool,
}

pub(crate) struct Acks {
    /// Packets without a notification, the oldest being `judged + 1`.
    in_flight: VecDeque<Sent>,
    judged: u64,
    /// When that one was sent, if the peer's last report had it as delivered.
    judged_was_sent: Option<Duration>,
    loaded_in_flight: usize,
    received: u64,
    /// No packet from this one on has been skipped.
    unbroken_since: u64,
    history: AckHistory,
    /// The newest report that the peer is known to have seen. History before it need not be sent.
    report_seen: u64,
}

impl Acks {
    pub fn new(cookie: &Cookie, side: Side) -> Self {
        let before_first = |side| ORIGIN + u64::from(cookie.first_packet(side)) - 1;
        let received = before_first(side.peer());
        Self {
            in_flight: VecDeque::new(),
            judged: before_first(side),
            judged_was_sent: None,
            loaded_in_flight: 0,
            received,
            unbroken_since: 0,
            history: AckHistory::default(),
            report_seen: received,
        }
    }

    /// The number of the next packet to be sent.
    pub fn next(&self) -> u64 {
        self.judged + self.in_flight.len() as u64 + 1
    }

    /// The number of the newest packet accepted.
    pub fn received(&self) -> u64 {
        self.received
    }

    /// The first packet after the last that was skipped.
    pub fn unbroken_since(&self) -> u64 {
        self.unbroken_since
    }

    /// When the newest packet that the peer has reported on was sent.
    pub fn newest_delivered(&self) -> Option<Duration> {
        self.judged_was_sent
    }

    pub fn in_flight(&self) -> usize {
        self.in_flight.len()
    }

    pub fn has_notification(&self, packet: u64) -> bool {
        packet <= self.judged
    }

    /// How long the oldest packet without a notification has waited for it.
    pub fn longest_wait(&self, now: Duration) -> Duration {
        self.in_flight.front().map_or(Duration::ZERO, |oldest| now.saturating_sub(oldest.at))
    }

    pub fn window_is_full(&self) -> bool {
        self.in_flight.len() >= limits::PACKET_WINDOW - 1
    }

    /// Whether a packet with bunches awaits its notification.
    pub fn awaits_notification(&self) -> bool {
        self.loaded_in_flight > 0
    }

    /// The header of the next packet.
    pub fn header(&self) -> PacketHeader {
        let unseen = (self.received - self.report_seen) as usize;
        PacketHeader {
            seq: self.next() as u16 & 0x3fff,
            ack: self.received as u16 & 0x3fff,
            history_words: unseen.div_ceil(32).clamp(1, 8),
            history: self.history,
            timing: None,
        }
    }

    pub fn on_sent(&mut self, now: Duration, bytes: usize, has_bunches: bool) {
        let (reported, bytes) = (self.received, bytes as u16);
        self.in_flight.push_back(Sent { at: now, reported, bytes, has_bunches });
        self.loaded_in_flight += usize::from(has_bunches);
    }

    pub fn standing(&self, header: &PacketHeader) -> Standing {
        let number = expand(header.seq.into(), PacketHeader::NUMBER_BITS, self.received);
        match number.checked_sub(self.received + 1) {
            Some(0) => Standing::Next(number),
            Some(_) => Standing::Early(number),
            None if self.history.delivered(self.received - number) => Standing::Duplicate,
            None => Standing::Late(number),
        }
    }

    /// Whether the header reports on a packet that was sent, and on none older than the last report.
    ///
    /// The first must also be near its first number. A plain connection may get late packets of the one
    /// before it at the same address, and accepting one would make all its own look old.
    pub fn is_plausible(&self, header: &PacketHeader) -> bool {
        let lead = || {
            expand(header.seq.into(), PacketHeader::NUMBER_BITS, self.received)
                .abs_diff(self.received)
        };
        (self.judged..self.next()).contains(&self.acked_by(header))
            && (self.history.delivered(0) || lead() <= 2 * limits::PACKET_WINDOW as u64)
    }

    fn acked_by(&self, header: &PacketHeader) -> u64 {
        expand(header.ack.into(), PacketHeader::NUMBER_BITS, self.judged)
    }

    /// Takes in a plausible packet that is next or early, and returns how many it skipped.
    pub fn accept(&mut self, header: &PacketHeader, mut judge: impl FnMut(Notification)) -> u64 {
        let number = expand(header.seq.into(), PacketHeader::NUMBER_BITS, self.received);
        let skipped = number - self.received - 1;
        for _ in 0..skipped.min(limits::PACKET_WINDOW as u64) {
            self.history.push(false);
        }
        self.history.push(true);
        self.received = number;
        if skipped > 0 {
            self.unbroken_since = number;
        }

        let acked = self.acked_by(header);
        for sent in self.in_flight.drain(..(acked - self.judged) as usize) {
            self.judged += 1;
            let delivered = header.history.delivered(acked - self.judged);
            if delivered {
                self.report_seen = sent.reported;
            }
            self.judged_was_sent = delivered.then_some(sent.at);
            self.loaded_in_flight -= usize::from(sent.has_bunches);
            judge(Notification {
                packet: self.judged,
                bytes: sent.bytes.into(),
                has_bunches: sent.has_bunches,
                delivered,
                sent: sent.at,
            });
        }
        skipped
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_first_packet_must_be_near_the_first_number_and_a_later_one_need_not() {
        let cookie = Cookie([7; 20]);
        let (mut server, first) =
            (Acks::new(&cookie, Side::Server), Acks::new(&cookie, Side::Client).header());
        let later = |packets: u16| PacketHeader { seq: (first.seq + packets) & 0x3fff, ..first };
        assert!(server.is_plausible(&later(300)) && !server.is_plausible(&later(3000)));
        server.accept(&first, |_| {});
        assert!(server.is_plausible(&later(3000)));
    }
}

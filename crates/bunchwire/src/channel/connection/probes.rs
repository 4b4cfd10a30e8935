//! Packets that carry nothing, and find out whether the peer is there and what the path carries.

use std::time::Duration;

use super::{Connection, Port};
use crate::limits;
use crate::link::{SoftError, Suspicion};
use crate::wire::{BitReader, Bunch, BunchHeader, ChannelName};

/// How often an end asks for an answer when it has reason to.
pub(super) const PING_INTERVAL: Duration = Duration::from_millis(50);
/// A notification that is this much later than usual will not come by itself.
const OVERDUE: Duration = Duration::from_millis(400);
/// Testing sizes tells nothing while the peer is this silent.
const OUTAGE: Duration = Duration::from_secs(1);

/// Whether a bunch only makes its packet larger, and has the peer acknowledge it at once. Such a one
/// is unreliable, on the control channel, and all zeros.
#[inline]
pub fn is_padding(bunch: &Bunch<'_>) -> bool {
    bunch.header == BunchHeader::default() && bunch.payload.to_vec().iter().all(|&byte| byte == 0)
}

impl Connection {
    /// Takes note of a sign that the peer is gone.
    pub fn on_soft_error(&mut self, now: Duration, error: SoftError) {
        Suspicion::raise(&mut self.suspicion, now, error, self.acks.next());
    }

    /// The sign that the peer is gone, once its silence has borne that out.
    pub fn confirmed_soft_error(&self, now: Duration) -> Option<SoftError> {
        let round_trip = self.clock.round_trip().unwrap_or_default();
        self.suspicion.as_ref()?.confirmed(now, self.last_received, round_trip, self.keep_alive)
    }

    /// The size of datagram that the path has been shown to drop.
    pub fn dropped_size(&self) -> Option<usize> {
        self.size_check.dropped_size().map(|bytes| bytes + self.path.overhead())
    }

    #[inline]
    pub(super) fn wants_probe(&self, now: Duration) -> bool {
        self.is_asking(now) || self.due_size_test(now).is_some()
    }

    #[inline]
    fn is_asking(&self, now: Duration) -> bool {
        self.suspicion.as_ref().is_some_and(|suspicion| suspicion.is_fresh(now))
            && now >= self.last_ping + PING_INTERVAL
    }

    #[inline]
    fn due_size_test(&self, now: Duration) -> Option<usize> {
        self.size_check.due_test(now).filter(|_| self.silence(now) < OUTAGE)
    }

    /// If every packet is large and none arrives, only a small one can bring their notifications.
    fn lacks_notifications(&self, now: Duration) -> bool {
        self.acks.longest_wait(now) >= self.clock.probe_after() + OVERDUE
            && now >= self.last_ping + OVERDUE
    }

    pub(super) fn send_probes(&mut self, now: Duration, port: &mut Port, has_sent_bunches: bool) {
        if self.acks.window_is_full() {
            return;
        }
        if let Some(bytes) = self.due_size_test(now) {
            // The small one goes first, or it could overtake the other and have that taken for lost.
            self.ping(now, port, 0);
            self.ping(now, port, bytes);
            self.size_check.on_tested(now, self.congestion.rate());
        } else if self.is_asking(now) || (has_sent_bunches && self.lacks_notifications(now)) {
            self.ping(now, port, 0);
        }
    }

    /// Sends a packet of padding that has at least `bytes`.
    fn ping(&mut self, now: Duration, port: &mut Port, bytes: usize) {
        self.begin_packet(now, port);
        let packet = &mut port.packet;
        BunchHeader::default().write(self.path.framing.layout, &ChannelName::CONTROL, 0, packet);
        let start = packet.len();
        let zeros = (bytes * 8).saturating_sub(start + super::STOP_BITS);
        packet.append(BitReader::new(&[0; limits::PACKET_BYTES]).slice(0, zeros));
        packet.end_payload(start);
        let bytes = self.send_packet(now, port, false);
        self.budget.spend(bytes);
        self.last_ping = now;
    }
}

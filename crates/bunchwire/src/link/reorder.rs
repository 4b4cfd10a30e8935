//! Holds packets that arrive early, so that jitter does not turn into loss.

use std::time::Duration;

use super::patience::Patience;
use crate::limits;

/// A packet that is ahead of a gap.
pub(crate) struct EarlyPacket {
    number: u64,
    pub arrived: Duration,
    pub datagram: Vec<u8>,
}

#[derive(Default)]
pub(crate) struct Reorder {
    /// The oldest packet is last.
    held: Vec<EarlyPacket>,
    /// Buffers to use again, so that a lossy link does not allocate.
    spare: Vec<Vec<u8>>,
    patience: Patience,
}

impl Reorder {
    pub fn is_empty(&self) -> bool {
        self.held.is_empty()
    }

    /// Takes note of a packet that is next or late, when `received` is the newest that is accepted.
    #[inline]
    pub fn on_arrival(&mut self, now: Duration, number: u64, received: u64) {
        self.patience.on_arrival(now, number, received);
    }

    /// The same for one that is early, which it keeps.
    pub fn hold(&mut self, now: Duration, number: u64, received: u64, bytes: &[u8]) {
        if let Err(at) = self.held.binary_search_by(|held| number.cmp(&held.number)) {
            let mut datagram = self.spare.pop().unwrap_or_default();
            bytes.clone_into(&mut datagram);
            self.held.insert(at, EarlyPacket { number, arrived: now, datagram });
            self.on_arrival(now, number, received);
        }
    }

    /// Takes back the buffer of a packet that has been read.
    pub fn recycle(&mut self, packet: EarlyPacket) {
        self.spare.push(packet.datagram);
    }

    /// The held packet that follows `received`, or the oldest if the buffer is over its limit.
    #[inline]
    pub fn pop_ready(&mut self, received: u64) -> Option<EarlyPacket> {
        let is_over_limit = self.held.len() > limits::REORDERED_PACKETS;
        self.held.pop_if(|oldest| oldest.number == received + 1 || is_over_limit)
    }

    /// The oldest held packet, if any has waited long enough.
    pub fn pop_overdue(&mut self, now: Duration) -> Option<EarlyPacket> {
        let earliest = self.held.iter().map(|held| held.arrived).min()?;
        self.held.pop_if(|_| now >= earliest + self.patience.wait())
    }
}

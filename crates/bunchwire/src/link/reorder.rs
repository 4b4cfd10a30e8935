//! Holds packets that arrive early, so that jitter does not turn into loss.
//!
//! Waiting for a packet that is really lost delays everything behind it. So the buffer waits only
//! as long as this path has lately shown to be useful: at first, to the end of the dispatch.

use std::time::Duration;

use crate::limits;

/// The wait halves after this long without a packet that needed it.
const PATIENCE_HALF_LIFE: Duration = Duration::from_secs(5);

struct Held {
    number: u64,
    arrived: Duration,
    datagram: Vec<u8>,
}

#[derive(Default)]
pub(crate) struct Reorder {
    /// The oldest packet is last.
    held: Vec<Held>,
    /// Buffers to use again, so that a lossy link does not allocate.
    spare: Vec<Vec<u8>>,
    patience: Duration,
    last_needed: Duration,
    /// When the packet arrived that last made us give up on a gap.
    gap_noticed: Duration,
    /// When we last gave up. Packets that follow then were not helped by the wait.
    gave_up: Duration,
}

impl Reorder {
    pub fn is_empty(&self) -> bool {
        self.held.is_empty()
    }

    pub fn hold(&mut self, now: Duration, number: u64, datagram: &[u8]) {
        if let Err(at) = self.held.binary_search_by(|held| number.cmp(&held.number)) {
            let mut buffer = self.spare.pop().unwrap_or_default();
            datagram.clone_into(&mut buffer);
            self.held.insert(at, Held { number, arrived: now, datagram: buffer });
        }
    }

    /// Takes back the buffer of a packet that has been read.
    pub fn recycle(&mut self, datagram: Vec<u8>) {
        self.spare.push(datagram);
    }

    /// A packet came after we had given up on it: wait that much longer from now on.
    pub fn on_late(&mut self, now: Duration) {
        let needed = now.saturating_sub(self.gap_noticed);
        if needed <= 2 * limits::REORDER_WAIT {
            self.patience = self.patience.max(needed + needed / 4).min(limits::REORDER_WAIT);
            self.last_needed = now;
        }
    }

    /// The held packet that follows `received`, or the oldest if the buffer is over its limit.
    pub fn pop_ready(&mut self, now: Duration, received: u64) -> Option<Vec<u8>> {
        let &Held { number, arrived, .. } = self.held.last()?;
        if number == received + 1 && arrived < now && self.gave_up < now {
            self.last_needed = now;
        }
        (number == received + 1 || self.held.len() > limits::REORDERED_PACKETS)
            .then(|| self.pop())?
    }

    /// The oldest held packet, if any has waited long enough.
    pub fn pop_overdue(&mut self, now: Duration) -> Option<Vec<u8>> {
        let earliest = self.held.iter().map(|held| held.arrived).min()?;
        while !self.patience.is_zero() && now >= self.last_needed + PATIENCE_HALF_LIFE {
            self.patience /= 2;
            self.last_needed += PATIENCE_HALF_LIFE;
        }
        if now < earliest + self.patience {
            return None;
        }
        (self.gap_noticed, self.gave_up) = (earliest, now);
        self.pop()
    }

    fn pop(&mut self) -> Option<Vec<u8>> {
        self.held.pop().map(|held| held.datagram)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steady_loss_does_not_keep_up_the_wait_that_one_late_packet_caused() {
        let (mut reorder, ms) = (Reorder::default(), Duration::from_millis);
        reorder.on_late(ms(80));
        let mut waits = Vec::new();
        for second in 1..40 {
            let (start, after_gap) = (ms(second * 1000), second * 10);
            reorder.hold(start, after_gap, &[]);
            reorder.hold(start, after_gap + 1, &[]);
            let wait = (0..).find(|&wait| reorder.pop_overdue(start + ms(wait)).is_some()).unwrap();
            assert!(reorder.pop_ready(start + ms(wait), after_gap).is_some());
            waits.push(wait);
        }
        assert!(waits[0] >= 80 && waits[38] <= 1, "{waits:?}");
    }
}

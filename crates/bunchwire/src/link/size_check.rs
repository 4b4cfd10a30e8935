//! Finds out whether the path drops large datagrams, which no amount of resending gets past.
//!
//! A few lost ones raise the suspicion, and pairs of a small and a large packet test it. A large one
//! that arrives clears it. One that is lost, right after a small one that arrived, is a strike. Loss
//! that ignores size makes a strike no likelier than an arrival, however heavy it is, and an outage or
//! a stalled peer makes none.

use std::time::Duration;

/// Bytes of the largest packet that every path is taken to carry.
const SMALL: usize = 256;
const SUSPICIOUS_LOSSES: u32 = 3;
/// At 40% loss, chance gives this many in one suspicion of 10^13.
const STRIKES: u32 = 24;
/// Before the first test, a resend has time to clear the suspicion at no cost.
const FIRST_TEST_DELAY: Duration = Duration::from_millis(250);
const TEST_INTERVAL: Duration = Duration::from_millis(60);
/// Tests take at most this share of the rate, since the losses may as well be those of a full link.
const TEST_SHARE: f64 = 0.2;

#[derive(Default)]
pub(crate) struct SizeCheck {
    /// The size in question. Nothing as large has arrived since one was lost.
    bytes: usize,
    losses: u32,
    strikes: u32,
    follows_small_arrival: bool,
    next_test: Duration,
}

impl SizeCheck {
    /// Takes the notification of every packet, in order.
    #[inline]
    pub fn on_notification(&mut self, now: Duration, bytes: usize, delivered: bool) {
        let is_small = bytes <= SMALL;
        let is_paired = std::mem::replace(&mut self.follows_small_arrival, is_small && delivered);
        if is_small || (delivered && bytes < self.bytes) {
            return;
        }
        if delivered {
            (self.losses, self.strikes) = (0, 0);
        } else if self.losses < SUSPICIOUS_LOSSES {
            (self.bytes, self.losses) = (bytes, self.losses + 1);
            self.next_test = now + FIRST_TEST_DELAY;
        } else {
            self.strikes += u32::from(is_paired && bytes >= self.bytes);
        }
    }

    /// The size of the large packet, if a pair is due.
    #[inline]
    pub fn due_test(&self, now: Duration) -> Option<usize> {
        (self.losses == SUSPICIOUS_LOSSES && now >= self.next_test).then_some(self.bytes)
    }

    /// `rate` is the connection's, in bytes a second.
    pub fn on_tested(&mut self, now: Duration, rate: f64) {
        let paced = Duration::from_secs_f64(self.bytes as f64 / (TEST_SHARE * rate));
        self.next_test = now + paced.max(TEST_INTERVAL);
    }

    /// The size of packet that the path has been shown to drop.
    pub fn dropped_size(&self) -> Option<usize> {
        (self.strikes >= STRIKES).then_some(self.bytes)
    }
}

//! Counts of packets that have their notification.

use std::ops::{Add, Sub};

/// So many packets can be lost together on any path.
const BURST: u64 = 3;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub packets: u64,
    pub lost: u64,
    bytes: u64,
    delivered_bytes: u64,
}

impl Tally {
    #[inline]
    pub fn count(&mut self, bytes: usize, delivered: bool) {
        self.packets += 1;
        self.lost += u64::from(!delivered);
        self.bytes += bytes as u64;
        self.delivered_bytes += if delivered { bytes as u64 } else { 0 };
    }

    pub fn bytes(self) -> f64 {
        self.bytes as f64
    }

    /// The share of them that was lost.
    pub fn loss(self) -> f64 {
        self.lost as f64 / self.packets.max(1) as f64
    }

    /// Whether more are lost than chance explains, on a path that has this `usual_loss` however little is sent.
    pub fn is_overflowing(self, usual_loss: f64) -> bool {
        let expected = self.packets as f64 * usual_loss;
        let by_chance = expected + 2.0 * expected.sqrt() + 0.05 * self.packets as f64 + 1.0;
        self.lost > BURST && self.lost as f64 > by_chance
    }

    /// The bytes that passed the narrowest place of such a path.
    pub fn passed_bytes(self, usual_loss: f64) -> f64 {
        match self.is_overflowing(usual_loss) {
            true => (self.delivered_bytes as f64 / (1.0 - usual_loss)).min(self.bytes()),
            false => self.bytes(),
        }
    }

    fn combine(self, other: Self, with: fn(u64, u64) -> u64) -> Self {
        Self {
            packets: with(self.packets, other.packets),
            lost: with(self.lost, other.lost),
            bytes: with(self.bytes, other.bytes),
            delivered_bytes: with(self.delivered_bytes, other.delivered_bytes),
        }
    }
}

impl Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.combine(other, Add::add)
    }
}

impl Sub for Tally {
    type Output = Self;

    fn sub(self, earlier: Self) -> Self {
        self.combine(earlier, Sub::sub)
    }
}

//! The bytes that a kind's share should have carried, and that have not arrived.

use std::collections::VecDeque;
use std::time::Duration;

/// Less than this is a rounding error.
const CRUMB: f64 = 1e-6;

/// Bytes by the time at which they fell due, the oldest first.
#[derive(Default)]
pub struct Debt(VecDeque<(Duration, f64)>);

impl Debt {
    pub fn incur(&mut self, now: Duration, bytes: f64) {
        self.0.extend((bytes > CRUMB).then_some((now, bytes)));
    }

    /// A surplus is forgotten, so that a good second cannot hide a starved one.
    pub fn pay(&mut self, mut bytes: f64) {
        while let Some((_, due)) = self.0.front_mut() {
            if *due > bytes + CRUMB {
                return *due -= bytes;
            }
            bytes -= *due;
            self.0.pop_front();
        }
    }

    pub fn bytes(&self) -> f64 {
        self.0.iter().map(|&(_, bytes)| bytes).sum()
    }

    pub fn since(&self) -> Option<Duration> {
        self.0.front().map(|&(time, _)| time)
    }
}

//! How long to wait for a missing packet.
//!
//! All that is behind a gap waits with it, and for a packet that is really lost in vain. So the wait is
//! the one that would have paid best over the recent gaps: long under jitter, and none under plain loss,
//! even if a packet is late now and then.

use std::collections::VecDeque;
use std::time::Duration;

use crate::limits;

const STEPS: usize = 16;
const STEP: Duration = limits::REORDER_WAIT.checked_div(STEPS as u32).expect("there are steps");
/// The wait that saving one packet is worth.
const WORTH: Duration = Duration::from_millis(200);
/// Gaps that are this old count half.
const MEMORY: Duration = Duration::from_secs(2);
/// An outage is one wait, however many packets it takes.
const LONGEST_GAP: u64 = 16;

#[derive(Default)]
pub(super) struct Patience {
    newest: u64,
    /// For each gap that a packet may yet fill, the number after it and when that came.
    gaps: VecDeque<(u64, Duration)>,
    /// How many packets went missing, and how many of them came in the same dispatch or each step later.
    missing: f32,
    came: [f32; STEPS + 1],
    last_gap: Duration,
}

impl Patience {
    /// Takes note of a packet that has come for the first time, when `received` is the newest that is accepted.
    #[inline]
    pub fn on_arrival(&mut self, now: Duration, number: u64, received: u64) {
        let newest = self.newest.max(received);
        self.newest = newest.max(number);
        if number > newest + 1 {
            self.on_gap(now, number, number - newest - 1);
        } else if number < newest
            && let Some(&(_, noticed)) = self.gaps.iter().find(|&&(after, _)| after > number)
        {
            let steps = now.saturating_sub(noticed).as_micros().div_ceil(STEP.as_micros());
            self.came.get_mut(steps as usize).into_iter().for_each(|came| *came += 1.0);
        }
    }

    fn on_gap(&mut self, now: Duration, after: u64, packets: u64) {
        let age = now.saturating_sub(std::mem::replace(&mut self.last_gap, now));
        let kept = MEMORY.div_duration_f32(MEMORY + age);
        self.came.iter_mut().for_each(|came| *came *= kept);
        self.missing = self.missing * kept + packets.min(LONGEST_GAP) as f32;
        // One gap that is too old stays, so that its packets are not taken for the next one's.
        while self.gaps.len() >= limits::REORDERED_PACKETS
            || self.gaps.get(1).is_some_and(|&(_, noticed)| now > noticed + limits::REORDER_WAIT)
        {
            self.gaps.pop_front();
        }
        self.gaps.push_back((after, now));
    }

    pub fn wait(&self) -> Duration {
        let (mut awaited, mut gain, mut best) = (self.missing - self.came[0], 0.0, (0.0, 0));
        for (steps, came) in (1..).zip(&self.came[1..]) {
            gain += came * WORTH.div_duration_f32(STEP) - awaited.max(0.0);
            awaited -= came;
            best = if gain > best.0 { (gain, steps) } else { best };
        }
        STEP * best.1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The wait after 20 s in which every tenth of 100 packets a second is `late` by so many ms, or lost.
    fn wait_after(late: impl Fn(u64) -> Option<u64>) -> u128 {
        let delay = |number: u64| if number % 10 == 5 { late(number) } else { Some(0) };
        let arrivals = (1..2000).filter_map(|it| Some((it * 10 + delay(it)?, it)));
        let mut patience = Patience::default();
        for (time, number) in std::collections::BTreeSet::from_iter(arrivals) {
            patience.on_arrival(Duration::from_millis(time), number, 0);
        }
        patience.wait().as_millis()
    }

    #[test]
    fn it_waits_for_as_long_as_most_missing_packets_take_and_not_for_a_rare_one() {
        assert_eq!(wait_after(|_| Some(55)), 50);
        assert_eq!(wait_after(|_| None), 0);
        assert_eq!(wait_after(|number| (number % 400 == 395).then_some(95)), 0);
        assert_eq!(wait_after(|_| Some(400)), 0);
    }
}

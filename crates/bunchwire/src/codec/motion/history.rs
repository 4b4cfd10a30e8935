//! The last steps of a moving property, and how far off they say that a client's guess can be.

use wide::{i16x8, u64x2};

use super::Stride;
use super::form::Form;
use crate::cache;
use crate::limits::MOTION_HISTORY;

/// What a client is known to have of an actor. It may have any later tick too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Baseline {
    pub tick: u64,
    /// How long ago that is, if the baseline is *steady*: the client has the tick before it too, and so
    /// a stride. Otherwise 0.
    pub steady_age: u64,
}

impl Baseline {
    /// That of a client that is not known to have anything. Real ticks start at 1.
    pub const NONE: Self = Self { tick: 0, steady_age: 0 };

    #[inline]
    pub fn new(tick: u64, is_steady: bool, now: u64) -> Self {
        Self { tick, steady_age: if is_steady { now - tick } else { 0 } }
    }
}

/// One change of a property.
#[derive(Clone, Copy)]
struct Step {
    stride: Stride,
    /// Since the change before.
    ticks: u16,
}

/// In place of a step's ticks: there is no step, or the change before it is too long ago.
const UNKNOWN: u16 = u16::MAX;

/// A ring of one property's steps. It depends on no other property, which may be secret.
#[derive(Clone)]
pub(crate) struct Trail([Step; MOTION_HISTORY]);

impl Trail {
    pub const EMPTY: Self = Self([Step { stride: [0; 4], ticks: UNKNOWN }; MOTION_HISTORY]);

    /// Adds a step that came so many `ticks` after the last change. `count` is how many it has ever been given.
    #[inline(always)]
    pub fn remember(&mut self, count: &mut u64, stride: Stride, ticks: u64) {
        self.0[*count as usize % MOTION_HISTORY] =
            Step { stride, ticks: ticks.min(UNKNOWN.into()) as u16 };
        *count += 1;
    }

    /// Starts to fetch the place of the next step, and the steps before.
    #[inline]
    pub fn prefetch(&self, count: u64) {
        for back in [0, 6] {
            cache::prefetch_at(&self.0, count.wrapping_sub(back) as usize % MOTION_HISTORY);
        }
    }
}

/// Four lanes and then their negations, so that one maximum gives both ends of each lane's range.
#[inline(always)]
fn both_ways(stride: Stride) -> i16x8 {
    let twice: i16x8 = bytemuck::cast(u64x2::splat(bytemuck::cast(stride)));
    twice * i16x8::from_array([1, 1, 1, 1, -1, -1, -1, -1])
}

/// A way back along a trail, from baseline to older baseline. Its ranges are kept [both ways](both_ways).
pub(crate) struct Walk<'a> {
    trail: &'a Trail,
    count: u64,
    taken: u64,
    /// The tick of the value from before the steps that are taken.
    since: u64,
    sum: i16x8,
    /// Of each sum so far. A client that holds the value from before a step is short of the sum up to that.
    sums: i16x8,
    strides: i16x8,
}

impl<'a> Walk<'a> {
    /// Starts from the newest of `count` steps, which is from tick `changed_at`.
    #[inline(always)]
    pub fn new(trail: &'a Trail, count: u64, changed_at: u64) -> Self {
        let (sum, sums, strides) = (i16x8::ZERO, i16x8::ZERO, i16x8::MIN);
        Self { trail, count, taken: 0, since: changed_at, sum, sums, strides }
    }

    #[inline(always)]
    fn next_step(&self) -> Option<&Step> {
        let step = &self.trail.0[self.count.wrapping_sub(self.taken + 1) as usize % MOTION_HISTORY];
        (self.taken < MOTION_HISTORY as u64 && step.ticks != UNKNOWN).then_some(step)
    }

    /// The form that reaches the newest value, of `N` lanes of so many `bits`, for every client with this
    /// baseline. `None` if the steps are forgotten.
    #[inline(always)]
    pub(super) fn form<const N: usize>(&mut self, baseline: Baseline, bits: u32) -> Option<Form> {
        while self.since > baseline.tick {
            let &Step { stride, ticks } = self.next_step()?;
            let stride = both_ways(stride);
            self.sum += stride;
            (self.sums, self.strides) = (self.sums.max(self.sum), self.strides.max(stride));
            (self.since, self.taken) = (self.since - u64::from(ticks), self.taken + 1);
        }
        let is_unbroken = (self.taken, self.since) == (baseline.steady_age, baseline.tick);
        let ahead = if is_unbroken { self.errors_ahead(bits) } else { i16x8::MAX };
        let [(held_size, held_lanes), (ahead_size, ahead_lanes)] = measure(self.sums, ahead);
        let is_ahead = ahead_size <= held_size;
        let width = (2 * held_size.min(ahead_size) + 1).ilog2() + 1;
        Some(Form::new::<N>(width, is_ahead, if is_ahead { ahead_lanes } else { held_lanes }))
    }

    /// How far a client can overshoot and fall short by carrying the value on, if there has been a step in each tick.
    ///
    /// Its stride is a mean of neighbouring steps, from the one before its baseline on. So that lies among
    /// their strides, and the client is furthest off when it has missed every step since.
    #[inline(always)]
    fn errors_ahead(&self, bits: u32) -> i16x8 {
        let Some(earliest) = self.next_step() else { return i16x8::MAX };
        let (strides, ticks) =
            (self.strides.max(both_ways(earliest.stride)), i16x8::splat(self.taken as i16));
        // Then no step was cut short, no client has taken a long way round for a short one, and nothing wraps.
        let longest = i16x8::splat(
            (1u32 << (bits.min(15) - 1) >> (2 * self.taken as u32 - 1).ilog2()) as i16,
        );
        if strides.simd_lt(longest).all() { strides * ticks - self.sum } else { i16x8::MAX }
    }
}

/// For the errors of each guess: a number with as many bits as any lane needs besides its sign, and a bit
/// for each lane that can be wrong. `held` has how far a client can fall short first, and `ahead` last.
#[inline(always)]
fn measure(held: i16x8, ahead: i16x8) -> [(u32, u32); 2] {
    let ([held_up, held_down], [ahead_down, ahead_up]): ([u64; 2], [u64; 2]) =
        (bytemuck::cast(held), bytemuck::cast(ahead));
    let (up, down): (i16x8, i16x8) =
        (bytemuck::cast([held_up, ahead_up]), bytemuck::cast([held_down, ahead_down]));
    let wrong = (up | down).simd_gt(i16x8::ZERO).to_bitmask();
    // Two's complement reaches one further below zero.
    let sizes: u64x2 = bytemuck::cast(up.max(down - i16x8::ONE));
    let sizes = sizes | sizes >> 32u32;
    let [held, ahead] = (sizes | sizes >> 16u32).to_array().map(|size| u32::from(size as u16));
    [(held, wrong & 0b1111), (ahead, wrong >> 4)]
}

//! The last steps of an actor's moving properties, and how far off they say that a client's guess can be.

use wide::i16x8;

use super::Stride;
use super::form::{Form, WIDEST};
use crate::cache;
use crate::limits::MOTION_HISTORY;

/// What a client is known to have of an actor. It may have any later tick too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Baseline {
    pub tick: u64,
    /// How long ago that is, if it also has the tick before, and so a stride. Otherwise 0.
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
#[derive(Clone, Copy, Default)]
pub(crate) struct MotionStep {
    stride: Stride,
    /// Since the change before, up to the end of the type.
    ticks: u16,
}

impl MotionStep {
    #[inline]
    pub fn new(stride: Stride, ticks: u64) -> Self {
        Self { stride, ticks: ticks.min(u16::MAX.into()) as u16 }
    }
}

/// A ring of steps for each moving property. No property's ring depends on another's, which may be secret.
///
/// The rings are interleaved, so that properties which change together share a cache line.
pub(crate) struct MotionHistory(Box<[MotionStep]>);

impl MotionHistory {
    pub fn new(rings: usize) -> Self {
        Self(vec![MotionStep::default(); MOTION_HISTORY * rings].into())
    }

    /// Adds a step to a ring. `count` is how many that has ever been given.
    #[inline(always)]
    pub fn remember(&mut self, ring: usize, count: &mut u64, step: MotionStep) {
        self.0[place(&self.0, ring, *count)] = step;
        *count += 1;
    }

    /// Starts to fetch the newest steps of a ring that has been given `count`, and the place of the next.
    #[inline]
    pub fn prefetch(&self, count: u64) {
        for back in [0, 2, 5, 8] {
            cache::prefetch_at(&self.0, place(&self.0, 0, count.wrapping_sub(back)));
        }
    }
}

#[inline(always)]
fn place(steps: &[MotionStep], ring: usize, number: u64) -> usize {
    number as usize % MOTION_HISTORY * (steps.len() / MOTION_HISTORY) + ring
}

/// The steps of one property.
#[derive(Clone, Copy)]
pub(crate) struct Past<'a> {
    pub history: Option<&'a MotionHistory>,
    pub ring: usize,
    /// How many the ring has been given.
    pub count: u64,
    /// The tick of the newest.
    pub changed_at: u64,
}

/// Four lanes and then their negations, so that one maximum gives both ends of each lane's range.
#[derive(Clone, Copy)]
struct Extremes(i16x8);

impl Extremes {
    const ZERO: Self = Self(i16x8::ZERO);

    #[inline(always)]
    fn of([a, b, c, d]: Stride) -> Self {
        Self(i16x8::from_array([a, b, c, d, a, b, c, d]) * i16x8::from_array([1, 1, 1, 1, -1, -1, -1, -1]))
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }

    /// Its two halves, with a lane in each quarter of a word.
    #[inline(always)]
    fn halves(self) -> [u64; 2] {
        bytemuck::cast(self.0)
    }

    /// A number with as many bits as any lane has besides its sign, if each range includes zero.
    #[inline(always)]
    fn size(self) -> u32 {
        // Two's complement reaches one further below zero.
        let below = i16x8::from_array([0, 0, 0, 0, 1, 1, 1, 1]);
        let [ups, downs] = Self((self.0 - below).max(i16x8::ZERO)).halves();
        let all = ups | downs;
        let all = all | all >> 32;
        (all | all >> 16) as u16 as u32
    }

    /// A bit for each lane that is not just zero.
    #[inline(always)]
    fn lanes(self) -> u32 {
        let nonzero = !self.0.simd_eq(i16x8::ZERO).to_bitmask();
        (nonzero | nonzero >> 4) & 0b1111
    }
}

impl<'a> Past<'a> {
    #[inline(always)]
    pub(super) fn walk(self) -> Walk<'a> {
        let steps = self.history.map_or(&[][..], |it| &it.0);
        let known = if steps.is_empty() { 0 } else { self.count.min(MOTION_HISTORY as u64) };
        let (sum, errors, strides) = (i16x8::ZERO, Extremes::ZERO, Extremes(i16x8::MIN));
        Walk { steps, ring: self.ring, count: self.count, known, taken: 0, since: self.changed_at, sum, errors, strides }
    }
}

/// A way back through one property's steps, from baseline to older baseline.
pub(super) struct Walk<'a> {
    steps: &'a [MotionStep],
    ring: usize,
    count: u64,
    known: u64,
    taken: u64,
    /// The tick of the value from before the steps that are taken.
    since: u64,
    sum: i16x8,
    /// Of each sum so far. A client that holds the value from before a step is short of the sum up to that.
    errors: Extremes,
    strides: Extremes,
}

impl Walk<'_> {
    #[inline(always)]
    fn next_step(&self) -> Option<MotionStep> {
        (self.taken < self.known).then(|| self.steps[place(self.steps, self.ring, self.count - 1 - self.taken)])
    }

    /// The form that reaches the newest value, of `N` lanes of so many `bits`, for every client with this baseline.
    /// `None` if the steps are forgotten, or so long that low bits save nothing.
    #[inline(always)]
    pub fn form<const N: usize>(&mut self, baseline: Baseline, bits: u32) -> Option<Form> {
        while self.since > baseline.tick {
            let step = self.next_step().filter(|it| it.ticks < u16::MAX)?;
            let stride = Extremes::of(step.stride);
            self.sum += stride.0;
            (self.errors, self.strides) = (self.errors.and(Extremes(self.sum)), self.strides.and(stride));
            (self.since, self.taken) = (self.since - u64::from(step.ticks), self.taken + 1);
        }
        let (held, mut ahead) = (self.errors, Extremes(i16x8::MAX));
        if (self.taken, self.since) == (baseline.steady_age, baseline.tick) {
            ahead = self.errors_ahead(bits).unwrap_or(ahead);
        }
        let (size, is_ahead) = (ahead.size().min(held.size()), ahead.size() <= held.size());
        let lanes = if is_ahead { ahead.lanes() } else { held.lanes() };
        let width = (2 * size + 1).ilog2() + 1;
        (width <= WIDEST && width < bits).then(|| Form::new::<N>(width, is_ahead, lanes))
    }

    /// How far off a client can be that carries the value on, if there has been a step in each tick.
    ///
    /// Its stride is a mean of neighbouring steps, from the one before its baseline on. So that lies among
    /// their strides, and the client is furthest off when it has missed every step since.
    #[inline(always)]
    fn errors_ahead(&self, bits: u32) -> Option<Extremes> {
        let (strides, ticks) = (self.strides.and(Extremes::of(self.next_step()?.stride)).0, i16x8::splat(self.taken as i16));
        let [short, beyond] = Extremes(strides * ticks - self.sum).halves();
        // Then no step was cut short, no client has taken a long way round for a short one, and nothing wraps.
        let longest = 1i16 << (bits.min(15) - 1) >> (2 * self.taken as u32 - 1).ilog2();
        let is_sound = strides.simd_lt(i16x8::splat(longest)).all();
        is_sound.then_some(Extremes(bytemuck::cast([beyond, short])))
    }
}

//! The last steps of an actor's moving properties, and how far off they say that a client's guess can be.

use std::array::from_fn;

use super::Stride;
use super::form::{Form, Guess, WIDEST};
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

    /// Something from where the first ring's next step goes, for warming the cache.
    #[inline]
    pub fn next_place(&self, count: u64) -> u16 {
        self.0[place(&self.0, 0, count)].ticks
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

/// The least and the most of each lane.
#[derive(Clone, Copy)]
struct Span {
    low: Stride,
    high: Stride,
}

impl Span {
    #[inline(always)]
    fn of(stride: Stride) -> Self {
        Self { low: stride, high: stride }
    }

    #[inline(always)]
    fn and(self, stride: Stride) -> Self {
        Self {
            low: from_fn(|lane| self.low[lane].min(stride[lane])),
            high: from_fn(|lane| self.high[lane].max(stride[lane])),
        }
    }

    /// The bits of a signed number that hold all of it, if it includes zero.
    #[inline(always)]
    fn width(&self) -> u32 {
        let sizes: Stride = from_fn(|lane| self.high[lane].max(!self.low[lane]));
        let all = bytemuck::cast::<_, u64>(sizes);
        let all = all | all >> 32;
        (u32::from((all | all >> 16) as u16) * 2 + 1).ilog2() + 1
    }

    /// A bit for each lane that is not just zero.
    #[inline(always)]
    fn lanes<const N: usize>(&self) -> u32 {
        (0..N).map(|lane| u32::from(self.low[lane] != self.high[lane]) << lane).sum()
    }
}

impl Past<'_> {
    /// The form that reaches the newest value, of `N` lanes of so many `bits`, for every client with this baseline.
    /// `None` if the steps are forgotten, or so long that low bits save nothing.
    #[inline(always)]
    pub(super) fn form<const N: usize>(&self, baseline: Baseline, bits: u32) -> Option<Form> {
        let steps = &self.history?.0;
        let mut newest_first = (self.count.saturating_sub(MOTION_HISTORY as u64)..self.count)
            .rev()
            .map(|number| steps[place(steps, self.ring, number)]);
        // A client that holds the value from before a step is short of the sum from there on.
        let (mut sum, mut errors) = (Stride::default(), Span::of([0; 4]));
        let mut strides = Span { low: [i16::MAX; 4], high: [i16::MIN; 4] };
        let (mut since, mut taken) = (self.changed_at, 0);
        while since > baseline.tick {
            let MotionStep { stride, ticks } = newest_first.next().filter(|it| it.ticks < u16::MAX)?;
            sum = from_fn(|lane| sum[lane].wrapping_add(stride[lane]));
            (errors, strides) = (errors.and(sum), strides.and(stride));
            (since, taken) = (since - u64::from(ticks), taken + 1);
        }
        let (mut guess, mut width) = (Guess::Held, errors.width());
        if (taken, since) == (baseline.steady_age, baseline.tick)
            && let Some(earliest) = newest_first.next()
            && let Some(ahead) = errors_ahead(sum, strides.and(earliest.stride), taken as i16, bits)
            && ahead.width() < width
        {
            (guess, width, errors) = (Guess::Ahead, ahead.width(), ahead);
        }
        (width <= WIDEST && width < bits).then(|| Form::new::<N>(width, guess, errors.lanes::<N>()))
    }
}

/// How far off a client can be that carries a value on, after `ticks` steps that add up to `sum`.
///
/// Its stride is a mean of neighbouring steps, so it lies among the `strides`. The furthest that it can be
/// off is when it has missed every step.
#[inline(always)]
fn errors_ahead(sum: Stride, strides: Span, ticks: i16, bits: u32) -> Option<Span> {
    let spread = Span { low: [0; 4], high: from_fn(|lane| strides.high[lane].saturating_sub(strides.low[lane])) };
    // No step was cut short, no client has taken a long way round for a short one, and no error wraps.
    let (longest, ticks_width) = (strides.and([0; 4]).width(), (ticks as u32 * 2 - 1).ilog2());
    let is_sound = longest < 16 && longest + ticks_width < bits && spread.width() + ticks_width <= 16;
    let error = |stride: Stride| from_fn(|lane| sum[lane].wrapping_sub(stride[lane].wrapping_mul(ticks)));
    is_sound.then(|| Span { low: error(strides.high), high: error(strides.low) })
}

//! Moving values, sent as only as many low bits as correct the client's guess (W-LSB, RFC 3095).
//!
//! The guess is the value that the client holds, or that carried on at the speed of its last two.
//! The server cannot know which of its recent updates have arrived, so it sends enough bits for all cases.
//!
//! A value has one to four *lanes*, such as x, y and z. In a whole entry each lane has all its bits. A value with
//! a step and no range has instead the width that reaches it from zero, and that many bits of each lane.
//!
//! The guess *held* is the client's value. The guess *ahead* adds a *stride* for each tick since the actor's last
//! entry: the mean step between the last two entries that carried the value. The server picks the guess that
//! needs fewer bits. It can pick *ahead* only if the client has acknowledged two ticks in a row, and the value
//! has changed in every tick since.
//!
//! Steps are remembered for each property, so the bits say nothing about a property that the client may not see.

mod form;
mod history;

use self::form::{Form, RAW, WHOLE, width_code};
pub(crate) use self::history::{Baseline, Trail, Walk};
use super::Draft;
use crate::schema::MotionLanes;
use crate::wire::{BitReader, Malformed, Packer, Result, width_of};

/// Each lane's change in one tick. Lanes that a value lacks stand still.
type Stride = [i16; 4];

/// A lane of a stride stops here. It is beyond all low bits, and added to what is within them it cannot wrap.
const FURTHEST: i64 = 20_000;

/// One moving property of a class.
#[derive(Clone, Copy)]
pub(crate) struct Motion {
    pub lanes: MotionLanes,
    /// Its place among the class's moving properties.
    pub rank: usize,
}

/// Runs `$body` with `$N` as the count of lanes, so that its loops unroll.
macro_rules! with_lanes {
    ($motion:expr, $N:ident => $body:expr) => {
        match $motion.lanes.count {
            1 => {
                const $N: usize = 1;
                $body
            }
            2 => {
                const $N: usize = 2;
                $body
            }
            3 => {
                const $N: usize = 3;
                $body
            }
            _ => {
                const $N: usize = 4;
                $body
            }
        }
    };
}

/// What a client has of a moving property.
pub(crate) struct Held<'a> {
    pub value: &'a mut [u64],
    /// Where the value is saved before it is replaced, if anywhere.
    pub previous: Option<&'a mut [u64]>,
    /// The mean [`Stride`] between the last two entries that carried it.
    pub stride: &'a mut u64,
    /// Since the actor's last entry.
    pub ticks: u64,
}

impl Motion {
    /// Differences wrap, as angles do.
    #[inline(always)]
    fn difference(&self, from: u64, to: u64) -> i64 {
        correction(from, to, self.lanes.bits.max(1))
    }

    /// Moves `place` to `value`, and returns the stride unless they were the same.
    #[inline(always)]
    pub fn step(&self, place: &mut [u64], value: &[u64]) -> Option<Stride> {
        let mut stride = Stride::default();
        with_lanes!(self, N => {
            for ((old, &new), lane) in place[..N].iter_mut().zip(&value[..N]).zip(&mut stride) {
                let difference = self.difference(std::mem::replace(old, new), new);
                *lane = difference.clamp(-FURTHEST, FURTHEST) as i16;
            }
        });
        (bytemuck::cast::<_, u64>(stride) != 0).then_some(stride)
    }

    /// Writes `value` for a client that has nothing.
    pub fn write_whole(&self, value: &[u64], out: &mut Packer<'_>) {
        let width = self.lanes.origin.map_or(self.lanes.bits, |origin| {
            let width = width_from(origin, value);
            out.push(width.into(), self.width_bits());
            width
        });
        value.iter().for_each(|lane| out.push(lane & ((1 << width) - 1), width));
    }

    /// Adds a set bit and `value` to drafts whose baselines are before its last change, the newest first.
    #[inline(always)]
    pub fn write_change(&self, value: &[u64], walk: Walk<'_>, drafts: &mut [Draft]) {
        with_lanes!(self, N => self.write_lanes::<N>(value, walk, drafts))
    }

    #[inline(always)]
    fn write_lanes<const N: usize>(&self, value: &[u64], mut walk: Walk<'_>, drafts: &mut [Draft]) {
        let lanes = *value.first_chunk::<N>().expect("a value has its lanes");
        let (bits, widest) =
            (self.lanes.bits, Form::widest::<N>().min(self.lanes.bits.saturating_sub(1)));
        for draft in drafts {
            match walk.form::<N>(draft.baseline, bits).filter(|form| form.width <= widest) {
                Some(form) => {
                    let (field, len) = form.encode(lanes);
                    draft.push(field << 1 | 1, len + 1);
                }
                None => self.write_leap(value, draft),
            }
        }
    }

    /// The same where low bits would save nothing.
    #[cold]
    fn write_leap(&self, value: &[u64], draft: &mut Draft) {
        let saving = |origin| (self.lanes.bits - width_from(origin, value)) * value.len() as u32;
        let is_whole = self.lanes.origin.is_some_and(|origin| saving(origin) > self.width_bits());
        let ((code, len), mut out) =
            (width_code(if is_whole { WHOLE } else { RAW }), Packer::new(draft.writer()));
        out.push(code << 1 | 1, len + 1);
        match is_whole {
            true => self.write_whole(value, &mut out),
            false => value.iter().for_each(|&lane| out.push(lane, self.lanes.bits)),
        }
    }

    /// The length of a field that can say any width.
    pub fn width_bits(&self) -> u32 {
        width_of(self.lanes.bits.into())
    }

    /// Reads what [`Self::write_whole`] writes, and says whether the value has changed.
    #[inline(never)]
    pub fn read_whole(&self, held: Held<'_>, bits: &mut BitReader<'_>) -> Result<bool> {
        match self.lanes.origin {
            Some(origin) => {
                self.read_low_bits(bits.read(self.width_bits())? as u32, Some(origin), held, bits)
            }
            None => self.read_low_bits(self.lanes.bits, None, held, bits),
        }
    }

    /// Reads `width` bits of each lane, and takes the nearest value with those to `origin`, or else to what is held.
    pub fn read_low_bits(
        &self,
        width: u32,
        origin: Option<u64>,
        held: Held<'_>,
        bits: &mut BitReader<'_>,
    ) -> Result<bool> {
        if width > self.lanes.bits || (width == 0 && self.lanes.bits > 0) {
            return Err(Malformed("a value has an impossible number of low bits"));
        }
        with_lanes!(self, N => {
            let mut moved = [0; N];
            for (moved, &old) in moved.iter_mut().zip(&*held.value) {
                let near = origin.unwrap_or(old);
                let new = near.wrapping_add_signed(correction(near, bits.read(width)?, width.max(1)));
                *moved = self.difference(old, new);
            }
            self.apply(moved, held)
        })
    }

    /// Reads what [`Self::write_change`] writes, likewise.
    #[inline(always)]
    pub fn read_change(&self, held: Held<'_>, bits: &mut BitReader<'_>) -> Result<bool> {
        with_lanes!(self, N => {
            let (stride, old, mut moved) = (bytemuck::cast::<_, Stride>(*held.stride), &held.value[..N], [0; N]);
            let width = bits.window(#[inline(always)] |at| {
                let form = Form::read::<N>(at);
                let ticks = if form.is_ahead { held.ticks as i64 } else { 0 };
                for lane in (0..N).take_while(|_| form.width <= Form::widest::<N>()) {
                    moved[lane] = i64::from(stride[lane]).wrapping_mul(ticks);
                    if N == 1 || form.is_sent(lane) {
                        let guess = old[lane].wrapping_add_signed(moved[lane]);
                        moved[lane] = moved[lane].wrapping_add(correction(guess, at.take(form.width), form.width));
                    }
                }
                form.width
            })?;
            if width > Form::widest::<N>() {
                return self.read_leap(width, held, bits);
            }
            self.apply(moved, held)
        })
    }

    #[cold]
    fn read_leap(&self, code: u32, held: Held<'_>, bits: &mut BitReader<'_>) -> Result<bool> {
        match code {
            RAW => self.read_low_bits(self.lanes.bits, None, held, bits),
            WHOLE => self.read_whole(held, bits),
            _ => Err(Malformed("a value has an impossible number of low bits")),
        }
    }

    #[inline(always)]
    fn apply<const N: usize>(&self, moved: [i64; N], held: Held<'_>) -> Result<bool> {
        let (place, mask) = (&mut held.value[..N], (1 << self.lanes.bits) - 1);
        let old: [u64; N] = std::array::from_fn(|lane| place[lane]);
        let new: [u64; N] =
            std::array::from_fn(|lane| old[lane].wrapping_add_signed(moved[lane]) & mask);
        if new.iter().any(|&lane| lane > self.lanes.max) {
            return Err(Malformed("a value is out of its range"));
        }
        place.copy_from_slice(&new);
        if let Some(previous) = held.previous {
            previous[..N].copy_from_slice(&old);
        }
        *held.stride = stride_word(&moved, held.ticks);
        Ok((0..N).fold(0, |any, lane| any | (old[lane] ^ new[lane])) != 0)
    }

    /// The stride that a client has after entries with these values, `ticks` apart.
    #[cfg(feature = "internals")]
    pub fn stride_between(&self, earlier: &[u64], later: &[u64], ticks: u64) -> u64 {
        let moved = earlier.iter().zip(later).map(|(&from, &to)| self.difference(from, to));
        stride_word(&Vec::from_iter(moved), ticks)
    }
}

/// The shortest way from `guess` to a value with these `low` bits.
#[inline(always)]
fn correction(guess: u64, low: u64, width: u32) -> i64 {
    (low.wrapping_sub(guess) << (64 - width)) as i64 >> (64 - width)
}

/// The mean stride of lanes that have `moved` so far in so many `ticks`, as one word.
#[inline(always)]
fn stride_word(moved: &[i64], ticks: u64) -> u64 {
    let lane = |at: usize| moved.get(at).copied().unwrap_or(0);
    let mean = |at: usize| (lane(at) / ticks.min(u32::MAX.into()) as i64) as i16;
    let stride: Stride = if ticks > 1 {
        std::array::from_fn(mean)
    } else {
        std::array::from_fn(|at| lane(at) as i16)
    };
    bytemuck::cast(stride)
}

/// The low bits of each lane that reach `value` from `origin`.
fn width_from(origin: u64, value: &[u64]) -> u32 {
    let magnitude = |&lane: &u64| if lane < origin { origin - lane - 1 } else { lane - origin };
    width_of(value.iter().map(magnitude).fold(0, u64::max)) + 1
}

#[cfg(test)]
mod tests;

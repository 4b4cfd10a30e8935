//! Moving values, sent as only as many low bits as correct the client's guess (W-LSB, RFC 3095).
//!
//! The guess is the value that the client holds, or that carried on at the speed of its last two.
//! The server cannot know which of its recent updates have arrived, so it sends enough bits for all cases.

mod form;
mod history;

pub(crate) use self::form::Form;
use self::form::{Guess, RAW, WHOLE, WIDEST};
pub(crate) use self::history::{Baseline, MotionHistory, MotionStep, Past};
use crate::schema::MotionLanes;
use crate::wire::{BitReader, Malformed, Packer, Result, Window, width_of};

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
    /// The stride between the last two entries that carried it.
    pub stride: &'a mut u64,
    /// Since the actor's last entry.
    pub ticks: u64,
}

impl Motion {
    /// Differences wrap, as angles do.
    #[inline(always)]
    fn difference(&self, from: u64, to: u64) -> i64 {
        let spare = 64 - self.lanes.bits.max(1);
        (to.wrapping_sub(from) << spare) as i64 >> spare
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
        (stride != [0; 4]).then_some(stride)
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

    /// Writes `value` for a client that has it as of `baseline`, or as of any tick since.
    #[inline(always)]
    pub fn write_change(&self, value: &[u64], past: Past<'_>, baseline: Baseline, out: &mut Packer<'_>) {
        with_lanes!(self, N => {
            match past.form::<N>(baseline, self.lanes.bits) {
                Some(form) => form.write::<N>(value, out),
                None => self.write_leap(value, out),
            }
        })
    }

    #[cold]
    fn write_leap(&self, value: &[u64], out: &mut Packer<'_>) {
        let saving = |origin| (self.lanes.bits - width_from(origin, value)) * value.len() as u32;
        if self.lanes.origin.is_some_and(|origin| saving(origin) > self.width_bits()) {
            form::write_width(WHOLE, out);
            self.write_whole(value, out);
        } else {
            form::write_width(RAW, out);
            value.iter().for_each(|&lane| out.push(lane, self.lanes.bits));
        }
    }

    /// The length of a field that can say any width.
    pub fn width_bits(&self) -> u32 {
        width_of(self.lanes.bits.into())
    }

    /// Reads what comes before the lanes of a whole value.
    pub fn read_whole_form(&self, bits: &mut BitReader<'_>) -> Result<Form> {
        Ok(match self.lanes.origin {
            Some(origin) => Form::of_all(bits.read(self.width_bits())? as u32, Guess::Origin(origin)),
            None => Form::near_held(self.lanes.bits),
        })
    }

    /// The same for a change.
    #[inline(always)]
    pub fn read_form(&self, bits: &mut BitReader<'_>) -> Result<Form> {
        match bits.window(|at| Form::read(self.lanes.count, at))? {
            form @ Form { width: ..=WIDEST, .. } => Ok(form),
            Form { width: RAW, .. } => Ok(Form::near_held(self.lanes.bits)),
            _ => self.read_whole_form(bits),
        }
    }

    /// Reads the lanes into `held`, which it first saves in `old`, and says whether they differ.
    #[inline(always)]
    pub fn replace(
        &self,
        form: Form,
        held: Held<'_>,
        old: Option<&mut [u64]>,
        bits: &mut BitReader<'_>,
    ) -> Result<bool> {
        with_lanes!(self, N => {
            let (value, place) = (self.read_lanes::<N>(form, &held, bits)?, &mut held.value[..N]);
            let moved: [i64; N] = std::array::from_fn(|lane| self.difference(place[lane], value[lane]));
            *held.stride = stride_word(moved.into_iter(), held.ticks);
            if let Some(old) = old {
                old[..N].copy_from_slice(place);
            }
            place.copy_from_slice(&value);
            Ok(moved.iter().fold(0, |any, lane| any | lane) != 0)
        })
    }

    #[inline(always)]
    fn read_lanes<const N: usize>(
        &self,
        form: Form,
        held: &Held<'_>,
        bits: &mut BitReader<'_>,
    ) -> Result<[u64; N]> {
        if form.width > self.lanes.bits || (form.width == 0 && self.lanes.bits > 0) {
            return Err(Malformed("a value has an impossible number of low bits"));
        }
        let widths: [u32; N] = std::array::from_fn(|lane| form.width_of(lane));
        let mut lanes = [0; N];
        if N as u32 * form.width <= Window::BITS {
            lanes = bits.window(|at| widths.map(|width| at.take(width)))?;
        } else {
            for (lane, width) in lanes.iter_mut().zip(widths) {
                *lane = bits.read(width)?;
            }
        }
        let ahead = if form.guess == Guess::Ahead { held.ticks } else { 0 };
        for (at, lane) in lanes.iter_mut().enumerate() {
            let guess = match form.guess {
                Guess::Origin(origin) => origin,
                _ => held.value[at].wrapping_add(ahead.wrapping_mul((*held.stride >> (16 * at)) as i16 as u64)),
            };
            // Two shifts, so that no bits are no correction.
            let spare = 63 - widths[at];
            let correction = (lane.wrapping_sub(guess) << spare << 1) as i64 >> spare >> 1;
            *lane = guess.wrapping_add_signed(correction) & ((1 << self.lanes.bits) - 1);
        }
        match lanes.iter().all(|&lane| lane <= self.lanes.max) {
            true => Ok(lanes),
            false => Err(Malformed("a value is out of its range")),
        }
    }

    /// The stride that a client has after entries with these values, `ticks` apart.
    #[cfg(feature = "internals")]
    pub fn stride_between(&self, earlier: &[u64], later: &[u64], ticks: u64) -> u64 {
        let moved = earlier.iter().zip(later).map(|(&from, &to)| self.difference(from, to));
        stride_word(moved, ticks)
    }
}

/// The mean stride of lanes that have `moved` so far in so many `ticks`, as one word.
#[inline(always)]
fn stride_word(moved: impl DoubleEndedIterator<Item = i64>, ticks: u64) -> u64 {
    let mean = |lane| if ticks > 1 { lane / ticks.min(u32::MAX.into()) as i64 } else { lane };
    moved.rfold(0, |word, lane| word << 16 | u64::from(mean(lane) as u16))
}

/// The low bits of each lane that reach `value` from `origin`.
fn width_from(origin: u64, value: &[u64]) -> u32 {
    let magnitude = |&lane: &u64| if lane < origin { origin - lane - 1 } else { lane - origin };
    width_of(value.iter().map(magnitude).fold(0, u64::max)) + 1
}

#[cfg(test)]
mod tests;

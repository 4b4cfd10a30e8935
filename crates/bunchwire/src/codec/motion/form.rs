//! How a moving value's change is written.
//!
//! ```text
//! width · ahead u1 · [sparse u1 · [for each lane: sent u1]] · for each lane that is sent: that many low bits
//! ```
//!
//! Only a value of several lanes can be sparse. A width, less one, is its two low bits and then the rest
//! in unary, so the usual ones take three bits. The two greatest stand for a value that needs no guess.

use crate::wire::{Packer, Window};

/// The most low bits of a lane. Four such lanes fill one [`Window`].
pub(super) const WIDEST: u32 = 14;
/// In place of a width: all bits of each lane follow.
pub(super) const RAW: u32 = 15;
/// In place of a width: the value follows as in a whole entry.
pub(super) const WHOLE: u32 = 16;

/// What the low bits correct.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Guess {
    Held,
    /// What is held, carried on at its last stride.
    Ahead,
    /// The word of zero.
    Origin(u64),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Form {
    pub(super) width: u32,
    pub(super) guess: Guess,
    /// A bit for each lane that is sent. The guess of the others is right.
    lanes: u32,
}

impl Form {
    const ALL_LANES: u32 = 0b1111;

    pub fn near_held(width: u32) -> Self {
        Self::of_all(width, Guess::Held)
    }

    pub(super) fn of_all(width: u32, guess: Guess) -> Self {
        Self { width, guess, lanes: Self::ALL_LANES }
    }

    /// The shortest form for `N` lanes, of which only those in `wrong` need correcting.
    #[inline(always)]
    pub(super) fn new<const N: usize>(width: u32, guess: Guess, wrong: u32) -> Self {
        let right = (0..N).map(|lane| !wrong >> lane & 1).sum::<u32>();
        let is_sparse = N > 1 && right * width > N as u32;
        Self { width, guess, lanes: if is_sparse { wrong } else { Self::ALL_LANES } }
    }

    #[inline(always)]
    pub(super) fn width_of(&self, lane: usize) -> u32 {
        self.width * (self.lanes >> lane & 1)
    }

    #[inline(always)]
    pub(super) fn write<const N: usize>(&self, value: &[u64], out: &mut Packer<'_>) {
        let (mut head, mut len) = width_code(self.width);
        (head, len) = (head | u64::from(self.guess == Guess::Ahead) << len, len + 1);
        if N > 1 {
            let is_sparse = self.lanes != Self::ALL_LANES;
            head |= u64::from((self.lanes << 1 | 1) * u32::from(is_sparse)) << len;
            len += 1 + N as u32 * u32::from(is_sparse);
        }
        out.push(head, len);
        let (mut lanes, mut len) = (0, 0);
        for (at, lane) in value[..N].iter().enumerate() {
            let width = self.width_of(at);
            (lanes, len) = (lanes | (lane & ((1 << width) - 1)) << len, len + width);
        }
        out.push(lanes, len);
    }

    /// Reads up to the lanes, of which there are `count`.
    #[inline(always)]
    pub(super) fn read(count: usize, at: &mut Window) -> Self {
        let low = at.take(2) as u32;
        let high = at.trailing_ones().min(3);
        at.take((high + 1).min(3));
        let width = 1 + low + 4 * high;
        if width > WIDEST {
            return Self::near_held(width);
        }
        let guess = if at.take(1) == 1 { Guess::Ahead } else { Guess::Held };
        let is_sparse = at.take((count > 1).into()) as u32;
        let lanes = at.take(count as u32 * is_sparse) as u32 | is_sparse.wrapping_sub(1);
        Self { width, guess, lanes }
    }
}

#[inline(always)]
fn width_code(width: u32) -> (u64, u32) {
    let (low, high) = ((width - 1) % 4, (width - 1) / 4);
    ((low | ((1 << high) - 1) << 2).into(), 2 + (high + 1).min(3))
}

pub(super) fn write_width(width: u32, out: &mut Packer<'_>) {
    let (code, len) = width_code(width);
    out.push(code, len);
}

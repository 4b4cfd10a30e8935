//! How a moving value's change is written.
//!
//! ```text
//! width · guess · for each lane that is sent: that many low bits
//! guess of one lane:      ahead u1
//! guess of several:       1 for ahead · 01 for held · or 00 · ahead u1 · for each lane: sent u1
//! ```
//!
//! A width, less one, is its two low bits and then the rest in unary, so the usual ones take three bits.
//! The two greatest stand for a value that needs no guess, and nothing follows them but that.

use crate::wire::{Packer, Window};

/// The most low bits of a lane. Four such lanes fill one [`Window`].
pub(super) const WIDEST: u32 = 14;
/// In place of a width: all bits of each lane follow.
pub(super) const RAW: u32 = 15;
/// In place of a width: the value follows as in a whole entry.
pub(super) const WHOLE: u32 = 16;

const ALL_LANES: u32 = 0b1111;

#[derive(Clone, Copy, Debug)]
pub(super) struct Form {
    pub width: u32,
    /// The client is to carry on what it holds at its last stride, and correct that.
    pub is_ahead: bool,
    /// A bit for each lane that is sent. The guess of the others is right.
    lanes: u32,
}

impl Form {
    /// The shortest form for `N` lanes, of which only those in `wrong` need correcting.
    #[inline(always)]
    pub fn new<const N: usize>(width: u32, is_ahead: bool, wrong: u32) -> Self {
        let right = (0..N).map(|lane| !wrong >> lane & 1).sum::<u32>();
        let is_sparse = N > 1 && right * width > N as u32 + 2;
        Self { width, is_ahead, lanes: if is_sparse { wrong } else { ALL_LANES } }
    }

    #[inline(always)]
    pub fn is_sent(&self, lane: usize) -> bool {
        self.lanes >> lane & 1 == 1
    }

    #[inline(always)]
    pub fn write<const N: usize>(&self, value: &[u64; N], out: &mut Packer<'_>) {
        let (ahead, held) = (u64::from(self.is_ahead), u32::from(!self.is_ahead));
        let (guess, guess_len) = match self.lanes {
            _ if N == 1 => (ahead, 1),
            ALL_LANES => (1 << held, 1 + held),
            lanes => (ahead << 2 | u64::from(lanes) << 3, 3 + N as u32),
        };
        let (code, code_len) = width_code(self.width);
        out.push(code | guess << code_len, code_len + guess_len);
        let (mut lanes, mut len, mask) = (0, 0, (1 << self.width) - 1);
        for (_, lane) in value.iter().enumerate().filter(|&(at, _)| N == 1 || self.is_sent(at)) {
            (lanes, len) = (lanes | (lane & mask) << len, len + self.width);
        }
        out.push(lanes, len);
    }

    /// Reads up to the lanes.
    #[inline(always)]
    pub fn read<const N: usize>(at: &mut Window) -> Self {
        let low = at.take(2) as u32;
        let high = at.take_unary(3);
        let mut form = Self { width: 1 + low + 4 * high, is_ahead: false, lanes: ALL_LANES };
        if form.width <= WIDEST {
            let zeros = if N == 1 { 2 } else { at.take_unary(2) };
            form.is_ahead = if zeros == 2 { at.take(1) == 1 } else { zeros == 0 };
            if N > 1 && zeros == 2 {
                form.lanes = at.take(N as u32) as u32;
            }
        }
        form
    }
}

#[inline(always)]
fn width_code(width: u32) -> (u64, u32) {
    const CODES: [(u8, u8); 16] = {
        let (mut codes, mut at) = ([(0, 0); 16], 0);
        while at < 16 {
            let (low, high) = (at % 4, at / 4);
            codes[at as usize] = if high < 3 { (low | 4 << high, 3 + high) } else { (low, 5) };
            at += 1;
        }
        codes
    };
    let (code, len) = CODES[(width - 1) as usize % 16];
    (code.into(), len.into())
}

pub(super) fn write_width(width: u32, out: &mut Packer<'_>) {
    let (code, len) = width_code(width);
    out.push(code, len);
}

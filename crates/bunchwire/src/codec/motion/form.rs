//! How a moving value's change is written.
//!
//! ```text
//! width · guess · for each lane that is sent: that many low bits
//! guess of one lane:      ahead u1
//! guess of several:       1 for ahead · 01 for held · or 00 · ahead u1 · for each lane: sent u1
//! ```
//!
//! A width, less one, is its two low bits and then the rest in unary, so the usual ones take three bits.
//! The unary part goes up to 3. The two greatest widths need no guess, and only the value follows them: after
//! 15 come all the bits of each lane, and after 16 the value as in a whole entry.

use crate::wire::Window;

/// The most low bits of a lane.
const WIDEST: u32 = 14;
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
        let wrong = wrong & ((1 << N) - 1);
        // A nibble for each mask, with the count of its bits.
        let right = N as u32 - (0x4332_3221_3221_2110u64 >> (4 * wrong) & 7) as u32;
        let is_sparse = N > 1 && right * width > N as u32 + 2;
        Self { width, is_ahead, lanes: if is_sparse { wrong } else { ALL_LANES } }
    }

    #[inline(always)]
    pub fn is_sent(&self, lane: usize) -> bool {
        self.lanes >> lane & 1 == 1
    }

    /// The most low bits of each of `N` lanes, so that all fits one [`Window`].
    pub const fn widest<const N: usize>() -> u32 {
        if N < 4 { WIDEST } else { 12 }
    }

    /// A value in this form, and its length.
    #[inline(always)]
    pub fn encode<const N: usize>(&self, value: [u64; N]) -> (u64, u32) {
        let (ahead, held, mask) =
            (u64::from(self.is_ahead), u32::from(!self.is_ahead), (1 << self.width) - 1);
        let join = |rest: u64, lane: &u64| rest << self.width | lane & mask;
        let (rest, rest_len) = match self.lanes {
            _ if N == 1 => (ahead | (value[0] & mask) << 1, 1 + self.width),
            ALL_LANES => {
                ((value.iter().rfold(0, join) << 1 | 1) << held, 1 + held + N as u32 * self.width)
            }
            lanes => {
                let sent = (0..N).filter(|&at| self.is_sent(at)).map(|at| &value[at]);
                let (count, low_bits) = (sent.clone().count() as u32, sent.rfold(0, join));
                (
                    ((low_bits << N | u64::from(lanes)) << 1 | ahead) << 2,
                    3 + N as u32 + count * self.width,
                )
            }
        };
        let (code, code_len) = width_code(self.width);
        (code | rest << code_len, code_len + rest_len)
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
pub(super) fn width_code(width: u32) -> (u64, u32) {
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

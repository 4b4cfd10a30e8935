//! A train: bunches of actor channels under one header, each with a short one of its own.
//!
//! ```text
//! train:    has start u1 · [channel u15 · sequence u10] · cars
//! car:      shape u2 · [reason] · next channel u1 · [channel] · [same sequence u1 · [sequence u10]] · length · payload
//! ```
//!
//! Channels open and close in rows, so a car is written against the one before it. A reader gets the
//! same bunches as if each had Unreal's header.
//!
//! | Field | Form |
//! |---|---|
//! | start | What the first car is written against. Without it, that is channel 0 and sequence 0 |
//! | shape | 0 unreliable, 1 reliable, 2 open, 3 close. All but the first have a sequence |
//! | reason | Only in a close: `has one u1 · [u4]`. None means destroyed |
//! | channel, length | `long u1`, then `u8`, or if long `u15` for a channel and `u13` for a length |
//!
//! A close has `has payload u1` before its length. Fragments, bundles, exports, a bunch that both opens and
//! closes, and all that a client sends keep Unreal's header.

use super::{
    BitReader, BitWriter, Bunch, BunchHeader, ChannelName, CloseReason, Packer, Result, Window,
    WireLayout, low_mask,
};

const CHANNEL_BITS: u32 = 15;
/// A channel or a length has a bit that says whether it needs more than this.
const SHORT_BITS: u32 = 8;
const REASON_BITS: u32 = 4;

const UNRELIABLE: u64 = 0;
const RELIABLE: u64 = 1;
const OPEN: u64 = 2;
const CLOSE: u64 = 3;

/// What a car is written against: the channel and the sequence of the one before. An unreliable one's is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Coupling {
    channel: u16,
    sequence: u16,
}

impl Coupling {
    #[inline]
    pub fn new(channel: u16, sequence: u16) -> Self {
        Self { channel, sequence: sequence & low_mask(BunchHeader::SEQUENCE_BITS) as u16 }
    }

    #[inline]
    fn of(header: &BunchHeader) -> Self {
        Self::new(header.channel as u16, header.sequence.unwrap_or(0))
    }
}

impl BunchHeader {
    /// A train's. No other sender pauses the control channel.
    pub(crate) const TRAIN: Self = Self {
        channel: 0,
        open: false,
        close: None,
        paused: true,
        sequence: None,
        exports: false,
        required_guids: true,
        fragment: None,
    };

    /// Whether a bunch of an actor channel can be a car.
    #[inline]
    pub(crate) fn fits_train(&self) -> bool {
        let is_plain =
            !(self.paused || self.exports || self.required_guids || self.fragment.is_some());
        let has_shape = match (self.open, self.close) {
            (false, None) => true,
            (true, Some(_)) => false,
            _ => self.is_reliable(),
        };
        is_plain && has_shape
    }

    /// Encodes it as a car's. Returns what has to come `before`, if it has relied on that.
    #[inline(always)]
    pub(crate) fn write_car(
        &self,
        before: Coupling,
        payload_bits: usize,
        out: &mut BitWriter,
    ) -> Option<Coupling> {
        let (mut out, own) = (Packer::new(out), Coupling::of(self));
        match self.close.map(CloseReason::number) {
            Some(0) => out.push(CLOSE, 3),
            Some(reason) => out.push(CLOSE | 1 << 2 | u64::from(reason) << 3, 3 + REASON_BITS),
            None if self.open => out.push(OPEN, 2),
            None => out.push(if self.is_reliable() { RELIABLE } else { UNRELIABLE }, 2),
        }
        let is_next = own.channel == before.channel.wrapping_add(1);
        out.push_bit(is_next);
        if !is_next {
            push_number(own.channel.into(), CHANNEL_BITS, &mut out);
        }
        let is_same = self.is_reliable() && own.sequence == before.sequence;
        if is_same {
            out.push_bit(true);
        } else if self.is_reliable() {
            out.push(u64::from(own.sequence) << 1, 1 + Self::SEQUENCE_BITS);
        }
        if self.close.is_some() {
            out.push_bit(payload_bits > 0);
        }
        if self.close.is_none() || payload_bits > 0 {
            push_number(payload_bits as u64, Self::LENGTH_BITS, &mut out);
        }
        (is_next || is_same).then_some(before)
    }
}

#[inline(always)]
fn push_number(number: u64, most_bits: u32, out: &mut Packer<'_>) {
    let is_long = number >> SHORT_BITS != 0;
    out.push(number << 1 | u64::from(is_long), 1 + if is_long { most_bits } else { SHORT_BITS });
}

/// The cars that have yet to be read.
#[derive(Clone, Copy, Default)]
pub(crate) struct Train<'a> {
    bits: BitReader<'a>,
    before: Coupling,
}

impl<'a> Train<'a> {
    /// Begins a train whose first car needs this `before` it, and returns where its payload starts.
    pub fn begin(before: Option<Coupling>, out: &mut BitWriter) -> usize {
        // No layout differs in this header.
        BunchHeader::TRAIN.write(WireLayout::default(), &ChannelName::CONTROL, 0, out);
        let start = out.len();
        out.write_bit(before.is_some());
        if let Some(Coupling { channel, sequence }) = before {
            out.write(channel.into(), CHANNEL_BITS);
            out.write(sequence.into(), BunchHeader::SEQUENCE_BITS);
        }
        start
    }

    pub(super) fn read(mut bits: BitReader<'a>) -> Result<Self> {
        let mut before = Coupling::default();
        if bits.read_bit()? {
            before.channel = bits.read(CHANNEL_BITS)? as u16;
            before.sequence = bits.read(BunchHeader::SEQUENCE_BITS)? as u16;
        }
        Ok(Self { bits, before })
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.bits.is_empty()
    }

    #[inline]
    pub(super) fn read_car(&mut self) -> Result<Bunch<'a>> {
        let before = self.before;
        let (header, len) = self.bits.window(|at| {
            let (shape, mut header) = (at.take(2), BunchHeader::default());
            header.open = shape == OPEN;
            if shape == CLOSE {
                let reason = if at.take(1) == 1 { at.take(REASON_BITS) } else { 0 };
                header.close = Some(CloseReason::from_number(reason as u8));
            }
            let number = |at: &mut Window, most_bits| {
                let is_long = at.take(1) == 1;
                at.take(if is_long { most_bits } else { SHORT_BITS })
            };
            header.channel = match at.take(1) {
                1 => u32::from(before.channel) + 1,
                _ => number(at, CHANNEL_BITS) as u32,
            };
            header.sequence = (shape != UNRELIABLE).then(|| match at.take(1) {
                1 => before.sequence,
                _ => at.take(BunchHeader::SEQUENCE_BITS) as u16,
            });
            let has_payload = shape != CLOSE || at.take(1) == 1;
            (header, if has_payload { number(at, BunchHeader::LENGTH_BITS) } else { 0 })
        })?;
        self.before = Coupling::of(&header);
        let name = header.is_reliable().then_some(ChannelName::ACTOR);
        Ok(Bunch { header, name, payload: self.bits.take(len as usize)? })
    }
}

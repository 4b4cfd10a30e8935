//! A bunch: `opens or closes u1 · [open u1 · close u1 · [reason]] · paused u1 · reliable u1 ·
//! channel packed · exports u1 · required GUIDs u1 · fragment u1 · [sequence u10] ·
//! [fragment flags] · [channel name] · length u13 · payload`.

use std::fmt;
use std::sync::Arc;

use super::{BitReader, BitWriter, Malformed, Packer, Result, WireLayout, low_mask};

/// Why a channel closes, which tells the client what to do with the actor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CloseReason {
    /// The actor is gone.
    Destroyed,
    /// The actor sleeps, and the client keeps it.
    Dormancy,
    /// The actor goes with its level.
    LevelUnloaded,
    /// The actor is out of view, and may return.
    Relevancy,
    /// The actor is now the client's own.
    TearOff,
    /// A number from 5 to 14, which Bunchwire does not send.
    Other(u8),
}

impl CloseReason {
    const BOUND: u32 = 15;
    const NAMED: [Self; 5] =
        [Self::Destroyed, Self::Dormancy, Self::LevelUnloaded, Self::Relevancy, Self::TearOff];

    /// The reason with this number on the wire.
    #[doc(hidden)]
    pub fn from_number(number: u8) -> Self {
        Self::NAMED.get(usize::from(number)).copied().unwrap_or(Self::Other(number))
    }

    /// The number on the wire.
    #[doc(hidden)]
    pub fn number(self) -> u8 {
        match self {
            Self::Destroyed => 0,
            Self::Dormancy => 1,
            Self::LevelUnloaded => 2,
            Self::Relevancy => 3,
            Self::TearOff => 4,
            Self::Other(number) => number,
        }
    }
}

/// The name of a channel's kind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ChannelName {
    /// An index into the engine's fixed table of names.
    Fixed(u32),
    /// Any other name, with its numeric suffix.
    Spelled(Arc<(String, i32)>),
}

impl ChannelName {
    /// The kind of an actor's channel.
    pub const ACTOR: Self = Self::Fixed(102);
    /// The kind of channel 0.
    pub const CONTROL: Self = Self::Fixed(255);
    /// The kind of Unreal's voice channel.
    pub const VOICE: Self = Self::Fixed(256);

    const KNOWN: [(&str, Self); 3] =
        [("Actor", Self::ACTOR), ("Control", Self::CONTROL), ("Voice", Self::VOICE)];

    /// The form in which `name` goes on the wire. Names ignore case.
    pub fn new(name: &str) -> Self {
        let known = Self::KNOWN.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        known.map_or_else(
            || Self::Spelled(Arc::new((name.to_ascii_lowercase(), 0))),
            |(_, fixed)| fixed,
        )
    }

    fn read(bits: &mut BitReader<'_>) -> Result<Self> {
        if bits.read_bit()? {
            return u32::try_from(bits.read_packed()?)
                .map(Self::Fixed)
                .map_err(|_| Malformed("name index too large"));
        }
        Ok(Self::Spelled(Arc::new((bits.read_string()?, bits.read(32)? as i32))))
    }

    #[inline(always)]
    fn write(&self, out: &mut Packer<'_>) {
        out.push_bit(matches!(self, Self::Fixed(_)));
        match self {
            Self::Fixed(index) => out.push_packed((*index).into()),
            Self::Spelled(name) => {
                out.writer().write_string(&name.0);
                out.push((name.1 as u32).into(), 32);
            }
        }
    }
}

impl fmt::Display for ChannelName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self, Self::KNOWN.iter().find(|(_, fixed)| fixed == self)) {
            (_, Some((name, _))) => f.write_str(name),
            (Self::Fixed(index), _) => write!(f, "#{index}"),
            (Self::Spelled(name), _) => write!(f, "{}", name.0.escape_debug()),
        }
    }
}

/// Where a bunch lies in a message that was split.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fragment {
    /// It starts the message.
    pub first: bool,
    /// It ends the engine's custom exports. Only in the 5.7 layout.
    pub ends_custom_exports: bool,
    /// It ends the message.
    pub last: bool,
}

/// Everything before a bunch's length, except the name of its channel's kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BunchHeader {
    /// The channel's index.
    pub channel: u32,
    /// It opens the channel.
    pub open: bool,
    /// It closes the channel.
    pub close: Option<CloseReason>,
    /// In Unreal, replication of the actor is paused. In Bunchwire, the payload is several messages.
    pub paused: bool,
    /// The low ten bits of its place in the channel's reliable order; `None` if unreliable.
    pub sequence: Option<u16>,
    /// The payload starts with NetGUID exports.
    pub exports: bool,
    /// The payload starts with NetGUIDs to resolve first.
    pub required_guids: bool,
    /// It is part of a larger message.
    pub fragment: Option<Fragment>,
}

impl BunchHeader {
    /// Bits in a channel sequence number.
    pub const SEQUENCE_BITS: u32 = 10;
    /// Bits in the length field, for packets of 1,024 bytes.
    pub const LENGTH_BITS: u32 = 13;

    /// Whether the bunch is resent until it arrives.
    pub fn is_reliable(&self) -> bool {
        self.sequence.is_some()
    }

    /// Encodes the header, `name` if the format wants it, and the payload's length.
    #[inline(always)]
    pub fn write(
        &self,
        layout: WireLayout,
        name: &ChannelName,
        payload_bits: usize,
        out: &mut BitWriter,
    ) {
        let mut out = Packer::new(out);
        let is_control = self.open || self.close.is_some();
        out.push(
            pack([is_control, self.open, self.close.is_some()]),
            if is_control { 3 } else { 1 },
        );
        if let Some(reason) = self.close {
            let number = u32::from(reason.number());
            let bits = BitWriter::bounded_bits(number, CloseReason::BOUND);
            out.push(u64::from(number) & low_mask(bits), bits);
        }
        out.push(pack([self.paused, self.is_reliable()]), 2);
        out.push_packed(self.channel.into());
        out.push(pack([self.exports, self.required_guids, self.fragment.is_some()]), 3);
        if let Some(sequence) = self.sequence {
            out.push(u64::from(sequence) & low_mask(Self::SEQUENCE_BITS), Self::SEQUENCE_BITS);
        }
        match self.fragment {
            Some(part) if layout == WireLayout::V5_7 => {
                out.push(pack([part.first, part.ends_custom_exports, part.last]), 3)
            }
            Some(part) => out.push(pack([part.first, part.last]), 2),
            None => {}
        }
        if self.open || self.is_reliable() {
            name.write(&mut out);
        }
        out.push(payload_bits as u64 & low_mask(Self::LENGTH_BITS), Self::LENGTH_BITS);
    }

    fn read(layout: WireLayout, bits: &mut BitReader<'_>) -> Result<Self> {
        let mut header = Self::default();
        if bits.read_bit()? {
            header.open = bits.read_bit()?;
            if bits.read_bit()? {
                header.close =
                    Some(CloseReason::from_number(bits.read_bounded(CloseReason::BOUND)? as u8));
            }
        }
        header.paused = bits.read_bit()?;
        let reliable = bits.read_bit()?;
        header.channel =
            u32::try_from(bits.read_packed()?).map_err(|_| Malformed("channel index too large"))?;
        header.exports = bits.read_bit()?;
        header.required_guids = bits.read_bit()?;
        let fragment = bits.read_bit()?;
        if reliable {
            header.sequence = Some(bits.read(Self::SEQUENCE_BITS)? as u16);
        }
        if fragment {
            header.fragment = Some(Fragment {
                first: bits.read_bit()?,
                ends_custom_exports: layout == WireLayout::V5_7 && bits.read_bit()?,
                last: bits.read_bit()?,
            });
        }
        Ok(header)
    }
}

impl BitWriter {
    /// Fills in the length, which was written as 0, of the payload that began at `start`.
    #[inline]
    pub(crate) fn end_payload(&mut self, start: usize) {
        let bits = BunchHeader::LENGTH_BITS;
        self.fill_in(start - bits as usize, (self.len() - start) as u64, bits);
    }
}

/// Flags as one field, the first in the lowest bit.
#[inline]
fn pack<const N: usize>(flags: [bool; N]) -> u64 {
    flags.into_iter().rfold(0, |field, flag| field << 1 | u64::from(flag))
}

/// A decoded bunch.
#[derive(Clone, Debug)]
pub struct Bunch<'a> {
    /// The header.
    pub header: BunchHeader,
    /// The channel's kind, on open and reliable bunches.
    pub name: Option<ChannelName>,
    /// The payload.
    pub payload: BitReader<'a>,
}

impl<'a> Bunch<'a> {
    /// Decodes the next bunch.
    pub fn read(layout: WireLayout, bits: &mut BitReader<'a>) -> Result<Self> {
        let header = BunchHeader::read(layout, bits)?;
        let name =
            if header.open || header.is_reliable() { Some(ChannelName::read(bits)?) } else { None };
        let len = bits.read(BunchHeader::LENGTH_BITS)?;
        Ok(Self { header, name, payload: bits.take(len as usize)? })
    }

    /// Encodes the bunch.
    pub fn write(&self, layout: WireLayout, out: &mut BitWriter) {
        self.header.write(
            layout,
            self.name.as_ref().unwrap_or(&ChannelName::ACTOR),
            self.payload.len(),
            out,
        );
        out.append(self.payload);
    }
}

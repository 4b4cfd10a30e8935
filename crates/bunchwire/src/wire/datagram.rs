//! What surrounds a handshake or a packet:
//! `magic · travel counter u2 · client id u3 · handshake u1 · body · stop bit`.

use super::{BitReader, BitWriter, Malformed, Result, WireLayout, width_of};

/// What both ends must agree on before any datagram makes sense.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Framing {
    /// The Unreal release.
    pub layout: WireLayout,
    /// Length of what some games put before every datagram: Unreal's magic number, or bytes of their own.
    pub magic_bits: u32,
    /// The number that is written there. Any is accepted.
    pub magic: u32,
}

impl From<WireLayout> for Framing {
    fn from(layout: WireLayout) -> Self {
        Self { layout, ..Self::default() }
    }
}

/// The first fields of a datagram. The legacy layout has only `handshake`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Prefix {
    /// Counts the server's map changes, modulo 4.
    pub travel_count: u8,
    /// Picked by the client and echoed by the server, modulo 8.
    pub client_id: u8,
    /// Whether the body is a handshake and not a packet.
    pub handshake: bool,
}

impl Prefix {
    /// Starts a datagram in `out`. A set bit after the body ends it.
    pub fn write(self, framing: Framing, out: &mut BitWriter) {
        out.write(framing.magic.into(), framing.magic_bits.min(32));
        (32..framing.magic_bits).for_each(|_| out.write_bit(false));
        if framing.layout != WireLayout::Legacy {
            out.write(self.travel_count.into(), 2);
            out.write(self.client_id.into(), 3);
        }
        out.write_bit(self.handshake);
    }
}

/// A datagram, split into prefix and body.
#[derive(Clone, Copy, Debug)]
pub struct Datagram<'a> {
    /// The prefix.
    pub prefix: Prefix,
    /// The body, without the datagram's stop bit.
    pub body: BitReader<'a>,
}

impl<'a> Datagram<'a> {
    /// Finds the stop bit and reads the prefix.
    pub fn read(framing: Framing, bytes: &'a [u8]) -> Result<Self> {
        let last = bytes.last().filter(|&&last| last != 0).ok_or(Malformed("no stop bit"))?;
        let len = (bytes.len() - 1) * 8 + width_of((*last).into()) as usize - 1;
        let mut body = BitReader::new(bytes).take(len)?;
        body.take(framing.magic_bits as usize)?;
        let mut prefix = Prefix::default();
        if framing.layout != WireLayout::Legacy {
            prefix.travel_count = body.read(2)? as u8;
            prefix.client_id = body.read(3)? as u8;
        }
        prefix.handshake = body.read_bit()?;
        Ok(Self { prefix, body })
    }
}

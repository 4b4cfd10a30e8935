//! The stateless cookie handshake:
//! `restart u1 · lowest version u8 · version u8 · step u8 · count u8 · network version u32 ·
//! features u16 · secret index u1 · timestamp f64 · cookie · previous cookie · padding`.
//! The legacy layout goes from `restart` straight to `secret index`.

use super::{BitReader, BitWriter, Framing, Malformed, Prefix, Result, Side, WireLayout};

/// Twenty bytes that only the server can make. They also set both ends' starting numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cookie(pub [u8; 20]);

impl Cookie {
    /// The number of the first packet that `side` sends.
    pub fn first_packet(&self, side: Side) -> u16 {
        let at = match side {
            Side::Server => 0,
            Side::Client => 2,
        };
        u16::from_le_bytes([self.0[at], self.0[at + 1]]) & 0x3fff
    }
}

/// What a challenge gives and a response repeats.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Voucher {
    /// Which of the server's two secrets made the cookie.
    pub secret_index: bool,
    /// Seconds on the server's clock: 0 in an initial, -1 in an ack.
    pub timestamp: f64,
    /// The cookie.
    pub cookie: Cookie,
}

impl Voucher {
    pub(crate) fn read(bits: &mut BitReader<'_>) -> Result<Self> {
        Ok(Self {
            secret_index: bits.read_bit()?,
            timestamp: f64::from_bits(bits.read(64)?),
            cookie: Cookie(bits.read_array()?),
        })
    }

    pub(crate) fn write(&self, out: &mut BitWriter) {
        out.write_bit(self.secret_index);
        out.write(self.timestamp.to_bits(), 64);
        out.write_bytes(&self.cookie.0);
    }
}

/// Which message of the handshake a datagram is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HandshakeStep {
    /// The client asks for a cookie.
    Initial,
    /// The server gives one.
    Challenge,
    /// The client returns it.
    Response,
    /// The server accepts.
    Ack,
    /// The server does not know the address that a packet came from.
    RestartRequest,
    /// A response that also names the connection to move, by its cookie.
    RestartResponse(Cookie),
    /// The server wants another handshake version.
    VersionUpgrade,
}

impl HandshakeStep {
    fn number(self) -> u64 {
        match self {
            Self::Initial => 0,
            Self::Challenge => 1,
            Self::Response => 2,
            Self::Ack => 3,
            Self::RestartRequest => 4,
            Self::RestartResponse(_) => 5,
            Self::VersionUpgrade => 6,
        }
    }

    fn has_voucher(self) -> bool {
        !matches!(self, Self::RestartRequest | Self::VersionUpgrade)
    }
}

/// The body of a handshake datagram.
#[derive(Clone, Debug, PartialEq)]
pub struct Handshake {
    /// Set while an existing connection moves to a new address.
    pub restart: bool,
    /// The oldest handshake version that the sender speaks.
    pub lowest_version: u8,
    /// The version of this datagram; 0 in the legacy layout.
    pub version: u8,
    /// Which message it is.
    pub step: HandshakeStep,
    /// The client counts its sends, and the server echoes the count.
    pub count: u8,
    /// Identifies the game's build.
    pub network_version: u32,
    /// Optional engine features, from version 4.
    pub features: u16,
    /// Zero in the steps that have none.
    pub voucher: Voucher,
    /// Meaningless bytes at the end.
    pub padding: Vec<u8>,
}

impl Handshake {
    /// A message with the versions that `layout` uses and no padding.
    pub fn new(layout: WireLayout, step: HandshakeStep, network_version: u32) -> Self {
        let (lowest_version, version, network_version) = match layout {
            WireLayout::Legacy => (0, 0, 0),
            WireLayout::V5_1 => (3, 3, network_version),
            WireLayout::V5_7 => (3, 4, network_version),
        };
        Self {
            restart: matches!(
                step,
                HandshakeStep::RestartRequest | HandshakeStep::RestartResponse(_)
            ),
            lowest_version,
            version,
            step,
            count: 0,
            network_version,
            features: 0,
            voucher: Voucher::default(),
            padding: Vec::new(),
        }
    }

    /// Decodes a datagram's body. The legacy layout tells steps apart by their `sender`.
    pub fn read(layout: WireLayout, sender: Side, mut bits: BitReader<'_>) -> Result<Self> {
        let mut message = Self::new(WireLayout::Legacy, HandshakeStep::Initial, 0);
        message.restart = bits.read_bit()?;
        if layout == WireLayout::Legacy {
            message.read_legacy(sender, &mut bits)?;
            bits.finish()?;
        } else {
            message.read_versioned(&mut bits)?;
            if !bits.len().is_multiple_of(8) {
                return Err(Malformed("handshake padding is not whole bytes"));
            }
            message.padding = bits.to_vec();
        }
        Ok(message)
    }

    fn read_legacy(&mut self, sender: Side, bits: &mut BitReader<'_>) -> Result<()> {
        if self.restart && sender == Side::Server && bits.is_empty() {
            self.step = HandshakeStep::RestartRequest;
            return Ok(());
        }
        self.voucher = Voucher::read(bits)?;
        self.step = match sender {
            Side::Server if self.voucher.timestamp > 0.0 => HandshakeStep::Challenge,
            Side::Server => HandshakeStep::Ack,
            Side::Client if self.voucher.timestamp == 0.0 => HandshakeStep::Initial,
            Side::Client if self.restart => {
                HandshakeStep::RestartResponse(Cookie(bits.read_array()?))
            }
            Side::Client => HandshakeStep::Response,
        };
        Ok(())
    }

    fn read_versioned(&mut self, bits: &mut BitReader<'_>) -> Result<()> {
        let step;
        [self.lowest_version, self.version, step, self.count] = bits.read_array()?;
        if self.version >= 2 {
            self.network_version = bits.read(32)? as u32;
        }
        if self.version >= 4 {
            self.features = bits.read(16)? as u16;
        }
        if !matches!(step, 4 | 6) {
            self.voucher = Voucher::read(bits)?;
        }
        self.step = match step {
            0 => HandshakeStep::Initial,
            1 => HandshakeStep::Challenge,
            2 => HandshakeStep::Response,
            3 => HandshakeStep::Ack,
            4 => HandshakeStep::RestartRequest,
            5 => HandshakeStep::RestartResponse(Cookie(bits.read_array()?)),
            6 => HandshakeStep::VersionUpgrade,
            _ => return Err(Malformed("unknown handshake step")),
        };
        Ok(())
    }

    /// Encodes the whole datagram.
    pub fn to_datagram(&self, framing: Framing, prefix: Prefix) -> Vec<u8> {
        let mut out = BitWriter::new();
        Prefix { handshake: true, ..prefix }.write(framing, &mut out);
        out.write_bit(self.restart);
        let versioned = framing.layout != WireLayout::Legacy;
        if versioned {
            out.write_bytes(&[
                self.lowest_version,
                self.version,
                self.step.number() as u8,
                self.count,
            ]);
            out.write(self.network_version.into(), if self.version >= 2 { 32 } else { 0 });
            out.write(self.features.into(), if self.version >= 4 { 16 } else { 0 });
        }
        if self.step.has_voucher() {
            self.voucher.write(&mut out);
        }
        if let HandshakeStep::RestartResponse(previous) = self.step {
            out.write_bytes(&previous.0);
        }
        if versioned {
            out.write_bytes(&self.padding);
        }
        out.write_bit(true);
        out.bytes().to_vec()
    }
}

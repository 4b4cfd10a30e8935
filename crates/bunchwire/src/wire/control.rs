//! The messages of channel 0: a `u8` type and then its fields, with no length.

use super::{BitReader, BitWriter, Malformed, Result, WireLayout};

/// A player's id at an online service. It is only a claim, so Bunchwire sends none and trusts none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OnlineId {
    /// Bit 0 compact, bit 1 empty, bit 2 padded; above them, the service.
    pub flags: u8,
    /// The service's name, where its number is 31.
    pub service: String,
    /// The id: text, or in the compact form, bytes that stand for hex digits.
    pub id: Vec<u8>,
}

impl OnlineId {
    /// No id.
    pub const NONE: Self =
        Self { flags: Self::COMPACT | Self::EMPTY, service: String::new(), id: Vec::new() };

    const COMPACT: u8 = 1;
    const EMPTY: u8 = 2;
    const NAMED_SERVICE: u8 = 31;

    fn read(bits: &mut BitReader<'_>) -> Result<Self> {
        let flags = bits.read(8)? as u8;
        let mut id = Self { flags, ..Self::NONE };
        if flags & Self::NONE.flags == Self::NONE.flags {
            return Ok(id);
        }
        match flags >> 3 {
            30 => return Err(Malformed("player id of an unsupported service")),
            Self::NAMED_SERVICE => id.service = bits.read_string()?,
            _ => {}
        }
        id.id = if flags & Self::COMPACT == 0 {
            bits.read_string()?.into_bytes()
        } else {
            let count = bits.read(8)? as usize;
            bits.take(count * 8)?.to_vec()
        };
        Ok(id)
    }

    fn write(&self, out: &mut BitWriter) {
        out.write(self.flags.into(), 8);
        if self.flags & Self::NONE.flags == Self::NONE.flags {
            return;
        }
        if self.flags >> 3 == Self::NAMED_SERVICE {
            out.write_string(&self.service);
        }
        if self.flags & Self::COMPACT == 0 {
            out.write_string(&String::from_utf8_lossy(&self.id));
        } else {
            out.write(self.id.len() as u64, 8);
            out.write_bytes(&self.id);
        }
    }
}

/// One control message. A login runs Hello, Challenge, Login, Welcome, Netspeed, Join.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants' documentation covers their fields")]
pub enum ControlMessage {
    /// The client's first message.
    Hello { little_endian: bool, network_version: u32, encryption_token: String, features: u16 },
    /// The login is accepted; load this map.
    Welcome { map: String, game_mode: String, redirect: String },
    /// The server runs another network version.
    Upgrade { network_version: u32, features: u16 },
    /// The server's answer to Hello.
    Challenge(String),
    /// Bytes a second that the client asks for.
    Netspeed(i32),
    /// Who the player is; `url` carries the options.
    Login { response: String, url: String, id: OnlineId, platform: String },
    /// The server refuses, and says why.
    Failure(String),
    /// The client has loaded the map.
    Join,
    /// A child player asks to join.
    JoinSplit { url: String, id: OnlineId },
    /// The client has switched to another controller.
    PcSwap(i32),
    /// The client could not spawn the actor of this channel.
    ActorChannelFailure(i32),
    /// Text for the peer's log.
    DebugText(String),
    /// The peer saw something that it takes for an attack.
    SecurityViolation(String),
    /// A message of the game's own.
    GameSpecific { kind: u8, text: String },
    /// Unreal's own encryption starts.
    EncryptionAck,
    /// Why the connection is about to close.
    CloseReason(String),
}

impl ControlMessage {
    /// Decodes the next message.
    pub fn read(layout: WireLayout, bits: &mut BitReader<'_>) -> Result<Self> {
        Ok(match bits.read(8)? {
            0 => Self::Hello {
                little_endian: bits.read(8)? == 1,
                network_version: bits.read(32)? as u32,
                encryption_token: bits.read_string()?,
                features: bits.read(feature_bits(layout))? as u16,
            },
            1 => Self::Welcome {
                map: bits.read_string()?,
                game_mode: bits.read_string()?,
                redirect: bits.read_string()?,
            },
            2 => Self::Upgrade {
                network_version: bits.read(32)? as u32,
                features: bits.read(feature_bits(layout))? as u16,
            },
            3 => Self::Challenge(bits.read_string()?),
            4 => Self::Netspeed(bits.read(32)? as i32),
            5 => Self::Login {
                response: bits.read_string()?,
                url: bits.read_string()?,
                id: OnlineId::read(bits)?,
                platform: bits.read_string()?,
            },
            6 => Self::Failure(bits.read_string()?),
            9 => Self::Join,
            10 => Self::JoinSplit { url: bits.read_string()?, id: OnlineId::read(bits)? },
            15 => Self::PcSwap(bits.read(32)? as i32),
            16 => Self::ActorChannelFailure(bits.read(32)? as i32),
            17 => Self::DebugText(bits.read_string()?),
            19 => Self::SecurityViolation(bits.read_string()?),
            20 => Self::GameSpecific { kind: bits.read(8)? as u8, text: bits.read_string()? },
            21 => Self::EncryptionAck,
            23 => Self::CloseReason(bits.read_string()?),
            _ => return Err(Malformed("unknown control message")),
        })
    }

    /// Encodes the message.
    pub fn write(&self, layout: WireLayout, out: &mut BitWriter) {
        out.write(self.number(), 8);
        match self {
            Self::Hello { little_endian, network_version, encryption_token, features } => {
                out.write((*little_endian).into(), 8);
                out.write((*network_version).into(), 32);
                out.write_string(encryption_token);
                out.write((*features).into(), feature_bits(layout));
            }
            Self::Welcome { map, game_mode, redirect } => {
                [map, game_mode, redirect].into_iter().for_each(|text| out.write_string(text));
            }
            Self::Upgrade { network_version, features } => {
                out.write((*network_version).into(), 32);
                out.write((*features).into(), feature_bits(layout));
            }
            Self::Login { response, url, id, platform } => {
                out.write_string(response);
                out.write_string(url);
                id.write(out);
                out.write_string(platform);
            }
            Self::JoinSplit { url, id } => {
                out.write_string(url);
                id.write(out);
            }
            Self::GameSpecific { kind, text } => {
                out.write((*kind).into(), 8);
                out.write_string(text);
            }
            Self::Netspeed(number) | Self::PcSwap(number) | Self::ActorChannelFailure(number) => {
                out.write(*number as u64, 32);
            }
            Self::Challenge(text)
            | Self::Failure(text)
            | Self::DebugText(text)
            | Self::SecurityViolation(text)
            | Self::CloseReason(text) => out.write_string(text),
            Self::Join | Self::EncryptionAck => {}
        }
    }

    fn number(&self) -> u64 {
        match self {
            Self::Hello { .. } => 0,
            Self::Welcome { .. } => 1,
            Self::Upgrade { .. } => 2,
            Self::Challenge(_) => 3,
            Self::Netspeed(_) => 4,
            Self::Login { .. } => 5,
            Self::Failure(_) => 6,
            Self::Join => 9,
            Self::JoinSplit { .. } => 10,
            Self::PcSwap(_) => 15,
            Self::ActorChannelFailure(_) => 16,
            Self::DebugText(_) => 17,
            Self::SecurityViolation(_) => 19,
            Self::GameSpecific { .. } => 20,
            Self::EncryptionAck => 21,
            Self::CloseReason(_) => 23,
        }
    }
}

fn feature_bits(layout: WireLayout) -> u32 {
    if layout == WireLayout::Legacy { 0 } else { 16 }
}

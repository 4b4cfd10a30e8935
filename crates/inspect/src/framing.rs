//! Telling Unreal's datagrams from others', and working out their layout and magic.

use bunchwire::internals::wire::{
    Bunch, Datagram, Framing, Handshake, HandshakeStep, Malformed, Packet, PacketHeader, Result,
    Side, WireLayout,
};

use crate::LayoutSource;

/// The newest handshake version that passes for one. Version 4 is the newest seen.
const NEWEST_VERSION: u8 = 9;
/// How far a packet's number may be ahead of the one before, and still suggest that both are packets.
const STEP: u16 = 16;

/// What is known before any datagram is.
#[derive(Clone, Copy, Default)]
pub(crate) struct Given {
    pub layout: Option<WireLayout>,
    pub magic_bits: Option<u32>,
}

/// How the datagrams between two addresses are laid out.
#[derive(Clone, Copy)]
pub(crate) struct Format {
    pub framing: Framing,
    pub source: LayoutSource,
    /// Bunchwire's client has a byte behind the frame-time flag, which others may lack.
    pub is_bunchwire: bool,
}

/// A datagram whose framing is sound.
pub(crate) enum Framed<'a> {
    Handshake(Handshake),
    Packet(Packet<'a>, Vec<Bunch<'a>>),
}

impl Given {
    /// The framings to try, the likeliest first. 5.1 is not among them, since it starts as 5.7 does.
    fn candidates(self) -> impl Iterator<Item = Format> {
        let layouts = match self.layout {
            Some(layout) => [Some((layout, LayoutSource::Given)), None],
            None => [
                Some((WireLayout::V5_7, LayoutSource::Assumed)),
                Some((WireLayout::Legacy, LayoutSource::Packets)),
            ],
        };
        // Unreal's magic has up to 32 bits, and a game's own header whole bytes.
        let guesses = (0..=32).chain((40..=128).step_by(8));
        let guesses = guesses.take_while(move |_| self.magic_bits.is_none());
        self.magic_bits.into_iter().chain(guesses).flat_map(move |magic_bits| {
            layouts.into_iter().flatten().map(move |(layout, source)| Format {
                framing: Framing { layout, magic_bits, magic: 0 },
                source,
                is_bunchwire: false,
            })
        })
    }

    /// The format of a description, which leaves nothing to work out.
    pub fn certain(self) -> Option<Format> {
        self.layout.zip(self.magic_bits).and_then(|_| self.candidates().next())
    }

    fn is_guess(self, format: Format) -> bool {
        self.magic_bits.is_none() && format.framing.magic_bits > 0
    }

    /// The format in which `bytes` is a handshake, and its sender if the step shows that.
    pub fn find_by_handshake(self, bytes: &[u8]) -> Option<(Format, Option<Side>)> {
        self.candidates().find_map(|mut format| {
            let handshake = read_handshake(format.framing, bytes, None).ok()?;
            let is_vague = handshake.version == 0 && handshake.voucher.timestamp > 0.0;
            if is_vague && self.is_guess(format) {
                return None;
            }
            if format.source != LayoutSource::Given && handshake.version < 4 {
                format.source = LayoutSource::Handshake;
                format.framing.layout =
                    if handshake.version == 0 { WireLayout::Legacy } else { WireLayout::V5_1 };
            }
            Some((format, (!is_vague).then(|| sender_of(handshake.step))))
        })
    }

    /// The format in which these datagrams, each with a number for its direction, are packets that
    /// follow each other. If no more will come, a few that merely decode will do.
    pub fn find_by_packets<'a>(
        self,
        datagrams: impl Iterator<Item = (usize, &'a [u8])> + Clone,
        is_last_chance: bool,
    ) -> Option<Format> {
        let (count, mut best) = (datagrams.clone().count(), None);
        for mut format in self.candidates() {
            let (mut newest, mut steps, mut packets, mut bunches) = ([None; 2], 0, 0, 0);
            for (direction, bytes) in datagrams.clone() {
                if let Ok(Framed::Packet(packet, inside)) = format.read(bytes, Side::Client) {
                    let previous = newest[direction].replace(packet.header.seq);
                    let step = previous.map(|previous| distance(previous, packet.header.seq));
                    steps += usize::from(step.is_some_and(|step| (1..=STEP).contains(&step)));
                    (packets, bunches) = (packets + 1, bunches + inside.len());
                }
            }
            let will_do = is_last_chance
                && !self.is_guess(format)
                && (bunches > 0 || (packets > 0 && 2 * packets >= count));
            let score = (steps, packets);
            if (steps >= 2 || will_do) && best.is_none_or(|(most, _)| score > most) {
                best = Some((score, format));
            }
        }
        best.map(|(_, format)| format)
    }
}

impl Format {
    /// Decodes a datagram's framing. The first fragment settles an assumed layout.
    pub fn read<'a>(&mut self, bytes: &'a [u8], sender: Side) -> Result<Framed<'a>> {
        let datagram = Datagram::read(self.framing, bytes)?;
        if datagram.prefix.handshake {
            return read_handshake(self.framing, bytes, Some(sender)).map(Framed::Handshake);
        }
        let packet = match self.is_bunchwire {
            true => Packet::read(datagram.body)?,
            false => Packet::read_from(sender, datagram.body)?,
        };
        let read_as = |layout| packet.bunches(layout).collect::<Result<Vec<_>>>();
        let bunches = match (read_as(self.framing.layout), self.source) {
            (Err(error), LayoutSource::Assumed) => {
                let bunches = read_as(WireLayout::V5_1).map_err(|_| error)?;
                self.framing.layout = WireLayout::V5_1;
                bunches
            }
            (bunches, _) => bunches?,
        };
        if self.source == LayoutSource::Assumed
            && bunches.iter().any(|bunch| bunch.header.fragment.is_some())
        {
            self.source = LayoutSource::Packets;
        }
        Ok(Framed::Packet(packet, bunches))
    }
}

/// How far the packet number `to` is ahead of `from`.
pub(crate) fn distance(from: u16, to: u16) -> u16 {
    to.wrapping_sub(from) % (1 << PacketHeader::NUMBER_BITS)
}

pub(crate) fn sender_of(step: HandshakeStep) -> Side {
    use HandshakeStep::{Initial, Response, RestartResponse};
    if matches!(step, Initial | Response | RestartResponse(_)) {
        Side::Client
    } else {
        Side::Server
    }
}

/// Reads a handshake whose values are ones that a real peer would send.
fn read_handshake(framing: Framing, bytes: &[u8], sender: Option<Side>) -> Result<Handshake> {
    const IMPLAUSIBLE: Malformed = Malformed("a handshake with impossible values");
    let Datagram { prefix, body } = Datagram::read(framing, bytes)?;
    let read_from = |side| {
        let handshake = Handshake::read(framing.layout, side, body)?;
        let Handshake { lowest_version, version, voucher, .. } = handshake;
        let has_version = framing.layout == WireLayout::Legacy
            || (lowest_version.max(1)..=NEWEST_VERSION).contains(&version);
        let has_time = match handshake.step {
            HandshakeStep::Initial => voucher.timestamp == 0.0,
            HandshakeStep::Ack => voucher.timestamp == -1.0,
            HandshakeStep::RestartRequest => version > 0 || sender.is_some(),
            HandshakeStep::VersionUpgrade => true,
            _ => (1e-9..1e11).contains(&voucher.timestamp),
        };
        if has_version && has_time { Ok(handshake) } else { Err(IMPLAUSIBLE) }
    };
    match sender {
        _ if !prefix.handshake => Err(Malformed("not a handshake")),
        Some(side) => read_from(side),
        None => read_from(Side::Client).or_else(|_| read_from(Side::Server)),
    }
}

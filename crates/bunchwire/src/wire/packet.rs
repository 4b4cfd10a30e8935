//! A packet: `history words - 1 u4 · ack u14 · seq u14 · history · timing · bunches · stop bit`.

use super::{BitReader, BitWriter, Bunch, BunchHeader, Malformed, Result, Side, Train, WireLayout};

/// Which of the peer's last 256 packets arrived. Bit `k` is about packet `ack - k`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AckHistory(pub [u32; 8]);

impl AckHistory {
    /// Whether the packet `age` before the newest arrived. One beyond the history counts as lost.
    #[inline]
    pub fn delivered(&self, age: u64) -> bool {
        age < 256 && self.0[age as usize / 32] >> (age % 32) & 1 == 1
    }

    /// Makes a further packet the newest.
    pub fn push(&mut self, delivered: bool) {
        let mut carry = u32::from(delivered);
        for word in &mut self.0 {
            (*word, carry) = (*word << 1 | carry, *word >> 31);
        }
    }
}

/// The optional block about its sender's time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    /// Its clock in milliseconds, in ten bits.
    pub clock: u16,
    /// What it says of the sender's frame time.
    pub frame_time: FrameTime,
}

/// The last part of a timing block: a flag, and perhaps a byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameTime {
    /// The flag is clear.
    Absent,
    /// The flag is set, and nothing follows. Unreal's client sends this.
    Flagged,
    /// The flag is set, and milliseconds follow. Unreal's server sends this.
    Millis(u8),
}

/// A packet's number and acknowledgements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PacketHeader {
    /// This packet's number, in 14 bits.
    pub seq: u16,
    /// The newest packet of the peer that is reported on, in 14 bits.
    pub ack: u16,
    /// How many words of `history` are sent: 1 to 8.
    pub history_words: usize,
    /// The report.
    pub history: AckHistory,
    /// The timing block.
    pub timing: Option<Timing>,
}

impl PacketHeader {
    /// Bits in a packet number.
    pub const NUMBER_BITS: u32 = 14;

    /// Encodes the header. Bunches and a stop bit follow.
    pub fn write(&self, out: &mut BitWriter) {
        let words = self.history_words.clamp(1, 8);
        out.write(words as u64 - 1, 4);
        out.write(self.ack.into(), Self::NUMBER_BITS);
        out.write(self.seq.into(), Self::NUMBER_BITS);
        for &word in &self.history.0[..words] {
            out.write(word.into(), 32);
        }
        out.write_bit(self.timing.is_some());
        if let Some(timing) = self.timing {
            out.write(timing.clock.into(), 10);
            out.write_bit(timing.frame_time != FrameTime::Absent);
            if let FrameTime::Millis(millis) = timing.frame_time {
                out.write(millis.into(), 8);
            }
        }
    }

    /// Reads up to the frame-time flag.
    fn read(bits: &mut BitReader<'_>) -> Result<Self> {
        let history_words = bits.read(4)? as usize + 1;
        let ack = bits.read(Self::NUMBER_BITS)? as u16;
        let seq = bits.read(Self::NUMBER_BITS)? as u16;
        let mut history = AckHistory::default();
        for word in
            history.0.get_mut(..history_words).ok_or(Malformed("history over eight words"))?
        {
            *word = bits.read(32)? as u32;
        }
        let mut timing = None;
        if bits.read_bit()? {
            let clock = bits.read(10)? as u16;
            let frame_time = if bits.read_bit()? { FrameTime::Flagged } else { FrameTime::Absent };
            timing = Some(Timing { clock, frame_time });
        }
        Ok(Self { seq, ack, history_words, history, timing })
    }
}

/// A decoded header and the bunches behind it.
#[derive(Clone, Copy, Debug)]
pub struct Packet<'a> {
    /// The header.
    pub header: PacketHeader,
    body: BitReader<'a>,
}

impl<'a> Packet<'a> {
    /// Decodes the header of a datagram's body as Bunchwire writes it: a frame-time flag has its byte.
    #[inline]
    pub fn read(mut body: BitReader<'a>) -> Result<Self> {
        body.strip_stop_bit()?;
        let bare = Self { header: PacketHeader::read(&mut body)?, body };
        Ok(bare.with_frame_time().unwrap_or(bare))
    }

    /// The same for any implementation's packet, whose sender is known.
    ///
    /// Implementations differ on whether a client's frame-time flag has a byte behind it. So the
    /// reading with which the bunches end at the stop bit is taken, and `sender` settles a tie.
    pub fn read_from(sender: Side, mut body: BitReader<'a>) -> Result<Self> {
        body.strip_stop_bit()?;
        let bare = Self { header: PacketHeader::read(&mut body)?, body };
        let Some(timed) = bare.with_frame_time() else { return Ok(bare) };
        let (usual, other) = if sender == Side::Server { (timed, bare) } else { (bare, timed) };
        Ok(if usual.is_sound() || !other.is_sound() { usual } else { other })
    }

    /// The same bits, with a byte taken for a set frame-time flag.
    fn with_frame_time(mut self) -> Option<Self> {
        let timing =
            self.header.timing.as_mut().filter(|it| it.frame_time == FrameTime::Flagged)?;
        timing.frame_time = FrameTime::Millis(self.body.read(8).ok()? as u8);
        Some(self)
    }

    fn is_sound(&self) -> bool {
        WireLayout::ALL.iter().any(|&layout| self.bunches(layout).all(|bunch| bunch.is_ok()))
    }

    /// Whether this is only an acknowledgement or keep-alive.
    pub fn is_empty(&self) -> bool {
        self.body.is_empty()
    }

    /// The bits of all its bunches, with their headers.
    pub fn bunch_bits(&self) -> usize {
        self.body.len()
    }

    /// Decodes the bunches in turn, with a train's cars in its place. An error ends the iteration.
    pub fn bunches(&self, layout: WireLayout) -> impl Iterator<Item = Result<Bunch<'a>>> + use<'a> {
        let (mut rest, mut train) = (self.body, Train::default());
        std::iter::from_fn(move || {
            let next = next_bunch(layout, &mut rest, &mut train);
            next.inspect_err(|_| (rest, train) = Default::default()).transpose()
        })
    }
}

#[inline]
fn next_bunch<'a>(
    layout: WireLayout,
    rest: &mut BitReader<'a>,
    train: &mut Train<'a>,
) -> Result<Option<Bunch<'a>>> {
    while train.is_empty() {
        if rest.is_empty() {
            return Ok(None);
        }
        match Bunch::read(layout, rest)? {
            Bunch { header: BunchHeader::TRAIN, payload, .. } => *train = Train::read(payload)?,
            bunch => return Ok(Some(bunch)),
        }
    }
    train.read_car().map(Some)
}

//! A line of encoded bunches. They lie end to end, so a run of them moves as one copy of bits.

use std::collections::VecDeque;

use super::ChannelIndex;
use super::life::Purpose;
use crate::wire::{BitReader, BitWriter, BunchHeader, Coupling};

/// What a bunch counts against the connection's cap beyond its bytes, or empty ones would be free.
pub(super) const BOOKKEEPING_BYTES: usize = 56;

/// The room that a line keeps, however little it holds.
const KEPT_LABELS: usize = 128;
const KEPT_BITS: usize = 16 * 1024;

/// What the sender has to remember of a bunch once it is encoded.
#[derive(Clone, Copy)]
pub(super) struct Label {
    pub index: ChannelIndex,
    /// All 16 bits of its place in the reliable order, if it has one.
    pub sequence: u16,
    /// While it is in flight, the low bits of its packet's number.
    pub packet: u16,
    /// Its length, with its header.
    pub bits: u16,
    pub purpose: Purpose,
    pub if_lost: Lost,
    pub framing: Framing,
}

/// Which header a bunch has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Framing {
    Full,
    /// That of a car, which has to go in a train, and maybe behind just such a one.
    Car(Option<Coupling>),
}

/// The lines of lost bunches. An overflow can lose seconds' worth of one kind, and no other should wait for those.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lost {
    Spawns,
    Closes,
    Messages,
    Fragments,
}

impl Lost {
    pub const ALL: [Self; 4] = [Self::Spawns, Self::Closes, Self::Messages, Self::Fragments];

    #[inline]
    pub fn line_of(flags: &BunchHeader, purpose: Purpose) -> Self {
        if flags.fragment.is_some() {
            Self::Fragments
        } else if purpose == Purpose::Opening {
            Self::Spawns
        } else if flags.close.is_some() {
            Self::Closes
        } else {
            Self::Messages
        }
    }
}

impl Label {
    #[inline]
    pub fn is_reliable(&self) -> bool {
        self.purpose.is_reliable()
    }

    #[inline]
    pub fn coupling(&self) -> Coupling {
        Coupling::new(self.index.number(), self.sequence)
    }

    /// Whether it can come straight after `before`, with no train beginning or ending.
    #[inline]
    pub fn may_follow(&self, before: &Self) -> bool {
        match (before.framing, self.framing) {
            (Framing::Car(_), Framing::Car(needs)) => {
                needs.is_none_or(|it| it == before.coupling())
            }
            (before, own) => before == own,
        }
    }
}

/// How much there is of some bunches.
#[derive(Clone, Copy, Default)]
pub(super) struct Extent {
    pub count: usize,
    pub bits: usize,
}

impl Extent {
    #[inline]
    pub fn and(self, label: &Label) -> Self {
        Self { count: self.count + 1, bits: self.bits + usize::from(label.bits) }
    }

    #[inline]
    pub fn bytes(self) -> usize {
        self.bits.div_ceil(8)
    }

    #[inline]
    pub fn cost(self) -> usize {
        self.bits / 8 + self.count * BOOKKEEPING_BYTES
    }
}

#[derive(Default)]
pub(super) struct Bunches {
    labels: VecDeque<Label>,
    bits: BitWriter,
    /// Where the first bunch starts.
    start: usize,
}

impl Bunches {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.labels.is_empty()
    }

    #[inline]
    pub fn extent(&self) -> Extent {
        Extent { count: self.labels.len(), bits: self.bits.len() - self.start }
    }

    #[inline]
    pub fn labels(&self) -> impl Iterator<Item = &Label> {
        self.labels.iter()
    }

    #[inline]
    pub fn first(&self) -> Option<Label> {
        self.labels.front().copied()
    }

    /// Adds the bunch that `encode` writes behind the last one, and returns its label with its length.
    #[inline(always)]
    pub fn push(
        &mut self,
        label: Label,
        encode: impl FnOnce(Coupling, &mut BitWriter) -> Framing,
    ) -> Label {
        let start = self.bits.len();
        let framing =
            encode(self.labels.back().map(Label::coupling).unwrap_or_default(), &mut self.bits);
        let label = Label { bits: (self.bits.len() - start) as u16, framing, ..label };
        self.labels.push_back(label);
        label
    }

    /// The bunches at the front that `belongs` accepts, given the extent of those before each.
    #[inline]
    pub fn front(&self, mut belongs: impl FnMut(&Label, Extent) -> bool) -> Extent {
        let mut front = Extent::default();
        for label in &self.labels {
            if !belongs(label, front) {
                break;
            }
            front = front.and(label);
        }
        front
    }

    #[inline]
    pub fn bits_of(&self, front: Extent) -> BitReader<'_> {
        self.bits.reader().slice(self.start, front.bits)
    }

    /// Moves the `front` behind the bunches of `to`.
    pub fn move_to(&mut self, to: &mut Self, front: Extent) {
        to.bits.append(self.bits_of(front));
        to.labels.extend(self.labels.range(..front.count));
        self.remove(front);
    }

    /// Moves the reliable ones among the `front` to `in_flight`, and forgets the others.
    pub fn send(&mut self, front: Extent, in_flight: &mut Self, packet: u16) {
        let (bits, mut start, mut end) = (self.bits_of(front), 0, 0);
        for label in self.labels.range(..front.count) {
            if label.is_reliable() {
                in_flight.labels.push_back(Label { packet, ..*label });
            } else {
                in_flight.bits.append(bits.slice(start, end - start));
                start = end + usize::from(label.bits);
            }
            end += usize::from(label.bits);
        }
        in_flight.bits.append(bits.slice(start, end - start));
        self.remove(front);
    }

    /// Moves bunches behind those of `to` until they have taken `bytes`.
    #[inline]
    pub fn release(&mut self, bytes: usize, to: &mut Self) -> Extent {
        let front = match self.extent() {
            all if all.bytes() <= bytes => all,
            _ => self.front(|_, before| before.bits / 8 < bytes),
        };
        if front.count > 0 {
            self.move_to(to, front);
        }
        front
    }

    #[inline]
    pub fn remove(&mut self, front: Extent) {
        self.labels.drain(..front.count);
        self.start += front.bits;
        if self.start > self.bits.len() / 2 {
            self.start -= self.bits.drop_front(self.start);
        }
    }

    /// Frees the room that a burst has left.
    pub fn trim(&mut self) {
        if self.labels.capacity() > KEPT_LABELS + 4 * self.labels.len() {
            self.labels.shrink_to(2 * self.labels.len());
        }
        self.bits.trim(KEPT_BITS);
    }

    /// Forgets the bunches that `is_unwanted` picks.
    pub fn discard(&mut self, is_unwanted: impl Fn(&Label) -> bool) {
        if !self.labels().any(&is_unwanted) {
            return;
        }
        let (mut kept, mut start) = (BitWriter::new(), std::mem::take(&mut self.start));
        self.labels.retain(|label| {
            if !is_unwanted(label) {
                kept.append(self.bits.reader().slice(start, label.bits.into()));
            }
            start += usize::from(label.bits);
            !is_unwanted(label)
        });
        self.bits = kept;
    }
}

//! One channel's waiting messages of one reliability, and cutting the next bunch from them.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use crate::channel::bundle;
use crate::channel::framer::Framer;
use crate::channel::life::Purpose;
use crate::channel::queue::Start;
use crate::channel::{ChannelIndex, Channels, table::PAYLOAD_BITS};
use crate::wire::{BitReader, BitWriter, BunchHeader, Fragment};

/// A shorter fragment would be mostly header.
const LEAST_FRAGMENT_BYTES: usize = 128;

/// A message that has yet to have its turn, or all its turns.
pub(in crate::channel) struct Waiting {
    /// Its channel, and whether it opens, closes or exports.
    pub flags: BunchHeader,
    pub purpose: Purpose,
    /// The connections that get one call share it.
    payload: Arc<BitWriter>,
    /// The bits that have gone.
    cut: usize,
    /// Its place among all the connection's messages.
    pub(super) serial: u64,
    /// No reliable message of its channel was waiting when it came.
    pub(super) is_first: bool,
    /// The first flush that left it waiting.
    pub(super) since: Option<Duration>,
}

impl Waiting {
    pub fn new(flags: BunchHeader, purpose: Purpose, payload: Arc<BitWriter>) -> Self {
        Self { flags, purpose, payload, cut: 0, serial: 0, is_first: false, since: None }
    }

    pub(super) fn index(&self) -> ChannelIndex {
        ChannelIndex(self.flags.channel as u16)
    }

    pub(super) fn bits(&self) -> usize {
        self.payload.len()
    }

    pub(super) fn bytes_left(&self) -> usize {
        (self.bits() - self.cut).div_ceil(8)
    }

    pub(super) fn is_begun(&self) -> bool {
        self.cut > 0
    }

    fn may_be_bundled(&self) -> bool {
        matches!(self.purpose, Purpose::Ordinary | Purpose::Unreliable)
            && self.flags.close.is_none()
            && !Channels::is_large(self.bits())
    }

    /// Cuts off a fragment of up to `bits`, and returns its bytes.
    pub(super) fn cut_fragment(&mut self, bits: usize, framer: &mut Framer<'_>) -> usize {
        let (part, first) = (self.payload.reader().slice(self.cut, bits), !self.is_begun());
        self.cut += part.len();
        let last = self.cut == self.bits();
        let flags = BunchHeader {
            open: self.flags.open && first,
            close: self.flags.close.filter(|_| last),
            fragment: Some(Fragment { first, last, ends_custom_exports: false }),
            ..self.flags
        };
        let purpose = match self.purpose {
            Purpose::Receipt if !last => Purpose::Ordinary,
            purpose => purpose,
        };
        if !last {
            framer.channel(self.index()).expect_acknowledgement(purpose);
        }
        framer.push(Start::Ready, flags, purpose, part)
    }
}

#[derive(Default)]
pub(super) struct Line(VecDeque<Waiting>);

/// What one turn has taken from a line.
pub(super) struct Cut {
    /// On the wire.
    pub bunch_bytes: usize,
    /// Of the message that it is a fragment of.
    pub payload_bytes: usize,
    /// How many messages at the front are all gone, and are to be [removed](Line::pop).
    pub messages: usize,
}

impl Line {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn front(&self) -> Option<&Waiting> {
        self.0.front()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Waiting> {
        self.0.iter()
    }

    pub fn push(&mut self, message: Waiting) {
        self.0.push_back(message);
    }

    pub fn pop(&mut self) -> Option<Waiting> {
        self.0.pop_front()
    }

    pub fn retain(&mut self, keep: impl FnMut(&mut Waiting) -> bool) {
        self.0.retain_mut(keep);
    }

    /// Makes one bunch of about `bytes`: a fragment, a message, or a bundle of those `before` a serial number.
    pub fn cut(
        &mut self,
        bytes: usize,
        before: u64,
        scratch: &mut BitWriter,
        framer: &mut Framer<'_>,
    ) -> Cut {
        let room = bytes.clamp(LEAST_FRAGMENT_BYTES, PAYLOAD_BITS / 8) * 8;
        let front = &mut self.0[0];
        if Channels::is_large(front.bits()) {
            let (before, bunch_bytes) = (front.bytes_left(), front.cut_fragment(room, framer));
            let (payload_bytes, is_last) = (before - front.bytes_left(), front.bytes_left() == 0);
            return Cut { bunch_bytes, payload_bytes, messages: is_last.into() };
        }
        let (index, flags, purpose) = (front.index(), front.flags, front.purpose);
        let mut bits = 0;
        let fits = |it: &&Waiting| {
            bits += it.bits() + bundle::LENGTH_BITS;
            it.may_be_bundled() && it.serial < before && bits <= room
        };
        let messages = self.0.iter().take_while(fits).count().max(1);
        let payload: BitReader<'_> = if messages > 1 {
            scratch.clear();
            self.0.range(..messages).for_each(|it| bundle::append(it.payload.reader(), scratch));
            framer.channel(index).expect_fewer(purpose, messages - 1);
            scratch.reader()
        } else {
            self.0[0].payload.reader()
        };
        let flags = BunchHeader { paused: messages > 1, ..flags };
        let bunch_bytes = framer.push(Start::Ready, flags, purpose, payload);
        Cut { bunch_bytes, payload_bytes: 0, messages }
    }
}

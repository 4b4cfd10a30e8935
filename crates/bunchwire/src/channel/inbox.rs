//! What reading packets has to tell the layers above, in the order that it happened.

use super::{ChannelIndex, ChannelKind};
use crate::wire::{BitReader, BitWriter, BunchHeader};

/// Why a bunch was dropped. Its packet is still acknowledged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DropReason {
    /// The index has no channel, and the bunch cannot begin one.
    NoChannel,
    /// The channel has no actor yet.
    NoActor,
    /// The channel is closing, which the sender could not know.
    Closing,
    /// The bunch was delivered before.
    Duplicate,
    /// Another fragment of an unreliable message was lost.
    Incomplete,
}

/// A whole message, in order.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Message<'a> {
    pub index: ChannelIndex,
    pub kind: ChannelKind,
    pub header: BunchHeader,
    pub payload: BitReader<'a>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Incoming<M> {
    /// Comes before the events that the notification causes.
    Notification {
        packet: u64,
        delivered: bool,
    },
    /// Every opening bunch of our channel is acknowledged.
    Acknowledged(ChannelIndex),
    /// A message sent with [`Reliability::Receipt`](super::Reliability) has arrived.
    Receipt(ChannelIndex),
    /// Our channel's close is acknowledged, and its index is free.
    Freed(ChannelIndex),
    /// The peer's channel exists here.
    Created(ChannelIndex, ChannelKind),
    /// If its header closes the channel, that has already been pooled.
    Message(M),
    Dropped(ChannelIndex, DropReason),
}

/// A message, as a range of the inbox's bits.
#[derive(Clone, Copy)]
struct Stored {
    kind: ChannelKind,
    header: BunchHeader,
    start: usize,
    len: usize,
}

/// One buffer serves all of a driver's connections, each of which empties it before the next.
#[derive(Default)]
pub(crate) struct Inbox {
    /// A message is its place in `messages`, which keeps the many other events small.
    events: Vec<Incoming<usize>>,
    messages: Vec<Stored>,
    payloads: BitWriter,
}

impl Inbox {
    pub fn clear(&mut self) {
        self.events.clear();
        self.messages.clear();
        self.payloads.clear();
    }

    #[inline]
    pub fn events(&self) -> impl Iterator<Item = Incoming<Message<'_>>> {
        self.events.iter().map(|event| {
            event.map(|at| {
                let Stored { kind, header, start, len } = self.messages[at];
                let payload = self.payloads.reader().slice(start, len);
                Message { index: ChannelIndex(header.channel as u16), kind, header, payload }
            })
        })
    }

    #[inline]
    pub(super) fn push(&mut self, event: Incoming<std::convert::Infallible>) {
        self.events.push(event.map(|never| match never {}));
    }

    pub(super) fn push_message(
        &mut self,
        kind: ChannelKind,
        header: BunchHeader,
        payload: BitReader<'_>,
    ) {
        self.events.push(Incoming::Message(self.messages.len()));
        self.messages.push(Stored { kind, header, start: self.payloads.len(), len: payload.len() });
        self.payloads.append(payload);
    }
}

impl<M> Incoming<M> {
    #[inline]
    fn map<N>(self, convert: impl FnOnce(M) -> N) -> Incoming<N> {
        match self {
            Self::Notification { packet, delivered } => {
                Incoming::Notification { packet, delivered }
            }
            Self::Acknowledged(index) => Incoming::Acknowledged(index),
            Self::Receipt(index) => Incoming::Receipt(index),
            Self::Freed(index) => Incoming::Freed(index),
            Self::Created(index, kind) => Incoming::Created(index, kind),
            Self::Message(message) => Incoming::Message(convert(message)),
            Self::Dropped(index, reason) => Incoming::Dropped(index, reason),
        }
    }
}

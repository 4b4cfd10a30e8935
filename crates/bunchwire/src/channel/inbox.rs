//! What reading packets has to tell the layers above, in the order that it happened.

use super::Kind;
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
    pub index: u16,
    pub kind: Kind,
    pub header: BunchHeader,
    pub payload: BitReader<'a>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Event<M> {
    /// Comes before the events that the verdict causes.
    Verdict {
        packet: u64,
        delivered: bool,
    },
    /// Every opening bunch of our channel is acknowledged.
    Acknowledged(u16),
    /// A message sent with [`Delivery::Receipt`](super::Delivery) has arrived.
    Receipt(u16),
    /// Our channel's close is acknowledged, and its index is free.
    Freed(u16),
    /// The peer's channel exists here.
    Created(u16, Kind),
    /// If its header closes the channel, that has already been pooled.
    Message(M),
    Dropped(u16, DropReason),
}

/// A message, as a range of the inbox's bits.
#[derive(Clone, Copy)]
struct Stored {
    kind: Kind,
    header: BunchHeader,
    start: usize,
    len: usize,
}

/// One buffer serves all of a driver's connections, each of which empties it before the next.
#[derive(Default)]
pub(crate) struct Inbox {
    /// A message is its place in `messages`, which keeps the many other events small.
    events: Vec<Event<usize>>,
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
    pub fn events(&self) -> impl Iterator<Item = Event<Message<'_>>> {
        self.events.iter().map(|event| {
            event.map(|at| {
                let Stored { kind, header, start, len } = self.messages[at];
                let payload = self.payloads.reader().slice(start, len);
                Message { index: header.channel as u16, kind, header, payload }
            })
        })
    }

    #[inline]
    pub(super) fn push(&mut self, event: Event<std::convert::Infallible>) {
        self.events.push(event.map(|never| match never {}));
    }

    pub(super) fn push_message(&mut self, kind: Kind, header: BunchHeader, payload: BitReader<'_>) {
        self.events.push(Event::Message(self.messages.len()));
        self.messages.push(Stored { kind, header, start: self.payloads.len(), len: payload.len() });
        self.payloads.append(payload);
    }
}

impl<M> Event<M> {
    #[inline]
    fn map<N>(self, convert: impl FnOnce(M) -> N) -> Event<N> {
        match self {
            Self::Verdict { packet, delivered } => Event::Verdict { packet, delivered },
            Self::Acknowledged(index) => Event::Acknowledged(index),
            Self::Receipt(index) => Event::Receipt(index),
            Self::Freed(index) => Event::Freed(index),
            Self::Created(index, kind) => Event::Created(index, kind),
            Self::Message(message) => Event::Message(convert(message)),
            Self::Dropped(index, reason) => Event::Dropped(index, reason),
        }
    }
}

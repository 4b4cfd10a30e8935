//! A connection's table of channels, and their sending half.

use std::sync::Arc;

use super::life::{Channel, Life, Origins, Progress, Purpose};
use super::queue::{Outgoing, Payload, Queue};
use super::receive::Unfinished;
use super::{CONTROL, ChannelState, Event, Fault, Inbox, Kind, Kinds};
use crate::bitset::BitSet;
use crate::wire::{BitReader, BitWriter, BunchHeader, CloseReason, Cookie, Fragment, Layout, Side};

/// The largest payload that fits a packet beside the largest headers. It is whole bytes, as fragments must be.
pub(super) const PAYLOAD_BITS: usize = 7200;

/// A place among one channel's reliable bunches.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mark {
    index: u16,
    sequence: u16,
}

/// How a message is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Delivery {
    Unreliable,
    Reliable,
    /// Reliable, with an [`Event::Receipt`] when it has arrived.
    Receipt,
    /// Reliable, and the channel is not acknowledged before this is. Sent straight after opening.
    Opening,
    /// Like `Opening`, and marked as NetGUID exports.
    OpeningExports,
}

impl Delivery {
    pub fn reliable_if(reliable: bool) -> Self {
        if reliable { Self::Reliable } else { Self::Unreliable }
    }
}

pub(crate) struct Channels {
    pub(super) side: Side,
    pub(super) kinds: Arc<Kinds>,
    pub(super) origins: Origins,
    /// By index. It is also the pool: a freed entry is reset in place.
    pub(super) table: Vec<Channel>,
    /// The indices below `unused` that we may open again.
    pooled: BitSet,
    /// The lowest index of ours that has never been opened.
    unused: u16,
    pub(super) queue: Queue,
    pub(super) unfinished: Unfinished,
    pub(super) cap: usize,
}

impl Channels {
    pub fn new(side: Side, kinds: Arc<Kinds>, cookie: &Cookie, cap: usize) -> Self {
        let mut channels = Self {
            side,
            origins: Origins {
                sent: cookie.first_packet(side),
                received: cookie.first_packet(side.peer()),
            },
            table: Vec::new(),
            pooled: BitSet::default(),
            unused: kinds.indices(side).start,
            queue: Queue::default(),
            unfinished: Unfinished::default(),
            cap,
            kinds,
        };
        for kind in channels.kinds.all() {
            if let Some(index) = channels.kinds.permanent_index(kind) {
                channels.begin(index, kind, Life::Permanent);
            }
        }
        channels
    }

    pub fn kinds(&self) -> &Kinds {
        &self.kinds
    }

    pub(super) fn entry(&mut self, index: u16) -> &mut Channel {
        if self.table.len() <= index.into() {
            self.table.resize(usize::from(index) + 1, Channel::new(self.origins));
        }
        &mut self.table[usize::from(index)]
    }

    pub(super) fn begin(&mut self, index: u16, kind: Kind, life: Life) {
        let channel = self.entry(index);
        (channel.kind, channel.life) = (kind, life);
    }

    /// Moves the state channel to where the server has it, which depends on the server's kinds.
    pub fn place_state_channel(&mut self, index: u16) -> Result<(), Fault> {
        for channel in self.table.iter_mut().filter(|channel| channel.kind == Kind::STATE) {
            *channel = Channel::new(self.origins);
        }
        if self.state(index).is_some() || self.kinds.indices(self.side).contains(&index) {
            return Err(Fault::Protocol(
                "the server's ChannelDefinitions differ from the client's",
            ));
        }
        self.begin(index, Kind::STATE, Life::Permanent);
        Ok(())
    }

    #[inline]
    pub fn state(&self, index: u16) -> Option<ChannelState> {
        self.table.get(usize::from(index))?.state()
    }

    /// The kind of a channel on which a message can be sent.
    pub fn usable(&self, index: u16) -> Option<Kind> {
        self.table
            .get(usize::from(index))
            .filter(|channel| channel.can_send())
            .map(|channel| channel.kind)
    }

    /// Whether we opened this channel, and so may close it.
    pub fn is_ours(&self, index: u16) -> bool {
        self.table.get(usize::from(index)).is_some_and(Channel::is_ours)
    }

    pub fn iter(&self) -> impl Iterator<Item = (u16, Kind, ChannelState)> {
        (0..)
            .zip(&self.table)
            .filter_map(|(index, channel)| Some((index, channel.kind, channel.state()?)))
    }

    /// Bytes that are queued, in flight, held or half joined.
    pub fn buffered(&self) -> usize {
        self.queue.cost + self.unfinished.cost
    }

    /// Whether `bits` more would leave the connection within its cap.
    pub fn has_room_for(&self, bits: usize) -> bool {
        self.buffered() + bits / 8 + (bits / PAYLOAD_BITS + 1) * Payload::default().cost()
            <= self.cap
    }

    /// Whether a message that can wait or fail should be queued now. It leaves half the cap for those that cannot.
    pub fn has_capacity_for(&self, bits: usize) -> bool {
        self.has_room_for(if self.is_drained() { bits } else { bits + self.cap * 4 })
    }

    /// Whether all that this end has sent is acknowledged. What it holds of the peer's may stay for
    /// ever, as half of an unreliable message does, so nothing may wait for that.
    pub fn is_drained(&self) -> bool {
        self.queue.is_empty()
    }

    /// Bytes that would go out now if the budget allowed, and bytes that wait for their turn.
    pub fn unsent(&self) -> (usize, usize) {
        (self.queue.ready_bytes, self.queue.backlog_bytes)
    }

    /// Whether a message of `bits` needs several packets.
    pub fn is_large(bits: usize) -> bool {
        bits > PAYLOAD_BITS
    }

    /// Marks the reliable bunches that a channel has sent so far.
    pub fn mark(&self, index: u16) -> Mark {
        Mark { index, sequence: self.table[usize::from(index)].last_sent }
    }

    /// Whether all of those are acknowledged. While the channel is busy, this searches the queue.
    pub fn has_delivered(&self, mark: Mark) -> bool {
        let Channel { last_sent, unacknowledged, .. } = self.table[usize::from(mark.index)];
        let age = |sequence: u16| last_sent.wrapping_sub(sequence);
        let bunches = self.queue.iter().filter(|bunch| bunch.index() == mark.index);
        let mut sequences = bunches.filter_map(|bunch| bunch.header.sequence);
        unacknowledged == 0 || sequences.all(|sequence| age(sequence) < age(mark.sequence))
    }

    /// Brings the entries of channels that are about to be used into the cache.
    #[inline]
    pub fn warm(&self, indices: impl Iterator<Item = u16>) {
        crate::cache::warm(indices.map(|index| self.table[usize::from(index)].last_sent));
    }

    pub fn has_free_index(&self) -> bool {
        self.kinds.indices(self.side).contains(&self.unused) || !self.pooled.is_empty()
    }

    /// Takes the kind's own index or the lowest free one. The next message must be an opening one.
    pub fn open(&mut self, kind: Kind) -> Option<u16> {
        let index = match self.kinds.definition(kind).static_index {
            Some(index) => self.state(index).is_none().then_some(index)?,
            None if !self.has_free_index() => return None,
            None => self.pooled.pop_first().unwrap_or_else(|| {
                self.unused += 1;
                self.unused - 1
            }),
        };
        self.begin(index, kind, Life::Opening(0));
        Some(index)
    }

    /// Queues a message on a usable channel, in fragments if it is large.
    #[inline]
    pub fn send(&mut self, index: u16, delivery: Delivery, payload: BitReader<'_>) {
        self.enqueue(index, delivery, None, payload);
    }

    /// Queues the channel's last message. The index is free once it and all before it are acknowledged.
    pub fn close(&mut self, index: u16, reason: CloseReason, payload: BitReader<'_>) {
        self.enqueue(index, Delivery::Reliable, Some(reason), payload);
        self.entry(index).life = Life::Closing;
        self.unfinished.forget(index);
    }

    fn enqueue(
        &mut self,
        index: u16,
        delivery: Delivery,
        close: Option<CloseReason>,
        payload: BitReader<'_>,
    ) {
        let count = payload.len().div_ceil(PAYLOAD_BITS).max(1);
        let channel = &mut self.table[usize::from(index)];
        debug_assert!(channel.can_send(), "channel {index} is {:?}", channel.life);
        for part in 0..count {
            let (first, last) = (part == 0, part == count - 1);
            let purpose = match delivery {
                Delivery::Opening | Delivery::OpeningExports => Purpose::Opening,
                Delivery::Receipt if last => Purpose::Receipt,
                _ => Purpose::Ordinary,
            };
            let header = BunchHeader {
                channel: index.into(),
                open: first && channel.life == Life::Opening(0),
                close: close.filter(|_| last),
                sequence: (delivery != Delivery::Unreliable).then(|| channel.on_queued(purpose)),
                exports: delivery == Delivery::OpeningExports,
                fragment: (count > 1).then_some(Fragment {
                    first,
                    last,
                    ends_custom_exports: false,
                }),
                ..BunchHeader::default()
            };
            let payload = Payload::new(payload.slice(part * PAYLOAD_BITS, PAYLOAD_BITS));
            let bunch = Outgoing { header, kind: channel.kind, purpose, payload };
            match header.sequence {
                Some(sequence)
                    if count > 1 || self.queue.has_backlog(index) || !channel.admit(sequence) =>
                {
                    self.queue.push_backlog(bunch);
                }
                _ => self.queue.push_ready(bunch),
            }
        }
    }

    /// Gives each backlogged channel one turn.
    pub(super) fn take_turns(&mut self) {
        self.queue.take_turns(|bunch| {
            bunch
                .header
                .sequence
                .is_some_and(|sequence| self.table[usize::from(bunch.index())].admit(sequence))
        });
    }

    pub(super) fn has_ready(&mut self) -> bool {
        if self.queue.front().is_none() {
            self.take_turns();
        }
        self.queue.front().is_some()
    }

    /// Writes ready bunches into `packet`, while it is shorter than `enough` and they fit within `end`.
    pub(super) fn write(
        &mut self,
        layout: Layout,
        number: u64,
        packet: &mut BitWriter,
        enough: usize,
        end: usize,
    ) {
        while packet.len() < enough
            && self.has_ready()
            && let Some(bunch) = self.queue.front()
        {
            let (start, payload) = (packet.len(), bunch.payload.reader());
            bunch.header.write(layout, self.kinds.wire_name(bunch.kind), payload.len(), packet);
            if packet.len() + payload.len() > end {
                return packet.truncate(start);
            }
            packet.append(payload);
            self.queue.on_written(number);
        }
    }

    pub(super) fn on_verdict(&mut self, packet: u64, delivered: bool, inbox: &mut Inbox) {
        inbox.push(Event::Verdict { packet, delivered });
        if !delivered {
            return self.queue.on_lost(packet);
        }
        self.warm(self.queue.indices_in(packet));
        while let Some(bunch) = self.queue.pop_delivered(packet) {
            let index = bunch.index();
            if bunch.purpose == Purpose::Receipt {
                inbox.push(Event::Receipt(index));
            }
            let sequence = bunch.header.sequence.unwrap_or_default();
            match self.table[usize::from(index)].on_acknowledged(
                sequence,
                bunch.purpose,
                self.origins,
            ) {
                Some(Progress::Acknowledged) => inbox.push(Event::Acknowledged(index)),
                Some(Progress::Freed) => {
                    if self.kinds.definition(bunch.kind).static_index.is_none() {
                        self.pooled.insert(index);
                    }
                    inbox.push(Event::Freed(index));
                }
                None => {}
            }
        }
    }

    /// Drops the unreliable bunches that a flush had no room for, so that none is sent stale.
    pub(super) fn drop_unsent_unreliable(&mut self) {
        if self.queue.has_unreliable() {
            self.queue.discard(|bunch| !bunch.header.is_reliable());
        }
    }

    /// Gives up on every channel but the control channel.
    pub(super) fn abandon_all_but_control(&mut self) {
        self.queue.discard(|bunch| bunch.index() != CONTROL);
        self.table.truncate(usize::from(CONTROL) + 1);
        self.unfinished = Unfinished::default();
    }
}

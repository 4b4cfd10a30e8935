//! A connection's table of channels, and their sending half.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::bunches::{BOOKKEEPING_BYTES, Label};
use super::life::{Channel, FirstSequences, Life, Progress, Purpose};
use super::queue::Queue;
use super::receive::Unfinished;
use super::{
    CONTROL, ChannelIndex, ChannelKind, ChannelKinds, ChannelSet, ChannelState, Fault, Inbox,
    Incoming,
};
use crate::link::Path;
use crate::wire::{BitReader, BitWriter, BunchHeader, CloseReason, Fragment, Side, WireLayout};

/// The largest payload that fits a packet beside the largest headers. It is whole bytes, as fragments must be.
pub(super) const PAYLOAD_BITS: usize = 7200;
/// The usual size of a reliable bunch's header.
const HEADER_BYTES: usize = 8;

/// A place among one channel's reliable bunches.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mark {
    index: ChannelIndex,
    sequence: u16,
}

/// How a message is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reliability {
    Unreliable,
    Reliable,
    /// Reliable, with an [`Incoming::Receipt`] when it has arrived.
    Receipt,
    /// Reliable, and the channel is not acknowledged before this is. Sent straight after opening.
    Opening,
    /// Like `Opening`, and marked as NetGUID exports.
    OpeningExports,
}

impl Reliability {
    pub fn reliable_if(reliable: bool) -> Self {
        if reliable { Self::Reliable } else { Self::Unreliable }
    }
}

pub(crate) struct Channels {
    pub(super) side: Side,
    layout: WireLayout,
    pub(super) kinds: Arc<ChannelKinds>,
    pub(super) origins: FirstSequences,
    /// By index. It is also the pool: a freed entry is reset in place.
    pub(super) table: Vec<Channel>,
    /// The indices below `unused` that we may open again.
    pooled: ChannelSet,
    /// The lowest index of ours that has never been opened.
    unused: u16,
    pub(super) queue: Queue,
    pub(super) unfinished: Unfinished,
    pub(super) cap: usize,
}

impl Channels {
    pub fn new(side: Side, kinds: Arc<ChannelKinds>, path: &Path, cap: usize) -> Self {
        let mut channels = Self {
            side,
            layout: path.framing.layout,
            origins: FirstSequences {
                sent: path.cookie.first_packet(side),
                received: path.cookie.first_packet(side.peer()),
            },
            table: Vec::new(),
            pooled: ChannelSet::default(),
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

    pub fn kinds(&self) -> &ChannelKinds {
        &self.kinds
    }

    #[inline]
    pub(super) fn entry(&mut self, index: ChannelIndex) -> &mut Channel {
        if self.table.len() <= usize::from(index) {
            self.table.resize(usize::from(index) + 1, Channel::new(self.origins));
        }
        &mut self.table[usize::from(index)]
    }

    #[inline]
    pub(super) fn begin(&mut self, index: ChannelIndex, kind: ChannelKind, life: Life) {
        let channel = self.entry(index);
        (channel.kind, channel.life) = (kind, life);
    }

    /// Moves the state channel to where the server has it, which depends on the server's kinds.
    pub fn place_state_channel(&mut self, index: ChannelIndex) -> Result<(), Fault> {
        for channel in self.table.iter_mut().filter(|channel| channel.kind == ChannelKind::STATE) {
            *channel = Channel::new(self.origins);
        }
        if self.state(index).is_some() || self.kinds.indices(self.side).contains(&index.0) {
            return Err(Fault::Protocol(
                "the server's ChannelDefinitions differ from the client's",
            ));
        }
        self.begin(index, ChannelKind::STATE, Life::Permanent);
        Ok(())
    }

    #[inline]
    pub fn state(&self, index: ChannelIndex) -> Option<ChannelState> {
        self.table.get(usize::from(index))?.state()
    }

    /// The kind of a channel on which a message can be sent.
    pub fn usable(&self, index: ChannelIndex) -> Option<ChannelKind> {
        self.table
            .get(usize::from(index))
            .filter(|channel| channel.can_send())
            .map(|channel| channel.kind)
    }

    /// Whether we opened this channel, and so may close it.
    pub fn is_ours(&self, index: ChannelIndex) -> bool {
        self.table.get(usize::from(index)).is_some_and(Channel::is_ours)
    }

    pub fn iter(&self) -> impl Iterator<Item = (ChannelIndex, ChannelKind, ChannelState)> {
        (0..).zip(&self.table).filter_map(|(index, channel)| {
            Some((ChannelIndex(index), channel.kind, channel.state()?))
        })
    }

    /// Bytes that are queued, in flight, held or half joined.
    pub fn buffered(&self) -> usize {
        self.queue.cost() + self.unfinished.cost()
    }

    /// Whether `bits` more would leave the connection within its cap.
    #[inline]
    pub fn has_room_for(&self, bits: usize) -> bool {
        let overhead = (bits / PAYLOAD_BITS + 1) * (HEADER_BYTES + BOOKKEEPING_BYTES);
        self.buffered() + bits / 8 + overhead <= self.cap
    }

    /// Whether a message that can wait or fail should be queued now. It leaves half the cap for those that cannot.
    #[inline]
    pub fn has_capacity_for(&self, bits: usize) -> bool {
        self.has_room_for(if self.is_drained() { bits } else { bits + self.cap * 4 })
    }

    /// Whether all that this end has sent is acknowledged. What it holds of the peer's may stay for
    /// ever, as half of an unreliable message does, so nothing may wait for that.
    #[inline]
    pub fn is_drained(&self) -> bool {
        self.queue.is_empty()
    }

    /// Bytes that would go out now if the budget allowed, and bytes that wait for their turn.
    pub fn unsent(&self) -> (usize, usize) {
        (self.queue.ready_bytes(), self.queue.backlog_bytes())
    }

    /// Whether a message of `bits` needs several packets.
    pub fn is_large(bits: usize) -> bool {
        bits > PAYLOAD_BITS
    }

    /// Marks the reliable bunches that a channel has sent so far.
    pub fn mark(&self, index: ChannelIndex) -> Mark {
        Mark { index, sequence: self.table[usize::from(index)].last_sent }
    }

    /// A test of whether all of those are acknowledged. Making it takes one pass over the window.
    pub fn delivery_test(&self) -> impl Fn(Mark) -> bool {
        let age = |index: ChannelIndex, sequence: u16| {
            self.table[usize::from(index)].last_sent.wrapping_sub(sequence)
        };
        let mut oldest = FxHashMap::default();
        for label in self.queue.leading_labels().filter(|label| label.is_reliable()) {
            let oldest = oldest.entry(label.index).or_insert(0);
            *oldest = age(label.index, label.sequence).max(*oldest);
        }
        move |mark| oldest.get(&mark.index).is_none_or(|&it| it < age(mark.index, mark.sequence))
    }

    /// Brings the entries of channels that are about to be used into the cache.
    #[inline]
    pub fn warm(&self, indices: impl Iterator<Item = ChannelIndex>) {
        crate::cache::warm(indices.map(|index| self.table[usize::from(index)].last_sent));
    }

    pub fn has_free_index(&self) -> bool {
        self.kinds.indices(self.side).contains(&self.unused) || !self.pooled.is_empty()
    }

    /// Takes the kind's own index or the lowest free one. The next message must be an opening one.
    #[inline]
    pub fn open(&mut self, kind: ChannelKind) -> Option<ChannelIndex> {
        let index = match self.kinds.fixed_index(kind) {
            Some(index) => self.state(index).is_none().then_some(index)?,
            None if !self.has_free_index() => return None,
            None => self.pooled.pop_first().unwrap_or_else(|| {
                self.unused += 1;
                ChannelIndex(self.unused - 1)
            }),
        };
        self.begin(index, kind, Life::Opening(0));
        Some(index)
    }

    /// Queues a message on a usable channel, in fragments if it is large.
    #[inline]
    pub fn send(&mut self, index: ChannelIndex, reliability: Reliability, payload: BitReader<'_>) {
        self.enqueue(index, reliability, None, payload);
    }

    /// Queues the channel's last message. The index is free once it and all before it are acknowledged.
    pub fn close(&mut self, index: ChannelIndex, reason: CloseReason, payload: BitReader<'_>) {
        self.enqueue(index, Reliability::Reliable, Some(reason), payload);
        self.entry(index).life = Life::Closing;
        self.unfinished.forget(index);
    }

    #[inline(always)]
    fn enqueue(
        &mut self,
        index: ChannelIndex,
        reliability: Reliability,
        close: Option<CloseReason>,
        payload: BitReader<'_>,
    ) {
        if Self::is_large(payload.len()) {
            self.enqueue_fragments(index, reliability, close, payload);
        } else {
            self.enqueue_bunch(index, reliability, close, None, payload);
        }
    }

    #[cold]
    fn enqueue_fragments(
        &mut self,
        index: ChannelIndex,
        reliability: Reliability,
        close: Option<CloseReason>,
        payload: BitReader<'_>,
    ) {
        for start in (0..payload.len()).step_by(PAYLOAD_BITS) {
            let (first, last) = (start == 0, start + PAYLOAD_BITS >= payload.len());
            let fragment = Some(Fragment { first, last, ends_custom_exports: false });
            let part = payload.slice(start, PAYLOAD_BITS);
            self.enqueue_bunch(index, reliability, close.filter(|_| last), fragment, part);
        }
    }

    #[inline(always)]
    fn enqueue_bunch(
        &mut self,
        index: ChannelIndex,
        reliability: Reliability,
        close: Option<CloseReason>,
        fragment: Option<Fragment>,
        payload: BitReader<'_>,
    ) {
        let channel = &mut self.table[usize::from(index)];
        debug_assert!(channel.can_send(), "channel {index} is {:?}", channel.life);
        let purpose = match reliability {
            Reliability::Unreliable => Purpose::Unreliable,
            Reliability::Opening | Reliability::OpeningExports => Purpose::Opening,
            Reliability::Receipt if fragment.is_none_or(|part| part.last) => Purpose::Receipt,
            Reliability::Receipt | Reliability::Reliable => Purpose::Ordinary,
        };
        let header = BunchHeader {
            channel: index.into(),
            open: fragment.is_none_or(|part| part.first) && channel.life == Life::Opening(0),
            close,
            sequence: (purpose != Purpose::Unreliable).then(|| channel.on_queued(purpose)),
            exports: reliability == Reliability::OpeningExports,
            fragment,
            ..BunchHeader::default()
        };
        let must_wait = header.sequence.is_some_and(|sequence| {
            fragment.is_some() || self.queue.has_backlog(index) || !channel.admit(sequence)
        });
        let sequence = header.sequence.unwrap_or_default();
        let label = Label { index, sequence, purpose, packet: 0, bits: 0 };
        let (layout, name) = (self.layout, self.kinds.wire_name(channel.kind));
        self.queue.push(
            label,
            must_wait,
            #[inline(always)]
            |out| {
                header.write(layout, name, payload.len(), out);
                out.append(payload);
            },
        );
    }

    /// Gives each backlogged channel one turn.
    #[inline]
    pub(super) fn take_turns(&mut self) {
        self.queue.take_turns(|label| self.table[usize::from(label.index)].admit(label.sequence));
    }

    #[inline]
    pub(super) fn has_ready(&mut self) -> bool {
        if !self.queue.has_ready() {
            self.take_turns();
        }
        self.queue.has_ready()
    }

    /// Writes ready bunches into `packet`, while it is shorter than `enough` and they fit within `end`.
    pub(super) fn write(&mut self, number: u64, packet: &mut BitWriter, enough: usize, end: usize) {
        while packet.len() < enough
            && self.has_ready()
            && self.queue.write(number, packet, enough, end)
        {}
    }

    pub(super) fn on_notification(&mut self, packet: u64, delivered: bool, inbox: &mut Inbox) {
        inbox.push(Incoming::Notification { packet, delivered });
        if delivered {
            self.warm(self.queue.sent_in(packet).map(|label| label.index));
            for &Label { index, sequence, purpose, .. } in self.queue.sent_in(packet) {
                if purpose == Purpose::Receipt {
                    inbox.push(Incoming::Receipt(index));
                }
                let channel = &mut self.table[usize::from(index)];
                let kind = channel.kind;
                match channel.on_acknowledged(sequence, purpose, self.origins) {
                    Some(Progress::Acknowledged) => inbox.push(Incoming::Acknowledged(index)),
                    Some(Progress::Freed) => {
                        if self.kinds.fixed_index(kind).is_none() {
                            self.pooled.insert(index);
                        }
                        inbox.push(Incoming::Freed(index));
                    }
                    None => {}
                }
            }
        }
        self.queue.on_notification(packet, delivered);
    }

    /// Drops the unreliable bunches that a flush had no room for, so that none is sent stale.
    pub(super) fn drop_unsent_unreliable(&mut self) {
        if self.queue.has_unreliable() {
            self.queue.discard(|label| !label.is_reliable());
        }
    }

    /// Gives up on every channel but the control channel.
    pub(super) fn abandon_all_but_control(&mut self) {
        self.queue.discard(|label| label.index != CONTROL);
        self.table.truncate(usize::from(CONTROL) + 1);
        self.unfinished = Unfinished::default();
    }
}

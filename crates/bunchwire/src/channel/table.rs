//! A connection's table of channels, and their sending half.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::backlog::{Backlog, HEADER_BYTES, Load, Shares, Waiting};
use super::bunches::{BOOKKEEPING_BYTES, Label, Lost};
use super::framer::Framer;
use super::life::{Channel, FirstSequences, Life, Progress, Purpose};
use super::queue::{Queue, Start};
use super::receive::Unfinished;
use super::{
    CONTROL, ChannelIndex, ChannelKind, ChannelKinds, ChannelSet, ChannelState, Fault, Inbox,
    Incoming,
};
use crate::cache;
use crate::link::Path;
use crate::wire::{BitReader, BitWriter, BunchHeader, CloseReason, Side, WireLayout};

/// The largest payload that fits a packet beside the largest headers. It is whole bytes, as fragments must be.
pub(super) const PAYLOAD_BITS: usize = 7200;
/// So many large spawns, and as many large patches, take turns. More would only make each of them later.
const LARGE_VALUES: usize = 4;

/// A place among one channel's reliable messages.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Mark {
    /// The serial number of one that may be waiting.
    Waiting(u64),
    /// A sequence number at or after its last bunch's.
    Sent(u16),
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

    #[inline]
    fn purpose(self) -> Purpose {
        match self {
            Self::Unreliable => Purpose::Unreliable,
            Self::Reliable => Purpose::Ordinary,
            Self::Receipt => Purpose::Receipt,
            Self::Opening | Self::OpeningExports => Purpose::Opening,
        }
    }
}

pub(crate) struct Channels {
    pub(super) side: Side,
    /// A recorded peer may be another implementation.
    pub(super) is_peer_bunchwire: bool,
    layout: WireLayout,
    pub(super) kinds: Arc<ChannelKinds>,
    pub(super) origins: FirstSequences,
    /// By index. It is also the pool: a freed entry is reset in place.
    pub(super) table: Vec<Channel>,
    /// The indices below `unused` that we may open again.
    pooled: ChannelSet,
    /// The lowest index of ours that has never been opened.
    unused: u16,
    pub(super) backlog: Backlog,
    pub(super) queue: Queue,
    pub(super) unfinished: Unfinished,
    pub(super) cap: usize,
}

impl Channels {
    pub fn new(side: Side, kinds: Arc<ChannelKinds>, path: &Path, cap: usize) -> Self {
        let mut channels = Self {
            side,
            is_peer_bunchwire: true,
            layout: path.framing.layout,
            origins: FirstSequences {
                sent: path.cookie.first_packet(side),
                received: path.cookie.first_packet(side.peer()),
            },
            table: Vec::new(),
            pooled: ChannelSet::default(),
            unused: kinds.indices(side).start,
            backlog: Backlog::default(),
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

    /// Bytes that wait, or are in flight, held or half joined. Unreliable messages are shed, and do not count.
    pub fn buffered(&self) -> usize {
        self.backlog.cost() + self.queue.cost() + self.unfinished.cost()
    }

    /// Whether `bits` more would leave the connection within its cap.
    #[inline]
    pub fn has_room_for(&self, bits: usize) -> bool {
        let overhead = (bits / PAYLOAD_BITS + 1) * (HEADER_BYTES + BOOKKEEPING_BYTES);
        self.buffered() + bits / 8 + overhead <= self.cap
    }

    /// Whether a message that can wait or fail should be queued now. It leaves half the cap for those that cannot.
    #[inline]
    fn has_capacity_for(&self, bits: usize) -> bool {
        self.has_room_for(if self.is_drained() { bits } else { bits + self.cap * 4 })
    }

    /// The same for a call or a game's message. The peer has to hold the half of a large unreliable one.
    pub fn may_take(&self, bits: usize, reliable: bool) -> bool {
        match reliable {
            true => self.has_capacity_for(bits),
            false => self.backlog.unreliable_cost() + bits / 8 <= self.cap / 2,
        }
    }

    /// Whether all that this end has sent is acknowledged. What it holds of the peer's may stay for
    /// ever, as half of an unreliable message does, so nothing may wait for that.
    #[inline]
    pub fn is_drained(&self) -> bool {
        self.queue.is_empty() && !self.backlog.has_reliable()
    }

    /// The same, with no unreliable message waiting either.
    pub fn is_settled(&self) -> bool {
        self.queue.is_empty() && self.backlog.is_empty()
    }

    #[inline]
    pub(super) fn has_unsent(&self) -> bool {
        self.queue.has_unsent() || !self.backlog.is_empty()
    }

    /// Whether a spawn or patch of up to `bits` should be encoded in a flush with this `allowance`. Those that
    /// are under way are few, so that they are not stale when they arrive, and the peer can hold their halves.
    pub fn has_turn_for(&self, value: Reliability, bits: usize, allowance: usize) -> bool {
        let [small_patches, large_patches, large_spawns] = self.backlog.values();
        let is_patch = value == Reliability::Receipt;
        let Load { count, bytes } = if is_patch { large_patches } else { large_spawns };
        let joining = large_patches.bytes + large_spawns.bytes;
        let has_large_turn = joining == 0
            || ((count < LARGE_VALUES || bytes < allowance) && joining + bits / 8 <= self.cap / 2);
        (!is_patch || small_patches.bytes < allowance)
            && (!Self::is_large(bits) || has_large_turn)
            && (self.is_drained() || self.has_capacity_for(bits))
    }

    /// The bytes of spawns, closes and all else that is encoded and has never been sent.
    #[inline]
    pub fn encoded_bytes(&self) -> usize {
        self.queue.ready_bytes() + self.queue.close_bytes()
    }

    /// The bytes of reliable messages that wait on a channel, and whether its window is what holds them up.
    pub fn waiting_on(&self, index: ChannelIndex) -> (usize, bool) {
        let is_blocked = self.table.get(usize::from(index)).is_some_and(|it| !it.has_window());
        (self.backlog.reliable_bytes_on(index), is_blocked)
    }

    /// Whether some of a channel's spawn has yet to go.
    #[inline]
    pub fn holds_spawn(&self, index: ChannelIndex) -> bool {
        self.backlog.has_reliable() && self.backlog.holds_opening(index)
    }

    /// The same for its spawn or a patch.
    pub fn holds_value(&self, index: ChannelIndex) -> bool {
        self.backlog.has_reliable() && self.backlog.holds_value(index)
    }

    /// How many unreliable messages have been shed.
    pub fn shed(&self) -> u64 {
        self.backlog.shed()
    }

    /// Adds some that never had a channel.
    pub fn count_shed(&mut self, messages: u64) {
        self.backlog.count_shed(messages);
    }

    /// Whether a message of `bits` needs several packets.
    pub fn is_large(bits: usize) -> bool {
        bits > PAYLOAD_BITS
    }

    /// Marks the reliable messages so far.
    pub fn mark(&self) -> Mark {
        Mark::Waiting(self.backlog.last_serial())
    }

    /// Moves a channel's mark on if its messages have had their turns, and says whether they have.
    pub fn advance_mark(&self, index: ChannelIndex, mark: &mut Mark) -> bool {
        if matches!(*mark, Mark::Waiting(serial) if !self.backlog.holds(index, serial)) {
            *mark = Mark::Sent(self.table[usize::from(index)].last_sent);
        }
        matches!(mark, Mark::Sent(_))
    }

    /// A test of whether all up to such a mark are acknowledged. Making it takes one pass over the window.
    pub fn delivery_test(&self) -> impl Fn(ChannelIndex, Mark) -> bool {
        let age = |index: ChannelIndex, sequence: u16| {
            self.table[usize::from(index)].last_sent.wrapping_sub(sequence)
        };
        let mut oldest = FxHashMap::default();
        for label in self.queue.labels().filter(|label| label.is_reliable()) {
            let oldest = oldest.entry(label.index).or_insert(0);
            *oldest = age(label.index, label.sequence).max(*oldest);
        }
        move |index, mark| match mark {
            Mark::Waiting(_) => false,
            Mark::Sent(sequence) => oldest.get(&index).is_none_or(|&it| it < age(index, sequence)),
        }
    }

    /// Brings the entries of channels that are about to be used into the cache.
    #[inline]
    pub fn warm(&self, indices: impl Iterator<Item = ChannelIndex>) {
        cache::warm(indices.map(|index| self.table[usize::from(index)].last_sent));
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

    /// Queues a message on a usable channel.
    ///
    /// A small control message needs no turn, and a small opening is made only once its turn has come.
    #[inline]
    pub fn send(&mut self, index: ChannelIndex, reliability: Reliability, payload: BitReader<'_>) {
        let (flags, purpose) = (self.accept(index, reliability), reliability.purpose());
        let start = (index == CONTROL || purpose == Purpose::Opening).then_some(Start::Ready);
        self.enqueue(start, flags, purpose, payload);
    }

    /// Whether a small unreliable call may go at once in a flush with this `allowance`: nothing waits for
    /// a turn, and the flush has so far used only half of one share.
    #[inline]
    pub fn has_turn_for_call(&self, bits: usize, allowance: usize) -> bool {
        !Self::is_large(bits)
            && self.backlog.is_empty()
            && self.queue.ready_bytes() + bits / 8 < allowance / 8
    }

    /// Queues a call, whose bits several connections may share. A player's own actors' are favoured.
    pub fn send_call(
        &mut self,
        index: ChannelIndex,
        call: Arc<BitWriter>,
        reliable: bool,
        is_own: bool,
    ) {
        let reliability = Reliability::reliable_if(reliable);
        let flags = self.accept(index, reliability);
        self.hold_back(flags, reliability.purpose(), call, is_own);
    }

    /// Sends a small unreliable message whose turn has come.
    pub fn send_now(&mut self, index: ChannelIndex, payload: BitReader<'_>) {
        let flags = self.accept(index, Reliability::Unreliable);
        self.parts().1.push(Start::Ready, flags, Purpose::Unreliable, payload);
    }

    /// The same on a channel whose opening is unacknowledged. If it is still waiting when that ends, it is
    /// dropped, so it never comes after what is sent from then on.
    pub fn send_interim(&mut self, index: ChannelIndex, payload: BitReader<'_>) {
        let flags = self.accept(index, Reliability::Unreliable);
        self.parts().1.push(Start::Ready, flags, Purpose::Interim, payload);
    }

    /// Queues the channel's last message. The index is free once it and all before it are acknowledged.
    #[inline]
    pub fn close(&mut self, index: ChannelIndex, reason: CloseReason, payload: BitReader<'_>) {
        let flags =
            BunchHeader { close: Some(reason), ..self.accept(index, Reliability::Reliable) };
        self.enqueue(Some(Start::Closes), flags, Purpose::Ordinary, payload);
        self.entry(index).life = Life::Closing;
        self.unfinished.forget(index);
    }

    /// Before a close, gives up the values that have yet to go. Says whether the spawn is among them,
    /// which it is not if calls wait behind it and the close `keeps_calls`.
    #[inline]
    pub fn abandon_values(&mut self, index: ChannelIndex, keeps_calls: bool) -> bool {
        let (backlog, mut framer) = self.parts();
        !backlog.is_empty() && backlog.abandon(index, keeps_calls, &mut framer)
    }

    /// Counts a message as its channel's, and returns its flags.
    #[inline(always)]
    fn accept(&mut self, index: ChannelIndex, reliability: Reliability) -> BunchHeader {
        let channel = &mut self.table[usize::from(index)];
        debug_assert!(channel.can_send(), "channel {index} is {:?}", channel.life);
        let (open, exports) =
            (channel.life == Life::Opening(0), reliability == Reliability::OpeningExports);
        channel.expect_acknowledgement(reliability.purpose());
        BunchHeader { channel: index.into(), open, exports, ..BunchHeader::default() }
    }

    /// Encodes a message at once if it has a `start`, unless its size or its channel makes it wait.
    #[inline(always)]
    fn enqueue(
        &mut self,
        start: Option<Start>,
        flags: BunchHeader,
        purpose: Purpose,
        payload: BitReader<'_>,
    ) {
        let index = ChannelIndex(flags.channel as u16);
        let must_wait = Self::is_large(payload.len())
            || self.backlog.contains(index)
            || !self.table[usize::from(index)].has_window();
        match start.filter(|_| !must_wait) {
            Some(start) => _ = self.parts().1.push(start, flags, purpose, payload),
            None => self.hold_back(flags, purpose, Arc::new(payload.into()), index == CONTROL),
        }
    }

    fn hold_back(
        &mut self,
        flags: BunchHeader,
        purpose: Purpose,
        payload: Arc<BitWriter>,
        is_favoured: bool,
    ) {
        if purpose == Purpose::Unreliable && !self.may_take(payload.len(), false) {
            return self.count_shed(1);
        }
        self.backlog.push(Waiting::new(flags, purpose, payload), is_favoured);
    }

    #[inline(always)]
    fn parts(&mut self) -> (&mut Backlog, Framer<'_>) {
        let Self { table, kinds, layout, side, queue, backlog, .. } = self;
        (backlog, Framer { table, kinds, layout: *layout, side: *side, queue })
    }

    /// About how many bytes of messages and resends could go now. It stops counting at `most`.
    #[inline]
    pub(super) fn message_bytes(&self, most: usize) -> Shares {
        let mut bytes = Shares::default();
        if !self.backlog.is_empty() {
            bytes = self.backlog.wants(most, |index| self.table[usize::from(index)].has_window());
        }
        let lost = self.queue.lost_bytes(&[Lost::Messages, Lost::Fragments]);
        Shares { reliable: bytes.reliable + lost, ..bytes }
    }

    /// Makes bunches of waiting messages until they have taken the `grants`, and returns what they took.
    pub(super) fn serve(&mut self, grants: Shares) -> Shares {
        let (backlog, mut framer) = self.parts();
        backlog.serve(grants, &mut framer)
    }

    pub(super) fn on_notification(&mut self, packet: u64, delivered: bool, inbox: &mut Inbox) {
        inbox.push(Incoming::Notification { packet, delivered });
        let mut has_opened = false;
        if delivered {
            self.warm(self.queue.sent_in(packet).map(|label| label.index));
            for &Label { index, sequence, purpose, .. } in self.queue.sent_in(packet) {
                if purpose == Purpose::Receipt {
                    inbox.push(Incoming::Receipt(index));
                }
                let channel = &mut self.table[usize::from(index)];
                let kind = channel.kind;
                match channel.on_acknowledged(sequence, purpose, self.origins) {
                    Some(Progress::Acknowledged) => {
                        has_opened = true;
                        inbox.push(Incoming::Acknowledged(index));
                    }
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
        if has_opened {
            let is_open = |index| self.table[usize::from(index)].life == Life::Open;
            self.queue.discard_ready(|it| it.purpose == Purpose::Interim && is_open(it.index));
        }
    }

    /// Gives up on every channel but the control channel.
    pub(super) fn abandon_all_but_control(&mut self) {
        self.queue.discard(|label| label.index != CONTROL);
        for index in self.backlog.channels().into_iter().filter(|&index| index != CONTROL) {
            self.backlog.discard(index);
        }
        self.table.truncate(usize::from(CONTROL) + 1);
        self.unfinished = Unfinished::default();
    }

    #[cfg(feature = "testkit")]
    pub fn check_invariants(&self) {
        self.backlog.check_invariants();
    }
}

//! Which channels have an update to send, and writing those into each packet's state bunch.
//!
//! Its entries need no lengths and no NetGUIDs, because packets are applied in order, a channel appears
//! only between the acknowledgement of its spawn and its close, and an index is reused only after
//! the close is acknowledged.

use super::selection::Selection;
use super::sent::SentStates;
use super::{Bindings, Output};
use crate::channel::{ChannelIndex, ChannelSet, Run};
use crate::delivery::Frame;
use crate::delivery::changes::Changes;
use crate::delivery::encoder::Encoder;
use crate::delivery::outlook::Outlook;
use crate::wire::{BitWriter, BunchHeader, ChannelName, WireLayout};

/// What an update is taken to cost before any has been sent.
const FIRST_GUESS_BITS: usize = 128;

/// The changes of fixed-size properties that one connection has yet to send or to hear about.
pub(super) struct Updates {
    /// Set by a change or a loss, and cleared by sending.
    pub pending: ChannelSet,
    /// Those whose actors have a uniform change in this tick, unless that is yet to be looked up.
    changing: ChannelSet,
    is_changing_stale: bool,
    selection: Selection,
    sent: SentStates,
    /// What the last flush would have taken for each pending channel. Measuring them is only worth it
    /// when that says they may not fit.
    usual_bits: usize,
    batch: Batch,
    state_channel: ChannelIndex,
    layout: WireLayout,
}

/// The updates of the flush that is running.
#[derive(Default)]
struct Batch {
    /// How many were pending, if they have not been measured.
    guessed: usize,
    /// A guess may be wrong, so no further packet is begun after these bits.
    room: usize,
    written: usize,
    first_run: usize,
}

impl Updates {
    pub fn new(state_channel: ChannelIndex, layout: WireLayout) -> Self {
        let (pending, changing, selection, sent, batch) = Default::default();
        Self {
            pending,
            changing,
            is_changing_stale: false,
            selection,
            sent,
            usual_bits: FIRST_GUESS_BITS,
            batch,
            state_channel,
            layout,
        }
    }

    pub fn is_settled(&self) -> bool {
        self.pending.is_empty() && self.sent.is_empty()
    }

    pub fn thin_with_distance(&mut self, index: ChannelIndex) {
        self.selection.thinned.insert(index);
    }

    #[inline]
    pub fn on_closing(&mut self, index: ChannelIndex) {
        self.pending.remove(index);
        self.changing.remove(index);
        self.selection.thinned.remove(index);
    }

    #[inline]
    pub fn set_changing(&mut self, index: ChannelIndex, is_changing: bool) {
        if is_changing { self.changing.insert(index) } else { self.changing.remove(index) }
    }

    pub fn forget_changing(&mut self) {
        self.is_changing_stale = true;
    }

    #[inline]
    pub fn on_packet_resolved(&mut self, packet: u64, delivered: bool) {
        self.sent.on_packet_resolved(packet, delivered);
    }

    #[inline]
    pub fn begin_flush(&mut self, frame: &Frame<'_>, bindings: &mut Bindings) {
        self.sent.apply(bindings, &mut self.pending);
        self.batch = Batch { first_run: self.sent.end(), ..Batch::default() };
        if self.is_changing_stale || !self.changing.is_empty() {
            self.mark_changing(frame.changes, bindings);
        }
    }

    fn mark_changing(&mut self, changes: &Changes, bindings: &Bindings) {
        if std::mem::take(&mut self.is_changing_stale) {
            self.changing.clear();
            bindings.live_among(changes).for_each(|run| self.changing.insert_run(run));
        }
        for run in self.changing.runs() {
            let usual = bindings.usual_among(run);
            bindings.prefetch_strays(run);
            self.pending.insert_run(usual);
            for index in (Run { mask: run.mask ^ usual.mask, ..run }).iter() {
                let changed = changes.of(bindings.slot(index)).map_or(0, |it| it.properties);
                if changed & bindings.visibility(index).properties != 0 {
                    self.pending.insert(index);
                }
            }
        }
    }

    /// About what all that are pending would take, with a margin.
    #[inline]
    pub fn wanted_bytes(&self) -> usize {
        (self.pending.len() * self.usual_bits).div_ceil(7)
    }

    /// Leaves pending the updates for about `bytes`. Returns what they take, and how many there is no room for.
    pub fn choose(
        &mut self,
        out: &mut Output<'_>,
        outlook: &Outlook<'_>,
        bindings: &mut Bindings,
        opening: &ChannelSet,
        bytes: usize,
    ) -> (usize, usize) {
        let (count, guess) = (self.pending.len(), self.wanted_bytes());
        let Self { pending, selection, .. } = self;
        selection.thin(out.frame.tick, outlook, bindings, pending);
        let outcome = if bytes == 0 || pending.is_empty() {
            let waiting = pending.len();
            selection.put_off_all(pending);
            (0, waiting)
        } else if guess <= bytes {
            (self.batch.guessed, self.batch.room) = (count, bytes * 8);
            (guess, 0)
        } else {
            let (wanted, waiting) = selection.keep_the_most_urgent(
                out,
                outlook,
                (bindings, opening),
                pending,
                bytes * 8,
            );
            (self.usual_bits, self.batch.room) = (wanted.div_ceil(count), usize::MAX);
            (wanted.div_ceil(8).min(bytes), waiting)
        };
        self.send_early(out, bindings, opening);
        outcome
    }

    /// Sends the updates of channels whose spawn is unacknowledged as bunches of their own, which a
    /// client can skip. Their acknowledgements prove nothing, so the baseline stays at the spawn.
    fn send_early(&mut self, out: &mut Output<'_>, bindings: &mut Bindings, opening: &ChannelSet) {
        if self.pending.is_empty() {
            return;
        }
        let before = out.channels.encoded_bytes();
        out.channels.warm(opening.runs().flat_map(|run| self.pending.common(run).iter()));
        for run in opening.runs() {
            for index in self.pending.common(run).iter() {
                if self.batch.written >= self.batch.room || out.channels.holds_spawn(index) {
                    self.selection.put_off(index, &mut self.pending);
                    continue;
                }
                let entry = out.encoder.entry(out.frame, bindings, index);
                out.encoder.message.clear();
                out.encoder.write_update(out.frame, entry);
                out.channels.send_interim(index, out.encoder.message.reader());
                bindings.on_sent_early(Run::of(index), out.frame.tick);
                self.pending.remove(index);
                self.batch.written = 8 * (out.channels.encoded_bytes() - before);
            }
        }
    }

    #[inline]
    pub fn has_chosen(&self) -> bool {
        !self.pending.is_empty() && self.batch.written < self.batch.room
    }

    /// A state bunch without entries gives the tick to the bunches after it.
    pub fn write_tick(&self, tick: u64, packet: &mut BitWriter) {
        let start = self.begin_bunch(tick, packet);
        packet.end_payload(start);
    }

    /// Writes as many of the chosen updates into packet `number` as fit within `end` bits.
    pub fn fill(
        &mut self,
        frame: &Frame<'_>,
        (encoder, bindings): (&mut Encoder, &Bindings),
        number: u64,
        packet: &mut BitWriter,
        end: usize,
    ) {
        if !self.has_chosen() {
            return;
        }
        let (before_header, start) = (packet.len(), self.begin_bunch(frame.tick, packet));
        let Self { pending, sent, .. } = self;
        let first_run = sent.end();
        packet.write(0, BunchHeader::LENGTH_BITS);
        let entries_start = packet.len();
        encoder.blocks.clear();
        packet.burst(end, |out| {
            for run in pending.runs() {
                let blocks = &encoder.blocks;
                let end = end.saturating_sub(
                    blocks.bits().len() + blocks.most_bits(run.word as u32, run.mask),
                );
                let left = encoder.write_run(frame, bindings, run, (out, end));
                let written = Run { mask: run.mask ^ left.mask, ..run };
                if written.mask != 0 {
                    encoder.blocks.push(run.word as u32, written.mask);
                    sent.push_run(written);
                }
                if left.mask != 0 {
                    break;
                }
            }
        });
        sent.runs_from(first_run).for_each(|run| pending.remove_run(run));
        packet.end_payload(entries_start);
        packet.append(encoder.blocks.bits());
        if sent.end() == first_run {
            return packet.truncate(before_header);
        }
        packet.end_payload(start);
        sent.push_bunch(number, frame.tick, first_run);
        self.batch.written += packet.len() - start;
    }

    #[inline]
    pub fn end_flush(&mut self, tick: u64, bindings: &mut Bindings) {
        let Batch { guessed, written, first_run, .. } = self.batch;
        if written > 0 {
            self.sent.stamp(first_run, tick, bindings);
            if guessed > 0 {
                self.usual_bits = written.div_ceil(guessed - self.pending.len());
            }
        }
        self.selection.end_flush(&mut self.pending);
    }

    /// Writes a state bunch's header and tick, and returns where its payload starts.
    fn begin_bunch(&self, tick: u64, packet: &mut BitWriter) -> usize {
        let header = BunchHeader { channel: self.state_channel.into(), ..BunchHeader::default() };
        header.write(self.layout, &ChannelName::ACTOR, 0, packet);
        let start = packet.len();
        packet.write_packed(tick);
        start
    }
}

//! The state bunch: all of a packet's updates under one header, as the tick and then
//! `gap gamma · entry` pairs in ascending order of channel.
//!
//! It needs no lengths and no NetGUIDs, because packets are applied in order, a channel appears
//! only between the acknowledgement of its spawn and its close, and an index is reused only after
//! the close is acknowledged.

use super::sent::SentStates;
use super::{Bindings, Output};
use crate::channel::{ChannelIndex, ChannelSet, Connection, Filler, Port, Reliability, Run};
use crate::delivery::Frame;
use crate::delivery::encoder::{Encoder, EntryWriter};
use crate::wire::{BitWriter, BunchHeader, ChannelName, WireLayout};

/// The longest gap code, for 32,767 channels.
const MOST_GAP_BITS: usize = 31;
/// The longest role and attachment of a whole entry.
const MOST_RELATION_BITS: usize = 83;

/// The changes of fixed-size properties that one connection has yet to send or to hear about.
pub(super) struct Updates {
    /// Set by a change or a loss, and cleared by sending.
    pub pending: ChannelSet,
    pub most_entry_bits: usize,
    sent: SentStates,
    state_channel: ChannelIndex,
}

impl Updates {
    pub fn new(state_channel: ChannelIndex) -> Self {
        let (pending, sent) = Default::default();
        Self { pending, most_entry_bits: 0, sent, state_channel }
    }

    pub fn is_settled(&self) -> bool {
        self.pending.is_empty() && self.sent.is_empty()
    }

    #[inline]
    pub fn on_packet_resolved(&mut self, packet: u64, delivered: bool) {
        self.sent.on_packet_resolved(packet, delivered);
    }

    /// Sends the updates of channels whose spawn is unacknowledged as bunches of their own, which a
    /// client can skip. Their acknowledgements prove nothing, so the baseline stays at the spawn.
    pub fn send_early(
        &mut self,
        out: &mut Output<'_>,
        bindings: &mut Bindings,
        opening: &ChannelSet,
    ) {
        if self.pending.is_empty() {
            return;
        }
        for opening in opening.runs() {
            let run = self.pending.common(opening);
            if run.mask == 0 {
                continue;
            }
            for index in run.iter() {
                let entry = out.encoder.entry(out.frame, bindings, index);
                out.encoder.message.clear();
                out.encoder.write_update(out.frame.tick, entry);
                out.channels.send(index, Reliability::Unreliable, out.encoder.message.reader());
            }
            bindings.on_sent_early(run, out.frame.tick);
            self.pending.remove_run(run);
        }
    }

    /// When updates and other bunches both want more than the allowance, each get half.
    pub fn send_packets(
        &mut self,
        frame: &Frame<'_>,
        bindings: &mut Bindings,
        encoder: &mut Encoder,
        connection: &mut Connection,
        port: &mut Port,
    ) {
        self.sent.apply(bindings, &mut self.pending);
        if self.pending.is_empty() && connection.is_resting(frame.now) {
            return;
        }
        let (allowance, (ready, backlog)) =
            (connection.allowance(frame.now), connection.channels.unsent());
        let share = allowance.saturating_sub(ready + backlog).max(allowance / 2);
        let planned_bytes =
            self.pending.len() * (self.most_entry_bits + MOST_GAP_BITS + MOST_RELATION_BITS) / 8;
        let (layout, start) = (connection.path.framing.layout, self.sent.end());
        let mut writer =
            StateWriter { updates: self, bindings, encoder, frame, layout, planned_bytes };
        if planned_bytes > share || (planned_bytes > 0 && ready + backlog > allowance / 2) {
            writer.choose(share);
        }
        connection.flush(frame.now, port, &mut writer);
        self.sent.stamp(start, frame.tick, bindings);
        encoder.indices.drain(..).for_each(|index| self.pending.insert(index));
    }
}

/// Writes one connection's updates into its packets.
struct StateWriter<'a> {
    updates: &'a mut Updates,
    bindings: &'a Bindings,
    encoder: &'a mut Encoder,
    frame: &'a Frame<'a>,
    layout: WireLayout,
    planned_bytes: usize,
}

impl StateWriter<'_> {
    /// Leaves pending only what fits in `bytes`: the channels with the most priority times waiting
    /// time. The others are put aside in the encoder's `indices`.
    fn choose(&mut self, bytes: usize) {
        let (frame, bindings, pending) = (self.frame, self.bindings, &mut self.updates.pending);
        let mut candidates = std::mem::take(&mut self.encoder.candidates);
        candidates.extend(
            pending.iter().map(|it| (0.0, it, self.encoder.entry(frame, bindings, it).len)),
        );
        let gap_bits = 2 * (bindings.len() / candidates.len()).max(1).ilog2() as usize + 1;
        let mut bits: usize = candidates.iter().map(|&(_, _, bits)| bits as usize + gap_bits).sum();
        if bits > bytes * 8 {
            for (score, index, _) in &mut candidates {
                let priority = frame.store[bindings.slot(*index)].priority;
                *score = priority * (frame.tick - bindings.last_sent(*index)) as f32;
            }
            candidates.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
            bits = 0;
            for &(_, index, entry_bits) in &candidates {
                if bits < bytes * 8 {
                    bits += entry_bits as usize + gap_bits;
                } else {
                    pending.remove(index);
                    self.encoder.indices.push(index);
                }
            }
        }
        self.planned_bytes = bits.div_ceil(8).min(bytes);
        candidates.clear();
        self.encoder.candidates = candidates;
    }

    /// Writes a state bunch's header and tick, and returns where its payload starts.
    fn begin_bunch(&self, packet: &mut BitWriter) -> usize {
        let channel = self.updates.state_channel.into();
        let header = BunchHeader { channel, ..BunchHeader::default() };
        header.write(self.layout, &ChannelName::ACTOR, 0, packet);
        let start = packet.len();
        packet.write_packed(self.frame.tick);
        start
    }
}

/// Fills in the length of the bunch whose payload began at `start`.
fn end_bunch(start: usize, packet: &mut BitWriter) {
    let bits = BunchHeader::LENGTH_BITS;
    packet.fill_in(start - bits as usize, (packet.len() - start) as u64, bits);
}

impl Filler for StateWriter<'_> {
    fn planned_bytes(&self) -> usize {
        if self.updates.pending.is_empty() { 0 } else { self.planned_bytes.max(1) }
    }

    /// A state bunch without entries gives the tick to the bunches after it.
    fn lead(&mut self, packet: &mut BitWriter) {
        let start = self.begin_bunch(packet);
        end_bunch(start, packet);
    }

    fn fill(&mut self, number: u64, packet: &mut BitWriter, end: usize) {
        if self.updates.pending.is_empty() {
            return;
        }
        let (before_header, start) = (packet.len(), self.begin_bunch(packet));
        let Updates { pending, sent, .. } = self.updates;
        let first_run = sent.end();
        packet.burst(end, |out| {
            let mut entries = EntryWriter { out, end, next: 0 };
            while let Some(run) = pending.first_run() {
                let mut left = run;
                self.encoder.write_run(self.frame, self.bindings, &mut left, &mut entries);
                let written = Run { mask: run.mask ^ left.mask, ..run };
                pending.remove_run(written);
                if written.mask != 0 {
                    sent.push_run(written);
                }
                if left.mask != 0 {
                    break;
                }
            }
        });
        if sent.end() == first_run {
            return packet.truncate(before_header);
        }
        end_bunch(start, packet);
        sent.push_bunch(number, self.frame.tick, first_run);
    }
}

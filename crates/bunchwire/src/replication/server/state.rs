//! The state bunch: all of a packet's updates under one header, as the tick and then
//! `gap gamma · entry` pairs in ascending order of channel.
//!
//! It needs no lengths and no NetGUIDs, because packets are applied in order, a channel appears
//! only between the acknowledgement of its spawn and its close, and an index is reused only after
//! the close is acknowledged.

use std::time::Duration;

use super::World;
use super::encoder::Encoder;
use super::store::Store;
use super::viewer::{SentIndices, SentState, Viewer};
use crate::bitset::ones;
use crate::channel::{Channels, Connection, Delivery, Filler, Port};
use crate::wire::{BitWriter, BunchHeader, ChannelName, Layout};

/// The longest gap code, for 32,767 channels.
const MOST_GAP_BITS: usize = 31;
/// The longest role and attachment of a whole entry.
const MOST_STANDING_BITS: usize = 83;

/// Writes one connection's pending updates into its packets.
struct StateWriter<'a> {
    store: &'a Store,
    viewer: &'a mut Viewer,
    encoder: &'a mut Encoder,
    frame: u64,
    layout: Layout,
    planned_bytes: usize,
}

/// Fills in the length of the bunch whose payload began at `start`.
fn end_bunch(start: usize, packet: &mut BitWriter) {
    let bits = BunchHeader::LENGTH_BITS;
    packet.fill_in(start - bits as usize, (packet.len() - start) as u64, bits);
}

impl StateWriter<'_> {
    /// Writes a state bunch's header and tick, and returns where its payload starts.
    fn begin_bunch(&self, packet: &mut BitWriter) -> usize {
        let channel = self.viewer.state_channel.into();
        let header = BunchHeader { channel, ..BunchHeader::default() };
        header.write(self.layout, &ChannelName::ACTOR, 0, packet);
        let start = packet.len();
        packet.write_packed(self.frame);
        start
    }

    /// Leaves pending only what fits in `bytes`: the channels with the most priority times waiting time.
    fn choose(&mut self, bytes: usize) {
        let mut candidates = std::mem::take(&mut self.encoder.candidates);
        for index in self.viewer.pending.iter() {
            let stream = &self.viewer.streams[usize::from(index)];
            candidates.push((0.0, index, self.encoder.entry(self.store, self.frame, stream).len));
        }
        let gap_bits =
            2 * (self.viewer.streams.len() / candidates.len()).max(1).ilog2() as usize + 1;
        let mut bits: usize = candidates.iter().map(|&(_, _, bits)| bits as usize + gap_bits).sum();
        if bits > bytes * 8 {
            for (score, index, _) in &mut candidates {
                let stream = &self.viewer.streams[usize::from(*index)];
                let priority = stream.slot.map_or(1.0, |slot| self.store[slot].priority);
                *score = priority * (self.frame - stream.last_sent) as f32;
            }
            candidates.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
            bits = 0;
            for &(_, index, entry_bits) in &candidates {
                if bits < bytes * 8 {
                    bits += entry_bits as usize + gap_bits;
                } else {
                    self.viewer.pending.remove(index);
                    self.encoder.indices.push(index);
                }
            }
        }
        self.planned_bytes = bits.div_ceil(8).min(bytes);
        candidates.clear();
        self.encoder.candidates = candidates;
    }
}

impl Filler for StateWriter<'_> {
    fn planned_bytes(&self) -> usize {
        if self.viewer.pending.is_empty() { 0 } else { self.planned_bytes.max(1) }
    }

    /// A state bunch without entries gives the tick to the bunches after it.
    fn lead(&mut self, packet: &mut BitWriter) {
        let start = self.begin_bunch(packet);
        end_bunch(start, packet);
    }

    fn fill(&mut self, number: u64, packet: &mut BitWriter, end: usize) {
        if self.viewer.pending.is_empty() {
            return;
        }
        let (before_header, start) = (packet.len(), self.begin_bunch(packet));
        let viewer = &mut *self.viewer;
        let (listed_before, mut next) = (viewer.sent_indices.len(), 0);
        let (store, frame, encoder, streams) =
            (self.store, self.frame, &mut *self.encoder, &mut viewer.streams[..]);
        viewer.pending.take_from_front(|first, pending| {
            let mut mask = 0;
            for bit in ones(pending) {
                let index = u32::from(first) + bit as u32;
                let stream = &mut streams[index as usize];
                let (memo, gap) = (encoder.entry(store, frame, stream), index - next);
                if !encoder.write_after_gap(gap, memo, packet, end) {
                    break;
                }
                let class = store[stream.slot.unwrap_or_default()].class;
                encoder.bits_by_class[usize::from(class)] += u64::from(memo.len);
                (stream.last_sent, next, mask) = (frame, index + 1, mask | 1 << bit);
            }
            viewer.sent_indices.extend((mask != 0).then_some(SentIndices { first, mask }));
            mask
        });
        let count = viewer.sent_indices.len() - listed_before;
        if count == 0 {
            return packet.truncate(before_header);
        }
        end_bunch(start, packet);
        viewer.sent.push_back(SentState {
            packet: number,
            frame: self.frame,
            count,
            delivered: false,
        });
    }
}

impl World {
    /// Sends the updates of channels whose spawn is unacknowledged as bunches of their own, which a
    /// client can skip. Their acknowledgements prove nothing, so the baseline stays at the spawn.
    pub(super) fn send_early_updates(&mut self, viewer: u16, channels: &mut Channels) {
        let viewer = &mut self.viewers[viewer];
        if viewer.pending.is_empty() {
            return;
        }
        for index in viewer.opening.iter() {
            let stream = &mut viewer.streams[usize::from(index)];
            if viewer.pending.contains(index) {
                self.encoder.begin_update(self.frame);
                self.encoder.append_entry(&self.store, self.frame, stream);
                channels.send(index, Delivery::Unreliable, self.encoder.message.reader());
                stream.last_sent = self.frame;
                viewer.pending.remove(index);
            }
        }
    }
}

/// Sends a connection's packets. When updates and other bunches both want more than the allowance, each get half.
pub(super) fn send_state(
    store: &Store,
    (frame, now): (u64, Duration),
    viewer: &mut Viewer,
    connection: &mut Connection,
    encoder: &mut Encoder,
    port: &mut Port,
) {
    if viewer.pending.len() <= 4 * crate::cache::BATCH {
        viewer.warm(viewer.pending.iter());
    }
    viewer.apply_verdicts();
    let (allowance, (ready, backlog)) = (connection.allowance(now), connection.channels.unsent());
    let share = allowance.saturating_sub(ready + backlog).max(allowance / 2);
    let planned_bytes =
        viewer.pending.len() * (viewer.most_entry_bits + MOST_GAP_BITS + MOST_STANDING_BITS) / 8;
    let layout = connection.path.framing.layout;
    let mut writer = StateWriter { store, viewer, encoder, frame, layout, planned_bytes };
    if planned_bytes > share || (planned_bytes > 0 && ready + backlog > allowance / 2) {
        writer.choose(share);
    }
    connection.flush(now, port, &mut writer);
    encoder.indices.drain(..).for_each(|index| viewer.pending.insert(index));
}

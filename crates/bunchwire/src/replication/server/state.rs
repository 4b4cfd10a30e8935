//! The state bunch: all of a packet's updates under one header, as the tick and then
//! `gap gamma · entry` pairs in ascending order of channel.
//!
//! It needs no lengths and no NetGUIDs, because packets are applied in order, a channel appears
//! only between the acknowledgement of its spawn and its close, and an index is reused only after
//! the close is acknowledged.

use std::time::Duration;

use super::World;
use super::encoder::{Encoder, StateBunch};
use super::store::Store;
use super::viewer::{SentState, Viewer};
use crate::bitset::Run;
use crate::channel::{Channels, Connection, Delivery, Filler, Port};
use crate::wire::{BitWriter, BunchHeader, ChannelName, WireLayout};

/// The longest gap code, for 32,767 channels.
const MOST_GAP_BITS: usize = 31;
/// The longest role and attachment of a whole entry.
const MOST_STANDING_BITS: usize = 83;

/// Writes one connection's updates into its packets.
struct StateWriter<'a> {
    viewer: &'a mut Viewer,
    encoder: &'a mut Encoder,
    store: &'a Store,
    frame: u64,
    layout: WireLayout,
    planned_bytes: usize,
}

impl StateWriter<'_> {
    /// Leaves pending only what fits in `bytes`: the channels with the most priority times waiting time.
    fn choose(&mut self, bytes: usize) {
        let Viewer { streams, pending, .. } = self.viewer;
        let mut candidates = std::mem::take(&mut self.encoder.candidates);
        for index in pending.iter() {
            candidates.push((
                0.0,
                index,
                self.encoder.entry(self.store, self.frame, streams, index).len,
            ));
        }
        let gap_bits = 2 * (streams.len() / candidates.len()).max(1).ilog2() as usize + 1;
        let mut bits: usize = candidates.iter().map(|&(_, _, bits)| bits as usize + gap_bits).sum();
        if bits > bytes * 8 {
            for (score, index, _) in &mut candidates {
                let priority = self.store[streams.bound_slot(*index)].priority;
                *score = priority * (self.frame - streams.last_sent(*index)) as f32;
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
        let channel = self.viewer.state_channel.into();
        let header = BunchHeader { channel, ..BunchHeader::default() };
        header.write(self.layout, &ChannelName::ACTOR, 0, packet);
        let start = packet.len();
        packet.write_packed(self.frame);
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
        let Viewer { streams, pending, sent, sent_runs, .. } = self.viewer;
        let listed_before = sent_runs.len();
        packet.burst(end, |out| {
            let mut bunch = StateBunch { out, end, next: 0 };
            while let Some(run) = pending.first_run() {
                let mut left = run;
                self.encoder.write_run((self.store, self.frame, streams), &mut left, &mut bunch);
                let written = Run { mask: run.mask ^ left.mask, ..run };
                pending.remove_run(written);
                if written.mask != 0 {
                    sent_runs.push_back(written);
                }
                if left.mask != 0 {
                    break;
                }
            }
        });
        let count = sent_runs.len() - listed_before;
        if count == 0 {
            return packet.truncate(before_header);
        }
        end_bunch(start, packet);
        sent.push_back(SentState { packet: number, frame: self.frame, count, delivered: false });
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
    viewer.apply_verdicts();
    if viewer.pending.is_empty() && connection.is_resting(now) {
        return;
    }
    let (allowance, (ready, backlog)) = (connection.allowance(now), connection.channels.unsent());
    let share = allowance.saturating_sub(ready + backlog).max(allowance / 2);
    let planned_bytes =
        viewer.pending.len() * (viewer.most_entry_bits + MOST_GAP_BITS + MOST_STANDING_BITS) / 8;
    let (layout, listed_before) = (connection.path.framing.layout, viewer.sent_runs.len());
    let mut writer = StateWriter { store, viewer, encoder, frame, layout, planned_bytes };
    if planned_bytes > share || (planned_bytes > 0 && ready + backlog > allowance / 2) {
        writer.choose(share);
    }
    connection.flush(now, port, &mut writer);
    viewer.on_sent(listed_before, frame);
    encoder.indices.drain(..).for_each(|index| viewer.pending.insert(index));
}

impl World {
    /// Sends the updates of channels whose spawn is unacknowledged as bunches of their own, which a
    /// client can skip. Their acknowledgements prove nothing, so the baseline stays at the spawn.
    pub(super) fn send_early_updates(&mut self, viewer: u16, channels: &mut Channels) {
        let viewer = &mut self.viewers[viewer];
        if viewer.pending.is_empty() {
            return;
        }
        for opening in viewer.opening.runs() {
            let run = viewer.pending.common(opening);
            if run.mask == 0 {
                continue;
            }
            for index in run.iter() {
                let entry = self.encoder.entry(&self.store, self.frame, &viewer.streams, index);
                self.encoder.write_update(self.frame, entry);
                channels.send(index, Delivery::Unreliable, self.encoder.message.reader());
            }
            viewer.streams.on_sent_early(run, self.frame);
            viewer.pending.remove_run(run);
        }
    }
}

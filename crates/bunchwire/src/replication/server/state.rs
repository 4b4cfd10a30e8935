//! The state bunch: all of a packet's updates under one header, as `gap gamma · entry` pairs in
//! ascending order of channel.
//!
//! It needs no lengths and no NetGUIDs, because packets are applied in order, a channel appears
//! only between the acknowledgement of its spawn and its close, and an index is reused only after
//! the close is acknowledged.

use super::World;
use super::store::{Slot, Store};
use super::viewer::{SentState, Sight, Stream, Viewer};
use crate::channel::{Channels, Connection, Delivery, Filler, Port};
use crate::replication::entry::{NO_BASELINE, Standing};
use crate::replication::message::Tag;
use crate::wire::{BitWriter, BunchHeader, ChannelName, Layout};

/// The longest gap code, for 32,767 channels.
const MOST_GAP_BITS: usize = 31;
/// The longest role and attachment of a whole entry.
const MOST_STANDING_BITS: usize = 83;
/// Enough for a thousand actors at each of sixteen baselines.
const MOST_MEMOS: usize = 1 << 14;

/// An encoded entry. Connections that see the same properties from the same baseline share it.
#[derive(Clone, Copy, Default)]
struct Memo {
    frame: u64,
    baseline: u64,
    visible: u64,
    /// The entry itself if it fits, and otherwise where it starts in the encoder's `spilled`.
    bits: u64,
    slot: Slot,
    len: u32,
}

/// The buffers for encoding, which all connections share.
#[derive(Default)]
pub(super) struct Encoder {
    /// A direct-mapped cache. A collision costs a second encoding and nothing else.
    memos: Vec<Memo>,
    spilled: BitWriter,
    pub message: BitWriter,
    pub indices: Vec<u16>,
    /// Score, index and bits of each pending channel, when not all of them fit.
    candidates: Vec<(f32, u16, u32)>,
}

impl Encoder {
    pub fn begin_frame(&mut self, actors: usize) {
        self.spilled.clear();
        self.memos.resize(
            (actors * 16).next_power_of_two().clamp(self.memos.len(), MOST_MEMOS),
            Memo::default(),
        );
    }

    #[inline]
    fn entry(&mut self, store: &Store, frame: u64, stream: &Stream) -> Memo {
        let (slot, baseline, visible) =
            (stream.slot.unwrap_or_default(), stream.baseline, stream.sight.visible);
        let at = (slot as usize).wrapping_add((baseline as usize).wrapping_mul(1031))
            & (self.memos.len() - 1);
        let memo = self.memos[at];
        if (memo.frame, memo.slot, memo.baseline, memo.visible) == (frame, slot, baseline, visible)
        {
            return memo;
        }
        let memo = self.encode(store, frame, slot, stream);
        // A whole entry has the role in it, which the key lacks.
        if baseline != NO_BASELINE {
            self.memos[at] = memo;
        }
        memo
    }

    fn encode(&mut self, store: &Store, frame: u64, slot: Slot, stream: &Stream) -> Memo {
        let out = &mut self.message;
        out.clear();
        store.write_update(slot, stream, out);
        let bits = match out.as_word() {
            Some(word) => word,
            None => {
                let start = self.spilled.len() as u64;
                self.spilled.append(out.reader());
                start
            }
        };
        Memo {
            frame,
            baseline: stream.baseline,
            visible: stream.sight.visible,
            bits,
            slot,
            len: out.len() as u32,
        }
    }

    #[inline]
    fn copy(&self, memo: Memo, out: &mut BitWriter) {
        if memo.len <= 64 {
            out.write(memo.bits, memo.len);
        } else {
            out.append(self.spilled.reader().slice(memo.bits as usize, memo.len as usize));
        }
    }
}

impl Store {
    /// Writes a whole entry of what `sight` allows and of the properties in `also`.
    #[inline]
    pub(super) fn write_whole(&self, slot: Slot, sight: Sight, also: u64, out: &mut BitWriter) {
        let standing = Standing {
            owned: sight.owned,
            autonomous: sight.autonomous,
            attached_to: self[slot].extras().committed_attachment,
        };
        self.source(slot).write_whole(sight.visible | also, standing, out);
    }

    #[inline]
    fn write_update(&self, slot: Slot, stream: &Stream, out: &mut BitWriter) {
        match stream.baseline {
            NO_BASELINE => self.write_whole(slot, stream.sight, 0, out),
            baseline => self.source(slot).write_changes(stream.sight.visible, baseline, out),
        }
    }
}

/// Writes one connection's pending updates into its packets.
struct StateWriter<'a> {
    store: &'a Store,
    viewer: &'a mut Viewer,
    encoder: &'a mut Encoder,
    frame: u64,
    layout: Layout,
    planned_bytes: usize,
}

impl StateWriter<'_> {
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

    fn fill(&mut self, number: u64, packet: &mut BitWriter, end: usize) {
        let viewer = &mut *self.viewer;
        if viewer.pending.is_empty() {
            return;
        }
        let before_header = packet.len();
        let header = BunchHeader { channel: viewer.state_channel.into(), ..BunchHeader::default() };
        header.write(self.layout, &ChannelName::ACTOR, 0, packet);
        let (start, mut next, mut count) = (packet.len(), 0, 0);
        viewer.pending.remove_while(|index| {
            let stream = &mut viewer.streams[usize::from(index)];
            let (memo, gap) =
                (self.encoder.entry(self.store, self.frame, stream), u32::from(index - next));
            if packet.len() + BitWriter::gamma_bits(gap) + memo.len as usize > end {
                return false;
            }
            packet.write_gamma(gap);
            self.encoder.copy(memo, packet);
            stream.last_sent = self.frame;
            viewer.sent_indices.push_back(index);
            (next, count) = (index + 1, count + 1);
            true
        });
        if count == 0 {
            return packet.truncate(before_header);
        }
        packet.fill_in(
            start - BunchHeader::LENGTH_BITS as usize,
            (packet.len() - start) as u64,
            BunchHeader::LENGTH_BITS,
        );
        viewer.sent.push_back(SentState { packet: number, frame: self.frame, count });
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
            if let Some(slot) = stream.slot.filter(|_| viewer.pending.contains(index)) {
                let out = &mut self.encoder.message;
                Tag::Update.begin(out);
                self.store.write_update(slot, stream, out);
                channels.send(index, Delivery::Unreliable, out.reader());
                stream.last_sent = self.frame;
                viewer.pending.remove(index);
            }
        }
    }

    /// Sends a connection's packets. When updates and other bunches both want more than the allowance, each get half.
    pub(super) fn send_state(
        &mut self,
        viewer: u16,
        connection: &mut Connection,
        port: &mut Port,
        allowance: usize,
    ) {
        let viewer = &mut self.viewers[viewer];
        let (ready, backlog) = connection.channels.unsent();
        let share = allowance.saturating_sub(ready + backlog).max(allowance / 2);
        let planned_bytes = viewer.pending.len()
            * (viewer.most_entry_bits + MOST_GAP_BITS + MOST_STANDING_BITS)
            / 8;
        let (store, frame, layout) = (&self.store, self.frame, connection.path.framing.layout);
        let mut writer =
            StateWriter { store, viewer, encoder: &mut self.encoder, frame, layout, planned_bytes };
        if planned_bytes > share || (planned_bytes > 0 && ready + backlog > allowance / 2) {
            writer.choose(share);
        }
        connection.flush(self.now, port, &mut writer);
        self.encoder.indices.drain(..).for_each(|index| viewer.pending.insert(index));
    }
}

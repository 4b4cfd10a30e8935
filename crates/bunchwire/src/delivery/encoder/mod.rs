//! Encodes each entry once for all the connections that need the same bits.

mod state_bunch;

pub(super) use state_bunch::EntryWriter;

use super::Frame;
use super::channels::{Bindings, Candidate};
use crate::channel::ChannelIndex;
use crate::codec::{EncodedEntry, Identity, NO_BASELINE, Relations, class_guid, write};
use crate::wire::{BitReader, BitWriter, Burst, low_mask};
use crate::world::{Slot, Store, Visibility};

/// Enough for a thousand actors at each of sixteen baselines.
const MOST_MEMOS: usize = 1 << 14;

/// What is visible of a class without conditions.
const ALL: u64 = u64::MAX;

/// Stands for the baseline in the key of a whole spawn.
const SPAWN: u64 = u64::MAX;

/// An entry is a function of the actor, the tick, the baseline and what is visible, so these are its key.
#[derive(Clone, Copy)]
struct Memo {
    tick: u64,
    baseline: u64,
    visible: u64,
    slot: Slot,
    entry: EncodedEntry,
}

impl Memo {
    fn blank() -> Self {
        Self { tick: 0, baseline: 0, visible: 0, slot: Slot::NONE, entry: EncodedEntry::default() }
    }

    /// By age, so that a steady game uses the same cache lines in every tick.
    #[inline(always)]
    fn place(memos: usize, tick: u64, slot: Slot, baseline: u64) -> usize {
        let age = if baseline == NO_BASELINE { 0 } else { tick.saturating_sub(baseline) as usize };
        slot.index().wrapping_add(age.wrapping_mul(1031)) & memos.wrapping_sub(1)
    }

    #[inline(always)]
    fn is_for(&self, tick: u64, slot: Slot, baseline: u64, visible: u64) -> bool {
        (self.tick, self.slot, self.baseline, self.visible) == (tick, slot, baseline, visible)
    }
}

/// The buffers for encoding, which the viewers of one thread share.
#[derive(Default)]
pub(super) struct Encoder {
    /// A direct-mapped cache. A collision costs a second encoding and nothing else.
    memos: Vec<Memo>,
    scratch: BitWriter,
    spilled: BitWriter,
    /// The message that is being built for an actor's channel.
    pub message: BitWriter,
    pub indices: Vec<ChannelIndex>,
    pub candidates: Vec<Candidate>,
    pub bits_by_class: Vec<u64>,
}

impl Encoder {
    pub fn begin_frame(&mut self, store: &Store) {
        self.bits_by_class.resize(store.schema().classes().len(), 0);
        self.spilled.clear();
        let memos = (store.records().len() * 16).next_power_of_two();
        self.memos.resize(memos.clamp(self.memos.len(), MOST_MEMOS), Memo::blank());
    }

    /// The entry that brings a channel's client up to date.
    #[inline]
    pub fn entry(
        &mut self,
        frame: &Frame<'_>,
        bindings: &Bindings,
        index: ChannelIndex,
    ) -> EncodedEntry {
        let (slot, baseline) = (bindings.slot(index), bindings.baseline(index));
        let latest = &frame.store.latest()[slot.index()];
        if let Some(&entry) = latest.after(baseline) {
            return entry;
        }
        let visibility = match latest.is_class_public() && baseline != NO_BASELINE {
            true => Visibility { properties: ALL, ..Visibility::default() },
            false => bindings.visibility(index),
        };
        self.find(frame, slot, baseline, visibility)
    }

    /// The entry for a client that has nothing.
    #[inline]
    pub fn whole_entry(
        &mut self,
        frame: &Frame<'_>,
        slot: Slot,
        visibility: Visibility,
    ) -> EncodedEntry {
        self.find(frame, slot, NO_BASELINE, visibility)
    }

    /// An actor's spawn, up to its contents, and the buffer in which to add those.
    #[inline]
    pub fn spawn(
        &mut self,
        frame: &Frame<'_>,
        slot: Slot,
        visibility: Visibility,
    ) -> (BitReader<'_>, &mut BitWriter) {
        let EncodedEntry { bits: [start, _], len, .. } = self.find(frame, slot, SPAWN, visibility);
        (self.spilled.reader().slice(start as usize, len.into()), &mut self.message)
    }

    /// Adds an update to [`Self::message`].
    pub fn write_update(&mut self, tick: u64, entry: EncodedEntry) {
        let before = self.message.len();
        write::update(tick, &mut self.message);
        pieces(&self.spilled, entry, |bits, len| self.message.write_exact(bits, len));
        self.count(entry.class.into(), self.message.len() - before);
    }

    #[inline]
    pub fn count(&mut self, class: usize, bits: usize) {
        self.bits_by_class[class] += bits as u64;
    }

    #[inline(always)]
    fn find(
        &mut self,
        frame: &Frame<'_>,
        slot: Slot,
        baseline: u64,
        visibility: Visibility,
    ) -> EncodedEntry {
        // A whole entry says whether the actor is owned, which only one connection's does.
        if matches!(baseline, NO_BASELINE | SPAWN) && visibility.owned {
            return self.encode(frame, slot, baseline, visibility);
        }
        let (tick, visible) = (frame.tick, visibility.properties);
        let at = Memo::place(self.memos.len(), tick, slot, baseline);
        if self.memos[at].is_for(tick, slot, baseline, visible) {
            return self.memos[at].entry;
        }
        let entry = self.encode(frame, slot, baseline, visibility);
        self.memos[at] = Memo { tick, baseline, visible, slot, entry };
        entry
    }

    #[inline(never)]
    fn encode(
        &mut self,
        frame: &Frame<'_>,
        slot: Slot,
        baseline: u64,
        visibility: Visibility,
    ) -> EncodedEntry {
        let (record, committed, out) =
            (&frame.store[slot], frame.store.committed(slot), &mut self.scratch);
        let Visibility { properties, owned, autonomous } = visibility;
        out.clear();
        if baseline == SPAWN {
            let (class_guid, parent) = (class_guid(record.class()), record.extras().parent);
            write::spawn(&Identity { actor: record.id, class_guid, parent }, frame.tick, out);
        }
        if let NO_BASELINE | SPAWN = baseline {
            let attached_to = record.extras().committed_attachment;
            committed.write_whole(properties, Relations { owned, autonomous, attached_to }, out);
        } else {
            committed.write_changes(properties & committed.changed_since(baseline), baseline, out);
        }
        let bits = out.as_field().filter(|_| baseline != SPAWN).unwrap_or_else(|| {
            // From the start of a word, it is copied faster.
            self.spilled.write(0, self.spilled.len().wrapping_neg() as u32 % 64);
            let start = self.spilled.len();
            self.spilled.append(out.reader());
            start as u128
        });
        EncodedEntry::new(bits, out.len(), record.class() as u16)
    }
}

/// Hands `write` an entry in fields of up to 56 bits.
#[inline(always)]
fn pieces(spilled: &BitWriter, entry: EncodedEntry, mut write: impl FnMut(u64, u32)) {
    let ([low, high], mut len) = (entry.bits, u32::from(entry.len));
    let mut inline = u128::from(low) | u128::from(high) << 64;
    let mut spilled = (len > 128).then(|| spilled.reader().slice(low as usize, len as usize));
    while len > 0 {
        let count = len.min(Burst::BITS);
        match &mut spilled {
            Some(spilled) => write(spilled.read(count).unwrap_or_default(), count),
            None => write(inline as u64 & low_mask(Burst::BITS), count),
        }
        (inline, len) = (inline >> Burst::BITS, len - count);
    }
}

//! Encodes each entry and spawn once for all the connections that need the same bits.

mod pool;
mod state_bunch;

use rustc_hash::FxHashMap;

pub(super) use self::pool::{EncodedEntry, EntryPool};
use super::Frame;
use super::changes::{Demand, Lag};
use super::channels::{Bindings, Candidate};
use crate::channel::ChannelIndex;
use crate::codec::motion::Baseline;
use crate::codec::{BlockWriter, Draft, Identity, Relations, class_guid, write};
use crate::wire::{BitReader, BitWriter};
use crate::world::{Slot, Store, Visibility};

/// More than the actors that one tick spawns, in all but a game's first.
const MOST_SPAWNS: usize = 4096;

/// All that an entry's bits depend on, within one tick.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct EntryKey {
    slot: Slot,
    /// The baseline's tick, with whether it is steady in the lowest bit.
    baseline: u64,
    visible: u64,
}

#[derive(Clone, Copy)]
struct Spawn {
    tick: u64,
    slot: Slot,
    visibility: Visibility,
    /// Its place in the encoder's `spawn_bits`.
    word: u32,
    len: u16,
}

/// The buffers for encoding, which the viewers of one thread share.
#[derive(Default)]
pub(super) struct Encoder {
    /// Those of this tick that are neither common nor for an owner.
    entries: FxHashMap<EntryKey, EncodedEntry>,
    pool: EntryPool,
    draft: Draft,
    /// By the low bits of the slot. A collision costs a second encoding and nothing else.
    spawns: Vec<Option<Spawn>>,
    spawn_bits: BitWriter,
    /// The message that is being built for an actor's channel.
    pub message: BitWriter,
    pub blocks: BlockWriter,
    pub indices: Vec<ChannelIndex>,
    pub candidates: Vec<Candidate>,
    pub demand: Demand,
    pub bits_by_class: Vec<u64>,
}

/// An entry, and whether it is among the frame's common ones.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    encoded: EncodedEntry,
    is_common: bool,
}

impl Entry {
    #[inline]
    pub fn len(&self) -> usize {
        self.encoded.len.into()
    }
}

impl Encoder {
    pub fn begin_frame(&mut self, store: &Store) {
        self.bits_by_class.resize(store.schema().classes().len(), 0);
        self.entries.clear();
        self.pool.clear();
        self.spawns.resize(store.records().len().next_power_of_two().min(MOST_SPAWNS), None);
        self.spawn_bits.clear();
    }

    /// The entry that brings a channel's client up to date.
    #[inline]
    pub fn entry(&mut self, frame: &Frame<'_>, bindings: &Bindings, index: ChannelIndex) -> Entry {
        let (slot, mut baseline) = (bindings.slot(index), bindings.baseline(index, frame.tick));
        if baseline == Baseline::NONE || !bindings.is_usual(index) {
            return self.find(frame, slot, baseline, bindings.visibility(index));
        }
        if let Some(change) = frame.changes.of(slot) {
            if let Some(table) = Lag::of(baseline, frame.tick).and_then(|it| frame.common.table(it))
            {
                return Entry {
                    encoded: table[frame.changes.places()[slot.index()] as usize],
                    is_common: true,
                };
            }
            // All who lack only this change need the same, unless they can carry the one before it on.
            if baseline.tick >= change.follows + u64::from(baseline.steady_age > 0) {
                baseline = Baseline::new(frame.tick - 1, false, frame.tick);
            }
        }
        let properties = frame.store.layout(slot).usual;
        self.find(frame, slot, baseline, Visibility { properties, ..Visibility::default() })
    }

    /// The entry for a client that has nothing.
    pub fn whole_entry(&mut self, frame: &Frame<'_>, slot: Slot, visibility: Visibility) -> Entry {
        self.find(frame, slot, Baseline::NONE, visibility)
    }

    /// An actor's spawn, up to its contents, and the buffer in which to add those.
    #[inline]
    pub fn spawn(
        &mut self,
        frame: &Frame<'_>,
        slot: Slot,
        visibility: Visibility,
    ) -> (BitReader<'_>, &mut BitWriter) {
        let at = slot.index() & (self.spawns.len() - 1);
        let known = self.spawns[at]
            .filter(|it| (it.tick, it.slot, it.visibility) == (frame.tick, slot, visibility));
        let Spawn { word, len, .. } = known.unwrap_or_else(|| {
            let spawn = write_spawn(frame, slot, visibility, &mut self.spawn_bits);
            self.spawns[at] = Some(spawn);
            spawn
        });
        (self.spawn_bits.reader().slice(word as usize * 64, len.into()), &mut self.message)
    }

    /// Adds an update to [`Self::message`].
    pub fn write_update(&mut self, frame: &Frame<'_>, entry: Entry) {
        let before = self.message.len();
        write::update(frame.tick, &mut self.message);
        let pool = if entry.is_common { &frame.common.pool } else { &self.pool };
        pool.copy(&entry.encoded, |bits, len| self.message.write_exact(bits, len));
        self.count(entry.encoded.class.into(), self.message.len() - before);
    }

    #[inline]
    pub fn count(&mut self, class: usize, bits: usize) {
        self.bits_by_class[class] += bits as u64;
    }

    #[inline(never)]
    fn find(
        &mut self,
        frame: &Frame<'_>,
        slot: Slot,
        baseline: Baseline,
        visibility: Visibility,
    ) -> Entry {
        let Self { entries, pool, draft, .. } = self;
        let mut encode = || {
            write_entry(frame.store, slot, baseline, visibility, draft);
            pool.keep(frame.store[slot].class(), draft)
        };
        if visibility.owned {
            return Entry { encoded: encode(), is_common: false };
        }
        let baseline = baseline.tick << 1 | u64::from(baseline.steady_age > 0);
        let key = EntryKey { slot, baseline, visible: visibility.properties };
        // The entry API would read the new entry back, from a line that is not yet in the cache.
        let encoded = entries.get(&key).copied().unwrap_or_else(|| {
            let encoded = encode();
            entries.insert(key, encoded);
            encoded
        });
        Entry { encoded, is_common: false }
    }
}

#[inline(never)]
fn write_entry(
    store: &Store,
    slot: Slot,
    baseline: Baseline,
    visibility: Visibility,
    draft: &mut Draft,
) {
    let committed = store.committed(slot);
    if baseline == Baseline::NONE {
        committed.write_no_changes(draft.writer());
        write_whole(store, slot, visibility, draft.writer());
    } else {
        draft.baseline = baseline;
        committed.write_changes(visibility.properties, std::slice::from_mut(draft));
    }
}

#[inline(never)]
fn write_spawn(
    frame: &Frame<'_>,
    slot: Slot,
    visibility: Visibility,
    out: &mut BitWriter,
) -> Spawn {
    // From the start of a word, it is copied faster.
    out.write(0, out.len().wrapping_neg() as u32 % 64);
    let (record, start) = (&frame.store[slot], out.len());
    let (class_guid, parent) = (class_guid(record.class()), record.extras().parent);
    write::spawn(&Identity { actor: record.id, class_guid, parent }, frame.tick, out);
    write_whole(frame.store, slot, visibility, out);
    Spawn {
        tick: frame.tick,
        slot,
        visibility,
        word: (start / 64) as u32,
        len: (out.len() - start) as u16,
    }
}

fn write_whole(store: &Store, slot: Slot, visibility: Visibility, out: &mut BitWriter) {
    let Visibility { properties, owned, autonomous } = visibility;
    let attached_to = store[slot].extras().committed_attachment;
    store.committed(slot).write_whole(
        properties,
        Relations { owned, autonomous, attached_to },
        out,
    );
}

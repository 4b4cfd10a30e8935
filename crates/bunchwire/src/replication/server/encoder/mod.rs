//! Encodes each entry once for all the connections that need the same bits.

mod state_bunch;

use std::ops::Range;

pub(super) use state_bunch::StateBunch;

use super::store::{Slot, Store};
use super::streams::{Sight, Streams};
use crate::replication::entry::{NO_BASELINE, Relations};
use crate::replication::layout::ClassLayout;
use crate::replication::message::{Identity, begin_update, class_guid};
use crate::wire::{BitReader, BitWriter, Burst, low_mask};

/// Enough for a thousand actors at each of sixteen baselines.
const MOST_MEMOS: usize = 1 << 14;

/// What is visible of a class without conditions.
const ALL: u64 = u64::MAX;

/// Stands for the baseline in the key of a whole spawn.
const SPAWN: u64 = u64::MAX;

/// An encoded entry.
#[derive(Clone, Copy, Default)]
#[repr(Rust, packed(4))]
pub(super) struct Encoded {
    /// The entry itself if it fits. Otherwise, and for a spawn, where it starts in the encoder's `spilled`.
    bits: [u64; 2],
    pub len: u16,
    class: u16,
}

fn halves(bits: u128) -> [u64; 2] {
    [bits as u64, (bits >> 64) as u64]
}

/// An actor's newest change, encoded when it was committed, for the clients that have all before it.
#[derive(Clone, Copy, Default)]
pub(super) struct Latest {
    entry: Encoded,
    /// The baselines that it serves are `span` frames from this one.
    since: u64,
    span: u16,
    /// Every connection sees every property of the class.
    is_public: bool,
}

impl Latest {
    pub fn of_class(class: u16, layout: &ClassLayout) -> Self {
        Self {
            entry: Encoded { class, ..Encoded::default() },
            is_public: layout.is_public(),
            ..Self::default()
        }
    }

    #[inline]
    pub fn forget(&mut self) {
        self.span = 0;
    }

    #[inline]
    pub fn set(&mut self, baselines: Range<u64>, entry: &BitWriter) {
        if let Some(bits) = entry.as_field() {
            (self.entry.bits, self.entry.len) = (halves(bits), entry.len() as u16);
            self.span = baselines.end.saturating_sub(baselines.start).min(u16::MAX.into()) as u16;
            self.since = baselines.end - u64::from(self.span);
        }
    }

    #[inline]
    fn serves(&self, baseline: u64) -> bool {
        baseline.wrapping_sub(self.since) < self.span.into()
    }
}

/// An entry is a function of the actor, the frame, the baseline and what is visible, so these are its key.
#[derive(Clone, Copy, Default)]
struct Memo {
    frame: u64,
    baseline: u64,
    visible: u64,
    slot: Slot,
    entry: Encoded,
}

impl Memo {
    /// By age, so that a steady game uses the same cache lines in every frame.
    #[inline(always)]
    fn place(memos: usize, frame: u64, slot: Slot, baseline: u64) -> usize {
        let age = if baseline == NO_BASELINE { 0 } else { frame.saturating_sub(baseline) as usize };
        (slot as usize).wrapping_add(age.wrapping_mul(1031)) & memos.wrapping_sub(1)
    }

    #[inline(always)]
    fn is_for(&self, frame: u64, slot: Slot, baseline: u64, visible: u64) -> bool {
        (self.frame, self.slot, self.baseline, self.visible) == (frame, slot, baseline, visible)
    }
}

/// The buffers for encoding, which all connections share.
#[derive(Default)]
pub(super) struct Encoder {
    /// A direct-mapped cache. A collision costs a second encoding and nothing else.
    memos: Vec<Memo>,
    scratch: BitWriter,
    spilled: BitWriter,
    /// The message that is being built for an actor's channel.
    pub message: BitWriter,
    pub indices: Vec<u16>,
    /// Score, index and bits of each pending channel, when not all of them fit.
    pub candidates: Vec<(f32, u16, u16)>,
    pub bits_by_class: Vec<u64>,
}

impl Encoder {
    pub fn begin_frame(&mut self, store: &Store) {
        self.bits_by_class.resize(store.tables.len(), 0);
        self.spilled.clear();
        let memos = (store.records.len() * 16).next_power_of_two();
        self.memos.resize(memos.clamp(self.memos.len(), MOST_MEMOS), Memo::default());
    }

    /// The entry that brings a channel's client up to date.
    #[inline]
    pub fn entry(&mut self, store: &Store, frame: u64, streams: &Streams, index: u16) -> Encoded {
        let (slot, baseline) = (streams.bound_slot(index), streams.baseline(index));
        let latest = &store.latest[slot as usize];
        if latest.serves(baseline) {
            return latest.entry;
        }
        let sight = match latest.is_public && baseline != NO_BASELINE {
            true => Sight { visible: ALL, ..Sight::default() },
            false => streams.sight(index),
        };
        self.find(store, frame, slot, baseline, sight)
    }

    /// The entry for a client that has nothing.
    #[inline]
    pub fn whole_entry(&mut self, store: &Store, frame: u64, slot: Slot, sight: Sight) -> Encoded {
        self.find(store, frame, slot, NO_BASELINE, sight)
    }

    /// An actor's spawn, up to its contents, and the buffer in which to add those.
    #[inline]
    pub fn spawn(
        &mut self,
        store: &Store,
        frame: u64,
        slot: Slot,
        sight: Sight,
    ) -> (BitReader<'_>, &mut BitWriter) {
        let Encoded { bits: [start, _], len, .. } = self.find(store, frame, slot, SPAWN, sight);
        (self.spilled.reader().slice(start as usize, len.into()), &mut self.message)
    }

    /// Makes [`Self::message`] an update.
    pub fn write_update(&mut self, frame: u64, entry: Encoded) {
        begin_update(frame, &mut self.message);
        pieces(&self.spilled, entry, |bits, len| self.message.write_exact(bits, len));
        self.bits_by_class[usize::from(entry.class)] += self.message.len() as u64;
    }

    #[inline(always)]
    fn find(
        &mut self,
        store: &Store,
        frame: u64,
        slot: Slot,
        baseline: u64,
        sight: Sight,
    ) -> Encoded {
        // A whole entry says whether the actor is owned, which only one connection's does.
        if matches!(baseline, NO_BASELINE | SPAWN) && sight.owned {
            return self.encode(store, frame, slot, baseline, sight);
        }
        let (at, visible) = (Memo::place(self.memos.len(), frame, slot, baseline), sight.visible);
        if self.memos[at].is_for(frame, slot, baseline, visible) {
            return self.memos[at].entry;
        }
        let entry = self.encode(store, frame, slot, baseline, sight);
        self.memos[at] = Memo { frame, baseline, visible, slot, entry };
        entry
    }

    #[inline(never)]
    fn encode(
        &mut self,
        store: &Store,
        frame: u64,
        slot: Slot,
        baseline: u64,
        sight: Sight,
    ) -> Encoded {
        let (record, source, out) = (&store[slot], store.source(slot), &mut self.scratch);
        out.clear();
        if baseline == SPAWN {
            let (class_guid, parent) = (class_guid(record.class.into()), record.extras().parent);
            Identity { actor: record.id, class_guid, parent }.begin_spawn(frame, out);
        }
        if let NO_BASELINE | SPAWN = baseline {
            let (Sight { visible, owned, autonomous }, attached_to) =
                (sight, record.extras().committed_attachment);
            source.write_whole(visible, Relations { owned, autonomous, attached_to }, out);
        } else {
            source.write_changes(sight.visible & source.changed_since(baseline), baseline, out);
        }
        let bits = out.as_field().filter(|_| baseline != SPAWN).unwrap_or_else(|| {
            // From the start of a word, it is copied faster.
            self.spilled.write(0, self.spilled.len().wrapping_neg() as u32 % 64);
            let start = self.spilled.len();
            self.spilled.append(out.reader());
            start as u128
        });
        Encoded { bits: halves(bits), len: out.len() as u16, class: record.class }
    }
}

/// Hands `write` an entry in fields of up to 56 bits.
#[inline(always)]
fn pieces(spilled: &BitWriter, entry: Encoded, mut write: impl FnMut(u64, u32)) {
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

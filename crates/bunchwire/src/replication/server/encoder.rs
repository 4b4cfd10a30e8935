//! Encodes each entry once for all the connections that need the same bits.

use super::store::{Slot, Store};
use super::viewer::{Sight, Stream};
use crate::replication::entry::{NO_BASELINE, Standing};
use crate::replication::message::{Tag, write_tick};
use crate::wire::BitWriter;

/// Enough for a thousand actors at each of sixteen baselines.
const MOST_MEMOS: usize = 1 << 14;

/// An encoded entry.
#[derive(Clone, Copy, Default)]
pub(super) struct Encoded {
    /// The entry itself if it fits, and otherwise where it starts in the encoder's `spilled`.
    bits: u64,
    pub len: u32,
}

/// An entry is a function of the actor, the frame, the baseline and what is visible, so these are its key.
#[derive(Clone, Copy, Default)]
struct Memo {
    frame: u64,
    baseline: u64,
    visible: u64,
    bits: u64,
    slot: Slot,
    len: u32,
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
    pub candidates: Vec<(f32, u16, u32)>,
    pub bits_by_class: Vec<u64>,
}

impl Encoder {
    pub fn begin_frame(&mut self, store: &Store) {
        let actors = store.records.len();
        self.bits_by_class.resize(store.tables.len(), 0);
        self.spilled.clear();
        self.memos.resize(
            (actors * 16).next_power_of_two().clamp(self.memos.len(), MOST_MEMOS),
            Memo::default(),
        );
    }

    /// The update that brings a stream's client up to date.
    #[inline(always)]
    pub fn entry(&mut self, store: &Store, frame: u64, stream: &Stream) -> Encoded {
        self.find(store, frame, stream.slot.unwrap_or_default(), stream.baseline, stream.sight)
    }

    /// Starts an update in [`Self::message`].
    pub fn begin_update(&mut self, frame: u64) {
        Tag::Update.begin(&mut self.message);
        write_tick(frame, &mut self.message);
    }

    /// Adds a stream's update to [`Self::message`].
    pub fn append_entry(&mut self, store: &Store, frame: u64, stream: &Stream) {
        let entry = self.entry(store, frame, stream);
        copy(&self.spilled, entry, &mut self.message);
    }

    /// Adds a whole entry to [`Self::message`].
    #[inline]
    pub fn append_whole_entry(&mut self, store: &Store, frame: u64, slot: Slot, sight: Sight) {
        let entry = self.find(store, frame, slot, NO_BASELINE, sight);
        copy(&self.spilled, entry, &mut self.message);
    }

    /// Writes a gap and an entry, unless they would pass `end`.
    #[inline(always)]
    pub fn write_after_gap(
        &self,
        gap: u32,
        entry: Encoded,
        out: &mut BitWriter,
        end: usize,
    ) -> bool {
        // The next channel's gap is one set bit, which can go in one write with a short entry.
        if gap == 0 && entry.len < 64 && out.len() + 64 <= end {
            out.write(entry.bits << 1 | 1, entry.len + 1);
            return true;
        }
        let fits = out.len() + BitWriter::gamma_bits(gap) + entry.len as usize <= end;
        if fits {
            out.write_gamma(gap);
            copy(&self.spilled, entry, out);
        }
        fits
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
        if baseline == NO_BASELINE && sight.owned {
            return self.encode(store, slot, baseline, sight);
        }
        let at = (slot as usize).wrapping_add((baseline as usize).wrapping_mul(1031))
            & (self.memos.len() - 1);
        let (memo, visible) = (&self.memos[at], sight.visible);
        if (memo.frame ^ frame)
            | u64::from(memo.slot ^ slot)
            | (memo.baseline ^ baseline)
            | (memo.visible ^ visible)
            == 0
        {
            return Encoded { bits: memo.bits, len: memo.len };
        }
        let entry @ Encoded { bits, len } = self.encode(store, slot, baseline, sight);
        self.memos[at] = Memo { frame, baseline, visible, bits, slot, len };
        entry
    }

    #[inline(never)]
    fn encode(&mut self, store: &Store, slot: Slot, baseline: u64, sight: Sight) -> Encoded {
        let (source, out) = (store.source(slot), &mut self.scratch);
        out.clear();
        if baseline == NO_BASELINE {
            let (Sight { visible, owned, autonomous }, attached_to) =
                (sight, store[slot].extras().committed_attachment);
            source.write_whole(visible, Standing { owned, autonomous, attached_to }, out);
        } else {
            source.write_changes(sight.visible, baseline, out);
        }
        let bits = out.as_word().unwrap_or_else(|| {
            let start = self.spilled.len() as u64;
            self.spilled.append(out.reader());
            start
        });
        Encoded { bits, len: out.len() as u32 }
    }
}

#[inline(always)]
fn copy(spilled: &BitWriter, entry: Encoded, out: &mut BitWriter) {
    if entry.len <= 64 {
        out.write(entry.bits, entry.len);
    } else {
        out.append(spilled.reader().slice(entry.bits as usize, entry.len as usize));
    }
}

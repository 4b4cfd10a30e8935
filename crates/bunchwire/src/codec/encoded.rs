//! Entries that are kept encoded, to be copied into many packets.

use std::ops::Range;

use super::ClassLayout;
use crate::wire::BitWriter;

#[derive(Clone, Copy, Default)]
#[repr(Rust, packed(4))]
pub(crate) struct EncodedEntry {
    /// The entry itself, if it has at most 128 bits. Otherwise, where its encoder keeps it.
    pub bits: [u64; 2],
    pub len: u16,
    pub class: u16,
}

impl EncodedEntry {
    #[inline]
    pub fn new(bits: u128, len: usize, class: u16) -> Self {
        Self { bits: [bits as u64, (bits >> 64) as u64], len: len as u16, class }
    }
}

/// An actor's newest change, encoded when it was committed, for the clients that have all before it.
#[derive(Clone, Copy, Default)]
pub(crate) struct LatestChange {
    entry: EncodedEntry,
    /// The baselines that it serves are `span` ticks from this one.
    since: u64,
    span: u16,
    is_class_public: bool,
}

impl LatestChange {
    pub fn of_class(class: u16, layout: &ClassLayout) -> Self {
        let entry = EncodedEntry { class, ..EncodedEntry::default() };
        Self { entry, is_class_public: layout.is_public(), ..Self::default() }
    }

    /// It is kept here too, so that filling a packet need not look at the actor.
    #[inline(always)]
    pub fn is_class_public(&self) -> bool {
        self.is_class_public
    }

    #[inline]
    pub fn forget(&mut self) {
        self.span = 0;
    }

    #[inline]
    pub fn set(&mut self, baselines: Range<u64>, entry: &BitWriter) {
        if let Some(bits) = entry.as_field() {
            self.entry = EncodedEntry::new(bits, entry.len(), self.entry.class);
            self.span = baselines.end.saturating_sub(baselines.start).min(u16::MAX.into()) as u16;
            self.since = baselines.end - u64::from(self.span);
        }
    }

    /// The entry, if it is the one for a client at `baseline`.
    #[inline(always)]
    pub fn after(&self, baseline: u64) -> Option<&EncodedEntry> {
        (baseline.wrapping_sub(self.since) < self.span.into()).then_some(&self.entry)
    }
}

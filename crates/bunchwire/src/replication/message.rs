//! What an actor channel carries. Each message starts with its two-bit tag.
//!
//! ```text
//! spawn:     NetGUID · class NetGUID · sub-object u1 · [parent] · whole entry · contents
//! update:    entry
//! contents:  for each variable-size property: sent u1 · [patch u1 · value or patch]
//! call:      sub-object u1 · [NetGUID] · function gamma · arguments
//! ```
//!
//! A close is empty, except that a tear-off's holds an update, and that one which also opens the
//! channel holds only a NetGUID: that of a dormant copy to remove.

use crate::wire::{BitReader, BitWriter, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tag {
    Spawn,
    Update,
    Contents,
    Call,
}

impl Tag {
    /// Starts a message in `out`, which is emptied first.
    #[inline]
    pub fn begin(self, out: &mut BitWriter) {
        out.clear();
        out.write(self as u64, 2);
    }

    #[inline]
    pub fn read(bits: &mut BitReader<'_>) -> Result<Self> {
        Ok([Self::Spawn, Self::Update, Self::Contents, Self::Call][bits.read(2)? as usize])
    }
}

/// Odd NetGUIDs stand for what both ends know by name: from 3 the classes, and then level actors.
pub(super) fn class_guid(class: usize) -> u64 {
    3 + 2 * class as u64
}

pub(super) fn is_named(guid: u64) -> bool {
    guid % 2 == 1
}

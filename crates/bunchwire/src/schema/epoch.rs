//! Which run of a server a NetGUID belongs to.
//!
//! A server that starts afresh counts its NetGUIDs from the start. An id that the game holds also
//! has its server's epoch, so it names nothing on another. The wire has only NetGUIDs.

use std::num::NonZeroU64;

use serde::{Deserialize, Serialize};

use super::{ActorId, Kind};

/// A reference's word has the NetGUID in these low bits, and the epoch above them. They last for
/// nine years of 30,000 spawns a second.
const GUID_BITS: u32 = 44;

/// A number that a server draws at its start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Epoch(u32);

impl Epoch {
    /// That of an id that was made from a bare number, and fits any server.
    pub const ANY: Self = Self(0);
    /// All NetGUIDs are below this.
    pub const GUIDS: u64 = 1 << GUID_BITS;

    pub fn from_random(random: u32) -> Self {
        Self(1 + random % ((1 << (u64::BITS - GUID_BITS)) - 1))
    }

    /// Whether [`Self::from_random`] could have given it.
    pub fn is_drawn(self) -> bool {
        (1..1 << (u64::BITS - GUID_BITS)).contains(&self.0)
    }

    #[inline]
    pub fn fits(self, other: Self) -> bool {
        self == other || self == Self::ANY || other == Self::ANY
    }

    /// The word of a reference to this NetGUID.
    #[inline]
    pub fn word(self, guid: u64) -> u64 {
        if guid >> GUID_BITS == 0 { u64::from(self.0) << GUID_BITS | guid } else { 0 }
    }

    /// The actor that a reference's word names.
    #[inline]
    pub fn read(word: u64) -> Option<ActorId> {
        let guid = NonZeroU64::new(word & ((1 << GUID_BITS) - 1))?;
        Some(ActorId::new(guid, Self((word >> GUID_BITS) as u32), u32::MAX))
    }

    /// Turns a value's references into bare NetGUIDs, and those of other epochs into none.
    pub fn strip(self, kind: &Kind, words: &mut [u64]) {
        kind.visit_references(words, &mut |word| {
            *word = Self::read(*word).filter(|id| self.fits(id.epoch())).map_or(0, ActorId::guid);
        });
    }
}

//! How far a client has followed the server from map to map.
//!
//! A client drops its level actors when it hears of the next map. So it hears of that only once the calls on
//! them have arrived.

use crate::world::Record;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum MapStage {
    Loaded,
    /// It has yet to be told of a travel, and has the level actors whose NetGUIDs are below this one.
    Leaving {
        below: u64,
    },
    Loading,
}

impl MapStage {
    /// `first_guid` is that of the new map.
    pub fn on_travel(&mut self, first_guid: u64) {
        match self {
            Self::Loaded => *self = Self::Leaving { below: first_guid },
            Self::Loading => *self = Self::Leaving { below: 0 },
            Self::Leaving { .. } => {}
        }
    }

    /// Whether this is a level actor that the server has unloaded, and the client has not.
    #[inline]
    pub fn is_leaving(self, record: &Record) -> bool {
        matches!(self, Self::Leaving { below } if record.is_level_actor() && record.id.guid() < below)
    }
}

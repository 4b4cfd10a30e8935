//! What a server's flushes have changed of its saved match.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::key::{EntryKey, Part, Subject};

/// When a match was saved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Moment {
    pub tick: u64,
    pub unix_time: Duration,
    pub status: Status,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Status {
    #[default]
    Running,
    HandedOver,
    Ended,
}

/// The changes to a match since its last delta, for [`Checkpoint::apply`](super::Checkpoint::apply).
///
/// It is cheap to make, and can go to another thread. [`Server::track_changes`](crate::Server::track_changes)
/// has an example.
#[derive(Clone)]
pub struct Delta {
    /// Each key, and where its value ends in `values`. A later one replaces an earlier one.
    entries: Vec<(EntryKey, usize)>,
    values: Vec<u8>,
    is_whole: bool,
    moment: Moment,
}

impl Delta {
    /// One that will have all of a match.
    pub(crate) fn whole() -> Self {
        Self { entries: Vec::new(), values: Vec::new(), is_whole: true, moment: Moment::default() }
    }

    /// An empty one to follow this, with room for as much.
    pub(crate) fn next(&self) -> Self {
        let room = |used: usize| if self.is_whole { 0 } else { used + used / 8 };
        Self {
            entries: Vec::with_capacity(room(self.entries.len())),
            values: Vec::with_capacity(room(self.values.len())),
            is_whole: false,
            moment: self.moment,
        }
    }

    /// Whether none follows, because the server has shut down or handed its match over.
    pub fn is_last(&self) -> bool {
        self.moment.status != Status::Running
    }

    #[cfg(feature = "host")]
    pub(crate) fn is_handover(&self) -> bool {
        self.moment.status == Status::HandedOver
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.is_whole
    }

    pub(crate) fn moment(&self) -> Moment {
        self.moment
    }

    /// Closes a tick.
    pub(crate) fn set_moment(&mut self, moment: Moment) {
        self.moment = moment;
        self.put(Subject::Match, Part::MOMENT, &moment);
    }

    /// No bytes at all remove the part.
    #[inline]
    pub(crate) fn put_bytes(&mut self, subject: Subject, part: Part, bytes: &[u8]) {
        self.values.extend_from_slice(bytes);
        self.entries.push((EntryKey::new(subject, part), self.values.len()));
    }

    /// As MessagePack, where a struct is an array of its fields.
    pub(crate) fn put(&mut self, subject: Subject, part: Part, value: &impl Serialize) {
        rmp_serde::encode::write(&mut self.values, value).expect("what we save is plain data");
        self.put_bytes(subject, part, &[]);
    }

    pub(crate) fn remove(&mut self, subject: Subject) {
        self.put_bytes(subject, Part::GONE, &[]);
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = (EntryKey, &[u8])> {
        let mut start = 0;
        self.entries
            .iter()
            .map(move |&(key, end)| (key, &self.values[std::mem::replace(&mut start, end)..end]))
    }
}

impl fmt::Debug for Delta {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Delta").field("tick", &self.moment.tick).finish_non_exhaustive()
    }
}

//! A match as it is saved, and the file that holds it.
//!
//! Here a match is only bytes under keys. The world and the session say what those mean.
//!
//! The file is the line `bunchwire-checkpoint 1` and then [blocks](crate::blocks) of entries:
//!
//! ```text
//! entry:  key, less the one before · length · value
//! key:    subject's kind u2 · its number u54 · part u8
//! ```
//!
//! A block of kind 1 is a keyframe, which replaces all before it, and one of kind 2 has changes. Each ends at a
//! whole tick. A last block that is cut short, fails its checksum or is followed only by zeros is torn, and is
//! dropped. Any other damage is an error.
//!
//! A subject is the match, a player, an actor or a named value. An empty value removes its part, and part 255 its
//! subject. The match's parts include the schema file, by which an actor's values are encoded as a call's arguments
//! are. All else is MessagePack. `key.rs` lists the parts, and each `saving/forms.rs` their fields.

mod block;
mod delta;
mod error;
mod key;

use std::collections::BTreeMap;
use std::fmt;

use serde::de::DeserializeOwned;
use smallvec::SmallVec;

pub use delta::Delta;
pub(crate) use delta::{Moment, Status};
pub use error::CheckpointError;
pub(crate) use key::{Part, Subject};

use self::block::{BlockKind, BlockWriter};
use self::key::EntryKey;

/// A whole match at one tick: its actors, its players and what the game has added.
///
/// [`Server::snapshot`](crate::Server::snapshot) makes one, and [`Server::restore`](crate::Server::restore)
/// goes on from it. It holds every secret of the match, players' tickets included. To keep one in a file,
/// use [`ServerHost::checkpoint`](crate::host).
///
/// ```
/// # use bunchwire::*;
/// # #[derive(Actor)]
/// # struct Door { open: bool }
/// # let mut bed = testkit::Testbed::new(Setup::new(Schema::builder().actor::<Door>().build()?), 0)?;
/// let door = bed.server.spawn(Door { open: true })?;
/// let bytes = bed.server.snapshot(|_| {}).to_bytes();
///
/// bed.restart_server();
/// bed.server.restore(&Checkpoint::from_bytes(&bytes)?)?;
/// assert!(bed.server[door].open);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default, PartialEq)]
pub struct Checkpoint {
    /// No value is empty. Most are an actor's few bytes.
    entries: BTreeMap<EntryKey, SmallVec<[u8; 24]>>,
    moment: Moment,
}

impl Checkpoint {
    /// Reads a file, up to the last block that is whole.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, CheckpointError> {
        Self::read(bytes).map(|(checkpoint, _)| checkpoint)
    }

    /// The same, and the length of the file without its torn end.
    pub(crate) fn read(bytes: &[u8]) -> Result<(Self, usize), CheckpointError> {
        let (blocks, len) = block::split(bytes)?;
        let keyframe = blocks.iter().rposition(|block| block.kind == BlockKind::Keyframe);
        let mut checkpoint = Self::default();
        for block in &blocks[keyframe.ok_or(CheckpointError::CutShort)?..] {
            block.for_each_entry(|key, value| _ = checkpoint.set(key, value))?;
        }
        checkpoint.moment = checkpoint.require(Subject::Match, Part::MOMENT)?;
        Ok((checkpoint, len))
    }

    /// A file that holds just this.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.keyframe(block::FORMAT.line())
    }

    /// A block that brings any file up to this.
    pub(crate) fn to_block(&self) -> Vec<u8> {
        self.keyframe(Vec::new())
    }

    fn keyframe(&self, before: Vec<u8>) -> Vec<u8> {
        let mut block = BlockWriter::new(before, BlockKind::Keyframe);
        self.entries.iter().for_each(|(&key, value)| block.push(key, value));
        block.finish()
    }

    /// Moves on by a server's deltas, in their order. Returns the bytes that, appended to a file of this
    /// checkpoint, bring that up to date too.
    pub fn apply(&mut self, deltas: &[Delta]) -> Vec<u8> {
        let mut changed = Vec::new();
        deltas.iter().for_each(|delta| self.fold(delta, |key| changed.push(key)));
        if deltas.iter().any(Delta::is_whole) {
            return self.to_block();
        }
        changed.sort_unstable();
        changed.dedup();
        let mut block = BlockWriter::new(Vec::new(), BlockKind::Changes);
        changed
            .into_iter()
            .for_each(|key| block.push(key, self.entries.get(&key).map_or(&[], |it| it)));
        block.finish()
    }

    pub(crate) fn fold(&mut self, delta: &Delta, mut on_change: impl FnMut(EntryKey)) {
        if delta.is_whole() {
            self.entries.clear();
        }
        delta
            .entries()
            .filter(|&(key, value)| self.set(key, value))
            .for_each(|(key, _)| on_change(key));
        self.moment = delta.moment();
    }

    /// Says whether that changed anything.
    fn set(&mut self, key: EntryKey, value: &[u8]) -> bool {
        if key.part() == Part::GONE {
            return self.entries.extract_if(key.siblings(), |_, _| true).count() > 0;
        }
        if value.is_empty() {
            return self.entries.remove(&key).is_some();
        }
        let held = self.entries.entry(key).or_default();
        let is_new = **held != *value;
        if is_new {
            *held = SmallVec::from_slice(value);
        }
        is_new
    }

    /// The last [tick](crate::World::tick_number) that was flushed.
    pub fn tick(&self) -> u64 {
        self.moment.tick
    }

    /// Whether its server had [shut down](crate::Server::shut_down). Such a match cannot be restored.
    pub fn has_ended(&self) -> bool {
        self.moment.status == Status::Ended
    }

    pub(crate) fn moment(&self) -> Moment {
        self.moment
    }

    pub(crate) fn bytes(&self, subject: Subject, part: Part) -> Option<&[u8]> {
        self.entries.get(&EntryKey::new(subject, part)).map(|value| &value[..])
    }

    pub(crate) fn require<T: DeserializeOwned>(
        &self,
        subject: Subject,
        part: Part,
    ) -> Result<T, CheckpointError> {
        decode(subject, self.bytes(subject, part).unwrap_or_default())
    }

    /// One part of each subject that has it, in the order of the subjects.
    pub(crate) fn each(&self, part: Part) -> impl Iterator<Item = (Subject, &[u8])> {
        let entries = self.entries.iter().filter(move |(key, _)| key.part() == part);
        entries.map(|(key, value)| (key.subject(), &value[..]))
    }
}

/// Reads what [`Delta::put`] has written.
pub(crate) fn decode<T: DeserializeOwned>(
    subject: Subject,
    bytes: &[u8],
) -> Result<T, CheckpointError> {
    rmp_serde::from_slice(bytes).map_err(|error| CheckpointError::invalid(subject, error))
}

/// It leaves out the secrets.
impl fmt::Debug for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Checkpoint").field("tick", &self.tick()).finish_non_exhaustive()
    }
}

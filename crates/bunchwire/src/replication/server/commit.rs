//! Committing: quantising an actor once, and finding what changed.

use std::sync::Arc;
use std::time::Duration;

use super::World;
use super::announce::Changed;
use super::contents::{Content, Contents};
use super::store::{Row, Slot};
use crate::bitset::ones;
use crate::replication::entry::{Source, holds, store};
use crate::replication::layout::ClassLayout;
use crate::schema::ActorId;
use crate::wire::BitWriter;
use crate::{cache, limits};

/// The words of the actor that is being committed.
pub(super) struct Scratch {
    words: Vec<u64>,
    ends: [usize; limits::PROPERTIES],
    entry: BitWriter,
}

impl Default for Scratch {
    fn default() -> Self {
        Self { words: Vec::new(), ends: [0; limits::PROPERTIES], entry: BitWriter::new() }
    }
}

impl Scratch {
    #[inline]
    fn value(&self, index: usize) -> &[u64] {
        &self.words[index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]]
    }
}

/// Whether one of an actor's turns falls after `since` and by `now`.
///
/// The turns do not depend on its changes, or a secret change would show by delaying a public one.
/// Each actor has its own phase, which spreads the work over the ticks.
#[inline]
fn is_due(actor: ActorId, interval: Duration, since: Duration, now: Duration) -> bool {
    let phase = actor.guid().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 16;
    let interval = u64::try_from(interval.as_nanos()).unwrap_or(u64::MAX);
    (now.as_nanos() as u64).wrapping_add(phase) % interval
        < now.saturating_sub(since).as_nanos() as u64
}

impl World {
    /// Commits the actors that the game touched. Those whose next update is not due stay listed.
    pub(super) fn commit_dirty(&mut self, since: Duration) {
        let mut dirty = std::mem::take(&mut self.dirty);
        let mut kept = 0;
        for at in 0..dirty.len() {
            if at % cache::BATCH == 0 {
                self.store.warm(&dirty[at..dirty.len().min(at + cache::BATCH)]);
            }
            dirty[kept] = dirty[at];
            kept += usize::from(!self.commit_if_due(dirty[at], since));
        }
        dirty.truncate(kept);
        self.dirty = dirty;
    }

    /// Says whether the actor can leave the list.
    #[inline]
    fn commit_if_due(&mut self, id: ActorId, since: Duration) -> bool {
        let Some(slot) = self.store.find(id) else { return true };
        let record = &mut self.store[slot];
        if let Some(extras) =
            record.extras.as_ref().filter(|extras| !extras.update_interval.is_zero())
            && !(record.listed.stirred || record.listed.leaving)
            && !is_due(id, extras.update_interval, since, self.now)
        {
            return false;
        }
        record.listed.dirty = false;
        if record.is_in_scene() {
            let properties = self.commit(slot, self.frame);
            if properties != 0 && !self.store[slot].subscribers.is_empty() {
                self.news.add(&self.store, Changed { slot, properties });
            }
        } else if record.is_torn_off() {
            // Nothing is sent, but views and followers still go where it goes.
            self.store[slot].position = self.local_position(slot).unwrap_or_default();
        }
        true
    }

    /// Takes a level actor's first values as those that clients already have.
    pub(super) fn commit_as_placed(&mut self, slot: Slot) {
        self.commit(slot, 0);
    }

    /// Returns the properties that changed.
    #[inline(never)]
    fn commit(&mut self, slot: Slot, frame: u64) -> u64 {
        let record = &mut self.store.records[slot as usize];
        let class = &self.store.schema.classes()[usize::from(record.class)];
        let (table, scratch) =
            (&mut self.store.tables[usize::from(record.class)], &mut self.scratch);
        scratch.words.clear();
        let all = table.layout.fixed | table.layout.variable;
        table.column.write_properties(
            record.cell as usize,
            class,
            all,
            &mut scratch.words,
            &mut scratch.ends,
        );

        let (layout, Row { words: row, changed_at, remembered }) = table.row_mut(record.cell);
        let (mut changed, mut last_change) = (0, 0);
        for field in &layout.fixed_fields {
            let (place, value) = (&mut row[field.words.clone()], scratch.value(field.index));
            let changed_at = &mut changed_at[field.index];
            last_change = last_change.max(*changed_at);
            if let Some(motion) = &field.motion {
                let distance @ 1.. = motion.step(place, value) else { continue };
                // A later subscriber starts from a later frame, so an unwatched actor needs no past.
                if !record.subscribers.is_empty() {
                    let history = record.history.get_or_insert_with(|| motion.new_history());
                    motion.remember(history, &mut remembered[motion.ring], *changed_at, distance);
                }
            } else if holds(place, value) {
                continue;
            } else {
                store(place, value);
            }
            (*changed_at, changed) = (frame, changed | field.bit);
        }
        if changed != 0 && !record.subscribers.is_empty() {
            let latest = &mut self.store.latest[slot as usize];
            latest.forget();
            if changed & !layout.public == 0 {
                let history = record.history.as_deref();
                let source = Source { class, layout, row, changed_at, remembered, history };
                let baselines = last_change.max(1)..frame;
                scratch.entry.clear();
                source.write_changes(changed, baselines.start, &mut scratch.entry);
                latest.set(baselines, &scratch.entry);
            }
        }
        if let Some(index) = class
            .position
            .filter(|index| changed >> index & 1 == 1 || record.listed.stirred || frame == 0)
        {
            record.position = class.properties[index].kind.position(scratch.value(index));
            if !record.listed.stirred {
                self.changes.moved.push(record.id);
            }
        }
        if layout.variable != 0 {
            changed |= self.commit_contents(slot, frame);
        }
        changed
    }

    #[inline(never)]
    fn commit_contents(&mut self, slot: Slot, frame: u64) -> u64 {
        let record = &mut self.store.records[slot as usize];
        let class = &self.store.schema.classes()[usize::from(record.class)];
        let (layout, Row { changed_at, .. }) =
            self.store.tables[usize::from(record.class)].row_mut(record.cell);
        let contents =
            record.contents.get_or_insert_with(|| Arc::new(Contents::empty(class, layout)));
        let mut changed = 0;
        for index in ones(layout.variable) {
            let (rank, value) =
                (ClassLayout::rank(layout.variable, index), self.scratch.value(index));
            if contents.0[rank].words == value {
                continue;
            }
            let room = limits::CONTENT_BYTES * 8 + contents.0[rank].bits - contents.bits();
            let refusal = match class.properties[index].kind.check(value) {
                Ok(bits) if bits <= room => {
                    Arc::make_mut(contents).0[rank] = Content::new(value.to_vec(), bits, frame);
                    changed_at[index] = frame;
                    changed |= 1 << index;
                    continue;
                }
                Ok(_) => format!(
                    "the actor's text, bytes, lists and maps would pass {} bytes",
                    limits::CONTENT_BYTES
                ),
                Err(error) => error.to_string(),
            };
            let extras = record.extras.get_or_insert_default();
            if !std::mem::replace(&mut extras.is_over_limit, true) {
                let property = &class.properties[index].name;
                self.warnings.push(format!(
                    "{property} of {} {} is not sent: {refusal}",
                    class.name, record.id
                ));
            }
        }
        if let Some(extras) = record.extras.as_mut().filter(|_| changed != 0) {
            extras.is_over_limit = false;
        }
        changed
    }
}

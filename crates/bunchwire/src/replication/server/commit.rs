//! Committing: quantising an actor once, and finding what changed.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::World;
use super::announce::Changed;
use super::contents::Contents;
use super::store::{Row, Slot};
use crate::bitset::ones;
use crate::replication::entry::{Source, holds, store};
use crate::schema::{ActorId, watch_clamps};
use crate::wire::BitWriter;
use crate::{cache, limits};

/// The words of the actor that is being committed.
pub(super) struct Scratch {
    pub words: Vec<u64>,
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
    fn span(&self, index: usize) -> Range<usize> {
        index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]
    }

    #[inline]
    fn value(&self, index: usize) -> &[u64] {
        &self.words[self.span(index)]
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
            let point = self.local_point(slot).unwrap_or_default();
            self.store[slot].position = point.map(|axis| axis as f32);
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
        let ((), is_clamped) = watch_clamps(|| {
            let Scratch { words, ends, .. } = scratch;
            table.column.write_properties(record.cell as usize, class, all, words, ends);
        });
        for index in ones(table.layout.with_references) {
            let span = scratch.span(index);
            self.store.epoch.strip(&class.properties[index].kind, &mut scratch.words[span]);
        }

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
        let (has_contents, is_off_range) = (layout.variable != 0, record.is_off_range);
        let position = class
            .position
            .filter(|index| changed >> index & 1 == 1 || record.listed.stirred || frame == 0)
            .map(|index| class.properties[index].kind.position(scratch.value(index)));
        if has_contents {
            changed |= self.commit_contents(slot, frame);
        }
        if is_clamped || is_off_range {
            self.on_clamped(slot);
        } else if let Some(position) = position {
            self.move_to(slot, position);
        }
        changed
    }

    #[inline]
    pub(super) fn move_to(&mut self, slot: Slot, position: [f32; 3]) {
        let record = &mut self.store[slot];
        if std::mem::replace(&mut record.position, position) != position && !record.listed.stirred {
            self.changes.moved.push(record.id);
        }
    }

    #[inline(never)]
    fn commit_contents(&mut self, slot: Slot, frame: u64) -> u64 {
        let record = &mut self.store.records[slot as usize];
        let class = &self.store.schema.classes()[usize::from(record.class)];
        let (layout, Row { changed_at, .. }) =
            self.store.tables[usize::from(record.class)].row_mut(record.cell);
        let contents =
            record.contents.get_or_insert_with(|| Arc::new(Contents::empty(class, layout)));
        let (changed, refusals) =
            Contents::update(contents, class, layout, frame, |index| self.scratch.value(index));
        ones(changed).for_each(|index| changed_at[index] = frame);

        let (known, mut over_limit) = (record.extras().over_limit, 0);
        for (index, refusal) in refusals {
            over_limit |= 1 << index;
            if known >> index & 1 == 0 {
                let (property, class, actor) =
                    (&class.properties[index].name, &class.name, record.id);
                self.warnings.push(format!("{property} of {class} {actor} is not sent: {refusal}"));
            }
        }
        if over_limit != known {
            record.extras_mut().over_limit = over_limit;
        }
        changed
    }
}

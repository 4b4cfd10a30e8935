//! Committing: quantising each touched actor once, and finding what changed.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::store::ActorMut;
use super::table::Row;
use super::warnings::Warnings;
use super::{ActorState, Journal, PropertyChange, Record, Slot, Store};
use crate::codec::motion::Trail;
use crate::codec::{Contents, holds, store};
use crate::mask::ones;
use crate::schema::{ActorId, Clamped, Epoch, watch_clamps};
use crate::{buffers, cache, limits};

/// The tick that a level actor's first values count as being from. Every client has them already.
const AS_PLACED: u64 = 0;

pub(super) struct Committer {
    /// The flush that is running or comes next. It serves as the version of every value.
    tick: u64,
    now: Duration,
    /// The actors whose records say that they are dirty, and maybe some that are gone.
    dirty: Vec<ActorId>,
    values: Quantised,
}

/// The words of every property of the actor that is being committed.
struct Quantised {
    words: Vec<u64>,
    ends: [usize; limits::PROPERTIES],
}

impl Committer {
    pub fn new(tick: u64) -> Self {
        let values = Quantised { words: Vec::new(), ends: [0; limits::PROPERTIES] };
        Self { tick, now: Duration::ZERO, dirty: Vec::new(), values }
    }

    #[inline]
    pub fn tick(&self) -> u64 {
        self.tick
    }

    #[inline]
    pub fn now(&self) -> Duration {
        self.now
    }

    pub fn advance(&mut self) {
        self.tick += 1;
    }

    pub fn is_idle(&self) -> bool {
        self.dirty.is_empty()
    }

    pub fn dirty(&self) -> &[ActorId] {
        &self.dirty
    }

    #[inline]
    pub fn mark_dirty(&mut self, record: &mut Record) {
        if !std::mem::replace(&mut record.is_dirty, true) {
            self.dirty.push(record.id);
        }
    }

    /// Commits the actors that the game touched. Those whose next update is not due stay dirty.
    pub fn commit_dirty(
        &mut self,
        store: &mut Store,
        now: Duration,
        is_watched: impl Fn(Slot) -> bool,
        journal: &mut Journal,
        warnings: &mut Warnings,
    ) {
        let since = std::mem::replace(&mut self.now, now);
        let (mut dirty, mut kept) = (std::mem::take(&mut self.dirty), 0);
        for at in 0..dirty.len() {
            if let Some(&ahead) = dirty.get(at + cache::LEAD) {
                store.prefetch_trails(Slot::of(ahead));
            }
            let Some(slot) = store.find(dirty[at]) else { continue };
            if is_due(&store[slot], since, now) {
                self.commit(store, slot, is_watched(slot), journal, warnings);
            } else {
                dirty[kept] = dirty[at];
                kept += 1;
            }
        }
        buffers::truncate(&mut dirty, kept);
        self.dirty = dirty;
    }

    pub fn commit_as_placed(&mut self, store: &mut Store, slot: Slot, warnings: &mut Warnings) {
        self.commit_values(store, slot, AS_PLACED, false, warnings);
    }

    #[inline]
    fn commit(
        &mut self,
        store: &mut Store,
        slot: Slot,
        is_watched: bool,
        journal: &mut Journal,
        warnings: &mut Warnings,
    ) {
        store[slot].is_dirty = false;
        if store[slot].is_in_scene() {
            let was_at = store[slot].position;
            let change = self.commit_values(store, slot, self.tick, is_watched, warnings);
            if change.properties != 0 {
                journal.changes.push(change);
            }
            let record = &mut store[slot];
            if !std::mem::take(&mut record.is_forced) {
                if record.position != was_at {
                    journal.moved.push(record.id);
                }
            } else if let Some(extras) = &mut record.extras {
                extras.committed_attachment = extras.attached_to;
            }
        } else if store[slot].state == ActorState::TornOff {
            // Nothing is sent, but views and followers still go where it goes.
            let point = store.local_point(slot).unwrap_or_default();
            store[slot].position = point.map(|axis| axis as f32);
        }
    }

    #[inline(always)]
    fn commit_values(
        &mut self,
        store: &mut Store,
        slot: Slot,
        tick: u64,
        is_watched: bool,
        warnings: &mut Warnings,
    ) -> PropertyChange {
        let (epoch, mut actor) = (store.epoch(), store.actor_mut(slot));
        let is_clamped = self.values.take(&actor, epoch);
        let mut change = self.commit_row(&mut actor, tick, is_watched);
        if actor.table.layout().variable != 0 {
            change.properties |= self.commit_contents(&mut actor, tick, warnings);
        }
        let ActorMut { record, class, .. } = actor;
        if is_clamped || record.is_off_range {
            follow_up_clamps(store, slot, warnings);
        } else if let Some(index) = class.position
            && (change.properties >> index & 1 == 1 || record.is_forced || tick == AS_PLACED)
        {
            record.position = class.properties[index].kind.position(self.values.of(index));
        }
        change
    }

    #[inline(always)]
    fn commit_row(&self, actor: &mut ActorMut<'_>, tick: u64, is_watched: bool) -> PropertyChange {
        let ActorMut { record, table, .. } = actor;
        let (layout, Row { words: row, changed_at, remembered }) = table.row_mut(record.cell());
        let (mut changed, mut last_change) = (0, 0);
        for field in &layout.fixed_fields {
            let (place, value) = (&mut row[field.words.clone()], self.values.of(field.index));
            let changed_at = &mut changed_at[field.index];
            last_change = last_change.max(*changed_at);
            if let Some(motion) = &field.motion {
                let Some(stride) = motion.step(place, value) else { continue };
                // A later subscriber starts from a later tick, so an unwatched actor needs no past.
                if is_watched {
                    if record.trails.is_empty() {
                        record.trails = vec![Trail::EMPTY; layout.moving_properties].into();
                    }
                    record.trails[motion.rank].remember(
                        &mut remembered[motion.rank],
                        stride,
                        tick - *changed_at,
                    );
                }
            } else if holds(place, value) {
                continue;
            } else {
                store(place, value);
            }
            (*changed_at, changed) = (tick, changed | field.bit);
        }
        PropertyChange { actor: record.id, properties: changed, follows: last_change }
    }

    #[inline(never)]
    fn commit_contents(&self, actor: &mut ActorMut<'_>, tick: u64, warnings: &mut Warnings) -> u64 {
        let ActorMut { record, class, table, .. } = actor;
        let (layout, Row { changed_at, .. }) = table.row_mut(record.cell());
        let contents =
            record.contents.get_or_insert_with(|| Arc::new(Contents::empty(class, layout)));
        let (changed, refusals) =
            Contents::update(contents, class, layout, tick, |index| self.values.of(index));
        ones(changed).for_each(|index| changed_at[index] = tick);

        let (known, mut over_limit) = (record.extras().over_limit, 0);
        for (index, refusal) in refusals {
            over_limit |= 1 << index;
            if known >> index & 1 == 0 {
                let (property, class, actor) =
                    (&class.properties[index].name, &class.name, record.id);
                warnings.push(format!("{property} of {class} {actor} is not sent: {refusal}"));
            }
        }
        if over_limit != known {
            record.extras_mut().over_limit = over_limit;
        }
        changed
    }
}

impl Quantised {
    /// Quantises an actor, and says whether that clamped anything.
    #[inline(always)]
    fn take(&mut self, ActorMut { record, class, table, .. }: &ActorMut<'_>, epoch: Epoch) -> bool {
        let (layout, Self { words, ends }) = (table.layout(), &mut *self);
        words.clear();
        let ((), is_clamped) = watch_clamps(|| {
            let all = layout.fixed | layout.variable;
            table.column().write_properties(record.cell(), class, all, words, ends);
        });
        for index in ones(layout.with_references) {
            let span = self.span(index);
            epoch.strip(&class.properties[index].kind, &mut self.words[span]);
        }
        is_clamped
    }

    #[inline]
    fn span(&self, index: usize) -> Range<usize> {
        index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]
    }

    #[inline]
    fn of(&self, index: usize) -> &[u64] {
        &self.words[self.span(index)]
    }
}

/// Whether an actor is to be committed by a flush at `now`, the last having been at `since`.
///
/// The turns of one with an update frequency do not depend on its changes, or a secret change would
/// show by delaying a public one. Each actor has its own phase, which spreads the work over the ticks.
#[inline]
fn is_due(record: &Record, since: Duration, now: Duration) -> bool {
    let interval = record.extras.as_ref().map_or(Duration::ZERO, |extras| extras.update_interval);
    if interval.is_zero() || record.is_forced || record.is_retiring {
        return true;
    }
    let phase = record.id.guid().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 16;
    let interval = u64::try_from(interval.as_nanos()).unwrap_or(u64::MAX);
    (now.as_nanos() as u64).wrapping_add(phase) % interval
        < now.saturating_sub(since).as_nanos() as u64
}

/// Warns of the values that are beyond their ranges, and goes on by the true position.
#[cold]
fn follow_up_clamps(store: &mut Store, slot: Slot, warnings: &mut Warnings) {
    for index in 0..store.class(slot).properties.len() {
        if watch_clamps(|| store.current(slot, index)).1 {
            warnings.on_clamped(store, slot, Clamped::Property(index));
        }
    }
    if let Some((point, index)) = store.local_point(slot).zip(store.class(slot).position) {
        let sent = store.class(slot).properties[index].kind.point(&store.current(slot, index));
        let record = &mut store[slot];
        (record.is_off_range, record.position) = (point != sent, point.map(|axis| axis as f32));
    }
}

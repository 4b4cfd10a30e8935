//! The tick's uniform changes, side by side, with the entries that most clients will need of them.
//!
//! A change is *uniform* if every client with the [usual](crate::codec::ClassLayout::usual) view of its
//! actor needs it, and none can have a dormant copy.

use super::encoder::{EncodedEntry, EntryPool};
use crate::codec::Draft;
use crate::codec::motion::Baseline;
use crate::world::{PropertyChange, Slot, Store};

/// Baselines of up to this age have a [`Lag`].
const AGES: usize = 32;

/// How far behind a baseline is, and whether it is steady. Clients with one lag need the same entries.
#[derive(Clone, Copy)]
pub(super) struct Lag(usize);

impl Lag {
    const COUNT: usize = 2 * AGES;

    #[inline]
    pub fn of(baseline: Baseline, tick: u64) -> Option<Self> {
        let age = tick.wrapping_sub(baseline.tick + 1);
        (age < AGES as u64).then(|| Self(2 * age as usize + usize::from(baseline.steady_age > 0)))
    }

    fn baseline(self, tick: u64) -> Baseline {
        Baseline::new(tick.saturating_sub(self.0 as u64 / 2 + 1), self.0 % 2 == 1, tick)
    }
}

/// By lag, how many entries a flush has wanted.
pub(super) struct Demand([usize; Lag::COUNT]);

impl Default for Demand {
    fn default() -> Self {
        Self([0; Lag::COUNT])
    }
}

impl Demand {
    #[inline]
    pub fn add(&mut self, lag: Lag, entries: usize) {
        self.0[lag.0] += entries;
    }

    pub fn take_from(&mut self, other: &mut Self) {
        self.0.iter_mut().zip(&mut other.0).for_each(|(own, other)| *own += std::mem::take(other));
    }
}

/// Which actors have a uniform change.
#[derive(Default)]
pub(super) struct Changes {
    /// By slot, the place of an actor's change, counted from 1.
    places: Vec<u32>,
    changes: Vec<PropertyChange>,
    earlier: Vec<PropertyChange>,
}

impl Changes {
    /// Takes the changes of a new tick. `on_toggled` gets the actors that have one now or had one before, but not both.
    pub fn replace(
        &mut self,
        slots: usize,
        changes: impl Iterator<Item = PropertyChange>,
        mut on_toggled: impl FnMut(Slot),
    ) {
        self.places.resize(slots, 0);
        std::mem::swap(&mut self.changes, &mut self.earlier);
        self.changes.clear();
        for change in changes {
            self.changes.push(change);
            let slot = Slot::of(change.actor);
            if std::mem::replace(&mut self.places[slot.index()], self.changes.len() as u32) == 0 {
                on_toggled(slot);
            }
        }
        for slot in self.earlier.iter().map(|change| Slot::of(change.actor)) {
            let place = &mut self.places[slot.index()];
            if self.changes.get(*place as usize - 1).is_none_or(|it| Slot::of(it.actor) != slot) {
                *place = 0;
                on_toggled(slot);
            }
        }
    }

    pub fn len(&self) -> usize {
        self.changes.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    /// By slot, a number that is 0 unless the actor has a change.
    #[inline]
    pub fn places(&self) -> &[u32] {
        &self.places
    }

    #[inline]
    pub fn contains(&self, slot: Slot) -> bool {
        self.places.get(slot.index()).is_some_and(|&place| place != 0)
    }

    #[inline]
    pub fn of(&self, slot: Slot) -> Option<&PropertyChange> {
        self.changes.get((*self.places.get(slot.index())? as usize).wrapping_sub(1))
    }
}

/// The entries of all [`Changes`], for the lags that are common.
///
/// Encoding an actor for several lags in a row costs a fraction of coming back to it for each.
pub(super) struct CommonEntries {
    /// A table for each lag, by the place of the change. Each starts with a blank entry.
    entries: Vec<EncodedEntry>,
    table_len: usize,
    /// By lag, which table it has.
    tables: [Option<u8>; Lag::COUNT],
    /// One for each table.
    drafts: Vec<Draft>,
    pub pool: EntryPool,
    pub demand: Demand,
}

impl Default for CommonEntries {
    fn default() -> Self {
        let (entries, drafts, pool, demand) = Default::default();
        Self { entries, table_len: 0, tables: [None; Lag::COUNT], drafts, pool, demand }
    }
}

impl CommonEntries {
    /// Encodes for the lags at which, when there last were changes, each entry would have been used.
    #[inline(never)]
    pub fn encode(&mut self, store: &Store, Changes { changes, .. }: &Changes, tick: u64) {
        self.table_len = changes.len() + 1;
        self.entries.clear();
        if changes.is_empty() {
            return;
        }
        let mut count = 0;
        for (lag, (table, wanted)) in self.tables.iter_mut().zip(&mut self.demand.0).enumerate() {
            *table = (std::mem::take(wanted) >= changes.len()).then_some(count as u8);
            if table.is_some() {
                self.drafts.resize_with(self.drafts.len().max(count + 1), Draft::default);
                (self.drafts[count].baseline, count) = (Lag(lag).baseline(tick), count + 1);
            }
        }
        self.pool.clear();
        self.entries.resize(count * self.table_len, EncodedEntry::BLANK);
        let tables = Tables { entries: &mut self.entries, pool: &mut self.pool, store, changes };
        // One lag is the rule on a LAN, and knowing that takes a loop out of every property.
        match &mut self.drafts[..count] {
            [] => {}
            [only] => tables.fill(std::slice::from_mut(only)),
            drafts => tables.fill(drafts),
        }
    }

    /// The entries for a lag, by the [place](Changes::places) of the change.
    #[inline]
    pub fn table(&self, lag: Lag) -> Option<&[EncodedEntry]> {
        let start = usize::from(self.tables[lag.0]?) * self.table_len;
        self.entries.get(start..start + self.table_len)
    }
}

struct Tables<'a> {
    entries: &'a mut [EncodedEntry],
    pool: &'a mut EntryPool,
    store: &'a Store,
    changes: &'a [PropertyChange],
}

impl Tables<'_> {
    /// Fills a table for each draft's baseline.
    #[inline(always)]
    fn fill(self, drafts: &mut [Draft]) {
        let Self { entries, pool, store, changes } = self;
        for (at, change) in changes.iter().enumerate() {
            let (slot, mut place) = (Slot::of(change.actor), at + 1);
            let (committed, class) = (store.committed(slot), store[slot].class());
            committed.write_changes(committed.layout.usual, drafts);
            for draft in &mut *drafts {
                (entries[place], place) = (pool.keep(class, draft), place + changes.len() + 1);
            }
        }
    }
}

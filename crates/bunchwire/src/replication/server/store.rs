//! Where actors live: a record for each, and for each class a table of values and committed words.

use std::any::Any;
use std::num::NonZeroU64;
use std::ops::{Index, IndexMut};
use std::time::Duration;

use rustc_hash::FxHashMap;
use slab::Slab;

use super::encoder::Latest;
use super::record::{Life, Listed, Record};
use crate::cache;
use crate::replication::entry::Source;
use crate::replication::layout::ClassLayout;
use crate::replication::motion;
use crate::schema::{Actor, ActorId, Column, Epoch, Kind, Schema};

/// An actor's place in the store. Unlike its NetGUID, it is used again.
pub(in crate::replication) type Slot = u32;

pub(super) struct Table {
    pub layout: ClassLayout,
    /// The game's own values.
    pub column: Box<dyn Column>,
    /// For each cell, the three parts of a [`Row`].
    rows: Vec<u64>,
    /// By cell.
    pub slots: Vec<Slot>,
}

/// What is committed of one actor's fixed-size properties.
pub(super) struct Row<'a> {
    pub words: &'a mut [u64],
    /// By property, the frame of its last change.
    pub changed_at: &'a mut [u64],
    /// For each moving property, how many steps the actor's history has been given.
    pub remembered: &'a mut [u64],
}

impl Table {
    #[inline]
    fn stride(&self) -> usize {
        self.layout.row_words + self.layout.fields.len() + self.layout.moving_properties
    }

    #[inline]
    pub fn row_mut(&mut self, cell: u32) -> (&ClassLayout, Row<'_>) {
        let stride = self.stride();
        let (words, rest) =
            self.rows[cell as usize * stride..][..stride].split_at_mut(self.layout.row_words);
        let (changed_at, remembered) = rest.split_at_mut(self.layout.fields.len());
        (&self.layout, Row { words, changed_at, remembered })
    }

    #[inline]
    pub fn values<T: Actor>(&self) -> Option<&Slab<T>> {
        (self.column.as_ref() as &dyn Any).downcast_ref()
    }

    #[inline]
    pub fn values_mut<T: Actor>(&mut self) -> Option<&mut Slab<T>> {
        (self.column.as_mut() as &mut dyn Any).downcast_mut()
    }
}

pub(in crate::replication) struct Store {
    pub(super) schema: Schema,
    pub(super) epoch: Epoch,
    pub(super) tables: Vec<Table>,
    pub(super) records: Vec<Record>,
    /// By slot too. Filling a packet needs nothing else of most actors.
    pub(super) latest: Vec<Latest>,
    vacant: Vec<Slot>,
    /// For the ids that come without a usable hint, such as those in properties.
    by_guid: FxHashMap<u64, Slot>,
}

impl Store {
    pub(super) fn new(schema: Schema, epoch: Epoch) -> Self {
        let table = |(class, layout)| Table {
            layout,
            column: schema.new_column(class),
            rows: Vec::new(),
            slots: Vec::new(),
        };
        let tables = ClassLayout::of_all(&schema).into_iter().enumerate().map(table).collect();
        Self {
            schema,
            epoch,
            tables,
            records: Vec::new(),
            latest: Vec::new(),
            vacant: Vec::new(),
            by_guid: FxHashMap::default(),
        }
    }

    /// Records in use, those of ended actors included.
    pub(super) fn len(&self) -> usize {
        self.by_guid.len()
    }

    /// The slot of an actor that has a record, even if it has ended.
    #[inline]
    pub fn find(&self, id: ActorId) -> Option<Slot> {
        match self.records.get(id.slot_hint()) {
            Some(record) if record.id == id && record.life != Life::Vacant => {
                Some(id.slot_hint() as Slot)
            }
            _ => self.by_guid.get(&id.guid()).copied().filter(|_| self.epoch.fits(id.epoch())),
        }
    }

    /// The slot of an actor that the game can reach.
    #[inline]
    pub fn present(&self, id: ActorId) -> Option<Slot> {
        self.find(id).filter(|&slot| self[slot].is_present())
    }

    pub fn iter(&self) -> impl Iterator<Item = &Record> {
        self.records.iter().filter(|record| record.life != Life::Vacant)
    }

    /// Makes the record of a value that is already in its class's column.
    pub(super) fn insert(&mut self, guid: NonZeroU64, class: usize, cell: usize) -> Slot {
        let slot = self.vacant.pop().unwrap_or(self.records.len() as Slot);
        let (description, table) = (&self.schema.classes()[class], &mut self.tables[class]);
        let row = cell * table.stride()..(cell + 1) * table.stride();
        table.rows.resize(table.rows.len().max(row.end), 0);
        table.rows[row].fill(0);
        table.slots.resize(table.slots.len().max(cell + 1), slot);
        table.slots[cell] = slot;
        let mut record = Record {
            id: ActorId::new(guid, self.epoch, slot),
            life: Life::Replicated,
            listed: Listed::default(),
            class: class as u16,
            cell: cell as u32,
            position: [0.0; 3],
            is_off_range: false,
            priority: description.priority,
            player: None,
            relevancy: description.relevancy,
            subscribers: Vec::new(),
            detached_channels: 0,
            history: None,
            contents: None,
            extras: None,
        };
        if let Some(frequency) = description.update_frequency {
            record.extras_mut().update_interval = interval(frequency);
        }
        match self.records.get_mut(slot as usize) {
            Some(vacant) => {
                *vacant = Record { subscribers: std::mem::take(&mut vacant.subscribers), ..record }
            }
            None => self.records.push(record),
        }
        self.latest.resize(self.records.len(), Latest::default());
        self.latest[slot as usize] = Latest::of_class(class as u16, &table.layout);
        self.by_guid.insert(guid.get(), slot);
        slot
    }

    /// Frees the record of an ended actor, once no connection needs it. A destroyed level actor's
    /// stays until its level goes, for those who join later.
    #[inline]
    pub(super) fn release_if_done(&mut self, slot: Slot) {
        let record = &mut self.records[slot as usize];
        let Life::Ended(reason) = record.life else { return };
        let is_remembered =
            record.is_level_actor() && reason != crate::wire::CloseReason::LevelUnloaded;
        if record.detached_channels == 0
            && record.subscribers.is_empty()
            && !record.listed.leaving
            && !is_remembered
        {
            self.tables[usize::from(record.class)].column.remove(record.cell as usize);
            self.by_guid.remove(&record.id.guid());
            (record.life, record.history, record.contents, record.extras) =
                (Life::Vacant, None, None, None);
            self.vacant.push(slot);
        }
    }

    #[inline]
    pub(super) fn layout(&self, slot: Slot) -> &ClassLayout {
        &self.tables[usize::from(self[slot].class)].layout
    }

    #[inline]
    pub(super) fn class(&self, slot: Slot) -> &crate::schema::Class {
        &self.schema.classes()[usize::from(self[slot].class)]
    }

    #[inline]
    pub(super) fn source(&self, slot: Slot) -> Source<'_> {
        let record = &self[slot];
        let table = &self.tables[usize::from(record.class)];
        let (row, rest) = table.rows[record.cell as usize * table.stride()..][..table.stride()]
            .split_at(table.layout.row_words);
        let (changed_at, remembered) = rest.split_at(table.layout.fields.len());
        Source {
            remembered,
            class: self.class(slot),
            layout: &table.layout,
            row,
            changed_at,
            history: record.history.as_deref(),
        }
    }

    /// Brings what these actors have on the heap into the cache: where their next steps go, and their subscribers.
    pub(super) fn warm(&self, actors: &[ActorId]) {
        let records = actors.iter().map(|id| &self.records[id.slot_hint()]);
        cache::warm(records.filter_map(|record| {
            let (history, table) =
                (record.history.as_deref()?, &self.tables[usize::from(record.class)]);
            let rings = table.layout.moving_properties;
            let count = table.rows[(record.cell as usize + 1) * table.stride() - rings];
            let subscriber = record.subscribers.first().map_or(0, |first| first.viewer);
            Some(motion::next_place(history, count, rings) ^ u64::from(subscriber))
        }));
    }

    /// A property's words as the game's value has them now.
    pub(super) fn current(&self, slot: Slot, property: usize) -> Vec<u64> {
        self.current_as(slot, property, &self.class(slot).properties[property].kind)
    }

    /// The same in another kind that suits the property's Rust type.
    pub(super) fn current_as(&self, slot: Slot, property: usize, kind: &Kind) -> Vec<u64> {
        let (record, mut words) = (&self[slot], Vec::new());
        self.tables[usize::from(record.class)].column.write_property(
            record.cell as usize,
            property,
            kind,
            &mut words,
        );
        words
    }

    /// Changes a property of the game's value.
    pub(super) fn assign(&mut self, slot: Slot, property: usize, words: &[u64]) {
        let record = &mut self.records[slot as usize];
        let class = &self.schema.classes()[usize::from(record.class)];
        if record.is_off_range && class.position == Some(property) {
            record.extras_mut().unclamped_position = None;
        }
        let kind = &class.properties[property].kind;
        self.tables[usize::from(record.class)].column.read_property(
            record.cell as usize,
            property,
            kind,
            words,
        );
    }

    /// Gives back to a position what [`Self::assign`] has just lost of it.
    pub(super) fn assign_unclamped(&mut self, slot: Slot, point: [f64; 3]) {
        let record = &mut self.records[slot as usize];
        let class = &self.schema.classes()[usize::from(record.class)];
        let Some(index) = class.position else { return };
        let (column, raw) = (
            &mut self.tables[usize::from(record.class)].column,
            class.properties[index].kind.unquantised(),
        );
        if !column.set_unquantised(record.cell as usize, index, &raw, point) {
            record.extras_mut().unclamped_position = Some(point);
        }
        record.is_off_range = true;
    }
}

/// The time between updates, at a frequency above zero.
pub(super) fn interval(frequency: f32) -> Duration {
    Duration::try_from_secs_f32(frequency.recip()).unwrap_or(Duration::MAX)
}

impl Index<Slot> for Store {
    type Output = Record;

    #[inline]
    fn index(&self, slot: Slot) -> &Record {
        &self.records[slot as usize]
    }
}

impl IndexMut<Slot> for Store {
    #[inline]
    fn index_mut(&mut self, slot: Slot) -> &mut Record {
        &mut self.records[slot as usize]
    }
}

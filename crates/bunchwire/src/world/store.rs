//! Where actors live: a record for each, and a table for each class.

use std::num::NonZeroU64;
use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;

use super::table::{ClassTable, Row};
use super::{ActorState, Record};
use crate::codec::{ClassLayout, Committed};
use crate::schema::{ActorId, Class, Epoch, Kind, Schema, Transform, watch_clamps};

/// The square of a distance between any two such coordinates is a finite `f32`.
const FURTHEST: f64 = 1e18;

/// An actor's place in the store. Unlike its NetGUID, it is used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Slot(u32);

impl Slot {
    /// Lies beyond every table, for a place that has no actor.
    pub const NONE: Self = Self(u32::MAX);

    /// The slot of an id that came from a record, for as long as that record lasts.
    #[inline]
    pub fn of(id: ActorId) -> Self {
        Self(id.slot_hint() as u32)
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub(crate) struct Store {
    schema: Schema,
    epoch: Epoch,
    tables: Vec<ClassTable>,
    records: Vec<Record>,
    vacant: Vec<Slot>,
    /// For the ids that come without a usable hint, such as those in properties.
    by_guid: FxHashMap<u64, Slot>,
    last_guid: u64,
}

/// All of one actor, to commit it.
pub(super) struct ActorMut<'a> {
    pub record: &'a mut Record,
    pub class: &'a Class,
    pub table: &'a mut ClassTable,
}

impl Store {
    pub(super) fn new(schema: Schema, epoch: Epoch) -> Self {
        let layouts = ClassLayout::of_all(&schema).into_iter().enumerate();
        Self {
            tables: layouts
                .map(|(class, it)| ClassTable::new(it, schema.new_column(class)))
                .collect(),
            schema,
            epoch,
            records: Vec::new(),
            vacant: Vec::new(),
            by_guid: FxHashMap::default(),
            last_guid: 0,
        }
    }

    #[inline]
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    #[inline]
    pub fn epoch(&self) -> Epoch {
        self.epoch
    }

    /// Records in use, those of ended actors included.
    pub fn len(&self) -> usize {
        self.by_guid.len()
    }

    /// Every record by its slot, vacant ones included.
    #[inline]
    pub fn records(&self) -> &[Record] {
        &self.records
    }

    /// The slot of an actor that has a record, even if it has ended.
    #[inline]
    pub fn find(&self, id: ActorId) -> Option<Slot> {
        match self.records.get(id.slot_hint()) {
            Some(record) if record.id == id && record.state != ActorState::Vacant => {
                Some(Slot::of(id))
            }
            _ => self.by_guid.get(&id.guid()).copied().filter(|_| self.epoch.fits(id.epoch())),
        }
    }

    /// The slot of an actor that the game can reach.
    #[inline]
    pub fn present(&self, id: ActorId) -> Option<Slot> {
        self.find(id).filter(|&slot| self[slot].is_present())
    }

    #[inline]
    pub fn layout(&self, slot: Slot) -> &ClassLayout {
        self.tables[self[slot].class()].layout()
    }

    #[inline]
    pub fn class(&self, slot: Slot) -> &Class {
        &self.schema.classes()[self[slot].class()]
    }

    #[inline(always)]
    pub fn committed(&self, slot: Slot) -> Committed<'_> {
        let (record, class) = (&self[slot], self.class(slot));
        let table = &self.tables[record.class()];
        let Row { words: row, changed_at, remembered } = table.row(record.cell());
        Committed {
            class,
            layout: table.layout(),
            row,
            changed_at,
            remembered,
            trails: &record.trails,
        }
    }

    /// Starts to fetch the newest steps of an actor's moving properties, and the places of the next.
    #[inline]
    pub fn prefetch_trails(&self, slot: Slot) {
        let record = &self[slot];
        if !record.trails.is_empty() {
            let counts = self.tables[record.class()].remembered(record.cell());
            record.trails.iter().zip(counts).for_each(|(trail, &count)| trail.prefetch(count));
        }
    }

    #[inline]
    pub(super) fn table(&self, class: usize) -> &ClassTable {
        &self.tables[class]
    }

    #[inline]
    pub(super) fn table_mut(&mut self, class: usize) -> &mut ClassTable {
        &mut self.tables[class]
    }

    #[inline]
    pub(super) fn actor_mut(&mut self, slot: Slot) -> ActorMut<'_> {
        let record = &mut self.records[slot.index()];
        ActorMut {
            class: &self.schema.classes()[record.class()],
            table: &mut self.tables[record.class()],
            record,
        }
    }

    /// The NetGUID for the next actor that is spawned.
    pub(super) fn next_guid(&mut self) -> NonZeroU64 {
        self.last_guid += 2;
        NonZeroU64::new(self.last_guid).expect("counted up from 0")
    }

    pub(super) fn last_guid(&self) -> u64 {
        self.last_guid
    }

    /// Leaves out all NetGUIDs up to this even one.
    pub(super) fn skip_guids_to(&mut self, guid: u64) {
        self.last_guid = guid;
    }

    /// Puts a value in its class's column, given the words of each property, and returns its cell.
    pub(super) fn insert_words(&mut self, class: usize, properties: &[Vec<u64>]) -> usize {
        let column = self.tables[class].column_mut();
        column.insert_words(&self.schema.classes()[class], &|index| &properties[index])
    }

    /// Makes the record of a value that is already in its class's column.
    pub(super) fn insert(&mut self, guid: NonZeroU64, class: usize, cell: usize) -> Slot {
        let slot = self.vacant.pop().unwrap_or(Slot(self.records.len() as u32));
        let id = ActorId::new(guid, self.epoch, slot.0);
        let record = Record::new(id, class, &self.schema.classes()[class], cell);
        match self.records.get_mut(slot.index()) {
            Some(vacant) => *vacant = record,
            None => self.records.push(record),
        }
        self.tables[class].adopt(cell, slot);
        self.by_guid.insert(guid.get(), slot);
        slot
    }

    /// A destroyed level actor's record stays until its level goes, for those who join later.
    pub(super) fn free_if_ended(&mut self, slot: Slot) {
        let record = &mut self.records[slot.index()];
        if matches!(record.state, ActorState::Ended(_)) && !record.is_placed() {
            self.tables[record.class()].remove(record.cell());
            self.by_guid.remove(&record.id.guid());
            record.state = ActorState::Vacant;
            (record.trails, record.contents, record.extras) = Default::default();
            self.vacant.push(slot);
        }
    }

    /// A property's words as the game's value has them now.
    pub(super) fn current(&self, slot: Slot, property: usize) -> Vec<u64> {
        self.current_as(slot, property, &self.class(slot).properties[property].kind)
    }

    /// The same in another kind that suits the property's Rust type.
    fn current_as(&self, slot: Slot, property: usize, kind: &Kind) -> Vec<u64> {
        let mut words = Vec::new();
        self.write_current(slot, property, kind, &mut words);
        words
    }

    #[inline]
    pub(super) fn write_current(
        &self,
        slot: Slot,
        property: usize,
        kind: &Kind,
        out: &mut Vec<u64>,
    ) {
        let record = &self[slot];
        self.tables[record.class()].column().write_property(record.cell(), property, kind, out);
    }

    /// Where the game's value is, relative to its carrier: quantised, unless that would clamp it.
    pub(super) fn local_point(&self, slot: Slot) -> Option<[f64; 3]> {
        let (class, index) = (self.class(slot), self.class(slot).position?);
        let kind = &class.properties[index].kind;
        Some(match watch_clamps(|| self.current(slot, index)) {
            (words, false) => self[slot].extras().unclamped_position.unwrap_or(kind.point(&words)),
            (_, true) => {
                let raw = kind.unquantised();
                measurable(raw.point(&self.current_as(slot, index, &raw)))
            }
        })
    }

    /// The same with its orientation.
    pub(super) fn local_transform(&self, slot: Slot) -> Option<Transform> {
        let class = self.class(slot);
        class.transform_at(self.local_point(slot), |at| {
            (&class.properties[at].kind, self.current(slot, at))
        })
    }

    /// Changes a property of the game's value.
    #[inline]
    pub(super) fn assign(&mut self, slot: Slot, property: usize, words: &[u64]) {
        let ActorMut { record, class, table, .. } = self.actor_mut(slot);
        if record.is_off_range && class.position == Some(property) {
            record.extras_mut().unclamped_position = None;
        }
        let kind = &class.properties[property].kind;
        table.column_mut().read_property(record.cell(), property, kind, words);
    }

    /// Gives back to a position what [`Self::assign`] has just lost of it.
    pub(super) fn assign_unclamped(&mut self, slot: Slot, point: [f64; 3]) {
        let ActorMut { record, class, table, .. } = self.actor_mut(slot);
        let Some(index) = class.position else { return };
        let (raw, point) = (class.properties[index].kind.unquantised(), measurable(point));
        if !table.column_mut().set_unquantised(record.cell(), index, &raw, point) {
            record.extras_mut().unclamped_position = Some(point);
        }
        record.is_off_range = true;
    }
}

fn measurable(point: [f64; 3]) -> [f64; 3] {
    point.map(|axis| if axis.is_nan() { 0.0 } else { axis.clamp(-FURTHEST, FURTHEST) })
}

impl Index<Slot> for Store {
    type Output = Record;

    #[inline]
    fn index(&self, slot: Slot) -> &Record {
        &self.records[slot.index()]
    }
}

impl IndexMut<Slot> for Store {
    #[inline]
    fn index_mut(&mut self, slot: Slot) -> &mut Record {
        &mut self.records[slot.index()]
    }
}

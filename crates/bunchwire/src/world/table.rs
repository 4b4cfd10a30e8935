//! The actors of one class: the game's own values, and their committed words.

use std::any::Any;

use slab::Slab;

use super::Slot;
use crate::codec::ClassLayout;
use crate::schema::{Actor, Column};

pub(super) struct ClassTable {
    layout: ClassLayout,
    column: Box<dyn Column>,
    /// For each cell, the three parts of a [`Row`].
    rows: Vec<u64>,
    stride: usize,
    /// By cell.
    slots: Vec<Option<Slot>>,
}

/// What is committed of one actor's fixed-size properties.
pub(super) struct Row<Words> {
    pub words: Words,
    /// By property, the tick of its last change.
    pub changed_at: Words,
    /// For each moving property, how many steps its trail has been given.
    pub remembered: Words,
}

impl ClassTable {
    pub fn new(layout: ClassLayout, column: Box<dyn Column>) -> Self {
        let stride = layout.row_words + layout.fields.len() + layout.moving_properties;
        Self { layout, column, rows: Vec::new(), stride, slots: Vec::new() }
    }

    #[inline]
    pub fn layout(&self) -> &ClassLayout {
        &self.layout
    }

    /// The game's values, as words.
    #[inline]
    pub fn column(&self) -> &dyn Column {
        &*self.column
    }

    #[inline]
    pub fn column_mut(&mut self) -> &mut dyn Column {
        &mut *self.column
    }

    /// The same as they are, if they are `T`s.
    #[inline]
    pub fn values<T: Actor>(&self) -> Option<&Slab<T>> {
        (self.column() as &dyn Any).downcast_ref()
    }

    #[inline]
    pub fn values_mut<T: Actor>(&mut self) -> Option<&mut Slab<T>> {
        (self.column_mut() as &mut dyn Any).downcast_mut()
    }

    /// Gives a blank row to the value that was just put in `cell`.
    pub fn adopt(&mut self, cell: usize, slot: Slot) {
        let row = cell * self.stride..(cell + 1) * self.stride;
        self.rows.resize(self.rows.len().max(row.end), 0);
        self.rows[row].fill(0);
        self.slots.resize(self.slots.len().max(cell + 1), None);
        self.slots[cell] = Some(slot);
    }

    pub fn remove(&mut self, cell: usize) {
        self.column.remove(cell);
        self.slots[cell] = None;
    }

    #[inline]
    pub fn slot(&self, cell: usize) -> Option<Slot> {
        self.slots[cell]
    }

    /// Its actors, those that have ended and still have a record included.
    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        self.slots.iter().flatten().copied()
    }

    #[inline]
    pub fn row(&self, cell: usize) -> Row<&[u64]> {
        let row = &self.rows[cell * self.stride..][..self.stride];
        let (words, rest) = row.split_at(self.layout.row_words);
        let (changed_at, remembered) = rest.split_at(self.layout.fields.len());
        Row { words, changed_at, remembered }
    }

    /// How many steps each of a row's trails has been given.
    #[inline]
    pub fn remembered(&self, cell: usize) -> &[u64] {
        let end = (cell + 1) * self.stride;
        &self.rows[end - self.layout.moving_properties..end]
    }

    #[inline]
    pub fn row_mut(&mut self, cell: usize) -> (&ClassLayout, Row<&mut [u64]>) {
        let stride = self.stride;
        let (words, rest) =
            self.rows[cell * stride..][..stride].split_at_mut(self.layout.row_words);
        let (changed_at, remembered) = rest.split_at_mut(self.layout.fields.len());
        (&self.layout, Row { words, changed_at, remembered })
    }
}

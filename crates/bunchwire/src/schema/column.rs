//! Storage for the actors of one class, seen through their words.

use std::any::Any;

use slab::Slab;

use super::{Actor, Class, Kind};
use crate::limits;

/// The actors of one class, each in a numbered cell. Words may run on past their value.
pub(crate) trait Column: Any + Send + Sync {
    /// Appends the words of one property.
    fn write_property(&self, cell: usize, index: usize, kind: &Kind, out: &mut Vec<u64>);

    /// Sets one property from its words.
    fn read_property(&mut self, cell: usize, index: usize, kind: &Kind, words: &[u64]);

    /// Adds an actor, given the words of each property, and returns its cell.
    fn insert_words<'a>(
        &mut self,
        class: &'a Class,
        property: &dyn Fn(usize) -> &'a [u64],
    ) -> usize;

    /// Drops an actor and frees its cell.
    fn remove(&mut self, cell: usize);

    /// Appends the properties in `mask` in order, and notes in `ends` where each one ends.
    fn write_properties(
        &self,
        cell: usize,
        class: &Class,
        mask: u64,
        out: &mut Vec<u64>,
        ends: &mut [usize; limits::PROPERTIES],
    );
}

impl<T: Actor> Column for Slab<T> {
    fn write_property(&self, cell: usize, index: usize, kind: &Kind, out: &mut Vec<u64>) {
        self[cell].write_property(index, kind, out);
    }

    fn read_property(&mut self, cell: usize, index: usize, kind: &Kind, words: &[u64]) {
        self[cell].read_property(index, kind, words);
    }

    fn insert_words<'a>(
        &mut self,
        class: &'a Class,
        property: &dyn Fn(usize) -> &'a [u64],
    ) -> usize {
        self.insert(T::from_properties(&mut |index| {
            (&class.properties[index].kind, property(index))
        }))
    }

    fn remove(&mut self, cell: usize) {
        self.try_remove(cell);
    }

    fn write_properties(
        &self,
        cell: usize,
        class: &Class,
        mask: u64,
        out: &mut Vec<u64>,
        ends: &mut [usize; limits::PROPERTIES],
    ) {
        let actor = &self[cell];
        for index in indices(mask, class) {
            actor.write_property(index, &class.properties[index].kind, out);
            ends[index] = out.len();
        }
    }
}

/// The actors of a class that has no Rust type, as the words of each property.
#[derive(Default)]
pub(crate) struct WordsColumn(Slab<Box<[Vec<u64>]>>);

impl Column for WordsColumn {
    fn write_property(&self, cell: usize, index: usize, _: &Kind, out: &mut Vec<u64>) {
        out.extend_from_slice(&self.0[cell][index]);
    }

    fn read_property(&mut self, cell: usize, index: usize, kind: &Kind, words: &[u64]) {
        words[..kind.span(words)].clone_into(&mut self.0[cell][index]);
    }

    fn insert_words<'a>(
        &mut self,
        class: &'a Class,
        property: &dyn Fn(usize) -> &'a [u64],
    ) -> usize {
        let cell = self.0.insert(vec![Vec::new(); class.properties.len()].into());
        for (index, described) in class.properties.iter().enumerate() {
            self.read_property(cell, index, &described.kind, property(index));
        }
        cell
    }

    fn remove(&mut self, cell: usize) {
        self.0.try_remove(cell);
    }

    fn write_properties(
        &self,
        cell: usize,
        class: &Class,
        mask: u64,
        out: &mut Vec<u64>,
        ends: &mut [usize; limits::PROPERTIES],
    ) {
        for index in indices(mask, class) {
            out.extend_from_slice(&self.0[cell][index]);
            ends[index] = out.len();
        }
    }
}

/// The properties of `class` that are in `mask`, lowest first.
#[inline]
fn indices(mut mask: u64, class: &Class) -> impl Iterator<Item = usize> {
    let count = class.properties.len().min(limits::PROPERTIES);
    std::iter::from_fn(move || {
        let index = mask.trailing_zeros() as usize;
        mask &= mask.wrapping_sub(1);
        (index < count).then_some(index)
    })
}

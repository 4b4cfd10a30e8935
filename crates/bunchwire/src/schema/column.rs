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

    /// Sets a position as it is, if the column holds more than words. `raw` is its unquantised kind.
    fn set_unquantised(&mut self, _cell: usize, _index: usize, _raw: &Kind, _: [f64; 3]) -> bool {
        false
    }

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

    fn set_unquantised(&mut self, cell: usize, index: usize, raw: &Kind, point: [f64; 3]) -> bool {
        self[cell].read_property(index, raw, &point.map(f64::to_bits));
        true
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
        self[cell].write_properties(class, mask, out, ends);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::{PlayerState, Schema};

    #[test]
    fn typed_and_untyped_columns_hold_the_same_words() {
        let untyped = Class { name: "Untyped".into(), ..PlayerState::class() };
        let schema = Schema::builder().class(untyped).build().unwrap();
        for index in [schema.class_of::<PlayerState>().unwrap(), 2] {
            let (class, mut column) = (&schema.classes()[index], schema.new_column(index));
            assert_eq!((&*column as &dyn Any).is::<Slab<PlayerState>>(), index == 1);

            let padded: [&[u64]; 2] = [&[1, b'A'.into(), 0], &[0, 0]];
            let first = column.insert_words(class, &|index| padded[index]);
            let cell = column.insert_words(class, &|index| padded[index]);
            column.read_property(cell, 1, &Kind::Bool, &[1, 0]);
            column.remove(first);

            let (mut words, mut ends) = (vec![9], [0; limits::PROPERTIES]);
            column.write_properties(cell, class, u64::MAX, &mut words, &mut ends);
            assert_eq!((&words[..], &ends[..3]), (&[9, 1, 65, 1][..], &[3, 4, 0][..]));
            column.write_properties(cell, class, 0b10, &mut words, &mut ends);
            assert_eq!((&words[4..], &ends[..2]), (&[1][..], &[3, 5][..]));
            assert_eq!(column.insert_words(class, &|index| padded[index]), first);
        }
    }
}

//! Storage for a class that has no Rust type: a row of words for each actor.

use std::ops::Range;

use slab::Slab;

use super::{Class, Column, Kind};
use crate::limits;

/// Rows lie side by side, so that writing and committing an actor touch as little memory as they do
/// for a Rust struct.
pub(super) struct Rows {
    places: Vec<Place>,
    width: usize,
    words: Vec<u64>,
    /// For each cell, its text, bytes, lists and maps.
    contents: Slab<Box<[Vec<u64>]>>,
}

/// Where one property's words are.
enum Place {
    /// They fill this part of the row.
    Row(Range<usize>),
    /// They start this part of the row: an enum or an option may be shorter than its longest.
    Padded(Range<usize>),
    Contents(usize),
}

fn has_variants(kind: &Kind) -> bool {
    matches!(kind, Kind::Enum(_) | Kind::Option(_)) || kind.children().any(has_variants)
}

impl Rows {
    pub fn new(class: &Class) -> Self {
        let (mut width, mut contents) = (0, 0);
        let places = class.properties.iter().map(|property| match property.kind.fixed_words() {
            Some(words) => {
                width += words;
                let place = if has_variants(&property.kind) { Place::Padded } else { Place::Row };
                place(width - words..width)
            }
            None => {
                contents += 1;
                Place::Contents(contents - 1)
            }
        });
        Self { places: places.collect(), width, words: Vec::new(), contents: Slab::new() }
    }
}

impl Column for Rows {
    #[inline]
    fn write_property(&self, cell: usize, index: usize, kind: &Kind, out: &mut Vec<u64>) {
        let row = &self.words[cell * self.width..];
        match &self.places[index] {
            // For so few words, a loop is quicker than a call of `memcpy`.
            Place::Row(place) => row[place.clone()].iter().for_each(|&word| out.push(word)),
            Place::Padded(place) => {
                let words = &row[place.clone()];
                out.extend_from_slice(&words[..kind.span(words)]);
            }
            Place::Contents(rank) => out.extend_from_slice(&self.contents[cell][*rank]),
        }
    }

    fn read_property(&mut self, cell: usize, index: usize, kind: &Kind, words: &[u64]) {
        let row = &mut self.words[cell * self.width..];
        match &self.places[index] {
            Place::Row(place) | Place::Padded(place) => {
                row[place.clone()].iter_mut().zip(words).for_each(|(old, &new)| *old = new);
            }
            Place::Contents(rank) => {
                words[..kind.span(words)].clone_into(&mut self.contents[cell][*rank]);
            }
        }
    }

    fn insert_words<'a>(
        &mut self,
        class: &'a Class,
        property: &dyn Fn(usize) -> &'a [u64],
    ) -> usize {
        let contents = self.places.iter().filter(|place| matches!(place, Place::Contents(_)));
        let cell = self.contents.insert(contents.map(|_| Vec::new()).collect());
        self.words.resize(self.words.len().max((cell + 1) * self.width), 0);
        for (index, described) in class.properties.iter().enumerate() {
            self.read_property(cell, index, &described.kind, property(index));
        }
        cell
    }

    fn remove(&mut self, cell: usize) {
        self.contents.try_remove(cell);
    }

    fn write_properties(
        &self,
        cell: usize,
        class: &Class,
        mask: u64,
        out: &mut Vec<u64>,
        ends: &mut [usize; limits::PROPERTIES],
    ) {
        for (index, property) in class.properties_in(mask) {
            self.write_property(cell, index, &property.kind, out);
            ends[index] = out.len();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::Property;

    #[test]
    fn neighbours_keep_their_words_as_values_grow_shrink_and_run_on() {
        let pair = || Kind::Array(Box::new(Kind::Bool), 2);
        let kinds = [Kind::Option(Box::new(pair())), Kind::Bytes { max: 9 }, pair()];
        let properties = kinds.iter().map(|kind| Property::new("", kind.clone())).collect();
        let class = Class { properties, ..Class::new("Thing") };
        let full: [&[u64]; 3] = [&[1, 1, 1, 7], &[1, 5, 7], &[1, 0, 7]];
        let mut rows = Rows::new(&class);
        let cells = [(); 2].map(|()| rows.insert_words(&class, &|index| full[index]));
        rows.read_property(cells[0], 0, &kinds[0], &[0]);
        rows.read_property(cells[0], 1, &kinds[1], &[0, 7]);
        rows.read_property(cells[0], 2, &kinds[2], &[0, 1, 7, 7]);

        let all = |cell| {
            let mut words = Vec::new();
            rows.write_properties(cell, &class, 0b111, &mut words, &mut [0; limits::PROPERTIES]);
            words
        };
        assert_eq!(cells.map(all), [vec![0, 0, 0, 1], vec![1, 1, 1, 1, 5, 1, 0]]);
    }
}

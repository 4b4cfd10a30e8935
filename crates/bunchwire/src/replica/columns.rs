//! The game's own values: a column for each class.

use std::any::{Any, TypeId};

use slab::Slab;

use super::copies::CopyKey;
use super::copy::ActorCopy;
use crate::codec::ClassLayout;
use crate::schema::{Actor, Class, Column, Schema};

struct ClassColumn {
    values: Box<dyn Column>,
    values_type: TypeId,
    /// By cell, the copy that the value was made from. That may have despawned since.
    keys: Vec<Option<CopyKey>>,
    /// The game cannot show the class yet.
    is_loading: bool,
}

pub(super) struct Columns(Vec<ClassColumn>);

impl Columns {
    pub fn new(schema: &Schema) -> Self {
        let column = |class| {
            let values = schema.new_column(class);
            let values_type = (&*values as &dyn Any).type_id();
            ClassColumn { values, values_type, keys: Vec::new(), is_loading: false }
        };
        Self((0..schema.classes().len()).map(column).collect())
    }

    #[inline]
    pub fn of_class(&mut self, class: usize) -> &mut dyn Column {
        &mut *self.0[class].values
    }

    #[inline]
    pub fn type_of(&self, class: usize) -> TypeId {
        self.0[class].values_type
    }

    /// A class's values, if they are `T`s.
    #[inline]
    pub fn values<T: Actor>(&self, class: usize) -> Option<&Slab<T>> {
        (&*self.0[class].values as &dyn Any).downcast_ref()
    }

    pub fn values_mut<T: Actor>(&mut self, class: usize) -> Option<&mut Slab<T>> {
        (self.of_class(class) as &mut dyn Any).downcast_mut()
    }

    /// The cells of a class that are in use, and the copy that each was made from.
    pub fn cells(&self, class: usize) -> impl Iterator<Item = (usize, CopyKey)> {
        self.0[class].keys.iter().enumerate().filter_map(|(cell, key)| Some((cell, (*key)?)))
    }

    /// Makes the game's value of a copy, and returns its cell.
    pub fn insert(
        &mut self,
        key: CopyKey,
        copy: &ActorCopy,
        class: &Class,
        layout: &ClassLayout,
    ) -> usize {
        let ClassColumn { values, keys, .. } = &mut self.0[copy.class()];
        let cell = values.insert_words(class, &|index| copy.shown(layout, index));
        keys.resize(keys.len().max(cell + 1), None);
        keys[cell] = Some(key);
        cell
    }

    pub fn remove(&mut self, copy: &ActorCopy) {
        if let Some(cell) = copy.cell() {
            self.0[copy.class()].values.remove(cell);
            self.0[copy.class()].keys[cell] = None;
        }
    }

    pub fn is_loading(&self, class: usize) -> bool {
        self.0[class].is_loading
    }

    pub fn set_loading(&mut self, class: usize, is_loading: bool) {
        self.0[class].is_loading = is_loading;
    }
}

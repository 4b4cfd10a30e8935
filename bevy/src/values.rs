//! Copying chosen properties from one value to another, by way of their words.

use bevy_ecs::prelude::*;
use bunchwire::Actor;
use bunchwire::schema::{Class, Kind};

use crate::map::ActorMap;

fn chosen(class: &Class, mask: u64) -> impl Iterator<Item = (usize, &Kind)> {
    let kinds = class.properties.iter().map(|property| &property.kind);
    kinds.enumerate().filter(move |(index, _)| mask >> index & 1 == 1)
}

pub(crate) fn words_of<T: Actor>(value: &T, class: &Class, mask: u64) -> Vec<u64> {
    let mut words = Vec::new();
    chosen(class, mask).for_each(|(index, kind)| value.write_property(index, kind, &mut words));
    words
}

/// Leaves the other fields alone, `#[net(skip)]` ones included.
pub(crate) fn assign<T: Actor>(value: &mut T, class: &Class, mask: u64, mut words: &[u64]) {
    for (index, kind) in chosen(class, mask) {
        value.read_property(index, kind, words);
        words = &words[kind.span(words)..];
    }
}

/// Gives each of a value's references both its entity and its actor, and returns the entities that
/// have no actor.
pub(crate) fn resolve<T: Actor>(value: &mut T, class: &Class, map: &ActorMap) -> Vec<Entity> {
    let referring = chosen(class, u64::MAX).filter(|(_, kind)| kind.has_references());
    match referring.fold(0, |mask, (index, _)| mask | 1 << index) {
        0 => Vec::new(),
        mask => {
            let (words, missed) = map.crossing(|| words_of(value, class, mask));
            map.crossing(|| assign(value, class, mask, &words));
            missed
        }
    }
}

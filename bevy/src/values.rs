//! Taking the references in a value between entities and actors.

use bevy_ecs::prelude::*;
use bunchwire::{Actor, Schema};

use crate::map::ActorMap;

/// Gives each of a value's references both its entity and its actor, and returns the entities that
/// have no actor.
pub(crate) fn resolve<T: Actor>(value: &mut T, schema: &Schema, map: &ActorMap) -> Vec<Entity> {
    let properties = schema.class_of::<T>().map_or(&[][..], |it| &schema.classes()[it].properties);
    match properties.iter().rfold(0, |mask, it| mask << 1 | u64::from(it.kind.has_references())) {
        0 => Vec::new(),
        referring => {
            let (snapshot, missed) = map.crossing(|| schema.snapshot(value, referring));
            map.crossing(|| snapshot.map(|snapshot| snapshot.apply_to(value)));
            missed
        }
    }
}

//! Giving a restored world its actors, with their NetGUIDs and values.

use std::collections::BTreeMap;
use std::num::NonZeroU64;

use super::rules::Rules;
use super::values::{Converted, SavedValues};
use super::{Result, invalid};
use crate::checkpoint::{Checkpoint, CheckpointError, Part, Subject, decode};
use crate::codec::is_named;
use crate::mask::ones;
use crate::world::{Dormancy, Slot, World};

/// Those of the level's actors in `placed` that were not saved had been destroyed.
pub(super) fn add(
    world: &mut World,
    checkpoint: &Checkpoint,
    values: &mut SavedValues<'_>,
    mut placed: BTreeMap<u64, Slot>,
    last_guid: u64,
) -> Result<Rules> {
    let mut rules = Rules::default();
    for (subject, state) in checkpoint.each(Part::STATE) {
        let guid = match subject {
            Subject::Actor(guid @ 1..) if is_named(guid) || guid <= last_guid => guid,
            _ => return Err(CheckpointError::invalid(subject, "it was never spawned")),
        };
        let actor = values.read(guid, state)?;
        if let Some(bytes) = checkpoint.bytes(subject, Part::RULES) {
            rules.insert(guid, actor.class, decode(subject, bytes)?);
        }
        let slot = match (placed.remove(&guid), values.convert(&actor, &world.store)) {
            (Some(slot), Some(it)) if it.class == world.store[slot].class() => {
                update(world, slot, &it)
            }
            (Some(_), _) => return Err(invalid(guid, "its level has it with another class")),
            (None, Some(converted)) if !is_named(guid) => spawn(world, guid, &converted),
            (None, _) => {
                rules.leave_out(guid, values.transform(&actor));
                continue;
            }
        };
        actor.true_position.into_iter().for_each(|it| world.store.assign_unclamped(slot, it));
    }
    placed.into_values().for_each(|slot| _ = world.destroy(world.store[slot].id));
    Ok(rules)
}

fn spawn(world: &mut World, guid: u64, actor: &Converted<'_>) -> Slot {
    let cell = world.store.insert_words(actor.class, actor.properties);
    let slot =
        world.store.insert(NonZeroU64::new(guid).expect("it was checked"), actor.class, cell);
    world.on_spawned(slot);
    slot
}

/// A level actor's properties that were not saved stay as they are placed.
fn update(world: &mut World, slot: Slot, actor: &Converted<'_>) -> Slot {
    ones(actor.saved).for_each(|at| world.store.assign(slot, at, &actor.properties[at]));
    world.store[slot].set_dormancy(Dormancy::Awake);
    slot
}

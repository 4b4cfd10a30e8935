//! Placing this build's level where the checkpoint had its own.

use std::collections::BTreeMap;

use super::values::SavedValues;
use super::{Result, invalid};
use crate::checkpoint::{Checkpoint, CheckpointError, Part, Subject};
use crate::codec::is_named;
use crate::limits::LEVEL_RUNS;
use crate::schema::{Level, Placed};
use crate::world::level::LoadedLevel;
use crate::world::saving::forms::SavedMap;
use crate::world::{Slot, World};

/// Returns the actors that the saved level had too, by their NetGUIDs, which they keep.
pub(super) fn place(
    world: &mut World,
    checkpoint: &Checkpoint,
    values: &SavedValues<'_>,
    unused_guid: u64,
    gap: u64,
) -> Result<BTreeMap<u64, Slot>> {
    let SavedMap { name, guids } = checkpoint.require(Subject::Match, Part::MAP)?;
    let ours = world.schema().clone();
    let (level, saved) = (ours.level(&name), values.schema().level(&name));
    if level.is_none() && saved.is_some() {
        return Err(CheckpointError::NoSuchMap(name));
    }
    if !is_named(guids.first) || guids.first >= unused_guid {
        return Err(CheckpointError::invalid(Subject::Match, "its map is unsound"));
    }
    let saved_guid = |placed: &Placed| {
        let at = saved?.index_of(&placed.name)?;
        let class = values.mapping().class(saved?.placed()[at].class)?.class;
        (class == placed.class).then(|| guids.of(at))
    };

    world.level =
        LoadedLevel::new(level.map_or(&name, Level::name), guids.first, unused_guid + gap);
    let mut kept = BTreeMap::new();
    for placed in level.map_or(&[][..], Level::placed) {
        match saved_guid(placed) {
            None => {
                let guid = world.level.take_unused_guid();
                world.place(placed, guid);
            }
            Some(guid) if is_named(guid) && guid < unused_guid && !kept.contains_key(&guid) => {
                kept.insert(guid, world.place(placed, guid));
            }
            Some(guid) => return Err(invalid(guid, "no level actor can have that NetGUID")),
        }
    }
    if world.level.guids().jumps() > LEVEL_RUNS {
        let problem =
            format!("this build has moved more than {LEVEL_RUNS} runs of the level's actors");
        return Err(CheckpointError::TooLarge(problem));
    }
    Ok(kept)
}

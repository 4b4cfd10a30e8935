//! Making a world from a checkpoint, which may be of another build.
//!
//! It goes through the same checks as a game's calls do, so that no file can make a world that is unsound.

mod actors;
mod level;
mod players;
mod rules;
mod values;

use std::fmt::Display;
use std::time::Duration;

use self::values::SavedValues;
use super::forms::SavedCounters;
use crate::checkpoint::{Checkpoint, CheckpointError, Part, Subject};
use crate::codec::is_named;
use crate::schema::mapping::{Scope, visit_parts};
use crate::schema::{Epoch, Schema};
use crate::world::World;

type Result<T = ()> = std::result::Result<T, CheckpointError>;

/// Clients may have seen actors that were spawned after the checkpoint was written, or by another server
/// that was restored from it. So the count of NetGUIDs skips those of half a million spawns,
const LEAST_GAP: u64 = 1 << 20;
/// and those of 32 spawns for each millisecond since,
const GAP_PER_MILLISECOND: u64 = 64;
/// up to twelve days' worth, so that a clock that is far off does not use them all up.
const GREATEST_GAP: u64 = 1 << 36;
/// Parts that this build lacks, in one warning.
const PARTS_NAMED: usize = 20;

impl World {
    /// The world of a checkpoint that was written `age` ago, in this one's schema.
    pub(crate) fn restored(&self, checkpoint: &Checkpoint, age: Duration) -> Result<Self> {
        let mut values = SavedValues::new(checkpoint, self.schema())?;
        let counters = read_counters(checkpoint)?;
        let gap = age.as_millis() * u128::from(GAP_PER_MILLISECOND) + u128::from(LEAST_GAP);
        let gap = gap.min(GREATEST_GAP.into()) as u64;

        let mut world =
            World::at_tick(self.schema().clone(), counters.epoch, checkpoint.tick() + 1);
        world.store.skip_guids_to(counters.last_guid + gap);
        let placed =
            level::place(&mut world, checkpoint, &values, counters.unused_level_guid, gap)?;
        let rules = actors::add(&mut world, checkpoint, &mut values, placed, counters.last_guid)?;
        // Controllers come first, since all that they own is their players', and pawns once they are owned.
        let views = players::add(&mut world, checkpoint, counters.last_player)?;
        rules.apply(&mut world, values.mapping())?;
        views.into_iter().try_for_each(|view| players::apply_view(&mut world, view))?;

        let losses = [lacking_parts(values.schema(), self.schema()), rules.left_out()];
        losses.into_iter().flatten().for_each(|text| world.warnings.push(text));
        Ok(world)
    }

    /// Whether the game has spawned nothing, so that a restored world can take its place.
    pub(crate) fn is_unused(&self) -> bool {
        self.store.last_guid() == 0
    }

    /// Takes a restored world's place, and keeps what the game has installed.
    pub(crate) fn replace_with(&mut self, restored: Self) {
        *self = Self { test: self.test.take(), ..restored };
    }
}

fn read_counters(checkpoint: &Checkpoint) -> Result<SavedCounters> {
    let counters: SavedCounters = checkpoint.require(Subject::Match, Part::COUNTERS)?;
    let SavedCounters { epoch, last_guid, unused_level_guid, .. } = counters;
    if last_guid.max(unused_level_guid).max(checkpoint.tick()) >= Epoch::GUIDS - 2 * GREATEST_GAP {
        return Err(CheckpointError::TooLarge("the match has used up its NetGUIDs".into()));
    }
    if is_named(last_guid) || !is_named(unused_level_guid) || !epoch.is_drawn() {
        return Err(CheckpointError::invalid(Subject::Match, "its counters are unsound"));
    }
    Ok(counters)
}

fn lacking_parts(theirs: &Schema, ours: &Schema) -> Option<String> {
    let mut names = Vec::new();
    visit_parts(theirs, ours, Scope::State, |part| {
        names.extend((part.is_lacking && !part.is_implied).then(|| part.to_string()));
    });
    if names.len() > PARTS_NAMED {
        let others = names.drain(PARTS_NAMED..).count();
        names.push(format!("and {others} more"));
    }
    let text = "this build lacks parts of the checkpoint's schema";
    (!names.is_empty()).then(|| format!("{text}: {}", names.join(", ")))
}

fn invalid(guid: u64, problem: impl Display) -> CheckpointError {
    CheckpointError::invalid(Subject::Actor(guid), problem)
}

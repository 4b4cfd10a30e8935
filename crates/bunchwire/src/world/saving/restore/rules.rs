//! Giving restored actors their relations and rules.

use std::collections::BTreeMap;

use super::invalid;
use crate::checkpoint::CheckpointError;
use crate::codec::is_named;
use crate::limits;
use crate::mask::ones;
use crate::schema::mapping::{ClassMapping, Mapping};
use crate::schema::{ActorId, Condition, Relevancy, Transform};
use crate::world::saving::forms::{SavedRelevancy, SavedRules};
use crate::world::{Result, Slot, World, WorldError};

/// By NetGUID.
#[derive(Default)]
pub(super) struct Rules {
    /// Each with the checkpoint's index of the actor's class.
    saved: BTreeMap<u64, (usize, SavedRules)>,
    /// The places of the actors that this build has no class or place for.
    left_out: BTreeMap<u64, Transform>,
}

impl Rules {
    pub fn insert(&mut self, guid: u64, class: usize, rules: SavedRules) {
        self.saved.insert(guid, (class, rules));
    }

    pub fn leave_out(&mut self, guid: u64, place: Transform) {
        self.left_out.insert(guid, place);
    }

    /// A warning, if any actor is.
    pub fn left_out(&self) -> Option<String> {
        let text =
            "actors of the checkpoint that this build has no class or place for are left out";
        (!self.left_out.is_empty()).then(|| format!("{text}: {}", self.left_out.len()))
    }

    pub fn apply(
        &self,
        world: &mut World,
        mapping: &Mapping,
    ) -> std::result::Result<(), CheckpointError> {
        let present = |world: &World, guid| world.store.present(ActorId::from_guid(guid)?);
        for (&guid, (class, rules)) in &self.saved {
            if let Some((slot, class)) = present(world, guid).zip(mapping.class(*class)) {
                let linked = self.link(world, slot, rules);
                linked
                    .and_then(|()| tune(world, slot, class, rules))
                    .map_err(|it| invalid(guid, it))?;
            }
        }
        // Last, since these take others along.
        for (&guid, (_, rules)) in &self.saved {
            let Some(id) = present(world, guid).map(|slot| world.store[slot].id) else { continue };
            if rules.parent.is_some() && world.parent(id).is_none() {
                world.destroy(id);
            } else if rules.is_torn_off {
                world.tear_off(id).map_err(|error| invalid(guid, error))?;
            }
        }
        Ok(())
    }

    fn of(&self, actor: ActorId) -> Option<&SavedRules> {
        self.saved.get(&actor.guid()).map(|(_, rules)| rules)
    }

    fn link(&self, world: &mut World, slot: Slot, rules: &SavedRules) -> Result<()> {
        let id = world.store[slot].id;
        if let Some(parent) = rules.parent.filter(|&it| world.contains(it)) {
            let is_root = self.of(parent).is_none_or(|it| it.parent.is_none());
            if !is_root || is_named(id.guid()) || world.owning_player(id).is_some() {
                return Err(WorldError::IsSubObject(id));
            }
            world.make_part(slot, world.check_link(slot, Some(parent))?);
        }
        if let Some(owner) = rules.owner.filter(|&it| world.contains(it)) {
            world.set_owner(id, Some(owner))?;
        }
        self.attach(world, slot, rules.attached_to)?;
        match rules.relevancy {
            Some(SavedRelevancy(rule @ Relevancy::With(leader))) if !world.contains(leader) => {
                world.store[slot].extras_mut();
                world.relink(slot, |record| record.relevancy = rule);
            }
            // This build's class may have no position.
            Some(SavedRelevancy(Relevancy::Within(_)))
                if world.store.class(slot).position.is_none() => {}
            Some(SavedRelevancy(rule)) => world.set_relevancy(id, rule)?,
            None => {}
        }
        Ok(())
    }

    /// What rode on an actor that is left out stays where it was.
    fn attach(&self, world: &mut World, slot: Slot, mut carrier: Option<ActorId>) -> Result<()> {
        for _ in 0..limits::NESTING {
            let Some(&place) = carrier.and_then(|it| self.left_out.get(&it.guid())) else { break };
            let local = world.store.local_transform(slot).unwrap_or_default();
            world.set_local_transform(slot, place * local);
            carrier = carrier.and_then(|it| self.of(it)?.attached_to);
        }
        if let Some(carrier) = world.check_link(slot, carrier.filter(|&it| world.contains(it)))? {
            world.set_carrier(slot, Some(carrier));
        }
        Ok(())
    }
}

fn tune(world: &mut World, slot: Slot, class: &ClassMapping, rules: &SavedRules) -> Result<()> {
    let id = world.store[slot].id;
    rules.priority.map_or(Ok(()), |priority| world.set_priority(id, priority))?;
    for &(player, priority) in &rules.priorities {
        if world.players.get(player).is_some() {
            world.set_priority_for(id, player, Some(priority))?;
        }
    }

    let layout = world.store.layout(slot);
    let [custom, per_player] = [Condition::Custom, Condition::PerPlayer].map(|it| layout.mask(it));
    let ours = |theirs| {
        ones(theirs).filter_map(|at| *class.properties.get(at)?).fold(0, |mask, at| mask | 1 << at)
    };
    let record = &mut world.store[slot];
    record.set_dormancy(rules.dormancy());
    if rules.has_extras() {
        let extras = record.extras_mut();
        extras.is_tested = rules.is_tested;
        extras.switched_off = ours(rules.switched_off) & custom;
        extras.hidden_from.extend(&rules.hidden_from);
        extras
            .revealed
            .extend(rules.revealed.iter().map(|&(it, mask)| (it, ours(mask) & per_player)));
        extras.update_interval = rules.update_interval.unwrap_or(extras.update_interval);
    }
    Ok(())
}

//! The graph that relations make: keeping it free of circles, walking it, and undoing it at an end.

use super::record::{Extras, Life, Record};
use super::store::Slot;
use super::world::Result;
use super::{World, WorldError};
use crate::limits;
use crate::schema::{ActorId, Relevancy};
use crate::wire::CloseReason;

impl World {
    pub(super) fn relink(
        &mut self,
        slot: Slot,
        target: Option<ActorId>,
        link: fn(&mut Extras) -> &mut Option<ActorId>,
    ) -> Result<()> {
        let target = self.check_link(slot, target)?;
        let old = std::mem::replace(link(self.store[slot].extras_mut()), target);
        self.move_dependent(self.store[slot].id, old, target);
        self.stir_with_followers(slot);
        Ok(())
    }

    /// Checks that `target` exists and does not lead back to `slot`, and returns its id with a good hint.
    pub(super) fn check_link(
        &self,
        slot: Slot,
        target: Option<ActorId>,
    ) -> Result<Option<ActorId>> {
        let Some(target) = target else { return Ok(None) };
        let target = self.slot(target)?;
        let mut layer = vec![target];
        for _ in self.height(slot)..limits::NESTING {
            if layer.contains(&slot) {
                break;
            }
            layer = layer
                .iter()
                .flat_map(|&above| self.links(above))
                .filter_map(|id| self.store.present(id))
                .collect();
            layer.sort_unstable();
            layer.dedup();
            if layer.is_empty() {
                return Ok(Some(self.store[target].id));
            }
        }
        Err(WorldError::Circular(self.store[slot].id))
    }

    /// The links in the longest chain of actors that depend on this one.
    fn height(&self, slot: Slot) -> usize {
        let below = |layer: &Vec<Slot>| {
            let mut below: Vec<_> = layer.iter().flat_map(|&slot| self.dependents(slot)).collect();
            below.sort_unstable();
            below.dedup();
            (!below.is_empty()).then_some(below)
        };
        std::iter::successors(Some(vec![slot]), below).count() - 1
    }

    /// The actors that this one depends on.
    fn links(&self, slot: Slot) -> impl Iterator<Item = ActorId> + use<> {
        let (record, extras) = (&self.store[slot], self.store[slot].extras());
        [extras.owner, extras.parent, extras.attached_to, leader_in(record.relevancy)]
            .into_iter()
            .flatten()
    }

    pub(super) fn move_dependent(
        &mut self,
        dependent: ActorId,
        from: Option<ActorId>,
        to: Option<ActorId>,
    ) {
        if let Some(from) = from.and_then(|from| self.store.find(from)) {
            let dependents = &mut self.store[from].extras_mut().dependents;
            if let Some(at) = dependents.iter().rposition(|&other| other == dependent) {
                dependents.remove(at);
            }
        }
        if let Some(to) = to.and_then(|to| self.store.find(to)) {
            self.store[to].extras_mut().dependents.push(dependent);
        }
    }

    /// The dependents of an actor that exist, each once.
    pub(super) fn dependents(&self, slot: Slot) -> Vec<Slot> {
        let mut slots: Vec<_> = self.store[slot]
            .extras()
            .dependents
            .iter()
            .filter_map(|&id| self.store.present(id))
            .collect();
        slots.sort_unstable_by_key(|&slot| self.store[slot].id);
        slots.dedup();
        slots
    }

    /// A sub-object's actor, whose channel, dormancy and role it shares; or else the actor itself.
    #[inline]
    pub(super) fn root_of(&self, slot: Slot) -> Slot {
        let parent = self.store[slot].extras.as_ref().and_then(|extras| extras.parent);
        parent.and_then(|parent| self.store.find(parent)).unwrap_or(slot)
    }

    /// An actor's sub-objects, and then the actor.
    pub(super) fn with_sub_objects(&self, slot: Slot) -> Vec<Slot> {
        let mut slots = self.dependents(slot);
        slots.retain(|&other| self.store[other].extras().parent == Some(self.store[slot].id));
        slots.push(slot);
        slots
    }

    /// An actor and all that it owns, directly or not, with their sub-objects.
    pub(super) fn with_possessions(&self, slot: Slot) -> Vec<Slot> {
        self.descendants(slot, |record| record.extras().parent.or(record.extras().owner))
    }

    fn descendants(&self, slot: Slot, above: fn(&Record) -> Option<ActorId>) -> Vec<Slot> {
        let (mut found, mut next) = (vec![slot], 0);
        while let Some(&slot) = found.get(next) {
            let is_below = |&other: &Slot| above(&self.store[other]) == Some(self.store[slot].id);
            found.extend(self.dependents(slot).into_iter().filter(is_below));
            next += 1;
        }
        found
    }

    pub(super) fn stir_with_followers(&mut self, slot: Slot) {
        for slot in self.descendants(slot, Record::leader) {
            self.stir(slot);
        }
    }

    /// Brings the player of an actor and of its possessions in line with its owner's.
    pub(super) fn inherit_player(&mut self, slot: Slot) {
        let extras = self.store[slot].extras();
        let player =
            extras.controller_of.or_else(|| self.owning_player(extras.parent.or(extras.owner)?));
        for slot in self.with_possessions(slot) {
            if std::mem::replace(&mut self.store[slot].player, player) != player {
                self.stir_with_followers(slot);
            }
        }
    }

    /// Ends an actor that exists, and undoes every link to and from it.
    pub(super) fn end(&mut self, slot: Slot, reason: CloseReason) {
        if self.store[slot].extras.is_some() {
            self.unlink(slot, reason);
        }
        self.leave_scene(slot, Life::Ended(reason));
    }

    fn unlink(&mut self, slot: Slot, reason: CloseReason) {
        let id = self.store[slot].id;
        if let Some(player) = self.store[slot].extras().controller_of {
            self.dismissed.insert(player);
            for &owned in self.with_possessions(slot)[1..].iter().rev() {
                self.end(owned, reason);
            }
        }
        for dependent in self.dependents(slot) {
            let (other, extras) = (self.store[dependent].id, self.store[dependent].extras());
            let (is_owned, is_attached) =
                (extras.owner == Some(id), extras.attached_to == Some(id));
            if extras.parent == Some(id) {
                self.end(dependent, reason);
                continue;
            }
            // Unlinking names no target, so it cannot fail.
            if is_owned {
                self.set_owner(other, None).ok();
            }
            if is_attached {
                self.attach(other, None).ok();
            }
            self.stir_with_followers(dependent);
        }
        for above in self.links(slot) {
            self.move_dependent(id, Some(above), None);
        }
    }
}

pub(super) fn leader_in(relevancy: Relevancy) -> Option<ActorId> {
    if let Relevancy::With(leader) = relevancy { Some(leader) } else { None }
}

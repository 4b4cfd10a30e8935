//! The graph that relations make: keeping it free of circles, walking it, and undoing it at an end.

use super::dependents::Tie;
use super::record::{Life, Record};
use super::store::Slot;
use super::world::Result;
use super::{World, WorldError};
use crate::limits;
use crate::schema::ActorId;
use crate::wire::CloseReason;

impl World {
    /// Changes what an actor depends on, and keeps those actors' dependents true.
    pub(super) fn relink(&mut self, slot: Slot, change: impl FnOnce(&mut Record)) {
        self.untie(slot);
        change(&mut self.store[slot]);
        let id = self.store[slot].id;
        for (tie, above) in self.store[slot].ties() {
            if let Some(above) = self.store.find(above) {
                self.store[above].extras_mut().dependents.insert(tie, id, slot);
            }
        }
        self.stir_with_followers(slot);
    }

    fn untie(&mut self, slot: Slot) {
        let id = self.store[slot].id;
        for (tie, above) in self.store[slot].ties() {
            if let Some(above) = self.store.find(above) {
                self.store[above].extras_mut().dependents.remove(tie, id);
            }
        }
    }

    /// Checks that `target` exists and does not lead back to `slot`, and returns its id with a good hint.
    pub(super) fn check_link(
        &self,
        slot: Slot,
        target: Option<ActorId>,
    ) -> Result<Option<ActorId>> {
        let Some(target) = target else { return Ok(None) };
        let target = self.slot(target)?;
        let is_circle = self.layers_above(target).any(|layer| layer.contains(&slot));
        match !is_circle && self.has_room_below(target, self.layers_below(slot).count()) {
            true => Ok(Some(self.store[target].id)),
            false => Err(WorldError::Circular(self.store[slot].id)),
        }
    }

    /// Whether a chain of so many actors may hang from this one.
    pub(super) fn has_room_below(&self, slot: Slot, chain: usize) -> bool {
        self.layers_above(slot).count() - 1 + chain <= limits::NESTING
    }

    /// The actor, then those that it depends on, and so on.
    fn layers_above(&self, slot: Slot) -> impl Iterator<Item = Vec<Slot>> {
        layers(slot, |slot| self.store[slot].ties().filter_map(|(_, id)| self.store.present(id)))
    }

    fn layers_below(&self, slot: Slot) -> impl Iterator<Item = Vec<Slot>> {
        layers(slot, |slot| self.store[slot].extras().dependents.all())
    }

    /// A sub-object's actor, whose channel, dormancy and role it shares; or else the actor itself.
    #[inline]
    pub(super) fn root_of(&self, slot: Slot) -> Slot {
        let parent = self.store[slot].extras.as_ref().and_then(|extras| extras.parent);
        parent.and_then(|parent| self.store.find(parent)).unwrap_or(slot)
    }

    pub(super) fn dependents(&self, slot: Slot, tie: Tie) -> Vec<Slot> {
        self.store[slot].extras().dependents.by(tie).collect()
    }

    /// An actor's sub-objects, and then the actor.
    pub(super) fn with_sub_objects(&self, slot: Slot) -> Vec<Slot> {
        let mut slots = self.dependents(slot, Tie::Parent);
        slots.push(slot);
        slots
    }

    /// An actor and all that it owns, directly or not, with their sub-objects.
    pub(super) fn with_possessions(&self, slot: Slot) -> Vec<Slot> {
        self.descendants(slot, &[Tie::Parent, Tie::Owner])
    }

    fn descendants(&self, slot: Slot, ties: &[Tie]) -> Vec<Slot> {
        let (mut found, mut next) = (vec![slot], 0);
        while let Some(&slot) = found.get(next) {
            let dependents = &self.store[slot].extras().dependents;
            found.extend(ties.iter().flat_map(|&tie| dependents.by(tie)));
            next += 1;
        }
        found
    }

    pub(super) fn stir_with_followers(&mut self, slot: Slot) {
        for slot in self.descendants(slot, &[Tie::Leader]) {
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
        if let Some(player) = self.store[slot].extras().controller_of {
            self.dismissed.insert(player);
            for &owned in self.with_possessions(slot)[1..].iter().rev() {
                self.end(owned, reason);
            }
        }
        self.dependents(slot, Tie::Parent).into_iter().for_each(|part| self.end(part, reason));
        // Unlinking names no target, so it cannot fail.
        for owned in self.dependents(slot, Tie::Owner) {
            self.set_owner(self.store[owned].id, None).ok();
        }
        for carried in self.dependents(slot, Tie::Carrier) {
            self.attach(self.store[carried].id, None).ok();
        }
        self.dependents(slot, Tie::Named).into_iter().for_each(|it| self.stir_with_followers(it));
        self.untie(slot);
    }
}

/// Breadth first from `slot`. An actor is in as many layers as there are lengths of ways to it.
fn layers<I: Iterator<Item = Slot>>(
    slot: Slot,
    neighbours: impl Fn(Slot) -> I,
) -> impl Iterator<Item = Vec<Slot>> {
    std::iter::successors(Some(vec![slot]), move |layer| {
        let mut next: Vec<_> = layer.iter().flat_map(|&slot| neighbours(slot)).collect();
        next.sort_unstable();
        next.dedup();
        (!next.is_empty()).then_some(next)
    })
}

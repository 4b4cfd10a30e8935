//! How actors depend on each other: owners, sub-objects, attachments and shared relevancy.

use super::record::{Extras, Life};
use super::store::Slot;
use super::world::Result;
use super::{World, WorldError};
use crate::limits;
use crate::replication::PlayerId;
use crate::schema::{Actor, ActorId, Handle, Relevancy};
use crate::wire::CloseReason;

impl World {
    /// Gives an actor an owner. It then belongs to the player whose controller tops the chain of owners.
    pub fn set_owner(&mut self, actor: impl Into<ActorId>, owner: Option<ActorId>) -> Result<()> {
        let slot = self.slot(actor.into())?;
        let extras = self.store[slot].extras();
        if extras.parent.is_some() || extras.controller_of.is_some() {
            return Err(WorldError::Invalid(
                "sub-objects and controllers cannot change owner".into(),
            ));
        }
        self.relink(slot, owner, |extras| &mut extras.owner)?;
        self.inherit_player(slot);
        Ok(())
    }

    /// The actor that owns this one.
    pub fn owner(&self, actor: impl Into<ActorId>) -> Option<ActorId> {
        self.extras_of(actor.into())?.owner
    }

    /// The player that an actor belongs to, through any number of owners.
    pub fn owning_player(&self, actor: impl Into<ActorId>) -> Option<PlayerId> {
        self.store[self.store.present(actor.into())?].player
    }

    /// Adds a part to an actor, with properties and RPCs of its own. It shares the actor's owner,
    /// relevancy and dormancy, and ends with it. [`Self::destroy`] removes it earlier.
    pub fn spawn_sub_object<T: Actor>(
        &mut self,
        parent: impl Into<ActorId>,
        value: T,
    ) -> Result<Handle<T>> {
        self.spawn_part(parent.into(), |world| world.spawn(value).map(Handle::id)).map(Handle::new)
    }

    /// The same, given how to spawn the part.
    #[doc(hidden)]
    pub fn spawn_part(
        &mut self,
        parent: ActorId,
        spawn: impl FnOnce(&mut Self) -> Result<ActorId>,
    ) -> Result<ActorId> {
        let parent = &self.store[self.slot(parent)?];
        if parent.extras().parent.is_some() || parent.life != Life::Replicated {
            return Err(WorldError::Invalid("only a replicated actor can have sub-objects".into()));
        }
        let (parent, part) = (parent.id, spawn(self)?);
        let slot = self.slot(part)?;
        self.store[slot].extras_mut().parent = Some(parent);
        self.move_dependent(part, None, Some(parent));
        self.inherit_player(slot);
        Ok(part)
    }

    /// The actor that a sub-object is part of.
    pub fn parent(&self, sub_object: impl Into<ActorId>) -> Option<ActorId> {
        self.extras_of(sub_object.into())?.parent
    }

    /// An actor's sub-objects.
    pub fn sub_objects(&self, actor: impl Into<ActorId>) -> Vec<ActorId> {
        let slots = self
            .store
            .present(actor.into())
            .map(|slot| self.with_sub_objects(slot))
            .unwrap_or_default();
        slots.iter().rev().skip(1).rev().map(|&slot| self.store[slot].id).collect()
    }

    /// Attaches an actor to another, or detaches it. While it is attached, its position is relative
    /// to the other's, and the other's distance decides its relevancy.
    ///
    /// The position is converted so that the actor stays where it is, and reaches clients together
    /// with the attachment. Set it afterwards to choose an offset. Rotation is left to the engine.
    pub fn attach(&mut self, actor: impl Into<ActorId>, to: Option<ActorId>) -> Result<()> {
        let actor = actor.into();
        let (slot, place) = (self.slot(actor)?, self.position(actor));
        self.relink(slot, to, |extras| &mut extras.attached_to)?;
        self.store[slot].extras_mut().reattached_at = self.frame;
        if let (Some(place), Some(property)) = (place, self.store.class(slot).position) {
            let (origin, mut words) =
                (to.and_then(|to| self.position(to)).unwrap_or_default(), Vec::new());
            let offset = std::array::from_fn(|axis| place[axis] - origin[axis]);
            self.store.class(slot).properties[property].kind.push_position(offset, &mut words);
            self.store.assign(slot, property, &words);
            self.mark_dirty(slot);
        }
        Ok(())
    }

    /// The actor that this one is attached to.
    pub fn attached_to(&self, actor: impl Into<ActorId>) -> Option<ActorId> {
        self.extras_of(actor.into())?.attached_to
    }

    /// Where an actor is in the world: its quantised position plus those of what it is attached to.
    pub fn position(&self, actor: impl Into<ActorId>) -> Option<[f32; 3]> {
        let chain = self.attachment_chain(self.store.present(actor.into())?);
        chain.filter_map(|slot| self.local_position(slot)).reduce(add)
    }

    pub(super) fn local_position(&self, slot: Slot) -> Option<[f32; 3]> {
        let (class, property) = (self.store.class(slot), self.store.class(slot).position?);
        Some(class.properties[property].kind.position(&self.store.current(slot, property)))
    }

    /// Where an actor is by committed positions, which costs no quantising.
    pub(super) fn committed_position(&self, slot: Slot) -> [f32; 3] {
        self.attachment_chain(slot).map(|slot| self.store[slot].position).fold([0.0; 3], add)
    }

    fn attachment_chain(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        std::iter::successors(Some(slot), |&slot| {
            self.store.find(self.store[slot].extras().attached_to?)
        })
    }

    /// Replaces the rule that an actor has from its class.
    pub fn set_relevancy(&mut self, actor: impl Into<ActorId>, relevancy: Relevancy) -> Result<()> {
        let slot = self.slot(actor.into())?;
        if matches!(relevancy, Relevancy::Within(radius) if !(radius.is_finite() && radius > 0.0)) {
            return Err(WorldError::Invalid("a cull distance is above zero and finite".into()));
        }
        if matches!(relevancy, Relevancy::Within(_)) && self.store.class(slot).position.is_none() {
            return Err(WorldError::Invalid(
                "a cull distance needs a class with a #[net(position)] property".into(),
            ));
        }
        self.check_link(slot, leader_in(relevancy))?;
        let record = &mut self.store[slot];
        let (id, old) = (record.id, std::mem::replace(&mut record.relevancy, relevancy));
        if leader_in(relevancy).is_some() {
            record.extras_mut();
        }
        self.move_dependent(id, leader_in(old), leader_in(relevancy));
        self.stir_with_followers(slot);
        Ok(())
    }

    fn extras_of(&self, actor: ActorId) -> Option<&Extras> {
        self.store.present(actor).map(|slot| self.store[slot].extras())
    }

    fn relink(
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
    fn check_link(&self, slot: Slot, target: Option<ActorId>) -> Result<Option<ActorId>> {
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

    fn move_dependent(&mut self, dependent: ActorId, from: Option<ActorId>, to: Option<ActorId>) {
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

    fn descendants(
        &self,
        slot: Slot,
        above: fn(&super::record::Record) -> Option<ActorId>,
    ) -> Vec<Slot> {
        let (mut found, mut next) = (vec![slot], 0);
        while let Some(&slot) = found.get(next) {
            let is_below = |&other: &Slot| above(&self.store[other]) == Some(self.store[slot].id);
            found.extend(self.dependents(slot).into_iter().filter(is_below));
            next += 1;
        }
        found
    }

    pub(super) fn stir_with_followers(&mut self, slot: Slot) {
        for slot in self.descendants(slot, super::record::Record::leader) {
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

    pub(crate) fn destroy_with_possessions(&mut self, actor: ActorId) {
        for slot in self
            .store
            .present(actor)
            .map(|slot| self.with_possessions(slot))
            .unwrap_or_default()
            .into_iter()
            .rev()
        {
            self.end(slot, CloseReason::Destroyed);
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
            self.dismissed.push(player);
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

fn leader_in(relevancy: Relevancy) -> Option<ActorId> {
    if let Relevancy::With(leader) = relevancy { Some(leader) } else { None }
}

fn add(a: [f32; 3], b: [f32; 3]) -> [f32; 3] {
    std::array::from_fn(|axis| a[axis] + b[axis])
}

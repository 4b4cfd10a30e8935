//! How actors depend on each other: owners, sub-objects, attachments and shared relevancy.

use super::links::leader_in;
use super::record::{Extras, Life};
use super::store::Slot;
use super::world::Result;
use super::{World, WorldError};
use crate::replication::PlayerId;
use crate::schema::{Actor, ActorId, Handle, Relevancy};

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
}

fn add(a: [f32; 3], b: [f32; 3]) -> [f32; 3] {
    std::array::from_fn(|axis| a[axis] + b[axis])
}

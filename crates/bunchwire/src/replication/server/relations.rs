//! How actors depend on each other: owners, sub-objects, attachments and shared relevancy.

use super::dependents::Tie;
use std::convert::Infallible;

use super::record::{Extras, Life};
use super::store::Slot;
use super::world::{Result, positive};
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
        self.give(slot, self.check_link(slot, owner)?);
        Ok(())
    }

    pub(super) fn give(&mut self, slot: Slot, owner: Option<ActorId>) {
        self.relink(slot, |record| record.extras_mut().owner = owner);
        self.inherit_player(slot);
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
        let above = self.slot(parent)?;
        let parent = &self.store[above];
        if !self.has_room_below(above, 1) {
            return Err(WorldError::Circular(parent.id));
        }
        if parent.extras().parent.is_some() || parent.life != Life::Replicated {
            return Err(WorldError::Invalid("only a replicated actor can have sub-objects".into()));
        }
        let (parent, part) = (parent.id, spawn(self)?);
        let slot = self.slot(part)?;
        self.relink(slot, |record| record.extras_mut().parent = Some(parent));
        self.inherit_player(slot);
        Ok(part)
    }

    /// The actor that a sub-object is part of.
    pub fn parent(&self, sub_object: impl Into<ActorId>) -> Option<ActorId> {
        self.extras_of(sub_object.into())?.parent
    }

    /// An actor's sub-objects.
    pub fn sub_objects(&self, actor: impl Into<ActorId>) -> Vec<ActorId> {
        let parts =
            self.extras_of(actor.into()).into_iter().flat_map(|it| it.dependents.by(Tie::Parent));
        parts.map(|slot| self.store[slot].id).collect()
    }

    /// Attaches an actor to another, or detaches it. While it is attached, its position is relative
    /// to the other's, and the other's distance decides its relevancy.
    ///
    /// The position is converted so that the actor stays where it is, and reaches clients together
    /// with the attachment. Set it afterwards to choose an offset. Rotation is left to the engine.
    pub fn attach(&mut self, actor: impl Into<ActorId>, to: Option<ActorId>) -> Result<()> {
        let slot = self.slot(actor.into())?;
        let (to, place) = (self.check_link(slot, to)?, self.point(slot));
        self.relink(slot, |record| record.extras_mut().attached_to = to);
        self.store[slot].extras_mut().reattached_at = self.frame;
        if let (Some(place), Some(property)) = (place, self.store.class(slot).position) {
            let origin = to.and_then(|to| self.point(self.store.find(to)?)).unwrap_or_default();
            let offset = std::array::from_fn(|axis| place[axis] - origin[axis]);
            let Ok(()) = self.write_property::<Infallible>(slot, property, |kind, out| {
                kind.push_point(offset, out);
                Ok(())
            });
        }
        Ok(())
    }

    /// The actor that this one is attached to.
    pub fn attached_to(&self, actor: impl Into<ActorId>) -> Option<ActorId> {
        self.extras_of(actor.into())?.attached_to
    }

    /// Where an actor is in the world: its position plus those of what it is attached to. Each is
    /// rounded to its step, and never clamped.
    pub fn position(&self, actor: impl Into<ActorId>) -> Option<[f32; 3]> {
        Some(self.point(self.store.present(actor.into())?)?.map(|axis| axis as f32))
    }

    fn point(&self, slot: Slot) -> Option<[f64; 3]> {
        self.attachment_chain(slot).filter_map(|slot| self.local_point(slot)).reduce(add)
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
        match relevancy {
            Relevancy::Within(_) if self.store.class(slot).position.is_none() => {
                return Err(WorldError::Invalid(
                    "a cull distance needs a class with a #[net(position)] property".into(),
                ));
            }
            Relevancy::Within(radius) => _ = positive("a cull distance", radius)?,
            Relevancy::With(leader) => {
                self.check_link(slot, Some(leader))?;
                self.store[slot].extras_mut();
            }
            _ => {}
        }
        self.relink(slot, |record| record.relevancy = relevancy);
        Ok(())
    }

    fn extras_of(&self, actor: ActorId) -> Option<&Extras> {
        self.store.present(actor).map(|slot| self.store[slot].extras())
    }
}

fn add<T: Copy + std::ops::Add<Output = T>>(a: [T; 3], b: [T; 3]) -> [T; 3] {
    std::array::from_fn(|axis| a[axis] + b[axis])
}

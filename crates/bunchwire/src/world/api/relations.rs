//! How actors depend on each other: owners, sub-objects and attachments.

use crate::schema::{Actor, ActorId, Handle, Key, Transform};
use crate::wire::CloseReason;
use crate::world::dependents::Tie;
use crate::world::hierarchy::{self, dependents};
use crate::world::record::Extras;
use crate::world::{PlayerId, Record, Result, Slot, World, WorldError};

impl World {
    /// Gives an actor an owner. It then belongs to the player whose controller tops the chain of owners.
    pub fn set_owner(&mut self, actor: impl Into<ActorId>, owner: Option<ActorId>) -> Result<()> {
        let slot = self.slot(actor.into())?;
        match (&self.store[slot], self.store[slot].extras()) {
            (record, Extras { parent: Some(_), .. }) => Err(WorldError::IsSubObject(record.id)),
            (record, Extras { controller_of: Some(_), .. }) => {
                Err(WorldError::IsController(record.id))
            }
            _ => self.check_link(slot, owner).map(|owner| self.give(slot, owner)),
        }
    }

    pub(super) fn give(&mut self, slot: Slot, owner: Option<ActorId>) {
        self.relink(slot, |record| record.owner = owner);
        self.inherit_player(slot);
    }

    /// The actor that owns this one.
    pub fn owner(&self, actor: impl Into<ActorId>) -> Option<ActorId> {
        self.store[self.store.present(actor.into())?].owner
    }

    /// The player that an actor belongs to, through any number of owners.
    pub fn owning_player(&self, actor: impl Into<ActorId>) -> Option<PlayerId> {
        self.store[self.store.present(actor.into())?].player
    }

    /// Adds a part to an actor, with properties and RPCs of its own. It shares the actor's owner,
    /// relevancy and dormancy, and ends with it. [`Self::destroy`] removes it earlier.
    ///
    /// It has its own NetGUID and channel, so its updates have no order relative to its actor's.
    pub fn spawn_sub_object<T: Actor>(
        &mut self,
        parent: impl Into<ActorId>,
        value: T,
    ) -> Result<Handle<T>> {
        self.spawn_part(parent.into(), |world| world.spawn(value).map(Handle::id)).map(Handle::new)
    }

    /// The same for any class, with properties that are zero or empty.
    pub fn spawn_sub_object_of_class<'k>(
        &mut self,
        parent: impl Into<ActorId>,
        class: impl Into<Key<'k>>,
    ) -> Result<ActorId> {
        self.spawn_part(parent.into(), |world| world.spawn_class(class))
    }

    fn spawn_part(
        &mut self,
        parent: ActorId,
        spawn: impl FnOnce(&mut Self) -> Result<ActorId>,
    ) -> Result<ActorId> {
        let above = self.slot(parent)?;
        let parent = match &self.store[above] {
            it if !hierarchy::has_room_below(&self.store, above, 1) => {
                Err(WorldError::Circular(it.id))
            }
            it if it.extras().parent.is_some() => Err(WorldError::IsSubObject(it.id)),
            it if !it.is_replicated() => Err(WorldError::IsTornOff(it.id)),
            it => Ok(it.id),
        }?;
        let part = spawn(self)?;
        self.make_part(Slot::of(part), Some(parent));
        Ok(part)
    }

    pub(in crate::world) fn make_part(&mut self, slot: Slot, parent: Option<ActorId>) {
        self.relink(slot, |record| record.extras_mut().parent = parent);
        self.inherit_player(slot);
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

    /// Attaches an actor to another, or detaches it. While it is attached, its position and orientation
    /// are relative to the other's, and the other's distance decides its relevancy.
    ///
    /// Both are converted so that the actor stays as it is, and reach clients together with the
    /// attachment. Set them afterwards to choose a seat. It turns with a carrier whose class names an
    /// [`orientation`](crate::schema::Class::orientation).
    ///
    /// Destroying the carrier detaches the actor where it is.
    pub fn attach(&mut self, actor: impl Into<ActorId>, to: Option<ActorId>) -> Result<()> {
        let slot = self.slot(actor.into())?;
        let to = self.check_link(slot, to)?;
        // The rounding of a needless conversion would overrule a writer.
        if self.store[slot].extras().attached_to != to {
            self.reattach(slot, to);
        }
        Ok(())
    }

    pub(crate) fn can_attach(&self, actor: ActorId, to: Option<ActorId>) -> bool {
        self.slot(actor).and_then(|slot| self.check_link(slot, to)).is_ok()
    }

    fn reattach(&mut self, slot: Slot, to: Option<ActorId>) {
        let place = hierarchy::transform(&self.store, slot);
        self.set_carrier(slot, to);
        if let Some(place) = place {
            let carrier = to.and_then(|to| hierarchy::transform(&self.store, Slot::of(to)));
            self.set_local_transform(slot, carrier.unwrap_or_default().inverse() * place);
        }
    }

    pub(in crate::world) fn set_carrier(&mut self, slot: Slot, carrier: Option<ActorId>) {
        self.relink(slot, |record| record.extras_mut().attached_to = carrier);
        self.store[slot].extras_mut().reattached_at = self.tick_number();
    }

    /// Moves and turns an actor, as far as its class has properties for that.
    pub(in crate::world) fn set_local_transform(&mut self, slot: Slot, transform: Transform) {
        for (index, value) in self.store.class(slot).placings(transform) {
            self.write(slot, index, &value).expect("the schema has checked their kinds");
        }
    }

    /// The actor that this one is attached to.
    pub fn attached_to(&self, actor: impl Into<ActorId>) -> Option<ActorId> {
        self.extras_of(actor.into())?.attached_to
    }

    /// An actor's place in the world, through all that it is attached to. Each position on the way is
    /// rounded to its step, and never clamped.
    pub fn transform(&self, actor: impl Into<ActorId>) -> Option<Transform> {
        hierarchy::transform(&self.store, self.store.present(actor.into())?)
    }

    /// The position of that.
    pub fn position(&self, actor: impl Into<ActorId>) -> Option<[f32; 3]> {
        self.transform(actor).map(|it| it.position())
    }

    pub(super) fn extras_of(&self, actor: ActorId) -> Option<&Extras> {
        self.store.present(actor).map(|slot| self.store[slot].extras())
    }

    /// Checks that `slot` may depend on `target`, and returns that as its record has it.
    pub(in crate::world) fn check_link(
        &self,
        slot: Slot,
        target: Option<ActorId>,
    ) -> Result<Option<ActorId>> {
        let Some(target) = target.map(|target| self.slot(target)).transpose()? else {
            return Ok(None);
        };
        match hierarchy::may_depend(&self.store, slot, target) {
            true => Ok(Some(self.store[target].id)),
            false => Err(WorldError::Circular(self.store[slot].id)),
        }
    }

    /// Changes what an actor depends on, and keeps those actors' dependents true.
    pub(in crate::world) fn relink(&mut self, slot: Slot, change: impl FnOnce(&mut Record)) {
        hierarchy::untie(&mut self.store, slot);
        change(&mut self.store[slot]);
        hierarchy::tie(&mut self.store, slot);
        self.force_update_with_followers(slot);
    }

    /// Brings the player of an actor and of its possessions in line with its owner's.
    pub(super) fn inherit_player(&mut self, slot: Slot) {
        let (extras, owner) = (self.store[slot].extras(), self.store[slot].owner);
        let player = extras.controller_of.or_else(|| self.owning_player(extras.parent.or(owner)?));
        for slot in hierarchy::with_possessions(&self.store, slot) {
            if std::mem::replace(&mut self.store[slot].player, player) != player {
                self.force_update_with_followers(slot);
            }
        }
    }

    /// Undoes every link to and from an actor that is ending.
    pub(super) fn unlink(&mut self, slot: Slot, reason: CloseReason) {
        if let Some(player) = self.store[slot].extras().controller_of {
            self.players.on_controller_destroyed(player, self.store[slot].id);
            self.take_back_written(slot);
            let possessions = hierarchy::with_possessions(&self.store, slot);
            possessions.iter().for_each(|&it| self.detach_from(it));
            possessions[1..].iter().rev().for_each(|&owned| self.end(owned, reason));
        }
        dependents(&self.store, slot, Tie::Parent).into_iter().for_each(|it| self.end(it, reason));
        dependents(&self.store, slot, Tie::Owner).into_iter().for_each(|it| self.give(it, None));
        // A replay says itself what becomes of the riders.
        if !self.store[slot].extras().may_return {
            self.detach_from(slot);
        }
        for follower in dependents(&self.store, slot, Tie::Named) {
            self.force_update_with_followers(follower);
        }
        hierarchy::untie(&mut self.store, slot);
    }

    /// What a player was given only to write, such as a ball, outlasts its controller.
    fn take_back_written(&mut self, controller: Slot) {
        for owned in dependents(&self.store, controller, Tie::Owner) {
            let is_written = self.store.class(owned).owner_written().next().is_some();
            if is_written && self.store[owned].extras().possessor.is_none() {
                self.give(owned, None);
            }
        }
    }

    /// Leaves what is attached to an actor where it is. Actors that end together do this first, so
    /// that their last positions do not depend on which ends before which.
    pub(super) fn detach_from(&mut self, carrier: Slot) {
        let riders = dependents(&self.store, carrier, Tie::Carrier);
        riders.into_iter().for_each(|it| self.reattach(it, None));
    }
}

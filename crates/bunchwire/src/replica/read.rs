//! Reading the actors that a client has: as Rust values, or at run time for any class.

use std::ops::{Index, IndexMut};

use serde_json::{Map, Value as Json};

use super::Replica;
use super::copy::{ActorCopy, Presence};
use crate::schema::{
    Actor, ActorId, Class, Handle, ItemChange, Key, Transform, Value, through_carriers,
};
use crate::world::WorldError;

type Result<T> = std::result::Result<T, WorldError>;

/// Who is in charge of an actor, as seen from one end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// This end decides: the server, or a client after a tear-off.
    Authority,
    /// A copy that this client's player controls.
    Autonomous,
    /// Any other copy.
    Simulated,
}

impl Replica {
    /// Whether the client has the actor.
    pub fn contains(&self, actor: impl Into<ActorId>) -> bool {
        self.copies.present(actor.into()).is_some()
    }

    /// The actor's value.
    #[inline]
    pub fn get<T: Actor>(&self, actor: Handle<T>) -> Option<&T> {
        let copy = self.copies.readable(actor.id())?;
        self.columns.values(copy.class())?.get(copy.cell()?)
    }

    /// The actor's value, to change it locally. Each property stays so until the server next changes it.
    pub fn get_mut<T: Actor>(&mut self, actor: Handle<T>) -> Option<&mut T> {
        let copy = self.copies.readable(actor.id())?;
        self.columns.values_mut(copy.class())?.get_mut(copy.cell()?)
    }

    /// A typed handle, if the actor can be read and is a `T`.
    pub fn handle<T: Actor>(&self, actor: impl Into<ActorId>) -> Option<Handle<T>> {
        let handle = Handle::new(self.locate(actor)?.0);
        self.get(handle).map(|_| handle)
    }

    /// An actor's id in the form that is quickest to look up, and the index of its class.
    #[inline]
    pub fn locate(&self, actor: impl Into<ActorId>) -> Option<(ActorId, usize)> {
        self.copies.readable(actor.into()).map(|copy| (copy.id, copy.class()))
    }

    pub(crate) fn placed_id(&self, map: &str, name: &str) -> Option<ActorId> {
        let guid = self.level_guids.of(self.server_schema().level(map)?.index_of(name)?);
        Some(self.locate(ActorId::from_guid(guid)?)?.0)
    }

    /// The description of an actor's class.
    pub fn class_of(&self, actor: impl Into<ActorId>) -> Option<&Class> {
        self.locate(actor).map(|(_, class)| &self.schema().classes()[class])
    }

    /// Every actor and sub-object.
    pub fn actors(&self) -> impl Iterator<Item = ActorId> {
        self.copies.iter().filter(|(_, copy)| copy.cell().is_some()).map(|(_, copy)| copy.id)
    }

    /// Every actor of one class. It looks at no others.
    pub fn actors_of<'k>(
        &self,
        class: impl Into<Key<'k>>,
    ) -> Result<impl Iterator<Item = ActorId>> {
        let class = self.schema().find_class(class.into()).map_err(WorldError::NoSuchClass)?;
        Ok(self.cells(class).map(|(_, actor)| actor))
    }

    /// Every `T`, likewise.
    pub fn iter<T: Actor>(&self) -> impl Iterator<Item = (Handle<T>, &T)> {
        let column =
            self.schema().class_of::<T>().and_then(|it| Some((it, self.columns.values(it)?)));
        column.into_iter().flat_map(move |(class, values)| {
            self.cells(class).map(move |(cell, actor)| (Handle::new(actor), &values[cell]))
        })
    }

    /// The cells of a class whose actors have not despawned.
    fn cells(&self, class: usize) -> impl Iterator<Item = (usize, ActorId)> {
        self.columns.cells(class).filter_map(move |(cell, key)| {
            let copy = self.copies.get(key)?;
            ((copy.class(), copy.cell()) == (class, Some(cell))).then_some((cell, copy.id))
        })
    }

    /// A property as the server sent it, or zero or empty if it never has. A reference to an actor
    /// that the client lacks reads as none.
    #[inline]
    pub fn value<'k>(
        &self,
        actor: impl Into<ActorId>,
        property: impl Into<Key<'k>>,
    ) -> Result<Value<'_>> {
        let (copy, index) = self.find_property(actor.into(), property.into())?;
        let (class, layout) = self.decoder.class(copy.class());
        Ok(Value::new(&class.properties[index].kind, copy.shown(layout, index)))
    }

    /// All of an actor's properties, as JSON.
    pub fn properties(&self, actor: impl Into<ActorId>) -> Option<Map<String, Json>> {
        let actor = actor.into();
        self.class_of(actor)?.to_json(|index| self.value(actor, index).ok())
    }

    /// An actor as it was before the change that was last polled for it. It holds until the next dispatch.
    pub fn previous<T: Actor>(&self, actor: Handle<T>) -> Option<T> {
        let copy = self.copies.readable(actor.id()).filter(|_| self.get(actor).is_some())?;
        let (class, layout) = self.decoder.class(copy.class());
        Some(T::from_properties(&mut |index| {
            (&class.properties[index].kind, copy.previous(layout, index))
        }))
    }

    /// The same of one property, for any class.
    pub fn previous_value<'k>(
        &self,
        actor: impl Into<ActorId>,
        property: impl Into<Key<'k>>,
    ) -> Result<Value<'_>> {
        let (copy, index) = self.find_property(actor.into(), property.into())?;
        let (class, layout) = self.decoder.class(copy.class());
        Ok(Value::new(&class.properties[index].kind, copy.previous(layout, index)))
    }

    /// The items of a list or map that this last change added, changed and removed.
    pub fn item_changes<'k>(
        &self,
        actor: impl Into<ActorId>,
        property: impl Into<Key<'k>>,
    ) -> Vec<ItemChange> {
        let Ok((copy, index)) = self.find_property(actor.into(), property.into()) else {
            return Vec::new();
        };
        let (class, layout) = self.decoder.class(copy.class());
        class.properties[index]
            .kind
            .item_changes(copy.previous(layout, index), copy.shown(layout, index))
    }

    #[inline]
    fn find_property(&self, actor: ActorId, property: Key<'_>) -> Result<(&ActorCopy, usize)> {
        let copy = self.copies.readable(actor).ok_or(WorldError::NoSuchActor(actor))?;
        let index = self.schema().classes()[copy.class()].find_property(property);
        Ok((copy, index.map_err(WorldError::NoSuchProperty)?))
    }

    /// The server's tick that an actor's fixed-size properties were last sent in. It is 0 for a
    /// level actor that is still as it was placed.
    pub fn tick_of(&self, actor: impl Into<ActorId>) -> Option<u64> {
        self.copies.readable(actor.into()).map(|copy| copy.row.tick())
    }

    /// This end's role for an actor.
    pub fn role(&self, actor: impl Into<ActorId>) -> Option<Role> {
        self.copies.readable(actor.into()).map(|copy| match copy.presence {
            Presence::TornOff(_) => Role::Authority,
            _ if copy.extras().relations.autonomous => Role::Autonomous,
            _ => Role::Simulated,
        })
    }

    /// Whether one of this client's players owns the actor, and so may call on it.
    pub fn owns(&self, actor: impl Into<ActorId>) -> bool {
        self.copies
            .present(actor.into())
            .is_some_and(|key| self.copies[key].extras().relations.owned)
    }

    /// The same, also of an actor that has just despawned.
    pub(crate) fn owns_or_owned(&self, actor: ActorId) -> bool {
        self.copies.readable(actor).is_some_and(|copy| copy.extras().relations.owned)
    }

    /// The actor that a sub-object is part of.
    pub fn parent(&self, sub_object: impl Into<ActorId>) -> Option<ActorId> {
        self.copies.readable(sub_object.into())?.extras().parent
    }

    /// An actor's sub-objects.
    pub fn sub_objects(&self, actor: impl Into<ActorId>) -> Vec<ActorId> {
        let actor = actor.into();
        let copies = self.copies.sub_objects(actor).into_iter().map(|key| &self.copies[key]);
        copies
            .filter(|it| it.cell().is_some() && it.extras().parent == Some(actor))
            .map(|it| it.id)
            .collect()
    }

    /// The actor that this one's position is relative to. The client may lack it for a moment.
    pub fn attached_to(&self, actor: impl Into<ActorId>) -> Option<ActorId> {
        let copy = self.copies.readable(actor.into())?;
        Some(copy.extras().relations.attached_to?.in_epoch(copy.id.epoch()))
    }

    /// An actor's place in the world as it was last sent, unless it has none or what it is attached to
    /// is absent. [`Timeline::transform`](crate::play::Timeline::transform) has it as drawn.
    pub fn transform(&self, actor: impl Into<ActorId>) -> Option<Transform> {
        through_carriers(actor.into(), |actor| {
            Some((self.local_transform(actor)?, self.attached_to(actor)))
        })
    }

    /// The same relative to its carrier, if the client has the actor.
    pub(crate) fn local_transform(&self, actor: ActorId) -> Option<Option<Transform>> {
        let copy = self.copies.readable(actor)?;
        let (class, layout) = self.decoder.class(copy.class());
        Some(class.transform(|at| (&class.properties[at].kind, copy.shown(layout, at))))
    }

    /// The position of [`Self::transform`].
    pub fn position(&self, actor: impl Into<ActorId>) -> Option<[f32; 3]> {
        self.transform(actor).map(|it| it.position())
    }
}

/// Panics if the client lacks the actor; [`Replica::get`] does not.
impl<T: Actor> Index<Handle<T>> for Replica {
    type Output = T;

    #[track_caller]
    fn index(&self, actor: Handle<T>) -> &T {
        self.get(actor).unwrap_or_else(|| panic!("this client has no actor {}", actor.id()))
    }
}

impl<T: Actor> IndexMut<Handle<T>> for Replica {
    #[track_caller]
    fn index_mut(&mut self, actor: Handle<T>) -> &mut T {
        self.get_mut(actor).unwrap_or_else(|| panic!("this client has no actor {}", actor.id()))
    }
}

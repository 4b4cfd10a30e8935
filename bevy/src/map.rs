//! Which entity each actor is, and references that cross between the two.

use std::cell::RefCell;
use std::sync::Arc;

use bevy_ecs::entity::{EntityHashMap, MapEntities};
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;
use bunchwire::schema::{Hints, Kind};
use bunchwire::{ActorId, Net};

/// A reference to a replicated entity, or to none, in a component or an RPC, at any depth.
///
/// Each end sees its own [`Entity`]. On a client it reads as none while the target is absent, and the
/// component changes when that comes or goes.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bunchwire_bevy::NetEntity;
/// #[derive(Component, bunchwire::Actor, Clone)]
/// struct Turret {
///     target: NetEntity,
/// }
///
/// let intruder = World::new().spawn_empty().id();
/// let turret = Turret { target: intruder.into() };
/// assert_eq!(turret.target.get(), Some(intruder));
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct NetEntity {
    entity: Option<Entity>,
    actor: Option<ActorId>,
}

impl NetEntity {
    /// A reference to nothing.
    pub const NONE: Self = Self { entity: None, actor: None };

    /// The entity, if there is one.
    pub fn get(self) -> Option<Entity> {
        self.entity
    }

    /// The actor, in a value that has come through the network's types. Within a step only this is known.
    pub fn actor(self) -> Option<ActorId> {
        self.actor
    }
}

impl From<Entity> for NetEntity {
    fn from(entity: Entity) -> Self {
        Some(entity).into()
    }
}

impl From<Option<Entity>> for NetEntity {
    fn from(entity: Option<Entity>) -> Self {
        Self { entity, actor: None }
    }
}

impl PartialEq for NetEntity {
    fn eq(&self, other: &Self) -> bool {
        self.entity == other.entity
    }
}

impl Eq for NetEntity {}

impl MapEntities for NetEntity {
    fn map_entities<E: EntityMapper>(&mut self, mapper: &mut E) {
        *self = self.entity.map(|entity| mapper.get_mapped(entity)).into();
    }
}

thread_local! {
    /// [`Net`] takes no context, so this lends it one while a value crosses. Finding references by
    /// their conversion needs no attribute on them, and so none can be forgotten.
    static CROSSING: RefCell<Option<Crossing>> = const { RefCell::new(None) };
}

struct Crossing {
    map: ActorMap,
    missed: Vec<Entity>,
}

impl Net for NetEntity {
    fn kind(hints: &Hints) -> Kind {
        Option::<ActorId>::kind(hints)
    }

    fn write(&self, kind: &Kind, out: &mut Vec<u64>) {
        let actor = CROSSING.with_borrow_mut(|crossing| match (crossing, self.entity) {
            (Some(Crossing { map, missed }), Some(entity)) => {
                missed.extend(map.actor(entity).is_none().then_some(entity));
                map.actor(entity)
            }
            _ => self.actor,
        });
        actor.write(kind, out);
    }

    fn read(kind: &Kind, words: &mut &[u64]) -> Self {
        let actor = Option::read(kind, words);
        Self { entity: CROSSING.with_borrow(|it| it.as_ref()?.map.entity(actor?)), actor }
    }
}

/// One of the actors that an entity is, and the index of its class.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Part {
    pub actor: ActorId,
    pub class: usize,
}

/// One end's entities and actors. Clones share it until one changes.
#[derive(Clone, Default)]
pub(crate) struct ActorMap(Arc<Tables>);

#[derive(Clone, Default)]
struct Tables {
    entities: HashMap<ActorId, Entity>,
    /// The actor first, and then the sub-objects that are the entity's further components.
    parts: EntityHashMap<Vec<Part>>,
}

impl ActorMap {
    pub fn entity(&self, actor: ActorId) -> Option<Entity> {
        self.0.entities.get(&actor).copied()
    }

    pub fn actor(&self, entity: Entity) -> Option<ActorId> {
        self.parts(entity).first().map(|part| part.actor)
    }

    pub fn parts(&self, entity: Entity) -> &[Part] {
        self.0.parts.get(&entity).map_or(&[], Vec::as_slice)
    }

    pub fn actors(&self) -> impl Iterator<Item = ActorId> {
        self.0.entities.keys().copied()
    }

    pub fn insert(&mut self, entity: Entity, part: Part) {
        let tables = Arc::make_mut(&mut self.0);
        tables.entities.insert(part.actor, entity);
        tables.parts.entry(entity).or_default().push(part);
    }

    /// Finds an entity for an actor that the game did not spawn. A sub-object shares its parent's,
    /// unless that has a component of its class already.
    pub fn adopt(
        &mut self,
        part: Part,
        parent: Option<ActorId>,
        commands: &mut Commands,
    ) -> Entity {
        let entity = match parent.and_then(|parent| self.entity(parent)) {
            Some(parent) if self.parts(parent).iter().all(|it| it.class != part.class) => parent,
            Some(parent) => commands.spawn(ChildOf(parent)).id(),
            None => commands.spawn_empty().id(),
        };
        self.insert(entity, part);
        entity
    }

    /// Forgets an actor. If that is its entity's first, the others go with it.
    pub fn remove(&mut self, actor: ActorId) -> Option<Removed> {
        let tables = Arc::make_mut(&mut self.0);
        let entity = tables.entities.remove(&actor)?;
        let parts = tables.parts.get_mut(&entity)?;
        let at = parts.iter().position(|part| part.actor == actor)?;
        if at > 0 {
            return Some(Removed::Part(entity, parts.remove(at).class));
        }
        let parts = tables.parts.remove(&entity)?;
        parts.iter().for_each(|part| _ = tables.entities.remove(&part.actor));
        Some(Removed::Whole(entity, parts))
    }

    /// Runs `convert` with this map behind every [`NetEntity`] that it writes or reads. Also returns
    /// the entities that were referred to and are no actors.
    pub fn crossing<T>(&self, convert: impl FnOnce() -> T) -> (T, Vec<Entity>) {
        CROSSING.set(Some(Crossing { map: self.clone(), missed: Vec::new() }));
        let converted = convert();
        (converted, CROSSING.take().map(|crossing| crossing.missed).unwrap_or_default())
    }
}

pub(crate) enum Removed {
    Whole(Entity, Vec<Part>),
    /// Only the component of this class.
    Part(Entity, usize),
}

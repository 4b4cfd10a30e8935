//! Keeping the server's actors equal to its entities.

use std::collections::BTreeSet;

use bevy_app::prelude::*;
use bevy_ecs::entity::{Entities, EntityHashSet};
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::query::QueryFilter;
use bunchwire::{ActorId, Handle};

use super::{NetServer, Phase, ServerSpawned};
use crate::map::{Part, Removed};
use crate::schema::PLAYER_STATE;
use crate::{NetSchema, Remote, Replicated, values};

/// The actor that an entity's `T` is.
#[derive(Component)]
#[component(clone_behavior = Ignore)]
struct Link<T: Replicated>(Handle<T>);

/// Actors whose components are gone. They end after the frame's calls.
#[derive(Resource, Default)]
pub(super) struct Doomed(Vec<ActorId>);

#[derive(Clone, Copy)]
pub(crate) struct Hooks {
    /// Gives an entity the component of an actor that the game did not spawn.
    insert: fn(&NetServer, Part, EntityCommands),
    /// Copies the properties in a mask to the component.
    pub(super) update: fn(&NetServer, Part, u64, EntityCommands),
    remove: fn(EntityCommands),
    unlink: fn(EntityCommands),
    pub(super) unlink_all: fn(&mut World),
}

impl Hooks {
    pub fn of<T: Replicated>() -> Self {
        Self {
            insert: |server, Part { actor, .. }, mut entity| {
                let Some(handle) = server.handle::<T>(actor) else { return };
                let mut value = server[handle].clone();
                values::resolve(&mut value, server.schema(), &server.map);
                entity.try_insert((value, Link(handle)));
            },
            update: |server, Part { actor, .. }, mask, mut entity| {
                let value = server.handle::<T>(actor).map(|handle| &server[handle]);
                let Some(snapshot) = value.and_then(|it| server.schema().snapshot(it, mask)) else {
                    return;
                };
                entity.queue_silenced(move |mut entity: EntityWorldMut| {
                    entity.get_mut::<T>().into_iter().for_each(|mut it| snapshot.apply_to(&mut it));
                });
            },
            remove: |mut entity| _ = entity.try_remove::<(T, Link<T>)>(),
            unlink: |mut entity| _ = entity.try_remove::<Link<T>>(),
            unlink_all: |world| {
                let linked: Vec<_> = world
                    .query_filtered::<Entity, (With<Link<T>>, Allow<Disabled>)>()
                    .iter(world)
                    .collect();
                linked
                    .into_iter()
                    .for_each(|entity| _ = world.entity_mut(entity).remove::<Link<T>>());
            },
        }
    }
}

/// Classes spawn in the schema's order, which decides which component of an entity is its actor.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct SpawnClass(usize);

type Unlinked<T> = (Without<Link<T>>, Without<Remote>);

pub(crate) fn add_class<T: Replicated>(app: &mut App, class: usize) {
    let spawn = move |server: If<NonSendMut<NetServer>>,
                      new: Query<(Entity, &T), Unlinked<T>>,
                      mut commands: Commands| {
        let server = server.0.into_inner();
        for (entity, value) in new {
            let spawned = match server.actor(entity) {
                Some(parent) => server.spawn_sub_object(parent, value.clone()),
                None => server.spawn(value.clone()).inspect(|_| server.spawned.push(entity)),
            };
            // A torn-off actor takes no parts, and the component stays the server's own.
            if let Ok(handle) = spawned {
                server.map.insert(entity, Part { actor: handle.id(), class });
                commands.queue(move |world: &mut World| link(world, entity, handle));
            }
        }
    };
    let spawn = spawn.in_set(Phase::Spawn).in_set(SpawnClass(class));
    app.configure_sets(PostUpdate, SpawnClass(class).after_ignore_deferred(SpawnClass(class - 1)))
        .add_systems(PostUpdate, (spawn, write::<T>.in_set(Phase::Write)))
        .add_observer(doom::<T>);
}

/// Lets the steps and writes of a frame change the `T` of those entities that pass `F`.
pub(crate) fn add_stepped<T: Replicated + PartialEq, F: QueryFilter + 'static>(app: &mut App) {
    let pull = |server: If<NonSend<NetServer>>, entities: Query<(&mut T, &Link<T>), F>| {
        for (mut component, link) in entities {
            if let Some(mut value) = server.get(link.0).cloned() {
                values::resolve(&mut value, server.schema(), &server.map);
                component.set_if_neq(value);
            }
        }
    };
    // The observers of this frame's calls may have changed a component.
    app.add_systems(PreUpdate, (write::<T>.in_set(Phase::Push), pull.in_set(Phase::Pull)));
}

fn link<T: Replicated>(world: &mut World, entity: Entity, actor: Handle<T>) {
    match world.get_entity_mut(entity) {
        Ok(mut entity) if entity.contains::<T>() => _ = entity.insert(Link(actor)),
        // Another system's commands came first.
        _ => world.resource_mut::<Doomed>().0.push(actor.id()),
    }
}

type Stale<T> = (Or<(Changed<T>, Changed<Link<T>>)>, Allow<Disabled>);

/// Copies the components that have changed, and those that wait for an entity to become an actor.
fn write<T: Replicated>(
    mut server: If<NonSendMut<NetServer>>,
    changed: Query<(Entity, &T, &Link<T>), Stale<T>>,
    all: Query<(Entity, &T, &Link<T>), Allow<Disabled>>,
    entities: &Entities,
    mut waiting: Local<EntityHashSet>,
) {
    let retried = std::mem::take(&mut *waiting);
    for (entity, value, link) in changed.iter().chain(all.iter_many(retried)) {
        if link.write(value, &mut server).into_iter().any(|target| entities.contains(target)) {
            waiting.insert(entity);
        }
    }
}

impl<T: Replicated> Link<T> {
    /// Returns the entities that `value` refers to and that are no actors.
    fn write(&self, value: &T, server: &mut NetServer) -> Vec<Entity> {
        let (server, map) = server.split();
        if !server.contains(self.0) {
            return Vec::new();
        }
        let mut value = value.clone();
        let missed = values::resolve(&mut value, server.schema(), map);
        server[self.0] = value;
        missed
    }
}

fn doom<T: Replicated>(
    removal: On<Remove, T>,
    links: Query<&Link<T>, Allow<Disabled>>,
    mut doomed: ResMut<Doomed>,
    mut commands: Commands,
) {
    if let Ok(link) = links.get(removal.entity) {
        doomed.0.push(link.0.id());
        commands.entity(removal.entity).try_remove::<Link<T>>();
    }
}

pub(super) fn destroy(
    mut server: If<NonSendMut<NetServer>>,
    mut doomed: ResMut<Doomed>,
    schema: Res<NetSchema>,
    mut commands: Commands,
) {
    for actor in doomed.0.drain(..) {
        server.destroy(actor);
        // Components that are left on the entity start again, as a new actor.
        if let Some(Removed::Whole(entity, parts)) = server.map.remove(actor) {
            for class in parts.iter().filter_map(|part| schema.class(part.class)) {
                (class.server.unlink)(commands.entity(entity));
            }
        }
    }
}

/// Follows what the server has done by itself, or was told directly: levels, kicks and departures.
pub(super) fn settle(
    mut server: If<NonSendMut<NetServer>>,
    schema: Res<NetSchema>,
    mut commands: Commands,
) {
    let (gone, strangers) = differences(&server);
    server.next_tick = server.tick_number();
    for actor in gone {
        match server.map.remove(actor) {
            // A player that is kept as a pawn alone outlives its state, with nothing replicated on it.
            Some(Removed::Whole(entity, parts)) if parts[0].class == PLAYER_STATE => {
                let classes = parts.iter().filter_map(|part| schema.class(part.class));
                classes.for_each(|class| (class.server.remove)(commands.entity(entity)));
            }
            Some(Removed::Whole(entity, _)) => commands.entity(entity).try_despawn(),
            Some(Removed::Part(entity, class)) => {
                schema.class(class).inspect(|class| (class.server.remove)(commands.entity(entity)));
            }
            None => {}
        }
    }

    let (core, map) = server.split();
    let adopted = Vec::from_iter(strangers.into_iter().filter_map(|actor| {
        let (actor, class) = core.locate(actor)?;
        let (hooks, part) = (schema.class(class)?, Part { actor, class });
        Some((hooks, part, map.adopt(part, core.parent(actor), &mut commands)))
    }));
    for (hooks, part, entity) in adopted {
        if server.actor(entity) == Some(part.actor) {
            commands.entity(entity).insert(ServerSpawned);
        }
        (hooks.server.insert)(&server, part, commands.entity(entity));
    }
}

/// The entities' actors that are gone, and the actors that have no entity. In the order of ids, a
/// sub-object comes after its parent.
fn differences(server: &NetServer) -> (BTreeSet<ActorId>, BTreeSet<ActorId>) {
    let journals = [server.journal(), server.next_journal()];
    let unread = journals.into_iter().filter(|journal| journal.tick() >= server.next_tick);
    let suspects: Vec<_> = match server.journal().tick() <= server.next_tick {
        true => unread.flat_map(|it| it.spawned().iter().chain(it.destroyed())).copied().collect(),
        // It has run without the plugin, and those journals are gone.
        false => server.actors().chain(server.map.actors()).collect(),
    };
    let differs = |&actor: &ActorId| server.contains(actor) != server.entity(actor).is_some();
    suspects.into_iter().filter(differs).partition(|&actor| !server.contains(actor))
}

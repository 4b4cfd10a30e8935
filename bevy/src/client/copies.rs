//! Keeping a client's entities equal to its actors.

use bevy_ecs::prelude::*;
use bunchwire::{ActorId, Change, DespawnReason, PlayerState, Role, Schema};

use super::{Leaving, NetClient};
use crate::map::{ActorMap, Part, Removed};
use crate::schema::PLAYER_STATE;
use crate::{NetSchema, Player, Replicated, Shown, Written, values};

/// Marks an entity that a client has from its server.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Remote;

/// Marks a [`Remote`] entity that belongs to a local player, who may call on it.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Owned;

/// Marks a [`Remote`] entity that is a local player's pawn, or that of the player whom a spectator watches.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Possessed;

#[derive(Clone, Copy)]
pub(crate) struct Hooks {
    insert: fn(&NetClient, Part, EntityCommands),
    /// Copies the properties in a mask.
    update: fn(&NetClient, Part, u64, EntityCommands),
    remove: fn(EntityCommands),
    /// Makes [`Shown`] equal to the component. Only an interpolated class has it.
    pub(super) catch_up: Option<fn(&mut EntityWorldMut)>,
}

impl Hooks {
    pub fn of<T: Replicated>() -> Self {
        Self {
            insert: |client, Part { actor, .. }, entity| {
                let Some(mut value) = value_of::<T>(client, actor).cloned() else { return };
                later(entity, move |entity, schema, map| {
                    values::resolve(&mut value, schema, &map);
                    drop(map);
                    entity.insert(value);
                });
            },
            update: |client, Part { actor, .. }, mask, entity| {
                let Some(value) = value_of::<T>(client, actor) else { return };
                let Some(snapshot) = client.schema().snapshot(value, mask) else { return };
                later(entity, move |entity, _, map| {
                    if let Some(mut value) = entity.get_mut::<T>() {
                        map.crossing(|| snapshot.apply_to(&mut value));
                    }
                });
            },
            remove: |mut entity| _ = entity.try_remove::<(T, Shown<T>, Written<T>)>(),
            catch_up: None,
        }
    }

    pub fn of_interpolated<T: Replicated>() -> Self {
        let catch_up = |entity: &mut EntityWorldMut| {
            if let Some(value) = entity.get::<T>().cloned() {
                entity.insert(Shown(value));
            }
        };
        Self { catch_up: Some(catch_up), ..Self::of::<T>() }
    }

    const PLAYER: Self = Self {
        insert: |client, part, entity| (Self::PLAYER.update)(client, part, u64::MAX, entity),
        update: |client, part, _, mut entity| {
            if let Some(PlayerState { name, connected, .. }) = value_of(client, part.actor).cloned()
            {
                entity.try_insert(Player { name, connected });
            }
        },
        remove: |_| {},
        catch_up: None,
    };

    /// A controller has no entity.
    fn of_class(schema: &NetSchema, class: usize) -> Option<Self> {
        let player = (class == PLAYER_STATE).then_some(Self::PLAYER);
        player.or_else(|| Some(schema.class(class)?.client))
    }
}

fn value_of<T: bunchwire::Actor>(client: &NetClient, actor: ActorId) -> Option<&T> {
    client.get(client.handle(actor)?)
}

/// Queues `apply`, with the schema and the map as it will then be. The game may despawn the entity first.
fn later(
    mut entity: EntityCommands,
    apply: impl FnOnce(&mut EntityWorldMut, &Schema, ActorMap) + Send + 'static,
) {
    entity.queue_silenced(move |mut entity: EntityWorldMut| {
        if let Some(client) = entity.world().get_non_send::<NetClient>() {
            let (schema, map) = (client.schema().clone(), client.map.clone());
            apply(&mut entity, &schema, map);
        }
    });
}

fn find(client: &NetClient, actor: ActorId, schema: &NetSchema) -> Option<(Part, Hooks)> {
    let (actor, class) = client.locate(actor)?;
    Some((Part { actor, class }, Hooks::of_class(schema, class)?))
}

pub(super) fn spawn(
    client: &mut NetClient,
    actor: ActorId,
    schema: &NetSchema,
    commands: &mut Commands,
) {
    let Some((part, hooks)) = find(client, actor, schema) else { return };
    let parent = client.parent(actor);
    let entity = client.map.adopt(part, parent, commands);
    // The markers come first, so that an observer of the component sees them.
    mark(client, actor, commands.entity(entity));
    (hooks.insert)(client, part, commands.entity(entity));
}

pub(super) fn change(
    client: &NetClient,
    change: Change,
    schema: &NetSchema,
    commands: &mut Commands,
) {
    let Some(((part, hooks), entity)) =
        find(client, change.actor, schema).zip(client.entity(change.actor))
    else {
        return;
    };
    if change.relations {
        mark(client, change.actor, commands.entity(entity));
    }
    if change.properties != 0 {
        (hooks.update)(client, part, change.properties, commands.entity(entity));
    }
}

fn mark(client: &NetClient, actor: ActorId, mut entity: EntityCommands) {
    fn set<M: Component + Default>(entity: &mut EntityCommands, is_on: bool) {
        _ = if is_on { entity.try_insert_if_new(M::default()) } else { entity.try_remove::<M>() };
    }
    if client.actor(entity.id()) == Some(actor) {
        set::<Remote>(&mut entity, true);
        set::<Owned>(&mut entity, client.owns(actor));
        let is_pawn = client.role(actor) == Some(Role::Autonomous) || client.pawn() == Some(actor);
        set::<Possessed>(&mut entity, is_pawn);
    }
}

pub(super) fn remark(client: &NetClient, actor: ActorId, commands: &mut Commands) {
    client.entity(actor).into_iter().for_each(|it| mark(client, actor, commands.entity(it)));
}

pub(super) fn despawn(
    client: &mut NetClient,
    actor: ActorId,
    reason: DespawnReason,
    schema: &NetSchema,
    commands: &mut Commands,
) {
    // A part that goes with its actor stays on the entity, for those who observe its end.
    let is_with_parent = client.parent(actor).is_some_and(|parent| {
        !client.contains(parent) && client.entity(parent) == client.entity(actor)
    });
    let is_torn_off = reason == DespawnReason::TearOff;
    match (!is_with_parent).then(|| client.map.remove(actor)).flatten() {
        Some(Removed::Whole(entity, parts)) => {
            let leaving = Leaving::new(parts, reason, client.newest_tick());
            commands.queue(move |world: &mut World| leaving.begin(world, entity));
        }
        Some(Removed::Part(entity, class)) if !is_torn_off => {
            Hooks::of_class(schema, class).inspect(|hooks| (hooks.remove)(commands.entity(entity)));
        }
        _ => {}
    }
    if is_torn_off && client.parent(actor).is_none() {
        // The entity has the last state, so the client's own copy is of no more use.
        commands.queue(move |world: &mut World| {
            world.get_non_send_mut::<NetClient>().map(|mut client| client.destroy(actor));
        });
    }
}

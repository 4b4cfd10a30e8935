//! The end of a client's entities, which waits until an interpolated one has been drawn to its last state.

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bunchwire::{ActorId, ClientState, DespawnReason};

use super::{NetClient, Owned, Possessed, Remote};
use crate::map::Part;
use crate::{NetSchema, NetTimeline};

/// Triggered on an entity that is no longer replicated, just before it is despawned. One that is torn
/// off is not despawned, and is the game's from then on.
///
/// An entity with an [interpolated](NetSchema::interpolated) component stays until the view has reached
/// its end, unless it is [`Possessed`]. Meanwhile it is no actor: references to it read as none.
#[derive(EntityEvent, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Despawning {
    /// The entity.
    pub entity: Entity,
    /// Why.
    pub reason: DespawnReason,
}

/// An entity whose actors are gone, and that the view has yet to lose.
#[derive(Component)]
#[component(clone_behavior = Ignore)]
pub(crate) struct Leaving {
    parts: Vec<Part>,
    reason: DespawnReason,
    /// The tick by which the client had lost it.
    tick: u64,
    /// Whether interpolation drew it in the last frame. Sparse updates are drawn later than the view.
    pub is_drawn: bool,
}

/// An entity that the game has been left.
#[derive(Component)]
struct TornOff;

impl Leaving {
    pub(super) fn new(parts: Vec<Part>, reason: DespawnReason, tick: u64) -> Self {
        Self { parts, reason, tick, is_drawn: true }
    }

    pub fn actors(&self) -> impl Iterator<Item = ActorId> {
        self.parts.iter().map(|part| part.actor)
    }

    /// One for each of its components that is interpolated.
    fn catch_ups(&self, schema: &NetSchema) -> Vec<fn(&mut EntityWorldMut)> {
        self.parts.iter().filter_map(|part| schema.class(part.class)?.client.catch_up).collect()
    }

    pub(super) fn begin(self, world: &mut World, entity: Entity) {
        use DespawnReason::{Destroyed, Relevancy, TearOff};
        let waits = matches!(self.reason, Destroyed | Relevancy | TearOff)
            && !self.catch_ups(world.resource()).is_empty();
        match world.get_entity_mut(entity) {
            Ok(mut entity) if waits && !entity.contains::<Possessed>() => _ = entity.insert(self),
            Ok(_) => self.end(world, entity),
            Err(_) => {}
        }
    }

    fn end(self, world: &mut World, entity: Entity) {
        let (reason, catch_ups) = (self.reason, self.catch_ups(world.resource()));
        world.trigger(Despawning { entity, reason });
        match world.get_entity_mut(entity) {
            Ok(mut entity) if reason == DespawnReason::TearOff => {
                catch_ups.into_iter().for_each(|catch_up| catch_up(&mut entity));
                entity.insert(TornOff).remove::<(Owned, Possessed)>();
            }
            Ok(entity) => entity.despawn(),
            Err(_) => {}
        }
    }
}

/// Ends an entity now, unless it has gone with another.
fn end(world: &mut World, entity: Entity) {
    if let Ok(leaving) = world.get_entity_mut(entity).map(|mut it| it.take::<Leaving>()) {
        let closed = || Leaving::new(Vec::new(), DespawnReason::Closed, 0);
        leaving.unwrap_or_else(closed).end(world, entity);
    }
}

/// Ends those that the view has lost, or never will: their actor is back, or their map is gone.
pub(super) fn end_unseen(
    client: If<NonSend<NetClient>>,
    timeline: Res<NetTimeline>,
    leaving: Query<(Entity, &mut Leaving), Allow<Disabled>>,
    mut commands: Commands,
) {
    for (entity, mut leaving) in leaving {
        let is_seen =
            std::mem::take(&mut leaving.is_drawn) || timeline.view() < leaving.tick as f64;
        let is_back = leaving.actors().take(1).any(|actor| client.contains(actor));
        if !is_seen || is_back || client.state() != ClientState::Joined {
            commands.queue(move |world: &mut World| end(world, entity));
        }
    }
}

/// Ends the entities of a client that the app no longer has.
pub(super) fn end_all(world: &mut World) {
    let mut copies =
        world.query_filtered::<Entity, (With<Remote>, Without<TornOff>, Allow<Disabled>)>();
    Vec::from_iter(copies.iter(world)).into_iter().for_each(|copy| end(world, copy));
}

//! Attachment as a relationship.

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bunchwire::{ActorId, WorldError};

use super::NetServer;
use crate::NetSchema;

/// On the server, has an entity ride on another replicated one. Its position and orientation are then
/// relative to that.
///
/// In the next [`NetSystems::Sync`](crate::NetSystems::Sync) both are converted so that it stays where it is,
/// and likewise when this is removed, or the carrier is despawned. It follows a writer's
/// [boarding](bunchwire::Write::allow_boarding).
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[relationship(relationship_target = Carries)]
pub struct AttachedTo {
    /// What it rides on.
    #[relationship]
    pub carrier: Entity,
    seat: Option<[f32; 3]>,
}

/// The entities that are [`AttachedTo`] this one.
#[derive(Component, Debug)]
#[relationship_target(relationship = AttachedTo)]
pub struct Carries(Vec<Entity>);

impl AttachedTo {
    /// It stays where it is.
    pub fn new(carrier: Entity) -> Self {
        Self { carrier, seat: None }
    }

    /// It moves to this position on the carrier, and clients draw it gliding there.
    pub fn at(carrier: Entity, seat: [f32; 3]) -> Self {
        Self { carrier, seat: Some(seat) }
    }

    /// Gives an actor's entity the carrier that the actor has.
    pub(crate) fn follow(world: &mut World, server: &NetServer, actor: ActorId) {
        let entity = server.entity(actor).and_then(|it| world.get_entity_mut(it).ok());
        let Some(mut entity) = entity else { return };
        let carrier = server.attached_to(actor).and_then(|it| server.entity(it));
        if carrier != entity.get::<Self>().map(|it| it.carrier) {
            match carrier {
                Some(carrier) => entity.insert(Self::new(carrier)),
                None => entity.remove::<Self>(),
            };
        }
    }
}

/// Attaches what has changed, and those where either entity has only now become an actor.
pub(super) fn attach(
    mut server: If<NonSendMut<NetServer>>,
    changed: Query<Entity, (Changed<AttachedTo>, Allow<Disabled>)>,
    riders: Query<(Entity, &AttachedTo), Allow<Disabled>>,
    loads: Query<&Carries, Allow<Disabled>>,
    schema: Res<NetSchema>,
    mut commands: Commands,
) {
    let spawned = server.spawned.clone();
    let of_spawned = loads.iter_many(&spawned).flat_map(|load| load.iter());
    for (entity, &to) in
        riders.iter_many(changed.iter().chain(of_spawned).chain(spawned.iter().copied()))
    {
        reattach(&mut server, (entity, Some(to)), &schema, &mut commands);
    }
}

/// It also runs before the steps, since the server detaches the riders of an actor that it ends by itself.
pub(super) fn detach(
    mut server: If<NonSendMut<NetServer>>,
    mut removed: RemovedComponents<AttachedTo>,
    free: Query<(), (Without<AttachedTo>, Allow<Disabled>)>,
    schema: Res<NetSchema>,
    mut commands: Commands,
) {
    for entity in removed.read().filter(|&entity| free.contains(entity)) {
        reattach(&mut server, (entity, None), &schema, &mut commands);
    }
}

fn reattach(
    server: &mut NetServer,
    (entity, to): (Entity, Option<AttachedTo>),
    schema: &NetSchema,
    commands: &mut Commands,
) {
    let Some(&part) = server.map.parts(entity).first() else { return };
    let (carrier, class) =
        (to.and_then(|it| server.actor(it.carrier)), &server.schema().classes()[part.class]);
    let seat = to.and_then(|it| it.seat).zip(class.position).filter(|_| carrier.is_some());
    let mask = [class.position, class.orientation]
        .into_iter()
        .flatten()
        .fold(0, |mask, at| mask | 1 << at);
    let mut move_over = || -> Result<(), WorldError> {
        server.attach(part.actor, carrier)?;
        let Some((seat, position)) = seat else { return Ok(()) };
        let axes = server.value(part.actor, position)?.parts().count();
        server.set_value(part.actor, position, &seat[..axes])
    };
    match (move_over(), schema.class(part.class)) {
        (Ok(()), Some(class)) => (class.server.update)(server, part, mask, commands.entity(entity)),
        (Err(error @ WorldError::Circular(_)), _) => {
            log::warn!("{entity} cannot be attached to that: {error}")
        }
        _ => {}
    }
}

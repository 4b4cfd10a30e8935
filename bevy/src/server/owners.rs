//! Ownership as a relationship.

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bunchwire::Handle;

use super::{NetServer, PossessedBy};

/// Gives an entity an owner: a [`Player`](crate::Player), or another replicated entity. It belongs to
/// the player at the top of the chain, who may call on it, and whose departure ends it.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[relationship(relationship_target = Owns)]
pub struct OwnedBy(pub Entity);

/// The entities that are [`OwnedBy`] this one.
#[derive(Component, Debug)]
#[relationship_target(relationship = OwnedBy)]
pub struct Owns(Vec<Entity>);

/// Sets the owners that have changed, and those where either entity has only now become an actor.
pub(super) fn sync_owners(
    mut server: If<NonSendMut<NetServer>>,
    changed: Query<Entity, (Changed<OwnedBy>, Allow<Disabled>)>,
    mut disowned: RemovedComponents<OwnedBy>,
    owners: Query<Option<&OwnedBy>, (Without<PossessedBy>, Allow<Disabled>)>,
    belongings: Query<&Owns, Allow<Disabled>>,
) {
    let spawned = std::mem::take(&mut server.spawned);
    let of_spawned = belongings.iter_many(&spawned).flat_map(|owns| owns.iter());
    for entity in
        changed.iter().chain(disowned.read()).chain(of_spawned).chain(spawned.iter().copied())
    {
        let (Some(actor), Ok(owned_by)) = (server.actor(entity), owners.get(entity)) else {
            continue;
        };
        let owner = owned_by.and_then(|&OwnedBy(owner)| match server.player_id(owner) {
            Some(player) => server.controller(player).map(Handle::id),
            None => server.actor(owner),
        });
        if server.owner(actor) != owner
            && let Err(error) = server.set_owner(actor, owner)
        {
            log::warn!("{entity} cannot have that owner: {error}");
        }
    }
}

//! Giving a restored match the players and relationships that its last app had.

use bevy_ecs::prelude::*;

use super::{AttachedTo, NetServer, OwnedBy, PossessedBy, ServerSpawned, players};
use crate::Player;
use crate::schema::PLAYER_STATE;

/// This is no run condition, since Bevy asks those on any thread.
fn if_due<'a>(server: If<NonSendMut<'a, NetServer>>) -> Option<&'a mut NetServer> {
    (server.is_restored() && !server.has_followed_restore).then(|| server.0.into_inner())
}

/// Players come before the other actors, some of which are components on them.
pub(super) fn add_players(server: If<NonSendMut<NetServer>>, mut commands: Commands) {
    let Some(server) = if_due(server) else { return };
    for info in Vec::from_iter(server.players()) {
        let player =
            commands.spawn((ServerSpawned, Player { name: info.name, connected: false })).id();
        server.players.insert(info.id, player);
        players::seat(server, info.id, player);
    }
}

pub(super) fn add_relationships(server: If<NonSendMut<NetServer>>, mut commands: Commands) {
    let Some(server) = if_due(server) else { return };
    server.has_followed_restore = true;
    let is_player = |actor| server.locate(actor).is_some_and(|(_, class)| class == PLAYER_STATE);
    for actor in server.map.actors().filter(|&actor| !is_player(actor)) {
        let carrier = server.attached_to(actor).and_then(|it| server.entity(it));
        if let Some((entity, carrier)) = server.entity(actor).zip(carrier) {
            commands.entity(entity).insert(AttachedTo::new(carrier));
        }
        let (Some(entity), Some(owner)) = (server.entity(actor), server.owner(actor)) else {
            continue;
        };
        let mut entity = commands.entity(entity);
        let player =
            server.owning_player(actor).and_then(|id| Some((id, *server.players.get(&id)?)));
        match (player, server.entity(owner)) {
            (Some((id, player)), _) if server.pawn(id) == Some(actor) => {
                entity.insert(PossessedBy(player))
            }
            // The only owners without entities are controllers.
            (_, Some(owner)) | (Some((_, owner)), None) => entity.insert(OwnedBy(owner)),
            (None, None) => continue,
        };
    }
}

//! Players as entities.

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bunchwire::{Ending, PlayerId, ServerEvent};

use super::{NetServer, ServerSpawned};
use crate::Player;
use crate::map::Part;
use crate::schema::PLAYER_STATE;

/// Makes an entity the pawn of a [`Player`], who then owns it, looks from it, and gets it back after
/// a reconnect.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[relationship(relationship_target = Possesses)]
pub struct PossessedBy(pub Entity);

/// The pawn that is [`PossessedBy`] this player.
#[derive(Component, Debug)]
#[relationship_target(relationship = PossessedBy)]
pub struct Possesses(Entity);

impl Possesses {
    /// The pawn.
    pub fn pawn(&self) -> Entity {
        self.0
    }
}

/// A player has a connection.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct PlayerJoined {
    /// Its entity, which has a [`Player`].
    pub player: Entity,
    /// Whether it has come back to its old entities.
    pub resumed: bool,
}

/// A player is connected, has the map and lacks a pawn: spawn one that is [`PossessedBy`] it, now or
/// later. It comes once after each join, travel and loss of a pawn.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct NeedsPawn {
    /// Its entity.
    pub player: Entity,
}

/// A player has lost its connection.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct PlayerLeft {
    /// Its entity.
    pub player: Entity,
    /// Why.
    pub ending: Ending,
    /// Whether it and what it owns wait for its return. If not, they are despawned in the next frame.
    pub kept: bool,
}

/// A kept player has not come back in time. It and what it owns are despawned in the next frame.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct PlayerExpired {
    /// Its entity.
    pub player: Entity,
}

/// Says whether the event was about a player's coming or going.
pub(super) fn on_event(
    server: &mut NetServer,
    event: &ServerEvent,
    commands: &mut Commands,
) -> bool {
    if let ServerEvent::NeedsPawn { player, .. } = event {
        server
            .players
            .get(player)
            .inspect(|&&player| _ = commands.write_message(NeedsPawn { player }));
        return true;
    }
    let (ServerEvent::Joined { player: id, name, .. }
    | ServerEvent::Left { player: id, name, .. }
    | ServerEvent::Expired { player: id, name, .. }) = event
    else {
        return false;
    };
    let player = *server.players.entry(*id).or_insert_with(|| commands.spawn(ServerSpawned).id());
    let connected = matches!(event, ServerEvent::Joined { .. });
    commands.entity(player).try_insert(Player { name: name.clone(), connected });
    match event.clone() {
        ServerEvent::Joined { resumed, .. } => {
            seat(server, *id, player);
            commands.write_message(PlayerJoined { player, resumed })
        }
        ServerEvent::Left { ending, kept, .. } => {
            commands.write_message(PlayerLeft { player, ending, kept })
        }
        _ => commands.write_message(PlayerExpired { player }),
    };
    true
}

pub(super) fn seat(server: &mut NetServer, id: PlayerId, player: Entity) {
    if let Some(state) = server.player_state(id).filter(|&state| server.entity(state).is_none()) {
        server.map.insert(player, Part { actor: state.id(), class: PLAYER_STATE });
    }
}

/// Despawns the players that the server has forgotten.
pub(super) fn settle(server: If<NonSendMut<NetServer>>, mut commands: Commands) {
    let server = server.0.into_inner();
    let mut players = std::mem::take(&mut server.players);
    for (_, entity) in players.extract_if(.., |&id, _| server.controller(id).is_none()) {
        commands.entity(entity).try_despawn();
    }
    server.players = players;
}

/// Has each player possess what its entity says, and kicks those whose entities are gone.
pub(super) fn sync_pawns(
    server: If<NonSendMut<NetServer>>,
    seats: Query<Option<&Possesses>, Allow<Disabled>>,
) {
    let server = server.0.into_inner();
    for (id, entity) in server.players.clone() {
        let Ok(possesses) = seats.get(entity) else {
            // It fails if the player is on its way out already.
            _ = server.kick(id, "");
            continue;
        };
        let pawn = possesses.and_then(|possesses| server.actor(possesses.0));
        if server.pawn(id) != pawn {
            // It fails only for an actor or player that has just ended, whose entity is about to go.
            _ = match pawn {
                Some(pawn) => server.possess(id, pawn),
                None => server.unpossess(id),
            };
        }
    }
}

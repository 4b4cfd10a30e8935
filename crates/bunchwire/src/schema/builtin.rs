//! The classes that every schema starts with.

use super::{Actor, ActorId, Handle};

/// A player's own end of the game, which only that player sees. Always class 0.
#[derive(Actor, Clone, Debug, Default, PartialEq, Eq)]
#[net(only_relevant_to_owner, priority = 3.0)]
#[non_exhaustive]
pub struct PlayerController {
    /// The actor that the player controls.
    pub pawn: Option<ActorId>,
    /// What everyone knows of the player.
    pub player_state: Option<Handle<PlayerState>>,
}

/// What everyone knows of a player. Always class 1.
#[derive(Actor, Clone, Debug, Default, PartialEq, Eq)]
#[net(always_relevant)]
#[non_exhaustive]
pub struct PlayerState {
    /// The player's name.
    pub name: String,
    /// False while the server keeps the place of a player who may return.
    pub connected: bool,
}

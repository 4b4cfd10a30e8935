//! The players, by ids that are the same on every machine.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use bunchwire::{ActorId, Handle, PlayerId, PlayerState};

use crate::error::{Result, error};

/// What Godot's own multiplayer calls a peer's id.
pub type PeerId = i32;

pub const SERVER: PeerId = 1;

/// Every machine has each player's state, so its NetGUID makes the id. Those jump far when a match is restored,
/// and a prime keeps such a jump from landing on an earlier id.
pub fn peer_id(state: impl Into<ActorId>) -> PeerId {
    const PRIME: u64 = 2_147_483_629;
    (state.into().guid() % PRIME) as PeerId + SERVER + 1
}

#[derive(Clone)]
pub struct Player {
    pub name: String,
    pub is_connected: bool,
    pub state: Handle<PlayerState>,
    /// Only a server has it.
    pub id: Option<PlayerId>,
}

#[derive(Default)]
pub struct Roster {
    players: RefCell<BTreeMap<PeerId, Player>>,
    local: Cell<Option<PeerId>>,
}

impl Roster {
    /// Gives the player's id, and whether it was connected before, if it was known.
    pub fn note(&self, player: Player) -> (PeerId, Option<bool>) {
        let peer = peer_id(player.state);
        (peer, self.players.borrow_mut().insert(peer, player).map(|it| it.is_connected))
    }

    pub fn remove(&self, peer: PeerId) {
        self.players.borrow_mut().remove(&peer);
    }

    pub fn get(&self, peer: PeerId) -> Result<Player> {
        self.players.borrow().get(&peer).cloned().ok_or_else(|| error!("there is no player {peer}"))
    }

    pub fn find(&self, id: PlayerId) -> Option<(PeerId, Player)> {
        let players = self.players.borrow();
        players.iter().find(|(_, it)| it.id == Some(id)).map(|(&peer, it)| (peer, it.clone()))
    }

    pub fn ids(&self, is_wanted: impl Fn(&Player) -> bool) -> Vec<PeerId> {
        self.players.borrow().iter().filter(|(_, it)| is_wanted(it)).map(|(&id, _)| id).collect()
    }

    /// The one at this machine.
    pub fn local(&self) -> &Cell<Option<PeerId>> {
        &self.local
    }
}

//! A server's players, as the session's signals tell of them.

use std::rc::Rc;

use bunchwire::{Ending, Handle, PlayerId, PlayerState, Server};
use godot::prelude::*;

use crate::stage::{PeerId, Player, Stage};

pub struct Players {
    stage: Rc<Stage>,
}

impl Players {
    /// Those of a restored match are all away.
    pub fn new(server: &Server, stage: Rc<Stage>) -> Self {
        let players = Self { stage };
        for it in server.players() {
            server
                .player_state(it.id)
                .into_iter()
                .for_each(|state| _ = players.note(it.id, state, it.name.clone(), false));
        }
        players
    }

    pub fn is_connected(&self, id: PlayerId) -> bool {
        self.stage.roster().find(id).is_some_and(|(_, it)| it.is_connected)
    }

    pub fn on_joined(
        &self,
        id: PlayerId,
        state: Handle<PlayerState>,
        name: String,
        joining: Joining,
    ) {
        let peer = self.note(id, state, name, true);
        if joining.is_local {
            self.stage.roster().local().set(Some(peer));
        }
        self.stage.emit("player_joined", vslice![peer, joining.is_resume]);
        if joining.is_local {
            self.stage.emit("joined", vslice![joining.is_resume]);
        }
    }

    pub fn on_left(&self, id: PlayerId, ending: &Ending) {
        if let Some((peer, player)) = self.stage.roster().find(id) {
            self.note(id, player.state, player.name, false);
            self.stage.emit("player_left", vslice![peer, ending.reason.name()]);
        }
    }

    pub fn on_gone(&self, id: PlayerId) {
        if let Some((peer, _)) = self.stage.roster().find(id) {
            self.stage.remove_player(peer);
        }
    }

    pub fn on_needs_pawn(&self, id: PlayerId) {
        if let Some((peer, _)) = self.stage.roster().find(id) {
            self.stage.emit("pawn_needed", vslice![peer]);
        }
    }

    fn note(
        &self,
        id: PlayerId,
        state: Handle<PlayerState>,
        name: String,
        is_connected: bool,
    ) -> PeerId {
        self.stage.roster().note(Player { name, is_connected, state, id: Some(id) }).0
    }
}

pub struct Joining {
    pub is_resume: bool,
    /// It is the player at this machine.
    pub is_local: bool,
}

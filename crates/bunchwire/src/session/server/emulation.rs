//! Emulated faults, for all connections or one.

use super::Server;
use crate::config::Emulation;
use crate::world::{PlayerId, WorldError};

impl Server {
    /// Emulates faults on every connection that has no emulation of its own.
    pub fn set_emulation(&mut self, emulation: Emulation) {
        self.emulator.for_all = emulation;
    }

    /// Gives one player's connection its own emulation, or takes that away.
    pub fn set_player_emulation(
        &mut self,
        player: PlayerId,
        emulation: Option<Emulation>,
    ) -> Result<(), WorldError> {
        let addr =
            self.peer_of(player).ok_or(WorldError::NotConnected(player))?.connection.path.addr;
        match emulation {
            Some(emulation) => self.emulator.for_peer.insert(addr, emulation),
            None => self.emulator.for_peer.remove(&addr),
        };
        Ok(())
    }

    /// The emulation in force for a player, or for all.
    pub fn emulation(&self, player: Option<PlayerId>) -> Emulation {
        let own = player.and_then(|player| {
            self.emulator.for_peer.get(&self.peer_of(player)?.connection.path.addr)
        });
        *own.unwrap_or(&self.emulator.for_all)
    }
}

//! Players by number, for the C interface.

use super::Server;
use crate::replication::PlayerId;

#[doc(hidden)]
impl Server {
    /// The player with this [`PlayerId::number`].
    pub fn player_numbered(&self, number: u32) -> Option<PlayerId> {
        let (&player, _) = self.players.range(PlayerId::first_numbered(number)?..).next()?;
        (player.number() == number).then_some(player)
    }
}

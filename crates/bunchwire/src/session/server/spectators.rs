//! Spectators: connections that have a view, and no seat or pawn.

use super::{PlayerInfo, Server, ServerEvent};
use crate::world::{PlayerId, Watch, WorldError};

impl Server {
    /// Every spectator, in order of joining. The [login hook](Self::set_login_hook) admits them.
    ///
    /// Spectators hold up no drain, and share no connection. After a restore or a handover they join again, at the
    /// origin. A replication driver sees a spectator as a player whose viewpoint is that of its view.
    pub fn spectators(&self) -> impl Iterator<Item = PlayerInfo> {
        self.watches.keys().filter_map(|&id| self.player(id))
    }

    /// What a spectator watches. At first that is the origin.
    pub fn watch(&self, spectator: PlayerId) -> Option<Watch> {
        self.watches.get(&spectator).copied()
    }

    /// Has a spectator watch a place or a player. Its client's [`pawn`](crate::Client::pawn) is then that
    /// player's. If the player goes, the view stays where it was.
    ///
    /// With a place, the relevancy test is asked about the spectator, and otherwise about the watched player. Only
    /// [`Watch::As`] shows an actor that is hidden from any player.
    ///
    /// ```
    /// # use bunchwire::*;
    /// # let mut bed = testkit::Testbed::new(Setup::new(Schema::builder().build()?), 0)?;
    /// # let server = &mut bed.server;
    /// server.set_login_hook(|login: &Login| match login.asks_to_spectate() {
    ///     true => Answer::Spectate,
    ///     false => Answer::Admit,
    /// });
    ///
    /// while let Some(event) = server.poll_event() {
    ///     // Nobody gets a player's secrets, so `Watch::As` is not granted.
    ///     if let ServerEvent::WantsToWatch { spectator, watch, .. } = event
    ///         && !matches!(watch, Watch::As(_))
    ///     {
    ///         server.set_watch(spectator, watch)?;
    ///     }
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn set_watch(&mut self, spectator: PlayerId, watch: Watch) -> Result<(), WorldError> {
        if !watch.is_finite() {
            return Err(WorldError::NotFinite);
        }
        *self.watches.get_mut(&spectator).ok_or(WorldError::NotASpectator(spectator))? = watch;
        self.theatre.iter_mut().for_each(|theatre| theatre.on_watch(spectator, watch));
        Ok(())
    }

    pub(super) fn on_wish_to_watch(&mut self, spectator: PlayerId, watch: Watch) {
        match &self.theatre {
            _ if !self.watches.contains_key(&spectator) => {}
            None => self.events.push_back(ServerEvent::WantsToWatch { spectator, watch }),
            Some(theatre) if theatre.grants(watch) => _ = self.set_watch(spectator, watch),
            Some(_) => {}
        }
    }

    /// Starts a flush.
    pub(super) fn aim_spectators(&mut self) {
        for (&spectator, &watch) in &self.watches {
            let vantage = match &self.theatre {
                Some(theatre) => theatre.vantage(&self.world, spectator, watch),
                None => self.world.vantage(watch),
            };
            self.delivery.viewers.set_gaze(&mut self.world, spectator, vantage.gaze);
            self.world.set_vantage(spectator, vantage);
        }
    }
}

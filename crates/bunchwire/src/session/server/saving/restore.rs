//! Going on with a saved match.

use serde::de::DeserializeOwned;

use super::forms::SavedSession;
use super::seats::RestoredSeats;
use crate::checkpoint::{Checkpoint, CheckpointError, Part, Status, Subject};
use crate::delivery::Delivery;
use crate::link::PublicKey;
use crate::relevancy::Interest;
use crate::schema::Actor;
use crate::session::server::peer::PeerStage;
use crate::session::{EndReason, Ending, Server, ServerEvent};
use crate::world::GameValues;

impl Server {
    /// Goes on with a saved match, which may be of another build. Call it before the game spawns anything.
    ///
    /// All actors are back under their ids, and are in the next [journal](crate::World::journal) as spawned.
    /// [`Restored`](ServerEvent::Restored) follows, and a [`Left`](ServerEvent::Left) for each player who
    /// was connected. Those resume as after any outage.
    ///
    /// Each actor keeps its owner, attachment, relevancy, hiding, conditions, dormancy, priorities and update
    /// frequency. Values are quantised, except that a position keeps any excess over its `range`. Each player keeps
    /// its ids, URL, ticket, pawn, viewpoint, groups and [`Keep`](crate::Keep). The tick's number and a drain's
    /// remaining time come back too. Connections, calls in flight, and the state of a replication driver or a
    /// `History` do not.
    ///
    /// - `Left` has the reason `Timeout` after a crash, or else `Handover`. All of such a player's actors are kept
    ///   for its window, or for [`RETURN_WINDOW`](crate::limits::RETURN_WINDOW) if that is longer, and no newcomer
    ///   takes its seat. `set_keep` overrules this.
    /// - For a player who was already away, the time without a server does not count.
    /// - A player's old ticket still lets it return, even to a server with another key. A player without a unique
    ///   id joins anew.
    /// - New actors get NetGUIDs from far beyond the saved ones, so that none is used twice. The gap grows with the
    ///   checkpoint's age, so call [`Self::set_wall_clock`] first.
    pub fn restore(&mut self, checkpoint: &Checkpoint) -> Result<(), CheckpointError> {
        if checkpoint.has_ended() {
            return Err(CheckpointError::Ended);
        }
        if !self.world.is_unused() {
            return Err(CheckpointError::NotEmpty);
        }
        let moment = checkpoint.moment();
        let was_handed_over = moment.status == Status::HandedOver;
        let outage = match was_handed_over {
            true => Ending::new(EndReason::Handover, ""),
            false => Ending::new(EndReason::Timeout, "the server was restarted"),
        };
        let age = self.clock.unix_time(self.now).saturating_sub(moment.unix_time);
        let world = self.world.restored(checkpoint, age)?;
        let session: SavedSession = checkpoint.require(Subject::Match, Part::SESSION)?;
        let seats = RestoredSeats::read(checkpoint, &world, session.time, &outage)?;
        (self.saved, self.players) = (GameValues::of(checkpoint)?, seats.players);

        self.world.replace_with(world);
        let spectators = self.players.iter().filter(|(_, it)| it.login.is_spectator);
        spectators.for_each(|(&id, _)| self.world.mark_spectator(id));
        self.forget_last_world();
        self.clock.go_on_from(session.time);
        self.is_restored = true;
        self.events.push_back(ServerEvent::Restored { tick: moment.tick, was_handed_over });
        self.events.extend(seats.events);
        self.check_key(session.server_key.map(PublicKey));
        session
            .drains_until
            .into_iter()
            .for_each(|end| self.drain(end.saturating_sub(session.time)));
        Ok(())
    }

    fn forget_last_world(&mut self) {
        // Whoever was told of its map comes again.
        for key in self.keys_where(|peer| matches!(peer.stage, PeerStage::Welcomed(_))) {
            self.close(key, Ending::new(EndReason::Handover, ""));
        }
        let is_traced = self.delivery.viewers.is_traced();
        self.interest = Interest::new((self.new_driver)());
        self.delivery = Delivery::new(&self.settings);
        self.set_tracing(is_traced);
        self.recorder.on_world_replaced();
        if self.tracker.is_some() {
            self.track_changes();
        }
    }

    fn check_key(&mut self, expected: Option<PublicKey>) {
        if let Some((expected, own)) = expected.zip(self.sealing_key()).filter(|(a, b)| a != b) {
            self.events.push_back(ServerEvent::Warning(format!(
                "the match's clients expect the server key {expected}, and will refuse this server's {own}"
            )));
        }
    }

    /// Whether its match is a [restored](Self::restore) one, so that the game need not set one up.
    pub fn is_restored(&self) -> bool {
        self.is_restored
    }

    /// What the game has [saved](crate::Saver::set) under a name, if anything.
    pub fn saved<V: DeserializeOwned>(&self, name: &str) -> Result<Option<V>, CheckpointError> {
        self.saved.named(name)
    }

    /// Gives each `T` what the game has [saved](crate::Saver::set_each) for it.
    pub fn load_each<T: Actor, V: DeserializeOwned>(
        &mut self,
        mut load: impl FnMut(&mut T, V),
    ) -> Result<(), CheckpointError> {
        for actor in Vec::from_iter(self.world.iter::<T>().map(|(actor, _)| actor)) {
            if let Some(value) = self.saved.of_actor(actor.id())? {
                load(&mut self.world[actor], value);
            }
        }
        Ok(())
    }
}

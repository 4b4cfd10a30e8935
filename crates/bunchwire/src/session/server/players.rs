//! Players: joining, being kept while away, and resuming.

use std::time::Duration;

use super::login::Login;
use super::peer::PeerStage;
use super::player::{Disposal, Keep, Player};
use super::seats::Vacancy;
use super::{Server, ServerEvent};
use crate::delivery::ViewerId;
use crate::schema::{ActorId, Handle, PlayerController};
use crate::session::control::{self, Notice};
use crate::session::{ConnectionId, EndReason, Ending, Url};
use crate::world::{PlayerId, Watch, WorldError};

/// A snapshot of one player.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PlayerInfo {
    /// Which player it is.
    pub id: PlayerId,
    /// Its name, which another player may have too.
    pub name: String,
    /// See [`Login::unique_id`]. A player without one is never kept.
    pub unique_id: Option<String>,
    /// The options of the URL that it last opened.
    pub url: Url,
    /// `None` while it is away.
    pub connection: Option<ConnectionId>,
    /// It is away because it disconnected. It can return, unless a newcomer needs its seat first.
    pub has_quit: bool,
    /// It only watches.
    pub is_spectator: bool,
    /// Its controller, unless the game has just destroyed that.
    pub controller: Option<Handle<PlayerController>>,
    /// The pawn that it possesses.
    pub pawn: Option<ActorId>,
}

impl Server {
    /// Every player, connected or kept, in order of first joining. It leaves out [spectators](Self::spectators).
    pub fn players(&self) -> impl Iterator<Item = PlayerInfo> {
        self.players
            .iter()
            .filter(|(_, player)| player.holds_seat() && !player.login.is_spectator)
            .filter_map(|(&id, _)| self.player(id))
    }

    /// One player, until its actors are destroyed.
    pub fn player(&self, id: PlayerId) -> Option<PlayerInfo> {
        let player = self.players.get(&id)?;
        Some(PlayerInfo {
            id,
            name: player.login.name.clone(),
            unique_id: player.login.unique_id.clone(),
            url: player.login.url.clone(),
            connection: self.peer_of(id).map(|peer| peer.id),
            has_quit: player.has_quit(),
            is_spectator: player.login.is_spectator,
            controller: self.world.controller(id).filter(|&it| self.world.contains(it)),
            pawn: self.world.pawn(id),
        })
    }

    /// The player with this [number](PlayerId::number).
    pub fn player_numbered(&self, number: u32) -> Option<PlayerId> {
        let (&player, _) = self.players.range(PlayerId::first_numbered(number)?..).next()?;
        (player.number() == number).then_some(player)
    }

    /// Chooses what stays of a player once it is away: at any time before, or when it has just left.
    /// A kick and a shutdown set this to nothing.
    pub fn set_keep(&mut self, player: PlayerId, keep: Keep) -> Result<(), WorldError> {
        self.players.get_mut(&player).ok_or(WorldError::NoSuchPlayer(player))?.set_keep(keep);
        Ok(())
    }

    pub(super) fn returning_player(&self, login: &Login) -> Option<PlayerId> {
        let is_same = |player: &Player| {
            login.unique_id.is_some()
                && player.login.unique_id == login.unique_id
                && player.login.is_spectator == login.is_spectator
        };
        let is_resumable = |id: PlayerId, player: &Player| {
            player.holds_seat()
                && self
                    .world
                    .controller(id)
                    .is_some_and(|controller| self.world.contains(controller))
        };
        self.players
            .iter()
            .find(|&(&id, player)| is_same(player) && is_resumable(id, player))
            .map(|(&id, _)| id)
    }

    /// Gives an admitted login its player: the one that it had, or a new one.
    pub(super) fn join(&mut self, key: usize, login: Login) {
        // A connection that is closed for good, as by a kick, must not hand over its player.
        let old_peer =
            self.returning_player(&login).and_then(|player| self.players[&player].peer());
        if let Some(old) = old_peer.filter(|&old| old != key) {
            if let Some(ending) = self.peers[old].closes_with.clone() {
                self.close(old, ending);
            }
            self.clean_up(old);
        }
        match self.seat_for(key, &login) {
            None => return,
            Some(Vacancy::Reclaimed(player)) => self.expire_now(player),
            Some(Vacancy::Free) => {}
        }
        let returning = self.returning_player(&login);
        match returning.and_then(|player| Some((player, self.players[&player].peer()?))) {
            Some((_, old)) if old == key => {
                let text = "that player is already on this connection";
                return self.refuse(login.id, &login.name, text.into());
            }
            Some((player, old)) => self.replace(old, player),
            None => {}
        }
        if !login.is_child {
            let peer = &mut self.peers[key];
            peer.stage = PeerStage::Joined;
            self.delivery.viewers.add(
                ViewerId::new(key),
                self.kinds.state_index(),
                self.settings.wire_layout,
                peer.is_loading(),
            );
            peer.own_channels.open_initial(&mut peer.connection.channels);
        }
        let (name, resumed) = (login.name.clone(), returning.is_some());
        let player = self.seat(key, login, returning);
        let controller = self.world.controller(player).expect("a seated player has a controller");
        let notice =
            Notice::Joined { name: name.clone(), controller: controller.id().guid(), resumed };
        control::send(&mut self.peers[key].connection, notice);
        if let Some(handover) =
            self.handover.as_ref().filter(|_| self.peers[key].players == [player])
        {
            control::send(&mut self.peers[key].connection, handover.notice());
        }
        self.events.push_back(match self.watches.contains_key(&player) {
            false => ServerEvent::Joined { player, name, controller, resumed },
            true => ServerEvent::SpectatorJoined { spectator: player, name, controller },
        });
    }

    /// Takes a returning player off the connection that it still seems to have.
    fn replace(&mut self, old: usize, player: PlayerId) {
        let ending = Ending::new(EndReason::Replaced, "the same player has connected again");
        let keep = self.players[&player].chosen_keep();
        self.set_keep(player, Keep::Everything(Duration::MAX)).ok();
        if self.peers[old].players[0] == player {
            self.close(old, ending);
            self.clean_up(old);
        } else {
            self.remove_child(old, player, &ending);
        }
        self.set_keep(player, keep).ok();
    }

    fn seat(&mut self, key: usize, login: Login, returning: Option<PlayerId>) -> PlayerId {
        let id = returning.unwrap_or_else(|| self.world.add_player());
        self.peers[key].players.push(id);
        #[cfg(feature = "tracing")]
        self.events.log.on_seated(key, id, login.unique_id.as_deref());
        if login.is_spectator {
            self.world.mark_spectator(id);
            self.watches.insert(id, Watch::Place([0.0; 3]));
        }
        self.delivery.viewers.seat(&mut self.world, id, &login.name, ViewerId::new(key));
        match self.players.get_mut(&id) {
            Some(player) => player.on_resumed(login, key),
            None => {
                let keep = match login.is_spectator {
                    false => Keep::Everything(self.settings.reconnect_window),
                    true => Keep::Nothing,
                };
                self.players.insert(id, Player::new(login, keep, key));
            }
        }
        self.may_lack_pawns = true;
        id
    }

    /// Unlinks a player from its connection, and tells the game.
    pub(super) fn unseat(&mut self, id: PlayerId, ending: &Ending) {
        self.delivery.viewers.unseat(&mut self.world, id);
        self.watches.remove(&id);
        let (Some(player), Some(controller)) =
            (self.players.get_mut(&id), self.world.controller(id))
        else {
            return;
        };
        player.on_left(self.clock.time(), ending);
        self.events.push_back(player.left_event(id, controller, ending));
    }

    pub(super) fn expire_kept_players(&mut self) {
        let is_shut = self.gate.admission.shutdown().is_some();
        for (&id, player) in &mut self.players {
            if player.is_overdue(self.clock.time()) || (is_shut && player.absence().is_some()) {
                self.events.push_back(player.expire(id));
            }
        }
    }

    /// Ends the wait for a player that is away.
    pub(super) fn expire_now(&mut self, id: PlayerId) {
        if let Some(player) = self.players.get_mut(&id).filter(|player| player.holds_seat()) {
            self.events.push_back(player.expire(id));
        }
    }

    /// Destroys what is not kept of the players whose departure the game has heard of.
    pub(super) fn settle_departures(&mut self) {
        for player in self.world.take_dismissed_players() {
            self.kick(player, "the player's controller was destroyed").ok();
        }
        self.players.retain(|&id, player| {
            match player.take_disposal() {
                Some(Disposal::DestroyAll) => self.world.remove_player(id),
                Some(Disposal::DestroyAllButPawn) => self.world.replace_controller(id),
                None => {}
            }
            self.world.controller(id).is_some()
        });
    }
}

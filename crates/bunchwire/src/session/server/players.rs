//! Players: joining, being kept while away, and resuming.

use std::collections::VecDeque;
use std::time::Duration;

use super::login::Login;
use super::peer::Stage;
use super::{Server, ServerEvent};
use crate::replication::{PlayerId, WorldError};
use crate::schema::{ActorId, Handle, PlayerController};
use crate::session::control::{self, Notice};
use crate::session::{ConnectionId, EndReason, Ending, Url};

/// What stays of a player who loses its connection, and for how long.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Keep {
    /// Its controller, player state, pawn and all that they own. The default, for `ReconnectWindow`.
    Everything(Duration),
    /// Only its pawn, with what that owns. It returns to the pawn with a new controller and a new [`PlayerId`].
    Pawn(Duration),
    /// Nothing.
    Nothing,
}

impl Keep {
    fn window(self) -> Duration {
        match self {
            Self::Everything(window) | Self::Pawn(window) => window,
            Self::Nothing => Duration::ZERO,
        }
    }
}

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
    /// `None` if only its pawn is kept.
    pub controller: Option<Handle<PlayerController>>,
    /// The pawn that it possesses.
    pub pawn: Option<ActorId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Presence {
    Connected(usize),
    Away {
        since: Duration,
    },
    /// Away, with only this left of its actors.
    PawnOnly {
        since: Duration,
        pawn: Option<ActorId>,
    },
    Expired {
        pawn: Option<ActorId>,
    },
}

pub(super) struct Player {
    pub login: Login,
    pub keep: Keep,
    presence: Presence,
    /// Its `Left` and `Expired` events that the game has yet to poll. Its actors outlive them.
    unannounced: usize,
}

impl Player {
    pub fn peer(&self) -> Option<usize> {
        if let Presence::Connected(key) = self.presence { Some(key) } else { None }
    }

    /// Whether it is connected or can come back.
    pub fn holds_seat(&self) -> bool {
        match self.presence {
            Presence::Connected(_) => true,
            Presence::Away { .. } | Presence::PawnOnly { .. } => self.is_kept(),
            Presence::Expired { .. } => false,
        }
    }

    fn is_kept(&self) -> bool {
        self.login.unique_id.is_some() && !self.keep.window().is_zero()
    }

    fn lone_pawn(&self) -> Option<ActorId> {
        if let Presence::PawnOnly { pawn, .. } | Presence::Expired { pawn } = self.presence {
            pawn
        } else {
            None
        }
    }
}

impl Server {
    /// Every player, connected or kept, in order of first joining.
    pub fn players(&self) -> impl Iterator<Item = PlayerInfo> {
        self.players
            .iter()
            .filter(|(_, player)| player.holds_seat())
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
            controller: self.world.controller(id),
            pawn: self
                .world
                .pawn(id)
                .or(player.lone_pawn().filter(|&pawn| self.world.contains(pawn))),
        })
    }

    /// Chooses what stays of a player once it is away: at any time before, or when it has just left.
    /// A kick and a shutdown set this to nothing.
    pub fn set_keep(&mut self, player: PlayerId, keep: Keep) -> Result<(), WorldError> {
        self.players.get_mut(&player).ok_or(WorldError::NoSuchPlayer(player))?.keep = keep;
        Ok(())
    }

    pub(super) fn returning_player(&self, login: &Login) -> Option<PlayerId> {
        let is_same = |player: &Player| {
            login.unique_id.is_some() && player.login.unique_id == login.unique_id
        };
        let is_resumable = |id: PlayerId, player: &Player| {
            player.holds_seat()
                && self
                    .world
                    .controller(id)
                    .is_none_or(|controller| self.world.contains(controller))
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
            if let Some(ending) = self.peers[old].closes_with.take() {
                self.close(old, ending);
            }
            self.clean_up(old);
        }
        if !self.has_seat_for(key, &login) {
            return;
        }
        let returning = self.returning_player(&login);
        match returning.and_then(|player| Some((player, self.players[&player].peer()?))) {
            Some((_, old)) if old == key => {
                return self.refuse(
                    key,
                    &login.name,
                    "that player is already on this connection".into(),
                );
            }
            Some((player, old)) => self.replace(old, player),
            None => {}
        }
        if !login.is_child {
            let peer = &mut self.peers[key];
            peer.stage = Stage::Joined;
            self.world.add_viewer(key as u16, &peer.connection, peer.loaded_map);
            peer.own_channels.open_initial(&mut peer.connection.channels);
        }
        let (name, resumed) = (login.name.clone(), returning.is_some());
        let player = self.seat(key, login, returning);
        let controller = self.world.controller(player).expect("a seated player has a controller");
        let notice =
            Notice::Joined { name: name.clone(), controller: controller.id().guid(), resumed };
        control::send(&mut self.peers[key].connection, notice);
        self.events.push_back(ServerEvent::Joined { player, name, controller, resumed });
    }

    /// Takes a returning player off the connection that it still seems to have.
    fn replace(&mut self, old: usize, player: PlayerId) {
        let ending = Ending::new(EndReason::Replaced, "the same player has connected again");
        let keep = self.players[&player].keep;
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
        let old = returning.and_then(|id| self.players.remove(&id));
        let kept_whole = returning.filter(|&id| self.world.controller(id).is_some());
        let id = kept_whole.unwrap_or_else(|| self.world.add_player(&login.name));
        if let Some(pawn) = old
            .as_ref()
            .and_then(Player::lone_pawn)
            .filter(|&pawn| self.world.owning_player(pawn).is_none())
        {
            // The game may have destroyed it meanwhile, and then the player comes back without one.
            self.world.possess(id, pawn).ok();
        }
        if let Some(state) = self.world.player_state(id) {
            self.world[state].name.clone_from(&login.name);
        }
        let keep =
            old.as_ref().map_or(Keep::Everything(self.settings.reconnect_window), |old| old.keep);
        let unannounced = old.filter(|_| kept_whole.is_some()).map_or(0, |old| old.unannounced);
        self.players
            .insert(id, Player { login, keep, presence: Presence::Connected(key), unannounced });
        self.peers[key].players.push(id);
        self.world.seat(id, key as u16);
        id
    }

    /// Unlinks a player from its connection, and tells the game.
    pub(super) fn unseat(&mut self, id: PlayerId, ending: &Ending) {
        self.world.unseat(id);
        let (Some(player), Some(controller)) =
            (self.players.get_mut(&id), self.world.controller(id))
        else {
            return;
        };
        player.presence = Presence::Away { since: self.now };
        player.unannounced += 1;
        let (name, kept) = (player.login.name.clone(), player.is_kept());
        self.events.push_back(ServerEvent::Left {
            player: id,
            name,
            controller,
            ending: ending.clone(),
            kept,
        });
    }

    pub(super) fn on_announced(&mut self, player: PlayerId) {
        if let Some(player) = self.players.get_mut(&player) {
            player.unannounced = player.unannounced.saturating_sub(1);
        }
    }

    pub(super) fn expire_kept_players(&mut self) {
        for (&id, player) in &mut self.players {
            if let Presence::Away { since } | Presence::PawnOnly { since, .. } = player.presence
                && player.is_kept()
                && (self.now >= since.saturating_add(player.keep.window())
                    || self.gate.admission.shutdown().is_some())
            {
                expire(id, player, &mut self.events);
            }
        }
    }

    /// Ends the wait for a player that is away.
    pub(super) fn expire_now(&mut self, id: PlayerId) {
        if let Some(player) = self.players.get_mut(&id).filter(|player| player.holds_seat()) {
            expire(id, player, &mut self.events);
        }
    }

    /// Destroys what is not kept of the players whose departure the game has heard of.
    pub(super) fn settle_departures(&mut self) {
        for player in std::mem::take(&mut self.world.dismissed) {
            self.kick(player, "the player's controller was destroyed").ok();
        }
        self.players.retain(|&id, player| {
            if player.unannounced > 0 || player.peer().is_some() {
                return true;
            }
            if !player.holds_seat() {
                if let Some(pawn) =
                    player.lone_pawn().filter(|&pawn| self.world.owning_player(pawn).is_none())
                {
                    self.world.destroy_with_possessions(pawn);
                }
                self.world.remove_player(id);
                return false;
            }
            if let (Presence::Away { since }, Keep::Pawn(_)) = (player.presence, player.keep) {
                player.presence = Presence::PawnOnly { since, pawn: self.world.pawn(id) };
                self.world.unpossess(id).ok();
                self.world.remove_player(id);
            }
            true
        });
    }
}

fn expire(id: PlayerId, player: &mut Player, events: &mut VecDeque<ServerEvent>) {
    player.presence = Presence::Expired { pawn: player.lone_pawn() };
    player.unannounced += 1;
    events.push_back(ServerEvent::Expired { player: id, name: player.login.name.clone() });
}

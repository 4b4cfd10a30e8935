//! One player, as the server's session keeps it from its first login until it is forgotten.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::ServerEvent;
use super::login::Login;
use crate::limits;
use crate::schema::{Handle, PlayerController};
use crate::session::{EndReason, Ending};
use crate::world::PlayerId;

/// What stays of a player who loses its connection, and for how long.
///
/// Whatever the game has set for a player, such as its groups and what is hidden from it, stays as
/// long as the player does.
///
/// A kept player holds a seat. On a full server, a newcomer takes the seat of whoever quit longest ago, or else of
/// whoever left longest ago from a host with more than four kept seats. A host is an IPv4 address or an IPv6 /64. A
/// player whose old connection still looks alive replaces it, even on a full server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Keep {
    /// Its controller, player state, pawn and all that they own. The default, for `ReconnectWindow`.
    Everything(Duration),
    /// Only its pawn, with what that owns. It gets a new controller at once, and a new player state
    /// when it returns.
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

/// A kept player's time away. It is part of a checkpoint's format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Absence {
    /// By the match's clock.
    pub since: Duration,
    /// It left of its own will, and did not crash or time out.
    pub has_quit: bool,
    /// It was the server that went away, so the player loses nothing by it.
    pub is_excused: bool,
    /// All but its pawn is gone.
    is_stripped: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Attendance {
    Connected(usize),
    Away(Absence),
    Expired,
}

/// What a flush does with the actors of a player who has left.
pub(super) enum Disposal {
    DestroyAll,
    DestroyAllButPawn,
}

pub(super) struct Player {
    pub login: Login,
    keep: Keep,
    presence: Attendance,
    /// Its `Left` and `Expired` events that the game has yet to poll. Its actors outlive them.
    unannounced: usize,
}

impl Player {
    pub fn new(login: Login, keep: Keep, peer: usize) -> Self {
        Self { login, keep, presence: Attendance::Connected(peer), unannounced: 0 }
    }

    /// One whose standing has yet to be set.
    pub fn restored(login: Login, keep: Keep) -> Self {
        Self { login, keep, presence: Attendance::Expired, unannounced: 0 }
    }

    pub fn chosen_keep(&self) -> Keep {
        self.keep
    }

    /// The game's word holds for an excused absence too.
    pub fn set_keep(&mut self, keep: Keep) {
        self.keep = keep;
        if let Attendance::Away(absence) = &mut self.presence {
            absence.is_excused = false;
        }
    }

    fn keep(&self) -> Keep {
        match self.presence {
            Attendance::Away(Absence { is_excused: true, .. }) => {
                Keep::Everything(self.keep.window().max(limits::RETURN_WINDOW))
            }
            _ => self.keep,
        }
    }

    pub fn peer(&self) -> Option<usize> {
        if let Attendance::Connected(key) = self.presence { Some(key) } else { None }
    }

    /// `None` unless it is away and can come back.
    pub fn absence(&self) -> Option<Absence> {
        let is_kept = self.login.unique_id.is_some() && !self.keep().window().is_zero();
        match self.presence {
            Attendance::Away(absence) if is_kept => Some(absence),
            _ => None,
        }
    }

    /// Whether it is connected or can come back.
    pub fn holds_seat(&self) -> bool {
        self.peer().is_some() || self.absence().is_some()
    }

    pub fn has_quit(&self) -> bool {
        matches!(self.presence, Attendance::Away(Absence { has_quit: true, .. }))
    }

    pub fn is_overdue(&self, now: Duration) -> bool {
        self.absence().is_some_and(|away| now >= away.since.saturating_add(self.keep().window()))
    }

    pub fn on_resumed(&mut self, login: Login, peer: usize) {
        (self.login, self.presence) = (login, Attendance::Connected(peer));
    }

    pub fn on_left(&mut self, now: Duration, ending: &Ending) {
        self.leave(now, ending.reason == EndReason::Disconnect, false);
    }

    pub fn on_outage(&mut self, now: Duration) {
        self.leave(now, false, true);
    }

    fn leave(&mut self, since: Duration, has_quit: bool, is_excused: bool) {
        self.set_absence(Absence { since, has_quit, is_excused, is_stripped: false });
        self.unannounced += 1;
    }

    pub fn set_absence(&mut self, absence: Absence) {
        self.presence = Attendance::Away(absence);
    }

    pub fn left_event(
        &self,
        id: PlayerId,
        controller: Handle<PlayerController>,
        ending: &Ending,
    ) -> ServerEvent {
        let (name, kept) = (self.login.name.clone(), self.holds_seat());
        let ending = ending.clone();
        match self.login.is_spectator {
            false => ServerEvent::Left { player: id, name, controller, ending, kept },
            true => ServerEvent::SpectatorLeft { spectator: id, name, controller, ending },
        }
    }

    /// Ends the wait for it, and returns the event that says so.
    pub fn expire(&mut self, id: PlayerId) -> ServerEvent {
        self.presence = Attendance::Expired;
        self.unannounced += 1;
        ServerEvent::Expired { player: id, name: self.login.name.clone() }
    }

    pub fn on_announced(&mut self) {
        self.unannounced = self.unannounced.saturating_sub(1);
    }

    /// What is due now that the game has heard of its departure. Each is given once.
    pub fn take_disposal(&mut self) -> Option<Disposal> {
        if self.unannounced > 0 {
            return None;
        }
        match (self.holds_seat(), self.keep(), &mut self.presence) {
            (false, ..) => Some(Disposal::DestroyAll),
            (true, Keep::Pawn(_), Attendance::Away(absence)) if !absence.is_stripped => {
                absence.is_stripped = true;
                Some(Disposal::DestroyAllButPawn)
            }
            _ => None,
        }
    }
}

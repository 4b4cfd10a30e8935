//! One player, as the server's session keeps it from its first login until it is forgotten.

use std::time::Duration;

use super::login::Login;
use crate::session::{EndReason, Ending};

/// What stays of a player who loses its connection, and for how long.
///
/// Whatever the game has set for a player, such as its groups and what is hidden from it, stays as
/// long as the player does.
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

/// A kept player's time away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Absence {
    pub since: Duration,
    /// It left of its own will, and did not crash or time out.
    pub has_quit: bool,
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
    pub keep: Keep,
    presence: Attendance,
    /// Its `Left` and `Expired` events that the game has yet to poll. Its actors outlive them.
    unannounced: usize,
}

impl Player {
    pub fn new(login: Login, keep: Keep, peer: usize) -> Self {
        Self { login, keep, presence: Attendance::Connected(peer), unannounced: 0 }
    }

    pub fn peer(&self) -> Option<usize> {
        if let Attendance::Connected(key) = self.presence { Some(key) } else { None }
    }

    /// `None` unless it is away and can come back.
    pub fn absence(&self) -> Option<Absence> {
        let is_kept = self.login.unique_id.is_some() && !self.keep.window().is_zero();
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
        self.absence().is_some_and(|away| now >= away.since.saturating_add(self.keep.window()))
    }

    pub fn on_resumed(&mut self, login: Login, peer: usize) {
        (self.login, self.presence) = (login, Attendance::Connected(peer));
    }

    pub fn on_left(&mut self, now: Duration, ending: &Ending) {
        let has_quit = ending.reason == EndReason::Disconnect;
        self.presence = Attendance::Away(Absence { since: now, has_quit, is_stripped: false });
        self.unannounced += 1;
    }

    pub fn on_expired(&mut self) {
        self.presence = Attendance::Expired;
        self.unannounced += 1;
    }

    pub fn on_announced(&mut self) {
        self.unannounced = self.unannounced.saturating_sub(1);
    }

    /// What is due now that the game has heard of its departure. Each is given once.
    pub fn take_disposal(&mut self) -> Option<Disposal> {
        if self.unannounced > 0 {
            return None;
        }
        match (self.holds_seat(), &mut self.presence, self.keep) {
            (false, ..) => Some(Disposal::DestroyAll),
            (true, Attendance::Away(absence), Keep::Pawn(_)) if !absence.is_stripped => {
                absence.is_stripped = true;
                Some(Disposal::DestroyAllButPawn)
            }
            _ => None,
        }
    }
}

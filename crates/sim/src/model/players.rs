//! Players: who is on which connection, what is kept of those who are away, and where each looks from.

use std::time::Duration;

use bunchwire::limits::RETURN_WINDOW;
use bunchwire::{ActorId, PlayerId, Viewpoint};

use super::{Key, Model, SessionId};
use crate::values::{Class, Place};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Seated(SessionId),
    Away,
    /// Away, and it has a new controller and no player state.
    PawnOnly,
    /// Kicked, so it cannot return, and the server has yet to announce it.
    Dismissed,
    /// Its actors go at the next flush.
    Leaving,
}

#[derive(Clone)]
pub struct Player {
    pub id: PlayerId,
    /// What a returning player is known by.
    pub account: String,
    pub presence: Presence,
    pub is_child: bool,
    pub keeps_only_pawn: bool,
    pub is_kicked: bool,
    /// How long it is kept.
    pub window: Duration,
    /// When it last left, and whether that was its own wish.
    pub left: (Duration, bool),
    /// It is away because the server was.
    pub is_excused: bool,
    /// The game has heard that it lacks a pawn, and it has not had one, joined or travelled since.
    pub is_need_known: bool,
    pub controller: Key,
    pub state: Key,
    pub pawn: Option<Key>,
    pub viewpoint: Viewpoint,
    /// `None` while it depends on a move that an update frequency may be holding back.
    pub place: Option<Place>,
    pub groups: Vec<u32>,
}

impl Player {
    pub fn session(&self) -> Option<SessionId> {
        if let Presence::Seated(session) = self.presence { Some(session) } else { None }
    }

    pub fn is_kept(&self) -> bool {
        matches!(self.presence, Presence::Away | Presence::PawnOnly)
    }

    pub fn is_overdue(&self, now: Duration) -> bool {
        let window = if self.is_excused { self.window.max(RETURN_WINDOW) } else { self.window };
        self.is_kept() && now >= self.left.0 + window
    }
}

impl Model {
    /// The player whose controller tops the actor's chain of owners.
    pub fn owning_player(&self, key: Key) -> Option<&Player> {
        let top = self.owners(key).last()?;
        self.players.iter().find(|player| player.controller == top)
    }

    /// The player's pawn, as long as it exists and is the player's.
    pub fn pawn(&self, player: &Player) -> Option<Key> {
        let is_its_own = |key| self.owning_player(key).is_some_and(|owner| owner.id == player.id);
        player.pawn.filter(|&pawn| self[pawn].exists && is_its_own(pawn))
    }

    pub fn possess(&mut self, id: PlayerId, pawn: Option<Key>) {
        let Some(at) = self.players.iter().position(|player| player.id == id) else { return };
        if let Some(pawn) = pawn {
            self.set_owner(pawn, Some(self.players[at].controller));
        }
        if let Some(old) = self.pawn(&self.players[at]).filter(|&old| Some(old) != pawn) {
            self.set_owner(old, None);
        }
        for rival in &mut self.players {
            rival.pawn.take_if(|own| Some(*own) == pawn);
        }
        self.players[at].pawn = pawn;
        self.players[at].is_need_known &= pawn.is_none();
    }

    /// The time for which the match had no server counts against nobody.
    pub fn skip_time(&mut self, outage: Duration) {
        self.players.iter_mut().for_each(|player| player.left.0 += outage);
    }

    pub fn seats_taken(&self) -> usize {
        self.players.iter().filter(|it| it.is_kept() || it.session().is_some()).count()
    }

    /// Whose seat a newcomer gets if none is free. All machines are on one host.
    pub fn yielding_player(&self) -> Option<PlayerId> {
        let kept = || self.players.iter().filter(|player| player.is_kept() && !player.is_excused);
        let yielding = kept().filter(|player| player.left.1 || kept().count() > 4);
        yielding.min_by_key(|it| (!it.left.1, it.left.0, it.id)).map(|player| player.id)
    }

    pub(super) fn settle_departures(&mut self) {
        self.players.sort_by_key(|player| player.id);
        let mut at = 0;
        while let Some(player) = self.players.get(at) {
            let (id, controller) = (player.id, player.controller);
            match player.presence {
                Presence::Leaving => {
                    self.destroy_with_possessions(controller);
                    self.players.remove(at);
                    continue;
                }
                Presence::Away if player.keeps_only_pawn && !player.is_excused => {
                    let pawn = self.pawn(player);
                    let next = self.spawn(self.next_id(), Class::Controller, Vec::new());
                    let player = &mut self.players[at];
                    (player.presence, player.controller) = (Presence::PawnOnly, next);
                    self.possess(id, pawn);
                    self.destroy_with_possessions(controller);
                }
                _ => {}
            }
            at += 1;
        }
    }

    /// Spawned actors have the even NetGUIDs, in order.
    fn next_id(&self) -> ActorId {
        let newest = self.entities.iter().rfind(|it| !it.is_placed).map_or(0, |it| it.id.guid());
        ActorId::from_guid(newest + 2).expect("it is above zero")
    }

    pub(super) fn follow_viewpoints(&mut self) {
        for at in 0..self.players.len() {
            let player = &self.players[at];
            let pawn = self.pawn(player);
            let place_of = |key: Key| {
                let is_blurred = self.carriers(key).any(|entity| entity.is_blurred(self.frame));
                self[key].exists.then(|| (!is_blurred).then(|| self.place(key)))
            };
            let place = match player.viewpoint {
                Viewpoint::Pawn => pawn.and_then(place_of),
                Viewpoint::Actor(target) => self.key(target.guid()).and_then(place_of),
                Viewpoint::At(position) => Some(Some(position.map(|axis| (axis * 4.0) as i32))),
                other => unreachable!("no move sets {other:?}"),
            };
            let player = &mut self.players[at];
            (player.pawn, player.place) = (pawn, place.unwrap_or(player.place));
        }
    }
}

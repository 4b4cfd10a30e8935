//! Players who only watch: where they look from, and with whose eyes.

use serde::{Deserialize, Serialize};

use crate::schema::{ActorId, Handle, PlayerState};
use crate::world::{Gaze, PlayerId, Viewpoint, World};

/// What a spectator watches. A player is named by its state, which every client has.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Watch {
    /// What is public around a place.
    Place([f32; 3]),
    /// What is public around a player's pawn.
    Follow(Handle<PlayerState>),
    /// What a player sees, with all that is only for that player.
    As(Handle<PlayerState>),
}

impl Watch {
    pub(crate) fn is_finite(self) -> bool {
        !matches!(self, Self::Place(place) if !place.iter().all(|axis| axis.is_finite()))
    }
}

/// What a [`Watch`] comes to in one tick.
#[derive(Clone, Copy)]
pub(crate) struct Vantage {
    pub gaze: Gaze,
    /// `None` stays where it was.
    pub viewpoint: Option<Viewpoint>,
    /// The player for whom the game's relevancy test is asked.
    pub followed: Option<PlayerId>,
    /// The spectator's controller names these, so that a game's camera and display find them.
    pub pawn: Option<ActorId>,
    pub state: Option<Handle<PlayerState>>,
}

impl Vantage {
    pub fn at(viewpoint: Option<Viewpoint>) -> Self {
        Self { gaze: Gaze::Public, viewpoint, followed: None, pawn: None, state: None }
    }

    pub fn over(state: Option<Handle<PlayerState>>, pawn: Option<ActorId>) -> Self {
        Self { pawn, state, ..Self::at(pawn.map(Viewpoint::Actor)) }
    }
}

impl World {
    pub(crate) fn vantage(&self, watch: Watch) -> Vantage {
        let state = match watch {
            Watch::Place(place) => return Vantage::at(Some(Viewpoint::At(place))),
            Watch::Follow(state) | Watch::As(state) => state,
        };
        let player = self.owning_player(state).and_then(|it| self.players.get(it));
        let Some(player) = player.filter(|it| !it.is_spectator) else { return Vantage::at(None) };
        let mut vantage = Vantage::over(Some(state), self.pawn(player.id));
        vantage.followed = Some(player.id);
        if let Watch::As(_) = watch {
            vantage.gaze = Gaze::As(player.id);
            vantage.viewpoint = match player.viewpoint {
                Viewpoint::Pawn if vantage.pawn.is_some() => vantage.viewpoint,
                Viewpoint::Actor(target) if self.contains(target) => Some(player.viewpoint),
                Viewpoint::At(_) => Some(player.viewpoint),
                _ => Some(Viewpoint::At(player.position)),
            };
        }
        vantage
    }

    pub(crate) fn mark_spectator(&mut self, player: PlayerId) {
        self.players.get_mut(player).into_iter().for_each(|it| it.is_spectator = true);
    }

    /// Gives a spectator its vantage, but for the gaze, which is its party's.
    pub(crate) fn set_vantage(&mut self, spectator: PlayerId, vantage: Vantage) {
        let Some(record) = self.players.get_mut(spectator) else { return };
        let eyes = if let Gaze::As(player) = vantage.gaze { player } else { spectator };
        let (last_eyes, controller) =
            (std::mem::replace(&mut record.eyes, eyes), record.controller);
        record.followed = vantage.followed;
        let viewpoint = vantage.viewpoint.unwrap_or(Viewpoint::At(record.position));
        if viewpoint != record.viewpoint {
            // A vantage has only actors that exist, and places that are finite.
            _ = self.set_viewpoint(spectator, viewpoint);
        }
        if eyes != last_eyes {
            [last_eyes, eyes].into_iter().for_each(|it| self.force_possessions(it));
        }
        if eyes != last_eyes || eyes != spectator {
            self.share_groups(spectator, eyes);
        }
        let named = (vantage.pawn, vantage.state);
        if self.get(controller).is_some_and(|it| (it.pawn, it.player_state) != named) {
            (self[controller].pawn, self[controller].player_state) = named;
        }
    }

    fn share_groups(&mut self, spectator: PlayerId, eyes: PlayerId) {
        let groups_of = |player| self.players.get(player).map_or(&[][..], |it| &it.groups);
        let wanted = if eyes == spectator { &[][..] } else { groups_of(eyes) };
        if wanted != groups_of(spectator) {
            _ = self.set_groups(spectator, wanted.to_vec());
        }
    }
}

//! Saving players' seats, and giving them back.

use std::collections::BTreeMap;
use std::time::Duration;

use super::forms::{SavedSeat, Standing};
use crate::checkpoint::{Checkpoint, CheckpointError, Part, Subject, decode};
use crate::session::server::peer::RemotePeer;
use crate::session::server::player::Player;
use crate::session::{EndReason, Ending, Keep, Login, LoginId, ServerEvent};
use crate::world::{PlayerId, World};

/// All that can change of a seat, and cheap to compare.
#[derive(Clone, PartialEq)]
pub(super) struct SeatMark {
    login: LoginId,
    keep: Keep,
    standing: Standing,
}

impl SeatMark {
    pub fn of(player: &Player, peer: Option<&RemotePeer>) -> Self {
        let ending = peer.map(|it| it.ending().filter(|it| it.reason != EndReason::Handover));
        let standing = match (ending, player.absence()) {
            (Some(None), _) => Standing::Connected,
            (Some(Some(ending)), _) => Standing::Leaving(ending.encode()),
            (None, Some(absence)) => Standing::Away(absence),
            (None, None) => Standing::Expired,
        };
        Self { login: player.login.id, keep: player.chosen_keep(), standing }
    }

    pub fn into_saved(self, id: PlayerId, player: &Player) -> SavedSeat {
        SavedSeat { id, login: player.login.to_saved(), keep: self.keep, standing: self.standing }
    }
}

/// A checkpoint's players, and what the game has to hear of them.
#[derive(Default)]
pub(super) struct RestoredSeats {
    pub players: BTreeMap<PlayerId, Player>,
    pub events: Vec<ServerEvent>,
}

impl RestoredSeats {
    /// Those who were connected have left at `time`, with `outage`.
    pub fn read(
        checkpoint: &Checkpoint,
        world: &World,
        time: Duration,
        outage: &Ending,
    ) -> Result<Self, CheckpointError> {
        let mut seats = Self::default();
        for (subject, bytes) in checkpoint.each(Part::SEAT) {
            let SavedSeat { id, login, keep, standing } = decode(subject, bytes)?;
            let found = world.controller(id).filter(|_| subject == Subject::Player(id.number()));
            let controller =
                found.ok_or_else(|| CheckpointError::invalid(subject, "it has no controller"))?;
            let login =
                Login::from_saved(login).map_err(|it| CheckpointError::invalid(subject, it))?;
            let mut player = Player::restored(login, keep);
            match standing {
                Standing::Connected => {
                    player.on_outage(time);
                    seats.events.push(player.left_event(id, controller, outage));
                }
                Standing::Leaving(ending) => {
                    let ending = Ending::decode(&ending);
                    player.on_left(time, &ending);
                    seats.events.push(player.left_event(id, controller, &ending));
                }
                Standing::Away(absence) => player.set_absence(absence),
                Standing::Expired => seats.events.push(player.expire(id)),
            }
            seats.players.insert(id, player);
        }
        if seats.players.len() != world.players().len() {
            return Err(CheckpointError::invalid(Subject::Match, "a player has no seat"));
        }
        Ok(seats)
    }
}

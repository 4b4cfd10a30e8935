//! Who gets a seat when all are taken.

use std::collections::BTreeMap;

use super::player::Player;
use crate::limits;
use crate::link::host_of;
use crate::world::PlayerId;

/// What a newcomer can sit on.
pub(super) enum Vacancy {
    Free,
    /// The seat of this kept player, who then expires.
    Reclaimed(PlayerId),
}

/// Finds a seat among the players' or the spectators' `seats`, of which 0 means no limit.
///
/// A seat is kept for an accident, so whoever quit yields first. Keys cost nothing to make, so a
/// host that holds more kept seats than one connection could fill yields next. Nobody yields who was
/// playing when the server went away.
pub(super) fn vacancy(
    players: &BTreeMap<PlayerId, Player>,
    is_spectator: bool,
    seats: u32,
) -> Option<Vacancy> {
    let alike = || players.iter().filter(|(_, player)| player.login.is_spectator == is_spectator);
    let taken = || alike().filter(|(_, player)| player.holds_seat()).count();
    if seats == 0 || players.len() < seats as usize || taken() < seats as usize {
        return Some(Vacancy::Free);
    }
    let absent = || {
        alike().filter_map(|(&id, player)| {
            Some((
                id,
                player.absence().filter(|it| !it.is_excused)?,
                host_of(player.login.addr.ip()),
            ))
        })
    };
    let mut held = BTreeMap::new();
    absent().for_each(|(.., host)| *held.entry(host).or_insert(0) += 1);
    absent()
        .filter(|(_, absence, host)| absence.has_quit || held[host] > limits::LOCAL_PLAYERS)
        .min_by_key(|&(_, absence, _)| (!absence.has_quit, absence.since))
        .map(|(id, ..)| Vacancy::Reclaimed(id))
}

//! Players as the world knows them: a controller, a pawn, and a place to look from.

use std::collections::BTreeSet;
use std::fmt;
use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};
use slab::Slab;

use super::Party;
use crate::schema::{ActorId, Handle, PlayerController};

/// Tables are as long as the greatest index, which a file must not be free to choose.
const MOST_RESTORED: usize = 1 << 20;

/// A player, from its first login until it is forgotten. It stays the same across reconnects and restores.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PlayerId {
    serial: NonZeroU32,
    index: u32,
}

impl PlayerId {
    /// Stands for the player as whom a replay is watched, and who has all that no other player does.
    pub(crate) const RECORDED: Self = Self { serial: NonZeroU32::MAX, index: u32::MAX };

    /// A number that no other player of this server has had.
    pub fn number(self) -> u32 {
        self.serial.get()
    }

    /// A small number that no other player has now, for indexing tables.
    #[inline]
    pub(crate) fn index(self) -> usize {
        self.index as usize
    }

    /// The least id that could have this number, for searching an ordered map.
    pub(crate) fn first_numbered(number: u32) -> Option<Self> {
        Some(Self { serial: NonZeroU32::new(number)?, index: 0 })
    }
}

impl fmt::Debug for PlayerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "player #{}", self.serial)
    }
}

/// Where a player looks from.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Viewpoint {
    /// From its pawn, or from where the pawn last was.
    #[default]
    Pawn,
    /// From another actor, which is then relevant to the player.
    Actor(ActorId),
    /// From a fixed place.
    At([f32; 3]),
}

pub(crate) struct PlayerRecord {
    pub id: PlayerId,
    pub(super) is_spectator: bool,
    /// The player whose possessions are relevant to it besides its own.
    pub eyes: PlayerId,
    /// The player that it watches.
    pub(super) followed: Option<PlayerId>,
    /// Where its viewpoint was at the last commit.
    pub position: [f32; 3],
    pub viewpoint: Viewpoint,
    /// Where the game says that it looks.
    pub(super) view_direction: Option<[f32; 3]>,
    /// The last move of its viewpoint.
    pub(super) heading: [f32; 3],
    /// Its viewpoint was somewhere at the last commit. Getting a place is no move.
    pub(super) has_place: bool,
    /// Sorted.
    pub groups: Vec<u32>,
    /// `None` while it is away.
    pub party: Option<Party>,
    pub(super) controller: Handle<PlayerController>,
    pub(super) pawn: Option<ActorId>,
    /// The game has been told that it lacks a pawn, and it has not had one, joined or travelled since.
    pub(super) is_need_known: bool,
}

impl PlayerRecord {
    fn new(id: PlayerId, controller: Handle<PlayerController>) -> Self {
        Self {
            id,
            is_spectator: false,
            eyes: id,
            followed: None,
            position: [0.0; 3],
            viewpoint: Viewpoint::Pawn,
            view_direction: None,
            heading: [0.0; 3],
            has_place: false,
            groups: Vec::new(),
            party: None,
            controller,
            pawn: None,
            is_need_known: false,
        }
    }

    /// Whether an actor of this `owner` is always relevant to it.
    #[inline]
    pub fn has_stake_in(&self, owner: Option<PlayerId>) -> bool {
        owner.is_some_and(|owner| owner == self.id || owner == self.eyes)
    }

    /// Which way it looks, at any length. Zero means all round.
    #[inline]
    pub fn facing(&self) -> [f32; 3] {
        self.view_direction.unwrap_or(self.heading)
    }
}

#[derive(Default)]
pub(crate) struct Players {
    records: Slab<PlayerRecord>,
    last_serial: u32,
    /// Those whose controllers the game has destroyed.
    dismissed: BTreeSet<PlayerId>,
}

impl Players {
    pub fn len(&self) -> usize {
        self.records.len()
    }

    #[inline]
    pub fn get(&self, player: PlayerId) -> Option<&PlayerRecord> {
        self.records.get(player.index()).filter(|record| record.id == player)
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &PlayerRecord> {
        self.records.iter().map(|(_, record)| record)
    }

    pub(super) fn get_mut(&mut self, player: PlayerId) -> Option<&mut PlayerRecord> {
        self.records.get_mut(player.index()).filter(|record| record.id == player)
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut PlayerRecord> {
        self.records.iter_mut().map(|(_, record)| record)
    }

    pub(super) fn insert(&mut self, controller: Handle<PlayerController>) -> PlayerId {
        self.last_serial = self.last_serial.checked_add(1).unwrap_or(1);
        let serial = NonZeroU32::new(self.last_serial).expect("counted from 1");
        let id = PlayerId { serial, index: self.records.vacant_key() as u32 };
        self.records.insert(PlayerRecord::new(id, controller));
        id
    }

    /// The number of the newest player.
    pub(super) fn last_number(&self) -> u32 {
        self.last_serial
    }

    /// Players that are all away, each with its controller. `None` if no server could have had them.
    pub(super) fn restored(last_number: u32, players: &[(PlayerId, ActorId)]) -> Option<Self> {
        let records = players.iter().map(|&(id, controller)| {
            (id.index() < MOST_RESTORED)
                .then(|| (id.index(), PlayerRecord::new(id, Handle::new(controller))))
        });
        let records: Slab<_> = records.collect::<Option<_>>()?;
        (records.len() == players.len()).then(|| Self {
            records,
            last_serial: last_number,
            ..Self::default()
        })
    }

    pub(super) fn remove(&mut self, player: PlayerId) {
        self.records.remove(player.index());
        self.dismissed.remove(&player);
    }

    /// Gives each of a party's players that party.
    pub(super) fn gather(&mut self, party: Party) {
        party.players().for_each(|player| self.records[player.index()].party = Some(party));
    }

    /// Notes that a controller is destroyed, which dismisses its player unless that has a new one.
    pub(super) fn on_controller_destroyed(&mut self, player: PlayerId, controller: ActorId) {
        if self.get(player).is_some_and(|record| record.controller == controller) {
            self.dismissed.insert(player);
        }
    }

    pub(super) fn take_dismissed(&mut self) -> BTreeSet<PlayerId> {
        std::mem::take(&mut self.dismissed)
    }
}

//! Who may see what of an actor that is relevant: hiding, dormancy and property conditions.

use super::hierarchy::{leader_of, root_of};
use super::record::Sleep;
use super::{PlayerId, Record, Slot, Store};
use crate::limits;
use crate::schema::Condition;

/// The players who share one screen, and so one copy of the world. What is hidden from any of them is
/// hidden from all, and what one of them may see they all get.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Party {
    seats: [Option<PlayerId>; limits::LOCAL_PLAYERS],
    pub gaze: Gaze,
}

/// Whose secrets a party may see.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Gaze {
    /// Those of its players.
    #[default]
    Own,
    /// Nobody's. It may be telling a player what it sees, so it lacks what is hidden from any.
    Public,
    As(PlayerId),
    /// The same actors as in public, with every property. A replay has left only one player's in them.
    Recorded,
}

/// A player's place in its party.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Seat(u8);

/// What a party may see of an actor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Visibility {
    pub properties: u64,
    pub owned: bool,
    pub autonomous: bool,
}

impl Gaze {
    /// The player whose private changes and calls it shares.
    pub fn watched(self) -> Option<PlayerId> {
        match self {
            Self::Own | Self::Public => None,
            Self::As(player) => Some(player),
            Self::Recorded => Some(PlayerId::RECORDED),
        }
    }
}

impl Seat {
    /// Its bit in a set of seats.
    #[inline]
    pub fn bit(self) -> u8 {
        1 << self.0
    }
}

impl Party {
    #[inline]
    pub fn players(&self) -> impl Iterator<Item = PlayerId> {
        self.seats.iter().flatten().copied()
    }

    /// It must not be full.
    pub fn add(&mut self, player: PlayerId) -> Seat {
        let at =
            self.seats.iter().position(Option::is_none).expect("the session counts local players");
        self.seats[at] = Some(player);
        Seat(at as u8)
    }

    pub fn vacate(&mut self, seat: Seat) {
        self.seats[usize::from(seat.0)] = None;
    }

    #[inline]
    pub fn owns(&self, record: &Record) -> bool {
        record.player.is_some() && self.seats.contains(&record.player)
    }

    /// Those whose view it has: its players, and one that it watches.
    #[inline]
    fn eyes(&self) -> impl Iterator<Item = PlayerId> {
        self.players().chain(if let Gaze::As(player) = self.gaze { Some(player) } else { None })
    }

    /// Whether it sees an actor as its owner does.
    #[inline]
    fn has_stake_in(&self, record: &Record) -> bool {
        self.owns(record) || record.player.is_some_and(|it| self.gaze == Gaze::As(it))
    }

    fn is_barred_from(&self, record: &Record) -> bool {
        match self.gaze {
            Gaze::Own | Gaze::As(_) => {
                self.eyes().any(|it| record.extras().hidden_from.contains(&it))
            }
            Gaze::Public | Gaze::Recorded => !self.owns(record),
        }
    }

    #[inline]
    pub fn is_hidden(&self, store: &Store, mut slot: Slot) -> bool {
        for _ in 0..=limits::NESTING {
            let extras = store[slot].extras();
            if !extras.hidden_from.is_empty() && self.is_barred_from(&store[slot]) {
                return true;
            }
            // A player keeps its own pawn when the vehicle that it rides is hidden.
            let follows = extras.parent.is_some() || !self.has_stake_in(&store[slot]);
            let Some(leader) = leader_of(store, slot).filter(|_| follows) else { return false };
            slot = leader;
        }
        true
    }

    #[inline]
    pub fn is_dormant(&self, store: &Store, slot: Slot) -> bool {
        let root = &store[root_of(store, slot)];
        let sleeps = match root.sleep {
            Sleep::Never | Sleep::Awake => false,
            Sleep::ForAll => true,
            Sleep::ForSome => {
                let sleeps_for = |player| root.extras().sleeps_for.binary_search(&player).is_ok();
                match self.gaze {
                    Gaze::As(player) => sleeps_for(player),
                    _ => self.players().all(sleeps_for),
                }
            }
        };
        sleeps && !self.has_stake_in(&store[slot])
    }

    /// What it may see of an actor now, initial-only properties aside.
    #[inline(always)]
    pub fn visibility(&self, store: &Store, slot: Slot) -> Visibility {
        let layout = store.layout(slot);
        if layout.is_public() && store[slot].player.is_none() {
            return Visibility { properties: layout.public, owned: false, autonomous: false };
        }
        self.conditional_visibility(store, slot)
    }

    fn conditional_visibility(&self, store: &Store, slot: Slot) -> Visibility {
        let (layout, record) = (store.layout(slot), &store[slot]);
        let owned = self.owns(record);
        if self.gaze == Gaze::Recorded && !owned {
            return Visibility { properties: layout.fixed | layout.variable, ..Default::default() };
        }
        let has_stake = self.has_stake_in(record);
        let is_pawn = has_stake && store[root_of(store, slot)].extras().possessor == record.player;
        let by_owner = if has_stake { Condition::OwnerOnly } else { Condition::SkipOwner };
        let by_role = if is_pawn { Condition::AutonomousOnly } else { Condition::SimulatedOnly };
        let switched_on = layout.mask(Condition::Custom) & !record.extras().switched_off;
        let revealed = self.eyes().filter_map(|player| record.extras().revealed.get(&player));
        let conditional = layout.mask(by_owner) | layout.mask(by_role) | switched_on;
        let properties = revealed.fold(layout.public | conditional, |all, mask| all | mask);
        Visibility { properties, owned, autonomous: owned && is_pawn }
    }
}

//! The rules that make an actor relevant to a player.

use std::fmt;

use super::hierarchy::leader_of;
use super::{PlayerId, PlayerRecord, Slot, Store, Viewpoint, World};
use crate::limits;
use crate::schema::{ActorId, Relevancy};

pub(super) type RelevancyTest = Box<dyn Fn(&World, PlayerId, ActorId) -> bool + Send>;

/// What decided whether an actor is relevant to a player.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Reason {
    /// The player owns it.
    Owned,
    /// The player looks from it.
    ViewTarget,
    /// It is relevant to everybody.
    Always,
    /// It, or what it follows, is within its cull distance.
    Near {
        /// From the player's viewpoint.
        distance: f32,
        /// How far it can be seen.
        cull_distance: f32,
    },
    /// The player is in its group.
    InGroup(u32),
    /// It, or what it follows, is beyond its cull distance.
    TooFar {
        /// From the player's viewpoint.
        distance: f32,
        /// How far it can be seen.
        cull_distance: f32,
    },
    /// It is relevant only to its owner.
    NotOwner,
    /// The player is not in its group.
    NotInGroup(u32),
    /// It shares the relevancy of an actor that is gone, or of an owner that it lacks.
    NoLeader,
    /// The game's own test said no.
    FailedTest,
}

impl Reason {
    /// Whether the actor is relevant.
    pub fn is_relevant(self) -> bool {
        matches!(
            self,
            Self::Owned | Self::ViewTarget | Self::Always | Self::Near { .. } | Self::InGroup(_)
        )
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Owned => f.write_str("the player owns it, or what it follows"),
            Self::ViewTarget => f.write_str("the player looks from it, or from what it follows"),
            Self::Always => f.write_str("it is always relevant"),
            Self::Near { distance, cull_distance } => {
                write!(f, "it is {distance:.1} away, within its cull distance of {cull_distance}")
            }
            Self::TooFar { distance, cull_distance } => {
                write!(f, "it is {distance:.1} away, beyond its cull distance of {cull_distance}")
            }
            Self::InGroup(group) => write!(f, "the player is in its group {group}"),
            Self::NotInGroup(group) => write!(f, "the player is not in its group {group}"),
            Self::NotOwner => f.write_str("it is relevant only to its owner"),
            Self::NoLeader => f.write_str("it shares the relevancy of an actor that is not there"),
            Self::FailedTest => f.write_str("the game's relevancy test refuses it"),
        }
    }
}

#[inline]
pub(crate) fn distance_squared(a: [f32; 3], b: [f32; 3]) -> f32 {
    let [x, y, z] = [a[0] - b[0], a[1] - b[1], a[2] - b[2]];
    x * x + y * y + z * z
}

/// What the rules say of an actor and a player. `passes` stands for the game's test.
#[inline(always)]
pub(crate) fn judge(
    store: &Store,
    player: &PlayerRecord,
    slot: Slot,
    passes: &impl Fn(Slot) -> bool,
) -> Reason {
    judge_within(store, player, slot, passes, limits::NESTING)
}

/// Whether distance is against an actor, whatever the game's test would say.
pub(crate) fn is_too_far(store: &Store, player: &PlayerRecord, slot: Slot) -> bool {
    matches!(judge(store, player, slot, &|_| true), Reason::TooFar { .. })
}

#[inline(never)]
fn judge_leader(
    store: &Store,
    player: &PlayerRecord,
    leader: Slot,
    passes: &impl Fn(Slot) -> bool,
    depth: usize,
) -> Reason {
    judge_within(store, player, leader, passes, depth)
}

#[inline(always)]
fn judge_within(
    store: &Store,
    player: &PlayerRecord,
    slot: Slot,
    passes: &impl Fn(Slot) -> bool,
    depth: usize,
) -> Reason {
    let record = &store[slot];
    if player.has_stake_in(record.player) {
        return Reason::Owned;
    }
    if player.viewpoint == Viewpoint::Actor(record.id) && record.relevancy != Relevancy::OwnerOnly {
        return Reason::ViewTarget;
    }
    let reason = match (record.relevancy, record.leader()) {
        (Relevancy::OwnerOnly, _) => Reason::NotOwner,
        (Relevancy::Group(group), _) if player.groups.binary_search(&group).is_err() => {
            Reason::NotInGroup(group)
        }
        (_, Some(_)) => match leader_of(store, slot).filter(|_| depth > 0) {
            Some(leader) => judge_leader(store, player, leader, passes, depth - 1),
            None => Reason::NoLeader,
        },
        (Relevancy::Always, None) => Reason::Always,
        (Relevancy::Group(group), None) => Reason::InGroup(group),
        (Relevancy::Within(cull_distance), None) => {
            match distance_squared(record.position, player.position) {
                squared if squared <= cull_distance * cull_distance => {
                    Reason::Near { distance: squared.sqrt(), cull_distance }
                }
                squared => Reason::TooFar { distance: squared.sqrt(), cull_distance },
            }
        }
        (Relevancy::WithOwner | Relevancy::With(_), None) => Reason::NoLeader,
    };
    if reason.is_relevant() && !passes(slot) { Reason::FailedTest } else { reason }
}

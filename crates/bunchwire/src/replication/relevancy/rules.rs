//! The rules that make an actor relevant to a player.

use std::fmt;

use crate::limits;
use crate::replication::server::{Slot, View};
use crate::replication::{PlayerId, Viewpoint, World, WorldError};
use crate::schema::{ActorId, Relevancy};

pub(crate) type RelevancyTest = Box<dyn Fn(&World, PlayerId, ActorId) -> bool + Send>;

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

impl World {
    /// Installs the game's own test, such as line of sight. It can only take actors out of a view, and is
    /// asked in every flush about the [tested](Self::set_tested) actors that their rule lets in, or that
    /// linger. One that fails goes at once.
    pub fn set_relevancy_test(
        &mut self,
        test: impl Fn(&World, PlayerId, ActorId) -> bool + Send + 'static,
    ) {
        self.test = Some(Box::new(test));
    }

    /// Has the game's relevancy test apply to an actor, or ends that.
    pub fn set_tested(
        &mut self,
        actor: impl Into<ActorId>,
        tested: bool,
    ) -> Result<(), WorldError> {
        let slot = self.slot(actor.into())?;
        self.store[slot].extras_mut().tested = tested;
        self.stir(slot);
        Ok(())
    }

    #[inline(always)]
    pub(in crate::replication) fn judge(&self, view: &View, slot: Slot) -> Reason {
        self.judge_within(view, slot, limits::NESTING)
    }

    #[inline(never)]
    fn judge_leader(&self, view: &View, leader: Slot, depth: usize) -> Reason {
        self.judge_within(view, leader, depth)
    }

    #[inline(always)]
    fn judge_within(&self, view: &View, slot: Slot, depth: usize) -> Reason {
        let record = &self.store[slot];
        if record.player == Some(view.player) {
            return Reason::Owned;
        }
        if view.viewpoint == Viewpoint::Actor(record.id) && record.relevancy != Relevancy::OwnerOnly
        {
            return Reason::ViewTarget;
        }
        let reason = match (record.relevancy, record.leader()) {
            (Relevancy::OwnerOnly, _) => Reason::NotOwner,
            (Relevancy::Group(group), _) if view.groups.binary_search(&group).is_err() => {
                Reason::NotInGroup(group)
            }
            (_, Some(_)) => match self.leader_of(slot).filter(|_| depth > 0) {
                Some(leader) => self.judge_leader(view, leader, depth - 1),
                None => Reason::NoLeader,
            },
            (Relevancy::Always, None) => Reason::Always,
            (Relevancy::Group(group), None) => Reason::InGroup(group),
            (Relevancy::Within(cull_distance), None) => {
                match distance_squared(record.position, view.position) {
                    squared if squared <= cull_distance * cull_distance => {
                        Reason::Near { distance: squared.sqrt(), cull_distance }
                    }
                    squared => Reason::TooFar { distance: squared.sqrt(), cull_distance },
                }
            }
            (_, None) => Reason::NoLeader,
        };
        if reason.is_relevant() && !self.passes_test(view, slot) {
            Reason::FailedTest
        } else {
            reason
        }
    }

    #[inline(always)]
    fn passes_test(&self, view: &View, slot: Slot) -> bool {
        let record = &self.store[slot];
        match &self.test {
            Some(test) if record.extras().tested && record.is_present() => {
                test(self, view.player, record.id)
            }
            // The game cannot be asked about an actor that it has destroyed, so the last answer stands.
            Some(_) if record.extras().tested => {
                view.seat.is_some_and(|seat| record.is_seen_from(seat.viewer, seat.bit))
            }
            _ => true,
        }
    }

    /// Whether an actor is not relevant, and would be if it were nearer.
    pub(in crate::replication) fn is_only_too_far(&self, view: &View, slot: Slot) -> bool {
        let mut chain = std::iter::successors(Some(slot), |&slot| self.leader_of(slot));
        matches!(self.judge(view, slot), Reason::TooFar { .. })
            && chain.all(|slot| self.passes_test(view, slot))
    }

    /// An actor that has ended leads only what ends with it. One that is torn off leads what is attached to it.
    #[inline]
    pub(in crate::replication) fn leader_of(&self, follower: Slot) -> Option<Slot> {
        let leader = self.store.find(self.store[follower].leader()?)?;
        (self.store[leader].is_present() || !self.store[follower].is_present()).then_some(leader)
    }
}

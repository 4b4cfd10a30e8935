//! How far from its true path an honest client can have drawn an actor.
//!
//! A client's picture runs ahead of what it has heard by about a round trip. So a wrong guess, a glide or a
//! write takes an actor no further from its path than the actor really gets in that time.
//!
//! That goes only by moves that the server has made, so it must have caught up with the shooter's own. A kick
//! is in the path because that ends in the present, after the steps of the action's tick. A write is because
//! the action [waits](awaits_writes) for it, and one that the game refuses never is.

use std::time::Duration;

use glam::{DQuat, DVec3};

use super::keyframes::{Keyframe, Keyframes};
use super::pose::{Pose, turn_of};
use super::sight::{Sighting, Witness};
use super::state::Carrier;
use crate::schema::Class;
use crate::{ActorId, Server, Transform, limits};

/// What buffers and smoothing add to the round trip.
pub(super) const SLACK: Duration = Duration::from_millis(100);

/// The places and rotations that one player may claim for one actor.
pub(super) struct Latitude {
    /// Where the actor has lately been. Never empty.
    path: Vec<Stop>,
    /// How far from those a claim may be.
    distance: f64,
    angle: f64,
}

/// An actor's place in the world in one tick.
#[derive(Clone, Copy)]
struct Stop {
    tick: f64,
    point: DVec3,
    turn: DQuat,
    /// Counts its teleports, which are no moves.
    leg: usize,
}

impl Latitude {
    /// `None` if that player can only have drawn the actor between its recorded states.
    pub fn new(frames: &Keyframes, actor: ActorId, witness: Witness) -> Option<Self> {
        let kept = || frames.from(0.0).filter_map(|frame| frame.get(actor));
        let first = kept().next()?;
        let is_handed_over = kept().any(|it| {
            it.writer == Some(witness.player)
                || Carrier::id(it.carrier) != Carrier::id(first.carrier)
        });
        let is_own = witness.pawn == Some(actor);
        let is_guessed =
            first.state.state_class().may_be_predicted(witness.predicts_pawns || is_own);
        if !(is_handed_over || is_guessed || first.carrier.is_some()) {
            return None;
        }

        let (oldest, newest) = frames.reach()?;
        let lead = frames.ticks_in(witness.round_trip.saturating_add(SLACK));
        // A client can feign any round trip.
        let lead = lead.min((newest - oldest) / 2.0).round().max(1.0);
        // The news of another writer or carrier may have to be repeated, and only then does the glide begin.
        let (lead, since) = if is_handed_over { (2.0 * lead, 0.0) } else { (lead, oldest - lead) };

        let mut path = stops(frames.from(since).chain(frames.present()), actor);
        let (mut distance, mut angle) = (0f64, 0f64);
        for (index, from) in path.iter().enumerate() {
            let is_near = |to: &&Stop| to.tick <= from.tick + lead && to.leg == from.leg;
            for to in path[index + 1..].iter().take_while(is_near) {
                distance = distance.max(from.point.distance(to.point));
                angle = angle.max(angle_between(from.turn, to.turn));
            }
        }
        // Back along the path, the distance then ends at the reach.
        path.retain(|it| it.tick >= newest.min(oldest + lead));
        (!path.is_empty()).then_some(Self { path, distance, angle })
    }

    /// The nearest point to `claimed` that is allowed. That may be the place which the recorded states give.
    pub fn point(&self, claimed: DVec3, recorded: Transform) -> DVec3 {
        let known = self.nearest(|it| it.point.distance(claimed)).point;
        let allowed = known + (claimed - known).clamp_length_max(self.distance);
        let recorded = DVec3::from(recorded.point());
        if recorded.distance(claimed) < allowed.distance(claimed) { recorded } else { allowed }
    }

    /// Likewise.
    pub fn turn(&self, claimed: DQuat, recorded: Transform) -> DQuat {
        let known = self.nearest(|it| angle_between(it.turn, claimed)).turn;
        let angle = angle_between(known, claimed);
        if angle <= self.angle {
            claimed
        } else if angle_between(turn_of(recorded), claimed) < angle - self.angle {
            turn_of(recorded)
        } else {
            known.slerp(claimed, self.angle / angle)
        }
    }

    /// Whether a pose is allowed as it is, but for its rounding.
    fn allows(&self, pose: Pose, class: &Class) -> bool {
        let (point, (distance, angle)) = (pose.point(class), Pose::rounding(class));
        let is_near = |it: &Stop| it.point.distance(point) <= self.distance + distance;
        let is_aligned =
            |turn| self.path.iter().any(|it| angle_between(it.turn, turn) <= self.angle + angle);
        self.path.iter().any(is_near) && pose.turn().is_none_or(is_aligned)
    }

    fn nearest(&self, gap: impl Fn(&Stop) -> f64) -> &Stop {
        self.path.iter().min_by(|a, b| gap(a).total_cmp(&gap(b))).expect("a path is never empty")
    }
}

/// Whether a player claims more for an actor that it writes than the writes that are applied so far bear out.
pub(super) fn awaits_writes(
    frames: &Keyframes,
    server: &Server,
    sighting: &Sighting,
    witness: impl FnOnce() -> Witness,
) -> bool {
    let &Sighting { actor, pose: Some(pose), .. } = sighting else { return false };
    let Some((writer, class)) = server.writer(actor).zip(server.class_of(actor)) else {
        return false;
    };
    let witness = witness();
    writer == witness.player
        && Latitude::new(frames, actor, witness).is_some_and(|it| !it.allows(pose, class))
}

fn stops<'a>(frames: impl Iterator<Item = &'a Keyframe>, actor: ActorId) -> Vec<Stop> {
    let (mut before, mut leg) = (None::<&Keyframe>, 0);
    let stop = |frame: &'a Keyframe| {
        let place = place_in(frame, actor)?;
        leg += usize::from(before.replace(frame).is_some_and(|it| has_jumped(it, frame, actor)));
        let (point, turn) = (DVec3::from(place.point()), turn_of(place));
        (point.is_finite() && turn.is_finite()).then_some(Stop {
            tick: frame.tick,
            point,
            turn,
            leg,
        })
    };
    frames.filter_map(stop).collect()
}

fn place_in(frame: &Keyframe, actor: ActorId) -> Option<Transform> {
    Carrier::compose(actor, |it| frame.get(it).map(|it| (it.state.transform(), it.carrier)))
}

/// Whether an actor, or what it rides on, has teleported.
fn has_jumped(before: &Keyframe, after: &Keyframe, actor: ActorId) -> bool {
    let chain = std::iter::successors(after.get(actor), |it| after.get(it.carrier?.actor));
    let mut chain = chain.take(limits::NESTING + 1);
    chain.any(|now| before.get(now.actor).is_some_and(|then| then.state.jumps_to(&now.state)))
}

/// Exact for small angles too, unlike an arc cosine.
fn angle_between(from: DQuat, to: DQuat) -> f64 {
    let way = from.conjugate() * to;
    2.0 * way.xyz().length().atan2(way.w.abs())
}

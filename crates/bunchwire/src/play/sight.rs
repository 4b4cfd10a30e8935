//! What a player saw when it acted.

use std::time::Duration;

use glam::DVec3;

use super::pose::Pose;
use crate::{ActorId, PlayerId, Server, Transform};

/// What a player saw when it acted, to [rewind](super::History::rewind) to.
///
/// Most actors were drawn at one moment, the view. One whose updates are sparse was drawn later than that,
/// and one that was predicted, written or gliding may never have been where it was drawn. An action tells
/// this exactly of eight such actors.
#[derive(Clone, Debug, Default)]
pub struct Sight {
    view: f64,
    sightings: Vec<Sighting>,
    /// Only if a sighting has a pose.
    witness: Option<Witness>,
}

/// Who claims a pose.
#[derive(Clone, Copy, Debug)]
pub(super) struct Witness {
    pub player: PlayerId,
    pub pawn: Option<ActorId>,
    pub round_trip: Duration,
    pub predicts_pawns: bool,
}

/// An actor was drawn `share` of the way between its states of two ticks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Sighting {
    pub actor: ActorId,
    pub from: f64,
    pub to: f64,
    pub share: f64,
    /// Where, if those states do not tell.
    pub pose: Option<Pose>,
}

impl Sighting {
    /// It was drawn `share` of the way through the last step before the input arrives.
    pub fn predicted(actor: ActorId, share: f64) -> Self {
        Self { actor, from: f64::MAX, to: f64::MAX, share, pose: None }
    }
}

impl Witness {
    pub fn new(server: &Server, player: PlayerId, predicts_pawns: bool) -> Self {
        let millis = server.connection(player).and_then(|it| it.traffic.round_trip_ms);
        let round_trip = Duration::try_from_secs_f64(millis.unwrap_or(0.0) / 1000.0);
        Self {
            player,
            pawn: server.pawn(player),
            round_trip: round_trip.unwrap_or_default(),
            predicts_pawns,
        }
    }
}

impl Sight {
    /// Everything at one moment, such as a [view](super::Timeline::view) that came in a call of the game's.
    pub fn at(view: f64) -> Self {
        Self { view, sightings: Vec::new(), witness: None }
    }

    /// As a player tells it.
    pub(super) fn told(
        view: f64,
        sightings: Vec<Sighting>,
        witness: impl FnOnce() -> Witness,
    ) -> Self {
        let has_pose = sightings.iter().any(|it| it.pose.is_some());
        Self { view, sightings, witness: has_pose.then(witness) }
    }

    pub(super) fn view(&self) -> f64 {
        self.view
    }

    pub(super) fn of(&self, actor: ActorId) -> Option<&Sighting> {
        self.sightings.iter().find(|it| it.actor == actor)
    }

    pub(super) fn poses(&self) -> impl Iterator<Item = (ActorId, Pose, Witness)> {
        self.sightings.iter().filter_map(|it| Some((it.actor, it.pose?, self.witness?)))
    }
}

/// Where a player points, which says whose sightings matter most.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Aim {
    origin: DVec3,
    /// A unit vector, or zero for no direction.
    direction: DVec3,
}

impl Aim {
    pub fn new(origin: [f32; 3], direction: [f32; 3]) -> Self {
        let [origin, direction] = [origin, direction].map(|it| DVec3::from(it.map(f64::from)));
        Self { origin, direction: direction.normalize_or_zero() }
    }

    /// Nowhere in particular, from a place.
    pub fn around(place: Transform) -> Self {
        Self { origin: place.point().into(), direction: DVec3::ZERO }
    }

    /// How far a place is from its ray.
    pub fn miss(&self, place: Transform) -> f64 {
        let way = DVec3::from(place.point()) - self.origin;
        way.distance(self.direction * way.dot(self.direction).max(0.0))
    }
}

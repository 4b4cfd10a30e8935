//! What a player saw when it acted.

use glam::DVec3;

use crate::{ActorId, Transform};

/// What a player saw when it acted, to [rewind](super::History::rewind) to.
///
/// Most actors were drawn at one moment, the view. One whose updates are sparse was drawn later than that,
/// and a predicted one earlier. An action tells this exactly of [a few](crate::limits::SIGHTINGS) such actors.
#[derive(Clone, Debug, Default)]
pub struct Sight {
    view: f64,
    sightings: Vec<Sighting>,
}

/// An actor was drawn `share` of the way between its states of two ticks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Sighting {
    pub actor: ActorId,
    pub from: f64,
    pub to: f64,
    pub share: f64,
}

impl Sighting {
    /// It was drawn `share` of the way through the last step before the input arrives.
    pub fn predicted(actor: ActorId, share: f64) -> Self {
        Self { actor, from: f64::MAX, to: f64::MAX, share }
    }
}

impl Sight {
    /// Everything at one moment, such as a [view](super::Timeline::view) that came in a call of the game's.
    pub fn at(view: f64) -> Self {
        Self { view, sightings: Vec::new() }
    }

    pub(super) fn new(view: f64, sightings: Vec<Sighting>) -> Self {
        Self { view, sightings }
    }

    pub(super) fn view(&self) -> f64 {
        self.view
    }

    pub(super) fn of(&self, actor: ActorId) -> Option<&Sighting> {
        self.sightings.iter().find(|it| it.actor == actor)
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

//! How each actor was last drawn, whoever drew it.
//!
//! An actor's state comes from interpolation, prediction or the client's own writes, each at another
//! moment, and may be relative to a carrier. All of them draw through here. So a rider sits on its carrier as
//! that is drawn, and a change of source or carrier becomes a glide instead of a jump.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use glam::DVec3;
use rustc_hash::FxHashMap;

use super::offset::{Fading, Offset};
use super::pose::Pose;
use super::sight::{Aim, Sighting};
use super::state::{Carrier, Source};
use super::{State, Timeline, classes};
use crate::{ActorId, Client, Transform, limits};

/// After a longer frame nobody has an actor's last place in their eye.
const LONGEST_FRAME: Duration = Duration::from_millis(250);
/// How long a rider may wait for the news that goes with its carrier's end.
const CARRIER_MEMORY: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    Interpolated,
    Predicted,
    /// In this term.
    Written(u32),
}

/// An actor as one of those sources has it now.
#[derive(Clone, Debug)]
pub(super) struct Drawing {
    pub state: State,
    /// What the state is relative to.
    pub carrier: Option<Carrier>,
    pub origin: Origin,
    /// When the state is from.
    pub sighting: Sighting,
    /// Whether the view tells that.
    pub is_at_view: bool,
}

/// What a drawing rests on. When that changes, the actor would jump.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Basis {
    origin: Origin,
    carrier: Option<ActorId>,
    is_carrier_drawn: bool,
}

#[derive(Clone, Debug)]
struct Place {
    time: Duration,
    /// As it was drawn, relative to `carrier`.
    state: State,
    carrier: Option<Carrier>,
    local: Option<Transform>,
    velocity: DVec3,
    basis: Basis,
    offset: Option<Offset>,
    /// Unless the view tells it all.
    sighting: Option<Sighting>,
    /// It is not drawn between states that the server has had.
    is_astray: bool,
}

/// Its users share it through a `&Timeline`, on any thread.
#[derive(Debug, Default)]
pub(super) struct Places(Mutex<Drawn>);

#[derive(Clone, Debug, Default)]
struct Drawn {
    places: FxHashMap<ActorId, Place>,
    /// When the client last had each carrier, and where.
    carriers: FxHashMap<ActorId, (Duration, Transform)>,
    frame: Duration,
}

/// Draws one frame's actors.
pub(super) struct Canvas<'a> {
    drawn: MutexGuard<'a, Drawn>,
    client: &'a Client,
    glide: Fading,
}

impl Clone for Places {
    fn clone(&self) -> Self {
        Self(Mutex::new(self.lock().clone()))
    }
}

impl Places {
    fn lock(&self) -> MutexGuard<'_, Drawn> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Forgets the actors that were not drawn in the last frame.
    pub fn begin_frame(&mut self, now: Duration) {
        let mut drawn = self.lock();
        if now > drawn.frame {
            let last = std::mem::replace(&mut drawn.frame, now);
            drawn.places.retain(|_, place| place.time >= last);
            drawn.carriers.retain(|_, (time, _)| now < *time + CARRIER_MEMORY);
        }
    }

    pub fn transform(&self, actor: ActorId) -> Option<Transform> {
        self.lock().transform(actor, Duration::ZERO)
    }

    /// The sightings that matter most to an action of `pawn`: of the actors nearest to the aim, and of
    /// what those ride on.
    pub fn sightings(&self, pawn: ActorId, aim: Option<Aim>) -> Vec<Sighting> {
        let drawn = self.lock();
        let place_of = |actor| drawn.transform(actor, Duration::ZERO);
        let aim = aim.or_else(|| place_of(pawn).map(Aim::around)).unwrap_or_default();
        let is_off_view = |actor| drawn.with_carriers(actor).any(|it| it.sighting.is_some());
        let targets = drawn.places.keys().filter(|&&actor| actor != pawn && is_off_view(actor));
        let mut targets = Vec::from_iter(
            targets.map(|&it| (place_of(it).map_or(f64::MAX, |at| aim.miss(at)), it)),
        );
        targets.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));

        let mut sightings = Vec::<Sighting>::new();
        for place in targets.into_iter().flat_map(|(_, actor)| drawn.with_carriers(actor)) {
            if sightings.len() == limits::SIGHTINGS {
                break;
            }
            let is_new = |it: &Sighting| sightings.iter().all(|told| told.actor != it.actor);
            if let Some(sighting) = place.sighting.filter(is_new) {
                let at = place.is_astray.then(|| place_of(sighting.actor)).flatten();
                let pose = at.and_then(|at| Pose::new(place.state.class(), at));
                sightings.push(Sighting { pose, ..sighting });
            }
        }
        sightings
    }
}

impl Drawn {
    /// An actor's place in the world. What has not been drawn at `now` yet goes on at its last speed.
    fn transform(&self, actor: ActorId, now: Duration) -> Option<Transform> {
        Carrier::compose(actor, |actor| {
            let place = self.places.get(&actor)?;
            let way =
                place.velocity * now.saturating_sub(place.time).min(LONGEST_FRAME).as_secs_f64();
            Some((place.local.map(|local| Transform::at(way.into()) * local), place.carrier))
        })
    }

    /// The space of what rides on `carrier`.
    fn space(&self, carrier: Option<Carrier>, now: Duration) -> Option<Transform> {
        carrier.map_or(Some(Transform::IDENTITY), |it| self.transform(it.actor, now).or(it.place))
    }

    /// Gives a carrier that has just ended its last place.
    fn recalled(&self, Carrier { actor, place }: Carrier) -> Carrier {
        Carrier { actor, place: place.or_else(|| Some(self.carriers.get(&actor)?.1)) }
    }

    fn with_carriers(&self, actor: ActorId) -> impl Iterator<Item = &Place> {
        let next = |place: &&Place| self.places.get(&place.carrier?.actor);
        std::iter::successors(self.places.get(&actor), next).take(limits::NESTING)
    }
}

impl<'a> Canvas<'a> {
    pub fn new(client: &'a Client, timeline: &'a Timeline) -> Self {
        let (smoothing, least_time) = (classes::SMOOTHING, timeline.glide_time());
        let glide = Fading { smoothing, least_time, run_up: smoothing };
        Self { drawn: timeline.places().lock(), client, glide }
    }

    /// The state to draw. It is relative to what the client has the actor attached to now, even if the
    /// drawing is from before that.
    pub fn draw(&mut self, actor: ActorId, mut drawing: Drawing) -> State {
        let mut carrier = self.locate_carriers(actor, &mut drawing);
        let (now, origin, from) = (self.client.now(), drawing.origin, Carrier::id(drawing.carrier));
        let is_carrier_drawn = from.is_some_and(|it| self.drawn.places.contains_key(&it));
        let basis = Basis { origin, carrier: from, is_carrier_drawn };
        let offset = self.offset(actor, &drawing, basis);
        let mut state = Offset::apply(offset.as_ref(), &drawing.state);
        if offset.is_some() {
            // This moves nothing, and takes back what the game's own blend would not have touched.
            state = state.blend(&drawing.state, 0.0);
        }
        if Carrier::id(carrier) != basis.carrier {
            let spaces = self.drawn.space(drawing.carrier, now).zip(self.drawn.space(carrier, now));
            match spaces.zip(state.transform()) {
                Some(((from, to), local)) => state = state.placed(to.inverse() * from * local),
                None => carrier = drawing.carrier,
            }
        }

        let local = state.transform();
        let last = self.drawn.places.get(&actor);
        let last = last.filter(|it| {
            Carrier::id(it.carrier) == Carrier::id(carrier) && !it.state.jumps_to(&state)
        });
        let velocity = last.and_then(|last| last.velocity_to(local?, now)).unwrap_or_default();
        // A carrier that is not drawn stands where it was last heard of, and not where it was at the view.
        let is_carried_astray =
            Carrier::id(carrier) != basis.carrier || (basis.carrier.is_some() && !is_carrier_drawn);
        let is_astray = origin != Origin::Interpolated || offset.is_some() || is_carried_astray;
        let sighting = (is_astray || !drawing.is_at_view).then_some(drawing.sighting);
        let place = Place {
            time: now,
            state: state.clone(),
            carrier,
            local,
            velocity,
            basis,
            offset,
            sighting,
            is_astray,
        };
        self.drawn.places.insert(actor, place);
        state
    }

    /// Gives what the client has an actor attached to now, and makes sure that the drawing can be taken there.
    fn locate_carriers(&mut self, actor: ActorId, drawing: &mut Drawing) -> Option<Carrier> {
        let (now, source) = (self.client.now(), Source::Client(self.client));
        drawing.carrier = drawing.carrier.map(|it| self.drawn.recalled(it));
        if !self.client.contains(actor) {
            return drawing.carrier;
        }
        let carrier = source.carrier(actor);
        self.drawn.carriers.extend(carrier.and_then(|it| Some((it.actor, (now, it.place?)))));
        let carrier = carrier.map(|it| self.drawn.recalled(it));
        // The client has never had the carrier of that ride, so it is skipped.
        if Carrier::id(carrier) != Carrier::id(drawing.carrier)
            && self.drawn.space(drawing.carrier, now).is_none()
            && let Some(newest) = self.client.local_transform(actor).flatten()
        {
            (drawing.state, drawing.carrier) = (drawing.state.clone().placed(newest), carrier);
        }
        carrier
    }

    /// What keeps a drawing in line with the actor's last.
    fn offset(&mut self, actor: ActorId, drawing: &Drawing, basis: Basis) -> Option<Offset> {
        let (now, last) = (self.client.now(), self.drawn.places.get_mut(&actor)?);
        let (elapsed, fading) = (now.saturating_sub(last.time), last.offset.take());
        if last.basis == basis {
            return fading.filter(|_| !last.state.jumps_to(&drawing.state))?.faded(elapsed);
        }
        let mut before = Some(last.state.clone()).filter(|_| elapsed <= LONGEST_FRAME)?;
        if last.local.is_some() {
            let space = self.drawn.space(drawing.carrier, now)?;
            before = before.placed(space.inverse() * self.drawn.transform(actor, now)?);
        }
        Offset::between(&before, &drawing.state, self.glide)
    }
}

impl Place {
    fn velocity_to(&self, local: Transform, now: Duration) -> Option<DVec3> {
        let way = DVec3::from(local.point()) - DVec3::from(self.local?.point());
        let seconds = now.saturating_sub(self.time).as_secs_f64();
        Some(if seconds > 0.0 { way / seconds } else { self.velocity })
    }
}

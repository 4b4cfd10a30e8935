//! Lag compensation: the actors as one player drew them.

use super::keyframes::{Keyframes, Recorded};
use super::latitude::Latitude;
use super::pose::{Pose, turn_of};
use super::sight::{Sighting, Witness};
use super::state::Carrier;
use super::{Blend, Sight, State};
use crate::{Actor, ActorId, Handle, Transform, limits};

/// The recorded actors as a player drew them. Some may be destroyed by now.
///
/// Whatever the player claims, no actor is from further back than the history's reach, nor further from
/// its path than it gets in about a round trip.
///
/// # Where it differs from what was drawn
///
/// - An action reports only the position and orientation of an actor. Other properties are rewound to states that
///   the server has had.
/// - An actor that the server has left at rest is judged there, whatever the client drew. That happens after a
///   refused write, or a predicted kick that the server has not made by the step of the shot.
/// - An actor with few updates can be drawn from further back than the reach while it catches up after a loss. A
///   shot then misses it.
///
/// # What a cheat can claim
///
/// Within the reach, a cheat can choose its view, though never an earlier one than its last. It can also claim any
/// moment, or any point between two moments, for each of eight actors.
///
/// It can claim a place off the path of any actor of a predicted class, any rider, any actor that it writes, and
/// other pawns if [`predicts_pawns`](super::Simulation::predicts_pawns) is true. The server allows the distance and
/// the turn that the actor has lately made in the round trip plus 0.1 s: 2.7 m at 10 m/s and 150 ms. With a feigned
/// round trip, that time is at most half the reach. It is doubled while the cheat writes the actor, and for the
/// reach plus a second after that or after a change of carrier. A teleport that is marked as one adds nothing.
pub struct Rewound<'a> {
    frames: &'a Keyframes,
    sight: Sight,
    /// The oldest tick that may be claimed, and the newest.
    reach: (f64, f64),
    /// The actors that were drawn off their spans, each relative to the carrier of that.
    posed: Vec<(ActorId, State)>,
}

/// An actor on its way from one recorded state to another.
struct Span<'a> {
    from: &'a Recorded,
    to: &'a Recorded,
    share: f64,
}

impl<'a> Rewound<'a> {
    pub(super) fn new(frames: &'a Keyframes, sight: &Sight) -> Self {
        let reach = frames.reach().unwrap_or_default();
        let mut past = Self { frames, sight: sight.clone(), reach, posed: Vec::new() };
        // A rider's state is relative to its carrier, which must have its place by then.
        let mut poses = Vec::from_iter(sight.poses());
        poses.sort_by_cached_key(|&(actor, ..)| past.depth(actor));
        for (actor, pose, witness) in poses {
            let state = past.in_pose(actor, pose, witness);
            past.posed.extend(state.map(|state| (actor, state)));
        }
        past
    }

    /// An actor's place in the world, on its carrier as that was drawn.
    pub fn transform(&self, actor: impl Into<ActorId>) -> Option<Transform> {
        Carrier::compose(actor.into(), |it| {
            self.span(it).map(|it| (self.local(&it).transform(), it.carrier()))
        })
    }

    /// An actor's value. Its position is relative to what it was attached to in the last tick.
    pub fn get<T: Actor + Clone>(&self, actor: Handle<T>) -> Option<T> {
        self.state(actor)?.get().cloned()
    }

    /// Every `T` that there was, in the order of their ids.
    pub fn iter<T: Actor + Clone>(&self) -> impl Iterator<Item = (Handle<T>, T)> {
        let all = self.recorded().filter(|it| it.state.get::<T>().is_some());
        all.map(|it| Handle::new(it.actor)).filter_map(|it| Some((it, self.get(it)?)))
    }

    /// Every actor that there was, likewise.
    pub fn actors(&self) -> impl Iterator<Item = ActorId> + use<'a> {
        self.recorded().map(|it| it.actor)
    }

    /// [`Self::get`] for any class.
    pub fn state(&self, actor: impl Into<ActorId>) -> Option<State> {
        let actor = actor.into();
        let span = self.span(actor)?;
        let later = || self.frames.from(self.view()).filter_map(|frame| frame.get(actor));
        let newest = self.frames.from(self.reach.1).next().and_then(|frame| frame.get(actor));
        let carrier = Carrier::id(newest.unwrap_or(span.from).carrier);
        let relative = || {
            // An unrecorded carrier is known only from when the actor boarded it.
            let first =
                || later().find_map(|it| it.carrier.filter(|it| Some(it.actor) == carrier)?.place);
            let space = carrier
                .map_or(Some(Transform::IDENTITY), |it| self.transform(it).or_else(first))?;
            Some(self.local(&span).placed(space.inverse() * self.transform(actor)?))
        };
        let has_moved_over = carrier != Carrier::id(span.from.carrier);
        Some(has_moved_over.then(relative).flatten().unwrap_or_else(|| self.local(&span)))
    }

    /// An actor's state, relative to the carrier of its span.
    fn local(&self, span: &Span<'_>) -> State {
        let posed = self.posed.iter().find(|(actor, _)| *actor == span.from.actor);
        posed.map_or_else(|| span.state(), |(_, state)| state.clone())
    }

    /// The same as near to a pose as the witness is believed.
    fn in_pose(&self, actor: ActorId, pose: Pose, witness: Witness) -> Option<State> {
        let (latitude, state) =
            (Latitude::new(self.frames, actor, witness)?, self.span(actor)?.state());
        let (local, place) = (state.transform()?, self.transform(actor)?);
        let to_local = local * place.inverse();
        let point = latitude.point(pose.point(state.class()), place);
        let local = local.moved_to((to_local * Transform::at(point.into())).point());
        let state = state.placed(local);
        Some(match pose.turn() {
            Some(turn) => state.turned(turn_of(to_local) * latitude.turn(turn, place)),
            None => state,
        })
    }

    /// How many carriers an actor has under it.
    fn depth(&self, actor: ActorId) -> usize {
        let carrier = |it: &ActorId| Carrier::id(self.span(*it)?.from.carrier);
        std::iter::successors(carrier(&actor), carrier).take(limits::NESTING).count()
    }

    fn recorded(&self) -> impl Iterator<Item = &'a Recorded> + use<'a> {
        self.frames.from(self.view()).next().into_iter().flat_map(|frame| frame.actors())
    }

    fn view(&self) -> f64 {
        self.sight.view().max(self.reach.0).min(self.reach.1)
    }

    fn at(&self, actor: ActorId, tick: f64) -> Option<(f64, &'a Recorded)> {
        self.frames.from(tick).next().and_then(|frame| Some((frame.tick, frame.get(actor)?)))
    }

    fn span(&self, actor: ActorId) -> Option<Span<'a>> {
        let told = self.sight.of(actor).and_then(|it| self.as_told(it));
        told.or_else(|| {
            let (_, recorded) = self.at(actor, self.view())?;
            // A client draws an actor later by the ticks that its updates leave out.
            let pace = self.frames.ticks_in(recorded.interval).max(1.0);
            let moment = (self.view() - (pace - 1.0)).max(self.reach.0);
            self.around(actor, moment, pace).or_else(|| self.around(actor, self.view(), pace))
        })
    }

    fn as_told(&self, &Sighting { actor, from, to, share, .. }: &Sighting) -> Option<Span<'a>> {
        let (oldest, newest) = self.reach;
        // Only a predicted actor is drawn ahead of all that was sent.
        let from = if from > newest { newest - 1.0 } else { from };
        // A state that lasted into the reach is no older than that.
        let has_lasted = self.at(actor, oldest).is_some_and(|(_, it)| it.since <= from);
        let (start, from) = self.at(actor, if has_lasted { from.max(oldest) } else { from })?;
        let (end, to) = self.at(actor, to.max(start))?;
        match start + share * (end - start) >= oldest {
            true => Some(Span::new(from, to, share)),
            false => self.around(actor, oldest, 1.0),
        }
    }

    /// Between the two updates around a moment, which are at most `pace` ticks apart.
    fn around(&self, actor: ActorId, moment: f64, pace: f64) -> Option<Span<'a>> {
        let (tick, from) = self.at(actor, moment)?;
        let later = self.frames.from(moment).skip(1).take(pace.ceil() as usize);
        let mut later = later.filter_map(|frame| Some((frame.tick, frame.get(actor)?)));
        let Some((end, to)) = later.find(|(_, it)| it.since > from.since) else {
            return Some(Span::new(from, from, 0.0));
        };
        let start = from.since.max(end - pace.round()).min(tick);
        Some(Span::new(from, to, (moment - start) / (end - start)))
    }
}

impl<'a> Span<'a> {
    fn new(from: &'a Recorded, to: &'a Recorded, share: f64) -> Self {
        // A new carrier changes what the position is relative to.
        let is_one_space = Carrier::id(from.carrier) == Carrier::id(to.carrier);
        Self { from, to: if is_one_space { to } else { from }, share }
    }

    fn state(&self) -> State {
        self.from.state.between(&self.to.state, self.share)
    }

    fn carrier(&self) -> Option<Carrier> {
        let (from, to) = self.from.carrier.zip(self.to.carrier)?;
        let place = from.place.zip(to.place).map(|(from, to)| from.blend(&to, self.share as f32));
        Some(Carrier { place, ..from })
    }
}

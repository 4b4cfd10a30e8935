//! Drawing predicted actors between their steps, and through their corrections.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::ActorId;
use crate::play::State;
use crate::play::offset::{Fading, Offset};
use crate::play::places::{Canvas, Drawing, Origin};
use crate::play::scene::{Member, Scene};
use crate::play::sight::Sighting;
use crate::play::state::Carrier;

/// The share of an actor's own speed that a correction adds to it.
const HASTE: f64 = 0.5;

#[derive(Default)]
pub(super) struct Smoothing(BTreeMap<ActorId, Smoothed>);

struct Smoothed {
    carrier: Option<ActorId>,
    correction: Option<Offset>,
    /// It follows the steps, one behind.
    follower: State,
    shown: State,
    /// The distance that it covers in a second, lately.
    speed: f64,
}

/// How far a frame is between two steps.
#[derive(Clone, Copy)]
pub(super) struct Progress {
    pub elapsed: Duration,
    /// Steps a second.
    pub rate: f64,
    /// The share of the next step that is due.
    pub due: f64,
}

impl Smoothing {
    /// Keeps an actor where it is drawn, although a replay has moved it. It then takes `smoothing` to
    /// get there, and up to `longest` if it would otherwise move much faster than it does by itself.
    pub fn on_replay(
        &mut self,
        mistaken: &Member,
        right: &Member,
        smoothing: Duration,
        longest: Duration,
    ) {
        if let Some(it) = self.0.get_mut(&right.actor()) {
            let before = Offset::apply(it.correction.as_ref(), mistaken.state());
            let needed =
                Duration::try_from_secs_f64(distance(&before, right.state()) / (HASTE * it.speed));
            let least_time = needed.map_or(longest, |it| it.min(longest));
            let fading = Fading { smoothing, least_time, run_up: Duration::ZERO };
            it.correction = Offset::between(&before, right.state(), fading);
        }
    }

    /// Heads for where each actor will be drawn one step from now, if it gets to `ahead`. For an input that
    /// holds, this is plain interpolation between steps; one that has just changed shows at once.
    pub fn draw(
        &mut self,
        scene: &Scene,
        ahead: &Scene,
        progress: Progress,
        canvas: &mut Canvas<'_>,
    ) {
        self.0.retain(|&actor, it| {
            scene.member(actor).is_some_and(|now| Carrier::id(now.carrier()) == it.carrier)
        });
        for (member, ahead) in scene.members().iter().zip(ahead.members()) {
            let (actor, present, carrier) = (member.actor(), member.state(), member.carrier());
            let it = self.0.entry(actor).or_insert_with(|| Smoothed {
                carrier: Carrier::id(carrier),
                correction: None,
                follower: present.clone(),
                shown: present.clone(),
                speed: 0.0,
            });
            let (next, seconds) = (ahead.state(), progress.elapsed.as_secs_f64());
            let stride = if present.jumps_to(next) { 0.0 } else { distance(present, next) };
            it.speed = (it.speed * (-seconds).exp()).max(stride * progress.rate);
            let has_jumped = it.follower.jumps_to(present);
            it.correction = it
                .correction
                .take()
                .filter(|_| !has_jumped)
                .and_then(|it| it.faded(progress.elapsed));
            let target =
                Offset::apply(it.correction.as_ref(), &present.between(next, progress.due));
            let share = if has_jumped {
                1.0
            } else {
                (1.0 - (1.0 + seconds * progress.rate).recip()) as f32
            };
            // The last blend moves nothing, and takes what cannot blend from the present.
            it.follower = it.follower.blend(&target, share).blend(present, 0.0);
            let (state, sighting) = (it.follower.clone(), Sighting::predicted(actor, progress.due));
            let origin = Origin::Predicted;
            it.shown =
                canvas.draw(actor, Drawing { state, carrier, origin, sighting, is_at_view: false });
        }
    }

    pub fn get(&self, actor: ActorId) -> Option<&State> {
        self.0.get(&actor).map(|it| &it.shown)
    }

    pub fn iter(&self) -> impl Iterator<Item = (ActorId, &State)> {
        self.0.iter().map(|(&actor, it)| (actor, &it.shown))
    }
}

fn distance(from: &State, to: &State) -> f64 {
    from.point().zip(to.point()).map_or(0.0, |(from, to)| from.distance(to))
}

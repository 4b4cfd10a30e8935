//! How far a writer has really gone in changing its carrier.

use glam::DVec3;

use super::keyframes::{Keyframe, Keyframes};
use super::state::Carrier;
use crate::{ActorId, Transform, World, Write};

/// The least that a boarding's leap has been within the reach. Its writer has drawn the carriers at some such moment.
pub(super) fn shortest(frames: &Keyframes, write: &Write<'_>) -> f64 {
    let world = write.world();
    let past = frames.reach().into_iter().flat_map(|(oldest, _)| frames.from(oldest));
    let leaps = past.map(|frame| write.leap(|carrier| place_in(frame, world, carrier)));
    let leaps = Vec::from_iter(leaps.chain([write.leap(|carrier| world.transform(carrier))]));
    leaps.windows(2).map(|it| shortest_between(it[0], it[1])).fold(f64::INFINITY, f64::min)
}

/// An actor that is not recorded is taken to have stood still.
fn place_in(frame: &Keyframe, world: &World, actor: ActorId) -> Option<Transform> {
    Carrier::compose(actor, |actor| match frame.get(actor) {
        Some(it) => Some((it.state.transform(), it.carrier)),
        None => Some((world.transform(actor), None)),
    })
}

/// The length of the shortest vector on the line from one to the other.
fn shortest_between(from: DVec3, to: DVec3) -> f64 {
    let way = to - from;
    let share = if way == DVec3::ZERO { 0.0 } else { -from.dot(way) / way.length_squared() };
    from.lerp(to, share.clamp(0.0, 1.0)).length()
}

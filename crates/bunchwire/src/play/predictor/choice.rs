//! Which actors a client predicts, and what the server last said of them.

use std::time::Duration;

use super::rollback::Snapshot;
use crate::play::scene::{Member, Scene};
use crate::play::state::Source;
use crate::play::{Candidate, Classes, Simulation};
use crate::{ActorId, Client, Role};

/// An actor whose last update is older than the others' by more than this is taken to be at rest.
const LONGEST_CATCH_UP: Duration = Duration::from_millis(550);

/// The actors that the game wants predicted along with `pawn`. It had those of `last`.
pub(super) fn choose(
    client: &Client,
    classes: &Classes,
    (pawn, last): (ActorId, &Scene),
    simulation: &mut impl Simulation,
) -> Vec<ActorId> {
    let (mut chosen, origin) = (Vec::new(), client.transform(pawn));
    let with_pawns = simulation.predicts_pawns();
    for class in classes.iter().filter(|it| it.may_be_predicted(with_pawns)) {
        let others = Source::Client(client).actors_of(class.description()).into_iter();
        // An actor that is torn off has no server to be ahead of.
        let others = others.filter(|&it| it != pawn && client.role(it) != Some(Role::Authority));
        chosen.extend(others.filter(|&actor| {
            let distance =
                origin.zip(client.transform(actor)).map_or(0.0, |(a, b)| a.distance(&b) as f32);
            let (is_pawn, is_predicted) = (class.pawn().is_some(), last.member(actor).is_some());
            simulation.predicts(client, &Candidate { actor, is_pawn, pawn, distance, is_predicted })
        }));
    }
    chosen
}

pub(super) fn snapshot(
    client: &Client,
    classes: &Classes,
    (pawn, others): (ActorId, &[ActorId]),
    ticks_per_step: f64,
) -> Snapshot {
    let source = Source::Client(client);
    let load = |&actor| Some(Member::new(source, actor, classes.load(source, actor)?));
    let scene = Scene::from_iter(others.iter().chain([&pawn]).filter_map(load));
    let tick_of = |member: &Member| client.tick_of(member.actor()).unwrap_or(0) as f64;
    let tick = scene.members().iter().map(tick_of).fold(0.0, f64::max);
    let age = |member: &Member| {
        let steps = ((tick - tick_of(member)) / ticks_per_step).round();
        let is_late = member.actor() != pawn && steps <= classes.steps_in(LONGEST_CATCH_UP);
        if is_late { steps as usize } else { 0 }
    };
    Snapshot { ages: scene.members().iter().map(age).collect(), scene, tick }
}

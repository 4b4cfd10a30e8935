//! Lag compensation: where actors were when a player saw them.

use std::collections::VecDeque;
use std::time::Duration;

use super::Blend;
use super::blend::between;
use crate::{Actor, Handle, Server};

/// The server's recent states of one class, to judge an action by what its player saw.
///
/// ```
/// # use bunchwire::*;
/// # use bunchwire::play::*;
/// # #[derive(Actor, Clone)]
/// # struct Hero { #[net(position)] position: [f32; 2] }
/// # impl Blend for Hero {
/// #     fn blend(&self, to: &Self, share: f32) -> Self {
/// #         Self { position: self.position.blend(&to.position, share) }
/// #     }
/// # }
/// # fn is_in_line(_: [f32; 2], _: [f32; 2]) -> bool { true }
/// /// Whom a shot hits, among the others as its shooter saw them.
/// fn victim(history: &History<Hero>, shot: &Action<Hero, [f32; 2]>) -> Option<Handle<Hero>> {
///     let mut others = history.at(shot.view).filter(|(hero, _)| *hero != shot.pawn);
///     others.find(|(_, then)| is_in_line(shot.what, then.position)).map(|(hero, _)| hero)
/// }
/// ```
#[derive(Debug)]
pub struct History<T> {
    reach: Duration,
    frames: VecDeque<Keyframe<T>>,
}

#[derive(Debug)]
struct Keyframe<T> {
    tick: f64,
    time: Duration,
    /// In the order of their ids.
    actors: Vec<(Handle<T>, T)>,
}

impl<T: Actor + Blend> History<T> {
    /// A history that goes back by `reach`, which bounds both what a cheat can claim and how long
    /// after taking cover a player can be hit. A view is old by the round trip and about 200 ms more.
    pub fn new(reach: Duration) -> Self {
        Self { reach, frames: VecDeque::new() }
    }

    /// Notes every `T` as this tick will send it. Call it last thing before the flush.
    pub fn record(&mut self, server: &Server) {
        self.record_only(server, server.iter::<T>().map(|(actor, _)| actor));
    }

    /// The same for the given actors, which saves looking through a large world.
    pub fn record_only(&mut self, server: &Server, actors: impl IntoIterator<Item = Handle<T>>) {
        let (tick, time) = (server.tick_number() as f64, server.now());
        // A flush beyond `MaxNetTickRate` does nothing, and the same tick comes again.
        let mut spare = self.frames.pop_back_if(|last| last.tick >= tick);
        while let Some(old) =
            self.frames.pop_front_if(|it| time.saturating_sub(it.time) > self.reach)
        {
            spare = Some(old);
        }
        let mut states = spare.map(|frame| frame.actors).unwrap_or_default();
        states.clear();
        states.extend(actors.into_iter().filter_map(|it| Some((it, server.get(it)?.clone()))));
        states.sort_unstable_by_key(|&(actor, _)| actor);
        self.frames.push_back(Keyframe { tick, time, actors: states });
    }

    /// The actors as a client drew them at `view`, from an [`Action`](super::Action) or from
    /// [`Timeline::view`](super::Timeline::view). Any view outside the history gets its nearest end.
    /// Some of the actors may be destroyed by now.
    pub fn at(&self, view: f64) -> impl Iterator<Item = (Handle<T>, T)> {
        let next = self.frames.partition_point(|frame| frame.tick <= view);
        let (earlier, later) =
            (self.frames.get(next.saturating_sub(1)), self.frames.get(next).filter(|_| next > 0));
        earlier.into_iter().flat_map(move |earlier| {
            earlier.actors.iter().map(move |(actor, from)| {
                let to = later.and_then(|later| {
                    let at = later.actors.binary_search_by_key(actor, |&(actor, _)| actor).ok()?;
                    Some((later.tick, &later.actors[at].1))
                });
                (
                    *actor,
                    to.map_or_else(|| from.clone(), |to| between((earlier.tick, from), to, view)),
                )
            })
        })
    }
}

//! Recording one class for lag compensation.

use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use super::keyframes::{Keyframes, Recorded};
use super::state::{Part, StateClass};
use super::{Blend, Rewound, Sight};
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
///     let past = history.rewind(&shot.sight);
///     let mut others = past.iter::<Hero>().filter(|(hero, _)| *hero != shot.pawn);
///     others.find(|(_, then)| is_in_line(shot.what, then.position)).map(|(hero, _)| hero)
/// }
/// ```
#[derive(Debug)]
pub struct History<T> {
    class: Arc<StateClass>,
    frames: Keyframes,
    of: PhantomData<fn() -> T>,
}

impl<T: Actor + Blend> History<T> {
    /// A history that goes back by `reach`, which bounds both what a cheat can claim and how long
    /// after taking cover a player can be hit. A view is old by the round trip and about 200 ms more.
    pub fn new(reach: Duration) -> Self {
        let class = Arc::new(StateClass::of::<T>(Part::Interpolated));
        Self { class, frames: Keyframes::new(reach), of: PhantomData }
    }

    /// Notes every `T` as this tick will send it. Call it last thing before the flush.
    pub fn record(&mut self, server: &Server) {
        self.record_only(server, server.iter::<T>().map(|(actor, _)| actor));
    }

    /// The same for the given actors, which saves looking through a large world.
    pub fn record_only(&mut self, server: &Server, actors: impl IntoIterator<Item = Handle<T>>) {
        self.frames.amend(server);
        let actors =
            actors.into_iter().filter_map(|it| Recorded::as_it_is(&self.class, server, it.id()));
        self.frames.push(server.tick_number(), server.now(), actors);
    }

    /// The actors as a player drew them when it acted.
    pub fn rewind(&self, sight: &Sight) -> Rewound<'_> {
        Rewound::new(&self.frames, sight)
    }

    /// The same for a bare view, such as one from [`Timeline::view`](super::Timeline::view). Any view
    /// outside the history gets its nearest end. Some of the actors may be destroyed by now.
    ///
    /// This allows for an actor's update frequency, but not for loss or a full link.
    pub fn at(&self, view: f64) -> impl Iterator<Item = (Handle<T>, T)> {
        let past = self.rewind(&Sight::at(view));
        past.actors().map(Handle::new).filter_map(move |actor| Some((actor, past.get(actor)?)))
    }
}

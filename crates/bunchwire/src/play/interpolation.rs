//! Drawing other players' actors between their updates.

use std::marker::PhantomData;
use std::sync::Arc;

use super::state::{Part, StateClass};
use super::tracks::Tracks;
use super::{Blend, Timeline, inputs};
use crate::{Actor, Client, Handle, Role};

/// The client's actors of one class, as they were at the [`Timeline`]'s view. It leaves out the player's
/// own pawn, and has an actor that the client [writes](crate::Replica::write) as it is written.
///
/// An actor appears, moves and vanishes when the view reaches the tick at which it did. When its
/// updates run out it stands still, and goes on from there: nothing is guessed ahead.
///
/// - An actor that stood still, and so sent nothing, is drawn at rest until the tick before it moved.
/// - An actor with a low update rate, down to 2 a second, is drawn evenly and later by its own interval. A rate
///   that is not its class's is learnt from three updates.
/// - After lost updates, an actor with up to 16 a second catches up at about twice its speed, or jumps if it has
///   lost over 3 s. One with more updates makes up the distance within the interpolation delay.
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
/// # fn draw(_: [f32; 2]) {}
/// fn frame(client: &Client, timeline: &mut Timeline, others: &mut Interpolation<Hero>) {
///     timeline.update(client);
///     others.update(client, timeline);
///     for (_, hero) in others.iter() {
///         draw(hero.position);
///     }
/// }
/// ```
#[derive(Debug)]
pub struct Interpolation<T> {
    /// From the first update on.
    tracks: Option<Tracks>,
    class: PhantomData<fn() -> T>,
}

impl<T> Default for Interpolation<T> {
    fn default() -> Self {
        Self { tracks: None, class: PhantomData }
    }
}

impl<T: Actor + Blend> Interpolation<T> {
    /// One that has seen no actor.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes in the client's newest states. Call it once a frame, after [`Timeline::update`].
    pub fn update(&mut self, client: &Client, timeline: &Timeline) {
        let new = || Tracks::new(Arc::new(StateClass::of::<T>(Part::Interpolated)));
        self.tracks.get_or_insert_with(new).update(client, timeline, |actor| {
            let is_predicted = || {
                client.class_of(actor).is_some_and(|it| {
                    inputs::index_in(it).is_some() || it.owner_written().next().is_none()
                })
            };
            client.role(actor) == Some(Role::Autonomous) && is_predicted()
        });
    }

    /// An actor as it should be drawn now. [`Timeline::transform`] has its place in the world.
    pub fn get(&self, actor: Handle<T>) -> Option<T> {
        self.tracks.as_ref()?.get(actor.id())?.get().cloned()
    }

    /// Every actor that should be drawn now, in the order of their ids.
    pub fn iter(&self) -> impl Iterator<Item = (Handle<T>, T)> {
        let all = self.tracks.iter().flat_map(Tracks::iter);
        all.filter_map(|(actor, state)| Some((Handle::new(actor), state.get::<T>()?.clone())))
    }
}

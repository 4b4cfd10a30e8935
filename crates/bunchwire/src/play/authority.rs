//! Applying the inputs of pawns whose step changes nothing else.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use super::seats::Seats;
use super::step::PawnAlone;
use super::{Action, Classes, Pawn};
use crate::{Server, ServerEvent};

/// Moves the players' pawns of one class by the inputs that their [`Prediction`](super::Prediction)s send.
/// For steps that touch other actors, use a [`ServerPlay`](super::ServerPlay).
///
/// Each input is applied once and in order. A pawn takes [`Pawn::RATE`] steps a second of the server's
/// clock, however many inputs come. Without any, it soon goes on with the default input.
pub struct Authority<T: Pawn> {
    seats: Seats,
    class: PhantomData<fn() -> T>,
}

impl<T: Pawn> Default for Authority<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Pawn> Authority<T> {
    /// One that knows no player. Panics if the pawn's input has no fixed size.
    pub fn new() -> Self {
        Self { seats: Seats::new(Classes::new().pawn::<T>()), class: PhantomData }
    }

    /// Notes players and their inputs. Give it every event.
    pub fn on_event(&mut self, server: &Server, event: &ServerEvent) {
        self.seats.on_event(server, event);
    }

    /// Takes the steps that are due, and returns their actions. Call it once a tick, after the events.
    ///
    /// `step` must be the one that clients run, and change only the pawn: it also runs to see whether
    /// a pawn is at rest. Before and after it, the pawn's fixed-size properties are rounded as on the wire.
    pub fn apply<A>(
        &mut self,
        server: &mut Server,
        step: impl FnMut(&mut T, &T::Input) -> Option<A>,
    ) -> Vec<Action<T, A>> {
        let pawns = (self.seats.pawns(server), &BTreeMap::new());
        let actions = self.seats.apply(server, pawns, &mut PawnAlone::new(step));
        actions.into_iter().map(|it| it.typed()).collect()
    }
}

//! Applying the inputs of pawns whose step changes nothing else.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::Arc;

use super::keyframes::{Keyframes, Recorded};
use super::latitude::SLACK;
use super::seats::Seats;
use super::state::{Part, StateClass};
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
    written: WrittenActors,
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
        let seats = Seats::new(Classes::new().pawn::<T>());
        Self { seats, written: WrittenActors::new(), class: PhantomData }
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
        let actions =
            self.seats.apply(server, pawns, &self.written.frames, &mut PawnAlone::new(step));
        self.written.record(server);
        actions.into_iter().map(|it| it.typed()).collect()
    }
}

/// How the actors that players write have lately moved. It stands in for the game's [`History`](super::History)s,
/// and has no more than they do when the next steps are taken.
struct WrittenActors {
    classes: BTreeMap<String, Arc<StateClass>>,
    frames: Keyframes,
}

impl WrittenActors {
    fn new() -> Self {
        // With this reach, it gives the least latitude that any player gets.
        Self { classes: BTreeMap::new(), frames: Keyframes::new(2 * SLACK) }
    }

    fn record(&mut self, server: &Server) {
        let recorded = server.written_actors().filter_map(|actor| {
            let class = server.class_of(actor)?;
            if !self.classes.contains_key(&class.name) {
                let described = StateClass::described(class, Part::Interpolated);
                self.classes.insert(class.name.clone(), Arc::new(described));
            }
            Recorded::as_it_is(&self.classes[&class.name], server, actor)
        });
        self.frames.push(server.tick_number(), server.now(), recorded);
    }
}
